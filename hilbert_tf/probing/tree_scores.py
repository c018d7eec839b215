"""Trees from a model's own scores of pairs of words, with no probe."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.text.relations import listed_names


def scores_pairs(model: Embeddings) -> bool:
    return model.gives_pmi and not model.geometry and model.context_vocabulary is model.vocabulary


def affinities(model: Embeddings, words: Sequence[str]) -> np.ndarray:
    """The PMI of each two words, with whichever as the head gives more. An unknown word's is 0.

    A typed model's is ln p(i, j) / (p(i) p(j)), each summed over the relations of one hop.
    """
    found = [model.vocabulary.find(word) for word in words]
    known = [at for at, row in enumerate(found) if row is not None]
    rows = np.array([found[at] for at in known], int)
    relations = _one_hop_relations(model)
    tables = model.tables

    # Logarithms, as [relations, dependents, heads].
    shares = np.zeros((1, 1, 1))
    if tables.relation_log_prior is not None:
        shares = tables.relation_log_prior[relations][:, None, None]
        shares = shares - np.logaddexp.reduce(shares)
    dependents = tables.context_log_prior[np.ix_(relations, rows)][:, :, None]
    heads = tables.focal_log_prior[np.ix_(relations, rows)][:, None, :]
    scores = np.stack([model.tile_scores(rows, rows, relation) for relation in relations])

    def over_relations(log_probabilities: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce(shares + log_probabilities)

    joint = over_relations(dependents + heads + scores)
    pmi = np.zeros((len(words), len(words)))
    pmi[np.ix_(known, known)] = joint - over_relations(dependents) - over_relations(heads)
    return np.maximum(pmi, pmi.T)


def _one_hop_relations(model: Embeddings) -> np.ndarray:
    """A model without relations has one slice, 0."""
    paths = listed_names(model.metadata["counts"].get("paths") or "")
    return np.array([at for at, name in enumerate(model.relations) if name not in paths] or [0])
