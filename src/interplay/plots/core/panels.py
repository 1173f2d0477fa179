"""A grid of labelled panels, on a new figure or on the user's Axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, pairwise
from math import ceil, sqrt
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from interplay.plots.core import style, text
from interplay.plots.core.canvas import Canvas, new_figure, show_once
from interplay.plots.core.colours import ColourScale, LegendEntry
from interplay.plots.core.feature_axis import FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame, draw_bars_beside, draw_legend
from interplay.plots.core.ticks import set_ticks

GridPosition = tuple[int, int]
PanelSide = Literal["bottom", "top", "left", "right"]

_MOST_FACET_COLUMNS = 6
_LONGEST_NAME = 64
_PAGE_HEIGHT = 8.0  # inches


@dataclass(frozen=True)
class Panel:
    """What labels one panel.

    Attributes
    ----------
    x_side, y_side : where each axis is labelled; None leaves that to a neighbour.
    legend, scale, heading : a legend and a colour bar of its own, to its right, and their name.
    """

    x: FeatureAxis
    y: FeatureAxis
    x_side: PanelSide | None = "bottom"
    y_side: PanelSide | None = "left"
    title: str = ""
    legend: Sequence[LegendEntry] = ()
    scale: ColourScale | None = None
    heading: str = ""
    cell: GridPosition = (0, 0)  # its row and column, which `open_each` chooses itself


def _cells(n_panels: int, n_facets: int, canvas: Canvas, narrowest: float) -> list[GridPosition]:
    """The cell of each panel, facet by facet. Several facets of several panels get a row each."""
    count = n_panels // n_facets
    if count == 1 or n_facets == 1:
        columns = canvas.n_columns(n_panels if n_panels <= 3 else ceil(sqrt(n_panels)), narrowest)
        return [divmod(place, columns) for place in range(n_panels)]
    places = [divmod(place, canvas.n_columns(_MOST_FACET_COLUMNS, narrowest)) for place in range(count)]
    return [(band * n_facets + facet, column) for facet in range(n_facets) for band, column in places]


def feature_panels(
    x_axes: Sequence[FeatureAxis],
    y_names: Sequence[str],
    values: Sequence[Sequence[np.ndarray]],
    share_y: bool,
    limits: Limits | None,
    has_strip: bool,
) -> list[Panel]:
    """A panel for each facet, named in `y_names`, and within it for each feature.

    `values` are what each panel must hold. A feature's facets always share their vertical scale.
    """
    count = len(x_axes)
    groups = [values] if share_y else [values[feature::count] for feature in range(count)]
    y_axes = [FeatureAxis.of_values("", list(chain(*group)), limits) for group in groups]
    return [
        Panel(x, replace(y, name=name, has_strip=has_strip))
        for name in y_names
        for x, y in zip(x_axes, cycle(y_axes))
    ]


def repeat_for_targets(panels: Sequence[Panel], titles: Sequence[str], canvas: Canvas) -> list[Panel]:
    """A whole display once for each target, each under its title if there are several."""
    if len(titles) == 1:
        return list(panels)
    # An empty row and column lie between the displays.
    rows, columns = (np.max([panel.cell for panel in panels], axis=0) + 2).tolist()
    return [
        replace(
            panel,
            cell=(row * rows + panel.cell[0], column * columns + panel.cell[1]),
            title="" if place else title,
        )
        for title, (row, column) in zip(
            titles, _cells(len(titles), 1, canvas, 1.3 * columns * style.zoom()), strict=True
        )
        for place, panel in enumerate(panels)
    ]


def open_each(
    panels: Sequence[Panel], frame: FigureFrame, size: tuple[float, float], canvas: Canvas, n_facets: int = 1
) -> list[Axes]:
    """Labelled, empty panels, listed facet by facet: on a new figure, or one on each of the user's Axes."""
    if canvas.ax is None:
        placed: list[Panel] = []
        has_keys = any(panel.legend or panel.scale for panel in panels)
        narrowest = (0.7 * size[0] + (0.8 if has_keys else 0.2)) * style.zoom()
        for panel, cell in zip(panels, _cells(len(panels), n_facets, canvas, narrowest), strict=True):
            is_repeat = cell[1] > 0 and panel.y == placed[-1].y
            placed.append(replace(panel, cell=cell, y_side=None if is_repeat else panel.y_side))
        return open_together(placed, frame, size, canvas)
    axes = style.given_axes(canvas.ax, len(panels))
    # A vertical axis that repeats the one on its left needs no name, which would take room from the panels.
    are_repeats = [False] + [
        panel.y == before.y and ax.bbox.y0 == left.bbox.y0
        for (left, before), (ax, panel) in pairwise(zip(axes, panels, strict=True))
    ]
    panels = [
        replace(panel, y=replace(panel.y, name="")) if repeats else panel
        for panel, repeats in zip(panels, are_repeats, strict=True)
    ]
    _label(axes, panels, np.divide(axes[0].bbox.size, axes[0].figure.bbox.size) / 0.9)
    frame.draw_on_axes(axes)
    show_once(style.figure_of(axes[0]))
    return axes


def open_together(
    panels: Sequence[Panel], frame: FigureFrame, size: tuple[float, float], canvas: Canvas
) -> list[Axes]:
    """Labelled, empty panels of about `size` inches: on a new figure, or all in the place of one Axes."""
    ax = canvas.ax
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Axes, whose place the whole display takes, not {type(ax).__name__}.")
    if len(panels) == 1 and panels[0].legend:  # an Axes has one legend
        frame = replace(frame, legend=[*frame.legend, *panels[0].legend])
        panels = [replace(panels[0], legend=())]
    widths, width = _lengths(panels, 1, size[0])
    width += 0.9 * style.zoom() if frame.scales else 0
    # Panels keep about their shape at another width. Rows of names need their height whatever the width.
    is_list = panels[0].y.levels and not panels[0].x.levels and not panels[0].y.name
    tallest = np.clip(_PAGE_HEIGHT / _lengths(panels, 0, size[1])[1], 1, 1.6)
    stretch = 1 if is_list else np.clip(1 + ((canvas.width or width) - width) / widths.sum(), 0.6, tallest)
    heights, height = _lengths(panels, 0, size[1] * stretch)
    if ax is None:
        figure: Any = new_figure(canvas.width or width, canvas.height or height)
        grid = figure.add_gridspec(len(heights), len(widths), width_ratios=widths, height_ratios=heights)
    else:
        figure, (left, bottom, right, top) = ax.figure, ax.get_position().extents
        place = ax.get_subplotspec() or figure.add_gridspec(left=left, bottom=bottom, right=right, top=top)[0]
        grid = place.subgridspec(
            len(heights) + 1, len(widths), width_ratios=widths, height_ratios=[*heights, 0.01]
        )
        ax.set_axis_off()
    axes = [figure.add_subplot(grid[panel.cell]) for panel in panels]
    n_left = len({panel.cell[1] for panel in panels if panel.y_side})
    n_below = len({panel.cell[0] for panel in panels if panel.x_side})
    _label(axes, panels, 1 / np.maximum([n_left, n_below], 1))
    if ax is None:
        frame.draw_on_figure(axes, grows=canvas.height is None)
    else:
        frame.draw_bars(axes)
        footer = figure.add_subplot(grid[-1, :], label="<footer>", frame_on=False, xticks=[], yticks=[])
        replace(frame, scales=(), hides_data=True).draw_on_axes([footer])
    figure.sca(axes[0])
    show_once(style.figure_of(axes[0]))
    return axes


def open_blank(titles: Sequence[str], frame: FigureFrame, size: Any, canvas: Canvas) -> list[Axes]:
    """A panel without axes for each title, for a picture that places its own marks."""
    side = FeatureAxis.of_levels("", ())
    panels = [Panel(side, side, None, None, title) for title in titles]
    axes = open_each(panels, frame, np.divide(size, style.zoom()).tolist(), canvas)
    for one in axes:
        one.set_axis_off()
    return axes


def _lengths(panels: Sequence[Panel], along: int, usual: float) -> tuple[np.ndarray, float]:
    """The inches of each row (`along` is 0) or column (1), and a guess at their sum with the labels."""
    size, zoom = style.font_size("xtick.labelsize"), style.zoom()
    lengths, margins = np.full((2, 1 + max(panel.cell[along] for panel in panels)), 0.15 * zoom)
    for panel in panels:
        own, across, is_labelled = (
            (panel.x, panel.y, panel.y_side) if along else (panel.y, panel.x, panel.x_side)
        )
        line, margin = panel.cell[along], 0.7 * zoom if is_labelled else 0
        lengths[line] = max(lengths[line], usual * zoom, len(own.levels) * 0.8 * text.line_height(size))
        if is_labelled and (along or len(across.levels) > 4):
            margin += max(
                (
                    text.width(label, size) - 0.3 * zoom
                    for label in text.shorten(across.levels, across.longest_level)
                ),
                default=0,
            )
        if along and (panel.legend or panel.scale):
            margin += 0.8 * zoom
        margins[line] = max(margins[line], margin + (0.3 * zoom if panel.title and not along else 0))
    return lengths, float(lengths.sum() + margins.sum())


def _label(axes: Sequence[Axes], panels: Sequence[Panel], shares: np.ndarray) -> None:
    """Label the panels, each of which has these `shares` of the figure's width and height."""
    names = list(dict.fromkeys(side.name for panel in panels for side in (panel.x, panel.y)))
    short = dict(zip(names, text.shorten(names, _LONGEST_NAME), strict=True))
    for ax, panel in zip(axes, panels, strict=True):
        for set_scale, side in ((ax.set_xscale, panel.x), (ax.set_yscale, panel.y)):
            side.warp.apply(set_scale)
        _label_side(ax.xaxis, panel.x, panel.x_side, short[panel.x.name], shares[1])
        _label_side(ax.yaxis, panel.y, panel.y_side, short[panel.y.name], shares[0])
        # The limits count as data, so that matplotlib can find new ones for a log scale or for added marks.
        ax.margins(0)
        ax.update_datalim([*zip(panel.x.limits, panel.y.limits, strict=True), (panel.x.low, panel.y.low)])
        ax.set_xlim(panel.x.limits, auto=not panel.x.is_fixed)
        ax.set_ylim(panel.y.limits, auto=not panel.y.is_fixed)
        if panel.title:
            ax.set_title(panel.title, **text.literal(panel.title))
        text.keep_within(ax.title, ax.bbox)
        if panel.scale:
            draw_bars_beside(ax, [replace(panel.scale, label=panel.heading)], 0.2 if panel.legend else 0)
        if panel.legend:
            title, loc = ("", "lower left") if panel.scale else (panel.heading, "upper left")
            draw_legend(
                ax, panel.legend, title=title, loc=loc, bbox_to_anchor=(1.02, 0, 0, 1), handlelength=1.2
            )
    # A side without labels follows the one that stands for it, when the user changes either.
    pairs = list(zip(axes, panels, strict=True))
    for ax, panel in pairs:
        if not panel.x_side and (
            same := [one for one, other in pairs if other.x_side and other.x == panel.x]
        ):
            ax.sharex(same[0])
        if not panel.y_side and (
            same := [one for one, other in pairs if other.y_side and other.y == panel.y]
        ):
            ax.sharey(same[0])


def _label_side(axis: Any, side: FeatureAxis, where: PanelSide | None, name: str, share: float) -> None:
    if where is None:
        axis.set_tick_params(which="both", tick1On=False, label1On=False)
        axis.offsetText.set_visible(False)
    else:
        if where in ("top", "right"):
            axis.set_ticks_position(where)
            axis.set_label_position(where)
        axis.set_label_text(name, **text.literal(name))
        text.keep_within(axis.label, axis.axes.bbox)
    set_ticks(axis, side, share)

    def restore_ticks(_: Axes) -> None:
        if axis.isDefault_majloc:  # a new scale brings its own, which would not name the missing slot
            set_ticks(axis, side, share)

    axis.axes.callbacks.connect(f"{axis.axis_name}lim_changed", restore_ticks)
