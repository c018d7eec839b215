"""The pieces of lines that a language model learns from."""

import numpy as np

LONGEST = 32  # tokens of a piece; a longer line is cut
LENGTHS = (8, 16, 24, LONGEST)  # to which pieces are padded
TOKENS_A_STEP = 1536


class Pieces:
    """Batches of ids, each of one of `LENGTHS`. No piece is read again before all have been.

    Stored codes are the ids of a layer: 0 ends a line and is padding, and 1 is an unknown word.
    """

    def __init__(self, codes: np.ndarray, seed: int) -> None:
        ends = np.flatnonzero(codes == 0)
        starts = np.append(0, ends[:-1] + 1)
        cuts = -((starts - ends) // LONGEST)
        lines = np.repeat(np.arange(len(ends)), cuts)
        starts = starts[lines] + LONGEST * (np.arange(len(lines)) - (np.cumsum(cuts) - cuts)[lines])
        sizes, random = np.minimum(ends[lines] - starts, LONGEST), np.random.default_rng(seed)
        kinds = np.where(sizes > 1, np.searchsorted(LENGTHS, sizes), -1)
        self._codes, self._batches = codes, []
        for kind, length in enumerate(LENGTHS):
            chosen, rows = random.permutation(starts[kinds == kind]), TOKENS_A_STEP // length
            chosen = np.pad(chosen, (0, -len(chosen) % rows), constant_values=ends[0])  # empty rows
            self._batches += [(batch, length) for batch in chosen.reshape(-1, rows)]
        self._order = random.permutation(len(self._batches))
        self.tokens_a_batch = float(sizes[kinds >= 0].sum() / len(self._batches))

    def __call__(self, step: int) -> np.ndarray:
        starts, length = self._batches[self._order[step % len(self._order)]]
        ids = self._codes.take(starts[:, None] + np.arange(length), mode="clip").astype(np.int32)
        return ids * np.logical_and.accumulate(ids != 0, axis=1)
