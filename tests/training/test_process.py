"""A library call leaves the program's process as it found it."""

import signal
import sys

import pytest

import hilbert_tf as ht
from hilbert_tf.training.tiles.loop import Loop

WATCHED = """
import gc, logging, os, signal, sys

def settings():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    ours = logging.getLogger("hilbert_tf")
    asked = os.environ.get("TF_ENABLE_ONEDNN_OPTS"), os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3"
    blocked = [name for name in ("jax", "pandas") if sys.modules.get(name, 0) is None]
    return handlers, ours.handlers, asked, blocked, gc.get_freeze_count(), sys.getswitchinterval()

before = settings()
os.dup2 = sys.setswitchinterval = None
import hilbert_tf as ht
from hilbert_tf.runtime.backend import has_onednn

ht.train([["a", "b", "c"]] * 20, dim=2, steps=2, work_dir="work")
assert settings() == before, settings()
assert has_onednn()
"""


def test_importing_and_training_change_no_setting_and_log_no_progress(python):
    done = python("-c", WATCHED)
    assert done.stdout == ""
    assert "Training:" not in done.stderr


def test_a_programs_own_signal_handler_stays_and_its_exit_waits_for_a_checkpoint(
    story_counts, tmp_path, monkeypatch, interrupt
):
    def leave(number, frame):
        sys.exit(7)

    def loss(loop):
        assert signal.getsignal(signal.SIGTERM) is leave
        if loop.done == 3:
            interrupt(signal.SIGTERM)
        return 1.0

    monkeypatch.setattr(Loop, "_probe_loss", loss)
    usual = signal.signal(signal.SIGTERM, leave)
    try:
        with pytest.raises(SystemExit, match="7"):
            ht.train(story_counts, dim=4, steps=10, work_dir=tmp_path)
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert (tmp_path / "checkpoint.shard").is_dir()
