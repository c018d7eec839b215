"""A table of given pairs, read into memory."""

import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.formats.given_pairs import read_pairs
from hilbert_tf.corpus.lexicon import Lexicon
from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.contexts.context import Context
from hilbert_tf.counts.lexicons import ranked, ranks_of
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.text.vocabulary import check_frequencies

BYTES_A_ROW = 80
MOST_RELATIONS = 1000


class PairTable:
    """The columns share a vocabulary. A word's frequency is the sum of its counts, rounded up.

    Attributes:
        times: The count of each pair of words of the vocabulary.
        kinds: Each pair's relation, as an index into `labels`; 0 for none.
    """

    def __init__(
        self,
        corpus: Corpus,
        context: Context,
        options: TokenOptions,
        work: Path,
        vocabulary: Sequence[str] | None,
    ) -> None:
        lexicon = Lexicon(options.case, options.token_rules)
        labels = Lexicon(lowercase=True)
        ids, times = _read(corpus, options, lexicon, labels)
        totals = np.ceil(sum(np.bincount(side, times, len(lexicon.types)) for side in ids[:2]))
        frequency = dict(zip(lexicon.types, totals.astype(np.int64).tolist(), strict=True))
        frequency[""] = 0  # of names that cannot be seen
        check_frequencies(max(frequency.values()), 1 if vocabulary else options.min_count)
        common = (word for word, total in frequency.items() if total >= options.min_count)
        wanted = {word: frequency.get(word, 0) for word in vocabulary or common}
        self.words, self.frequencies = ranked(wanted, None if vocabulary else options.vocab_size)
        ranks = ranks_of(lexicon.types, self.words)[ids[:2]]
        kept = (ranks >= 0).all(axis=0) & (times > 0)
        if left_out := np.count_nonzero(times) - np.count_nonzero(kept):
            logger.warning("Left out %d pairs that have a word outside the vocabulary.", left_out)
        self.times = (times.astype(np.int64) if np.all(times % 1 == 0) else times)[kept]
        self._ranks, self.kinds, self.labels = ranks[:, kept], ids[2, kept], labels.types
        self.options = options

    def matrix(self, chosen: np.ndarray) -> sparse.csr_array:
        """The sum of the pairs that a mask picks out."""
        cells = self.times[chosen], tuple(self._ranks[:, chosen])
        return sparse.csr_array(cells, (len(self.words),) * 2)


def _read(
    corpus: Corpus, options: TokenOptions, lexicon: Lexicon, labels: Lexicon
) -> tuple[np.ndarray, np.ndarray]:
    """[3, rows] ids of context, focal word and relation, and [rows] counts."""
    ids, times, most = array.array("i"), array.array("d"), options.spare_bytes // BYTES_A_ROW
    for pair in read_pairs(corpus, options):
        ids.extend((lexicon[pair.context], lexicon[pair.focal], labels[pair.relation]))
        times.append(pair.times)
        if bool(ids[-1]) != bool(ids[2]):
            raise HilbertError(
                f"{pair.place} has {'a' if ids[-1] else 'no'} relation, unlike the first pair. "
                "Give every row one, or none."
            )
        if ids[-1] > MOST_RELATIONS:
            raise HilbertError(
                f"{pair.place} brings the relations past {MOST_RELATIONS:,}, which is the limit. "
                "Check that the fourth column is a relation."
            )
        if len(times) > most:
            raise HilbertError(
                f"Given pairs are held in memory, and those up to {pair.place} fill "
                f"{size_text(options.spare_bytes)}. Raise --memory, or merge repeated pairs."
            )
    return np.array(ids, np.int32).reshape(-1, 3).T, np.array(times)
