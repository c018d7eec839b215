"""Telling new input from the tables that a network is trained on."""

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.records import format_of


def read_plain_lines(file: str) -> list[str]:
    """New input, a text a line.

    Raises:
        HilbertError: If it is a table, whose labels would be read as words.
    """
    opened = InputFile(file)
    if format_of(opened) == "delimited" and opened.suffix != ".csv":
        lines = [line.text for line in opened.lines() if line.text.strip()]
        if not lines or not all("\t" in line.strip() for line in lines):
            return lines
    raise HilbertError(f"{file} is a table, but --input takes plain text. Give one text a line.")
