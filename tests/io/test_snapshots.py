"""A folder that is being replaced is read as the old one or the new, and is never lost."""

import contextlib
import multiprocessing
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import PARSES_FORMAT, read_texts
from hilbert_tf.io import staging

LOADS = int(os.environ.get("LOADS", 20))  # each is made twice


def two_models():
    """Their files are of the same sizes, so that no size gives a mixture away."""
    return [ht.transform(ht.WordVectors([f"{c}1", f"{c}2"], np.eye(2) * ord(c))) for c in "ab"]


def two_counts():
    texts = ["a1 a2"] * 3, ["b1 b2"] * 5
    return [ht.count(lines, min_count=1, subsample=0, tokenizer="whitespace") for lines in texts]


def contents(thing):
    table = thing.matrix().toarray() if isinstance(thing, ht.Counts) else thing.word_vectors
    return thing.words, table.tolist()


KINDS = {"model": (two_models, ht.load), "counts": (two_counts, ht.load_counts)}


def overwrite_until(stop, saves, things, folder, swaps):
    ht.model.embeddings.backend_name = lambda: "jax"  # no graph
    ht.log.logger.disabled = True
    if not swaps:
        staging._exchange = lambda one, other: False
    while not stop.is_set():
        things[saves.value % 2].save(folder, overwrite=True)
        saves.value += 1


@contextlib.contextmanager
def overwritten_in_another_process(things, folder, swaps):
    context = multiprocessing.get_context("spawn")
    stop, saves = context.Event(), context.Value("i")
    writer = context.Process(target=overwrite_until, args=(stop, saves, things, folder, swaps))
    writer.start()
    try:
        while saves.value == 0 and writer.is_alive():
            writer.join(0.01)
        yield saves
    finally:
        stop.set()
        writer.join()
    assert writer.exitcode == 0


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "swaps"), [("model", True), ("model", False), ("counts", True)])
def test_loads_against_overwrites_give_no_mixture_and_no_error(kind, swaps, tmp_path):
    make, load = KINDS[kind]
    things = make()
    whole = [contents(thing) for thing in things]
    with overwritten_in_another_process(things, tmp_path / "out", swaps) as saves:
        loads = 0
        while loads < LOADS or saves.value < 20:
            for verify in False, True:
                assert contents(load(tmp_path / "out", verify=verify)) in whole
            loads += 1
    print(f"{2 * loads} loads against {saves.value} saves")


@pytest.mark.usefixtures("without_graphs")
@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_that_is_replaced_after_any_array_is_read_whole(kind, tmp_path, monkeypatch):
    make, load = KINDS[kind]
    old, new = make()
    old.save(tmp_path / "out")
    np_load = np.load
    for moment in range(len(list(tmp_path.rglob("*.npy")))):
        old.save(tmp_path / "out", overwrite=True)
        opened = []

        def replacing(*arguments, moment=moment, opened=opened, **options):
            opened.append(np_load(*arguments, **options))
            if len(opened) == moment + 1:
                new.save(tmp_path / "out", overwrite=True)
            return opened[-1]

        with monkeypatch.context() as patch:
            patch.setattr(np, "load", replacing)
            assert contents(load(tmp_path / "out")) == contents(new)


def test_a_folder_is_read_while_it_stands_aside_for_a_new_one(story_counts, tmp_path):
    story_counts.save(tmp_path / ".hilbert-partial-out" / "old")
    assert ht.load_counts(tmp_path / "out").words == story_counts.words


def test_parses_that_are_replaced_while_they_are_read_are_not_mixed(as_conllu, tmp_path):
    def store(word):
        with PARSES_FORMAT.writing(tmp_path / "parses", {}, overwrite=True) as folder:
            for number in range(2):
                (folder / f"part-{number}.conllu").write_text(as_conllu(f"{word}:0:root"))

    store("old")
    texts = read_texts(tmp_path / "parses", SourceOptions())
    assert next(texts) == "old"
    store("new")
    with pytest.raises(ht.HilbertError, match="parses was replaced while it was being read"):
        list(texts)


def test_a_graph_refuses_arrays_that_are_not_its_own(model_dir, tmp_path):
    import tensorflow as tf

    shutil.copytree(model_dir, tmp_path / "mixed")
    file = tmp_path / "mixed" / "assets.extra" / "vectors.npy"
    np.save(file, np.load(file)[::-1].copy())
    with pytest.raises(tf.errors.InvalidArgumentError, match="vectors.npy is not the array"):
        tf.saved_model.load(str(tmp_path / "mixed"))


@pytest.fixture
def as_on_windows(monkeypatch):
    """A folder is not renamed while this process has one of its files mapped."""
    rename = Path.rename

    def unless_mapped(path, target):
        if f"{path}/" in Path("/proc/self/maps").read_text():
            raise PermissionError(13, "Access is denied")
        return rename(path, target)

    if not Path("/proc/self/maps").exists():
        pytest.skip("needs Linux's list of mapped files")
    monkeypatch.setattr(Path, "rename", unless_mapped)
    monkeypatch.setattr(staging, "_exchange", lambda one, other: False)
    monkeypatch.setattr(staging, "IN_USE_PAUSES", (0, 0), raising=False)
    monkeypatch.setattr("hilbert_tf.model.folder.MAPS_ARRAYS", False)


@pytest.mark.usefixtures("as_on_windows", "without_graphs")
def test_on_windows_a_loaded_model_is_saved_over(tmp_path):
    old, new = two_models()
    old.save(tmp_path / "out")
    loaded = ht.load(tmp_path / "out")
    new.save(tmp_path / "out", overwrite=True)
    assert contents(loaded) == contents(old)
    assert contents(ht.load(tmp_path / "out")) == contents(new)


@pytest.mark.usefixtures("as_on_windows")
def test_on_windows_counts_in_use_stay_whole_and_the_new_ones_are_kept(tmp_path):
    old, new = two_counts()
    old.save(tmp_path / "out")
    loaded = ht.load_counts(tmp_path / "out")
    with pytest.raises(ht.HilbertError, match="a program has it open") as failure:
        new.save(tmp_path / "out", overwrite=True)
    (kept,) = tmp_path.glob("new-*")
    assert str(kept) in str(failure.value)
    assert contents(ht.load_counts(kept)) == contents(new)
    assert contents(ht.load_counts(tmp_path / "out")) == contents(loaded) == contents(old)
