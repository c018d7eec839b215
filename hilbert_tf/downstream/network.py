"""The BiLSTM of the tagger, and of the paper's BiLSTM-max classifier."""

import collections
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.options import NetworkOptions, TagOptions
from hilbert_tf.downstream.word_states import Opened, chosen_layers, is_bilm
from hilbert_tf.errors import HilbertError
from hilbert_tf.graph.lookup import WordLookup
from hilbert_tf.layers import ContextualEmbedding, NeighbourScores, TokenEmbedding
from hilbert_tf.layers.tensorflow_adapter import map_distinct
from hilbert_tf.layers.token_embedding import DEVIATION
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, WordLayer
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.text.normal_form import normalise

SCORE_SCALE = 0.3
RANDOM_DEVIATION = 0.03
USUAL_DROPOUT = 0.2
EXTRA_FORM_DROPOUT = 0.125  # of what the dropout leaves


class _Arguments(TypedDict, total=False):
    """Of `TokenEmbedding`."""

    mask_zero: bool
    seed: int
    form_dim: int
    form_dropout: float


class Network:
    """From a batch to logits: for each token or, if `pooled`, each text.

    A batch is [batch, time] strings or, for an encoder, its vectors, [batch, time, layers, dim].

    Attributes:
        reads: The shape and type of a batch.
        chosen: The layers of a contextual model that it reads.
        logits: `__call__`, traced.
    """

    def __init__(
        self,
        start: Opened | None,
        train: Sequence[Example],
        classes: int,
        pooled: bool,
        options: NetworkOptions,
    ) -> None:
        self.pooled = pooled
        self.chosen = tuple(chosen_layers(start, options))
        self.reads = tf.TensorSpec([None, None], tf.string)
        self.embedding: TokenEmbedding | None = None
        self.bilm = None
        self.mix = None
        whole_evidence = isinstance(options, TagOptions) and not options.vectors_only
        seeds = iter(np.random.default_rng(options.seed).integers(2**31, size=8).tolist())
        dropout = USUAL_DROPOUT if options.dropout is None else options.dropout
        arguments: _Arguments = {
            "mask_zero": False,
            "seed": next(seeds),
            "form_dropout": dropout + EXTRA_FORM_DROPOUT * (1 - dropout),
        }
        if not whole_evidence:
            arguments["form_dim"] = 0
        if isinstance(start, WordEncoder):
            self.reads = tf.TensorSpec([None, None, len(self.chosen), start.dim], tf.float16)
            self.mix = _LayerMix(range(len(self.chosen)))
        elif is_bilm(start):
            self.bilm = ContextualEmbedding.from_pretrained(
                start, mixed=False, fine_tune=options.fine_tune
            )
            self.mix = _LayerMix(self.chosen[1:] or self.chosen)
            # The word goes beside the mix of the LSTMs. In it, the word would be blurred.
            if len(self.chosen) > 1:
                self.embedding = TokenEmbedding.from_pretrained(
                    start, order=whole_evidence, **arguments
                )
        elif start is None:
            self.embedding = _random(train, options, arguments)
        else:
            self.embedding = TokenEmbedding.from_pretrained(
                start,
                mode=options.mode,
                order=whole_evidence,
                fine_tune=options.fine_tune,
                **arguments,
            )
        self.scores = None
        if options.score_window:
            if not isinstance(start, Embeddings):
                raise HilbertError("--score_window needs covectors: pass a --model_dir of ours.")
            self.scores = NeighbourScores.from_pretrained(start, window=options.score_window)

        self.dropout = keras.layers.Dropout(dropout, seed=next(seeds))
        self.projection = None
        if whole_evidence and self.embedding is not None:
            self.projection = _dense(options.hidden * 3 // 2, "relu", seeds)
        self.encoder = keras.layers.Bidirectional(
            _lstm(options.hidden, False, seeds), backward_layer=_lstm(options.hidden, True, seeds)
        )
        self.classes = _dense(classes, None, seeds)
        self(tf.zeros([size or 1 for size in self.reads.shape], self.reads.dtype))
        self.logits = self._traced()

    def __call__(self, batch: tf.Tensor, training: bool = False) -> tf.Tensor:
        mask = self.mask(batch)
        features = self.dropout(self._features(batch, training), training=training)
        with warnings.catch_warnings():
            # Keras's LSTM obeys the mask, and warns only because it does not pass it on.
            warnings.filterwarnings("ignore", ".*does not support masking")
            states = self.encoder(features, mask=mask)
        if self.projection is not None:
            states = tf.concat([states, features], axis=-1)
        if self.pooled:  # a state is never below -1
            states = tf.reduce_max(tf.where(mask[..., None], states, -1.0), axis=1)
        return self.classes(self.dropout(states, training=training))

    def mask(self, batch: tf.Tensor) -> tf.Tensor:
        """[batch, time], true where there is no padding."""
        if batch.dtype == tf.string:
            return batch != ""
        return tf.reduce_any(batch != 0, axis=[2, 3])

    @property
    def variables(self) -> list[keras.Variable]:
        layers = (each for each in vars(self).values() if isinstance(each, keras.Layer))
        return [variable for layer in layers for variable in layer.variables]

    @property
    def lookups(self) -> list[WordLookup]:
        """The tables by which its layers find words. The first has the model's phrases."""
        return [layer.lookup() for layer in self._word_layers]

    @property
    def _word_layers(self) -> list[WordLayer]:
        layers: list[WordLayer] = []
        if self.embedding is not None:
            layers.append(self.embedding)
        if self.bilm is not None:
            layers.append(self.bilm.embedding)
        return layers

    def quantise(self) -> None:
        """Makes its embeddings what is stored: rounded and, if that is smaller, projected."""
        if self.embedding is None:
            return
        pretrained = self.embedding.width - self.embedding.form_dim
        if self.projection is None or self.projection.units >= pretrained:
            self.embedding = self.embedding.quantised()
        else:
            kernel, bias = self.projection.get_weights()
            self.embedding = self.embedding.quantised(kernel[:pretrained])
            self.projection = keras.layers.Dense(len(bias), "relu")
            self.projection.build([None, self.embedding.width])
            self.projection.set_weights([np.vstack([np.eye(len(bias)), kernel[pretrained:]]), bias])
        self.logits = self._traced()

    def _traced(self) -> Callable[[tf.Tensor], tf.Tensor]:
        return tf.function(self.__call__, input_signature=[self.reads], autograph=False)

    def _features(self, batch: tf.Tensor, training: bool) -> tf.Tensor:
        """[batch, time, features]"""
        parts = []
        if self.embedding is not None:
            parts.append(map_distinct(lambda tokens: self._embedded(tokens, training), batch))
        if self.mix is not None:
            layers = tf.cast(batch, tf.float32) if self.bilm is None else self.bilm(batch)
            parts.append(self.mix(layers))
        if self.scores is not None:
            words = self._word_layers[0]
            parts.append(SCORE_SCALE * self.scores(words.word_ids(batch)))
        return tf.concat(parts, axis=-1)

    def _embedded(self, tokens: tf.Tensor, training: bool) -> tf.Tensor:
        """A tagger's evidence is made narrower, once for each word, so that the LSTM is quick."""
        assert self.embedding is not None
        vectors = self.embedding(tokens, training=training)
        if self.projection is None:
            return vectors
        return self.projection(self.dropout(vectors, training=training))


class _LayerMix(keras.Layer):
    """A learnt mean of some of a word's layers, each scaled to one deviation."""

    def __init__(self, places: Sequence[int]) -> None:
        super().__init__(name="layer_mix")
        self.supports_masking = True
        self.places = np.array(places)
        self.shares = self.add_weight([len(places)], "zeros", name="shares")

    def call(self, layers: tf.Tensor) -> tf.Tensor:
        layers = tf.gather(layers, self.places, axis=2)
        scales = DEVIATION * tf.math.rsqrt(tf.reduce_mean(tf.square(layers), -1) + 1e-12)
        weights = tf.nn.softmax(self.shares) * scales  # [batch, time, layers]
        return tf.squeeze(tf.matmul(weights[:, :, None], layers), axis=2)


def _dense(units: int, activation: str | None, seeds: Iterator[int]) -> keras.layers.Dense:
    initializer = keras.initializers.GlorotUniform(next(seeds))
    return keras.layers.Dense(units, activation, kernel_initializer=initializer)


def _lstm(units: int, backwards: bool, seeds: Iterator[int]) -> keras.layers.LSTM:
    return keras.layers.LSTM(
        units,
        kernel_initializer=keras.initializers.GlorotUniform(next(seeds)),
        recurrent_initializer=keras.initializers.Orthogonal(seed=next(seeds)),
        return_sequences=True,
        go_backwards=backwards,
        use_cudnn=False,  # or a network that is saved beside a GPU would run only on one
    )


def _random(
    train: Sequence[Example], options: NetworkOptions, arguments: _Arguments
) -> TokenEmbedding:
    tokens = (token for example in train for token in example.tokens)
    times = collections.Counter(normalise(token, lowercase=True) for token in tokens)
    del times[""]
    # Words seen once stay unknown, so that the unknown word's vector is learnt too.
    words = [word for word, seen in times.most_common() if seen > 1] or list(times)
    layer = TokenEmbedding(
        FIRST_WORD_ID + len(words),
        options.dim,
        words=words,
        lowercase=True,
        fine_tune=True,
        **arguments,
    )
    random = np.random.default_rng(options.seed)
    layer.vectors.fill(RANDOM_DEVIATION * random.standard_normal(layer.vectors.shape, np.float32))
    return layer
