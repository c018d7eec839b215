"""Laying one space over another."""

import os
import warnings
from typing import NamedTuple

import numpy as np

from hilbert_tf.analysis.inputs import shared_tables
from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors

MOST_TRANSPORTED_WORDS = 5000  # the time grows with their cube
PEERS = 101  # words of the nearest ranks
NOISY = 0.1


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
    """The orthogonal map that best takes the unit vectors of shared words to their namesakes."""
    words, tables = shared_tables([first, second], among)
    one, other = (unit(table.astype(np.float64)) for table in tables)
    left, _, right = np.linalg.svd(one.T @ other, full_matrices=False)
    cosines = np.sum(unit(one @ (left @ right)) * other, axis=1)
    return Rotation(left @ right, dict(zip(words, cosines.tolist(), strict=True)))


def moved_words(
    first: Source,
    second: Source,
    topn: int = 20,
    among: int | None = 10_000,
    null: tuple[Source, Source] | None = None,
) -> list[Moved]:
    """The words furthest from themselves once the spaces are aligned, with 1 - their cosine.

    Two trainings differ even where their texts do not, so read each distance beside its `baseline`.

    Args:
        null: Two models of the same documents, dealt out at random in the same shares. Without
            them, the baseline takes it that most words of any frequency have not moved.
    """
    cosines = procrustes(first, second, among).cosines
    words, distances = list(cosines), 1 - np.array(list(cosines.values()))
    by_chance = procrustes(*null, among).cosines if null else cosines
    if not (ranks := [rank for rank, word in enumerate(words) if word in by_chance]):
        raise HilbertError("The null models share no word with the others. Train on the same text.")
    usual, found = 1 - np.array([by_chance[words[rank]] for rank in ranks]), []
    for rank in np.argsort(-distances, kind="stable")[:topn].tolist():
        nearest = np.argsort(np.abs(np.subtract(ranks, rank)), kind="stable")[:PEERS]
        found.append(moved := Moved((words[rank], float(distances[rank]))))
        moved.baseline = float(np.median(usual[nearest]))
    if (median := np.median(usual)) > NOISY:
        logger.warning(
            "The median word moves by %.2f %s, so these distances may be noise. To find real "
            "differences, train one model with --group_by, and see compare_groups.",
            *(median, "between the null models" if null else "too"),
        )
    return found


def gromov_wasserstein(first: Source, second: Source, words: int = 1000) -> Transport:
    """Matches the most frequent words by their cosines alone, without looking at their names.

    So the spaces need share no word (Alvarez-Melis and Jaakkola 2018).
    """
    if not 1 <= words <= MOST_TRANSPORTED_WORDS:
        raise HilbertError(f"words must be from 1 to {MOST_TRANSPORTED_WORDS:,}, but got {words}.")
    for library in "TENSORFLOW", "PYTORCH", "JAX":  # POT would import each that it finds
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{library}", "1")
    import ot

    spaces = plain_vectors(first), plain_vectors(second)
    tables = [space.word_vectors[:words].astype(np.float64) for space in spaces]
    one, other = ((table := unit(t - t.mean(axis=0))) @ table.T for t in tables)
    with warnings.catch_warnings(), np.errstate(divide="ignore"):
        warnings.filterwarnings("ignore", ".*(did not converge|numItermax)")
        # The exact solver stays near where it starts, so it starts from words that have the same
        # distribution of cosines, blurred by the entropic solver.
        levels = np.linspace(0, 1, 200)
        profiles = ot.dist(*(np.quantile(side, levels, axis=1).T for side in (one, other)))
        masses = ot.unif(len(one)), ot.unif(len(other))
        start = ot.sinkhorn(*masses, profiles / max(profiles.mean(), 1e-30), 0.2)
        blur = 0.02 * float(one.std() * other.std()) + 1e-12
        plan = ot.gromov.entropic_gromov_wasserstein(
            one, other, epsilon=10 * blur, G0=start, max_iter=60, solver="PPA", numItermax=100
        )
        start = ot.emd(*masses, -np.nan_to_num(plan))
        plan, log = ot.gromov.gromov_wasserstein(one, other, G0=start, log=True, max_iter=30)
    matches = [spaces[1].words[column] for column in plan.argmax(axis=1)]
    return Transport(
        max(0.0, float(log["gw_dist"])), dict(zip(spaces[0].words, matches, strict=False))
    )
