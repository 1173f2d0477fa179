"""polars frames, and any other eager frame that Narwhals can wrap."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.column import Column, plain_array, plain_objects
from interplay.data.table import Table


class NarwhalsColumn(Column):
    """A column that holds a Narwhals Series."""

    @property
    def categories(self) -> np.ndarray | None:
        dtype = self.native.dtype
        return np.array(dtype.categories, dtype=object) if isinstance(dtype, nw.Enum) else None

    def _plain(self) -> tuple[np.ndarray, np.ndarray]:
        series, dtype = self.native, self.native.dtype
        if (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)) or dtype == nw.Boolean:
            filled = series.fill_null(False if dtype == nw.Boolean else 0)
            return filled.to_numpy(), series.is_null().to_numpy()
        if isinstance(dtype, nw.Datetime) and dtype.time_zone:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        if dtype.is_float() or dtype in (nw.Datetime, nw.Date, nw.Duration):
            return plain_array(series.to_numpy())
        return plain_objects(np.fromiter(series.to_list(), object, len(series)))

    def _build(self, values: np.ndarray) -> Any:
        dtype = self.native.dtype
        listed = values.tolist() if values.dtype.kind == "O" else values
        series = nw.new_series(self.name, listed, backend=self.native.implementation)
        if isinstance(dtype, nw.Datetime) and dtype.time_zone:
            series = series.dt.replace_time_zone("UTC").dt.convert_time_zone(dtype.time_zone)
        return series.cast(dtype)

    def _blank(self) -> Any:
        return nw.new_series(self.name, [None], self.native.dtype, backend=self.native.implementation)

    def _widened(self, new_levels: np.ndarray | None) -> Any:
        if new_levels is None:
            return self.native.cast(nw.Float64)
        return self.native.cast(nw.String).cast(nw.Enum([*self.native.dtype.categories, *new_levels]))

    @property
    def is_ordered(self) -> bool:
        return isinstance(self.native.dtype, nw.Enum)

    def _append(self, other: Any) -> Any:
        return nw.concat([self.native.to_frame(), other.to_frame()]).get_column(self.name)


class NarwhalsTable(Table):
    column_type = NarwhalsColumn

    def __init__(self, native: Any, names: Sequence[str], categorical: Collection[str] = ()) -> None:
        super().__init__(native, names, categorical)
        self._frame = nw.from_native(native, eager_only=True)
        self.library = self._frame.implementation.value

    def _native_column(self, index: int) -> Any:
        return self._frame.get_column(self.names[index])

    def _select(self, indices: list[int]) -> Any:
        return self._frame[:, indices].to_native()

    def _slice(self, rows: slice) -> Any:
        return self._frame[rows].to_native()

    def build(self, rows: np.ndarray, replace: Mapping[int, Column] | None = None) -> Any:
        return (
            self._frame[rows].with_columns(column.native for column in (replace or {}).values()).to_native()
        )
