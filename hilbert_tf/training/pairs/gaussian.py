"""The compiled steps of training Gaussians.

A point is [mean, variance], as in `model.geometry`, which has the energies' formulas.
"""

import numpy as np

from hilbert_tf.runtime.kernels import compiled

LONGEST_MEAN = 2.0
LEAST_VARIANCE, MOST_VARIANCE = 0.2, 5.0
VARIANCE_RATE = 0.1  # of the means' learning rate
_FACTORS_A_LOGARITHM = 16  # their product stays within float32

_HALF, _ONE = np.float32(0.5), np.float32(1)


@compiled(fastmath=True, error_model="numpy")
def energy(context: np.ndarray, focal: np.ndarray, is_kl: bool) -> float:
    """Without its constant term."""
    dim, total = len(focal) // 2, np.float32(0)
    for first in range(0, dim, _FACTORS_A_LOGARITHM):
        product = _ONE
        for at in range(np.uint64(first), np.uint64(min(dim, first + _FACTORS_A_LOGARITHM))):
            gap, inner = context[at] - focal[at], context[np.uint64(dim) + at]
            outer = focal[np.uint64(dim) + at]
            if is_kl:
                total += (inner + gap * gap) / outer
                product *= outer / inner
            else:
                total += gap * gap / (inner + outer)
                product *= inner + outer
        total += np.log(product)
    return float(-_HALF * total)


@compiled(fastmath=True, error_model="numpy")
def energy_gradients(
    context: np.ndarray,
    focal: np.ndarray,
    is_kl: bool,
    of_context: np.ndarray,
    of_focal: np.ndarray,
) -> None:
    """Fills in the derivatives by each mean and by the logarithm of each variance."""
    dim = np.uint64(len(focal) // 2)
    for at in range(dim):
        gap, inner, outer = context[at] - focal[at], context[dim + at], focal[dim + at]
        precision = _ONE / (outer if is_kl else inner + outer)
        of_context[at], of_focal[at] = -gap * precision, gap * precision
        if is_kl:
            of_context[dim + at] = _HALF * (_ONE - inner * precision)
            of_focal[dim + at] = _HALF * ((inner + gap * gap) * precision - _ONE)
        else:
            slope = _HALF * (gap * gap * precision - _ONE) * precision
            of_context[dim + at], of_focal[dim + at] = slope * inner, slope * outer


@compiled(fastmath=True, error_model="numpy")
def learn(
    points: np.ndarray,
    squares: np.ndarray,
    pairs: np.ndarray,
    noise: np.ndarray,
    is_kl: bool,
    margin: float,
    rate: float,
) -> float:
    """Descends max(0, margin - E(seen context, word) + E(noise context, word))."""
    slopes, total = np.empty((4, points.shape[2]), np.float32), 0.0
    for at in range(len(pairs)):
        seen, word, other = pairs[at, 0], pairs[at, 1], noise[at]
        near, far, focal = points[0, seen], points[0, other], points[-1, word]
        loss = margin - energy(near, focal, is_kl) + energy(far, focal, is_kl)
        if loss > 0 and seen != other:
            total += loss
            energy_gradients(near, focal, is_kl, slopes[0], slopes[1])
            energy_gradients(far, focal, is_kl, slopes[2], slopes[3])
            for place in range(len(focal)):
                slopes[1, place] -= slopes[3, place]
            _ascend(near, squares[0, seen], slopes[0], rate)
            _ascend(far, squares[0, other], slopes[2], -rate)
            _ascend(focal, squares[-1, word], slopes[1], rate)
    return total / max(len(pairs), 1)


@compiled(fastmath=True, error_model="numpy")
def _ascend(point: np.ndarray, squares: np.ndarray, slope: np.ndarray, rate: float) -> None:
    """AdaGrad, with one sum of squares for the mean and one for the variance, within bounds."""
    dim = np.uint64(len(point) // 2)
    of_mean = of_variance = length = np.float32(0)
    for at in range(dim):
        of_mean += slope[at] ** 2
        of_variance += slope[dim + at] ** 2
    squares[0] += of_mean / dim
    squares[1] += of_variance / dim
    mean_rate = np.float32(rate / np.sqrt(squares[0]))
    variance_rate = np.float32(VARIANCE_RATE * rate / np.sqrt(squares[1]))
    for at in range(dim):
        point[at] += mean_rate * slope[at]
        length += point[at] ** 2
        variance = point[dim + at] * (_ONE + variance_rate * slope[dim + at])
        point[dim + at] = min(max(variance, np.float32(LEAST_VARIANCE)), np.float32(MOST_VARIANCE))
    if length > LONGEST_MEAN**2:
        shrink = np.float32(LONGEST_MEAN / np.sqrt(length))
        for at in range(dim):
            point[at] *= shrink
