import os
import signal

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.training.tiles.loop import Loop

FLAGS = ["--counts=counts", "--dim=6", "--steps=40", "--tile_size=8"]


@pytest.fixture
def stop_at(monkeypatch):
    """Makes something happen once, just after a given step, in a run of a step a round."""
    real = Loop._probe_loss

    def arrange(step, action):
        def loss(loop):
            if len(loop.curve) == step:
                monkeypatch.setattr(Loop, "_probe_loss", real)
                action()
            return real(loop)

        monkeypatch.setattr(Loop, "_probe_loss", loss)

    return arrange


def assert_same(one, other):
    assert one.metadata["curve"] == other.metadata["curve"]
    for name, array in vars(one.tables).items():
        if not name.startswith("text_"):  # which saving adds
            np.testing.assert_array_equal(array, getattr(other.tables, name))


def test_signals_leave_a_checkpoint_that_gives_the_unbroken_model(
    hilbert, story_counts, stop_at, interrupt
):
    story_counts.save("counts")
    for step, number, more in (9, signal.SIGINT, []), (23, signal.SIGTERM, ["--resume"]):
        stop_at(step, lambda number=number: interrupt(number))
        status, _, errors = hilbert("train", *FLAGS, "--output=m", *more)
        assert (status, "--resume" in errors) == (130, True)
    assert "going on from step 9." in errors

    assert "left a checkpoint" in hilbert("train", *FLAGS, "--output=m")[2]
    assert "--dim=6, not 7" in hilbert("train", *FLAGS, "--dim=7", "--output=m", "--resume")[2]
    assert "from step 23." in hilbert("train", *FLAGS, "--output=m", "--resume")[2]
    assert_same(ht.load("m"), ht.train(story_counts, dim=6, steps=40, tile_size=8))
    assert sorted(os.listdir()) == ["counts", "m"]  # noqa: PTH208

    assert "already finished" in hilbert("train", *FLAGS, "--output=m", "--resume")[1]
    assert "already exists" in hilbert("train", *FLAGS, "--seed=1", "--output=m", "--resume")[2]


def test_a_crash_resumes_from_the_last_timed_checkpoint(treebank, story_counts, stop_at, tmp_path):
    counts, options = ht.count(treebank, context="typed"), {"dim": 6, "steps": 20}
    stop_at(12, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ht.train(counts, work_dir=tmp_path, checkpoint_seconds=0, **options)
    with pytest.raises(ht.HilbertError, match="made with other counts"):
        ht.train(counts + counts, work_dir=tmp_path, resume=True, **options)
    stop_at(11, lambda: pytest.fail("it began again"))
    resumed = ht.train(counts, work_dir=tmp_path, resume=True, **options)
    stop_at(-1, None)
    assert_same(resumed, ht.train(counts, **options))


@pytest.mark.parametrize("name", ["dual", "rmap"])
def test_an_earlier_model_keeps_its_words_and_gains_new_ones(story, name):
    old = ht.train(ht.count(story, context="right"), model=name, dim=12, steps=200)
    more = ht.count([line.replace("plum", "quince") for line in story] + story, context="right")
    unmoved = ht.train(more, start_from=old, steps=1, learning_rate=1e-9)
    assert unmoved.score("red", "apple") == pytest.approx(old.score("red", "apple"), abs=1e-5)
    grown = ht.train(more, start_from=old, steps=200)
    assert grown.score("quince", "red") > grown.score("quince", "wild") + 2
    with pytest.raises(ht.HilbertError, match="has --dim=12"):
        ht.train(more, start_from=old, dim=5)


def test_a_model_with_smoothed_contexts_starts_where_it_was(story_counts):
    old = ht.train(story_counts, objective="sgns", dim=4, steps=20)
    unmoved = ht.train(story_counts, objective="sgns", start_from=old, steps=1, learning_rate=1e-9)
    np.testing.assert_allclose(*(m.score(m.words, "red") for m in (old, unmoved)), atol=1e-5)
