"""The arrays of a trained model, and the score that they define."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hilbert_tf.io import storage


@dataclass(frozen=True, eq=False)
class Tables:
    """psi_ijk = covectors[i] @ relation_maps[k] @ vectors[j] + the three biases.

    An untyped model has one nameless relation, 0, with no map and no bias.

    Attributes:
        vectors: [words, dim]
        covectors: [contexts, dim]. The same array as `vectors` in a vector-only model.
        context_bias: [contexts]
        focal_bias: [words]
        context_log_prior: ln p_i in the denominator of the estimated PMI, [relations, contexts].
        focal_log_prior: ln p_j likewise, [relations, words].
        word_centre: What is subtracted to make the default word vector, [dim].
        covector_map: R of an R-map model, whose covectors are vectors @ R; [dim, dim].
        relation_maps: [relations, dim, dim]
        relation_bias: [relations]
        relation_log_prior: ln p_k, [relations].
        word_vectors: The default word vectors, where they need more than `word_centre`.
        subword_vectors: A row for each bucket of character n-grams, [buckets, dim].
        context_offset, focal_offset: What the objective's own score adds to psi, shaped as the
            priors.
        variances, context_variances: Of a Gaussian model, whose means are the two tables.
    """

    vectors: np.ndarray
    covectors: np.ndarray
    context_bias: np.ndarray
    focal_bias: np.ndarray
    context_log_prior: np.ndarray
    focal_log_prior: np.ndarray
    word_centre: np.ndarray
    covector_map: np.ndarray | None = None
    relation_maps: np.ndarray | None = None
    relation_bias: np.ndarray | None = None
    relation_log_prior: np.ndarray | None = None
    word_vectors: np.ndarray | None = None
    subword_vectors: np.ndarray | None = None
    context_offset: np.ndarray | None = None
    focal_offset: np.ndarray | None = None
    variances: np.ndarray | None = None
    context_variances: np.ndarray | None = None

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        """psi for rows that broadcast against each other."""
        product = np.sum(self._covectors(context, relation) * self.vectors[focal], axis=-1)
        return product + self._context_bias(context, relation) + self.focal_bias[focal]

    def tile_scores(
        self, context: np.ndarray | slice, focal: np.ndarray | slice, relation: int
    ) -> np.ndarray:
        """psi for every pair, [context, focal]."""
        maps = [] if self.relation_maps is None else [self.relation_maps[relation]]
        product = np.linalg.multi_dot([self.covectors[context], *maps, self.vectors[focal].T])
        return product + self._context_bias(context, relation)[:, None] + self.focal_bias[focal]

    def write(self, folder: Path) -> None:
        for field in dataclasses.fields(self):
            array = getattr(self, field.name)
            if array is not None and not (field.name == "covectors" and array is self.vectors):
                np.save(folder / f"{field.name}.npy", array)

    @classmethod
    def read(cls, folder: Path) -> "Tables":
        files = {field.name: folder / f"{field.name}.npy" for field in dataclasses.fields(cls)}
        arrays = {name: storage.read_array(file) for name, file in files.items() if file.exists()}
        return cls(**{"covectors": arrays["vectors"], **arrays})

    def _covectors(self, context: np.ndarray, relation: int) -> np.ndarray:
        rows = self.covectors[context]
        return rows if self.relation_maps is None else rows @ self.relation_maps[relation]

    def _context_bias(self, context: np.ndarray | slice, relation: int) -> np.ndarray:
        bias = self.context_bias[context]
        return bias if self.relation_bias is None else bias + self.relation_bias[relation]
