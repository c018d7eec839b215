import collections

import numpy as np
import pytest
from gensim.models import KeyedVectors

import hilbert_tf as ht
from hilbert_tf.model.queries import conditionals

WORDS = ["the", "café", "apple", "pear", "fox", "dog", "red", "runs"]


@pytest.fixture(scope="module")
def toy(random_model):
    return random_model(WORDS)


def all_scores(model):
    tables = model.tables
    return tables.covectors @ tables.vectors.T + tables.context_bias[:, None] + tables.focal_bias


def test_score_is_eq_8_for_words_and_lists(toy):
    psi = all_scores(toy)
    assert toy.score(context="red", focal="apple") == pytest.approx(psi[6, 2], abs=1e-6)
    assert isinstance(toy.score(context="red", focal="apple"), float)
    np.testing.assert_allclose(toy.score(context=WORDS, focal="fox"), psi[:, 4], atol=1e-6)
    np.testing.assert_allclose(toy.score(context=WORDS, focal=WORDS), np.diag(psi), atol=1e-6)
    with pytest.raises(ht.HilbertError, match="8 context words and 2 focal"):
        toy.score(context=WORDS, focal=WORDS[:2])


def test_log_prob_is_normalised_in_both_directions(toy, monkeypatch):
    monkeypatch.setattr(conditionals, "CELLS_AT_ONCE", 20)
    odds = np.exp(all_scores(toy))
    contexts, focals = zip(*[(one, other) for one in WORDS for other in WORDS], strict=True)
    for given, axis, prior in (
        ("focal", 0, toy.tables.context_log_prior.T),
        ("context", 1, toy.tables.focal_log_prior),
    ):
        joint = odds * np.exp(prior)
        found = np.exp(toy.log_prob(contexts, focals, given=given)).reshape(8, 8)
        np.testing.assert_allclose(found, joint / joint.sum(axis, keepdims=True), rtol=1e-4)


def test_log_prob_of_a_trained_model_is_the_share_of_the_counts(model, story_counts):
    after_red = np.array([story_counts.pair(word, "red") for word in model.words])
    found = np.exp(model.log_prob(context=model.words, focal="red"))
    np.testing.assert_allclose(found, after_red / after_red.sum(), atol=0.01)


def test_most_similar_equals_gensims(toy):
    peer = KeyedVectors(toy.dim)
    peer.add_vectors(WORDS, toy.vectors - toy.tables.word_centre)
    for query in (
        {"positive": "fox"},
        {"positive": ["fox", "red"], "negative": ["dog"]},
        {"positive": [peer["pear"]]},
    ):
        ours, theirs = (dict(tool.most_similar(**query, topn=4)) for tool in (toy, peer))
        assert list(ours) == list(theirs)
        assert ours == pytest.approx(theirs, abs=1e-5)


def test_words_are_looked_up_as_the_corpus_was_normalised(toy, random_model):
    np.testing.assert_array_equal(toy["CAFE\u0301"], toy.word_vectors[1])
    assert "APPLE" in toy
    assert "APPLE" not in random_model(WORDS, lowercase=False)


def test_an_unknown_word_offers_near_spellings(toy):
    with pytest.raises(KeyError, match="'aple' is not in the vocabulary.*'apple'"):
        toy["aple"]


@pytest.mark.parametrize(
    ("context", "heads"),
    [("right", ["comes after", "comes before"]), ("left", ["comes before", "comes after"])],
)
def test_the_selection_table_ranks_psi_among_frequent_words(random_model, context, heads):
    model = random_model(WORDS, context=context)
    psi, row = all_scores(model), model.selection_table(["apple"], topn=3, among=6)["apple"]
    for head, scores in zip(heads, [psi[:6, 2], psi[2, :6]], strict=True):
        assert row[head] == [WORDS[at] for at in np.argsort(-scores) if at != 2][:3]
    assert row["similar"] == [w for w, _ in model.most_similar("apple") if w in WORDS[:6]][:3]


def test_column_heads_tell_the_truth(model):
    row = model.selection_table("apple", topn=3)["apple"]
    assert set(row["comes after"]) == {"falls", "rots", "grows"}
    assert set(row["comes before"]) == {"red", "ripe", "sweet"}
    assert set(row["similar"][:2]) == {"pear", "plum"}


def test_a_saved_model_loads_unchanged_and_mapped(model, model_dir):
    loaded = ht.load(model_dir)
    assert (loaded.words, loaded.metadata) == (model.words, model.metadata)
    for name, array in vars(model.tables.with_pooling(model.pooling)).items():
        np.testing.assert_array_equal(getattr(loaded.tables, name), array)
    assert isinstance(loaded.vectors.base, np.memmap)


def test_a_model_keeps_its_frequencies_and_its_tokeniser(model_dir, story):
    seen = collections.Counter(" ".join(story).lower().split())
    for model in ht.load(model_dir), ht.transform(model_dir, model_dir):
        assert dict(zip(model.words, model.frequencies, strict=True)) == seen
        assert model.tokenizer("The fox can't.") == ["the", "fox", "can't."]


def test_without_frequencies_the_order_of_the_words_stands_in(toy):
    np.testing.assert_allclose(toy.frequencies[0] / toy.frequencies, np.arange(1, 9))
