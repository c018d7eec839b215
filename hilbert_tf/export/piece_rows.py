"""Short pieces of words, with rows that add up to what an unknown word adds to `encode`."""

import collections
import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.distilling.pieces import tokenizer_from
from hilbert_tf.distilling.ridge import ridge_regression
from hilbert_tf.export.portable_tokenizer import GAP, MARK, UNKNOWN, PortableTokenizer
from hilbert_tf.texts.document_counts import count_matrix

MOST_PIECES = 11_000  # beside the single characters
LEAST_WORDS_A_PIECE = 3
FIRST_GUESS_SHARE = 0.7  # of the mean of the words that hold a piece
RIDGE = 1.0  # how many words' worth of trust that guess gets


class Pieces(NamedTuple):
    """Each with its row, and the share of the words that hold it."""

    names: list[str]
    rows: np.ndarray
    shares: np.ndarray


def fit_pieces(words: list[str], targets: np.ndarray, tokenizer: PortableTokenizer) -> Pieces:
    """Splits each word into pieces alone, and fits their sum to its target.

    Args:
        words: The tokens of the model's words.
        targets: What each would add to a text if it were unknown, [words, dim].
    """
    held = [tokenizer.pieces(word) for word in words]
    holders = collections.Counter(itertools.chain.from_iterable(held))
    names = _chosen(holders)
    counts = np.array([holders[name] for name in names], np.float32)
    shares = counts / len(words)

    columns = {name: column for column, name in enumerate(names)}
    kept = [[columns[piece] for piece in pieces if piece in columns] for pieces in held]
    rows = FIRST_GUESS_SHARE * (count_matrix(kept, len(names)).T @ targets) / counts[:, None]
    splits = _splits(words, dict(zip(names, shares, strict=True)), tokenizer)
    rows += ridge_regression(splits, targets - splits @ rows, RIDGE)
    # Least squares shrinks what it cannot predict, but an unknown word must keep its weight.
    rows *= np.linalg.norm(targets) / max(float(np.linalg.norm(splits @ rows)), 1e-12)
    return Pieces(names, rows, shares)


def _chosen(holders: collections.Counter[str]) -> list[str]:
    """Every character, and the longer pieces that most words hold."""
    ranked = [piece for piece, _ in holders.most_common()]
    characters = [piece for piece in ranked if len(piece) == 1 and piece != MARK]
    longer = [piece for piece in ranked if len(piece) > 1 and holders[piece] >= LEAST_WORDS_A_PIECE]
    return characters + longer[:MOST_PIECES]


def _splits(
    words: list[str], shares: dict[str, float], tokenizer: PortableTokenizer
) -> sparse.csr_array:
    """[words, pieces]: how often each word's split has each piece."""
    marks = dict.fromkeys([UNKNOWN, MARK, GAP], 0.0)
    surprisals = marks | {piece: -math.log(share) for piece, share in shares.items()}
    splitter = tokenizer_from(tokenizer.as_json(surprisals))
    texts = [word.replace(MARK, " ").strip() for word in words]
    splits = [list(encoding.ids) for encoding in splitter.encode_batch(texts)]
    return count_matrix(splits, len(surprisals))[:, len(marks) :]
