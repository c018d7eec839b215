"""Numbering byte strings at memory speed, so that Python sees each distinct one only once."""

import numpy as np

from hilbert_tf.runtime.kernels import kernel, prefetch

# A slot is two 64-bit words. The first is a string's first 8 bytes. The second is its length, its
# next 3 bytes and its id + 1. So only a longer string, whose first word is a hash, is compared.
_SHORT, _FULL, _AHEAD = 11, 0.625, 16
_MASKS = np.array(
    [[256 ** min(n, 8) - 1, 256 ** min(max(n - 8, 0), 3) - 1] for n in range(256)], "u8"
)
_ODD, _HALF, _NEWLINE = np.uint64(0x9E3779B97F4A7C15), np.uint64(32), 10


class Interner:
    """An open-addressing hash table that numbers strings as they come. The empty one is 0."""

    def __init__(self) -> None:
        self._size = 1
        self._slots = np.zeros((1 << 10, 2), np.uint64)
        self._slots[0, 1] = 1  # the empty string
        self._bytes = np.full(1, _NEWLINE, np.uint8)  # the distinct strings, a line each
        self._offsets = np.arange(2, dtype=np.int64)

    def __len__(self) -> int:
        return self._size

    def intern(self, text: bytes, spans: np.ndarray) -> tuple[np.ndarray, str]:
        """The id of each (start, end) of the UTF-8 `text`, and the new strings, a line each."""
        data = np.frombuffer(text + bytes(16), np.uint8)
        eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))  # from each byte on
        used = self._offsets[self._size]
        self._bytes = with_room(self._bytes, used + len(text) + len(spans))
        self._offsets = with_room(self._offsets, self._size + len(spans) + 1)
        ids, done, keys = np.empty(len(spans), np.int32), 0, np.empty(spans.shape, np.uint64)
        _make_keys(eights, spans, keys)
        while done < len(ids):
            if self._size >= _FULL * len(self._slots):
                self._slots, full = np.zeros((2 * len(self._slots), 2), np.uint64), self._slots
                _move(full, self._slots)
            table = self._slots, self._bytes, self._offsets, self._size
            done, self._size = _intern(data, keys, spans, ids, done, *table)
        return ids, self._bytes[used : self._offsets[self._size]].tobytes().decode()


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """`array` or, if it is shorter than `size`, a longer copy padded with zeros."""
    if len(array) >= size:
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


@kernel
def _make_keys(eights: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> None:
    for span in range(len(spans)):
        start = spans[span, 0]
        length = spans[span, 1] - start
        first = eights[np.uint64(start)] & _MASKS[np.uint8(length), 0]
        second = eights[np.uint64(start + 8)] & _MASKS[np.uint8(length), 1]
        if length > _SHORT:
            for at in range(start + length - 8, start, -8):
                first = (first ^ first >> _HALF) * _ODD + eights[at]
        keys[span, 0], keys[span, 1] = first, second | np.uint64(min(length, 255) << 24)


@kernel
def _home(first: np.uint64, second: np.uint64, slots: int) -> np.uint64:
    mixed = (first ^ first >> _HALF ^ second << _HALF) * _ODD
    return (mixed >> _HALF) * np.uint64(slots) >> _HALF


@kernel
def _move(old: np.ndarray, slots: np.ndarray) -> None:
    for at in range(len(old)):
        if old[at, 1]:
            slot = _home(old[at, 0], old[at, 1] >> _HALF, len(slots))
            while slots[slot, 1]:
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            slots[slot, 0], slots[slot, 1] = old[at, 0], old[at, 1]


@kernel
def _intern(
    data: np.ndarray,
    keys: np.ndarray,
    spans: np.ndarray,
    ids: np.ndarray,
    done: int,
    slots: np.ndarray,
    stored: np.ndarray,
    offsets: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Fills `ids` from `done` on, until the table is full. Returns the new `done` and size."""
    for span in range(done, len(spans)):
        soon = np.uint64(min(span + _AHEAD, len(spans) - 1))
        prefetch(slots, _home(keys[soon, 0], keys[soon, 1], len(slots)))
        at = np.uint64(span)
        start, length = spans[at, 0], spans[at, 1] - spans[at, 0]
        first, second = keys[at, 0], keys[at, 1]
        slot = _home(first, second, len(slots))
        while slots[slot, 1]:
            if slots[slot, 0] == first and slots[slot, 1] >> _HALF == second:
                if length <= _SHORT:
                    break
                entry = np.int64(np.uint32(slots[slot, 1]))
                offset, same = offsets[entry - 1], 0
                if offsets[entry] - offset == length + 1:
                    while same < length and stored[offset + same] == data[start + same]:
                        same += 1
                if same == length:
                    break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if not slots[slot, 1]:
            if size >= _FULL * len(slots):
                return span, size
            for byte in range(length):
                stored[offsets[size] + byte] = data[start + byte]
            stored[offsets[size] + length] = _NEWLINE
            offsets[size + 1] = offsets[size] + length + 1
            size += 1
            slots[slot, 0], slots[slot, 1] = first, second << _HALF | np.uint64(size)
        ids[at] = np.int32(slots[slot, 1]) - 1
    return len(spans), size
