"""One raw column as the trees at the end of a pipeline compare it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.column import Column
from interplay.models.ensemble import Encoder
from interplay.models.pipelines.wires import Block, Operation, Wire


class ColumnEncoder:
    """Gives (rows, inputs): each input that the column feeds is its wire, then the trees' own encoder."""

    def __init__(self, inputs: Sequence[tuple[Wire, Encoder]], absent_entry: float) -> None:
        self._inputs = inputs
        self._absent_entry = absent_entry
        self._known: dict[Any, np.ndarray] = {}

    def __call__(self, column: Column) -> np.ndarray:
        if not (self._inputs and len(column)):
            return np.empty((len(column), len(self._inputs)))
        if column.has_levels:
            return self._by_level(column)
        values = _as_steps_take(column)
        if len(self._inputs) == 1 or values.dtype == object:
            return self._encode(column.name, values)
        distinct, codes = np.unique(values, return_inverse=True)
        return self._encode(column.name, distinct).take(codes, axis=0)

    def _by_level(self, column: Column) -> np.ndarray:
        """Each level goes through the steps once, however often it is asked about."""
        keys, codes = _keys(column)
        new = [code for code, key in enumerate(keys) if key not in self._known]
        if new:
            a_row = np.empty(len(keys), np.intp)
            a_row[codes] = np.arange(len(codes))
            encoded = self._encode(column.name, _as_steps_take(column.take(a_row[new])))
            self._known.update(zip([keys[code] for code in new], encoded, strict=True))
        return np.array([self._known[key] for key in keys]).take(codes, axis=0)

    def _encode(self, name: str, values: np.ndarray) -> np.ndarray:
        raw = Block(values[:, None])
        done: dict[tuple[Wire, Operation], Block] = {}
        encoded = np.empty((len(values), len(self._inputs)))
        for place, (wire, encode) in enumerate(self._inputs):
            encoded[:, place] = encode(
                NumpyColumn(name, wire.run(raw, done).filled(self._absent_entry)[:, 0])
            )
        return encoded


def _keys(column: Column) -> tuple[list[Any], np.ndarray]:
    """The levels, then a key for each way to spell missing; and each row's place among them.

    scikit-learn takes None and NaN for different levels, and imputes only one of them.
    """
    keys = column.levels.tolist()
    missing = np.flatnonzero(column.missing)
    if not len(missing):
        return keys, column.codes
    spellings: dict[type, int] = {}
    codes = column.codes.copy()
    codes[missing] = [
        spellings.setdefault(type(value), len(keys) + len(spellings))
        for value in _as_steps_take(column.take(missing)).tolist()
    ]
    return [*keys, *spellings], codes


def _as_steps_take(column: Column) -> np.ndarray:
    """The array that scikit-learn makes of a column: nullable numbers and flags become floats with NaN."""
    native = column.native
    if isinstance(native, np.ndarray):
        return native
    is_nullable = hasattr(native.dtype, "numpy_dtype") and native.dtype.kind in "fiub"
    return column.floats() if is_nullable and column.missing.any() else native.to_numpy()
