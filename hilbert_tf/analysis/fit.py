"""How well a model fits counts, and which analogies the counts themselves support."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.analysis.inputs import count_block, trained_model
from hilbert_tf.counts.as_given import AsGiven
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.text.vocabulary import Vocabulary

BAND_EDGES = (0, 100, 1000, 10_000, 2**62)
WORDS_A_BAND = 100
CONTEXTS = 5000
LEAST_COUNT = 5  # below it, the PMI of a pair is mostly noise
LEAST_SEEN_PAIRS = 3  # of a category of analogies
CELLS_AT_ONCE = 1 << 24


class Band(NamedTuple):
    """Pairs whose focal word has a rank of frequency from `first` to `last`, counting from 1."""

    first: int
    last: int
    pmi: np.ndarray
    score: np.ndarray

    @property
    def correlation(self) -> float:
        """Pearson's, of score with PMI; NaN if either is constant."""
        if self.pmi.std() == 0 or self.score.std() == 0:
            return math.nan
        return float(np.corrcoef(self.pmi, self.score)[0, 1])

    @property
    def bias(self) -> float:
        """The mean of score - PMI."""
        return float(np.mean(self.score - self.pmi))

    @property
    def error(self) -> float:
        """The root mean square of score - PMI."""
        return float(np.sqrt(np.mean((self.score - self.pmi) ** 2)))


class Likelihood(NamedTuple):
    """The mean of ln p(context | focal) over the counts, by the model and by frequency alone."""

    model: float
    frequency_alone: float


class Support(NamedTuple):
    """csPMI = PMI + ln p(a, b), over those of a category's `pairs` that were `seen` together."""

    mean: float
    deviation: float
    seen: int
    pairs: int


class _Shared(NamedTuple):
    """Places in the counts, and in the model, of the names that both have."""

    counted: np.ndarray
    modelled: np.ndarray

    def take(self, places: np.ndarray | slice) -> "_Shared":
        return _Shared(self.counted[places], self.modelled[places])


class _Aligned(NamedTuple):
    """A model and counts, with what they share. Counts hold each relation in a shard."""

    model: Embeddings
    counts: Counts
    contexts: _Shared
    words: _Shared
    relations: _Shared


def training_curve(model: Source) -> np.ndarray:
    """The loss during training.

    Returns:
        [points, 2]: rows of a step and its loss.

    Raises:
        HilbertError: If the model was not trained in steps.
    """
    curve = trained_model(model, "A training curve").metadata.get("curve")
    if not curve:
        raise HilbertError("This model has no training curve, because it was solved in one step.")
    return np.array(curve, float)


def pmi_fit(model: Source, counts: Counts | PathLike, seed: int = 0) -> list[Band]:
    """Learnt scores beside true PMI, on a sample of the pairs seen at least five times.

    Returns:
        A band for each range of ranks that has such pairs, the most frequent words first.

    Raises:
        HilbertError: If the model's scores are not PMI, or the counts are of another context or
            have no such pair.
    """
    aligned = _aligned(model, counts, "The fit to PMI")
    contexts = aligned.contexts.take(slice(CONTEXTS))
    ranks = aligned.words.counted
    random = np.random.default_rng(seed)
    bands = []
    for start, stop in itertools.pairwise(BAND_EDGES):
        within = np.flatnonzero((start <= ranks) & (ranks < stop))
        words = aligned.words.take(random.permutation(within)[:WORDS_A_BAND])
        pmi, score = _pmi_and_scores(aligned, contexts, words)
        if len(pmi) > 0:
            bands.append(Band(start + 1, min(stop, len(aligned.counts.words)), pmi, score))
    if not bands:
        raise HilbertError(f"No sampled pair occurs {LEAST_COUNT} times. Give larger counts.")
    return bands


def held_out_likelihood(
    model: Source, counts: Counts | PathLike, words: int = 2000, seed: int = 0
) -> Likelihood:
    """How well a model predicts counts of text that it has not seen, over the words it knows.

    Any subsampling of the counts is undone, as it is in `log_prob`.

    Args:
        words: With more focal words than this, so many are drawn by their counts.

    Returns:
        The mean of ln p(context | focal), by the model and by the contexts' frequencies alone.

    Raises:
        HilbertError: If the model's scores are not PMI, or the counts are of another context or
            have no pair that it knows.
    """
    aligned = _aligned(model, counts, "A likelihood")
    if aligned.model.context == "document":
        raise HilbertError("A model of documents has no covectors for those of other text.")
    conditionals = aligned.model.conditionals
    contexts = aligned.contexts
    as_given = AsGiven(aligned.counts)
    masses = as_given.totals.words[np.ix_(aligned.relations.counted, aligned.words.counted)]
    sample_weights = _sample_weights(masses, words, seed)
    batch_size = max(1, CELLS_AT_ONCE // len(aligned.model.contexts))

    by_model = by_frequency = total_mass = 0.0
    for shard, relation, weights in zip(*aligned.relations, sample_weights, strict=True):
        sampled = np.flatnonzero(weights)
        log_prior = conditionals.log_prior(relation, "focal")[contexts.modelled]
        for start in range(0, len(sampled), batch_size):
            batch = sampled[start : start + batch_size]
            focal = aligned.words.take(batch)
            block = as_given.block(shard, contexts.counted, focal.counted)
            i, j = np.nonzero(block)
            mass = block[i, j] * weights[batch][j]
            log_probs = conditionals.one_hop(focal.modelled, relation, "focal")
            by_model += float(mass @ log_probs[j, contexts.modelled[i]])
            by_frequency += float(mass @ log_prior[i])
            total_mass += float(mass.sum())
    if total_mass == 0:
        raise HilbertError("The counts hold no pair of words that the model knows.")
    return Likelihood(by_model / total_mass, by_frequency / total_mass)


def analogy_support(
    counts: Counts | PathLike, categories: Mapping[str, Sequence[Analogy]]
) -> dict[str, Support]:
    """The csPMI of each category's pairs. A small deviation says that the counts support it.

    Pairs of equal csPMI have one offset (Ethayarajh, Duvenaud and Hirst 2019).

    Args:
        categories: One benchmark of `Suite.categories`.

    Returns:
        The support of each category that has at least three pairs seen together.

    Raises:
        HilbertError: If the counts are typed, or their contexts are not words.
    """
    counts = as_counts(counts)
    if counts.relations or counts.own_contexts:
        raise HilbertError("csPMI needs untyped counts of words with words, such as of windows.")
    vocabulary = Vocabulary(counts.words, counts.options.case)
    total = counts.total
    support = {}
    for category, questions in categories.items():
        pairs = _pairs_of(questions)
        values = []
        for word, answers in sorted(pairs):
            if not answers or word not in vocabulary or answers[0] not in vocabulary:
                continue
            together = counts.pair(word, answers[0])
            if together > 0:
                values.append(counts.pmi(word, answers[0]) + math.log(together / total))
        if len(values) >= LEAST_SEEN_PAIRS:
            support[category] = Support(
                mean=float(np.mean(values)),
                deviation=float(np.std(values)),
                seen=len(values),
                pairs=len(pairs),
            )
    return support


def _pmi_and_scores(
    aligned: _Aligned, contexts: _Shared, words: _Shared
) -> tuple[np.ndarray, np.ndarray]:
    """Of the pairs of these that were seen often enough, under every relation."""
    model, counts = aligned.model, aligned.counts
    context_sums, focal_sums = counts.margins
    all_pmi = []
    all_scores = []
    for shard, relation in zip(*aligned.relations, strict=True):
        block = count_block(counts, shard, contexts.counted, words.counted)
        i, j = np.nonzero(block >= LEAST_COUNT)
        total = context_sums[shard].sum()
        margins = context_sums[shard][contexts.counted[i]] * focal_sums[shard][words.counted[j]]
        all_pmi.append(np.log(block[i, j] * total / margins))

        scores = model.tile_scores(contexts.modelled, words.modelled, relation)[i, j]
        if model.relations:  # its base need not be the relation's own margins, which PMI has
            log_base = (
                model.tables.context_log_prior[relation, contexts.modelled[i]]
                + model.tables.focal_log_prior[relation, words.modelled[j]]
            )
            scores = scores + (log_base - np.log(margins / total**2))
        all_scores.append(scores)
    return np.concatenate(all_pmi), np.concatenate(all_scores)


def _sample_weights(masses: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Weights that make a sum over a sample of cells stand for the sum over all. Others get 0.

    The sample is systematic, in proportion to mass. With no more than `size` cells, it is them all.
    """
    if np.count_nonzero(masses) <= size:
        return (masses > 0).astype(float)
    points = (np.arange(size) + np.random.default_rng(seed).random()) / size * masses.sum()
    drawn = np.searchsorted(np.cumsum(masses), points).clip(max=masses.size - 1)
    times_drawn = np.bincount(drawn, minlength=masses.size).reshape(masses.shape)
    return times_drawn / np.maximum(masses, 1e-30)


def _pairs_of(questions: Sequence[Analogy]) -> set[tuple[str, tuple[str, ...]]]:
    """Each word that the questions pair with others, and the first of those, if there is one."""
    pairs = set()
    for question in questions:
        pairs.add((question.a, question.b[:1]))
        pairs.add((question.c, question.d[:1]))
    return pairs


def _aligned(model: Source, counts: Counts | PathLike, asker: str) -> _Aligned:
    trained = trained_model(model, asker)
    counts = as_counts(counts)
    trained.check_pmi(asker)
    if trained.context != counts.options.context:
        raise HilbertError(
            f"{asker} needs counts of the model's --context={trained.context}, but these are of "
            f"--context={counts.options.context}."
        )
    return _Aligned(
        trained,
        counts,
        contexts=_shared(counts.contexts, trained.contexts),
        words=_shared(counts.words, trained.words),
        relations=_shared(counts.relations or [""], trained.relations or [""]),
    )


def _shared(counted: Sequence[str], modelled: Sequence[str]) -> _Shared:
    row_in_model = {name: row for row, name in enumerate(modelled)}
    places = [at for at, name in enumerate(counted) if name in row_in_model]
    if not places:
        raise HilbertError("The counts and the model have no words, or relations, in common.")
    return _Shared(np.array(places), np.array([row_in_model[counted[at]] for at in places]))
