import gzip
import unicodedata
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

import hilbert_tf as ht

GLOVE = "the 0.5 -1\ncafé 2e-1 3\n1990 1 0\n"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.txt", {}),
        ("v.txt.gz", {}),
        ("glove.txt", {"write_header": False}),
        ("v.bin", {"binary": True}),
        ("v.w2v", {"binary": True}),
    ],
)
def test_gensims_files_load(tmp_path, name, options):
    peer = KeyedVectors(5)
    peer.add_vectors(["the", "Café", "a\u00a0b", "7"], np.random.default_rng(0).normal(size=(4, 5)))
    peer.save_word2vec_format(str(tmp_path / name), **options)
    loaded = ht.load_vectors(tmp_path / name)
    assert loaded.words == peer.index_to_key
    np.testing.assert_array_equal(loaded.word_vectors, peer.vectors)


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace(" ", "\t").strip(),
    ],
)
def test_untidy_text_files_read_as_clean_ones(tmp_path, header, change):
    (tmp_path / "v.gz").write_bytes(gzip.compress(change(header + GLOVE).encode()))
    loaded = ht.load_vectors(tmp_path / "v.gz")
    assert loaded.words == ["the", "café", "1990"]
    np.testing.assert_allclose(loaded.word_vectors, [[0.5, -1], [0.2, 3], [1, 0]])


def test_a_word_with_spaces_shifts_no_row(tmp_path):
    (tmp_path / "v.txt").write_text(GLOVE + ". . . 4 5\n", encoding="utf-8")
    assert ht.load_vectors(tmp_path / "v.txt")[". . ."].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1 2\nb 1 x\n", "line 2"),
        (b"a 1 2\nb 0.1 0.2 0.3\n", "line 2"),
        (b"2 2\na 0.1 0.2 0.3\nb 0.1 0.2 0.3\n", "line 3"),
        (b"just some text\n", "line 1"),
        (b"3 2\na 1 2\n", "promises 3 words but holds 1"),
        (b"2 2\na \0\0\x80?\0\0\x80?\nb \0\0", "truncated or damaged after 1 words"),
        (b"2 1\na \0\0\0\0\0\0\x80?\nb \0\0\x80?\n", "damaged at or before row 2"),
        (b"a 1 2\nb nan 1\n", "not finite"),
        (b"1 2\na 0.1 0.2 0.3\n", "line 2"),
        (b"a 0.1 0.2\nb 0.3 0.4c 0.5 0.6\n", "line 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2"),
        (b"a 1 2\nb 1e39 2\n", "not finite"),
        (b"", "no vectors"),
    ],
)
def test_bad_files_give_the_cause(tmp_path, data, message):
    (tmp_path / "v.txt").write_bytes(data)
    with pytest.raises(ht.HilbertError, match=message):
        ht.load_vectors(tmp_path / "v.txt")


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("v.txt", "2 2\nel niño 0.1 0.2\nfox 0.5 0.25\n".encode(), ["el niño", "fox"]),
        ("v.txt", b"2 2\nweb 2.0 0.1 0.2\nfox 0.5 0.25\n", ["web 2.0", "fox"]),
        ("v.txt", b"2 2\n  0.1 0.2\nfox 0.5 0.25\n", ["fox"]),
        ("v.txt", b"2 2\ncaf\xc3 0.1 0.2\nfox 0.5 0.25\n", ["fox"]),
        ("v.txt", b"1 2\nfox 0.5 0.25\n<unk> 0.1 0.2\n", ["fox", "<unk>"]),
        ("v.txt", "2 2\n\ufeff 0.1 0.2\nfox 0.5 0.25\n".encode(), ["\ufeff", "fox"]),
        ("v.txt", b"2 2\na\x01b 0.1 0.2\nfox 0.5 0.25\n", ["a\x01b", "fox"]),
        ("v.txt", b"2 2\na\rb 0.1 0.2\nfox 0.5 0.25\n", ["a\rb", "fox"]),
        ("v.txt", "2 2\n\ufffd 0.1 0.2\nfox 0.5 0.25\n".encode(), ["\ufffd", "fox"]),
        ("v.txt", b"2 2\nfox 0.5 0.25\nfox 0.1 0.2\n", ["fox"]),
        ("v.txt", b"apollo 11 0.1 0.2\nfox 0.5 0.25\na 1 2", ["apollo 11", "fox", "a"]),
        ("v.bin", b"1 2\nfox 0.5 0.25\n", ["fox"]),
        ("v", b"2 2\na\0b \0\0\x80?\0\0\x80?fox \0\0\0?\0\0\x80>", ["a\0b", "fox"]),
        ("v", b"2 2\na 0\n\x80?\0\0\x80?fox \0\0\0?\0\0\x80>", ["a", "fox"]),
    ],
)
def test_one_odd_row_costs_no_other(tmp_path, caplog, name, data, words):
    (tmp_path / name).write_bytes(data)
    loaded = ht.load_vectors(tmp_path / name)
    assert (loaded.words, loaded["fox"].tolist()) == (words, [0.5, 0.25])
    assert ("left out 1 words" in caplog.text) == (len(words) < data.count(b"\n") - 1)


def test_a_decomposed_word_is_found_in_queries_and_in_texts(tmp_path):
    (tmp_path / "v.txt").write_bytes(unicodedata.normalize("NFD", GLOVE).encode())
    (tmp_path / "nfc.txt").write_bytes(GLOVE.encode())
    loaded, composed = ht.load_vectors(tmp_path / "v.txt"), ht.load_vectors(tmp_path / "nfc.txt")
    assert "café" in loaded
    assert loaded.encode("café").tolist() == composed.encode("café").tolist() != [0, 0]


def test_vectors_in_a_zip_file(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "wiki.vec.zip", "w") as archive:
        archive.writestr("wiki.vec", GLOVE)
    assert ht.load_vectors(file)["the"].tolist() == [0.5, -1]
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("other.txt", "the 1 2")
    with pytest.raises(ht.HilbertError, match="several files"):
        ht.load_vectors(file)
    assert ht.load_vectors(file / "other.txt")["the"].tolist() == [1, 2]


def test_a_marker_in_capitals_leaves_a_file_lower_case(tmp_path):
    (file := tmp_path / "vectors.txt").write_text("<UNK> 1 0\n[PAD] 0 0\nwar 0 1\n")
    vectors = ht.load_vectors(file)
    assert vectors.encode("War").any() and vectors["<UNK>"].tolist() == [1, 0]
    assert "War" not in ht.WordVectors(["UNK", "war"], np.eye(2))


def test_a_phrase_beyond_the_limit_is_read_as_its_words(random_model, tmp_path):
    random_model(["slave", "trade", "slave trade"]).save(tmp_path / "model")
    assert ht.load_vectors(tmp_path / "model", 2).tokenize("slave trade") == ["slave", "trade"]


def test_gensim_reads_back_what_it_saves_of_phrases(tmp_path):
    keyed = ht.WordVectors(["new york", "city"], np.eye(2)).to_gensim()
    keyed.save_word2vec_format(file := str(tmp_path / "vectors.txt"))
    assert KeyedVectors.load_word2vec_format(file).index_to_key == ["new_york", "city"]
