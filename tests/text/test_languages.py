import sys

import numpy as np
import pytest
import spacy

import hilbert_tf as ht
from hilbert_tf.text import splitters
from hilbert_tf.text.tokenizer import Tokenizer

ALL = {"min_count": 1, "subsample": 0}


@pytest.mark.parametrize("language", ["es", "ru", "gd"])
def test_special_cases_with_a_space_are_split_as_by_spacy(language):
    nlp = spacy.blank(language)
    cases = [case for case in nlp.tokenizer.rules if len(case.split()) > 1]
    lines = [f"a {a}{case}{b} b" for case in cases for a, b in [("", ""), "()", "x,", ("", "x")]]
    lines += cases
    split = [[token.text for token in nlp(line)] for line in lines]
    assert any(" " in token for tokens in split for token in tokens)
    counts = ht.count(lines, language=language, lowercase=False, keep_tokens=True, **ALL)
    assert counts.words == ht.count(split, lowercase=False, **ALL).words
    assert [[counts.words[rank] for rank in line] for line in counts.tokens] == split
    assert Tokenizer("spacy", language, lowercase=False).split(lines) == split


def test_a_text_is_tokenised_with_its_special_cases(random_model):
    model = random_model(["en", "ee. uu."])
    model.metadata["counts"]["language"] = "es"
    assert model.tokenize("En (EE. UU.)") == ["en", "(", "ee. uu.", ")"]
    assert not model.tokenizer.joins  # so large batches still go through the compiled reader
    np.testing.assert_array_equal(model.encode(["EE. UU."] * 3000)[0], model.encode("EE. UU."))


def test_chinese_says_how_to_get_words(caplog, monkeypatch):
    assert ht.count(["我们喜欢北京"], language="zh", **ALL).words == sorted("我们喜欢北京")
    assert "single characters" in caplog.text
    assert "pip install jieba" in caplog.text
    monkeypatch.setitem(sys.modules, "jieba", None)
    with pytest.raises(ht.HilbertError, match="pip install jieba"):
        splitters.blank_pipeline("zh", "jieba")


@pytest.mark.slow
def test_jieba_gives_chinese_words(caplog):
    counts = ht.count(["我们喜欢北京。"], language="zh", tokenizer="jieba", **ALL)
    assert set(counts.words) == {"我们", "喜欢", "北京", "。"}
    assert "characters" not in caplog.text


@pytest.mark.parametrize(
    ("language", "module", "package"),
    [
        ("ja", "sudachipy", "sudachipy sudachidict_core"),
        ("ko", "natto", "natto-py"),
        ("th", "pythainlp.tokenize", "pythainlp"),
        ("vi", "pyvi", "pyvi"),
    ],
)
def test_a_missing_splitter_is_named(monkeypatch, language, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    splitters.spacy_splitter.cache_clear()
    with pytest.raises(ht.HilbertError, match=f"Run: pip install {package}"):
        ht.count(["a b"], language=language, **ALL)


def test_a_long_japanese_line_is_counted():
    counts = ht.count(["私は猫が好きです。" * 2000, "犬" + "😀" * 13_000], language="ja", **ALL)
    times = dict(zip(counts.words, counts.frequencies.tolist(), strict=True))
    assert {times[word] for word in ["私", "は", "猫", "が", "好き", "です", "。"]} == {2000}
    assert sum(word.count("😀") * n for word, n in times.items()) == 13_000
