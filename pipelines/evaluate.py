"""hilbert evaluate"""

import functools

import hilbert_tf as ht
from hilbert_tf.errors import HilbertError

from .command import Command
from .printing import print_json, print_results

COMMAND = Command(
    "evaluate",
    "Score models on benchmarks, side by side.",
    "hilbert evaluate --model_dir=saved_models/news,glove.txt --similarity=simlex999.tsv",
)
COMMAND.paths_flag("model_dir", "Model folders, or word2vec or GloVe files, separated by commas.")
COMMAND.paths_flag("similarity", "Files, folders or globs of rated word pairs.")
COMMAND.paths_flag("analogy", "Files, folders or globs of analogies, laid out as Google's or BATS.")
COMMAND.paths_flag("preference", "Files, folders or globs of rated (head, dependent) pairs.")
COMMAND.flag("counts", None, "Stored counts, as a baseline for --preference.", str)
COMMAND.flag("json", False, "Print JSON.")


def run(arguments: list[str]) -> None:
    from hilbert_tf.evaluation.suite import Suite

    flags, paths = COMMAND.flags, COMMAND.paths("model_dir", required=True)
    suite = Suite(*map(COMMAND.paths, ("similarity", "analogy", "preference")))
    counts = ht.load_counts(flags.counts) if flags.counts else None
    if counts and not flags.preference:
        raise HilbertError("--counts is a baseline for --preference. Pass both, or neither.")
    reports = {path: suite.run(ht.load_vectors(path)) for path in paths}
    if counts:
        reports["raw counts"] = {"preference": suite.preference(counts)}
    (print_json if flags.json else print_results)(reports)


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
