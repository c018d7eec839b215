"""Pieces of a corpus to blocks of token ids."""

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from hilbert_tf.corpus import parser
from hilbert_tf.corpus.formats.conll import Conll, ConllEncoder
from hilbert_tf.corpus.lemma_tally import LemmaTally
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.sources import Piece
from hilbert_tf.corpus.text_encoder import TextEncoder
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.text.languages import USUAL_LANGUAGE
from hilbert_tf.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from spacy.language import Language

BYTES_A_STRING = 150  # in a lexicon or in the table of chunks, with the slack of their growth


class Encoder:
    """Numbers tokens as they come. Its tables grow until it is full, and then it takes no more.

    A block holds indices into `words.types`, with LINE_END after each line or sentence. With
    heads, it is [3, tokens]: those indices, heads, and indices into `labels.types`.

    Attributes:
        lemmas: The forms of the words, if those are lemmas.
        came_split: Whether all the text so far came as lists of tokens.
    """

    def __init__(self, options: CorpusOptions, need_heads: bool) -> None:
        self.words = Lexicon(options.case, options.token_rules)
        self.labels = Lexicon(lowercase=True)
        self.lemmas = LemmaTally(self.words) if options.lemmas else None
        self.came_split = True
        self._options = options
        self._need_heads = need_heads
        self._conll = ConllEncoder(self.words, self.labels, options.lemmas, need_heads)
        self._text: TextEncoder | None = None  # only plain text needs spaCy

    def __call__(self, pieces: Iterator[Piece]) -> Iterator[np.ndarray]:
        for kind, run in itertools.groupby(self._until_full(pieces), type):
            for block in self._encoded(kind, run):
                self.words.tally(word_ids(block))
                yield block

    def _until_full(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        most_strings = self._options.spare_bytes // 2 // BYTES_A_STRING
        for piece in pieces:
            is_blank = isinstance(piece, bytes) and piece.isspace()
            if not (isinstance(piece, list) or is_blank):
                self.came_split = False
            yield piece
            chunks = 0 if self._text is None else len(self._text)
            if len(self.words) + chunks >= most_strings:
                return

    def _encoded(self, kind: type, run: Iterator[Piece]) -> Iterator[np.ndarray]:
        """The blocks of a run of pieces of one kind."""
        if kind is Conll:
            return map(self._encode_sentences, cast(Iterator[Conll], run))
        if kind is not bytes:
            return map(self._encode_lines, cast(Iterator[list[list[str]]], run))
        if self._text is None:
            tokenizer = Tokenizer.from_options(vars(self._options))
            self._text = TextEncoder(self.words, tokenizer, self._options.processes)
        return self._text(cast(Iterator[bytes], run))

    def _encode_sentences(self, sentences: Conll) -> np.ndarray:
        block = self._conll(sentences)
        if self.lemmas is not None:
            self.lemmas.add(sentences, word_ids(block))
        return block if self._need_heads else word_ids(block)

    def _encode_lines(self, lines: list[list[str]]) -> np.ndarray:
        ids: list[int] = []
        for line in lines:
            ids += filter(None, map(self.words.__getitem__, line))  # without blank tokens
            ids.append(LINE_END)
        return np.array(ids, np.int32)


def word_ids(block: np.ndarray) -> np.ndarray:
    """A block without its heads and labels, if it has any."""
    return block if block.ndim == 1 else block[0]


def parsed(pieces: Iterator[Piece], options: CorpusOptions, asker: str) -> Iterator[Piece]:
    """The same pieces, with plain text parsed. `asker` names the option that needs it."""
    pipeline = functools.cache(functools.partial(_load_pipeline, options, asker))
    runs = itertools.groupby(pieces, lambda piece: isinstance(piece, Conll))
    for number, (is_parsed, run) in enumerate(runs):
        if number == 1:
            logger.warning(
                "The corpus mixes parsed files with plain text, which %s will parse, perhaps with "
                "other labels. To leave the text out, give a glob such as '*.conllu'.",
                options.spacy_model,
            )
        if is_parsed:
            yield from run
            continue
        batches = parser.batches(piece for piece in run if not isinstance(piece, Conll))
        if options.tokenizer == "whitespace":
            batches = map(_split_at_spaces, batches)
        for text in parser.parse_batches(pipeline(), batches, options):
            yield Conll(text, f"the parse by {options.spacy_model}")


def _load_pipeline(options: CorpusOptions, asker: str) -> "Language":
    reason = f"{asker} needs parses and the corpus is plain text"
    nlp: Language = parser.load_parser(options.spacy_model, reason)
    if options.language not in (USUAL_LANGUAGE, nlp.lang):
        raise HilbertError(
            f"The text is in --language={options.language}, but --spacy_model="
            f"{options.spacy_model} parses {nlp.lang!r}. Pass a --spacy_model for your language."
        )
    return nlp


def _split_at_spaces(batch: parser.Batch) -> parser.Batch:
    return [text.split() if isinstance(text, str) else text for text in batch]
