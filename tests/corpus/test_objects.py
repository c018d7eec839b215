"""What a program holds is read as the texts in it, or refused with the remedy."""

import collections
import sqlite3

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tensorflow as tf

import hilbert_tf as ht

LINES = ["red fox runs", "blue dog"]
RECORDS = [{"id": number, "Text": line} for number, line in enumerate(LINES)]
IDS = [[1990, 5, 7], [5, 1990]]
PAIRS = [("tea", "milk", 3), ("gin", "lemon", 1)]
slices = tf.data.Dataset.from_tensor_slices


def cells(corpus, context="right", **options):
    counts = ht.count(corpus, context=context, min_count=1, subsample=0, **options)
    return counts.words, counts.matrix().toarray().tolist()


def database():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    return connection.execute("select 1 id, ? text union all select 2, ?", LINES).fetchall()


TEXTS = {
    "dicts": lambda: RECORDS,
    "frame": lambda: pd.DataFrame([*RECORDS, {"id": 3}]),
    "series": lambda: pd.Series([*LINES, None], dtype="string"),
    "named tuples": lambda: pd.DataFrame(RECORDS).itertuples(),
    "columns": lambda: {"id": [1, 2], "text": LINES},
    "arrow": lambda: pa.Table.from_pylist(RECORDS),
    "fields": lambda: pd.DataFrame(RECORDS).to_records(),
    "database": database,
    "bytes": lambda: [line.encode() for line in LINES],
    "tf.data": lambda: slices(LINES),
    "tf.data of dicts": lambda: slices({"text": LINES, "label": [0, 1]}),
    "tf.data of tokens": lambda: slices(tf.strings.split(LINES)),
    "tokens in records": lambda: ({"text": line.split()} for line in LINES),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_the_texts_are_counted_and_nothing_else(kind):
    assert cells(TEXTS[kind](), tokenizer="whitespace") == cells([s.split() for s in LINES])


def test_fields_can_be_named(caplog):
    frame = pd.DataFrame({"title": ["red fox", "blue dog"], 0: ["runs", None]})
    assert cells(frame, text_field="title,0", tokenizer="whitespace") == cells(
        map(str.split, LINES)
    )
    assert "no effect" not in caplog.text


@pytest.mark.parametrize(
    "corpus", [IDS, list(map(np.array, IDS)), tf.ragged.constant(IDS)], ids=range(3)
)
def test_integer_ids_are_words(corpus):
    assert cells(corpus) == cells([list(map(str, line)) for line in IDS])
    assert ht.count(corpus, vocabulary=[5, 1990], context="right").pair(5, 1990) == 1


def test_a_model_of_ids_is_asked_by_id():
    model = ht.train(ht.count(IDS * 5), dim=2, steps=2)
    assert model[1990].tolist() == model["1990"].tolist()
    assert model.score(5, 1990) == model.score("5", "1990")
    assert model.selection_table(1990) == model.selection_table("1990")


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (lambda: [{"title": "a b", "body": "c d"}], "--text_field with one of: title, body"),
        (lambda: pd.DataFrame({"a b": ["c d"], "e f": ["g h"]}), "one of: a b, e f"),
        (lambda: pd.DataFrame([["a b", "c"]], columns=["text"] * 2), "several columns"),
        (lambda: {"doc 1": "a b"}, r"\.values\(\)"),
        (lambda: [1, 2, 3], "a list of their own"),
        (lambda: zip(LINES, [0, 1], strict=True), "only its text"),
        (lambda: np.ones((2, 2)), "all strings or all integers"),
        (lambda: slices(LINES).batch(2), "unbatch"),
        (lambda: slices({"text": LINES}).batch(2).as_numpy_iterator(), "unbatch"),
        (lambda: [b"caf\xe9"], "not UTF-8"),
        (lambda: 7, "A corpus is"),
        (lambda: None, "is None"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_remedy(corpus, message):
    with pytest.raises(ht.HilbertError, match=message):
        cells(corpus(), tokenizer="whitespace")


def test_whole_texts_given_as_tokens_are_pointed_out(caplog):
    cells([("a red fox runs", "animal")])
    assert "taken as one token" in caplog.text


def test_paths_may_come_from_a_generator(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(LINES))
    assert cells(tmp_path.glob("*.txt"), tokenizer="whitespace") == cells(map(str.split, LINES))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(PAIRS),
        pd.DataFrame(PAIRS, columns=["user", "item", "n"]).itertuples(),
        pd.DataFrame(PAIRS, columns=["cue", "response", "count"]).iloc[:, ::-1],
        [{"count": times, "focal": b, "context": a} for a, b, times in PAIRS],
        collections.Counter({(a, b): times for a, b, times in PAIRS}),
    ],
    ids=range(5),
)
def test_tables_of_given_pairs(table):
    assert cells(table, "pairs") == cells(PAIRS, "pairs")


def test_given_pairs_of_ids():
    assert ht.count(np.array([[1, 2, 3]]), context="pairs").pair(1, 2) == 3


@pytest.mark.parametrize("context", ["right", "pairs"])
def test_a_lone_surrogate_is_replaced_as_it_is_read(tmp_path, context):
    ht.count([["a\ud800", "b"]], context=context, min_count=1).save(tmp_path / "counts")
    counts = ht.load_counts(tmp_path / "counts")
    assert counts.words == ["a?", "b"]
    assert counts.pair("a\ud800", "b") + counts.pair("b", "a\ud800") == 1


def test_records_give_their_other_fields(tmp_path):
    from hilbert_tf.corpus.options import SourceOptions
    from hilbert_tf.corpus.sources import read_records

    frame = pd.DataFrame({"text": LINES, "Year": [1960, None]})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for corpus in frame, frame.to_dict("records"), tmp_path / "a.csv", tmp_path / "a.jsonl":
        found = read_records(corpus, SourceOptions(), ["year"])
        assert [record[:2] for record in found] == [(LINES[0], ("1960",)), (LINES[1], ("",))]
        with pytest.raises(ht.HilbertError, match="no field 'party'.*text, Year"):
            list(read_records(corpus, SourceOptions(), ["party"]))


BASKETS = [["sku-a1", "sku-b24", "sku-c3"], None, ["sku-b24", "sku-c3"]] * 3


@pytest.mark.parametrize(
    ("corpus", "options", "tokenizer"),
    [
        (BASKETS, {}, "whitespace"),
        (BASKETS, {"group_by": list("aabbbbaaa"), "min_group_size": 1}, "whitespace"),
        (BASKETS, {"tokenizer": "spacy"}, "spacy"),
        ([*BASKETS, "a text"], {}, "spacy"),
    ],
)
def test_token_lists_alone_make_the_tokeniser_white_space(corpus, options, tokenizer):
    counts = ht.count(corpus, min_count=1, **options)
    assert counts.stored_options["tokenizer"] == tokenizer
    assert ht.count(BASKETS, vocabulary=counts).options.tokenizer == tokenizer


def test_listed_phrases_are_split_as_token_lists_were():
    assert "sku-b24 sku-c3" in ht.count(BASKETS, min_count=1, phrases=["sku-b24 sku-c3"]).words


def test_a_phrase_of_the_vocabulary_that_cannot_be_counted_is_named(caplog):
    ht.count([["in", "new", "york"]], vocabulary=["new york", "in", "new"])
    assert "'new york', pass --phrases" in caplog.text
