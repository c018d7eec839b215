"""The page itself: its data as JSON, with its scripts and styles, in one file."""

import base64
import dataclasses
import html
import json
import math
import string
from collections.abc import Mapping
from importlib import resources

import numpy as np

START = b'<!DOCTYPE html>\n<html lang="en" data-generator="hilbert_tf">'
SCRIPTS = (
    "data dom numbers addresses downloads spelling splitting blanks tables charts sections map "
    "overview_view word_view paths groups_view fill_view other_views main"
)

Data = dict[str, object]


def page(title: str, data: Data) -> bytes:
    folder = resources.files("hilbert_tf.report") / "page"

    def read(name: str) -> str:
        return folder.joinpath(name).read_text(encoding="utf-8")

    text = string.Template(read("report.html")).substitute(
        title=html.escape(title),
        style=read("report.css"),
        data=as_json(data),
        library=read("echarts/echarts.min.js"),
        scripts="\n".join(read(f"scripts/{name}.js") for name in SCRIPTS.split()),
    )
    return text.encode(errors="backslashreplace")  # which is how JSON writes a lone surrogate


def as_json(data: object) -> str:
    """With "<" escaped, no word can end the script element that holds it."""
    text = json.dumps(_plain(data), ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def packed_size(array_bytes: float) -> float:
    """What arrays of so many bytes take in the page."""
    return 4 / 3 * array_bytes


def _plain(value: object) -> object:
    """An array becomes what `Grid` in data.js reads, and NaN becomes null."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray):
        little_endian = value.astype(value.dtype.newbyteorder("<"))
        encoded = base64.b64encode(little_endian.tobytes()).decode()
        return {"dtype": value.dtype.name, "shape": value.shape, "base64": encoded}
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if dataclasses.is_dataclass(value):
        return _plain(vars(value))
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value
