"""Several devices in one process, and several real processes on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import hilbert_tf as ht
from hilbert_tf.runtime.tf_config import cluster_size, is_chief

OPTIONS = {"dim": 12, "steps": 500, "tile_size": 12}
MIRRORED = f"""
import hilbert_tf as ht, tensorflow as tf
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
ht.train("counts", strategy=strategy, **{OPTIONS}).save("mirrored")
"""


def likelihood(model, lines):
    held_out = ht.count(lines, context="right", subsample=0, vocabulary=model.words)
    table = [model.log_prob(context=word, focal=held_out.words) for word in held_out.words]
    return np.sum(held_out.matrix().toarray() * table) / held_out.total


@contextlib.contextmanager
def workers(folder, ports, *more):
    flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
    command = [sys.executable, "-m", "hilbert_tf.pipelines.main", "train", "--counts=counts"]
    cluster = {"worker": [f"127.0.0.1:{port}" for port in ports]}
    with contextlib.ExitStack() as stack:
        started = []
        for index in range(len(ports)):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            process = subprocess.Popen(
                [*command, *flags, "--output=spread", *more],
                cwd=folder,
                env=os.environ | {"TF_CONFIG": config},
                stderr=subprocess.PIPE,
                text=True,
            )
            started.append(stack.enter_context(process))
            stack.callback(process.kill)
        yield started


def most_threads(process):
    seen, deadline = [], time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        seen.append(psutil.Process(process.pid).num_threads())
        time.sleep(0.05)
    return max(seen)


def test_two_workers_resume_after_a_kill_and_match_one(story, python, free_port, tmp_path):
    counts = ht.count(story[:1000], context="right", subsample=0)
    counts.save(tmp_path / "counts")
    with workers(tmp_path, [free_port(), free_port()], "--checkpoint_seconds=0") as (chief, other):
        while not (tmp_path / "spread.partial" / "checkpoint.shard").exists():
            assert chief.poll() is None, chief.stderr.read()
            time.sleep(0.01)
        other.kill()
        errors = chief.communicate(timeout=300)[1]
    assert "--resume" in errors
    assert "Traceback" not in errors

    with workers(tmp_path, [free_port(), free_port()], "--resume") as pair:
        assert most_threads(pair[0]) < 500  # it makes hundreds of exchanges
        for process in pair:
            errors = process.communicate(timeout=300)[1]
            assert (process.returncode, "going on from step" in errors) == (0, True), errors
    python("-c", MIRRORED)  # unbroken, and the same arithmetic
    spread, mirrored = (ht.load(tmp_path / name) for name in ("spread", "mirrored"))
    np.testing.assert_allclose(spread.vectors, mirrored.vectors, atol=1e-4)
    np.testing.assert_allclose(spread.subword_vectors, mirrored.subword_vectors, atol=2e-2)
    alone = ht.train(counts, **OPTIONS)
    assert not np.allclose(spread.vectors, alone.vectors, atol=1e-2)
    assert likelihood(spread, story[1000:]) == pytest.approx(likelihood(alone, story[1000:]), 0.01)


def test_the_chief_is_found_in_tf_config(monkeypatch):
    def place(kind, index, **cluster):
        task = {"type": kind, "index": index}
        monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
        return is_chief(), cluster_size()

    assert place("worker", 0, worker=["a", "b"]) == (True, 2)
    assert place("worker", 0, chief=["c"], worker=["a", "b"]) == (False, 3)
    with pytest.raises(ht.HilbertError, match="TF_CONFIG does not name a worker"):
        place("worker", 2, worker=["a", "b"])
