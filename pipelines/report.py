"""hilbert report"""

import functools
import os

from .command import Command

COMMAND = Command(
    "report",
    "Write one HTML page on which to explore a model, or compare two.",
    "hilbert report --model_dir=saved_models/news --counts=counts/news --output=news.html",
)
COMMAND.paths_flag("model_dir", "One or two model folders, or word2vec or GloVe files.")
COMMAND.output_flags("File for the page.", default="report.html")
COMMAND.flag("counts", None, "The stored counts that the model was trained on.", str)
COMMAND.flag("held_out", None, "Stored counts of other text, made with the same options.", str)
COMMAND.paths_flag("similarity", "Files, folders or globs of rated word pairs.")
COMMAND.paths_flag("analogy", "Files, folders or globs of analogies.")
COMMAND.flag("table", None, "A CSV file to write as well, with figures for each word.", str)
COMMAND.list_flag("groups", "Two groups of a grouped model. Default: the first and the last.")
COMMAND.list_flag("words", "Words whose paths through its groups come first.")
COMMAND.corpus_flag(
    "A grouped model's own. The page then quotes it, and its records' short fields."
)


def run(arguments: list[str]) -> None:
    from hilbert_tf.analysis import write_report

    for library in "TENSORFLOW", "PYTORCH", "JAX":  # POT would import each that it finds
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{library}", "1")
    flags = COMMAND.flags
    write_report(
        COMMAND.paths("model_dir", required=True),
        COMMAND.required("output"),
        counts=flags.counts,
        held_out=flags.held_out,
        similarity=COMMAND.paths("similarity"),
        analogy=COMMAND.paths("analogy"),
        table=flags.table,
        groups=flags.groups or (),
        words=flags.words or (),
        corpus=COMMAND.corpus() or None,
        overwrite=flags.overwrite,
    )
    print(f"Saved the report to {flags.output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
