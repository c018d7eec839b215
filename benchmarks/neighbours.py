"""`neighbours` of many words beside a loop over gensim's `most_similar`, on the same vectors."""

import functools
import timeit
from collections.abc import Callable

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown
from hilbert_tf.arrays import unit

_MODEL = flags.DEFINE_string("model_dir", None, "A model folder.", required=True)

WORDS = 1000
ROUNDS = 3


def main(argv: list[str]) -> None:
    model = ht.load(_MODEL.value)
    keyed = model.to_gensim()
    rows = np.random.default_rng(0).choice(len(model), min(WORDS, len(model)), replace=False)
    words = [model.words[row] for row in rows]
    keys = [keyed.index_to_key[row] for row in rows]
    table = unit(model.word_vectors)
    products = np.ones((len(table), len(rows)), np.float32)
    calls: dict[str, Callable[[], object]] = {
        "a loop over gensim's `most_similar`": lambda: list(map(keyed.most_similar, keys)),
        "`neighbours`": functools.partial(model.neighbours, words),
        "its matrix product alone": functools.partial(np.matmul, table, table[rows].T, products),
    }
    # In turns, so that a slow spell of the machine falls on all.
    times = [[timeit.timeit(call, number=1) for call in calls.values()] for _ in range(ROUNDS)]
    seconds = np.min(times, axis=0)
    results = [
        [name, f"{own:.2f}", f"{seconds[0] / own:.1f}"]
        for name, own in zip(calls, seconds, strict=True)
    ]
    print(f"{machine()}\n")
    print_markdown([f"{len(words):,} words", "Seconds", "Speed"], results)


if __name__ == "__main__":
    app.run(main)
