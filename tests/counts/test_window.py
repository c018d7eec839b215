import collections
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.corpus import sources
from hilbert_tf.counts import blocks, cells
from hilbert_tf.counts.contexts import window as window_module

FOX = ["The quick brown fox jumped over the lazy dog"]
CONTEXTS = ["symmetric", "left", "right"]

corpora = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=15), max_size=8).map(
    lambda lines: [["a", "a", "b", "b"], *lines]
)


def brute_force(lines, words, context, window):
    table = np.zeros((len(words), len(words)))
    for line in lines:
        kept = [words.index(word) for word in line if word in words]
        for at, focal in enumerate(kept):
            for other, word in enumerate(kept):
                distance = {"right": other - at, "left": at - other}.get(context, abs(other - at))
                if 1 <= distance <= window:
                    table[word, focal] += 1 - (distance - 1) / window
    return table


def test_the_papers_example():
    counts = ht.count(FOX, context="right", min_count=1)
    found = {word: counts.pair(context=word, focal="jumped") for word in counts.words}
    assert {w: n for w, n in found.items() if n} == {"over": 1, "the": 0.8, "lazy": 0.6, "dog": 0.4}
    assert counts.pair(context="jumped", focal="over") == 0


@given(corpora, st.sampled_from(CONTEXTS), st.integers(1, 7), st.integers(2, 9), st.integers(1, 30))
@example([[f"w{n}" for n in range(300)] * 2], "symmetric", 2, 300, 1000)  # rows that are sorted
def test_counts_equal_a_brute_force_count(monkeypatch, lines, context, window, size, segment):
    monkeypatch.setattr(window_module, "SEGMENT_TOKENS", segment)
    monkeypatch.setattr(sources, "ITEMS_A_PIECE", 2)
    options = {"context": context, "window": window, "vocab_size": size, "min_count": 2}
    counts = ht.count(map(" ".join, lines), subsample=0, tokenizer="whitespace", **options)

    times = collections.Counter(word for line in lines for word in line)
    ranked = sorted((word for word in times if times[word] >= 2), key=lambda w: (-times[w], w))
    assert counts.words == ranked[:size]
    assert counts.frequencies.tolist() == [times[word] for word in counts.words]
    expected = brute_force(lines, counts.words, context, window)
    np.testing.assert_allclose(counts.matrix().toarray(), expected)
    np.testing.assert_allclose(counts.margins[0][0], expected.sum(axis=1))
    np.testing.assert_allclose(counts.margins[1][0], expected.sum(axis=0))
    assert counts.shards[0].has_canonical_format


@pytest.mark.parametrize("context", CONTEXTS)
def test_windows_reach_across_segments_of_one_line(tmp_path, monkeypatch, context):
    monkeypatch.setattr(window_module, "SEGMENT_TOKENS", 3)
    monkeypatch.setattr(sources.files, "BLOCK_BYTES", 5)
    line = np.random.default_rng(0).choice(list("abcde"), 60).tolist()
    (tmp_path / "line.txt").write_text(" ".join(line))
    counts = ht.count(tmp_path / "line.txt", context=context, subsample=0, tokenizer="whitespace")
    expected = brute_force([line], counts.words, context, 5)
    np.testing.assert_allclose(counts.matrix().toarray(), expected)


@given(corpora, st.sampled_from([0, 0.2]))
def test_left_is_the_transpose_of_right(lines, subsample):
    lines = lines + [list("xyz")]  # rare words, which always leave a pair
    left, right, both = (
        ht.count(lines, context=context, min_count=1, subsample=subsample).matrix().toarray()
        for context in ("left", "right", "symmetric")
    )
    np.testing.assert_array_equal(left, right.T)
    np.testing.assert_allclose(both, left + right)


def test_pmi_uses_row_and_column_sums():
    counts = ht.count(
        [["a", "b"], ["a", "b"], ["c", "b"], ["a", "c"]], context="right", min_count=1
    )
    assert counts.pmi(context="b", focal="a") == pytest.approx(math.log((2 / 4) / (3 / 4 * 3 / 4)))
    assert counts.pmi(context="a", focal="b") == -math.inf


def test_subsampling_comes_before_windows_and_keeps_the_stated_share():
    lines = [[f"a{n}", "the", f"b{n}"] for n in range(3000)]
    threshold = 1 / 3 * 0.2**2  # "the" is a third of the corpus, so a fifth of it is kept
    counts = ht.count(lines, context="right", window=1, min_count=1, subsample=threshold)
    kept = sum(counts.pair(context="the", focal=f"a{n}") for n in range(3000))
    joined = sum(counts.pair(context=f"b{n}", focal=f"a{n}") for n in range(3000))
    assert kept == pytest.approx(600, abs=70)
    assert kept + joined == 3000


def test_only_the_seed_changes_subsampled_counts(story, story_file, monkeypatch):
    def matrix(corpus, **options):
        return ht.count(corpus, subsample=0.01, **options).matrix().toarray().tolist()

    first = matrix(story, workers=1)
    monkeypatch.setattr(sources.files, "BLOCK_BYTES", 100)
    assert matrix(story_file, workers=3) == first
    assert matrix(story, seed=1) != first


def test_counts_past_32_bits_are_exact(tmp_path):
    tokens, window = 10_001, 1000
    counts = ht.count([["a"] * tokens], window=window, subsample=0)
    exact = 2 * sum((tokens - m) * (window + 1 - m) for m in range(1, window + 1))
    assert exact > 2**33
    counts.save(tmp_path / "big")
    assert ht.load_counts(tmp_path / "big").shards[0][0, 0] == exact


@pytest.mark.parametrize("context", ["symmetric", "right"])
@pytest.mark.parametrize("cut_block", [blocks.cut_block, cells.cut_block])
def test_a_cut_block_equals_the_dense_slice(context, cut_block):
    random = np.random.default_rng(0)
    counts = ht.count(random.integers(90, size=(200, 9)).astype(str).tolist(), context=context)
    rows, columns = random.permutation(90)[:70], random.permutation(90)[:41]
    block = cut_block(counts.shards[0], counts.triangular, rows, columns)
    np.testing.assert_allclose(block / 5, counts.matrix().toarray()[np.ix_(rows, columns)], 1e-6)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"window": 0}, "--window must be between 1 and 1000, but got 0"),
        ({"window": 2.5}, "--window must be a whole number"),
        ({"context": "up"}, "--context must be one of symmetric, left, right"),
        ({"subsample": math.nan}, "--subsample must be between"),
        ({"encoding": "rot13"}, "not a text encoding"),
    ],
)
def test_impossible_options_are_refused_before_reading(option, message):
    with pytest.raises(ht.HilbertError, match=message):
        ht.count("no-such-file.txt", **option)
