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
        ends = _document_ends(tokens, lines)
        lengths = np.diff(ends, prepend=0) - lines  # a line's end is no token
        sizes = dict(zip(labels, np.bincount(groups, lengths, len(labels)), strict=True))
        kept = in_order(label for label in labels if sizes[label] >= least)
        small = sorted(label for label in labels if sizes[label] < least)
        if small:
            logger.warning(
                "Left out as groups, with under --min_group_size=%d tokens: %s.",
                least,
                listed(small),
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
        return cls(
            labels=storage.read_json(folder / "labels.json"),
            ends=storage.read_array(folder / "ends.npy"),
            groups=storage.read_array(folder / "groups.npy"),
        )

    def write(self, folder: Path) -> None:
        folder.mkdir()
        storage.write_json(folder / "labels.json", self.labels)
        storage.write_array(folder / "ends.npy", self.ends)
        storage.write_array(folder / "groups.npy", self.groups)

    def fingerprint(self) -> list[str]:
        documents = hashlib.sha256(self.ends.tobytes() + self.groups.tobytes())
        return [*self.labels, documents.hexdigest()]

    def document_counts(self) -> np.ndarray:
        """Of each group."""
        return np.bincount(self.groups[self.groups != LEFT_OUT], minlength=len(self.labels))

    def lines(self, tokens: TokenIds, group: int) -> Iterator[np.ndarray]:
        """The ranks of each line of one group."""
        for document in np.flatnonzero(self.groups == group):
            start = self.ends[document - 1] if document else 0
            yield from TokenIds(tokens.codes[start : self.ends[document]])


def _document_ends(tokens: TokenIds, lines: Sequence[int]) -> np.ndarray:
    """Where each document ends among the codes, given how many lines it has."""
    last_lines = np.cumsum(lines)
    ends = np.zeros(len(lines), np.int64)
    codes_read = 0
    lines_read = 0
    for block in tokens.blocks():
        line_ends = codes_read + 1 + np.flatnonzero(block == END_OF_LINE)
        first, stop = np.searchsorted(
            last_lines, [lines_read, lines_read + len(line_ends)], "right"
        )
        ends[first:stop] = line_ends[last_lines[first:stop] - lines_read - 1]
        codes_read += len(block)
        lines_read += len(line_ends)
    assert lines_read == sum(lines), "the lines that were tokenised are not those that were read"
    return ends
