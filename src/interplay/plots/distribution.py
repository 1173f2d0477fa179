"""The data's own distribution, in a strip along the edge of a panel."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from interplay.data.axis import Axis, Observed
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.plots import style
from interplay.plots.ruler import STRIP, Ruler

_DENSITY_BINS = 160


def draw_distribution(ax: Axes, ruler: Ruler, axis: Axis, vertical: bool = False) -> None:
    """Bars in the strip that the panel's other ruler sets aside."""
    _draw_bars(ax, ruler, *_bars(ruler, axis), axis.shares[-1] if axis.has_missing else None, vertical)


def draw_counts(ax: Axes, ruler: Ruler, column: Observed, weights: np.ndarray) -> None:
    """The same bars for the values of some rows."""
    profile = Profile(NumpyColumn("", np.where(column.missing, np.nan, ruler.place_rows(column))), weights)
    if ruler.kind == "levels":
        bars = profile.distinct[:, None] + [-0.35, 0.35], profile.weights / profile.total
    else:
        bars = _bars(ruler, Axis.of(Grid(profile, NumpyColumn("", np.array([ruler.low, ruler.high])), False)))
    missing = None if ruler.missing_share is None else np.average(column.missing, weights=weights)
    _draw_bars(ax, ruler, *bars, missing, vertical=False)


def density(
    values: np.ndarray, weights: np.ndarray | None, span: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Even points over a span, and a Gaussian kernel density there whose peak is 1."""
    from scipy.ndimage import gaussian_filter1d

    counts, edges = np.histogram(values, _DENSITY_BINS, span, weights=weights)
    bandwidth = 0.5 * values.std() * len(values) ** -0.2 / (edges[1] - edges[0])
    smooth = gaussian_filter1d(counts.astype(float), float(np.clip(bandwidth, 0.8, 8)), mode="constant")
    return (edges[:-1] + edges[1:]) / 2, smooth / (smooth.max() or 1)


def draw_density(ax: Axes, ruler: Ruler, values: np.ndarray, weights: np.ndarray, colour: Any = None) -> None:
    """The density along the vertical ruler, in the strip at the left: grey, or see-through in a colour."""
    at, heights = density(values, weights, ruler.ends)
    ax.fill_betweenx(
        at,
        0.85 * STRIP * heights,
        where=(heights > 0).tolist(),
        transform=ax.get_yaxis_transform(),
        facecolor=style.DATA if colour is None else (colour, 0.25),
        edgecolor=style.DATA if colour is None else colour,
        linewidth=0.6,
        zorder=1.2,
        gid="density",
    )


def _draw_bars(
    ax: Axes, ruler: Ruler, edges: np.ndarray, shares: np.ndarray, missing: float | None, vertical: bool
) -> None:
    tallest = shares.max(initial=0) or 1.0
    if missing is not None:  # it would often dwarf the histogram, and its tick gives the number
        edges = np.vstack([edges, ruler.missing_at + ruler.slot_width * np.array([-0.35, 0.35])])
        shares = np.append(shares, min(missing, tallest))
    heights = 0.85 * STRIP * np.where(shares > 0, np.maximum(shares / tallest, 0.04), 0)
    corners = np.stack([edges[:, [0, 0, 1, 1]], heights[:, None] * [0, 1, 1, 0]], axis=-1)
    bars = PolyCollection(
        list(corners[..., ::-1] if vertical else corners),
        transform=ax.get_yaxis_transform() if vertical else ax.get_xaxis_transform(),
        facecolors=style.DATA,
        linewidths=0,
        gid="distribution",
    )
    ax.add_collection(bars, autolim=False)


def _bars(ruler: Ruler, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    if ruler.kind == "levels":
        order, positions = ruler.place_grid(axis)
        return positions[:, None] + [-0.35, 0.35], axis.shares[order]
    edges = axis.histogram_edges
    if axis.kind == "datetime":
        edges = ruler.numbers(edges.astype(np.int64).astype(axis.grid.dtype))
    if len(edges) and (edges[:, 0] == edges[:, 1]).all():
        span = ruler.ends[1] - ruler.ends[0]
        half = np.clip(0.35 * np.diff(edges[:, 0]).min(initial=span), 0.004 * span, 0.04 * span)
        edges = edges + np.array([-half, half])
    return edges.clip(*ruler.ends), axis.histogram
