"""Counts that know each document's group."""

import csv
import datetime
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.corpus.bins import Bins
from hilbert_tf.corpus.labels import in_order, places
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
        ("19950301", 10, "1990"),
        ("19950301", 1e6, "19000000"),
        ("199511", 0.25, "1995.75"),
        ("1330596000", 1, "2012"),
        ("1330596000000", 1, "2012"),
        ("Wed Mar 01 10:00:00 +0000 2012", 1, "2012"),
        ("Thu, 01 Nov 2012 10:00:00 GMT", 0.5, "2012.5"),
        ("25.11.2012 10:00", 0.5, "2012.5"),
        ("Q3 2020", 0.25, "2020.5"),
        ("3 mars 1995", 10, "1990"),
        ("1044_speech_1907", 10, "1900"),
        ("0017_speech_20200804", 0.5, "2020.5"),
        ("minutes_2020-08-04_1930", 1, "2020"),
        ("1914-1920", 10, "1910"),
    ],
)
def test_a_bin_is_named_by_its_start(label, width, start):
    assert Bins.suiting([label], width).start(label) == start


def groups_of(labels, **options):
    return ht.count(["a b"] * len(labels), group_by=labels, **SMALL, **options).groups


@pytest.mark.parametrize(
    "labels",
    [
        ["12/1/1990", "6/1/2005", "1/1/2020"],
        ["5/3/2020", "1/4/2020", "25/4/2020"],
        ["Jan 2020", "Feb 2020", "March 2020", "Apr 2020"],
        ["Q4 2019", "Q1 2020"],
        ["January", "February", "April"],
        ["1990年4月2日", "1990年12月2日", "1995年3月"],
        ["2. April 1990", "1. März 1995"],
        ["1044_speech_1907", "0017_speech_1933"],
    ],
)
def test_dates_in_any_spelling_go_in_order(labels):
    assert groups_of(labels[::-1]) == labels and places(labels) is not None


def test_a_later_date_shows_whether_the_day_is_first():
    assert groups_of(["1/8/2020", "25/1/2020"], group_width=0.5) == ["2020", "2020.5"]
    assert groups_of(["1/8/2020", "1/25/2021"], group_width=0.5) == ["2020", "2021"]


def test_dates_from_python_are_labels():
    values = [datetime.datetime(2020, 3, 1), datetime.date(1990, 1, 2), np.datetime64("2020-03-01")]
    assert groups_of(values) == ["1990-01-02", "2020-03-01"]
    assert groups_of(values, group_width=10) == ["1990", "2020"]


def test_spellings_of_one_label_are_one_group():
    labels = [
        "democratic",
        "Democratic",
        "Whig",
        "Democratic ",
        "Ｄｅｍｏｃｒａｔｉｃ",
        "Democratic.",
    ]
    counts = ht.count(["a b"] * 6, group_by=labels, **SMALL)
    assert counts.groups == ["Democratic", "Whig"]
    assert counts.group("DEMOCRATIC").pair("b", "a") == 5 * counts.group("Whig").pair("b", "a") > 0


@pytest.mark.parametrize(
    ("labels", "width", "cause"),
    [
        (["1/2/2020", "2/1/2020"], None, "whether the day or the month is first"),
        (["13/2/2020", "2/13/2021"], None, "day first, and others the month"),
        (["1/8/2020", "2/9/2021"], 0.5, "different dates"),
        (["3/1/95", "3/1/05"], None, "century"),
        (["Mar-95", "Apr-05"], 10, "century"),
        (["34759", "43831"], 10, "spreadsheet"),
        (["1850_speech_1907", "1851_speech_1950"], 10, "different dates"),
        (["19950301", "20050301", "7"], 10, "not a date"),
    ],
)
def test_ambiguous_dates_are_refused_with_the_cause(labels, width, cause):
    with pytest.raises(ht.HilbertError, match=cause):
        groups_of(labels, group_width=width)


def test_numbers_and_dates_go_in_order_and_names_by_the_alphabet():
    assert in_order(["1000", "-5", "900"]) == ["-5", "900", "1000"]
    assert in_order(["2020-10", "2020-9"]) == ["2020-9", "2020-10"]
    assert in_order(["week 10", "week 9"]) == ["week 9", "week 10"]
    assert in_order(["b", "10", "9"]) == ["10", "9", "b"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({}, "c.jsonl, line 2 has no value for --group_by"),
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
