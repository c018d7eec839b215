import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.io import staging


@pytest.fixture(params=["counts", "model"])
def stored(request, tmp_path, story_counts, model, model_dir):
    """(the object, its folder, its loader, its metadata file)"""
    folder = tmp_path / "stored"
    if request.param == "counts":
        story_counts.save(folder)
        return story_counts, folder, ht.load_counts, folder / "metadata.json"
    shutil.copytree(model_dir, folder)
    return model, folder, ht.load, folder / "assets.extra" / "metadata.json"


@pytest.mark.parametrize("context", ["symmetric", "right"])
def test_counts_round_trip_and_stay_on_disk(tmp_path, context):
    counts = ht.count([["New York", "a\u00a0b", "c\u0085d", "x\ny"]], context=context, min_count=1)
    counts.save(tmp_path / "new" / "counts")
    loaded = ht.load_counts(tmp_path / "new" / "counts")
    assert (loaded.words, loaded.options) == (counts.words, counts.options)
    assert (loaded.matrix() != counts.matrix()).nnz == 0
    assert loaded.pair(context="x\ny", focal="NEW YORK") == 0.6
    assert not loaded.shards[0].data.flags.writeable
    assert not loaded.shards[0].indices.flags.writeable


def test_a_newer_format_is_named(stored):
    _, folder, load, metadata = stored
    metadata.write_text(json.dumps({**json.loads(metadata.read_text()), "format_version": 99}))
    with pytest.raises(ht.HilbertError, match="newer format.*Upgrade"):
        load(folder)


def test_any_truncated_file_is_named(stored):
    _, folder, load, _ = stored
    for file in [path for path in folder.rglob("*") if path.is_file()]:
        whole = file.read_bytes()
        file.write_bytes(whole[:-3])
        with pytest.raises(ht.HilbertError, match=f"{file.name} is truncated"):
            load(folder)
        file.write_bytes(whole)


def test_foreign_folders_are_named(tmp_path, model_dir):
    (tmp_path / "metadata.json").write_text("[1]")
    with pytest.raises(ht.HilbertError, match="not a hilbert_tf counts folder"):
        ht.load_counts(tmp_path)
    with pytest.raises(ht.HilbertError, match="it is a model folder"):
        ht.load_counts(model_dir)
    with pytest.raises(FileNotFoundError):
        ht.load(tmp_path / "absent")


def test_only_our_own_files_are_overwritten_and_only_on_request(stored, tmp_path):
    thing, folder, load, _ = stored
    with pytest.raises(FileExistsError, match="--overwrite"):
        thing.save(folder)
    load(folder).save(folder, overwrite=True)
    assert load(folder).words == thing.words
    (folder / ".DS_Store").touch()
    (folder / ".git").mkdir()
    (folder / ".git" / "HEAD").write_text("mine")
    with pytest.raises(FileExistsError, match="would delete .git/HEAD"):
        thing.save(folder, overwrite=True)
    with pytest.raises(FileExistsError, match="never replaced"):
        thing.save(tmp_path, overwrite=True)


def test_a_failed_write_leaves_the_old_output_and_nothing_else(stored, tmp_path, monkeypatch):
    thing, folder, load, _ = stored

    def full_disk(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array_header_1_0", full_disk)
    for path in folder, tmp_path / "new":
        with pytest.raises(OSError, match="No space"):
            thing.save(path, overwrite=True)
    assert list(tmp_path.iterdir()) == [folder]
    assert load(folder).words == thing.words


def test_the_working_folder_is_refused_as_an_output(story_counts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ht.HilbertError, match="working folder"):
        story_counts.save(".")


def test_two_runs_cannot_write_one_output(story_file, tmp_path):
    flags = [f"--corpus={story_file}", f"--output={tmp_path / 'out'}"]
    with staging.unfinished(tmp_path / "out"):
        command = [sys.executable, "-m", "hilbert_tf.pipelines.main", "count", *flags]
        other = subprocess.run(command, capture_output=True, text=True)
    assert (other.returncode, "Another run is writing" in other.stderr) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_kill_between_two_renames_is_mended_where_folders_cannot_be_swapped(
    story_counts, tmp_path
):
    story_counts.save(tmp_path / ".hilbert-partial-out" / "old")
    with pytest.raises(ZeroDivisionError), staging.staged(tmp_path / "out"):
        raise ZeroDivisionError
    assert ht.load_counts(tmp_path / "out").words == story_counts.words
