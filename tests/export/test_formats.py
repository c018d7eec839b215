import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors

import hilbert_tf as ht


@pytest.mark.parametrize("name", ["v", "v.gz"])
@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary"])
def test_gensim_loads_an_export_with_no_row_shifted(random_model, tmp_path, caplog, format, name):
    model = random_model(["new york", "new_york", "a\u00a0b", "c\u0085d", "x\ny", "café"])
    ht.export_vectors(model, tmp_path / name, format)
    peer = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary="binary" in format)
    assert peer.index_to_key == ["new_york_", "new_york", "a_b", "c_d", "x_y", "café"]
    np.testing.assert_array_equal(peer.vectors, model.word_vectors)
    assert "4 were renamed" in caplog.text


@pytest.mark.parametrize(("name", "start"), [("v.zst", b"\x28\xb5\x2f\xfd"), ("v.XZ", b"\xfd7z")])
def test_an_export_is_compressed_as_its_suffix_says(model, tmp_path, name, start):
    for overwrite in False, True:
        ht.export_vectors(model, tmp_path / name, overwrite=overwrite)
    assert (tmp_path / name).read_bytes().startswith(start)
    np.testing.assert_array_equal(ht.load_vectors(tmp_path / name).word_vectors, model.word_vectors)


@pytest.mark.parametrize(("name", "message"), [("v.lz4", "pip install"), ("v.zip", "Name it .gz")])
def test_a_compression_that_cannot_be_written_is_named(model, tmp_path, monkeypatch, name, message):
    monkeypatch.setitem(sys.modules, "lz4.frame", None)
    with pytest.raises(ht.HilbertError, match=message):
        ht.export_vectors(model, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_each_mode_exports_its_table(model, tmp_path):
    vectors, covectors = model.vectors, model.covectors
    tables = {"vector": vectors, "covector": covectors, "sum": vectors + covectors}
    for mode, expected in {**tables, "concat": np.hstack([vectors, covectors])}.items():
        ht.export_vectors(model, tmp_path / mode, mode=mode)
        np.testing.assert_array_equal(ht.load_vectors(tmp_path / mode).word_vectors, expected)


def test_only_an_earlier_export_is_overwritten(model, tmp_path):
    ht.export_vectors(model, tmp_path / "v.txt")
    with pytest.raises(FileExistsError, match="--overwrite"):
        ht.export_vectors(model, tmp_path / "v.txt")
    ht.export_vectors(model, tmp_path / "v.txt", mode="concat", overwrite=True)
    assert ht.load_vectors(tmp_path / "v.txt").dim == 2 * model.dim
    for format in "word2vec-binary", "glove", "word2vec":
        ht.export_vectors(model, tmp_path / "v.txt", format, overwrite=True)
    for text in "Chapter one", "Chapter 1\n", "1 2\n3 4\n", "the 0.418 0.24968\n":
        (tmp_path / "mine.txt").write_text(text)
        with pytest.raises(FileExistsError, match="never replaced"):
            ht.export_vectors(model, tmp_path / "mine.txt", overwrite=True)
