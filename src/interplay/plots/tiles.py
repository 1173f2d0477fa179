"""A surface as coloured tiles, and the colour scale that several surfaces share."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from interplay.data.axis import Axis
from interplay.plots import captions, style
from interplay.plots.colour_scale import ColourScale, Limits, span_of
from interplay.plots.ruler import Ruler
from interplay.plots.sheet import Key
from interplay.results.base import Info
from interplay.results.surfaces import Surface

_OUTSIDE = "#e2e2e2"
_HATCH = "/////"
MOST_VECTOR_TILES = 2500


def fit_scale(
    surfaces: Iterable[Surface],
    method: str,
    info: Info,
    palette: style.Palette | None,
    limits: Limits | None,
    others: Sequence[np.ndarray] = (),
) -> ColourScale:
    """One scale over the surfaces, centred on 0 for ALE. `others` beyond it give the bar a pointed end."""
    values = np.concatenate([surface.means for surface in surfaces], axis=None)
    span, usual = span_of(values), style.SIGNED if method == "ale" else style.PREDICTION
    if method == "ale":
        reach = max(map(abs, span))
        span = (-reach, reach)
    label = captions.value_label(info.output_name, method)
    coloured = np.concatenate([values, *others], axis=None)
    return ColourScale.fit(coloured, label, usual if palette is None else palette, limits, span=span)


def tile_keys(surfaces: Sequence[Surface]) -> list[Key]:
    """Keys for the special tiles that occur."""
    keys: list[Key] = []
    if any(np.isnan(surface.means).any() for surface in surfaces):
        keys.append((Patch(facecolor=_OUTSIDE), "outside the data"))
    if any(surface.empty is not None and surface.empty.any() for surface in surfaces):
        hatched = Patch(facecolor="none", edgecolor=style.MUTED, hatch=_HATCH, linewidth=0)
        keys.append((hatched, "no rows: filled from the nearest cell"))
    return keys


def draw_tiles(ax: Axes, surface: Surface, target: int, x: Ruler, y: Ruler, scale: ColourScale) -> None:
    """The first feature runs along x. Each tile surrounds its grid point."""
    colormap = scale.colormap.with_extremes(bad=_OUTSIDE)
    for columns, x_edges in tile_blocks(x, surface.axes[0]):
        for rows, y_edges in tile_blocks(y, surface.axes[1]):
            values = surface.means[..., target][np.ix_(columns, rows)].T
            dense = values.size > MOST_VECTOR_TILES
            ax.pcolormesh(
                x_edges, y_edges, values, cmap=colormap, norm=scale.norm, rasterized=dense, gid="tiles"
            )
    if surface.empty is not None and surface.empty.any():
        _mark_empty(ax, surface.empty, x.place(surface.grid[0]), y.place(surface.grid[1]))


def box_corners(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """The four corners of the rectangle between two x and two y."""
    return np.column_stack([np.asarray(x)[[0, 1, 1, 0]], np.asarray(y)[[0, 0, 1, 1]]])


def value_texts(values: np.ndarray) -> np.ndarray:
    """Numbers to print on tiles, with the decimals that give their range at least two digits."""
    largest = float(np.abs(values).max())
    spread = float(np.ptp(values))
    spread = spread if spread > 1e-9 * largest else largest or 1.0
    decimals = max(0, 1 - int(np.floor(np.log10(spread / 2))))
    form = f"z,.{decimals}f" if decimals <= 6 and largest < 1e9 else ".4g"
    texts = [format(value, form).replace("-", "\N{MINUS SIGN}") for value in values.flat]
    return np.array(texts, object).reshape(values.shape)


def tile_blocks(ruler: Ruler, axis: Axis) -> list[tuple[np.ndarray, np.ndarray]]:
    """The slots and tile edges of the known values, then of the missing slot."""
    slots, positions = ruler.place_grid(axis)
    inner = positions[:-1] if axis.is_stepped else (positions[:-1] + positions[1:]) / 2
    blocks = [(slots, np.concatenate([ruler.ends[:1], inner, ruler.ends[1:]]))] if len(slots) else []
    if axis.has_missing:
        blocks.append(
            (np.array([len(axis.grid)]), ruler.missing_at + ruler.slot_width * np.array([-0.5, 0.5]))
        )
    return blocks


def _mark_empty(ax: Axes, empty: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    i, j = np.nonzero(empty)
    corners = np.stack([x[i[:, None] + [0, 1, 1, 0]], y[j[:, None] + [0, 0, 1, 1]]], axis=-1)
    placed = list(corners[np.isfinite(corners).all(axis=(1, 2))])
    cells = PolyCollection(
        placed, facecolors="none", edgecolors=style.MUTED, linewidths=0, hatch=_HATCH, gid="empty"
    )
    cells.set_hatch_linewidth(0.4)
    ax.add_collection(cells, autolim=False)
