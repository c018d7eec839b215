"""Amounts of memory: what a user allows, and what the machine has."""

import contextlib
import ctypes
import re
import sys
from pathlib import Path

from hilbert_tf.errors import HilbertError

_SIZE = re.compile(r"(\d{1,15}(?:\.\d*)?) ?(?:([KMGT])(I?))?B?")
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def parse_size(text: str) -> int:
    """The bytes in "800M", "1.5G" or "2GiB"."""
    if not (found := _SIZE.fullmatch(text.strip().upper())):
        raise HilbertError(f"--memory must be a size such as 800M or 2G, but got {text!r}.")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** " KMGT".index(prefix or " "))


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f}G" if size >= 1e9 else f"{size / 1e6:.0f}M"


def machine_memory() -> int:
    """The bytes that this machine, or the container that we run in, has in all."""
    import psutil  # a query never needs it

    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(file).read_bytes()))
    return int(min(limits))


def return_freed_memory() -> None:
    """glibc keeps freed blocks for later, and they count against the process until it is told."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
