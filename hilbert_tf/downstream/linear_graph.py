"""The default classifier in TensorFlow: a text's features, and the scores that weights give it."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse

from hilbert_tf.downstream.batches import padded, prediction_batches
from hilbert_tf.downstream.linear_fitting import Features, LinearWeights
from hilbert_tf.downstream.ngram_features import BUCKETS, KINDS, FeatureCounts, count_features
from hilbert_tf.graph.lookup import WordLookup
from hilbert_tf.layers import TokenEmbedding
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.tokenizer import Tokenizer

_WORDS = tf.TensorSpec([None, None], tf.string)


class TextReader:
    """Finds the n-grams of texts, whatever their case, and their vectors if there is a model.

    Attributes:
        lookups: Its tables. The first has the model's phrases.
    """

    def __init__(self, model: WordVectors | None, mode: str, tokenizer: Tokenizer) -> None:
        self._lower = WordLookup([], tokenizer.lowercase or True, True, tokenizer.rules)
        self.lookups = [self._lower]
        self.embedding = None
        if model is not None:
            whole = TokenEmbedding.from_pretrained(model, mode=mode, order=False, form_dim=0)
            self.embedding = whole.quantised()
            self.lookups.insert(0, self.embedding.lookup())
        self.read = tf.function(self._read, input_signature=[_WORDS], autograph=False)

    def features(self, texts: Sequence[list[str]]) -> Features:
        """Of texts that have been split."""
        order = []
        counts = []
        vectors = []
        with progress_bar("Reading", len(texts)) as advance:
            for batch in prediction_batches(texts):
                cells, own_vectors = self.read(tf.constant(padded(texts, batch), tf.string))
                places = np.array([cells.texts, cells.features], np.int32)
                times = np.array(cells.times, np.float32)
                shape = len(batch), len(KINDS) * BUCKETS
                counts.append(sparse.csr_array((times, tuple(places)), shape))
                vectors.append(own_vectors.numpy())
                order += batch
                advance(len(batch))
        return Features(sparse.vstack(counts, "csr"), np.vstack(vectors)).of_rows(np.argsort(order))

    def _read(self, batch: tf.Tensor) -> tuple[FeatureCounts, tf.Tensor]:
        """For [texts, time] words, padded with ""."""
        words = tf.ragged.boolean_mask(batch, batch != "")
        counts = count_features(words.with_values(self._lower.forms(words.values)))
        if self.embedding is None:
            return counts, tf.zeros([words.nrows(), 0])
        distinct, slots = tf.unique(words.values, out_idx=tf.int64)
        width = tf.size(distinct, tf.int64)
        cells, _, times = tf.unique_with_counts(words.value_rowids() * width + slots)
        rows = self.embedding(distinct)
        sums = _sums(cells // width, cells % width, _sublinear(times), rows, words.nrows())
        return counts, tf.math.l2_normalize(sums, -1)


class LinearScorer(tf.Module):
    """`LinearWeights.scores`, with the weights of the n-grams in half precision."""

    def __init__(self, weights: LinearWeights) -> None:
        super().__init__(name="linear_scorer")
        # One more, past every feature, so that a search always ends at an entry.
        self._kept = tf.Variable(np.append(weights.kept, len(KINDS) * BUCKETS).astype(np.int32))
        self._scales = tf.Variable(weights.scales)
        self._ngrams = tf.Variable(weights.ngrams.astype(np.float16))
        self._vectors = tf.Variable(weights.vectors.astype(np.float32))
        self._biases = tf.Variable(weights.biases.astype(np.float32))

    def __call__(self, counts: FeatureCounts, vectors: tf.Tensor) -> tf.Tensor:
        """[texts, labels]"""
        size = tf.shape(vectors, tf.int64)[0]
        features = tf.cast(counts.features, tf.int32)
        columns = tf.searchsorted(self._kept, features)
        is_kept = tf.gather(self._kept, columns) == features
        texts = counts.texts[is_kept]
        columns = columns[is_kept]

        values = _sublinear(counts.times[is_kept]) * tf.gather(self._scales, columns)
        groups = texts * len(KINDS) + counts.features[is_kept] // BUCKETS
        squares = tf.math.unsorted_segment_sum(tf.square(values), groups, size * len(KINDS))
        values *= tf.math.rsqrt(tf.gather(squares, groups))

        distinct, slots = tf.unique(columns, out_idx=tf.int64)
        rows = tf.cast(tf.gather(self._ngrams, distinct), tf.float32)
        return _sums(texts, slots, values, rows, size) + vectors @ self._vectors + self._biases


def _sublinear(times: tf.Tensor) -> tf.Tensor:
    return 1 + tf.math.log(tf.cast(times, tf.float32))


def _sums(
    texts: tf.Tensor, slots: tf.Tensor, weights: tf.Tensor, rows: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    """[size, dim]: each cell adds its weight times `rows[slot]` to its text."""
    shape = tf.stack([size, tf.shape(rows, tf.int64)[0]])
    matrix = tf.SparseTensor(tf.stack([texts, slots], axis=1), weights, shape)
    return tf.ensure_shape(tf.sparse.sparse_dense_matmul(matrix, rows), [None, rows.shape[-1]])
