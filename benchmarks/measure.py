"""Timing a whole process, start-up included."""

import contextlib
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

_INSTRUCTION_SETS = ("avx2", "avx512f", "avx512bf16", "amx-bf16")


class Cost(NamedTuple):
    seconds: float
    memory: list[float]  # gigabytes, over time

    @property
    def gigabytes(self) -> float:
        return max(self.memory)


def run(*command: object, cwd: Path | None = None) -> Cost:
    """Wall time, and the resident memory of the process tree, sampled ten times a second."""
    started, memory = time.perf_counter(), []
    process = psutil.Popen(list(map(str, command)), stdout=sys.stderr, cwd=cwd)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            tree = [process, *process.children(recursive=True)]
            memory.append(sum(member.memory_info().rss for member in tree) / 1e9)
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - started, memory)


def run_python(*arguments: object) -> Cost:
    return run(sys.executable, *arguments)


def run_hilbert(*arguments: object) -> Cost:
    return run_python("-m", "hilbert_tf.pipelines.main", *arguments)


def machine() -> str:
    from llvmlite import binding  # a machine that only trains may lack it

    features = binding.get_host_cpu_features()
    sets = ", ".join(name for name in _INSTRUCTION_SETS if features.get(name))
    name = binding.get_host_cpu_name()
    return f"{psutil.cpu_count()} cores, {name} ({sets or platform.machine()})"


def print_markdown(heads: list[str], rows: list[list[str]]) -> None:
    for row in heads, ["---"] * len(heads), *rows:
        print(f"| {' | '.join(row)} |")
