"""What every score layer shares."""

import itertools
import random
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment, LayerVocabulary
from hilbert_tf.layers.word_layer import Shape, Tensor, WordLayer, adapter, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores import SCORES
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.model.stored import as_model
from hilbert_tf.model.word_vectors import WordVectors


class Score(WordLayer):
    """Scores pairs of words or ids: `layer([context, focal])`, whose shapes broadcast.

    The weights and the formula are those that `hilbert_tf.model.scores` declares for `model_name`.
    A geometry gives its own `_declared_weights` and `_scores` instead.

    Args:
        seed: Seed of the initial weights.
        symmetric: Give the mean of both orders of a pair, as a model of symmetric counts does.
        **kwargs: Those of `WordLayer`. With `mask_zero`, a pair is masked if either word is.
    """

    model_name: ClassVar[str]  # the --model that trains this score
    roles: ClassVar[tuple[str, ...]] = ("context", "focal")
    context_dim: int | None = None  # where contexts have a vocabulary of their own
    relations = 0

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        seed: int | None = None,
        symmetric: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.seed = seed
        self.symmetric = symmetric

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: LayerVocabulary | None = None,
        **kwargs: Any,
    ) -> Self:
        """Makes a layer that gives a trained model's scores.

        The arguments are those of `DualEmbedding.from_pretrained`.

        Returns:
            A built layer, which takes strings as well as ids.

        Raises:
            HilbertError: If the model was trained with another score.
        """
        model = as_model(model)
        if model.score_name != cls.model_name:
            raise HilbertError(
                f"{cls.__name__} needs a model trained with --model={cls.model_name}, but this "
                f"one has --model={model.score_name}. Use the score layer of that name."
            )
        words = Alignment(model, vocabulary)
        contexts = words
        arguments = words.layer_arguments | cls._arguments_of(model)
        arguments["symmetric"] = model.symmetric
        if model.context_vocabulary is not model.vocabulary:
            contexts = Alignment(WordVectors(model.context_vocabulary, model.covectors))
            arguments |= {"context_dim": len(contexts), "contexts": model.contexts}
        layer = cls(trainable=trainable, **(arguments | kwargs))
        layer.build()
        layer._assign(cls._arrays_of(model), words, contexts)
        layer.coverage = words.coverage
        return layer

    def context_side(self, ids: Tensor, relation: int = 0) -> Tensor:
        """Returns [covector, b_i, 1] for each id. Its product with `focal_side` is psi."""
        formula = SCORES[self.model_name]()
        rows, bias = formula.context(*self._rows(formula.context_weights, ids, relation))
        bias_and_one = ops.stack([bias, ops.ones_like(bias)], axis=-1)
        return ops.squeeze(ops.concatenate([rows, bias_and_one], axis=-1), axis=0)

    def focal_side(self, ids: Tensor) -> Tensor:
        """Returns [vector, 1, b_j] for each id."""
        formula = SCORES[self.model_name]()
        rows, bias = formula.focal(*self._rows(formula.focal_weights, ids))
        one_and_bias = ops.stack([ops.ones_like(bias), bias], axis=-1)
        return ops.squeeze(ops.concatenate([rows, one_and_bias], axis=-1), axis=0)

    def build(self, input_shape: Sequence[Shape] | None = None) -> None:
        if self.built:
            return
        sizes = self._sizes()
        # Python's generator is the one that `keras.utils.set_random_seed` sets.
        seed = random.getrandbits(32) if self.seed is None else self.seed
        generator = np.random.default_rng(seed)
        for weight in self._declared_weights():
            variable = self.add_weight(
                weight.shape(sizes),
                lambda shape, dtype, weight=weight: weight.initial(sizes, generator),
                name=weight.name,
                autocast=False,
            )
            setattr(self, weight.name, variable)

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        if not isinstance(inputs, list | tuple) or len(inputs) != len(self.roles):
            raise ValueError(f"{type(self).__name__} takes a list: [{', '.join(self.roles)}].")

        def scores(*tokens: Tensor) -> Tensor:
            context, focal, *relation = map(self.word_ids, tokens, self.roles)
            psi = self._scores(context, focal, *relation)
            if self.symmetric:
                psi = (psi + self._scores(focal, context, *relation)) / 2
            return ops.cast(psi, self.compute_dtype)

        return adapter.map_tokens(scores, *map(adapter.as_tensor, inputs))

    def compute_mask(self, inputs: Sequence[Tensor], previous_mask: object = None) -> Tensor | None:
        if not self.mask_zero or any(map(is_ragged, inputs)):
            return None
        context, focal = inputs[:2]
        context_mask = padding_mask(context)
        focal_mask = padding_mask(focal)
        if context_mask is None or focal_mask is None:
            return None
        return ops.logical_and(context_mask, focal_mask)

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        axes_from_last = itertools.zip_longest(*map(reversed, input_shape), fillvalue=1)
        return tuple(reversed([_broadcast_size(sizes) for sizes in axes_from_last]))

    def compute_output_spec(self, inputs: Sequence[Tensor]) -> keras.KerasTensor:
        self.expect(*inputs)
        shape = self.compute_output_shape([tokens.shape for tokens in inputs])
        return keras.KerasTensor(shape, self.compute_dtype, ragged=any(map(is_ragged, inputs)))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "seed": self.seed, "symmetric": self.symmetric}

    def _declared_weights(self) -> list[Weight]:
        """In the order in which `.keras` files hold them."""
        return SCORES[self.model_name]().weights

    def _sizes(self) -> dict[str, int]:
        """Those of the axes of the declared weights."""
        return {
            "word": self.input_dim,
            "context": self.context_dim or self.input_dim,
            "dim": self.output_dim,
            "relation": self.relations,
        }

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        """psi for ids."""
        return ops.sum(self.context_side(context) * self.focal_side(focal), axis=-1)

    @classmethod
    def _arguments_of(cls, model: Embeddings) -> dict[str, Any]:
        """What a subclass's constructor needs to know of a trained model."""
        return {}

    @classmethod
    def _arrays_of(cls, model: Embeddings) -> dict[str, np.ndarray]:
        """A trained model's value of each weight, in the order of its own words."""
        return SCORES[cls.model_name]().weights_of(model.tables)

    def _assign(
        self, arrays: Mapping[str, np.ndarray], words: Alignment, contexts: Alignment
    ) -> None:
        for weight in self._declared_weights():
            values = arrays[weight.name]
            if weight.axes[0] == "word":
                values = words(values)
            elif weight.axes[0] == "context":
                values = contexts(values)
            else:
                values = np.array(values)  # a copy: the model's may be mapped from its file
            getattr(self, weight.name).assign(values)

    def _rows(self, weights: Sequence[Weight], ids: Tensor, relation: int = 0) -> list[Tensor]:
        """With one more axis in front, so that a formula's `@` has a matrix even for one id."""
        rows = []
        for weight in weights:
            variable = getattr(self, weight.name)
            if weight.by_word:
                rows.append(adapter.take_rows(variable, ids[None]))
            elif weight.axes[0] == "relation":
                rows.append(adapter.take_rows(variable, [relation]))
            else:
                rows.append(variable.value)
        return rows


def _broadcast_size(sizes: Sequence[int | None]) -> int | None:
    """The size of an axis on which the inputs have these. None is a size not yet known."""
    fixed = [size for size in sizes if size is not None and size != 1]
    if fixed:
        return max(fixed)
    return None if None in sizes else 1
