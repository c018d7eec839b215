"""Lining a trained model's rows up with a layer's ids."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import keras
import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, RESERVED_TOKENS
from hilbert_tf.log import logger
from hilbert_tf.model.word_vectors import WordVectors

# The tokens of ids 0, 1, 2, ..., or the layer that has them.
LayerVocabulary: TypeAlias = keras.layers.TextVectorization | Iterable[str]

_NO_ROW = -1


class Alignment:
    """Which of a model's rows each id of a layer gets.

    Args:
        vocabulary: None for the model's own words; or a `TextVectorization` layer, or its
            `get_vocabulary()`, whose ids the layer is to follow.

    Attributes:
        missing: The layer's words that the model lacks, whose ids are `missing_ids`.
        coverage: The share of the layer's words that the model knows.
        layer_arguments: For the constructor of a `WordLayer` with these ids.
    """

    def __init__(self, model: WordVectors, vocabulary: LayerVocabulary | None = None) -> None:
        words = model.words if vocabulary is None else _words_of(vocabulary)
        self._rows = np.full(FIRST_WORD_ID + len(words), _NO_ROW)
        self.missing: list[str] = []
        self.missing_ids: list[int] = []
        for word_id, word in enumerate(words, FIRST_WORD_ID):
            row = model.vocabulary.find(word)
            if row is None:
                self.missing.append(word)
                self.missing_ids.append(word_id)
            else:
                self._rows[word_id] = row
        self.coverage = 1 - len(self.missing) / len(words)
        if self.missing:
            logger.warning(
                "The model knows %d of the vocabulary's %d words (%.1f%%). The others, such as "
                "%s, start %s.",
                len(words) - len(self.missing),
                len(words),
                100 * self.coverage,
                ", ".join(map(repr, self.missing[:3])),
                "from their spelling in an embedding layer" if model.subwords else "as unknown",
            )
        self.layer_arguments: dict[str, Any] = {
            "input_dim": len(self),
            "output_dim": model.dim,
            "words": words,
            "lowercase": model.vocabulary.lowercase,
            "token_rules": model.vocabulary.rules,
            "mask_zero": True,
        }

    def __len__(self) -> int:
        return len(self._rows)

    def __call__(self, table: np.ndarray) -> np.ndarray:
        """A row for each id. Padding and the words that the model lacks get zeros."""
        aligned = table[self._rows]
        aligned[self._rows == _NO_ROW] = 0
        return aligned


def _words_of(vocabulary: LayerVocabulary) -> Sequence[str]:
    given = vocabulary.get_vocabulary() if hasattr(vocabulary, "get_vocabulary") else vocabulary
    tokens = list(map(str, given))
    if tokens[:FIRST_WORD_ID] != RESERVED_TOKENS or len(tokens) == FIRST_WORD_ID:
        raise HilbertError(
            f"vocabulary must be {RESERVED_TOKENS} and then the words, as an adapted "
            f"TextVectorization gives it, but it starts {tokens[:3]}."
        )
    return tokens[FIRST_WORD_ID:]
