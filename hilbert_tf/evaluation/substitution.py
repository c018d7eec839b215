"""Lexical substitution: ranking the words that may replace a word where it is used."""

import collections
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.evaluation.columns import TEXT_NAMES, cell, column, listed
from hilbert_tf.evaluation.result import Result
from hilbert_tf.io.files import InputFile, Line, plain_name
from hilbert_tf.io.records import Table, find_name, read_table
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors

GOLD = ".gold"
CANDIDATES = ".candidates"

_WORD_NAMES = ("word", "target")
_SUBSTITUTE_NAMES = ("substitutes", "gold", "answers")
_VOTED = re.compile(r"(.*\S)\s+(\d+)")
_LAYOUTS = (
    "Give a table with the columns text, word and substitutes, or SemEval's layout: lemma.pos, id, "
    f"the word's place from 0 and the tokens, with tabs between, beside a {GOLD} file."
)

Votes = dict[str, int]  # how many people gave each substitute


class Use(NamedTuple):
    """A word in a text. `place` is its place among the tokens, if the text is given as tokens."""

    text: str | list[str]
    word: str
    place: int | None
    votes: Votes
    candidates: list[str]

    @property
    def has_answer(self) -> bool:
        return any(self.votes.values())


def is_companion(file: str) -> bool:
    """Whether it is read along with a file of uses, and is not one itself."""
    return plain_name(file).suffix in (GOLD, CANDIDATES)


def read_uses(file: str) -> list[Use]:
    """As is usual, substitutes of several words are left out.

    Raises:
        HilbertError: If the file is in neither layout, or has no use with a substitute.
    """
    expected = [*TEXT_NAMES, *_WORD_NAMES, *_SUBSTITUTE_NAMES]
    table = read_table(InputFile(file), expected, guess_header=False)
    given = _named_uses(table, file) if table.layout.has_header else _semeval_uses(file)
    uses = []
    for use in given:
        votes = {word: count for word, count in use.votes.items() if _is_one_word(word)}
        # Sorted, so that a tie does not favour the right answers.
        candidates = sorted(filter(_is_one_word, {*use.candidates, *votes}))
        uses.append(use._replace(votes=votes, candidates=candidates))
    if not any(use.has_answer for use in uses):
        raise HilbertError(f"{file} has no word with a substitute of one word. {_LAYOUTS}")
    return uses


def score_substitution(model: WordVectors, name: str, given: Sequence[Use]) -> dict[str, Result]:
    """The mean GAP of `substitutes`, if the model has word order, and of the cosine alone."""
    uses = [use for use in given if use.has_answer]
    rankings = {}
    if isinstance(model, Embeddings) and model.offsets:
        rankings[name] = _by_substitutes(model, uses)
    rankings[f"{name} by cosine alone"] = [_by_cosine(model, use) for use in uses]
    results = {}
    for method, ranked in rankings.items():
        scores = [gap(words, use.votes) for words, use in zip(ranked, uses, strict=True)]
        results[method] = Result(float(np.mean(scores)), len(uses), len(given))
    return results


def gap(ranking: Sequence[str], votes: Mapping[str, int]) -> float:
    """Generalised average precision (Kishida 2005). It is 1 for the order of the votes."""
    found = _summed_precision([votes.get(word, 0) for word in ranking])
    return found / _summed_precision(sorted(votes.values(), reverse=True))


def _summed_precision(votes: Sequence[int]) -> float:
    precisions = np.cumsum(votes) / np.arange(1, len(votes) + 1)
    return float(precisions[np.array(votes) > 0].sum())


def _by_substitutes(model: Embeddings, uses: Sequence[Use]) -> list[list[str]]:
    texts = [use.text for use in uses]
    candidates = [use.candidates for use in uses]
    places = [use.place for use in uses if use.place is not None]
    if places:
        ranked = model.substitutes(texts, at=places, topn=None, candidates=candidates)
    else:
        words = [use.word for use in uses]
        ranked = model.substitutes(texts, word=words, topn=None, candidates=candidates)
    return [[word for word, _ in pairs] for pairs in ranked]


def _by_cosine(model: WordVectors, use: Use) -> list[str]:
    """Candidates that have no vector come last."""
    words = [use.word, *use.candidates]
    vectors = np.zeros((len(words), model.dim), np.float32)
    for place, word in enumerate(words):
        if model.subwords or word in model:
            vectors[place] = model[word]
    directions = unit(vectors)
    cosines = np.where(vectors[1:].any(axis=1), directions[1:] @ directions[0], -np.inf)
    return [use.candidates[place] for place in np.argsort(-cosines, kind="stable")]


def _named_uses(table: Table, file: str) -> list[Use]:
    """Without candidates of its own, a use has the substitutes of every use of its word."""
    text_name = column(table, TEXT_NAMES, file)
    word_name = column(table, _WORD_NAMES, file)
    votes_name = column(table, _SUBSTITUTE_NAMES, file)
    candidates_name = find_name("candidates", table.names)
    pools: dict[str, list[str]] = collections.defaultdict(list)
    uses = []
    for record in table.records:
        text = cell(record, text_name)
        word = cell(record, word_name)
        if not word or word.casefold() not in text.casefold():
            raise HilbertError(
                f"{record.place}: its text lacks the word {word!r}. Give it as the text has it."
            )
        votes = _votes(listed(record, votes_name))
        pool = pools[word.casefold()]
        pool += votes
        own = listed(record, candidates_name) if candidates_name else []
        uses.append(Use(text, word, None, votes, own or pool))
    return uses


def _semeval_uses(file: str) -> list[Use]:
    """Not read as a table, which would take the quotes off a text and so shift its places."""
    rows = [_semeval_row(line, file) for line in InputFile(file).lines() if line.text.strip()]
    gold_file = _companion(file, GOLD)
    if gold_file is None:
        raise MissingFileError(f"There is no {GOLD} file for {file}. {_LAYOUTS}")
    votes = {}
    pools: dict[str, list[str]] = collections.defaultdict(list)
    for key, entries in _keyed_lists(gold_file).items():
        votes[key] = _votes(entries)
        pools[_lemma(key)] += votes[key]
    candidates_file = _companion(file, CANDIDATES)
    if candidates_file is not None:
        pools |= _keyed_lists(candidates_file)
    return [
        Use(tokens, tokens[place], place, votes.get(key, {}), pools[_lemma(key)])
        for key, place, tokens in rows
    ]


def _semeval_row(line: Line, file: str) -> tuple[str, int, list[str]]:
    """Its key in the gold file, such as "bright.a 1", the word's place, and the tokens."""
    cells = [text.strip() for text in line.text.strip().split("\t")]
    if len(cells) == 4:
        lemma, number, place, text = cells
        tokens = text.split()
        if place.isdecimal() and int(place) < len(tokens):
            return f"{lemma} {number}", int(place), tokens
    raise HilbertError(f"{file}, line {line.number} is not a use of a word. {_LAYOUTS}")


def _companion(file: str, suffix: str) -> Path | None:
    """ls07.gold goes with ls07-test.tsv: of the files whose names start it, the longest."""
    path = Path(file)
    beside = path.parent.glob(f"*{suffix}*")
    fitting = [other for other in beside if path.name.startswith(other.name.partition(suffix)[0])]
    return max(fitting, key=lambda other: other.name.index(suffix), default=None)


def _keyed_lists(file: Path) -> dict[str, list[str]]:
    """Lines of the form `key :: item;item`."""
    lists = {}
    for line in InputFile(str(file)).lines():
        key, separator, items = line.text.partition("::")
        if separator:
            lists[" ".join(key.split())] = list(filter(None, map(str.strip, items.split(";"))))
        elif line.text.strip():
            raise HilbertError(f"{file}, line {line.number} must be `lemma.pos :: word;word`.")
    return lists


def _lemma(key: str) -> str:
    """stand.n, from "stand.n.v 12"."""
    return ".".join(key.rpartition(" ")[0].split(".")[:2])


def _votes(entries: list[str]) -> Votes:
    """From "clever 3", or "clever" for one vote."""
    votes = {}
    for entry in entries:
        voted = _VOTED.fullmatch(entry)
        if voted:
            votes[voted[1]] = int(voted[2])
        else:
            votes[entry] = 1
    return votes


def _is_one_word(substitute: str) -> bool:
    return not re.search(r"[\s-]", substitute)
