"""Parsing with spaCy, in batches, on all cores."""

import functools
import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import more_itertools

from hilbert_tf.corpus.formats.docs import docs_as_conll
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.cluster import map_on_cluster
from hilbert_tf.runtime.workers import can_start_processes, map_in_new_processes
from hilbert_tf.text.normal_form import normalise

if TYPE_CHECKING:
    from spacy.language import Language

# The parser's memory grows with the text.
LONGEST_TEXT = 10_000  # characters
MOST_TOKENS = 2_000
BATCH_CHARACTERS = 30_000
FEWEST_SPREAD_BATCHES = 8  # fewer are parsed before a process could start
CACHED_LEMMAS = 20_000

# Texts, or lines that are already split into tokens.
Batch = list[str | list[str]]

_UNUSED_COMPONENTS = ["ner", "entity_linker", "entity_ruler", "spancat", "textcat"]


def load_parser(name: str, reason: str) -> "Language":
    """A spaCy pipeline, by name or folder. `reason` tells the user why one is needed.

    Raises:
        HilbertError: If it is not installed, or has no parser.
    """
    import spacy

    try:
        nlp = spacy.load(name, exclude=_UNUSED_COMPONENTS)
    except (OSError, ValueError, ImportError) as error:
        if isinstance(error, OSError) and name.isidentifier():
            raise HilbertError(
                f'{reason}, but the spaCy model "{name}" is not installed. '
                f"Run: python -m spacy download {name}"
            ) from None
        raise HilbertError(
            f'{reason}, but "{name}" cannot be loaded. Check --spacy_model. spaCy says: {error}'
        ) from None
    if not any("token.dep" in nlp.get_pipe_meta(pipe).assigns for pipe in nlp.pipe_names):
        raise HilbertError(
            f'{reason}, but the spaCy model "{name}" has no parser. Pass a --spacy_model that '
            "has one, such as en_core_web_sm."
        )
    return nlp


def batches(pieces: Iterable[bytes | list[list[str]]]) -> Iterator[Batch]:
    """Batches that depend on the text alone, so that any number of workers gives one result."""
    batch: Batch = []
    size = 0
    for text in _texts(pieces):
        batch.append(text)
        size += sum(map(len, text)) if isinstance(text, list) else len(text)
        if size >= BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def parse_batches(nlp: "Language", work: Iterable[Batch], options: SourceOptions) -> Iterator[str]:
    """The CoNLL-U of each batch, in order. Only a few batches are in memory at a time."""
    if options.scheduler:
        task = functools.partial(_parse_by_name, options.spacy_model)
        return map_on_cluster(task, work, options.scheduler)
    parse = functools.partial(_parse, nlp)
    first, batches = more_itertools.spy(work, FEWEST_SPREAD_BATCHES)
    if len(first) < FEWEST_SPREAD_BATCHES or options.processes == 1 or not can_start_processes():
        return map(parse, batches)
    return map_in_new_processes(parse, batches, options.processes)


def _parse_by_name(name: str, batch: Batch) -> str:
    return _parse(_own_parser(name, threading.get_ident()), batch)


@functools.cache
def _own_parser(name: str, thread: int) -> "Language":
    """The threads of a Dask worker cannot share a pipeline's memory zone."""
    return load_parser(name, "A worker of the cluster has to parse")


def _parse(nlp: "Language", batch: Batch) -> str:
    from spacy.tokens import Doc

    for _, component in nlp.pipeline:  # the lemmatiser's cache has no bound of its own
        cache = getattr(component, "cache", {})
        if len(cache) > CACHED_LEMMAS:
            cache.clear()
    with nlp.memory_zone():  # or spaCy keeps every string for ever
        texts = [text if isinstance(text, str) else Doc(nlp.vocab, text) for text in batch]
        return docs_as_conll(nlp.pipe(texts))


def _texts(pieces: Iterable[bytes | list[list[str]]]) -> Iterator[str | list[str]]:
    """Lines, with white space collapsed, and long ones cut after a sentence where possible."""
    unfinished = ""
    for piece in pieces:
        if not isinstance(piece, bytes):
            for tokens in piece:
                yield from more_itertools.chunked(_tidied(tokens), MOST_TOKENS)
            continue
        *lines, unfinished = (unfinished + piece.decode()).split("\n")
        for line in lines:
            yield from _tidied(_cut(line))
        *whole_parts, unfinished = _cut(unfinished)
        yield from _tidied(whole_parts)


def _cut(line: str) -> Iterator[str]:
    """Parts of at most LONGEST_TEXT characters, ended at a full stop or else at a space."""
    start = 0
    while len(line) - start > LONGEST_TEXT:
        limit = start + LONGEST_TEXT
        marks = (line.rfind(mark, start + 1, limit) for mark in (". ", "。", " "))
        end = next((at + 1 for at in marks if at >= 0), limit)
        yield line[start:end]
        start = end
    yield line[start:]


def _tidied(texts: Iterable[str]) -> Iterator[str]:
    """Each in normal form, with single spaces. Blank ones are left out."""
    for text in texts:
        words = normalise(text.replace("\0", " "), lowercase=False).split()
        if words:
            yield " ".join(words)
