"""From a teacher and a corpus to a static model."""

import dataclasses
import heapq
import os
from typing import Any, NamedTuple

import more_itertools
import numpy as np
from scipy import sparse

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.formats.records import as_string
from hilbert_tf.corpus.sampling import language_of
from hilbert_tf.corpus.sources import Corpus, read_items
from hilbert_tf.distilling import fit
from hilbert_tf.distilling.options import DistilOptions
from hilbert_tf.distilling.passages import survey
from hilbert_tf.distilling.teacher import Teacher, load_teacher
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import plain_model
from hilbert_tf.model.subwords import subword_table
from hilbert_tf.model.text_rules import USUAL_TEXT_RULES
from hilbert_tf.options import takes
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import Text
from hilbert_tf.text.vocabulary import Vocabulary, by_frequency, check_frequencies
from hilbert_tf.texts.document_counts import count_matrix

TEXTS_A_CALL = 1000
HELD_OUT_EVERY = 20
FEWEST_BUCKETS = 4096


class Fitted(NamedTuple):
    """The words' vectors, and their mean cosine with the teacher on any held-out passages."""

    table: np.ndarray
    agreement: float | None


@takes(DistilOptions)
def distil(teacher: PathLike | Teacher, corpus: Corpus, **options: Any) -> Embeddings:
    """A static model of the corpus's own words, whose `encode` imitates a transformer.

    Args:
        teacher: The name of an encoder on the Hugging Face hub, or its folder; or any function
            from a list of texts to their vectors, [texts, dim].
        corpus: A path, folder, glob or "tfds:NAME"; a list of them; or any iterable of strings
            or of token lists.

    Returns:
        The model. Its `metadata["distilled"]["agreement"]` is the mean cosine of the two, both
        centred, on passages that were held out of the fit. With fewer than 20 it is None.

    Raises:
        HilbertError: If the teacher cannot be had or run, or the corpus has no words.
    """
    settings = DistilOptions(**options)
    settings.warn_unused(["lemmas", "memory", "scheduler", "spacy_model"], "on distilling")
    teach = teacher if callable(teacher) else load_teacher(teacher, settings.cores)
    width = _vectors_of(teach, ["a"]).shape[1]
    dim = settings.dim or width
    if dim > width:
        raise HilbertError(f"--dim={dim} is more than the teacher's {width}. Lower it.")

    first, items = more_itertools.spy(read_items(corpus, settings), TEXTS_A_CALL)
    settings = _suited_to(first, settings)
    tokenizer = Tokenizer.from_options(vars(settings))
    counted, sample = survey(map(as_string, items), tokenizer, settings.passages, settings.seed)
    check_frequencies(max(counted.values(), default=0), settings.min_count)
    commonest = heapq.nsmallest(settings.vocab_size, counted.items(), by_frequency)
    words = [word for word, times in commonest if times >= settings.min_count]
    frequencies = np.array([counted[word] for word in words])
    passages, bags = _bags(sample, tokenizer, words)

    alone = _taught(teach, words, "Words")
    targets = unit(fit.centred(unit(_taught(teach, passages, "Passages"))))
    table, agreement = _fitted(alone, frequencies, bags, targets, dim)

    arrays = {
        "vectors": table,
        "frequencies": frequencies,
        "text_weights": np.ones(len(words)),
        "text_centre": np.zeros(dim),
        "text_map": np.eye(dim),
    }
    if settings.subwords:
        vocabulary = Vocabulary(words, settings.case, settings.token_rules)
        buckets = max(FEWEST_BUCKETS, len(words))
        arrays["subword_vectors"] = subword_table(table, vocabulary, buckets, settings.cores)
    name = "a function" if callable(teacher) else os.fspath(teacher)
    notes = {"teacher": name, "agreement": agreement, "options": settings.stored()}
    return plain_model(words, arrays, tokenizer, distilled=notes)


def _suited_to(first_texts: list[Text], settings: DistilOptions) -> DistilOptions:
    """With the tokeniser and the language that the corpus suggests, unless they were given."""
    came_split = {type(text) for text in first_texts if text} == {list}
    if came_split and settings.tokenizer is None:
        settings = dataclasses.replace(settings, tokenizer="whitespace")
    if settings.language is None:
        language = language_of("\n".join(map(as_string, first_texts)))
        settings = dataclasses.replace(settings, language=language)
    return settings


def _fitted(
    alone: np.ndarray,
    frequencies: np.ndarray,
    bags: sparse.csr_array,
    targets: np.ndarray,
    dim: int,
) -> Fitted:
    is_held_out = np.arange(1, len(targets) + 1) % HELD_OUT_EVERY == 0
    logger.info("Fitting: %d words to %d passages", len(alone), np.sum(~is_held_out))
    table = fit.fit_vectors(alone, frequencies, bags[~is_held_out], targets[~is_held_out])
    if dim < table.shape[1]:
        axes = fit.leading_axes(bags @ table, table, dim)
        table = table @ axes
        targets = targets @ axes
    if not is_held_out.any():
        return Fitted(table, agreement=None)
    cosines = np.sum(unit(bags[is_held_out] @ table) * targets[is_held_out], axis=1)
    agreement = float(cosines.mean())
    logger.info("Fitting: the mean cosine with the teacher is %.3f on new passages", agreement)
    return Fitted(table, agreement)


def _bags(
    sample: list[str], tokenizer: Tokenizer, words: list[str]
) -> tuple[list[str], sparse.csr_array]:
    """The passages that hold any of the words, and what each counts there, [passages, words]."""
    columns = {word: column for column, word in enumerate(words)}
    rows = {}
    for passage, tokens in zip(sample, tokenizer.split(sample), strict=True):
        kept = [columns[token] for token in tokens if token in columns]
        if kept:
            rows[passage] = kept
    if not rows:
        raise HilbertError("No passage holds a kept word. Raise --passages or --vocab_size.")
    bags = count_matrix(list(rows.values()), len(words))
    distinct = np.diff(bags.indptr)
    limits = np.repeat(USUAL_TEXT_RULES.most_repeats(distinct), distinct)
    bags.data = np.minimum(bags.data, limits) * USUAL_TEXT_RULES.emphasis(words)[bags.indices]
    return list(rows), bags


def _taught(teach: Teacher, texts: list[str], title: str) -> np.ndarray:
    """The teacher gets texts of like length together, which it batches best."""
    order = np.argsort(list(map(len, texts)), kind="stable")
    parts = []
    with progress_bar(title, sum(map(len, texts))) as advance:
        for batch in more_itertools.chunked((texts[at] for at in order), TEXTS_A_CALL):
            parts.append(_vectors_of(teach, batch))
            advance(sum(map(len, batch)))
    return np.vstack(parts)[np.argsort(order)]


def _vectors_of(teach: Teacher, texts: list[str]) -> np.ndarray:
    vectors = np.asarray(teach(texts), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise HilbertError(
            f"A teacher must give a row of finite numbers for each text, but for {len(texts)} it "
            f"gave the shape {vectors.shape}, with {np.sum(~np.isfinite(vectors))} not finite."
        )
    return vectors
