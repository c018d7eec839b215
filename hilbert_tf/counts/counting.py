"""From a corpus to its counts."""

from collections.abc import Callable
from typing import Any

from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.arcs import count_arcs
from hilbert_tf.counts.labelled import count_labelled
from hilbert_tf.counts.options import WINDOW_CONTEXTS, CountOptions
from hilbert_tf.counts.table import Counts
from hilbert_tf.counts.window import count_windows
from hilbert_tf.errors import HilbertError

COUNTERS: dict[str, Callable[[Corpus, CountOptions], Counts]] = {
    **dict.fromkeys(WINDOW_CONTEXTS, count_windows),
    "dependency": count_arcs,
    "typed": count_arcs,
    "labelled": count_labelled,
}


def count(corpus: Corpus, **options: Any) -> Counts:
    """Counts how often each context word occurs with each focal word.

    Args:
        corpus: A path, folder, glob or "tfds:NAME"; a list of them; or any iterable, one-shot too,
            of strings (lines of text), of token lists or of spaCy Docs.
        **options: The fields of `CountOptions`, which are the flags of `hilbert count`.
    """
    settings = CountOptions(**options)
    counts = COUNTERS[settings.context](corpus, settings)
    if not any(shard.nnz for shard in counts.shards):
        raise HilbertError(
            "No two words of the vocabulary occur together on a line. Give text with a sentence "
            "or more a line, lower --min_count, or pass --subsample=0."
        )
    return counts
