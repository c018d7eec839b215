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
    found = list(map(model.vocabulary.find, words))
    known = [at for at, row in enumerate(found) if row is not None]
    rows, tables = np.array([found[at] for at in known], int), model.tables
    paths = listed_names(model.metadata["counts"].get("paths") or "")
    hops = np.array([at for at, name in enumerate(model.relations) if name not in paths] or [0])
    shares = np.zeros(1) if tables.relation_log_prior is None else tables.relation_log_prior[hops]
    shares = shares[:, None, None] - np.logaddexp.reduce(shares)
    context = tables.context_log_prior[np.ix_(hops, rows)][:, :, None]
    focal = tables.focal_log_prior[np.ix_(hops, rows)][:, None, :]
    scores = np.stack([model.tile_scores(rows, rows, hop) for hop in hops])
    joint, dependent, head = (
        np.logaddexp.reduce(shares + part) for part in (context + focal + scores, context, focal)
    )
    pmi = np.zeros((len(words), len(words)))
    pmi[np.ix_(known, known)] = joint - dependent - head
    return np.maximum(pmi, pmi.T)
