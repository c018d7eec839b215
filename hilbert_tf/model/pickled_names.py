"""The classes that a pickle of format 2 names in modules that have since moved.

A pickled `TextEncoder` holds its model. `migrations.from_attributes` converts what they held.
"""

import sys

MOVED_MODULES = ("geometric", "inducing", "language_model", "shifts")


class Fields:
    """Takes an unpickled object's attributes."""


def register() -> None:
    """Lets `pickle` find this module under the names of those that moved."""
    for name in MOVED_MODULES:
        sys.modules[f"hilbert_tf.model.{name}"] = sys.modules[__name__]


def __getattr__(name: str) -> type:
    if name in ("Inducer", "LanguageModel", "Shifts"):
        return Fields
    if name == "GeometricEmbeddings":
        from hilbert_tf.model.point_embeddings import GeometricEmbeddings

        return GeometricEmbeddings
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
