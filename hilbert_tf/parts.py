"""Every part that a model can have, in the order in which they are trained.

Each is a folder with two modules. `part.py` has PART, the class that stores it and answers its
queries. `stage.py` has STAGE, the class that declares its options and fits it. They are imported
apart, so that a query never waits for what training needs.
"""

import importlib
from typing import TYPE_CHECKING

from hilbert_tf.errors import HilbertError

if TYPE_CHECKING:
    from hilbert_tf.model.part import Part
    from hilbert_tf.training.run import Stage

# From the name of a part to its folder in this package.
PARTS = {
    "order": "order",
    "window_pmi": "window_pmi",
    "composition": "composition",
    "language_model": "bilm",
    "groups": "groups",
}


def part_class(name: str) -> "type[Part]":
    """The class of a stored part."""
    if name not in PARTS:
        raise HilbertError(
            f"The model has a part, {name!r}, that this release does not know. Upgrade hilbert_tf."
        )
    return importlib.import_module(f"hilbert_tf.{PARTS[name]}.part").PART


def part_stages() -> "list[type[Stage]]":
    """The stage that fits each part."""
    return [importlib.import_module(f"hilbert_tf.{home}.stage").STAGE for home in PARTS.values()]
