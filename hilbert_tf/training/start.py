"""The model of --start_from: what it settles, and which of its words the counts have too."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.derived import Losses, lost_parts
from hilbert_tf.model.embeddings import Embeddings, left_behind
from hilbert_tf.model.foreign.loading import Source, as_verified
from hilbert_tf.model.stored import plain_model
from hilbert_tf.text.normal_form import Case, normalise
from hilbert_tf.text.vocabulary import Vocabulary
from hilbert_tf.training.run import Choice, Run

# For typed counts and an untyped start. With the usual values, the words forget what they knew.
FOR_NEW_RELATIONS = {"learning_rate": 0.01, "l2": 1e-4}


def as_start(source: Source) -> Embeddings:
    """A model whose scores estimate PMI, or else one that holds nothing but word vectors."""
    model = as_verified(source)
    if model.geometry:
        raise HilbertError("--start_from needs plain vectors, and not a geometry. Leave it out.")
    parts = model.parts.values() if isinstance(model, Embeddings) else ()
    described = " and ".join(part.described for part in parts if not part.is_inherited)
    if described:
        logger.warning("--start_from takes a model's tables, but not its %s.", described)
    if isinstance(model, Embeddings) and model.gives_pmi:
        return model
    table = np.ascontiguousarray(model.word_vectors, np.float32)
    content = hashlib.sha256(table.data).hexdigest()  # so that --resume knows other vectors
    notes: dict[str, Any] = {"content": content}
    losses = left_behind(model)
    if losses:
        notes["lost_parts"] = losses
    arrays = {"vectors": table, "subword_vectors": model.subword_vectors}
    return plain_model(model.words, arrays, model.tokenizer, **notes)


def lost_from_start(run: Run) -> Losses:
    """The record of the parts of --start_from that the run does not fit anew."""
    if run.earlier is None:
        return {}
    fitted = {_package_of(stage) for stage in run.stages}
    lost = [part for part in run.earlier.parts.values() if _package_of(part) not in fitted]
    return lost_parts(run.earlier.metadata, [part.described for part in lost])


def inherited_options(
    earlier: Embeddings, counts: Counts, choice: Choice, given: dict[str, Any]
) -> dict[str, Any]:
    """The options that the earlier model settles. An untyped one can start a typed one."""
    if not choice.method.takes_start:
        raise HilbertError(
            f"{choice.method_name} cannot go on from an earlier model. Leave out --start_from."
        )
    settled: dict[str, Any] = {"dim": earlier.dim}
    gains_relations = bool(counts.relations) and not earlier.relations
    if earlier.gives_pmi and gains_relations and CONTEXTS[earlier.context].of_words:
        settled |= {name: given.get(name, value) for name, value in FOR_NEW_RELATIONS.items()}
    elif earlier.gives_pmi:
        _check_contexts(earlier, counts)
        settled["model"] = earlier.score_name
    if earlier.subwords:
        settled["subwords"] = given.get("subwords", True)
    for name, value in settled.items():
        if given.get(name, value) != value:
            raise HilbertError(
                f"--start_from has --{name}={value}, so --{name}={given[name]} cannot apply. "
                "Leave it out."
            )
    _check_words(earlier, counts, keep_words=given.get("keep_words", False))
    return settled


def _check_words(earlier: Embeddings, counts: Counts, keep_words: bool) -> None:
    """Raises if the two share no word, and says how many they do."""
    shared, _ = matched_rows(earlier.words, counts.words, counts.options.case)
    if not len(shared):
        raise HilbertError("--start_from knows no word of the counts. Check both, or leave it out.")
    new = len(counts.words) - len(shared)
    logger.info("Training: %d words start as they were, and %d are new.", len(shared), new)
    if keep_words:
        return
    dropped = len(other_words(earlier.words, counts.words, counts.options.case))
    if dropped:
        logger.warning(
            "%d words of --start_from are not in the counts, and are dropped. To keep them, pass "
            "--keep_words.",
            dropped,
        )


def matched_rows(before: Sequence[str], now: Sequence[str], lowercase: Case) -> np.ndarray:
    """The rows, [2, shared], of the same names. "paris" takes "Paris" if that is all there is."""
    exact, forms = Vocabulary(before, False), _normal_forms(before, lowercase)
    rows = ((exact.find(name) if name in exact else forms.get(name)) for name in now)
    pairs = [(row, at) for at, row in enumerate(rows) if row is not None]
    return np.array(pairs, int).reshape(-1, 2).T


def other_words(before: Sequence[str], now: Sequence[str], lowercase: Case) -> dict[str, int]:
    """The words that only `before` has, with their rows."""
    present = set(now)
    return {w: row for w, row in _normal_forms(before, lowercase).items() if w not in present}


def _normal_forms(words: Sequence[str], lowercase: Case) -> dict[str, int]:
    forms: dict[str, int] = {}
    for row, word in enumerate(words):
        forms.setdefault(normalise(word, lowercase), row)
    return forms


def _check_contexts(earlier: Embeddings, counts: Counts) -> None:
    if earlier.context != counts.options.context:
        raise HilbertError(
            f"--start_from is a model of --context={earlier.context}, but the counts are of "
            f"--context={counts.options.context}. Count with the model's context."
        )
    if not CONTEXTS[earlier.context].portable or bool(earlier.relations) != bool(counts.relations):
        raise HilbertError(
            "--start_from needs the contexts of the counts, but documents are not shared, and "
            "relations must be in both or neither. Leave it out."
        )


def _package_of(part_or_stage: object) -> str:
    """A part and the stage that fits it share one; see `hilbert_tf.parts`."""
    package, _, _ = type(part_or_stage).__module__.rpartition(".")
    return package
