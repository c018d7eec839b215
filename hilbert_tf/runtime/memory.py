"""Amounts of memory: what a user allows, and what the machine has."""

import ctypes
import re
import sys

from hilbert_tf.errors import HilbertError

NEAR_LIMIT = 0.9  # of --memory, which leaves room for what a few more steps read

_M_ARENA_MAX = -8  # of <malloc.h>
_SIZE = re.compile(r"(\d{1,15}(?:\.\d*)?) ?(?:([KMGT])(I?))?B?")
_POWERS = {None: 0, "K": 1, "M": 2, "G": 3, "T": 4}


def parse_size(text: str) -> int:
    """The bytes in "800M", "1.5G" or "2GiB"."""
    found = _SIZE.fullmatch(text.strip().upper())
    if found is None:
        raise HilbertError(f"--memory must be a size such as 800M or 2G, but got {text!r}.")
    number, prefix, is_binary = found.groups()
    base = 1024 if is_binary else 1000
    return int(float(number) * base ** _POWERS[prefix])


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f}G" if size >= 1e9 else f"{size / 1e6:.0f}M"


def is_near_limit(memory: str | None, coming: float = 0) -> bool:
    """Whether the process should give back the pages of mapped files, to stay within --memory.

    With no limit it never should, since the system takes them back when it must.

    Args:
        coming: The bytes of mapped files that it is about to read.
    """
    if not memory:
        return False
    return resident_memory() + coming > NEAR_LIMIT * parse_size(memory)


def resident_memory() -> int:
    """The bytes that this process holds now."""
    import psutil  # a query never needs it

    return int(psutil.Process().memory_info().rss)


def machine_memory() -> int:
    """The bytes that this machine has in all, or the container or job that we run in."""
    import proclimits  # a query never needs them
    import psutil

    total = psutil.virtual_memory().total
    budget = proclimits.get_memory_budget()
    return int(min(budget.limit, total) if budget else total)


def return_freed_memory() -> None:
    """glibc keeps freed blocks for later, and they count against the process until it is told."""
    glibc = _glibc()
    if glibc is not None:
        glibc.malloc_trim(0)


def use_one_heap() -> None:
    """For the whole process. glibc would give each thread a heap whose free end it never trims."""
    glibc = _glibc()
    if glibc is not None:
        glibc.mallopt(_M_ARENA_MAX, 1)


def _glibc() -> ctypes.CDLL | None:
    if sys.platform != "linux":
        return None
    libc = ctypes.CDLL(None)
    return libc if hasattr(libc, "malloc_trim") else None  # musl has none
