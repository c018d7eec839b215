"""Stored models of earlier formats, converted as they are loaded. No other code knows them."""

from typing import Any

import numpy as np

from hilbert_tf.model.folder import MODEL_FORMAT, StoredModel


def upgrade(stored: StoredModel) -> StoredModel:
    """Brings a model to today's format, in place. It gives the vectors that it gave."""
    if stored.version < 3:
        _fold_covector_share(stored)
        _make_composition_a_part(stored)
    stored.version = MODEL_FORMAT.version
    return stored


def from_attributes(state: dict[str, Any]) -> StoredModel:
    """A pickle of format 2 holds the attributes of the model as they then were."""
    tables = vars(state["tables"])
    arrays = {name: array for name, array in tables.items() if array is not None}
    if arrays["covectors"] is arrays["vectors"]:
        del arrays["covectors"]
    parts = {}
    for name, attribute in ("groups", "shifts"), ("language_model", "language_model"):
        if state.get(attribute) is not None:
            fields = vars(state[attribute]).items()
            parts[name] = {field: value for field, value in fields if not field.startswith("_")}
    has_own_contexts = state["context_vocabulary"] is not state["vocabulary"]
    return StoredModel(
        version=2,
        words=state["vocabulary"].words,
        contexts=state["context_vocabulary"].words if has_own_contexts else None,
        relations=state["relations"],
        arrays=arrays,
        metadata=state["metadata"],
        parts=parts,
    )


def _fold_covector_share(stored: StoredModel) -> None:
    """The default word vector could be vector - word_centre + covector_share * covector."""
    arrays = stored.arrays
    share = stored.metadata["word_vector"].pop("covector_share", 0)
    if share and "word_vectors" not in arrays:
        covectors = arrays.get("covectors", arrays["vectors"])
        centred = arrays["vectors"] - arrays["word_centre"]
        arrays["word_vectors"] = centred + np.float32(share) * covectors


def _make_composition_a_part(stored: StoredModel) -> None:
    """Its arrays lay among the tables, and its relations in the metadata."""
    if "composition" in stored.metadata:
        stored.parts["composition"] = {
            "relations": stored.metadata.pop("composition"),
            "weights": stored.arrays.pop("composition_weights"),
            "factors": stored.arrays.pop("composition_factors"),
        }
