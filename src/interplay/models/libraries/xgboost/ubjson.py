"""A reader for Universal Binary JSON as XGBoost writes it, in which node arrays need no parsing."""

from struct import Struct
from typing import Any

import numpy as np

_FORMATS = {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}
_NUMBERS = {ord(marker): Struct(f">{code}") for marker, code in _FORMATS.items()}
_DTYPES = {ord(marker): np.dtype(f">{code}") for marker, code in _FORMATS.items()}
# XGBoost's own markers for the unsigned types that the format lacks.
_DTYPES |= {ord(marker): np.dtype(f">u{size}") for marker, size in (("u", 2), ("m", 4), ("M", 8))}
_CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _STRING = b"{}[$S"

# XGBoost gives every length as "L" and eight bytes, and every array a count.
_length = Struct(">xq").unpack_from
_LENGTH_SIZE = 9


def loads(data: bytes) -> Any:
    """The document, with typed arrays as big-endian views of `data`."""
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at a place, and the place after it."""
    marker = data[at]
    if marker == _ARRAY:
        if data[at + 1] != _TYPED:
            return _list(data, at + 2)
        start = at + 4 + _LENGTH_SIZE  # after "[$", the type and "#"
        array = np.frombuffer(data, _DTYPES[data[at + 2]], _length(data, at + 4)[0], start)
        return array, start + array.nbytes
    if marker == _STRING:
        start = at + 1 + _LENGTH_SIZE
        stop = start + _length(data, at + 1)[0]
        return data[start:stop].decode(), stop
    if marker == _OBJECT:
        return _object(data, at + 1)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    number = _NUMBERS[marker]
    return number.unpack_from(data, at + 1)[0], at + 1 + number.size


def _object(data: bytes, at: int) -> tuple[dict[str, Any], int]:
    members = {}
    while data[at] != _OBJECT_END:
        start = at + _LENGTH_SIZE
        stop = start + _length(data, at)[0]
        members[data[start:stop].decode()], at = _value(data, stop)
    return members, at + 1


def _list(data: bytes, at: int) -> tuple[list[Any], int]:
    items = []
    (count,), at = _length(data, at), at + _LENGTH_SIZE
    for _ in range(count):
        item, at = _value(data, at)
        items.append(item)
    return items, at
