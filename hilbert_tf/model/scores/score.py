"""What every bilinear score declares: its weights, and a formula for each side."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hilbert_tf.model.tables import Tables
from hilbert_tf.options import Options

INITIAL_DEVIATION = 0.03

# An array of NumPy's or of any Keras backend's. A formula uses only the operators that all have.
Array = Any
# Rows [..., dim] and biases [...]. psi is the dot product of two sides' rows, plus both biases.
Factor = tuple[Array, Array]


class Weight(NamedTuple):
    """One learnt array.

    Attributes:
        name: Its name in a layer, a checkpoint and a model folder.
        axes: The first says what picks its rows: the ids of a "word" or a "context", or the
            "relation". With any other, such as "dim", a formula gets all of it.
        start: "zeros", "identity", or "normal", which also marks the tables that L2 shrinks.
        rate: Its share of the learning rate.
    """

    name: str
    axes: tuple[str, ...]
    start: str = "zeros"
    rate: float = 1.0

    @property
    def by_word(self) -> bool:
        """Whether it has a row for each word, or for each context."""
        return self.axes[0] in ("word", "context")

    def shape(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        """An axis that is not in `sizes` has the length 1."""
        return tuple(sizes.get(axis, 1) for axis in self.axes)

    def initial(self, sizes: Mapping[str, int], random: np.random.Generator) -> np.ndarray:
        """The values that training starts from."""
        values = np.zeros(self.shape(sizes), np.float32)
        if self.start == "normal":
            random.standard_normal(out=values, dtype=np.float32)
            values *= INITIAL_DEVIATION
        elif self.start == "identity":
            values += np.eye(values.shape[-1], dtype=np.float32)
        return values


@dataclass(frozen=True)
class Score(Options):
    """`context` and `focal` take some rows of their weights, in the order declared.

    Attributes:
        shares_words: Whether one table gives both of a word's roles, so contexts must be words.
        symmetric: Whether psi_ij = psi_ji, so that only symmetric counts can be fitted.
        typed: Whether it needs counts with relations.
    """

    context_weights: ClassVar[tuple[Weight, ...]]
    focal_weights: ClassVar[tuple[Weight, ...]]
    shares_words: ClassVar[bool] = False
    symmetric: ClassVar[bool] = False
    typed: ClassVar[bool] = False

    def context(self, *rows: Array) -> Factor:
        covectors, bias, *_ = rows
        return covectors, bias

    def focal(self, *rows: Array) -> Factor:
        vectors, bias, *_ = rows
        return vectors, bias

    @property
    def weights(self) -> list[Weight]:
        """Each once. `.keras` files hold them in this order."""
        weights = []
        for pair in itertools.zip_longest(self.context_weights, self.focal_weights):
            for weight in pair:
                if weight is not None and weight not in weights:
                    weights.append(weight)
        return weights

    def arrays(self, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """What a trained model holds: both sides of every word, and the other weights.

        A relation's weights are kept apart, so the sides take them at their neutral start.
        """
        sizes = {"dim": weights["vectors"].shape[1]}
        given = dict(weights)
        for weight in self.weights:
            if "relation" in weight.axes:
                given[weight.name] = weight.initial(sizes, np.random.default_rng(0))
        context_rows = [given[weight.name] for weight in self.context_weights]
        focal_rows = [given[weight.name] for weight in self.focal_weights]
        covectors, context_bias = self.context(*context_rows)
        vectors, focal_bias = self.focal(*focal_rows)
        arrays = {
            "covectors": covectors,
            "context_bias": context_bias,
            "vectors": vectors,
            "focal_bias": focal_bias,
        }
        for weight in self.weights:
            if not weight.by_word:
                arrays[weight.name] = weights[weight.name]
        return arrays

    def weights_of(self, tables: Tables) -> dict[str, np.ndarray]:
        """The inverse of `arrays`, for a model that was trained with this score."""
        weights = {}
        for weight in self.weights:
            # A bias that both sides share is stored once for each.
            field = "focal_bias" if weight.name == "word_bias" else weight.name
            weights[weight.name] = getattr(tables, field)
        return weights
