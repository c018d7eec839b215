"""How often each form of a parsed corpus has each lemma."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hilbert_tf.corpus.formats.conll import Conll, ConllEncoder
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon

PAIRS_AT_ONCE = 1 << 21

_ID_RANGE = 1 << 32  # a pair is coded as its form's id * _ID_RANGE + its lemma's id


class Reading(NamedTuple):
    form: str
    lemma: str
    times: int


class LemmaTally:
    """Reads the forms of the sentences whose lemmas go into a lexicon."""

    def __init__(self, lemmas: Lexicon) -> None:
        self._lemmas = lemmas
        self._forms = Lexicon(lemmas.lowercase, lemmas.rules)
        self._encoder = ConllEncoder(
            self._forms, Lexicon(lowercase=True), lemmas=False, need_heads=False
        )
        self._pairs = np.zeros(0, np.int64)
        self._times = np.zeros(0, np.int64)
        self._waiting: list[np.ndarray] = []

    def add(self, sentences: Conll, lemma_ids: np.ndarray) -> None:
        form_ids, _, _ = self._encoder(sentences)
        is_word = (form_ids != LINE_END) & (lemma_ids != LINE_END)
        self._waiting.append(form_ids[is_word].astype(np.int64) * _ID_RANGE + lemma_ids[is_word])
        if sum(map(len, self._waiting)) >= PAIRS_AT_ONCE:
            self._merge()

    def readings(self) -> Iterator[Reading]:
        self._merge()
        for pair, times in zip(self._pairs.tolist(), self._times.tolist(), strict=True):
            form, lemma = divmod(pair, _ID_RANGE)
            yield Reading(self._forms.types[form], self._lemmas.types[lemma], times)

    def _merge(self) -> None:
        if not self._waiting:
            return
        pairs, times = np.unique(np.concatenate(self._waiting), return_counts=True)
        self._waiting.clear()
        self._pairs, slots = np.unique(np.append(self._pairs, pairs), return_inverse=True)
        self._times = np.bincount(slots, np.append(self._times, times)).astype(np.int64)
