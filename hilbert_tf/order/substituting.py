"""Words that can stand in for a word where it is used: they are like it, and fit its place."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_lengths, unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.order.blanks import PRIOR, REPEAT, TOPIC, Blanks
from hilbert_tf.order.filling import (
    Ranked,
    best_words,
    candidate_logits,
    known_row,
    vocabulary_logits,
)
from hilbert_tf.order.reading import Batch, Gap, as_batch, passages_of, words_of
from hilbert_tf.text.values import Text, as_text, as_word, is_id, listed_words, plain

# What the blank's logit counts for beside the cosine, and what becomes of its terms.
FIT_SHARE = 0.03
TERM_SHARES = {PRIOR: 0.5, TOPIC: 1.0, REPEAT: 0.0}


class Use(NamedTuple):
    """A word in its text."""

    word: str
    gap: Gap


def uses_in(
    model: ScoredVectors, given: object, word: object, at: object
) -> tuple[list[Use], bool]:
    """The uses that the arguments of `Embeddings.substitutes` name, and whether it is just one."""
    if (word is None) == (at is None):
        raise HilbertError("Name the word to replace with either word= or at=, its place from 0.")
    batch = as_batch(given)
    if word is not None:
        words = _for_each(listed_words(word), as_word(word) is not None, batch)
        texts = words_of(model, batch.texts)
        return list(map(_first_use, texts, words, words_of(model, words))), batch.is_single

    places = plain(at)
    are_tokens = all(isinstance(text, str) for text in batch.texts) and not batch.is_single
    if is_id(places) and are_tokens:
        batch = Batch([as_text(batch.texts, "The text")], is_single=True)
    is_one = not isinstance(places, Iterable)
    places = _for_each([places] if is_one else list(places), is_one, batch)
    texts = [model.tokenize(text) if isinstance(text, str) else text for text in batch.texts]
    return list(map(_use_at, texts, places)), batch.is_single


def substitutes(
    model: ScoredVectors,
    blanks: Blanks,
    uses: Sequence[Use],
    *,
    candidates: list[list[str]] | None,
    topn: int | None,
) -> list[Ranked]:
    """See `Embeddings.substitutes`."""
    passages = passages_of(model, [use.gap for use in uses])
    weights = FIT_SHARE * blanks.weights(passages, by_order=True)
    for term, share in TERM_SHARES.items():
        weights[:, term] *= share
    targets = _directions(model, [use.word for use in uses])

    results = []
    if candidates is None:
        lengths = row_lengths(model.word_vectors)[:, 0]
        rows = vocabulary_logits(blanks, passages, weights)
        for use, target, fits in zip(uses, targets, rows, strict=True):
            itself = {known_row(model, use.word), *model.twins} - {None}
            scores = model.word_vectors @ target / lengths + fits
            results.append(best_words(model.words, scores, topn, itself))
        return results
    for target, passage, weight, words in zip(targets, passages, weights, candidates, strict=True):
        fits = candidate_logits(model, blanks, passage, weight, words)
        results.append(best_words(words, _directions(model, words) @ target + fits, topn))
    return results


def _directions(model: ScoredVectors, words: Sequence[str]) -> np.ndarray:
    """Unit vectors, with zeros for a word that has none."""
    vectors = np.zeros((len(words), model.dim), np.float32)
    for place, word in enumerate(words):
        row = known_row(model, word)
        if row is not None:
            vectors[place] = model.word_vectors[row]
        elif model.subwords:
            vectors[place] = model[word]
    return unit(vectors)


def _for_each(values: list, is_shared: bool, batch: Batch) -> list:
    if is_shared:
        return values * len(batch.texts)
    if len(values) != len(batch.texts):
        raise HilbertError(
            f"Got {len(values)} words or places for {len(batch.texts)} texts. Give one, or one "
            "for each text."
        )
    return values


def _first_use(text: list[str], word: str, tokens: list[str]) -> Use:
    for start in range(len(text)):
        if tokens and text[start : start + len(tokens)] == tokens:
            return Use(word, Gap(text[:start], text[start + len(tokens) :]))
    raise HilbertError(
        f"{word!r} is not a word of {' '.join(text)!r:.80}. Give it as the text has it. For a "
        "list of tokens, give its place with at=."
    )


def _use_at(tokens: Text, place: int) -> Use:
    if not is_id(place) or not 0 <= place < len(tokens):
        raise HilbertError(
            f"at must be the place of a token, from 0 to {len(tokens) - 1}, but got {place!r}."
        )
    return Use(tokens[place], Gap(tokens[:place], tokens[place + 1 :]))
