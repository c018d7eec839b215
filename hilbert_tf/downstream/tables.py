"""Telling new input from the tables that a network is trained on."""

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import plain_name, read_lines
from hilbert_tf.io.rows import Row as Row
from hilbert_tf.io.rows import read_rows as read_rows


def read_plain_lines(file: str) -> list[str]:
    """New input, a text a line. A table is refused, or its labels would be read as words."""
    lines = [line for _, line in read_lines(file)]
    tabbed = lines and all("\t" in line.strip() for line in lines)
    if tabbed or plain_name(file).suffix.lower() == ".csv":
        raise HilbertError(
            f"{file} is a table, but --input takes plain text. Give one text a line."
        )
    return lines
