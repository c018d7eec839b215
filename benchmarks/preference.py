"""From CoNLL-U to a typed model and SP-10K beside raw counts.

python -m benchmarks.preference --data=DATA --work=FOLDER [-- FLAGS OF hilbert train]
"""

from collections.abc import Callable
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

LINES = {"odd (tuned on)": slice(0, None, 2), "even": slice(1, None, 2)}


Scorer = Callable[[str, list[RatedPair]], Result]  # from a relation and its rated pairs


def by_log_prob(model: ht.Embeddings, relation: str, pairs: list[RatedPair]) -> Result:
    known = [pair for pair in pairs if pair.first in model and pair.second in model]
    heads, dependents, ratings = zip(*known, strict=True)
    found = np.asarray(model.log_prob(dependents, heads, relation))
    return rank_correlation(zip(found, ratings, strict=True), len(pairs))


def print_scores(scorers: dict[str, Scorer], data: Path) -> None:
    sets = {relation_of(file): read_rated_pairs(file) for file in find_files(data / "sp10k")}
    rows = []
    for lines, part in LINES.items():
        for name, score in scorers.items():
            results = [score(relation, pairs[part]) for relation, pairs in sets.items()]
            mean = mean_result(results)
            scores = [f"{result.score or np.nan:.3f}" for result in [*results, mean]]
            rows.append([lines, name, *scores, f"{mean.coverage:.0%}"])
    print_markdown(["lines", "", *sets, "mean", "coverage"], rows)


def main(argv: list[str]) -> None:
    given = f"{_DATA.value}/corpus/enwiki-parsed/part-0[0-{_PARTS.value - 1}].*"
    corpus = [given, _MORE.value] if _MORE.value else [given]
    output = Path(_WORK.value, "typed")
    settings = ["--context=typed", "--lemmas", "--overwrite", *argv[1:]]
    cost = run_hilbert("train", f"--corpus={','.join(corpus)}", f"--output={output}", *settings)
    model = ht.load(output)
    scorers: dict[str, Scorer] = {
        "plausibility": partial(score_preference, model),
        "log_prob": partial(by_log_prob, model),
    }
    if _COUNTS.value:
        count = partial(ht.count, corpus, context="typed", lemmas=True)
        scorers["raw counts"] = partial(score_preference, count())
        scorers["raw counts, paths summed"] = partial(score_preference, count(paths=""))
    print(f"{machine()}; {cost.seconds:.0f} s and {cost.gigabytes:.2f} GB to the saved model\n")
    print_scores(scorers, Path(_DATA.value))


if __name__ == "__main__":
    app.run(main)
