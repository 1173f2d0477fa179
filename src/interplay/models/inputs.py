"""Match a table's columns to a model's, and convert its rows to the form that the model was fitted on."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.table import Table
from interplay.errors import listing
from interplay.models.ensemble import Encoder, Numbers
from interplay.notes import Note, Topic

Converter = Callable[[Any], Any]
"""Turns rows in the container and dtypes of X into what a model takes."""


class InputMismatch(ValueError):
    """X is not what the model was fitted on. Calling the model is no way out, as it may not notice."""


@dataclass(frozen=True)
class ColumnMatch:
    columns: tuple[str, ...]  # the table's names, in the model's order
    model_names: tuple[str, ...] | None  # what the model calls them, if it was given names
    notes: tuple[Note, ...] = ()


def match_columns(table: Table, names: Any, width: int | None, *, underscores: bool = False) -> ColumnMatch:
    """Match by name where both sides have names, and otherwise by position.

    `names` and `width` are None if the model does not know them. `underscores` says that the model
    has replaced the spaces in its names.
    """
    if names is None or not len(names):
        return _by_position(table, None, width)
    names = tuple(str(name) for name in names)
    spelled = _joined_labels(table)
    if underscores:
        spelled |= {underscored(name): name for name in table.names}
    spelled |= {name: name for name in table.names}
    absent = [name for name in names if name not in spelled]
    if absent and (are_made_up(names, "") or are_made_up(names, "Column_")):
        return _by_position(table, None, len(names))
    is_array = isinstance(table.native, np.ndarray) or table.is_sparse
    if is_array and _are_numbered(table.names, "x") and (absent or len(names) == table.width):
        return _by_position(table, names, len(names))
    if len(absent) == len(names) and _are_numbered(table.names, "(?:column_)?"):
        return _by_position(table, names, len(names))
    if absent:
        raise _absent_columns(absent, [name for name in table.names if name not in names])
    return match_by_name(table, tuple(spelled[name] for name in names), names)


def underscored(name: str) -> str:
    """A name as LightGBM stores it."""
    return name.replace(" ", "_")


def _joined_labels(table: Table) -> dict[str, str]:
    """The columns of a MultiIndex by XGBoost's names for them."""
    labels = zip(getattr(table.native, "columns", ()), table.names, strict=False)
    return {" ".join(map(str, label)): name for label, name in labels if isinstance(label, tuple)}


def match_by_name(table: Table, columns: tuple[str, ...], names: tuple[str, ...] | None) -> ColumnMatch:
    taken = set(columns)
    extra = [name for name in table.names if name not in taken]
    notes = (Note(Topic.COLUMNS_LEFT_OUT, columns=tuple(extra)),) if extra else ()
    return ColumnMatch(columns, names, notes)


def _by_position(table: Table, names: tuple[str, ...] | None, width: int | None) -> ColumnMatch:
    if width is not None and width != table.width:
        which = "the columns it was fitted on" if names is None else listing(names)
        raise InputMismatch(
            f"The model takes {width} columns but X has {table.width}, and they cannot be matched by name. "
            f"Pass exactly {which}, in that order."
        )
    return ColumnMatch(table.names, names)


def are_made_up(names: Sequence[str], prefix: str) -> bool:
    """Whether these are the names that a library gives to the columns of an array."""
    return all(name == f"{prefix}{place}" for place, name in enumerate(names))


def _are_numbered(names: Sequence[str], prefix: str) -> bool:
    """Whether the names only count the columns. There is a gap where y was taken out."""
    found = [re.fullmatch(rf"{prefix}(\d+)", name) for name in names]
    numbers = [int(match[1]) for match in found if match]
    return len(numbers) == len(names) and numbers == sorted(numbers)


def _absent_columns(absent: list[str], spare: list[str]) -> InputMismatch:
    closest = get_close_matches(absent[0], spare, n=1)
    hint = f" Is {closest[0]!r} meant to be {absent[0]!r}?" if closest else ""
    return InputMismatch(
        f"X lacks {listing(absent)}, which the model was fitted on. "
        f"Add or rename columns so that X has all of the model's.{hint}"
    )


def unchanged(native: Any) -> Any:
    return native


def is_sparse(native: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(native)


def count_rows(native: Any) -> int:
    return native.shape[0] if is_sparse(native) else len(native)


def has_text_labels(native: Any) -> bool:
    """Whether scikit-learn would take the table's column labels for feature names."""
    if isinstance(native, np.ndarray) or is_sparse(native):
        return False
    return not nw.dependencies.is_pandas_dataframe(native) or any(isinstance(c, str) for c in native.columns)


def _renamed(names: tuple[str, ...], native: Any) -> Any:
    """Give a table, whose columns are already in order, the model's own names."""
    if is_sparse(native):
        return native
    if isinstance(native, np.ndarray):
        import pandas as pd

        return pd.DataFrame(native, columns=list(names), copy=False).infer_objects()
    if nw.dependencies.is_pandas_dataframe(native):
        return native.set_axis(list(names), axis=1)
    frame = nw.from_native(native, eager_only=True)
    return frame.rename(dict(zip(frame.columns, names, strict=True))).to_native()


def converter_by_name(table: Table, names: tuple[str, ...]) -> Converter:
    return unchanged if table.names == names and has_text_labels(table.native) else partial(_renamed, names)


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


class MatrixConverter:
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
        if is_sparse(native):  # each library has its own rule for absent entries
            return native.tocsr() if native.dtype.kind == "f" else native.tocsr().astype(self._dtype)
        if self._all_numbers:
            array = as_array(native)
            return array if array.dtype in (np.float32, np.float64) else array.astype(self._dtype)
        table = self._table_type(native, self._names)
        matrix: np.ndarray = np.empty((len(table), table.width), self._dtype)
        for index, encode in enumerate(self.encoders):
            matrix[:, index] = encode(table[index])
        return matrix


def _holds_only_numbers(native: Any) -> bool:
    if isinstance(native, np.ndarray) or is_sparse(native):
        return native.dtype.kind in "fiub"
    if nw.dependencies.is_pandas_dataframe(native):
        return all(dtype.kind in "fiub" for dtype in native.dtypes)
    dtypes = nw.from_native(native, eager_only=True).schema.dtypes()
    return all(dtype.is_float() or dtype.is_integer() for dtype in dtypes)


def refuse_dates(table: Table) -> None:
    """Refuse dates for a model of numbers, because the unit in which they were counted cannot be guessed."""
    dates = [name for index, name in enumerate(table.names) if table[index].kind == "datetime"]
    if dates:
        raise ValueError(
            f"X has dates or durations in {listing(dates)}, but the model takes numbers there. "
            "Convert them as for fitting."
        )
