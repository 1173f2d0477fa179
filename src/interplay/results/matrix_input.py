"""Turn the matrices and vectors that users hand to `Vivi` into checked arrays."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.errors import listing
from interplay.results.base import Info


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


def named_matrix(values: Any, features: Any, info: Info) -> tuple[np.ndarray, tuple[str, ...]]:
    """A square matrix and its feature names: those given, or a frame's, or x0, x1, ..."""
    frame = nw.from_native(values, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        features = frame.columns if features is None else features
        values = (
            _rows_in_column_order(values) if nw.dependencies.is_pandas_dataframe(values) else frame.to_numpy()
        )
    matrix = as_numbers(values, "values")
    outputs = (len(info.targets),) if info.has_output_axis else ()
    if matrix.size == 0 or matrix.shape != matrix.shape[:1] * 2 + outputs or matrix.ndim < 2:
        raise ValueError(
            f"values must be square, of shape (p, p{''.join(f', {k}' for k in outputs)}) for p features, "
            f"not {matrix.shape}. A third axis needs one entry for each of several info.targets."
        )
    return matrix, _feature_names(features, len(matrix))


def _rows_in_column_order(frame: Any) -> Any:
    rows, columns = [str(label) for label in frame.index], [str(label) for label in frame.columns]
    if sorted(rows) == sorted(columns):
        return frame.iloc[[rows.index(name) for name in columns]]
    has_row_names = any(isinstance(label, str) for label in frame.index)
    if has_row_names and len(rows) == len(columns):
        raise ValueError(
            f"The frame's rows ({listing(rows)}) and columns ({listing(columns)}) name different features. "
            "Give both the same names, or pass frame.to_numpy() and features."
        )
    return frame


def _feature_names(features: Any, count: int) -> tuple[str, ...]:
    if features is None:
        return tuple(f"x{place}" for place in range(count))
    names = (features,) if isinstance(features, str) else tuple(str(name) for name in features)
    if len(names) != count:
        raise ValueError(f"features has {len(names)} names but values has {count} rows. Give one per row.")
    repeated = [name for name, times in Counter(names).items() if times > 1]
    if repeated:
        raise ValueError(f"features repeats {listing(repeated)}. Give each feature its own name.")
    return names


def shaped(values: Any, shape: tuple[int, ...], argument: str) -> np.ndarray:
    array = as_numbers(values, argument)
    if array.shape != shape:
        raise ValueError(f"{argument} has shape {array.shape}, but this matrix needs {shape}.")
    return array


def named_vector(vector: Any, default_names: Sequence[str]) -> tuple[Sequence[str], Any]:
    """The names and entries of a result, a mapping or a pandas Series. Anything else goes by position."""
    if hasattr(vector, "items"):
        entries = dict(vector.items())
        is_unlabelled = nw.dependencies.is_pandas_series(vector) and list(entries) == list(range(len(vector)))
        if is_unlabelled and "0" not in default_names:
            return default_names, vector
        values = vector if nw.dependencies.is_pandas_series(vector) else list(entries.values())
        return [str(name) for name in entries], values
    if hasattr(vector, "features"):
        return [str(name) for name in vector.features], vector.values
    return default_names, vector
