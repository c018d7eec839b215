"""Words that can stand in for a word where it is used: they are like it, and fit its place."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths, unit
from hilbert_tf.counts.codes import FIRST_WORD
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.order.blanks import PRIOR, REPEAT, TOPIC, Blanks
from hilbert_tf.order.filling import (
    CELLS_AT_ONCE,
    Ranked,
    best_words,
    candidate_logits,
    known_rows,
    vocabulary_logits,
)
from hilbert_tf.order.reading import Batch, Gap, as_batch, passages_of, words_of
from hilbert_tf.text.values import Text, as_text, as_word, is_id, listed_words, plain

# What the blank's logit counts for beside the cosine. Given candidates are all like the word in
# some sense, so there it may count for more than among the whole vocabulary.
FIT_SHARE = 0.03
CANDIDATES_FIT_SHARE = 0.065
# Of the weights that fill a blank. The topic is what tells the word's senses apart.
TERM_SHARES = {PRIOR: 0.15, TOPIC: 3.0, REPEAT: 0.0}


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
    fit_share = FIT_SHARE if candidates is None else CANDIDATES_FIT_SHARE
    weights = fit_share * blanks.weights(passages, by_order=True)
    for term, share in TERM_SHARES.items():
        weights[:, term] *= share
    targets = _directions(model, [use.word for use in uses])

    results = []
    if candidates is None:
        rows = vocabulary_logits(blanks, passages, weights)
        cosines = _cosines(model, targets)
        for use, passage, likeness, fits in zip(uses, passages, cosines, rows, strict=True):
            left_out = {*model.twins, *(passage[passage >= FIRST_WORD] - FIRST_WORD).tolist()}
            left_out.update(known_rows(model, use.word))
            results.append(best_words(model.words, likeness + fits, topn, left_out))
        return results
    for target, passage, weight, words in zip(targets, passages, weights, candidates, strict=True):
        fits = candidate_logits(model, blanks, passage, weight, words)
        results.append(best_words(words, _directions(model, words) @ target + fits, topn))
    return results


def _cosines(model: ScoredVectors, directions: np.ndarray) -> Iterator[np.ndarray]:
    """Those of every word, with each direction in turn."""
    lengths = row_lengths(model.word_vectors)[:, 0]
    for block in row_blocks(len(directions), max(1, CELLS_AT_ONCE // len(model))):
        yield from directions[block] @ model.word_vectors.T / lengths


def _directions(model: ScoredVectors, words: Sequence[str]) -> np.ndarray:
    """Unit vectors, with zeros for a word that has none."""
    vectors = np.zeros((len(words), model.dim), np.float32)
    for place, word in enumerate(words):
        rows = known_rows(model, word)
        if rows:
            vectors[place] = unit(model.word_vectors[rows]).sum(axis=0)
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
