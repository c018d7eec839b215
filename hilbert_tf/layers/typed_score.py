"""The typed score."""

from collections.abc import Sequence
from typing import Any

import keras

from hilbert_tf.layers.dual_score import DualScore
from hilbert_tf.layers.word_layer import (
    ON_TENSORFLOW,
    Tensor,
    adapter,
    is_string,
    listed,
    untracked,
)
from hilbert_tf.model.embeddings import Embeddings


@keras.saving.register_keras_serializable(package="hilbert_tf")
class TypedScore(DualScore):
    """psi_ijk = <i|R_k|j> + b_i + b_j + b_k, with one map a relation (Tsiolis 2019, section 8.1).

    Called as `layer([context, focal, relation])`. Each R_k starts as the identity.

    Args:
        relations: Their number; or their names, which lets the layer take them as strings.

    Example:
        >>> context, focal, relation = np.array([3, 4]), np.array([7, 7]), np.array(2)
        >>> scores = TypedScore(1000, 16, relations=5)([context, focal, relation])
        >>> tuple(scores.shape)
        (2,)
    """

    model_name = "typed"
    roles = ("context", "focal", "relation")

    def __init__(
        self, input_dim: int, output_dim: int, relations: int | Sequence[str], **kwargs: Any
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        if isinstance(relations, Sequence):
            self.relations = len(relations)
            self._relations = untracked(relations)
        else:
            self.relations = relations
            self._relations = None
        # TensorFlow groups the pairs by relation, in shapes that XLA cannot fix.
        self._compilable = self.supports_jit = not ON_TENSORFLOW

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        contexts = adapter.by_relation(self.context_side, context, *relation, self.relations)
        return keras.ops.sum(contexts * self.focal_side(focal), axis=-1)

    def word_ids(self, tokens: Tensor, role: str = "word", *, name: str = "") -> Tensor:
        if role != "relation":
            return super().word_ids(tokens, role)
        if is_string(tokens):
            return adapter.relation_ids(self.lookup("relations"), tokens, listed(self._relations))
        return adapter.checked_ids(tokens, self.relations, role)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "relations": listed(self._relations) or self.relations}

    @classmethod
    def _arguments_of(cls, model: Embeddings) -> dict[str, Any]:
        return {"relations": model.relations}
