"""The covector-vector score."""

from collections.abc import Sequence
from typing import Any

import keras

from hilbert_tf.layers.score import Score
from hilbert_tf.layers.word_layer import Tensor, adapter, is_string, listed, string_ids, untracked


@keras.saving.register_keras_serializable(package="hilbert_tf")
class DualScore(Score):
    """psi_ij = <i|j> + b_i + b_j, with two tables and two biases (Tsiolis 2019, eq. 8).

    Args:
        context_dim: Number of contexts, where they have a vocabulary of their own.
        contexts: Their names, from id 2 on, as `words` has those of the words.

    Example:
        >>> score = DualScore.from_pretrained("saved_models/news")
        >>> red, apple = (np.array(score.get_vocabulary().index(w)) for w in ("red", "apple"))
        >>> bool(score([apple, red]) > score([red, apple]))  # its contexts are on the right
        True
    """

    model_name = "dual"

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        context_dim: int | None = None,
        contexts: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.context_dim = context_dim
        self._contexts = untracked(contexts)

    def word_ids(self, tokens: Tensor, role: str = "word", *, name: str = "") -> Tensor:
        if role != "context" or self.context_dim is None:
            return super().word_ids(tokens, role)
        if is_string(tokens):
            return string_ids(self.lookup("contexts")(tokens), tokens)
        return adapter.checked_ids(tokens, self.context_dim, role)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        if self.context_dim:
            config |= {"context_dim": self.context_dim, "contexts": listed(self._contexts)}
        return config
