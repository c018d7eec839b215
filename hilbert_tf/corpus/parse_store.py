"""Parsing a corpus into a folder of CoNLL-U shards, in a way that can be interrupted."""

import collections
import gzip
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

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

if TYPE_CHECKING:
    from spacy.language import Language

COMPRESSION_LEVEL = 4
_END_OF_A_TOKEN = "\t_\t_\n"  # the last two columns, which the parser leaves empty


class _Unparsed(NamedTuple):
    """A shard whose batches are with the parser."""

    file: Path
    batch_count: int


@takes(ParseOptions)
def parse(
    corpus: Corpus, output: storage.PathLike, overwrite: bool = False, **options: Any
) -> None:
    """Parses plain text, and stores it as a folder that `count` takes as a corpus.

    Shards gather in OUTPUT.partial, each named after a hash of its text and the parser. So the
    same call goes on after an interruption, and never reuses the parse of some other text.

    Raises:
        HilbertError: If the corpus is empty or already parsed, the parser is not installed, or
            `output` is taken.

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
    pieces: Iterator[Piece], nlp: "Language", model: str, settings: ParseOptions, partial: Path
) -> list[Path]:
    """Every shard of the corpus, in order. Those that `partial` lacks are parsed into it."""
    shards: list[Path] = []
    waiting: collections.deque[_Unparsed] = collections.deque()

    def unparsed_batches() -> Iterator[parser.Batch]:
        batches = parser.batches(map(_plain, pieces))
        for group in more_itertools.chunked(batches, settings.shard_batches):
            name = digest([settings.spacy_model, model, group])
            shard = partial / f"{name}{SHARD_SUFFIX}"
            shards.append(shard)
            if not shard.exists():
                waiting.append(_Unparsed(shard, len(group)))
                yield from group

    if any(partial.iterdir()):
        logger.info("Parsing: going on from the shards in %s", partial)
    with progress_bar("Parsing", None) as advance:
        parses = []
        tokens = 0
        for conll in parser.parse_batches(nlp, unparsed_batches(), settings):
            parses.append(conll)
            if len(parses) == waiting[0].batch_count:
                _write_shard(waiting.popleft().file, "".join(parses))
                parses.clear()
            tokens += conll.count(_END_OF_A_TOKEN)
            advance(note=f"{tokens:,} tokens")
    if not shards:
        raise HilbertError("The corpus is empty: it holds no words. Check --corpus.")
    return shards


def _write_shard(shard: Path, conll: str) -> None:
    with storage.staged(shard) as file:
        file.write_bytes(gzip.compress(conll.encode(), COMPRESSION_LEVEL, mtime=0))


def _plain(piece: Piece) -> bytes | list[list[str]]:
    if isinstance(piece, Conll):
        raise HilbertError(
            f"{piece.source} is already parsed. Pass it to `hilbert count` as it is."
        )
    return piece
