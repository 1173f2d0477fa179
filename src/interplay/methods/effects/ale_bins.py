"""How ALE moves each row along one feature: across its own bin, or to the levels either side of its own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from interplay.context.grid_plan import commonest_levels, note_infinities
from interplay.data.axis import Axis
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.methods.effects.level_order import LevelOrder

_FEW_VALUES = 20
_MOST_BINS = 40


@dataclass(frozen=True)
class Steps:
    """Step s leads from grid point s to s + 1. A row's *cell* is its bin, or its level; -1 leaves it out."""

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
        """(rows, 2 or 3) consecutive grid points at which to predict, and the steps between them; -1 for none."""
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
    profile: Profile, feature: int, n_bins: int | None, n_axes: int, order: LevelOrder, notes: list[str]
) -> Steps:
    column = profile.column
    on_points = column.has_levels or len(profile.distinct) < 2
    if on_points:
        points = commonest_levels(profile, 100 if n_axes == 1 else _MOST_BINS, notes)
        if len(points) > 2 and not column.is_ordered:
            points = points[order.of(feature, points)]
        middle = points.tolist().index(profile.commonest(1).tolist()[0]) if len(points) else 0
    else:
        points = _default_edges(profile, n_axes) if n_bins is None else _quantile_edges(profile, n_bins)
        median = profile.quantiles(np.array([0.5]))[0] if profile.missing_share else points[0]
        middle = max(1, int(np.searchsorted(points, median)))
    grid = Grid.of(profile, points)
    note_infinities(profile, notes)
    return Steps(grid.slim(), Axis.of(grid), on_points, middle)


def _quantile_edges(profile: Profile, n_bins: int) -> np.ndarray:
    return np.unique(profile.quantiles(np.arange(n_bins + 1) / n_bins))


def _default_edges(profile: Profile, n_axes: int) -> np.ndarray:
    """More bins for more distinct values (not rows, so that weights act as repeated rows)."""
    distinct = profile.distinct
    if len(distinct) <= _FEW_VALUES // n_axes:
        return distinct
    n_bins = int(np.clip(2 * len(distinct) ** (1 / 3), 10, _MOST_BINS)) // n_axes
    edges = _quantile_edges(profile, n_bins)
    if len(edges) <= n_bins // 2:  # one value swallowed the quantiles, so the tail needs edges of its own
        finer = _quantile_edges(profile, 256 * n_bins)
        edges = np.union1d(edges, finer[np.linspace(0, len(finer) - 1, n_bins // 2 + 1).astype(int)])
    return edges
