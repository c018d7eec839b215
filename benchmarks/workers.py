"""One worker on one core beside two on a core each, over loopback.

Flags after `--` go to `hilbert train`.
"""

from pathlib import Path

import psutil
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown
from benchmarks.team import on_loopback, train

_COUNTS = flags.DEFINE_string("counts", None, "Stored counts to train on.", required=True)
_HELD_OUT = flags.DEFINE_string("held_out", None, "Stored counts of other text.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the models in.", required=True)

HEADS = ["workers", "seconds", "of them, tiles", "word vectors", "held-out ln p", "GB sent"]


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def main(argv: list[str]) -> None:
    rows = []
    for workers in 1, 2:
        output = Path(_WORK.value, f"workers-{workers}")
        options = [f"--counts={_COUNTS.value}", f"--output={output}", "--overwrite", *argv[1:]]
        sent_before = loopback_bytes()
        times = train(on_loopback(workers), options)
        gigabytes = (loopback_bytes() - sent_before) / 1e9
        likelihood = ht.analysis.held_out_likelihood(output, _HELD_OUT.value).model
        seconds = [f"{each:.1f}" for each in times]
        rows.append([str(workers), *seconds, f"{likelihood:.4f}", f"{gigabytes:.2f}"])
    print(f"{machine()}\n")
    print_markdown(HEADS, rows)


if __name__ == "__main__":
    app.run(main)
