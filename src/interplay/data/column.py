"""One feature's values, in the user's own dtype and as plain NumPy arrays."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from interplay.errors import listing

Kind = Literal["numeric", "integer", "boolean", "categorical", "datetime"]

_KIND_OF_DTYPE: dict[str, Kind] = {
    "f": "numeric",
    "i": "integer",
    "u": "integer",
    "b": "boolean",
    "M": "datetime",
    "m": "datetime",
}
_FEWEST_IDENTIFIERS = 20
_MOST_ROWS_PER_IDENTIFIER = 3


class Column(ABC):
    """A named series of values. Subclasses know one container library each.

    `native` is what the model receives. Statistics read `values`, `missing`, `codes` and `positions`.
    """

    def __init__(self, name: str, native: Any, declared_categorical: bool = False) -> None:
        self.name = name
        self.native = native
        self.declared_categorical = declared_categorical

    @abstractmethod
    def _plain(self) -> tuple[np.ndarray, np.ndarray]:
        """`values` and `missing`."""

    def _take(self, rows: np.ndarray) -> Any:
        return self.native[rows]

    @abstractmethod
    def _build(self, values: np.ndarray) -> Any:
        """Native storage of this column's dtype for values none of which is missing."""

    @abstractmethod
    def _append(self, other: Any) -> Any: ...

    @abstractmethod
    def _blank(self) -> Any:
        """One missing value, in this dtype or the nearest that has one."""

    @abstractmethod
    def _widened(self, new_levels: np.ndarray | None) -> Any:
        """These values as float64 or, given new levels, with those added to the dtype's."""

    @property
    def is_ordered(self) -> bool:
        """Whether the dtype says that its levels have an order."""
        return False

    @property
    def categories(self) -> np.ndarray | None:
        """The levels that the dtype declares, used or not, in its order (pandas category, polars Enum)."""
        return None

    @property
    def stored_share(self) -> float:
        """The share of the rows whose entry is not left out of a sparse matrix."""
        return 1.0

    def __len__(self) -> int:
        return len(self.native)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return self._plain()

    @property
    def values(self) -> np.ndarray:
        """Float, integer, boolean, datetime64 (UTC if zoned) or object array; any filler where missing."""
        return self._arrays[0]

    @property
    def missing(self) -> np.ndarray:
        return self._arrays[1]

    @cached_property
    def kind(self) -> Kind:
        if self.declared_categorical or self.categories is not None:
            return "categorical"
        return _KIND_OF_DTYPE.get(self.values.dtype.kind, "categorical")

    @property
    def has_levels(self) -> bool:
        return self.kind in ("categorical", "boolean")

    @property
    def is_plain(self) -> bool:
        """False for lists, dicts and the like, which cannot be levels."""
        return self.values.dtype != object or all(isinstance(value, Hashable) for value in self.values)

    @property
    def is_identifier(self) -> bool:
        """Whether most rows have a level that is (nearly) their own, as with names and account numbers."""
        if self.kind != "categorical" or len(self.levels) < _FEWEST_IDENTIFIERS:
            return False
        counts = np.bincount(self.codes[~self.missing])
        return bool(counts[counts <= _MOST_ROWS_PER_IDENTIFIER].sum() > counts.sum() / 2)

    def floats(self) -> np.ndarray:
        """The values as float64 with NaN for missing; dates count ticks of their unit. Text raises."""
        if self.values.dtype.kind == "f" and self.categories is None:
            return self.values.astype(np.float64, copy=False)
        numbers = np.full(len(self), np.nan)
        numbers[~self.missing] = self.values[~self.missing]
        return numbers

    @cached_property
    def _factorised(self) -> tuple[np.ndarray, np.ndarray]:
        return self._factorise()

    def _factorise(self) -> tuple[np.ndarray, np.ndarray]:
        import pandas as pd

        present = np.flatnonzero(~self.missing)
        found, distinct = pd.factorize(self.values[present])
        if self.categories is not None:
            order = np.argsort(pd.Index(self.categories).get_indexer(distinct))
        else:
            order = _sort_order(distinct)
        codes = np.full(len(self), -1, np.intp)
        codes[present] = np.argsort(order)[found]
        return distinct[order], codes

    @property
    def levels(self) -> np.ndarray:
        """The distinct values present, in the dtype's declared order or else sorted."""
        return self._factorised[0]

    @property
    def codes(self) -> np.ndarray:
        """Each row's place in `levels`, or -1 where missing."""
        return self._factorised[1]

    def codes_in(self, levels: Any) -> np.ndarray:
        """Each row's place in another list of levels, matched by value; -1 if missing or not listed."""
        import pandas as pd

        places = pd.Index(levels, dtype=object).get_indexer(pd.Index(self.levels, dtype=object))
        return np.append(places, -1)[self.codes]

    def positions(self) -> np.ndarray:
        """Where each row lies on the feature's axis: its level's number or its value; NaN if missing."""
        return np.where(self.missing, np.nan, self.codes) if self.has_levels else self.floats()

    def take(self, rows: np.ndarray) -> Self:
        return self._like(self._take(rows))

    def append(self, other: Column) -> Self:
        """This column followed by another of the same dtype."""
        return self._like(self._append(other.native))

    def holding(self, values: Any) -> Self:
        """A column of this dtype with the given values, none missing. Raises rather than alter one."""
        return self._like(self._build(self._conform(values)))

    def missing_value(self) -> Self:
        """One missing value, spelled as in this column if it has any."""
        return (
            self.take(np.flatnonzero(self.missing)[:1]) if self.missing.any() else self._like(self._blank())
        )

    def same_type(self, other: Column) -> bool:
        if type(other) is not type(self) or other.native.dtype != self.native.dtype:
            return False
        return self.categories is None or np.array_equal(self.categories, other.categories)  # type: ignore[arg-type]

    def converting(self, other: Column) -> Self:
        """Another column's values in this dtype, which is widened if that would lose anything."""
        if self.same_type(other):
            return self._like(other.native)
        present, target = other.values[~other.missing], self
        if self.categories is not None:
            new_levels = other.levels[other.take(other.first_rows).codes_in(self.categories) < 0]
            target = self._like(self._widened(new_levels)) if len(new_levels) else self
        elif self.values.dtype.kind in "fiub" and present.dtype.kind in "fiub":
            with np.errstate(invalid="ignore", over="ignore"):
                if (present.astype(self.values.dtype) != present).any():
                    target = self._like(self._widened(None))
        elif self.values.dtype.kind == present.dtype.kind in "Mm" and type(other) is type(self):
            target = (
                self if (present.astype(self.values.dtype) == present).all() else self._like(other.native)
            )
        converted = target.holding(present)
        if not other.missing.any():
            return converted
        places = np.where(other.missing, len(present), np.cumsum(~other.missing) - 1)
        return converted.append(target.missing_value()).take(places)

    @property
    def first_rows(self) -> np.ndarray:
        """The first row that holds each level."""
        found, first = np.unique(self.codes, return_index=True)
        return first[found >= 0]

    def _like(self, native: Any) -> Self:
        return type(self)(self.name, native, self.declared_categorical)

    def _conform(self, values: Any) -> np.ndarray:
        import pandas as pd

        dtype = self.values.dtype
        given = np.asarray(values, dtype=object if dtype.kind in "OUS" else None)
        if given.dtype == object and given.ndim == 1 and dtype.kind in "fiub":
            given = plain_objects(given)[0]
        if given.ndim != 1 or pd.isna(given).any():
            what = "a flat list, such as [1, 2, 3]" if given.ndim != 1 else "known, not missing"
            raise ValueError(f"Values for {self.name!r} must be {what}.")
        if self.categories is not None:
            strangers = given[pd.Index(self.categories).get_indexer(given) < 0]
            if len(strangers):
                raise ValueError(
                    f"{self.name!r} has no level {listing(strangers.tolist())}. "
                    f"Choose from {listing(self.categories.tolist())}."
                )
        if dtype.kind in "OUS":
            return given
        try:
            return _cast(given, dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(
                f"{self.name!r} has dtype {dtype} and cannot hold {listing(given.tolist())}. "
                "Give values of that type, or convert the column (integers to float, say)."
            ) from error


def _cast(given: np.ndarray, dtype: np.dtype) -> np.ndarray:
    import pandas as pd

    if dtype.kind == "M" and given.dtype.kind in "OU":
        given = pd.to_datetime(given, utc=True, format="ISO8601").tz_localize(None).to_numpy()
    elif dtype.kind == "m" and given.dtype.kind in "OU":
        given = pd.to_timedelta(given).to_numpy()
    if given.dtype.kind not in (dtype.kind if dtype.kind in "Mm" else "fiubO"):
        raise TypeError(given.dtype)
    with np.errstate(invalid="ignore"):
        cast = given.astype(dtype)
    # Rounding to a narrower float is fine: results report the rounded value.
    if dtype.kind != "f" and (cast != given).any():
        raise ValueError("the cast changes a value")
    return cast


def _sort_order(distinct: np.ndarray) -> np.ndarray:
    try:
        return np.argsort(distinct)
    except TypeError:  # numbers and text in one column
        return np.argsort(distinct.astype(str))


def plain_objects(objects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and missing mask of an object array, typed if it holds only numbers, flags or dates."""
    import pandas as pd

    missing = pd.isna(objects)
    dtype = {
        "integer": "int64",
        "floating": "float64",
        "mixed-integer-float": "float64",
        "decimal": "float64",
        "boolean": "bool",
        "date": "datetime64[D]",
    }.get(pd.api.types.infer_dtype(objects[~missing]))
    if dtype is None:
        return objects, missing
    if dtype == "int64" and max(map(abs, objects[~missing].tolist())) >= 1 << 63:
        dtype = "float64"
    values = np.full(len(objects), np.nan if dtype == "float64" else 0).astype(dtype)
    values[~missing] = objects[~missing]
    return values, missing


def plain_array(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and missing mask of a one-dimensional NumPy array."""
    if array.dtype.kind in "OUST":
        return plain_objects(array.astype(object, copy=False))
    missing = array != array
    return array, missing if missing.any() else np.broadcast_to(False, len(array))
