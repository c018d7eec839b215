"""Containers, shared storage, clusters, and systems that cannot fork."""

import os
import pickle
import re
import runpy
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import proclimits
import pytest

import hilbert_tf as ht
from hilbert_tf import errors
from hilbert_tf.corpus import token_store
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.counts import adding_up, offset_counting
from hilbert_tf.counts.spill import Spill
from hilbert_tf.io import storage
from hilbert_tf.runtime import memory, workers

PLAIN = {"tokenizer": "whitespace", "subsample": 0}


@pytest.fixture
def cluster(monkeypatch):
    """Makes `run(function, task)` stand for a cluster's workers."""

    def install(run):
        def map_on_cluster(function, tasks, scheduler):
            return [run(function, task) for task in tasks]

        monkeypatch.setattr(token_store, "cluster_threads", lambda scheduler: 1)
        for module in token_store, adding_up, offset_counting:
            monkeypatch.setattr(module, "map_on_cluster", map_on_cluster)

    return install


def test_a_task_may_run_twice_at_once(cluster, story_file, stored_bytes, tmp_path, monkeypatch):
    expected, outcomes = stored_bytes(ht.count(story_file, **PLAIN)), []
    both_writing, write_json = threading.Barrier(2, timeout=5), storage.write_json

    def meet(path, *arguments, **options):
        if path.name == "metadata.json":
            both_writing.wait()
        write_json(path, *arguments, **options)

    def twice(function, task):
        with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
            patch.setattr(storage, "write_json", meet)
            outcomes.append(list(pool.map(function, [task, task])))
        return outcomes[-1][1]

    cluster(twice)
    assert stored_bytes(ht.count(story_file, scheduler="-", work_dir=tmp_path, **PLAIN)) == expected
    assert len(outcomes) >= 3  # reading, counting the window, and counting the offsets
    for one, other in outcomes:
        assert pickle.dumps(one) == pickle.dumps(other)
    assert not list(tmp_path.glob(".*"))


def test_a_remembered_absence_hides_no_shard(cluster, story_file, tmp_path, monkeypatch):
    """As NFS does, this machine goes on denying a name that it once did not find."""
    absent, stat = set(), os.stat

    def remembering(path, **options):
        here = (
            str(path).endswith(".shard") and threading.current_thread() is threading.main_thread()
        )
        if here and (str(path) in absent or not os.access(path, os.F_OK)):
            absent.add(str(path))
            raise FileNotFoundError(2, "No such file or directory", path)
        return stat(path, **options)

    expected = ht.count(story_file, **PLAIN).digest
    with ThreadPoolExecutor(1) as elsewhere:
        cluster(lambda function, task: elsewhere.submit(function, task).result())
        monkeypatch.setattr(os, "stat", remembering)
        assert ht.count(story_file, scheduler="-", work_dir=tmp_path, **PLAIN).digest == expected


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("command", [["count"], ["train", "--objective=cca", "--dim=2"]], ids=min)
def test_the_work_folder_is_unmapped_before_it_is_deleted(
    hilbert, story_file, monkeypatch, command
):
    mapped, rmtree = [], shutil.rmtree

    def watched(folder, **options):
        if Path(folder).name == "out.partial":
            mapped.append(str(folder) in Path("/proc/self/maps").read_text())
        rmtree(folder, **options)

    whole = Spill.whole
    monkeypatch.setattr(Spill, "whole", lambda spill, most_bytes: whole(spill, 0))  # always mapped
    monkeypatch.setattr(shutil, "rmtree", watched)
    assert hilbert(*command, f"--corpus={story_file}", "--output=out")[0] == 0
    assert mapped == [False]


def test_every_error_comes_through_dask_as_it_was():
    from distributed.core import clean_exception, error_message

    kinds = [kind for kind in vars(errors).values() if isinstance(kind, type)]
    assert len(kinds) > 5
    for kind in kinds:
        _, error, _ = clean_exception(error_message(kind("Check the path."))["exception"].data)
        for found in error, pickle.loads(pickle.dumps(kind("Check the path."))):
            assert (type(found), str(found)) == (kind, "Check the path.")


def test_kernels_compile_where_nothing_can_be_cached(monkeypatch, checkout):
    from numba.core import caching

    def read_only(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)
    files = [f for f in sorted(checkout.glob("hilbert_tf/**/*.py")) if f.parent.name != "runtime"]
    fresh = {
        file.stem: runpy.run_path(str(file))
        for file in files
        if re.search(r"^(import numba|from \S+kernels import)", file.read_text("utf-8"), re.M)
    }
    assert {"interning", "gaussian", "poincare"} <= fresh.keys()
    assert fresh["interning"]["_home"](np.uint64(0), np.uint64(0), 8) == 0


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Writes the kernel's files for a process on a large machine, in the group `own`."""

    def write(version, own, files):
        kind = "cgroup2 cgroup2 rw" if version == 2 else "cgroup cgroup rw,cpu,memory"
        kernel = {
            "_PROC_SELF_CGROUP": f"{'0:' if version == 2 else '4:cpu,memory'}:/{own}",
            "_PROC_SELF_MOUNTINFO": f"37 36 0:33 / {tmp_path} rw - {kind}",
            "_SYS_CPU_ONLINE": "0-63",
        }
        for name in kernel:
            monkeypatch.setattr(proclimits._cgroup, name, tmp_path / name)
        (tmp_path / own).mkdir(parents=True, exist_ok=True)
        for name, text in (kernel | files).items():
            (tmp_path / name).write_text(f"{text}\n")
        proclimits.clear_cache()

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    yield write
    proclimits.clear_cache()


LIMITS = {
    1: {
        "memory.limit_in_bytes": 900_000_000,
        "memory.usage_in_bytes": 0,
        "memory.stat": "total_inactive_file 0",
        "cpu.cfs_quota_us": 150_000,
        "cpu.cfs_period_us": 100_000,
    },
    2: {
        "cgroup.controllers": "cpu memory",
        "memory.max": 900_000_000,
        "memory.current": 0,
        "memory.stat": "inactive_file 0",
        "cpu.max": "150000 100000",
    },
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
@pytest.mark.parametrize("version", LIMITS)
@pytest.mark.parametrize(("own", "limited"), [(".", "."), ("slurm/job/step", "slurm/job")])
def test_the_limits_of_a_container_or_a_job_are_heeded(cgroups, version, own, limited):
    cgroups(version, own, {f"{limited}/{name}": text for name, text in LIMITS[version].items()})
    assert (memory.machine_memory(), SourceOptions().cores) == (900_000_000, 2)


def test_parsing_in_processes_never_forks(english, story, tmp_path, monkeypatch):
    monkeypatch.setattr("hilbert_tf.corpus.parser.FEWEST_SPREAD_BATCHES", 1)
    ht.parse(story[:40], tmp_path / "alone", workers=1)
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("it forked"))
    assert os.getpid() not in list(workers.map_in_new_processes(lambda _: os.getpid(), [1], 2))
    ht.parse(story[:40], tmp_path / "spread", workers=2, memory="8G")
    spread, alone = (tmp_path / name / "part-0000000.conllu.gz" for name in ("spread", "alone"))
    assert spread.read_bytes() == alone.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["count", "--help"], ["--help"]], ids=" ".join)
def test_help_into_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "hilbert_tf.pipelines.main", *arguments]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
