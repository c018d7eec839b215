"""The trainer of the spectral methods: a truncated SVD of the weighed counts."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.run import Fitted, MemoryNeeds, Run, Trainer
from hilbert_tf.training.spectral.weighings import Strip, Weighing

TOLERANCE = 1e-2  # SciPy squares it


class SVDTrainer(Trainer[Weighing]):
    """With the matrix U S V', the vectors are V S^p and the covectors U S^(1 - p)."""

    def memory_needs(self, run: Run[Weighing]) -> MemoryNeeds:
        return {"Count with a lower --vocab_size": run.method.bytes(run.counts)}

    def fit(self, run: Run[Weighing]) -> Fitted:
        method, shape = run.method, run.counts.shards[0].shape
        strips, shift = list(method.strips(run.counts)), getattr(method, "shift", None)
        if not any(strip.cells.nnz for strip in strips):
            remedy = "Lower --shift" if shift else "Count more data"
            raise HilbertError(f"No pair has a weight above 0 in {method.estimates}. {remedy}.")
        cores = run.counts.options.cores
        left, values, right = truncated_svd(strips, shape, run.dim, run.seed, cores)
        del strips
        left *= values ** (1 - method.eigenvalue_power)
        arrays = {"covectors": left, "vectors": right * values**method.eigenvalue_power}
        if shift:
            bias = np.full(shape[0], np.log(shift))
            arrays |= {"context_bias": bias, "context_offset": -bias[None]}
            arrays["focal_offset"] = np.zeros((1, shape[1]))
        return Fitted(arrays, [])


def truncated_svd(
    strips: list[Strip], shape: tuple[int, int], dim: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U [rows, dim], S [dim] and V [columns, dim], largest first. Past the rank they are zero."""
    from scipy.sparse import linalg  # slow to import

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
