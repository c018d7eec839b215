"""What is written is read back, and damage is refused or costs only the rows that it touches."""

import itertools
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import hilbert_tf as ht
from hilbert_tf.export.formats import FILE_WRITERS
from hilbert_tf.io import files
from hilbert_tf.io.files import Line
from hilbert_tf.io.tables import delimited
from tools import fuzz


@pytest.mark.parametrize("reader", fuzz.CHECKS)
def test_the_fuzzers_first_seeds(tmp_path, reader):
    outcomes = {fuzz.CHECKS[reader](random.Random(seed), tmp_path) for seed in range(120)}
    assert outcomes >= {"refused", "kept the other rows"}


@pytest.mark.parametrize("seed", [4087, 10143, 4015956])
def test_a_binary_file_that_drifts_and_finds_its_rows_again_is_refused(tmp_path, seed):
    assert fuzz.check_vectors(random.Random(seed), tmp_path) == "refused"


@given(
    st.lists(st.text(st.characters(categories="LNPS"), min_size=1), min_size=1, unique=True),
    st.sampled_from(list(FILE_WRITERS)),
    st.data(),
)
def test_every_export_reads_back_exactly(tmp_path, monkeypatch, words, format, data):
    monkeypatch.setattr(files, "BLOCK_BYTES", 5)
    values = st.floats(-1e9, 1e9, width=32)
    table = data.draw(
        arrays.arrays("f4", (len(words), data.draw(st.integers(2, 9))), elements=values)
    )
    table[~table.any(axis=1), 0] = 1  # a row of zeros stands for an unknown word
    with (tmp_path / "v").open("wb") as stream:
        FILE_WRITERS[format](stream, words, table)
    assert (loaded := ht.load_vectors(tmp_path / "v")).words == words
    np.testing.assert_array_equal(loaded.word_vectors, table)


@pytest.mark.parametrize("format", FILE_WRITERS)
def test_a_large_vector_file_is_held_once(tmp_path, monkeypatch, format):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1 << 14)
    table = np.random.default_rng(0).integers(-9, 9, (1000, 1000 if "binary" in format else 100))
    with (tmp_path / "v").open("wb") as stream:
        FILE_WRITERS[format](stream, [f"w{n}" for n in range(len(table))], np.float32(table))
    ht.load_vectors(tmp_path / "v", limit=1)  # imports
    tracemalloc.start()
    loaded = ht.load_vectors(tmp_path / "v").word_vectors
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(loaded, table)
    assert peak < 1.3 * loaded.nbytes + 1_500_000


def split(text, separator):
    lines = itertools.starmap(Line, enumerate(text.split("\n"), 1))
    return [row.cells for row in delimited.read_delimited(lines, "f", separator).rows]


@pytest.mark.parametrize("sample", [5, 1000])
@pytest.mark.parametrize(
    "text",
    [
        'id\ttext\n1\t"red fox\n2\tblue dog\n3\tscreen 15"',
        'a\tb\tc\n1\t"open\tx\n2\ty\tshut"',
        'a\tb\tc\n"One\tand two"\t3.5',
        'a\tb\n1\t"never shut\n2\tc',
    ],
)
def test_a_stray_quote_is_text_also_past_the_sample(monkeypatch, text, sample):
    monkeypatch.setattr(delimited, "SAMPLE_CHARACTERS", sample)
    assert split(text, "\t") == [line.split("\t") for line in text.split("\n")]


def test_a_quoted_text_may_have_indented_lines():
    assert split('id\ttext\n1\t"a\n\tb\n\tc"', "\t")[1:] == [["1", "a\n\tb\n\tc"]]


def test_commas_follow_the_standard():
    assert split('id,text\n1,"a\n2,b\n3,c"', ",")[1:] == [["1", "a\n2,b\n3,c"]]


def test_a_quote_that_is_never_closed_is_refused_without_reading_on(monkeypatch):
    monkeypatch.setattr(files, "LONGEST_LINE", 1000)
    monkeypatch.setattr(delimited, "SAMPLE_CHARACTERS", 100)
    endless = enumerate(itertools.chain(['a,"b'], itertools.repeat('c","d')), 1)
    with pytest.raises(ht.HilbertError, match="line 1: a quoted cell"):
        next(delimited.read_delimited(itertools.starmap(Line, endless), "f", ",").rows)
