"""Ways of choosing tiles, on the host.

An estimator maps a turn to a tile of one slice, and keeps no state between turns. All its tiles
have one shape, so the step is compiled once. Averaged over turns, every estimator gives each cell
the weight (p_i p_j)^(1/tau) of eq. 11, up to one constant.
"""

import math
from collections.abc import Sequence

import numpy as np

from hilbert_tf.counts.blocks import cut_block
from hilbert_tf.training.target import Side, Target
from hilbert_tf.training.tiles.sampler import Sampler
from hilbert_tf.training.tiles.tile import Draw, Role, Tile, TileSide, drawn_side, host_tile

# Drawing words by their full weight would give the rarest only a few updates in a whole run.
# Within a relation most words never occur, and there the full weight does better.
DRAW_POWER = 0.6


class Estimator:
    def __init__(self, target: Target, size: int, seed: Sequence[int], slice: int = 0) -> None:
        self.target = target
        self.size = size
        self.seed = [*seed, slice]
        self.slice = slice

    def __call__(self, turn: int) -> Tile:
        raise NotImplementedError

    def exact_tile(self, rows: Draw, columns: Draw) -> Tile:
        """With the counts of all the drawn words' pairs."""
        target, counts = self.target, self.target.counts
        block = cut_block(
            counts.shards[self.slice],
            counts.triangular,
            rows=target.context.words[rows.ids],
            columns=target.focal.words[columns.ids],
        )
        scale = target.scale[self.slice]
        context = drawn_side(target.context, self.slice, scale, rows)
        focal = drawn_side(target.focal, self.slice, scale, columns)
        return host_tile(context, focal, block, self.slice, counts.denominator)


class Dense(Estimator):
    """Every cell once a pass, which adds up to the gradient of eq. 11 exactly."""

    def __init__(self, target: Target, size: int, seed: Sequence[int], slice: int = 0) -> None:
        super().__init__(target, size, seed, slice)
        self._row_blocks = _interleaved_blocks(len(target.context.words), size)
        self._column_blocks = _interleaved_blocks(len(target.focal.words), size)

    def __call__(self, turn: int) -> Tile:
        height = len(self._row_blocks)
        width = len(self._column_blocks)
        pass_number, turn_in_pass = divmod(turn, height * width)
        random = np.random.default_rng([*self.seed, pass_number])
        # Along diagonals, so that every block waits about equally long for its next update.
        diagonal, place = divmod(turn_in_pass, height)
        row = random.permutation(height)[place]
        column = (row + random.permutation(width)[diagonal]) % width
        return self.exact_tile(self._row_blocks[row], self._column_blocks[column])


class Balanced(Estimator):
    """Rows and columns drawn by weight, with the exact counts of all their pairs (eq. 13).

    A word is drawn with a chance that grows with p^(1/tau), and is weighted by the inverse of that
    chance. The most frequent words are in every tile.
    """

    def __init__(self, target: Target, size: int, seed: Sequence[int], slice: int = 0) -> None:
        super().__init__(target, size, seed, slice)
        self.row_sampler = self._sampler(target.context, Role.CONTEXT)
        self.column_sampler = self._sampler(target.focal, Role.FOCAL)

    def __call__(self, turn: int) -> Tile:
        return self.exact_tile(self.row_sampler(turn), self.column_sampler(turn))

    def _sampler(self, side: Side, role: Role) -> Sampler:
        power = 1 if self.target.counts.relations else DRAW_POWER
        return Sampler(side.importance[self.slice] ** power, self.size, [*self.seed, role.value])


class Naive(Estimator):
    """Seen pairs drawn by p_ij, and noise pairs by p_i p_j (eq. 12), then tempered.

    The noise pairs are all pairs of the drawn noise words. Its variance is high: it is here to
    show that.
    """

    def __init__(self, target: Target, size: int, seed: Sequence[int], slice: int = 0) -> None:
        super().__init__(target, size, seed, slice)
        counts = target.counts
        # Half of a tile is for the seen pairs' words, unless it has room for every word.
        holds_every_word = max(len(target.context.words), len(target.focal.words)) <= size
        self._pairs = size * 8 if holds_every_word else size // 2
        self._matrix = counts.matrix(counts.relations[slice] if counts.relations else None)
        if len(target.focal.words) < len(counts.words):  # a replica holds only some
            self._matrix = self._matrix[target.context.words][:, target.focal.words]
        context_sums, _ = counts.margins
        self._cumulative_shares = np.cumsum(self._matrix.data) / context_sums[slice].sum()
        self._mass = self._cumulative_shares[-1] if self._matrix.nnz else 0.0

    def __call__(self, turn: int) -> Tile:
        random = np.random.default_rng([*self.seed, turn])
        points = random.random(self._pairs if self._mass else 0) * self._mass
        cells = np.searchsorted(self._cumulative_shares, points)
        seen_rows = np.searchsorted(self._matrix.indptr, cells, side="right") - 1
        seen_columns = self._matrix.indices[cells]

        context = self._with_noise(self.target.context, seen_rows, random)
        focal = self._with_noise(self.target.focal, seen_columns, random)
        block = np.zeros((len(context.ids), len(focal.ids)), np.float32)
        places = np.searchsorted(context.ids, seen_rows), np.searchsorted(focal.ids, seen_columns)
        np.add.at(block, places, 1)
        return host_tile(context, focal, block, self.slice, unit=1)

    def _with_noise(self, side: Side, seen: np.ndarray, random: np.random.Generator) -> TileSide:
        """The seen words and some noise words. Only the noise words have a weight."""
        prior = side.prior[self.slice]
        size = min(self.size, len(prior))
        noise = random.choice(len(prior), self._pairs, p=prior / prior.sum())
        ids = _padded(np.union1d(seen, noise), size, len(prior))
        times_drawn = np.bincount(np.searchsorted(ids, noise), minlength=size)
        sample_share = times_drawn * prior.sum() / self._pairs
        draw = Draw(ids, np.full(size, size / len(prior)))
        drawn = drawn_side(side, self.slice, self._mass / self._pairs, draw)
        return drawn._replace(weight=drawn.weight * np.float32(sample_share / prior[ids]))


ESTIMATORS: dict[str, type[Estimator]] = {"dense": Dense, "balanced": Balanced, "naive": Naive}


def _interleaved_blocks(words: int, size: int) -> list[Draw]:
    """Block b of n has the ranks b, b + n, b + 2n..., so each has frequent and rare words."""
    count = math.ceil(words / size)
    longest = math.ceil(words / count)
    blocks = []
    for first in range(count):
        own = np.arange(first, words, count)
        ids = _padded(own, longest, words)
        blocks.append(Draw(ids, factors=np.where(np.isin(ids, own), 1.0, 0.0)))
    return blocks


def _padded(ids: np.ndarray, size: int, words: int) -> np.ndarray:
    """`ids` and enough of the rarest other words to make `size`, sorted."""
    rarest_first = np.setdiff1d(np.arange(words - size, words), ids)[::-1]
    return np.union1d(ids, rarest_first[: size - len(ids)])
