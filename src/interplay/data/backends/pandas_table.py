"""pandas frames. Handled natively, because only pandas itself keeps every one of its dtypes intact."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from interplay.data.backends.numpy_table import NumpyTable
from interplay.data.column import Column, plain_array, plain_objects
from interplay.data.table import Table


class PandasColumn(Column):
    """A column that holds a pandas Series, whose index means nothing."""

    @property
    def categories(self) -> np.ndarray | None:
        dtype = self.native.dtype
        return (
            _plain_series(dtype.categories.to_series())[0] if isinstance(dtype, pd.CategoricalDtype) else None
        )

    def _plain(self) -> tuple[np.ndarray, np.ndarray]:
        categories = self.categories
        if categories is None:
            return _plain_series(self.native)
        codes = self.native.array.codes
        return categories[codes] if len(categories) else np.full(len(codes), None), codes < 0

    def _take(self, rows: np.ndarray) -> pd.Series:
        return pd.Series(self.native.array.take(rows), dtype=self.native.dtype, copy=False)

    def _build(self, values: np.ndarray) -> pd.Series:
        dtype = self.native.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return pd.Series(
                pd.Categorical.from_codes(pd.Index(self.categories).get_indexer(values), dtype=dtype)
            )
        if _is_zoned(dtype):
            return pd.Series(values).dt.tz_localize("UTC").astype(dtype)
        return pd.Series(values.astype(object) if dtype.kind == "O" else values).astype(dtype)

    def _blank(self) -> pd.Series:
        return self.native.iloc[:0].reset_index(drop=True).reindex([0])

    def _widened(self, new_levels: np.ndarray | None) -> pd.Series:
        return pd.Series(self.floats()) if new_levels is None else self.native.cat.add_categories(new_levels)

    @property
    def is_ordered(self) -> bool:
        return bool(getattr(self.native.dtype, "ordered", False))

    def _append(self, other: pd.Series) -> pd.Series:
        return pd.concat([self.native, other], ignore_index=True)


def _is_zoned(dtype: Any) -> bool:
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None) is not None


def _plain_series(series: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    if _is_zoned(series.dtype):
        series = series.dt.tz_convert(None)
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return plain_array(series.to_numpy())
    if dtype.kind not in "fiubMm" or not hasattr(dtype, "numpy_dtype"):
        return plain_objects(series.to_numpy(dtype=object))
    if dtype.kind in "iub":
        return series.to_numpy(dtype.numpy_dtype, na_value=0), series.isna().to_numpy()
    if dtype.kind == "f":
        return plain_array(series.to_numpy(dtype.numpy_dtype, na_value=np.nan))
    objects = series.to_numpy(dtype=object, na_value=None)
    return (
        plain_array(objects.astype(dtype.numpy_dtype))
        if hasattr(dtype.pyarrow_dtype, "unit")
        else plain_objects(objects)
    )


class PandasTable(Table):
    column_type = PandasColumn

    def _native_column(self, index: int) -> pd.Series:
        return self.native.iloc[:, index]

    def _select(self, indices: list[int]) -> pd.DataFrame:
        return self.native.iloc[:, indices]

    def _slice(self, rows: slice) -> pd.DataFrame:
        return self.native.iloc[rows]

    def mix(
        self, points: np.ndarray, others: np.ndarray, coalitions: np.ndarray, player_of: np.ndarray
    ) -> pd.DataFrame:
        dtype, *rest = set(self.native.dtypes)
        if rest or not isinstance(dtype, np.dtype) or dtype.kind not in "fiub":
            return super().mix(points, others, coalitions, player_of)
        mixed = NumpyTable(self.native.to_numpy(), self.names).mix(points, others, coalitions, player_of)
        return pd.DataFrame(mixed, columns=self.native.columns, copy=False)

    def assemble(self, columns: Sequence[Column]) -> pd.DataFrame:
        series = {place: column.native.reset_index(drop=True) for place, column in enumerate(columns)}
        return pd.DataFrame(series).set_axis(self.native.columns, axis=1)

    def build(self, rows: np.ndarray, replace: Mapping[int, Column] | None = None) -> pd.DataFrame:
        built = self.native.take(rows)
        if len(rows) == len(self):  # taking every row in order shares the user's memory
            built = built.copy()
        built.index = pd.RangeIndex(len(rows))
        for index, column in (replace or {}).items():
            built.isetitem(index, column.native.set_axis(built.index))
        return built
