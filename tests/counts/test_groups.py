"""Counts that know each document's group."""

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.corpus.labels import binned, in_order
from hilbert_tf.counts import token_ids

PLAIN = {"tokenizer": "whitespace", "subsample": 0, "min_count": 1, "context": "right"}
SMALL = PLAIN | {"min_group_size": 1}
ROWS = [
    (1961, "a b c\nb a"),
    (1885, "c c a\r\n\r\nb d\n"),
    (1999, ""),
    (1919, "d a b"),
    (1970, "\ufeffb b c\rd c"),
]
RECORDS = [{"year": year, "text": text} for year, text in ROWS]
ERAS = {"1880": [ROWS[1][1], ROWS[3][1]], "1960": [ROWS[0][1], ROWS[4][1]]}


def as_jsonl():
    Path("c.jsonl").write_text("\n\n".join(map(json.dumps, RECORDS)), "utf-8-sig")
    return "c.jsonl", {"group_by": "year"}


def as_untidy_csv():
    rows = [["Addresses"], [" Year", "Speech"], ["", ""], *([f"{y}.0", t] for y, t in ROWS)]
    with Path("c.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return "c.csv", {"group_by": "year", "text_field": "speech", "encoding": "utf-16"}


def as_files(pattern, kind):
    for year, text in ROWS:
        (path := Path("corpus", pattern.format(year))).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() or b"\n")
    return "corpus", {"group_by": kind}


FORMS = {
    "jsonl": as_jsonl,
    "csv": as_untidy_csv,
    "file": lambda: as_files("address-{}.txt", "file"),
    "folder": lambda: as_files("{}-03-04/address.txt", "folder"),
    "dicts": lambda: (iter(RECORDS), {"group_by": "year"}),
    "columns": lambda: (
        dict(zip(("year", "text"), zip(*ROWS, strict=True), strict=True)),
        {"group_by": "year"},
    ),
    "labels": lambda: ((t for _, t in ROWS), {"group_by": np.array([y for y, _ in ROWS])}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_group_has_the_counts_of_its_own_text(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(token_ids, "TOKENS_AT_ONCE", 4)
    corpus, options = FORMS[form]()
    ht.count(corpus, group_width=40, **SMALL, **options).save("counts")
    counts = ht.load_counts("counts")
    assert counts.groups == ["1880", "1960"]
    whole = ht.count([text for _, text in ROWS], **PLAIN)
    np.testing.assert_array_equal(counts.matrix().toarray(), whole.matrix().toarray())
    for label, texts in ERAS.items():
        own, alone = counts.group(int(label)), ht.count(texts, **PLAIN)
        for pair in itertools.product(whole.words, repeat=2):
            assert own.pair(*pair) == alone.pair(*pair)


@settings(max_examples=12)
@given(st.lists(st.text("ab \n\r\0\x0c\x85\u2028\u200b\ufeff\ud800", max_size=8), max_size=5))
def test_no_character_moves_a_text_into_another_group(odd):
    texts = [f"{text} w{number} z {text}" for number, text in enumerate([*odd, "", ""])]
    counts = ht.count(texts, group_by=range(len(texts)), **SMALL)
    for number in range(len(texts)):
        own = counts.group(number)
        assert [own.pair("z", f"w{n}") > 0 for n in range(len(texts))] == [
            n == number for n in range(len(texts))
        ]


def test_token_lists_and_phrases_keep_their_groups():
    lines = [["new", "york", "is", "big"], [], ["old", "york", "is", "small"]]
    counts = ht.count(lines, group_by=["b", "b", "a"], phrases=["new york"], **SMALL)
    assert [counts.group(label).pair("is", "new york") for label in counts.groups] == [0, 1]


@pytest.mark.parametrize(
    ("label", "width", "start"),
    [
        ("1979", 20, "1960"),
        ("1980-01-01T09:00", 20, "1980"),
        ("4 March 1933", 10, "1930"),
        ("12/31/1999", 1, "1999"),
        ("2020-08", 0.5, "2020.5"),
        ("-44", 100, "-100"),
        ("0.3", 0.1, "0.3"),
        ("Whig", 10, None),
    ],
)
def test_a_bin_is_named_by_its_start(label, width, start):
    assert binned(label, width) == start


def test_numbers_and_dates_go_in_order_and_names_by_the_alphabet():
    assert in_order(["1000", "-5", "900"]) == ["-5", "900", "1000"]
    assert in_order(["2020-10", "2020-9"]) == ["2020-9", "2020-10"]
    assert in_order(["b", "10", "9"]) == ["10", "9", "b"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({}, "c.jsonl, line 2 has no field 'year'. Choose one of: text"),
        ({"year": None}, "c.jsonl, line 2 has no value for --group_by"),
        ({"year": "soon"}, "c.jsonl, line 2: 'soon' is not a number or a date"),
        ({"year": 1961}, "two groups or more with enough text"),
    ],
)
def test_a_bad_label_is_named_with_its_place(hilbert, second, message):
    records = [{"year": 1960, "text": "a b " * 300}, {"text": "b a", **second}]
    Path("c.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = "--corpus=c.jsonl", "--group_by=year", "--group_width=10", "--tokenizer=whitespace"
    status, _, errors = hilbert("count", *flags, "--output=counts")
    assert status == 1 and message in errors and not Path("counts").exists()


def test_a_small_group_is_named_and_left_out(caplog):
    counts = ht.count(["a b " * 300, "a c", "b a " * 300], group_by=["x", "Whig", "y"], **PLAIN)
    assert counts.groups == ["x", "y"] and "'Whig'" in caplog.text
    with pytest.raises(KeyError, match="no group 'Whig'. The groups are 'x', 'y'"):
        counts.group("Whig")


def test_reading_stops_at_the_first_group_too_many():
    numbers = itertools.count()
    with pytest.raises(ht.HilbertError, match="would be group 1,001.*--group_width"):
        ht.count(({"id": number, "text": "a b"} for number in numbers), group_by="id", **PLAIN)
    assert next(numbers) == 1001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": ["x"]}, "labels ran out after 1"),
        ({"group_by": ["x", "y", "z"]}, "texts ran out after 2"),
        ({"group_by": ["x", np.nan]}, "Text 1 has no value"),
        ({"group_by": "year"}, "has no fields"),
        ({"group_by": "file"}, "needs files"),
        ({"group_width": 10}, "needs --group_by"),
        ({"group_by": "year", "context": "typed"}, "needs a window"),
        ({"group_by": "year", "context": "document"}, "needs a window"),
    ],
)
def test_options_that_cannot_make_groups_are_refused(options, message):
    with pytest.raises(ht.HilbertError, match=message):
        ht.count(["a b", "b a"], **SMALL | options)


def test_groups_are_part_of_what_counts_are():
    one, other = (ht.count(["a b", "b a"], group_by=list(by), **SMALL) for by in ("xy", "yx"))
    assert one.digest != other.digest
    with pytest.raises(ht.HilbertError, match="cannot be added"):
        ht.add_counts(one, other)
