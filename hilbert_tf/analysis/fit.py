"""How well a model fits counts, and which analogies the counts themselves support."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.analysis.inputs import count_block, trained_model
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.queries.conditionals import log_conditionals
from hilbert_tf.text.vocabulary import Vocabulary

BAND_EDGES = (0, 100, 1000, 10_000, 2**62)
WORDS_A_BAND, CONTEXTS = 100, 5000
LEAST_COUNT = 5  # below it, the PMI of a pair is mostly noise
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
        varies = self.pmi.std() and self.score.std()
        return float(np.corrcoef(self.pmi, self.score)[0, 1]) if varies else math.nan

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


def training_curve(model: Source) -> np.ndarray:
    """The loss during training, as [points, 2] rows of a step and its loss."""
    if not (curve := trained_model(model, "A training curve").metadata.get("curve")):
        raise HilbertError("This model has no training curve, because it was solved in one step.")
    return np.array(curve, float)


def pmi_fit(model: Source, counts: Counts | PathLike, seed: int = 0) -> list[Band]:
    """Learnt scores beside true PMI, on a sample of the pairs seen at least five times."""
    trained, counts, (contexts, words, relations) = _aligned(model, counts, "The fit to PMI")
    rows = _Shared(*(side[:CONTEXTS] for side in contexts))
    random, bands = np.random.default_rng(seed), []
    for first, last in itertools.pairwise(BAND_EDGES):
        within = np.flatnonzero((first <= words.counted) & (words.counted < last))
        columns = random.permutation(within)[:WORDS_A_BAND]
        pmi, score = [], []
        for shard, relation in zip(*relations, strict=True):
            block = count_block(counts, shard, rows.counted, words.counted[columns])
            i, j = np.nonzero(block >= LEAST_COUNT)
            context, focal = rows.modelled[i], words.modelled[columns[j]]
            row_sums, column_sums = (side[shard] for side in counts.margins)
            expected = row_sums[rows.counted[i]] * column_sums[words.counted[columns[j]]]
            pmi.append(np.log(block[i, j] * row_sums.sum() / expected))
            # A typed model's base need not be the relation's own margins, which PMI has.
            base = trained.tables.context_log_prior[relation, context]
            base = base + trained.tables.focal_log_prior[relation, focal]
            shift = base - np.log(expected / row_sums.sum() ** 2) if trained.relations else 0
            scores = trained.tile_scores(rows.modelled, words.modelled[columns], relation)
            score.append(scores[i, j] + shift)
        if sum(map(len, pmi)):
            ranks = first + 1, min(last, len(counts.words))
            bands.append(Band(*ranks, np.concatenate(pmi), np.concatenate(score)))
    if not bands:
        raise HilbertError(f"No sampled pair occurs {LEAST_COUNT} times. Give larger counts.")
    return bands


def held_out_likelihood(
    model: Source, counts: Counts | PathLike, words: int = 2000, seed: int = 0
) -> Likelihood:
    """How well a model predicts counts of text that it has not seen, over the words it knows.

    Args:
        words: With more focal words than this, so many are drawn by their counts.
    """
    trained, counts, (contexts, focal, relations) = _aligned(model, counts, "A likelihood")
    if trained.context == "document":
        raise HilbertError("A model of documents has no covectors for those of other text.")
    masses = counts.margins[1][np.ix_(relations.counted, focal.counted)]
    weights = (masses > 0).astype(float)
    if np.count_nonzero(masses) > words:
        points = (np.arange(words) + np.random.default_rng(seed).random()) / words * masses.sum()
        drawn = np.searchsorted(np.cumsum(masses), points).clip(max=masses.size - 1)
        times = np.bincount(drawn, minlength=masses.size).reshape(masses.shape)
        weights = times / np.maximum(masses, 1e-30)
    sums, step = np.zeros(3), max(1, CELLS_AT_ONCE // len(trained.contexts))
    for shard, relation, weight in zip(*relations, weights, strict=True):
        chosen = np.flatnonzero(weight)
        prior = trained.tables.context_log_prior[relation, contexts.modelled]
        for part in (chosen[at : at + step] for at in range(0, len(chosen), step)):
            block = count_block(counts, shard, contexts.counted, focal.counted[part])
            i, j = np.nonzero(block)
            logs = log_conditionals(trained.tables, focal.modelled[part], relation, reverse=False)
            mass = block[i, j] * weight[part][j]
            sums += mass @ logs[j, contexts.modelled[i]], mass @ prior[i], mass.sum()
    if not sums[2]:
        raise HilbertError("The counts hold no pair of words that the model knows.")
    return Likelihood(*(sums[:2] / sums[2]).tolist())


def analogy_support(
    counts: Counts | PathLike, categories: Mapping[str, Sequence[Analogy]]
) -> dict[str, Support]:
    """The csPMI of each category's pairs. A small deviation says that the counts support it.

    Pairs of equal csPMI have one offset (Ethayarajh, Duvenaud and Hirst 2019). A category with
    fewer than three seen pairs is left out.

    Args:
        categories: One benchmark of `Suite.categories`.
    """
    counts = as_counts(counts)
    if counts.relations or counts.own_contexts:
        raise HilbertError("csPMI needs untyped counts of words with words, such as of windows.")
    words, total, support = Vocabulary(counts.words, counts.options.case), counts.total, {}
    for category, questions in categories.items():
        pairs = {pair for q in questions for pair in ((q.a, q.b[:1]), (q.c, q.d[:1]))}
        known = [(a, b[0]) for a, b in sorted(pairs) if b and a in words and b[0] in words]
        values = [counts.pmi(*p) + math.log(n / total) for p in known if (n := counts.pair(*p))]
        if len(values) >= 3:
            moments = float(np.mean(values)), float(np.std(values))
            support[category] = Support(*moments, len(values), len(pairs))
    return support


def _aligned(
    model: Source, counts: Counts | PathLike, asker: str
) -> tuple[Embeddings, Counts, list[_Shared]]:
    """With what they share of contexts, words and relations."""
    trained, counts = trained_model(model, asker), as_counts(counts)
    trained.check_pmi(asker)
    if trained.context != counts.options.context:
        raise HilbertError(
            f"{asker} needs counts of the model's --context={trained.context}, but these are of "
            f"--context={counts.options.context}."
        )
    shared = []
    for counted, modelled in [
        (counts.contexts, trained.contexts),
        (counts.words, trained.words),
        (counts.relations or [""], trained.relations or [""]),
    ]:
        row = {name: at for at, name in enumerate(modelled)}
        if not (places := [(at, row[name]) for at, name in enumerate(counted) if name in row]):
            raise HilbertError("The counts and the model have no words, or relations, in common.")
        shared.append(_Shared(*np.array(places).T.copy()))
    return trained, counts, shared
