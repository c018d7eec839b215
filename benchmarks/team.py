"""Workers that train together, each on a core of its own."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import psutil

HILBERT = [sys.executable, "-m", "hilbert_tf.pipelines.main"]


class Host(NamedTuple):
    """`launcher` is what a command is put after, to run there."""

    launcher: list[str]
    address: str
    port: int

    @contextlib.contextmanager
    def running(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> Iterator[subprocess.Popen[str]]:
        """The process, which is killed after the block. All that it prints is in its `stdout`."""
        with subprocess.Popen(
            [*self.launcher, *command],
            env={**os.environ, **(environment or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()


class Times(NamedTuple):
    """In seconds. The last two are as the chief reports them."""

    whole: float
    tiles: float
    word_vectors: float


def on_core(number: int) -> list[str]:
    return ["taskset", "-c", str(psutil.Process().cpu_affinity()[number])]


def on_loopback(workers: int) -> list[Host]:
    hosts = []
    for number in range(workers):
        with socket.create_server(("127.0.0.1", 0)) as server:
            hosts.append(Host(on_core(number), *server.getsockname()))
    return hosts


@contextlib.contextmanager
def training(hosts: list[Host], options: list[str]) -> Iterator[list[subprocess.Popen[str]]]:
    """`hilbert train` on each host. The first process is the chief."""
    cluster = {"worker": [f"{host.address}:{host.port}" for host in hosts]}
    with contextlib.ExitStack() as stack:
        processes = []
        for index, host in enumerate(hosts):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            command = [*HILBERT, "train", "--workers=1", *options]
            processes.append(stack.enter_context(host.running(command, {"TF_CONFIG": config})))
        yield processes


def train(hosts: list[Host], options: list[str]) -> Times:
    """Runs `training` to its end."""
    started = time.perf_counter()
    with training(hosts, options) as processes:
        logs = [process.communicate()[0] for process in processes]
    if any(process.returncode for process in processes):
        raise RuntimeError("\n".join(logs))

    def reported(titles: str) -> float:
        return sum(map(float, re.findall(rf"(?:{titles}): .*done in (\S+) s", logs[0])))

    whole = time.perf_counter() - started
    return Times(whole, tiles=reported("Training|Word order"), word_vectors=reported("Vectors"))
