"""English chunks split by their shape: "(Paris," is split where "(Qqqqq," is."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from spacy.language import Language

CACHED_SHAPES = 400_000

_IP_ADDRESS = re.compile(rb"\.\d{1,3}\.\d{1,3}\.")
_TEMPERATURE_SCALES = "F C K"  # which the rules name inside a class of characters

# Tables for `bytes.translate`.
_BYTES = bytes(range(256))
_STAND_INS = re.sub(b"[a-z]", b"q", re.sub(b"[A-Z]", b"Q", re.sub(b"[0-9]", b"4", _BYTES)))
_ONLY_LETTERS = re.sub(b"[^A-Za-z]", b" ", _BYTES)
_ONLY_DIGITS = re.sub(b"[^0-9]", b" ", _BYTES)
_NOT_ALPHANUMERIC = re.sub(b"[A-Za-z0-9]", b"", _BYTES)
_IS_ALPHANUMERIC = bytes(byte not in _NOT_ALPHANUMERIC for byte in _BYTES)


class ShapeSplitter:
    """Asks spaCy once for each shape.

    The English rules tell ASCII letters apart only by their case, and digits not at all, except
    in the runs that they name ("etc", "km", "10") and in IP addresses. Those stay in the shape.

    Args:
        split: Splits lines with the tokeniser of `nlp`, whose patterns are here made faster.
    """

    def __init__(self, split: Callable[[str], str], nlp: "Language") -> None:
        self._split = split
        self._known: dict[bytes, bytes] = {}
        self._named_runs = _named_runs(nlp)
        _quicken_affixes(nlp)

    def __call__(self, lines: str) -> str:
        text = lines.encode()
        shapes = self._shaped(text).split(b"\n")[:-1]
        if len(self._known) > CACHED_SHAPES:
            self._known = {}  # not emptied: another thread may be reading it
        known = self._known
        new = list(set(shapes).difference(known))
        split = self._split(b"\n".join([*new, b""]).decode()).encode().split(b"\n")
        known.update(zip(new, split, strict=False))
        spaced = b"\n".join([*map(known.__getitem__, shapes), b""])
        return _with_letters_of(text, spaced).decode()

    def _shaped(self, text: bytes) -> bytes:
        data = np.frombuffer(text, np.uint8)
        shape = np.frombuffer(text.translate(_STAND_INS), np.uint8).copy()
        for only in _ONLY_LETTERS, _ONLY_DIGITS:
            starts, ends = self._named_spans(text.translate(only))
            for offset in range((ends - starts).max(initial=0)):
                places = np.minimum(starts + offset, ends - 1)
                shape[places] = data[places]
        for found in _IP_ADDRESS.finditer(text):
            line = slice(text.rfind(b"\n", 0, found.start()) + 1, text.find(b"\n", found.end()))
            shape[line] = data[line]
        return shape.tobytes()

    def _named_spans(self, runs: bytes) -> tuple[np.ndarray, np.ndarray]:
        """The starts and the ends of those runs between spaces that the rules name."""
        is_named = np.frombuffer(bytes(map(self._named_runs.__contains__, runs.split())), bool)
        inside = np.frombuffer(b" " + runs + b" ", np.uint8) != ord(" ")
        edges = np.flatnonzero(inside[1:] != inside[:-1])
        return edges[0::2][is_named], edges[1::2][is_named]


def _with_letters_of(text: bytes, spaced_shapes: bytes) -> bytes:
    """Puts the text's own letters and digits back in the place of their stand-ins."""
    filled = np.frombuffer(spaced_shapes, np.uint8).copy()
    is_stand_in = np.frombuffer(spaced_shapes.translate(_IS_ALPHANUMERIC), bool)
    filled[is_stand_in] = np.frombuffer(text.translate(None, _NOT_ALPHANUMERIC), np.uint8)
    return filled.tobytes()


def _named_runs(nlp: "Language") -> set[bytes]:
    rules: Any = nlp.tokenizer  # spaCy types it as a plain function
    affixes = rules.prefix_search.__self__.pattern + rules.suffix_search.__self__.pattern
    without_escapes = re.sub(r"\\u\w{4}|\\U\w{8}", " ", affixes)
    named = " ".join([*rules.rules, without_escapes, _TEMPERATURE_SCALES])
    return set(re.findall(b"[A-Za-z]+|[0-9]+", named.encode()))


def _quicken_affixes(nlp: "Language") -> None:
    """The same matches in a fraction of the time: spaCy tries each of 300 rules at each place."""
    suffixes = [str(rule) for rule in nlp.Defaults.suffixes or () if str(rule).strip()]
    single = "|".join(rule for rule in suffixes if re.fullmatch(r"\\?.", rule))
    longer = "|".join(rule for rule in suffixes if not re.fullmatch(r"\\?.", rule))
    infixes = "|".join(str(rule) for rule in nlp.Defaults.infixes or () if str(rule).strip())
    # None starts with a letter or a digit, but for a unit or a currency after a number.
    mark = r"(?=[\W_])"
    mark_or_unit = rf"(?![qQ4])(?:{mark}|(?<=[0-9]))"
    rules: Any = nlp.tokenizer
    rules.suffix_search = re.compile(f"{mark_or_unit}(?:({single})|{longer})$").search
    rules.infix_finditer = re.compile(f"{mark}(?:{infixes})").finditer
    rules.prefix_search = rules.prefix_search.__self__.match
    address = rules.url_match.__self__.pattern.removeprefix("(?u)")
    rules.url_match = re.compile(rf"(?=[^.]*\..){address}").match  # each has a dot inside
