"""Files as users have them give the counts of a clean one, or a message."""

import bz2
import gzip
import json
import lzma
import re
import subprocess
import sys
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.corpus.formats import plain_text
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_texts
from hilbert_tf.io import files

LINES = ["Café au lait, please", 'a "red" apple; a pear', "the end"]
TEXT = "\n".join(LINES)
JSON = "\n".join(json.dumps({"id": 1, "Body": line}) for line in LINES)
QUOTED = [line.replace('"', '""') for line in LINES]


def cells(corpus, **options):
    counts = ht.count(corpus, context="right", min_count=1, subsample=0, **options)
    return counts.words, counts.matrix().toarray().tolist()


@pytest.fixture(scope="module")
def clean():
    return cells(iter(LINES))


@pytest.mark.parametrize(
    ("name", "data", "field"),
    [
        ("a [1] b.txt", ("\ufeff" + TEXT.replace("\n", "\r\n\r\n")).encode(), None),
        ("mac.txt", unicodedata.normalize("NFD", TEXT.replace("\n", "\r")).encode(), None),
        ("a.txt.GZ", gzip.compress(TEXT.encode()), None),
        ("a.bz2", bz2.compress(TEXT.encode()), None),
        ("a.jsonl.xz", lzma.compress(JSON.encode()), "body"),
        ("a.jsonl", f"\n{JSON}\n\n".replace("Body", "text").encode() + b'{"text": null}', None),
        (
            "a.csv",
            "\r\n".join(["id,Text", *(f'1,"{q}"' for q in QUOTED), ",", "  "]).encode(),
            "text",
        ),
        (
            "b.csv",
            "\n".join(
                ["Export", "", "text;id", '"{}\n{}";1'.format(*QUOTED), "the end;2"]
            ).encode(),
            "text",
        ),
        ("a.tsv", "\n".join(["id\ttext", *(f"1\t{line}" for line in LINES)]).encode(), "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_gives_the_clean_counts(clean, tmp_path, name, data, field):
    (tmp_path / name).write_bytes(data)
    assert cells(tmp_path / name, text_field=field) == clean


def test_archives_and_folders_leave_out_hidden_and_stray_files(clean, tmp_path, caplog):
    contents = {"a.txt": LINES[0], "sub/b.txt": "\n".join(LINES[1:])}
    contents |= dict.fromkeys([".DS_Store", "__MACOSX/._a.txt", "cat.png", "a.txt~"], "\0junk")
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in contents.items():
            archive.writestr(name, text)
        archive.extractall(tmp_path / "all")
    assert cells(tmp_path / "all.zip") == cells(tmp_path / "all") == clean
    assert "Left out 2 stray files" in caplog.text


def test_standard_input(clean, tmp_path):
    flags = ["--corpus=-", "--context=right", "--min_count=1", f"--output={tmp_path / 'c'}"]
    command = [sys.executable, "-m", "hilbert_tf.pipelines.main", "count", *flags]
    subprocess.run(command, input=TEXT.encode(), check=True, capture_output=True)
    counts = ht.load_counts(tmp_path / "c")
    assert (counts.words, counts.matrix().toarray().tolist()) == clean


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b', "a.jsonl, line 3: .* not a JSON object"),
        ("a.jsonl", '{"id": 1}\n{"body": "b"}', "a.jsonl has no text.*one of: id, body"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,b,c', "a.csv, line 4 has more cells than the header's 2"),
        ("a.csv", "id,body\n1,a", "no text in a field 'text'.*one of: id, body"),
        ("a.zip", "PK but no more", "Cannot read .*a.zip"),
        ("a.txt", "fine\n" + "x" * 300, "line 2: a run with no space has more than 100"),
    ],
)
def test_bad_files_are_named(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(files, "LONGEST_RUN", 100)
    monkeypatch.setattr(files, "BLOCK_BYTES", 64)
    (tmp_path / name).write_text(text)
    with pytest.raises(ht.HilbertError, match=message):
        ht.count(tmp_path / name, text_field="text", tokenizer="whitespace")


@pytest.mark.parametrize(
    ("name", "text", "field", "expected"),
    [
        ("a.txt", "one\r\n\r\ntwo\r\n", None, ["one", "", "two"]),
        ("a.txt", "one\ntwo", None, ["one", "two"]),
        ("a.jsonl", '{"text": "a\\nb"}\n\n{"text": null}\n', None, ["a\nb", ""]),
        ("a.jsonl", '{"Title": "a", "text": "b"}', "title, text", ["a b"]),
        ("a.csv", 'x,id,y\n"a\nb",1,c\n\n,2,\n', "y,x", ["c a\nb", ""]),
        ("a.csv", '"x,y",x,y\na,b,c', "x,y", ["a"]),
        ("a.jsonl", '{"text": ["a", "b"]}\n{"text": [1, 2]}', None, ["a b", "1 2"]),
        ("a.tsv", "text\nred, ripe\n", "text", ["red, ripe"]),
        ("a.csv", "id,text\n1,a\nid,text\n2,b", "text", ["a", "b"]),
        ("a.conllu", "# c\n1\ta\t_\n2-3\tbc\t_\n2\tb\t_\n\n1\td\t_\n", None, ["a b", "d"]),
    ],
)
def test_texts_come_one_a_line_record_or_sentence(tmp_path, name, text, field, expected):
    (tmp_path / name).write_bytes(text.encode())
    assert list(read_texts(tmp_path / name, SourceOptions(text_field=field))) == expected


def test_several_fields_are_one_text(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"title": "red", "id": "x", "text": "fox"}')
    assert cells(tmp_path / "a.jsonl", text_field="title,text") == cells([["red", "fox"]])


def test_stray_quotes_in_a_corpus_join_no_rows(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"red fox\n2\tblue dog\n3\tscreen 15"\n')
    expected = cells(iter(['"red fox', "blue dog", 'screen 15"']))
    assert cells(tmp_path / "a.tsv", text_field="text") == expected


def test_texts_come_one_an_item():
    assert list(read_texts(["a\nb", "", ["c", "d"]], SourceOptions())) == ["a\nb", "", "c d"]


@given(
    st.lists(st.sampled_from([*(c.encode() for c in "a\r\né€😀\ufeff"), b"\xc3", b"\xa9"])),
    st.integers(1, 9),
)
def test_blocks_are_what_decoding_the_whole_file_gives(monkeypatch, tmp_path, parts, size):
    monkeypatch.setattr(files, "BLOCK_BYTES", size)
    (tmp_path / "a").write_bytes(data := b"".join(parts))
    try:
        expected = re.sub("\r\n?", "\n", data.decode()).replace("\ufeff", "")
    except UnicodeError as error:
        line = len(re.split(b"\r\n?|\n", data[: error.start]))
        with pytest.raises(ht.HilbertError, match=f"line {line}: not utf-8"):
            list(files.read_blocks(str(tmp_path / "a")))
        with pytest.raises(ht.HilbertError, match=f"line {line}: not utf-8"):
            list(plain_text.word_blocks(files.InputFile(str(tmp_path / "a"))))
    else:
        assert "".join(files.read_blocks(str(tmp_path / "a"))) == expected
        for_counting = plain_text.word_blocks(files.InputFile(str(tmp_path / "a")))
        assert b"".join(for_counting).decode() == expected + "\n"
