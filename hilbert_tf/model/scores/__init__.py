"""How a pair is scored. Training and the Keras layers both read these formulas."""

from hilbert_tf.model.scores.dual import Dual
from hilbert_tf.model.scores.rmap import RMap
from hilbert_tf.model.scores.score import Score
from hilbert_tf.model.scores.typed import Typed
from hilbert_tf.model.scores.vector import Vector

SCORES: dict[str, type[Score]] = {
    "dual": Dual,
    "vector": Vector,
    "rmap": RMap,
    "typed": Typed,
}
