"""The ranked differences between segments or models, as dots with intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_error_bars, draw_row_backdrop
from interplay.plots.core.panels import Panel, open_each
from interplay.results.contrasts import Contrasts


def plot_contrasts(
    contrasts: Contrasts,
    *,
    top: int = 15,
    caption: bool = True,
    figsize: FigureSize | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw the `top` differences, surest first. Those not told apart from 0 are grey."""
    rows, cut = captions.strongest(contrasts.rows, top, "surest differences")
    name = contrasts.info.naming.name
    labels = text.shorten((f"{name(row.feature)}: {contrasts.label(row)}" for row in rows), 44)[::-1]
    size, lower, upper = np.array([(row.size, row.lower, row.upper) for row in rows[::-1]]).T
    x = FeatureAxis.of_values(
        f"difference in shape ({contrasts.info.output_name})", [np.zeros(1), size, upper]
    )
    references = dict.fromkeys(text.shorten([row.reference])[0] for row in rows)
    words = captions.join(
        f"Root mean square gap between centred PD curves: each {text.shorten([name(contrasts.by)])[0]} against",
        f"{', '.join(references)}.",
        cut,
        "Bars: joint 95% intervals. Grey: within chance, or too small to matter.",
    )
    panel = Panel(x, FeatureAxis.of_levels("", labels, 48))
    [one] = open_each(
        [panel],
        FigureFrame([], [], words if caption else ""),
        (3.8, max(0.23 * len(rows), 0.8)),
        Canvas(ax, figsize),
    )
    y = np.arange(len(rows))
    colours = [style.group_palette()[0] if low > 0 else style.grey() for low in lower]
    draw_row_backdrop(one)
    draw_error_bars(one, y, lower, np.nan_to_num(upper, nan=x.limits[1]), colours, sideways=True)
    one.scatter(size, y, 28, colours, zorder=3, gid="sizes")
    return one
