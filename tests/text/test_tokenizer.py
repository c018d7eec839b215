import itertools
import pickle
import re

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.lang import char_classes

import hilbert_tf as ht
from hilbert_tf.corpus import sources, text_encoder, token_store
from hilbert_tf.corpus.docstrings import docstring_paragraphs
from hilbert_tf.corpus.interning import Interner
from hilbert_tf.text import tokenizer
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.ungluing import unglued, with_plain_marks
from hilbert_tf.text.vocabulary import Vocabulary


def spacy_words(nlp, text):
    prepared = unglued(with_plain_marks("\n".join([*text.split(), ""]))).split()
    return [token.text for token in nlp(" ".join(prepared)) if not token.is_space]


@pytest.fixture(scope="module")
def blank():
    return spacy.blank("en")


def test_splitting_by_shape_agrees_with_spacy(blank):
    words = ["cat", "Cat", "NASA", "iPod", "a", "etc", "Mrs", "cannot", "well-read", "e-mail"]
    words += ["X-ray", "one—two", "to-Mrs", "5km", "12kg", "21°C", "21°Q", "US$3", "UK$3", "10am"]
    words += ["13am", "1998", "a.co/b-c", "a.Co/b-c", "8.8.8.8/b-c", "10.8.8.8/b-c", "café", "Qq"]
    words += ["5км", "x5µm", "é_", "é©é", "Ⓐé", "a@é.co/b-c", "茶.茶"]
    marks = ["", ".", ",", ":", '"', ")", "'s"]
    chunks = list(map("".join, itertools.product(["", "(", '("'], words, marks, marks)))
    chunks += [f"{a}{case}{b}" for case in blank.tokenizer.rules for a, b in ("()", "z.", "7-")]
    chunks = [chunk for chunk in chunks if chunk.split() == [chunk]]
    assert Tokenizer(lowercase=False).split(chunks) == [spacy_words(blank, c) for c in chunks]


@given(st.lists(st.text("amksqzCUS01348é°.,-:/'()$+<", min_size=1, max_size=9), max_size=50))
def test_any_chunk_is_split_as_by_spacy(blank, chunks):
    assert Tokenizer(lowercase=False).split(chunks) == [spacy_words(blank, c) for c in chunks]


def test_no_symbol_that_spacy_splits_off_is_a_letter_or_a_digit():
    every_character = "".join(map(chr, range(0x20000)))
    symbols = re.findall("|".join(char_classes.LIST_ICONS), every_character)
    assert symbols
    assert not any(map(str.isalnum, symbols))


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "de"])
def test_new_processes_split_as_this_one_does(monkeypatch, language):
    lines = list(itertools.islice(docstring_paragraphs(), 200))
    here = ht.count(lines, language=language, workers=1)
    monkeypatch.setattr(text_encoder, "SMALL_CORPUS", 1)
    monkeypatch.setattr(sources, "ITEMS_A_PIECE", 3)
    monkeypatch.setattr(token_store, "MANY_TOKENS", 1)
    assert ht.count(lines, language=language, workers=2).digest == here.digest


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
    assert Tokenizer()(f"(a) {junk} b.") == ["(", "a", ")", junk, "b."]


def test_an_unknown_language_is_named():
    with pytest.raises(ht.HilbertError, match="--language=english"):
        ht.count(["some text"], language="english")


@given(st.lists(st.lists(st.text("abé", max_size=13), max_size=400), max_size=4))
def test_the_interner_numbers_strings_as_a_dict_does(batches):
    interner, expected, seen = Interner(), {"": 0}, [""]
    for batch in batches:
        ends = np.cumsum([0] + [len(text.encode()) for text in batch])
        ids, new = interner.intern("".join(batch).encode(), np.stack([ends[:-1], ends[1:]], 1))
        seen += new.split()
        assert ids.tolist() == [expected.setdefault(text, len(expected)) for text in batch]
    assert seen == list(expected)


def test_the_interner_keeps_its_ids_as_it_grows():
    text = b"".join(b"%300d" % (n % 3000) for n in range(6000))
    spans = 300 * np.stack([np.arange(6000), np.arange(1, 6001)], 1)
    assert Interner().intern(text, spans)[0].tolist() == [*range(1, 3001)] * 2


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


def test_a_word_that_was_stored_decomposed_is_found():
    assert Vocabulary(["a", "cafe\u0301"], lowercase=True).find("Caf\u00e9") == 1
