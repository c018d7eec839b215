"""`hilbert parse` beside spaCy's own `nlp.pipe`, with the same components and workers."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from absl import app, flags

from benchmarks.measure import machine, print_markdown, run_hilbert, run_python
from hilbert_tf.corpus.options import ParseOptions
from hilbert_tf.io.files import read_lines

_CORPUS = flags.DEFINE_string("corpus", None, "A file of plain text.", required=True)
_LINES = flags.DEFINE_integer("lines", 12_000, "How many of its lines to parse.")
_BATCH = flags.DEFINE_integer("batch_size", 64, "Lines in each of spaCy's batches.")


def main(argv: list[str]) -> None:
    options = ParseOptions()
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "text.txt")
        lines = itertools.islice(read_lines(_CORPUS.value), _LINES.value)
        text.write_text("".join(f"{line}\n" for _, line in lines), encoding="utf-8")
        settings = options.spacy_model, options.cores, _BATCH.value
        theirs = run_python("-m", "benchmarks.spacy_pipe", text, *settings)
        ours = run_hilbert("parse", f"--corpus={text}", f"--output={scratch}/parses")
    rows = [
        [
            name,
            f"{cost.seconds:.0f}",
            ", ".join(f"{q.max():.2f}" for q in np.array_split(cost.memory, 4)),
        ]
        for name, cost in {"nlp.pipe": theirs, "hilbert parse": ours}.items()
    ]
    print(f"{machine()}\n")
    print_markdown(["", "seconds", "peak GB in each quarter of the run"], rows)
    print(f"\nOur overhead: {ours.seconds / theirs.seconds - 1:+.0%}")


if __name__ == "__main__":
    app.run(main)
