"""A look at the start of a corpus, which may be readable only once."""

from collections.abc import Generator, Iterable

from hilbert_tf.corpus.formats.conll import Conll, sentence_texts
from hilbert_tf.corpus.sources import Piece
from hilbert_tf.log import logger
from hilbert_tf.text.languages import USUAL_LANGUAGE, recognise_language

CHARACTERS_READ = 1 << 19  # enough to get past a licence or a preface in another language
STRETCHES = 50
STRETCH_CHARACTERS = 600


class Begun:
    """Pieces of which the first few have been read. Close it if they are not all used.

    Attributes:
        text: That of those few.
    """

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._rest = _closable(pieces)
        self._first: list[Piece] = []
        self.text = ""
        for piece in self._rest:
            self._first.append(piece)
            self.text += _as_text(piece) + "\n"
            if len(self.text) >= CHARACTERS_READ:
                break

    def __iter__(self) -> Generator[Piece, None, None]:
        while self._first:
            yield self._first.pop(0)
        yield from self._rest

    def close(self) -> None:
        self._rest.close()


def language_of(text: str) -> str:
    """That of evenly spaced stretches of a text. It is logged, unless it is the usual one."""
    step = max(STRETCH_CHARACTERS, len(text) // STRETCHES)
    stretches = [text[start : start + STRETCH_CHARACTERS] for start in range(0, len(text), step)]
    language = recognise_language(" ".join(stretches))
    if language != USUAL_LANGUAGE:
        logger.info("Reading: the text is taken to be in --language=%s", language)
    return language


def _closable(pieces: Iterable[Piece]) -> Generator[Piece, None, None]:
    yield from pieces


def _as_text(piece: Piece) -> str:
    if isinstance(piece, bytes):
        return piece.decode(errors="replace")
    if isinstance(piece, Conll):
        return "\n".join(sentence_texts(piece))
    return "\n".join(" ".join(map(str, line)) for line in piece)
