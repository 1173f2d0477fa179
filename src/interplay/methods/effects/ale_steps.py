"""How ALE moves each row along one feature: across its own bin, or to the levels either side of its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from interplay.context.context import Context
from interplay.context.grid_plan import (
    CHECKED_LEVELS,
    SURFACE_LEVELS,
    commonest_levels,
    note_infinities,
)
from interplay.context.query import Query
from interplay.context.shortlist import companions
from interplay.data.axis import Axis
from interplay.data.bins import Bins, quantile_cuts
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.notes import Note

_FEW_VALUES = 20
_MOST_BINS = 40
_ORDERING_BINS = 99


@dataclass(frozen=True)
class Steps:
    """The steps along one feature's grid, where step s leads from point s to s + 1.

    A row's *cell* is its bin, or its level; -1 leaves it out.
    """

    grid: Grid
    axis: Axis
    on_points: bool  # rows sit on the grid points, not between them
    middle: int  # the grid point at the median, or the commonest level

    @property
    def n_steps(self) -> int:
        return max(len(self.grid.points) - 1, 0)

    @property
    def n_cells(self) -> int:
        return self.n_steps + self.on_points

    def cells(self, column: Column) -> np.ndarray:
        points = self.grid.points
        found = column.codes_in(points) if self.on_points else np.searchsorted(points[1:-1], column.values)
        return np.where(is_known(column), found, -1).astype(np.int32)

    def moves(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the 2 or 3 grid points at which to predict, and the steps between them; -1 for none."""
        visits = np.arange(-1, self.n_cells)[:, None] + ([-1, 0, 1] if self.on_points else [0, 1])
        steps = np.where(visits[:, :-1] < self.n_steps, visits[:, :-1], -1)
        steps[0] = -1
        return tuple(
            table.astype(np.int32).take(cells + 1, axis=0)
            for table in (np.clip(visits, 0, self.n_steps), steps)
        )

    def at_cells(self, values: np.ndarray, axis: int) -> np.ndarray:
        """From values at the grid points to values in the cells."""
        return values if self.on_points else _midway(values, axis)

    def at_steps(self, counts: np.ndarray, axis: int) -> np.ndarray:
        """From the weights of the cells to those of the steps."""
        return _midway(counts, axis) if self.on_points else counts

    @property
    def places(self) -> np.ndarray:
        """The middle of each step, on an axis of length 1."""
        points = np.arange(self.n_steps + 1.0) if self.on_points else self.grid.points.astype(np.float64)
        return _midway((points - points[0]) / (points[-1] - points[0]), 0)


def _midway(values: np.ndarray, axis: int) -> np.ndarray:
    return (np.delete(values, 0, axis) + np.delete(values, -1, axis)) / 2


def is_known(column: Column) -> np.ndarray:
    return np.isfinite(column.values) if column.kind == "numeric" else ~column.missing


def make_steps(
    profile: Profile, feature: int, n_bins: int | None, n_axes: int, order: LevelOrder, notes: list[Note]
) -> Steps:
    column = profile.column
    on_points = column.has_levels or len(profile.distinct) < 2
    if on_points:
        points = commonest_levels(profile, CHECKED_LEVELS if n_axes == 1 else SURFACE_LEVELS, notes)
        if len(points) > 2 and not column.is_ordered:
            points = points[order.of(feature, points)]
        middle = points.tolist().index(profile.commonest(1).tolist()[0]) if len(points) else 0
    else:
        points = (
            _default_edges(profile, n_axes)
            if n_bins is None
            else quantile_cuts(profile, n_bins, from_minimum=True)
        )
        median = profile.quantiles(np.array([0.5]))[0] if profile.missing_share else points[0]
        middle = max(1, int(np.searchsorted(points, median)))
    grid = Grid.of(profile, points)
    note_infinities(profile, notes)
    return Steps(grid.slim(), Axis.of(grid), on_points, middle)


def _default_edges(profile: Profile, n_axes: int) -> np.ndarray:
    """Bin edges: more for more distinct values, not for more rows, so that weights act as repeated rows."""
    distinct = profile.distinct
    if len(distinct) <= _FEW_VALUES // n_axes:
        return distinct
    n_bins = int(np.clip(2 * len(distinct) ** (1 / 3), 10, _MOST_BINS)) // n_axes
    edges = quantile_cuts(profile, n_bins, from_minimum=True)
    if len(edges) <= n_bins // 2:  # one value swallowed the quantiles, so the tail needs edges of its own
        finer = quantile_cuts(profile, 256 * n_bins, from_minimum=True)
        edges = np.union1d(edges, finer[np.linspace(0, len(finer) - 1, n_bins // 2 + 1).astype(int)])
    return edges


class LevelOrder:
    """Puts unordered levels in an order in which neighbours have similar rows (Apley and Zhu, 2020)."""

    def __init__(self, query: Query) -> None:
        self._query = query

    @cached_property
    def _cutter(self) -> _Cutter:
        features = companions(self._query)
        return _Cutter(
            dict(zip(features, map(_ordering_bins, self._query.plan.profiles(features)), strict=True))
        )

    def of(self, feature: int, levels: np.ndarray) -> np.ndarray:
        """The levels' places, in the order of one-dimensional classical scaling.

        A distance adds, over the other features, the largest gap between two distribution functions
        or, for categories, half the absolute difference of the frequencies.
        """
        from scipy.spatial.distance import pdist, squareform

        distances = np.zeros(len(levels) * (len(levels) - 1) // 2)
        tables = self._query.sum(_cross_tables, feature, levels, self._cutter)
        for other, table in zip(self._cutter.bins, tables, strict=True):
            shares = table / table.sum(axis=1, keepdims=True)
            if other != feature:
                is_levels = self._query.rows.table[other].has_levels
                distances += (
                    pdist(shares, "cityblock") / 2 if is_levels else pdist(shares.cumsum(axis=1), "chebyshev")
                )
        squares = squareform(distances) ** 2
        centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
        values, vectors = np.linalg.eigh(-centred / 2)
        line = np.round(vectors[:, -1] * np.sqrt(max(values[-1], 0.0)), 9)
        # The direction is arbitrary, so keep that of the levels' own order.
        return np.argsort(line if line[0] <= line[-1] else -line, kind="stable")


def _ordering_bins(profile: Profile) -> Bins:
    if profile.column.has_levels or not len(profile.distinct):
        return Bins(profile.commonest(CHECKED_LEVELS), are_levels=True)
    return Bins(quantile_cuts(profile, _ORDERING_BINS, from_minimum=True))


class _Cutter:
    """Puts each row in a bin of each feature, counted from 1, or in 0 if missing or a rare level."""

    def __init__(self, bins: dict[int, Bins]) -> None:
        self.bins = bins
        self._known: WeakKeyDictionary[Column, np.ndarray] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[type, tuple[dict[int, Bins]]]:
        return _Cutter, (self.bins,)

    def cells(self, feature: int, column: Column) -> np.ndarray:
        if column not in self._known:
            places = self.bins[feature].place(column)
            self._known[column] = np.where(places < len(self.bins[feature].values), places + 1, 0).astype(
                np.uint8
            )
        return self._known[column]


def _cross_tables(
    part: Context, _: int, feature: int, levels: np.ndarray, cutter: _Cutter
) -> list[np.ndarray]:
    """For each feature, the weight of the rows by level and cell."""
    table, found = part.rows.table, []
    level = table[feature].codes_in(levels) + 1
    for other, bins in cutter.bins.items():
        width = bins.size
        counts = np.bincount(
            level * width + cutter.cells(other, table[other]), part.rows.weights, (len(levels) + 1) * width
        )
        found.append(counts.reshape(-1, width)[1:])
    return found
