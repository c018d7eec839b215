"""The compiled steps of training Gaussians.

A point is [mean, variance], as in `model.geometry`, which has the energies' formulas.
`inner` is a variance of the context, and `outer` one of the focal word.
"""

import numpy as np

from hilbert_tf.runtime.kernels import compiled

LONGEST_MEAN = 2.0
LEAST_VARIANCE = 0.2
MOST_VARIANCE = 5.0
VARIANCE_RATE = 0.1  # of the means' learning rate
_FACTORS_A_LOGARITHM = 16  # their product stays within float32

_HALF = np.float32(0.5)
_ONE = np.float32(1)


@compiled(fastmath=True, error_model="numpy")
def energy(context: np.ndarray, focal: np.ndarray, is_kl: bool) -> float:
    """Without its constant term."""
    dim = len(focal) // 2
    total = np.float32(0)
    for first in range(0, dim, _FACTORS_A_LOGARITHM):
        product = _ONE
        for at in range(np.uint64(first), np.uint64(min(dim, first + _FACTORS_A_LOGARITHM))):
            gap = context[at] - focal[at]
            inner = context[np.uint64(dim) + at]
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
        gap = context[at] - focal[at]
        inner = context[dim + at]
        outer = focal[dim + at]
        precision = _ONE / (outer if is_kl else inner + outer)
        of_context[at] = -gap * precision
        of_focal[at] = gap * precision
        if is_kl:
            of_context[dim + at] = _HALF * (_ONE - inner * precision)
            of_focal[dim + at] = _HALF * ((inner + gap * gap) * precision - _ONE)
        else:
            slope = _HALF * (gap * gap * precision - _ONE) * precision
            of_context[dim + at] = slope * inner
            of_focal[dim + at] = slope * outer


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
    of_near = np.empty(points.shape[2], np.float32)
    of_far = np.empty_like(of_near)
    of_focal = np.empty_like(of_near)
    of_focal_by_far = np.empty_like(of_near)
    total = 0.0
    for at in range(len(pairs)):
        seen, word = pairs[at, 0], pairs[at, 1]
        other = noise[at]
        near = points[0, seen]
        far = points[0, other]
        focal = points[-1, word]
        loss = margin - energy(near, focal, is_kl) + energy(far, focal, is_kl)
        if loss > 0 and seen != other:
            total += loss
            energy_gradients(near, focal, is_kl, of_near, of_focal)
            energy_gradients(far, focal, is_kl, of_far, of_focal_by_far)
            for place in range(len(focal)):
                of_focal[place] -= of_focal_by_far[place]
            _ascend(near, squares[0, seen], of_near, rate)
            _ascend(far, squares[0, other], of_far, -rate)
            _ascend(focal, squares[-1, word], of_focal, rate)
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
