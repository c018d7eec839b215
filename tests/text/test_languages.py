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
    split = [[token.text.replace("’", "'") for token in nlp(line)] for line in lines]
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


CHINESE = "我们喜欢北京，他们喜欢上海。"
JAPANESE = "私は猫が好きです。彼は犬が好きです。"
THAI = "เราชอบกินข้าวผัดกับไข่ดาวทุกวัน"
SAMPLES = {
    "de": "Am Abend ging sie mit ihrem Bruder durch den Wald, weil es in der Stadt zu heiß war.",
    "ru": "Вечером она пошла с братом в лес, потому что в городе было очень жарко, и он не спорил.",
    "tr": "Akşam kardeşi ile bir ormana gitti, çünkü bu şehir çok sıcak ve o hiç bir şey demedi.",
    "nb": "Om kvelden gikk hun med broren sin gjennom skogen, fordi det var for varmt i byen ennå.",
    "en": "Cheap red shoes size nine, new leather jacket, garden chair, steel kettle, desk lamp",
}


def test_chinese_gives_words_whether_or_not_it_is_named():
    words = {"我们", "他们", "喜欢", "北京", "上海", "，", "。"}
    for options in {}, {"language": "zh"}, {"tokenizer": "jieba"}:
        counts = ht.count(iter([CHINESE] * 5), **options)
        assert set(counts.words) == words
    model = ht.train(counts, objective="ppmi-svd", dim=2)
    assert model.tokenize("他们喜欢北京") == ["他们", "喜欢", "北京"]


def test_chinese_that_has_its_spaces_keeps_its_words():
    assert set(ht.count(["我 喜欢 北京 上海喜欢 的 人"] * 5).words) >= {"上海喜欢"}


def test_japanese_gives_words_by_default():
    assert {"猫", "好き", "です"} <= set(ht.count([JAPANESE] * 5).words)


def test_vietnamese_syllables_are_joined_by_default():
    others = ["tôi", "bạn", "họ", "anh", "chị", "em", "ông", "bà"]
    lines = [f"{one} ở thành phố {other}" for one in others for other in others]
    lines += [f"{one} ở với {other} và ở nhà" for one in others for other in others]
    assert any("thành phố" in word for word in ht.count(lines, language="vi").words)
    assert "phố" in ht.count(lines, language="vi", phrases=False).words


@pytest.mark.parametrize("language", SAMPLES)
def test_the_language_is_recognised(language, tmp_path):
    preface = "This book is for the use of anyone. " * 3
    (tmp_path / "a.txt").write_text("\n".join([preface, *[SAMPLES[language]] * 20]), "utf-8")
    options = ht.count(tmp_path / "a.txt").options
    assert (options.language, options.dotless_i) == (language, language == "tr")


def test_the_words_of_a_vector_file_tell_its_language():
    def vectors(words):
        return ht.WordVectors(words, np.eye(len(words)))

    chinese = vectors(["的", "，", "我们", "他们", "喜欢", "北京"])
    assert chinese.tokenize("他们喜欢北京") == ["他们", "喜欢", "北京"]
    assert chinese.encode("他们喜欢北京").any()
    german = vectors([*sorted(spacy.blank("de").Defaults.stop_words)[::3], "e-mail"])
    assert german.tokenize("eine E-Mail") == ["eine", "e-mail"]
    assert vectors([f"item{number}" for number in range(200)]).tokenizer.language == "en"


def test_ids_are_in_no_language():
    ids = np.random.default_rng(0).choice([*"aeiouzkd"], (300, 4, 3))
    lines = [" ".join(map("".join, line)) for line in ids]
    assert ht.count(lines, **ALL).options.language == "en"


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"language": "en"}, "--language=zh"),
        ({"tokenizer": "whitespace"}, "leave out --tokenizer"),
        ({"tokenizer": "whitespace", "min_count": 1, "vocab_size": 3}, "Raise --vocab_size"),
    ],
)
def test_a_vocabulary_that_covers_next_to_nothing_is_refused(options, remedy):
    letters = np.random.default_rng(0).choice([*"我们喜欢北京上海"], (200, 20))
    lines = [f"新闻 ： {''.join(line)} 。" for line in np.tile(letters, 3)]
    with pytest.raises(ht.HilbertError, match=f"covers only .*{remedy}"):
        ht.train(lines, objective="ppmi-svd", dim=2, **options)


@pytest.mark.parametrize(
    ("text", "options", "module", "remedy"),
    [
        (JAPANESE, {}, "sudachipy", "--language=ja .* pip install sudachipy sudachidict_core"),
        (THAI, {}, "pythainlp.tokenize", "--language=th .* pip install pythainlp"),
        ("a b", {"language": "ko"}, "natto", "--language=ko .* pip install natto-py"),
    ],
)
def test_a_missing_splitter_is_named(monkeypatch, text, options, module, remedy):
    monkeypatch.setitem(sys.modules, module, None)
    splitters.spacy_splitter.cache_clear()
    with pytest.raises(ht.HilbertError, match=remedy):
        ht.count([text], **options, **ALL)


def test_a_long_japanese_line_is_counted():
    counts = ht.count(["私は猫が好きです。" * 2000, "犬" + "😀" * 13_000], language="ja", **ALL)
    times = dict(zip(counts.words, counts.frequencies.tolist(), strict=True))
    assert {times[word] for word in ["私", "は", "猫", "が", "好き", "です", "。"]} == {2000}
    assert sum(word.count("😀") * n for word, n in times.items()) == 13_000
