"""The look and the conventions that every plot shares.

- Figures come from pyplot, so notebooks show them. Nothing calls `show` or changes `rcParams`.
- Every plot accepts `ax`. One panel returns its Axes and several return their Figure (`drawn`), so
  `.figure.savefig(path)` always works, and needs no `bbox_inches`.
- Colours are named by their role, here.
- Names are the user's text, never markup: draw them with `literal`, after `shorten` (see `text`).
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil, sqrt
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_rgb
from matplotlib.figure import Figure

from interplay.errors import unknown

INK = "#22252a"
MUTED = "#666b73"
RULE = "#c9ccd1"
FAINT = "#eceef1"
DATA = "#b4bac3"
PAPER = "#ffffff"
UNKNOWN = "#c4c4c4"
CAUTION = "#e66100"
# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
GROUPS = ("#0072b2", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#f0e442", "#555555")

IMPORTANCE = LinearSegmentedColormap.from_list(
    "importance", ["#eaf6e6", "#b2dfae", "#62b975", "#1f8747", "#00491f"]
)
INTERACTION = LinearSegmentedColormap.from_list(
    "interaction", ["#f7f6fc", "#cfc8ee", "#9d8fd8", "#6a54b2", "#371f78"]
)
# Blue through yellow to red, with a middle dark enough for thin lines and small points on white.
PREDICTION = LinearSegmentedColormap.from_list(
    "prediction",
    ["#2c3a8f", "#3f73b7", "#72acd0", "#b3d2c6", "#f1dc8c", "#f8b062", "#ec7044", "#cf342b", "#940b28"],
)
SIGNED = mpl.colormaps["RdBu_r"]
COLUMN = mpl.colormaps["viridis"]

# Font sizes, in points.
TITLE_SIZE = 11.0
LABEL_SIZE = 10.0
TICK_SIZE = 8.5
NOTE_SIZE = 8.0
SMALLEST_SIZE = 5.0

Palette = str | Colormap | Sequence[Any]

_is_detached = ContextVar("is_detached", default=False)


@contextmanager
def detached() -> Iterator[None]:
    """Within this, new figures are unknown to pyplot: no window opens and no notebook shows them."""
    token = _is_detached.set(True)
    try:
        yield
    finally:
        _is_detached.reset(token)


def new_figure(width: float, height: float) -> Figure:
    make: Callable[..., Figure] = Figure if _is_detached.get() else plt.figure
    return make(figsize=(width, height), layout="none", facecolor=PAPER)


def as_colormap(palette: Palette, argument: str) -> Colormap:
    """A colormap from its name, from colours listed low to high, or from one colour to fade towards white."""
    if isinstance(palette, Colormap):
        return palette
    if isinstance(palette, str) and palette in mpl.colormaps:
        return mpl.colormaps[palette]
    if is_color_like(palette):
        colour: np.ndarray = np.array(to_rgb(palette))  # type: ignore[arg-type]
        return LinearSegmentedColormap.from_list(argument, [0.94 + 0.06 * colour, colour])
    if isinstance(palette, str):
        raise unknown(argument, palette, "a colormap or a colour", list(mpl.colormaps))
    if not np.iterable(palette) or len(palette) < 2 or not all(map(is_color_like, palette)):
        raise ValueError(f"{argument} must be a colormap, a colour or a list of colours, not {palette!r}.")
    return LinearSegmentedColormap.from_list(argument, list(palette))


def grid_shape(n_panels: int) -> tuple[int, int]:
    """Rows and columns: up to three panels in a row, more in a near square."""
    columns = n_panels if n_panels <= 3 else ceil(sqrt(n_panels))
    return ceil(n_panels / columns), columns


def given_axes(ax: Any, n_panels: int) -> list[Axes]:
    """The user's `ax` as a list with one Axes per panel."""
    axes = list(np.ravel(ax))
    if not all(isinstance(one, Axes) for one in axes):
        raise TypeError(f"ax must be a matplotlib Axes or a list of them, not {type(ax).__name__}.")
    if len(axes) != n_panels:
        raise ValueError(
            f"This plot has {n_panels} {'panels' if n_panels > 1 else 'panel'} but ax holds {len(axes)} Axes. "
            "Pass one Axes per panel, or pick one output with sel(target=...)."
        )
    return axes


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def drawn(axes: Sequence[Axes]) -> Axes | Figure:
    """What a plot returns: the Axes of a single panel, the Figure of several."""
    return axes[0] if len(axes) == 1 else figure_of(axes[0])
