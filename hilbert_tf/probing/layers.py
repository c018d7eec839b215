"""How much of a treebank's trees a model's vectors hold, layer by layer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from hilbert_tf.downstream import word_states
from hilbert_tf.downstream.examples import Sources, hold_out, read_splits
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.finding import find_files
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import takes
from hilbert_tf.probing import structural, tree_picture, tree_scores
from hilbert_tf.probing.structural import Depth, Distance, Metrics, ProbeOptions
from hilbert_tf.probing.trees import Tree, read_trees, uuas
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.relations import listed_names

Treebank = Mapping[str, Sequence[Tree]]  # by split
Arrays = Mapping[str, Sequence[np.ndarray]]  # for each split, one for each sentence
Result = dict[str, Metrics]  # for each split but "train"

GAP_PENALTIES = (0.5, 1, 2, 4, 8, 16, 32)


class ProbeReport(TypedDict):
    """What `probe` returns."""

    best_layer: int
    layers: dict[int, Result]
    ranks: dict[int, Result]
    baselines: dict[str, Result]


class Probed(NamedTuple):
    """The scores of both probes on some vectors, and the distances that were predicted."""

    result: Result
    distances: Arrays


@takes(ProbeOptions)
def probe(
    model_dir: WordVectors | storage.PathLike,
    train: Sources,
    dev: Sources = (),
    test: Sources = (),
    output: storage.PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> ProbeReport:
    """Fits Hewitt and Manning's distance and depth probes to each layer, and scores them.

    Returns:
        {"best_layer": by UUAS on `dev`, "layers": {layer: result}, "ranks": {rank: result of the
        best layer}, "baselines": {name: result}}. A result is {"dev": metrics, "test": metrics}.

    Raises:
        HilbertError: If a sentence is not a tree, or `output` is taken.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, or "hf:NAME".
        train, dev, test: CoNLL-U files. Without `dev`, a tenth of `train` is used.
        output: An SVG file, for the best layer's trees of some of `test`, or else of `dev`.
    """
    settings = ProbeOptions(**options)
    if output is not None:
        tree_picture.check_output(output, overwrite)
    treebank = read_splits(_read_source, {"train": train, "dev": dev, "test": test})
    hold_out(treebank)
    start = word_states.open_start(model_dir, settings)
    if start is None:
        raise HilbertError("A probe needs vectors. Pass a --model_dir.")
    vectors = _vectors_by_layer(start, treebank, settings)
    other_ranks = set(map(int, listed_names(settings.other_ranks))) - {settings.rank}

    with progress_bar("Probing", len(vectors) + len(other_ranks) + 1) as advance:
        by_layer = {}
        for layer in vectors:
            by_layer[layer] = _probed(treebank, vectors[layer], settings.rank, settings)
            advance()
        best = max(by_layer, key=lambda layer: by_layer[layer].result["dev"]["uuas"] or 0)
        by_rank = {settings.rank: by_layer[best]}
        for rank in other_ranks:
            by_rank[rank] = _probed(treebank, vectors[best], rank, settings)
            advance()
        baselines = _baselines(treebank, vectors[best]["train"][0].shape[-1], settings)
        advance()

    if isinstance(start, Embeddings) and tree_scores.scores_pairs(start):
        baselines |= _without_a_probe(start, treebank)
    if output is not None:
        split = _scored_splits(treebank)[-1]
        picture = tree_picture.picture(treebank[split], by_layer[best].distances[split])
        tree_picture.check_output(output, overwrite)
        with storage.staged(output) as file:
            file.write_text(picture, "utf-8")
    return ProbeReport(
        best_layer=best,
        layers={layer: probed.result for layer, probed in by_layer.items()},
        ranks={rank: by_rank[rank].result for rank in sorted(by_rank)},
        baselines=baselines,
    )


def _read_source(source: str, split: str) -> list[Tree]:
    return [tree for file in find_files(source) for tree in read_trees(file)]


def _vectors_by_layer(
    start: word_states.Opened, treebank: Treebank, options: ProbeOptions
) -> dict[int, Arrays]:
    layers = word_states.chosen_layers(start, options)
    states = {
        split: word_states.word_states(start, [tree.words for tree in trees], options)
        for split, trees in treebank.items()
    }
    return {
        layer: {split: [sentence[:, at] for sentence in states[split]] for split in treebank}
        for at, layer in enumerate(layers)
    }


def _scored_splits(treebank: Treebank) -> list[str]:
    return [split for split in ("dev", "test") if split in treebank]


def _probed(treebank: Treebank, vectors: Arrays, rank: int, options: ProbeOptions) -> Probed:
    def predicted_by(kind: Distance | Depth) -> Arrays:
        matrix = structural.fit(kind, treebank["train"], vectors["train"], rank, options)
        return {
            split: [kind.predict(sentence @ matrix) for sentence in vectors[split]]
            for split in _scored_splits(treebank)
        }

    distances = predicted_by(Distance())
    depths = predicted_by(Depth())
    return Probed(_result(treebank, distances, depths), distances)


def _result(treebank: Treebank, distances: Arrays, depths: Arrays) -> Result:
    result = {}
    for split in _scored_splits(treebank):
        of_distances = Distance().metrics(treebank[split], distances[split])
        of_depths = Depth().metrics(treebank[split], depths[split])
        result[split] = of_distances | of_depths
    return result


def _baselines(treebank: Treebank, dim: int, options: ProbeOptions) -> dict[str, Result]:
    """What the order of the words gives alone, and what their identities do."""
    gaps = {}
    places = {}
    for split in _scored_splits(treebank):
        gaps[split] = [_gaps(tree) for tree in treebank[split]]
        places[split] = [np.arange(len(tree.words)) for tree in treebank[split]]
    random_vectors = _random_vectors(treebank, dim, options.seed)
    return {
        "linear_order": _result(treebank, distances=gaps, depths=places),
        "random_vectors": _probed(treebank, random_vectors, options.rank, options).result,
    }


def _gaps(tree: Tree) -> np.ndarray:
    """[words, words]: how many places apart they are."""
    places = np.arange(len(tree.words))
    return abs(places - places[:, None])


def _random_vectors(treebank: Treebank, dim: int, seed: int) -> Arrays:
    """One for each distinct word."""
    every_tree = (tree for trees in treebank.values() for tree in trees)
    words = sorted({word.lower() for tree in every_tree for word in tree.words})
    table = np.random.default_rng(seed).standard_normal((len(words), dim), np.float32)
    rows = {word: row for row, word in enumerate(words)}
    return {
        split: [table[[rows[word.lower()] for word in tree.words]] for tree in trees]
        for split, trees in treebank.items()
    }


def _without_a_probe(model: Embeddings, treebank: Treebank) -> dict[str, Result]:
    """The maximum spanning trees of PMI, and of PMI - penalty * ln(the words' gap)."""
    pmi = {
        split: [tree_scores.affinities(model, tree.words) for tree in treebank[split]]
        for split in _scored_splits(treebank)
    }

    def score(split: str, penalty: float) -> float | None:
        distances = [
            penalty * np.log(np.maximum(_gaps(tree), 1)) - affinities
            for tree, affinities in zip(treebank[split], pmi[split], strict=True)
        ]
        return uuas(treebank[split], distances)

    best_penalty = max(GAP_PENALTIES, key=lambda penalty: score("dev", penalty) or 0)
    return {
        "scores": {split: {"uuas": score(split, 0)} for split in pmi},
        "scores_and_order": {split: {"uuas": score(split, best_penalty)} for split in pmi},
    }
