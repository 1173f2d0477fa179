"""Clouds of points that stay quick to draw and small to save, however many there are."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from interplay.plots import text
from interplay.plots.sheet import inner_size

_MOST_VECTOR_POINTS = 500
_MOST_UNPRUNED = 5000
# So many points on one spot are as good as opaque.
_DEEPEST_PILE = 4
_SEED = 731_902_584_116


def jitter_rng() -> np.random.Generator:
    """The same jitter every time. With a usual seed, such as 0, it would line up with simulated data."""
    return np.random.default_rng(_SEED)


def draw_points(
    ax: Axes, x: np.ndarray, y: np.ndarray, colours: np.ndarray, crowd: int, gid: str = "points", **look: Any
) -> None:
    """Points with (n, 4) colours, smaller and fainter the larger the `crowd` that they are part of."""
    diameter = float(np.clip(13 * crowd**-0.2, 1.7, 4.5))
    # Shuffled, so that neither the table's order nor the last group decides which colour is on top.
    order = jitter_rng().permutation(np.flatnonzero(np.isfinite(x)))
    if len(order) > _MOST_UNPRUNED:
        order = order[_uncovered(ax, x[order], y[order], diameter)]
    ax.scatter(
        x[order],
        y[order],
        diameter**2,
        colours[order],
        alpha=float(np.clip(2.6 * crowd**-0.2, 0.5, 0.85)),
        rasterized=len(order) > _MOST_VECTOR_POINTS,
        gid=gid,
        **{"linewidths": 0, "zorder": 2, **look},
    )


def _uncovered(ax: Axes, x: np.ndarray, y: np.ndarray, diameter: float) -> np.ndarray:
    """The places of the points that are not buried under others of about the same position."""
    cells_across = np.array(inner_size(ax)) * text.POINTS_PER_INCH / diameter
    cells = np.floor(ax.transLimits.transform(np.column_stack([x, y])).clip(-1, 2) * cells_across)
    keys = (cells[:, 0] * 4 * np.ceil(cells_across[1]) + cells[:, 1]).astype(np.int64)
    order = np.argsort(keys, kind="stable")
    is_buried = np.zeros(len(keys), bool)
    is_buried[order[:-_DEEPEST_PILE]] = keys[order[:-_DEEPEST_PILE]] == keys[order[_DEEPEST_PILE:]]
    return np.flatnonzero(~is_buried)
