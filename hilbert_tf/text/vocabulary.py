"""Words and their rows."""

import difflib
import functools
import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.log import logger
from hilbert_tf.text.normal_form import LATEST_RULES, Case
from hilbert_tf.text.normal_form import normalise as normalise
from hilbert_tf.text.values import as_word, checked_word, listed_words

_WHITE_SPACE = re.compile(r"[\s\0]")
_PART_OF_AN_ID = re.compile(r"[\d_]")
TELLING_WORDS = 2000  # the most frequent, among which a language has few numbers


class Vocabulary:
    """A list of words, looked up as the corpus was normalised.

    Args:
        rules: The version of the rules of the normal form.
    """

    def __init__(self, words: Sequence[str], lowercase: Case, rules: int = LATEST_RULES) -> None:
        self.words = list(words)
        self.lowercase = lowercase
        self.rules = rules

    @functools.cached_property
    def index(self) -> dict[str, int]:
        """The row of each word and, if it was stored otherwise, of its normal form too."""
        rows = {word: row for row, word in enumerate(self.words)}
        for word in itertools.filterfalse(str.isascii, self.words):
            rows.setdefault(self.normalise(word) or word, rows[word])
        return rows

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        name = as_word(word)
        return name is not None and self.find(name) is not None

    @property
    def is_of_ids(self) -> bool:
        """Whether most of its words are codes, such as those of items, and not a language's."""
        first = self.words[:TELLING_WORDS]
        return 2 * sum(1 for word in first if _PART_OF_AN_ID.search(word)) > len(first)

    def of_words(self, words: Sequence[str]) -> "Vocabulary":
        """Other words, looked up in the same way."""
        return Vocabulary(words, self.lowercase, self.rules)

    def normalise(self, word: str) -> str:
        """The form in which the corpus would have given a word."""
        return normalise(word, self.lowercase, self.rules)

    def find(self, word: str) -> int | None:
        """A word's row, or None."""
        # The exact form comes first for files from other tools, which may not be normalised.
        if word in self.index:
            return self.index[word]
        return self.index.get(self.normalise(word))

    def row(self, word: str | int) -> int:
        """A word's row.

        Raises:
            KeyError: The word is unknown. The message offers near spellings.
        """
        word = checked_word(word)
        row = self.find(word)
        if row is None:
            raise UnknownNameError(self.not_found(word))
        return row

    def not_found(self, word: str) -> str:
        """What to tell a user of an unknown word. It offers near spellings."""
        near = difflib.get_close_matches(self.normalise(word), self.words, cutoff=0.7)
        offer = f" Did you mean {', '.join(map(repr, near))}?" if near else ""
        return f"{word!r} is not in the vocabulary of {len(self):,} words.{offer}"

    def rows(self, words: str | int | Iterable[str | int]) -> np.ndarray:
        """Shape [] for one word and [n] for several."""
        rows = np.array(list(map(self.row, listed_words(words))), dtype=np.int64)
        return rows if as_word(words) is None else rows.reshape(())


def by_frequency(entry: tuple[str, int]) -> tuple[int, str]:
    """Ties go in alphabetical order, so that the order of the corpus changes nothing."""
    word, frequency = entry
    return -frequency, word


def check_frequencies(highest: int, min_count: int) -> None:
    """Raises unless the most frequent word is frequent enough to be kept."""
    if not highest:
        raise HilbertError("The corpus is empty: it holds no words. Check --corpus.")
    if highest < min_count:
        raise HilbertError(
            f"No word reaches --min_count={min_count}: the most frequent occurs {highest} times. "
            "Lower --min_count, or give more text."
        )


def spaceless(words: Sequence[str]) -> list[str]:
    """White space would shift a row, so it becomes "_", with more added until the word is new."""
    taken = set(words)
    renamed: dict[str, str] = {}
    for word in filter(_WHITE_SPACE.search, words):
        name = _WHITE_SPACE.sub("_", word)
        while name in taken:
            name += "_"
        taken.add(name)
        renamed[word] = name
    if renamed:
        example = next(iter(renamed))
        logger.warning(
            "This format cannot hold white space in a word, so %d were renamed, such as %r to %r.",
            len(renamed),
            example,
            renamed[example],
        )
    return [renamed.get(word, word) for word in words]
