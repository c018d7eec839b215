"""A real Dask scheduler and real workers, on loopback."""

import contextlib
import subprocess
import sys
import threading
import time

import distributed
import pytest

import hilbert_tf as ht
from hilbert_tf.corpus import parser
from hilbert_tf.runtime import cluster as cluster_module


@contextlib.contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host=127.0.0.1"]
    quiet = ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with subprocess.Popen([*command, *quiet], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def scheduler(free_port):
    """Its address. It has one worker, of two threads."""
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with dask("scheduler", f"--port={port}"), dask("worker", address, "--no-nanny", "--nthreads=2"):
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield address


@pytest.mark.parametrize("context", ["right", "typed", "labelled"])
def test_a_cluster_gives_one_machines_counts(scheduler, varied_corpus, stored_bytes, context):
    options = {"context": context, "subsample": 0.01, "min_count": 2}
    spread = ht.count(varied_corpus, scheduler=scheduler, **options)
    assert stored_bytes(spread) == stored_bytes(ht.count(varied_corpus, **options))


def test_a_worker_lost_midway_changes_nothing(scheduler, story, stored_bytes, tmp_path):
    (tmp_path / "corpus").mkdir()
    for number in range(12):
        (tmp_path / "corpus" / f"{number}.txt").write_text("\n".join(story[number:]))
    lost = []
    with (
        dask("worker", scheduler, "--no-nanny", "--nthreads=1", "--name=doomed") as doomed,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=60)
        (address,) = client.nthreads(["doomed"])

        def kill_when_busy():
            while not lost and doomed.poll() is None:
                lost.extend(client.processing([address])[address])
                time.sleep(0.01)
            doomed.kill()

        threading.Thread(target=kill_when_busy, daemon=True).start()
        spread = ht.count(tmp_path / "corpus", scheduler=scheduler)
    assert lost
    assert stored_bytes(spread) == stored_bytes(ht.count(tmp_path / "corpus"))


def test_a_cluster_parses_as_one_machine_does(scheduler, english, story, tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "BATCH_CHARACTERS", 200)
    ht.parse(story[:60], tmp_path / "spread", scheduler=scheduler)
    ht.parse(story[:60], tmp_path / "alone", workers=1)
    spread, alone = ((tmp_path / n / "part-0000000.conllu.gz") for n in ("spread", "alone"))
    assert spread.read_bytes() == alone.read_bytes()


def test_a_workers_bad_file_is_named(scheduler, hilbert, tmp_path):
    (tmp_path / "bad.txt").write_bytes(b"fine\ncaf\xe9")
    status, _, errors = hilbert(
        "count", "--corpus=bad.txt", f"--scheduler={scheduler}", "--output=c"
    )
    assert status == 1
    assert "bad.txt, line 2: not utf-8" in errors


def test_an_absent_scheduler_is_named(story_file, free_port, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with pytest.raises(ht.HilbertError, match="No Dask scheduler answers.*dask scheduler"):
        ht.count(story_file, scheduler=f"127.0.0.1:{free_port()}")
