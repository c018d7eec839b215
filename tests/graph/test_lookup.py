import itertools
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from hilbert_tf.graph.lookup import WordLookup
from hilbert_tf.text.vocabulary import Vocabulary, normalise

# Final sigma, dotted I, sharp S, Kelvin, marks out of order, Hangul, a title-case digraph.
LETTERS = [
    "Σ",
    "ς",
    "Α",
    "İ",
    "I",
    "ẞ",
    "\u212a",
    "e",
    "É",
    "\u0323",
    "\u0301",
    "한",
    "ǅ",
    "'",
    "\n",
]


@pytest.mark.parametrize("lowercase", [True, False, "turkic"])
def test_the_graph_finds_the_rows_that_python_does(lowercase):
    spellings = [
        "".join(s) for size in (1, 2, 3, 4) for s in itertools.product(LETTERS, repeat=size)
    ]
    words = sorted({normalise(spelling, lowercase) for spelling in spellings})[::2]
    queries = spellings + [unicodedata.normalize("NFD", spelling) for spelling in spellings]
    vocabulary = Vocabulary(words, lowercase)
    expected = [-1 if (row := vocabulary.find(query)) is None else row for query in queries]
    found = WordLookup(words, lowercase)(tf.constant(queries)).numpy().tolist()
    assert [q for q, one, other in zip(queries, found, expected, strict=True) if one != other] == []


ODD = [
    *LETTERS,
    *"🏴\U000e0067iıÎa \u0307\u0302\xad\u200b\u200e\ufe0f\ufeffهക\u0d4d❤👩🏽",
    *"\u200c\u200d" * 3,
    *"’´ﬁſＩ𝐈𝚺ёЕо\u0308\u0640\u064e\u05b8\ufb2aﻻｶﾞ",
]
STRINGS = st.text(st.sampled_from(ODD), max_size=7) | st.text(st.characters(codec="utf-8"))


@pytest.mark.parametrize("lowercase", [True, False, "turkic"])
def test_any_string_is_the_same_word_in_python_and_in_the_graph(lowercase):
    lookup = WordLookup(["a"], lowercase, any_word=True)

    @given(st.lists(STRINGS, min_size=10, max_size=30))
    def check(strings):
        forms = [form.decode() for form in lookup.forms(tf.constant(strings)).numpy()]
        words = [normalise(string, lowercase) for string in strings]
        assert [unicodedata.normalize("NFC", form) for form in forms] == words
        assert [normalise(word, lowercase) for word in words] == words

    check()


def test_bytes_that_are_not_text_are_unknown():
    assert WordLookup(["a"], True)(tf.constant([b"\xff", b"A"])).numpy().tolist() == [-1, 0]
