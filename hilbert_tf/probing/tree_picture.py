"""Predicted against true trees, as SVG."""

import html
from collections.abc import Sequence

import numpy as np

from hilbert_tf.io import storage
from hilbert_tf.probing.trees import Tree

START = '<svg xmlns="http://www.w3.org/2000/svg" class="hilbert_tf-trees"'
KEY = "Above: the true tree. Below: the probe's, with wrong arcs dashed in orange."
MOST_TREES, LENGTHS = 6, range(5, 17)
LETTER, LINE = 8.5, 20  # pixels, in a monospaced font of 14


def check_output(output: storage.PathLike, overwrite: bool) -> None:
    def is_ours() -> bool:
        with storage.local(output).open("rb") as file:
            return file.read(len(START)) == START.encode()

    storage.check_file_output(storage.local(output), is_ours, "a picture of ours", overwrite)


def picture(trees: Sequence[Tree], distances: Sequence[np.ndarray]) -> str:
    """The first sentences of a readable length, however well they were predicted."""
    shown = sorted(range(len(trees)), key=lambda at: len(trees[at].words) not in LENGTHS)
    width, y = LETTER * (len(KEY) + 2), LINE
    parts = [f'<text x="{LETTER}" y="{y}">{KEY}</text>']
    for at in shown[:MOST_TREES]:
        tree, true, found = trees[at], trees[at].edges, trees[at].spanning(distances[at])
        sizes = LETTER * np.array([len(word) + 2 for word in tree.words])
        x, width = np.cumsum(sizes) - sizes / 2, max(width, sizes.sum())
        y += 2 * LINE + max(map(_height, true), default=0)
        for centre, word in zip(x, tree.words, strict=True):
            text = html.escape("".join(c if c.isprintable() else "\ufffd" for c in word))
            parts.append(f'<text x="{centre}" y="{y}" text-anchor="middle">{text}</text>')
        for edges, base, side, colour in (true, y - 15, -1, "#333"), (found, y + 7, 1, "#0072b2"):
            for edge in sorted(edges):
                left, right, top = (
                    x[edge[0]] + 3,
                    x[edge[1]] - 3,
                    base + side * _height(edge) / 0.75,
                )
                pen = f'"{colour}"' if edge in true else '"#d55e00" stroke-dasharray="4 3"'
                curve = f"M{left},{base} C{left},{top:.0f} {right},{top:.0f} {right},{base}"
                parts.append(f'<path d="{curve}" fill="none" stroke={pen}/>')
        y += max(map(_height, found), default=0)
    size = f'width="{width}" height="{y + LINE}"'
    head = f'{START} {size} font-family="monospace" font-size="14"><rect {size} fill="white"/>'
    return "\n".join([head, *parts, "</svg>\n"])


def _height(edge: tuple[int, int]) -> int:
    return round(14 * (edge[1] - edge[0]) ** 0.7)
