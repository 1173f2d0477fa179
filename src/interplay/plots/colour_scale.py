"""A mapping from numbers to colours, and the bar that explains it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, Normalize
from matplotlib.ticker import MaxNLocator

from interplay.plots import style, text

Limits = tuple[float | None, float | None]


@dataclass(frozen=True)
class ColourScale:
    """Values beyond the limits take the end colour, and the bar ends in a point on that side."""

    label: str
    colormap: Colormap
    norm: Normalize
    extend: str
    tick_rule: Callable[[float], dict[float, str]] | None = None  # replaces `ticks`, as for dates

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        label: str,
        palette: style.Palette,
        limits: Limits | None,
        role: str = "",
        span: tuple[float, float] | None = None,
    ) -> ColourScale:
        """A scale over `limits`, else `span`, else the values and 0. `role` names the arguments in errors."""
        least, most = span or (float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=0)))
        prefix = f"{role}_" if role else ""
        low, high = resolve_limits(limits, least, most, f"{prefix}limits")
        extend = [["neither", "max"], ["min", "both"]][bool((values < low).any())][
            bool((values > high).any())
        ]
        return cls(label, style.as_colormap(palette, f"{prefix}palette"), Normalize(low, high), extend)

    def share(self, values: np.ndarray) -> np.ndarray:
        """How far along the scale each value lies, from 0 to 1. Unknown values count as 0."""
        return np.nan_to_num(np.asarray(self.norm(values))).clip(0, 1)

    def colours(self, values: np.ndarray) -> np.ndarray:
        return self.colormap.with_extremes(bad=style.UNKNOWN)(self.norm(np.asarray(values)))

    def ticks(self, length: float) -> dict[float, str]:
        """Round values and their labels, for a bar of this many inches."""
        if self.tick_rule:
            return self.tick_rule(length)
        low, high = np.asarray(self.norm.inverse([0.0, 1.0]), float)
        locator = MaxNLocator(int(np.clip(length / 0.35, 2, 5)), steps=[1, 2, 5, 10])
        slack = 1e-9 * (high - low)
        inside = [tick for tick in locator.tick_values(low, high) if low - slack <= tick <= high + slack]
        return {tick: f"{tick if abs(tick) > slack else 0:,.7g}" for tick in inside}

    def draw_bar(self, ax: Axes, length: float, label: str, size: float, location: Any = "right") -> None:
        mappable = ScalarMappable(self.norm, self.colormap)
        bar = Colorbar(ax, mappable, extend=self.extend, extendfrac=0.07, location=location)  # type: ignore[arg-type]
        ticks = self.ticks(length)
        bar.set_ticks(list(ticks), labels=list(ticks.values()))
        bar.set_label(label, labelpad=4, **text.literal(label, size))
        ax.spines["outline"].set(edgecolor=style.RULE, linewidth=0.6)
        ax.tick_params(length=2, pad=2, color=style.RULE, labelcolor=style.INK, labelsize=size - 0.5)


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
