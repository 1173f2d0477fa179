"""Tables held as SciPy sparse matrices. Only single columns are ever made dense, and none is kept so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from interplay.data.column import Column, plain_array
from interplay.data.table import Table

_SEARCH_STEPS = 64  # searching for one row costs about as much as listing this many


@dataclass(frozen=True)
class Entries:
    """The stored `values` of a column of this `length`, and their `rows`, ascending."""

    length: int
    rows: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return self.length

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Each of these rows' place among the stored values, or -1 if its entry is absent."""
        if len(self.rows) and rows.size * _SEARCH_STEPS < self.length:
            found = np.searchsorted(self.rows[:-1], rows)
            return np.where(self.rows[found] == rows, found, -1)
        place_of = np.full(self.length, -1, np.int32)
        place_of[self.rows] = np.arange(len(self.rows))
        return place_of.take(rows)


class Edits(NamedTuple):
    """Cells of a matrix to overwrite: with `values` where `is_stored`, and otherwise with absent entries."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    is_stored: np.ndarray

    @classmethod
    def at(cls, rows: np.ndarray, column: int, entries: Entries) -> Edits:
        """Give these rows of a column the `entries`, which have a place for each."""
        values, is_stored = np.zeros(len(rows), entries.dtype), np.zeros(len(rows), bool)
        values[entries.rows], is_stored[entries.rows] = entries.values, True
        return cls(rows, np.full(len(rows), column), values, is_stored)

    @classmethod
    def joined(cls, parts: Sequence[Edits]) -> Edits:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class SparseColumn(Column):
    """A column in which an absent entry is 0. Moving a value to another row keeps it stored or absent."""

    native: Entries
    absent_is_missing: ClassVar[bool] = False

    # Not cached, because the dense arrays of all the columns would be the dense table.
    @property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return self._plain()

    @property
    def _factorised(self) -> tuple[np.ndarray, np.ndarray]:
        short = self.stored_then_absent()
        levels, codes = short._factorise()
        return levels, codes[self.native.places(np.arange(len(self)))]

    @property
    def stored_share(self) -> float:
        return len(self.native.rows) / len(self)

    def stored_then_absent(self) -> Self:
        """The stored values and then one absent entry, if there is any. `Entries.places` indexes it."""
        n_stored = len(self.native.rows)
        return self._like(Entries(min(n_stored + 1, len(self)), np.arange(n_stored), self.native.values))

    def _plain(self) -> tuple[np.ndarray, np.ndarray]:
        entries = self.native
        is_nan = self.absent_is_missing and entries.dtype.kind == "f"
        values = np.full(len(entries), np.nan if is_nan else 0, entries.dtype)
        values[entries.rows] = entries.values
        missing = np.full(len(entries), self.absent_is_missing)
        missing[entries.rows] = plain_array(entries.values)[1]
        return values, missing

    def _take(self, rows: np.ndarray) -> Entries:
        places = self.native.places(rows)
        stored = np.flatnonzero(places >= 0)
        return Entries(len(rows), stored, self.native.values[places[stored]])

    def _build(self, values: np.ndarray) -> Entries:
        stored = np.arange(len(values)) if self.absent_is_missing else np.flatnonzero(values)
        return Entries(len(values), stored, values[stored].astype(self.native.dtype))

    def _blank(self) -> Entries:
        dtype = self.native.dtype
        if self.absent_is_missing:
            return Entries(1, np.zeros(0, np.intp), np.zeros(0, dtype))
        return Entries(1, np.zeros(1, np.intp), np.full(1, np.nan, dtype if dtype.kind == "f" else float))

    def _widened(self, new_levels: np.ndarray | None) -> Entries:
        return Entries(len(self), self.native.rows, self.native.values.astype(np.float64))

    def _append(self, other: Entries) -> Entries:
        own = self.native
        rows = np.concatenate([own.rows, len(own) + other.rows])
        return Entries(len(own) + len(other), rows, np.concatenate([own.values, other.values]))


class SparseColumnWithMissing(SparseColumn):
    """A column in which an absent entry is missing, and so differs from a stored 0."""

    absent_is_missing = True


class SparseTable(Table):
    """A CSR matrix or array with sorted indices and no duplicates, in which an absent entry is 0."""

    column_type: ClassVar[type[Column]] = SparseColumn
    is_sparse = True

    def __len__(self) -> int:
        return self.native.shape[0]

    @property
    def cells_per_row(self) -> int:
        return 1 + self.native.nnz // len(self)

    @cached_property
    def _by_column(self) -> Any:
        return self.native.tocsc()

    def _native_column(self, index: int) -> Entries:
        matrix = self._by_column
        stored = slice(matrix.indptr[index], matrix.indptr[index + 1])
        return Entries(len(self), matrix.indices[stored], matrix.data[stored])

    def _select(self, indices: list[int]) -> Any:
        return self.native[:, indices].sorted_indices()

    def _slice(self, rows: slice) -> Any:
        return self.native[rows]

    def reading_absent_as(self, value: float) -> Table:
        kind = SparseTableWithMissing if np.isnan(value) else SparseTable
        return kind(self.native, self.names, self.categorical)

    def correlations(self, targets: np.ndarray) -> np.ndarray:
        return self._scaled.T @ targets

    @cached_property
    def _scaled(self) -> Any:
        """The columns divided by the length that they would have if centred."""
        matrix = self.native.astype(np.float64)
        np.nan_to_num(matrix.data, copy=False, posinf=0.0, neginf=0.0)
        sums, squares = (np.bincount(matrix.indices, matrix.data**power, self.width) for power in (1, 2))
        lengths = np.sqrt(np.maximum(squares - sums**2 / len(self), 0.0))
        matrix.data /= np.where(lengths > 0, lengths, np.inf)[matrix.indices]
        return matrix

    def build(self, rows: np.ndarray, replace: Mapping[int, Column] | None = None) -> Any:
        if not replace:
            return self.native[rows]
        every = np.arange(len(rows))
        edits = [Edits.at(every, index, column.native) for index, column in replace.items()]
        return edited(self.native[rows], Edits.joined(edits))

    def assemble(self, columns: Sequence[Column]) -> Any:
        from scipy.sparse import csc_array

        parts = [column.native for column in columns]
        layout = (
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.rows for part in parts]),
            np.cumsum([0, *(len(part.rows) for part in parts)]),
        )
        return _rebuilt(self.native, csc_array(layout, (len(parts[0]), len(parts))).tocsr())

    def mix(
        self, points: np.ndarray, others: np.ndarray, coalitions: np.ndarray, player_of: np.ndarray
    ) -> Any:
        def entries(rows: np.ndarray, chosen: np.ndarray) -> Any:
            found = self._numbered[rows]
            starts = np.tile(np.arange(len(others)) * chosen.shape[1], len(points))
            found.data *= chosen.take(
                np.repeat(starts, np.diff(found.indptr)) + player_of.take(found.indices)
            )
            return found

        mixed = entries(np.repeat(points, len(others)), coalitions)
        mixed = mixed + entries(np.tile(others, len(points)), ~coalitions)
        mixed.data = self.native.data.take(mixed.data - 1)
        return mixed

    @cached_property
    def _numbered(self) -> Any:
        return _numbered(self.native)


class SparseTableWithMissing(SparseTable):
    """A sparse table in which an absent entry is missing, as XGBoost reads it."""

    column_type = SparseColumnWithMissing


def canonical(X: Any) -> Any:
    """A sparse matrix or array as CSR, with sorted indices and duplicates added up. `X` stays as it is."""
    matrix = X.tocsr()
    # A new object over the same arrays, because SciPy records on a matrix what it finds out about it.
    matrix = _rebuilt(matrix, matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def with_zeros_stored(matrix: Any) -> Any:
    """A few rows of a CSR matrix, with a stored 0 in place of every absent entry."""
    full = type(matrix)(np.ones(matrix.shape, bool))
    full.data = matrix.toarray().ravel()
    return _rebuilt(matrix, full)


def edited(matrix: Any, edits: Edits) -> Any:
    """A copy of a CSR matrix with some cells overwritten, each at most once."""
    numbers = np.arange(matrix.nnz + 1, matrix.nnz + 1 + len(edits.rows))
    # An edit has a higher number than the entry that it replaces.
    merged = _numbered(matrix).maximum(type(matrix)((numbers, (edits.rows, edits.columns)), matrix.shape))
    merged.data *= np.concatenate([np.ones(matrix.nnz + 1, bool), edits.is_stored]).take(merged.data)
    merged.eliminate_zeros()
    merged.data = np.concatenate([matrix.data, edits.values]).take(merged.data - 1)
    return _rebuilt(matrix, merged)


def _numbered(matrix: Any) -> Any:
    """The matrix with its entries' numbers, from 1, as values. SciPy's arithmetic would drop a stored 0."""
    return type(matrix)((np.arange(1, matrix.nnz + 1), matrix.indices, matrix.indptr), matrix.shape)


def _rebuilt(like: Any, matrix: Any) -> Any:
    """A CSR matrix in the class of another, with 32-bit indices if they fit: scikit-learn's trees need them."""
    dtype = np.int32 if max(matrix.nnz, *matrix.shape) < 1 << 31 else np.int64
    indices, starts = (array.astype(dtype, copy=False) for array in (matrix.indices, matrix.indptr))
    return type(like)((matrix.data, indices, starts), matrix.shape)
