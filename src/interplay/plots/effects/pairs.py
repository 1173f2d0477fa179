"""The pairs matrix: curves on the diagonal, surfaces above it and the data below."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.errors import check_choice
from interplay.notes import Topic
from interplay.plots.core import captions, marks, style
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import Colouring, ColourScale
from interplay.plots.core.feature_axis import AxisOptions, FeatureAxis, Limits, span_of
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.panels import Panel, PanelSide, open_together, repeat_for_targets
from interplay.plots.effects.curve_panels import CurveContent
from interplay.plots.effects.curves import CurveLayers
from interplay.plots.effects.surfaces import draw_tiles, fit_scale, tile_legend
from interplay.results.surfaces import Pairs


def plot_pairs(
    pairs: Pairs,
    *,
    palette: style.Palette | None = None,
    limits: Limits | str = "surfaces",
    max_levels: int = 30,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Figure:
    """Draw every feature against every other, all coloured by prediction on one scale.

    A column's feature is horizontal and a row's vertical. On the diagonal, height is the prediction.

    Parameters
    ----------
    palette : a colormap or its name, or colours from low to high.
    limits : of the colour scale: those of the "surfaces", "all" to cover the rows too, or (low, high).
    max_levels : how many of a feature's commonest levels to draw.
    caption : whether to say below the figure what it shows.
    log : True, False, or the features to put on a log axis; by default those that are skewed.
    figsize : (width, height) in inches, or only a width.
    columns : how many targets or models stand side by side.
    ax : one Axes, whose place the whole matrix takes.
    """
    info, names, curves = pairs.info, pairs.features, pairs.curves
    canvas, sides = Canvas(ax, figsize, columns), AxisOptions.of(info, max_levels, log, names)
    x_axes = [replace(sides.for_grids(curves[name].axis), longest_level=16) for name in names]
    scale = _scale(pairs, palette, limits)
    colouring = Colouring(scale.colours(curves.ice_rows.predictions[0])) if curves.ice_rows else None
    diagonal = {}
    for target, (name, x) in product(range(len(info.targets)), zip(names, x_axes, strict=True)):
        series = CurveLayers([curves], [""]).series(name, target)
        diagonal[name, target] = CurveContent(curves[name], target, x, series, colouring)
    heights = [values for content in diagonal.values() for values in content.values()]
    matrix = _panels(x_axes, FeatureAxis.of_values(info.output_name, heights))
    panels = repeat_for_targets(matrix, info.labels, canvas)
    frame = FigureFrame(
        [scale], tile_legend(list(pairs.surfaces.values())), _caption(pairs, x_axes) if caption else ""
    )
    side = float(np.clip(7.5 / len(names), 1.25, 2.2))
    axes = open_together(panels, frame, (side, side), canvas)

    rng = marks.jitter_rng()
    points = [axis.place_rows(pairs.data[name], rng) for name, axis in zip(names, x_axes, strict=True)]
    colours = scale.colours(pairs.predictions)
    for one, (target, panel) in zip(axes, product(range(len(info.targets)), matrix), strict=True):
        row, column = panel.cell
        if row == column:
            _draw_diagonal(one, panel, diagonal[names[row], target])
        elif row < column:
            draw_tiles(one, pairs.surfaces[names[column], names[row]], target, panel.x, panel.y, scale)
        else:
            dots: dict[str, Any] = {"s": np.clip(2500 / len(colours), 4, 12), "lw": 0, "rasterized": True}
            one.scatter(points[column], points[row], c=colours[:, target], gid="data", **dots)
            marks.draw_divider(one, panel.x)
            marks.draw_divider(one, panel.y, vertical=True)
    return style.figure_of(axes[0])


def _scale(pairs: Pairs, palette: style.Palette | None, limits: Any) -> ColourScale:
    surfaces, rows = list(pairs.surfaces.values()), [pairs.predictions]
    rows += [pairs.curves.ice_rows.predictions] if pairs.curves.ice_rows else []
    if isinstance(limits, str):
        check_choice("limits", limits, ("surfaces", "all"))
        limits = span_of(*rows, *(surface.means for surface in surfaces)) if limits == "all" else None
    return fit_scale(surfaces, pairs.surfaces.method, pairs.info, palette, limits, rows)


def _panels(x_axes: list[FeatureAxis], predictions: FeatureAxis) -> list[Panel]:
    """The panels, labelled round the outside. A diagonal panel there shows its own scale instead."""
    last, panels = len(x_axes) - 1, []
    x_sides: dict[int, PanelSide] = {0: "top", last: "bottom"}
    for row, column in product(range(len(x_axes)), repeat=2):
        y_side: PanelSide | None = "left" if column == 0 else "right" if column == last else None
        y = predictions if row == column else x_axes[row]
        panels.append(Panel(x_axes[column], y, x_sides.get(row), y_side, cell=(row, column)))
    return panels


def _draw_diagonal(ax: Axes, panel: Panel, content: CurveContent) -> None:
    marks.draw_backdrop(ax, panel.x)
    content.draw(ax)
    if panel.y_side is None:  # its own numbers, so that nobody reads it against the row's feature
        ax.tick_params(
            "y", labelleft=True, length=0, pad=-2, labelsize=style.note_size(), labelcolor=style.muted()
        )
        for label in ax.get_yticklabels():
            label.set_horizontalalignment("left")
        ax.yaxis.set_zorder(2)


def _caption(pairs: Pairs, x_axes: list[FeatureAxis]) -> str:
    n_lines = pairs.curves.ice_rows.numbers.size if pairs.curves.ice_rows else 0
    return captions.join(
        captions.source(pairs.surfaces.method, pairs.info),
        f"Diagonal: each feature alone, with the ICE curves of {n_lines:,} rows;",
        f"height is {pairs.info.output_name}, on one scale. Above: each pair.",
        f"Below: {len(pairs.predictions):,} rows, less any beyond the grids; discrete values are jittered.",
        *(str(note) for note in pairs.info.facts if note.topic is Topic.STRONGEST_CURVES),
        *captions.axis_notes(x_axes, pairs.info),
    )
