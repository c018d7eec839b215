import numpy as np
import pytest
from scipy import optimize

import hilbert_tf as ht
from hilbert_tf.training.tiles import own_scores
from hilbert_tf.training.tiles.objectives import hilbert


def lines(seed, length):
    """Five of `length` neighbouring words a line."""
    random, friends = np.random.default_rng(seed), np.random.default_rng(9).integers(0, 400, 800)
    return [
        [f"w{(friends[n % 800] + d) % 400}" for d in random.permutation(length)[:5]]
        for n in range(3000)
    ]


def test_each_covector_minimises_the_stated_loss(monkeypatch):
    monkeypatch.setattr(own_scores, "RIDGE", 0)
    monkeypatch.setattr(own_scores, "SHARES", [1.0])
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


@pytest.mark.parametrize("context", ["symmetric", "right"])
def test_the_share_is_the_likeliest_by_dense_numpy(monkeypatch, context):
    monkeypatch.setattr(own_scores, "SHARES", np.linspace(0, 8, 33).tolist())
    monkeypatch.setattr(own_scores, "SAMPLED_WORDS", 20_000)
    counts = ht.count(lines(0, 9), subsample=0, context=context)
    cells, zeros = counts.matrix().toarray(), np.zeros(len(counts.words), np.float32)
    vectors = np.float32(np.random.default_rng(0).normal(0, 0.4, (len(cells), 24)))
    rows, columns = cells.sum(axis=1), cells.sum(axis=0) / cells.sum()
    arrays = {"vectors": vectors, "covectors": vectors, "context_bias": zeros, "focal_bias": zeros}
    step = own_scores.NewtonStep(arrays | {"focal_log_prior": np.log(columns)[None]}, counts)
    falls = step.changes(slice(None)) @ (vectors - columns @ vectors).T
    scores = (vectors @ vectors.T - share * falls for share in own_scores.SHARES)
    losses = [rows @ np.exp(psi) @ columns - np.sum(cells * psi) for psi in scores]
    assert 0 < step.best_share(counts) == own_scores.SHARES[np.argmin(losses)] < 8


def test_new_text_becomes_likelier_and_the_word_vectors_stay(monkeypatch):
    def pairs(seed):
        """Words meet by the product of hidden vectors, but never themselves."""
        random, words = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(400, 60))
        chances = np.exp(words @ words.T / 5 - 99 * np.eye(400)).ravel()
        drawn = random.choice(400**2, 40_000, p=chances / chances.sum())
        return ht.count([[f"w{n // 400}", f"w{n % 400}"] for n in drawn], subsample=0, order=False)

    counts, new = pairs(0), pairs(1)
    lowered = ht.train(counts, dim=32, steps=100)
    monkeypatch.setattr(hilbert, "lower_own_scores", lambda *_: None)
    plain = ht.train(counts, dim=32, steps=100)
    np.testing.assert_array_equal(lowered.word_vectors, plain.word_vectors)
    before, after = (ht.analysis.held_out_likelihood(m, new).model for m in (plain, lowered))
    assert after > before + 0.01
