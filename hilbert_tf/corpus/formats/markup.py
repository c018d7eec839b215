"""Formats whose markup would be counted as words. Each is refused, with a tool that reads it."""

import re
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile

TELLING_CHARACTERS = 2000


class Markup(NamedTuple):
    name: str
    opening: str  # a regular expression
    tool: str


_PROLOGUE = r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?"
_SUBTITLE_TOOL = "pysubs2 (the `plaintext` of each of its events)"
_FORMATS = [
    Markup("a MediaWiki dump", _PROLOGUE + r"<(mediawiki|page>\s*<title)", "wikiextractor --json"),
    Markup("an HTML page", _PROLOGUE + r"<(!doctype html|html[\s>])", "trafilatura"),
    Markup("XML", r"<\?xml\s", "xmllint --xpath 'string(/)'"),
    Markup("SubRip subtitles (.srt)", r"(\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *-->", _SUBTITLE_TOOL),
    Markup("WebVTT subtitles", r"WEBVTT\s", _SUBTITLE_TOOL),
    Markup("SubStation subtitles", r"\[Script Info\]", _SUBTITLE_TOOL),
    Markup("a web archive (WARC)", r"WARC/\d", "warcio"),
    Markup("a PDF document", r"%PDF-\d", "pdftotext"),
    Markup("an RTF document", r"\{\\rtf\d", "pandoc --to=plain --wrap=none"),
]


def refuse_markup(file: InputFile) -> None:
    """Raises a HilbertError if the file starts as one of these formats does."""
    start = file.start[:TELLING_CHARACTERS].lstrip()
    for markup in _FORMATS:
        if re.match(markup.opening, start, re.IGNORECASE | re.DOTALL):
            raise HilbertError(
                f"{file.name} is {markup.name}, whose markup would be read as words. Extract its "
                f"text first, for example with {markup.tool}."
            )
