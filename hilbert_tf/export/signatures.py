"""The signatures of a model's SavedModel. To add one, write its method and name it in `by_name`."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from hilbert_tf.counts.codes import FIRST_WORD
from hilbert_tf.export import order_graph
from hilbert_tf.export.served_model import ServedModel
from hilbert_tf.export.stored_arrays import Arrays
from hilbert_tf.graph.identity import identities
from hilbert_tf.graph.lookup import UNKNOWN
from hilbert_tf.graph.relations import by_relation
from hilbert_tf.graph.segmenting import can_find_tokens, find_tokens
from hilbert_tf.graph.subwords import spelt_vectors
from hilbert_tf.graph.texts import join_phrases, text_sums
from hilbert_tf.model.modes import mode_map
from hilbert_tf.order.blanks import Blanks
from hilbert_tf.text.elision import FINAL_ELISION, WITH_STAND_IN, elides

# Its parameters are the inputs, by name, and it returns the outputs.
Signature = Callable[..., Arrays]


class Signatures:
    """An unknown word has `known` false, and gives zeros unless the model has subwords."""

    def __init__(self, served: ServedModel) -> None:
        self.served = served
        self.model = served.model
        self._words = tf.constant(self.model.words)

    def by_name(self) -> dict[str, Signature]:
        """Those that this model has."""
        signatures: dict[str, Signature] = {
            "serving_default": self.embed,
            "score": self.typed_score if self.model.relations else self.score,
            "most_similar": self.most_similar,
        }
        if self.model.offsets:
            # Not a third input of `score`: Python cannot call a loaded signature without one.
            signatures["score_at"] = self.score_at
        tokenizer = self.model.tokenizer
        if can_find_tokens(tokenizer.kind, tokenizer.language, tokenizer.rules):
            signatures["encode"] = self.encode
            if self.model.offsets and self.model.gives_pmi:
                signatures["fill"] = self.fill
        return signatures

    def embed(self, tokens: tf.Tensor) -> Arrays:
        """Each kind of vector, [batch, time, dim], for tokens that are padded with ""."""
        served = self.served
        rows, embeddings = served.word_vectors(tokens)
        mask = tokens != ""
        known = rows != UNKNOWN

        def raw_vectors(mode: str) -> tf.Tensor:
            stored = served.take(f"{mode}s", rows)
            if not self.model.subwords:
                return stored
            matrix, shift = mode_map(self.model, mode)
            unseen = mask & ~known
            return tf.where(unseen[..., None], embeddings @ matrix + shift, stored)

        outputs = {"embeddings": embeddings, "mask": mask, "known": known}
        outputs["vectors"] = raw_vectors("vector")
        if served.contexts is served.words:
            outputs["covectors"] = raw_vectors("covector")
        else:  # the covectors belong to the contexts, which are not words
            outputs["covectors"] = tf.zeros_like(embeddings)
        if "variances" in served.arrays:
            outputs["variances"] = served.take("variances", rows)
        return outputs

    def encode(self, texts: tf.Tensor) -> Arrays:
        """A unit vector for each raw text, [texts, dim]."""
        words = self._words_of(texts)
        sums = text_sums(words, self._terms, self.served.words, self.model.text_rules)
        return {"embeddings": tf.math.l2_normalize(sums, axis=-1, epsilon=1e-24)}

    def score(self, context: tf.Tensor, focal: tf.Tensor) -> Arrays:
        """That of each pair or, for symmetric counts, the mean of both its orders."""
        i = self.served.contexts(context)
        j = self.served.words(focal)
        scores = self._ordered_scores(i, j)
        if self.model.symmetric:
            scores = (scores + self._ordered_scores(j, i)) / 2
        return pair_outputs(scores, i, j)

    def typed_score(self, context: tf.Tensor, focal: tf.Tensor, relation: tf.Tensor) -> Arrays:
        """psi_ijk = <i|R_k|j> + b_i + b_j + b_k. An unknown relation makes the pair unknown."""
        served = self.served
        assert served.relations
        k = served.relations(relation)
        i = tf.where(k == UNKNOWN, UNKNOWN, served.contexts(context))
        j = served.words(focal)
        covectors = served.arrays["covectors"]
        maps = served.arrays["relation_maps"]

        def mapped_covectors(rows: tf.Tensor, place: int) -> tf.Tensor:
            return tf.gather(covectors, rows) @ maps[place]

        mapped = by_relation(mapped_covectors, tf.maximum(i, 0), tf.maximum(k, 0), maps.shape[0])
        scores = self._psi(mapped, i, j, relation_bias=served.take("relation_bias", k))
        return pair_outputs(scores, i, j)

    def score_at(self, context: tf.Tensor, focal: tf.Tensor, offset: tf.Tensor) -> Arrays:
        """The PMI of each context `offset` places after its focal word.

        An offset that the model lacks makes the pair unknown.
        """
        offset = tf.reshape(offset, [-1])
        is_offset = tf.reduce_any(offset[:, None] == self.model.offsets, axis=1)
        i = tf.where(is_offset, self.served.words(context), UNKNOWN)
        j = self.served.words(focal)
        offset = tf.where(is_offset, offset, tf.ones_like(i + j))  # one for each pair
        scores = order_graph.pair_scores(self.served.order, i + FIRST_WORD, j + FIRST_WORD, offset)
        return pair_outputs(tf.ensure_shape(scores, [None]), i, j)

    def fill(self, texts: tf.Tensor, topn: tf.Tensor) -> Arrays:
        """The likeliest words for each text's ___, [texts, largest topn], padded with "" and 0.

        A text is `known` if it has exactly one blank.
        """
        sides, has_blank = order_graph.sides_of(texts)
        words = self._words_of_fragments(sides)
        codes = self.served.words(words.values) + FIRST_WORD
        window = self._window()
        logits = order_graph.blank_logits(self.served.order, window, codes, words.row_splits)
        twins = self.model.twins
        if twins:
            logits = tf.where(np.isin(np.arange(len(self.model)), list(twins)), -np.inf, logits)

        wanted = tf.reshape(topn, [-1, 1])
        width = tf.clip_by_value(tf.reduce_max(wanted), 0, len(self.model) - len(twins))
        best_logits, best = tf.math.top_k(logits, width)
        probabilities = tf.exp(best_logits - tf.reduce_logsumexp(logits, 1, keepdims=True))
        filled = has_blank[:, None] & (tf.range(width) < wanted)
        return {
            "words": tf.where(filled, tf.gather(self._words, best), ""),
            "probabilities": tf.where(filled, probabilities, 0.0),
            "known": has_blank,
        }

    def most_similar(self, words: tf.Tensor, topn: tf.Tensor) -> Arrays:
        """The nearest words and their cosines, [words, largest topn], padded with "" and 0."""
        size = len(self.model)
        rows, queries = self.served.word_vectors(words)
        known = rows != UNKNOWN
        similarities = tf.where(self._left_out(rows), -np.inf, self._similarities(rows, queries))

        wanted = tf.reshape(topn, [-1, 1])
        width = tf.clip_by_value(tf.reduce_max(wanted), 0, size - len(self.model.twins) - 1)
        cosines, nearest = tf.math.top_k(similarities, width)

        has_vector = known | tf.reduce_any(queries != 0, axis=-1)
        filled = has_vector[:, None] & (tf.range(width) < wanted)
        return {
            "words": tf.where(filled, tf.gather(self._words, nearest), ""),
            "cosines": tf.where(filled, cosines, 0.0),
            "known": known,
        }

    def _words_of(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """As the corpus would have given them."""
        tokenizer = self.model.tokenizer
        lookup = self.served.words
        tokens = find_tokens(texts, tokenizer.kind, tokenizer.language, tokenizer.rules, lookup)
        return join_phrases(self.served.lemmatise(tokens), lookup)

    def _words_of_fragments(self, fragments: tf.Tensor) -> tf.RaggedTensor:
        """As `order.reading.words_of`: a fragment may stop after an elided word."""
        if not elides(self.model.tokenizer.kind, self.model.tokenizer.language):
            return self._words_of(fragments)
        completed = tf.strings.regex_replace(fragments, FINAL_ELISION, WITH_STAND_IN)
        words = self._words_of(completed)
        ends = words.row_limits() - tf.cast(completed != fragments, tf.int64)
        places = tf.range(tf.size(words.values, tf.int64))
        is_kept = places < tf.gather(ends, words.value_rowids())
        return tf.RaggedTensor.from_value_rowids(
            words.values[is_kept], words.value_rowids()[is_kept], words.nrows(), validate=False
        )

    def _window(self) -> order_graph.Window:
        arrays = self.served.arrays
        order = self.model.required_order("fill")
        return order_graph.Window(
            covectors=arrays["covectors"],
            vectors=arrays["vectors"],
            bias=arrays["context_bias"] + arrays["focal_bias"],
            log_prior=tf.constant(Blanks(self.model, order).log_prior),
            weights=tf.constant([order.weights[kind] for kind in order_graph.KINDS], tf.float32),
        )

    def _terms(self, forms: tf.Tensor) -> tf.Tensor:
        """What each word adds to a text, as `Pooling` says."""
        served = self.served
        arrays = served.arrays
        pooling = self.model.pooling
        rows = served.words.rows(forms, forms)
        weights = served.take("text_weights", rows)
        vectors = served.take("word_vectors", rows)
        if self.model.subwords and pooling.identity is None:
            weights = tf.where(rows == UNKNOWN, pooling.unseen_weight, weights)
            vectors += spelt_vectors(arrays["subword_vectors"], forms, rows == UNKNOWN)
        terms = (weights[:, None] * (vectors - arrays["text_centre"])) @ arrays["text_map"]
        if pooling.shifts is not None:
            terms += served.take("text_shifts", tf.where(rows < len(pooling.shifts), rows, UNKNOWN))
        if pooling.identity is None:
            return terms
        places = tf.where(rows == UNKNOWN, len(self.model), rows)
        strengths = tf.gather(arrays["text_strengths"], places)[:, None]
        return terms + strengths * identities(forms, arrays["text_ngram_weights"], self.model.dim)

    def _left_out(self, rows: tf.Tensor) -> tf.Tensor:
        """Each query under all its spellings, and every hidden twin, [queries, words]."""
        all_rows = tf.range(len(self.model))
        twins = self.model.twins
        if not twins:
            return all_rows == rows[:, None]
        shown = tf.tensor_scatter_nd_update(all_rows, [[row] for row in twins], [*twins.values()])
        shown_queries = tf.where(rows == UNKNOWN, rows, tf.gather(shown, tf.maximum(rows, 0)))
        return (shown != all_rows) | (all_rows == shown_queries[:, None])

    def _ordered_scores(self, i: tf.Tensor, j: tf.Tensor) -> tf.Tensor:
        """psi_ij = <i|j> + b_i + b_j."""
        return self._psi(self.served.take("covectors", i), i, j)

    def _psi(
        self, covectors: tf.Tensor, i: tf.Tensor, j: tf.Tensor, relation_bias: tf.Tensor = 0.0
    ) -> tf.Tensor:
        take = self.served.take
        word_biases = take("context_bias", i) + take("focal_bias", j)
        products = tf.reduce_sum(covectors * take("vectors", j), axis=-1)
        return products + (relation_bias + word_biases)

    def _similarities(self, rows: tf.Tensor, queries: tf.Tensor) -> tf.Tensor:
        """Of each query with every word, [queries, words]."""
        arrays = self.served.arrays
        directions = tf.math.l2_normalize(queries, axis=-1)
        return tf.matmul(directions, arrays["word_vectors"], transpose_b=True) / arrays["lengths"]


def pair_outputs(scores: tf.Tensor, i: tf.Tensor, j: tf.Tensor) -> Arrays:
    """The scores of the pairs of rows (i, j), with 0 where either is unknown."""
    known = (i != UNKNOWN) & (j != UNKNOWN)
    return {"score": tf.where(known, tf.cast(scores, tf.float32), 0.0), "known": known}
