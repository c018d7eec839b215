"""Words' vectors against transformers' hidden states, which `record_teachers.py` recorded."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hilbert_tf.distilling.transformer import FAMILIES
from hilbert_tf.distilling.word_encoder import WordEncoder, windows

TEACHERS = Path(__file__).with_name("teachers")


def vectors_of(encoder, *sentences, layers=(0, 1, 2)):
    found = dict(encoder(sentences, layers))
    return [found[at] for at in range(len(sentences))]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_word_is_the_mean_of_its_pieces_in_every_layer(family):
    _, a, red, apple, _ = np.array(
        json.loads((TEACHERS / family / "answers.json").read_text())["layers"]
    )
    sentences = ["a", "red", "apple"], [], ["a", " ", "red apple"], [" "]
    plain, empty, joined, blank = vectors_of(WordEncoder(TEACHERS / family), *sentences)
    np.testing.assert_allclose(plain, [a, red, apple], atol=1e-5)
    np.testing.assert_allclose(joined, [a, 0 * a, (red + apple) / 2], atol=1e-5)
    assert (empty.shape, blank.tolist()) == ((0, 3, 8), np.zeros((1, 3, 8)).tolist())


def test_a_long_text_is_read_in_windows_with_each_word_near_the_middle():
    """108 pieces fit, so 216 take the windows that start at 0, 54 and 108."""
    encoder = WordEncoder(TEACHERS / "bert")
    words = np.random.default_rng(0).choice(["a", "red", "apple", "fox"], 216).tolist()
    parts = (words[start : start + 108] for start in (0, 54, 108))
    whole, one_word, first, second, third = vectors_of(encoder, words, [" ".join(words)], *parts)
    np.testing.assert_allclose(whole, [*first[:81], *second[27:81], *third[27:]], atol=1e-5)
    np.testing.assert_allclose(one_word[0], whole.mean(axis=0), atol=1e-5)


@given(st.integers(0, 300), st.integers(2, 40))
def test_windows_give_each_piece_once_with_context_on_both_sides(length, room):
    found = windows(length, room)
    assert [at for _, first, last in found for at in range(first, last)] == list(range(length))
    for start, first, last in found:
        assert first - start >= min(first, room // 4)
        assert start + room - last >= min(length - last, room // 4)


def test_a_special_token_in_a_text_is_text(tmp_path):
    file = shutil.copytree(TEACHERS / "bert", tmp_path / "bert") / "tokenizer.json"
    switches = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added = [{"id": 2, "content": "[SEP]", "special": True, **switches}]
    file.write_text(json.dumps(json.loads(file.read_text()) | {"added_tokens": added}))
    marked, spaced = vectors_of(WordEncoder(file.parent), ["a", "[SEP]"], ["a", "[ SEP ]"])
    np.testing.assert_allclose(marked, spaced, atol=1e-6)


def with_tokenizer(tmp_path, special, ordinary, **parts):
    file = shutil.copytree(TEACHERS / "bert", tmp_path / "bert") / "tokenizer.json"
    switches = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added = [
        {"id": row, "content": token, "special": token in special, **switches}
        for token, row in (special | ordinary).items()
    ]
    file.write_text(json.dumps(json.loads(file.read_text()) | {"added_tokens": added, **parts}))
    return WordEncoder(file.parent)


def test_a_word_added_after_a_special_token_keeps_its_row(tmp_path):
    model = json.loads((TEACHERS / "bert/tokenizer.json").read_text())["model"]
    del model["vocab"]["fox"], model["vocab"]["runs"]
    encoder = with_tokenizer(tmp_path, {"[NEW]": 8}, {"runs": 9}, model=model)
    expected = vectors_of(WordEncoder(TEACHERS / "bert"), ["a", "runs"])
    np.testing.assert_allclose(vectors_of(encoder, ["a", "runs"]), expected, atol=1e-6)


def test_a_special_token_in_a_unigram_vocabulary_is_text(tmp_path):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<", "/", "s", ">"]
    vocab = [[piece, 0.0 if len(piece) > 1 else -3.0] for piece in pieces]
    encoder = with_tokenizer(
        tmp_path,
        special={piece: row for row, piece in enumerate(pieces[:4])},
        ordinary={},
        model={"type": "Unigram", "unk_id": 3, "vocab": vocab},
        pre_tokenizer={"type": "WhitespaceSplit"},
    )
    marked, spaced = vectors_of(encoder, ["s", "</s>"], ["s", "< / s >"])
    np.testing.assert_allclose(marked, spaced, atol=1e-6)


@pytest.mark.slow
def test_the_real_distilbert():
    encoder = WordEncoder("distilbert/distilbert-base-uncased")
    (found,) = vectors_of(encoder, ["Dogs", "are", "n't", "unaffable", "."], layers=[0, 3, 6])
    by_transformers = [[0.36513, 1.5797, 0.631], [0.17029, 0.49984, 0.30447]]
    np.testing.assert_allclose(found[[0, 3], :, 0], by_transformers, atol=1e-4)
