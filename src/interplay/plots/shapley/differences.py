"""The rows on which two models differ most, and the features that cause it."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style, text
from interplay.plots.core.colours import ColourScale, as_dots, group_colours, group_legend
from interplay.plots.core.feature_axis import FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame, inner_size
from interplay.plots.core.marks import draw_row_rules
from interplay.plots.core.panels import Panel, open_together
from interplay.plots.shapley import shared
from interplay.results.compared import Differences

_INCHES_PER_ROW = 0.27
_WIDTH = 3.7


def plot_differences(
    differences: Differences,
    *,
    top: int | None = 6,
    palette: style.Palette = style.SIGNED,
    limits: Limits | None = None,
    caption: bool = True,
    ax: Any = None,
) -> Figure:
    """Draw each row's two predictions, widest gap first, beside a table that splits the gap among features.

    Parameters
    ----------
    top : how many features to draw before the sum of the rest; None for all.
    palette, limits : the colour scale of the table, by default centred on 0.
    caption : whether to say below the figure what is shown.
    ax : one Axes, whose place the whole display takes.
    """
    info, models = differences.info, text.shorten(differences.models)
    values, predictions = differences.by_target.values, differences.by_target.predictions
    places = shared.leading(np.abs(values).mean(axis=(0, 2)), top)
    parts, labels = shared.with_rest(values, places, [differences.features[j] for j in places])
    parts = np.concatenate([parts, differences.by_target.base[:, None]], axis=1)
    largest = float(np.abs(parts).max()) or 1.0
    label = f"{models[1]} \N{MINUS SIGN} {models[0]} ({info.output_name})"
    scale = ColourScale.fit(parts, label, palette, limits, span=(-largest, largest))

    rows = FeatureAxis.of_levels("row", [str(row) for row in differences.rows[::-1]])
    outputs, causes = (
        FeatureAxis.of_values("", [predictions]),
        FeatureAxis.of_levels("parts of the gap", [*labels, "base"]),
    )
    panels = []
    for target, output in enumerate(info.labels):
        panels.append(Panel((target, 0), replace(outputs, name=output), rows))
        panels.append(Panel((target, 1), causes, rows, y_side=None))
    words = captions.join(
        "The rows on which the models differ most. A cell is the difference in a feature's Shapley value,",
        "and base that in the mean prediction; a row's cells add up to its gap.",
        shared.typical_error(differences.std_error[:, places]),
    )
    frame = FigureFrame(
        [scale], as_dots(group_legend("", models, group_colours(2))), words if caption else ""
    )
    axes = open_together(panels, frame, (_WIDTH, max(len(parts) * _INCHES_PER_ROW, 0.6)), ax)
    for target in range(len(info.labels)):
        _draw_gaps(axes[2 * target], predictions[::-1, :, target])
        _draw_table(axes[2 * target + 1], parts[::-1, :, target], scale, largest)
    return style.figure_of(axes[0])


def _draw_gaps(ax: Axes, predictions: np.ndarray) -> None:
    rows = np.arange(len(predictions))
    draw_row_rules(ax, len(rows))
    ax.hlines(rows, predictions[:, 0], predictions[:, 1], colors=style.DATA, linewidth=2, zorder=1)
    for own, colour in zip(predictions.T, group_colours(2), strict=True):
        ax.plot(own, rows, "o", color=colour, markersize=5.5, gid="prediction")


def _draw_table(ax: Axes, parts: np.ndarray, scale: ColourScale, largest: float) -> None:
    """Coloured cells, with their numbers if those fit."""
    n_rows, n_columns = parts.shape
    edges = np.arange(n_columns + 1) - 0.5, np.arange(n_rows + 1) - 0.5
    ax.pcolormesh(*edges, parts, cmap=scale.colormap, norm=scale.norm, ec=style.PAPER, lw=0.5, gid="causes")
    numbers, (width, height) = shared.numbers(parts.ravel(), largest), inner_size(ax)
    widest = max(text.width(number, 1) for number in numbers)
    size = min(style.NOTE_SIZE, 0.92 * width / n_columns / widest, height / n_rows / text.line_height(1))
    if size < style.SMALLEST_SIZE:
        return
    fills = scale.colours(parts)
    for (row, column), number in zip(np.ndindex(parts.shape), numbers, strict=True):
        text.draw_on_fill(ax, column, row, number, size, fills[row, column])
