"""Arrays as .npy files: written a block at a time, memory-mapped, and checked before a copy."""

import contextlib
import mmap
import tokenize
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from hilbert_tf.errors import HilbertError

BYTES_AT_ONCE = 1 << 24
HEADER_BYTES = 128  # of an .npy file with one axis, however long


class _MappedFile(np.memmap):
    """The base of every view of a file. It outlives the file's name, so it can be checked late.

    Attributes:
        checksum: The CRC-32 that the file must have, until it is found to have it.
    """

    path: Path
    checksum: int | None = None


def damaged(path: Path, reason: str) -> HilbertError:
    """The error for a file of a stored folder."""
    return HilbertError(
        f"{path} is truncated or damaged: {reason}. Copy the folder again, or make it anew."
    )


def read_array(path: Path, checksum: int | None = None) -> np.ndarray:
    """A read-only array that stays on disk until it is used.

    Args:
        checksum: The file's CRC-32, which `verify` will compare with.
    """
    try:
        mapped = np.load(path, mmap_mode="r", allow_pickle=False).view(_MappedFile)
    except (ValueError, SyntaxError, EOFError, tokenize.TokenError):
        raise damaged(path, "it is not a NumPy array") from None
    mapped.path = path
    mapped.checksum = checksum
    return np.asarray(mapped)


def verify(*arrays: np.ndarray) -> None:
    """Reads the file behind each array, unless there is none or it has been read before.

    Raises:
        HilbertError: A file has changed since it was written.
    """
    for array in arrays:
        for base in _bases(array):
            if isinstance(base, _MappedFile) and base.checksum is not None:
                if _checksum_of_mapping(base) != base.checksum:
                    raise damaged(base.path, "its checksum has changed")
                base.checksum = None


def is_finite(array: np.ndarray, allow_infinity: bool = False) -> bool:
    """Whether it holds no NaN and no infinity. It is read a block at a time."""
    if array.dtype.kind != "f":
        return True
    if allow_infinity:
        return not any(np.isnan(block).any() for block in blocks(array))
    return all(np.isfinite(block).all() for block in blocks(array))


def check_finite(name: str, array: np.ndarray, allow_infinity: bool = False) -> None:
    """Raises a HilbertError unless a model's table `is_finite`."""
    if not is_finite(array, allow_infinity):
        raise HilbertError(
            f"The model's {name} hold numbers that are not finite. Load a sound copy of it, or "
            "train it again."
        )


def write_array(path: Path, array: np.ndarray) -> None:
    """`np.save`, which would hide why a write failed, and hold all of a memory-mapped array.

    Raises:
        HilbertError: It is mapped from a damaged file, or holds NaN.
    """
    verify(array)
    if not is_finite(array, allow_infinity=True):
        raise HilbertError(
            f"Cannot save {path.name}: it holds NaN. The output is left as it was. Check what it "
            "was made from."
        )
    with path.open("wb") as file:
        append_array(file, array)


def append_array(file: IO[bytes], array: np.ndarray) -> None:
    """Writes an .npy header and the array at the file's position."""
    _write_header(file, array.dtype, array.shape)
    for block in blocks(array):
        file.write(np.ascontiguousarray(block).data)


@contextlib.contextmanager
def growing_array(path: Path, dtype: DTypeLike) -> Iterator[Callable[[np.ndarray], object]]:
    """Yields a function that appends to an .npy file with one axis."""
    kind = np.dtype(dtype)
    with path.open("wb") as file:
        file.seek(HEADER_BYTES)
        yield lambda values: file.write(np.ascontiguousarray(values, kind).data)
        length = (file.tell() - HEADER_BYTES) // kind.itemsize
        file.seek(0)
        _write_header(file, kind, (length,))


def blocks(array: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of rows. A mapped array never has more than one of them in memory."""
    rows = np.atleast_1d(array)
    row_bytes = max(1, rows[:1].nbytes)
    step = max(1, BYTES_AT_ONCE // row_bytes)
    for start in range(0, len(rows), step):
        yield rows[start : start + step]
        release(array)


def release(*arrays: np.ndarray) -> None:
    """Gives back the pages of memory-mapped arrays. They are read again when next used."""
    if not hasattr(mmap, "MADV_DONTNEED"):
        return
    for array in arrays:
        mapping = _mapping(array)
        if mapping is not None and not array.flags.writeable:
            mapping.madvise(mmap.MADV_DONTNEED)


def _write_header(file: IO[bytes], dtype: np.dtype, shape: tuple[int, ...]) -> None:
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _bases(array: np.ndarray) -> Iterator[object]:
    """The array, what it is a view of, and so on."""
    owner: object = array
    yield owner
    while isinstance(owner, np.ndarray):
        owner = owner.base
        yield owner


def _mapping(array: np.ndarray) -> mmap.mmap | None:
    *_, owner = _bases(array)
    return owner if isinstance(owner, mmap.mmap) else None


def _checksum_of_mapping(array: np.ndarray) -> int:
    """That of the whole file, with its header."""
    mapping = _mapping(array)
    assert mapping is not None
    checksum = 0
    for start in range(0, len(mapping), BYTES_AT_ONCE):
        checksum = zlib.crc32(mapping[start : start + BYTES_AT_ONCE], checksum)
        release(array)
    return checksum
