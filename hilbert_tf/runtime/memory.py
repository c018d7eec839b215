"""Amounts of memory: what a user allows, and what the machine has."""

import ctypes
import re
import sys

from hilbert_tf.errors import HilbertError

_SIZE = re.compile(r"(\d{1,15}(?:\.\d*)?) ?(?:([KMGT])(I?))?B?")


def parse_size(text: str) -> int:
    """The bytes in "800M", "1.5G" or "2GiB"."""
    if not (found := _SIZE.fullmatch(text.strip().upper())):
        raise HilbertError(f"--memory must be a size such as 800M or 2G, but got {text!r}.")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** " KMGT".index(prefix or " "))


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f}G" if size >= 1e9 else f"{size / 1e6:.0f}M"


def machine_memory() -> int:
    """The bytes that this machine has in all, or the container or job that we run in."""
    import proclimits  # a query never needs them
    import psutil

    budget, total = proclimits.get_memory_budget(), psutil.virtual_memory().total
    return int(min(budget.limit, total) if budget else total)


def return_freed_memory() -> None:
    """glibc keeps freed blocks for later, and they count against the process until it is told."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
