"""The word of a collection that a misspelt word of a query stands for."""

from collections.abc import Iterable, Iterator, Mapping

# In letters. Shorter words are too often one slip away from another word.
SHORTEST = 5
SHORTEST_WITH_A_WRONG_LETTER = 7


def respelt(word: str, places: Mapping[str, int], alphabet: Iterable[str]) -> str:
    """The earliest word of `places` that is one slip away, or else the word itself."""
    if len(word) < SHORTEST or not word.isalpha():
        return word
    slips = _one_slip_away(word, list(alphabet))
    found = [other for other in slips if other in places and len(other) >= SHORTEST]
    return min(found, key=places.__getitem__, default=word)


def _one_slip_away(word: str, alphabet: list[str]) -> Iterator[str]:
    """With a letter added, dropped, swapped with the next or replaced. The first is left alone."""
    for at in range(1, len(word) + 1):
        start = word[:at]
        end = word[at:]
        yield start + end[1:]
        yield start + end[1:2] + end[:1] + end[2:]
        for letter in alphabet:
            yield start + letter + end
            if len(word) >= SHORTEST_WITH_A_WRONG_LETTER:
                yield start + letter + end[1:]
