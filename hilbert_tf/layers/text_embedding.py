"""The layer for raw text."""

from typing import Any, Self

import keras
from keras import ops

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.dual_embedding import DualEmbedding
from hilbert_tf.layers.word_layer import (
    FIRST_WORD_ID,
    UNKNOWN_ID,
    Tensor,
    TokenLayer,
    adapter,
    is_string,
)
from hilbert_tf.model.foreign.loading import as_vectors
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import check_choice
from hilbert_tf.text.splitters import SPLITTERS


@keras.saving.register_keras_serializable(package="hilbert_tf")
class TextEmbedding(TokenLayer):
    """Turns [batch] raw strings into a vector a text, or into a masked vector a word.

    Texts are split in TensorFlow's own ops, and the phrases among the words are joined.

    Args:
        embedding: Gives each word its vector.
        pooled: Whether to add up a text's vectors and scale the sum to length 1, for an output of
            [batch, dim]. Otherwise it is [batch, time, dim], with at least one step.
        tokenizer: "spacy" or "whitespace", as in counting.
        language: The code of the texts' language.
        max_tokens: Read only this many words of a text.

    Example:
        >>> texts = ["A red apple.", "The fox's dog"]
        >>> vectors = TextEmbedding.from_pretrained("saved_models/news")(texts)
        >>> np.allclose(vectors, ht.load("saved_models/news").encode(texts), atol=1e-5)
        True
    """

    def __init__(
        self,
        embedding: DualEmbedding,
        *,
        pooled: bool = True,
        tokenizer: str = "spacy",
        language: str = "en",
        max_tokens: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("tokenizer", tokenizer, SPLITTERS)
        if max_tokens is not None and max_tokens < 1:
            raise ValueError(f"max_tokens must be at least 1, but got {max_tokens}.")
        embedding.lookup()  # fails at once if there are no words, or the backend has no strings
        if not adapter.can_split(tokenizer, language):
            raise HilbertError(
                f"A graph cannot find the words of language {language!r}. Join those of "
                "model.tokenize(text) with spaces, and pass tokenizer='whitespace'."
            )
        if not self.trainable:  # Keras passes this on only when it is set later
            embedding.trainable = False
        self.embedding, self.pooled, self.max_tokens = embedding, pooled, max_tokens
        self.tokenizer, self.language = tokenizer, language
        self.supports_masking, self.supports_jit = not pooled, False

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | WordVectors,
        *,
        pooled: bool = True,
        mode: str = "word",
        trainable: bool = False,
        **kwargs: Any,
    ) -> Self:
        """A layer that splits texts as a model's corpus was. Pooled, it gives `model.encode`.

        Args:
            model: A model, a model folder, or a word2vec or GloVe file.
            mode: That of `DualEmbedding`, if not `pooled`.
        """
        model = as_vectors(model)
        if pooled and mode != "word":
            raise ValueError(f"Only word vectors are pooled. For {mode!r}, pass pooled=False.")
        dtype = kwargs.get("dtype")
        embedding = DualEmbedding.from_pretrained(model, mode, trainable, dtype=dtype)
        if pooled:  # each row becomes what its word adds to a text
            pooling, (table, *spelling) = model.pooling, embedding.get_weights()
            table[FIRST_WORD_ID:] = pooling.terms(model.word_vectors, pooling.weights)
            if spelling:
                table[UNKNOWN_ID] = pooling.terms(table[[UNKNOWN_ID]], pooling.unseen_weight)[0]
                spelling = [pooling.unseen_weight * spelling[0] @ pooling.map]
            embedding.set_weights([table, *spelling])
        kwargs = {"tokenizer": model.tokenizer.kind, "language": model.tokenizer.language} | kwargs
        return cls(embedding, pooled=pooled, trainable=trainable, **kwargs)

    def tokenize(self, texts: Any) -> Tensor:
        """The words of [batch] or [batch, 1] texts, as a ragged tensor of strings."""
        texts = adapter.as_tensor(texts)
        if not is_string(texts) or tuple(texts.shape[1:]) not in [(), (1,)]:
            raise ValueError(
                f"TextEmbedding takes one string a text, but got {texts.dtype.name} of shape "
                f"{texts.shape}. For tokens or ids, use DualEmbedding."
            )
        tokens = adapter.splitter(self.tokenizer, self.language)(ops.reshape(texts, [-1]))
        words = adapter.join_phrases(tokens, self.embedding.lookup())
        return words[:, : self.max_tokens] if self.max_tokens else words

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build()

    def call(self, inputs: Any) -> Tensor:
        words = self.tokenize(inputs)
        if self.pooled:
            return ops.cast(adapter.unit_sums(words, self.embedding), self.compute_dtype)
        return self.embedding(adapter.padded(words))  # which sets the mask

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        if self.pooled or isinstance(inputs, keras.KerasTensor):  # as in `padding_mask`
            return None
        return adapter.padded(self.tokenize(inputs)) != ""

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        leading = [input_shape[0]] if self.pooled else [input_shape[0], None]
        return self.embedding.compute_output_shape(leading)

    def get_config(self) -> dict[str, Any]:
        own = {n: getattr(self, n) for n in ("pooled", "tokenizer", "language", "max_tokens")}
        return {**super().get_config(), **own, "embedding": keras.layers.serialize(self.embedding)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "embedding": keras.layers.deserialize(config["embedding"])})
