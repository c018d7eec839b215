"""The training step: three matrix products around an element-wise residual."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from hilbert_tf.model.scores.score import Array, Factor, Score, Weight
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.tiles.backends.backend import Backend, Function
from hilbert_tf.training.tiles.objectives import Objective
from hilbert_tf.training.tiles.optimiser import RowAdam, Rows
from hilbert_tf.training.tiles.tile import Role, Tile

VECTOR_LANES = 16  # products are much faster when the length of a row is a multiple of this

State = dict[str, Rows]  # by the name of each weight
Tables = Mapping[str, Array]  # the weights alone, without the optimiser's state


class OwnPairs(NamedTuple):
    """Each word of one side of a tile, paired with itself.

    Attributes:
        psi, weight, observed: What an objective takes for these pairs, [words].
        other_factor: The words' rows of U or V in the other role, which is psi's gradient.
    """

    psi: Array
    weight: Array
    observed: Array
    other_factor: Array


@dataclass(frozen=True)
class Step:
    """A pure function, (state, tile) -> state.

    With the factors U = [covector, b_i, 1] and V = [vector, 1, b_j], the scores are psi = U V'. If
    E is the objective's residual, the gradient is E V for U and E' U for V. The backend carries
    those back through the score's formulas.

    Attributes:
        penalty: The L2 coefficient of a row of vectors.
        precision: The number type of the three products.
        own_pairs: Whether to count a word's own pair in every tile that has the word. With one
            table that score grows with the square of the word's vector, and a rare word is seldom
            both a row and a column: left to chance, it overshoots. The mean gradient is the same.
        own_pair_weight: What such a pair counts for where a tile has it by chance. Among n replicas
            a word meets another in one round of n, but itself in each, so it is then 1 / n.
        fuses_rows: Whether the work on rows is compiled too, and not just that on cells.
        pace_power: A word that is drawn n times less often learns n to this power times as fast.
    """

    score: Score
    objective: Objective
    optimiser: RowAdam
    backend: Backend
    penalty: float = 0.0
    precision: str = "float32"
    own_pairs: bool = False
    own_pair_weight: float = 1.0
    fuses_rows: bool = True
    pace_power: float = 0.0

    def __call__(self, state: State, tile: Tile) -> State:
        context_rows = self._take_rows(state, Role.CONTEXT, tile)
        focal_rows = self._take_rows(state, Role.FOCAL, tile)
        u = self._tile_factor(Role.CONTEXT, [rows.values for rows in context_rows], tile)
        v = self._tile_factor(Role.FOCAL, [rows.values for rows in focal_rows], tile)

        psi = ops.matmul(u, ops.transpose(v))
        residual = self._fused(self._residual, tile)(psi, tile)
        u_gradient = ops.matmul(residual, v)
        v_gradient = ops.matmul(ops.transpose(residual), u)
        if self.own_pairs:
            u_gradient = self._with_own_pairs(u_gradient, state, Role.CONTEXT, tile)
            v_gradient = self._with_own_pairs(v_gradient, state, Role.FOCAL, tile)

        state = self._update(state, Role.CONTEXT, context_rows, u_gradient, tile)
        if set(self.score.context_weights) & set(self.score.focal_weights):
            focal_rows = self._take_rows(state, Role.FOCAL, tile)  # some have just moved
        return self._update(state, Role.FOCAL, focal_rows, v_gradient, tile)

    def loss(self, tables: Tables, tile: Tile) -> Array:
        """The weighted mean over the tile's cells."""
        contexts = self._take_values(tables, Role.CONTEXT, tile.context.ids, tile)
        focal_words = self._take_values(tables, Role.FOCAL, tile.focal.ids, tile)
        u = self._tile_factor(Role.CONTEXT, contexts, tile)
        v = self._tile_factor(Role.FOCAL, focal_words, tile)
        psi = ops.matmul(u, ops.transpose(v))
        loss, weight = self._fused(self._summed_loss_and_weight, tile)(psi, tile)
        if self.own_pairs:
            own = self._own_pairs(tables, Role.CONTEXT, tile)
            loss += ops.sum(self.objective.loss(own.psi, own.weight, own.observed))
            weight += ops.sum(own.weight)
        return loss / ops.maximum(weight, 1e-30)

    # From rows to scores.

    def _tile_factor(self, role: Role, values: list[Array], tile: Tile) -> Array:
        """U or V, in the precision of the products."""

        def factor(values: list[Array]) -> Array:
            return ops.cast(self._factor(role, values), self.precision)

        return self._fused_on_rows(factor, tile)(values)

    def _factor(self, role: Role, values: list[Array]) -> Array:
        vectors, bias = self._formula(role)(*values)
        ones = ops.ones_like(bias)
        tail = [bias, ones] if role is Role.CONTEXT else [ones, bias]
        words, dim = vectors.shape
        padding = ops.zeros((words, -(dim + len(tail)) % VECTOR_LANES), "float32")
        return ops.concatenate([vectors, ops.stack(tail, axis=1), padding], axis=1)

    # From scores to the residual and the loss.

    def _residual(self, psi: Array, tile: Tile) -> Array:
        residual = self.objective.residual(ops.cast(psi, "float32"), *self._terms(tile))
        return ops.cast(residual, self.precision)

    def _summed_loss_and_weight(self, psi: Array, tile: Tile) -> tuple[Array, Array]:
        weight, *other_terms = self._terms(tile)
        losses = self.objective.loss(ops.cast(psi, "float32"), weight, *other_terms)
        return ops.sum(losses), ops.sum(weight)

    def _terms(self, tile: Tile) -> tuple[Array, ...]:
        """The objective's. The cells that `_own_pairs` counts have no weight here."""
        terms = self.objective.terms(tile)
        share = 0.0 if self.own_pairs else self.own_pair_weight
        if share == 1:
            return terms
        differ = ops.not_equal(tile.context.ids[:, None], tile.focal.ids)
        return tuple(ops.where(differ, term, share * term) for term in terms)

    def _own_pairs(self, tables: Tables, role: Role, tile: Tile) -> OwnPairs:
        side = tile.side(role)
        factors = {
            each: self._factor(each, self._take_values(tables, each, side.ids, tile))
            for each in Role
        }
        other_words = tile.side(role.other).ids.shape[0]
        return OwnPairs(
            psi=ops.sum(factors[Role.CONTEXT] * factors[Role.FOCAL], axis=1),
            weight=other_words * side.weight * side.own_weight,
            observed=other_words * side.weight * side.own_observed,
            other_factor=factors[role.other],
        )

    def _with_own_pairs(self, gradient: Array, state: State, role: Role, tile: Tile) -> Array:
        tables = {name: rows.values for name, rows in state.items()}
        own = self._own_pairs(tables, role, tile)
        residual = self.objective.residual(own.psi, own.weight, own.observed)
        return ops.cast(gradient, "float32") + residual[:, None] * own.other_factor

    # From the gradient of a factor to new rows.

    def _update(
        self, state: State, role: Role, taken: list[Rows], gradient: Array, tile: Tile
    ) -> State:
        descend = self._fused_on_rows(functools.partial(self._descend, role), tile)
        moved = descend(taken, gradient, tile.rate, tile.side(role).factor)
        state = dict(state)
        for weight, rows in zip(self._weights(role), moved, strict=True):
            whole = state[weight.name]
            ids = _row_ids(weight, whole.values, tile.side(role).ids, tile)
            state[weight.name] = self._put_rows(whole, rows, ids)
        return state

    def _descend(
        self, role: Role, taken: list[Rows], gradient: Array, rate: Array, factors: Array
    ) -> list[Rows]:
        values = [rows.values for rows in taken]
        dim = values[0].shape[1]  # a side's first weight is its table of vectors
        bias_column = dim if role is Role.CONTEXT else dim + 1
        gradient = ops.cast(gradient, "float32")
        of_factor = gradient[:, :dim], gradient[:, bias_column]
        of_weights = self.backend.pullback(self._formula(role), values, of_factor)
        moved = []
        for weight, rows, of_weight in zip(self._weights(role), taken, of_weights, strict=True):
            if weight.start == "normal":  # vectors, and not biases or maps
                of_weight += self.penalty * rows.values
            own_rate = rate * weight.rate
            if self.pace_power and weight.by_word:
                own_rate *= factors**self.pace_power
            moved.append(self.optimiser.update(rows, of_weight, own_rate))
        return moved

    # Reading and writing rows.

    def _take_rows(self, state: State, role: Role, tile: Tile) -> list[Rows]:
        """The tile's rows of each of a role's weights."""
        taken = []
        for weight in self._weights(role):
            whole = state[weight.name]
            ids = _row_ids(weight, whole.values, tile.side(role).ids, tile)
            taken.append(whole.map(functools.partial(self._take, ids)))
        return taken

    def _take_values(self, tables: Tables, role: Role, words: Array, tile: Tile) -> list[Array]:
        """What a role's formula takes, for these words in the tile's slice."""
        taken = []
        for weight in self._weights(role):
            table = tables[weight.name]
            taken.append(self._take(_row_ids(weight, table, words, tile), table))
        return taken

    def _take(self, ids: Array, table: Array) -> Array:
        return self.backend.take(table, ids)

    def _put_rows(self, whole: Rows, rows: Rows, ids: Array) -> Rows:
        new = rows.arrays()
        tables = whole.arrays().items()
        return Rows(**{name: self.backend.put(table, new[name], ids) for name, table in tables})

    def _weights(self, role: Role) -> tuple[Weight, ...]:
        return self.score.context_weights if role is Role.CONTEXT else self.score.focal_weights

    def _formula(self, role: Role) -> Callable[..., Factor]:
        return self.score.context if role is Role.CONTEXT else self.score.focal

    def _fused(self, function: Function, tile: Tile) -> Function:
        rows, columns = tile.counts.shape
        return self.backend.fused(function, rows * columns)

    def _fused_on_rows(self, function: Function, tile: Tile) -> Function:
        return self._fused(function, tile) if self.fuses_rows else function


def _row_ids(weight: Weight, table: Array, words: Array, tile: Tile) -> Array:
    """The rows of a weight that these words use."""
    if weight.by_word:
        return words
    if weight.axes[0] == "relation":
        return tile.slice
    return ops.arange(table.shape[0])
