"""How the documents of a corpus use chosen words, in each group."""

import contextlib
import dataclasses
import itertools
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import more_itertools
import numpy as np

from hilbert_tf.corpus.grouped import GroupedCorpus
from hilbert_tf.corpus.labels import GIVEN_LABELS, GroupBy, GroupOptions
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN, TokenIds
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.passages import has_few_documents, with_passages
from hilbert_tf.groups.uses import Concordance, Uses
from hilbert_tf.io import files
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import Words, WordVectors
from hilbert_tf.text.values import listed_words

MOST_USES = 5000  # of a word in a group


@dataclass(frozen=True, eq=False)
class Sample:
    """A word in one group.

    Attributes:
        times: Its occurrences.
        documents: How many documents have it.
        is_of_passages: Whether the group has so few documents that the rows are passages.
        weights, vectors: As in `Uses`, a row for each document.
    """

    times: int
    documents: int
    is_of_passages: bool
    weights: np.ndarray
    vectors: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.weights @ self.vectors / self.weights.sum()

    def variance_along(self, direction: np.ndarray) -> float:
        """That of `mean @ direction`, by the jackknife over documents."""
        parts = self.weights * (self.vectors @ direction)
        left_out = (parts.sum() - parts) / (self.weights.sum() - self.weights)
        return float((len(left_out) - 1) * left_out.var())


@dataclass(frozen=True, eq=False)
class GroupedText:
    """A tokenised corpus, with what a model makes of each word as a context.

    Attributes:
        ranks: Among `tokens`, that of each word that was asked for.
        terms: What each of the model's words adds to the vector of one near it, [words, dim].
    """

    tokens: TokenIds
    grouping: Grouping
    ranks: dict[str, int]
    terms: np.ndarray

    def frequencies(self) -> np.ndarray:
        """Of the model's words, [words, groups]."""
        return Concordance(self.tokens, self.grouping, np.arange(len(self.terms)), 0).frequencies

    def samples(
        self, ranks: Iterable[int], most: int = MOST_USES
    ) -> Iterator[tuple[int, list[Sample]]]:
        """Each of these ranks once, in rising order, with its sample in each group."""
        distinct = np.unique(list(ranks))
        concordance = Concordance(self.tokens, with_passages(self.grouping), distinct, most)
        document_counts = self.grouping.document_counts().tolist()
        is_thin = has_few_documents(self.grouping).tolist()
        batches = (concordance.uses(found, self.terms[None]) for found in concordance.occurrences())
        uses = Uses(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, self.terms.shape[1])))
        for number, rank in enumerate(distinct.tolist()):
            first_cell = number * len(is_thin)
            if not np.any(uses.cells >= first_cell):
                uses = next((batch for batch in batches if len(batch.cells)), uses)
            starts = np.searchsorted(uses.cells, first_cell + np.arange(len(is_thin) + 1)).tolist()
            samples = [
                Sample(
                    times=int(concordance.frequencies[number, group]),
                    documents=min(stop - start, document_counts[group]),
                    is_of_passages=is_thin[group],
                    weights=uses.weights[start:stop].astype(np.float64),
                    vectors=uses.vectors[start:stop].astype(np.float64),
                )
                for group, (start, stop) in enumerate(itertools.pairwise(starts))
            ]
            yield rank, samples

    def word_samples(self) -> Iterator[tuple[str, list[Sample]]]:
        """Each word that was asked for, in no set order, with its sample in each group."""
        words = more_itertools.map_reduce(self.ranks, self.ranks.__getitem__)
        for rank, samples in self.samples(words):
            for word in words[rank]:
                yield word, samples


def reading_options(
    model: WordVectors,
    group_by: GroupBy,
    group_width: float | None = None,
    text_field: str | None = None,
    encoding: str | None = None,
) -> GroupOptions:
    """What is not given is as the model's own corpus was read, unless it was grouped otherwise."""
    own = model.metadata.get("counts", {}) if isinstance(model, Embeddings) else {}
    if group_by is None:
        group_by = own.get("group_by")
        if group_by is None or group_by == GIVEN_LABELS:
            raise HilbertError("The corpus needs --group_by, such as --group_by=party.")
    given = {"group_width": group_width, "text_field": text_field, "encoding": encoding}
    if isinstance(group_by, str) and group_by == own.get("group_by"):
        given = {name: own[name] if value is None else value for name, value in given.items()}
        given["unwrap"] = own.get("unwrap")
    chosen = {name: value for name, value in given.items() if value}
    return GroupOptions.among({"group_by": group_by, **chosen})


def as_words(words: Words) -> list[str]:
    """Without repeats."""
    distinct = list(dict.fromkeys(listed_words(words)))
    if not distinct:
        raise HilbertError("Give at least one word.")
    return distinct


@contextlib.contextmanager
def read_text(
    model: WordVectors, corpus: Corpus, words: list[str], options: GroupOptions, only: list[str]
) -> Iterator[GroupedText]:
    """Tokenises a corpus into a temporary file.

    Args:
        words: Those to look for. The model need not know them, and they may be phrases.
        only: The groups to read, or none for all.
    """
    token_ranks = {word: rank for rank, word in enumerate(model.words)}
    ranks = {}
    phrases = set()
    for word in words:
        form = " ".join(model.tokenize(word))
        if not form:
            raise HilbertError(f"{word!r} is not a word. Leave it out.")
        if " " in form:
            phrases.add(form)
        ranks[word] = token_ranks.setdefault(form, len(token_ranks))
    texts = GroupedCorpus(corpus, options, only)
    with tempfile.TemporaryDirectory(prefix="hilbert-", ignore_cleanup_errors=True) as work:
        blocks = _ranked(model, texts, token_ranks, phrases)
        tokens = TokenIds.write(Path(work, "tokens.npy"), blocks, len(token_ranks))
        grouping = Grouping.of(tokens, texts.labels, texts.groups, texts.lines, least=0)
        yield GroupedText(tokens, grouping, ranks, model._inducer.terms())


def _ranked(
    model: WordVectors, texts: GroupedCorpus, ranks: dict[str, int], phrases: set[str]
) -> Iterator[np.ndarray]:
    """Blocks of ranks, as `TokenIds.write` takes them."""
    tokenizer = dataclasses.replace(model.tokenizer, phrases=model.tokenizer.phrases | phrases)
    line_end = ""
    ranks = ranks | {line_end: END_OF_LINE}
    for batch in more_itertools.constrained_batches(_lines(texts), files.BLOCK_BYTES, strict=False):
        lines = ([*line, line_end] for line in tokenizer.split(batch))
        tokens = itertools.chain.from_iterable(lines)
        yield np.fromiter((ranks.get(token, UNKNOWN) for token in tokens), np.int32)


def _lines(texts: Iterable[str | list[str]]) -> Iterator[str]:
    for text in texts:
        if isinstance(text, str):
            yield from files.as_block([text]).split("\n")[:-1]
        else:
            yield " ".join(text)
