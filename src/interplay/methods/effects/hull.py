"""Hide the points of a surface that lie outside the data."""

from dataclasses import replace

import numpy as np

from interplay.data.axis import Axis
from interplay.data.column import Column
from interplay.results.surfaces import Surface

_SLACK = 1e-8  # of each feature's range, so that points on the boundary stay


def mask_outside(surface: Surface, first: Column, second: Column) -> Surface:
    """Two numbers keep their convex hull, a number its range within each level, and two levels if seen together.

    Missing counts as a level of any feature.
    """
    a, b = surface.axes
    slot_a, slot_b = _level_slots(a, first), _level_slots(b, second)
    inside = np.zeros((a.n_slots, b.n_slots), bool)
    both = (slot_a >= 0) & (slot_b >= 0)
    inside[slot_a[both], slot_b[both]] = True
    if not b.has_levels:
        inside[:, : len(b.grid)] |= _within_range(slot_a, a.n_slots, second, b)
    if not a.has_levels:
        inside[: len(a.grid)] |= _within_range(slot_b, b.n_slots, first, a).T
    if not a.has_levels and not b.has_levels:
        inside[: len(a.grid), : len(b.grid)] = _within_hull(
            np.column_stack([first.floats(), second.floats()]), a, b
        )
    means, errors = (np.where(inside[..., None], array, np.nan) for array in (surface.means, surface.errors))
    return replace(surface, means=means, errors=errors)


def _level_slots(axis: Axis, column: Column) -> np.ndarray:
    """Each row's slot if it is a level or missing, else -1."""
    slots = column.codes_in(axis.grid) if axis.has_levels else np.full(len(column), -1)
    return np.where(column.missing & axis.has_missing, len(axis.grid), slots)


def _within_range(slots: np.ndarray, n_slots: int, column: Column, axis: Axis) -> np.ndarray:
    low, high, known = np.full(n_slots, np.inf), np.full(n_slots, -np.inf), (slots >= 0) & ~column.missing
    np.minimum.at(low, slots[known], column.floats()[known])
    np.maximum.at(high, slots[known], column.floats()[known])
    points = axis.grid.astype(np.float64)
    slack = _SLACK * np.ptp(points) if len(points) else 0.0
    return (low[:, None] - slack <= points) & (points <= high[:, None] + slack)


def _within_hull(data: np.ndarray, a: Axis, b: Axis) -> np.ndarray:
    from scipy.spatial import ConvexHull

    data = data[np.isfinite(data).all(axis=1)]
    points = np.stack(
        np.meshgrid(a.grid.astype(np.float64), b.grid.astype(np.float64), indexing="ij"), axis=-1
    )
    if not len(data):
        return np.zeros(points.shape[:2], bool)
    low, span = data.min(axis=0), np.where(np.ptp(data, axis=0) > 0, np.ptp(data, axis=0), 1.0)
    data, points = (data - low) / span, (points - low) / span
    # Growing each extreme row into a tiny square gives a hull even to rows on one line.
    if len(data) > 3 and np.linalg.eigvalsh(np.cov(data.T))[0] > 1e-12:
        data = data[ConvexHull(data).vertices]
    corners = (data[:, None] + _SLACK * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])).reshape(-1, 2)
    faces = ConvexHull(corners).equations
    return (points @ faces[:, :2].T + faces[:, 2] <= 0).all(axis=-1)
