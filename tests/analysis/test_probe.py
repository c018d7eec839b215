"""The probe's mathematics against SciPy, finite differences and trees that were planted."""

import itertools
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.sparse import csgraph
from scipy.stats import spearmanr

import hilbert_tf as ht
from hilbert_tf.probing import structural as probes
from hilbert_tf.probing import tree_scores, trees
from hilbert_tf.probing.structural import Depth, Distance, ProbeOptions
from hilbert_tf.probing.trees import ROOT, Tree

BERT = Path(__file__).parents[1] / "distilling" / "teachers" / "bert"


@pytest.fixture
def random():
    return np.random.default_rng(0)


def random_tree(random, size):
    order, heads = random.permutation(size).tolist(), [ROOT] * size
    for at in range(1, size):
        heads[order[at]] = order[random.integers(at)]
    return Tree(["w"] * size, heads, list(range(size)))


def paths(tree):
    arcs = np.equal.outer(tree.heads, range(len(tree.heads)))
    return csgraph.shortest_path(arcs, directed=False, unweighted=True)


@pytest.mark.parametrize("size", [1, 2, 7, 30])
def test_distances_and_spanning_trees_are_scipy_s(random, size):
    tree, weights = random_tree(random, size), np.triu(random.uniform(1, 2, (size, size)), 1)
    assert tree.distances.tolist() == paths(tree).tolist()
    assert tree.depths.tolist() == paths(tree)[tree.heads.index(ROOT)].tolist()
    least = zip(*csgraph.minimum_spanning_tree(weights).nonzero(), strict=True)
    assert tree.spanning(weights + weights.T - 5) == set(least)
    assert tree.spanning(tree.distances) == tree.edges


def test_uuas_and_root_accuracy_leave_out_punctuation(as_conllu, tmp_path):
    text = as_conllu(
        '":4:punct big:4:x red:4:x cars:0:root ,:4:punct too:4:x', "Go:0:root", ".:0:punct"
    )
    (tmp_path / "t.conllu").write_text(text)
    read = trees.read_trees(str(tmp_path / "t.conllu"))
    places = [np.arange(len(tree.words)) for tree in read]
    assert trees.uuas(read, [abs(p - p[:, None]) for p in places]) == 2 / 3
    assert trees.root_accuracy(read, places) == 1 / 2
    assert trees.root_accuracy(read, [np.array([0, 5, 5, 1, 0, 5]), *places[1:]]) == 1
    assert trees.uuas(read[1:], [np.zeros((1, 1))] * 2) is None


def test_spearman_is_a_mean_over_words_then_over_lengths_from_5_to_50(random):
    true = [paths(random_tree(random, size)) for size in (4, 5, 5, 5, 50, 51)]
    found = [rows + random.integers(3, size=rows.shape) * 1.5 for rows in true]
    each = [
        np.mean([spearmanr(*rows).statistic for rows in zip(*pair, strict=True)])
        for pair in zip(true, found, strict=True)
    ]
    assert trees.spearman(true, found) == pytest.approx((np.mean(each[1:4]) + each[4]) / 2)
    depths = [true[1][0]], [found[1][0]]
    assert trees.spearman(*depths) == pytest.approx(spearmanr(*np.vstack(depths)).statistic)
    assert trees.spearman(true[:1], found[:1]) is None


def distance_loss(mapped, tree):
    pairs = itertools.product(range(len(mapped)), repeat=2)
    return np.mean(
        [abs(sum((mapped[i] - mapped[j]) ** 2) - tree.distances[i, j]) for i, j in pairs]
    )


def depth_loss(mapped, tree):
    return np.mean([abs(h @ h - depth) for h, depth in zip(mapped, tree.depths, strict=True)])


@pytest.mark.parametrize(("probe", "loss"), [(Distance(), distance_loss), (Depth(), depth_loss)])
def test_a_gradient_is_that_of_the_paper_s_loss(random, probe, loss):
    tree, mapped = random_tree(random, 6), 0.6 * random.normal(size=(6, 3))
    nudges = 1e-6 * np.eye(mapped.size).reshape(-1, *mapped.shape)
    slopes = [(loss(mapped + nudge, tree) - loss(mapped - nudge, tree)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(probe.gradient(mapped, tree).ravel(), slopes, atol=1e-6)


@pytest.mark.parametrize("probe", [Distance(), Depth()])
def test_a_probe_recovers_trees_that_were_planted_among_noise(random, probe):
    """A word is its head plus an axis of its own, so squared distances are those of the tree."""
    planted = [random_tree(random, 8) for _ in range(260)]
    mixing = np.linalg.qr(random.normal(size=(14, 14)))[0] * np.logspace(-2, 3, 14)

    def vectors(tree):
        on_path = tree.depths + tree.distances == tree.depths[:, None]
        return np.hstack([on_path * (tree.depths > 0), random.normal(size=(8, 6))]) @ mixing

    rows = list(map(vectors, planted))
    true = [tree.distances if isinstance(probe, Distance) else tree.depths for tree in planted[:60]]
    errors = {}
    for rank in 1, 16:
        matrix = probes.fit(
            probe, planted[60:], rows[60:], rank, ProbeOptions(epochs=30, learning_rate=1)
        )
        found = [probe.predict(own @ matrix) for own in rows[:60]]
        errors[rank] = np.mean(abs(np.subtract(found, true)))
    assert errors[16] < 0.1 < 0.5 < errors[1]
    assert next(iter(probe.metrics(planted[:60], found).values())) == 1


@pytest.mark.parametrize("relations", [(), ("a", "b", "a_b")])
def test_affinity_is_pmi_summed_over_the_relations_of_one_hop(random_model, relations):
    model = random_model(["x", "y", "z"], relations=relations)
    model.metadata["counts"]["paths"], tables = "a_b", model.tables
    shares = np.exp(tables.relation_log_prior[:2]) if relations else np.ones(1)
    shares /= shares.sum()
    p_i, p_j = np.exp([tables.context_log_prior, tables.focal_log_prior])[:, : len(shares)]

    def pmi(i, j):
        psi = [model.score("xyz"[i], "xyz"[j], k) for k in relations[:2] or [None]]
        joint = shares @ (p_i[:, i] * p_j[:, j] * np.exp(psi))
        return np.log(joint / (shares @ p_i[:, i]) / (shares @ p_j[:, j]))

    found = tree_scores.affinities(model, ["Z", "unknown", "x"])
    assert found[0, 2] == found[2, 0] == pytest.approx(max(pmi(0, 2), pmi(2, 0)), abs=1e-5)
    assert not found[1].any()
    assert not tree_scores.affinities(model, ["unknown", "too"]).any()


def test_the_command_on_a_dependency_model(hilbert, typed_dir, treebank):
    flags = [f"--model_dir={typed_dir}", f"--train={treebank}", "--other_ranks=1"]
    found = json.loads(hilbert("probe", *flags, "--json")[1])
    assert (found["best_layer"], list(found["ranks"])) == (0, ["1", "128"])
    assert found["ranks"]["128"] == found["layers"]["0"]
    assert found["layers"]["0"]["dev"]["root_accuracy"] == 1
    assert found["baselines"]["random_vectors"]["dev"]["uuas"] == 1  # each word has one role
    linear = found["baselines"]["linear_order"]["dev"]
    assert (linear["uuas"], linear["root_accuracy"]) == (2 / 3, 0)
    assert found["baselines"]["scores"]["dev"]["uuas"] == 1


def test_an_encoder_s_layers_and_the_picture(hilbert, as_conllu):
    Path("train.conllu").write_text(as_conllu(*["a:3:x red:3:x fox:4:x runs:0:root"] * 20))
    Path("test.conllu").write_text(as_conllu("<b>&:2:x \x01:0:root fox:2:x"))
    flags = [f"--model_dir=hf:{BERT}", "--train=train.conllu", "--other_ranks=", "--output=t.svg"]
    found = json.loads(hilbert("probe", *flags, "--json")[1])
    assert list(found["layers"]) == ["0", "1", "2"]
    assert found["layers"]["0"]["dev"]["distance_spearman"] is None
    assert "--overwrite" in hilbert("probe", *flags)[2]

    _, table, _ = hilbert("probe", *flags, "--overwrite", "--layer=1", "--test=test.conllu")
    rows = [row.split() for row in table.splitlines()]
    assert (rows[0][0], rows[2][:2], rows[4][:3]) == (
        "test",
        ["layer", "1"],
        ["linear", "order", "1.000"],
    )
    picture = ElementTree.parse("t.svg")
    assert [text.text for text in picture.findall("{*}text")][1:] == ["<b>&", "\ufffd", "fox"]
    wrong = ["stroke-dasharray" in arc.attrib for arc in picture.findall("{*}path")]
    assert (len(wrong), sum(wrong)) == (4, 2 * (1 - float(rows[2][2])))


def test_ranges_empty_nodes_and_windows_line_ends_change_no_tree(as_conllu, tmp_path):
    first, second, *_ = as_conllu("do:0:root n't:1:x").splitlines()
    blank = "\t_" * 8
    lines = [
        "\ufeff# text",
        f"1-2\tdon't{blank}",
        first,
        f"1.1\tgone{blank}",
        second,
        first,
        second,
    ]
    (tmp_path / "t.conllu").write_text("\r\n".join(lines), "utf-8")
    assert (
        trees.read_trees(str(tmp_path / "t.conllu")) == [Tree(["do", "n't"], [ROOT, 0], [0, 1])] * 2
    )


@pytest.mark.parametrize(
    ("sentence", "flag", "message"),
    [
        ("a:0:root b:_:_", "", "line 2: the head '_' is no word"),
        ("a:0:root b:3:x", "", "line 2: the head '3' is no word"),
        ("a:0:root b:0:root", "", "line 1: this sentence has 2 roots"),
        ("a:0:root b:3:x c:2:x", "", "line 2: the heads of this word lead round"),
        ("a:0:root b:2:x", "", "line 2: the heads of this word lead round"),
        pytest.param("a:0:root" + " b:1:x" * 1000, "", "more than 1,000 words", id="long"),
        ("a:0:root", "--layer=1", "the last layer of --model_dir is 0"),
        ("a:0:root", "--other_ranks=4,0", "--other_ranks must be whole numbers"),
        ("a:0:root", "--output=t.conllu", "never replaced"),
    ],
)
def test_mistakes_are_named(hilbert, model_dir, as_conllu, sentence, flag, message):
    Path("t.conllu").write_text(as_conllu(sentence, sentence))
    status, _, errors = hilbert(
        "probe", f"--model_dir={model_dir}", "--train=t.conllu", *flag.split()
    )
    assert status == 1
    assert message in errors


def test_a_missing_word_is_named(as_conllu, tmp_path, model):
    (tmp_path / "t.conllu").write_text(as_conllu("a:0:root b:1:x").replace("2\tb", "3\tb"))
    with pytest.raises(ht.HilbertError, match="line 2: the id 3 is not the next"):
        ht.probe(model, tmp_path / "t.conllu")
