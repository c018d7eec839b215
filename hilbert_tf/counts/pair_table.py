"""A table of given pairs, read into memory."""

import array
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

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


class _Columns(NamedTuple):
    sides: np.ndarray  # [2, rows]: the ids of the context and of the focal word
    kinds: np.ndarray  # [rows]: the id of the relation; 0 for none
    times: np.ndarray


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
        sides, kinds, times = _read(corpus, options, lexicon, labels)
        totals = np.ceil(sum(np.bincount(side, times, len(lexicon.types)) for side in sides))
        frequency = dict(zip(lexicon.types, totals.astype(np.int64).tolist(), strict=True))
        frequency[""] = 0  # of names that cannot be seen
        check_frequencies(max(frequency.values()), 1 if vocabulary else options.min_count)
        common = (word for word, total in frequency.items() if total >= options.min_count)
        wanted = {word: frequency.get(word, 0) for word in vocabulary or common}
        self.words, self.frequencies = ranked(wanted, None if vocabulary else options.vocab_size)
        ranks = ranks_of(lexicon.types, self.words)[sides]
        kept = (ranks >= 0).all(axis=0) & (times > 0)
        left_out = np.count_nonzero(times) - np.count_nonzero(kept)
        if left_out:
            logger.warning("Left out %d pairs that have a word outside the vocabulary.", left_out)
        self.times = (times.astype(np.int64) if np.all(times % 1 == 0) else times)[kept]
        self._ranks = ranks[:, kept]
        self.kinds = kinds[kept]
        self.labels = labels.types
        self.options = options

    def matrix(self, chosen: np.ndarray) -> sparse.csr_array:
        """The sum of the pairs that a mask picks out."""
        cells = self.times[chosen], tuple(self._ranks[:, chosen])
        return sparse.csr_array(cells, (len(self.words),) * 2)


def _read(corpus: Corpus, options: TokenOptions, lexicon: Lexicon, labels: Lexicon) -> _Columns:
    sides = array.array("i")
    kinds = array.array("i")
    times = array.array("d")
    most = options.spare_bytes // BYTES_A_ROW
    for pair in read_pairs(corpus, options):
        kind = labels[pair.relation]
        sides.extend((lexicon[pair.context], lexicon[pair.focal]))
        kinds.append(kind)
        times.append(pair.times)
        if bool(kind) != bool(kinds[0]):
            raise HilbertError(
                f"{pair.place} has {'a' if kind else 'no'} relation, unlike the first pair. "
                "Give every row one, or none."
            )
        if kind > MOST_RELATIONS:
            raise HilbertError(
                f"{pair.place} brings the relations past {MOST_RELATIONS:,}, which is the limit. "
                "Check that the fourth column is a relation."
            )
        if len(times) > most:
            raise HilbertError(
                f"Given pairs are held in memory, and those up to {pair.place} fill "
                f"{size_text(options.spare_bytes)}. Raise --memory, or merge repeated pairs."
            )
    return _Columns(
        sides=np.array(sides, np.int32).reshape(-1, 2).T,
        kinds=np.array(kinds, np.int32),
        times=np.array(times),
    )
