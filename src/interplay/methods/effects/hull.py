"""Hide the points of a surface that lie outside the data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from interplay.context.context import Context
from interplay.context.query import Query
from interplay.data.axis import Axis
from interplay.data.column import Column
from interplay.results.surfaces import Surface

_SLACK = 1e-8  # of each feature's range, so that points on the boundary stay


def within_data(query: Query, surfaces: list[Surface]) -> list[Surface]:
    """The surfaces with NaN outside all the rows that the query is about, whether or not they were averaged.

    Two numbers keep their convex hull, a number its range within each level, and two levels if seen together.
    Missing counts as a level of any feature.
    """
    masked, everyone = [], replace(query, plan=query.plan if query.plan.is_fixed else query.context.every_row)
    for surface, extent in zip(surfaces, everyone.sum(_extents, [one.axes for one in surfaces]), strict=True):
        inside = extent.covers(*surface.axes)[..., None]
        means, errors = (np.where(inside, array, np.nan) for array in (surface.means, surface.errors))
        masked.append(replace(surface, means=means, errors=errors))
    return masked


@dataclass(frozen=True)
class _Extent:
    """Where some rows lie on a surface. The extents of different rows add up to that of all."""

    together: np.ndarray  # (first slots, second slots): the levels seen together
    ranges: list[
        np.ndarray
    ]  # for each feature, (2, its slots): the other's lowest and highest value at a level
    corners: np.ndarray  # (rows, 2): rows that span the convex hull of two numbers

    @classmethod
    def of(cls, a: Axis, b: Axis, first: Column, second: Column) -> Self:
        slot_a, slot_b = _level_slots(a, first), _level_slots(b, second)
        together, both = np.zeros((a.n_slots, b.n_slots), bool), (slot_a >= 0) & (slot_b >= 0)
        together[slot_a[both], slot_b[both]] = True
        corners = np.zeros((0, 2))
        if not a.has_levels and not b.has_levels:
            corners = _corners(np.column_stack([first.floats(), second.floats()]))
        return cls(together, [_ranges(slot_a, a.n_slots, second), _ranges(slot_b, b.n_slots, first)], corners)

    def __add__(self, other: Self) -> "_Extent":
        ranges = [
            np.array([np.minimum(own[0], more[0]), np.maximum(own[1], more[1])])
            for own, more in zip(self.ranges, other.ranges, strict=True)
        ]
        return _Extent(self.together | other.together, ranges, np.vstack([self.corners, other.corners]))

    def covers(self, a: Axis, b: Axis) -> np.ndarray:
        inside = self.together.copy()
        if not b.has_levels:
            inside[:, : len(b.grid)] |= _within_range(self.ranges[0], b)
        if not a.has_levels:
            inside[: len(a.grid)] |= _within_range(self.ranges[1], a).T
        if len(self.corners):
            inside[: len(a.grid), : len(b.grid)] = _within_hull(self.corners, a, b)
        return inside


def _extents(part: Context, _: int, axes: list[tuple[Axis, Axis]]) -> list[_Extent]:
    table = part.rows.table
    return [_Extent.of(a, b, table.named(a.name), table.named(b.name)) for a, b in axes]


def _level_slots(axis: Axis, column: Column) -> np.ndarray:
    """Each row's slot if it is a level or missing, else -1."""
    slots = column.codes_in(axis.grid) if axis.has_levels else np.full(len(column), -1)
    return np.where(column.missing & axis.has_missing, len(axis.grid), slots)


def _ranges(slots: np.ndarray, n_slots: int, column: Column) -> np.ndarray:
    ranges, known = np.repeat([[np.inf], [-np.inf]], n_slots, axis=1), (slots >= 0) & ~column.missing
    if not column.has_levels:
        np.minimum.at(ranges[0], slots[known], column.floats()[known])
        np.maximum.at(ranges[1], slots[known], column.floats()[known])
    return ranges


def _within_range(ranges: np.ndarray, axis: Axis) -> np.ndarray:
    points = axis.grid.astype(np.float64)
    slack = _SLACK * np.ptp(points) if len(points) else 0.0
    return (ranges[0, :, None] - slack <= points) & (points <= ranges[1, :, None] + slack)


def _rescaled(points: np.ndarray, data: np.ndarray) -> np.ndarray:
    span = np.ptp(data, axis=0)
    return (points - data.min(axis=0)) / np.where(span > 0, span, 1.0)


def _corners(data: np.ndarray) -> np.ndarray:
    from scipy.spatial import ConvexHull

    data = data[np.isfinite(data).all(axis=1)]
    if len(data) > 3 and np.linalg.eigvalsh(np.cov(_rescaled(data, data).T))[0] > 1e-12:
        return data[ConvexHull(_rescaled(data, data)).vertices]
    return np.unique(data, axis=0)


def _within_hull(corners: np.ndarray, a: Axis, b: Axis) -> np.ndarray:
    from scipy.spatial import ConvexHull

    points = np.stack(np.meshgrid(*(axis.grid.astype(np.float64) for axis in (a, b)), indexing="ij"), axis=-1)
    # Growing each corner into a tiny square gives a hull even to rows on one line.
    squares = _rescaled(corners, corners)[:, None] + _SLACK * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    faces = ConvexHull(squares.reshape(-1, 2)).equations
    return (_rescaled(points, corners) @ faces[:, :2].T + faces[:, 2] <= 0).all(axis=-1)
