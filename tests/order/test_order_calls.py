"""What a model that knows word order answers."""

import dataclasses
import json
import pickle

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.model.subwords import subword_table
from hilbert_tf.order.blanks import TERMS
from hilbert_tf.order.stand_ins import StandIns

FRUIT = {"apple", "pear", "plum"}


def words(ranked):
    return [word for word, _ in ranked]


def test_scores_and_probabilities_at_an_offset_are_those_of_the_text(ordered, story):
    lines = [line.lower().split() for line in story]
    assert ordered.offsets == [-2, -1, 1, 2]
    for context, focal, offset in ("apple", "red", 1), ("the", "fox", -2), ("rots", "ripe", 2):
        found = [line[line.index(focal) + offset] for line in lines if focal in line]
        share = found.count(context) / len(found)
        assert np.exp(ordered.log_prob(context, focal, offset=offset)) == pytest.approx(share, 0.1)
        alone = sum(line.count(context) for line in lines) / (5 * len(lines))  # with line ends
        pmi = np.log(share / alone)
        assert ordered.score(context, focal, offset=offset) == pytest.approx(pmi, abs=0.3)
    assert ordered.score("red", "apple", offset=1) < -1
    assert ordered.score("red", "apple", offset=-1) == ordered.score("apple", "red", offset=1)


def test_offsets_take_lists_and_probabilities_sum_to_one(ordered):
    singles = [ordered.score("apple", "red", offset=offset) for offset in ordered.offsets]
    np.testing.assert_allclose(ordered.score("apple", "red", offset=ordered.offsets), singles)
    after = ordered.log_prob(ordered.words, "red", offset=1)
    before = ordered.log_prob("red", ordered.words, offset=-1, given="context")
    np.testing.assert_allclose(after, before)
    assert np.exp(after).sum() == pytest.approx(1, abs=1e-5)


def test_fill_is_its_formula(ordered):
    """From the public scores alone. The two neighbours on each side are all that the text has."""
    weights = dict(zip(TERMS, [0.9, 0.5, 0.7, 0.2, 0.6, 0.8, 0.4], strict=True))
    part = dataclasses.replace(ordered.order, weights={**ordered.order.weights})
    part.weights["both"] = list(weights.values())
    model = ordered.with_part(part)
    neighbours = {2: "the", 1: "red", -1: "falls", -2: "a"}
    shares = model.frequencies / model.frequencies.sum()
    salience = dict(zip(model.words, 1e-3 / (1e-3 + shares), strict=True))
    logits = weights["prior"] * np.log(shares)
    for offset, word in neighbours.items():
        logits += weights[f"offset {offset}"] * model.score(model.words, word, offset=offset)
        topic = model.score(model.words, word) * salience[word] / abs(offset) ** 0.5
        logits += weights["topic"] * topic
        logits[model.words.index(word)] += weights["repeat"] * salience[word]
    expected = np.exp(logits) / np.exp(logits).sum()
    for candidates in None, model.words:
        found = dict(model.fill("the red ___ falls a", topn=None, candidates=candidates))
        np.testing.assert_allclose([found[word] for word in model.words], expected, rtol=1e-3)


def test_fill_heeds_order_and_topic_and_takes_batches(ordered):
    texts = ["The red ___ falls", ["a", "___", "fox"], "___ wild dog", "zork ripe ___ zork"]
    results = ordered.fill(texts, topn=3)
    assert set(words(results[0])) == set(words(results[3])) == FRUIT
    assert set(words(results[1])) == {"wild", "hungry", "sleepy"}
    assert set(words(results[2])[:2]) == {"the", "a"}
    assert sum(value for _, value in results[0]) > 0.9
    assert dict(ordered.fill(texts[0], topn=3)) == pytest.approx(dict(results[0]), abs=1e-5)
    assert ordered.fill(["a", "___", "fox"]) == ordered.fill("a ___ fox")
    assert ordered.fill([]) == []
    assert set(words(ordered.fill("___", topn=2))) == {"the", "a"}


def test_candidates_keep_their_spelling_and_unknown_ones_come_last(unspelt):
    ranked = unspelt.fill("the red ___ falls", candidates=["zork", "the", "Pear", "zork"])
    assert words(ranked) == ["Pear", "the", "zork"]
    assert (sum(dict(ranked).values()), ranked[-1][1]) == (pytest.approx(1), 0)
    assert unspelt.fill("the ___", candidates=["zork"]) == [("zork", 0)]
    each = unspelt.fill(["the ___", "red ___"], candidates=[["fox", "red"], ["a", "plum"]])
    assert [words(ranked)[0] for ranked in each] == ["red", "plum"]


def test_a_candidate_may_be_several_words(ordered, unspelt):
    ranked = unspelt.fill("the ___ falls", candidates=["apple red", "red zork", "Red apple"])
    assert words(ranked) == ["Red apple", "apple red", "red zork"]
    replaced = ordered.substitutes("a wild fox runs", word="wild fox", candidates=["plum", "dog"])
    assert words(replaced)[0] == "dog"


def test_with_subwords_an_unknown_candidate_is_scored_by_its_spelling(ordered):
    buckets = subword_table(ordered.word_vectors, ordered.vocabulary, 500, 1)
    tables = dataclasses.replace(ordered.tables, subword_vectors=buckets)
    spelt = ht.Embeddings(ordered.words, tables, ordered.metadata, parts=[ordered.order])
    assert words(spelt.fill("the red ___", candidates=["hungry", "apples"]))[0] == "apples"


def test_by_topic_alone_the_place_of_the_blank_is_no_matter(ordered):
    options = {"candidates": ["fox", "rots"], "order": False, "rank_by": "score"}
    one, other = ordered.fill(["red ___ apple", "apple ___ red"], **options)
    assert words(one) == ["rots", "fox"]
    assert dict(one) == pytest.approx(dict(other))


@pytest.mark.parametrize(("weight", "reliance"), [(1.2, 1), (0.5, 0.5), (0, 0.25)])
def test_predict_next_mixes_the_blank_with_a_sharper_one_and_frequency(ordered, weight, reliance):
    weights = {**ordered.order.weights, "before": [1, 0.3, 0, 0, 0, weight, 0.2]}
    model = ordered.with_part(dataclasses.replace(ordered.order, weights=weights))
    filled = dict(model.fill("the red ___", topn=None))
    blank = np.array([filled[word] for word in model.words])
    prior = model.frequencies / model.frequencies.sum()
    sharp = prior * (blank / prior) ** (1 / reliance)
    expected = 0.75 * blank + 0.25 * (reliance * sharp / sharp.sum() + (1 - reliance) * prior)
    predicted = dict(model.predict_next("the red", topn=None))
    assert [predicted[word] for word in model.words] == pytest.approx(expected, rel=1e-3)


def test_predict_next_takes_histories_and_can_leave_out_what_they_hold(ordered):
    histories = [["the", "red"], ["pear", "zork", "a", "ripe"], [], ["zork"]]
    first, second, empty, unknown = ordered.predict_next(histories, topn=None, exclude_seen=True)
    assert set(words(first)[:3]) == FRUIT
    assert set(words(second)[:2]) == FRUIT - {"pear"}
    assert not {"pear", "a", "ripe"} & set(words(second))
    for ranked in first, second, empty, unknown:
        assert sum(dict(ranked).values()) == pytest.approx(1)
    assert set(words(ordered.predict_next("The red", topn=3))) == FRUIT
    assert ordered.predict_next([ordered.words], exclude_seen=True) == [[]]


def test_substitutes_are_like_the_word_and_never_the_word(unspelt):
    by_word = unspelt.substitutes("The red apple falls", word="Apple", topn=2)
    assert set(words(by_word)) == {"pear", "plum"}
    assert unspelt.substitutes(["The", "red", "apple", "falls"], at=2, topn=2) == by_word
    texts = [["a", "wild", "fox"], "the ripe zork rots"]
    known, unknown = unspelt.substitutes(texts, at=[1, 2], candidates=["zork", "hungry", "plum"])
    assert words(known) == ["hungry", "plum", "zork"]
    assert words(unknown) == ["plum", "hungry", "zork"]


def test_score_text_prefers_the_order_of_the_corpus(ordered):
    texts = ["the red apple falls", "the zork apple falls", "red the apple falls", "", ["zork"]]
    scores = ordered.score_text(texts)
    assert scores[0] > scores[1] > scores[2]
    assert scores[3] == 0 > scores[4]
    np.testing.assert_allclose(scores, [ordered.score_text([text])[0] for text in texts], atol=1e-6)
    assert ordered.score_text("the red apple") > ordered.score_text("red the apple")


def test_an_unknown_number_or_symbol_is_read_as_a_known_one_of_its_shape():
    stand_ins = StandIns(["the", "!", "fox", "9:30", "red", "12", "2nd", "ran", "7"])
    unknown = ["10:45:00", "10:45", "345", "!!!", "21st", "zork", "e-mail", "¤"]
    assert list(map(stand_ins, unknown)) == ["12", "9:30", "7", "!", "2nd", "zork", "e-mail", "¤"]
    assert StandIns(["17", "4", "9"])("23") == "23"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.fill("no blank"), "needs one blank"),
        (lambda model: model.fill("___ two ___"), "has 2"),
        (lambda model: model.fill("___", topn=0), "--topn"),
        (lambda model: model.fill("___", rank_by="size"), "--rank_by"),
        (lambda model: model.fill(["___"], candidates=[["a"], ["b"]]), "2 lists"),
        (lambda model: model.score("red", "red", offset=3), "one of"),
        (lambda model: model.score("red", "red", offset=1.0), "one of"),
        (lambda model: model.score("red", "red", "amod", offset=1), "not both"),
        (lambda model: model.log_prob(["red"] * 3, "red", offset=[1, 2]), "one length"),
        (lambda model: model.substitutes("a fox"), "either word= or at="),
        (lambda model: model.substitutes("a fox", word="dog"), "not a word of"),
        (lambda model: model.substitutes("a fox", at=2), "from 0 to 1"),
        (lambda model: model.score_text(None), "Give a text"),
    ],
)
def test_bad_arguments_are_named(ordered, call, message):
    with pytest.raises(ht.HilbertError, match=message):
        call(ordered)


def test_an_older_model_says_how_to_get_order_and_still_fills_by_topic(checkout):
    old = ht.load(checkout / "tests/fixtures/version-2/sgns-model")
    word = old.words[0]
    assert old.offsets == []
    for call in (
        lambda: old.fill("___"),
        lambda: old.predict_next(word),
        lambda: old.score_text(word),
        lambda: old.substitutes(word, at=0),
        lambda: old.log_prob(word, word, offset=1),
        lambda: old.table("order"),
    ):
        with pytest.raises(ht.HilbertError, match="Train again .* without --noorder"):
            call()
    assert sum(dict(old.fill(f"{word} ___", None, order=False)).values()) == pytest.approx(1)


def test_order_is_stored_pickled_and_carried_into_copies(ordered, tmp_path, without_graphs):
    ordered.save(tmp_path / "model")
    expected = ordered.fill("the red ___ falls")
    assert ht.load(tmp_path / "model").fill("the red ___ falls") == expected
    assert pickle.loads(pickle.dumps(ordered)).fill("the red ___ falls") == expected
    assert set(words(ht.transform(ordered, dim=8).fill("the red ___", topn=3))) == FRUIT

    larger = ordered.with_words({"quince": ordered["pear"]})
    assert larger.table("order").shape == (len(ordered) + 1, 2 * 16)
    assert larger.score("apple", "red", offset=1) == ordered.score("apple", "red", offset=1)
    assert "quince" in words(larger.fill("the red ___", topn=None))
    assert np.isfinite(larger.score_text("the red quince falls"))


def test_the_commands_show_order(unspelt, hilbert, without_graphs):
    unspelt.save("m")
    row = json.loads(hilbert("query", "--model_dir=m", "--json", "red")[1])["red"]
    assert (set(row["comes after"]), set(row["comes before"])) == (FRUIT, {"the", "a"})
    assert "comes before" in hilbert("query", "--model_dir=m", "red")[1]

    flags = "fill", "--model_dir=m", "--candidates=fox,pear,zork", "the red ___"
    assert hilbert(*flags)[1].splitlines()[2].split()[0] == "pear"
    filled = json.loads(hilbert(*flags, "--json", "--rank_by=score")[1])
    assert filled["the red ___"][-1] == ["zork", None]
    status, _, errors = hilbert("fill", "--model_dir=m", "no blank")
    assert (status != 0, "needs one blank" in errors) == (True, True)


def test_the_calls_need_no_heavy_library(ordered, python, tmp_path, without_graphs):
    ordered.save(tmp_path / "m")
    calls = "m.fill('a ___'), m.predict_next('a'), m.score_text('a'), m.substitutes('a', at=0)"
    heavy = "{'tensorflow', 'keras', 'scipy', 'numba'} & set(sys.modules)"
    code = f"import sys, hilbert_tf as ht; m = ht.load('m'); {calls}; print({heavy})"
    assert python("-c", code).stdout.strip() == "set()"


def test_an_unknown_candidate_of_several_words_is_scored_by_its_spelling(ordered):
    spelt = ht.transform(ordered, subwords=True)
    candidates = ["pear", "zorvath apples"]
    filled = dict(spelt.fill("the red ___ falls", candidates=candidates))
    assert filled["pear"] > filled["zorvath apples"] > 0
    replaced = spelt.substitutes("the red apple falls", word="apple", candidates=candidates)
    assert sorted(words(replaced)) == candidates
