"""Words to rows inside a TensorFlow graph, with the same answers as `Vocabulary`.

TensorFlow has no Unicode normalisation, and its lower-casing is not Python's. Composing (NFC) is
hard to express in ops, but decomposing (NFD) is a table and a sort. Two words have the same NFC
exactly when they have the same NFD, so both the vocabulary and the input are decomposed.
"""

import functools
import unicodedata
from collections.abc import Callable, Sequence

import tensorflow as tf

from hilbert_tf.text.normal_form import DOTLESS, DOTTED, VISIBLE, Case, Rules, decomposed, normalise

UNKNOWN = -1
STRINGS = tf.TensorSpec([None], tf.string)

_CASED = r"\p{Lu}\p{Ll}\p{Lt}"
_CASELESS = r"\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}'.:^`·‘’"
# The one letter whose lower case depends on its neighbours.
_FINAL_SIGMA = f"([{_CASED}][{_CASELESS}]*)Σ([{_CASELESS}]*(?:$|[^{_CASED}{_CASELESS}]))"
_LAST_MAPPED = 0x2FFFF  # no later character has a case or a decomposition
_LONGEST_FORM = 4
_RANKS = 256  # of combining marks. A character is coded as its code point * _RANKS + its rank.


class WordLookup(tf.Module):
    """Maps a string tensor to int32 rows of the same shape; UNKNOWN for a word not in `words`.

    Args:
        any_word: Whether `forms` must be right for words that are not in `words` too.
    """

    def __init__(self, words: Sequence[str], lowercase: Case, any_word: bool = False) -> None:
        super().__init__(name="word_lookup")
        rows: dict[str, int] = {}
        shadowed: dict[str, int] = {}  # by another word of the same form, or with no form
        for row, word in enumerate(words):
            first = rows.setdefault(form := decomposed(word, lowercase), row)
            if first != row or not form:
                shadowed |= {words[first]: first, word: row}
                rows[form] = row if word == normalise(word, lowercase) else first
        rows[""] = UNKNOWN
        # A character matters only if it can turn into letters that some word has.
        alphabet = set().union(*rows, "\u0307")  # the dot of İ, which may yet be dropped
        changes = {
            ord(letter): [ord(c) * _RANKS + unicodedata.combining(c) for c in form]
            for letter, form in _changes(bool(lowercase)).items()
            if any_word or alphabet.issuperset(form)
        }
        forms = [(form + [-1] * _LONGEST_FORM)[:_LONGEST_FORM] for form in [*changes.values(), []]]
        self._lowercase = lowercase
        self.phrase_lengths = tuple(sorted({form.count(" ") + 1 for form in rows} - {1}))
        with tf.init_scope():
            self._letters, self._forms = tf.constant([*changes, 2**31 - 1]), tf.constant(forms)
            self._rows, self._shadowed = _table(rows), _table(shadowed) if shadowed else None

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        return self.rows(self.forms(words), words)

    def forms(self, words: tf.Tensor) -> tf.Tensor:
        """Each word as `decomposed` gives it."""
        flat = _decomposer(self._lowercase)(tf.reshape(words, [-1]), self._letters, self._forms)
        return tf.ensure_shape(tf.reshape(flat, tf.shape(words)), words.shape)

    def rows(self, forms: tf.Tensor, words: tf.Tensor | None = None) -> tf.Tensor:
        """Given the `words` too, one spelt exactly as in the vocabulary gets its own row."""
        rows = self._rows.lookup(forms)
        if words is not None and self._shadowed is not None:
            rows = tf.where((exact := self._shadowed.lookup(words)) == UNKNOWN, rows, exact)
        return tf.cast(rows, tf.int32)


def rewritten(strings: tf.Tensor, rules: Rules) -> tf.Tensor:
    for pattern, rewrite in rules:
        strings = tf.strings.regex_replace(strings, pattern, rewrite)
    return strings


def _table(rows: dict[str, int]) -> tf.lookup.StaticHashTable:
    """Not StringLookup, which corrupts words that hold a line end."""
    pairs = tf.lookup.KeyValueTensorInitializer(
        list(rows), list(rows.values()), tf.string, tf.int64
    )
    return tf.lookup.StaticHashTable(pairs, UNKNOWN)


@functools.cache
def _decomposer(lowercase: Case) -> Callable[..., tf.Tensor]:
    """One trace serves every vocabulary in the process, and every signature of a SavedModel."""
    turkic = lowercase == "turkic"
    sigma = [(_FINAL_SIGMA, r"\1ς\2")] * 2  # neighbouring matches can overlap

    def forms_of(words: tf.Tensor, letters: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
        words, slots = tf.unique(words)
        words = rewritten(words, VISIBLE + DOTLESS * turkic + sigma * bool(lowercase))
        return tf.gather(rewritten(_mapped(words, letters, forms), DOTTED * turkic), slots)

    tables = tf.TensorSpec([None], tf.int32), tf.TensorSpec([None, _LONGEST_FORM], tf.int32)
    return tf.function(forms_of, input_signature=[STRINGS, *tables], autograph=False)


def _mapped(words: tf.Tensor, letters: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
    """`letters` are the sorted code points that change, and `forms` what each turns into."""
    points = tf.strings.unicode_decode(words, "UTF-8")
    at = tf.searchsorted(letters, points.values)
    same = tf.pad(points.values[:, None] * _RANKS, [[0, 0], [0, _LONGEST_FORM - 1]], "CONSTANT", -1)
    coded = tf.where((tf.gather(letters, at) == points.values)[:, None], tf.gather(forms, at), same)
    filled = tf.where(coded >= 0)
    coded, owners = tf.gather_nd(coded, filled), tf.gather(points.value_rowids(), filled[:, 0])

    # Canonical order: within a word, each run of combining marks is sorted by rank.
    ranks = tf.cast(coded % _RANKS, tf.int64)
    runs = tf.cumsum(tf.cast(ranks == 0, tf.int64)) + owners
    ordered = tf.gather(coded // _RANKS, tf.argsort(runs * _RANKS + ranks, stable=True))
    ragged = tf.RaggedTensor.from_value_rowids(ordered, owners, points.nrows(), validate=False)
    return tf.strings.unicode_encode(ragged, "UTF-8")


@functools.cache
def _changes(lowercase: bool) -> dict[str, str]:
    """The form of each character that has another, or that may be moved."""
    return {
        letter: form
        for letter in map(chr, range(_LAST_MAPPED + 1))
        if (form := unicodedata.normalize("NFD", letter.lower() if lowercase else letter)) != letter
        or unicodedata.combining(letter)
    }
