"""Counts that the user gives: association norms, taxonomies, baskets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hilbert_tf.counts.contexts.context import Cells, Context

if TYPE_CHECKING:
    from hilbert_tf.counts.pair_table import PairTable


@dataclass(frozen=True)
class GivenPairs(Context):
    """Each relation that the table names is a slice, the largest first."""

    reads = "pairs"
    sliced = None

    def count(self, table: "PairTable") -> Cells:
        sizes = np.bincount(table.kinds, table.times, len(table.labels))
        kinds = sorted(np.flatnonzero(sizes), key=lambda kind: (-sizes[kind], table.labels[kind]))
        names = [table.labels[kind] for kind in kinds if kind]
        return Cells([table.matrix(table.kinds == kind) for kind in kinds], slices=names)
