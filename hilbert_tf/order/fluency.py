"""How natural a text is: how much better each token is predicted by the two before it."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.codes import EDGE, OTHER
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.order.blanks import TERMS
from hilbert_tf.order.part import Order
from hilbert_tf.order.reading import codes_of, words_of
from hilbert_tf.order.stand_ins import StandIns
from hilbert_tf.text.values import Text

TEXTS_AT_ONCE = 1 << 10

# Of the weights that predict the next word. Some of what a word says of the next but one, it says
# through the word between them, and a sum over all pairs would count that twice.
DISTANCE_SHARES = {1: 1.0, 2: 0.4}
UNKNOWN_COST = 2.0  # unknown words come in runs, so without it gibberish would look natural


def score_texts(
    model: ScoredVectors, order: Order, stand_ins: StandIns, texts: Sequence[Text]
) -> np.ndarray:
    """See `Embeddings.score_text`."""
    known = model.vocabulary.index
    scores = np.zeros(len(texts), np.float32)
    for block in row_blocks(len(texts), TEXTS_AT_ONCE):
        lines = [
            codes_of(model, (word if word in known else stand_ins(word) for word in words))
            for words in words_of(model, texts[block])
        ]
        scores[block] = _mean_scores(order, lines)
    return scores


def _mean_scores(order: Order, lines: list[list[int]]) -> np.ndarray:
    """Over the tokens of each line, and its end."""
    sizes = np.array([len(line) + 1 for line in lines])
    codes = np.array([EDGE, *(code for line in lines for code in (*line, EDGE))])
    owners = np.repeat(np.arange(len(lines)), sizes)  # of codes[1:]
    places = 1 + np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]  # within its line

    totals = np.zeros(len(lines))
    totals -= UNKNOWN_COST * np.bincount(owners, codes[1:] == OTHER, len(lines))
    for distance, share in DISTANCE_SHARES.items():
        weight = share * order.weights["before"][TERMS.index(f"offset {distance}")]
        later = 1 + np.flatnonzero(places >= distance)
        later = later[(codes[later] != EDGE) | (codes[later - distance] != EDGE)]
        scores = order.pair_scores(codes[later], codes[later - distance], distance)
        is_repeat = codes[later] == codes[later - distance]
        scores[is_repeat] = scores[is_repeat].clip(max=0)  # or "! ! ! !" would beat any sentence
        totals += weight * np.bincount(owners[later - 1], scores, len(lines))
    return totals / sizes
