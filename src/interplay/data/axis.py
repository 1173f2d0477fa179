"""What results remember of a feature: its grid, its distribution, and its values in plotted rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interplay.data.column import Column, Kind
from interplay.data.frozen import Frozen
from interplay.data.grids import Grid
from interplay.data.table import Table
from interplay.wording import MISSING, as_text, number

_HISTOGRAM_BINS = 40


@dataclass(frozen=True, eq=False)
class Axis(Frozen):
    """A feature's grid. Its *slots* are the grid points, then one for missing values if `has_missing`.

    Attributes
    ----------
    shares : the share of the rows nearest to each slot.
    histogram_edges, histogram : the data's own distribution over the grid's span, as numbers (dates count
        ticks of the grid's unit) and shares. A feature with few values has bins of no width; levels have none.
    is_stepped : each value holds from just above the previous grid point up to its own.
    """

    name: str
    kind: Kind
    grid: np.ndarray
    has_missing: bool
    shares: np.ndarray
    histogram_edges: np.ndarray  # (bins, 2)
    histogram: np.ndarray
    is_stepped: bool = False

    @classmethod
    def of(cls, grid: Grid, is_stepped: bool = False) -> Axis:
        profile, points = grid.profile, grid.points
        column, edges, histogram = profile.column, np.zeros((0, 2)), np.zeros(0)
        if column.has_levels or not len(points):
            share_of = dict(zip(profile.distinct.tolist(), profile.weights / profile.total, strict=True))
            shares = np.array([share_of.get(level, 0.0) for level in points.tolist()])
        else:
            order = np.argsort(points, kind="stable")
            numbers, shares = points[order].astype(np.float64), np.empty(len(points))
            borders = numbers[:-1] if is_stepped else (numbers[:-1] + numbers[1:]) / 2
            shares[order] = profile.shares_between(np.concatenate([[-np.inf], borders, [np.inf]]))
            edges, histogram = _histogram(grid, numbers[0], numbers[-1])
        shares = np.append(shares, [profile.missing_share] * grid.has_missing)
        return cls(column.name, column.kind, points, grid.has_missing, shares, edges, histogram, is_stepped)

    @property
    def has_levels(self) -> bool:
        return self.kind in ("categorical", "boolean")

    @property
    def n_slots(self) -> int:
        return len(self.grid) + self.has_missing


def _histogram(grid: Grid, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    profile = grid.profile
    numbers = profile.distinct.astype(np.float64)
    inside = (low <= numbers) & (numbers <= high)
    if inside.sum() <= _HISTOGRAM_BINS or low == high:
        return np.repeat(numbers[inside, None], 2, axis=1), profile.weights[inside] / profile.total
    edges = np.linspace(low, high, _HISTOGRAM_BINS + 1)
    if profile.is_whole and high - low < 1e6 and abs(high) < 1 << 50:
        # The same count of integers in each bin, or a comb shows.
        width = np.ceil((high - low + 1) / _HISTOGRAM_BINS)
        edges = np.arange(low - 0.5, high + width, width)
    return np.column_stack([edges[:-1], edges[1:]]), profile.shares_between(edges)


@dataclass(frozen=True, eq=False)
class GapEdges(Frozen):
    """Where the predictions of some rows jump between a feature's grid points. Axes are (rows, gaps).

    Attributes
    ----------
    cuts : the last value before the jump.
    neighbours : the values of the data or the grid on either side of each cut, along a last axis.
    jumps : the size of the jump, or 0 if none was found.
    moves : the size of the change across the whole gap.
    held : by name, the value that each feature of the surfaces has in each row.
    """

    cuts: np.ndarray
    neighbours: np.ndarray
    jumps: np.ndarray
    moves: np.ndarray
    held: dict[str, Observed]


@dataclass(frozen=True, eq=False)
class Observed(Frozen):
    """A feature's values in some rows. `values` holds filler where `missing`."""

    name: str
    kind: Kind
    values: np.ndarray
    missing: np.ndarray
    levels: np.ndarray  # in their order; empty unless the feature is categorical or boolean
    positions: np.ndarray  # float: the level's number, or the value; NaN if missing

    @classmethod
    def of(cls, column: Column) -> Observed:
        levels = column.levels if column.has_levels else np.zeros(0)
        arrays = (column.values, column.missing, levels, column.positions())
        return cls(column.name, column.kind, *(array.copy() for array in arrays))

    @property
    def has_levels(self) -> bool:
        return self.kind in ("categorical", "boolean")

    def take(self, rows: Any) -> Observed:
        return replace(
            self, values=self.values[rows], missing=self.missing[rows], positions=self.positions[rows]
        )


class ObservedColumns(dict[str, Observed]):
    """Some rows' values of the features, by name.

    Another column of their table is read if it is asked for by name. It is not listed, and does not go with a
    result that is saved or sent.
    """

    def __init__(self, columns: Mapping[str, Observed], table: Table) -> None:
        super().__init__(columns)
        self._table = table

    def __missing__(self, name: str) -> Observed:
        if name not in self._table.names or not self._table.named(name).is_plain:
            raise KeyError(name)
        return Observed.of(self._table.named(name))

    def __reduce__(self) -> Any:
        return dict, (dict(self),)

    def holding(self, columns: Mapping[str, Observed]) -> ObservedColumns:
        return ObservedColumns(columns, self._table)

    def take(self, rows: np.ndarray) -> ObservedColumns:
        return ObservedColumns({name: one.take(rows) for name, one in self.items()}, self._table.take(rows))


def observe(table: Table, features: Collection[str], shown: Collection[str]) -> ObservedColumns:
    """The values of all the features or, of a wide table, only of those that are `shown`."""
    wanted = set(shown if table.is_wide else features)
    columns = (table[j] for j, name in enumerate(table.names) if name in wanted)
    return ObservedColumns({column.name: Observed.of(column) for column in columns if column.is_plain}, table)


def with_asked(columns: Mapping[str, Observed], *asked: Any) -> dict[str, Observed]:
    """The columns, and any others of their table that these options of a plot name."""
    found = dict(columns)
    for name in (str(key) for key in asked if key is not None and np.ndim(key) == 0):
        with suppress(KeyError):
            found[name] = columns[name]
    return found


def slot_texts(axis: Axis) -> list[str]:
    """A label for each slot. Numbers get as few digits as keep them apart."""
    texts = as_text(axis.grid)
    if axis.kind == "numeric":
        rounded = ([number(value, digits) for value in axis.grid.tolist()] for digits in range(3, 15))
        texts = next((short for short in rounded if len(set(short)) == len(set(texts))), texts)
    return [*texts, MISSING] if axis.has_missing else texts


def read_off(axis: Axis, curve: np.ndarray, column: Column, outside: Any = 0.0) -> np.ndarray:
    """Read a curve (slots, k) on a sorted grid at a column's values: (rows, k). Those with no slot get `outside`."""
    size, found = len(axis.grid), np.empty((len(column), curve.shape[1]))
    found[:] = outside
    present = ~column.missing
    if axis.has_levels:
        slots = column.codes_in(axis.grid)
        found[slots >= 0] = curve[slots[slots >= 0]]
    elif size and present.any():
        is_time = axis.grid.dtype.kind in "Mm"
        if column.values.dtype.kind not in (axis.grid.dtype.kind if is_time else "fiub"):
            raise ValueError(
                f"{axis.name!r} held {axis.grid.dtype} values, but here has {column.values[present][0]!r}. Convert it."
            )
        x = (column.values[present].astype(axis.grid.dtype) if is_time else column.values[present]).astype(
            np.float64
        )
        found[present] = np.column_stack(
            [np.interp(x, axis.grid.astype(np.float64), y) for y in curve[:size].T]
        )
    if axis.has_missing:
        found[column.missing] = curve[size]
    return found
