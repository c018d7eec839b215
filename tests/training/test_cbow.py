import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.training.cbow.kernel import descend
from hilbert_tf.training.cbow.trainer import Windows, pieces_of

TOPICS = [[f"{letter}{number}" for number in range(10)] for letter in "abcd"]


@pytest.fixture(scope="module")
def lines():
    random = np.random.default_rng(0)
    return [random.choice(TOPICS[n % 4], random.integers(1, 12)).tolist() for n in range(4000)]


def test_the_kernel_descends_the_gradient_that_autodiff_gives():
    random = np.random.default_rng(0)
    tables = random.normal(0, 0.7, (2, 9, 5)).astype(np.float32)
    words, noise = np.array([3, 1, 3, 6], np.int32), np.array([[0, 2], [1, 7], [8, 5], [4, 0]])
    spans = np.array([[0, 3], [0, 4], [2, 3], [2, 4]])
    covectors, vectors = map(tf.Variable, tables)
    total = 0
    for focal, contexts, others in (3, [1, 3], [0, 2]), (1, [3, 3, 6], [7]), (6, [3], [4, 0]):
        with tf.GradientTape() as tape:
            scores = tf.linalg.matvec(vectors, tf.reduce_mean(tf.gather(covectors, contexts), 0))
            noisy = tf.reduce_sum(tf.nn.softplus(tf.gather(scores, others)))
            loss = tf.nn.softplus(-scores[focal]) + noisy
        slopes, total = tape.gradient(loss, [covectors, vectors]), total + float(loss)
        for table, slope in zip([covectors, vectors], slopes, strict=True):
            table.assign_sub(0.3 * tf.convert_to_tensor(slope))
    assert descend(*tables, words, spans, noise, np.float32(0.3)) == (pytest.approx(total, 1e-5), 3)
    np.testing.assert_allclose(tables, [covectors, vectors], atol=1e-5)


@pytest.mark.parametrize("context", ["symmetric", "left", "right"])
def test_windows_hold_on_average_the_pairs_that_were_counted(lines, context):
    counts = ht.count(lines[:40], context=context, window=3, min_count=1, keep_tokens=True)
    windows, found = Windows(counts, 2, 0), np.zeros((len(counts.words),) * 2)
    for step in range(300):
        words, spans, _ = windows(step)
        for at, (first, last) in enumerate(spans):
            np.add.at(found[:, words[at]], [*words[first:at], *words[at + 1 : last]], 1 / 300)
    expected = counts.matrix().toarray()
    np.testing.assert_array_equal(found > 0, expected > 0)
    np.testing.assert_allclose(found, expected, atol=0.3)


def test_frequent_words_are_thinned_and_noise_follows_their_power():
    text = [["a"] * 81 + ["b"] * 16 + ["c"] * 3] * 100
    counts = ht.count(text, subsample=0.04, keep_tokens=True)
    drawn = [Windows(counts, 20, 0)(step) for step in range(20 * pieces_of(counts))]
    kept, noise = (np.bincount(np.concatenate([d[k].ravel() for d in drawn])) for k in (0, 2))
    np.testing.assert_allclose(kept / 2000, [18, 8, 3], rtol=0.05)
    np.testing.assert_allclose(noise / noise[0], [1, 8 / 27, 3**0.75 / 27], rtol=0.05)


def test_topics_are_found_from_text_or_stored_tokens(lines, tmp_path):
    options = {"objective": "cbow", "dim": 8, "workers": 1, "spelling": 0}
    ht.count(lines, subsample=0, keep_tokens=True).save(tmp_path / "counts")
    ht.train(tmp_path / "counts", output=tmp_path / "model", **options)
    model = ht.load(tmp_path / "model")
    for topic in TOPICS:
        assert {word for word, _ in model.most_similar(topic[0], topn=9)} == {*topic[1:]}
    np.testing.assert_array_equal(ht.train(lines, subsample=0, **options).vectors, model.vectors)
    with pytest.raises(ht.HilbertError, match="log_prob needs scores that estimate PMI"):
        model.log_prob("a0", "a1")


def test_two_threads_learn_and_unseen_words_can_be_spelt(lines):
    model = ht.train(lines, objective="cbow", dim=8, workers=2, subsample=0, subwords=True)
    assert model.most_similar("b1", topn=1)[0][0] in TOPICS[1]
    assert np.linalg.norm(model["b11"]) > 0


def test_a_run_goes_on_from_its_checkpoint(lines, tmp_path, monkeypatch):
    counts = ht.count(lines, subsample=0, keep_tokens=True)
    options = {"objective": "cbow", "dim": 4, "workers": 1, "steps": 10, "checkpoint_seconds": 0}
    expected, read, steps = ht.train(counts, **options), Windows.__call__, []

    def failing(self, step):
        steps.append(step)
        if len(steps) == 7:
            raise KeyboardInterrupt
        return read(self, step)

    monkeypatch.setattr(Windows, "__call__", failing)
    with pytest.raises(KeyboardInterrupt):
        ht.train(counts, work_dir=tmp_path, **options)
    resumed = ht.train(counts, work_dir=tmp_path, resume=True, **options)
    np.testing.assert_array_equal(resumed.vectors, expected.vectors)
    assert steps[7:] == [6, 7, 8, 9]


@pytest.mark.parametrize("options", [{"objective": "cbow"}, {"model": "bilm"}])
def test_counts_without_their_text_are_refused(lines, options):
    with pytest.raises(ht.HilbertError, match="Count again with --keep_tokens"):
        ht.train(ht.count(lines), **options)


def test_a_ruinous_rate_is_refused(lines):
    with pytest.raises(ht.HilbertError, match="Lower --learning_rate"):
        ht.train(lines, objective="cbow", dim=8, subsample=0, learning_rate=1e4)
