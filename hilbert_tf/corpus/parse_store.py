"""Parsing a corpus into a folder of CoNLL-U shards, in a way that can be interrupted."""

import collections
import gzip
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import more_itertools

from hilbert_tf.corpus import parser
from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.corpus.options import ParseOptions
from hilbert_tf.corpus.sources import PARSES_FORMAT, Corpus, Piece, read_pieces
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import SHARD_SUFFIX, digest, unfinished
from hilbert_tf.log import logger
from hilbert_tf.options import takes
from hilbert_tf.runtime.progress import progress_bar


@takes(ParseOptions)
def parse(
    corpus: Corpus, output: storage.PathLike, overwrite: bool = False, **options: Any
) -> None:
    """Parses plain text, and stores it as a folder that `count` takes as a corpus.

    Shards gather in OUTPUT.partial, each named after a hash of its text and the parser. So the
    same call goes on after an interruption, and never reuses the parse of some other text.

    Args:
        corpus: Plain text, in any form that `count` takes.
        output: The folder for the parses.
        overwrite: Whether to replace earlier parses there.
    """
    settings = ParseOptions(**options)
    PARSES_FORMAT.check_output(output, overwrite)
    pieces = read_pieces(corpus, settings)
    nlp = parser.load_parser(settings.spacy_model, "Parsing needs spaCy")
    model = f"{nlp.meta['lang']}_{nlp.meta['name']} {nlp.meta['version']}"
    with unfinished(output) as partial:
        shards = _parse_shards(pieces, nlp, model, settings, partial)
        with PARSES_FORMAT.writing(output, {"spacy_model": model}, overwrite) as folder:
            for number, shard in enumerate(shards):
                shutil.copyfile(shard, folder / f"part-{number:07d}.conllu.gz")


def _parse_shards(
    pieces: Iterator[Piece], nlp: Any, model: str, settings: ParseOptions, partial: Path
) -> list[Path]:
    shards: list[Path] = []
    waiting: collections.deque[tuple[Path, int]] = collections.deque()

    def unparsed_batches() -> Iterator[parser.Batch]:
        batches = parser.batches(map(_plain, pieces))
        for group in more_itertools.chunked(batches, settings.shard_batches):
            shards.append(partial / (digest([settings.spacy_model, model, group]) + SHARD_SUFFIX))
            if not shards[-1].exists():
                waiting.append((shards[-1], len(group)))
                yield from group

    if any(partial.iterdir()):
        logger.info("Parsing: going on from the shards in %s", partial)
    with progress_bar("Parsing", None) as advance:
        texts, tokens = [], 0
        for text in parser.parse_batches(nlp, unparsed_batches(), settings):
            texts.append(text)
            if len(texts) == waiting[0][1]:
                with storage.staged(waiting.popleft()[0]) as file:
                    file.write_bytes(gzip.compress("".join(texts).encode(), 4, mtime=0))
                texts.clear()
            tokens += text.count("\t_\t_\n")
            advance(note=f"{tokens:,} tokens")
    if not shards:
        raise HilbertError("The corpus is empty: it holds no words. Check --corpus.")
    return shards


def _plain(piece: Piece) -> bytes | list[list[str]]:
    if isinstance(piece, Conll):
        raise HilbertError(
            f"{piece.source} is already parsed. Pass it to `hilbert count` as it is."
        )
    return piece
