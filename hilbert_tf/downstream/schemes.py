"""Tags that mark spans: reading the spans, and which tag may follow which."""

import collections
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from hilbert_tf.downstream.examples import Example
from hilbert_tf.errors import HilbertError

OUTSIDE = "O"
UNLABELLED = "span"  # the label of a span of bare tags, B and I

# The letter of a tag's role stands before its label, alone, or after it.
_MARKED = (
    re.compile(r"(?P<letter>[BIMELSU])(?:[-_](?P<label>.+))?"),
    re.compile(r"(?P<label>.+)[-_](?P<letter>[BIMELSU])"),
)


class Role(Enum):
    OUTSIDE = "O"
    BEGIN = "B"
    INSIDE = "IM"
    END = "EL"
    SINGLE = "SU"


_ROLES = {letter: role for role in Role for letter in role.value}


class Tag(NamedTuple):
    role: Role
    label: str = ""


class TokenSpan(NamedTuple):
    """The tokens of a sentence from `start` up to `end`."""

    start: int
    end: int
    label: str


_EDGE = Tag(Role.OUTSIDE)  # before a sentence, and after it


def _continues(before: Tag, after: Tag) -> bool:
    is_open = before.role in (Role.BEGIN, Role.INSIDE)
    return is_open and after.role in (Role.INSIDE, Role.END) and before.label == after.label


def _touch(before: Tag, after: Tag) -> bool:
    return Role.OUTSIDE not in (before.role, after.role) and before.label == after.label


def _iob2(before: Tag, after: Tag) -> bool:
    """Every span's start is marked."""
    return after.role not in (Role.INSIDE, Role.END) or _continues(before, after)


def _ioe2(before: Tag, after: Tag) -> bool:
    """Every span's end is marked."""
    return before.role not in (Role.BEGIN, Role.INSIDE) or _continues(before, after)


def _bioes(before: Tag, after: Tag) -> bool:
    return _iob2(before, after) and _ioe2(before, after)


def _iob1(before: Tag, after: Tag) -> bool:
    """B only parts two spans of one label."""
    return after.role is not Role.BEGIN or _touch(before, after)


def _ioe1(before: Tag, after: Tag) -> bool:
    return before.role is not Role.END or _touch(before, after)


class _Grammar(NamedTuple):
    """The roles that a scheme has beside O, and whether it lets one tag follow another."""

    roles: set[Role]
    allows: Callable[[Tag, Tag], bool]


# BILOU and BMES are BIOES under other letters.
_GRAMMARS = {
    "IOB2": _Grammar({Role.BEGIN, Role.INSIDE}, _iob2),
    "IOB1": _Grammar({Role.BEGIN, Role.INSIDE}, _iob1),
    "IOE2": _Grammar({Role.INSIDE, Role.END}, _ioe2),
    "IOE1": _Grammar({Role.INSIDE, Role.END}, _ioe1),
    "BIOES": _Grammar({Role.BEGIN, Role.INSIDE, Role.END, Role.SINGLE}, _bioes),
}
RUNS = "IO"  # tags such as PER and O: a run of one tag is a span
TOKENS = "tokens"  # tags such as parts of speech: each token is a span


@dataclass(frozen=True)
class Scheme:
    """How tags mark spans. `name` is IOB1, IOB2, IOE1, IOE2, BIOES, `RUNS` or `TOKENS`."""

    name: str

    @property
    def marks_spans(self) -> bool:
        return self.name != TOKENS

    @property
    def forbids_sequences(self) -> bool:
        return self.name in _GRAMMARS

    def spans(self, tags: Sequence[str]) -> list[TokenSpan]:
        """As in the CoNLL shared tasks and seqeval, a tag that continues nothing starts a span."""
        spans: list[TokenSpan] = []
        before = _EDGE
        for at, tag in enumerate(map(self._read, tags)):
            if _continues(before, tag):
                spans[-1] = spans[-1]._replace(end=at + 1)
            elif tag.role is not Role.OUTSIDE:
                spans.append(TokenSpan(at, at + 1, tag.label))
            before = tag
        return spans

    def allowed(self, tags: Sequence[str]) -> np.ndarray:
        """Whether the column's tag may follow the row's. The last of each is a sentence's edge."""
        read = [*map(self._read, tags), _EDGE]
        allows = _GRAMMARS[self.name].allows
        return np.array([[allows(before, after) for after in read] for before in read])

    def _read(self, tag: str) -> Tag:
        if self.name == TOKENS:
            return Tag(Role.SINGLE, tag)
        if tag == OUTSIDE:
            return _EDGE
        marked = None if self.name == RUNS else _marked(tag)
        return marked or Tag(Role.INSIDE, tag)


def scheme_of(examples: Sequence[Example]) -> Scheme:
    """The scheme that these sentences break least often.

    Raises:
        HilbertError: If most of their tags mark spans, and one does not.
    """
    times = collections.Counter(tag for example in examples for tag in example.labels)
    inside = [tag for tag in times if tag != OUTSIDE]
    marked = {tag: read for tag in inside if (read := _marked(tag))}
    roles = {tag.role for tag in marked.values()}
    if 2 * len(marked) < len(inside) or not roles & {Role.BEGIN, Role.INSIDE}:
        is_mostly_outside = 2 * times[OUTSIDE] > times.total()
        return Scheme(RUNS if is_mostly_outside else TOKENS)
    if len(marked) < len(inside):
        if not any(tag.startswith(("B-", "I-", "B_", "I_")) for tag in marked):
            return Scheme(TOKENS)
        raise _stray_tag(examples, next(tag for tag in inside if tag not in marked))

    pairs: collections.Counter[tuple[Tag, Tag]] = collections.Counter()
    for example in examples:
        tags = [marked.get(tag, _EDGE) for tag in example.labels]
        pairs.update(itertools.pairwise([_EDGE, *tags, _EDGE]))

    def breaches(name: str) -> int:
        return sum(seen for pair, seen in pairs.items() if not _GRAMMARS[name].allows(*pair))

    possible = [name for name, grammar in _GRAMMARS.items() if roles <= grammar.roles]
    if Role.SINGLE not in roles and possible == ["BIOES"]:  # a span of one token may be just B
        possible.append("IOB2")
    return Scheme(min(possible, key=breaches))


def _marked(tag: str) -> Tag | None:
    for pattern in _MARKED:
        found = pattern.fullmatch(tag)
        if found:
            return Tag(_ROLES[found["letter"]], found["label"] or UNLABELLED)
    return None


def _stray_tag(examples: Sequence[Example], tag: str) -> HilbertError:
    place = next(example.place for example in examples if tag in example.labels)
    return HilbertError(
        f"{place}: the sentence that starts here has the tag {tag!r}. Where other tags mark spans, "
        "each must be O, or start with B, I, E, S, L or U, as in B-PER."
    )
