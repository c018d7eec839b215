"""The words that come just before and just after each of many words.

They are ranked by salience, as in the selection table. In a large vocabulary, a word's candidates
are the frequent words and those that it was counted with most.
"""

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.codes import FIRST_WORD
from hilbert_tf.groups.paths import best_rows
from hilbert_tf.order.part import Order

MOST_CELLS = 1e8
FEWEST_CANDIDATES = 2000
WORDS_AT_ONCE = 64


def adjacent_words(order: Order, size: int, offset: int, count: int) -> np.ndarray:
    """For the first `size` words, rows of the vocabulary and then -1, [size, count]."""
    width = min(order.codes - FIRST_WORD, max(FEWEST_CANDIDATES, int(MOST_CELLS / size)))
    prior = np.exp(order.word_log_prior)
    keys, _ = order.corrections(offset)
    words, partners = np.array(np.divmod(keys, order.codes)) - FIRST_WORD
    is_rare = (partners >= width) & (words >= 0) & (words < size)
    words = words[is_rare]
    partners = partners[is_rare]
    rare_scores = order.word_scores(partners, words, offset)

    best = np.empty((size, count), int)
    for block in row_blocks(size, WORDS_AT_ONCE):
        own = np.arange(block.start, block.stop)
        pairs = slice(*np.searchsorted(words, [block.start, block.stop]))
        rare, columns = np.unique(partners[pairs], return_inverse=True)
        candidates = np.append(np.arange(width), rare)
        scores = np.full((len(own), len(candidates)), -50, np.float32)
        frequent = slice(FIRST_WORD, FIRST_WORD + width)
        scores[:, :width] = order.scores_near(own + FIRST_WORD, offset, frequent)
        scores[words[pairs] - block.start, width + columns] = rare_scores[pairs]

        salience = np.exp(scores)
        salience *= prior[candidates]
        scores -= np.log(salience.sum(axis=1, keepdims=True) + prior[width:].sum())
        salience *= scores
        best[block] = best_rows(salience, candidates, own, count)
    return best
