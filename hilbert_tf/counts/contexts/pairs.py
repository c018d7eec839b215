"""Counts that the user gives: association norms, taxonomies, baskets."""

import array
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.formats.given_pairs import read_pairs
from hilbert_tf.corpus.lexicon import Lexicon
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.lexicons import Words
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.text.vocabulary import by_frequency, check_frequencies

BYTES_A_ROW = 80
MOST_RELATIONS = 1000


def count_pairs(
    corpus: Corpus, options: CountOptions, work: Path, vocabulary: Sequence[str] | None
) -> Counts:
    """The columns share a vocabulary. A word's frequency is the sum of its counts, rounded up."""
    lexicon, labels = Lexicon(options.lowercase), Lexicon(lowercase=True)
    (contexts, focals, kinds), times = _read(corpus, options, lexicon, labels)
    totals = sum(np.bincount(side, times, len(lexicon.types)) for side in (contexts, focals))
    frequency = dict(zip(lexicon.types, np.ceil(totals).astype(np.int64).tolist(), strict=True))
    check_frequencies(max(frequency.values()), 1 if vocabulary else options.min_count)
    common = (word for word, total in frequency.items() if total >= options.min_count)
    ranked = sorted(
        {w: frequency.get(w, 0) for w in vocabulary or common}.items(), key=by_frequency
    )
    ranked = ranked if vocabulary else ranked[: options.vocab_size]
    chosen = Words([word for word, _ in ranked], np.array([total for _, total in ranked]))
    ranks = chosen.ranks(lexicon.types)
    rows, columns = ranks[contexts], ranks[focals]
    kept = (rows >= 0) & (columns >= 0) & (times > 0)
    if left_out := np.count_nonzero(times) - np.count_nonzero(kept):
        logger.warning("Left out %d pairs that have a word outside the vocabulary.", left_out)
    values = times.astype(np.int64) if np.all(times % 1 == 0) else times
    sizes = np.bincount(kinds[kept], times[kept], len(labels.types))
    relations = sorted(np.flatnonzero(sizes), key=lambda kind: (-sizes[kind], labels.types[kind]))
    shards = [
        sparse.csr_array((values[here], (rows[here], columns[here])), (len(ranked),) * 2)
        for here in (kept & (kinds == kind) for kind in relations)
    ]
    names = [labels.types[kind] for kind in relations if kind]
    return Counts(*chosen, shards, dataclasses.replace(options, paths=""), relations=names)


def _read(
    corpus: Corpus, options: CountOptions, lexicon: Lexicon, labels: Lexicon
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
