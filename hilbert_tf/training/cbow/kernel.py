"""CBOW's descent. Importing this imports numba."""

import numpy as np

from hilbert_tf.runtime.kernels import compiled, prefetch

CERTAIN = 20  # log odds


@compiled(fastmath=True, error_model="numpy")
def descend(
    covectors: np.ndarray,
    vectors: np.ndarray,
    words: np.ndarray,
    spans: np.ndarray,
    noise: np.ndarray,
    rate: np.float32,
) -> tuple[float, int]:
    """One step of gradient descent for each word in turn, in place.

    With h the mean covector of its contexts, a word's loss is
    -ln sigmoid(h . vector) - the sum over noise words of ln sigmoid(-h . their vector).

    Args:
        words: Ranks, [n].
        spans: Word t's contexts are words[spans[t, 0] : spans[t, 1]], but for itself.
        noise: Ranks, [n, negatives].

    Returns:
        The sum of the losses, and their number.
    """
    dim = vectors.shape[1]
    one = np.float32(1)
    mean = np.empty(dim, np.float32)  # h
    pull = np.empty(dim, np.float32)  # the step that h should take
    loss = 0.0
    seen = 0
    for t in range(len(words)):
        first, last = spans[t, 0], spans[t, 1]
        if last - first < 2:
            continue
        prefetch(vectors, words[t])
        prefetch(covectors, words[min(last, len(words) - 1)])
        share = one / np.float32(last - first - 1)
        chance = 1.0  # of telling the word and all its noise words rightly
        for d in range(dim):
            mean[d] = pull[d] = 0
        for at in range(first, last):
            if at != t:
                row = np.uint64(words[at])
                for d in range(dim):
                    mean[d] += share * covectors[row, d]
        for k in range(noise.shape[1] + 1):
            is_seen = k == noise.shape[1]
            row = np.uint64(words[t] if is_seen else noise[t, k])
            if not is_seen and row == words[t]:
                continue
            score = np.float32(0)
            for d in range(dim):
                score += mean[d] * vectors[row, d]
            sign = one if is_seen else -one
            right = one / (one + np.exp(np.float32(np.minimum(-sign * score, CERTAIN))))
            chance = max(chance * right, 1e-200)
            slope = rate * sign * (one - right)
            for d in range(dim):
                pull[d] += slope * vectors[row, d]
                vectors[row, d] += slope * mean[d]
        for at in range(first, last):
            if at != t:
                row = np.uint64(words[at])
                for d in range(dim):
                    covectors[row, d] += share * pull[d]
        loss -= np.log(chance)
        seen += 1
    return loss, seen
