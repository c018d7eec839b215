"""From a corpus to its counts."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.contexts.arcs import count_arcs
from hilbert_tf.counts.contexts.documents import count_documents
from hilbert_tf.counts.contexts.labelled import count_labelled
from hilbert_tf.counts.contexts.pairs import count_pairs
from hilbert_tf.counts.contexts.window import count_windows
from hilbert_tf.counts.options import WINDOW_CONTEXTS, CountOptions
from hilbert_tf.counts.table import Counts, load_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.text.vocabulary import normalise

COUNTERS: dict[str, Callable[[Corpus, CountOptions, Path, Sequence[str] | None], Counts]] = {
    **dict.fromkeys(WINDOW_CONTEXTS, count_windows),
    "dependency": count_arcs,
    "typed": count_arcs,
    "labelled": count_labelled,
    "document": count_documents,
    "pairs": count_pairs,
}


def count(
    corpus: Corpus,
    *,
    vocabulary: Counts | PathLike | Iterable[str] | None = None,
    work_dir: PathLike | None = None,
    **options: Any,
) -> Counts:
    """Counts how often each context word occurs with each focal word.

    Args:
        corpus: A path, folder, glob or "tfds:NAME"; a list of them; or any iterable, one-shot too,
            of strings (lines of text), of token lists or of spaCy Docs; or, for
            `context="pairs"`, of tuples.
        vocabulary: Words to count, in place of the most frequent; or counts, or their folder,
            whose words to count, so that the two can be added.
        work_dir: A folder for the shards, which are left there for another call to go on from.
            Default: a temporary one. The workers of a cluster must see it too.
        **options: The fields of `CountOptions`, which are the flags of `hilbert count`.
    """
    settings = CountOptions(**options)
    words = None if vocabulary is None else _given_words(vocabulary, settings.lowercase)
    with contextlib.ExitStack() as stack:
        # Large counts stay mapped from the folder, and outlast its deletion.
        work_dir = work_dir or stack.enter_context(
            tempfile.TemporaryDirectory(prefix="hilbert-", ignore_cleanup_errors=True)
        )
        work = Path(work_dir).expanduser().resolve()
        work.mkdir(parents=True, exist_ok=True)
        counts = COUNTERS[settings.context](corpus, settings, work, words)
    if not any(shard.nnz for shard in counts.shards):
        raise HilbertError(
            "No two words of the vocabulary occur together on a line. Give text with a sentence "
            "or more a line, lower --min_count, or pass --subsample=0."
        )
    return counts


def _given_words(vocabulary: Counts | PathLike | Iterable[str], lowercase: bool) -> list[str]:
    if isinstance(vocabulary, str | os.PathLike):
        vocabulary = load_counts(vocabulary)
    given = vocabulary.words if isinstance(vocabulary, Counts) else vocabulary
    if not (words := [normalise(word, lowercase) for word in given if word]):
        raise HilbertError("The vocabulary has no words. Give some, or leave it out.")
    return words
