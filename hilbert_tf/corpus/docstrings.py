"""Real text that every installation has: the docstrings of Python and its libraries."""

import re
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

# Splitting at triple quotes reads a whole environment in seconds, where `ast` would take minutes.
_OPENS_A_BODY = re.compile(r"(?:\A|:|^#.*)\s*r?\Z", re.M)
_PROSE_WORD = re.compile(r"[A-Za-z][a-z'-]*[,.:;]?")
_SKIPPED_FOLDERS = {"site-packages", "test", "tests"}


def docstring_paragraphs(folders: Iterable[Path] | None = None) -> Iterator[str]:
    """Each distinct paragraph of prose in the docstrings below `folders`. Nothing is imported."""
    if folders is None:
        folders = dict.fromkeys(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
    seen = set()
    for folder in folders:
        for file in sorted(folder.rglob("*.py")):
            if file.is_file() and _SKIPPED_FOLDERS.isdisjoint(file.relative_to(folder).parts):
                for paragraph in _paragraphs(file.read_text(encoding="utf-8", errors="replace")):
                    if paragraph not in seen:
                        seen.add(paragraph)
                        yield paragraph


def _paragraphs(source: str) -> Iterator[str]:
    parts = source.split('"""')
    for before, docstring in zip(parts[::2], parts[1::2], strict=False):
        if not _OPENS_A_BODY.search(before[-200:]):
            continue
        for paragraph in re.split(r"\n\s*\n", docstring):
            words = paragraph.replace("`", "").split()
            prose = sum(map(bool, map(_PROSE_WORD.fullmatch, words)))
            if len(words) >= 4 and prose >= 0.75 * len(words):
                yield " ".join(words)
