"""From what a caller gives, texts or lists of tokens, to codes and passages."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.codes import EDGE, FIRST_WORD, OTHER, REACH
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.text.elision import FINAL_ELISION, WITH_STAND_IN, elides
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import Text, as_text, as_word, is_id, listed_words, plain

BLANK = re.compile("_{3,}")


class Gap(NamedTuple):
    """What stands on either side of a blank."""

    before: Text
    after: Text


class Batch(NamedTuple):
    """`is_single` if one text was given, so that one result is wanted."""

    texts: list[Text]
    is_single: bool


def as_batch(given: object) -> Batch:
    """One text, or a list of texts and token lists. A list of integer ids can only be one text."""
    value = plain(given)
    if isinstance(value, str):
        return Batch([value], is_single=True)
    if isinstance(value, Mapping) or not isinstance(value, Iterable) or hasattr(value, "columns"):
        raise HilbertError(f"Give a text, or a list of texts, but not {value!r:.60}.")
    items = list(value)
    if items and all(map(is_id, items)):
        return Batch([as_text(items, "The text")], is_single=True)
    texts = [as_text(item, f"Text {number}") for number, item in enumerate(items)]
    return Batch(texts, is_single=False)


def with_blanks(given: object) -> Batch:
    """The same. Strings among which only one holds a blank, and nothing else, are tokens."""
    batch = as_batch(given)
    strings = [text for text in batch.texts if isinstance(text, str)]
    marked = list(filter(BLANK.search, strings))
    if len(strings) == len(batch.texts) > 1 and len(marked) == 1 and BLANK.fullmatch(marked[0]):
        return Batch([strings], is_single=True)
    return batch


def candidate_lists(candidates: object, texts: int) -> list[list[str]] | None:
    """For each text, its distinct candidates: from one list for all, or from a list for each."""
    if candidates is None:
        return None
    given = plain(candidates)
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if all(as_word(item) is not None for item in items):
        items = [items] * texts
    elif len(items) != texts:
        raise HilbertError(
            f"Got {len(items)} lists of candidates for {texts} texts. Give one list of words, or "
            "a list for each text."
        )
    return [list(dict.fromkeys(listed_words(item))) for item in items]


def at_blank(text: Text) -> Gap:
    """Cuts a text at its ___."""
    if isinstance(text, str):
        sides: list[Text] = list(BLANK.split(text))
    else:
        places = [place for place, token in enumerate(text) if BLANK.fullmatch(token)]
        bounds = zip([-1, *places], [*places, len(text)], strict=True)
        sides = [text[start + 1 : end] for start, end in bounds]
    if len(sides) != 2:
        raise HilbertError(
            f"A text needs one blank, written ___, but {text!r:.80} has {len(sides) - 1}."
        )
    return Gap(*sides)


def words_of(model: ScoredVectors, texts: Sequence[Text]) -> list[list[str]]:
    """Each text as the corpus would have given it. Tokens are not split again."""
    tokenizer = model.tokenizer
    split = iter(_split(tokenizer, [text for text in texts if isinstance(text, str)]))
    has_phrases = model.metadata["counts"].get("phrases") or "transforms" in model.metadata

    def of_tokens(tokens: list[str]) -> list[str]:
        words = tokenizer.lemmatised(list(filter(None, map(model.vocabulary.normalise, tokens))))
        return tokenizer.join(words) if has_phrases else words

    return [next(split) if isinstance(text, str) else of_tokens(text) for text in texts]


def _split(tokenizer: Tokenizer, fragments: list[str]) -> Iterable[list[str]]:
    """A fragment may stop after an elided word, as "Il a perdu l'" does."""
    if not elides(tokenizer.kind, tokenizer.language):
        return tokenizer.split(fragments)
    completed = [re.sub(FINAL_ELISION, WITH_STAND_IN, fragment) for fragment in fragments]
    return (
        words if text == fragment else words[:-1]
        for words, text, fragment in zip(
            tokenizer.split(completed), completed, fragments, strict=True
        )
    )


def codes_of(model: ScoredVectors, words: Iterable[str]) -> list[int]:
    """For words in their normal form."""
    index = model.vocabulary.index
    return [index.get(word, OTHER - FIRST_WORD) + FIRST_WORD for word in words]


def passages_of(model: ScoredVectors, gaps: Sequence[Gap]) -> np.ndarray:
    """[gaps, 2 * REACH + 1], as `Blanks` takes them."""
    passages = np.full((len(gaps), 2 * REACH + 1), EDGE)
    befores = words_of(model, [gap.before for gap in gaps])
    afters = words_of(model, [gap.after for gap in gaps])
    for passage, before, after in zip(passages, befores, afters, strict=True):
        near = codes_of(model, before[-REACH:])
        passage[REACH - len(near) : REACH] = near
        near = codes_of(model, after[:REACH])
        passage[REACH + 1 : REACH + 1 + len(near)] = near
    return passages
