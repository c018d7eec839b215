"""Selectional preference: how well a model ranks (head, dependent) pairs by plausibility."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import unit
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.rated_pairs import RatedPair
from hilbert_tf.evaluation.result import Result, rank_correlation
from hilbert_tf.io.files import plain_name
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.text.relations import TWIN_LABELS, relation_path
from hilbert_tf.text.vocabulary import Vocabulary

# From the rows of heads and of dependents, to a plausibility for each pair.
Rater = Callable[[np.ndarray, np.ndarray], np.ndarray]


def relation_of(file: str) -> str:
    """dobj_amod_annotation.txt and dobj_amod.tsv both hold the relation dobj_amod."""
    return re.sub("_annotations?$", "", plain_name(file).stem.lower())


def score_preference(
    source: WordVectors | Counts, relation: str, pairs: Sequence[RatedPair]
) -> Result:
    """A typed model is scored by its `plausibility`.

    Other models, and raw counts, are scored by p(dependent | head), and vectors that estimate no
    such probability by their cosine.
    """
    if isinstance(source, Counts):
        words = Vocabulary(source.words, source.options.case)
        rate = _counted(source, relation)
    else:
        words = source.vocabulary
        rate = _modelled(source, relation)
    known = [pair for pair in pairs if pair.first in words and pair.second in words]
    heads = words.rows(pair.first for pair in known)
    dependents = words.rows(pair.second for pair in known)
    ratings = [pair.rating for pair in known]
    predicted = rate(heads, dependents).tolist() if known else []
    return rank_correlation(zip(predicted, ratings, strict=True), len(pairs))


def _modelled(model: WordVectors, relation: str) -> Rater:
    if not (
        isinstance(model, Embeddings)
        and model.gives_pmi
        and model.context_vocabulary is model.vocabulary
    ):
        table = unit(model.word_vectors)
        return lambda heads, dependents: np.sum(table[heads] * table[dependents], axis=1)
    path = _path(model.relations, model.context, relation)
    if model.relations:
        words = np.array(model.words, object)
        name = "_".join(model.relations[hop] for hop in path)
        return lambda heads, dependents: np.asarray(
            model.plausibility(words[dependents].tolist(), words[heads].tolist(), name)
        )
    return lambda heads, dependents: model.conditionals.of_pairs(dependents, heads, path, "focal")


def _counted(counts: Counts, relation: str) -> Rater:
    if counts.own_contexts:
        raise HilbertError("These counts hold no word pairs. Pass typed or dependency --counts.")
    hops = []  # p(dependent | head) as [head, dependent]
    for index in _path(counts.relations, counts.options.context, relation):
        matrix = counts.matrix(counts.relations[index] if counts.relations else None)
        by_head = sparse.csr_array(matrix.T)
        by_head.data /= np.repeat(by_head.sum(axis=1), np.diff(by_head.indptr))
        hops.append(by_head)

    def rate(heads: np.ndarray, dependents: np.ndarray) -> np.ndarray:
        distinct, slot = np.unique(heads, return_inverse=True)
        reached = hops[0][distinct]
        for hop in hops[1:]:
            reached = reached @ hop
        return reached[slot, dependents]

    return rate


def _path(relations: Sequence[str], context: str, relation: str) -> list[int]:
    """The benchmark's relation in either label set. Untyped arcs keep only its number of hops."""
    hops = relation.split("_")
    if not relations:
        return [0, 0] if context == "dependency" and len(hops) == 2 else [0]
    name = "_".join(hop if hop in relations else TWIN_LABELS.get(hop, hop) for hop in hops)
    try:
        return relation_path(relations, name)
    except HilbertError as error:
        raise HilbertError(
            f"A --preference file must be named after its relation, as in dobj.tsv. {error}"
        ) from None
