"""Coarse views of a column, in which every value that is named stands for several rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from interplay.context.grid_plan import PERCENTILES
from interplay.data.axis import Axis, Observed, slot_texts
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.grids import covering_nonzero, spaced_points
from interplay.data.profile import Profile
from interplay.wording import MISSING, as_text, number

_MOST_DIGITS = 4
_FEWEST_STEPS = 8  # of a calendar unit, for dates to be rounded to it


def rounded(value: float, digits: int = _MOST_DIGITS) -> str:
    """A number in words with only so many significant digits, however large it is. Empty if unknown."""
    return number(float(f"{value:.{digits}g}"), digits)


class CoarseAxis:
    """The slots at which a column is shown: levels or round numbers, then any pooled levels, then missing.

    Attributes
    ----------
    axis : those slots. Its shares are evened out over neighbours that have too few rows.
    level_counts : the rows of each of the column's levels, by its text.
    pooled : the slot that stands for the other levels, or -1.
    """

    def __init__(
        self, column: Observed, weights: np.ndarray, least: int, n_points: int, n_levels: int
    ) -> None:
        self.least, self.pooled, self.level_counts = least, -1, dict[str, int]()
        grid = self._levels(column, n_levels) if column.has_levels else _points(column, least, n_points)
        kind = "categorical" if column.has_levels else column.kind
        has_missing = bool(column.missing.sum() >= least)
        self.axis = Axis(column.name, kind, grid, has_missing, np.zeros(0), np.zeros((0, 2)), np.zeros(0))
        slots = self.slots(column)
        bins, size = self.bins(slots, least, len(grid)), self.axis.n_slots
        totals = np.bincount(bins[slots[slots >= 0]], weights[slots >= 0], size)
        shares = totals[bins] / np.bincount(bins, minlength=size)[bins] / weights.sum()
        self.axis = replace(self.axis, shares=shares)

    def _levels(self, column: Observed, most: int) -> np.ndarray:
        counts = np.bincount(column.positions[~column.missing].astype(int), minlength=len(column.levels))
        self.level_counts = dict(zip(as_text(column.levels), counts.tolist(), strict=True))
        is_named = counts >= self.least
        if np.count_nonzero(counts) > most + 1:  # or a pool would take the room of its one level
            is_named[np.argsort(-counts, kind="stable")[most:]] = False
        names = as_text(column.levels[is_named])
        if counts[~is_named].sum() >= self.least:
            self.pooled = len(names)
            names.append("(other)" + "*" * max(map(len, names)) if "(other)" in names else "(other)")
        return np.array(names, object)

    def _slots_of_levels(self, levels: np.ndarray) -> np.ndarray:
        place = {name: slot for slot, name in enumerate(self.axis.grid.tolist())}
        return np.array([place.get(name, self.pooled) for name in as_text(levels)], np.intp)

    def positions(self, column: Observed) -> np.ndarray:
        """Each row's place among the slots, with a fraction between numbers. It is -1 for a row without one."""
        axis, present = self.axis, ~column.missing
        found = np.full(len(present), len(axis.grid) if axis.has_missing else -1, float)
        if axis.has_levels:
            found[present] = self._slots_of_levels(column.levels)[column.positions[present].astype(int)]
        elif len(axis.grid):
            values = _as_floats(column.values[present], axis.grid)
            found[present] = np.interp(values, axis.grid.astype(float), np.arange(len(axis.grid)))
        else:
            found[present] = -1
        return found

    def slots(self, column: Observed) -> np.ndarray:
        return self.positions(column).round().astype(np.intp)

    def strata(self, positions: np.ndarray) -> np.ndarray:
        """Equal for rows whose positions may be averaged: one level, or missing, or any numbers."""
        is_number = (positions >= 0) & (positions < len(self.axis.grid)) & (not self.axis.has_levels)
        return np.where(is_number, 0, positions).astype(np.intp)

    def bins(self, slots: np.ndarray, least: int, most: int) -> np.ndarray:
        """For each slot the one that stands for it. Numbers join into at most `most` bins of `least` rows."""
        found, size = np.arange(self.axis.n_slots), len(self.axis.grid)
        if size and not self.axis.has_levels:
            least = max(least, len(slots) // most) if size > most else least
            found[:size] = middles_of_runs(np.bincount(slots[slots >= 0], minlength=size)[:size], least)
        return found

    def weights_from(self, source: Axis) -> np.ndarray:
        """(slots, the source's slots): how to get values at these slots from those on any other grid."""
        axis, size = self.axis, len(source.grid)
        found = np.zeros((axis.n_slots, source.n_slots))
        if axis.has_levels:
            slots = self._slots_of_levels(source.grid)
            counts = np.array([self.level_counts.get(name, 0) for name in as_text(source.grid)], float)
            found[slots[slots >= 0], np.flatnonzero(slots >= 0)] = counts[slots >= 0]
            totals = found.sum(axis=1, keepdims=True)
            found /= np.where(totals >= self.least, totals, np.inf)
        elif size:
            points, known = axis.grid.astype(float), _as_floats(source.grid, axis.grid)
            if source.grid.dtype.kind == "f":  # the model was given them in the column's own precision
                points = points.astype(source.grid.dtype).astype(float)
            found[: len(points), :size] = np.transpose(
                [np.interp(points, known, one) for one in np.eye(size)]
            )
        if axis.has_missing and source.has_missing:
            found[-1, -1] = 1
        return found

    def nearest(self, value: object) -> int:
        """The slot that shows a value, where None is missing. It is -1 for a value that none shows."""
        axis = self.axis
        if value is None:
            return len(axis.grid) if axis.has_missing else -1
        if axis.has_levels:
            return int(self._slots_of_levels(np.array([value]))[0])
        points, own = axis.grid.astype(float), _as_floats(np.array([value]), axis.grid)[0]
        if len(points) < 2 or not 2 * points[0] - points[1] < own < 2 * points[-1] - points[-2]:
            return -1
        return int(np.abs(points - own).argmin())

    def quarters(self, column: Observed) -> tuple[list[str], np.ndarray]:
        """Labels for up to four stretches of the numbers and for missing, and each row's place in them or -1."""
        positions, texts = self.positions(column), slot_texts(self.axis)
        is_number = (positions >= 0) & ~column.missing
        cuts = np.unique(np.quantile(positions[is_number], (0.25, 0.5, 0.75)).round().astype(int))
        ends = [texts[cut] for cut in cuts]
        inner = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
        labels = [f"up to {ends[0]}", *inner, f"over {ends[-1]}", MISSING]
        limits = self.axis.grid[cuts].astype(float)
        found = np.full(len(positions), len(labels) - 1)
        found[~column.missing] = np.searchsorted(
            limits, _as_floats(column.values[~column.missing], self.axis.grid)
        )
        return labels, found


def _as_floats(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    return (values.astype(like.dtype) if like.dtype.kind in "Mm" else values).astype(float)


def _points(column: Observed, least: int, most: int) -> np.ndarray:
    """Round numbers or dates with at least `least` rows at or beyond each end."""
    values = np.sort(column.values[np.isfinite(column.positions)])
    is_time = values.dtype.kind in "Mm"
    values = values if is_time else values.astype(float)
    if len(values) < least or values[least - 1] > values[-least]:
        return values[:0]
    low, high = values[least - 1], values[-least]
    distinct, counts = np.unique(values, return_counts=True)
    shared = distinct[counts >= least]
    if len(shared) > 1 and len(distinct) <= most and counts[counts >= least].sum() > len(values) / 2:
        points = shared
    else:
        profile = Profile(NumpyColumn(column.name, np.clip(values, low, high)))
        rule = "auto" if len(profile.distinct) > most else "uniform"
        points = covering_nonzero(profile, spaced_points(profile, rule, most, PERCENTILES), most, PERCENTILES)
    is_whole = not is_time and bool((distinct == distinct.round()).all())
    made = _round_times(points) if is_time else _round_numbers(points, is_whole, least > 1)
    is_shared = np.isin(points, shared)
    kept = points[is_shared]
    if not is_time and least > 1:  # a long number names something, even if many rows have it
        kept = np.where(np.abs(kept) < 10**_MOST_DIGITS, kept, [float(f"{x:.{_MOST_DIGITS}g}") for x in kept])
    return np.union1d(kept, made[~is_shared & (low <= made) & (made <= high)])


def _round_numbers(points: np.ndarray, is_whole: bool, is_private: bool) -> np.ndarray:
    """As coarse as the gaps allow. That takes three digits, or more only where the span is narrow, as of years."""

    def order(values: np.ndarray) -> np.ndarray:
        return np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))

    if len(points) < 2:
        return np.array([float(f"{point:.2g}") for point in points])
    gaps = np.minimum(np.diff(points, prepend=-np.inf), np.diff(points, append=np.inf))
    powers = np.maximum(order(gaps), np.minimum(order(points) - 2, order(np.ptp(points) / len(points))))
    if is_whole:
        powers = np.maximum(powers, np.maximum(order(points) + 1 - _MOST_DIGITS, 0) * is_private)
    return np.array([round(x, -int(power)) + 0.0 for x, power in zip(points.tolist(), powers, strict=True)])


def _round_times(points: np.ndarray) -> np.ndarray:
    kind = points.dtype.kind
    for unit in "YMDhms" if kind == "M" else "Dhms":
        coarse = points.astype(f"{kind}8[{unit}]")
        if np.ptp(coarse.astype(np.int64)) >= _FEWEST_STEPS:
            return coarse.astype(points.dtype)
    return points.astype(f"{kind}8[s]").astype(points.dtype)


def middles_of_runs(counts: np.ndarray, least: int) -> np.ndarray:
    """Join neighbours into runs of at least `least` rows. Gives each the place of its run's median row."""
    reach, starts = np.append(0, np.cumsum(counts)), [0]
    while (start := int(np.searchsorted(reach, reach[starts[-1]] + least))) < len(counts):
        if reach[-1] - reach[start] < least:
            break
        starts.append(start)
    ends = np.append(starts, len(counts))
    middles = np.searchsorted(reach[1:], (reach[ends[:-1]] + reach[ends[1:]]) / 2)
    return np.repeat(middles, np.diff(ends))


def similar_groups(points: np.ndarray, size: int) -> list[np.ndarray]:
    """Part the rows of a matrix into groups of `size` that lie close together. One group takes the remainder."""

    def halve(rows: np.ndarray) -> list[np.ndarray]:
        if (n_groups := len(rows) // size) < 2:
            return [rows] * n_groups
        rows = rows[np.argsort(points[rows, points[rows].var(axis=0).argmax()], kind="stable")]
        return halve(rows[: n_groups // 2 * size]) + halve(rows[n_groups // 2 * size :])

    return halve(np.arange(len(points)))
