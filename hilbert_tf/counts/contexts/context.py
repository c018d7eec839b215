"""What every context has."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from hilbert_tf.options import Options

if TYPE_CHECKING:
    from scipy import sparse

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]  # rows, and their columns


class Cells(NamedTuple):
    """What a context finds. The fields are those of `Counts`."""

    shards: "list[sparse.csr_array]"
    denominator: int = 1
    triangular: bool = False
    slices: Sequence[str] = ()
    own_contexts: list[str] | None = None


@dataclass(frozen=True)
class Context(Options):
    """An answer to "what is counted?". Its fields are options of `count`, and flags.

    Attributes:
        heads: What a word's contexts are to it and, if they are words, what its focal words are.
        reads: What `count` is given: "text" (a `Text`), "trees" (a `Treebank`) or "pairs"
            (a `PairTable`).
        of_words: Whether the contexts are the words of the vocabulary.
        portable: Whether a context means the same in another corpus. If so, the most frequent
            come first.
        symmetric: Whether N_ij is always N_ji.
        sliced: Whether the counts have named slices. None if that depends on the corpus.
        subsampled: Whether frequent words are thinned out by default.
    """

    heads: ClassVar[tuple[str, ...]] = ("its contexts", "its focal words")
    reads: ClassVar[str] = "text"
    of_words: ClassVar[bool] = True
    portable: ClassVar[bool] = True
    symmetric: ClassVar[bool] = False
    sliced: ClassVar[bool | None] = False
    subsampled: ClassVar[bool] = False

    def count(self, source: Any) -> Cells:
        raise NotImplementedError

    def warm_up(self) -> None:
        """May compile kernels. It is called in a thread while a large corpus is read."""

    @classmethod
    def word_of(cls, name: str) -> str:
        """The word that one of its own contexts is made of, or "" if there is none."""
        return ""

    def counted_label(self, label: str) -> str:
        """The relation under which the arcs with a treebank's label are counted."""
        return label

    def dropped_labels(self, labels: Sequence[str]) -> Collection[str]:
        """Those of a treebank's labels whose arcs are not counted."""
        return ()

    def repeating_slices(self) -> Sequence[str]:
        """The slices that count words which another slice has counted."""
        return ()
