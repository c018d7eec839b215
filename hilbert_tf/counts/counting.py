"""From a corpus to its counts."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from hilbert_tf.corpus.grouped import GroupedCorpus
from hilbert_tf.corpus.labels import GIVEN_LABELS
from hilbert_tf.corpus.options import RUN_OPTIONS
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.contexts.context import Context
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.documents import sample_documents
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.growing import add_counts
from hilbert_tf.counts.offset_counting import count_offsets
from hilbert_tf.counts.options import CONTEXT_FIELDS, CountOptions
from hilbert_tf.counts.pair_table import PairTable
from hilbert_tf.counts.table import COUNTS_FORMAT, Counts, as_counts, load_counts
from hilbert_tf.counts.text import Text
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.counts.treebank import Treebank
from hilbert_tf.counts.unthinned import Unthinned, count_unthinned
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import SHARD_SUFFIX, local, unfinished, writing_to
from hilbert_tf.io.storage import PathLike
from hilbert_tf.options import takes
from hilbert_tf.runtime.background import started
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.text.languages import USUAL_LANGUAGE
from hilbert_tf.text.normal_form import normalise
from hilbert_tf.text.values import listed_words

Source = Text | PairTable
READERS: dict[str, type[Source]] = {"text": Text, "trees": Treebank, "pairs": PairTable}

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
    "token_rules",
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

    >>> counts = ht.count(["the quick brown fox"], context="right", min_count=1)
    >>> counts.pair(context="brown", focal="the")
    0.8

    Returns:
        The counts, which `Counts.save` stores.

    Raises:
        HilbertError: An option is wrong, the corpus cannot be read, or the vocabulary would cover
            next to none of it.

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
    if isinstance(vocabulary, Counts | str | os.PathLike):
        earlier = as_counts(vocabulary)
        vocabulary = earlier.words
        settings = _split_like(earlier.options, settings, options.keys())
    words = None if vocabulary is None else _given_words(vocabulary, settings)
    with contextlib.ExitStack() as stack:
        if not work_dir:  # large counts stay mapped from the folder, and outlast its deletion
            temporary = tempfile.TemporaryDirectory(prefix="hilbert-", ignore_cleanup_errors=True)
            work_dir = stack.enter_context(temporary)
        work = local(work_dir).resolve()
        stack.enter_context(writing_to(work))
        work.mkdir(parents=True, exist_ok=True)
        if settings.group_by is None:
            counts = _count(corpus, settings, work, words)
        else:
            counts = _count_groups(corpus, settings, work, words)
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

    Returns:
        The stored counts, memory-mapped.

    Raises:
        HilbertError: As `count` does; or `output` is taken, or the counts cannot be added.

    Args:
        corpus: As in `count`. None only adds up `add_to`.
        output: The folder for the counts. Shards gather in OUTPUT.partial.
        overwrite: Whether to replace earlier counts there.
        add_to: Counts, or their folders, to add. The corpus is counted as the first of them was.
        vocabulary: As in `count`.
    """
    COUNTS_FORMAT.check_output(output, overwrite)
    terms = list(map(as_counts, add_to))
    if terms:
        _refuse_settled_options(options.keys(), has_corpus=corpus is not None)
        earlier = terms[0].options
        names = {*INHERITED, *CONTEXT_FIELDS} - earlier.unused
        options = {name: getattr(earlier, name) for name in names} | options
        if vocabulary is None:
            vocabulary = terms[0]
    with unfinished(output) as work:
        if corpus is not None:
            terms.append(count(corpus, vocabulary=vocabulary, work_dir=work, **options))
        counts = terms[0] if len(terms) == 1 else add_counts(*terms, memory=options.get("memory"))
        counts.save(output, overwrite)
        settings = counts.options
        del counts, terms  # they may be mapped from the work folder
    return dataclasses.replace(load_counts(output), options=settings)


def _refuse_settled_options(given: Collection[str], has_corpus: bool) -> None:
    if has_corpus:
        settled = [name for name in given if name in ("vocab_size", "min_count")]
    else:
        settled = [name for name in given if name not in RUN_OPTIONS]
    if settled:
        raise HilbertError(
            f"--{min(settled)} cannot apply: the counts of --counts have settled it. Leave it "
            "out, or count all the text again."
        )


def _split_like(
    earlier: CountOptions, options: CountOptions, given: Collection[str]
) -> CountOptions:
    """Finds words as earlier counts did, so that the two can be added, unless told otherwise."""
    changes: dict[str, Any] = {"phrases": options.phrases or earlier.phrases}
    for name in "dotless_i", "token_rules":
        if name not in given:
            changes[name] = getattr(earlier, name)
    if options.language is None:
        changes["language"] = earlier.language
        changes["tokenizer"] = options.tokenizer or earlier.tokenizer
    return dataclasses.replace(options, **changes)


def _count(corpus: Corpus, options: CountOptions, work: Path, words: list[str] | None) -> Counts:
    context = options.chosen_context
    if context.reads == "pairs" and options.language is None:  # names are not a text
        options = dataclasses.replace(options, language=USUAL_LANGUAGE)
    source: Any = READERS[context.reads](corpus, context, options, work, words)
    documents = sample_documents(source) if isinstance(source, Text) else None
    unthinned = started(lambda: _unthinned(source, context), options.has_room_for_a_thread)
    counted = context.count(source)
    if not any(shard.nnz for shard in counted.shards):
        raise HilbertError(
            "No two words of the vocabulary occur together on a line. Give text with a sentence "
            "or more a line, lower --min_count, or pass --subsample=0."
        )
    tokens = None
    if options.keep_tokens and isinstance(source, Text):
        blocks = (block for shard in source.shards for block in source.ranks(shard))
        tokens = TokenIds.write(work / f"tokens{SHARD_SUFFIX}", blocks, len(source.words))
    return Counts(
        words=source.words,
        frequencies=source.frequencies,
        shards=counted.shards,
        options=source.options,
        denominator=counted.denominator,
        triangular=counted.triangular,
        relations=list(counted.slices),
        own_contexts=counted.own_contexts,
        tokens=tokens,
        nearby=source.nearby(counted.slices) if options.composition else None,
        lemmas=source.lemmas if options.lemmas else {},
        offsets=count_offsets(source, work) if options.keeps_order else None,
        unthinned=unthinned(),
        documents=documents,
    )


def _unthinned(text: Text, context: Context) -> Unthinned | None:
    return count_unthinned(text, context) if isinstance(context, Window) else None


def _count_groups(
    corpus: Corpus, options: CountOptions, work: Path, words: list[str] | None
) -> Counts:
    texts = GroupedCorpus(corpus, options)
    already_read = dataclasses.replace(
        options,
        group_by=options.group_by if isinstance(options.group_by, str) else GIVEN_LABELS,
        keep_tokens=True,
        encoding=CountOptions.encoding,
        text_field=None,
    )
    counts = _count(texts, already_read, work, words)
    assert counts.tokens
    tokenizer = counts.options.tokenizer
    if texts.has_docs and options.tokenizer is None:  # they came as lists, but spaCy had split them
        tokenizer = "spacy"
    as_given = dataclasses.replace(
        counts.options,
        encoding=options.encoding,
        text_field=options.text_field,
        tokenizer=tokenizer,
    )
    grouping = Grouping.of(
        counts.tokens, list(texts.labels), texts.groups, texts.lines, options.min_group_size
    )
    return dataclasses.replace(counts, options=as_given, grouping=grouping)


def _given_words(vocabulary: Iterable[str], options: CountOptions) -> list[str]:
    given = listed_words(vocabulary)
    forms = [normalise(word, options.case, options.token_rules) for word in given]
    words = [form for form in forms if form]
    if not words:
        raise HilbertError("The vocabulary has no words. Give some, or leave it out.")
    return words
