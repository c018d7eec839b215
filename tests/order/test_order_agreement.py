"""NumPy, the layers and the SavedModel give one order vector, one score and one filled blank."""

import dataclasses
import itertools

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf import layers
from hilbert_tf.model.modes import unseen_rows
from hilbert_tf.order.blanks import TERMS, USUAL_WEIGHTS
from hilbert_tf.text.tokenizer import Tokenizer

TEXTS = [
    "The red ___ falls",
    "___ wild fox runs",
    "a Ripe _____",
    "___",
    "zork ___ zork apple apple",
    "a cat ___ wi - fi",
    "the red fox " * 5 + "___" + " a ripe pear falls" * 4,
]


@pytest.fixture(scope="module")
def uneven(ordered):
    """It has a phrase and its hidden twin, and every term of a blank counts, each differently."""
    random = np.random.default_rng(0)
    weights = {kind: random.uniform(0.1, 0.6, len(TERMS)).tolist() for kind in USUAL_WEIGHTS}
    model = ordered.with_part(dataclasses.replace(ordered.order, weights=weights))
    return model.with_words({"wi-fi": model["fox"], "wi - fi": model["fox"]})


@pytest.fixture(scope="module")
def serve(uneven, tmp_path_factory):
    return served(uneven, tmp_path_factory.mktemp("order") / "model")


def served(model, folder):
    model.save(folder)
    loaded = tf.saved_model.load(str(folder))

    def call(signature, **inputs):
        outputs = loaded.signatures[signature](**{n: tf.constant(v) for n, v in inputs.items()})
        return {name: output.numpy() for name, output in outputs.items()}

    return call


def check_scores(model, serve):
    triples = itertools.product(model.words, model.words, model.offsets)
    context, focal, offset = map(list, zip(*triples, strict=True))
    expected = model.score(context, focal, offset=offset)
    layer = layers.OffsetScore.from_pretrained(model)
    found = layer([tf.constant(context), tf.constant(focal), tf.constant(offset)])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    found = serve("score_at", context=context, focal=focal, offset=offset)["score"]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_scores_at_each_offset(uneven, serve):
    assert np.abs(uneven.order.pair_corrections).max() > 0.01
    check_scores(uneven, serve)


@pytest.mark.slow
def test_a_model_with_no_corrected_pair(ordered, tmp_path):
    order = ordered.order
    bare = dataclasses.replace(
        order,
        pair_starts=0 * order.pair_starts,
        pair_partners=order.pair_partners[:0],
        pair_corrections=order.pair_corrections[:0],
    )
    model = ordered.with_part(bare)
    check_scores(model, served(model, tmp_path / "bare"))


def test_served_inputs_broadcast_and_what_is_unknown_scores_0(uneven, serve):
    expected = uneven.score("apple", "red", offset=1)
    found = serve("score_at", context=["apple", "zork"], focal=["RED"], offset=1)
    assert found["score"] == pytest.approx([expected, 0], abs=1e-4)
    assert found["known"].tolist() == [True, False]
    found = serve("score_at", context=["apple"], focal=["red"], offset=[1, 0, 3])
    assert found["score"] == pytest.approx([expected, 0, 0], abs=1e-4)
    assert found["known"].tolist() == [True, False, False]


def test_filled_blanks(uneven, serve):
    assert uneven.twins
    found = serve("fill", texts=TEXTS, topn=1000)
    rows = zip(uneven.fill(TEXTS, topn=None), found["words"], found["probabilities"], strict=True)
    for expected, words, probabilities in rows:
        answers = dict(zip(map(bytes.decode, words), probabilities, strict=True))
        assert answers == pytest.approx(dict(expected), rel=1e-3)
        assert (np.diff(probabilities) <= 0).all()


@pytest.mark.parametrize(
    ("language", "elided"), [("fr", ["l'", "d'", "jusqu'"]), ("it", ["l'", "un'", "dell'"])]
)
def test_an_elided_word_before_a_blank_stays_whole(ordered, language, elided):
    model = with_elided_words(ordered, language, elided)
    for word in elided:
        expected = model.fill([["red", word, "___", "falls"]])
        assert expected != model.fill([["red", word[:-1], "'", "___", "falls"]])
        for text in f"red {word}___ falls", f"red {word.title()[:-1]}’ ___ falls":
            assert model.fill([text]) == expected
        assert model.predict_next([f"red {word}"]) == model.predict_next([["red", word]])
    assert model.fill(["'red' ___"]) == model.fill([["'", "red", "'", "___"]])


def test_the_graph_keeps_an_elided_word_too(ordered, tmp_path):
    model = with_elided_words(ordered, "fr", ["l'", "d'"])
    texts = ["red l'___ falls", "___", "D’ ___ fox", "'red' ___ d'", "fox ___"]
    found = served(model, tmp_path / "model")("fill", texts=texts, topn=3)
    expected = [[probability for _, probability in best] for best in model.fill(texts, topn=3)]
    np.testing.assert_allclose(found["probabilities"], expected, rtol=1e-3)


def with_elided_words(model, language, elided):
    grown = model.with_words(dict(zip(elided, model.word_vectors, strict=False)))
    grown.tokenizer = Tokenizer(language=language)
    return grown


def test_a_text_without_one_blank_does_not_spoil_its_batch(uneven, serve):
    texts = ["the red ___", "the red", "", "___ red ___", b"\xff ___ fox"]
    found = serve("fill", texts=texts, topn=[2, 3, 3, 3, 1])
    assert found["known"].tolist() == [True, False, False, False, True]
    assert (found["words"] != b"").sum(axis=1).tolist() == [2, 0, 0, 0, 1]
    assert found["words"][0, 0].decode() == uneven.fill(texts[0])[0][0]
    assert serve("fill", texts=np.zeros(0, "S1"), topn=3)["words"].shape == (0, 3)


def test_the_order_vector(uneven):
    spelt = ht.transform(uneven, subwords=True)
    layer = ht.DualEmbedding.from_pretrained(spelt, mode="order")
    unseen = unseen_rows(spelt, ["apples"], "order")
    expected = np.vstack([spelt.table("order"), unseen, 0 * unseen])
    np.testing.assert_allclose(layer([[*spelt.words, "apples", ""]])[0], expected, atol=1e-3)
    assert layer.compute_output_shape((1,)) == (1, expected.shape[1])


def test_a_layer_can_follow_the_users_ids(uneven):
    layer = layers.OffsetScore.from_pretrained(
        uneven, vocabulary=["", "[UNK]", "apple", "zork", "Red"]
    )
    known, missing, unknown = layer([np.array([2, 3, 1]), np.array(4), np.array(1)]).numpy()
    assert known == pytest.approx(uneven.score("apple", "red", offset=1), abs=1e-4)
    assert missing == unknown


def test_neighbours_are_scored_as_they_stand_and_swapped(uneven):
    words = ["the", "red", "apple"]
    expected = np.zeros((4, 4, 2))
    for place, (number, offset) in itertools.product(range(3), enumerate(uneven.offsets)):
        if 0 <= place + offset < 3:
            pair = [words[place + offset], words[place]]
            expected[place, number] = uneven.score(pair, pair[::-1], offset=offset)
    found = layers.NeighbourScores.from_pretrained(uneven, order=True)([[*words, ""]])
    np.testing.assert_allclose(found[0], expected.reshape(4, 8), atol=1e-4)


def test_mistakes_are_named(uneven, random_model):
    with pytest.raises(ht.HilbertError, match="needs word order"):
        layers.OffsetScore.from_pretrained(random_model(["red"]))
    with pytest.raises(ValueError, match="window is at most 2"):
        layers.NeighbourScores.from_pretrained(uneven, order=True, window=3)
    with pytest.raises(tf.errors.InvalidArgumentError, match="distance id must be between 0 and 2"):
        layers.OffsetScore(5, 2)([np.array(2), np.array(3), np.array(-3)])
