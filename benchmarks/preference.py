"""From CoNLL-U to a typed model and SP-10K beside raw counts.

python -m benchmarks.preference --data=DATA --work=FOLDER [-- FLAGS OF hilbert train]
"""

from functools import partial
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.evaluation.preference import relation_of, score_preference
from hilbert_tf.evaluation.rated_pairs import RatedPair, read_rated_pairs
from hilbert_tf.evaluation.result import Result, mean_result, rank_correlation
from hilbert_tf.io.finding import find_files

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki-parsed and sp10k.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the model in.", required=True)
_PARTS = flags.DEFINE_integer("parts", 6, "How many of the parsed files to train on.", 1, 10)
_MORE = flags.DEFINE_string("more_parses", None, "More parses to train on, as a glob.")
_COUNTS = flags.DEFINE_bool("raw_counts", True, "Also score the raw counts.")
_WINDOW = flags.DEFINE_string("window_model", None, "Also add this model's PMI to log_prob.")

LINES = {"all": slice(None), "odd (tuned on)": slice(0, None, 2), "even": slice(1, None, 2)}


def with_window(
    model: ht.Embeddings, window: ht.Embeddings, relation: str, pairs: list[RatedPair]
) -> Result:
    known = [p for p in pairs if all(word in model and word in window for word in p[:2])]
    heads, dependents, ratings = zip(*known, strict=True)
    found = np.add(model.log_prob(dependents, heads, relation), window.score(dependents, heads))
    return rank_correlation(zip(found, ratings, strict=True), len(pairs))


def main(argv: list[str]) -> None:
    given = f"{_DATA.value}/corpus/enwiki-parsed/part-0[0-{_PARTS.value - 1}].*"
    corpus = [given, _MORE.value] if _MORE.value else [given]
    output = Path(_WORK.value, "typed")
    settings = ["--context=typed", "--lemmas", "--overwrite", *argv[1:]]
    cost = run_hilbert("train", f"--corpus={','.join(corpus)}", f"--output={output}", *settings)
    model = ht.load(output)
    scorers = {"typed model": partial(score_preference, model)}
    if _WINDOW.value:
        scorers["plus the window's PMI"] = partial(with_window, model, ht.load(_WINDOW.value))
    if _COUNTS.value:
        count = partial(ht.count, corpus, context="typed", lemmas=True)
        scorers["raw counts"] = partial(score_preference, count())
        scorers["raw counts, paths summed"] = partial(score_preference, count(paths=""))
    files = find_files(Path(_DATA.value, "sp10k"))
    sets = {relation_of(file): read_rated_pairs(file) for file in files}
    rows = []
    for lines, part in LINES.items():
        for name, score in scorers.items():
            results = [score(key, pairs[part]) for key, pairs in sets.items()]
            mean = mean_result(results)
            scores = [f"{result.score or np.nan:.3f}" for result in [*results, mean]]
            rows.append([lines, name, *scores, f"{mean.coverage:.0%}"])
    print(f"{machine()}; {cost.seconds:.0f} s and {cost.gigabytes:.2f} GB to the saved model\n")
    print_markdown(["lines", "", *sets, "mean", "coverage"], rows)


if __name__ == "__main__":
    app.run(main)
