"""How much of each feature's influence follows its trend, and how much lies around it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import as_dots, group_colours, group_legend
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_row_backdrop, draw_row_marks
from interplay.plots.core.panels import Panel, open_each
from interplay.results.trends import Trends


def plot_trends(
    trends: Trends,
    *,
    top: int | None = 20,
    caption: bool = True,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw the strength of each feature's trend and the spread around it, strongest trend first.

    The direction stands beside the name. Categories and groups have none.

    Parameters
    ----------
    top : how many features to draw; None for all.
    caption : whether to say below the figure what is shown.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each target.
    """
    info = trends.info
    strength, spread, direction = map(info.by_output, (trends.strength, trends.spread, trends.direction))
    ranked = np.argsort(-strength.mean(axis=1), kind="stable").tolist()
    places, cut = captions.strongest(ranked, len(ranked) if top is None else top, "strongest trends")
    places.reverse()  # rows count from the bottom
    names = text.shorten(info.naming.name(trends.features[place]) for place in places)
    values = np.stack([strength[places], spread[places]], axis=1)
    panels = []
    for target, label in enumerate(info.labels):
        ways = zip(names, direction[places, target], strict=True)
        y = FeatureAxis.of_levels(
            "", [name if way == "none" else f"{name} ({way})" for name, way in ways], 48
        )
        x = FeatureAxis.of_values(captions.influence_label(label), [np.zeros(1), values])
        panels.append(Panel(x, y))
    words = captions.join(
        "Strength: the standard deviation of the trend of a feature's Shapley values.",
        "Spread: their root mean square distance from it, which comes from interactions.",
        cut,
    )
    legend = as_dots(group_legend("", ["strength", "spread"], group_colours(2)))
    size = (2.6 if info.has_output_axis else 3.8, max(0.28 * len(places), 0.8))
    axes = open_each(
        panels, FigureFrame([], legend, words if caption else ""), size, Canvas(ax, figsize, columns)
    )
    for target, one in enumerate(axes):
        draw_row_backdrop(one)
        draw_row_marks(one, values[..., target], np.zeros((len(places), 2)), 0, group_colours(2), "dots")
    return style.drawn(axes)
