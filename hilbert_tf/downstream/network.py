"""The paper's BiLSTM tagger and BiLSTM-max classifier."""

import collections
import warnings
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.downstream.word_states import Opened, chosen_layers, is_bilm
from hilbert_tf.errors import HilbertError
from hilbert_tf.layers import ContextualEmbedding, DualEmbedding, NeighbourScores
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.text.normal_form import normalise

# Every start is scaled to this deviation, so that no tool gains from the length of its vectors.
INPUT_DEVIATION = 0.3
SCORE_SCALE = 0.3


class Network(keras.Model):
    """From a batch to logits: for each token or, if `pooled`, each text.

    A batch is [batch, time] strings or, for an encoder, its vectors, [batch, time, layers, dim].

    Attributes:
        reads: The shape and type of a batch.
        chosen: The layers of a contextual model that it reads.
        embedding: What finds the words of strings. None for an encoder.
        logits: `__call__`, traced.
    """

    def __init__(
        self,
        start: Opened | None,
        train: Sequence[Example],
        labels: list[str],
        pooled: bool,
        options: NetworkOptions,
    ) -> None:
        super().__init__(autocast=False)
        self.pooled = pooled
        self.labels = np.array(labels, object)
        self.chosen = tuple(chosen_layers(start, options))
        self.reads = tf.TensorSpec([None, None], tf.string)
        self.bilm = None
        self.embedding = None
        self.mixed_layers: tuple[int, ...] = ()
        if isinstance(start, WordEncoder):
            self.reads = tf.TensorSpec([None, None, len(self.chosen), start.dim], tf.float16)
            self.mixed_layers = self.chosen
        elif is_bilm(start):
            self.bilm = ContextualEmbedding.from_pretrained(
                start, mixed=False, fine_tune=options.fine_tune
            )
            self.embedding = self.bilm.embedding
            # The word's vector goes beside the mix of the LSTMs. In it, the word would be blurred.
            self.mixed_layers = self.chosen[1:] if len(self.chosen) > 1 else self.chosen
        elif start is None:
            self.embedding = _random(train, options)
        else:
            self.embedding = _pretrained(start, options)
        if self.mixed_layers:
            self.shares = self.add_weight([len(self.mixed_layers)], "zeros", name="shares")
        self.scores = None
        if options.score_window:
            if not isinstance(start, Embeddings):
                raise HilbertError("--score_window needs covectors: pass a --model_dir of ours.")
            self.scores = NeighbourScores.from_pretrained(start, window=options.score_window)
        self.dropout = keras.layers.Dropout(options.dropout)
        # With cuDNN's op in it, a network that is saved beside a GPU would run only on one.
        lstm = keras.layers.LSTM(options.hidden, return_sequences=True, use_cudnn=False)
        self.encoder = keras.layers.Bidirectional(lstm)
        self.classes = keras.layers.Dense(len(labels))
        self._convert_input_args = False  # or Keras would turn the strings into floats
        self(tf.zeros([size or 1 for size in self.reads.shape], self.reads.dtype))
        self.logits = tf.function(self.__call__, input_signature=[self.reads], autograph=False)

    def call(self, tokens: tf.Tensor, training: bool = False) -> tf.Tensor:
        features, mask = self._word_features(tokens)
        if self.scores is not None and self.embedding is not None:
            scores = self.scores(self.embedding.word_ids(tokens))
            features = tf.concat([features, SCORE_SCALE * scores], axis=-1)
        with warnings.catch_warnings():
            # Keras's LSTM obeys the mask, and warns only because it does not pass it on.
            warnings.filterwarnings("ignore", ".*does not support masking")
            states = self.encoder(self.dropout(features, training=training), mask=mask)
        if self.pooled:  # a state is never below -1
            states = tf.reduce_max(tf.where(mask[..., None], states, -1.0), axis=1)
        return self.classes(self.dropout(states, training=training))

    def _word_features(self, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """[batch, time, features], and the mask of what is not padding."""
        if self.embedding is None:
            features = self._mixed(tf.cast(tokens, tf.float32))
            return features, tf.reduce_any(features != 0, axis=-1)
        if self.bilm is None:
            return self.embedding(tokens), padding_mask(tokens)
        layers = self.bilm(tokens)
        features = self._mixed(tf.gather(layers, self.mixed_layers, axis=2))
        if len(self.chosen) > 1:
            word_vectors = layers[:, :, 0]
            features = tf.concat([INPUT_DEVIATION * word_vectors, features], axis=-1)
        return features, padding_mask(tokens)

    def _mixed(self, layers: tf.Tensor) -> tf.Tensor:
        """A learnt mean of a word's layers, each scaled to one deviation."""
        scales = INPUT_DEVIATION * tf.math.rsqrt(tf.reduce_mean(tf.square(layers), -1) + 1e-12)
        weights = tf.nn.softmax(self.shares) * scales  # [batch, time, layers]
        return tf.squeeze(tf.matmul(weights[:, :, None], layers), axis=2)


def _pretrained(start: WordVectors, options: NetworkOptions) -> DualEmbedding:
    layer = DualEmbedding.from_pretrained(start, options.mode, trainable=options.fine_tune)
    scale = INPUT_DEVIATION / max(np.sqrt(np.mean(layer.embeddings.numpy() ** 2)), 1e-12)
    for table in layer.weights:
        table.assign(table.numpy() * scale)
    return layer


def _random(train: Sequence[Example], options: NetworkOptions) -> DualEmbedding:
    tokens = (token for example in train for token in example.tokens)
    times = collections.Counter(normalise(token, lowercase=True) for token in tokens)
    del times[""]
    # Words seen once stay unknown, so that the unknown word's vector is learnt too.
    words = [word for word, seen in times.most_common() if seen > 1] or list(times)
    return DualEmbedding(
        FIRST_WORD_ID + len(words), options.dim, words=words, lowercase=True, mask_zero=True
    )
