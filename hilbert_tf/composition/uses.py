"""The uses of one relation's phrases, as batches of vectors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.composition.part import Composer
from hilbert_tf.counts.nearby import DEPENDENT, HEAD, NEARBY, OBJECT, as_ranks
from hilbert_tf.model.pooling import word_shares

BATCH = 512
NEGATIVES = 256
MOST_USES = 2000 * BATCH
MOST_HELD_OUT = 10_000  # phrases, or else a tenth of them
THINNING = 1e-4  # a nearby word with a larger share counts for less, as if it were subsampled


class Batch(NamedTuple):
    """Some uses of phrases.

    Attributes:
        dependents, heads: Word vectors, [uses, dim]. A subject's head is its verb with any object.
        masses: The total weight of the words near each use, [uses].
        sums: The weighted sum of their directions, [uses, dim].
        negatives: The directions of words drawn as often as they are near any use.
    """

    dependents: np.ndarray
    heads: np.ndarray
    masses: np.ndarray
    sums: np.ndarray
    negatives: np.ndarray


class Uses:
    """A random sample of them.

    Args:
        inner: What joins a subject's verb to its object.

    Attributes:
        held_out: The rows of one use of each of some phrases. Most phrases that users compose are
            not in the corpus, so no use of these is in `training`.
        training: The rows of the uses of all other phrases.
    """

    def __init__(
        self,
        uses: np.ndarray,
        vectors: np.ndarray,
        frequencies: np.ndarray,
        inner: Composer | None,
        seed: int,
    ) -> None:
        self.random = np.random.default_rng(seed)
        self.dim = vectors.shape[1]
        self._uses = uses
        self._vectors = vectors
        self._directions = unit(vectors)
        self._inner = inner
        weights = np.sqrt(THINNING / word_shares(frequencies)).clip(max=1)
        self._weights = np.append(weights, 0).astype(np.float32)  # the last is for no word

        rows = self.random.choice(len(uses), min(len(uses), MOST_USES), replace=False)
        sample = uses[rows]
        times_near = np.bincount(sample[:, NEARBY].ravel(), minlength=len(vectors) + 1)[1:]
        self._cumulative_weights = np.cumsum(times_near * weights)

        keys = sample[:, DEPENDENT].astype(np.int64) * (len(vectors) + 1) + sample[:, HEAD]
        phrases, first_uses = np.unique(keys, return_index=True)
        count = min(MOST_HELD_OUT, len(phrases) // 10)
        chosen = self.random.choice(len(phrases), count, replace=False)
        self.held_out = rows[first_uses[chosen]]
        self.training = rows[~np.isin(keys, phrases[chosen])]

    def batches(self, rows: np.ndarray, steps: int) -> Iterator[Batch]:
        """So many, from these rows in turn."""
        return map(self._batch, np.resize(rows, (steps, min(BATCH, len(rows)))))

    def held_out_batches(self) -> list[Batch]:
        """Each held-out phrase, once."""
        blocks = row_blocks(len(self.held_out), BATCH)
        return [self._batch(self.held_out[block]) for block in blocks]

    def _batch(self, rows: np.ndarray) -> Batch:
        ranks = as_ranks(self._uses[rows])
        heads = self._vectors[ranks[:, HEAD]]
        if self._inner is not None:
            has_object = ranks[:, OBJECT] >= 0
            objects = self._vectors[ranks[has_object, OBJECT]]
            heads[has_object] = self._inner(objects, heads[has_object])
        weights = self._weights[ranks[:, NEARBY]]
        sums = weights[:, None, :] @ self._directions[ranks[:, NEARBY]]
        return Batch(
            dependents=self._vectors[ranks[:, DEPENDENT]],
            heads=heads,
            masses=weights.sum(axis=1),
            sums=sums.squeeze(axis=1),
            negatives=self._directions[self._drawn_words()],
        )

    def _drawn_words(self) -> np.ndarray:
        """A systematic sample, which varies less than independent draws do."""
        places = (np.arange(NEGATIVES) + self.random.random()) / NEGATIVES
        return np.searchsorted(self._cumulative_weights, places * self._cumulative_weights[-1])
