"""What the page is made from, with no browser."""

import json

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.report import adjacent_words, nearest_words, overview, scores
from hilbert_tf.report.group_data import span_name
from hilbert_tf.report.related_forms import related_forms
from hilbert_tf.report.subject import Subject
from hilbert_tf.report.word_list import WordList


@pytest.mark.parametrize("size", [5, 130, 300])
def test_neighbours_found_in_blocks_are_those_of_the_whole_vocabulary(monkeypatch, size):
    monkeypatch.setattr(nearest_words, "ROWS_AT_ONCE", 64)
    vectors = np.random.default_rng(0).normal(size=(300, 8))
    words = [f"w{rank}" for rank in range(300)]
    words[1:3] = "wi-fi", "wi - fi"
    vectors[2] = vectors[1]
    model = ht.WordVectors(words, vectors)
    listed = WordList(model, size)
    found = nearest_words.nearest_words(model, size)
    numbers = listed.numbers(found.rows)
    for word, own, cosines in zip(words, numbers, found.cosines, strict=False):
        nearest = dict(model.most_similar(word))
        assert [words[row] for row in listed.rows[own - 1]] == list(nearest)
        assert cosines == pytest.approx(list(nearest.values()), abs=1e-5)


@pytest.fixture(scope="module")
def with_rare_words(story):
    """6,060 tokens that it knows, and 1,500 that it does not."""
    lines = [f"{line} rare{number}" for number, line in enumerate(story)]
    return ht.train([*lines, *["buenos aires"] * 30], tokenizer="whitespace", dim=2, steps=40)


def test_a_rare_word_comes_next_if_it_was_counted_there(with_rare_words, monkeypatch):
    model = with_rare_words
    monkeypatch.setattr(adjacent_words, "FEWEST_CANDIDATES", 5)
    monkeypatch.setattr(adjacent_words, "MOST_CELLS", 0)
    after = adjacent_words.adjacent_words(model.order, len(model), offset=1, count=1)
    assert model.words[after[model.vocabulary.row("buenos"), 0]] == "aires"


def test_related_words_tell_a_trained_model_from_noise(checkout):
    model = ht.load(checkout / "saved_models/wiki-small")
    noise = ht.WordVectors(model.words, np.random.default_rng(0).normal(size=(len(model), 20)))
    assert related_forms(model).score > 0.9
    assert related_forms(noise).score == pytest.approx(0.5, abs=0.03)
    subject = Subject({"trained": model, "noise": noise}, None, None, None)
    checks = scores.SECTIONS[0].carried_out(subject).checks
    assert [check.is_sound for check in checks] == [True, False]
    assert all(check.is_sound for check in overview.checks(model))
    alike = ht.WordVectors(model.words, noise.word_vectors + 3)
    assert [check.is_sound for check in overview.checks(alike)] == [False]


def test_words_that_are_scored_by_their_spelling_do_not_count_as_known(tmp_path):
    random = np.random.default_rng(0)
    model = ht.WordVectors(list("abcd"), random.normal(size=(4, 3)), random.normal(size=(50, 3)))
    (tmp_path / "rated.tsv").write_text("a\tB\t1\nc\td\t2\na\tplum\t3\npear\tb\t4\n")
    subject = Subject({"model": model}, None, None, Suite(tmp_path / "rated.tsv"))
    (check,) = scores.SECTIONS[1].carried_out(subject).checks
    assert "only 50% of rated, and guesses the rest from spelling" in check.finding


def test_coverage_is_the_share_of_the_tokens_that_are_known(with_rare_words):
    model = with_rare_words
    assert overview.coverage(model) == pytest.approx(6060 / 7560)
    assert overview.corpus_size(model) == 7560
    assert not {check.title: check.is_sound for check in overview.checks(model)}["Coverage"]


@pytest.mark.parametrize(
    ("label", "width", "name"),
    [
        ("1880", 40.0, "1880–1919"),
        ("1880", 1, "1880"),
        ("1880", None, "1880"),
        ("2020.75", 0.25, "Oct 2020–Dec 2020"),
        ("2020.5", 1 / 12, "Jul 2020"),
        ("20", 10, "20 to under 30"),
    ],
)
def test_a_bin_is_named_by_all_that_it_holds(label, width, name):
    assert span_name(label, width) == name


def test_examples_are_cited_from_a_frame_or_from_a_file(eras_dir, addresses, tmp_path):
    import pandas as pd

    from hilbert_tf.corpus.labels import GroupOptions
    from hilbert_tf.groups.examples import cells_of, find_examples

    model = ht.load(eras_dir)
    cells = cells_of(model, model.vocabulary.rows(["oil"]), np.array([0]), [0, 3])
    record = {**addresses[0], "notes": "long " * 50, "text": "The oil ran. The gas did not."}
    (tmp_path / "table").mkdir()
    (tmp_path / "table/1840.jsonl").write_text(json.dumps(record))
    (tmp_path / "1840.txt").write_text(record["text"])
    fields = (("year", "1840"), ("party", record["party"]))
    for corpus, group_by, citation in [
        (pd.DataFrame([record]), "year", fields),
        (tmp_path / "table/1840.jsonl", "file", fields),
        (tmp_path / "1840.txt", "file", (("source", "1840.txt"),)),
    ]:
        found = find_examples(model, corpus, GroupOptions(group_by=group_by), cells, ["1840"])
        assert found == [[("The oil ran.", citation)]]
