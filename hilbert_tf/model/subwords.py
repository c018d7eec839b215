"""The table that gives an unseen word a vector: a row for each bucket of character n-grams."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.model.spelling import Regression, fill_by_columns, hashed_ngrams
from hilbert_tf.runtime.replicas import ALONE, Replicas
from hilbert_tf.text.ngrams import ngram_matrix
from hilbert_tf.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

USUAL_BUCKETS = 37_500
FEWEST_BUCKETS_A_WORD = 0.75
MOST_BUCKETS_A_WORD = 2
SMALL_TABLE = 4096  # rows, which a small vocabulary gets if it has so many n-grams
NGRAMS_A_WORD = 32
MISSPELT_SHARE = 0.2  # of the words, the most frequent
MOST_MISSPELT = 10_000
SHORTEST_MISSPELT = 5
MEASURED_WORDS = 2000  # whose lengths set the scale of the subwords
RARITY = 5.0  # by which an unseen word's log rank exceeds that of the words spelt like it


def usual_buckets(words: int) -> int:
    """How many rows the n-grams of so many words are hashed into."""
    usual = np.clip(USUAL_BUCKETS, FEWEST_BUCKETS_A_WORD * words, MOST_BUCKETS_A_WORD * words)
    return max(int(usual), min(SMALL_TABLE, NGRAMS_A_WORD * words))


def subword_table(
    table: np.ndarray,
    vocabulary: Vocabulary,
    buckets: int,
    threads: int,
    rarity: float = 0.0,
    replicas: Replicas = ALONE,
) -> np.ndarray:
    """Float16 rows, whose sums come near to the words' directions.

    Swapping two letters spoils most of a word's n-grams, so the frequent words are also fitted with
    each such slip.

    Args:
        table: The word vectors, which may be float16 too.
        rarity: The sums are moved as a word's direction moves when its log rank grows by this.
    """
    slips = dict(_slips(vocabulary))
    rows = np.concatenate([np.arange(len(table)), list(slips.values())]).astype(int)
    ngrams = hashed_ngrams([*vocabulary.words, *slips], buckets, vocabulary)
    regression = Regression(ngrams)
    measured = ngrams[: len(table) : len(table) // MEASURED_WORDS + 1]
    del ngrams
    blocks = row_blocks(len(table))
    lengths = np.vstack([row_lengths(table[block].astype(np.float32)) for block in blocks])
    subwords = np.empty((buckets, table.shape[1]), np.float16)

    def fitted(columns: slice) -> np.ndarray:
        directions = table[:, columns] / lengths
        return regression.coefficients(directions[rows])

    fill_by_columns(
        subwords, fitted, rows=max(buckets, len(rows)), threads=threads, replicas=replicas
    )
    spelt_length = row_lengths(_sums(measured, subwords)).mean()
    shift = np.zeros(table.shape[1], np.float32)
    if rarity:
        slope = _slope_with_rank(table, lengths)
        shift = rarity * spelt_length / measured.sum(axis=1).mean() * slope
    for block in row_blocks(buckets):
        subwords[block] = (subwords[block] + shift) * (lengths.mean() / spelt_length)
    return subwords


def spelt_vectors(words: list[str], vocabulary: Vocabulary, subwords: np.ndarray) -> np.ndarray:
    """[words, dim] in float32. Only the rows of their own n-grams are read."""
    vectors = np.empty((len(words), subwords.shape[1]), np.float32)
    for block in row_blocks(len(words)):
        ngrams = ngram_matrix(words[block], len(subwords), vocabulary.lowercase, vocabulary.rules)
        vectors[block] = _sums(ngrams, subwords)
    return vectors


def _sums(ngrams: "csr_array", subwords: np.ndarray) -> np.ndarray:
    used = np.unique(ngrams.indices)
    return ngrams[:, used] @ subwords[used].astype(np.float32, copy=False)


def _slope_with_rank(table: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The regression of the words' directions on the logarithm of their rank, [dim]."""
    log_ranks = np.log(np.arange(1, len(table) + 1, dtype=np.float32))
    log_ranks -= log_ranks.mean()
    weights = log_ranks / lengths[:, 0] / (log_ranks @ log_ranks)
    blocks = row_blocks(len(table))
    return np.sum([weights[rows] @ table[rows].astype(np.float32) for rows in blocks], axis=0)


def _slips(vocabulary: Vocabulary) -> Iterator[tuple[str, int]]:
    """Frequent words with two neighbouring letters swapped, and their rows, the commonest last."""
    for row in reversed(range(min(MOST_MISSPELT, int(MISSPELT_SHARE * len(vocabulary))))):
        word = vocabulary.words[row]
        if not word.isalpha() or len(word) < SHORTEST_MISSPELT:
            continue
        for at in range(1, len(word) - 1):
            slip = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
            if slip not in vocabulary:
                yield slip, row
