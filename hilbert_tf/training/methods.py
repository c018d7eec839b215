"""Every way of training, by name."""

from hilbert_tf.training.cbow.trainer import CBOW, CBOWTrainer
from hilbert_tf.training.method import Method
from hilbert_tf.training.pairs.geometries import GEOMETRIES as GEOMETRIES
from hilbert_tf.training.pairs.geometries import Geometry
from hilbert_tf.training.pairs.trainer import PairTrainer
from hilbert_tf.training.run import Trainer
from hilbert_tf.training.spectral import weighings
from hilbert_tf.training.spectral.svd import SVDTrainer
from hilbert_tf.training.tiles.objectives import OBJECTIVES, Objective
from hilbert_tf.training.tiles.trainer import TileTrainer

METHODS: dict[str, type[Method]] = {
    **OBJECTIVES,
    "cbow": CBOW,
    "ppmi-svd": weighings.PPMI,
    "lsa": weighings.LSA,
    "cca": weighings.CCA,
    "association": weighings.Association,
}
ALL_METHODS: dict[str, type[Method]] = {**METHODS, **GEOMETRIES}

_TRAINERS: dict[type[Method], type[Trainer]] = {
    Objective: TileTrainer,
    weighings.Weighing: SVDTrainer,
    Geometry: PairTrainer,
    CBOW: CBOWTrainer,
}


def trainer_of(method: type[Method]) -> type[Trainer]:
    return next(trainer for family, trainer in _TRAINERS.items() if issubclass(method, family))
