"""hilbert evaluate"""

import functools

from .command import Command
from .printing import print_details, print_json, print_results

TASKS = (
    "similarity",
    "analogy",
    "preference",
    "entailment",
    "sentences",
    "retrieval",
    "substitution",
    "completion",
    "next",
)

COMMAND = Command(
    "evaluate",
    "Score models on benchmarks, side by side.",
    "hilbert evaluate --model_dir=saved_models/news,glove.txt --similarity=simlex999.tsv",
)
COMMAND.paths_flag("model_dir", "Model folders, or word2vec or GloVe files, separated by commas.")
COMMAND.paths_flag("similarity", "Files, folders or globs of rated word pairs.")
COMMAND.paths_flag("analogy", "Files, folders or globs of analogies, laid out as Google's or BATS.")
COMMAND.paths_flag("preference", "Files, folders or globs of rated (head, dependent) pairs.")
COMMAND.paths_flag("entailment", "Files, folders or globs laid out as HyperLex or BLESS.")
COMMAND.paths_flag("sentences", "Files, folders or globs of rated pairs of sentences.")
COMMAND.paths_flag("retrieval", "Folders laid out as BEIR's, or files of their qrels.")
COMMAND.paths_flag("substitution", "Files, folders or globs of words in texts, with substitutes.")
COMMAND.paths_flag("completion", "Files, folders or globs of blanks and answers, or running text.")
COMMAND.paths_flag("next", "Files, folders or globs of sequences, whose last item is predicted.")
COMMAND.flag("counts", None, "Stored counts, as a baseline for --preference.", str)
COMMAND.flag("details", False, "Add intervals, analogy rules by category, and paired tests.")
COMMAND.flag("json", False, "Print JSON.")


def run(arguments: list[str]) -> None:
    from hilbert_tf.evaluation.side_by_side import side_by_side
    from hilbert_tf.evaluation.suite import Suite

    flags, paths = COMMAND.flags, COMMAND.paths("model_dir", required=True)
    suite = Suite(**{task: COMMAND.paths(task) for task in TASKS})
    reports, details = side_by_side(paths, suite, flags.counts, flags.details)
    if flags.json:
        print_json({name: report | details.get(name, {}) for name, report in reports.items()})
        return
    print_results(reports)
    print_details(details)


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
