"""From CoNLL-U to a typed model with default settings, and SP-10K beside raw counts."""

from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.evaluation.preference import relation_of, score_preference
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.evaluation.result import mean_result
from hilbert_tf.io.finding import find_files

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki-parsed and sp10k.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the model in.", required=True)

LINES = {"all": slice(None), "odd (tuned on)": slice(0, None, 2), "even": slice(1, None, 2)}


def main(argv: list[str]) -> None:
    corpus, output = Path(_DATA.value, "corpus", "enwiki-parsed"), Path(_WORK.value, "typed")
    settings = ["--context=typed", "--lemmas", "--overwrite"]
    cost = run_hilbert("train", f"--corpus={corpus}", f"--output={output}", *settings)
    sources: dict[str, ht.Embeddings | ht.Counts] = {
        "typed model": ht.load(output),
        "raw counts": ht.count(corpus, context="typed", lemmas=True),
        "raw counts, paths summed": ht.count(corpus, context="typed", lemmas=True, paths=""),
    }
    files = find_files(Path(_DATA.value, "sp10k"))
    sets = {relation_of(file): read_rated_pairs(file) for file in files}
    rows = []
    for lines, part in LINES.items():
        for name, source in sources.items():
            results = [score_preference(source, key, pairs[part]) for key, pairs in sets.items()]
            mean = mean_result(results)
            scores = [f"{result.score or np.nan:.3f}" for result in [*results, mean]]
            rows.append([lines, name, *scores, f"{mean.coverage:.0%}"])
    print(f"{machine()}; {cost.seconds:.0f} s and {cost.gigabytes:.2f} GB to the saved model\n")
    print_markdown(["lines", "", *sets, "mean", "coverage"], rows)


if __name__ == "__main__":
    app.run(main)
