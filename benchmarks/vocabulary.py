"""The time and memory of training a very large vocabulary, from made-up counts.

Flags after `--` go to `hilbert train`.
"""

import itertools
import string
from pathlib import Path

import numpy as np
from absl import app, flags
from scipy import sparse

import hilbert_tf as ht
from benchmarks.measure import machine, run_hilbert
from hilbert_tf.counts.options import CountOptions

_WORDS = flags.DEFINE_integer("words", 1_000_000, "Size of the vocabulary.")
_PAIRS = flags.DEFINE_integer("pairs", 20_000_000, "Pairs to draw.")
_WORK = flags.DEFINE_string("work", None, "Folder for the counts and the model.", required=True)
TOPICS = 100


def made_up_counts(words: int, pairs: int) -> ht.Counts:
    """Ranks follow Zipf's law. Pairs keep to a topic, which half of a word's letters tell."""
    random = np.random.default_rng(0)
    ranks = (words // TOPICS) ** random.random((2, pairs)) - 1
    ids = np.sort(ranks.astype(np.int32) * TOPICS + random.integers(TOPICS, size=pairs), axis=0)
    cells = sparse.csr_array(
        (np.ones(pairs, np.uint32), tuple(ids[::-1].astype(np.int32))), (words, words)
    )
    letters = np.array(list(string.ascii_lowercase))
    stems = random.choice(letters, (TOPICS, 4)).view("U4")[:, 0]
    ends = np.array(list(map("".join, itertools.product(letters, repeat=4))))
    ends_of_topic = [random.permutation(len(ends))[: words // TOPICS + 1] for _ in stems]
    names = []
    for word in range(words):
        place, topic = divmod(word, TOPICS)
        names.append(f"{stems[topic]}{ends[ends_of_topic[topic][place]]}")
    frequencies = np.bincount(ids.ravel(), minlength=words) + 1
    return ht.Counts(names, frequencies, [cells], CountOptions(subsample=0), triangular=True)


def main(argv: list[str]) -> None:
    counts, model = Path(_WORK.value, "counts"), Path(_WORK.value, "model")
    made_up_counts(_WORDS.value, _PAIRS.value).save(counts, overwrite=True)
    cost = run_hilbert("train", f"--counts={counts}", f"--output={model}", "--overwrite", *argv[1:])
    print(f"{machine()}\n{ht.load(model)}: {cost.seconds:.0f} s, peak {cost.gigabytes:.2f} GB")


if __name__ == "__main__":
    app.run(main)
