import dataclasses

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.counts.as_given import AsGiven

OPTIONS = {"tokenizer": "whitespace", "order": False, "window": 3, "min_count": 8}


@pytest.fixture(autouse=True)
def few_frequent_words(monkeypatch):
    monkeypatch.setattr("hilbert_tf.counts.unthinned.FREQUENT_WORDS", 12)


def zipf_lines(seed, lines=300):
    random = np.random.default_rng(seed)
    sizes = random.integers(0, 30, lines)
    return [" ".join(f"w{rank}" for rank in random.zipf(1.3, size)) for size in sizes]


def check_against(counts, lines, context):
    exact = ht.count(lines, context=context, subsample=0, vocabulary=counts.words, **OPTIONS)
    assert exact.unthinned is None
    rows = [exact.words.index(word) for word in counts.words]
    expected = exact.matrix().toarray()[np.ix_(rows, rows)] * exact.denominator
    found = counts.unthinned
    assert len(found.frequent) >= 8
    np.testing.assert_allclose(found.pairs, expected[np.ix_(found.frequent, found.frequent)])
    np.testing.assert_allclose(found.context_totals, expected.sum(axis=1))
    np.testing.assert_allclose(found.focal_totals, expected.sum(axis=0))


@pytest.mark.parametrize("context", ["symmetric", "left", "right"])
def test_they_are_the_counts_without_subsampling(context, tmp_path):
    lines = zipf_lines(0)
    ht.count(lines, context=context, **OPTIONS).save(tmp_path / "counts")
    check_against(ht.load_counts(tmp_path / "counts"), lines, context)


def test_a_window_reaches_across_blocks(monkeypatch):
    from hilbert_tf.counts.text import Text

    whole = Text.ranks

    def in_pieces(text, shard):
        for block in whole(text, shard):
            yield from np.array_split(block, max(1, len(block) // 2))

    monkeypatch.setattr(Text, "ranks", in_pieces)
    lines = zipf_lines(0)
    check_against(ht.count(lines, context="right", **OPTIONS), lines, "right")


@pytest.mark.parametrize("subsample", [None, 0])
def test_they_add_up_when_the_words_change_places(subsample):
    one = zipf_lines(0)
    other = [line.replace("w3 ", "w5 ") for line in zipf_lines(1, 500)]
    first = ht.count(one, context="left", **OPTIONS)
    second = ht.count(other, context="left", vocabulary=first, subsample=subsample, **OPTIONS)
    total = first + second
    assert total.words != first.words
    check_against(total, one + other, "left")


@pytest.mark.parametrize("context", ["symmetric", "right"])
def test_totals_are_estimated_for_counts_that_kept_none(context):
    counts = ht.count(zipf_lines(0, 2000), context=context, **OPTIONS)
    estimated = AsGiven(dataclasses.replace(counts, unthinned=None)).totals
    for found, expected in zip(estimated, AsGiven(counts).totals, strict=True):
        np.testing.assert_allclose(found[0, :10], expected[0, :10], rtol=0.2)
