"""How much of a treebank's trees a model's vectors hold, layer by layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hilbert_tf.downstream import word_states
from hilbert_tf.downstream.examples import Sources, hold_out, read_splits
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.finding import find_files
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import takes
from hilbert_tf.probing import structural as probes
from hilbert_tf.probing import tree_picture, tree_scores
from hilbert_tf.probing.structural import Depth, Distance, Metrics, ProbeOptions
from hilbert_tf.probing.trees import Tree, read_trees, uuas
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.relations import listed_names

Data = Mapping[str, Sequence[Tree]]
Arrays = Mapping[str, Sequence[np.ndarray]]  # for each split, one for each sentence
Result = dict[str, Metrics]  # for each split but "train"

PENALTIES = (0.5, 1, 2, 4, 8, 16, 32)


@takes(ProbeOptions)
def probe(
    model_dir: WordVectors | storage.PathLike,
    train: Sources,
    dev: Sources = (),
    test: Sources = (),
    output: storage.PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Fits Hewitt and Manning's distance and depth probes to each layer, and scores them.

    Returns {"best_layer": by UUAS on `dev`, "layers": {layer: result}, "ranks": {rank: result of
    the best layer}, "baselines": {name: result}}. A result is {"dev": metrics, "test": metrics}.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, or "hf:NAME".
        train, dev, test: CoNLL-U files. Without `dev`, a tenth of `train` is used.
        output: An SVG file, for the best layer's trees of some of `test`, or else of `dev`.
    """
    settings = ProbeOptions(**options)
    if output is not None:
        tree_picture.check_output(output, overwrite)
    data = read_splits(
        lambda source, _: [tree for file in find_files(source) for tree in read_trees(file)],
        {"train": train, "dev": dev, "test": test},
    )
    hold_out(data)
    if (start := word_states.open_start(model_dir, settings)) is None:
        raise HilbertError("A probe needs vectors. Pass a --model_dir.")
    layers = word_states.chosen_layers(start, settings)
    states = {s: word_states.word_states(start, [t.words for t in data[s]], settings) for s in data}
    others = {*map(int, listed_names(settings.other_ranks))} - {settings.rank}

    def of_layer(layer: int) -> Arrays:
        at = layers.index(layer)
        return {split: [rows[:, at] for rows in states[split]] for split in data}

    with progress_bar("Probing", len(layers) + len(others) + 1) as advance:

        def probed(vectors: Arrays, rank: int = settings.rank) -> tuple[Result, Arrays]:
            found = [
                _predicted(kind, data, vectors, rank, settings) for kind in (Distance(), Depth())
            ]
            advance()
            return _result(data, *found), found[0]

        by_layer = {layer: probed(of_layer(layer)) for layer in layers}
        best = max(layers, key=lambda layer: by_layer[layer][0]["dev"]["uuas"] or 0)
        by_rank = {rank: probed(of_layer(best), rank) for rank in others}
        by_rank[settings.rank] = by_layer[best]
        random, _ = probed(_random_vectors(data, states["train"][0].shape[-1], settings.seed))

    places = {split: [np.arange(len(t.words)) for t in data[split]] for split in _judged(data)}
    gaps = {split: [abs(p - p[:, None]) for p in each] for split, each in places.items()}
    baselines = {"linear_order": _result(data, gaps, places), "random_vectors": random}
    if isinstance(start, Embeddings) and tree_scores.scores_pairs(start):
        baselines |= _without_a_probe(start, data, gaps)
    if output is not None:
        split = _judged(data)[-1]
        tree_picture.check_output(output, overwrite)
        with storage.staged(output) as file:
            file.write_text(tree_picture.picture(data[split], by_layer[best][1][split]), "utf-8")
    return {
        "best_layer": best,
        "layers": {layer: result for layer, (result, _) in by_layer.items()},
        "ranks": {rank: by_rank[rank][0] for rank in sorted(by_rank)},
        "baselines": baselines,
    }


def _judged(data: Data) -> list[str]:
    return [split for split in ("dev", "test") if split in data]


def _predicted(
    kind: Distance | Depth, data: Data, vectors: Arrays, rank: int, options: ProbeOptions
) -> Arrays:
    matrix = probes.fit(kind, data["train"], vectors["train"], rank, options)
    return {s: [kind.predict(rows @ matrix) for rows in vectors[s]] for s in _judged(data)}


def _result(data: Data, distances: Arrays, depths: Arrays) -> Result:
    return {
        s: Distance().metrics(data[s], distances[s]) | Depth().metrics(data[s], depths[s])
        for s in _judged(data)
    }


def _random_vectors(data: Data, dim: int, seed: int) -> Arrays:
    """One for each distinct word: what a probe can learn from the words' identities alone."""
    words = sorted({w.lower() for trees in data.values() for tree in trees for w in tree.words})
    table = np.random.default_rng(seed).standard_normal((len(words), dim), np.float32)
    rows = dict(zip(words, table, strict=True))
    return {s: [np.stack([rows[w.lower()] for w in t.words]) for t in data[s]] for s in data}


def _without_a_probe(model: Embeddings, data: Data, gaps: Arrays) -> dict[str, Result]:
    """The maximum spanning trees of PMI, and of PMI - penalty * ln(the words' gap)."""
    pmi = {s: [tree_scores.affinities(model, tree.words) for tree in data[s]] for s in gaps}

    def score(split: str, penalty: float) -> float | None:
        pairs = zip(gaps[split], pmi[split], strict=True)
        return uuas(data[split], [penalty * np.log(np.maximum(gap, 1)) - one for gap, one in pairs])

    best = max(PENALTIES, key=lambda penalty: score("dev", penalty) or 0)
    return {
        name: {split: {"uuas": score(split, penalty)} for split in gaps}
        for name, penalty in {"scores": 0, "scores_and_order": best}.items()
    }
