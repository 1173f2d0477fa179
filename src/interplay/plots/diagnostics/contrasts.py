"""The ranked differences between segments or models, as dots with intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style, text
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_row_rules
from interplay.plots.core.panels import Panel, open_each
from interplay.results.contrasts import Contrasts


def plot_contrasts(
    contrasts: Contrasts, *, top: int = 15, caption: bool = True, ax: Any = None
) -> Axes | Figure:
    """Draw the `top` differences, surest first. Those not told apart from 0 are grey."""
    rows, cut = captions.strongest(contrasts.rows, top, "surest differences")
    labels = text.shorten((f"{row.feature}: {contrasts.label(row)}" for row in rows), 44)[::-1]
    size, lower, upper = np.array([(row.size, row.lower, row.upper) for row in rows[::-1]]).T
    x = FeatureAxis.of_values(
        f"difference in shape ({contrasts.info.output_name})", [np.zeros(1), size, upper]
    )
    references = dict.fromkeys(text.shorten([row.reference])[0] for row in rows)
    words = captions.join(
        f"Root mean square gap between centred PD curves: each {text.shorten([contrasts.by])[0]} against",
        f"{', '.join(references)}.",
        cut,
        "Bars: joint 95% intervals. Grey: within chance, or too small to matter.",
    )
    panel = Panel((0, 0), x, FeatureAxis.of_levels("", labels), longest_level=48)
    [one] = open_each(
        [panel], FigureFrame([], [], words if caption else ""), (3.8, max(0.23 * len(rows), 0.8)), ax
    )
    y, colours = np.arange(len(rows)), [style.GROUPS[0] if low > 0 else style.DATA for low in lower]
    draw_row_rules(one, len(rows))
    one.axvline(0, color=style.MUTED, linewidth=0.8, zorder=1.5)
    one.hlines(y, lower, np.nan_to_num(upper, nan=x.limits[1]), colors=colours, linewidth=1.3, gid="bars")
    one.scatter(size, y, 28, colours, zorder=3, gid="sizes")
    return one
