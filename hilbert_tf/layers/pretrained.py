"""Lining a trained model's rows up with a layer's ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, RESERVED_TOKENS
from hilbert_tf.log import logger
from hilbert_tf.model.word_vectors import WordVectors


class Alignment:
    """Which of a model's rows each id of a layer gets.

    Args:
        vocabulary: None for the model's own words; or a `TextVectorization` layer, or its
            `get_vocabulary()`, whose ids the layer is to follow.
    """

    def __init__(self, model: WordVectors, vocabulary: Any = None) -> None:
        words = model.words if vocabulary is None else _words_of(vocabulary)
        found = [model.vocabulary.find(word) for word in words]
        self._rows = np.array([-1] * FIRST_WORD_ID + [-1 if r is None else r for r in found])
        self.missing_ids = [at for at, row in enumerate(found, FIRST_WORD_ID) if row is None]
        self.missing = missing = [words[at - FIRST_WORD_ID] for at in self.missing_ids]
        self.coverage = 1 - len(missing) / len(words)
        if missing:
            logger.warning(
                "The model knows %d of the vocabulary's %d words (%.1f%%). The others, such as "
                "%s, start %s.",
                *(len(words) - len(missing), len(words), 100 * self.coverage),
                ", ".join(map(repr, missing[:3])),
                "from their spelling in an embedding layer" if model.subwords else "as zeros",
            )
        self.layer_arguments: dict[str, Any] = {
            "input_dim": len(self),
            "output_dim": model.dim,
            "words": words,
            "lowercase": model.vocabulary.lowercase,
            "mask_zero": True,
        }

    def __len__(self) -> int:
        return len(self._rows)

    def __call__(self, table: np.ndarray) -> np.ndarray:
        """A row for each id. Padding and the words that the model lacks get zeros."""
        aligned = table[self._rows]
        aligned[self._rows < 0] = 0
        return aligned


def _words_of(vocabulary: Any) -> Sequence[str]:
    given = vocabulary.get_vocabulary() if hasattr(vocabulary, "get_vocabulary") else vocabulary
    tokens = list(map(str, given))
    if tokens[:FIRST_WORD_ID] != RESERVED_TOKENS or len(tokens) == FIRST_WORD_ID:
        raise HilbertError(
            f"vocabulary must be {RESERVED_TOKENS} and then the words, as an adapted "
            f"TextVectorization gives it, but it starts {tokens[:3]}."
        )
    return tokens[FIRST_WORD_ID:]
