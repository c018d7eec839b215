"""What the comparisons of groups read from a corpus: how documents use words, and sentences."""

import collections
import dataclasses
import itertools
import random
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.corpus.formats.records import as_string
from hilbert_tf.corpus.grouped import GroupedCorpus
from hilbert_tf.corpus.labels import GIVEN_LABELS, GroupOptions, as_label, group_number, in_order
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN, TokenIds
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.uses import Concordance, Occurrences
from hilbert_tf.io import files
from hilbert_tf.model.word_vectors import Words, WordVectors
from hilbert_tf.text.values import listed_words

MOST_USES = 5000  # of a word in a group
CANDIDATES = 100  # sentences, of which the most typical are shown
LONGEST_SIDE = 120  # characters of an example, before its word and after it

GroupBy = str | Iterable[Any] | None


class Sample(NamedTuple):
    """A word in one group: its occurrences, and the `Uses` of the documents that have it."""

    times: int
    weights: np.ndarray
    vectors: np.ndarray


def reading_options(model: WordVectors, group_by: GroupBy, **given: Any) -> GroupOptions:
    """What is not given is as the model's own corpus was read, unless it was grouped otherwise."""
    own = getattr(model, "metadata", {}).get("counts", {})
    if group_by is None and own.get("group_by") in (None, GIVEN_LABELS):
        raise HilbertError("The corpus needs --group_by, such as --group_by=party.")
    if group_by is None or (isinstance(group_by, str) and group_by == own.get("group_by")):
        group_by = own["group_by"]
        given = {name: own[name] if value is None else value for name, value in given.items()}
    return GroupOptions.among({n: v for n, v in given.items() if v} | {"group_by": group_by})


def as_words(words: Words) -> list[str]:
    if not (listed := list(dict.fromkeys(listed_words(words)))):
        raise HilbertError("Give at least one word.")
    return listed


def read_samples(
    model: WordVectors, corpus: Corpus, words: list[str], options: GroupOptions, only: Sequence[Any]
) -> Iterator[dict[str, Sample]]:
    """For each word, its sample in each group. The model need not know it, and it may be a phrase.

    Args:
        only: The groups to read. Default: all.
    """
    forms = [" ".join(model.tokenize(word)) for word in words]
    if not all(forms):
        raise HilbertError(f"{words[forms.index('')]!r} is not a word. Leave it out.")
    only = list(map(as_label, only))
    texts = GroupedCorpus(corpus, options, only)
    ranks = {word: rank for rank, word in enumerate(model.words)}
    targets, slots = np.unique([ranks.setdefault(f, len(ranks)) for f in forms], False, True)
    terms = model._inducer.terms()[None]
    with tempfile.TemporaryDirectory(prefix="hilbert-", ignore_cleanup_errors=True) as work:
        blocks = _ranked(model, texts, ranks, {form for form in forms if " " in form})
        tokens = TokenIds.write(Path(work, "tokens.npy"), blocks, len(ranks))
        for label in only:
            group_number(in_order(texts.seen), label)
        grouping = Grouping.of(tokens, list(texts.labels), texts.groups, texts.lines, least=0)
        concordance = Concordance(tokens, grouping, targets, MOST_USES)
        empty = Occurrences(*np.zeros((2, 0), np.int64))
        found = Occurrences(
            *map(np.concatenate, zip(empty, *concordance.occurrences(), strict=True))
        )
        for slot in slots.tolist():
            samples = _samples(concordance, found, slot, terms)
            yield dict(zip(grouping.labels, samples, strict=True))


def read_examples(
    model: WordVectors, corpus: Corpus, words: list[str], options: GroupOptions, only: list[str]
) -> dict[tuple[str, str], list[str]]:
    """Some sentences, drawn at random, for each word and group."""
    found: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    seen, draws = collections.Counter[tuple[str, str]](), random.Random(0)
    spellings = (r"\s*".join(map(re.escape, word.split())) for word in words)
    case = re.IGNORECASE if model.vocabulary.lowercase else 0
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(f'({each})' for each in spellings)})(?!\w)", case)
    texts = GroupedCorpus(corpus, options, only)
    for text, label, _ in texts.passages():
        for match in pattern.finditer(as_string(text)):
            seen[key := (words[(match.lastindex or 1) - 1], label)] += 1
            if len(found[key]) < CANDIDATES:
                found[key].append(_sentence(match))
            elif (at := draws.randrange(seen[key])) < CANDIDATES:
                found[key][at] = _sentence(match)
    for label in only:
        group_number(in_order(texts.seen), label)
    return found


def _ranked(
    model: WordVectors, texts: GroupedCorpus, ranks: dict[str, int], phrases: set[str]
) -> Iterator[np.ndarray]:
    tokenizer = dataclasses.replace(model.tokenizer, phrases=model.tokenizer.phrases | phrases)
    ranks = ranks | {"": END_OF_LINE}
    lines = (line for text in texts for line in _lines(text))
    for batch in more_itertools.constrained_batches(lines, files.BLOCK_BYTES, strict=False):
        tokens = itertools.chain.from_iterable([*line, ""] for line in tokenizer.split(batch))
        yield np.fromiter(map(ranks.get, tokens, itertools.repeat(UNKNOWN)), np.int32)


def _lines(text: str | list[str]) -> list[str]:
    return files.as_block([text]).split("\n")[:-1] if isinstance(text, str) else [" ".join(text)]


def _samples(
    concordance: Concordance, found: Occurrences, word: int, terms: np.ndarray
) -> Iterator[Sample]:
    frequencies = concordance.frequencies[word].tolist()
    for cell, times in enumerate(frequencies, word * len(frequencies)):
        span = slice(*np.searchsorted(found.cells, [cell, cell + 1]))
        uses = concordance.uses(Occurrences(found.cells[span], found.places[span]), terms)
        yield Sample(times, uses.weights.astype(np.float64), uses.vectors.astype(np.float64))


def _sentence(match: re.Match[str]) -> str:
    text, (start, end) = match.string, match.span()
    *earlier, before = re.split(r"[.!?]\s|\n", text[max(0, start - LONGEST_SIDE) : start])
    after, *later = re.split(r"(?<=[.!?])\s|\n", text[end : end + LONGEST_SIDE])
    if not earlier and start > LONGEST_SIDE:
        before = "… " + before.partition(" ")[2]
    if not later and end + LONGEST_SIDE < len(text):
        after = after.rpartition(" ")[0] + " …"
    return " ".join(f"{before}{match[0]}{after}".split())
