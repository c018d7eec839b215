"""Which document, and so which group, each token of a corpus belongs to."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hilbert_tf.corpus.labels import in_order, listed
from hilbert_tf.counts.token_ids import END_OF_LINE, TokenIds
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.log import logger

GROUPS = "groups"  # the folder, within stored counts or a model
LEFT_OUT = -1


@dataclass(frozen=True, eq=False)
class Grouping:
    """The documents of some `TokenIds`. They take far less room than a matrix for each group.

    Attributes:
        labels: The groups, in order.
        ends: Where each document ends among the codes, [documents].
        groups: Each document's place in `labels`, or LEFT_OUT.
    """

    labels: list[str]
    ends: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(
        cls,
        tokens: TokenIds,
        labels: Sequence[str],
        groups: Sequence[int],
        lines: Sequence[int],
        least: int,
    ) -> Self:
        """From each document's group and number of lines. A group needs `least` tokens."""
        last_lines, ends, start, done = np.cumsum(lines), np.zeros(len(lines), np.int64), 0, 0
        for block in tokens.blocks():
            breaks = start + 1 + np.flatnonzero(block == END_OF_LINE)
            here = slice(*np.searchsorted(last_lines, [done, done + len(breaks)], "right"))
            ends[here] = breaks[last_lines[here] - done - 1]
            start, done = start + len(block), done + len(breaks)
        assert done == sum(lines), "the lines that were tokenised are not those that were read"
        sizes = np.bincount(groups, np.diff(ends, prepend=0) - lines, len(labels))
        kept = in_order(label for label, size in zip(labels, sizes, strict=True) if size >= least)
        if small := in_order({*labels} - {*kept}):
            logger.warning(
                "Left out as groups, with under --min_group_size=%d tokens: %s.",
                *(least, listed(small)),
            )
        if len(kept) < 2:
            raise HilbertError(
                f"There must be two groups or more with enough text, but there is "
                f"{listed(kept) or 'none'}. Check --group_by, --group_width and --min_group_size."
            )
        numbers = [kept.index(label) if label in kept else LEFT_OUT for label in labels]
        return cls(kept, ends, np.array(numbers, np.int16)[np.asarray(groups)])

    @classmethod
    def read(cls, folder: Path) -> Self:
        arrays = (storage.read_array(folder / f"{name}.npy") for name in ("ends", "groups"))
        return cls(storage.read_json(folder / "labels.json"), *arrays)

    def write(self, folder: Path) -> None:
        folder.mkdir()
        storage.write_json(folder / "labels.json", self.labels)
        storage.write_array(folder / "ends.npy", self.ends)
        storage.write_array(folder / "groups.npy", self.groups)

    def fingerprint(self) -> list[str]:
        return [
            *self.labels,
            hashlib.sha256(self.ends.tobytes() + self.groups.tobytes()).hexdigest(),
        ]

    def lines(self, tokens: TokenIds, group: int) -> Iterator[np.ndarray]:
        """The ranks of each line of one group."""
        for document in np.flatnonzero(self.groups == group):
            start = self.ends[document - 1] if document else 0
            yield from TokenIds(tokens.codes[start : self.ends[document]])
