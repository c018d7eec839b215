"""Words to rows inside a TensorFlow graph, with the same answers as `Vocabulary`.

TensorFlow has no Unicode normalisation, and its lower-casing is not Python's. Composing (NFC) is
hard to express in ops, but decomposing (NFD) is a table and a sort. Two words have the same NFC
exactly when they have the same NFD, so both the vocabulary and the input are decomposed.
"""

import functools
import unicodedata
from collections.abc import Sequence

import tensorflow as tf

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

    def __init__(self, words: Sequence[str], lowercase: bool, any_word: bool = False) -> None:
        super().__init__(name="word_lookup")
        rows: dict[str, int] = {}
        for row, word in enumerate(words):
            rows.setdefault(_form(word, lowercase), row)
        # A character matters only if it can turn into letters that some word has.
        alphabet = set().union(*rows)
        changes = {
            ord(letter): [ord(c) * _RANKS + unicodedata.combining(c) for c in form]
            for letter, form in _changes(lowercase).items()
            if any_word or alphabet.issuperset(form)
        }
        forms = [(form + [-1] * _LONGEST_FORM)[:_LONGEST_FORM] for form in [*changes.values(), []]]
        self._lowercase = lowercase
        self.phrase_lengths = tuple(sorted({form.count(" ") + 1 for form in rows} - {1}))
        with tf.init_scope():
            self._letters, self._forms = tf.constant([*changes, 2**31 - 1]), tf.constant(forms)
            # Not StringLookup, which corrupts words that hold a line end.
            self._rows = tf.lookup.StaticHashTable(
                tf.lookup.KeyValueTensorInitializer(
                    list(rows), list(rows.values()), tf.string, tf.int64
                ),
                UNKNOWN,
            )

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        return self.rows(self.forms(words))

    def forms(self, words: tf.Tensor) -> tf.Tensor:
        """Each word decomposed, and in lower case if need be."""
        flat = _decomposed(tf.reshape(words, [-1]), self._lowercase, self._letters, self._forms)
        return tf.ensure_shape(tf.reshape(flat, tf.shape(words)), words.shape)

    def rows(self, forms: tf.Tensor) -> tf.Tensor:
        return tf.cast(self._rows.lookup(forms), tf.int32)


# One trace serves every vocabulary in the process, and every signature of a SavedModel.
@tf.function(
    input_signature=[
        STRINGS,
        tf.TensorSpec([], tf.bool),
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None, _LONGEST_FORM], tf.int32),
    ],
    autograph=False,
)
def _decomposed(
    words: tf.Tensor, lowercase: tf.Tensor, letters: tf.Tensor, forms: tf.Tensor
) -> tf.Tensor:
    """`letters` are the sorted code points that change, and `forms` what each turns into."""
    words, slots = tf.unique(words)
    lowered = words
    for _ in range(2):  # neighbouring matches can overlap
        lowered = tf.strings.regex_replace(lowered, _FINAL_SIGMA, r"\1ς\2")
    points = tf.strings.unicode_decode(tf.where(lowercase, lowered, words), "UTF-8")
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
    return tf.gather(tf.strings.unicode_encode(ragged, "UTF-8"), slots)


def _form(word: str, lowercase: bool) -> str:
    return unicodedata.normalize("NFD", word.lower() if lowercase else word)


@functools.cache
def _changes(lowercase: bool) -> dict[str, str]:
    """The form of each character that has another, or that may be moved."""
    return {
        letter: form
        for letter in map(chr, range(_LAST_MAPPED + 1))
        if (form := _form(letter, lowercase)) != letter or unicodedata.combining(letter)
    }
