import itertools
import unicodedata

import pytest
import tensorflow as tf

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


@pytest.mark.parametrize("lowercase", [True, False])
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


def test_bytes_that_are_not_text_are_unknown():
    assert WordLookup(["a"], True)(tf.constant([b"\xff", b"A"])).numpy().tolist() == [-1, 0]
