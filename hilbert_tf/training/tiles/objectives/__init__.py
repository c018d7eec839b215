"""Objectives on tiles, each given by its residual: the derivative of its loss by the score."""

import pkgutil

from hilbert_tf.training.tiles.objectives.objective import Objective as Objective

_HOMES = {
    "hilbert": "hilbert:HilbertMLE",
    "sgns": "sgns:SGNS",
    "glove": "glove:GloVe",
    "swivel": "swivel:Swivel",
    "lds": "lds:LDS",
}
OBJECTIVES: dict[str, type[Objective]] = {
    name: pkgutil.resolve_name(f"{__name__}.{home}") for name, home in _HOMES.items()
}
