import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht

WORDS = [f"w{number}" for number in range(40)]


def all_scores(model):
    return np.array([model.score(word, WORDS) for word in WORDS])


def test_components_are_removed_and_the_scores_kept(random_model):
    model = random_model(WORDS)
    centred = model[WORDS] - model[WORDS].mean(axis=0)
    left, values, right = np.linalg.svd(centred, full_matrices=False)
    np.testing.assert_allclose(ht.transform(model, centre=True)[WORDS], centred, atol=1e-5)
    evened = ht.transform(model, remove_top=2)
    np.testing.assert_allclose(evened[WORDS], left[:, 2:] * values[2:] @ right[2:], atol=1e-4)
    np.testing.assert_array_equal(all_scores(evened), all_scores(model))
    reduced = ht.transform(model, remove_top=1, dim=3)
    np.testing.assert_allclose(abs(reduced[WORDS]), abs(left[:, 1:4] * values[1:4]), atol=1e-4)


def test_reduced_scores_are_the_nearest_of_their_rank(random_model):
    model = random_model(WORDS)
    scores = all_scores(model)
    values = np.linalg.svd(scores - scores.mean(0) - scores.mean(1)[:, None] + scores.mean())[1]
    error = np.linalg.norm(all_scores(ht.transform(model, dim=4)) - scores)
    assert error == pytest.approx(np.linalg.norm(values[4:]), rel=1e-3)


def test_concatenation_is_stored_as_a_whole_model(hilbert, random_model):
    first, second = random_model(WORDS), random_model(WORDS[:4:-1], dim=3, relations=["a", "b"])
    first.save("first")
    ht.export_vectors(second, "second.txt")
    assert hilbert("transform", "--model_dir=first,second.txt", "--output=both")[0] == 0
    both, words = ht.load("both"), WORDS[5:]
    parts = [m[words] / np.sqrt(np.mean(np.sum(m[words] ** 2, axis=1))) for m in (first, second)]
    assert both.words == words
    np.testing.assert_allclose(both[words], np.hstack(parts), atol=1e-5)
    served = tf.saved_model.load("both")
    found = served.signatures["serving_default"](tokens=tf.constant([words]))["embeddings"][0]
    np.testing.assert_allclose(found, both[words], atol=1e-6)
    assert list(both.selection_table("w7")["w7"]) == ["similar"]
    assert not both.gives_pmi


def test_unseen_words_are_transformed_too(story_counts):
    model = ht.train(story_counts, dim=8, steps=20, subwords=True)
    turned, words = ht.transform(model, dim=8), ["applesauce", "foxes"]
    assert turned.similarity(*words) == pytest.approx(model.similarity(*words), abs=1e-4)
    assert ht.transform(model, dim=3)["foxes"].shape == (3,)


def test_what_cannot_be_done_is_named(random_model):
    with pytest.raises(ht.HilbertError, match="no words in common"):
        ht.transform(random_model(WORDS), random_model(["other", "words"]))
    with pytest.raises(ht.HilbertError, match="have 6 dimensions"):
        ht.transform(random_model(WORDS), remove_top=2, dim=5)
