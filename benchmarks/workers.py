"""One worker on one core beside two on a core each, over loopback.

Flags after `--` go to `hilbert train`.
"""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import print_markdown

_COUNTS = flags.DEFINE_string("counts", None, "Stored counts to train on.", required=True)
_HELD_OUT = flags.DEFINE_string("held_out", None, "Stored counts of other text.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the models in.", required=True)


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        host, port = server.getsockname()
        return f"{host}:{port}"


def train(workers: int, output: Path, options: list[str]) -> tuple[float, float]:
    """The seconds of the whole run, and those that the chief reports for its steps."""
    command = [sys.executable, "-m", "hilbert_tf.pipelines.main", "train", "--overwrite"]
    command += [f"--counts={_COUNTS.value}", f"--output={output}", "--workers=1", *options]
    cluster = {"worker": [free_address() for _ in range(workers)]}
    processes = []
    started = time.perf_counter()
    with contextlib.ExitStack() as stack:
        for index, core in zip(range(workers), psutil.Process().cpu_affinity(), strict=False):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            process = subprocess.Popen(
                ["taskset", "-c", str(core), *command],
                env=os.environ | {"TF_CONFIG": config},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            stack.callback(process.kill)
            processes.append(process)
        logs = [process.communicate()[0] for process in processes]
    if any(process.returncode for process in processes):
        raise RuntimeError("\n".join(logs))
    chief_seconds = re.findall(r"Training: .*done in (\S+) s", logs[0])[-1]
    return time.perf_counter() - started, float(chief_seconds)


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def main(argv: list[str]) -> None:
    rows = []
    for workers in 1, 2:
        output = Path(_WORK.value, f"workers-{workers}")
        sent_before = loopback_bytes()
        whole, steps = train(workers, output, argv[1:])
        gigabytes = (loopback_bytes() - sent_before) / 1e9
        likelihood = ht.analysis.held_out_likelihood(output, _HELD_OUT.value).model
        rows.append(
            [str(workers), f"{whole:.1f}", f"{steps:.1f}", f"{likelihood:.4f}", f"{gigabytes:.2f}"]
        )
    print_markdown(["workers", "seconds", "of them, training", "held-out ln p", "GB sent"], rows)


if __name__ == "__main__":
    app.run(main)
