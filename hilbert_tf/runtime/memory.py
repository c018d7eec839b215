"""Amounts of memory: what a user allows, and what the machine has."""

import ctypes
import re
import sys
from pathlib import Path

from hilbert_tf.errors import HilbertError

_SIZE = re.compile(r"(\d{1,15}(?:\.\d*)?) ?(?:([KMGT])(I?))?B?")
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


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
    # A container's limit is at the root. That of Slurm or systemd is on the way down to our group.
    own = re.findall(r"^\d+:(?:memory)?:/(.*)", _text(OWN_CGROUPS), re.M)
    for group in {Path(), *map(Path, own), *(up for name in own for up in Path(name).parents)}:
        for file in group / "memory.max", "memory" / group / "memory.limit_in_bytes":
            if (limit := _text(CGROUPS / file).strip()).isdigit():
                limits.append(int(limit))
    return int(min(limits))


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""


def return_freed_memory() -> None:
    """glibc keeps freed blocks for later, and they count against the process until it is told."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
