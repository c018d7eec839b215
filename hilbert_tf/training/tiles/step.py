"""The training step: three matrix products around an element-wise residual."""

import functools
from dataclasses import dataclass
from typing import Any

from hilbert_tf.model.scores.score import Array, Score, Weight
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.tiles.objectives import Objective
from hilbert_tf.training.tiles.optimiser import RowAdam, Rows
from hilbert_tf.training.tiles.tile import Tile

VECTOR_LANES = 16  # products are much faster when the length of a row is a multiple of this
CONTEXT, FOCAL = SIDES = 0, 1

State = dict[str, Rows]  # by the name of each weight


@dataclass(frozen=True)
class Step:
    """A pure function, (state, tile) -> state.

    With U = [covector, b_i, 1] and V = [vector, 1, b_j], psi = U V'. If E is the residual, the
    gradient is E V for U and E' U for V. The backend carries those back through the score.

    Attributes:
        backend: Reads and writes rows, differentiates, and fuses element-wise work.
        penalty: The L2 coefficient of a row of vectors.
        precision: The number type of the three products.
        own_pairs: Whether to count a word's own pair in every tile that has the word. With one
            table that score grows with the square of the word's vector, and a rare word is seldom
            both a row and a column: left to chance, it overshoots. The mean gradient is the same.
    """

    score: Score
    objective: Objective
    optimiser: RowAdam
    backend: Any
    penalty: float = 0.0
    precision: str = "float32"
    own_pairs: bool = False

    def __call__(self, state: State, tile: Tile) -> State:
        rows = [self._take(state, side, tile[side].ids, tile) for side in SIDES]
        for side, gradient in enumerate(self._gradients(state, rows, tile)):
            if side and {*self._weights(CONTEXT)} & {*self._weights(FOCAL)}:  # some have just moved
                rows[side] = self._take(state, side, tile[side].ids, tile)
            moved = self._fused(self._descend, side, tile)(rows[side], gradient, tile.rate)
            for weight, parts in zip(self._weights(side), moved, strict=True):
                ids = self._ids(state, weight, tile[side].ids, tile)
                put = functools.partial(self.backend.put, ids=ids)
                state = {**state, weight.name: tuple(map(put, state[weight.name], parts))}
        return state

    def loss(self, state: State, tile: Tile) -> Array:
        """The weighted mean over the tile's cells."""
        rows = [self._take(state, side, tile[side].ids, tile) for side in SIDES]
        psi = _scores(*self._factors(rows, tile))
        loss, weight = self._fused(self._summed_loss, None, tile)(psi, tile)
        if self.own_pairs:
            own, terms, _ = self._own_pairs(state, CONTEXT, tile)
            loss += ops.sum(self.objective.loss(own, *terms))
            weight += ops.sum(terms[0])
        return loss / ops.maximum(weight, 1e-30)

    def _gradients(self, state: State, rows: list[list[Rows]], tile: Tile) -> list[Array]:
        """For U and for V."""
        left, right = self._factors(rows, tile)
        residual = self._fused(self._residual, None, tile)(_scores(left, right), tile)
        gradients = [ops.matmul(residual, right), ops.matmul(ops.transpose(residual), left)]
        for side in SIDES if self.own_pairs else ():
            own, terms, other = self._own_pairs(state, side, tile)
            pull = self.objective.residual(own, *terms)[:, None] * other
            gradients[side] = ops.cast(gradients[side], "float32") + pull
        return gradients

    def _factors(self, rows: list[list[Rows]], tile: Tile) -> list[Array]:
        def factor(side: int, values: list[Array]) -> Array:
            return ops.cast(self._factor(side, values), self.precision)

        return [self._fused(factor, side, tile)(_values(rows[side])) for side in SIDES]

    def _factor(self, side: int, values: list[Array]) -> Array:
        """U or V."""
        vectors, bias = self._formula(side)(*values)
        tail = [bias, ops.ones_like(bias)][:: -1 if side else 1]
        padding = ops.zeros((vectors.shape[0], -(vectors.shape[1] + 2) % VECTOR_LANES), "float32")
        return ops.concatenate([vectors, ops.stack(tail, axis=1), padding], axis=1)

    def _residual(self, psi: Array, tile: Tile) -> Array:
        residual = self.objective.residual(ops.cast(psi, "float32"), *self._terms(tile))
        return ops.cast(residual, self.precision)

    def _summed_loss(self, psi: Array, tile: Tile) -> tuple[Array, Array]:
        terms = self._terms(tile)
        return ops.sum(self.objective.loss(ops.cast(psi, "float32"), *terms)), ops.sum(terms[0])

    def _terms(self, tile: Tile) -> tuple[Array, ...]:
        terms = self.objective.terms(tile)
        if not self.own_pairs:
            return terms
        differ = ops.not_equal(tile.context.ids[:, None], tile.focal.ids)
        return tuple(ops.where(differ, term, 0.0) for term in terms)

    def _own_pairs(self, state: State, side: int, tile: Tile) -> tuple[Array, list[Array], Array]:
        """For one side's words with themselves: psi, the terms, and the other side's factor."""
        words, drawn = tile[side], tile[1 - side].ids.shape[0]
        both = [self._factor(s, _values(self._take(state, s, words.ids, tile))) for s in SIDES]
        terms = [drawn * words.weight * words.own[:, term] for term in (0, 1)]
        return ops.sum(both[0] * both[1], axis=1), terms, both[1 - side]

    def _descend(self, side: int, rows: list[Rows], gradient: Array, rate: Array) -> list[Rows]:
        gradient, dim = ops.cast(gradient, "float32"), rows[0][0].shape[1]
        for_factor = gradient[:, :dim], gradient[:, dim + side]
        slopes = self.backend.pullback(self._formula(side), _values(rows), for_factor)
        moved = []
        for weight, parts, slope in zip(self._weights(side), rows, slopes, strict=True):
            if weight.start == "normal":
                slope += self.penalty * parts[0]
            moved.append(self.optimiser.update(parts, slope, rate * weight.rate))
        return moved

    def _take(self, state: State, side: int, words: Array, tile: Tile) -> list[Rows]:
        """The rows of each of a side's weights, with the optimiser's."""
        chosen = ((state[w.name], self._ids(state, w, words, tile)) for w in self._weights(side))
        return [tuple(self.backend.take(part, ids) for part in parts) for parts, ids in chosen]

    def _ids(self, state: State, weight: Weight, words: Array, tile: Tile) -> Array:
        if weight.by_word:
            return words
        return (
            tile.slice
            if weight.axes[0] == "relation"
            else ops.arange(state[weight.name][0].shape[0])
        )

    def _weights(self, side: int) -> tuple[Weight, ...]:
        return self.score.focal_weights if side else self.score.context_weights

    def _formula(self, side: int) -> Any:
        return self.score.focal if side else self.score.context

    def _fused(self, function: Any, side: int | None, tile: Tile) -> Any:
        bound = function if side is None else functools.partial(function, side)
        return self.backend.fused(bound, tile.counts.shape[0] * tile.counts.shape[1])


def _values(rows: list[Rows]) -> list[Array]:
    return [parts[0] for parts in rows]


def _scores(left: Array, right: Array) -> Array:
    return ops.matmul(left, ops.transpose(right))
