"""The layer for raw text."""

from collections.abc import Mapping
from typing import Any, Self

import keras
from keras import ops

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.dual_embedding import DualEmbedding
from hilbert_tf.layers.word_layer import (
    FIRST_WORD_ID,
    UNKNOWN_ID,
    Shape,
    Tensor,
    TokenLayer,
    adapter,
    is_string,
    untracked,
)
from hilbert_tf.model.foreign.loading import as_verified
from hilbert_tf.model.text_rules import FIRST_TEXT_RULES, USUAL_TEXT_RULES, TextRules
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import check_choice
from hilbert_tf.text.splitters import SPLITTERS


@keras.saving.register_keras_serializable(package="hilbert_tf")
class TextEmbedding(TokenLayer):
    """Turns [batch] raw strings into a vector a text, or into a masked vector a word.

    Texts are split in TensorFlow's own ops, and the phrases among the words are joined. Chinese
    and Japanese are split into the longest words of the embedding.

    Args:
        embedding: Gives each word its vector.
        pooled: Whether to add up a text's vectors and scale the sum to length 1, for an output of
            [batch, dim]. Otherwise it is [batch, time, dim], and a blank text has one step of
            padding that is not masked.
        tokenizer: "spacy", "jieba" or "whitespace", as in counting.
        language: The code of the texts' language.
        max_tokens: Read only this many words of a text.
        lemmas: The word that takes the place of each of these forms.
        text_rules: How repeated words and symbols count in a pooled text: `model.text_rules`.
        identity_buckets: If `pooled`, the size of a frozen table of n-gram weights, from which an
            unknown word gets its identity.
        identity_strength: What that identity is multiplied by.

    Raises:
        HilbertError: A graph cannot find the words of the language, as for Thai.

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
        lemmas: Mapping[str, str] | None = None,
        text_rules: TextRules = USUAL_TEXT_RULES,
        identity_buckets: int = 0,
        identity_strength: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("tokenizer", tokenizer, SPLITTERS)
        if max_tokens is not None and max_tokens < 1:
            raise ValueError(f"max_tokens must be at least 1, but got {max_tokens}.")
        embedding.reads_unknown_words = identity_buckets > 0
        embedding.lookup()  # fails at once if there are no words, or the backend has no strings
        if not adapter.can_find_tokens(tokenizer, language, embedding.token_rules):
            raise HilbertError(
                f"A graph cannot find the words of language {language!r}. Join those of "
                "model.tokenize(text) with spaces, and pass tokenizer='whitespace'."
            )
        if not self.trainable:  # Keras passes this on only when it is set later
            embedding.trainable = False
        self.embedding = embedding
        self.pooled = pooled
        self.tokenizer = tokenizer
        self.language = language
        self.max_tokens = max_tokens
        self.text_rules = text_rules
        self.identity_buckets = identity_buckets
        self.identity_strength = identity_strength
        lemmas = lemmas or {}
        self._forms = untracked(list(lemmas))
        self._lemmas = untracked(list(lemmas.values()))
        self._lemmatise = adapter.Lemmatiser(lemmas, embedding.lowercase, embedding.token_rules)
        self.supports_masking = not pooled
        self.supports_jit = False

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
        """A layer that splits texts as a model's corpus was.

        Args:
            model: A model, a model folder, or a word2vec or GloVe file.
            mode: That of `DualEmbedding`, if not `pooled`.

        Returns:
            The layer, with its own copy of the weights. Pooled, it gives `model.encode`.

        Raises:
            ValueError: It is `pooled`, and the mode is not "word".
        """
        model = as_verified(model)
        if pooled and mode != "word":
            raise ValueError(f"Only word vectors are pooled. For {mode!r}, pass pooled=False.")
        identity = model.pooling.identity if pooled else None
        of_the_words: dict[str, Any] = {"dtype": kwargs.get("dtype")}
        of_the_model: dict[str, Any] = {
            "tokenizer": model.tokenizer.kind,
            "language": model.tokenizer.language,
            "lemmas": model.tokenizer.lemmas,
            "text_rules": model.text_rules,
        }
        if identity is not None:
            of_the_words["subword_buckets"] = 0
            of_the_model["identity_buckets"] = len(identity.ngram_weights)
            of_the_model["identity_strength"] = identity.unseen_strength
        embedding = DualEmbedding.from_pretrained(model, mode, trainable, **of_the_words)
        if pooled:
            _turn_into_terms(embedding, model)
        layer = cls(embedding, pooled=pooled, trainable=trainable, **(of_the_model | kwargs))
        if identity is not None:
            layer.build()
            layer.ngram_weights.assign(identity.ngram_weights)
        return layer

    def tokenize(self, texts: Tensor) -> Tensor:
        """Returns the words of [batch] or [batch, 1] texts, as a ragged tensor of strings.

        Raises:
            ValueError: The texts are not strings, or have another shape.
        """
        texts = adapter.as_tensor(texts)
        if not is_string(texts) or tuple(texts.shape[1:]) not in [(), (1,)]:
            raise ValueError(
                f"TextEmbedding takes one string a text, but got {texts.dtype.name} of shape "
                f"{texts.shape}. For tokens or ids, use DualEmbedding."
            )
        lookup = self.embedding.lookup()
        rules = self.embedding.token_rules
        flat = ops.reshape(texts, [-1])
        tokens = adapter.find_tokens(flat, self.tokenizer, self.language, rules, lookup)
        words = adapter.join_phrases(self._lemmatise(tokens), lookup)
        return words[:, : self.max_tokens] if self.max_tokens else words

    def build(self, input_shape: Shape | None = None) -> None:
        self.embedding.build()
        if self.identity_buckets and not self.built:
            self.ngram_weights = self.add_weight(
                (self.identity_buckets,),
                "ones",
                dtype="float32",
                trainable=False,
                autocast=False,
                name="ngram_weights",
            )

    def call(self, inputs: Tensor) -> Tensor:
        words = self.tokenize(inputs)
        if self.pooled:
            vectors = adapter.unit_sums(
                words, self._terms, self.embedding.lookup(), self.text_rules
            )
            return ops.cast(vectors, self.compute_dtype)
        padded = adapter.padded(words)
        vectors = self.embedding(padded)
        vectors._keras_mask = adapter.step_mask(padded)  # or `compute_mask` would split again
        return vectors

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> Tensor:
        if self.pooled or isinstance(inputs, keras.KerasTensor):  # as in `padding_mask`
            return None
        return adapter.step_mask(adapter.padded(self.tokenize(inputs)))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch = input_shape[0]
        return self.embedding.compute_output_shape((batch,) if self.pooled else (batch, None))

    def get_config(self) -> dict[str, Any]:
        assert self._forms is not None and self._lemmas is not None
        return {
            **super().get_config(),
            "embedding": keras.layers.serialize(self.embedding),
            "pooled": self.pooled,
            "tokenizer": self.tokenizer,
            "language": self.language,
            "max_tokens": self.max_tokens,
            # Not a dict, in which Keras would take a word such as "config" for its own.
            "lemmas": [self._forms.tolist(), self._lemmas.tolist()],
            "text_rules": self.text_rules._asdict(),
            "identity_buckets": self.identity_buckets,
            "identity_strength": self.identity_strength,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """A layer that was stored without its `text_rules` has the first."""
        forms, lemmas = config.get("lemmas", [[], []])
        restored = {
            "embedding": keras.layers.deserialize(config["embedding"]),
            "lemmas": dict(zip(forms, lemmas, strict=True)),
            "text_rules": TextRules(**config.get("text_rules", FIRST_TEXT_RULES._asdict())),
        }
        return cls(**(config | restored))

    def _terms(self, forms: Tensor) -> Tensor:
        """What each word adds to a text. The row of a known one holds its identity already."""
        terms = ops.cast(self.embedding(forms), "float32")
        if not self.identity_buckets:
            return terms
        is_unknown = ops.cast(self.embedding.word_ids(forms) == UNKNOWN_ID, "float32")
        identities = adapter.identities(forms, self.ngram_weights.value, terms.shape[-1])
        return terms + self.identity_strength * is_unknown[:, None] * identities


def _turn_into_terms(embedding: DualEmbedding, model: WordVectors) -> None:
    """Makes each row what its word adds to a text."""
    pooling = model.pooling
    table, *subword_tables = embedding.get_weights()
    table[FIRST_WORD_ID:] = pooling.known_terms(model.word_vectors, model.vocabulary)
    if subword_tables:
        table[[UNKNOWN_ID]] = pooling.terms(table[[UNKNOWN_ID]], pooling.unseen_weight)
    spelling = [pooling.unseen_weight * subwords @ pooling.map for subwords in subword_tables]
    embedding.set_weights([table, *spelling])
