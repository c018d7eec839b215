"""A corpus as token ids, read once and kept on disk for the passes that follow."""

import contextlib
import functools
import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.corpus import parser
from hilbert_tf.corpus.conll import Conll, ConllEncoder
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.sources import Corpus, Piece, read_pieces
from hilbert_tf.corpus.text_encoder import TextEncoder
from hilbert_tf.corpus.tokenizers import TOKENIZERS
from hilbert_tf.errors import HilbertError
from hilbert_tf.progress import logger, progress_bar


class Spool:
    """Arrays kept in a nameless temporary file, and read back in order as often as needed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (see close)
        self._length = 0

    def append(self, array: np.ndarray) -> None:
        np.save(self._file, array)
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        return (np.load(self._file) for _ in range(self._length))

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Tokens:
    """`blocks` holds indices into `types`, with LINE_END after each line or sentence.

    With heads, a block is [3, tokens]: those indices, heads, and indices into `labels`.
    """

    types: list[str]
    frequencies: np.ndarray
    labels: list[str]
    blocks: Spool


@contextlib.contextmanager
def read_tokens(
    corpus: Corpus, options: CorpusOptions, need_heads: bool = False
) -> Iterator[Tokens]:
    """Plain text is parsed on the way if heads or lemmas are needed."""
    with contextlib.closing(Spool()) as blocks:
        yield _fill(blocks, corpus, options, need_heads)


def _fill(blocks: Spool, corpus: Corpus, options: CorpusOptions, need_heads: bool) -> Tokens:
    pieces = read_pieces(corpus, options)
    if need_heads or options.lemmas:
        pieces = _parsed(pieces, options, "This --context" if need_heads else "--lemmas")
    words, labels = Lexicon(options.lowercase), Lexicon(lowercase=True)
    conll_encoder = ConllEncoder(words, labels, options.lemmas, need_heads)

    @functools.cache
    def text_encoder() -> TextEncoder:  # only plain text needs spaCy
        return TextEncoder(words, TOKENIZERS[options.tokenizer](options.language), options.cores)

    def encoded(kind: type, run: Iterator[Any]) -> Iterator[np.ndarray]:
        if kind is str:
            return text_encoder()(run)
        if kind is Conll:
            return (block if need_heads else block[0] for block in map(conll_encoder, run))
        return (_encode_lines(lines, words) for lines in run)

    total = 0
    with progress_bar("Reading", None) as advance:
        for kind, run in itertools.groupby(pieces, type):
            for block in encoded(kind, run):
                ids = block[0] if need_heads else block
                words.tally(ids)
                blocks.append(block)
                total += int(np.count_nonzero(ids != LINE_END))
                advance(note=f"{total:,} tokens")
    return Tokens(words.types, words.frequencies, labels.types, blocks)


def _parsed(pieces: Iterator[Piece], options: CorpusOptions, asker: str) -> Iterator[Piece]:
    @functools.cache
    def pipeline() -> Any:
        reason = f"{asker} needs parses and the corpus is plain text"
        nlp = parser.load_parser(options.spacy_model, reason)
        if options.language not in ("en", nlp.lang):
            raise HilbertError(
                f"--language={options.language}, but --spacy_model={options.spacy_model} parses "
                f"{nlp.lang!r}. Pass a --spacy_model for your language."
            )
        return nlp

    def batches(run: Iterator[Any]) -> Iterator[parser.Batch]:
        for batch in parser.batches(run):
            keep_tokens = options.tokenizer == "whitespace"
            yield [
                text.split() if keep_tokens and isinstance(text, str) else text for text in batch
            ]

    kinds: set[bool] = set()
    for is_parsed, run in itertools.groupby(pieces, lambda piece: isinstance(piece, Conll)):
        if kinds == {not is_parsed}:
            logger.warning(
                "The corpus mixes parsed files with plain text, which %s will parse, perhaps with "
                "other labels. To leave the text out, give a glob such as '*.conllu'.",
                options.spacy_model,
            )
        kinds.add(is_parsed)
        if is_parsed:
            yield from run
        else:
            texts = parser.parse_batches(pipeline(), batches(run), options)
            yield from (Conll(text, f"the parse by {options.spacy_model}") for text in texts)


def _encode_lines(lines: list[list[str]], lexicon: Lexicon) -> np.ndarray:
    ids: list[int] = []
    for line in lines:
        ids += [lexicon[token] for token in line if token]
        ids.append(LINE_END)
    return np.array(ids, np.int32)
