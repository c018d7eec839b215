"""Whole sentences of a corpus that show how each group uses a word, and where they are from."""

import functools
import itertools
import textwrap
import zlib
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import PurePath
from typing import NamedTuple

import more_itertools
import numpy as np
import sentencex
from scipy import sparse

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.corpus.formats.records import as_string
from hilbert_tf.corpus.grouped import GroupedCorpus, Passage
from hilbert_tf.corpus.labels import GroupOptions, group_number, label_key
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.groups.paths import shifts_of
from hilbert_tf.io.records import field_names, field_value
from hilbert_tf.io.tables.cells import cell_label
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.text.values import plain

EXAMPLES = 2  # of a word in a group, each from another record or line
CANDIDATES = 100  # about so many sentences of a frequent word are weighed
READABLE_TOKENS = 6, 60  # a shorter or longer sentence is taken only if there is no other
LONGEST_SENTENCE = 2000  # characters; a longer run, as of text with no full stops, is cut up
PIECE = 300
LONGEST_FIELD = 80
MOST_FIELDS = 8
SENTENCES_AT_ONCE = 4000
USES_AT_ONCE = 256

Citation = tuple[tuple[str, str], ...]  # the name and the value of each field


class Example(NamedTuple):
    """A sentence, with the short fields of its record, or else the name of its file."""

    sentence: str
    citation: Citation


class Cells(NamedTuple):
    """Words in groups, each with the direction in which its sentences should lean, [cells, dim]."""

    rows: np.ndarray
    groups: np.ndarray
    directions: np.ndarray


class _Record:
    """A passage, whose citation is worked out only if one of its sentences is kept."""

    def __init__(self, passage: Passage, group: int, number: int) -> None:
        self.passage = passage
        self.group = group
        self.number = number

    @functools.cached_property
    def citation(self) -> Citation:
        fields = self.passage.fields or {}
        text = as_string(self.passage.text)
        cited = []
        for name in field_names([fields]):
            value = plain(field_value(fields, name))
            if not isinstance(value, str | int | float | date):
                continue
            label = cell_label(value)
            is_the_text = len(label) > len(text) / 2 and label in text
            if 0 < len(label) <= LONGEST_FIELD and not is_the_text:
                cited.append((name, label))
        return tuple(cited[:MOST_FIELDS]) or (("source", PurePath(self.passage.place).name),)


class _Sentence(NamedTuple):
    text: str
    record: _Record


class _Kept(NamedTuple):
    score: float
    example: Example
    record: int  # its number


def cells_of(model: Embeddings, rows: np.ndarray, groups: np.ndarray, pair: Sequence[int]) -> Cells:
    """A cell leans away from the other of the `pair` that is compared, or else from all groups."""
    shifts = shifts_of(model)
    directions = shifts.departure(rows, groups)
    for group, other in pair, pair[::-1]:
        is_compared = (groups == group) & np.isfinite(shifts.noise[rows, other])
        directions[is_compared] -= shifts.departure(rows[is_compared], other)
    return Cells(rows, groups, unit(directions))


def find_examples(
    model: Embeddings, corpus: Corpus, options: GroupOptions, cells: Cells, needed: Sequence[str]
) -> list[list[Example]]:
    """Reads the corpus once, for the sentences of each cell that lean furthest in its direction.

    Raises:
        HilbertError: If the corpus lacks one of the `needed` groups.
    """
    terms = model._inducer.terms()
    kept: list[list[_Kept]] = [[] for _ in cells.rows]
    sentences = _sentences(model, GroupedCorpus(corpus, options), set(cells.groups), needed)
    for batch in more_itertools.chunked(sentences, SENTENCES_AT_ONCE):
        for score, number, cell in _candidates(model, terms, cells, batch):
            best = kept[cell]
            if len(best) < EXAMPLES or score > best[-1].score:
                text, record = batch[number]
                found = _Kept(score, Example(text, record.citation), record.number)
                kept[cell] = _with_one_more(best, found)
    return [[each.example for each in best] for best in kept]


def _sentences(
    model: Embeddings, corpus: GroupedCorpus, groups: set[int], needed: Sequence[str]
) -> Iterator[_Sentence]:
    labels = model.groups
    wanted = {label_key(labels[group]): group for group in groups}
    seen = set()
    for number, passage in enumerate(corpus.passages()):
        seen.add(passage.label)
        group = wanted.get(label_key(passage.label))
        if group is not None:
            record = _Record(passage, group, number)
            for text in _split(as_string(passage.text), model.tokenizer.language):
                yield _Sentence(text, record)
    for label in needed:
        group_number(sorted(seen), label)


def _split(text: str, language: str) -> Iterator[str]:
    for line in text.encode(errors="replace").decode().split("\n"):
        for sentence in sentencex.segment(language, " ".join(line.split())):
            if len(sentence) <= LONGEST_SENTENCE:
                yield sentence.strip()
            else:
                yield from (f"… {piece} …" for piece in textwrap.wrap(sentence, PIECE))


def _candidates(
    model: Embeddings, terms: np.ndarray, cells: Cells, batch: list[_Sentence]
) -> Iterator[tuple[float, int, int]]:
    """A score, a sentence's place in the batch and a cell, with the best scores first."""
    shifts = shifts_of(model)
    tokens = model.tokenizer.split(sentence.text for sentence in batch)
    lengths = np.array(list(map(len, tokens)))
    times = _word_counts(model, tokens, lengths)
    numbers = times.row
    groups = np.array([sentence.record.group for sentence in batch])[numbers]

    cell_keys = cells.rows.astype(np.int64) * len(shifts.labels) + cells.groups
    order = np.argsort(cell_keys)
    keys = times.col.astype(np.int64) * len(shifts.labels) + groups
    found = order[np.searchsorted(cell_keys[order], keys).clip(max=len(order) - 1)]
    # The draw is the sentence's own, so that it does not depend on which words are asked for.
    draws = np.array([zlib.crc32(sentence.text.encode()) for sentence in batch]) / 2**32
    is_drawn = draws[numbers] * shifts.frequencies[times.col, groups] < CANDIDATES
    chosen = np.flatnonzero((cell_keys[found] == keys) & is_drawn)

    sums = times.tocsr() @ terms
    scores = np.empty(len(chosen))
    for block in row_blocks(len(chosen), USES_AT_ONCE):
        some = chosen[block]
        others = sums[numbers[some]] - times.data[some, None] * terms[times.col[some]]
        scores[block] = np.einsum("ij,ij->i", unit(others), cells.directions[found[some]])
    fewest, most = READABLE_TOKENS
    scores -= 2 * ((lengths < fewest) | (lengths > most))[numbers[chosen]]
    best = np.argsort(-scores, kind="stable")
    chosen = chosen[best]
    return zip(scores[best].tolist(), numbers[chosen].tolist(), found[chosen].tolist(), strict=True)


def _word_counts(
    model: Embeddings, tokens: list[list[str]], lengths: np.ndarray
) -> sparse.coo_array:
    """[sentences, words]"""
    flat = itertools.chain.from_iterable(tokens)
    rows = np.fromiter(map(model.vocabulary.index.get, flat, itertools.repeat(-1)), np.int32)
    is_known = rows >= 0
    places = np.repeat(np.arange(len(tokens)), lengths)[is_known], rows[is_known]
    ones = np.ones(np.count_nonzero(is_known), np.float32)
    return sparse.csr_array((ones, places), shape=(len(tokens), len(model))).tocoo()


def _with_one_more(best: list[_Kept], new: _Kept) -> list[_Kept]:
    """The best few, no two of which are the same sentence or of the same record."""
    kept: list[_Kept] = []
    for one in sorted([*best, new], key=lambda each: -each.score):
        is_repeat = any(
            one.record == other.record or one.example.sentence == other.example.sentence
            for other in kept
        )
        if not is_repeat:
            kept.append(one)
    return kept[:EXAMPLES]
