"""A grid of x-y panels, each given the margins that its labels need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from interplay.plots.core import style, text
from interplay.plots.core.colours import ColourScale, LegendEntry
from interplay.plots.core.feature_axis import LONGEST_LEVEL, FeatureAxis, Limits, PanelSide, TickLabels
from interplay.plots.core.figure_frame import LEGEND_ROW, FigureFrame, draw_legend, legend_grid, legend_width

GridPosition = tuple[int, int]

_MOST_FACET_COLUMNS = 6
_SMALLEST_PANEL = 0.3
_SLIGHT_MARGIN = 0.25
_TITLE_PAD = 0.1
_BAR_ROW = 0.3
_BAR_HEIGHT = 0.07


@dataclass(frozen=True)
class Panel:
    """What labels one panel.

    Attributes
    ----------
    cell : its row and column.
    x_side, y_side : where each axis is labelled; None leaves that to a neighbour.
    legend, scale, heading : a legend and a colour bar of its own, above it, and the line that names them.
    """

    cell: GridPosition
    x: FeatureAxis
    y: FeatureAxis
    x_side: PanelSide | None = "bottom"
    y_side: PanelSide | None = "left"
    title: str = ""
    legend: Sequence[LegendEntry] = ()
    longest_level: int = LONGEST_LEVEL
    scale: ColourScale | None = None
    heading: str = ""


_FEATURE_AXES: WeakKeyDictionary[Axes, tuple[FeatureAxis, FeatureAxis]] = WeakKeyDictionary()


def feature_axes_of(ax: Axes) -> tuple[FeatureAxis, FeatureAxis] | None:
    """What the two sides of a panel mean; None for any other Axes, such as a colour bar."""
    return _FEATURE_AXES.get(ax)


def facet_cells(n_items: int, n_targets: int) -> list[list[GridPosition]]:
    """The cell of each target, then of each item. Several items and targets get a row for each target."""
    if n_items == 1 or n_targets == 1:
        columns = style.grid_shape(n_items * n_targets)[1]
        return [[divmod(target + item, columns) for item in range(n_items)] for target in range(n_targets)]
    places = [divmod(item, _MOST_FACET_COLUMNS) for item in range(n_items)]
    return [[(band * n_targets + target, column) for band, column in places] for target in range(n_targets)]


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
    count, panels = len(x_axes), []
    groups = [values] if share_y else [values[feature::count] for feature in range(count)]
    y_axes = [FeatureAxis.of_values("", list(chain(*group)), limits) for group in groups]
    for name, cells in zip(y_names, facet_cells(count, len(y_names)), strict=True):
        for feature, (cell, x) in enumerate(zip(cells, x_axes, strict=True)):
            y = replace(y_axes[0 if share_y else feature], name=name, has_strip=has_strip)
            is_labelled = cell[1] == 0 or not share_y or count == 1
            panels.append(Panel(cell, x, y, y_side="left" if is_labelled else None))
    return panels


def repeat_for_targets(panels: Sequence[Panel], titles: Sequence[str]) -> list[Panel]:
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
        for title, [(row, column)] in zip(titles, facet_cells(1, len(titles)), strict=True)
        for place, panel in enumerate(panels)
    ]


def open_each(panels: Sequence[Panel], frame: FigureFrame, size: tuple[float, float], ax: Any) -> list[Axes]:
    """Labelled, empty panels: on a new figure, or each complete within its own Axes from the user."""
    if ax is None:
        return open_together(panels, frame, size, None)
    return [
        open_together([replace(panel, cell=(0, 0), y_side="left")], frame, size, host)[0]
        for panel, host in zip(panels, style.given_axes(ax, len(panels)), strict=True)
    ]


def open_together(
    panels: Sequence[Panel], frame: FigureFrame, size: tuple[float, float], ax: Any, gap: float = 0.13
) -> list[Axes]:
    """Labelled, empty panels of about `size` inches: on a new figure, or all in the place of one Axes."""
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Axes, whose place the whole display takes, not {type(ax).__name__}.")
    heights, widths = np.zeros((2, 1 + max(max(panel.cell) for panel in panels)))
    for panel in panels:
        row, column = panel.cell
        widths[column] = max(widths[column], panel.x.length(size[0]))
        heights[row] = max(heights[row], panel.y.length(size[1]))
    grid = _PanelGrid(panels, np.trim_zeros(widths, "b"), np.trim_zeros(heights, "b"), gap)
    if ax is not None:
        for _ in range(3):  # the labels depend on the size, and the size on the labels
            grid = grid.fitted(*frame.free_space(ax))
    axes = frame.surround(grid.boxes(), grid.width, grid.height, ax)
    for labels, one in zip(grid.labels, axes, strict=True):
        labels.draw(one)
    return axes


class _PanelLabels:
    """A panel's labels, measured for its size."""

    def __init__(self, panel: Panel, width: float, height: float) -> None:
        self.panel, self.width, self.height = panel, width, height
        sides = ((panel.x, panel.x_side, width), (panel.y, panel.y_side, height))
        self.tick_labels = [
            TickLabels.fit(axis, side, length, panel.longest_level) for axis, side, length in sides if side
        ]
        self.title = text.wrap(panel.title, style.LABEL_SIZE, width)
        legend_rows, self.legend_columns = legend_grid(panel.legend, width)
        self.margins = dict.fromkeys(("left", "right", "bottom", "top"), 0.0)
        self.margins["right"] = max(legend_width(panel.legend) - width, 0)
        for ticks in self.tick_labels:
            ends = ("left", "right") if ticks.is_horizontal else ("bottom", "top")
            for side, reach in [(ticks.side, ticks.depth), *zip(ends, ticks.overhang, strict=True)]:
                self.margins[side] = max(self.margins[side], reach)
        self.legend_at = self.margins["top"] + 0.03
        self.bar_at = self.margins["top"] + legend_rows * LEGEND_ROW
        self.heading = text.wrap(panel.heading, style.NOTE_SIZE, width)
        self.heading_at = self.bar_at + (_BAR_ROW if panel.scale else 0)
        heading_height = text.height(self.heading, style.NOTE_SIZE) + 0.04 if self.heading else 0
        self.title_at = self.heading_at + heading_height
        title_pad = _TITLE_PAD if self.title else 0
        self.margins["top"] = self.title_at + text.height(self.title, style.LABEL_SIZE) + title_pad

    def draw(self, ax: Axes) -> None:
        panel = self.panel
        _FEATURE_AXES[ax] = panel.x, panel.y
        for axis, side in ((ax.xaxis, panel.x_side), (ax.yaxis, panel.y_side)):
            if side is None:
                axis.set_visible(False)
        for ticks in self.tick_labels:
            ticks.draw(ax)
        ax.set(xlim=panel.x.limits, ylim=panel.y.limits, facecolor=style.PAPER)
        ax.grid(False)
        ax.spines[:].set(color=style.RULE, linewidth=0.7)
        font = text.literal(self.title, style.LABEL_SIZE)
        # A fixed y also spares matplotlib a search for the title's place at every draw.
        ax.set_title(self.title, y=1 + self.title_at / self.height, pad=4, fontweight="normal", **font)
        if panel.legend:
            draw_legend(
                ax, panel.legend, "lower left", (0, 1 + self.legend_at / self.height), self.legend_columns
            )
        if panel.scale:
            bar = ax.inset_axes((0.1, 1 + (self.bar_at + 0.06) / self.height, 0.8, _BAR_HEIGHT / self.height))
            panel.scale.draw_bar(bar, 0.45 * self.width, "", style.NOTE_SIZE, "top")
        if self.heading:
            font = text.literal(self.heading, style.NOTE_SIZE, style.MUTED)
            at = 1 + (self.heading_at + 0.02) / self.height
            ax.text(0, at, self.heading, transform=ax.transAxes, va="bottom", gid="heading", **font)


class _PanelGrid:
    """Columns and rows of given inner sizes, spaced by the widest labels between them."""

    def __init__(self, panels: Sequence[Panel], widths: np.ndarray, heights: np.ndarray, gap: float) -> None:
        self.panels, self.widths, self.heights, self.gap = panels, widths, heights, gap
        self.labels = [_PanelLabels(panel, widths[panel.cell[1]], heights[panel.cell[0]]) for panel in panels]
        self.lefts, self.width = self._starts(widths, 1, "left", "right")
        self.tops, self.height = self._starts(heights, 0, "top", "bottom")

    def _starts(self, sizes: np.ndarray, along: int, before: str, after: str) -> tuple[np.ndarray, float]:
        leading, trailing = np.zeros((2, len(sizes)))
        for labels in self.labels:
            line = labels.panel.cell[along]
            leading[line] = max(leading[line], labels.margins[before])
            trailing[line] = max(trailing[line], labels.margins[after])
        # Ticks that poke out a little here and there would make the gaps uneven.
        for margins, inner in ((leading, slice(1, None)), (trailing, slice(None, -1))):
            slight = margins[inner] < _SLIGHT_MARGIN
            margins[inner][slight] = margins[inner][slight].max(initial=0)
        ends = np.cumsum(leading + sizes + trailing + self.gap) - self.gap
        return ends - trailing - sizes, float(ends[-1])

    def fitted(self, width: float, height: float) -> _PanelGrid:
        def scaled(sizes: np.ndarray, spare: float) -> np.ndarray:
            return np.maximum(sizes * (1 + spare / sizes.sum()), _SMALLEST_PANEL * (sizes > 0))

        widths, heights = scaled(self.widths, width - self.width), scaled(self.heights, height - self.height)
        return _PanelGrid(self.panels, widths, heights, self.gap)

    def boxes(self) -> list[Bbox]:
        bottoms = self.height - self.tops - self.heights
        return [
            Bbox.from_bounds(self.lefts[column], bottoms[row], self.widths[column], self.heights[row])
            for row, column in (panel.cell for panel in self.panels)
        ]
