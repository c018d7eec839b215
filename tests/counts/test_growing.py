import numpy as np
import pytest

import hilbert_tf as ht

LIKE_THE_STORY = {"context": "right", "tokenizer": "whitespace"}


@pytest.mark.parametrize("context", ["symmetric", "left", "typed"])
def test_added_counts_equal_those_of_the_corpora_together(varied_corpus, context):
    paths, options = sorted(varied_corpus.iterdir()), {"context": context, "subsample": 0}
    first = ht.count(paths[:1], vocab_size=60, **options)
    total = first + ht.count(paths[1:], vocabulary=first, **options)
    together = ht.count(paths, vocabulary=first.words, **options)
    assert total.words == together.words != first.words
    assert total.frequencies.tolist() == together.frequencies.tolist()
    assert set(total.relations) == set(together.relations)
    for relation in total.relations or [None]:
        np.testing.assert_array_equal(*(c.matrix(relation).toarray() for c in (total, together)))


def test_a_word_that_the_new_corpus_lacks_keeps_its_row():
    counts = ht.count([["a", "b", "x", "a"]], vocabulary=["c", "B", "a"], context="right")
    assert (counts.words, counts.frequencies.tolist()) == (["a", "b", "c"], [2, 1, 0])
    assert counts.pair("a", "b") == 1


def test_the_command_adds_a_corpus_as_the_counts_were_made(hilbert, story_counts, story_file):
    story_counts.save("old")
    new = ["count", "--counts=old", f"--corpus={story_file}", "--output=both"]
    assert hilbert(*new)[0] == hilbert("count", "--counts=both,old", "--output=three")[0] == 0
    assert ht.load_counts("three").pair("apple", "red") == 3 * story_counts.pair("apple", "red") > 0
    assert (
        "--window cannot apply" in hilbert("count", "--counts=old", "--window=2", "--output=x")[2]
    )
    assert "--min_count cannot apply" in hilbert(*new[:-1], "--min_count=2", "--output=x")[2]


def test_what_a_sum_loses_or_skews_is_said(story, story_counts, caplog):
    old = ht.count([("tea", "milk")], context="pairs")
    ht.count([("tea", "sugar", 3), ("tea", "milk")], context="pairs", vocabulary=old)
    assert "Left out 1 pairs" in caplog.text
    ht.add_counts(story_counts, ht.count(story, vocabulary=story_counts, **LIKE_THE_STORY))
    assert "Only some of the counts are subsampled" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 2}, "--window=5 and --window=2"),
        ({"context": "left"}, "--context=right and --context=left"),
        ({"tokenizer": "spacy"}, "--tokenizer=whitespace and --tokenizer=spacy"),
        ({"vocab_size": 5}, "different vocabularies.*--vocabulary"),
    ],
)
def test_counts_of_different_things_are_not_added(story, story_counts, options, message):
    with pytest.raises(ht.HilbertError, match=message):
        ht.add_counts(story_counts, ht.count(story, **{**LIKE_THE_STORY, **options}))
