"""hilbert fill"""

import functools
import math

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import as_embeddings
from hilbert_tf.model.text_scores import FILL_RANKINGS

from .command import Command
from .printing import print_json, print_table

COMMAND = Command(
    "fill",
    "Show the words that best fill a blank, which is written ___.",
    'hilbert fill --model_dir=saved_models/news "the ___ apple"',
    arguments="TEXT...",
)
COMMAND.flag("model_dir", None, "A model folder.", str)
COMMAND.flag("topn", 10, "Words for each text.")
COMMAND.list_flag("candidates", "Rank only these words, separated by commas.")
COMMAND.flag("order", True, "Heed word order. With --noorder, rank by topic alone.")
COMMAND.flag(
    "rank_by",
    FILL_RANKINGS[0],
    f"One of {', '.join(FILL_RANKINGS)}. A score leaves a word's frequency aside.",
)
COMMAND.flag("json", False, "Print JSON: for each text, its [word, value] pairs.")


def run(texts: list[str]) -> None:
    model = as_embeddings(COMMAND.required("model_dir"))
    if not texts:
        raise HilbertError(f"Give at least one text, in quotes. Example: {COMMAND.example}")
    flags = COMMAND.flags
    results = model.fill(texts, flags.topn, flags.candidates, flags.order, flags.rank_by)
    filled = dict(zip(texts, results, strict=True))
    if flags.json:
        print_json({text: list(map(_as_json, ranked)) for text, ranked in filled.items()})
        return
    for text, ranked in filled.items():
        print_table([text, flags.rank_by], [(word, f"{value:.3f}") for word, value in ranked])
        print()


def _as_json(entry: tuple[str, float]) -> tuple[str, float | None]:
    """JSON has no -inf, which is the score of an unknown candidate."""
    word, value = entry
    return word, value if math.isfinite(value) else None


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
