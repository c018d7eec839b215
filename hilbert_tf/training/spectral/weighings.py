"""The spectral methods, each given by the matrix that it factorises."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.counts.cells import row_strip, strip_bounds
from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.options import option
from hilbert_tf.training.method import FLOAT, Defaults, Method, smoothing_option
from hilbert_tf.training.spectral.activation import activation_ppmi
from hilbert_tf.training.target import Target

STRIP_CELLS = 1 << 22
BYTES_A_CELL = 16
DENSE_COPIES = 6  # of the matrix of activation, with the indices that make it sparse again
BYTES_A_WEIGHED_CELL = 60  # of the one strip that is being weighed
MOST_ASSOCIATED_WORDS = 30_000  # its time grows with their cube

# From the counts, rows and columns of some cells, to their values.
Weigh = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Strip(NamedTuple):
    """Some rows of a matrix or, if `mirrored`, of its transpose. The matrix is their sum."""

    rows: slice
    cells: sparse.csr_array
    mirrored: bool = False


def _power_option(default: float) -> Any:
    return option(default, "Power of the singular values in the vectors.", between=(0, 1))


@dataclass(frozen=True)
class Weighing(Method):
    eigenvalue_power: float = _power_option(0.5)

    models = ("dual",)
    gives_pmi = False

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return not context.sliced

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        """The singular vectors are the result, so nothing evens them out or adds to them."""
        return {"whitening": 0.0, "folding": 0.0, "frequency_axis": 0.0}

    @property
    def log_shift(self) -> float | None:
        """What its cells fall short of PMI by, if they estimate that."""
        return None

    def check(self, counts: Counts) -> None:
        """Raises if the counts are past a limit."""

    def weigh(self, counts: Counts) -> Weigh:
        raise NotImplementedError

    def strips(self, counts: Counts) -> Iterator[Strip]:
        return weighed(counts, self.weigh(counts))

    def bytes(self, counts: Counts) -> int:
        cells = counts.shards[0].nnz
        return int(BYTES_A_CELL * cells + BYTES_A_WEIGHED_CELL * min(cells, STRIP_CELLS))


@dataclass(frozen=True)
class PPMI(Weighing):
    """max(0, PMI - ln k), with smoothed contexts (Levy, Goldberg and Dagan 2015)."""

    context_smoothing: float = smoothing_option()
    shift: float = option(1.0, "k in max(0, PMI - ln k).", between=(1e-9, 1e9))

    estimates = "max(0, PMI - ln shift)"
    gives_pmi = True

    @property
    def smoothing(self) -> float:
        return self.context_smoothing

    @property
    def log_shift(self) -> float:
        return float(np.log(self.shift))

    def weigh(self, counts: Counts) -> Weigh:
        target = Target.of(counts, smoothing=self.smoothing)
        rows = target.context.prior[0] * counts.total * self.shift
        columns = target.focal.prior[0]
        return lambda count, i, j: np.maximum(0, np.log(count / (rows[i] * columns[j])))


@dataclass(frozen=True)
class LSA(Weighing):
    """ln(1 + count) * ln(1 + documents / documents with the word)."""

    eigenvalue_power: float = _power_option(1.0)

    estimates = "tf-idf"

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return not context.portable or context.reads == "pairs"

    def weigh(self, counts: Counts) -> Weigh:
        shard = counts.shards[0]
        holders = np.bincount(shard.indices, minlength=shard.shape[1])
        rarity = np.log1p(np.count_nonzero(np.diff(shard.indptr)) / np.maximum(holders, 1))
        return lambda count, i, j: np.log1p(count) * rarity[j]


@dataclass(frozen=True)
class CCA(Weighing):
    """The scaling of CCA, after a square root of every count (Stratos, Collins and Hsu 2015)."""

    eigenvalue_power: float = _power_option(0.0)
    context_smoothing: float = smoothing_option()

    estimates = "the correlation of square-rooted counts"

    @property
    def smoothing(self) -> float:
        return self.context_smoothing

    def weigh(self, counts: Counts) -> Weigh:
        context_sums, focal_sums = counts.margins
        context = context_sums[0] ** self.smoothing
        focal = focal_sums[0]
        return lambda count, i, j: np.sqrt(count / np.sqrt(context[i] * focal[j]))


@dataclass(frozen=True)
class Association(Weighing):
    """Spreading activation over a graph of cues and responses."""

    decay: float = option(
        0.75, "Share of activation that spreads one link further.", between=(0, 0.99)
    )

    estimates = "the positive PMI of spreading activation"

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return context.of_words and not context.sliced

    def strips(self, counts: Counts) -> Iterator[Strip]:
        matrix = activation_ppmi(counts, self.decay)
        for first, last in strip_bounds(matrix.indptr, STRIP_CELLS):
            yield Strip(slice(first, last), row_strip(matrix, first, last))

    def check(self, counts: Counts) -> None:
        words = len(counts.words)
        if words > MOST_ASSOCIATED_WORDS:
            raise HilbertError(
                f"Spreading activation takes at most {MOST_ASSOCIATED_WORDS:,} words, but the "
                f"counts have {words:,}. Count with a lower --vocab_size or a higher --min_count."
            )

    def bytes(self, counts: Counts) -> int:
        return super().bytes(counts) + DENSE_COPIES * FLOAT * len(counts.words) ** 2


def weighed(counts: Counts, weigh: Weigh) -> Iterator[Strip]:
    """A stored triangle gives two strips for each of its own, and is never transposed."""
    shard = counts.shards[0]
    for first, last in strip_bounds(shard.indptr, STRIP_CELLS):
        strip = row_strip(shard, first, last)
        rows = np.repeat(np.arange(first, last), np.diff(strip.indptr))
        columns = strip.indices
        count = strip.data / counts.denominator
        yield Strip(slice(first, last), _with_values(strip, weigh(count, rows, columns)))
        if counts.triangular:
            above_diagonal = np.where(rows != columns, weigh(count, columns, rows), 0)
            yield Strip(slice(first, last), _with_values(strip, above_diagonal), mirrored=True)


def _with_values(strip: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """A copy with other values in its cells, and without those that are then zero."""
    columns = strip.indices.astype(np.int32)
    offsets = strip.indptr.astype(np.int32)
    cells = sparse.csr_array((values.astype(np.float32), columns, offsets), strip.shape)
    cells.eliminate_zeros()
    return cells
