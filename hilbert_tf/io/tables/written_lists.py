"""Lists that a program wrote into a cell as text, as pandas does with a column of tokens."""

import ast
import contextlib
import json
import re

_ITEM = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++""")
# NumPy prints no commas.
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM.pattern})(?:,\s*+|\s++|(?=\])))*+\]")


def written_list(cell: str) -> list[str] | None:
    """The strings or integers of a list as Python, NumPy or JSON writes it. None for other text."""
    if not _LIST.fullmatch(cell):
        return None
    try:
        return [_unquoted(item) for item in _ITEM.findall(cell)]
    except SyntaxError:
        return None


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item
    if "\\" not in item:
        return item[1:-1]
    with contextlib.suppress(json.JSONDecodeError):  # JSON alone writes an emoji as two escapes
        return str(json.loads(item))
    return str(ast.literal_eval(item))
