"""What is drawn inside panels: curves, rows of dots, clouds of points and the data's distribution."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from interplay.data.axis import Axis, Observed
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.plots.core import style, text
from interplay.plots.core.colours import ColourScale, dot_look, line_look
from interplay.plots.core.feature_axis import STRIP, FeatureAxis

_SMOOTH_POINTS = 120
_FEWEST_TO_SMOOTH = 5
_MOST_DOTTED = 8
_MOST_VECTOR_VERTICES = 10_000
_MOST_VECTOR_DOTS = 500
MOST_VECTOR_TILES = 2500
_MOST_UNPRUNED = 5000
# So many points on one spot are as good as opaque.
_DEEPEST_PILE = 4
_SEED = 731_902_584_116
_DENSITY_BINS = 160
_WARPED_BARS = 30


@dataclass(frozen=True)
class CurvePath:
    """How values at an axis's slots become a line through the positions `x`."""

    x_axis: FeatureAxis
    axis: Axis
    x: np.ndarray
    slots: np.ndarray
    kernel: np.ndarray | None = None  # (slots, x)

    @classmethod
    def of(cls, x_axis: FeatureAxis, axis: Axis, bandwidth: float = 0.0) -> CurvePath:
        """The path over a grid, smoothed by a Gaussian kernel with an SD of `bandwidth` times its span."""
        slots, x = x_axis.place_grid(axis)
        if bandwidth and x_axis.kind != "levels" and len(np.unique(x)) >= _FEWEST_TO_SMOOTH:
            # Resample evenly first, so that crowded grid points do not outvote the others.
            places = x_axis.warp.forward(x)
            even = np.linspace(places[0], places[-1], _SMOOTH_POINTS)
            between = np.interp(even, places, np.arange(len(x)))
            between = np.ceil(between) if axis.is_stepped else between
            resample = np.maximum(1 - np.abs(np.arange(len(x))[:, None] - between), 0)
            weights = np.exp(-0.5 * ((even[:, None] - even) / (bandwidth * np.ptp(places))) ** 2)
            return cls(
                x_axis, axis, x_axis.warp.inverse(even), slots, resample @ (weights / weights.sum(axis=0))
            )
        if axis.is_stepped:
            return cls(x_axis, axis, np.repeat(x, 2)[:-1], np.repeat(slots, 2)[1:])
        return cls(x_axis, axis, x, slots)

    def y(self, values: np.ndarray) -> np.ndarray:
        """From (..., slots) to (..., x)."""
        return values[..., self.slots] if self.kernel is None else values[..., self.slots] @ self.kernel

    def shown(self, values: np.ndarray) -> np.ndarray:
        """All the values that appear, with those in the missing slot."""
        return np.append(self.y(values), values[..., len(self.axis.grid) :])

    @property
    def is_line(self) -> bool:
        return self.x_axis.kind != "levels" and len(self.x) > 1


def draw_mean(
    ax: Axes,
    path: CurvePath,
    means: np.ndarray,
    margins: np.ndarray,
    colour: Any,
    group: int = 0,
    *,
    dodge: float = 0.0,
    joined: bool = False,
    gid: str = "mean",
) -> None:
    """A line in its 95% band. Levels and the missing slot get dots with bars, moved by `dodge` of a slot.

    `margins` are the band's half widths or, as two rows, how far it reaches down and up.
    Each `group` has its own dashes and marker. Levels have no values between them, so they are `joined`
    only to stand out among ICE curves.
    """
    margins = np.broadcast_to(margins, (2, len(means)))
    x, y, reach = path.x, path.y(means), path.y(margins)
    if path.is_line:
        draw_band(ax, x, y - reach[0], y + reach[1], colour)
        halo = [withStroke(linewidth=style.line_width(1.9), foreground=style.paper(), alpha=0.7)]
        is_dotted = len(x) <= _MOST_DOTTED and not path.axis.is_stepped
        look = line_look(colour, group) | (
            {"marker": style.marker(group)} if is_dotted else {"markevery": [-1]}
        )
        ax.plot(x, y, path_effects=halo, zorder=3, gid=gid, **look)
    else:
        x = x + dodge * path.x_axis.slot_width
        if joined:
            ax.plot(x, y, color=colour, ls=style.linestyle(group), linewidth=style.line_width(0.8), zorder=3)
        _draw_dots(ax, x, y, reach, colour, group, gid)
    if path.axis.has_missing:
        at = np.array([path.x_axis.missing_at + dodge * path.x_axis.slot_width])
        _draw_dots(ax, at, means[-1:], margins[:, -1:], colour, group, f"{gid}-missing")


def _draw_dots(
    ax: Axes, x: np.ndarray, y: np.ndarray, reach: np.ndarray, colour: Any, group: int, gid: str
) -> None:
    draw_error_bars(ax, x, y - reach[0], y + reach[1], colour)
    look = dot_look(colour, group, 1 if len(x) < 15 else 0.75)
    ax.plot(x, y, mec=style.paper(), mew=0.5, zorder=4, gid=gid, **look)


def draw_band(ax: Axes, x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: Any) -> None:
    """A band round a line, unless it has no width."""
    if (high > low).any():
        ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0, zorder=2, gid="band")


def draw_error_bars(
    ax: Axes, at: Any, low: Any, high: Any, colours: Any, sideways: bool = False, weight: float = 0.7
) -> None:
    """A bar for each interval that has a length, in one colour or in one each."""
    if (some := high > low).any():
        colours = np.broadcast_to(to_rgba_array(colours), (len(some), 4))[some]
        draw = ax.hlines if sideways else ax.vlines
        draw(at[some], low[some], high[some], colours, lw=style.line_width(weight), zorder=3, gid="bars")


def draw_individuals(
    ax: Axes, path: CurvePath, lines: np.ndarray, colours: np.ndarray, faint: bool = False
) -> None:
    """A thin line for each of (rows, slots), fainter the more there are. A lone point becomes a dash."""
    dash = 0.35 * path.x_axis.slot_width * np.array([-1, 1])
    parts = {"ice": (path.x + dash if len(path.x) == 1 else path.x, path.y(lines))}
    if path.axis.has_missing:
        parts["ice-missing"] = (path.x_axis.missing_at + dash, lines[:, -1:])
    for gid, (x, y) in parts.items():
        collection = LineCollection(
            list(np.stack(np.broadcast_arrays(x, y), axis=-1)),
            colors=colours,
            linewidths=style.line_width(0.5 if len(lines) <= 200 else 0.35),
            alpha=float(np.clip(5.5 / np.sqrt(max(len(lines), 1)), 0.15, 0.85)) * (0.45 if faint else 1),
            rasterized=y.size > _MOST_VECTOR_VERTICES,
            zorder=1.5,
            gid=gid,
        )
        ax.add_collection(collection, autolim=False)


def draw_backdrop(ax: Axes, x_axis: FeatureAxis, zero: bool = False) -> None:
    """Rules at the vertical ticks, at 0 if wanted, and before the missing slot."""
    draw_rules(ax)
    if zero:
        ax.axhline(0, color=style.grey(), linewidth=style.line_width(0.5), zorder=1)
    draw_divider(ax, x_axis)


def draw_divider(ax: Axes, along: FeatureAxis, vertical: bool = False) -> None:
    """A dotted rule between the known values and the missing slot, if there is one."""
    if along.missing_share is not None:
        between = (along.ends[1] + along.missing_at - along.slot_width / 2) / 2
        (ax.axhline if vertical else ax.axvline)(
            between, color=style.grey(), linewidth=style.line_width(0.5), linestyle=":"
        )


def draw_row_marks(
    ax: Axes, values: np.ndarray, reach: np.ndarray, null: float, colours: Any, kind: str
) -> None:
    """Draw (rows, series) values as "dots", or as "bars" from `null`, with error bars of `reach` each way."""
    rows, step = np.arange(len(values)), (0.72 if kind == "bars" else 0.55) / len(colours)
    for series, colour in enumerate(colours):
        known = np.isfinite(values[:, series])
        x, half = values[known, series], reach[known, series]
        y = rows[known] - step * (series - (len(colours) - 1) / 2)
        if kind == "bars":
            ax.barh(y, x - null, step, left=null, color=colour, gid="importance")
        else:
            ax.plot(
                x,
                y,
                zorder=4,
                gid="importance",
                **dot_look(colour, series, 0.9 if len(colours) == 1 else 0.7),
            )
        draw_error_bars(ax, y, x - half, x + half, style.ink() if kind == "bars" else colour, sideways=True)


def draw_row_backdrop(ax: Axes, null: float = 0.0) -> None:
    """Rules along the rows, and a line at the value that means no effect."""
    draw_rules(ax)
    ax.axvline(null, color=style.muted(), linewidth=style.line_width(0.5), zorder=1.5, gid="reference")


def draw_rules(ax: Axes) -> None:
    """A faint line from each vertical tick, to lead the eye to the marks, unless the style has a grid."""
    ax.set_axisbelow(True)
    if not mpl.rcParams["axes.grid"]:
        ax.grid(axis="y", color=style.faint())


def jitter_rng() -> np.random.Generator:
    """The same jitter every time. With a usual seed, such as 0, it would line up with simulated data."""
    return np.random.default_rng(_SEED)


def draw_points(
    ax: Axes,
    x: np.ndarray,
    y: np.ndarray,
    colours: np.ndarray,
    crowd: int,
    gid: str = "points",
    groups: np.ndarray | None = None,
    **look: Any,
) -> None:
    """Points with (n, 4) colours, smaller and fainter the larger their `crowd`. `groups` choose their markers."""
    diameter = float(np.clip(13 * crowd**-0.2, 1.7, 4.5)) * style.zoom()
    # Shuffled, so that neither the table's order nor the last group decides which colour is on top.
    order = jitter_rng().permutation(np.flatnonzero(np.isfinite(x)))
    if len(order) > _MOST_UNPRUNED:
        order = order[_uncovered(ax, x[order], y[order], diameter)]
    points = ax.scatter(
        x[order],
        y[order],
        diameter**2,
        colours[order],
        alpha=float(np.clip(2.6 * crowd**-0.2, 0.5, 0.85)),
        rasterized=len(order) > _MOST_VECTOR_DOTS,
        gid=gid,
        **{"linewidths": 0, "zorder": 2, **look},
    )
    if groups is not None and groups.any():
        markers = (MarkerStyle(style.marker(group)) for group in range(groups.max() + 1))
        shapes = [marker.get_path().transformed(marker.get_transform()) for marker in markers]
        points.set_paths([shapes[group] for group in groups[order]])


def _uncovered(ax: Axes, x: np.ndarray, y: np.ndarray, diameter: float) -> np.ndarray:
    """The places of the points that are not buried under others of about the same position."""
    inches = ax.transData.transform(np.column_stack([x, y])) / ax.figure.dpi
    cells = np.floor(inches * text.POINTS_PER_INCH / diameter)
    codes = cells[:, 0] + 1j * cells[:, 1]
    order = np.argsort(codes, kind="stable")
    is_buried = np.zeros(len(codes), bool)
    is_buried[order[:-_DEEPEST_PILE]] = codes[order[:-_DEEPEST_PILE]] == codes[order[_DEEPEST_PILE:]]
    return np.flatnonzero(~is_buried)


def draw_cells(ax: Axes, values: np.ndarray, scale: ColourScale, gid: str, unknown: Any = "none") -> None:
    """Colour a table of (rows, columns) values, with cells of one unit that are centred on their numbers."""
    rows, columns = (np.arange(count + 1) - 0.5 for count in values.shape)
    colormap, is_dense = scale.colormap.with_extremes(bad=unknown), values.size > MOST_VECTOR_TILES
    seams = {"edgecolors": style.paper(), "linewidth": min(12 / max(values.shape), 1), "antialiased": True}
    ax.pcolormesh(
        columns, rows, values, cmap=colormap, norm=scale.norm, rasterized=is_dense, gid=gid, **seams
    )
    ax.grid(False)


def draw_outlines(
    ax: Axes, polygons: Any, gid: str, weight: float = 0.7, has_halo: bool = False, **look: Any
) -> None:
    """Unfilled polygons, over the other marks. A halo makes them show on dark cells."""
    if has_halo:
        look["path_effects"] = [
            withStroke(linewidth=style.line_width(1.9 * weight), foreground=style.paper())
        ]
    usual: dict[str, Any] = {"facecolor": "none", "edgecolor": style.ink(), "zorder": 3, "clip_on": False}
    outlines = PolyCollection(list(polygons), linewidths=style.line_width(weight), gid=gid, **usual | look)
    ax.add_collection(outlines, autolim=False)


def box_corners(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """The four corners of the rectangle between two x and two y."""
    return np.column_stack([np.asarray(x)[[0, 1, 1, 0]], np.asarray(y)[[0, 0, 1, 1]]])


def draw_distribution(ax: Axes, along: FeatureAxis, axis: Axis, vertical: bool = False) -> None:
    """Draw the data's distribution as bars, in the strip that the panel's other axis sets aside."""
    _draw_bars(ax, along, *_bars(along, axis), axis.shares[-1] if axis.has_missing else None, vertical)


def draw_counts(ax: Axes, along: FeatureAxis, column: Observed, weights: np.ndarray) -> None:
    """Draw the distribution of the values of some rows."""
    profile = Profile(NumpyColumn("", np.where(column.missing, np.nan, along.place_rows(column))), weights)
    if along.kind == "levels":
        bars = profile.distinct[:, None] + [-0.35, 0.35], profile.weights / profile.total
    else:
        points = (
            along.warp.spaced(along.low, along.high, _WARPED_BARS + 1)
            if along.warp
            else [along.low, along.high]
        )
        bars = _bars(along, Axis.of(Grid(profile, NumpyColumn("", np.array(points)), False)))
    missing = None if along.missing_share is None else np.average(column.missing, weights=weights)
    _draw_bars(ax, along, *bars, missing, vertical=False)


def density(
    values: np.ndarray, weights: np.ndarray | None, span: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Even points over a span, and a Gaussian kernel density there whose peak is 1."""
    from scipy.ndimage import gaussian_filter1d

    counts, edges = np.histogram(values, _DENSITY_BINS, span, weights=weights)
    bandwidth = 0.5 * values.std() * len(values) ** -0.2 / (edges[1] - edges[0])
    smooth = gaussian_filter1d(counts.astype(float), float(np.clip(bandwidth, 0.8, 8)), mode="constant")
    return (edges[:-1] + edges[1:]) / 2, smooth / (smooth.max() or 1)


def draw_density(
    ax: Axes, along: FeatureAxis, values: np.ndarray, weights: np.ndarray, colour: Any = None
) -> None:
    """The density along the vertical axis, in the strip at the left: grey, or see-through in a colour."""
    at, heights = density(values, weights, along.ends)
    ax.fill_betweenx(
        at,
        0.85 * STRIP * heights,
        where=(heights > 0).tolist(),
        transform=ax.get_yaxis_transform(),
        facecolor=style.grey() if colour is None else (colour, 0.25),
        edgecolor=style.grey() if colour is None else colour,
        linewidth=style.line_width(0.4),
        zorder=1.2,
        gid="density",
    )


def _draw_bars(
    ax: Axes, along: FeatureAxis, edges: np.ndarray, shares: np.ndarray, missing: float | None, vertical: bool
) -> None:
    tallest = shares.max(initial=0) or 1.0
    if missing is not None:  # it would often dwarf the histogram, and its tick gives the number
        edges = np.vstack([edges, along.missing_at + along.slot_width * np.array([-0.35, 0.35])])
        shares = np.append(shares, min(missing, tallest))
    heights = 0.85 * STRIP * np.where(shares > 0, np.maximum(shares / tallest, 0.04), 0)
    corners = np.stack([edges[:, [0, 0, 1, 1]], heights[:, None] * [0, 1, 1, 0]], axis=-1)
    bars = PolyCollection(
        list(corners[..., ::-1] if vertical else corners),
        transform=ax.get_yaxis_transform() if vertical else ax.get_xaxis_transform(),
        facecolors=style.grey(),
        linewidths=0,
        gid="distribution",
    )
    ax.add_collection(bars, autolim=False)


def _bars(along: FeatureAxis, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    if along.kind == "levels":
        order, positions = along.place_grid(axis)
        return positions[:, None] + [-0.35, 0.35], axis.shares[order]
    if along.warp:  # the histogram's bins are even on a linear scale only, so spread out the slots' shares
        order, positions = along.place_grid(axis)
        borders = np.concatenate([positions[:1], along.warp.middles(positions), positions[-1:]])
        even = along.warp.spaced(borders[0], borders[-1], _WARPED_BARS + 1)
        below = np.interp(
            along.warp.forward(even), along.warp.forward(borders), np.append(0, axis.shares[order].cumsum())
        )
        return np.column_stack([even[:-1], even[1:]]), np.diff(below)
    edges = axis.histogram_edges
    if axis.kind == "datetime":
        edges = along.numbers(edges.astype(np.int64).astype(axis.grid.dtype))
    if len(edges) and (edges[:, 0] == edges[:, 1]).all():
        span = along.ends[1] - along.ends[0]
        half = np.clip(0.35 * np.diff(edges[:, 0]).min(initial=span), 0.004 * span, 0.04 * span)
        edges = edges + np.array([-half, half])
    return edges.clip(*along.ends), axis.histogram
