"""Composed phrases beside the plain sums of their words, on people's ratings.

python -m benchmarks.composition --data=DATA --work=FOLDER [-- FLAGS OF hilbert train]
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.arrays import unit
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.evaluation.result import rank_correlation

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki-parsed and phrases.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the model in.", required=True)
_TRAIN = flags.DEFINE_bool("train", True, "Train, or else score the model that is in --work.")

Join = Callable[[np.ndarray, np.ndarray, str], np.ndarray]  # dependent, head, relation

# For each set, a phrase's vector from a way to join and the vectors of its words.
RATED: dict[str, Callable[..., np.ndarray]] = {
    "ml2010-adjective-noun": lambda join, adjective, noun: join(adjective, noun, "amod"),
    "ml2010-verb-object": lambda join, verb, noun: join(noun, verb, "dobj"),
    "ml2010-noun-noun": lambda join, first, second: join(first, second, "compound"),
    "gs2011": lambda join, subject, verb, noun: join(subject, join(noun, verb, "dobj"), "nsubj"),
}


def plain_sum(dependent: np.ndarray, head: np.ndarray, relation: str) -> np.ndarray:
    return dependent + head


def correlation(model: ht.Embeddings, join: Join, data: Path, name: str) -> str:
    """Spearman's, of the phrases' cosines with the ratings of one set, and its coverage."""
    pairs = read_rated_pairs(str(data / "phrases" / f"{name}.tsv"), sentences=True)
    found = []
    for pair in pairs:
        phrases = [pair.first.split(), pair.second.split()]
        if all(word in model for words in phrases for word in words):
            one, other = (unit(RATED[name](join, *model[words])) for words in phrases)
            found.append((float(one @ other), pair.rating))
    result = rank_correlation(found, len(pairs))
    return f"{result.score:.3f} ({result.coverage:.0%})"


def print_scores(model: ht.Embeddings, data: Path) -> None:
    joins: dict[str, Join] = {"sum": plain_sum, "composed": model.compose}
    rows = []
    for label, join in joins.items():
        rows.append([label, *(correlation(model, join, data, name) for name in RATED)])
    print_markdown(["", *RATED], rows)


def main(argv: list[str]) -> None:
    data = Path(_DATA.value)
    output = Path(_WORK.value, "composing")
    if _TRAIN.value:
        settings = ["--context=typed", "--lemmas", "--composition", "--overwrite", *argv[1:]]
        corpus = f"--corpus={data / 'corpus' / 'enwiki-parsed'}"
        cost = run_hilbert("train", corpus, f"--output={output}", *settings)
        print(f"{machine()}; {cost.seconds:.0f} s and {cost.gigabytes:.2f} GB to the saved model\n")
    print_scores(ht.load(output), data)


if __name__ == "__main__":
    app.run(main)
