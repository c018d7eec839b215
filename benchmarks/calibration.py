"""`log_prob` beside the probabilities that are counted in held-out text.

python -m benchmarks.calibration --data=DATA [--parts=1] [--language=de]
"""

import lzma
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown
from hilbert_tf.analysis import held_out_likelihood
from hilbert_tf.corpus.sources import Corpus

_DATA = flags.DEFINE_string("data", None, "Folder that holds the corpora.", required=True)
_PARTS = flags.DEFINE_integer("parts", 1, "How many of its files to train on.", 1, 31)
_LANGUAGE = flags.DEFINE_string(
    "language", "en", "Another trains on a quarter of its corpus, and holds out the last tenth."
)
_CONTEXTS = flags.DEFINE_list("contexts", "symmetric", "The windows to try.")

PAIRS = 1000


def within_a_factor_of_two(model: ht.Embeddings, held_out: ht.Counts, given: str) -> float:
    """The share of the most frequent pairs whose two probabilities are so near."""
    cells = held_out.matrix().tocoo()
    frequent = np.argpartition(cells.data, -PAIRS)[-PAIRS:]
    rows = cells.row[frequent]
    columns = cells.col[frequent]
    (context_totals,), (focal_totals,) = held_out.margins
    totals = focal_totals[columns] if given == "focal" else context_totals[rows]
    counted = np.log(cells.data[frequent] / totals)
    words = np.array(held_out.words, object)
    modelled = model.log_prob(words[rows].tolist(), words[columns].tolist(), given=given)
    return float(np.mean(np.abs(modelled - counted) < np.log(2)))


def figures(model: ht.Embeddings, held_out_text: Corpus) -> list[str]:
    """A row of the table."""
    held_out = ht.count(
        held_out_text, vocabulary=model.words, context=model.context, subsample=0, order=False
    )
    likelihood = held_out_likelihood(model, held_out)
    return [
        model.context,
        f"{within_a_factor_of_two(model, held_out, 'focal'):.1%}",
        f"{within_a_factor_of_two(model, held_out, 'context'):.1%}",
        f"{likelihood.model:.3f}",
        f"{likelihood.frequency_alone:.3f}",
    ]


def texts() -> tuple[Corpus, Corpus]:
    """The text to train on, and the text to hold out."""
    if _LANGUAGE.value == "en":
        *others, last = sorted(Path(_DATA.value, "corpus", "enwiki").glob("*.xz"))
        return others[: _PARTS.value], last
    file = Path(_DATA.value, "languages", _LANGUAGE.value, "corpus.txt.xz")
    lines = lzma.decompress(file.read_bytes()).decode().splitlines()
    return lines[: len(lines) // 4], lines[-len(lines) // 10 :]


def main(_: list[str]) -> None:
    training, held_out = texts()
    models = (ht.train(training, context=context, order=False) for context in _CONTEXTS.value)
    rows = [figures(model, held_out) for model in models]
    print(machine())
    heads = ["Context", "p(context given focal)", "p(focal given context)"]
    print_markdown([*heads, "Held-out ln p", "By frequency alone"], rows)


if __name__ == "__main__":
    app.run(main)
