"""The score of a pair of words at an exact distance."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
from keras import ops
from scipy import sparse

from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment, LayerVocabulary
from hilbert_tf.layers.score import Score
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, UNKNOWN_ID, Shape, Tensor, adapter
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.model.stored import as_model

FARTHEST = 2  # of the offsets, on either side

_WEIGHTS = [
    Weight("later", ("word", "dim"), "normal"),
    Weight("earlier", ("word", "dim"), "normal"),
    Weight("later_bias", ("word", "distance")),
    Weight("earlier_bias", ("word", "distance")),
    Weight("maps", ("distance", "dim", "dim"), "identity"),
]


@keras.saving.register_keras_serializable(package="hilbert_tf")
class OffsetScore(Score):
    """The PMI of i exactly k places after j: <i|R_k|j> + b_ik + b_jk + c_ijk.

    Called as `layer([context, focal, offset])`, where an offset is -2, -1, 1 or 2. A negative one
    swaps the two words. Offset 0 is padding, and scores 0.

    Args:
        corrected_pairs: How many pairs have a correction c. Those come from counts, and stay as
            they are when the layer is trained.

    Example:
        >>> score = OffsetScore.from_pretrained("saved_models/news")
        >>> red, apple = (np.array(score.get_vocabulary().index(w)) for w in ("red", "apple"))
        >>> after, before = score([apple, red, np.array([1, -1])])
        >>> bool(after > before)
        True
    """

    model_name = "order"
    roles = ("context", "focal", "offset")

    def __init__(
        self, input_dim: int, output_dim: int, *, corrected_pairs: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.corrected_pairs = corrected_pairs

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: LayerVocabulary | None = None,
        **kwargs: Any,
    ) -> Self:
        """Makes a layer that gives a trained model's `score` at an offset.

        The arguments are those of `DualEmbedding.from_pretrained`. An unknown word has the rows
        that were learnt for the corpus's rare words, and padding those of a line's edge.

        Returns:
            A built layer, which takes strings as well as ids.

        Raises:
            HilbertError: If the model has no word order.
        """
        model = as_model(model)
        order = model.required_order(cls.__name__)
        aligned = Alignment(model, vocabulary)
        codes = aligned(FIRST_WORD_ID + np.arange(len(model)))  # the rows of `order`, by id
        codes[[UNKNOWN_ID, *aligned.missing_ids]] = UNKNOWN_ID
        by_distance = [
            _matrix(starts, order.pair_partners, order.pair_corrections)[codes][:, codes]
            for starts in order.pair_starts
        ]
        corrections = sparse.vstack(by_distance, format="csr").sorted_indices()

        sizes = {"output_dim": order.later.shape[1], "corrected_pairs": corrections.nnz}
        layer = cls(trainable=trainable, **(aligned.layer_arguments | sizes | kwargs))
        layer.build()
        layer.later.assign(order.later_side.table[codes])
        layer.earlier.assign(order.earlier_side.table[codes])
        layer.later_bias.assign(order.later_bias.T[codes])
        layer.earlier_bias.assign(order.earlier_bias.T[codes])
        layer.maps.assign(np.array(order.maps))  # a copy: the model's may be mapped from its file
        if layer.corrected_pairs:
            layer.pair_starts.assign(corrections.indptr)
            layer.pair_partners.assign(corrections.indices)
            layer.pair_corrections.assign(corrections.data)
        layer.coverage = aligned.coverage
        return layer

    def build(self, input_shape: Sequence[Shape] | None = None) -> None:
        if self.built:
            return
        super().build(input_shape)
        if self.corrected_pairs:
            # A sparse matrix, with a row for each distance and later word, as in `csr_array`.
            rows = FARTHEST * self.input_dim
            self.pair_starts = self._fixed("pair_starts", rows + 1, adapter.INDEX)
            self.pair_partners = self._fixed("pair_partners", self.corrected_pairs, adapter.INDEX)
            self.pair_corrections = self._fixed("pair_corrections", self.corrected_pairs, None)

    def word_ids(self, tokens: Tensor, role: str = "word", *, name: str = "") -> Tensor:
        if role != "offset":
            return super().word_ids(tokens, role)
        offsets = ops.cast(tokens, "int32")
        distances = adapter.checked_ids(ops.abs(offsets), FARTHEST + 1, "distance")
        return ops.sign(offsets) * distances

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "corrected_pairs": self.corrected_pairs}

    def _declared_weights(self) -> list[Weight]:
        return _WEIGHTS

    def _sizes(self) -> dict[str, int]:
        return {**super()._sizes(), "distance": FARTHEST}

    def _fixed(self, name: str, size: int, dtype: str | None) -> keras.Variable:
        return self.add_weight((size,), "zeros", dtype, trainable=False, autocast=False, name=name)

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        (offset,) = relation
        context = ops.cast(context, "int32")
        focal = ops.cast(focal, "int32")
        later = ops.where(offset > 0, context, focal)
        earlier = ops.where(offset > 0, focal, context)
        distance = ops.abs(offset)

        take = adapter.take_rows
        mapped = ops.einsum("...d,kde->...ke", take(self.later, later), self.maps.value)
        products = ops.sum(mapped * take(self.earlier, earlier)[..., None, :], axis=-1)
        by_distance = products + take(self.later_bias, later) + take(self.earlier_bias, earlier)
        is_chosen = distance[..., None] == 1 + ops.arange(FARTHEST, dtype="int32")
        scores = ops.sum(by_distance * ops.cast(is_chosen, by_distance.dtype), axis=-1)
        if self.corrected_pairs:
            rows = ops.maximum(distance - 1, 0) * self.input_dim + later
            scores += self._corrections(rows, earlier) * ops.cast(distance > 0, scores.dtype)
        return scores

    def _corrections(self, rows: Tensor, columns: Tensor) -> Tensor:
        """Cells of the sparse matrix, by bisection. A key for each would overflow JAX's int32."""

        def taken(table: keras.Variable, places: Tensor) -> Tensor:
            return adapter.take_rows(table, ops.minimum(places, table.shape[0] - 1))

        columns = ops.cast(columns, adapter.INDEX)
        low = taken(self.pair_starts, rows)
        high = end = taken(self.pair_starts, rows + 1)
        for _ in range(self.input_dim.bit_length()):
            middle = (low + high) // 2
            is_past_middle = taken(self.pair_partners, middle) < columns
            low = ops.where(is_past_middle, middle + 1, low)
            high = ops.where(is_past_middle, high, middle)
        is_found = ops.logical_and(low < end, taken(self.pair_partners, low) == columns)
        values = taken(self.pair_corrections, low)
        return values * ops.cast(is_found, values.dtype)


def _matrix(starts: np.ndarray, partners: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    """The corrections of one distance, [later, earlier]."""
    pairs = slice(starts[0], starts[-1])
    codes = len(starts) - 1
    cells = values[pairs].astype(np.float32), partners[pairs].astype(np.int32), starts - starts[0]
    return sparse.csr_array(cells, shape=(codes, codes))
