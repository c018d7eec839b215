"""Ways of choosing tiles, on the host.

An estimator maps a turn to a tile of one slice, and keeps no state between turns. All its tiles
have one shape, so the step is compiled once. Averaged over turns, every estimator gives each cell
the weight (p_i p_j)^(1/tau), up to one constant.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from hilbert_tf.counts.blocks import cut_block, cut_both_ways
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.sampler import Sampler
from hilbert_tf.training.tiles.tile import Tile, TileSide, drawn_side, host_tile

# Drawing words by their full weight would give the rarest only a few updates in a whole run.
# Within a relation most words never occur, and there the full weight does better.
DRAW_POWER = 0.6
SLICE_POWER = 0.7

Draw = tuple[np.ndarray, np.ndarray]  # ids, and the factors that make up for how they were chosen


class Estimator:
    def __init__(self, target: Target, size: int, seed: Sequence[int], slice: int = 0) -> None:
        self.target, self.size, self.seed, self.slice = target, size, [*seed, slice], slice

    def __call__(self, turn: int) -> Tile:
        return self.tile(self.draws(turn))

    def draws(self, turn: int) -> list[Draw]:
        """The rows and the columns."""
        raise NotImplementedError

    def tile(self, draws: list[Draw], block: np.ndarray | None = None) -> Tile:
        """With the exact counts of all the drawn words' pairs, unless a `block` is given."""
        target, counts = self.target, self.target.counts
        if block is None:
            block = cut_block(counts.shards[self.slice], counts.triangular, *self._words(draws))
        context, focal = (
            drawn_side(side, self.slice, target.scale[self.slice], *draw)
            for side, draw in zip(target.sides, draws, strict=True)
        )
        return host_tile(context, focal, block, self.slice, counts.denominator)

    def _words(self, draws: list[Draw]) -> list[np.ndarray]:
        return [side.words[ids] for side, (ids, _) in zip(self.target.sides, draws, strict=True)]


class Dense(Estimator):
    """Every cell once a pass (eq. 11).

    Words are dealt into blocks by rank, like cards, so every tile has frequent and rare words.
    """

    @functools.cached_property
    def _blocks(self) -> list[list[Draw]]:
        return [_deal(len(side.words), self.size) for side in self.target.sides]

    def draws(self, turn: int) -> list[Draw]:
        rows, columns = self._blocks
        lap, turn = divmod(turn, len(rows) * len(columns))
        random = np.random.default_rng([*self.seed, lap])
        # Along diagonals, so that every block waits about equally long for its next update.
        diagonal, place = divmod(turn, len(rows))
        row = random.permutation(len(rows))[place]
        column = (row + random.permutation(len(columns))[diagonal]) % len(columns)
        return [rows[row], columns[column]]


class Balanced(Estimator):
    """Rows and columns drawn by weight, with the exact counts of all their pairs (eq. 13).

    A word is drawn with a chance that grows with p^(1/tau), and is weighted by the inverse of that
    chance. The most frequent words are in every tile.
    """

    @functools.cached_property
    def samplers(self) -> list[Sampler]:
        power = 1 if self.target.counts.relations else DRAW_POWER
        return [
            Sampler(side.importance[self.slice] ** power, self.size, [*self.seed, number])
            for number, side in enumerate(self.target.sides)
        ]

    def draws(self, turn: int) -> list[Draw]:
        return [(ids := sampler(turn), sampler.factors[ids]) for sampler in self.samplers]


class Mirrored(Balanced):
    """Balanced tiles of symmetric counts, each followed by its transpose, which needs no cutting.

    With two tables, the transpose trains other rows than the tile did.
    """

    def __call__(self, turn: int) -> Tile:
        return self._pair(turn // 2)[turn % 2]

    @functools.cached_property
    def _pair(self) -> Callable[[int], tuple[Tile, Tile]]:
        @functools.lru_cache(maxsize=1)
        def pair(turn: int) -> tuple[Tile, Tile]:
            draws, shard = self.draws(turn), self.target.counts.shards[self.slice]
            block, mirror = cut_both_ways(shard, *self._words(draws))
            return self.tile(draws, block), self.tile(draws[::-1], mirror)

        return pair


class Naive(Estimator):
    """Seen pairs drawn by p_ij, and noise pairs by p_i p_j (eq. 12), then tempered.

    The noise pairs are all pairs of the drawn noise words. Its variance is high: it is here to
    show that.
    """

    def __init__(self, target: Target, size: int, seed: Sequence[int], slice: int = 0) -> None:
        super().__init__(target, size, seed, slice)
        counts = target.counts
        self._shape = [min(size, len(side.words)) for side in target.sides]
        # Half of a tile is for the seen pairs' words, unless it has room for every word.
        whole = max(len(side.words) for side in target.sides) <= size
        self._draws = size * 8 if whole else size // 2
        self._matrix = counts.matrix(counts.relations[slice] if counts.relations else None)
        if len(target.focal.words) < len(counts.words):
            self._matrix = self._matrix[target.context.words][:, target.focal.words]
        self._shares = np.cumsum(self._matrix.data) / counts.margins[0][slice].sum()

    def __call__(self, turn: int) -> Tile:
        random = np.random.default_rng([*self.seed, turn])
        matrix, draws, mass = self._matrix, self._draws, self._shares[-1:].sum()
        picks = np.searchsorted(self._shares, random.random(draws if mass else 0) * mass)
        seen = np.searchsorted(matrix.indptr, picks, side="right") - 1, matrix.indices[picks]
        sides: list[TileSide] = []
        for side, words, size in zip(self.target.sides, seen, self._shape, strict=True):
            prior = side.prior[self.slice]
            noise = random.choice(len(prior), draws, p=prior / prior.sum())
            ids = _padded(np.union1d(words, noise), size, len(prior))
            share = np.bincount(np.searchsorted(ids, noise), minlength=size) * prior.sum() / draws
            drawn = drawn_side(side, self.slice, mass / draws, ids, np.array(size / len(prior)))
            sides.append(drawn._replace(weight=drawn.weight * np.float32(share / prior[ids])))
        block = np.zeros(self._shape, np.float32)
        np.add.at(block, tuple(map(np.searchsorted, (side.ids for side in sides), seen)), 1)
        return host_tile(sides[0], sides[1], block, self.slice, 1)


ESTIMATORS: dict[str, type[Estimator]] = {"dense": Dense, "balanced": Balanced, "naive": Naive}


def slice_turns(prior: np.ndarray, steps: int, equal: bool) -> Callable[[int], tuple[int, int]]:
    """From a step to its slice, and to how many turns that slice has had.

    Each slice gets evenly spaced turns, in proportion to N_k^0.7 unless they are to be `equal`.
    """
    if len(prior) == 1:
        return lambda step: (0, step)
    shares = prior ** (0 if equal else SLICE_POWER)
    turns = np.ceil(steps * shares / shares.sum()).astype(int)
    turn = np.concatenate([np.arange(count) for count in turns])
    slices = np.repeat(np.arange(len(turns)), turns)
    order = np.argsort((turn + 0.5) / turns[slices], kind="stable")
    return lambda step: (int(slices[order[step]]), int(turn[order[step]]))


def _deal(words: int, size: int) -> list[Draw]:
    blocks = math.ceil(words / size)
    hands = [np.arange(block, words, blocks) for block in range(blocks)]
    padded = [_padded(hand, len(hands[0]), words) for hand in hands]
    return [(ids, np.isin(ids, hand) * 1.0) for ids, hand in zip(padded, hands, strict=True)]


def _padded(ids: np.ndarray, size: int, words: int) -> np.ndarray:
    """`ids` and enough of the rarest other words to make `size`, sorted."""
    spare = np.setdiff1d(np.arange(words - size, words), ids)[::-1]
    return np.union1d(ids, spare[: size - len(ids)])
