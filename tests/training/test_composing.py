import collections
import itertools

import conllu
import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.composition import fitting as composing
from hilbert_tf.composition import objective, uses
from hilbert_tf.composition.part import Composer
from hilbert_tf.io import files
from hilbert_tf.model.stored import plain_model
from hilbert_tf.text.tokenizer import Tokenizer

OPTIONS = {"context": "typed", "composition": True, "min_count": 1}
TOPICS = "food", "weather"


@pytest.fixture(scope="module", autouse=True)
def few_steps():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"RANK": 16, "SUM_STEPS": 40, "FEWEST_STEPS": 200}.items():
            patch.setattr(composing, name, value)
        patch.setattr(uses, "BATCH", 64)
        patch.setattr(uses, "NEGATIVES", 16)
        yield


def listed_uses(counts):
    """How often each (relation, dependent, head, object, nearby word) was counted."""
    names = [None, *counts.words]
    return collections.Counter(
        (relation, *(names[code] for code in row[:3]), names[near])
        for relation, rows in counts.nearby.items()
        for row in rows.tolist()
        for near in filter(None, row[3:])
    )


def test_uses_equal_an_independent_count_and_can_be_stored_and_added(
    as_conllu, tmp_path, monkeypatch
):
    monkeypatch.setattr(files, "BLOCK_BYTES", 900)
    random, expected = np.random.default_rng(0), collections.Counter()
    for name, labels in ("a", ["amod", "obj", "nsubj", "det"]), ("b", ["nsubj", "compound"]):
        sentences = [
            " ".join(
                f"{random.choice(list('uvwxyz'))}:{random.integers(at) + 1 if at else 0}:"
                f"{random.choice(labels)}"
                for at in range(length)
            )
            for length in random.integers(1, 15, 20)
        ]
        (tmp_path / f"{name}.conllu").write_text(text := as_conllu(*sentences))
        for tokens in conllu.parse(text):
            forms = {token["id"]: token["form"] for token in tokens}
            for token in (t for t in tokens if t["head"] and t["deprel"] != "det"):
                head, label = token["head"], token["deprel"]
                objects = [t["id"] for t in tokens if (t["head"], t["deprel"]) == (head, "obj")]
                own = token["id"], head, objects[-1] if objects and label == "nsubj" else None
                for place in forms.keys() - own:
                    if abs(place - head) <= 5:
                        expected[label, *map(forms.get, own), forms[place]] += 1
    assert listed_uses(ht.count(tmp_path / "*.conllu", **OPTIONS)) == expected
    ht.count(tmp_path / "a.conllu", **OPTIONS).save(tmp_path / "first")
    both = ht.count_to_folder(tmp_path / "b.conllu", tmp_path / "both", add_to=[tmp_path / "first"])
    assert listed_uses(both) == expected
    plain = ht.count(tmp_path / "b.conllu", context="typed", vocabulary=both)
    with pytest.raises(ht.HilbertError, match="--composition=True and --composition=False"):
        both + plain
    with pytest.raises(ht.HilbertError, match="counted with --composition=False"):
        ht.train(plain, composition=True)


def test_the_loss_is_that_of_the_full_tensor_and_the_gradients_are_its_slopes():
    random = np.random.default_rng(0)
    dependents, heads, words = (unit(random.normal(size=(n, 3))) for n in (4, 4, 6))
    times = random.integers(0, 3, (4, 6))
    batch = uses.Batch(dependents, heads, times.sum(axis=1), times @ words, words)
    weights = random.normal(size=2)
    readout = objective.Readout(random.normal(size=(3, 3)), random.normal(size=3))

    def by_definition(factors):
        core = np.einsum("ri,rj,rk->ijk", *factors)
        total = 0
        for d, h, seen in zip(dependents, heads, times, strict=True):
            c = weights[0] * d + weights[1] * h + np.einsum("ijk,i,j", core, d, h)
            odds = np.exp(words @ (c / np.linalg.norm(c) @ readout.matrix + readout.offset))
            total -= seen @ np.log(odds / odds.mean())
        return total / times.sum()

    def slopes(array, factors):
        found = np.zeros_like(array)
        for at in np.ndindex(array.shape):
            for step in 1e-6, -1e-6:
                array[at] += step
                found[at] += by_definition(factors) / (2 * step)
                array[at] -= step
        return found

    whole = Composer(weights, random.normal(size=(3, 2, 3)), share=1)
    assert objective.loss(whole, readout, batch) == pytest.approx(by_definition(whole.factors))
    found = objective.tensor_gradient(whole, readout, batch)
    np.testing.assert_allclose(found, slopes(whole.factors, whole.factors), atol=1e-6)
    gradients = objective.sum_gradients(weights, readout, batch)
    for found, array in zip(gradients, (weights, *readout), strict=True):
        np.testing.assert_allclose(found, slopes(array, np.zeros((3, 0, 3))), atol=1e-6)


@pytest.fixture(scope="module")
def planted(as_conllu, tmp_path_factory):
    """A phrase's topic is the parity of two of its words, which no sum of vectors can tell."""
    sentences = [
        f"a{a}:2:amod n{b}:0:root {TOPICS[(a + b) % 2]}:2:dep"
        for a, b in itertools.product(range(16), repeat=2)
    ] + [
        f"n{a}:2:nsubj v{b}:0:root o{c}:2:obj {TOPICS[(a + c) % 2]}:2:dep"
        for a, b, c in itertools.product(range(16), range(16), range(2))
    ]
    path = tmp_path_factory.mktemp("planted") / "parity.conllu"
    path.write_text(as_conllu(*sentences))
    return path


def composing_model(corpus):
    """Words of one letter and parity share a vector, at right angles to all others."""
    counts = ht.count(corpus, **OPTIONS)
    kinds = [word if word in TOPICS else f"{word[0]}{int(word[1:]) % 2}" for word in counts.words]
    vectors = {"vectors": 2 * np.eye(10)[np.unique(kinds, return_inverse=True)[1]]}
    tokenizer = Tokenizer.from_options({"tokenizer": "whitespace", "lowercase": True}, ())
    words = plain_model(counts.words, vectors, tokenizer)
    return words.with_part(composing.fit_composition(words, counts, seed=0))


@pytest.fixture(scope="module")
def model(planted):
    return composing_model(planted)


def test_phrases_move_towards_contexts_that_no_sum_predicts(model):
    def topic(vector):
        return int(np.argmax(model[TOPICS] @ vector))

    for a, b in itertools.product(range(2), repeat=2):
        assert topic(model.compose(f"a{a}", f"n{b}", relation="amod")) == a ^ b
    for a, b, c in itertools.product(range(2), repeat=3):
        verb_phrase = model.compose(f"o{c}", f"v{b}", relation="dobj")
        assert topic(model.compose(f"n{a}", verb_phrase, relation="nsubj")) == a ^ c


def test_a_phrase_is_a_mixture_of_the_plain_sum_and_what_was_learnt():
    composer = Composer(np.array([0.0, 1.0]), np.zeros((3, 0, 2)), share=0.25)
    found = composer(np.array([3.0, 0.0]), np.array([0.0, 1.0]))
    np.testing.assert_allclose(found, 0.75 * np.array([3, 1]) + 0.25 * np.array([0, 2]))


def test_no_use_of_a_held_out_phrase_is_trained_on():
    rows = np.random.default_rng(0).integers(1, 11, (2000, 13))
    sample = uses.Uses(rows, np.eye(10), np.ones(10), None, seed=0)
    held_out = {tuple(pair) for pair in rows[sample.held_out, :2]}
    trained = {tuple(pair) for pair in rows[sample.training, :2]}
    assert len(held_out) == len(sample.held_out) == 10
    assert len(trained) == 90 and not held_out & trained


def test_parts_may_be_words_vectors_or_lists(model):
    one = model.compose("a0", "n1", "amod")
    assert (one.shape, one.dtype) == ((model.dim,), np.float32)
    np.testing.assert_allclose(model.compose(model["a0"].tolist(), "N1", "amod"), one)
    several = model.compose(iter(["a1", "a0"]), model[["n0", "n1"]], "amod")
    np.testing.assert_allclose(several[1], one, atol=1e-5)
    grown = model.with_words({"new": model["a0"]})
    np.testing.assert_allclose(grown.compose("new", "n1", "amod"), one)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a0", "n0", "compound"), "relations are: amod, obj, nsubj"),
        (("a0", "n99", "amod"), "n99"),
        (("a0", np.ones(3), "amod"), "has 10 finite numbers"),
        ((["a0"], np.ones((2, 2, 10)), "amod"), "has 10 finite numbers"),
        (("a0", np.full(10, np.nan), "amod"), "has 10 finite numbers"),
        ((["a0", np.ones(10)], "n0", "amod"), "only words, or vectors"),
        ((["a0"] * 2, ["n0"] * 3, "amod"), "lists of one length"),
    ],
)
def test_bad_parts_are_named(model, arguments, message):
    with pytest.raises(ht.HilbertError, match=message):
        model.compose(*arguments)


def test_what_cannot_compose_says_why(model, as_conllu, tmp_path, caplog):
    with pytest.raises(ht.HilbertError, match="Train with --context=typed --composition"):
        ht.transform(model, centre=True).compose("a0", "n0", "amod")
    assert "no weights of composition" in caplog.text
    with pytest.raises(ht.HilbertError, match="--composition needs --context=typed"):
        ht.train("absent.txt", composition=True)
    (tmp_path / "a.conllu").write_text(as_conllu("a:2:det b:0:root"))
    with pytest.raises(ht.HilbertError, match="those counted are det"):
        ht.count(tmp_path, **OPTIONS)


def test_with_no_phrase_to_hold_out_it_is_the_plain_sum(as_conllu, tmp_path):
    (tmp_path / "a.conllu").write_text(as_conllu("a0:2:amod n0:0:root"))
    model = composing_model(tmp_path)
    np.testing.assert_array_equal(model.compose("a0", "n0", "amod"), model["a0"] + model["n0"])


@pytest.mark.slow
def test_the_command_stores_what_python_trains(planted, hilbert):
    ht.count(planted, **OPTIONS).save("counts")
    trained = ht.train(planted, dim=8, steps=50, **OPTIONS)
    flags = "--counts=counts", "--composition", "--dim=8", "--steps=50", "--output=model"
    assert hilbert("train", *flags)[0] == 0
    assert trained.parts["composition"].factors.any()
    found, wanted = (m.compose("a0", "n1", "amod") for m in (ht.load("model"), trained))
    np.testing.assert_allclose(found, wanted, atol=1e-4)
