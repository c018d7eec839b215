"""`neighbours`, `near_duplicates`, and the ids that commands keep beside their results."""

import csv
import itertools
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit

TICKETS = {
    "=1+1": "a red apple falls",
    "007": "the wild fox runs",
    "t,3": "@apple: A red apple falls!",
    "": "",
}


def space(words, dim, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(words, dim))
    return ht.WordVectors([f"w{row}" for row in range(words)], np.float32(vectors))


def assert_same(found, expected):
    assert [word for word, _ in found] == [word for word, _ in expected]
    np.testing.assert_allclose([x for _, x in found], [x for _, x in expected], atol=1e-5)


def rows_of(file):
    with Path(file).open(encoding="utf-8-sig", newline="") as text:
        return list(csv.reader(text))


@pytest.mark.parametrize("words", [2, 32, 33, 700])
@pytest.mark.parametrize(("topn", "among"), [(1, None), (10, None), (None, None), (5, 20), (3, 1)])
def test_neighbours_are_those_of_most_similar(monkeypatch, words, topn, among):
    monkeypatch.setattr("hilbert_tf.model.queries.nearest.CELLS_AT_ONCE", 2000)
    model = space(words, 16)
    queries = [*model.words[:4], model.words[-1], 3 * model["w1"], [1] * 16]
    for query, found in zip(queries, model.neighbours(queries, topn, among), strict=True):
        assert_same(found, model.most_similar(query, topn=topn, among=among))


def test_tied_neighbours_come_in_order_of_frequency():
    model = ht.WordVectors([f"w{row}" for row in range(300)], np.eye(3)[np.arange(300) % 3])
    (found,) = model.neighbours(["w3"], topn=3)
    assert found == [("w0", 1), ("w6", 1), ("w9", 1)]


def test_neighbours_take_one_query_a_table_a_stream_or_none():
    model = space(50, 4)
    assert model.neighbours("w1") == model.most_similar("w1")
    assert model.neighbours(model["w1"]) == model.most_similar(model["w1"])
    assert [found[0][0] for found in model.neighbours(model[["w1", "w2"]])] == ["w1", "w2"]
    assert model.neighbours(iter(["w1", "w2"])) == model.neighbours(pd.Series(["w1", "w2"]))
    assert model.neighbours([]) == []
    items = ht.WordVectors(["7", "8", "9"], [[1, 0], [1, 1], [0, 2]])
    assert [found[0][0] for found in items.neighbours([7, 9])] == ["8", "8"]


def test_neighbours_hide_the_twin_of_an_added_word():
    model = space(50, 4).with_words({"wi-fi": [1, 2, 3, 4]})
    for query, found in zip(["wi-fi", "w1"], model.neighbours(["wi-fi", "w1"], None), strict=True):
        assert_same(found, model.most_similar(query, topn=None))


@pytest.mark.parametrize(
    ("query", "message"),
    [("w1x", "'w1x' is not in"), ([0, 0], "Query 1 is zero"), ([1], "2 numbers"), (None, "None")],
)
def test_a_bad_query_is_named(query, message):
    with pytest.raises(ht.HilbertError, match=message):
        space(5, 2).neighbours(["w1", query])


@pytest.mark.parametrize("threshold", [0.3, 0.9, 1])
def test_near_duplicates_are_those_of_a_full_comparison(monkeypatch, threshold):
    monkeypatch.setattr("hilbert_tf.texts.duplicates.BLOCK_TEXTS", 16)
    model = space(6, 8)
    texts = ["", "", *map(" ".join, np.random.default_rng(0).choice(model.words, (70, 3)))]
    vectors = unit(np.float64(model.encode(texts)))
    expected = {
        (first, second): pytest.approx(vectors[first] @ vectors[second], abs=1e-4)
        for first, second in itertools.combinations(range(len(texts)), 2)
        if vectors[first] @ vectors[second] > threshold - 1e-6
    }
    found = ht.near_duplicates(model, iter(texts), threshold)
    assert expected and {(first, second): cosine for first, second, cosine in found} == expected
    assert found == sorted(found, key=lambda pair: (-pair.cosine, pair))


def test_near_duplicates_hold_neither_all_vectors_nor_all_cosines(monkeypatch):
    monkeypatch.setattr("hilbert_tf.texts.duplicates.BLOCK_TEXTS", 200)
    monkeypatch.setattr("hilbert_tf.texts.encoding.TEXTS_AT_ONCE", 100)
    model = space(60, 256)
    model.encode("w1")
    texts = map(" ".join, itertools.combinations(model.words, 2))
    tracemalloc.start()
    found = ht.near_duplicates(model, itertools.chain(texts, ["w1 w0"]), 0.99, workers=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == [(0, 1770, 1)]
    assert peak < 1770 * 256 * 4


def test_near_duplicates_refuse_what_they_cannot_give():
    model = space(5, 4)
    assert ht.near_duplicates(model, []) == []
    with pytest.raises(ht.HilbertError, match="--threshold must be"):
        ht.near_duplicates(model, ["w1"], threshold=90)
    with pytest.raises(ht.HilbertError, match="not as str"):
        ht.near_duplicates(model, "w1 w2")
    with pytest.raises(ht.HilbertError, match="too many to hold"):
        ht.near_duplicates(model, ["w1"] * 2000, memory="500M")


@pytest.fixture
def on_tickets(hilbert, model_dir):
    pd.DataFrame({"key": TICKETS.keys(), "text": TICKETS.values(), "n": 1}).to_csv("t.csv")
    flags = f"--model_dir={model_dir}", "--corpus=t.csv"
    return lambda command, *more: hilbert(command, *flags, *more)


def test_search_keeps_ids(on_tickets):
    flags = "search", "--id_field=key", "--topn=1", "fox", "=apple falls"
    found = json.loads(on_tickets(*flags, "--json", "--output=hits.csv")[1])
    assert [(hit["index"], hit["id"]) for hit in found["fox"]] == [(1, "007")]
    header, fox, apple = rows_of("hits.csv")
    assert header == ["query", "index", "score", "key", "text"]
    assert fox[3:] == ["007", "the wild fox runs"] and apple[0] == "'=apple falls"
    assert "007" in on_tickets(*flags)[1]
    assert "never replaced" in on_tickets(*flags, "--output=t.csv", "--overwrite")[2]
    assert "no field 'id'" in on_tickets("search", "--id_field=id", "fox")[2]


def test_the_duplicates_command(on_tickets):
    flags = "duplicates", "--id_field=key", "--threshold=0.8"
    (pair,) = json.loads(on_tickets(*flags, "--json", "--output=pairs.csv")[1])
    assert (pair["first_id"], pair["second_id"], pair["second_index"]) == ("=1+1", "t,3", 2)
    _, row = rows_of("pairs.csv")
    assert row[1:] == ["0", "2", "'=1+1", "t,3", TICKETS["=1+1"], "'" + TICKETS["t,3"]]
    assert "--overwrite" in on_tickets(*flags, "--output=pairs.csv")[2]
    assert TICKETS["t,3"] in on_tickets("duplicates", "--threshold=0.8")[1]
    assert json.loads(on_tickets("duplicates", "--threshold=1", "--json")[1]) == []


def test_encode_keeps_ids(on_tickets, model, monkeypatch):
    monkeypatch.setattr("hilbert_tf.texts.encoding.TEXTS_AT_ONCE", 3)
    expected = model.encode(list(TICKETS.values()))
    for flags in [], ["--overwrite"]:
        for output in "--output=v.parquet", "--output=v.npy":
            assert on_tickets("encode", "--id_field=key", output, *flags)[0] == 0
    table = pd.read_parquet("v.parquet")
    assert table["key"].tolist() == list(TICKETS)
    np.testing.assert_allclose(np.stack(table["embedding"]), expected, atol=1e-6)
    np.testing.assert_allclose(np.load("v.npy"), expected, atol=1e-6)
    ids = [["row", "key"], ["0", "'=1+1"], ["1", "007"], ["2", "t,3"], ["3", ""]]
    assert rows_of("v.ids.csv") == ids

    assert on_tickets("encode", "--id_field=absent", "--output=v.npy", "--overwrite")[0] == 1
    assert rows_of("v.ids.csv") == ids
    assert on_tickets("encode", "--output=v.npy", "--overwrite")[0] == 0
    assert not Path("v.ids.csv").exists()
    table.to_parquet("mine.parquet")
    assert "never replaced" in on_tickets("encode", "--output=mine.parquet", "--overwrite")[2]
