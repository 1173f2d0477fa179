"""Where a feature's values lie along one side of a panel, and the ticks that label them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil
from typing import Any, Literal

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from interplay.data.axis import Axis, Observed
from interplay.errors import check_count
from interplay.plots.core import style, text
from interplay.wording import MISSING, as_text

Limits = tuple[float | None, float | None]

MOST_LEVELS = 40
# The share of an axis that `has_strip` sets aside for the data's distribution.
STRIP = 0.11
_MISSING_GAP = 0.05
_MISSING_WIDTH = 0.1
_INCHES_PER_LEVEL = 0.125
_DURATIONS = {"days": "D", "hours": "h", "minutes": "m", "seconds": "s"}
PanelSide = Literal["bottom", "top", "left", "right"]

_NAME_SIZE = 9.5
LONGEST_LEVEL = 22
_LONGEST_NAME = 64
_TICK_ROOM = 0.08
_NAME_PAD = 0.06
_WORD_GAP = 0.07


@dataclass(frozen=True)
class FeatureAxis:
    """Places values along one side of a panel.

    Numbers lie at their value, dates at matplotlib's date numbers, and levels at 0, 1, ...

    Attributes
    ----------
    low, high : the span of the known values. `pad` is the room beyond each end.
    missing_share : None if there is no slot for missing values.
    n_hidden : the rare levels that have no place.
    duration : the unit in which durations are counted.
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
    def of_levels(cls, name: str, levels: Sequence[str]) -> FeatureAxis:
        return cls(name, "levels", 0, max(len(levels) - 1, 0), 0.5, tuple(levels))

    @classmethod
    def of_values(cls, name: str, arrays: Sequence[np.ndarray], limits: Limits | None = None) -> FeatureAxis:
        """An axis for predictions, effects or any other plain numbers."""
        low, high = resolve_limits(limits, *span_of(*arrays), "limits")
        return cls(name, "numbers", low, high, 0.04 * (high - low))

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
        positions[is_infinite] = np.clip(
            column.positions[is_infinite], self.low - 0.7 * self.pad, self.high + 0.7 * self.pad
        )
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

    @property
    def ends(self) -> tuple[float, float]:
        """Where the known values' part of the side begins and ends."""
        return self.low - self.pad, self.high + self.pad

    @property
    def slot_width(self) -> float:
        """The width of a level, or of the missing slot."""
        return 1.0 if self.kind == "levels" else _MISSING_WIDTH * (self.ends[1] - self.ends[0])

    @property
    def missing_at(self) -> float:
        if self.missing_share is None:
            return np.nan
        return self.ends[1] + _MISSING_GAP * (self.ends[1] - self.ends[0]) + self.slot_width / 2

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.ends
        if self.missing_share is not None:
            high = self.missing_at + self.slot_width / 2
        return low - (high - low) * STRIP / (1 - STRIP) if self.has_strip else low, high

    def length(self, usual: float) -> float:
        """The inches to give this side: more than usual if its levels need them."""
        low, high = self.limits
        return max(usual, (high - low) * _INCHES_PER_LEVEL) if self.kind == "levels" else usual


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


@dataclass(frozen=True)
class TickLabels:
    """The ticks and the name of an axis, chosen and measured so that none collide. All lengths are in inches."""

    feature_axis: FeatureAxis
    side: PanelSide
    length: float
    ticks: dict[float, str]
    name: str = ""
    size: float = style.TICK_SIZE
    turned: bool = False

    @classmethod
    def fit(
        cls, axis: FeatureAxis, side: PanelSide, length: float, longest: int = LONGEST_LEVEL
    ) -> TickLabels:
        name = text.wrap(text.shorten([axis.name], _LONGEST_NAME)[0], _NAME_SIZE, length)
        fitted = cls(axis, side, length, {}, name)
        return fitted._with_levels(longest) if axis.kind == "levels" else fitted._with_numbers()

    @property
    def is_horizontal(self) -> bool:
        return self.side in ("bottom", "top")

    @property
    def depth(self) -> float:
        """How far the labels reach from the panel."""
        across = max((self._extent(label)[1] for label in self.ticks.values()), default=0)
        name = text.height(self.name, _NAME_SIZE) + _NAME_PAD - self._name_inset if self.name else 0
        return _TICK_ROOM + across + name

    @property
    def overhang(self) -> tuple[float, float]:
        """How far the labels reach beyond the low end and the high end."""
        reaches = [self._reach(position) for position in self.ticks] or [(0, 0)]
        return max(0, -reaches[0][0]), max(0, reaches[-1][1] - self.length)

    def draw(self, ax: Axes) -> None:
        axis = ax.xaxis if self.is_horizontal else ax.yaxis
        axis.set_ticks_position(self.side)  # type: ignore[arg-type]
        axis.set_label_position(self.side)  # type: ignore[arg-type]
        axis.set_tick_params(length=2.5, pad=2, color=style.RULE, labelrotation=90 if self.turned else 0)
        labels = list(self.ticks.values())
        axis.set_ticks(list(self.ticks), labels, **text.literal("".join(labels), self.size))
        axis.set_label_text(self.name, **text.literal(self.name, _NAME_SIZE))
        axis.labelpad = 3 - self._name_inset * text.POINTS_PER_INCH

    @property
    def _name_inset(self) -> float:
        """The second line of the missing slot's label need not push away a name that does not reach it."""
        tall = [position for position, label in self.ticks.items() if "\n" in label]
        if not self.is_horizontal or tall != [self.feature_axis.missing_at]:
            return 0.0
        is_clear = (self.length + text.width(self.name, _NAME_SIZE)) / 2 < self._reach(tall[0])[0]
        return text.line_height(self.size) if is_clear else 0.0

    def _extent(self, label: str) -> tuple[float, float]:
        """A label's size along the side and across it."""
        width, height = text.width(label, self.size), text.height(label, self.size)
        return (
            (width + _WORD_GAP, height) if self.is_horizontal and not self.turned else (0.88 * height, width)
        )

    def _reach(self, position: float) -> tuple[float, float]:
        low, high = self.feature_axis.limits
        middle, half = (
            self.length * (position - low) / (high - low),
            self._extent(self.ticks[position])[0] / 2,
        )
        return middle - half, middle + half

    @property
    def _is_clear(self) -> bool:
        return all(one[1] <= other[0] for one, other in pairwise(map(self._reach, self.ticks)))

    def _and_missing(self, ticks: dict[float, str], separator: str) -> TickLabels:
        if (share := self.feature_axis.missing_share) is not None:
            percent = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
            ticks = ticks | {self.feature_axis.missing_at: f"{MISSING}{separator}{percent}"}
        return replace(self, ticks=ticks)

    def _with_numbers(self) -> TickLabels:
        most = int(np.clip(self.length / (0.32 if self.is_horizontal else 0.27), 3, 7))
        for n_steps in range(most, 0, -1):
            ticks = round_ticks(self.feature_axis, n_steps)
            if replace(self, ticks=ticks)._is_clear:
                break
        while not (fitted := self._and_missing(ticks, "\n"))._is_clear:
            ticks.popitem()
        return fitted

    def _with_levels(self, longest: int) -> TickLabels:
        """Level if they fit, then turned, then smaller. In too small a space, only some are named."""
        labels = [label or " " for label in text.shorten(self.feature_axis.levels, longest)]
        ticks = {float(place): label for place, label in enumerate(labels)}
        for size in (style.TICK_SIZE, style.TICK_SIZE - 1):
            if (fitted := replace(self, size=size)._and_missing(ticks, "\n"))._is_clear:
                return fitted
        for size in np.arange(style.TICK_SIZE, style.SMALLEST_SIZE - 0.1, -0.5).tolist():
            fitted = replace(self, size=size, turned=self.is_horizontal)._and_missing(ticks, ", ")
            if fitted._is_clear:
                return fitted
        low, high = self.feature_axis.limits
        stride = ceil(text.line_height(fitted.size) * (high - low) / self.length)
        return replace(fitted, ticks=dict(list(fitted.ticks.items())[::-stride][::-1]))


def round_ticks(axis: FeatureAxis, n_steps: int) -> dict[float, str]:
    """Round numbers or dates within the axis, at most about `n_steps` apart, with their labels."""
    slack = min(axis.pad, 0.03 * (axis.high - axis.low))
    if axis.low == axis.high:
        found = np.array([axis.low])
    elif axis.kind == "dates":
        locator = dates.AutoDateLocator(tz="UTC", minticks=2, maxticks=max(n_steps + 1, 3))
        with warnings.catch_warnings():  # it warns when no interval gives so few, and then takes the longest
            warnings.simplefilter("ignore", UserWarning)
            found = np.asarray(locator.tick_values(*dates.num2date([axis.low, axis.high], tz="UTC")))
    else:
        numbers = MaxNLocator(n_steps, steps=[1, 2, 5, 10], integer=axis.kind == "integers")
        found = np.asarray(numbers.tick_values(axis.low - slack, axis.high + slack))
    found = found[(axis.low - slack <= found) & (found <= axis.high + slack)]
    found = found[:: max(1, ceil(len(found) / (n_steps + 1)))] if len(found) else np.array([axis.low])
    labels = _date_labels(found) if axis.kind == "dates" else _number_labels(found)
    return dict(zip(found.tolist(), labels, strict=True))


def _number_labels(numbers: np.ndarray) -> list[str]:
    largest = np.abs(numbers).max()
    numbers = np.where(np.abs(numbers) < 1e-12 * largest, 0.0, numbers)
    if len(numbers) == 1 or not 1e-4 <= largest < 1e12:
        labels = [f"{number:.{6 if len(numbers) == 1 else 12}g}" for number in numbers]
    else:
        slack = 1e-4 * (numbers[1] - numbers[0])
        digits = next((d for d in range(15) if np.abs(numbers.round(d) - numbers).max() < slack), 15)
        comma = "," if largest >= 1e4 else ""  # years take none
        labels = [f"{number:{comma}.{digits}f}" for number in numbers]
    return [label.replace("-", "\N{MINUS SIGN}") for label in labels]


def _date_labels(numbers: np.ndarray) -> list[str]:
    """ISO dates, down to the smallest unit that any of them uses."""
    elapsed = np.round(numbers * 86_400_000).astype("timedelta64[ms]")
    moments = np.datetime64(dates.get_epoch(), "ms") + elapsed
    units = (moments.astype(f"datetime64[{unit}]") for unit in ("Y", "M", "D", "m", "s", "ms"))
    coarsest = next(rounded for rounded in units if (rounded == moments).all())
    return [str(moment).replace("T", "\n") for moment in coarsest]
