"""The ticks and the name along one side of a panel, chosen and measured so that none collide."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil
from typing import Literal

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from interplay.data.axis import MISSING
from interplay.plots import style, text
from interplay.plots.ruler import Ruler

Side = Literal["bottom", "top", "left", "right"]

_NAME_SIZE = 9.5
_LONGEST_LEVEL = 22
_LONGEST_NAME = 64
_TICK_ROOM = 0.08
_NAME_PAD = 0.06
_WORD_GAP = 0.07


@dataclass(frozen=True)
class Guide:
    """Labels for a ruler. All lengths are in inches."""

    ruler: Ruler
    side: Side
    length: float
    ticks: dict[float, str]
    name: str = ""
    size: float = style.TICK_SIZE
    turned: bool = False

    @classmethod
    def fit(cls, ruler: Ruler, side: Side, length: float, longest: int = _LONGEST_LEVEL) -> Guide:
        name = text.wrap(text.shorten([ruler.name], _LONGEST_NAME)[0], _NAME_SIZE, length)
        guide = cls(ruler, side, length, {}, name)
        return guide._with_levels(longest) if ruler.kind == "levels" else guide._with_numbers()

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
        axis.set_tick_params(length=2.5, pad=2, color=style.RULE, labelrotation=90 * self.turned)
        labels = list(self.ticks.values())
        axis.set_ticks(list(self.ticks), labels, **text.literal("".join(labels), self.size))
        axis.set_label_text(self.name, **text.literal(self.name, _NAME_SIZE))
        axis.labelpad = 3 - self._name_inset * text.POINTS_PER_INCH

    @property
    def _name_inset(self) -> float:
        """The second line of the missing slot's label need not push away a name that does not reach it."""
        tall = [position for position, label in self.ticks.items() if "\n" in label]
        if not self.is_horizontal or tall != [self.ruler.missing_at]:
            return 0.0
        is_clear = (self.length + text.width(self.name, _NAME_SIZE)) / 2 < self._reach(tall[0])[0]
        return is_clear * text.line_height(self.size)

    def _extent(self, label: str) -> tuple[float, float]:
        """A label's size along the side and across it."""
        width, height = text.width(label, self.size), text.height(label, self.size)
        return (
            (width + _WORD_GAP, height) if self.is_horizontal and not self.turned else (0.88 * height, width)
        )

    def _reach(self, position: float) -> tuple[float, float]:
        low, high = self.ruler.limits
        middle, half = (
            self.length * (position - low) / (high - low),
            self._extent(self.ticks[position])[0] / 2,
        )
        return middle - half, middle + half

    @property
    def _is_clear(self) -> bool:
        return all(one[1] <= other[0] for one, other in pairwise(map(self._reach, self.ticks)))

    def _and_missing(self, ticks: dict[float, str], separator: str) -> Guide:
        if (share := self.ruler.missing_share) is not None:
            percent = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
            ticks = ticks | {self.ruler.missing_at: f"{MISSING}{separator}{percent}"}
        return replace(self, ticks=ticks)

    def _with_numbers(self) -> Guide:
        most = int(np.clip(self.length / (0.32 if self.is_horizontal else 0.27), 3, 7))
        for n_steps in range(most, 0, -1):
            ticks = round_ticks(self.ruler, n_steps)
            if replace(self, ticks=ticks)._is_clear:
                break
        while not (guide := self._and_missing(ticks, "\n"))._is_clear:
            ticks.popitem()
        return guide

    def _with_levels(self, longest: int) -> Guide:
        """Level if they fit, then turned, then smaller. In too small a space, only some are named."""
        labels = [label or " " for label in text.shorten(self.ruler.levels, longest)]
        ticks = {float(place): label for place, label in enumerate(labels)}
        for size in (style.TICK_SIZE, style.TICK_SIZE - 1):
            if (guide := replace(self, size=size)._and_missing(ticks, "\n"))._is_clear:
                return guide
        for size in np.arange(style.TICK_SIZE, style.SMALLEST_SIZE - 0.1, -0.5).tolist():
            guide = replace(self, size=size, turned=self.is_horizontal)._and_missing(ticks, ", ")
            if guide._is_clear:
                return guide
        low, high = self.ruler.limits
        stride = ceil(text.line_height(guide.size) * (high - low) / self.length)
        return replace(guide, ticks=dict(list(guide.ticks.items())[::-stride][::-1]))


def round_ticks(ruler: Ruler, n_steps: int) -> dict[float, str]:
    """Round numbers or dates within the ruler, at most about `n_steps` apart, with their labels."""
    slack = min(ruler.pad, 0.03 * (ruler.high - ruler.low))
    if ruler.low == ruler.high:
        found = np.array([ruler.low])
    elif ruler.kind == "dates":
        locator = dates.AutoDateLocator(tz="UTC", minticks=2, maxticks=max(n_steps + 1, 3))
        with warnings.catch_warnings():  # it warns when no interval gives so few, and then takes the longest
            warnings.simplefilter("ignore", UserWarning)
            found = np.asarray(locator.tick_values(*dates.num2date([ruler.low, ruler.high], tz="UTC")))
    else:
        numbers = MaxNLocator(n_steps, steps=[1, 2, 5, 10], integer=ruler.kind == "integers")
        found = np.asarray(numbers.tick_values(ruler.low - slack, ruler.high + slack))
    found = found[(ruler.low - slack <= found) & (found <= ruler.high + slack)]
    found = found[:: max(1, ceil(len(found) / (n_steps + 1)))] if len(found) else np.array([ruler.low])
    labels = _date_labels(found) if ruler.kind == "dates" else _number_labels(found)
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
