"""Words to rows inside a TensorFlow graph, with the same answers as `Vocabulary`.

TensorFlow has no Unicode normalisation, and its lower-casing is not Python's. Composing (NFC) is
hard to express in ops, but decomposing (NFD) is a table and a sort. Two words have the same NFC
exactly when they have the same NFD, so both the vocabulary and the input are decomposed.
"""

import functools
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from hilbert_tf.text.normal_form import (
    DOTLESS,
    DOTTED,
    FIRST_RULES,
    LATEST_RULES,
    LONGEST_FORM,
    UNACCENTED,
    UNVOWELLED,
    VISIBLE,
    Case,
    decomposed,
    normalise,
    plain_letters,
)
from hilbert_tf.text.rewriting import Rewrite, twice

UNKNOWN = -1
STRINGS = tf.TensorSpec([None], tf.string)

_CASED = r"\p{Lu}\p{Ll}\p{Lt}"
_CASELESS = r"\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}'.:^`·‘’"
# The one letter whose lower case depends on its neighbours.
_FINAL_SIGMA = Rewrite(
    f"([{_CASED}][{_CASELESS}]*)Σ([{_CASELESS}]*(?:$|[^{_CASED}{_CASELESS}]))", r"\1ς\2"
)
_LAST_MAPPED = 0x2FFFF  # no later character has a case or a decomposition
_PAST_EVERY_LETTER = 2**31 - 1
_RANKS = 256  # of combining marks. A character is coded as its code point * _RANKS + its rank.
_NO_CODE = -1


class WordLookup(tf.Module):
    """Maps a string tensor to int32 rows of the same shape; UNKNOWN for a word not in `words`.

    Args:
        any_word: Whether `forms` must be right for words that are not in `words` too.
        rules: The version of the rules of the normal form.

    Attributes:
        phrase_lengths: The numbers of tokens that its words of several tokens have.
    """

    def __init__(
        self,
        words: Sequence[str],
        lowercase: Case,
        any_word: bool = False,
        rules: int = LATEST_RULES,
    ) -> None:
        super().__init__(name="word_lookup")
        self._lowercase = lowercase
        self._rules = rules
        form_rows, exact_rows = _rows_of(words, lowercase, rules)
        self.phrase_lengths = tuple(sorted({form.count(" ") + 1 for form in form_rows} - {1}))

        changes = _changes(bool(lowercase), rules)
        letters, forms = _coded_changes(bool(lowercase), rules)
        if not any_word:
            # A letter matters only if it can turn into those of some word. Marks may be dropped.
            alphabet = set().union(*form_rows, filter(unicodedata.combining, changes))
            matters = [*(alphabet >= set(form) for form in changes.values()), True]
            letters = letters[matters]
            forms = forms[matters]
        with tf.init_scope():
            self._letters = tf.constant(letters)
            self._forms = tf.constant(forms)
            self._rows = _row_table(form_rows)
            self._exact_rows = _row_table(exact_rows) if exact_rows else None

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        return self.rows(self.forms(words), words)

    def forms(self, words: tf.Tensor) -> tf.Tensor:
        """Each word as `decomposed` gives it."""
        decompose = _decomposer(self._lowercase, self._rules)
        flat = decompose(tf.reshape(words, [-1]), self._letters, self._forms)
        return tf.ensure_shape(tf.reshape(flat, tf.shape(words)), words.shape)

    def rows(self, forms: tf.Tensor, words: tf.Tensor | None = None) -> tf.Tensor:
        """Given the `words` too, one spelt exactly as in the vocabulary gets its own row."""
        rows = self._rows.lookup(forms)
        if words is not None and self._exact_rows is not None:
            exact = self._exact_rows.lookup(words)
            rows = tf.where(exact == UNKNOWN, rows, exact)
        return tf.cast(rows, tf.int32)


def rewritten(strings: tf.Tensor, rewrites: list[Rewrite]) -> tf.Tensor:
    for rewrite in rewrites:
        strings = tf.strings.regex_replace(strings, rewrite.pattern, rewrite.replacement)
    return strings


def _rows_of(
    words: Sequence[str], lowercase: Case, rules: int
) -> tuple[dict[str, int], dict[str, int]]:
    """The row of each form; and of each word that shares its form with another, or has none."""
    form_rows: dict[str, int] = {}
    exact_rows: dict[str, int] = {}
    for row, word in enumerate(words):
        form = decomposed(word, lowercase, rules)
        earlier = form_rows.setdefault(form, row)
        if earlier != row or not form:
            exact_rows[words[earlier]] = earlier
            exact_rows[word] = row
            if word == normalise(word, lowercase, rules):
                form_rows[form] = row
    form_rows[""] = UNKNOWN
    return form_rows, exact_rows


def _row_table(rows: dict[str, int]) -> tf.lookup.StaticHashTable:
    """Not StringLookup, which corrupts words that hold a line end."""
    pairs = tf.lookup.KeyValueTensorInitializer(
        list(rows), list(rows.values()), tf.string, tf.int64
    )
    return tf.lookup.StaticHashTable(pairs, UNKNOWN)


@functools.cache
def _coded_changes(lowercase: bool, rules: int) -> tuple[np.ndarray, np.ndarray]:
    """The code points of `_changes` and their forms, with one more that stands after them all."""
    changes = _changes(lowercase, rules)
    letters = [*map(ord, changes), _PAST_EVERY_LETTER]
    forms = [*map(_coded, changes.values()), _coded("")]
    return np.array(letters, np.int32), np.array(forms, np.int32)


def _coded(form: str) -> list[int]:
    codes = [ord(letter) * _RANKS + unicodedata.combining(letter) for letter in form]
    return codes + [_NO_CODE] * (LONGEST_FORM - len(codes))


@functools.cache
def _decomposer(lowercase: Case, rules: int) -> Callable[..., tf.Tensor]:
    """One trace serves every vocabulary in the process, and every signature of a SavedModel."""
    before = list(VISIBLE)
    after = []
    if lowercase == "turkic":
        before += DOTLESS
        after += DOTTED
    if lowercase:
        before += twice([_FINAL_SIGMA])
    if rules > FIRST_RULES:
        before = UNVOWELLED + before
        after = UNACCENTED + after

    def forms_of(words: tf.Tensor, letters: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
        distinct, slots = tf.unique(words)
        mapped = _mapped(rewritten(distinct, before), letters, forms)
        return tf.gather(rewritten(mapped, after), slots)

    letters = tf.TensorSpec([None], tf.int32)
    forms = tf.TensorSpec([None, LONGEST_FORM], tf.int32)
    return tf.function(forms_of, input_signature=[STRINGS, letters, forms], autograph=False)


def _mapped(words: tf.Tensor, letters: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
    """`letters` are the sorted code points that change, and `forms` what each turns into."""
    points = tf.strings.unicode_decode(words, "UTF-8")
    at = tf.searchsorted(letters, points.values)
    changes = tf.gather(letters, at) == points.values
    padding = [[0, 0], [0, LONGEST_FORM - 1]]
    unchanged = tf.pad(points.values[:, None] * _RANKS, padding, constant_values=_NO_CODE)
    padded = tf.where(changes[:, None], tf.gather(forms, at), unchanged)
    filled = tf.where(padded != _NO_CODE)
    codes = tf.gather_nd(padded, filled)
    owners = tf.gather(points.value_rowids(), filled[:, 0])

    # Canonical order: within a word, each run of combining marks is sorted by rank.
    ranks = tf.cast(codes % _RANKS, tf.int64)
    runs = tf.cumsum(tf.cast(ranks == 0, tf.int64)) + owners
    ordered = tf.gather(codes // _RANKS, tf.argsort(runs * _RANKS + ranks, stable=True))
    ragged = tf.RaggedTensor.from_value_rowids(ordered, owners, points.nrows(), validate=False)
    return tf.strings.unicode_encode(ragged, "UTF-8")


@functools.cache
def _changes(lowercase: bool, rules: int) -> dict[str, str]:
    """The form of each character that has another, or that may be moved."""
    letters = [chr(point) for point in range(1, _LAST_MAPPED + 1)]
    text = "\0".join(letters)  # all at once, which is much faster
    if lowercase:
        text = text.lower()
    if rules > FIRST_RULES:
        text = plain_letters(text, lowercase)
    forms = unicodedata.normalize("NFD", text).split("\0")
    return {
        letter: form
        for letter, form in zip(letters, forms, strict=True)
        if form != letter or unicodedata.combining(letter)
    }
