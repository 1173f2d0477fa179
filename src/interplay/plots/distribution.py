"""The data's own distribution, in a strip along the edge of a panel."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from interplay.plots import style
from interplay.plots.ruler import STRIP, Ruler
from interplay.results.axis import Axis


def draw_distribution(ax: Axes, ruler: Ruler, axis: Axis, vertical: bool = False) -> None:
    """Bars in the strip that the panel's other ruler sets aside."""
    edges, shares = _bars(ruler, axis)
    tallest = shares.max(initial=0) or 1.0
    if axis.has_missing:  # it would often dwarf the histogram, and its tick gives the number
        edges = np.vstack([edges, ruler.missing_at + ruler.slot_width * np.array([-0.35, 0.35])])
        shares = np.append(shares, min(axis.shares[-1], tallest))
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
