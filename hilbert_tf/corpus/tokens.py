"""Pieces of a corpus to blocks of token ids."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from hilbert_tf.corpus import parser
from hilbert_tf.corpus.formats.conll import Conll, ConllEncoder
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.sources import Piece
from hilbert_tf.corpus.text_encoder import TextEncoder
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.text.tokenizer import Tokenizer

BYTES_A_STRING = 150  # in a lexicon or in the table of chunks, with the slack of their growth


class Encoder:
    """Numbers tokens as they come. Its tables grow until it is full, and then it takes no more.

    A block holds indices into `words.types`, with LINE_END after each line or sentence. With
    heads, it is [3, tokens]: those indices, heads, and indices into `labels.types`.

    Attributes:
        came_split: Whether all the text so far came as lists of tokens.
    """

    def __init__(self, options: CorpusOptions, need_heads: bool) -> None:
        self.words, self.labels = Lexicon(options.case), Lexicon(lowercase=True)
        self._options, self._need_heads = options, need_heads
        self._conll = ConllEncoder(self.words, self.labels, options.lemmas, need_heads)
        self._text: TextEncoder | None = None  # only plain text needs spaCy
        self.came_split = True

    def __call__(self, pieces: Iterator[Piece]) -> Iterator[np.ndarray]:
        for kind, run in itertools.groupby(self._until_full(pieces), type):
            for block in self._encoded(kind, run):
                self.words.tally(block[0] if self._need_heads else block)
                yield block

    def _until_full(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        most = self._options.spare_bytes // 2 // BYTES_A_STRING
        for piece in pieces:
            is_blank = isinstance(piece, bytes) and piece.isspace()
            self.came_split &= isinstance(piece, list) or is_blank
            yield piece
            if len(self.words) + (len(self._text) if self._text is not None else 0) >= most:
                return

    def _encoded(self, kind: type, run: Iterator[Any]) -> Iterator[np.ndarray]:
        if kind is Conll:
            return (block if self._need_heads else block[0] for block in map(self._conll, run))
        if kind is not bytes:
            return map(self._encode_lines, run)
        if self._text is None:
            tokenizer = Tokenizer.from_options(vars(self._options))
            self._text = TextEncoder(self.words, tokenizer, self._options.processes)
        return self._text(run)

    def _encode_lines(self, lines: list[list[str]]) -> np.ndarray:
        ids: list[int] = []
        for line in lines:
            ids += filter(None, map(self.words.__getitem__, line))  # without blank tokens
            ids.append(LINE_END)
        return np.array(ids, np.int32)


def parsed(pieces: Iterator[Piece], options: CorpusOptions, asker: str) -> Iterator[Piece]:
    """The same pieces, with plain text parsed. `asker` names the option that needs it."""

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
