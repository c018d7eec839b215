"""The model2vec export, as model2vec itself loads and runs it."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model2vec import StaticModel
from safetensors.numpy import load_file
from tokenizers import Tokenizer as TheirTokenizer

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.export.portable_tokenizer import GAP, MARK, UNKNOWN, PortableTokenizer
from hilbert_tf.text.tokenizer import Tokenizer

WORDS = "the a red apple wild fox runs carpet car pet do n't wool flex oria zor van ten bath"


def space(words, tokenizer=None, dim=48):
    vectors = np.random.default_rng(0).normal(size=(len(words), dim))
    model = ht.WordVectors(words, np.float32(vectors))
    model.tokenizer = tokenizer or Tokenizer()
    return model


def exported(model, folder, **options):
    ht.export_vectors(model, folder / "small", format="model2vec", **options)
    return StaticModel.from_pretrained(folder / "small")


def tokens(theirs, text):
    names = (theirs.tokens[row].strip(MARK) for row in theirs.tokenize([text])[0])
    return [name.replace(GAP, " ") for name in names if name]


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    model = space([*WORDS.split(), "new york"], Tokenizer(phrases={"new york"}))
    return model, exported(model, tmp_path_factory.mktemp("english"))


@pytest.mark.parametrize(
    ("dtype", "least"), [("float32", 0.99999), ("float16", 0.9999), ("int8", 0.998)]
)
def test_texts_of_known_words_get_the_vectors_of_encode(english, tmp_path, dtype, least):
    model, _ = english
    texts = ["The red APPLE", "a  carpet\ncar pet", "do n't", "New York fox"]
    found = exported(model, tmp_path, dtype=dtype).encode(texts)
    assert np.sum(unit(np.float32(found)) * model.encode(texts), axis=1).min() > least
    tensors = load_file(tmp_path / "small/model.safetensors")
    assert tensors["embeddings"].dtype == dtype
    assert dtype == "float32" or "weights" in tensors  # or sentence-transformers fails


def test_punctuation_parts_words_and_counts_for_nothing(english):
    _, theirs = english
    assert tokens(theirs, "Don’t, (fox)-ﬂex…" + "=" * 72) == ["do", "n t", "fox", "flex"]
    assert not theirs.encode(["", " ", "?!"]).any()


def test_an_unknown_word_is_made_of_long_words_and_pieces(english):
    _, theirs = english
    assert tokens(theirs, "carpets") == ["carpet", "s"]
    assert f"{MARK}the{MARK}" not in [theirs.tokens[row] for row in theirs.tokenize(["theo"])[0]]
    for one, other in ("zorvath", "flexoria"), ("猫", "犬"):
        first, second, again = theirs.encode([f"the {one}", f"the {other}", f"a {one}"])
        assert first @ second < first @ again < 0.999


def test_a_long_text_is_not_cut(english):
    _, theirs = english
    assert tokens(theirs, "fox " * 2000 + "apple")[-1] == "apple"


@pytest.mark.parametrize(
    ("tokenizer", "words", "text"),
    [
        (Tokenizer(language="ru"), ["ребенок", "и", "еж", "что-то"], "Ребёнок и ЁЖ: что-то"),
        (Tokenizer(language="de"), ["große", "straße", "ü"], "Große Straße, U\u0308"),
        (Tokenizer(language="el"), ["οδος"], "ΟΔΟΣ"),
        (Tokenizer(language="hi"), ["हिन्दी", "है"], "हिन्दी है।"),
        (Tokenizer(language="tr", lowercase="turkic"), ["ışık", "için"], "IŞIK İÇİN"),
        (Tokenizer("jieba", "zh"), ["我", "爱", "北京", "3", "天安门"], "我爱北京，3天安门。"),
        (Tokenizer("whitespace", lowercase=False), ["A-1", "a-1", "?"], "A-1 a-1\t?"),
        (Tokenizer(), ["😀", "fine"], "😀 fine"),
    ],
    ids=["ru", "de", "el", "hi", "tr", "zh", "items", "emoji"],
)
def test_words_are_found_in_any_script(tmp_path, tokenizer, words, text):
    model = space(words, tokenizer)
    theirs = exported(model, tmp_path)
    (rows,) = theirs.tokenize([text])
    found = theirs.embedding[[row for row in rows if theirs.tokens[row].strip(MARK)]]
    np.testing.assert_allclose(found, model.text_terms(words), atol=1e-5)


def test_a_form_has_the_row_of_its_lemma(tmp_path):
    theirs = exported(space(["go", "mouse"], Tokenizer(lemmas={"went": "go"})), tmp_path)
    np.testing.assert_allclose(theirs.encode("went"), theirs.encode("go"))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.text("aIİΣςёЁéß1²ﬁ'’nt -_.猫😀\u0301\u094d\xad\xa0", max_size=8),
    st.sampled_from(["en", "tr"]),
)
def test_a_word_is_folded_as_tokenizers_folds_a_text(word, language):
    ours = PortableTokenizer(Tokenizer("spacy", language, "turkic" if language == "tr" else True))
    theirs = TheirTokenizer.from_str(json.dumps(ours.as_json({UNKNOWN: 0})))
    assert ours.runs(word) == theirs.normalizer.normalize_str(word).replace(MARK, " ").split()


def test_fewer_dimensions_are_those_that_the_words_use(tmp_path):
    random = np.random.default_rng(0)
    words = WORDS.split()
    model = ht.WordVectors(words, random.normal(size=(len(words), 3)) @ random.normal(size=(3, 40)))
    model.pooling = model.pooling._replace(identity=None)
    theirs = exported(model, tmp_path, dim=3)
    terms = unit(model.text_terms(words))
    assert theirs.dim == 3
    found = theirs.encode(words)
    np.testing.assert_allclose(found @ found.T, terms @ terms.T, atol=1e-4)


def test_the_command(hilbert, model, model_dir):
    flags = "export", f"--model_dir={model_dir}", "--output=small"
    assert "for --format=model2vec" in hilbert(*flags, "--dim=4")[2]
    flags += ("--format=model2vec",)
    assert "more than the model's" in hilbert(*flags, "--dim=999")[2]
    assert "int8" in hilbert(*flags, "--dtype=int4")[2]
    assert "--mode" in hilbert(*flags, "--mode=sum")[2]
    assert not Path("small").exists()
    assert hilbert(*flags, "--dim=8", "--dtype=int8")[0] == 0
    apple, pear, fox = StaticModel.from_pretrained("small").encode(["apple", "pear", "fox"])
    assert apple.shape == (8,) and apple @ pear > apple @ fox
    assert "--overwrite" in hilbert(*flags)[2]


def test_an_unknown_words_pieces_add_up_to_its_term(tmp_path):
    syllables = [consonant + vowel for consonant in "bdklmnrs" for vowel in "aio"]
    words = list(dict.fromkeys(map("".join, np.random.default_rng(0).choice(syllables, (3000, 3)))))
    model = space(words[50:], Tokenizer("whitespace"))
    theirs = exported(model, tmp_path)
    found = np.array([theirs.embedding[rows].sum(axis=0) for rows in theirs.tokenize(words[:50])])
    expected = model.text_terms(words[:50])
    cosines = unit(found) @ unit(expected).T
    assert cosines.diagonal().mean() > 0.5  # the n-grams that straddle two pieces are lost
    assert cosines.mean() < 0.1
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=0.2)
