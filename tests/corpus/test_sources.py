import bz2
import functools
import gzip
import http.server
import json
import lzma
import threading
import unicodedata

import pytest

import hilbert_tf as ht
from hilbert_tf.io import files
from hilbert_tf.runtime import read_ahead

LINES = ["The café isn't open.", "We ate (two) red apples,", "the apples were red"]
TEXT = "\n".join(LINES) + "\n"


def cells(corpus, **options):
    counts = ht.count(corpus, **{"min_count": 1, "subsample": 0, "context": "right", **options})
    return counts.words, counts.matrix().toarray().tolist()


@pytest.fixture(scope="module")
def clean():
    return cells(LINES)


@pytest.mark.parametrize(
    ("name", "data", "encoding"),
    [
        ("plain.txt", TEXT.encode(), "utf-8"),
        ("no final newline [1].txt", TEXT.strip().encode(), "utf-8"),
        ("bom.txt", TEXT.encode("utf-8-sig"), "utf-8"),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode(), "utf-8"),
        ("cr.txt", TEXT.replace("\n", "\r").encode(), "utf-8"),
        ("blank.txt", TEXT.replace("\n", "\n\n \n").encode(), "utf-8"),
        ("spaces.txt", TEXT.replace(" ", "\t\u00a0 ").encode(), "utf-8"),
        ("nfd.txt", unicodedata.normalize("NFD", TEXT).encode(), "utf-8"),
        ("windows.txt", TEXT.encode("cp1252"), "cp1252"),
        ("wide.txt", TEXT.encode("utf-16"), "utf-16"),
        ("marked.txt", TEXT.encode("utf-16"), "utf-8"),
        ("a.txt.gz", gzip.compress(TEXT.encode()), "utf-8"),
        ("A.TXT.GZ", gzip.compress(TEXT.encode()), "utf-8"),
        ("a.txt.bz2", bz2.compress(TEXT.encode()), "utf-8"),
        ("a.txt.xz", lzma.compress(TEXT.encode()), "utf-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_as_users_save_it_reads_as_the_clean_text(
    tmp_path, monkeypatch, clean, name, data, encoding
):
    monkeypatch.setattr(files, "BLOCK_BYTES", 7)  # cuts words, characters and CRLF in two
    (tmp_path / name).write_bytes(data)
    assert cells(str(tmp_path / name), encoding=encoding) == clean


def test_folders_globs_and_lists_name_the_same_files(tmp_path, clean):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt", tmp_path / "deep" / "c.txt"]
    paths[2].parent.mkdir()
    for path, line in zip(paths, LINES, strict=True):
        path.write_text(line, encoding="utf-8")
    (tmp_path / ".DS_Store").write_bytes(b"\0\xff")
    for corpus in tmp_path, f"{tmp_path}/**/*.txt", paths, tuple(map(str, paths)):
        assert cells(corpus) == clean


def test_a_one_shot_generator_is_enough(clean):
    assert cells(line for line in LINES) == clean


def test_token_lists_keep_odd_tokens_whole():
    tokens = ["New York", "a\u00a0b", "c\u0085d", "<unk>", "[UNK]", "x\ny"]
    words, _ = cells(iter([tokens]), lowercase=False)
    assert sorted(words) == sorted(tokens)


def test_a_corpus_on_one_line_loses_no_token(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    (tmp_path / "text8").write_text("one two " * 20_000)
    counts = ht.count(tmp_path / "text8", context="right", window=1, subsample=0)
    assert counts.pair(context="two", focal="one") == 20_000
    assert counts.pair(context="one", focal="two") == 19_999


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_reading_ahead_keeps_the_order(workers):
    streams = [range(start, start + size) for start, size in enumerate([0, 3, 4, 9, 1, 8])]
    read = read_ahead.read_ahead(map(iter, streams), workers)
    assert list(read) == [item for stream in streams for item in stream]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"fine\r\nfine\r\ncaf\xe9\r\n", r"a\.txt, line 3: not utf-8.*--encoding"),
        ("a.txt", "some text".encode("utf-16-le"), r"a\.txt, line 1: a NUL.*--encoding"),
        ("a.txt.gz", gzip.compress(b"words " * 99)[:-12], r"Cannot read .*a\.txt\.gz"),
        ("a.txt.xz", b"not compressed", r"Cannot read .*a\.txt\.xz"),
        ("a.txt.zst", b"not compressed", r"Cannot read .*a\.txt\.zst"),
        ("a.txt", b"", "corpus is empty"),
        ("a.txt", b" \n\n", "corpus is empty"),
        ("a.txt", b"all words differ", "No word reaches --min_count=5"),
        ("a.txt", b"alone\n" * 9, "No two words"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gives_the_cause(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ht.HilbertError, match=message):
        ht.count(tmp_path / name)


def test_a_missing_file_in_a_list_is_not_taken_for_text(story_file):
    with pytest.raises(FileNotFoundError, match="my notes.txt"):
        ht.count([str(story_file), "my notes.txt"])


def test_a_web_address_is_named_without_its_query(tmp_path, clean):
    records = "\n".join(json.dumps({"text": line}) for line in LINES)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    (tmp_path / "v.gz").write_bytes(gzip.compress(b"fox 1 2\n"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        assert cells(f"{site}/a.jsonl.gz?x=1/2.txt") == clean
        assert ht.load_vectors(f"{site}/v.gz?x=1")["fox"].tolist() == [1, 2]
        with pytest.raises(ht.HilbertError, match="absent.gz.*404"):
            cells(f"{site}/absent.gz")
        server.shutdown()
