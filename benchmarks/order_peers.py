"""What one could do without word order: counts of neighbours, and gensim."""

from collections.abc import Sequence

import numpy as np
from gensim.models import Word2Vec
from scipy import sparse

from hilbert_tf.counts.codes import EDGE, FIRST_WORD, REACH

DISCOUNT = 0.75
WINDOW = 5
DECAY = 0.7  # of an item's weight, for each later one in its history


class Bigrams:
    """Interpolated Kneser-Ney over codes, so it knows unknown words and the edges of lines.

    Args:
        counts: [later, earlier].
    """

    def __init__(self, counts: sparse.csr_array) -> None:
        by_later = sparse.csr_array(counts, dtype=np.float64)
        totals = np.maximum(by_later.sum(axis=0), 1)
        followers = np.bincount(by_later.indices, minlength=len(totals))
        forerunners = np.maximum(np.diff(by_later.indptr), 0.5)
        self._spare = DISCOUNT * np.maximum(followers, 1) / totals
        self._continuation = forerunners / forerunners.sum()
        by_later.data = np.maximum(by_later.data - DISCOUNT, 0) / totals[by_later.indices]
        self._by_later = by_later
        self._by_earlier = sparse.csr_array(by_later.T)

    def log_prob(self, codes: Sequence[int]) -> float:
        """Of a whole line."""
        line = np.array([EDGE, *codes, EDGE])
        later = line[1:]
        earlier = line[:-1]
        chances = self._by_later[later, earlier] + self._spare[earlier] * self._continuation[later]
        return float(np.log(chances).sum())

    def logits(self, passage: np.ndarray) -> np.ndarray:
        """ln p(w | the word before) + ln p(the word after | w), for each word."""
        before = passage[REACH - 1]
        after = passage[REACH + 1]
        into = self._by_earlier[[before]].toarray()[0] + self._spare[before] * self._continuation
        out_of = self._by_later[[after]].toarray()[0] + self._spare * self._continuation[after]
        return np.log(into * out_of)[FIRST_WORD:]


class Cbow:
    """gensim's CBOW, with the words of our vocabulary, and its rows in their order."""

    def __init__(self, lines: list[list[str]], words: list[str], workers: int) -> None:
        known = set(words)
        kept = [[word for word in line if word in known] for line in lines]
        peer = Word2Vec(
            kept, vector_size=300, window=WINDOW, sample=1e-4, min_count=1, workers=workers
        )
        rows = [peer.wv.key_to_index[word] for word in words]
        self._inputs = peer.wv.vectors[rows]
        self._outputs = peer.syn1neg[rows]

        # `logits` is `predict_output_word` for many blanks at once.
        passage = np.arange(2 * REACH + 1) + FIRST_WORD + 100
        near = np.delete(passage[REACH - WINDOW : REACH + WINDOW + 1], WINDOW) - FIRST_WORD
        ((best, _),) = peer.predict_output_word([words[row] for row in near], topn=1)
        assert best == words[self.logits(passage[None], len(words)).argmax()]

    def logits(self, passages: np.ndarray, among: int) -> np.ndarray:
        """[blanks, among], from the mean vector of the known words in each window."""
        near = np.delete(passages[:, REACH - WINDOW : REACH + WINDOW + 1], WINDOW, axis=1)
        is_known = near >= FIRST_WORD
        shares = np.float32(is_known / is_known.sum(axis=1, keepdims=True).clip(min=1))
        means = np.einsum("bp,bpd->bd", shares, self._inputs[(near - FIRST_WORD).clip(min=0)])
        return means @ self._outputs[:among].T


def following_counts(histories: list[list[int]], items: int) -> sparse.csr_array:
    """[item, later item] within the window, a nearer one counting more."""
    earlier = []
    later = []
    weights = []
    for history in histories:
        for distance in range(1, min(WINDOW + 1, len(history))):
            earlier += history[:-distance]
            later += history[distance:]
            weights += [1 - (distance - 1) / WINDOW] * (len(history) - distance)
    values = np.array(weights, np.float32)
    return sparse.csr_array((values, (earlier, later)), shape=(items, items))


def item2vec(histories: list[list[int]], items: int, workers: int) -> np.ndarray:
    """Unit vectors from gensim's skip-gram, and zeros for an item that no history has."""
    peer = Word2Vec(
        histories, vector_size=64, window=WINDOW, sg=1, epochs=20, min_count=1, workers=workers
    )
    vectors = np.zeros((items, peer.vector_size), np.float32)
    vectors[peer.wv.index_to_key] = peer.wv.get_normed_vectors()
    return vectors


def history_weights(histories: list[list[int]], items: int, decay: float) -> sparse.csr_array:
    """[histories, items], where the last item counts 1. With no decay, it alone counts."""
    weights = np.concatenate([decay ** np.arange(len(each))[::-1] for each in histories])
    starts = np.cumsum([0, *map(len, histories)])
    cells = np.float32(weights), np.concatenate(histories), starts
    return sparse.csr_array(cells, shape=(len(histories), items))
