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
        return f"127.0.0.1:{server.getsockname()[1]}"


def train(workers: int, output: Path, options: list[str]) -> tuple[float, float]:
    """The seconds of the whole run, and those that the chief reports for its steps."""
    command = [sys.executable, "-m", "hilbert_tf.pipelines.main", "train", "--overwrite"]
    command += [f"--counts={_COUNTS.value}", f"--output={output}", "--workers=1", *options]
    cluster, processes = {"worker": [free_address() for _ in range(workers)]}, []
    started = time.perf_counter()
    with contextlib.ExitStack() as stack:
        for index, core in zip(range(workers), psutil.Process().cpu_affinity(), strict=False):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            pinned, environment = ["taskset", "-c", str(core)], os.environ | {"TF_CONFIG": config}
            pipes: dict = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            processes.append(subprocess.Popen(pinned + command, env=environment, **pipes))
            stack.callback(processes[-1].kill)
        logs = [process.communicate()[0] for process in processes]
    if any(process.returncode for process in processes):
        raise RuntimeError("\n".join(logs))
    return time.perf_counter() - started, float(re.findall(r"done in (\S+) s", logs[0])[-1])


def main(argv: list[str]) -> None:
    rows = []
    for workers in 1, 2:
        sent = -psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        seconds = train(workers, output := Path(_WORK.value, f"workers-{workers}"), argv[1:])
        sent += psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        likelihood = ht.analysis.held_out_likelihood(output, _HELD_OUT.value).model
        figures = *(f"{s:.1f}" for s in seconds), f"{likelihood:.4f}", f"{sent / 1e9:.2f}"
        rows.append([str(workers), *figures])
    print_markdown(["workers", "seconds", "of them, training", "held-out ln p", "GB sent"], rows)


if __name__ == "__main__":
    app.run(main)
