"""Tuning the text vectors on a collection's own documents, with no labels.

A span should be nearer to its own document than to the others of its batch, even if it is cut out:
the inverse cloze task of Lee et al. (2019). Only what a word adds to a text moves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_lengths, unit
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import new_model
from hilbert_tf.options import option
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.sparse_product import product
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.methods import GEOMETRIES
from hilbert_tf.training.run import Choice, MemoryNeeds, Run, Stage

BATCH = 1024
SHORTEST_SPAN = 8
SPAN_LIMIT = 24  # every span has fewer words
TEMPERATURE = 0.07
LEARNING_RATE = 0.2  # as a share of a typical term's length
MOST_WORDS = 50_000  # rarer ones are hardly ever in a batch
MOST_PASSES = 30
CUT_SHARE = 0.5  # of the spans. The others stay in their documents, as a query's words often are.
HELD_OUT_EVERY = 10
TRIAL_SHARE = 1 / 3  # of the steps, after which the held-out documents judge them, and then join in
LEAST_STANDARD_ERRORS = 2
WORKING_TABLES = 5


@dataclass(frozen=True)
class TextTuning(Stage):
    """It does nothing unless the counts have `documents`."""

    tuning_steps: int = option(
        200,
        "Most batches for tuning text vectors, if the corpus's lines are long documents; 0 is off.",
        between=(0, 10**6),
    )

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        return choice.method_name not in GEOMETRIES

    def memory_needs(self, run: Run) -> MemoryNeeds:
        if run.counts.documents is None or not self.tuning_steps:
            return {}
        tables = WORKING_TABLES * FLOAT * run.dim * len(run.counts.words)
        return {"Pass --tuning_steps=0": tables}

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        if run.counts.documents is None or not self.tuning_steps:
            return model
        shifts = tuned_shifts(model, run.counts.documents, self.tuning_steps, run.seed)
        if shifts is None:
            return model
        tables = model.tables.with_pooling(model.pooling._replace(shifts=shifts))
        contexts = None if model.context_vocabulary is model.vocabulary else model.contexts
        parts = model.parts.values()
        return new_model(
            model.words, tables.arrays(), model.metadata, model.relations, contexts, parts
        )


def tuned_shifts(
    model: Embeddings, documents: TokenIds, steps: int, seed: int
) -> np.ndarray | None:
    """What to add to the first words' terms, or None unless held-out spans clearly gain by it."""
    tuner = _Tuner(model, seed)
    lines = (line[(line >= 0) & (line < MOST_WORDS)] for line in documents)
    texts = [line for line in lines if len(line) >= 2 * SPAN_LIMIT]
    held_out = texts[::HELD_OUT_EVERY][:BATCH]
    others = [text for number, text in enumerate(texts) if number % HELD_OUT_EVERY]
    if len(held_out) < HELD_OUT_EVERY:
        return None
    steps = min(steps, MOST_PASSES * max(len(texts), BATCH) // BATCH)
    trial_steps = math.ceil(TRIAL_SHARE * steps)

    with progress_bar("Texts", total=steps, minor=True) as advance:
        for _ in range(trial_steps):
            tuner.step(others)
            advance()
        if not tuner.pays_on(held_out):
            return None
        for _ in range(trial_steps, steps):
            tuner.step(texts)
            advance()
    return tuner.shifts()


class _Tuner:
    """AdaGrad on what each word adds to a text, with one rate a word."""

    def __init__(self, model: Embeddings, seed: int) -> None:
        self._rules = model.text_rules
        self._random = np.random.default_rng(seed)
        self._emphasis = self._rules.emphasis(model.words[:MOST_WORDS])[:, None]
        terms = model.pooling.known_terms(model.word_vectors, model.vocabulary)
        self._start = terms[:MOST_WORDS] * self._emphasis
        self._terms = self._start.copy()
        self._rates = LEARNING_RATE * np.median(row_lengths(self._start)) * self._emphasis
        self._squares = np.zeros_like(self._emphasis)

    def step(self, texts: Sequence[np.ndarray]) -> None:
        batch = [texts[at] for at in self._random.permutation(len(texts))[:BATCH]]
        bags = self._bags(batch, CUT_SHARE)
        gradient = product(bags.T.tocsr(), cloze_gradient(product(bags, self._terms)))
        self._squares += row_lengths(gradient) ** 2
        gradient *= self._rates / np.sqrt(self._squares + np.median(self._squares))
        self._terms -= gradient

    def pays_on(self, texts: Sequence[np.ndarray]) -> bool:
        """Whether spans that are cut from these texts find them clearly better than before."""
        bags = self._bags(texts, cut_share=1)
        before = _reciprocal_ranks(bags @ self._start)
        after = _reciprocal_ranks(bags @ self._terms)
        gains = after - before
        pays = gains.mean() > LEAST_STANDARD_ERRORS * gains.std() / len(gains) ** 0.5
        logger.info(
            "Texts: held-out spans find their documents with MRR %.3f, and %.3f when tuned: %s",
            before.mean(),
            after.mean(),
            "kept" if pays else "left out",
        )
        return bool(pays)

    def shifts(self) -> np.ndarray:
        return ((self._terms - self._start) / self._emphasis).astype(np.float16)

    def _bags(self, texts: Sequence[np.ndarray], cut_share: float) -> sparse.csr_array:
        """What each word counts in a span of each text, and then in each text, [2n, words]."""
        sizes = self._random.integers(SHORTEST_SPAN, SPAN_LIMIT, len(texts))
        starts = self._random.integers([len(text) for text in texts] - sizes + 1)
        are_cut = self._random.random(len(texts)) < cut_share
        spans = []
        rests = []
        for text, start, end, is_cut in zip(texts, starts, starts + sizes, are_cut, strict=True):
            spans.append(text[start:end])
            rests.append(np.concatenate([text[:start], text[end:]]) if is_cut else text)
        columns = np.concatenate([*spans, *rests])
        row_starts = np.cumsum([0, *map(len, spans), *map(len, rests)])
        shape = (2 * len(texts), len(self._terms))
        bags = sparse.csr_array((np.ones(len(columns), np.float32), columns, row_starts), shape)
        bags.sum_duplicates()
        distinct = np.diff(bags.indptr)
        bags.data = np.minimum(bags.data, np.repeat(self._rules.most_repeats(distinct), distinct))
        return bags


def cloze_gradient(sums: np.ndarray) -> np.ndarray:
    """That of the softmax loss, times TEMPERATURE, by the sums of n spans and their n documents."""
    lengths = row_lengths(sums)
    directions = sums / lengths
    spans, documents = np.split(directions, 2)
    errors = np.exp((spans @ documents.T - 1) / TEMPERATURE)
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.diag_indices(len(spans))] -= 1
    gradient = np.vstack([errors @ documents, errors.T @ spans])
    along = np.sum(gradient * directions, axis=1, keepdims=True)
    return (gradient - along * directions) / lengths


def _reciprocal_ranks(sums: np.ndarray) -> np.ndarray:
    """Of each span's own document."""
    spans, documents = np.split(unit(sums), 2)
    cosines = spans @ documents.T
    return 1 / np.sum(cosines >= np.diag(cosines)[:, None], axis=1)
