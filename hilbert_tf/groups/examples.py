"""Sentences of a corpus that show how each group uses a word."""

import collections
import random
import re

from hilbert_tf.corpus.formats.records import as_string
from hilbert_tf.corpus.grouped import GroupedCorpus
from hilbert_tf.corpus.labels import GroupOptions, group_number
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.model.word_vectors import WordVectors

CANDIDATES = 100  # sentences, of which the most typical are shown
LONGEST_SIDE = 120  # characters of an example, before its word and after it

Examples = dict[tuple[str, str], list[str]]  # by word and group


def read_examples(
    model: WordVectors, corpus: Corpus, words: list[str], options: GroupOptions, only: list[str]
) -> Examples:
    """A reservoir sample of sentences for each word, in each of the groups of `only`."""
    found: Examples = collections.defaultdict(list)
    seen = collections.Counter[tuple[str, str]]()
    draws = random.Random(0)
    pattern = _any_of(words, ignore_case=bool(model.vocabulary.lowercase))
    for passage in GroupedCorpus(corpus, options, only).passages():
        label = only[group_number(only, passage.label)]
        for match in pattern.finditer(as_string(passage.text)):
            assert match.lastindex is not None
            key = words[match.lastindex - 1], label
            seen[key] += 1
            if seen[key] <= CANDIDATES:
                found[key].append(_sentence(match))
                continue
            replaced = draws.randrange(seen[key])
            if replaced < CANDIDATES:
                found[key][replaced] = _sentence(match)
    return found


def _any_of(words: list[str], ignore_case: bool) -> re.Pattern[str]:
    """It has a capturing group for each word."""
    spellings = (r"\s*".join(map(re.escape, word.split())) for word in words)
    choices = "|".join(f"({spelling})" for spelling in spellings)
    return re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE if ignore_case else re.NOFLAG)


def _sentence(match: re.Match[str]) -> str:
    text = match.string
    start, end = match.span()
    *earlier, before = re.split(r"[.!?]\s|\n", text[max(0, start - LONGEST_SIDE) : start])
    after, *later = re.split(r"(?<=[.!?])\s|\n", text[end : end + LONGEST_SIDE])
    if not earlier and start > LONGEST_SIDE:
        _, _, whole_words = before.partition(" ")
        before = f"… {whole_words}"
    if not later and end + LONGEST_SIDE < len(text):
        whole_words, _, _ = after.rpartition(" ")
        after = f"{whole_words} …"
    return " ".join(f"{before}{match.group()}{after}".split())
