"""Curves along a ruler: one mean with its interval, or many individual curves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from interplay.data.axis import Axis
from interplay.plots import style
from interplay.plots.panels import Panel
from interplay.plots.ruler import Ruler
from interplay.plots.sheet import inner_size
from interplay.plots.ticks import Guide

Z_95 = 1.96
_SMOOTH_POINTS = 120
_FEWEST_TO_SMOOTH = 5
_MOST_DOTTED = 8
_MOST_VECTOR_POINTS = 10_000


@dataclass(frozen=True)
class Trace:
    """How values at an axis's slots become a line through the positions `x`."""

    ruler: Ruler
    axis: Axis
    x: np.ndarray
    slots: np.ndarray
    kernel: np.ndarray | None = None  # (slots, x)

    @classmethod
    def of(cls, ruler: Ruler, axis: Axis, bandwidth: float = 0.0) -> Trace:
        """`bandwidth` is the standard deviation of a Gaussian kernel, as a share of the grid's span."""
        slots, x = ruler.place_grid(axis)
        if bandwidth and ruler.kind != "levels" and len(np.unique(x)) >= _FEWEST_TO_SMOOTH:
            # Resample evenly first, so that crowded grid points do not outvote the others.
            even = np.linspace(x[0], x[-1], _SMOOTH_POINTS)
            between = np.interp(even, x, np.arange(len(x)))
            between = np.ceil(between) if axis.is_stepped else between
            resample = np.maximum(1 - np.abs(np.arange(len(x))[:, None] - between), 0)
            weights = np.exp(-0.5 * ((even[:, None] - even) / (bandwidth * (x[-1] - x[0]))) ** 2)
            return cls(ruler, axis, even, slots, resample @ (weights / weights.sum(axis=0)))
        if axis.is_stepped:
            return cls(ruler, axis, np.repeat(x, 2)[:-1], np.repeat(slots, 2)[1:])
        return cls(ruler, axis, x, slots)

    def y(self, values: np.ndarray) -> np.ndarray:
        """From (..., slots) to (..., x)."""
        return values[..., self.slots] if self.kernel is None else values[..., self.slots] @ self.kernel

    def shown(self, values: np.ndarray) -> np.ndarray:
        """All the values that appear, with those in the missing slot."""
        return np.append(self.y(values), values[..., len(self.axis.grid) :])

    @property
    def is_line(self) -> bool:
        return self.ruler.kind != "levels" and len(self.x) > 1


def draw_mean(
    ax: Axes,
    trace: Trace,
    means: np.ndarray,
    errors: np.ndarray,
    colour: Any,
    *,
    linestyle: Any = "-",
    dodge: float = 0.0,
    joined: bool = False,
    gid: str = "mean",
) -> None:
    """A line in its 95% band. Levels and the missing slot get dots with bars, moved by `dodge` of a slot.

    Levels have no values between them, so they are `joined` only to stand out among ICE curves.
    """
    x, y, reach = trace.x, trace.y(means), Z_95 * trace.y(errors)
    if trace.is_line:
        if reach.any():
            ax.fill_between(
                x, y - reach, y + reach, color=colour, alpha=0.18, linewidth=0, zorder=2, gid="band"
            )
        halo = [withStroke(linewidth=3.2, foreground=style.PAPER, alpha=0.7)]
        marker = "o" if len(x) <= _MOST_DOTTED and not trace.axis.is_stepped else ""
        ax.plot(
            x,
            y,
            color=colour,
            linestyle=linestyle,
            linewidth=1.9,
            marker=marker,
            markersize=4,
            path_effects=halo,
            zorder=3,
            gid=gid,
        )
    else:
        x = x + dodge * trace.ruler.slot_width
        if joined:
            ax.plot(x, y, color=colour, linestyle=linestyle, linewidth=1.3, zorder=3)
        _draw_dots(ax, x, y, reach, colour, linestyle, gid)
    if trace.axis.has_missing:
        at = np.array([trace.ruler.missing_at + dodge * trace.ruler.slot_width])
        _draw_dots(ax, at, means[-1:], Z_95 * errors[-1:], colour, linestyle, f"{gid}-missing")


def _draw_dots(
    ax: Axes, x: np.ndarray, y: np.ndarray, reach: np.ndarray, colour: Any, linestyle: Any, gid: str
) -> None:
    if reach.any():
        ax.vlines(x, y - reach, y + reach, colors=[colour], linewidth=1.2, zorder=3, gid="bars")
    face, edge = (colour, style.PAPER) if linestyle == "-" else (style.PAPER, colour)
    size = 6 if len(x) < 15 else 4.5
    ax.plot(x, y, "o", color=colour, mfc=face, mec=edge, mew=0.8, markersize=size, zorder=4, gid=gid)


def draw_individuals(
    ax: Axes, trace: Trace, lines: np.ndarray, colours: np.ndarray, faint: bool = False
) -> None:
    """A thin line for each of (rows, slots), fainter the more there are. A lone point becomes a dash."""
    dash = 0.35 * trace.ruler.slot_width * np.array([-1, 1])
    parts = {"ice": (trace.x + dash if len(trace.x) == 1 else trace.x, trace.y(lines))}
    if trace.axis.has_missing:
        parts["ice-missing"] = (trace.ruler.missing_at + dash, lines[:, -1:])
    for gid, (x, y) in parts.items():
        collection = LineCollection(
            list(np.stack(np.broadcast_arrays(x, y), axis=-1)),
            colors=colours,
            linewidths=0.8 if len(lines) <= 200 else 0.5,
            alpha=float(np.clip(5.5 / np.sqrt(max(len(lines), 1)), 0.15, 0.85)) * (0.45 if faint else 1),
            rasterized=y.size > _MOST_VECTOR_POINTS,
            zorder=1.5,
            gid=gid,
        )
        ax.add_collection(collection, autolim=False)


def draw_backdrop(ax: Axes, panel: Panel, zero: bool = False) -> dict[float, str]:
    """Rules at the vertical ticks, at 0 if wanted, and before the missing slot. Returns the ticks."""
    ticks = Guide.fit(panel.y, "left", inner_size(ax)[1]).ticks
    rules = LineCollection([[(0, y), (1, y)] for y in ticks], colors=style.FAINT, linewidths=0.7, zorder=0.5)
    rules.set_transform(ax.get_yaxis_transform())
    ax.add_collection(rules, autolim=False)
    if zero:
        ax.axhline(0, color=style.DATA, linewidth=0.8, zorder=1)
    draw_divider(ax, panel.x)
    return ticks


def draw_divider(ax: Axes, ruler: Ruler, vertical: bool = False) -> None:
    """A dotted rule between the known values and the missing slot, if there is one."""
    if ruler.missing_share is not None:
        between = (ruler.ends[1] + ruler.missing_at - ruler.slot_width / 2) / 2
        (ax.axhline if vertical else ax.axvline)(between, color=style.DATA, linewidth=0.8, linestyle=":")
