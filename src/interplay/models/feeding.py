"""Put the user's table into the form that a model was fitted on."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.table import Table
from interplay.errors import listing
from interplay.models.encoders import Numbers
from interplay.models.ensemble import Encoder

Feed = Callable[[Any], Any]


def unchanged(native: Any) -> Any:
    return native


def is_sparse(native: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(native)


def count_rows(native: Any) -> int:
    return native.shape[0] if is_sparse(native) else len(native)


def has_text_labels(native: Any) -> bool:
    """Whether scikit-learn would take the table's column labels for feature names."""
    if isinstance(native, np.ndarray):
        return False
    return not nw.dependencies.is_pandas_dataframe(native) or any(isinstance(c, str) for c in native.columns)


@dataclass(frozen=True)
class Labelled:
    """Gives a table, whose columns are already in order, the model's own names."""

    names: tuple[str, ...]

    def __call__(self, native: Any) -> Any:
        if isinstance(native, np.ndarray):
            import pandas as pd

            return pd.DataFrame(native, columns=list(self.names), copy=False).infer_objects()
        if nw.dependencies.is_pandas_dataframe(native):
            return native.set_axis(list(self.names), axis=1)
        frame = nw.from_native(native, eager_only=True)
        return frame.rename(dict(zip(frame.columns, self.names, strict=True))).to_native()


def feed_by_name(table: Table, names: tuple[str, ...]) -> Feed:
    return unchanged if table.names == names and has_text_labels(table.native) else Labelled(names)


def as_array(native: Any) -> np.ndarray:
    """A frame as an array: of numbers if it can be, and with NaN for pandas' own missing values."""
    if isinstance(native, np.ndarray):
        return native
    if not nw.dependencies.is_pandas_dataframe(native):
        return nw.from_native(native, eager_only=True).to_numpy()
    dtypes = set(native.dtypes)
    if not all(dtype.kind in "fiub" for dtype in dtypes):
        return native.to_numpy(dtype=object, na_value=np.nan)
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return native.to_numpy(dtype=np.result_type(*dtypes))
    return native.to_numpy(dtype=np.float64, na_value=np.nan)


class Matrix:
    """Turns any table into the floating-point array that a booster takes, with codes for categories."""

    def __init__(self, table: Table, encoders: Sequence[Encoder], dtype: type) -> None:
        self.encoders = tuple(encoders)
        self._dtype = dtype
        self._table_type = type(table)
        self._names = table.names
        self._all_numbers = _holds_only_numbers(table.native) and all(
            isinstance(encoder, Numbers) for encoder in encoders
        )

    def __call__(self, native: Any) -> Any:
        if is_sparse(native):  # from a pipeline's steps; each library has its own rule for absent entries
            return native.tocsr()
        if self._all_numbers:
            array = as_array(native)
            return array if array.dtype in (np.float32, np.float64) else array.astype(self._dtype)
        table = self._table_type(native, self._names)
        matrix: np.ndarray = np.empty((len(table), table.width), self._dtype)
        for index, encode in enumerate(self.encoders):
            matrix[:, index] = encode(table[index])
        return matrix


def _holds_only_numbers(native: Any) -> bool:
    if isinstance(native, np.ndarray):
        return native.dtype.kind in "fiub"
    if nw.dependencies.is_pandas_dataframe(native):
        return all(dtype.kind in "fiub" for dtype in native.dtypes)
    dtypes = nw.from_native(native, eager_only=True).schema.dtypes()
    return all(dtype.is_float() or dtype.is_integer() for dtype in dtypes)


def refuse_dates(table: Table) -> None:
    """For a model of numbers: the unit in which dates were counted cannot be guessed."""
    dates = [name for index, name in enumerate(table.names) if table[index].kind == "datetime"]
    if dates:
        raise ValueError(
            f"X has dates or durations in {listing(dates)}, but the model takes numbers there. "
            "Convert them as for fitting."
        )
