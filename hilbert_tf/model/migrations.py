"""Stored models of earlier formats, converted as they are loaded. No other code knows them."""

import re
from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.subsampling import context_keep_rates, keep_rates
from hilbert_tf.model.folder import MODEL_FORMAT, StoredModel
from hilbert_tf.model.queries.sharpness import sharpness
from hilbert_tf.model.text_rules import FIRST_TEXT_RULES
from hilbert_tf.text.normal_form import FIRST_RULES


def upgrade(stored: StoredModel) -> StoredModel:
    """Brings a model to today's format, in place. It gives the vectors that it gave."""
    if stored.version < 3:
        _keep_the_first_rules(stored)
        _fold_covector_share(stored)
        _make_composition_a_part(stored)
        _complete_groups(stored)
        _add_keep_rates(stored)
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


def _keep_the_first_rules(stored: StoredModel) -> None:
    """Variants of a word were not folded, and every token of a text counted in full."""
    stored.metadata["counts"]["token_rules"] = FIRST_RULES
    stored.metadata["text_rules"] = FIRST_TEXT_RULES._asdict()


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
        relations = stored.metadata.pop("composition")
        stored.parts["composition"] = {
            "relations": relations,
            "shares": [1.0] * len(relations),  # it had none of the plain sum
            "weights": stored.arrays.pop("composition_weights"),
            "factors": stored.arrays.pop("composition_factors"),
        }


def _complete_groups(stored: StoredModel) -> None:
    """Groups stored neither their places nor how many documents had each word."""
    groups = stored.parts.get("groups")
    if groups is None:
        return
    places = [_place_of_group(label) for label in groups["labels"]]
    groups["places"] = None if None in places else places
    # The lines of a file could be taken for documents, which supports no p-value.
    has_documents = stored.metadata["counts"].get("group_by") not in ("file", "folder")
    groups["testable"] = np.full(len(groups["profile_noise"]), has_documents)


def _place_of_group(label: str) -> float | None:
    """Only numbers, and dates that start with their year, had an order. Shifts depend on it."""
    date = re.match(r"(\d{4})[-/](0?[1-9]|1[0-2])(?:[-/](\d\d?))?(?!\d)", label)
    if date:
        year, month, day = (int(part or 1) for part in date.groups())
        return year + (month - 1) / 12 + (day - 1) / 372
    return float(label) if re.fullmatch(r"[-+]?\d{1,18}(\.\d+)?", label) else None


def _add_keep_rates(stored: StoredModel) -> None:
    """Without them, `log_prob` would describe the text that subsampling left."""
    counting = stored.metadata["counts"]
    context = CONTEXTS.get(counting["context"])
    if context is None or context.reads == "pairs" or "frequencies" not in stored.arrays:
        return
    frequencies = stored.arrays["frequencies"]
    rates = keep_rates(frequencies, counting.get("subsample", 0))
    if (rates == 1).all():
        return
    stored.arrays["keep_rates"] = rates
    if stored.contexts:
        of_contexts = context_keep_rates(context, stored.contexts, stored.words, rates)
        stored.arrays["context_keep_rates"] = of_contexts
    had_start = "anchored" in stored.metadata["word_vector"].get("formula", "")
    if issubclass(context, Window) and not had_start:
        dim = stored.arrays["vectors"].shape[1]
        stored.arrays["sharpness"] = sharpness(context.among(counting), frequencies, rates, dim)
