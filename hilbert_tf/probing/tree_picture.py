"""Predicted against true trees, as SVG."""

import html
from collections.abc import Sequence

import numpy as np

from hilbert_tf.io import storage
from hilbert_tf.probing.trees import Edge, Tree

START = '<svg xmlns="http://www.w3.org/2000/svg" class="hilbert_tf-trees"'
KEY = "Above: the true tree. Below: the probe's, with wrong arcs dashed in orange."
MOST_TREES = 6
READABLE_LENGTHS = range(5, 17)

# In pixels, in a monospaced font of 14.
LETTER = 8.5
LINE = 20

TRUE_PEN = 'stroke="#333"'
RIGHT_PEN = 'stroke="#0072b2"'
WRONG_PEN = 'stroke="#d55e00" stroke-dasharray="4 3"'


def check_output(output: storage.PathLike, overwrite: bool) -> None:
    def is_ours() -> bool:
        with storage.local(output).open("rb") as file:
            return file.read(len(START)) == START.encode()

    storage.check_file_output(storage.local(output), is_ours, "a picture of ours", overwrite)


def picture(trees: Sequence[Tree], distances: Sequence[np.ndarray]) -> str:
    """The first sentences of a readable length, however well they were predicted."""
    shown = sorted(range(len(trees)), key=lambda at: len(trees[at].words) not in READABLE_LENGTHS)
    width = LETTER * (len(KEY) + 2)
    y = LINE
    parts = [f'<text x="{LETTER}" y="{y}">{KEY}</text>']
    for at in shown[:MOST_TREES]:
        tree = trees[at]
        true = tree.edges
        predicted = tree.spanning(distances[at])
        sizes = LETTER * np.array([len(word) + 2 for word in tree.words])
        centres = np.cumsum(sizes) - sizes / 2
        width = max(width, sizes.sum())

        y += 2 * LINE + max(map(_height, true), default=0)
        parts.extend(_word(word, x, y) for word, x in zip(tree.words, centres, strict=True))
        for edge in sorted(true):
            parts.append(_arc(edge, centres, base=y - 15, rise=_height(edge), pen=TRUE_PEN))
        for edge in sorted(predicted):
            pen = RIGHT_PEN if edge in true else WRONG_PEN
            parts.append(_arc(edge, centres, base=y + 7, rise=-_height(edge), pen=pen))
        y += max(map(_height, predicted), default=0)
    size = f'width="{width}" height="{y + LINE}"'
    head = f'{START} {size} font-family="monospace" font-size="14"><rect {size} fill="white"/>'
    return "\n".join([head, *parts, "</svg>\n"])


def _word(word: str, x: float, y: int) -> str:
    printable = "".join(letter if letter.isprintable() else "\ufffd" for letter in word)
    return f'<text x="{x}" y="{y}" text-anchor="middle">{html.escape(printable)}</text>'


def _arc(edge: Edge, centres: np.ndarray, base: int, rise: int, pen: str) -> str:
    earlier, later = edge
    left = centres[earlier] + 3
    right = centres[later] - 3
    control = base - rise / 0.75  # a cubic curve gets three quarters of the way to its controls
    curve = f"M{left},{base} C{left},{control:.0f} {right},{control:.0f} {right},{base}"
    return f'<path d="{curve}" fill="none" {pen}/>'


def _height(edge: Edge) -> int:
    earlier, later = edge
    return round(14 * (later - earlier) ** 0.7)
