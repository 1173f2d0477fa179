"""The ticks of a feature's axis: matplotlib's own, with named levels and a slot for missing values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis, XAxis

from interplay.plots.core import style, text
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.wording import MISSING

_LEAST_UPRIGHT_SIZE = 6.0  # points


def set_ticks(axis: Axis, side: FeatureAxis, share: float = 1.0) -> None:
    """Give an axis the ticks of a feature, to suit its scale. Its panel has this `share` of the figure."""
    locator: Any = ticker.MaxNLocator(steps=[1, 2, 5, 10], integer=side.kind == "integers")
    formatter: ticker.Formatter = ticker.ScalarFormatter()
    if side.kind == "levels":
        locator = ticker.FixedLocator(range(len(side.levels)))
        formatter = _LevelFormatter(side, share)
        for tick in axis.get_major_ticks(len(side.levels) + 1):
            for label in (tick.label1, tick.label2):
                label.set(**text.literal("".join(side.levels)))
    elif side.kind == "dates":
        locator = dates.AutoDateLocator(tz="UTC", minticks=3)
        formatter = dates.ConciseDateFormatter(locator, tz="UTC")
    elif side.low == side.high:
        locator = ticker.FixedLocator([side.low])
    elif axis.get_scale() != "linear":
        locator, formatter = (
            _RoundLocator(axis.get_major_locator(), side),
            ticker.FuncFormatter(_short_number),
        )
        axis.set_minor_locator(ticker.NullLocator())
    elif not 1e-4 < (size := max(abs(side.low), abs(side.high))) < 1e6 and side.high - side.low > size / 100:
        formatter = ticker.FuncFormatter(_short_number)  # a common factor would run into the axis's name
    locator.set_axis(axis)
    formatter.set_axis(axis)
    size = float(axis.get_major_ticks(1)[0].label1.get_fontsize())
    axis.set_major_locator(FeatureLocator(side, locator, size))
    axis.set_major_formatter(FeatureFormatter(side, formatter))


def feature_axis_of(axis: Axis) -> FeatureAxis:
    """What one side of a panel shows."""
    locator = axis.get_major_locator()
    assert isinstance(locator, FeatureLocator)
    return locator.side


class FeatureLocator(ticker.Locator):
    """Takes as many of another locator's ticks as have room, and adds one at the missing slot."""

    axis: Axis

    def __init__(self, side: FeatureAxis, known: ticker.Locator, size: float) -> None:
        self.side, self.known = side, known
        self._usual_size, self._look = size, (0, size)
        self._found: tuple[Any, Sequence[float]] = (None, [])

    def __call__(self) -> Sequence[float]:
        # One layout asks dozens of times, and measuring the labels is slow.
        label, axes = self.axis.get_major_ticks(1)[0].label1, self.axis.axes
        state: Any = (
            *self.axis.get_view_interval(),
            *axes.bbox.size,
            *axes.figure.bbox.size,
            axes.figure.dpi,
        )
        state += (label.get_fontsize(), label.get_rotation(), id(self.axis.get_major_formatter()))
        if state != self._found[0]:
            self._found = (state, self._choose())
        return self._found[1]

    def _choose(self) -> Sequence[float]:
        side, (low, high) = self.side, sorted(self.axis.get_view_interval())
        if side.has_strip and np.isclose(low, side.limits[0], atol=0):
            low = side.ends[0]
        if side.missing_share is not None:
            high = min(high, side.ends[1])
        if isinstance(self.known, ticker.MaxNLocator):  # its own choice leaves a small panel one tick or two
            self.known.set_params(nbins=int(np.clip(1.5 * self.axis.get_tick_space(), 3, 7)))
        ticks = [tick for tick in self.known() if low <= tick <= high]
        if side.missing_share is not None:
            ticks.append(side.missing_at)
        return self._with_room(np.array(ticks)).tolist() if len(ticks) > 1 else ticks

    def _with_room(self, ticks: np.ndarray) -> np.ndarray:
        """Levels that crowd are turned, and then made smaller. After that, only some ticks are kept."""
        is_x, labels = isinstance(self.axis, XAxis), self.axis.get_major_formatter().format_ticks([*ticks])
        pixels = self.axis.axes.transData.transform(np.column_stack([ticks, ticks]))[:, 0 if is_x else 1]
        gaps = np.abs(np.diff(pixels)) / self.axis.axes.figure.dpi
        widths = np.array([text.width(label, 1) + text.width("n", 1) for label in labels])
        heights = np.array([0.9 * text.height(label or " ", 1) for label in labels])
        if self.side.kind == "levels":
            least = 0.9 if self._look[0] else 0.75  # so that they do not turn back and forth with each layout
            least_size = max(least * self._usual_size, min(self._usual_size, _LEAST_UPRIGHT_SIZE))
            is_turned = is_x and (_fitting_sizes(gaps, widths) < least_size).any()
            size = _fitting_sizes(gaps, widths if is_x and not is_turned else heights).min()
            look = (90 if is_turned else 0, min(self._usual_size, max(size, style.SMALLEST_SIZE)))
            if look != self._look:  # otherwise the user's own setting stands
                self._look = look
                self.axis.set_tick_params(labelrotation=look[0], labelsize=look[1])
        first = self.axis.get_major_ticks(1)[0].label1
        lengths = (
            0.999 * float(first.get_fontsize()) * (widths if is_x and not first.get_rotation() else heights)
        )
        if isinstance(self.known, _RoundLocator):  # its ticks are uneven anyway, so only those in the way go
            inches, kept = np.append(0, gaps.cumsum()), [len(ticks) - 1]
            for tick in range(len(ticks) - 2, -1, -1):
                if inches[kept[0]] - inches[tick] >= (lengths[kept[0]] + lengths[tick]) / 2:
                    kept.insert(0, tick)
            return ticks[kept]
        strides = np.ceil(1 / _fitting_sizes(gaps, lengths).clip(1e-3)).astype(int)
        if self.side.missing_share is None:
            return ticks[:: strides.max()]
        known = ticks[: max(len(ticks) - strides[-1], 0) : strides[:-1].max(initial=1)]
        return np.append(known, ticks[-1])

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        # Matplotlib asks this of no data when the scale changes, and tells us of that only if the answer does.
        return self.side.limits if np.isinf([v0, v1]).all() else self.known.nonsingular(v0, v1)


class _RoundLocator(ticker.Locator):
    """Ticks for any scale: the roundest numbers first, until no long stretch of the axis is without one."""

    axis: Axis

    def __init__(self, usual: ticker.Locator, side: FeatureAxis) -> None:
        self.usual, self.side = usual, side

    def __call__(self) -> Sequence[float]:
        scale, view = self.axis.get_transform(), np.sort(self.axis.get_view_interval())
        ends = scale.transform(np.clip(self.side.ends, *view))
        closest = np.ptp(scale.transform(view)) / np.clip(1.3 * self.axis.get_tick_space(), 4, 9)
        samples = scale.inverted().transform(np.linspace(ends[0], ends[1], 60))
        decades = np.sign(samples) * 10 ** np.floor(np.log10(np.abs(samples).clip(1e-300)))
        tiers = [np.zeros(1), *(decades[::-1] * step for step in (1, 5, 2))]
        tiers += [np.array([float(f"{x:.{digits}g}") for x in samples]) for digits in range(1, 10)]
        ticks: dict[float, float] = {}  # by their place on the scale
        for tier in tiers:
            for tick, place in zip(tier, scale.transform(tier), strict=True):
                if ends[0] <= place <= ends[1] and all(abs(place - other) >= closest for other in ticks):
                    ticks[place] = tick
            if len(ticks) > 2 and np.diff(sorted([*ends, *ticks])).max() < 2.5 * closest:
                break
        return sorted(ticks.values())

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.usual.nonsingular(v0, v1)


def _short_number(value: float, _: int | None = None) -> str:
    words = ticker.EngFormatter(sep="")(value) if 1e4 <= abs(value) < 1e15 else f"{value:.10g}"
    return ticker.Formatter.fix_minus(words)


def _fitting_sizes(gaps: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The font size at which each two neighbouring labels touch, from their lengths at one point."""
    return 2 * gaps / (lengths[:-1] + lengths[1:])


class FeatureFormatter(ticker.Formatter):
    """Labels the missing slot with its share of the rows, and leaves other ticks to another formatter."""

    def __init__(self, side: FeatureAxis, known: ticker.Formatter) -> None:
        self.side, self.known = side, known

    def __call__(self, x: float, pos: int | None = None) -> str:
        if (share := self.side.missing_share) is None or x != self.side.missing_at:
            return self.known.format_data_short(x)
        percent = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
        return f"{MISSING}, {percent}" if len(self.side.levels) > 6 else f"{MISSING}\n{percent}"

    def format_ticks(self, values: list[float]) -> list[str]:
        known = [value for value in values if value != self.side.missing_at]
        labels = dict(zip(known, self.known.format_ticks(known) if known else [], strict=True))
        return [labels[value] if value in labels else self(value) for value in values]

    def get_offset(self) -> str:
        return self.known.get_offset()


class _LevelFormatter(ticker.Formatter):
    """Names levels, with fewer letters where the names would crowd out the panel."""

    axis: Axis

    def __init__(self, side: FeatureAxis, share: float) -> None:
        self.side, self.share = side, share

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        figure, size = self.axis.axes.figure, float(self.axis.get_major_ticks(1)[0].label1.get_fontsize())
        width, height = np.divide(figure.bbox.size, figure.dpi) * (0.5, 0.3) * self.share
        if isinstance(self.axis, XAxis):  # the names may be turned, or lie side by side
            width = max(height, self.axis.axes.bbox.width / figure.dpi / max(len(self.side.levels), 1))
        letters = int(np.clip(width / text.width("s", size), 10, self.side.longest_level))
        labels = dict(enumerate(text.shorten(self.side.levels, letters)))
        return [labels.get(round(value), "") for value in values]
