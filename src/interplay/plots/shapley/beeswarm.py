"""Every row's Shapley value, in a swarm for each feature."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from interplay.data.axis import Observed
from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import Colouring, ColourScale, as_dots, colour_by_column
from interplay.plots.core.feature_axis import FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame, draw_legend, inner_size
from interplay.plots.core.marks import density, draw_points, jitter_rng
from interplay.plots.core.panels import Panel, open_each
from interplay.plots.shapley import shared
from interplay.results.shapley import Shapley
from interplay.wording import MISSING

_INCHES_PER_ROW = 0.44
_LONGEST_LEVEL = 18
# Within a feature's row of height 1: (middle, half height) of the swarm, alone or above something else.
_WHOLE_LANE = (0.0, 0.36)
_UPPER_LANE = (0.14, 0.27)
_LOWER_LANE = (-0.3, 0.08)


def plot_beeswarm(
    shapley: Shapley,
    *,
    top: int | None = 12,
    palette: style.Palette = style.COLUMN,
    limits: Limits | None = None,
    caption: bool = True,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw the most important features first, then the sum of the rest. A swarm is as thick as it is dense.

    Numbers and dates are coloured by their rank. Levels are named beneath their swarm. Missing values
    are crosses.

    Parameters
    ----------
    top : how many features to draw; None for all.
    palette : the colours for numbers and dates, from low to high.
    limits : (low, high) of the influence, either of which may be None.
    caption : whether to say below the figure what is shown.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each target.

    Returns
    -------
    The Axes, or the Figure if there are several targets.
    """
    info = shapley.info
    places = shared.leading(info.by_output(shapley.importance().values).mean(axis=1), top)
    names = [shapley.features[place] for place in places]
    values, labels = shared.with_rest(shapley.by_target.values, places, [*map(info.naming.name, names)])
    observed = [*map(shapley.observed, names), *[None] * (len(labels) - len(names))]
    ranks = FeatureAxis.of_levels("", ["low", "median", "high"])
    colormap = style.as_colormap(palette, "palette")
    scale = ColourScale("feature value, by rank", colormap, Normalize(-0.1, 2.1), "neither", ranks)
    x, y = (
        FeatureAxis.of_values("", [values, np.zeros(1)], limits),
        FeatureAxis.of_levels("", labels[::-1], 34),
    )
    panels = [Panel(replace(x, name=captions.influence_label(label)), y) for label in info.labels]
    words = captions.join(
        shared.source([shapley]),
        "Grey: the sum of several features." if None in observed else "",
        shared.typical_error(shapley.std_error[:, places]),
    )
    cross = Line2D([], [], color=style.ink(), linestyle="", marker="x", markersize=4, markeredgewidth=0.8)
    frame = FigureFrame(
        [scale] if any(column and not column.has_levels for column in observed) else [],
        [(cross, MISSING)] if any(column and column.missing.any() for column in observed) else [],
        words if caption else "",
        hides_data=True,
    )
    axes = open_each(
        panels,
        frame,
        (3.4 if info.has_output_axis else 5.2, max(len(labels) * _INCHES_PER_ROW, 1.2)),
        Canvas(ax, figsize, columns),
    )
    inches, sizes = inner_size(axes[0])[0], np.abs(values).sum(axis=2).T
    looks = [_colours(column, size, scale, inches) for column, size in zip(observed, sizes, strict=True)]
    for target, one in enumerate(axes):
        one.axvline(0, color=style.grey(), linewidth=style.line_width(0.5), zorder=1)
        for row in range(1, len(labels)):
            one.axhline(row - 0.5, color=style.faint(), linewidth=style.line_width(0.5), zorder=0.5)
        for place, (column, look) in enumerate(zip(observed, looks, strict=True)):
            _draw_swarm(one, len(labels) - 1 - place, values[:, place, target], column, look)
    return style.drawn(axes)


def _colours(column: Observed | None, sizes: np.ndarray, scale: ColourScale, inches: float) -> Colouring:
    """The rows' colours, and a legend of the most influential levels, as many as fit on one line."""
    from scipy.stats import rankdata

    if column is None or column.missing.all():
        return Colouring(np.array(to_rgba(style.muted())))
    if not column.has_levels:
        ranks = rankdata(column.positions, nan_policy="omit")
        low, high = np.nanmin(ranks), np.nanmax(ranks)
        return Colouring(
            scale.colormap((ranks - low) / (high - low) if low < high else np.full(len(ranks), 0.5))
        )
    for count in range(style.MOST_GROUPS - 1, 0, -1):
        colouring = colour_by_column(replace(column, name=""), most_levels=count, weights=sizes)
        known = colouring.legend[:-1] if column.missing.any() else colouring.legend
        legend = as_dots(known, int(np.clip(6 * inches, 8, _LONGEST_LEVEL)))
        if sum(text.width(f"{label}MM", style.note_size()) for _, label in legend) <= inches:
            break
    return replace(colouring, legend=legend)


def _draw_swarm(
    ax: Axes, row: int, values: np.ndarray, column: Observed | None, colouring: Colouring
) -> None:
    colours, legend, groups = colouring.colours, colouring.legend, colouring.groups
    missing = column.missing if column else np.zeros(len(values), bool)
    lane = _UPPER_LANE if legend or missing.any() else _WHOLE_LANE
    if not missing.all():
        known = values[~missing]
        colours = np.broadcast_to(colours, (len(values), 4))[~missing]
        groups = None if groups is None else groups[~missing]
        draw_points(ax, known, row + _heights(ax, known, *lane), colours, 3 * len(values), groups=groups)
    if missing.any():
        # The lower lane holds the names of levels, if there are any; crosses then lie under the swarm.
        heights = row + _heights(ax, values[missing], *(lane if legend else _LOWER_LANE))
        ink = np.broadcast_to(to_rgba(style.ink()), (len(heights), 4))
        cross: dict[str, Any] = {"marker": "x", "linewidths": style.line_width(0.4), "zorder": 1.8}
        draw_points(ax, values[missing], heights, ink, 100, MISSING, **cross)
    if legend:
        place = {"bbox_to_anchor": (0.01, row - 0.47), "bbox_transform": ax.get_yaxis_transform()}
        tight = {"handlelength": 0.6, "handletextpad": 0.3, "columnspacing": 0.9, "ncols": len(legend)}
        own = ax.get_legend()
        ax.add_artist(draw_legend(ax, legend, 0, loc="lower left", **place, **tight)).set_in_layout(False)
        ax.legend_ = own


def _heights(ax: Axes, values: np.ndarray, middle: float, reach: float) -> np.ndarray:
    # The root keeps the tails visible beside a spike at 0.
    thickness = np.sqrt(np.interp(values, *density(values, None, ax.get_xlim())))
    return middle + reach * thickness * jitter_rng().uniform(-1, 1, len(values))
