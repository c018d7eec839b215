"""Reconstructing WordNet's noun hierarchy in the Poincaré ball, beside gensim."""

import collections
import functools
import itertools
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags
from gensim.models.poincare import PoincareModel

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown

_WORDNET = flags.DEFINE_string("wordnet", "/usr/share/wordnet", "Folder of WordNet's database.")
_ROOT = flags.DEFINE_string("root", "mammal.01861778", "The top synset; empty for all nouns.")
_PEER_EPOCHS = flags.DEFINE_list("gensim_epochs", "50", "A run of gensim for each.")
_PRESETS = flags.DEFINE_list("presets", "fast,default", "A run of ours for each.")
_JUDGED = flags.DEFINE_integer("judged", 5000, "Score at most this many synsets, drawn at random.")
DIM = 10
HYPERNYM_SYMBOLS = ("@", "@i")

Pairs = list[tuple[str, str]]


def closure(wordnet: Path, root: str) -> Pairs:
    """Every (synset, ancestor) at or below `root`. A synset is its first word and its offset."""
    names = {}
    parents = {}
    for line in (wordnet / "data.noun").read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            record, _, _gloss = line.partition("|")
            offset, _file, _part_of_speech, _word_count, first_word, *rest = record.split()
            names[offset] = f"{first_word.lower()}.{offset}"
            pointers = itertools.pairwise(rest)
            parents[offset] = [target for symbol, target in pointers if symbol in HYPERNYM_SYMBOLS]

    @functools.cache
    def above(synset: str) -> frozenset[str]:
        return frozenset(parents[synset]).union(*map(above, parents[synset]))

    kept = {s for s in names if not root or root in map(names.get, [s, *above(s)])}
    return sorted((names[synset], names[up]) for synset in kept for up in above(synset) & kept)


def reconstruction(words: Sequence[str], points: np.ndarray, pairs: Pairs) -> tuple[float, float]:
    """The mean rank of an ancestor among the other synsets, and the mean average precision."""
    row = {word: at for at, word in enumerate(words)}
    ancestors = collections.defaultdict(list)
    for synset, ancestor in pairs:
        ancestors[row[synset]].append(row[ancestor])
    points = points.astype(np.float64)
    squares = np.sum(points**2, axis=1)
    ranks = []
    precisions = []
    for own in np.random.default_rng(0).permutation(list(ancestors))[: _JUDGED.value]:
        # This rises with the Poincaré distance from `own`, so it ranks alike.
        far = (squares + squares[own] - 2 * (points @ points[own])) / (1 - squares)
        wanted = np.sort(far[ancestors[own]])
        far[[own, *ancestors[own]]] = np.inf
        closer = np.searchsorted(np.sort(far[far < wanted[-1]]), wanted)
        found = np.arange(1, len(wanted) + 1)
        ranks += (closer + 1).tolist()
        precisions.append(np.mean(found / (found + closer)))
    return float(np.mean(ranks)), float(np.mean(precisions))


def main(argv: list[str]) -> None:
    pairs = closure(Path(_WORDNET.value), _ROOT.value)
    rows = []

    def record(name: str, started: float, words: Sequence[str], points: np.ndarray) -> None:
        seconds = time.perf_counter() - started
        rank, precision = reconstruction(words, points, pairs)
        rows.append([name, f"{seconds:.1f}", f"{rank:.2f}", f"{precision:.3f}"])

    # Our imports are not timed, as gensim's are not.
    ht.train(ht.count(pairs[:9], context="pairs"), model="poincare", steps=1)
    for preset in _PRESETS.value:
        started = time.perf_counter()
        model = ht.train(ht.count(pairs, context="pairs"), model="poincare", dim=DIM, preset=preset)
        record(f"`--preset={preset}`", started, model.words, model.vectors)
    for epochs in map(int, _PEER_EPOCHS.value):
        started = time.perf_counter()
        peer = PoincareModel(pairs, size=DIM)
        peer.train(epochs)
        record(f"gensim, {epochs} epochs", started, peer.kv.index_to_key, peer.kv.vectors)
    print(f"{machine()}; {len(model):,} synsets and {len(pairs):,} pairs\n")
    print_markdown(["", "seconds", "mean rank", "MAP"], rows)


if __name__ == "__main__":
    app.run(main)
