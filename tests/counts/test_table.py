"""What counts offer once they are made, and what each context says of itself."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hilbert_tf as ht
from hilbert_tf.counts import cells, token_ids
from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.runtime.kernels import kernel


@pytest.mark.parametrize("name", CONTEXTS)
def test_a_context_has_the_properties_that_it_states(varied_corpus, name):
    context = CONTEXTS[name]
    corpus = [("a", "b"), ("b", "c")] if context.reads == "pairs" else varied_corpus
    counts = ht.count(corpus, context=name)
    matrix = counts.matrix(next(iter(counts.slices), None))
    assert (counts.contexts == counts.words) == context.of_words == (len(context.heads) == 2)
    assert (context.of_words and (matrix != matrix.T).nnz == 0) == context.symmetric
    assert bool(counts.slices) == bool(context.sliced)
    assert bool(counts.options.subsample) == context.subsampled


def test_paths_are_not_primary_slices(fixtures_folder):
    counts = ht.load_counts(fixtures_folder / "version-1" / "typed-counts")
    primary = dict(zip(counts.slices, counts.primary_slices, strict=True))
    assert primary == {"amod": True, "dobj": True, "nsubj": True, "dobj_amod": False}
    given = ht.count([("a", "b", 1, "dobj_amod"), ("a", "b", 2, "obj")], context="pairs")
    assert given.primary_slices.tolist() == [True, True]


@pytest.fixture
def fixtures_folder(request):
    return request.path.parents[1] / "fixtures"


@pytest.mark.parametrize(
    ("context", "option"),
    [
        ("document", {"window": 2}),
        ("document", {"window": 5}),
        ("right", {"drop_relations": "det"}),
        ("right", {"spacy_model": "de_core_news_sm"}),
        ("right", {"text_field": "body"}),
        ("right", {"tfds_split": "test"}),
        ("pairs", {"language": "de"}),
    ],
)
def test_an_option_with_no_effect_is_named(tmp_path, caplog, context, option):
    (tmp_path / "a.txt").write_text("a b\n" * 5)
    ht.count(tmp_path / "a.txt", context=context)
    assert "no effect" not in caplog.text
    ht.count(tmp_path / "a.txt", context=context, **option)
    assert f"--{min(option)} has no effect" in caplog.text


def test_a_window_is_named_with_dependencies(hilbert, treebank):
    flags = f"--corpus={treebank}", "--context=dependency", "--window=5", "--output=c"
    status, _, errors = hilbert("count", *flags)
    assert (status, "--window has no effect" in errors) == (0, True)


@pytest.mark.parametrize("times", [1, 0.5])
def test_counts_with_equal_margins_have_different_digests(times):
    one, other = (
        ht.count([("a", x, times), ("b", y, times)], context="pairs") for x, y in ("cd", "dc")
    )
    np.testing.assert_array_equal(one.margins, other.margins)
    assert one.digest != other.digest


def test_the_digest_does_not_depend_on_the_width_of_integers(story_counts):
    wide = sparse.csr_array(story_counts.shards[0].toarray().astype(np.int64))
    assert dataclasses.replace(story_counts, shards=[wide]).digest == story_counts.digest
    wide.data[-1] += 1
    assert dataclasses.replace(story_counts, shards=[wide]).digest != story_counts.digest


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=9), max_size=9), st.integers(1, 20))
def test_kept_tokens_are_the_lines_as_ranks(monkeypatch, lines, at_once):
    monkeypatch.setattr(token_ids, "TOKENS_AT_ONCE", at_once)
    lines = [list("ab" * 9), *lines]
    counts = ht.count(lines, keep_tokens=True, vocab_size=4, min_count=1)
    ranks = {word: rank for rank, word in enumerate(counts.words)}
    expected = [[ranks.get(word, -1) for word in line] for line in lines if line]
    assert [line.tolist() for line in counts.tokens] == expected


def test_tokens_are_stored_and_added(hilbert, tmp_path):
    (tmp_path / "1.txt").write_text("a a b x\nb a")
    (tmp_path / "2.txt").write_text("b b y b")
    hilbert("count", "--corpus=1.txt", "--min_count=2", "--keep_tokens", "--output=one")
    hilbert("count", "--corpus=2.txt", "--counts=one", "--output=both")
    both = ht.load_counts("both")
    assert both.words == ["b", "a"]
    assert [line.tolist() for line in both.tokens] == [[1, 1, 0, -1], [0, 1], [0, 0, -1, 0]]
    assert ht.count("1.txt", min_count=1).tokens is None


@given(st.integers(0, 99), st.booleans())
def test_margins_and_the_diagonal_in_strips(seed, triangular):
    dense = np.random.default_rng(seed).poisson(0.3, (9, 9))
    stored = np.tril(dense) if triangular else dense
    whole = stored + np.tril(stored, -1).T if triangular else stored
    shard = sparse.csr_array(stored)
    np.testing.assert_array_equal(cells.margins(shard, triangular), [whole.sum(1), whole.sum(0)])
    np.testing.assert_array_equal(cells.diagonal(shard, triangular), whole.diagonal())
    strips = [strip.toarray() for _, strip in cells.strips(shard, 5)]
    np.testing.assert_array_equal(np.vstack(strips), stored)


def test_a_kernel_runs_where_it_cannot_be_cached():
    assert kernel(eval("lambda x: x + 1"))(1) == 2  # numba finds no folder for code with no file


@pytest.mark.slow
def test_stored_counts_need_no_compiler_and_the_options_no_scipy(story_counts, tmp_path):
    story_counts.save(tmp_path / "counts")
    code = f"""
import sys
sys.modules.update(numba=None, spacy=None, tensorflow=None)
import hilbert_tf.corpus.sources, hilbert_tf.counts.options, hilbert_tf.text.tokenizer
assert "scipy" not in sys.modules
import hilbert_tf as ht
from hilbert_tf.counts import cells
counts = ht.load_counts({str(tmp_path / "counts")!r})
block, rows = cells.cut_block(counts.shards[0], False, [0], [1]), counts.margins[0]
print(counts.digest, counts.pair(*counts.words[:2]) == block[0, 0] / 5, rows.sum())
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == [story_counts.digest, "True", str(story_counts.total)]


@pytest.mark.parametrize(
    "use",
    [
        lambda m: m[[70_000, 3]][:, [2, 65_000]].toarray(),
        lambda m: m[:, [65_000, 2]].toarray(),
        lambda m: m[[70_000, 3], [65_000, 2]],
        lambda m: m.nonzero(),
        lambda m: m.tocsc().indices,
        lambda m: (m + m).data,
        lambda m: (m.T @ m).data,
        lambda m: m.multiply(m).data,
        lambda m: m.sum(axis=0),
        lambda m: m.max(axis=1).toarray(),
        lambda m: m @ np.arange(65_535),
        lambda m: sparse.vstack([m, m]).nonzero(),
        lambda m: sparse.tril(m).data,
        lambda m: m.astype(float).copy().diagonal(-1),
    ],
)
def test_scipy_works_on_a_shard_with_narrow_indices(use):
    entries = np.array([5, 7], np.uint32), ([3, 70_000], [2, 65_000])
    wide = sparse.csr_array(entries, (70_001, 65_535))
    narrow = cells.as_csr(wide.data, wide.indices.astype(np.uint16), wide.indptr, 65_535)
    np.testing.assert_array_equal(use(narrow), use(wide))


@pytest.mark.parametrize(("size", "width"), [(65_535, 2), (65_536, 4)])
def test_indices_are_as_narrow_as_the_vocabulary_allows(size, width):
    line = [f"{n:05}" for n in range(size)]
    counts = ht.count([line], context="right", window=1, min_count=1, vocab_size=size)
    assert counts.shards[0].indices.itemsize == width
    np.testing.assert_array_equal(counts.matrix().nonzero(), [range(1, size), range(size - 1)])
