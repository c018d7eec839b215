"""The default word vector: one vector a word, made from the trained tables for similarity."""

from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.word_vectors import unit
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.spelling import Spelling

COVECTOR_SHARE = 0.25
WORDS_A_DIMENSION = 10  # with fewer words, the spectrum is too rough to be evened out


def word_tables(
    vectors: np.ndarray, covectors: np.ndarray, counts: Counts, recipe: Recipe
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays of `Tables` that define the word vector, and the metadata that describes it."""
    if "whitening" not in recipe.method.options:  # a point of a geometry means what it is
        return {"word_centre": np.zeros(recipe.dim)}, {"formula": "vector", "covector_share": 0.0}
    # Where the counts are asymmetric, a word's covector and vector describe different roles.
    alike = counts.triangular and (recipe.model, recipe.method.trainer) == ("dual", "tiles")
    share = COVECTOR_SHARE if alike else 0.0
    table = vectors + share * covectors if share else vectors.copy()
    arrays = {"word_centre": table.mean(axis=0)}
    table -= arrays["word_centre"]
    formula = "vector + covector_share * covector - word_centre"

    whitening = recipe.whitening if len(table) >= WORDS_A_DIMENSION * recipe.dim else 0.0
    if whitening:
        table = arrays["word_vectors"] = whitened(table, whitening)
        formula += ", whitened"
    spelling = 0.0
    if recipe.spelling or recipe.subwords:
        spelling, subwords = _add_spelling(table, counts, recipe)
        arrays |= {"subword_vectors": subwords} if subwords is not None else {}
    if spelling:
        arrays["word_vectors"] = table
        formula += ", plus what its spelling predicts"
    made = {"covector_share": share, "whitening": whitening, "spelling": spelling}
    return arrays, {"formula": formula, **made}


def whitened(table: np.ndarray, amount: float) -> np.ndarray:
    """Each singular value to the power 1 - `amount`, with the axes and the overall size kept."""
    variances, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    variances = np.maximum(variances, 1e-9 * variances.max() + 1e-30)
    scales = variances ** (-amount / 2)
    scales *= np.sqrt(variances.sum() / (variances * scales**2).sum())
    return table @ ((axes * scales) @ axes.T).astype(np.float32)


def _add_spelling(
    table: np.ndarray, counts: Counts, recipe: Recipe
) -> tuple[float, np.ndarray | None]:
    """Changes `table`. Returns the weight that spelling got and, if wanted, the n-grams' rows."""
    spelling = Spelling(counts.words, recipe.subword_buckets, counts.options.lowercase)
    lengths, directions = np.linalg.norm(table, axis=1, keepdims=True), unit(table)
    weight = recipe.spelling if recipe.spelling and spelling.predicts(directions) else 0.0
    if not (weight or recipe.subwords):
        return 0.0, None
    shape = recipe.subword_buckets, table.shape[1]
    subwords = np.empty(shape, np.float32) if recipe.subwords else None
    predicted = spelling.fit(directions, counts.options.cores, subwords)
    if weight:
        directions += weight * predicted
        np.multiply(unit(directions), lengths, out=table)
    if subwords is not None:
        subwords *= lengths.mean() / max(np.linalg.norm(predicted, axis=1).mean(), 1e-12)
    return weight, subwords
