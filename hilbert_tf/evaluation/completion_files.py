"""Files of texts with a blank and its answer, or of running text from which to draw blanks."""

import itertools
import re
from typing import NamedTuple

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_items
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.columns import TEXT_NAMES, cell, column, listed
from hilbert_tf.io.files import InputFile, plain_name
from hilbert_tf.io.records import SAMPLE_RECORDS, Table, read_table
from hilbert_tf.io.tables.cells import Record, name_key
from hilbert_tf.order.reading import BLANK

_ANSWER_NAMES = ("answer", "word", "label")
_ALL_CHOICES = re.compile("(choice|option|candidate|distractor)s")
_ONE_CHOICE = re.compile(r"(?:(?:choice|option|candidate|distractor) ?|\(?)([a-h\d])\)?")


class Question(NamedTuple):
    """`choices` hold the answer, and are sorted, so that a tie does not favour it. Or none."""

    text: str
    answer: str
    choices: list[str]


class Completion(NamedTuple):
    """One of the two is empty."""

    questions: list[Question]
    running_text: list[str | list[str]]


def read_completion(file: str) -> Completion:
    """A .txt file whose lines have no blanks or tabs is running text. Any other is a table.

    Raises:
        HilbertError: If a question lacks its one blank or its answer, or only some have choices.
    """
    if _is_running_text(file):
        return Completion([], list(read_items(file, SourceOptions())))
    table = read_table(InputFile(file), [*TEXT_NAMES, *_ANSWER_NAMES], guess_header=False)
    records = list(table.records)
    if not records:
        raise HilbertError(f"{file} has no questions.")
    if table.layout.has_header:
        questions = _named_questions(table, records, file)
    else:
        questions = list(map(_question_by_place, records))
    for record, question in zip(records, questions, strict=True):
        _check(question, record.place, has_choices=bool(questions[0].choices))
    return Completion(questions, [])


def _is_running_text(file: str) -> bool:
    if plain_name(file).suffix.lower() != ".txt":
        return False
    lines = (line.text for line in InputFile(file).lines() if line.text.strip())
    top = list(itertools.islice(lines, SAMPLE_RECORDS))
    return sum("\t" in line or bool(BLANK.search(line)) for line in top) < len(top) / 4


def _named_questions(table: Table, records: list[Record], file: str) -> list[Question]:
    """Choices are in one column, or in one each. Then the answers may be their letters."""
    text_name = column(table, TEXT_NAMES, file)
    answer_name = column(table, _ANSWER_NAMES, file)
    lists = [name for name in table.names if _ALL_CHOICES.fullmatch(name_key(name))]
    lettered = {}
    for name in table.names:
        choice = _ONE_CHOICE.fullmatch(name_key(name))
        if choice:
            lettered[choice[1]] = name
    answers = [cell(record, answer_name) for record in records]
    letters = [answer.strip("()").lower() for answer in answers]
    are_letters = set(letters) <= set(lettered)

    questions = []
    for record, answer, letter in zip(records, answers, letters, strict=True):
        choices = [cell(record, name) for name in lettered.values()]
        choices += [choice for name in lists for choice in listed(record, name)]
        word = cell(record, lettered[letter]) if are_letters else answer
        if choices and len(word) == 1 and word.isascii() and word not in choices:
            raise HilbertError(f"{record.place}: the answer {word!r} is no choice. Give its word.")
        questions.append(_question(cell(record, text_name), word, choices))
    return questions


def _question_by_place(record: Record) -> Question:
    """The text, its answer, and then any other choices. An id before the text is passed over."""
    cells = [value for value in (cell(record, name) for name in record.fields) if value]
    start = next((at for at, value in enumerate(cells) if BLANK.search(value)), 0)
    text, *words = cells[start:]
    if len(cells) == 2 and not cells[0].isdecimal():
        words = words or cells[:1]  # the answer stands first
    return _question(text, words[0] if words else "", words[1:])


def _question(text: str, answer: str, choices: list[str]) -> Question:
    others = set(choices) - {"", answer}
    return Question(text, answer, sorted({answer, *others}) if others else [])


def _check(question: Question, place: str, has_choices: bool) -> None:
    if len(BLANK.findall(question.text)) != 1 or not question.answer:
        raise HilbertError(
            f"{place} needs a text with one blank, written ___, and then its answer. Separate them "
            "by a tab, or name the columns text and answer. Running text goes in a .txt file."
        )
    if bool(question.choices) != has_choices:
        raise HilbertError(
            f"{place}: either every question has choices or none has. Put the two kinds in "
            "separate files, and a text that holds the separator in quotes."
        )
