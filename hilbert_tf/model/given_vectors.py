"""Checks of the words, vectors and frequencies that a user or another tool gives."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.text.values import as_tokens
from hilbert_tf.text.vocabulary import Vocabulary

MARKER = re.compile(r"<.+>|\[.+\]")  # such as <UNK>, which says nothing of the words' case


class GivenVectors(NamedTuple):
    vocabulary: Vocabulary
    vectors: np.ndarray
    frequencies: np.ndarray | None


def given_vectors(
    words: Sequence[str], vectors: np.ndarray, frequencies: np.ndarray | None
) -> GivenVectors:
    """Finite floats, without the rows of zeros by which other tools mark a word as unknown."""
    words = [word.encode(errors="replace").decode() for word in as_tokens(words, "words")]
    if vectors.dtype.kind not in "fiu" or not np.isfinite(vectors.sum(dtype=float)):
        raise HilbertError("The vectors must be finite numbers. Leave out the other rows.")
    check_shapes(len(words), vectors, frequencies)
    if vectors.dtype.kind != "f":
        vectors = vectors.astype(np.float32)

    is_known = np.asarray(vectors.any(axis=1))
    if not is_known.all():
        if not is_known.any():
            raise HilbertError("Every vector is all zeros, so no word is known. Give others.")
        logger.warning(
            "Left out %d words whose vectors are all zeros, such as %r.",
            np.count_nonzero(~is_known),
            words[is_known.argmin()],
        )
        words = list(compress(words, is_known))
        vectors = vectors[is_known]
        if frequencies is not None:
            frequencies = frequencies[is_known]

    lowercase = all(word == word.lower() or MARKER.fullmatch(word) for word in words)
    return GivenVectors(Vocabulary(words, lowercase), vectors, frequencies)


def check_shapes(words: int, vectors: np.ndarray, frequencies: np.ndarray | None) -> None:
    """Raises unless each word has one vector and, if there are any, one frequency."""
    if vectors.ndim != 2 or len(vectors) != words:
        raise HilbertError(
            f"{words:,} words need a row each, but the vectors have the shape {vectors.shape}."
        )
    if frequencies is None:
        return
    if frequencies.shape != (words,) or frequencies.dtype.kind not in "fiu":
        raise HilbertError(
            f"frequencies must be a number for each of the {words:,} words, but got "
            f"{frequencies.dtype} of the shape {frequencies.shape}."
        )
