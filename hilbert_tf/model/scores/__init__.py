"""How a pair is scored. Training and the Keras layers both read these formulas."""

import pkgutil

from hilbert_tf.model.scores.score import Score as Score

_HOMES = {
    "dual": "dual:Dual",
    "vector": "vector:Vector",
    "rmap": "rmap:RMap",
    "typed": "typed:Typed",
}
SCORES: dict[str, type[Score]] = {
    name: pkgutil.resolve_name(f"{__name__}.{home}") for name, home in _HOMES.items()
}
