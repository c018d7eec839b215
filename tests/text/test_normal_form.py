"""One string is one word in a corpus, a query, a layer and the SavedModel."""

import json
import shutil
import unicodedata

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf import DualEmbedding

FAMILY, CODER = "👨\u200d👩\u200d👧", "👩🏽\u200d💻"
PERSIAN, SINHALA = "می\u200cخواهم", "ශ්\u200dරී"


def words_of(corpus, **options):
    counts = ht.count(corpus, min_count=1, subsample=0, **options)
    return dict(zip(counts.words, counts.frequencies.tolist(), strict=True))


def rows_everywhere(model, queries, folder):
    """The row of each query, once NumPy, a layer and the SavedModel are known to agree on it."""
    model.save(folder)
    rows = [ht.load(folder).vocabulary.find(query) for query in queries]
    expected = [0 * model.vectors[0] if row is None else model.vectors[row] for row in rows]
    loaded, tokens = tf.saved_model.load(str(folder)), tf.constant([queries])
    layer = DualEmbedding.from_pretrained(folder, mode="vector")
    again = DualEmbedding.from_config(json.loads(json.dumps(layer.get_config())))
    again.build()
    again.set_weights(layer.get_weights())
    served = loaded.signatures["serving_default"](tokens=tokens)["vectors"]
    for found in served, layer(tokens), again(tokens):
        np.testing.assert_array_equal(found[0], expected)
    return rows


@pytest.mark.parametrize("tokenizer", ["spacy", "whitespace"])
def test_turkish_has_its_own_letter_case(tokenizer):
    line = "İçin için Işık ışık"
    for corpus in [line], [unicodedata.normalize("NFD", line)], [line.split()]:
        assert words_of(corpus, language="tr", tokenizer=tokenizer) == {"için": 2, "ışık": 2}
    assert words_of(["It is Işık"], tokenizer=tokenizer).keys() == {"it", "is", "işık"}


def test_turkish_case_holds_in_queries_and_in_the_graph(tmp_path):
    counts = ht.count(["İçin için Işık ışık millî sık sik"] * 9, language="tr", subsample=0)
    assert counts.pair("IŞIK", "İÇİN") == counts.pair("ışık", "için") > 0
    model = ht.train(counts, objective="ppmi-svd", dim=3)
    queries = ["İÇİN", "I\u0307çin", "IŞIK", "MİLLÎ", "MİLLI\u0302", "SIK", "SİK"]
    rows = rows_everywhere(model, queries, tmp_path / "m")
    assert [model.words[row] for row in rows] == [
        "için",
        "için",
        "ışık",
        "millî",
        "millî",
        "sık",
        "sik",
    ]
    loaded = tf.saved_model.load(str(tmp_path / "m"))
    served = loaded.signatures["encode"](texts=tf.constant(["IŞIK İÇİN"]))["embeddings"][0]
    for found in served, model.encode("IŞIK İÇİN"):
        np.testing.assert_allclose(found, model.encode("ışık için"), atol=1e-5)


@pytest.mark.parametrize("tokenizer", ["spacy", "whitespace", None])
def test_invisible_characters_make_no_words(tokenizer):
    same = ["co\xadop", "coop\u200e", "\u202bcoop\u202c", "co\u200bop", "co\u200dop", "coop"]
    unseen = ["\u200e", "\ufe0f", "\u200d", "\u200c\u200b"]
    kept = [FAMILY, CODER, PERSIAN, SINHALA]
    tokens = [*same, *unseen, "❤\ufe0f", "❤", *kept, f"{PERSIAN}\u200c", "❤\ufe0f\u200d🔥"]
    corpus, options = (
        ([" ".join(tokens)], {"tokenizer": tokenizer}) if tokenizer else ([tokens], {})
    )
    expected = {"coop": 6, "❤": 2, **dict.fromkeys(kept, 1), PERSIAN: 2, "❤\u200d🔥": 1}
    assert words_of(corpus, **options) == expected
    counts = ht.count(corpus, min_count=1, subsample=0, window=1, **options)
    assert counts.pair("coop", "❤\ufe0f") == 1  # they are neighbours


def test_an_emoji_is_one_word_among_marks_and_a_space_of_no_width_parts_khmer():
    found = words_of([f"hi{FAMILY}! ({CODER}{FAMILY}) ខ្ញុំ\u200bចង់"])
    assert found == {FAMILY: 2, **dict.fromkeys(["hi", "!", "(", ")", CODER, "ខ្ញុំ", "ចង់"], 1)}


def test_a_flag_and_a_hand_with_its_skin_tone_are_one_word_each():
    assert words_of(["ok👍🏽👍🏽 👍 (🇫🇷🇩🇪) 🇫🇷"]) == {
        **dict.fromkeys(["👍🏽", "🇫🇷"], 2),
        **dict.fromkeys(["ok", "👍", "(", ")", "🇩🇪"], 1),
    }


@pytest.mark.parametrize("tokenizer", ["spacy", "whitespace"])
def test_tags_stay_only_in_the_flag_of_a_region(tokenizer):
    wales, scotland = (
        "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{code}\x7f")
        for code in ("gbwls", "gbsct")
    )
    found = words_of([f"{wales} {scotland} go{wales[1:]} {wales[1:]} \u1160"], tokenizer=tokenizer)
    assert found == {wales: 1, scotland: 1, "go": 1}


def test_a_model_whose_words_are_not_in_normal_form_keeps_them_all(random_model, tmp_path):
    words = ["co\xadop", "coop", "\u200e", "❤\ufe0f", "i\u0307çin", "irak", "cafe\u0301", "tr"]
    model = random_model(words)
    model.metadata["counts"]["language"] = "tr"  # with no dotless_i, as it was first stored
    queries = [*words, "CO\xadOP", "\u200f", "❤", "İçin", "Irak", "Café"]
    assert rows_everywhere(model, queries, tmp_path / "m") == [*range(8), 1, None, 3, 4, 5, 6]
    for text in "Irak", "İçin", "❤\ufe0f", "café":
        assert model.encode(text).any()


def test_stored_turkish_counts_without_the_rule_keep_their_case(checkout, tmp_path):
    shutil.copytree(checkout / "tests/fixtures/version-1/symmetric-counts", old := tmp_path / "old")
    metadata = json.loads((old / "metadata.json").read_bytes())
    metadata["options"]["language"] = "tr"
    (old / "metadata.json").write_text(json.dumps(metadata))
    assert ht.load_counts(old).options.case is True
    grown = ht.count_to_folder(["dogs chase red cars"], tmp_path / "new", add_to=[old])
    assert grown.options.case is True
    with pytest.raises(ht.HilbertError, match="--dotless_i=False and --dotless_i=True"):
        ht.add_counts(old, ht.count(["dogs chase red cars"] * 5, language="tr"))
