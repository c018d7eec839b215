"""Tables of every format give the same texts, and what is not a corpus is refused by name."""

import contextlib
import datetime
import gzip
import http.server
import json
import shutil
import sqlite3
import tarfile
import threading
import zipfile

import numpy as np
import pandas as pd
import pyarrow
import pytest
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

import hilbert_tf as ht
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_records, read_texts

TEXTS = ["the red fox runs, far", 'a "blue" dog; it sleeps', "le café est fermé"]
DAYS = [
    datetime.datetime(1999, 12, 31),
    datetime.datetime(2005, 6, 1),
    datetime.datetime(2020, 1, 2),
]
FRAME = pd.DataFrame({"id": [7, 8, 9], "day": DAYS, "comment": TEXTS})

WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "unicode.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
    "export": lambda frame, path: frame.to_csv(path, sep=";", index=False),
    "a.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "array.json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "columns.json": lambda frame, path: frame.to_json(path, indent=1, date_format="iso"),
    "wrapped.json": lambda frame, path: frame.to_json(path, orient="table"),
    "split.json": lambda frame, path: frame.to_json(path, orient="split", date_format="iso"),
    "index.json": lambda frame, path: frame.to_json(path, orient="index", date_format="iso"),
    "lists.json": lambda frame, path: path.write_text(
        json.dumps(frame.to_dict("list"), default=str)
    ),
    "a.psv": lambda frame, path: frame.to_csv(path, sep="|"),
    "a.feather": lambda frame, path: frame.to_feather(path),
    "a.arrow": lambda frame, path: write_arrow_stream(pyarrow.table(frame), path),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
}


def write_arrow_stream(table, path):
    with pyarrow.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


def texts(corpus, **options):
    return list(read_texts(corpus, SourceOptions(**options)))


def cells(corpus, **options):
    counts = ht.count(corpus, tokenizer="whitespace", min_count=1, subsample=0, **options)
    return counts.words, counts.matrix().toarray().tolist()


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_its_texts_and_fields(tmp_path, name):
    WRITERS[name](FRAME, tmp_path / name)
    assert cells(tmp_path / name, text_field="Comment") == cells(iter(TEXTS))
    found = list(read_records(tmp_path / name, SourceOptions(text_field="comment"), ["id", "day"]))
    assert [record.values[0] for record in found] == ["7", "8", "9"]
    assert [datetime.datetime.fromisoformat(record.values[1]) for record in found] == DAYS


@pytest.mark.parametrize("name", WRITERS)
def test_the_one_column_of_text_is_found_and_two_are_refused(tmp_path, name):
    WRITERS[name](FRAME, tmp_path / name)
    assert texts(tmp_path / name) == TEXTS
    WRITERS[name](FRAME.assign(reply=TEXTS[::-1]), tmp_path / name)
    with pytest.raises(
        ht.HilbertError, match="--text_field with one of: .*id, day, comment, reply"
    ):
        texts(tmp_path / name)


def test_names_and_places_are_not_taken_for_a_second_text(tmp_path):
    reviews = [f"{text}, and so it went on for the rest of the day" for text in TEXTS]
    frame = pd.DataFrame({"by": ["Big Shop", "Tea House", "Old Mill"], "review": reviews})
    frame.assign(day="Wed Mar 01 10:00:00 +0000 2012").to_csv(tmp_path / "a.csv")
    assert texts(tmp_path / "a.csv") == texts(frame) == reviews
    with pytest.raises(ht.HilbertError, match="cannot tell which field"):
        texts(frame.assign(title=reviews, review=[review * 9 for review in reviews]))


def test_a_table_named_txt_may_have_texts_of_many_lines(tmp_path):
    essays = ["one more line\n" * 300 + text for text in TEXTS * 2]
    pd.DataFrame({"essay": essays, "mark": range(6)}).to_csv(tmp_path / "a.txt", index=False)
    assert texts(tmp_path / "a.txt") == essays


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, yes", "the fox runs, the dog sleeps", "it rains, it pours"],
        ["Go.\tVa !", "I see you\tJe te vois", "We ran off\tOn a fui"],
        ["ham\tsee you", "spam\twin big now", "ham\ton my way"],
        ["milk,tea", "item1,item2", "item3,item4"],
        ["\tPreface", "\tIt was late", "\tWe went home"],
        ["first,second", "a line with no comma", "and another one"],
    ],
)
def test_plain_text_with_separators_is_no_table(tmp_path, lines):
    assert texts(written(tmp_path, "a.txt", "\n".join(lines))) == lines


@pytest.mark.parametrize("write", [str, json.dumps, lambda tokens: str(np.array(tokens))])
@pytest.mark.parametrize(
    "lists",
    [
        [["it", "'s", '"', "😀", ","] * 9, [], ["a\\b", "café", "[", "new york"]],
        [[17, 4, 9], [4, 17]],
        [TEXTS],
    ],
)
def test_lists_that_were_saved_in_a_csv_file_are_lists(tmp_path, write, lists):
    pd.DataFrame({"tokens": map(write, lists)}).to_csv(tmp_path / "a.csv")
    expected = cells([{"text": items} for items in lists])
    assert cells(tmp_path / "a.csv") == cells(pd.read_csv(tmp_path / "a.csv")) == expected


def test_a_text_in_brackets_is_no_list():
    given = ["[deleted]", "[1] and [2]", "['tis so]", "[1.5]", r"['\x']"]
    assert texts([{"text": text} for text in given]) == given


def test_a_file_that_is_no_text_is_refused_by_name(tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(written(tmp_path, "a.txt", "red fox"), "a.txt")
    shutil.copy(tmp_path / "a.tar.gz", tmp_path / "a.tgz")
    FRAME.to_pickle(tmp_path / "a.pkl")
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as database:
        FRAME.to_sql("notes", database)
    messages = {"a.tar.gz": "tar.*Unpack", "a.tgz": "gzip", "a.pkl": "pickle", "a.db": "SQLite"}
    for name, message in messages.items():
        for read in texts, cells:
            with pytest.raises(ht.HilbertError, match=f"{name} is .*{message}"):
                read(tmp_path / name)


def test_a_first_row_is_a_header_only_if_it_differs_from_the_rest(tmp_path):
    assert texts(written(tmp_path, "a.csv", "1,red fox\n2,blue dog")) == ["red fox", "blue dog"]
    assert texts(written(tmp_path, "a.csv", "note\nred fox\nblue dog")) == ["red fox", "blue dog"]
    with pytest.raises(ht.HilbertError, match="line 1 may be a header or data"):
        texts(written(tmp_path, "a.csv", "my note\nred fox\nblue dog"))


def test_binary_tables_are_read_from_folders_and_archives_and_damage_is_named(tmp_path):
    (tmp_path / "all").mkdir()
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in "a.parquet", "a.xlsx":
            WRITERS[name](FRAME, tmp_path / "all" / name)
            data = (tmp_path / "all" / name).read_bytes()
            archive.writestr(f"{name}.gz", gzip.compress(data))
            (tmp_path / name).write_bytes(data[:-30])
            with pytest.raises(ht.HilbertError, match=f"Cannot read .*{name} as .*whole"):
                texts(tmp_path / name)
    assert texts(tmp_path / "all") == texts(tmp_path / "all.zip") == TEXTS * 2


def test_every_sheet_with_the_same_header_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Made in spring"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME[:2].to_excel(book, sheet_name="May", index=False)
        FRAME[2:].to_excel(book, sheet_name="June", index=False)
    assert texts(tmp_path / "a.xlsx") == TEXTS


def test_nested_and_missing_fields(tmp_path, caplog):
    records = [{"id": 1}, {"data": {"text": "red fox"}, "title": np.nan}, {"data": None}]
    for name, text in (
        ("a.json", json.dumps(records)),
        ("a.jsonl", "\n".join(map(json.dumps, records))),
    ):
        assert texts(written(tmp_path, name, text), text_field="title,data.text") == [
            "",
            "red fox",
            "",
        ]
        assert f"{name}: 2 of 3 records have no text" in caplog.text
    chat = {"turns": [{"said": "how are you today"}, {"said": "very well"}]}
    assert texts([chat], text_field="turns.said") == ["how are you today\nvery well"]


@pytest.mark.parametrize(
    "sentences", [TEXTS, ["Thank you.", "Hello!"], ["我很爱我的猫", "猫也爱吃鱼。"]]
)
def test_a_list_of_sentences_is_text(tmp_path, sentences):
    records = [{"text": sentences}, {"text": ["Yes", "no way"]}]
    expected = cells(iter([*sentences, "Yes", "no way"]))
    assert cells(written(tmp_path, "a.jsonl", "\n".join(map(json.dumps, records)))) == expected
    assert cells(records) == expected


def test_a_list_of_items_is_tokens():
    words, _ = cells([{"text": ["whole milk", "brown bread", "tea"]}])
    assert sorted(words) == ["brown bread", "tea", "whole milk"]


@pytest.mark.parametrize(
    "given", [["????"], ["*"], ["."], ["data"], ["and/or", "n/a"], ["see a.txt", "*.*"]]
)
def test_texts_that_could_match_files_are_texts(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, "data", "from a file")
    written(tmp_path, "a.txt", "from a file")
    assert texts(given) == given


def test_a_list_of_paths_is_read_and_a_mixture_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news").mkdir()
    for name in "a.txt", "my notes.en", "news/b":
        written(tmp_path, name, name)
    assert texts(["*.txt", "my notes.en", "news/"]) == ["a.txt", "my notes.en", "news/b"]
    with pytest.raises(ht.HilbertError, match="mixes paths.*'a.txt'.*'a red fox'"):
        texts(["a red fox", "a.txt"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wiki.xml", '<mediawiki xmlns="x">\n<page>a b</page>', "MediaWiki dump.*wikiextractor"),
        ("part.xml", "  <page>\n  <title>Tea</title>", "MediaWiki dump"),
        ("film.srt", "1\n00:00:01,000 --> 00:00:02,500\nHello there\n", "SubRip.*pysubs2"),
        ("film.txt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello there\n", "WebVTT"),
        ("page.html", "<!DOCTYPE html>\n<p>Hello there</p>", "HTML.*trafilatura"),
    ],
)
def test_markup_is_refused_with_a_tool(tmp_path, name, text, message):
    with pytest.raises(ht.HilbertError, match=message):
        cells(written(tmp_path, name, text))


@pytest.mark.parametrize(
    "text",
    [
        "# id = 1\nDogs\tO\nbark\tO\n\n#\tO\n1\tB-N\n",
        "-DOCSTART- -X- O O\n\nDogs NNS B-NP O\nbark VB B-VP O\n\n# # O O\n1 CD O O",
        "1\tDogs\tO\n2\tbark\tO\n\n1\t#\tO\n2\t1\tO\n",
    ],
)
def test_a_token_a_line_is_a_corpus(tmp_path, text):
    name = "train.txt" if "DOCSTART" in text else "a.conll"
    assert cells(written(tmp_path, name, text)) == cells(iter(["Dogs bark", "# 1"]))


@pytest.mark.parametrize("counts", [("1.200", "2,5"), ("2,5", "1.200")])
def test_a_point_before_three_digits_is_ambiguous_beside_a_decimal_comma(tmp_path, counts):
    rows = "a\tb\t{}\nc\td\t{}\n"
    with pytest.raises(ht.HilbertError, match="the count '1.200' is ambiguous"):
        ht.count(written(tmp_path, "a.tsv", rows.format(*counts)), context="pairs", min_count=1)
    file = written(tmp_path, "a.tsv", rows.format("1.200", "2.5"))
    assert ht.count(file, context="pairs", min_count=1).pair("a", "b") == pytest.approx(1.2, 0.01)


def test_wrapped_prose_gives_the_counts_of_its_paragraphs(tmp_path):
    wrapped = "It was the\nbest of \n  times\n \n\nIt was\nthe worst"
    expected = cells(iter(["It was the best of times", "It was the worst"]))
    assert cells(written(tmp_path, "a.txt", wrapped), unwrap=True) == expected
    assert cells([{"text": wrapped}], unwrap=True) == expected
    assert texts(["我们去北\n京看 the\nwall"], unwrap=True) == ["我们去北京看 the wall"]


def test_an_older_fasttext_model_is_read_as_gensim_reads_it():
    file = datapath("lee_fasttext.bin")
    np.testing.assert_array_equal(ht.load_vectors(file)["the"], load_facebook_vectors(file)["the"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("busy.txt", "answered 503 .*try again later"),
        ("dropped.txt", "connection dropped"),
        ("dropped.txt.gz", "connection dropped"),
        ("silent.txt", "sent nothing for"),
        ("stalled.txt", "sent nothing for"),
    ],
)
def test_a_failed_download_gives_its_cause(monkeypatch, name, message):
    monkeypatch.setattr("hilbert_tf.io.web.TIMEOUT_SECONDS", 0.2 if "sent" in message else 60)
    finished = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if name != "silent.txt":
                self.send_response(503 if name == "busy.txt" else 200)
                self.send_header("Content-Length", "1000")
                self.end_headers()
                self.wfile.write(gzip.compress(b"a b")[:12] if name.endswith("gz") else b"a b")
            if "sent" in message:
                finished.wait()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(ht.HilbertError, match=f"{name}: .*{message}"):
            texts(f"http://127.0.0.1:{server.server_port}/{name}")
        finished.set()
