"""Methods that weigh each cell of the counts, and take a truncated SVD of the result."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from hilbert_tf.counts.cells import row_strip
from hilbert_tf.counts.spill import strip_bounds
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.plan import Fitted, Plan
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.spectral.activation import activation_ppmi
from hilbert_tf.training.target import Target

STRIP_CELLS = 1 << 22
TOLERANCE = 1e-2  # SciPy squares it

# From the counts, rows and columns of some cells, to their values.
Weigh = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Strip(NamedTuple):
    """Some rows of a matrix or, if `mirrored`, of its transpose. The matrix is their sum."""

    rows: slice
    cells: sparse.csr_array
    mirrored: bool = False


def ppmi(counts: Counts, recipe: Recipe) -> Weigh:
    """max(0, PMI - ln k), with smoothed contexts (Levy, Goldberg and Dagan 2015)."""
    target = Target.of(counts, 1, smoothing=recipe.context_smoothing)
    context, focal = target.context.prior[0] * counts.total * recipe.shift, target.focal.prior[0]
    return lambda count, i, j: np.maximum(0, np.log(count / (context[i] * focal[j])))


def tf_idf(counts: Counts, recipe: Recipe) -> Weigh:
    """ln(1 + count) * ln(1 + documents / documents with the word)."""
    shard = counts.shards[0]
    holders = np.bincount(shard.indices, minlength=shard.shape[1])
    rarity = np.log1p(np.count_nonzero(np.diff(shard.indptr)) / np.maximum(holders, 1))
    return lambda count, i, j: np.log1p(count) * rarity[j]


def correlation(counts: Counts, recipe: Recipe) -> Weigh:
    """The scaling of CCA, after a square root of every count (Stratos, Collins and Hsu 2015)."""
    context, focal = counts.margins[0][0] ** recipe.context_smoothing, counts.margins[1][0]
    return lambda count, i, j: np.sqrt(count / np.sqrt(context[i] * focal[j]))


WEIGHINGS = {"ppmi-svd": ppmi, "lsa": tf_idf, "cca": correlation}


def factorise(plan: Plan, work_dir: PathLike | None = None) -> Fitted:
    """With the matrix U S V', the vectors are V S^p and the covectors U S^(1 - p)."""
    counts, recipe = plan.counts, plan.recipe
    if recipe.objective in WEIGHINGS:
        strips = list(weighed(counts, WEIGHINGS[recipe.objective](counts, recipe)))
    else:
        matrix = activation_ppmi(counts, recipe.decay)
        bounds = strip_bounds(matrix.indptr, STRIP_CELLS)
        strips = [Strip(slice(*rows), row_strip(matrix, *rows)) for rows in bounds]
    if not any(strip.cells.nnz for strip in strips):
        remedy = "Lower --shift" if "shift" in recipe.method.options else "Count more data"
        raise HilbertError(f"No pair has a weight above 0 in {recipe.objective}. {remedy}.")
    shape = counts.shards[0].shape
    left, values, right = truncated_svd(
        strips, shape, recipe.dim, recipe.seed, counts.options.cores
    )
    del strips
    left *= values ** (1 - recipe.eigenvalue_power)
    arrays = {"covectors": left, "vectors": right * values**recipe.eigenvalue_power}
    if recipe.method.gives_pmi:
        shift = np.full(shape[0], np.log(recipe.shift))
        arrays |= {"context_bias": shift, "context_offset": -shift[None]}
        arrays["focal_offset"] = np.zeros((1, shape[1]))
    return Fitted(arrays, [])


def weighed(counts: Counts, weigh: Weigh) -> Iterator[Strip]:
    """A stored triangle gives two strips for each of its own, and is never transposed."""
    shard = counts.shards[0]
    for first, last in strip_bounds(shard.indptr, STRIP_CELLS):
        strip = row_strip(shard, first, last)
        rows, columns = np.repeat(np.arange(first, last), np.diff(strip.indptr)), strip.indices
        count = strip.data / counts.denominator
        sides = [weigh(count, rows, columns)]
        if counts.triangular:
            sides.append(weigh(count, columns, rows) * (rows != columns))
        for mirrored, values in enumerate(sides):
            parts = values.astype(np.float32), columns.copy(), strip.indptr.copy()
            cells = sparse.csr_array(parts, strip.shape)
            cells.eliminate_zeros()
            yield Strip(slice(first, last), cells, bool(mirrored))


def truncated_svd(
    strips: list[Strip], shape: tuple[int, int], dim: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U [rows, dim], S [dim] and V [columns, dim], largest first. Past the rank they are zero."""
    with ThreadPoolExecutor(threads) as pool, progress_bar("Solving", None) as advance:

        def product(x: np.ndarray, flipped: bool) -> np.ndarray:
            x = np.ascontiguousarray(x, np.float32)

            def part(strip: Strip) -> np.ndarray:
                across = strip.mirrored != flipped
                return strip.cells.T @ x[strip.rows] if across else strip.cells @ x

            total = np.zeros((shape[flipped], *x.shape[1:]), np.float32)
            # The parts of a block of vectors are large, so only one is made at a time.
            parts = pool.map(part, strips) if x.ndim == 1 else map(part, strips)
            for strip, found in zip(strips, parts, strict=True):
                total[slice(None) if strip.mirrored != flipped else strip.rows] += found
            advance()
            return total

        forth, back = (lambda x: product(x, False)), (lambda x: product(x, True))
        matrix = linalg.LinearOperator(shape, forth, back, forth, np.float32, back)
        if min(shape) <= 2 * dim:  # too small for the sparse solver
            dense = forth(np.eye(shape[1])) if shape[1] < shape[0] else back(np.eye(shape[0])).T
            left, values, right = np.linalg.svd(dense, full_matrices=False)
        else:
            start = np.random.default_rng(seed).normal(size=min(shape)).astype(np.float32)
            left, values, right = linalg.svds(matrix, dim, tol=TOLERANCE, v0=start)
    kept = [at for at in np.argsort(-values)[:dim] if values[at] > 1e-6 * values.max()]
    padding = (0, dim - len(kept))
    left, right = (np.pad(side[:, kept], ((0, 0), padding)) for side in (left, right.T))
    return left, np.pad(values[kept], padding), right
