"""How ALE moves each row along one feature: across its own bin, or to the levels either side of its own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.methods.grid_plan import commonest_levels
from interplay.methods.level_order import LevelOrder

_FEW_VALUES = 20
MOST_BINS = 40


@dataclass(frozen=True)
class Steps:
    """Step s leads from grid point s to s + 1. A row's *cell* is its bin, or its level; -1 leaves it out."""

    grid: Grid
    cell: np.ndarray
    on_points: bool  # rows sit on the grid points, not between them

    @property
    def n_steps(self) -> int:
        return max(len(self.grid.points) - 1, 0)

    @property
    def n_cells(self) -> int:
        return self.n_steps + self.on_points

    @property
    def _visits(self) -> np.ndarray:
        return self.cell[:, None] + ([-1, 0, 1] if self.on_points else [0, 1])

    @property
    def picks(self) -> np.ndarray:
        """(rows, 2 or 3) consecutive grid points at which to predict."""
        return np.clip(self._visits, 0, self.n_steps)

    @property
    def taken(self) -> np.ndarray:
        """(rows, 1 or 2) the step between each two consecutive picks; -1 where there is none."""
        steps = self._visits[:, :-1]
        return np.where((self.cell[:, None] >= 0) & (steps < self.n_steps), steps, -1)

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


def make_steps(
    profile: Profile,
    counted: np.ndarray,
    feature: int,
    n_bins: int | None,
    n_axes: int,
    order: LevelOrder,
    notes: list[str],
) -> Steps:
    """`profile` describes the `counted` rows, none of which is missing."""
    column = profile.column
    if column.has_levels or len(profile.distinct) < 2:
        levels = commonest_levels(profile, 100 if n_axes == 1 else MOST_BINS, notes)
        cell = np.where(counted, column.codes_in(levels), -1)
        if len(levels) > 2 and not column.is_ordered:
            ranked = order.of(feature, cell, len(levels))
            levels, cell = levels[ranked], np.append(np.argsort(ranked), -1)[cell]
        return Steps(Grid.of(profile, levels), cell, on_points=True)
    edges = _default_edges(profile, n_axes) if n_bins is None else _quantile_edges(profile, n_bins)
    cell = np.searchsorted(edges[1:-1], column.values)
    return Steps(Grid.of(profile, edges), np.where(counted, cell, -1), on_points=False)


def _quantile_edges(profile: Profile, n_bins: int) -> np.ndarray:
    return np.unique(
        profile.quantiles(
            np.arange(min(n_bins, 100 * len(profile.distinct)) + 1) / min(n_bins, 100 * len(profile.distinct))
        )
    )


def _default_edges(profile: Profile, n_axes: int) -> np.ndarray:
    """More bins for more distinct values (not rows, so that weights act as repeated rows)."""
    distinct = profile.distinct
    if len(distinct) <= _FEW_VALUES // n_axes:
        return distinct
    n_bins = int(np.clip(2 * len(distinct) ** (1 / 3), 10, MOST_BINS)) // n_axes
    edges = _quantile_edges(profile, n_bins)
    if len(edges) <= n_bins // 2:  # one value swallowed the quantiles, so the tail needs edges of its own
        edges = np.union1d(edges, distinct[np.linspace(0, len(distinct) - 1, n_bins // 2 + 1).astype(int)])
    return edges
