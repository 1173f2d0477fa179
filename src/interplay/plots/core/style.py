"""The look and the conventions that every plot shares.

- Figures come from pyplot, so notebooks show them. Nothing calls `show` or changes `rcParams`.
- Every plot accepts `ax`. One panel returns its Axes and several return their Figure (`drawn`), so
  `.figure.savefig(path)` always works, and needs no `bbox_inches`.
- Colours are named by their role, here. They, fonts and line widths follow `rcParams`.
- Names are the user's text, never markup: draw them with `literal`, after `shorten` (see `text`).
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from interplay.errors import unknown

UNKNOWN = "#c4c4c4"
# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_GROUPS = ("#0072b2", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#f0e442", "#555555")

IMPORTANCE = LinearSegmentedColormap.from_list(
    "importance", ["#eaf6e6", "#b2dfae", "#62b975", "#1f8747", "#00491f"]
)
INTERACTION = LinearSegmentedColormap.from_list(
    "interaction", ["#f7f6fc", "#cfc8ee", "#9d8fd8", "#6a54b2", "#371f78"]
)
# Blue through red to yellow, ever lighter so that it reads in grey, and ending dark enough for thin lines.
PREDICTION = LinearSegmentedColormap.from_list("prediction", mpl.colormaps["plasma"](np.linspace(0.05, 0.9)))
SIGNED = mpl.colormaps["RdBu_r"]
COLUMN = mpl.colormaps["viridis"]

# Groups differ in these as well as in colour, so that they can be told apart in grey.
_MARKERS = "os^Dv<>p"
_LINESTYLES = ("-", (0, (3, 1.2)), (0, (1, 1)), (0, (4, 1, 1, 1)))

MOST_GROUPS = len(_GROUPS)
SMALLEST_SIZE = 5.0  # points

Palette = str | Colormap | Sequence[Any]

_is_detached = ContextVar("is_detached", default=False)


def _tint(share: float) -> tuple[float, float, float]:
    """A colour between that of the panels (0) and that of text (1)."""
    back = mpl.rcParams["axes.facecolor"]
    ends = np.array([to_rgb("white" if back == "none" else back), to_rgb(mpl.rcParams["text.color"])])
    return tuple(np.dot([1 - share, share], ends).clip(0, 1).tolist())


paper = partial(_tint, 0.0)
faint = partial(_tint, 0.09)
grey = partial(_tint, 0.3)
muted = partial(_tint, 0.6)
ink = partial(_tint, 1.0)


def group_palette() -> Sequence[Any]:
    """The colours of the style's cycle, unless that is matplotlib's default."""
    cycle = mpl.rcParams["axes.prop_cycle"]
    return (
        _GROUPS if cycle == mpl.rcParamsDefault["axes.prop_cycle"] else cycle.by_key().get("color", _GROUPS)
    )


def marker(group: int) -> str:
    return _MARKERS[group % len(_MARKERS)]


def linestyle(group: int) -> Any:
    return _LINESTYLES[group % len(_LINESTYLES)]


def lightness(colour: Any) -> float:
    return float(np.dot(to_rgb(colour), (0.299, 0.587, 0.114)))


def accent(colour: Any) -> Any:
    """The colour, or its grey if the style has only greys."""
    is_grey = all(len(set(to_rgb(one))) == 1 for one in group_palette())
    return (lightness(colour),) * 3 if is_grey else colour


caution = partial(accent, "#e66100")


def font_size(setting: Any = "font.size") -> float:
    return FontProperties(size=mpl.rcParams[setting]).get_size_in_points()


def note_size(setting: str = "font.size") -> float:
    """The size of captions, legends and values: that of the setting, or less if it is the usual size."""
    size = font_size(setting)
    return max(0.8 * size, min(size, 7)) if size == font_size() else size


def zoom() -> float:
    """How much larger than usual the type is. Figures grow with it."""
    return font_size() / 10


def line_width(share: float) -> float:
    return share * mpl.rcParams["lines.linewidth"]


@contextmanager
def detached() -> Iterator[None]:
    """Within this, new figures are unknown to pyplot: no window opens and no notebook shows them."""
    token = _is_detached.set(True)
    try:
        yield
    finally:
        _is_detached.reset(token)


is_detached = _is_detached.get


def _in_style(usual: Colormap) -> Colormap:
    """One of our colormaps, or the style's own in its place. Those of strengths start near the paper's colour."""
    colormap = usual
    if mpl.rcParams["image.cmap"] != mpl.rcParamsDefault["image.cmap"]:
        # Without its ends, one of which may be the colour of the paper.
        colormap = LinearSegmentedColormap.from_list(usual.name, plt.get_cmap()(np.linspace(0.1, 0.85)))
    low, high = (abs(lightness(colormap(end)) - lightness(paper())) for end in (0.0, 1.0))
    return colormap.reversed() if low > high and (usual is IMPORTANCE or usual is INTERACTION) else colormap


def as_colormap(palette: Palette, argument: str) -> Colormap:
    """A colormap from its name, from colours listed low to high, or from one colour to fade towards white."""
    if any(palette is one for one in (IMPORTANCE, INTERACTION, PREDICTION, SIGNED, COLUMN)):
        return _in_style(palette)  # type: ignore[arg-type]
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
