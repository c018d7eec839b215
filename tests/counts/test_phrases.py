import collections
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.corpus import sources
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.counts import lexicons, phrases
from hilbert_tf.io import files
from hilbert_tf.text.tokenizer import Tokenizer

PLANTED = ["new york", "bank of england", "the united states of north america"]


@pytest.fixture(scope="module")
def lines():
    random = np.random.default_rng(0)
    units = [*PLANTED, "of", "the", "new", ", ,", *(f"w{n}" for n in range(200))]
    return [" ".join(random.choice(units, 20)) for _ in range(600)]


def phrases_of(counts):
    return {word for word in counts.words if " " in word}


def test_planted_phrases_become_words_and_their_parts_do_not(lines):
    counts = ht.count(lines, phrases=True)
    assert phrases_of(counts) == {*PLANTED}
    assert "york" not in counts.words
    assert counts.frequencies[counts.words.index("new york")] == " ".join(lines).count("new york")
    assert not phrases_of(ht.count(lines))


@given(st.lists(st.integers(-1, 3), max_size=80), st.sampled_from([0.01, 0.2, 0.4]))
def test_cohesive_runs_are_those_of_the_formula(tokens, threshold):
    spans = [(a, b) for a in range(len(tokens)) for b in range(a + 1, min(a + 32, len(tokens)) + 1)]
    times = collections.Counter(tuple(tokens[a:b]) for a, b in spans if -1 not in tokens[a:b])

    def npmi(run, cut):
        whole, x, y = (times[part] / 101 for part in (run, run[:cut], run[cut:]))
        return math.log(whole / (x * y)) / -math.log(whole)

    runs = [run for run in times if len(run) > 1 and times[run] >= 3]
    expected = {r for r in runs if all(npmi(r, cut) >= threshold for cut in range(1, len(r)))}
    found = phrases._cohesive_runs(np.array([*tokens, -1], np.int32), 4, 101, 3, threshold)
    assert set(map(tuple, found)) == expected


letters = st.sampled_from("abcd")


@given(
    st.lists(st.lists(letters, max_size=12).map(" ".join), max_size=6),
    st.lists(st.lists(letters, min_size=2, max_size=4).map(" ".join), min_size=1, max_size=6),
    st.integers(1, 20),
)
def test_listed_phrases_are_joined_as_the_tokeniser_joins_them(
    monkeypatch, tmp_path, texts, listed, block
):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    (tmp_path / "a.txt").write_text("\n".join(texts := [" ".join("efghijklmnopq"), *texts]))
    options = {"tokenizer": "whitespace", "min_count": 1, "subsample": 0.1, "seed": 1}
    counts = ht.count(tmp_path / "a.txt", phrases=listed, **options)
    joined = Tokenizer("whitespace", phrases=listed).split(texts)
    assert counts.digest == ht.count(joined, **options).digest
    assert Tokenizer.from_options(counts.stored_options, counts.words).split(texts) == joined


def test_a_sample_and_the_counts_are_the_same_however_the_corpus_is_divided(
    lines, tmp_path, monkeypatch
):
    monkeypatch.setattr(phrases, "SAMPLE_TOKENS", 5000)
    whole = ht.count(lines, phrases=True, subsample=0.002, vocab_size=150)
    for number in range(3):
        (tmp_path / f"{number}.txt").write_text("\n".join(lines[200 * number :][:200]))
    monkeypatch.setattr(SourceOptions, "spare_bytes", 30_000)
    monkeypatch.setattr(lexicons, "BYTES_A_WORD", 1)
    monkeypatch.setattr(files, "BLOCK_BYTES", 700)
    monkeypatch.setattr(sources, "PART_BYTES", 1)
    with pytest.raises(ht.HilbertError, match="Finding phrases needs .* Raise --memory"):
        ht.count(tmp_path, phrases=True, vocab_size=150)
    monkeypatch.setattr(phrases, "BYTES_A_TOKEN", 1)
    assert ht.count(tmp_path, phrases=True, subsample=0.002, vocab_size=150).digest == whole.digest
    assert phrases_of(whole) and len(whole.words) == 150


def test_the_command_finds_phrases_takes_a_file_and_adds_to_them(hilbert, lines, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(lines))
    (tmp_path / "mine.txt").write_bytes("\ufeffNew  York\r\n\r\nBank of\r\nno such".encode())
    hilbert("count", "--corpus=a.txt", "--phrases", "--output=found")
    errors = hilbert("count", "--corpus=a.txt", "--phrases=mine.txt", "--output=mine")[2]
    hilbert("count", "--corpus=a.txt", "--counts=mine", "--output=twice")
    found, mine, twice = map(ht.load_counts, ("found", "mine", "twice"))
    assert (phrases_of(found), phrases_of(mine)) == ({*PLANTED}, {"new york", "bank of"})
    assert "1 of --phrases did not become words, such as 'no such'" in errors
    assert twice.pair("bank of", "england") == 2 * mine.pair("bank of", "england") > 0
    assert ht.count(lines, vocabulary=mine).digest == mine.digest
    assert "No such file" in hilbert("count", "--corpus=a.txt", "--phrases=x", "--output=x")[2]


def test_phrases_that_are_not_strings_are_refused():
    with pytest.raises(ht.HilbertError, match=r"a file or strings, but got \('new', 'york'\)"):
        ht.count(["new york"], phrases=[("new", "york")])
