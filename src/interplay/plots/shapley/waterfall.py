"""One row's way from the base to its prediction, feature by feature."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import dot_look
from interplay.plots.core.feature_axis import FeatureAxis, span_of
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_error_bars, draw_rules
from interplay.plots.core.panels import Panel, open_each
from interplay.plots.shapley import shared
from interplay.results.info import Z_95
from interplay.results.shapley import Shapley
from interplay.wording import MISSING, as_text

_INCHES_PER_ROW = 0.27
_BAR = 0.64
# The share of the scale's span that is added for the numbers beside the bars.
_NUMBER_ROOM = 0.24


def plot_waterfall(
    shapley: Shapley,
    row: int = 0,
    *,
    top: int | None = 10,
    caption: bool = True,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw a bar for each feature, largest first, each starting where the last one ended.

    Parameters
    ----------
    row : a position in `shapley.values`; negative ones count from the end.
    top : how many features to draw before the sum of the rest; None for all.
    caption : whether to say below the figure what is shown.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each target.

    Returns
    -------
    The Axes, or the Figure if there are several targets.
    """
    _check_row(row, len(shapley.rows))
    info = shapley.info
    values = shapley.by_target.values[row]
    base = info.by_output(np.broadcast_to(shapley.base, shapley.predictions.shape))[row]
    places = shared.leading(np.abs(values).mean(axis=1), top)
    names = text.shorten(info.naming.name(shapley.features[place]) for place in places)
    labels = [name + _value(shapley, place, row) for name, place in zip(names, places, strict=True)]
    [steps], labels = shared.with_rest(values[None], places, labels)
    reach = np.zeros_like(steps)  # errors of different features are not independent, so the rest has none
    reach[: len(places)] = Z_95 * shapley.by_target.std_error[row, places]
    totals = np.cumsum(np.vstack([base, steps]), axis=0)

    low, high = span_of(totals, totals[1:] - reach, totals[1:] + reach)
    x = FeatureAxis.of_values("", [np.array([low, high + _NUMBER_ROOM * (high - low)])])
    y = FeatureAxis.of_levels("", ["prediction", *labels[::-1], "base"], 52)
    panels = [Panel(replace(x, name=label), y) for label in info.labels]
    has_offset = np.ndim(shapley.base) > info.has_output_axis
    words = captions.join(
        shared.source([shapley], f"row {shapley.rows[row]}"),
        "Base: their mean prediction, with this row's offset."
        if has_offset
        else "Base: their mean prediction.",
        "Error bars: 95% intervals." if reach.any() else "",
    )
    size = (2.9 if info.has_output_axis else 4.4, len(y.levels) * _INCHES_PER_ROW)
    axes = open_each(
        panels, FigureFrame([], [], words if caption else ""), size, Canvas(ax, figsize, columns)
    )
    for target, one in enumerate(axes):
        _draw_steps(one, totals[:, target], steps[:, target], reach[:, target], np.abs(steps).max())
    return style.drawn(axes)


def _check_row(row: Any, count: int) -> None:
    if isinstance(row, bool) or not isinstance(row, Integral) or not -count <= int(row) < count:
        raise ValueError(
            f"row must be a position among the {count:,} explained rows, from 0 to {count - 1}, not {row!r}. "
            "For row i of the data, use shapley(rows=[i]).waterfall()."
        )


def _value(shapley: Shapley, place: int, row: int) -> str:
    """A row's value of a feature, such as " = 3.5"; nothing for a group."""
    column = shapley.observed(shapley.features[place])
    if column is None:
        return ""
    if column.missing[row]:
        return f" ({MISSING})"
    value = column.values[[row]]
    unit = f" {shapley.info.naming.units.get(column.name, '')}".rstrip()
    if column.kind == "numeric":
        return f" = {value[0]:{'.0f' if 1e4 <= abs(value[0]) < 1e12 else '.4g'}}{unit}"
    if value.dtype.kind == "m":
        return f" = {value.astype('timedelta64[us]')[0].item()}"
    return f" = {text.shorten(as_text(value), 20)[0]}{unit}"


def _draw_steps(ax: Axes, totals: np.ndarray, steps: np.ndarray, reach: np.ndarray, largest: float) -> None:
    """Draw the bars and their numbers. `totals` are the base, then the running total after each step."""
    rows = np.arange(len(steps), 0, -1)
    colours = style.as_colormap(style.SIGNED, "palette")(np.where(steps > 0, 0.85, 0.15))
    draw_rules(ax)
    ax.barh(rows, steps, _BAR, left=totals[:-1], color=colours, zorder=2, gid="step")
    below = np.append(rows, 0)
    ax.vlines(totals, below, below + 1, colors=style.muted(), linewidth=style.line_width(0.5), zorder=1)
    ax.plot(totals[[0, -1]], [len(steps) + 1, 0], gid="ends", **dot_look(style.ink(), size=0.9))
    draw_error_bars(ax, rows, totals[1:] - reach, totals[1:] + reach, style.ink(), sideways=True)
    first, last = text.numbers(totals[[0, -1]], largest or abs(totals[0]))
    numbers = [first, *text.numbers(steps, largest, sign="+"), last]
    rights = [totals[0], *np.maximum(totals[:-1], totals[1:] + reach), totals[-1]]
    for height, (right, number) in enumerate(zip(rights[::-1], numbers[::-1], strict=True)):
        font: dict[str, Any] = {"fontsize": style.note_size(), "va": "center_baseline"}
        ax.annotate(number, (right, height), (5, 0), textcoords="offset points", **font)
