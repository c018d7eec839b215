import itertools
import pickle

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.corpus.docstrings import docstring_paragraphs
from hilbert_tf.corpus.interning import Interner
from hilbert_tf.text import tokenizer
from hilbert_tf.text.splitters import spacy_splitter
from hilbert_tf.text.tokenizer import Tokenizer


def spacy_words(nlp, text):
    return [token.text for token in nlp(text) if not token.is_space]


def test_the_english_shortcut_agrees_with_spacy():
    nlp = spacy.blank("en")
    words = ["cat", "Cat", "NASA", "iPod", "a", "etc", "Mrs", "cannot", "well-read", "e-mail"]
    words += ["X-ray", "one—two", "to-Mrs", "km", "let", "who"]
    marks = ["", ".", ",", ":", ";", '"', ")", "'s"]
    parts = itertools.product(["", "(", '"', '("'], words, marks, marks, ["", '"', "."])
    chunks = ["".join(part) for part in parts]
    assert list(spacy_splitter("en")(chunks)) == [spacy_words(nlp, chunk) for chunk in chunks]


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_real_text_is_counted_as_spacy_splits_it(language):
    lines = list(itertools.islice(docstring_paragraphs(), 400))
    nlp = spacy.blank(language)
    options = {"min_count": 1, "subsample": 0, "context": "right"}
    ours = ht.count(lines, language=language, **options)
    theirs = ht.count([spacy_words(nlp, line) for line in lines], **options)
    assert len(ours.words) > 1000
    assert ours.words == theirs.words
    assert (ours.matrix() != theirs.matrix()).nnz == 0


def test_junk_is_kept_whole():
    junk = "a.b-" * 100_000
    assert list(spacy_splitter("en")([junk])) == [[junk]]


def test_an_unknown_language_is_named():
    with pytest.raises(ht.HilbertError, match="--language=english"):
        ht.count(["some text"], language="english")


@given(st.lists(st.lists(st.text("abé", max_size=7), max_size=400), max_size=4))
def test_the_interner_numbers_strings_as_a_dict_does(batches):
    interner, expected, seen = Interner(), {}, []
    for batch in batches:
        ends = np.cumsum([0] + [len(text.encode()) for text in batch])
        data = np.frombuffer("".join(batch).encode(), np.uint8)
        ids, new = interner.intern(data, ends[:-1], ends[1:])
        seen += new
        assert ids.tolist() == [expected.setdefault(text, len(expected)) for text in batch]
    assert seen == list(expected)


def test_docstrings_are_read_without_importing(tmp_path):
    (tmp_path / "bomb.py").write_text(
        '"""Blows up when it is imported."""\nraise SystemExit\n'
        'QUERY = """select all of the rows"""\n'
        'def f():\n    """Adds two numbers\n    and returns them.\n\n    >>> f(1, 2) + 3\n    """\n'
        'def g():\n    """Blows up when it is imported."""\n'
    )
    assert list(docstring_paragraphs([tmp_path])) == [
        "Blows up when it is imported.",
        "Adds two numbers and returns them.",
    ]


@given(st.lists(st.text("aB.'é\u0301\ufeff\ud800 \t\xa0", max_size=12), max_size=6))
def test_texts_are_split_as_a_corpus_is(monkeypatch, texts):
    monkeypatch.setattr(tokenizer, "CACHED_CHUNKS", 3)
    texts = ["Can't top-up.", *texts]
    counts = ht.count(iter(texts), min_count=1, keep_tokens=True)
    ours = Tokenizer.from_options(counts.stored_options)
    counted = [[counts.words[rank] for rank in line] for line in counts.tokens]
    assert list(filter(None, map(ours, texts))) == counted
    assert pickle.loads(pickle.dumps(ours)).split(texts) == ours.split(texts)


def test_the_longest_phrase_from_the_left_is_joined():
    ours = Tokenizer("whitespace", phrases={"a b", "b c", "a b c d"})
    assert ours("A b c x a b c d b c a") == ["a b", "c", "x", "a b c d", "b c", "a"]
