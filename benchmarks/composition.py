"""Composed phrases beside sums of their words: on held-out contexts, and on people's ratings.

python -m benchmarks.composition --data=DATA --work=FOLDER [-- FLAGS OF hilbert train]
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.arrays import unit
from hilbert_tf.composition.fitting import Batch, Uses, fit_sum, loss
from hilbert_tf.composition.part import Composition
from hilbert_tf.counts.lexicons import ranks_of
from hilbert_tf.counts.nearby import as_ranks
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.evaluation.result import rank_correlation

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki-parsed and phrases.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the model in.", required=True)
_TRAIN = flags.DEFINE_bool("train", True, "Train, or else score the model that is in --work.")

READOUT_STEPS, TEST_BATCHES = 200, 40
HEAD_SHARES = np.linspace(0.2, 0.8, 13, dtype=np.float32)

Join = Callable[[np.ndarray, np.ndarray, str], np.ndarray]  # dependent, head, relation
RATED: dict[str, Callable[..., np.ndarray]] = {
    "ml2010-adjective-noun": lambda join, adjective, noun: join(adjective, noun, "amod"),
    "ml2010-verb-object": lambda join, verb, noun: join(noun, verb, "dobj"),
    "ml2010-noun-noun": lambda join, first, second: join(first, second, "compound"),
    "gs2011": lambda join, subject, verb, noun: join(subject, join(noun, verb, "dobj"), "nsubj"),
}


def held_out_rows(model: ht.Embeddings, counts: ht.Counts) -> Iterator[list[str]]:
    """Each side gets a readout, fitted on other held-out uses than those that score it."""
    assert counts.nearby
    table, moved = unit(model.word_vectors), np.append(ranks_of(counts.words, model.words), -1)
    composition = model.parts["composition"]
    assert isinstance(composition, Composition)
    objects = composition.composer("dobj")
    summed = objects._replace(factors=objects.factors[:, :0])
    for name, rows in counts.nearby.items():
        rows, gains, ranks = moved[as_ranks(rows)] + 1, [], []
        for inner in summed, objects:
            uses = Uses(rows, table, model.frequencies, inner, seed=0)
            tested, fitted = np.split(uses.rows, [TEST_BATCHES * 512])
            test, fit = uses.batches(tested, TEST_BATCHES), uses.batches(fitted, READOUT_STEPS)
            if inner is objects:
                test, fit = (_composed(model, name, batches) for batches in (test, fit))
            plain, readout = fit_sum(fit, READOUT_STEPS, model.dim)
            batches, shares = list(test), HEAD_SHARES if inner is summed else [1]
            gains.append(-np.mean([loss(plain, readout, batch) for batch in batches]))
            ranks.append(max(np.mean([_retrieval(b, share) for b in batches]) for share in shares))
        yield [name, *(f"{value:.3f}" for value in [*gains, *ranks])]


def _composed(model: ht.Embeddings, name: str, batches: Iterator[Batch]) -> Iterator[Batch]:
    for batch in batches:
        phrases = model.compose(batch.dependents, batch.heads, name)
        yield batch._replace(dependents=phrases, heads=phrases)


def _retrieval(batch: Batch, head_share: float) -> float:
    """The mean reciprocal rank, by cosine alone, of a use's nearby words among those of a batch."""
    contexts = batch.sums - np.outer(batch.masses, batch.sums.sum(axis=0) / batch.masses.sum())
    scores = ((1 - head_share) * batch.dependents + head_share * batch.heads) @ unit(contexts).T
    return float(np.mean(1 / np.sum(scores >= scores.diagonal()[:, None], axis=1)))


def rated_row(model: ht.Embeddings, join: Join) -> Iterator[str]:
    for name, phrase in RATED.items():
        pairs = read_rated_pairs(str(Path(_DATA.value, "phrases", f"{name}.tsv")), sentences=True)
        found = []
        for *texts, rating in pairs:
            if all(word in model for text in texts for word in text.split()):
                one, other = (unit(phrase(join, *model[text.split()])) for text in texts)
                found.append((float(one @ other), rating))
        result = rank_correlation(found, len(pairs))
        yield f"{result.score:.3f} ({result.coverage:.0%})"


def main(argv: list[str]) -> None:
    parses, output = Path(_DATA.value, "corpus", "enwiki-parsed"), Path(_WORK.value, "composing")
    if _TRAIN.value:
        settings = ["--context=typed", "--lemmas", "--composition", "--overwrite", *argv[1:]]
        corpus = f"--corpus={parses}/part-0[0-4].*"
        cost = run_hilbert("train", corpus, f"--output={output}", *settings)
        print(f"{machine()}; {cost.seconds:.0f} s and {cost.gigabytes:.2f} GB to the saved model\n")
    model = ht.load(output)
    same = {name: model.metadata["counts"][name] for name in ("context", "passive_objects")}
    held_out = ht.count(
        f"{parses}/part-05.*", vocabulary=model.words, lemmas=True, composition=True, **same
    )
    heads = ["nats: best sum", "composed", "reciprocal rank: best sum", "composed"]
    print_markdown(["relation", *heads], list(held_out_rows(model, held_out)))
    joins: dict[str, Join] = {"sum": lambda one, other, _: one + other, "composed": model.compose}
    print()
    print_markdown(["", *RATED], [[name, *rated_row(model, join)] for name, join in joins.items()])


if __name__ == "__main__":
    app.run(main)
