"""What every score layer shares."""

import itertools
import random
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.word_layer import Tensor, WordLayer, adapter, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores import SCORES
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.model.stored import as_model
from hilbert_tf.model.word_vectors import WordVectors


class Score(WordLayer):
    """Scores pairs of words or ids: `layer([context, focal])`, whose shapes broadcast.

    The weights and the formula are those that `hilbert_tf.model.scores` declares for `model_name`.
    A geometry gives its own `_declared` and `_scores` instead.

    Args:
        seed: Seed of the initial weights.
        **kwargs: Those of `WordLayer`. With `mask_zero`, a pair is masked if either word is.
    """

    model_name: ClassVar[str]  # the --model that trains this score
    roles: ClassVar[tuple[str, ...]] = ("context", "focal")
    context_dim: int | None = None  # where contexts have a vocabulary of their own
    relations = 0

    def __init__(
        self, input_dim: int, output_dim: int, *, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.seed = seed

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: Any = None,
        **kwargs: Any,
    ) -> Self:
        """A layer that gives a trained model's scores. See `DualEmbedding.from_pretrained`."""
        model = as_model(model)
        if model.score_name != cls.model_name:
            raise HilbertError(
                f"{cls.__name__} needs a model trained with --model={cls.model_name}, but this "
                f"one has --model={model.score_name}. Use the score layer of that name."
            )
        words = contexts = Alignment(model, vocabulary)
        arguments = words.layer_arguments | cls._arguments_of(model)
        if model.context_vocabulary is not model.vocabulary:
            contexts = Alignment(WordVectors(model.context_vocabulary, model.covectors))
            arguments |= {"context_dim": len(contexts), "contexts": model.contexts}
        layer = cls(trainable=trainable, **arguments | kwargs)
        layer.build()
        arrays, aligners = cls._arrays_of(model), {"word": words, "context": contexts}
        for weight in layer._declared():
            aligned = aligners.get(weight.axes[0], np.array)
            getattr(layer, weight.name).assign(aligned(arrays[weight.name]))
        layer.coverage = words.coverage
        return layer

    def _declared(self) -> list[Weight]:
        return SCORES[self.model_name]().weights

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        """psi for ids."""
        return ops.sum(self.context_side(context) * self.focal_side(focal), axis=-1)

    def context_side(self, ids: Tensor, relation: int = 0) -> Tensor:
        """[covector, b_i, 1] for each id. Its product with `focal_side` is psi."""
        formula = SCORES[self.model_name]()
        rows, bias = formula.context(*self._rows(formula.context_weights, ids, relation))
        return ops.concatenate([rows, ops.stack([bias, ops.ones_like(bias)], -1)], -1)[0]

    def focal_side(self, ids: Tensor) -> Tensor:
        """[vector, 1, b_j] for each id."""
        formula = SCORES[self.model_name]()
        rows, bias = formula.focal(*self._rows(formula.focal_weights, ids))
        return ops.concatenate([rows, ops.stack([ops.ones_like(bias), bias], -1)], -1)[0]

    def build(self, input_shape: Any = None) -> None:
        if self.built:
            return
        sizes = {"word": self.input_dim, "context": self.context_dim or self.input_dim}
        sizes |= {"dim": self.output_dim, "relation": self.relations}
        draws = np.random.default_rng(random.getrandbits(32) if self.seed is None else self.seed)
        for weight in self._declared():
            variable = self.add_weight(
                weight.shape(sizes),
                lambda shape, dtype, weight=weight: weight.initial(sizes, draws),
                name=weight.name,
                autocast=False,
            )
            setattr(self, weight.name, variable)

    def call(self, inputs: Sequence[Any]) -> Tensor:
        if not isinstance(inputs, list | tuple) or len(inputs) != len(self.roles):
            raise ValueError(f"{type(self).__name__} takes a list: [{', '.join(self.roles)}].")

        def scores(*tokens: Tensor) -> Tensor:
            ids = map(self.word_ids, tokens, self.roles)
            return ops.cast(self._scores(*ids), self.compute_dtype)

        return adapter.map_tokens(scores, *map(adapter.as_tensor, inputs))

    def compute_mask(self, inputs: Sequence[Any], previous_mask: Any = None) -> Any:
        if not self.mask_zero or any(map(is_ragged, inputs)):
            return None
        masks = list(map(padding_mask, inputs[:2]))
        return None if any(mask is None for mask in masks) else ops.logical_and(*masks)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        axes = itertools.zip_longest(*map(reversed, input_shape), fillvalue=1)
        sizes = [max({*axis} - {1, None}, default=None if None in axis else 1) for axis in axes]
        return tuple(reversed(sizes))

    def compute_output_spec(self, inputs: Sequence[Any]) -> keras.KerasTensor:
        self.expect(*inputs)
        shape = self.compute_output_shape([tokens.shape for tokens in inputs])
        return keras.KerasTensor(shape, self.compute_dtype, ragged=any(map(is_ragged, inputs)))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "seed": self.seed}

    @classmethod
    def _arguments_of(cls, model: Embeddings) -> dict[str, Any]:
        return {}

    @classmethod
    def _arrays_of(cls, model: Embeddings) -> dict[str, Any]:
        return SCORES[cls.model_name]().weights_of(model.tables)

    def _rows(self, weights: Sequence[Weight], ids: Tensor, relation: int = 0) -> list[Tensor]:
        """With one more axis in front, so that a formula's `@` has a matrix even for one id."""
        picks = {"word": ids[None], "context": ids[None], "relation": [relation]}
        return [
            adapter.take_rows(getattr(self, name), picks[axes[0]])
            if axes[0] in picks
            else getattr(self, name).value
            for name, axes, *_ in weights
        ]
