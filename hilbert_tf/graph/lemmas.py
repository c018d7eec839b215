"""Forms to their lemmas inside a TensorFlow graph."""

from collections.abc import Mapping

import tensorflow as tf

from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.text.normal_form import Case


class Lemmatiser(tf.Module):
    """As `Tokenizer.lemmatised`. With no lemmas, it adds nothing to a graph."""

    def __init__(self, lemmas: Mapping[str, str], lowercase: Case, rules: int) -> None:
        super().__init__(name="lemmatiser")
        self._forms = WordLookup(list(lemmas), lowercase, rules=rules) if lemmas else None
        with tf.init_scope():
            self._lemmas = tf.constant(list(lemmas.values()), tf.string)

    def __call__(self, tokens: tf.RaggedTensor) -> tf.RaggedTensor:
        if self._forms is None:
            return tokens
        rows = self._forms(tokens.values)
        lemmas = tf.gather(self._lemmas, tf.maximum(rows, 0))
        return tokens.with_values(tf.where(rows == UNKNOWN, tokens.values, lemmas))
