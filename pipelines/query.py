"""hilbert query"""

import functools

import hilbert_tf as ht
from hilbert_tf.embeddings.model import AMONG, TOPN
from hilbert_tf.errors import HilbertError

from .command import Command
from .printing import print_json, print_selection

COMMAND = Command(
    "query",
    "Show what words select for, and the words most like them.",
    "hilbert query --model_dir=saved_models/news company florida small",
    arguments="WORD...",
)
COMMAND.flag("model_dir", None, "A model folder.", str)
COMMAND.flag("topn", TOPN, "Words in each column.")
COMMAND.flag("among", AMONG, "Rank only this many of the most frequent words.")
COMMAND.flag("json", False, "Print JSON.")


def run(words: list[str]) -> None:
    model = ht.load(COMMAND.required("model_dir"))
    if not words:
        raise HilbertError(f"Give at least one word. Example: {COMMAND.example}")
    table = model.selection_table(words, COMMAND.flags.topn, COMMAND.flags.among)
    (print_json if COMMAND.flags.json else print_selection)(table)


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
