from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.distilling import fit
from hilbert_tf.distilling.passages import PASSAGE, survey
from hilbert_tf.distilling.teacher import load_teacher
from hilbert_tf.model.foreign.loading import as_embeddings
from hilbert_tf.text.tokenizer import Tokenizer

TINY = Path(__file__).with_name("teachers") / "bert"
RANDOM = np.random.default_rng(0)
WORDS = [f"w{n}" for n in range(60)]
IN_TEXT = RANDOM.normal(size=(60, 12)) * RANDOM.uniform(0.3, 2, (60, 1))
ALONE = unit(IN_TEXT) + RANDOM.normal(0, 0.3, IN_TEXT.shape)
LINES = [" ".join(RANDOM.choice(WORDS, 6, replace=False)) for _ in range(1600)]
BAGS = sparse.csr_array(
    np.float32(RANDOM.poisson(0.1, (200, 60)) + np.eye(60)[np.arange(200) % 60])
)
TARGETS = unit(BAGS @ IN_TEXT)


def additive(texts):
    """A teacher that adds its words up, but says something else of a word alone."""
    rows = ([int(word[1:]) for word in text.split() if word in WORDS] for text in texts)
    return [(ALONE if len(row) == 1 else IN_TEXT)[row].sum(axis=0) for row in rows]


def distilled(corpus=LINES[:1500], teacher=additive, **options):
    return ht.distil(teacher, iter(corpus), tokenizer="whitespace", **options)


def test_encode_matches_the_teacher_on_new_text():
    model, new = distilled(), LINES[1500:]
    taught = unit(np.array(additive(new)))
    taught = unit(taught - unit(np.array(additive(LINES))).mean(axis=0))
    cosine = np.sum(model.encode(new) * taught, axis=1).mean()
    unfitted = unit(np.array([np.sum(additive(line.split()), axis=0) for line in new]))
    assert np.sum(unfitted * taught, axis=1).mean() < 0.7 < 0.98 < cosine
    assert model.metadata["distilled"]["agreement"] == pytest.approx(cosine, abs=0.01)


def test_fewer_dimensions_lose_nothing_of_a_teacher_that_needs_no_more():
    spread = np.random.default_rng(1).normal(size=(4, 12))

    def flat(texts):
        return np.array(additive(texts))[:, :4] @ spread

    whole, small = (distilled(teacher=flat, dim=dim).encode(LINES[:9]) for dim in (None, 4))
    assert small.shape == (9, 4)
    np.testing.assert_allclose(small @ small.T, whole @ whole.T, atol=1e-3)


def test_the_gradient_of_the_weights_equals_finite_differences():
    def loss(slopes):
        return fit.weight_loss(slopes, ALONE, IN_TEXT[:, :3], BAGS, TARGETS)

    slopes = np.array([0.1, -0.2, 0.3])
    expected = optimize.approx_fprime(slopes, lambda s: loss(s)[0], 1e-7)
    np.testing.assert_allclose(loss(slopes)[1], expected, rtol=1e-4)


def test_the_correction_equals_a_dense_ridge_regression():
    from sklearn.linear_model import Ridge

    sums = BAGS @ ALONE
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    missing = TARGETS / np.sum(unit(sums) * TARGETS, axis=1).mean() - unit(sums)
    ridge = Ridge(fit.WORD_RIDGE / lengths.mean() ** 2, fit_intercept=False)
    expected = ALONE + ridge.fit(BAGS.toarray() / lengths, missing).coef_.T
    np.testing.assert_allclose(fit.corrected(ALONE, BAGS, TARGETS), expected, atol=2e-3)


@given(st.lists(st.sampled_from(["word ", ". ", "\n", "。", "x" * 150, " ", "é"]), max_size=80))
def test_passages_are_short_and_lose_no_character(pieces):
    text = "".join(pieces)
    passages = [match[0] for match in PASSAGE.finditer(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) <= 162 for passage in passages)


def test_the_sample_follows_the_seed_but_not_the_order_or_repeats():
    counted, sample = survey(LINES, tokenizer := Tokenizer("whitespace"), 50, 0)
    assert counted == Counter(" ".join(LINES).split())
    assert len(set(sample) & set(LINES)) == 50
    assert survey(LINES[::-1] * 14, tokenizer, 50, 0)[1] == sample
    assert len(set(survey(LINES, tokenizer, 50, 1)[1]) & set(sample)) < 10


@pytest.mark.parametrize("corpus", [["w1"], ["w1 w2 w2"], ["w1 \ud800 w2", "", "w3"]])
def test_a_tiny_corpus_gives_a_model(corpus):
    model = distilled(corpus, dim=5)
    assert np.linalg.norm(model.encode("w1")) == pytest.approx(1)
    assert model.metadata["distilled"]["agreement"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 13}, "more than the teacher's 12"),
        ({"corpus": ["", " "]}, "corpus is empty"),
        ({"min_count": 10_000}, "No word reaches"),
        ({"teacher": lambda texts: np.ones(len(texts))}, r"shape \(1,\)"),
        ({"teacher": lambda texts: np.full((len(texts), 2), np.nan)}, "2 not finite"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ht.HilbertError, match=message):
        distilled(**options)


def test_the_command_saves_what_python_gives(hilbert, story_file):
    flags = [f"--teacher={TINY}", f"--corpus={story_file}", "--dim=6", "--output=m"]
    assert hilbert("distil", *flags)[:2] == (0, "Saved 20 words of 6 dimensions to m\n")
    texts, model = ["A red apple.", "applesauce"], ht.load("m")
    expected = ht.distil(TINY, story_file, dim=6).encode(texts)
    np.testing.assert_allclose(model.encode(texts), expected, atol=1e-5)
    assert expected.any(axis=1).all()
    assert not ht.distil(TINY, story_file, subwords=False).encode("applesauce").any()
    assert "--overwrite" in hilbert("distil", *flags)[2]


@pytest.mark.slow
def test_the_real_teacher(story):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    by_transformers = [-0.43647, 0.02781, 0.01137, 0.12129, -0.55074, -0.43451]
    (vector,) = load_teacher(name)(["A man is slicing an onion."])
    np.testing.assert_allclose(vector[:6], by_transformers, atol=1e-4)
    model = ht.distil(name, [*story, "My puppy sleeps.", "The bank raised its rates."])
    assert model.metadata["distilled"]["agreement"] > 0.9
    puppy, dog, bank = model.encode(["my puppy", "a dog", "the bank"])
    assert puppy @ dog > puppy @ bank + 0.1


def test_token_lists_are_not_split_again():
    baskets = [[f"sku-{word}" for word in line.split()] for line in LINES[:200]]
    student = ht.distil(lambda texts: additive([t.replace("sku-", "") for t in texts]), baskets)
    assert "sku-w1" in student and student.tokenize("sku-w1") == ["sku-w1"]


def test_a_student_keeps_its_pooling_when_transformed_or_cut(tmp_path):
    student = ht.distil(additive, LINES[:200], tokenizer="whitespace")
    student.save(tmp_path / "student")
    texts = [" ".join(student.words[at : at + 3]) for at in range(20)]
    first, before = ht.load_vectors(tmp_path / "student", limit=30), student.encode(texts)
    for kept in first, as_embeddings(first), ht.transform(first, centre=True):
        np.testing.assert_allclose(kept.encode(texts), before, atol=1e-5)
    rotated = ht.transform(student, dim=student.dim).encode(texts)
    np.testing.assert_allclose(rotated @ rotated.T, before @ before.T, atol=1e-4)
    assert ht.transform(student, dim=4).encode(texts).shape == (20, 4)
