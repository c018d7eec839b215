"""Real text that every installation has: the docstrings of Python and its libraries."""

import re
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import more_itertools

FEWEST_WORDS = 4
LEAST_PROSE_SHARE = 0.75  # the rest may be names from code

# Splitting at triple quotes reads a whole environment in seconds, where `ast` would take minutes.
_OPENS_A_BODY = re.compile(r"(?:\A|:|^#.*)\s*r?\Z", re.M)
_PROSE_WORD = re.compile(r"[A-Za-z][a-z'-]*[,.:;]?")
_SKIPPED_FOLDERS = {"site-packages", "test", "tests"}


def docstring_paragraphs(folders: Iterable[Path] | None = None) -> Iterator[str]:
    """Each distinct paragraph of prose in the docstrings below `folders`. Nothing is imported."""
    if folders is None:
        folders = dict.fromkeys(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
    modules = (module for folder in folders for module in _modules(folder))
    sources = (module.read_text(encoding="utf-8", errors="replace") for module in modules)
    paragraphs = (paragraph for source in sources for paragraph in _paragraphs(source))
    return more_itertools.unique_everseen(paragraphs)


def _modules(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*.py")):
        if file.is_file() and _SKIPPED_FOLDERS.isdisjoint(file.relative_to(folder).parts):
            yield file


def _paragraphs(source: str) -> Iterator[str]:
    parts = source.split('"""')
    for code_before, string in zip(parts[::2], parts[1::2], strict=False):
        if not _OPENS_A_BODY.search(code_before[-200:]):
            continue
        for paragraph in re.split(r"\n\s*\n", string):
            words = paragraph.replace("`", "").split()
            prose = [word for word in words if _PROSE_WORD.fullmatch(word)]
            if len(words) >= FEWEST_WORDS and len(prose) >= LEAST_PROSE_SHARE * len(words):
                yield " ".join(words)
