"""The two structural probes of Hewitt and Manning (2019): a linear map B of words' vectors h."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import more_itertools
import numpy as np

from hilbert_tf.adam import Adam, linear_decay
from hilbert_tf.downstream.options import LayerOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.options import option
from hilbert_tf.probing.trees import Tree, root_accuracy, spearman, uuas
from hilbert_tf.text.relations import listed_names

Metrics = dict[str, float | None]

SENTENCES_A_STEP = 20
ENOUGH_SENTENCES = 20_000
MOST_EPOCHS = 8
LARGEST_RANK = 4096


@dataclass(frozen=True)
class ProbeOptions(LayerOptions):
    rank: int = option(128, "Dimensions that a probe maps to.", between=(1, LARGEST_RANK))
    other_ranks: str = option("4,16,64", "More ranks to try on the best layer, with commas.")
    epochs: int | None = option(
        None,
        "Passes over --train. Default: enough for 20,000 sentences, up to 8.",
        between=(1, 999),
    )
    learning_rate: float = option(0.1, "Adam's, relative to the first weights.", between=(1e-9, 10))
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        for rank in listed_names(self.other_ranks):
            if rank not in map(str, range(1, LARGEST_RANK + 1)):
                raise HilbertError(
                    f"--other_ranks must be whole numbers between 1 and {LARGEST_RANK}, with "
                    f"commas, but got {rank!r}."
                )


class Distance:
    """|B (h_i - h_j)|^2 estimates the arcs between two words. The loss is its mean error."""

    def predict(self, mapped: np.ndarray) -> np.ndarray:
        products = mapped @ mapped.T
        return products.diagonal() + products.diagonal()[:, None] - 2 * products

    def gradient(self, mapped: np.ndarray, tree: Tree) -> np.ndarray:
        signs = np.sign(self.predict(mapped) - tree.distances)
        return 4 * (signs.sum(axis=1, keepdims=True) * mapped - signs @ mapped) / signs.size

    def metrics(self, trees: Sequence[Tree], found: Sequence[np.ndarray]) -> Metrics:
        true = [tree.distances for tree in trees]
        return {"uuas": uuas(trees, found), "distance_spearman": spearman(true, found)}


class Depth:
    """|B h_i|^2 estimates the arcs from a word to the root. The loss is its mean error."""

    def predict(self, mapped: np.ndarray) -> np.ndarray:
        return np.sum(mapped**2, axis=1)

    def gradient(self, mapped: np.ndarray, tree: Tree) -> np.ndarray:
        return 2 * np.sign(self.predict(mapped) - tree.depths)[:, None] * mapped / len(mapped)

    def metrics(self, trees: Sequence[Tree], found: Sequence[np.ndarray]) -> Metrics:
        true = [tree.depths for tree in trees]
        return {
            "root_accuracy": root_accuracy(trees, found),
            "depth_spearman": spearman(true, found),
        }


def fit(
    probe: Distance | Depth,
    trees: Sequence[Tree],
    vectors: Sequence[np.ndarray],
    rank: int,
    options: ProbeOptions,
) -> np.ndarray:
    """B's transpose, [dim, rank], by Adam with a rate that falls to zero.

    Each dimension is divided by its own size meanwhile, so that one rate suits every model.
    """
    random = np.random.default_rng(options.seed)
    scale = _input_scale(vectors, rank)
    weights = random.standard_normal((len(scale), rank), np.float32)
    optimiser = Adam(weights)
    batches = _batches(len(trees), options.epochs, random)
    for step, batch in enumerate(batches):
        words = np.concatenate([vectors[at] for at in batch], dtype=np.float32)
        ends = np.cumsum([len(vectors[at]) for at in batch])
        sentences = np.split(words @ (scale * weights), ends[:-1])
        gradients = map(probe.gradient, sentences, [trees[at] for at in batch])
        gradient = scale * (words.T @ np.concatenate(list(gradients)))
        optimiser.step(gradient, linear_decay(options.learning_rate, step, len(batches)))
    return scale * weights


def _input_scale(vectors: Sequence[np.ndarray], rank: int) -> np.ndarray:
    """[dim, 1], with which standard normal weights map a word to about unit length."""
    squares = sum(np.sum(np.square(rows, dtype=np.float32), axis=0) for rows in vectors)
    sizes = np.sqrt(squares / sum(map(len, vectors)), dtype=np.float32)[:, None]
    return np.divide((len(sizes) * rank) ** -0.5, sizes, np.zeros_like(sizes), where=sizes > 0)


def _batches(sentences: int, epochs: int | None, random: np.random.Generator) -> list[list[int]]:
    if epochs is None:
        epochs = min(MOST_EPOCHS, math.ceil(ENOUGH_SENTENCES / sentences))
    batches: list[list[int]] = []
    for _ in range(epochs):
        batches.extend(more_itertools.chunked(random.permutation(sentences), SENTENCES_A_STEP))
    return batches
