"""Numbering byte strings at memory speed, so that Python sees each distinct one only once."""

import numpy as np

from hilbert_tf.runtime.kernels import kernel

_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)


class Interner:
    """An open-addressing hash table that gives byte strings the ids 0, 1, 2, ... as they come."""

    def __init__(self) -> None:
        self._size = 0
        self._slots = np.full(1 << 10, -1, np.int32)
        self._bytes = np.empty(0, np.uint8)  # every distinct string, end to end
        self._offsets = np.zeros(1, np.int64)

    def intern(
        self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, list[str]]:
        """The id of each span of the UTF-8 `data`, and the strings that are new, in id order."""
        known = self._size
        self._bytes = with_room(self._bytes, self._offsets[known] + (ends - starts).sum())
        self._offsets = with_room(self._offsets, known + len(starts) + 1)
        ids = np.empty(len(starts), np.int32)
        done = 0
        while done < len(ids):
            if 2 * self._size >= len(self._slots):
                self._slots = _doubled(self._slots, self._bytes, self._offsets, self._size)
            done, self._size = _intern(
                data, starts, ends, ids, done, self._slots, self._bytes, self._offsets, self._size
            )
        bounds = self._offsets[known : self._size + 1]
        new = self._bytes[bounds[0] : bounds[-1]].tobytes()
        cuts = (bounds - bounds[0]).tolist()
        return ids, [new[start:end].decode() for start, end in zip(cuts, cuts[1:], strict=False)]


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """`array` or, if it is shorter than `size`, a longer copy padded with zeros."""
    if len(array) >= size:
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


@kernel
def _first_slot(data: np.ndarray, start: int, end: int, mask: int) -> int:
    digest = _FNV_OFFSET
    for at in range(start, end):
        digest = (digest ^ np.uint64(data[at])) * _FNV_PRIME
    return int(np.int64(digest ^ (digest >> np.uint64(32))) & mask)


@kernel
def _doubled(slots: np.ndarray, stored: np.ndarray, offsets: np.ndarray, size: int) -> np.ndarray:
    slots = np.full(2 * len(slots), -1, np.int32)
    mask = len(slots) - 1
    for entry in range(size):
        slot = _first_slot(stored, offsets[entry], offsets[entry + 1], mask)
        while slots[slot] >= 0:
            slot = (slot + 1) & mask
        slots[slot] = entry
    return slots


@kernel
def _intern(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    ids: np.ndarray,
    done: int,
    slots: np.ndarray,
    stored: np.ndarray,
    offsets: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Fills `ids` from `done` on, until the table is half full. Returns the new `done` and size."""
    mask = len(slots) - 1
    for span in range(done, len(starts)):
        if 2 * size >= len(slots):
            return span, size
        start, length = starts[span], ends[span] - starts[span]
        slot = _first_slot(data, start, start + length, mask)
        while slots[slot] >= 0:
            offset = offsets[slots[slot]]
            if offsets[slots[slot] + 1] - offset == length:
                same = 0
                while same < length and stored[offset + same] == data[start + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            for at in range(length):
                stored[offsets[size] + at] = data[start + at]
            offsets[size + 1] = offsets[size] + length
            slots[slot] = size
            size += 1
        ids[span] = slots[slot]
    return len(starts), size
