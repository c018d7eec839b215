"""Counts are the same, bit for bit, however the work is divided, spilt or interrupted."""

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.corpus import sources, token_store
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.counts import adding_up, cells, lexicons
from hilbert_tf.counts.contexts import window
from hilbert_tf.counts.spill import Spill
from hilbert_tf.io import files

CONTEXTS = ["symmetric", "right", "dependency", "typed", "labelled"]


@pytest.mark.parametrize("context", CONTEXTS)
def test_workers_parts_and_tight_memory_change_nothing(
    varied_corpus, stored_bytes, monkeypatch, tmp_path, context
):
    options = {"context": context, "subsample": 0.01, "vocab_size": 150, "min_count": 2}
    roomy = stored_bytes(ht.count(varied_corpus, workers=1, **options))
    assert stored_bytes(ht.count(varied_corpus, workers=2, **options)) == roomy

    monkeypatch.setattr(SourceOptions, "spare_bytes", 30_000)
    monkeypatch.setattr(lexicons, "BYTES_A_WORD", 1)
    monkeypatch.setattr(window, "SEGMENT_TOKENS", 300)
    monkeypatch.setattr(files, "BLOCK_BYTES", 6000)
    monkeypatch.setattr(sources, "PART_BYTES", 70_000)
    tight = ht.count(varied_corpus, work_dir=tmp_path / "work", **options)
    assert stored_bytes(tight) == roomy
    assert not tight.shards[0].data.flags.writeable  # it stayed on disk
    assert len(list(tmp_path.glob("work/*/0-types.json"))) > 1  # parts
    assert list(tmp_path.glob("work/*/1-types.json"))  # a full lexicon
    assert list(tmp_path.glob("work/*/1.data.npy"))  # spills


def test_a_lexicon_that_fills_in_the_middle_of_a_line_loses_no_pair(tmp_path, monkeypatch):
    (tmp_path / "line.txt").write_text(" ".join(f"w{n % 700}" for n in range(3500)))
    monkeypatch.setattr(SourceOptions, "spare_bytes", 30_000)
    monkeypatch.setattr(lexicons, "BYTES_A_WORD", 1)
    monkeypatch.setattr(files, "BLOCK_BYTES", 500)
    counts = ht.count(tmp_path / "line.txt", context="right", window=1, subsample=0)
    assert counts.total == 3499
    assert {counts.pair(f"w{n + 1}", f"w{n}") for n in range(699)} == {5}


def test_counting_goes_on_from_finished_shards(
    hilbert, varied_corpus, stored_bytes, monkeypatch, tmp_path
):
    monkeypatch.setattr(sources, "PART_BYTES", 1)
    command = ["count", f"--corpus={varied_corpus}", "--output=counts"]
    real, read = token_store.Encoder, []

    def interrupted(*arguments):
        read.append(1)
        if len(read) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(token_store, "Encoder", interrupted)
    assert hilbert(*command)[0] == 130
    spoilt = next(tmp_path.glob("counts.partial/*/0-blocks.npy"))
    spoilt.write_bytes(spoilt.read_bytes()[::-1])
    assert hilbert(*command)[0] == 0
    assert len(read) == 4 + 4  # of six files, two were finished and whole
    assert sorted(path.name for path in tmp_path.iterdir()) == ["counts"]
    assert stored_bytes(ht.load_counts("counts")) == stored_bytes(ht.count(varied_corpus))


def test_shards_of_a_changed_file_or_option_are_not_used(tmp_path):
    def counted(**options):
        return ht.count(tmp_path / "a.txt", work_dir=tmp_path / "work", min_count=1, **options)

    (tmp_path / "a.txt").write_text("A b c")
    assert counted().pair("a", "c") == 0.8
    assert counted(window=2).pair("a", "c") == 0.5
    assert "A" in counted(lowercase=False).words
    (tmp_path / "a.txt").write_text("a c b d")
    assert counted().pair("a", "c") == 1


def test_more_spills_than_open_files_are_summed(tmp_path):
    resource = pytest.importorskip("resource")
    random = np.random.default_rng(0)
    terms = random.poisson(0.3, (300, 4, 5))
    spills = [Spill(tmp_path / str(number), (4, 5), np.int64) for number in range(len(terms))]
    for spill, term in zip(spills, terms, strict=True):
        spill.write([adding_up.sparse.csr_array(term[:3]), adding_up.sparse.csr_array(term[3:])])
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (250, usual[1]))
    try:
        total = adding_up.summed(spills, (4, 5), np.int64, 10**8, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)
    np.testing.assert_array_equal(total.toarray(), terms.sum(axis=0))
    np.testing.assert_array_equal(cells.margins(total, False)[1], terms.sum(axis=(0, 1)))


@pytest.mark.parametrize(
    ("memory", "message"),
    [("lots", "a size such as"), ("-1G", "a size such as"), ("2", "needs 500M.*unit")],
)
def test_an_impossible_limit_is_refused_before_reading(memory, message):
    with pytest.raises(ht.HilbertError, match=message):
        ht.count("no-such-file.txt", memory=memory)


def test_a_vocabulary_that_cannot_fit_is_refused(varied_corpus, monkeypatch):
    monkeypatch.setattr(SourceOptions, "spare_bytes", 30_000)
    with pytest.raises(ht.HilbertError, match="vocabulary of .* needs .*--vocab_size"):
        ht.count(varied_corpus)
