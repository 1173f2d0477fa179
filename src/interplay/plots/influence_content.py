"""What one influence sensitivity plot holds: points, trends, ranges and the two distributions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patheffects import withStroke

from interplay.data.axis import Observed
from interplay.plots import style
from interplay.plots.distribution import draw_counts, draw_density
from interplay.plots.lines import Z_95
from interplay.plots.panels import Panel
from interplay.plots.points import draw_points, jitter_rng
from interplay.plots.ruler import Ruler
from interplay.results.trends import fit_trend

MOST_ERROR_BARS = 150
_MOST_TREND_POINTS = 400
_MOST_JITTERED_SPAN = 30
_SLOT_FILL = 0.8


@dataclass(frozen=True)
class Cloud:
    """One model's or one segment's rows. `slot` is its place among those that share a level."""

    rows: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    colours: np.ndarray  # (rows, 4)
    colour: Any = None  # None if it is the only cloud
    slot: int = 0
    n_slots: int = 1


def draw_influence(
    ax: Axes,
    panel: Panel,
    column: Observed,
    weights: np.ndarray,
    clouds: Sequence[Cloud],
    *,
    trend: bool,
    band: bool,
    distribution: bool,
) -> None:
    clouds = [cloud for cloud in clouds if len(cloud.rows)]
    if not clouds:
        return
    ruler, rng = panel.x, jitter_rng()
    positions, in_strip = ruler.place_rows(column), column.missing | (ruler.kind == "levels")
    is_jittered = ruler.kind == "integers" and 0 < ruler.high - ruler.low <= _MOST_JITTERED_SPAN
    spread = []
    for cloud in clouds:
        rows, width = cloud.rows, _SLOT_FILL * ruler.slot_width / cloud.n_slots
        centres = positions[rows] + in_strip[rows] * width * (cloud.slot - (cloud.n_slots - 1) / 2)
        jitter = np.where(in_strip[rows], 0.8 * width, is_jittered * min(0.4, ruler.pad))
        spread.append(centres + jitter * rng.uniform(-0.5, 0.5, len(rows)))
        if band:
            _draw_errors(ax, spread[-1], cloud, rng)
        if trend:
            fitted = fit_trend(column.take(rows), cloud.values[:, None], weights[rows])[:, 0]
            counted = np.isfinite(centres) & (weights[rows] > 0)
            on_line, on_strip = counted & ~in_strip[rows], counted & in_strip[rows]
            _draw_trend(ax, centres[on_line], fitted[on_line], cloud.colour)
            _draw_ranges(ax, centres[on_strip], fitted[on_strip], cloud.values[on_strip], width, cloud.colour)
        if distribution:
            draw_density(ax, panel.y, cloud.values, weights[rows], cloud.colour)
    x = np.concatenate(spread)
    y, colours = np.concatenate([c.values for c in clouds]), np.concatenate([c.colours for c in clouds])
    draw_points(ax, x, np.where(y < panel.y.ends[0], np.nan, y), colours, len(x))
    if distribution:
        rows = np.unique(np.concatenate([cloud.rows for cloud in clouds]))
        if weights[rows].any():
            draw_counts(ax, ruler, column.take(rows), weights[rows])


def influence_ruler(clouds: Sequence[Cloud], band: bool, limits: Any) -> Ruler:
    """A vertical scale that holds 0, the points and their error bars."""
    reaches = [cloud.values + z * band * cloud.errors for cloud in clouds for z in (-Z_95, Z_95)]
    return Ruler.of_values("", [np.zeros(1), *reaches], limits)


def _draw_errors(ax: Axes, x: np.ndarray, cloud: Cloud, rng: np.random.Generator) -> None:
    chosen = rng.permutation(np.flatnonzero((cloud.errors > 0) & np.isfinite(x)))[:MOST_ERROR_BARS]
    if len(chosen):
        y, reach = cloud.values[chosen], Z_95 * cloud.errors[chosen]
        ax.vlines(x[chosen], y - reach, y + reach, colors=cloud.colours[chosen], linewidth=0.6, gid="bars")


def _trend_look(colour: Any) -> dict[str, Any]:
    """Darker than the cloud's points, or it would vanish among them."""
    halo = withStroke(linewidth=3, foreground=style.PAPER, alpha=0.85)
    return {
        "color": style.INK if colour is None else 0.7 * np.array(to_rgb(colour)),
        "linewidth": 1.5,
        "path_effects": [halo],
        "zorder": 4,
    }


def _draw_trend(ax: Axes, x: np.ndarray, fitted: np.ndarray, colour: Any) -> None:
    distinct, first = np.unique(x, return_index=True)
    if len(distinct):
        kept = np.linspace(0, len(distinct) - 1, min(len(distinct), _MOST_TREND_POINTS)).round().astype(int)
        marker = "_" if len(kept) == 1 else ""
        ax.plot(distinct[kept], fitted[first[kept]], marker=marker, gid="trend", **_trend_look(colour))


def _draw_ranges(
    ax: Axes, x: np.ndarray, means: np.ndarray, values: np.ndarray, width: float, colour: Any
) -> None:
    """In each strip, a dash at the mean on a line from the lowest value to the highest."""
    centres, first, strip = np.unique(x, return_index=True, return_inverse=True)
    if not len(centres):
        return
    lowest, highest = values[first], values[first]
    np.minimum.at(lowest, strip, values)
    np.maximum.at(highest, strip, values)
    look = _trend_look(colour)
    ax.vlines(centres, lowest, highest, color=look["color"], linewidth=0.7, zorder=3, gid="range")
    ax.hlines(means[first], centres - width / 2, centres + width / 2, gid="level", **look)
