import numpy as np
from scipy import optimize

import hilbert_tf as ht
from hilbert_tf.training import own_scores, trainer


def bursts(seed):
    """Lines of 40 topics, in which no word comes twice."""
    random, topics = np.random.default_rng(seed), np.arange(200).reshape(40, 5)
    return [[f"w{n}" for n in random.permutation(topics[line % 40])] for line in range(800)]


def test_each_covector_minimises_the_stated_loss(monkeypatch):
    monkeypatch.setattr(own_scores, "RIDGE", 0)
    random = np.random.default_rng(0)
    counts = ht.count(random.choice(list("abcdefghijklmnopqrstuvwxyz"), (60, 9)).tolist())
    cells, vectors = counts.matrix().toarray(), np.float32(random.normal(1, 1, (26, 2)))
    prior, zeros = cells.sum(axis=0) / cells.sum(), np.zeros(26, np.float32)
    arrays = {"vectors": vectors, "covectors": vectors.copy(), "context_bias": zeros}
    arrays |= {"focal_bias": zeros, "focal_log_prior": np.log(prior)[None]}
    own_scores.lower_own_scores(arrays, counts)
    lowered = 0
    for i, vector in enumerate(vectors.astype(float)):

        def loss(change, i=i, vector=vector):
            changes = (vectors - prior @ vectors) @ change
            own = prior[i] * np.exp(vector @ vector + changes[i])
            others = own_scores.STIFFNESS * prior @ changes**2 / 2
            return own - cells[i, i] / cells[i].sum() * changes[i] + others

        best = optimize.minimize(loss, np.zeros(2), method="Nelder-Mead", tol=1e-9).x
        best *= (falls := best @ (vector - prior @ vectors) < 0)
        lowered += falls
        np.testing.assert_allclose(arrays["covectors"][i], vector + best, atol=1e-4)
        np.testing.assert_allclose(arrays["context_bias"][i], -prior @ vectors @ best, atol=1e-4)
    assert 5 < lowered < 26


def test_new_text_becomes_likelier_and_the_word_vectors_stay(monkeypatch):
    counts, new = (ht.count(bursts(seed), subsample=0) for seed in (0, 1))
    lowered = ht.train(counts, dim=16, steps=100)
    monkeypatch.setattr(trainer, "lower_own_scores", lambda *_: None)
    plain = ht.train(counts, dim=16, steps=100)
    np.testing.assert_array_equal(lowered.word_vectors, plain.word_vectors)
    before, after = (ht.analysis.held_out_likelihood(m, new).model for m in (plain, lowered))
    assert after > before + 0.01
