"""The pairs at each offset, against a count by hand."""

import collections

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.counts import offset_counting
from hilbert_tf.counts.codes import REACH
from hilbert_tf.counts.offsets import veiled
from hilbert_tf.io import files

EDGE, OTHER = "<edge>", "<other>"


def by_hand(lines, words):
    """{(distance, later, earlier): times}"""
    pairs = collections.Counter()
    for line in filter(None, lines):
        padded = [EDGE, *(word if word in words else OTHER for word in line), EDGE]
        for distance in 1, 2:
            for earlier, later in zip(padded, padded[distance:], strict=False):
                if (earlier, later) != (EDGE, EDGE):
                    pairs[distance, later, earlier] += 1
    return pairs


def counted(offsets, words):
    names = [EDGE, OTHER, *words]
    return collections.Counter(
        {
            (distance, names[row], names[column]): int(times)
            for distance, matrix in zip((1, 2), offsets.matrices(), strict=True)
            for (row, column), times in matrix.tocoo().todok().items()
            if times
        }
    )


def zipf_lines(seed, count=300):
    random = np.random.default_rng(seed)
    return [[f"w{n % 90}" for n in random.zipf(1.4, random.integers(30))] for _ in range(count)]


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=6), max_size=6))
def test_pairs_keep_unknown_words_in_place_and_never_cross_a_line(lines):
    lines = [["a", "b"], *lines]
    counts = ht.count(lines, vocabulary=["a", "b", "c"], subsample=0)
    assert counted(counts.offsets, counts.words) == by_hand(lines, counts.words)


def test_segments_blocks_and_subsampling_change_no_pair_and_no_passage(tmp_path, monkeypatch):
    lines = [*zipf_lines(0), [f"w{number % 7}" for number in range(2000)]]
    whole = ht.count(lines, subsample=0)
    (tmp_path / "text.txt").write_text("\n".join(map(" ".join, lines)))
    monkeypatch.setattr(offset_counting, "SEGMENT_TOKENS", 100)
    monkeypatch.setattr(files, "BLOCK_BYTES", 200)
    pieces = ht.count(tmp_path / "text.txt", tokenizer="whitespace", subsample=0.01)
    assert counted(pieces.offsets, pieces.words) == by_hand(lines, pieces.words)
    np.testing.assert_array_equal(pieces.offsets.passages, whole.offsets.passages)


def test_more_words_than_sixteen_bits_can_number():
    lines = [[str(number) for number in range(70_000)]]
    counts = ht.count(lines, min_count=1, vocab_size=70_000)
    assert counted(counts.offsets, counts.words) == by_hand(lines, set(counts.words))


def test_a_phrase_takes_one_place():
    counts = ht.count(["in new york now"], phrases=["new york"], min_count=1)
    assert counted(counts.offsets, counts.words) == by_hand(
        [["in", "new york", "now"]], counts.words
    )


def test_passages_come_from_the_text_and_holding_them_out_takes_away_just_their_pairs():
    lines = zipf_lines(1)
    counts = ht.count(lines)
    names = np.array([EDGE, OTHER, *counts.words])
    margin = [EDGE] * REACH
    padded = [[*margin, *(w if w in counts.words else OTHER for w in x), *margin] for x in lines]
    text = "|".join(f" {' '.join(line)} " for line in padded)
    passages = names[counts.offsets.passages].tolist()
    assert len(passages) > 40
    left = by_hand(lines, counts.words)
    for passage in passages:
        two_back, back, word, on, two_on = passage[REACH - 2 : REACH + 3]
        assert f" {two_back} {back} {word} {on} {two_on} " in text
        left.subtract([(1, word, back), (1, on, word)])
        if back != EDGE:
            left[2, word, two_back] -= 1
        if on != EDGE:
            left[2, two_on, word] -= 1
    assert counted(counts.offsets.without_passages(), counts.words) == left


def test_stored_passages_keep_no_order_and_no_rare_word_beyond_five_tokens(tmp_path):
    random = np.random.default_rng(0)
    lines = [[f"w{n}" for n in random.zipf(1.3, 40) % 300] for _ in range(200)]
    first = ht.count(lines[:100], min_count=1, vocabulary=[f"w{n}" for n in range(300)])
    first.save(tmp_path / "first")
    ht.count_to_folder(lines[100:], tmp_path / "both", add_to=[tmp_path / "first"])
    for folder in tmp_path / "first", tmp_path / "both":
        times = ht.load_counts(folder).frequencies
        passages = np.load(folder / "offsets/passages.npy").tolist()
        assert passages == sorted(passages, key=lambda codes: [codes[REACH], *codes[::-1]])
        kept = set()
        for codes in passages:
            for bag in codes[: REACH - 2], codes[: REACH + 2 : -1]:
                assert bag == sorted(bag)
                kept |= set(bag) - {0, 1, codes[REACH]}
        assert min(times[code - 2] for code in kept) >= 100


def test_a_veiled_passage_keeps_its_common_words_on_their_sides_and_its_repeats():
    frequencies = np.array([500, 200, 100, 99, 7])  # of codes 2 to 6
    passage = [0, 0, 0, 4, 5, 2, 6, 3, 5, 2, 6, 3, 5, 2, 5, 4, 2, 0, 0, 0, 0]
    expected = [0, 0, 0, 1, 2, 3, 4, 6, 5, 2, 6, 3, 5, 4, 2, 2, 1, 0, 0, 0, 0]
    assert veiled(np.array([passage]), frequencies).tolist() == [expected]


def test_a_sum_has_the_pairs_of_both_and_is_stored(tmp_path):
    old, new = zipf_lines(2), [[f"w{90 - int(w[1:])}" for w in x] for x in zipf_lines(3)]
    first = ht.count(old)
    first.save(tmp_path / "first")
    both = ht.count_to_folder(new, tmp_path / "both", add_to=[tmp_path / "first"])
    assert both.words != first.words
    assert counted(both.offsets, both.words) == by_hand(old + new, both.words)
    assert len(both.offsets.passages) > len(first.offsets.passages)
    taken = counted(both.offsets, both.words) - counted(both.offsets.without_passages(), both.words)
    names = [EDGE, OTHER, *both.words]
    for back, word in both.offsets.passages[:, REACH - 1 : REACH + 1]:
        assert taken[1, names[word], names[back]]


def test_a_sum_with_counts_that_lack_order_has_none_and_says_so(caplog):
    first = ht.count(zipf_lines(2), order=False)
    assert first.offsets is None
    both = ht.count(zipf_lines(3), vocabulary=first) + first
    assert (both.offsets, both.options.order) == (None, False)
    assert "the sum has none" in caplog.text
    with pytest.raises(ht.HilbertError, match="count again from --corpus"):
        ht.train(both, order=True)
