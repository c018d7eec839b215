"""A corpus as ranks in its vocabulary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hilbert_tf.io import storage

UNKNOWN, END_OF_LINE = -1, -2
TOKENS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class TokenIds:
    """Every token of a corpus, before subsampling. Iterating gives an int32 array for each line.

    A token is its word's rank in `Counts.words`, or -1 if it is outside the vocabulary.

    Attributes:
        codes: Rank + 2, with 0 after each line: two bytes a token, for up to 65,534 words.
    """

    codes: np.ndarray

    @classmethod
    def write(cls, path: Path, blocks: Iterable[np.ndarray], words: int) -> Self:
        """Stores blocks such as `blocks` gives, and maps the file."""
        path.unlink(missing_ok=True)  # not overwritten: it may still be mapped
        with storage.growing_array(path, np.min_scalar_type(words - 1 - END_OF_LINE)) as append:
            for block in blocks:
                append(block - END_OF_LINE)
        return cls(storage.read_array(path))

    def blocks(self) -> Iterator[np.ndarray]:
        """Runs of about a million ranks, with END_OF_LINE after each line."""
        for start in range(0, len(self.codes), TOKENS_AT_ONCE):
            yield self.codes[start : start + TOKENS_AT_ONCE].astype(np.int32) + END_OF_LINE
            storage.release(self.codes)

    def __iter__(self) -> Iterator[np.ndarray]:
        begun: list[np.ndarray] = []
        for block in self.blocks():
            start = 0
            for end in np.flatnonzero(block == END_OF_LINE).tolist():
                line = np.concatenate([*begun, block[start:end]])
                begun, start = [], end + 1
                if len(line):
                    yield line
            begun.append(block[start:])
