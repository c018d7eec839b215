"""The pieces of lines that a language model learns from."""

import numpy as np

from hilbert_tf.io import storage

LONGEST = 32  # tokens of a piece; a longer line is cut
LENGTHS = (8, 16, 24, LONGEST)  # to which pieces are padded
TOKENS_A_STEP = 1536
CODES_AT_ONCE = 1 << 22
LINE_END = 0


class Pieces:
    """Batches of ids, each of one of `LENGTHS`. No piece is read again before all have been.

    Stored codes are the ids of a layer: 0 ends a line and is padding, and 1 is an unknown word.

    Attributes:
        tokens_a_batch: On average, without the padding.
    """

    def __init__(self, codes: np.ndarray, seed: int) -> None:
        self._codes = codes
        line_ends = _line_ends(codes)
        starts, sizes = _cut_lines(line_ends)
        has_a_pair = sizes > 1
        starts, sizes = starts[has_a_pair], sizes[has_a_pair]
        kinds = np.searchsorted(LENGTHS, sizes)

        random = np.random.default_rng(seed)
        self._batches: list[tuple[np.ndarray, int]] = []  # the starts of its rows, and its length
        for kind, length in enumerate(LENGTHS):
            rows = TOKENS_A_STEP // length
            chosen = random.permutation(starts[kinds == kind])
            # A row that starts at the end of a line is all padding.
            chosen = np.pad(chosen, (0, -len(chosen) % rows), constant_values=line_ends[0])
            self._batches += [(batch, length) for batch in chosen.reshape(-1, rows)]
        self._order = random.permutation(len(self._batches))
        self.tokens_a_batch = float(sizes.sum() / len(self._batches))

    def __call__(self, step: int) -> np.ndarray:
        starts, length = self._batches[self._order[step % len(self._order)]]
        ids = self._codes.take(starts[:, None] + np.arange(length), mode="clip").astype(np.int32)
        in_line = np.logical_and.accumulate(ids != LINE_END, axis=1)
        return np.where(in_line, ids, LINE_END)


def _line_ends(codes: np.ndarray) -> np.ndarray:
    ends = []
    for first in range(0, len(codes), CODES_AT_ONCE):
        ends.append(first + np.flatnonzero(codes[first : first + CODES_AT_ONCE] == LINE_END))
        storage.release(codes)
    return np.concatenate(ends)


def _cut_lines(line_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and the size of each piece."""
    line_starts = np.append(0, line_ends[:-1] + 1)
    pieces_a_line = (line_ends - line_starts + LONGEST - 1) // LONGEST
    pieces_before = np.cumsum(pieces_a_line) - pieces_a_line
    lines = np.repeat(np.arange(len(line_ends)), pieces_a_line)
    place_in_line = np.arange(len(lines)) - pieces_before[lines]
    starts = line_starts[lines] + LONGEST * place_in_line
    return starts, np.minimum(line_ends[lines] - starts, LONGEST)
