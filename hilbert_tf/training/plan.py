"""A run, settled before it starts, and what a trainer makes of it."""

from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.io.staging import digest
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.tiles.replicas import Replicas


class Plan(NamedTuple):
    counts: Counts
    recipe: Recipe
    replicas: Replicas
    earlier: Embeddings | None

    @property
    def run(self) -> dict[str, Any]:
        """All that the trained model depends on."""
        earlier = None if self.earlier is None else digest(self.earlier.metadata)
        counts = {"counts": self.counts.digest, "start_from": earlier}
        return {**counts, "replicas": self.replicas.count, **self.recipe.stored()}

    def made(self, model: Embeddings) -> bool:
        return model.metadata.get("run") == digest(self.run)


class Fitted(NamedTuple):
    """Arrays under the names of `Tables`, and the training curve, as [step, loss] pairs.

    If the recipe smooths the contexts, the scores are still on that scale.
    """

    arrays: dict[str, np.ndarray]
    curve: list[list[float]]
