"""The importance and interaction matrix as a heatmap."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from interplay.plots.core import style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import LegendEntry
from interplay.plots.core.feature_axis import FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_cells
from interplay.plots.core.panels import Panel, open_each
from interplay.plots.vivi import shared
from interplay.plots.vivi.shared import ViviScales
from interplay.results.interactions import Interactions
from interplay.results.vivi import Vivi

_MOST_ANNOTATED = 12
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
# The top right corner of a cell centred on 0, where y points down.
_CORNER = np.array([(0.5, -0.5), (0.5, -0.16), (0.16, -0.5)])


def heatmap(
    vivi: Vivi | Interactions,
    *,
    importance_palette: style.Palette = style.IMPORTANCE,
    interaction_palette: style.Palette = style.INTERACTION,
    importance_limits: Limits | None = None,
    interaction_limits: Limits | None = None,
    annotate: bool | None = None,
    border: bool = False,
    max_features: int | None = None,
    title: str | None = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw entry (i, j) at row i, column j: importance on the diagonal, interaction off it.

    Unknown entries are grey. If the whole diagonal is unknown, it stays blank and has no colour bar.

    Parameters
    ----------
    importance_palette, interaction_palette : a colormap or its name, one colour, or colours from low to high.
    importance_limits, interaction_limits : (low, high), either of which may be None
        By default the range of the values and 0. Values beyond take the end colour, and that end
        of the bar becomes a point.
    annotate : whether to print the values in the cells; by default, for up to 12 features, if they fit.
    border : whether to outline the diagonal.
    max_features : how many of the strongest features to show
        By default 100, or 40 for several targets, or what fits in `ax`. The caption tells of a cut.
    title : by default, the output that is explained.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes, or one per target.

    Returns
    -------
    The Axes, or the Figure if there are several targets.
    """
    vivi = vivi.as_vivi().reorder() if isinstance(vivi, Interactions) else vivi
    canvas = Canvas(ax, figsize, columns)
    vivi = shared.legible_part(vivi, max_features, canvas)
    scales = shared.fit_scales(
        vivi,
        vivi.values[~np.eye(len(vivi.features), dtype=bool)],
        (importance_palette, interaction_palette),
        (importance_limits, interaction_limits),
    )
    values, uncertain, unknown, confirmed = map(
        vivi.info.by_output,
        (vivi.values, shared.uncertain_cells(vivi), _unknown_cells(vivi), _confirmed_cells(vivi)),
    )
    count = len(values)
    names = FeatureAxis.of_levels("", [*map(vivi.info.naming.name, vivi.features)], text.LONGEST_NAME)
    panels = [Panel(names, names, "top", title=one) for one in shared.titles(vivi.info, title)]
    frame = FigureFrame(scales.in_use(vivi), _legend(vivi), vivi.caption, hides_data=True)
    side = float(np.clip(0.52 * count, 2.8, 4.0 if vivi.info.has_output_axis else 5.8))
    axes = open_each(panels, frame, (side, side), canvas)
    for output, one in enumerate(axes):
        _draw_cells(one, values[..., output], unknown[..., output], scales, border)
        _draw_marks(one, vivi.dependent, uncertain[..., output], text.POINTS_PER_INCH * side / count)
        outline = {
            "facecolor": "none",
            "edgecolor": style.ink(),
            "linewidth": min(16 / count, 1.2),
            "zorder": 3,
        }
        _draw_in_cells(one, confirmed[..., output], 0.92 * _SQUARE, gid="confirmed", **outline)
        if annotate or (annotate is None and count <= _MOST_ANNOTATED):
            _draw_numbers(one, values, output, scales, 0 if annotate else style.SMALLEST_SIZE)
    return style.drawn(axes)


def _unknown_cells(vivi: Vivi) -> np.ndarray:
    unknown = np.isnan(vivi.values)
    if not shared.has_importance(vivi):
        unknown[np.diag_indices(len(unknown))] = False
    return unknown


def _confirmed_cells(vivi: Vivi) -> np.ndarray:
    return np.zeros(vivi.values.shape, bool) if vivi.confirmed is None else vivi.confirmed


def _legend(vivi: Vivi) -> list[LegendEntry]:
    corner = Line2D([], [], ls="", marker=[(1, 1), (1, -1), (-1, 1), (1, 1)], color=style.caution(), mew=0)
    ring = Line2D([], [], ls="", marker="o", ms=4, mfc=style.paper(), mec=style.muted(), mew=0.7)
    legend = [
        (_confirmed_cells(vivi), Patch(facecolor="none", edgecolor=style.ink()), shared.CONFIRMED_LABEL),
        (vivi.dependent, corner, shared.DEPENDENT_LABEL),
        (shared.uncertain_cells(vivi), ring, shared.UNCERTAIN_LABEL),
        (_unknown_cells(vivi), Patch(facecolor=style.UNKNOWN), shared.UNKNOWN_LABEL),
    ]
    return [(handle, label) for cells, handle, label in legend if cells.any()]


def _draw_cells(ax: Axes, values: np.ndarray, unknown: np.ndarray, scales: ViviScales, border: bool) -> None:
    diagonal = np.eye(len(values), dtype=bool)
    _draw_in_cells(ax, unknown, _SQUARE, facecolor=style.UNKNOWN, linewidth=0, gid="unknown")
    draw_cells(ax, np.where(diagonal, values, np.nan), scales.importance, "importance")
    draw_cells(ax, np.where(diagonal, np.nan, values), scales.interaction, "interaction")
    if border:
        outline = {"facecolor": "none", "edgecolor": style.ink(), "linewidth": min(20 / len(values), 1)}
        _draw_in_cells(ax, diagonal, _SQUARE, zorder=3, clip_on=False, gid="border", **outline)
    ax.set(ylim=(len(values) - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0)


def _draw_in_cells(ax: Axes, cells: np.ndarray, shape: np.ndarray, **properties: Any) -> None:
    """Draw a polygon in each of the cells."""
    if cells.any():
        ax.add_collection(PolyCollection(list(np.argwhere(cells)[:, None, ::-1] + shape), **properties))


def _draw_marks(ax: Axes, dependent: np.ndarray, uncertain: np.ndarray, cell: float) -> None:
    # In small cells the corner grows to half the cell, or it would vanish.
    corner = _CORNER[0] + (_CORNER - _CORNER[0]) * np.clip(30 / cell, 0.6, 2.5)
    _draw_in_cells(ax, dependent, corner, facecolor=style.caution(), linewidth=0, gid="dependent")
    if uncertain.any():
        rows, columns = np.nonzero(uncertain)
        diameter = min(4, cell / 4)
        inset = 0.5 - min(1.3 * diameter / cell, 0.3)
        ring = {"facecolors": style.paper(), "edgecolors": style.muted(), "linewidths": diameter / 6}
        ax.scatter(columns - inset, rows + inset, diameter**2, gid="uncertain", **ring)  # type: ignore[arg-type]


def _draw_numbers(ax: Axes, all_values: np.ndarray, output: int, scales: ViviScales, smallest: float) -> None:
    values = all_values[..., output]
    diagonal = np.eye(len(values), dtype=bool)
    numbers = np.empty(values.shape, dtype=object)
    backgrounds = np.empty((*values.shape, 4))
    for scale, cells in zip(scales, (diagonal, ~diagonal), strict=True):
        numbers[cells] = text.numbers(
            values[cells], np.nanmax(abs(all_values[cells]), initial=0) / 2, digits=2
        )
        backgrounds[cells] = scale.colours(values[cells])
    text.draw_values(ax, np.where(np.isnan(values), "", numbers), backgrounds, smallest)
