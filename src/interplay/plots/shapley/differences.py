"""The rows on which two models differ most, and the features that cause it."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import ColourScale, as_dots, dot_look, group_colours, group_legend
from interplay.plots.core.feature_axis import FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_cells, draw_error_bars, draw_rules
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
    figsize: FigureSize | None = None,
    ax: Any = None,
) -> Figure:
    """Draw each row's two predictions, widest gap first, beside a table that splits the gap among features.

    Parameters
    ----------
    top : how many features to draw before the sum of the rest; None for all.
    palette, limits : the colour scale of the table, by default centred on 0.
    caption : whether to say below the figure what is shown.
    figsize : (width, height) in inches, or only a width.
    ax : one Axes, whose place the whole display takes.
    """
    info, models = differences.info, text.shorten(differences.models)
    values, predictions = differences.by_target.values, differences.by_target.predictions
    places = shared.leading(np.abs(values).mean(axis=(0, 2)), top)
    parts, labels = shared.with_rest(
        values, places, [info.naming.name(differences.features[j]) for j in places]
    )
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
        panels.append(Panel(replace(outputs, name=output), rows, cell=(target, 0)))
        panels.append(Panel(causes, rows, y_side=None, cell=(target, 1)))
    words = captions.join(
        "The rows on which the models differ most. A cell is the difference in a feature's Shapley value,",
        "and base that in the mean prediction; a row's cells add up to its gap.",
        shared.typical_error(differences.std_error[:, places]),
    )
    frame = FigureFrame(
        [scale], as_dots(group_legend("", models, group_colours(2))), words if caption else ""
    )
    axes = open_together(panels, frame, (_WIDTH, max(len(parts) * _INCHES_PER_ROW, 0.6)), Canvas(ax, figsize))
    for target in range(len(info.labels)):
        _draw_gaps(axes[2 * target], predictions[::-1, :, target])
        table, cells = axes[2 * target + 1], parts[::-1, :, target]
        draw_cells(table, cells, scale, "causes")
        text.draw_values(table, text.numbers(cells, largest, sign="+"), scale.colours(cells))
    return style.figure_of(axes[0])


def _draw_gaps(ax: Axes, predictions: np.ndarray) -> None:
    rows = np.arange(len(predictions))
    draw_rules(ax)
    draw_error_bars(
        ax, rows, predictions.min(axis=1), predictions.max(axis=1), style.grey(), sideways=True, weight=1.3
    )
    for model, colour in enumerate(group_colours(2)):
        ax.plot(predictions[:, model], rows, zorder=4, gid="prediction", **dot_look(colour, model, 0.9))
