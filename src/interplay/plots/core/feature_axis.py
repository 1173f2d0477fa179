"""Where a feature's values lie along one side of a panel."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from matplotlib import dates

from interplay.data.axis import Axis, Observed
from interplay.errors import check_count, unknown
from interplay.plots.core.warp import Warp
from interplay.results.info import Info
from interplay.wording import as_text

Limits = tuple[float | None, float | None]

MOST_LEVELS = 40
# The share of an axis that `has_strip` sets aside for the data's distribution.
STRIP = 0.11
_MISSING_GAP = 0.05
_MISSING_WIDTH = 0.1
_DURATIONS = {"days": "D", "hours": "h", "minutes": "m", "seconds": "s"}


@dataclass(frozen=True)
class FeatureAxis:
    """Places values along one side of a panel.

    Numbers lie at their value, dates at matplotlib's date numbers, and levels at 0, 1, ...

    Attributes
    ----------
    low, high : the span of the known values. `pad` is the room beyond each end, on the scale of `warp`.
    feature : the column that it shows, if any. `name` is its label.
    missing_share : None if there is no slot for missing values.
    n_hidden : the rare levels that have no place.
    duration : the unit in which durations are counted.
    longest_level : the most characters of a level's label.
    is_fixed : the user gave its limits, so marks may lie beyond them.
    """

    name: str
    kind: Literal["numbers", "integers", "dates", "levels"]
    low: float
    high: float
    pad: float
    levels: tuple[str, ...] = ()
    missing_share: float | None = None
    n_hidden: int = 0
    duration: str = ""
    has_strip: bool = False
    longest_level: int = 22
    is_fixed: bool = False
    feature: str = ""
    warp: Warp = field(default_factory=Warp)

    @classmethod
    def of_axes(cls, axes: Sequence[Axis], most_levels: int = MOST_LEVELS) -> FeatureAxis:
        """An axis for one feature's grids. Levels keep the order of the first grid that has them."""
        check_count("max_levels", most_levels)
        first = axes[0]
        missing = next((float(axis.shares[-1]) for axis in axes if axis.has_missing), None)
        if not first.has_levels:
            return cls._continuous(first.name, np.concatenate([axis.grid for axis in axes]), missing)
        shares: dict[str, float] = {}
        for axis in axes:
            for level, share in zip(as_text(axis.grid), axis.shares, strict=False):
                shares.setdefault(level, share)
        return cls._commonest(first.name, shares, most_levels, missing)

    @classmethod
    def of_observed(
        cls, column: Observed, most_levels: int = MOST_LEVELS, weights: np.ndarray | None = None
    ) -> FeatureAxis:
        """An axis for the values that occur in some rows. With `weights`, the heaviest levels are kept."""
        check_count("max_levels", most_levels)
        missing = float(column.missing.mean()) if column.missing.any() else None
        if not column.has_levels:
            return cls._continuous(column.name, column.values[np.isfinite(column.positions)], missing)
        codes, levels = column.positions[~column.missing].astype(int), as_text(column.levels)
        totals = np.bincount(codes, None if weights is None else weights[~column.missing])
        seen = {levels[code]: float(totals[code]) for code in np.unique(codes)}
        return cls._commonest(column.name, seen, most_levels, missing)

    @classmethod
    def of_levels(cls, name: str, levels: Sequence[str], longest: int = 22) -> FeatureAxis:
        return cls(name, "levels", 0, max(len(levels) - 1, 0), 0.5, tuple(levels), longest_level=longest)

    @classmethod
    def of_values(cls, name: str, arrays: Sequence[np.ndarray], limits: Limits | None = None) -> FeatureAxis:
        """An axis for predictions, effects or any other plain numbers."""
        low, high = resolve_limits(limits, *span_of(*arrays), "limits")
        return cls(name, "numbers", low, high, 0.04 * (high - low), is_fixed=limits is not None)

    @classmethod
    def _commonest(cls, name: str, shares: dict[str, float], most: int, missing: float | None) -> FeatureAxis:
        kept = set(sorted(shares, key=lambda level: -shares[level])[:most])
        made = cls.of_levels(name, [level for level in shares if level in kept])
        return replace(made, missing_share=missing, n_hidden=len(shares) - len(kept))

    @classmethod
    def _continuous(cls, name: str, values: np.ndarray, missing: float | None) -> FeatureAxis:
        made = replace(cls.of_levels(name, ()), missing_share=missing)
        values = values[np.isfinite(values)]
        if not len(values):
            return made
        if values.dtype.kind == "m":
            longest = np.abs(values).max()
            fitting = (word for word, code in _DURATIONS.items() if longest >= np.timedelta64(3, code))  # type: ignore[call-overload]
            unit = next(fitting, "seconds")
            made = replace(made, name=f"{name} ({unit})", duration=_DURATIONS[unit])
        numbers = np.unique(made.numbers(values))
        low, high = float(numbers[0]), float(numbers[-1])
        pad = (high - low) * max(0.5 / max(len(numbers) - 1, 1), 0.02) or max(0.5, 1e-9 * abs(low))
        made = replace(made, kind="numbers", low=low, high=high, pad=pad)
        if values.dtype.kind == "M":
            return replace(made, kind="dates")
        return replace(made, kind="integers") if (numbers == numbers.round()).all() else made

    def warped(self, values: np.ndarray, weights: np.ndarray, log: bool | None) -> FeatureAxis:
        """The axis on the scale that suits these values, as `Warp.choose` finds it."""
        if self.kind not in ("numbers", "integers"):
            return self
        known = np.isfinite(values)
        numbers, place = np.unique(self.numbers(values[known]), return_inverse=True)
        if not (warp := Warp.choose(numbers, np.bincount(place, weights[known]), log)):
            return self
        pad = 0.03 * (warp.forward(self.high) - warp.forward(self.low))
        return replace(self, kind="numbers", warp=warp, pad=pad)

    def numbers(self, values: np.ndarray) -> np.ndarray:
        if values.dtype.kind == "M":
            return np.asarray(dates.date2num(values))
        if values.dtype.kind == "m":
            return values / np.timedelta64(1, self.duration)  # type: ignore[call-overload]
        return values.astype(float)

    def place(self, values: np.ndarray) -> np.ndarray:
        """The positions of known values; NaN for those that have no place."""
        if self.kind == "levels":
            position = {level: place for place, level in enumerate(self.levels)}
            return np.array([position.get(level, np.nan) for level in as_text(values)], float)
        numbers = self.numbers(values)
        return np.where((self.ends[0] <= numbers) & (numbers <= self.ends[1]), numbers, np.nan)

    def place_rows(self, column: Observed, rng: np.random.Generator | None = None) -> np.ndarray:
        """The position of each row. Infinities lie at the ends. `rng` jitters levels, integers and missing."""
        positions = np.full(len(column.missing), self.missing_at)
        positions[~column.missing] = self.place(column.values[~column.missing])
        is_infinite = np.isinf(column.positions)
        positions[is_infinite] = np.clip(column.positions[is_infinite], *self._padded(0.7))
        if rng is None:
            return positions
        widths = np.where(column.missing, self.slot_width, float(self.kind in ("levels", "integers")))
        return positions + widths * rng.uniform(-0.3, 0.3, len(positions))

    def place_grid(self, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the grid points that have a place, in drawing order, and their positions."""
        positions = self.place(axis.grid)
        order = np.argsort(positions, kind="stable")[: np.isfinite(positions).sum()]
        return order, positions[order]

    def place_slots(self, axis: Axis) -> np.ndarray:
        """The position of each slot, missing included; NaN for those that have no place."""
        return np.append(self.place(axis.grid), [self.missing_at] if axis.has_missing else [])

    def _padded(self, share: float) -> tuple[float, float]:
        warp, pad = self.warp, share * self.pad
        return warp.inverse(warp.forward(self.low) - pad), warp.inverse(warp.forward(self.high) + pad)

    def _along(self, share: float) -> float:
        """The position at a share of the way from one of the `ends` to the other, or beyond."""
        low, high = map(self.warp.forward, self.ends)
        return self.warp.inverse(low + share * (high - low))

    @property
    def ends(self) -> tuple[float, float]:
        """Where the known values' part of the side begins and ends."""
        return self._padded(1)

    @property
    def slot_width(self) -> float:
        """The width of a level, or of the missing slot."""
        start = 1 + _MISSING_GAP
        return 1.0 if self.kind == "levels" else self._along(start + _MISSING_WIDTH) - self._along(start)

    @property
    def missing_at(self) -> float:
        return np.nan if self.missing_share is None else self._along(1 + _MISSING_GAP) + self.slot_width / 2

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.ends
        if self.missing_share is not None:
            high = self.missing_at + self.slot_width / 2
        if self.has_strip:
            start, end = self.warp.forward(low), self.warp.forward(high)
            low = self.warp.inverse(start - (end - start) * STRIP / (1 - STRIP))
        return low, high


@dataclass(frozen=True)
class AxisOptions:
    """Makes the axes of features as the user wants them: named, with so many levels, and on which scale."""

    info: Info
    max_levels: int
    log: bool | Collection[str] | None  # for all features, or the names of those on a log scale

    @classmethod
    def of(cls, info: Info, max_levels: int, log: Any, features: Collection[str]) -> AxisOptions:
        if log is None or isinstance(log, bool | np.bool_):
            return cls(info, max_levels, None if log is None else bool(log))
        names = [str(name) for name in ([log] if np.isscalar(log) else log)]
        for name in names:
            if name not in features:
                raise unknown("log", name, "a feature of this result", features)
        return cls(info, max_levels, names)

    def for_grids(self, *axes: Axis) -> FeatureAxis:
        side = FeatureAxis.of_axes(axes, self.max_levels)
        values = np.concatenate([axis.grid for axis in axes]) if side.kind != "levels" else np.zeros(0)
        return self._finish(side, axes[0].name, values, [axis.shares[: len(axis.grid)] for axis in axes])

    def for_rows(self, column: Observed) -> FeatureAxis:
        values = column.values[~column.missing]
        side = FeatureAxis.of_observed(column, self.max_levels)
        return self._finish(side, column.name, values, [np.ones(len(values))])

    def _finish(self, side: FeatureAxis, feature: str, values: np.ndarray, weights: Any) -> FeatureAxis:
        log = feature in self.log if isinstance(self.log, Collection) else self.log
        naming = self.info.naming
        # Durations are counted in a unit of our choosing, which the name already gives.
        name = side.name.replace(feature, naming.name(feature), 1) if side.duration else naming.label(feature)
        return replace(side, name=name, feature=feature).warped(values, np.concatenate(weights), log)


def span_of(*arrays: np.ndarray) -> tuple[float, float]:
    """The least and the greatest finite value, moved apart if only rounding separates them."""
    finite = [part for part in (array[np.isfinite(array)] for array in arrays) if part.size]
    low = float(min((part.min() for part in finite), default=0))
    high = float(max((part.max() for part in finite), default=0))
    if high - low > 1e-12 * abs(high):
        return low, high
    margin = 0.05 * abs(high) or 1.0
    return low - margin, high + margin


def resolve_limits(limits: Any, least: float, most: float, argument: str) -> tuple[float, float]:
    """The user's limits, with `least` and `most` for the ends left open."""
    problem = (
        f"{argument} must be (low, high) with low < high, and None for an automatic end; not {limits!r}."
    )
    try:
        low, high = (
            None if end is None else float(end) for end in ((None, None) if limits is None else limits)
        )
    except (TypeError, ValueError):
        raise ValueError(problem) from None
    if low is None:
        low = least if high is None or least < high else high - 1
    if high is None:
        high = most if most > low else low + 1
    if not -np.inf < low < high < np.inf:
        raise ValueError(problem)
    return low, high
