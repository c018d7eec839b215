"""The trainer of the spectral methods: a truncated SVD of the weighed counts."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.run import Fitted, MemoryNeeds, Run, Trainer
from hilbert_tf.training.spectral.weighings import Strip, Weighing

SOLVER_TABLES = 6  # Lanczos's basis, and the copies that SciPy turns into singular vectors
TOLERANCE = 1e-2  # SciPy squares it
NEGLIGIBLE = 1e-6  # a singular value, over the largest


class SVDTrainer(Trainer[Weighing]):
    """With the matrix U S V', the vectors are V S^p and the covectors U S^(1 - p)."""

    def check(self, run: Run[Weighing]) -> None:
        run.method.check(run.counts)

    def memory_needs(self, run: Run[Weighing]) -> MemoryNeeds:
        table = FLOAT * run.dim * max(run.counts.shards[0].shape)
        return {
            "Count with a lower --vocab_size": run.method.bytes(run.counts),
            "Lower --dim": SOLVER_TABLES * table,
        }

    def fit(self, run: Run[Weighing]) -> Fitted:
        method = run.method
        strips = list(method.strips(run.counts))
        run.counts.release()
        if not any(strip.cells.nnz for strip in strips):
            remedy = "Count more data" if method.log_shift is None else "Lower --shift"
            raise HilbertError(f"No pair has a weight above 0 in {method.estimates}. {remedy}.")
        rows, columns = run.counts.shards[0].shape
        left, values, right = truncated_svd(strips, (rows, columns), run.dim, run.seed, run.cores)
        del strips
        left *= values ** (1 - method.eigenvalue_power)
        arrays = {"covectors": left, "vectors": right * values**method.eigenvalue_power}
        if method.log_shift is not None:  # the bias gives PMI, and the offset takes it off again
            arrays["context_bias"] = np.full(rows, method.log_shift)
            arrays["context_offset"] = np.full((1, rows), -method.log_shift)
            arrays["focal_offset"] = np.zeros((1, columns))
        return Fitted(arrays, curve=[])


def truncated_svd(
    strips: list[Strip], shape: tuple[int, int], dim: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U [rows, dim], S [dim] and V [columns, dim], largest first. Past the rank they are zero."""
    from scipy.sparse import linalg  # slow to import

    rows, columns = shape
    with ThreadPoolExecutor(threads) as pool, progress_bar("Solving", None) as advance:

        def product(x: np.ndarray, transposed: bool) -> np.ndarray:
            """The matrix, or its transpose, times a vector or a block of them."""
            x = np.ascontiguousarray(x, np.float32)

            def term(strip: Strip) -> np.ndarray:
                if strip.mirrored == transposed:
                    return strip.cells @ x
                return strip.cells.T @ x[strip.rows]

            total = np.zeros((columns if transposed else rows, *x.shape[1:]), np.float32)
            # The terms of a block of vectors are large, so only one is made at a time.
            terms = pool.map(term, strips) if x.ndim == 1 else map(term, strips)
            for strip, found in zip(strips, terms, strict=True):
                if strip.mirrored == transposed:
                    total[strip.rows] += found
                else:
                    total += found
            advance()
            return total

        times = functools.partial(product, transposed=False)
        transpose_times = functools.partial(product, transposed=True)
        if min(shape) <= 2 * dim:  # too small for the sparse solver
            dense = times(np.eye(columns)) if columns < rows else transpose_times(np.eye(rows)).T
            left, values, right = np.linalg.svd(dense, full_matrices=False)
        else:
            matrix = linalg.LinearOperator(
                shape,
                matvec=times,
                rmatvec=transpose_times,
                matmat=times,
                rmatmat=transpose_times,
                dtype=np.float32,
            )
            start = np.random.default_rng(seed).normal(size=min(shape)).astype(np.float32)
            left, values, right = linalg.svds(matrix, dim, tol=TOLERANCE, v0=start)

    largest = np.argsort(-values)[:dim]
    kept = largest[values[largest] > NEGLIGIBLE * values.max()]
    padding = (0, dim - len(kept))
    left = np.pad(left[:, kept], ((0, 0), padding))
    right = np.pad(right.T[:, kept], ((0, 0), padding))
    return left, np.pad(values[kept], padding), right
