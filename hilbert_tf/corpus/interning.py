"""Numbering byte strings at memory speed, so that Python sees each distinct one only once."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.runtime.kernels import kernel, prefetch

# A string's key is two 64-bit words. The head is its first 8 bytes, and the tail its length and its
# next 3 bytes. So only a longer string, whose head is a hash, must be compared byte by byte.
# A slot of the table holds the head, and then the tail above the string's id + 1.
_HEAD = 0
_TAIL = 1
_LONGEST_IN_KEY = 11
# For each length, the bits of the head and of the tail that a string fills.
_MASKS = np.array(
    [[256 ** min(n, 8) - 1, 256 ** min(max(n - 8, 0), 3) - 1] for n in range(256)], "u8"
)
# The columns of a span.
START = 0
END = 1

_MOST_FULL = 0.625
_PREFETCH_DISTANCE = 16
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_NEWLINE = ord("\n")


class Interned(NamedTuple):
    """The id of each span, and the strings that had not been seen, a line each."""

    ids: np.ndarray
    new_lines: str


class Interner:
    """An open-addressing hash table that numbers strings as they come. The empty one is 0."""

    def __init__(self) -> None:
        self._size = 1
        self._slots = np.zeros((1 << 10, 2), np.uint64)
        self._slots[0, _TAIL] = 1  # the empty string
        self._bytes = np.full(1, _NEWLINE, np.uint8)  # the distinct strings, a line each
        self._offsets = np.arange(2, dtype=np.int64)

    def __len__(self) -> int:
        return self._size

    def intern(self, text: bytes, spans: np.ndarray) -> Interned:
        """Numbers the spans, [n, 2], of the UTF-8 `text`."""
        data = np.frombuffer(text + bytes(16), np.uint8)
        eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))  # from each byte on
        keys = np.empty(spans.shape, np.uint64)
        _make_keys(eights, spans, keys)

        used = self._offsets[self._size]
        self._bytes = with_room(self._bytes, used + len(text) + len(spans))
        self._offsets = with_room(self._offsets, self._size + len(spans) + 1)
        ids = np.empty(len(spans), np.int32)
        done = 0
        while done < len(ids):
            if self._size >= _MOST_FULL * len(self._slots):
                self._grow()
            done, self._size = _intern(
                data, keys, spans, ids, done, self._slots, self._bytes, self._offsets, self._size
            )
        return Interned(ids, self._bytes[used : self._offsets[self._size]].tobytes().decode())

    def _grow(self) -> None:
        larger = np.zeros((2 * len(self._slots), 2), np.uint64)
        _move(self._slots, larger)
        self._slots = larger


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """`array` or, if it is shorter than `size`, a longer copy padded with zeros."""
    if len(array) >= size:
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


# In the kernels, an unsigned index spares numba its check for a negative one.


@kernel
def _make_keys(eights: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> None:
    for span in range(len(spans)):
        start = spans[span, START]
        length = spans[span, END] - start
        head = eights[np.uint64(start)] & _MASKS[np.uint8(length), _HEAD]
        tail = eights[np.uint64(start + 8)] & _MASKS[np.uint8(length), _TAIL]
        if length > _LONGEST_IN_KEY:
            for at in range(start + length - 8, start, -8):
                head = (head ^ head >> _HALF) * _HASH_MULTIPLIER + eights[at]
        keys[span, _HEAD] = head
        keys[span, _TAIL] = tail | np.uint64(min(length, 255) << 24)


@kernel
def _home(head: np.uint64, tail: np.uint64, slots: int) -> np.uint64:
    """The slot at which the search for a key starts."""
    mixed = (head ^ head >> _HALF ^ tail << _HALF) * _HASH_MULTIPLIER
    return (mixed >> _HALF) * np.uint64(slots) >> _HALF


@kernel
def _move(old: np.ndarray, slots: np.ndarray) -> None:
    for at in range(len(old)):
        if old[at, _TAIL]:
            slot = _home(old[at, _HEAD], old[at, _TAIL] >> _HALF, len(slots))
            while slots[slot, _TAIL]:
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            slots[slot, _HEAD] = old[at, _HEAD]
            slots[slot, _TAIL] = old[at, _TAIL]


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
        soon = np.uint64(min(span + _PREFETCH_DISTANCE, len(spans) - 1))
        prefetch(slots, _home(keys[soon, _HEAD], keys[soon, _TAIL], len(slots)))
        at = np.uint64(span)
        start = spans[at, START]
        length = spans[at, END] - start
        head = keys[at, _HEAD]
        tail = keys[at, _TAIL]

        # Go on to the string's slot, or to an empty one.
        slot = _home(head, tail, len(slots))
        while slots[slot, _TAIL]:
            if slots[slot, _HEAD] == head and slots[slot, _TAIL] >> _HALF == tail:
                if length <= _LONGEST_IN_KEY:
                    break
                rival = np.int64(np.uint32(slots[slot, _TAIL])) - 1
                offset = offsets[rival]
                same = 0
                if offsets[rival + 1] - offset == length + 1:
                    while same < length and stored[offset + same] == data[start + same]:
                        same += 1
                if same == length:
                    break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)

        if not slots[slot, _TAIL]:
            if size >= _MOST_FULL * len(slots):
                return span, size
            for byte in range(length):
                stored[offsets[size] + byte] = data[start + byte]
            stored[offsets[size] + length] = _NEWLINE
            offsets[size + 1] = offsets[size] + length + 1
            size += 1
            slots[slot, _HEAD] = head
            slots[slot, _TAIL] = tail << _HALF | np.uint64(size)
        ids[at] = np.int32(slots[slot, _TAIL]) - 1
    return len(spans), size
