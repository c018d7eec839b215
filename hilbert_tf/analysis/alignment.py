"""Laying one space over another."""

import warnings
from typing import NamedTuple

import numpy as np

from hilbert_tf.analysis.inputs import shared_tables
from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.extras import require
from hilbert_tf.log import logger
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import WordVectors

MOST_TRANSPORTED_WORDS = 5000  # the time grows with their cube
BASELINE_WORDS = 101  # of the nearest ranks of frequency
NOISY_MEDIAN_DISTANCE = 0.1


class Rotation(NamedTuple):
    """first @ matrix is nearest to second. `cosines` has each word's with itself after that."""

    matrix: np.ndarray
    cosines: dict[str, float]


class Moved(tuple[str, float]):
    """A word and its distance. `baseline` is the median for words about as frequent, by chance."""

    baseline: float


class Transport(NamedTuple):
    """The mean squared difference of matched cosines, and each word's likeliest counterpart."""

    distance: float
    matches: dict[str, str]


def procrustes(first: Source, second: Source, among: int | None = 10_000) -> Rotation:
    """Finds the orthogonal map that best takes the unit vectors of shared words to their namesakes.

    Args:
        among: Take only this many of the most frequent shared words.

    Returns:
        The map, and each word's cosine with itself after it.

    Raises:
        HilbertError: If the models share no word.
    """
    words, tables = shared_tables([first, second], among)
    one, other = (unit(table.astype(np.float64)) for table in tables)
    left, _, right = np.linalg.svd(one.T @ other, full_matrices=False)
    rotation = left @ right
    cosines = np.sum(unit(one @ rotation) * other, axis=1)
    return Rotation(rotation, dict(zip(words, cosines.tolist(), strict=True)))


def moved_words(
    first: Source,
    second: Source,
    topn: int = 20,
    among: int | None = 10_000,
    null: tuple[Source, Source] | None = None,
) -> list[Moved]:
    """Finds the words that are furthest from themselves once the spaces are aligned.

    Two trainings differ even where their texts do not, so read each distance beside its `baseline`.

    Args:
        null: Two models of the same documents, split at random in the same shares. Without
            them, the baseline assumes that most words of any frequency have not moved.

    Returns:
        (word, 1 - cosine) pairs, the furthest first.

    Raises:
        HilbertError: If the models share no word.
    """
    cosines = procrustes(first, second, among).cosines
    words = list(cosines)
    distances = 1 - np.array(list(cosines.values()))

    null_cosines = procrustes(*null, among).cosines if null else cosines
    null_ranks = np.flatnonzero([word in null_cosines for word in words])
    if len(null_ranks) == 0:
        raise HilbertError("The null models share no word with the others. Train on the same text.")
    null_distances = 1 - np.array([null_cosines[words[rank]] for rank in null_ranks])

    furthest = []
    for rank in np.argsort(-distances, kind="stable")[:topn].tolist():
        as_frequent = np.argsort(np.abs(null_ranks - rank), kind="stable")[:BASELINE_WORDS]
        moved = Moved((words[rank], float(distances[rank])))
        moved.baseline = float(np.median(null_distances[as_frequent]))
        furthest.append(moved)

    median = np.median(null_distances)
    if median > NOISY_MEDIAN_DISTANCE:
        logger.warning(
            "The median word moves by %.2f %s, so these distances may be noise. To find real "
            "differences, train one model with --group_by, and see compare_groups.",
            median,
            "between the null models" if null else "too",
        )
    return furthest


def gromov_wasserstein(first: Source, second: Source, words: int = 1000) -> Transport:
    """Matches the most frequent words by their cosines alone, without looking at their names.

    So the spaces need share no word (Alvarez-Melis and Jaakkola 2018).

    Returns:
        The distance between the spaces, and the match of each word of the first.

    Raises:
        HilbertError: If `words` is above 5,000, or the `transport` extra is not installed.
    """
    if not 1 <= words <= MOST_TRANSPORTED_WORDS:
        raise HilbertError(f"words must be from 1 to {MOST_TRANSPORTED_WORDS:,}, but got {words}.")
    require("transport", "Gromov-Wasserstein matching", "ot")
    source = plain_vectors(first)
    target = plain_vectors(second)
    with warnings.catch_warnings(), np.errstate(divide="ignore"):
        warnings.filterwarnings("ignore", ".*(did not converge|numItermax)")
        plan, distance = _best_plan(_cosines(source, words), _cosines(target, words))
    matches = [target.words[column] for column in plan.argmax(axis=1)]
    return Transport(max(0.0, distance), dict(zip(source.words[:words], matches, strict=True)))


def _cosines(space: WordVectors, words: int) -> np.ndarray:
    """Of the centred vectors of its most frequent words, [words, words]."""
    table = space.word_vectors[:words].astype(np.float64)
    directions = unit(table - table.mean(axis=0))
    return directions @ directions.T


def _best_plan(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, float]:
    """The transport plan between two matrices of cosines, and its cost.

    The exact solver stays near where it starts. So words are first matched by the distributions of
    their cosines, and the entropic solver improves that plan.
    """
    import ot

    masses = ot.unif(len(one)), ot.unif(len(other))
    levels = np.linspace(0, 1, 200)
    costs = ot.dist(np.quantile(one, levels, axis=1).T, np.quantile(other, levels, axis=1).T)
    by_quantiles = ot.sinkhorn(*masses, costs / max(costs.mean(), 1e-30), 0.2)

    blur = 0.02 * float(one.std() * other.std()) + 1e-12
    blurred = ot.gromov.entropic_gromov_wasserstein(
        one, other, epsilon=10 * blur, G0=by_quantiles, max_iter=60, solver="PPA", numItermax=100
    )
    sharpened = ot.emd(*masses, -np.nan_to_num(blurred))
    plan, log = ot.gromov.gromov_wasserstein(one, other, G0=sharpened, log=True, max_iter=30)
    return plan, float(log["gw_dist"])
