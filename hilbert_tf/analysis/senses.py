"""A word's senses, as the few atoms of discourse that add up to its vector (Arora et al. 2018)."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.queries.ranking import top_words
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import WordVectors

WORDS_AN_ATOM = 20
SAMPLED_AN_ATOM = 5  # words, among which the clusters' first centres are chosen
MANY_WORDS = 5000  # one pass over so many learns nearly all that two would
PENALTY = 0.12  # an atom is used if its cosine with what is left of a word is above this
LEAST_WEIGHT = 0.08
MOST_SENSES = 4


class Sense(NamedTuple):
    """An atom, its weight in the word, and the words nearest to it."""

    atom: int
    weight: float
    words: list[str]


class SparseCoder(Protocol):
    """What is used of scikit-learn's dictionary learning, once it is fitted."""

    components_: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray: ...


class Atoms:
    """Directions of which each word is a sparse sum. `directions` is [atoms, dim]."""

    def __init__(
        self, space: WordVectors, table: np.ndarray, centre: np.ndarray, coder: SparseCoder
    ) -> None:
        self._space = space
        self._centre = centre
        self._coder = coder
        self.directions: np.ndarray = coder.components_
        self.closeness: np.ndarray = self.directions @ table.T  # [atoms, words learnt from]

    def weights(self, words: Sequence[str]) -> np.ndarray:
        """How much of each atom each word has, [words, atoms]. Nearly all are 0."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Objective did not converge")
            return self._coder.transform(unit(self._space[words] - self._centre).astype(np.float64))

    def senses(self, word: str, topn: int = 6) -> list[Sense]:
        """A word's atoms, the strongest first, each with its `topn` nearest words."""
        (weights,) = self.weights([word])
        own_row = self._space.vocabulary.find(word)
        return [
            Sense(atom, float(weights[atom]), self.nearest(atom, topn, without=[own_row]))
            for atom in strongest(weights)
        ]

    def nearest(self, atom: int, topn: int, without: Sequence[int | None] = ()) -> list[str]:
        """The words nearest to an atom, leaving out the rows in `without`."""
        ranked = top_words(self._space.words, self.closeness[atom], topn, without)
        return [word for word, _ in ranked]


def strongest(weights: np.ndarray) -> list[int]:
    """The atoms that count as senses of a word with these weights, the strongest first."""
    heaviest = np.argsort(-weights)[:MOST_SENSES].tolist()
    return [atom for atom in heaviest if weights[atom] >= LEAST_WEIGHT]


def discourse_atoms(
    model: Source, atoms: int | None = None, among: int = 10_000, seed: int = 0
) -> Atoms:
    """Learns directions of which every word is a sparse, positive sum.

    Args:
        atoms: How many. Default: one for 20 words.
        among: Learn from this many of the most frequent words.

    Returns:
        The atoms, whose `senses` are those of any word.

    Raises:
        HilbertError: If there are too few words for two atoms.
    """
    from sklearn.cluster import KMeans, kmeans_plusplus
    from sklearn.decomposition import MiniBatchDictionaryLearning

    space = plain_vectors(model)
    centre = space.word_vectors[:among].mean(axis=0)
    table = unit(space.word_vectors[:among] - centre)
    atoms = len(table) // WORDS_AN_ATOM if atoms is None else atoms
    if not 2 <= atoms <= len(table):
        raise HilbertError(
            f"Senses need two atoms or more, and about {WORDS_AN_ATOM} words for each, but there "
            f"are {len(table)} words for {atoms}."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Objective did not converge|Number of distinct clusters")
        sample = table[:: max(1, len(table) // (SAMPLED_AN_ATOM * atoms))].astype(np.float64)
        start, _ = kmeans_plusplus(sample, atoms, random_state=seed)
        clusters = KMeans(atoms, init=start, n_init=1, max_iter=10).fit(table)
        coder = MiniBatchDictionaryLearning(
            atoms,
            alpha=PENALTY,
            max_iter=1 if len(table) >= MANY_WORDS else 2,
            fit_algorithm="cd",
            dict_init=unit(clusters.cluster_centers_).astype(np.float64),
            transform_algorithm="lasso_cd",
            positive_code=True,
            batch_size=1000,
            random_state=seed,
        ).fit(table.astype(np.float64))
    return Atoms(space, table, centre, coder)
