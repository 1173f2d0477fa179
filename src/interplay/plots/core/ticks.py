"""The ticks of a feature's axis: matplotlib's own, with named levels and a slot for missing values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis, XAxis

from interplay.plots.core import style, text
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.wording import MISSING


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
        locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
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

    def __call__(self) -> Sequence[float]:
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
            is_turned = is_x and (_fitting_sizes(gaps, widths) < least * self._usual_size).any()
            size = _fitting_sizes(gaps, widths if is_x and not is_turned else heights).min()
            look = (90 if is_turned else 0, min(self._usual_size, max(size, style.SMALLEST_SIZE)))
            if look != self._look:  # otherwise the user's own setting stands
                self._look = look
                self.axis.set_tick_params(labelrotation=look[0], labelsize=look[1])
        first = self.axis.get_major_ticks(1)[0].label1
        sizes = _fitting_sizes(gaps, widths if is_x and not first.get_rotation() else heights)
        strides = np.ceil(0.999 * float(first.get_fontsize()) / sizes.clip(1e-3)).astype(int)
        if self.side.missing_share is None:
            return ticks[:: strides.max()]
        known = ticks[: max(len(ticks) - strides[-1], 0) : strides[:-1].max(initial=1)]
        return np.append(known, ticks[-1])

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.known.nonsingular(v0, v1)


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
