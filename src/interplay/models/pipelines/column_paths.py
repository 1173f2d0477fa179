"""The path from one raw column to one transformed column, which can be run without the other columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.column import Column
from interplay.models.ensemble import Encoder
from interplay.models.inputs import is_sparse


class ColumnValues(NamedTuple):
    """Columns (rows, k) on their way through the steps. `stored` marks the entries of a sparse matrix."""

    values: np.ndarray
    stored: np.ndarray | None = None

    @classmethod
    def of(cls, matrix: Any) -> ColumnValues:
        if not is_sparse(matrix):
            return cls(np.asarray(matrix))
        rows = matrix.tocsr()
        stored = np.zeros(rows.shape, bool)
        stored[np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)), rows.indices] = True
        return cls(rows.toarray(), stored)

    def matrix(self, dtype: np.dtype) -> Any:
        """A copy as a step takes it. A stored zero stays stored."""
        if self.stored is None:
            return self.values.astype(dtype)
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values[self.stored], np.nonzero(self.stored)), self.values.shape, dtype)

    def column(self, index: int) -> ColumnValues:
        return ColumnValues(
            self.values[:, index, None], None if self.stored is None else self.stored[:, index, None]
        )

    def filled(self, absent: float) -> np.ndarray:
        return self.values if self.stored is None else np.where(self.stored, self.values, absent)


Operation = Callable[[ColumnValues], ColumnValues]


def to_sparse(columns: ColumnValues) -> ColumnValues:
    values = columns.values.astype(np.float64) if columns.values.dtype == object else columns.values
    return ColumnValues(values, values != 0)


def to_dense(columns: ColumnValues) -> ColumnValues:
    return ColumnValues(columns.values)


@dataclass(frozen=True, eq=False)
class ColumnPath:
    """A raw column itself, or one `output` of an `operation` on another path."""

    column: int
    parent: ColumnPath | None = None
    operation: Operation = to_dense
    output: int = 0
    keeps_values: bool = True  # the raw values arrive as they are, but for filling in missing ones

    def through(self, operation: Operation, output: int = 0, *, keeps_values: bool = False) -> ColumnPath:
        return ColumnPath(self.column, self, operation, output, self.keeps_values and keeps_values)

    def run(self, raw: ColumnValues, done: dict[tuple[ColumnPath, Operation], ColumnValues]) -> ColumnValues:
        """This path's values. `done` lets the outputs of one operation share a call."""
        if self.parent is None:
            return raw
        key = self.parent, self.operation
        if key not in done:
            done[key] = self.operation(self.parent.run(raw, done))
        return done[key].column(self.output)


UNTRACED = ColumnPath(-1, keeps_values=False)
"""Stands for an output of a step that cannot be followed."""


class ColumnEncoder:
    """Encodes a raw column as the (rows, inputs) that it feeds: each by its path, then the trees' encoder."""

    def __init__(self, inputs: Sequence[tuple[ColumnPath, Encoder]], absent_entry: float) -> None:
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
        """Encode a column of levels. Each goes through the steps once, however often it is asked about."""
        keys, codes = _keys(column)
        new = [code for code, key in enumerate(keys) if key not in self._known]
        if new:
            a_row = np.empty(len(keys), np.intp)
            a_row[codes] = np.arange(len(codes))
            encoded = self._encode(column.name, _as_steps_take(column.take(a_row[new])))
            self._known.update(zip([keys[code] for code in new], encoded, strict=True))
        return np.array([self._known[key] for key in keys]).take(codes, axis=0)

    def _encode(self, name: str, values: np.ndarray) -> np.ndarray:
        raw = ColumnValues(values[:, None])
        done: dict[tuple[ColumnPath, Operation], ColumnValues] = {}
        encoded = np.empty((len(values), len(self._inputs)))
        for place, (path, encode) in enumerate(self._inputs):
            encoded[:, place] = encode(
                NumpyColumn(name, path.run(raw, done).filled(self._absent_entry)[:, 0])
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
