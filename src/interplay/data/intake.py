"""Turn what users pass into tables, columns and weights, or say why that cannot be done."""

import sys
from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.backends.narwhals_table import NarwhalsColumn, NarwhalsTable
from interplay.data.backends.numpy_table import NumpyColumn, NumpyTable
from interplay.data.backends.sparse_table import SparseTable, canonical
from interplay.data.column import Column
from interplay.data.table import Table
from interplay.errors import keyword, listing, unknown


def as_table(X: Any, feature_names: Sequence[str] | None = None, argument: str = "X") -> Table:
    table = _wrap(X, argument)
    if len(table) == 0 or table.width == 0:
        raise ValueError(
            f"{argument} is empty ({len(table)} rows, {table.width} columns). Pass at least one row and one column."
        )
    if feature_names is not None:
        table = _renamed(table, [str(name) for name in feature_names])
    repeated = [name for name, count in Counter(table.names).items() if count > 1]
    if repeated:
        raise ValueError(
            f"{argument} has more than one column named {listing(repeated)}. Rename or drop them."
        )
    return table


def _wrap(X: Any, argument: str) -> Table:
    if nw.dependencies.is_pandas_dataframe(X):
        from interplay.data.backends.pandas_table import PandasTable

        return PandasTable(X, [str(label) for label in X.columns])
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return NarwhalsTable(X, frame.columns)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{argument} is a lazy frame. Collect it first.")
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X):
        if X.ndim != 2 or X.dtype.kind not in "fiub":
            raise ValueError(
                f"{argument} is sparse, with shape {X.shape} and dtype {X.dtype}. "
                "Pass real numbers in two dimensions (rows x features). For one row, use X[[0]]."
            )
        return SparseTable(canonical(X), [f"x{index}" for index in range(X.shape[1])])
    array = (
        X.astype(np.result_type(X.dtype, np.float16)).filled(np.nan) if np.ma.is_masked(X) else np.asarray(X)
    )
    if array.ndim != 2:
        raise ValueError(
            f"{argument} must be a data frame or a two-dimensional array (rows x features), "
            f"not {type(X).__name__} of shape {array.shape}. For one feature, use reshape(-1, 1)."
        )
    if array.dtype.kind == "U" and not isinstance(X, np.ndarray):
        array = np.array(X, dtype=object)  # or the numbers in mixed rows would become text
    return NumpyTable(array, [f"x{index}" for index in range(array.shape[1])])


def _renamed(table: Table, names: list[str]) -> Table:
    if len(names) != table.width:
        raise ValueError(
            f"feature_names has {len(names)} names but X has {table.width} columns. Give one each."
        )
    if isinstance(table, NumpyTable | SparseTable):
        return type(table)(table.native, names)
    if tuple(names) != table.names:
        raise ValueError(
            "feature_names names the columns of an array. X is a frame: rename its columns instead."
        )
    return table


def as_column(values: Any, argument: str, n_rows: int) -> Column:
    """One value per row, matched by position."""
    column: Column
    if (pd := nw.dependencies.get_pandas()) and isinstance(
        values, pd.api.extensions.ExtensionArray | pd.Index
    ):
        values = pd.Series(values)
    if nw.dependencies.is_pandas_series(values):
        from interplay.data.backends.pandas_table import PandasColumn

        column = PandasColumn(argument if values.name is None else str(values.name), values)
    elif isinstance(series := nw.from_native(values, series_only=True, pass_through=True), nw.Series):
        column = NarwhalsColumn(series.name or argument, series)
    else:
        array = np.asarray(values)
        if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
            array = np.array(values, dtype=object)  # or NaN among text would become "nan"
        if array.ndim != 1:
            raise ValueError(f"{argument} must hold one value per row of X, but has shape {array.shape}.")
        column = NumpyColumn(argument, array)
    if len(column) != n_rows:
        raise ValueError(f"{argument} has {len(column)} values but X has {n_rows} rows. Give one per row.")
    return column


def as_weights(column: Column) -> np.ndarray | None:
    """Weights scaled to a largest value of 1, or None if they are all equal."""
    if column.values.dtype.kind not in "fiub":
        raise ValueError(f"sample_weight must hold numbers, not {column.values[0]!r}.")
    weights = column.floats()
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise ValueError(
            f"sample_weight is negative, missing or infinite in {len(bad)} rows (row {bad[0]}: {weights[bad[0]]}). "
            "Use 0 to leave a row out."
        )
    if not weights.any():
        raise ValueError(
            f"{keyword('sample_weight')} is 0 in every row. Give at least one row a positive weight."
        )
    return None if weights.min() == weights.max() else weights / weights.max()


def as_offsets(column: Column) -> np.ndarray:
    if column.values.dtype.kind not in "fiu" or not np.isfinite(column.floats()).all():
        raise ValueError(
            "offset must be a finite number in every row, on the link scale. "
            "For an exposure, pass its logarithm and leave out the rows where it is 0."
        )
    return column.floats()


def as_numbers(values: Any, argument: str) -> np.ndarray:
    """A copy as floats, with NaN for whatever is missing."""
    try:
        if nw.dependencies.is_pandas_dataframe(values) or nw.dependencies.is_pandas_series(values):
            values = values.astype("Float64").to_numpy(dtype=float, na_value=np.nan)
        elif np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(float), np.nan)
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{argument} must hold only numbers, in rows of equal length ({error}). "
            "Keep names out of the cells, and use NaN for an unknown entry."
        ) from None
    if np.isinf(array).any():
        raise ValueError(f"{argument} holds infinite entries. Use NaN for an unknown entry.")
    return array


def column_name(key: Any, names: Sequence[str], argument: str) -> str:
    """The column that a user means by a name or, failing a column of that label, by a position."""
    if str(key) in names:
        return str(key)
    is_position = isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(names)
    if is_position and not any(name.isdigit() for name in names):
        return names[int(key)]
    raise unknown(argument, key, "a column of X", names)


def is_key(keys: Any, names: Sequence[str]) -> bool:
    """Whether this is one label or position. A tuple is one if it labels a column, as in a MultiIndex."""
    return isinstance(keys, str) or not np.iterable(keys) or (isinstance(keys, tuple) and str(keys) in names)


def column_names(keys: Any, names: Sequence[str], argument: str) -> list[str]:
    """The columns that a user means by one key or by several; each once."""
    listed = [keys] if is_key(keys, names) else list(keys)
    return list(dict.fromkeys(column_name(key, names, argument) for key in listed))
