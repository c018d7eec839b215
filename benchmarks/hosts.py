"""Counting and training on two hosts with a slow link: unbroken, and with a worker killed.

The hosts are network namespaces with a core each, so it needs root and iproute2. Flags after `--`
go to `hilbert train`.
"""

import contextlib
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import Popen

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.link import linked_hosts
from benchmarks.measure import machine, print_markdown
from benchmarks.team import HILBERT, Host, train, training

_CORPUS = flags.DEFINE_multi_string("corpus", None, "Files to count.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder for the counts and the models.", required=True)
_DELAY = flags.DEFINE_float("delay_ms", 5, "What a frame takes to cross the link, either way.")

DASK = [str(Path(sys.executable).with_name("dask"))]
SCHEDULER_PORT = 8786


def wait_for(has_happened: Callable[[], bool], process: Popen[str]) -> None:
    while not has_happened():
        if process.poll() is not None:
            raise RuntimeError(f"It ended before a worker was killed: {process.communicate()[0]}")
        time.sleep(0.02)


def count(hosts: list[Host], output: Path, kill: bool) -> float:
    """The seconds that it takes a Dask cluster, whose start is included."""
    first = hosts[0]
    scheduler = f"tcp://{first.address}:{SCHEDULER_PORT}"
    corpus = [f"--corpus={name}" for name in _CORPUS.value]
    started = time.perf_counter()
    with contextlib.ExitStack() as stack:
        place = [f"--host={first.address}", f"--port={SCHEDULER_PORT}", "--no-dashboard"]
        stack.enter_context(first.running([*DASK, "scheduler", *place]))
        worker = [*DASK, "worker", scheduler, "--nthreads=1", "--no-nanny", "--no-dashboard"]
        _, last_worker = (stack.enter_context(host.running(worker)) for host in hosts)
        command = [*HILBERT, "count", *corpus, f"--scheduler={scheduler}", f"--output={output}"]
        counting = stack.enter_context(first.running(command))
        if kill:
            wait_for(lambda: any(Path(f"{output}.partial").glob("[!.]*.shard")), counting)
            last_worker.kill()
        log, _ = counting.communicate()
    if counting.returncode:
        raise RuntimeError(log)
    return time.perf_counter() - started


def seconds_to_notice_a_kill(hosts: list[Host], options: list[str], output: Path) -> float:
    """Kills a worker once there is a checkpoint. The chief must stop, and say how to go on."""
    with training(hosts, [*options, "--checkpoint_seconds=2"]) as (chief, other):
        wait_for(Path(f"{output}.partial", "checkpoint.shard").exists, chief)
        other.kill()
        killed = time.perf_counter()
        log, _ = chief.communicate()
    if "--resume" not in log or "Traceback" in log:
        raise RuntimeError(log)
    return time.perf_counter() - killed


def counting_rows(hosts: list[Host], work: Path) -> list[list[str]]:
    expected = ht.count(_CORPUS.value).digest
    rows = []
    for name, kill in ("counts", False), ("counts-killed", True):
        seconds = count(hosts, work / name, kill)
        is_same = ht.load_counts(work / name).digest == expected
        run = "count, with a worker killed" if kill else "count"
        rows.append([run, f"{seconds:.0f}", f"one machine's counts: {is_same}"])
    return rows


def training_rows(hosts: list[Host], work: Path, options: list[str]) -> list[list[str]]:
    options = [f"--counts={work / 'counts'}", *options]
    unbroken = train(hosts, [*options, f"--output={work / 'unbroken'}"])
    options.append(f"--output={work / 'resumed'}")
    noticed = seconds_to_notice_a_kill(hosts, options, work / "resumed")
    resumed = train(hosts, [*options, "--resume"])
    expected, found = (ht.load(work / name).word_vectors for name in ("unbroken", "resumed"))
    is_same = np.array_equal(found, expected)
    return [
        ["train", f"{unbroken.whole:.0f}", f"of them, tiles: {unbroken.tiles:.0f}"],
        ["from a kill until the chief stops", f"{noticed:.0f}", ""],
        ["resume", f"{resumed.whole:.0f}", f"the unbroken vectors: {is_same}"],
    ]


def main(argv: list[str]) -> None:
    work = Path(_WORK.value).resolve()
    for name in "counts", "counts-killed", "unbroken", "resumed":
        shutil.rmtree(work / name, ignore_errors=True)
        shutil.rmtree(work / f"{name}.partial", ignore_errors=True)
    with linked_hosts(_DELAY.value / 1000) as hosts:
        rows = counting_rows(hosts, work) + training_rows(hosts, work, argv[1:])
    print(f"{machine()}\n")
    print_markdown(["", "seconds", "result"], rows)


if __name__ == "__main__":
    app.run(main)
