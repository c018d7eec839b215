"""From a corpus to its counts."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hilbert_tf.corpus.grouped import GroupedCorpus
from hilbert_tf.corpus.labels import GIVEN_LABELS
from hilbert_tf.corpus.options import RUN_OPTIONS
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.growing import add_counts
from hilbert_tf.counts.options import CONTEXT_FIELDS, CountOptions
from hilbert_tf.counts.pair_table import PairTable
from hilbert_tf.counts.table import COUNTS_FORMAT, Counts, as_counts, load_counts
from hilbert_tf.counts.text import Text
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.counts.treebank import Treebank
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import SHARD_SUFFIX, local, unfinished, writing_to
from hilbert_tf.io.storage import PathLike
from hilbert_tf.options import takes
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.text.normal_form import Case, normalise
from hilbert_tf.text.values import listed_words

READERS: dict[str, Any] = {"text": Text, "trees": Treebank, "pairs": PairTable}

# What is counted, as against where the text comes from.
INHERITED = {
    "phrases",
    "context",
    "subsample",
    "lowercase",
    "dotless_i",
    "lemmas",
    "tokenizer",
    "language",
    "keep_tokens",
}

GivenWords = Counts | PathLike | Iterable[str]


@takes(CountOptions)
def count(
    corpus: Corpus,
    *,
    vocabulary: GivenWords | None = None,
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
    """
    settings = CountOptions(**options)
    reason = f"with --context={settings.context} and these options"
    settings.warn_unused(settings.unused, reason, options.keys() & CONTEXT_FIELDS)
    open_tokenizer = not options.keys() & {"tokenizer", "language"}
    if isinstance(vocabulary, Counts | str | os.PathLike):
        earlier = as_counts(vocabulary)
        vocabulary, phrases = earlier.words, settings.phrases or earlier.options.phrases
        dotless_i = options.get("dotless_i", earlier.options.dotless_i)
        settings = dataclasses.replace(settings, phrases=phrases, dotless_i=dotless_i)
        if open_tokenizer:  # so that the two can be added
            settings = dataclasses.replace(settings, tokenizer=earlier.options.tokenizer)
            open_tokenizer = False
    words = None if vocabulary is None else _given_words(vocabulary, settings.case)
    with contextlib.ExitStack() as stack:
        # Large counts stay mapped from the folder, and outlast its deletion.
        work_dir = work_dir or stack.enter_context(
            tempfile.TemporaryDirectory(prefix="hilbert-", ignore_cleanup_errors=True)
        )
        work = local(work_dir).resolve()
        stack.enter_context(writing_to(work))
        work.mkdir(parents=True, exist_ok=True)
        counted = _count if settings.group_by is None else _grouped
        counts = counted(corpus, settings, work, words, open_tokenizer)
    return_freed_memory()
    return counts


@takes(CountOptions)
def count_to_folder(
    corpus: Corpus | None,
    output: PathLike,
    overwrite: bool = False,
    *,
    add_to: Iterable[Counts | PathLike] = (),
    vocabulary: GivenWords | None = None,
    **options: Any,
) -> Counts:
    """Counts and stores, as `hilbert count` does. The same call goes on after an interruption.

    Args:
        corpus: As in `count`. None only adds up `add_to`.
        output: The folder for the counts. Shards gather in OUTPUT.partial.
        overwrite: Whether to replace earlier counts there.
        add_to: Counts, or their folders, to add. The corpus is counted as the first of them was.
        vocabulary: As in `count`.
    """
    COUNTS_FORMAT.check_output(output, overwrite)
    if terms := list(map(as_counts, add_to)):
        settled = options.keys() - {*RUN_OPTIONS} if corpus is None else {"vocab_size", "min_count"}
        if idle := settled & options.keys():
            raise HilbertError(
                f"--{min(idle)} cannot apply: the counts of --counts have settled it. Leave it "
                "out, or count all the text again."
            )
        earlier = terms[0].options
        names = {*INHERITED, *CONTEXT_FIELDS} - earlier.unused
        options = {name: getattr(earlier, name) for name in names} | options
        vocabulary = terms[0] if vocabulary is None else vocabulary
    with unfinished(output) as work:
        if corpus is not None:
            terms.append(count(corpus, vocabulary=vocabulary, work_dir=work, **options))
        counts = terms[0] if len(terms) == 1 else add_counts(*terms, memory=options.get("memory"))
        counts.save(output, overwrite)
        settings = counts.options
        del counts, terms  # they may be mapped from the work folder
    return dataclasses.replace(load_counts(output), options=settings)


def _count(
    corpus: Corpus, options: CountOptions, work: Path, words: list[str] | None, open_tokenizer: bool
) -> Counts:
    context = options.chosen_context
    own = {"open_tokenizer": open_tokenizer} if context.reads == "text" else {}
    source = READERS[context.reads](corpus, context, options, work, words, **own)
    shards, denominator, triangular, slices, own_contexts = context.count(source)
    if not any(shard.nnz for shard in shards):
        raise HilbertError(
            "No two words of the vocabulary occur together on a line. Give text with a sentence "
            "or more a line, lower --min_count, or pass --subsample=0."
        )
    tokens = None
    if options.keep_tokens and isinstance(source, Text):
        blocks = (block for shard in source.shards for block in source.ranks(shard))
        tokens = TokenIds.write(work / f"tokens{SHARD_SUFFIX}", blocks, len(source.words))
    layout = denominator, triangular, list(slices), own_contexts
    nearby = source.nearby(slices) if options.composition else None
    kept: dict[str, Any] = {"tokens": tokens, "nearby": nearby}
    return Counts(source.words, source.frequencies, shards, source.options, *layout, **kept)


def _grouped(
    corpus: Corpus, options: CountOptions, work: Path, words: list[str] | None, open_tokenizer: bool
) -> Counts:
    texts = GroupedCorpus(corpus, options)
    by = options.group_by if isinstance(options.group_by, str) else GIVEN_LABELS
    options = dataclasses.replace(options, group_by=by, keep_tokens=True)
    already_read = dataclasses.replace(options, encoding=CountOptions.encoding, text_field=None)
    counts = _count(texts, already_read, work, words, open_tokenizer)
    assert counts.tokens
    documents = list(texts.labels), texts.groups, texts.lines
    return dataclasses.replace(
        counts,
        options=dataclasses.replace(
            counts.options,
            encoding=options.encoding,
            text_field=options.text_field,
            tokenizer=(options if texts.has_docs else counts.options).tokenizer,
        ),
        grouping=Grouping.of(counts.tokens, *documents, options.min_group_size),
    )


def _given_words(vocabulary: Iterable[str], lowercase: Case) -> list[str]:
    forms = (normalise(word, lowercase) for word in listed_words(vocabulary))
    if not (words := list(filter(None, forms))):
        raise HilbertError("The vocabulary has no words. Give some, or leave it out.")
    return words
