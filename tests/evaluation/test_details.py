import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import hilbert_tf as ht
from hilbert_tf.evaluation.details import Answers, bootstrap_intervals, paired_test
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.text.vocabulary import Vocabulary

WORDS = [f"w{number}" for number in range(60)]


def space(table):
    return ht.WordVectors(Vocabulary(WORDS, True), np.float32(table))


def test_every_rule_equals_brute_force_by_category(tmp_path):
    """Word n + 30 is word n plus one offset, and some noise."""
    random = np.random.default_rng(0)
    base = random.normal(size=(30, 6))
    table = np.vstack([base, base + 0.8 + random.normal(0, 0.5, (30, 6))])
    questions = [(a, a + 30, c, c + 30) for a, c in random.integers(30, size=(200, 2)) if a != c]
    lines = [" ".join(WORDS[word] for word in question) for question in questions]
    text = [": first", *lines[:80], ": second", *lines[80:], "w1 w2 w3 absent"]
    (tmp_path / "q.txt").write_text("\n".join(text))
    found = Answers(space(table), Suite(analogy=tmp_path / "q.txt")).by_category()["q"]

    units = table / np.linalg.norm(table, axis=1, keepdims=True)
    cosine, right = units @ units.T, []
    for a, b, c, d in questions:
        near = (1 + cosine) / 2
        mul, add = near[b] * near[c] / (near[a] + 1e-3), cosine[b] - cosine[a] + cosine[c]
        barred = np.where(np.isin(np.arange(60), [a, b, c]), -np.inf, 0)
        rules = mul + barred, add + barred, mul, add, cosine[c] + barred
        right.append([scores.argmax() == d for scores in rules])
    assert len(set(np.mean(right, axis=0))) >= 4
    for category, part in {"all": right, "first": right[:80], "second": right[80:]}.items():
        assert [result.score for result in found[category].values()] == pytest.approx(
            np.mean(part, axis=0)
        )
    assert found["second"]["3CosAdd"].total == len(questions) - 80 + 1


@pytest.fixture
def rated(tmp_path):
    """Vectors, and ratings that are their cosines with noise."""
    random = np.random.default_rng(0)
    table, pairs = random.normal(size=(60, 5)), random.integers(60, size=(300, 2))
    cosines = np.array([space(table).similarity(WORDS[a], WORDS[b]) for a, b in pairs])
    ratings = cosines + random.normal(0, 0.4, 300)
    rows = (f"w{a}\tw{b}\t{rating}" for (a, b), rating in zip(pairs, ratings, strict=True))
    (tmp_path / "rated.tsv").write_text("\n".join(rows))
    return table, cosines, ratings


def test_an_interval_equals_scipys_bootstrap(rated, tmp_path):
    table, *sides = rated
    found = bootstrap_intervals(Answers(space(table), Suite(tmp_path / "rated.tsv")))["rated"]
    expected = stats.bootstrap(
        sides,
        lambda x, y: stats.spearmanr(x, y)[0],
        paired=True,
        method="percentile",
        n_resamples=1000,
        random_state=0,
    )
    assert found.score == pytest.approx(stats.spearmanr(*sides)[0], abs=1e-4)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval), abs=0.015)


def test_a_paired_test_sees_a_planted_loss_and_nothing_in_a_rotation(rated, tmp_path, hilbert):
    table, suite, random = rated[0], Suite(tmp_path / "rated.tsv"), np.random.default_rng(1)
    good, worse = space(table), space(table + random.normal(0, 0.5, table.shape))
    test = paired_test(Answers(good, suite), Answers(worse, suite))["rated"]
    assert 0 < test.low < test.lead < test.high
    assert test.p_value < 0.01
    assert paired_test(Answers(good, suite), Answers(space(-table), suite))["rated"].p_value == 1

    for name, model in {"good": good, "worse": worse}.items():
        ht.export_vectors(ht.transform(model), f"{name}.txt")
    Path("q.txt").write_text("w1 w2 w3 w4\nw5 w6 w7 w8\nw1 w2 w9 w10")
    flags = [
        "evaluate",
        "--model_dir=good.txt,worse.txt",
        "--similarity=rated.tsv",
        "--analogy=q.txt",
        "--details",
    ]
    printed = json.loads(hilbert(*flags, "--json")[1])["worse.txt"]["against_first"]["rated"]
    assert printed["lead"] == pytest.approx(-test.lead)
    assert "neighbour of c" in hilbert(*flags)[1]
