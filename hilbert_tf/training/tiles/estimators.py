"""Ways of choosing tiles.

An estimator maps a step's number to a tile, and keeps no state between steps. All its tiles have
one shape, so the step is compiled once. Averaged over steps, every estimator gives each cell the
weight (p_i p_j)^(1/tau), up to one constant.
"""

import functools
import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from hilbert_tf.counts.blocks import transposed
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.sampler import Sampler
from hilbert_tf.training.tiles.sampler import inclusion_chances as inclusion_chances
from hilbert_tf.training.tiles.tile import Draw, Edge, Tile, cut_tile, tile_of

# Drawing words by their full weight would give the rarest only a few updates in a whole run.
# Within a relation most words never occur, and there the full weight does better.
DRAW_POWER = 0.6
RELATION_POWER = 0.7


class Estimator(Protocol):
    def __call__(self, step: int) -> Tile: ...


class Dense:
    """Every cell once a pass (eq. 11).

    Words are dealt into blocks by rank, like cards, so every tile has frequent and rare words.
    """

    def __init__(self, target: Target, size: int, seed: int, relation: int = 0) -> None:
        self._target, self._seed, self._relation = target, seed, relation
        self._rows = _deal(target.context.prior.shape[1], size)
        self._columns = _deal(target.focal.prior.shape[1], size)

    def __call__(self, step: int) -> Tile:
        rows, columns = len(self._rows), len(self._columns)
        lap, turn = divmod(step, rows * columns)
        random = np.random.default_rng([self._seed, lap, self._relation])
        # Along diagonals, so that every block waits about equally long for its next update.
        diagonal, place = divmod(turn, rows)
        row = random.permutation(rows)[place]
        column = (row + random.permutation(columns)[diagonal]) % columns
        return cut_tile(self._target, self._relation, self._rows[row], self._columns[column])


class Balanced:
    """Rows and columns drawn by weight, with the exact counts of all their pairs (eq. 13).

    A word is drawn with a chance that grows with p^(1/tau), and is weighted by the inverse of that
    chance. The most frequent words are in every tile.
    """

    def __init__(self, target: Target, size: int, seed: int, relation: int = 0) -> None:
        self._target, self._relation = target, relation
        power = 1 if target.counts.relations else DRAW_POWER
        self._samplers = [
            Sampler(side.importance[relation] ** power, size, [seed, relation, number])
            for number, side in enumerate([target.context, target.focal])
        ]

    def __call__(self, step: int) -> Tile:
        return cut_tile(self._target, self._relation, *self.draws(step))

    def draws(self, step: int) -> tuple[Draw, Draw]:
        return self._samplers[0](step), self._samplers[1](step)


class Mirrored:
    """Balanced tiles of symmetric counts, each followed by its transpose, which needs no cutting.

    With two tables, the transpose trains other rows than the tile did.
    """

    def __init__(self, target: Target, size: int, seed: int) -> None:
        self._target, self._balanced = target, Balanced(target, size, seed)
        self._cut = functools.lru_cache(maxsize=1)(self._balanced)

    def __call__(self, step: int) -> Tile:
        draw, is_mirror = divmod(step, 2)
        if not is_mirror:
            return self._cut(draw)
        focal, context = self._balanced.draws(draw)
        return tile_of(self._target, 0, context, focal, transposed(self._cut(draw).counts))


class Naive:
    """Seen pairs drawn by p_ij, and noise pairs by p_i p_j (eq. 12), then tempered.

    The noise pairs are all pairs of the drawn noise words. Its variance is high: it is here to
    show that.
    """

    def __init__(self, target: Target, size: int, seed: int, relation: int = 0) -> None:
        self._target, self._seed, self._relation = target, seed, relation
        self._shape = [min(size, side.prior.shape[1]) for side in (target.context, target.focal)]
        # Half of a tile is for the seen pairs' words, unless it has room for every word.
        whole = max(side.prior.shape[1] for side in (target.context, target.focal)) <= size
        self._draws = size * 8 if whole else size // 2
        relations = target.counts.relations
        self._matrix = target.counts.matrix(relations[relation] if relations else None)
        self._running_total = np.cumsum(self._matrix.data)

    def __call__(self, step: int) -> Tile:
        random = np.random.default_rng([self._seed, step, self._relation])
        matrix, draws = self._matrix, self._draws
        picks = np.searchsorted(self._running_total, random.random(draws) * self._running_total[-1])
        seen = np.searchsorted(matrix.indptr, picks, side="right") - 1, matrix.indices[picks]
        edges, places = [], []
        for side, words, size in zip(
            (self._target.context, self._target.focal), seen, self._shape, strict=True
        ):
            prior = side.prior[self._relation]
            noise = random.choice(len(prior), draws, p=prior / prior.sum())
            ids = _padded(np.union1d(words, noise), size, len(prior))
            share = np.bincount(np.searchsorted(ids, noise), minlength=size) * prior.sum() / draws
            tempering = side.weight[self._relation, ids] / prior[ids] * size / len(prior)
            edges.append(Edge(ids, share * tempering, tempering / math.sqrt(draws)))
            places.append(np.searchsorted(ids, words))
        drawn = np.zeros(self._shape, np.float32)
        np.add.at(drawn, tuple(places), 1)
        return Tile(edges[0], edges[1], self._relation, drawn)


def _deal(words: int, size: int) -> list[Draw]:
    blocks = math.ceil(words / size)
    hands = [np.arange(block, words, blocks) for block in range(blocks)]
    padded = [_padded(hand, len(hands[0]), words) for hand in hands]
    return [Draw(ids, np.isin(ids, hand) * 1.0) for ids, hand in zip(padded, hands, strict=True)]


def _padded(ids: np.ndarray, size: int, words: int) -> np.ndarray:
    """`ids` and enough of the rarest other words to make `size`, sorted."""
    spare = np.setdiff1d(np.arange(words - size, words), ids)[::-1]
    return np.union1d(ids, spare[: size - len(ids)])


ESTIMATORS: dict[str, Callable[..., Estimator]] = {
    "dense": Dense,
    "balanced": Balanced,
    "naive": Naive,
}


def estimator_for(target: Target, recipe: Recipe, steps: int) -> Estimator:
    if target.counts.triangular and (recipe.model, recipe.estimator) == ("dual", "balanced"):
        return Mirrored(target, recipe.tile_size, recipe.seed)
    return by_relation(recipe.estimator, target, recipe.tile_size, recipe.seed, steps)


def by_relation(name: str, target: Target, size: int, seed: int, steps: int) -> Estimator:
    """One estimator a relation, each with evenly spaced turns in proportion to N_k^0.7.

    Dense passes are equally long in every relation, so there the turns are equal.
    """
    shares = target.relation_prior ** (0 if name == "dense" else RELATION_POWER)
    estimators = [ESTIMATORS[name](target, size, seed, k) for k in range(len(shares))]
    if len(estimators) == 1:
        return estimators[0]
    turns = np.ceil(steps * shares / shares.sum()).astype(int)
    turn = np.concatenate([np.arange(count) for count in turns])
    relation = np.repeat(np.arange(len(turns)), turns)
    order = np.argsort((turn + 0.5) / turns[relation], kind="stable")
    return lambda step: estimators[relation[order[step]]](int(turn[order[step]]))
