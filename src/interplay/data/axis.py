"""What results remember of a feature: its grid, its distribution, and its values in plotted rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interplay.data.column import Column, Kind
from interplay.data.grids import Grid
from interplay.data.table import Table
from interplay.results.base import Frozen

MISSING = "missing"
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


def observe_all(table: Table) -> dict[str, Observed]:
    return {name: Observed.of(table[j]) for j, name in enumerate(table.names) if table[j].is_plain}


def value_columns(
    parts: Sequence[tuple[Kind, np.ndarray, np.ndarray]], suffix: str = ""
) -> dict[str, np.ndarray]:
    """Table columns for the (kind, values, missing) of several features, each column of one type.

    `value` holds numbers, and `level` holds as text the categories, dates, and integers too large for floats.
    """
    numbers, texts = [np.zeros(0)], [np.zeros(0, object)]
    for kind, values, missing in parts:
        numbers.append(np.full(len(values), np.nan))
        texts.append(np.full(len(values), None))
        if kind in ("numeric", "integer"):
            numbers[-1][~missing] = values[~missing]
        if kind != "numeric" and (
            kind != "integer" or np.abs(numbers[-1][~missing]).max(initial=0) >= 1 << 53
        ):
            texts[-1][~missing] = as_text(values[~missing])
    return {
        f"value{suffix}": np.concatenate(numbers),
        f"level{suffix}": np.concatenate(texts),
        f"missing{suffix}": np.concatenate([np.zeros(0, bool), *(missing for _, _, missing in parts)]),
    }


def slot_values(axis: Axis, slots: np.ndarray) -> tuple[Kind, np.ndarray, np.ndarray]:
    """The argument of `value_columns` for these slots."""
    padded = np.concatenate([axis.grid, np.zeros(1, axis.grid.dtype)])
    return axis.kind, padded[slots], slots == len(axis.grid)


def as_text(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, unit="auto").tolist()
    if values.dtype.kind == "f":
        return [f"{value:.15g}" for value in values.tolist()]
    return [str(value) for value in values.tolist()]


def stretches(mask: np.ndarray) -> np.ndarray:
    """The start and stop of each run of True."""
    return np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)


def condition_text(
    name: str,
    has_levels: bool,
    values: np.ndarray,
    chosen: np.ndarray,
    with_missing: bool,
    cut: float | None = None,
) -> str:
    """In words, which of a feature's distinct values are chosen. A limit lies at `cut`, or midway between two."""
    if not chosen.any():
        return f"{name} is {MISSING}" if with_missing else f"{name} has another value"
    if has_levels:
        inside, outside = as_text(values[chosen]), as_text(values[~chosen])
        is_negated = len(inside) > max(3, len(outside)) and len(outside) > 0
        if is_negated:  # which already covers missing values
            return f"{name} is not {', '.join(outside)}"
        text = f"{name} is {', '.join(inside)}"
    else:
        order = np.argsort(values)
        values = values[order]
        ranges = []
        for start, stop in stretches(chosen[order]):
            low, high = (
                _limit(values[at - 1 : at + 1], cut) if 0 < at < len(values) else "" for at in (start, stop)
            )
            above = f"{name} > {low}" if low else f"{name} is not {MISSING}"
            ranges.append(
                f"{low} < {name} \u2264 {high}"
                if low and high
                else f"{name} \u2264 {high}"
                if high
                else above
            )
        text = " or ".join(ranges)
    return f"{text} or {MISSING}" if with_missing else text


def _are_days(values: np.ndarray) -> bool:
    return values.dtype.kind == "M" and bool((values == values.astype("datetime64[D]")).all())


def _limit(neighbours: np.ndarray, cut: float | None) -> str:
    """The shortest number near the cut that parts the two values."""
    if neighbours.dtype.kind != "f":
        whole = neighbours[:1] + (neighbours[1:] - neighbours[:1]) // 2
        return (
            as_text(whole.astype("datetime64[D]") if _are_days(neighbours) else whole)[0]
            if cut is None
            else str(int(np.floor(cut)))
        )
    low, high = neighbours.astype(np.float64)
    middle = (low + high) / 2 if cut is None else cut
    texts = (
        np.format_float_positional(middle, digits, fractional=False, trim="-") for digits in range(3, 18)
    )
    return next((text for text in texts if low <= float(text) < high), as_text(neighbours[:1])[0])
