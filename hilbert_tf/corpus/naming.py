"""Whether what a program passes as a corpus names files, or is the texts themselves."""

import os
import re

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import finding

LONGEST_PATH = 1000

_CORPUS_SUFFIX = re.compile(
    r"[\w*?\])]\.(txt|gz|bz2|xz|zst|lz4|zip|jsonl?|ndjson|csv|tsv|parquet|arrow|feather|xlsx"
    r"|conll[ux]?|spacy)(\?\S*)?\Z",
    re.IGNORECASE,
)
_ANY_SUFFIX = re.compile(r"[\w*]\.\w{1,8}\Z")
_NAMED_FOLDER = re.compile(r"\w[/\\]|[/\\]\w")
_SPACE = re.compile(r"\s")


def names_files(corpus: object) -> bool:
    """One string is a path. The strings of a list are texts, unless they plainly name files.

    Raises:
        HilbertError: If a list holds both.
    """
    if isinstance(corpus, str | os.PathLike | finding.Paths):
        return True
    if not isinstance(corpus, list | tuple):
        return False
    if not all(isinstance(item, str | os.PathLike) for item in corpus):
        return False
    if any(isinstance(item, os.PathLike) for item in corpus):
        return True
    path = next(filter(_is_plainly_a_path, corpus), None)
    if path is None:
        return False
    for item in corpus:
        if not _may_be_a_path(item):
            raise HilbertError(
                f"The list mixes paths, such as {path!r:.60}, and texts, such as {item!r:.60}. If "
                "all are texts, pass iter(texts). If all are paths, pass pathlib.Path objects."
            )
    return True


def _is_plainly_a_path(item: str) -> bool:
    """`a.txt` is, whether it exists or not. `data/news` is if it exists. `data` never is."""
    if not _may_be_a_path(item):
        return False
    has_space = _SPACE.search(item) is not None
    if not has_space and (item.startswith("tfds:") or _CORPUS_SUFFIX.search(item)):
        return True
    return bool(finding.matches(item))


def _may_be_a_path(item: str) -> bool:
    if len(item) > LONGEST_PATH or "\n" in item or "\0" in item:
        return False
    if item.startswith("tfds:") or _ANY_SUFFIX.search(item[-12:]):
        return True
    return ("/" in item or "\\" in item) and _NAMED_FOLDER.search(item) is not None
