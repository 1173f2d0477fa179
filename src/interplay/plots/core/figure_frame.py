"""Panels of a fixed shape, with colour bars to their right and a legend and a caption below.

Everything is measured in inches before it is drawn. That is faster than a layout engine, keeps cells
square, and lets a whole display fit inside the space of an Axes that the user supplies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

from interplay.plots.core import style, text
from interplay.plots.core.colours import ColourScale, LegendEntry

_EDGE = 0.14
_GAP = 0.18
_BAR_WIDTH = 0.13
_BAR_GAP = 0.28
_LONGEST_BAR = 2.3
_BARS_ALLOWANCE = 1.0
_LEGEND_HANDLE = 0.45
_TIGHT_LEGEND_HANDLE = 0.2
LEGEND_ROW = 0.19
_NARROWEST_FOOTER = 4.0


class PanelSize(NamedTuple):
    """The size of one panel, and the margins that its labels need, in inches."""

    width: float
    height: float
    left: float = 0.0
    top: float = 0.0


@dataclass(frozen=True)
class FigureFrame:
    """What surrounds the panels: colour bars, a legend and a caption. `lay_out` makes a panel per title."""

    scales: Sequence[ColourScale]
    legend: Sequence[LegendEntry]
    caption: str
    titles: Sequence[str] = ()

    def room(self, ax: Axes) -> tuple[float, float]:
        """The width and height that are left for one panel_size within the user's Axes."""
        width, height = slot_size(ax)
        spare = height - self._footer_height(width) - self._title_height(width - _BARS_ALLOWANCE)
        return max(width - _BARS_ALLOWANCE, width / 3), max(spare, height / 3)

    def lay_out(self, panel_size: PanelSize, ax: Axes | None) -> list[Axes]:
        """Draw the surroundings on a new figure, or within `ax`, and return the empty panels."""
        rows, columns = style.grid_shape(len(self.titles))
        title_width = (
            panel_size.width if ax is None else min(slot_size(ax)[0] - _BARS_ALLOWANCE, panel_size.width)
        )
        head = self._title_height(title_width) + panel_size.top
        step_x, step_y = panel_size.left + panel_size.width + _GAP, head + panel_size.height + _GAP
        height = rows * step_y - _GAP
        boxes = [
            Bbox.from_bounds(panel_size.left + column * step_x, (rows - 1 - row) * step_y, *panel_size[:2])
            for row, column in (divmod(place, columns) for place in range(len(self.titles)))
        ]
        panels = self.surround(boxes, columns * step_x - _GAP, height, ax)
        for panel, title in zip(panels, self.titles, strict=True):
            if title:
                wrapped = text.wrap(title, style.TITLE_SIZE, title_width)
                font = text.literal(title, style.TITLE_SIZE)
                panel.set_title(wrapped, y=1 + panel_size.top / panel_size.height, pad=5, **font)
        return panels

    def free_space(self, ax: Axes) -> tuple[float, float]:
        """The width and height within the user's Axes that `surround` leaves for the panels."""
        width, height = slot_size(ax)
        height -= self._footer_height(width)
        return width - _GAP - _ColourBars(self.scales, height / 2).width, height

    def surround(self, boxes: Sequence[Bbox], width: float, height: float, ax: Axes | None) -> list[Axes]:
        """An Axes for each box in an area of this size, with the bars beside it and the footer below."""
        whole = Bbox.union(boxes)
        bars, edge = _ColourBars(self.scales, whole.height), _EDGE if ax is None else 0
        with_bars = width + _GAP + bars.width
        footer_width = max(with_bars, _NARROWEST_FOOTER) if ax is None else slot_size(ax)[0]
        footer = self._footer_height(footer_width)
        page = _Page(max(with_bars, footer_width) + 2 * edge, height + footer + 2 * edge, ax)
        panels = [
            page.place(box.translated(edge, edge + footer), None if place else ax)
            for place, box in enumerate(boxes)
        ]
        bars.draw(page, edge + width + _GAP, edge + footer + whole.y1)
        first = boxes[0]
        corner = (-first.x0 / first.width, -(first.y0 + _GAP * 0.75) / first.height)
        self._draw_footer(panels[0], corner, footer_width)
        page.figure.sca(panels[0])
        return panels

    def _title_height(self, width: float) -> float:
        wrapped = [text.wrap(title, style.TITLE_SIZE, width) for title in self.titles if title]
        return max((text.height(title, style.TITLE_SIZE) + 0.08 for title in wrapped), default=0)

    def _footer_height(self, width: float) -> float:
        caption = text.height(text.wrap(self.caption, style.NOTE_SIZE, width), style.NOTE_SIZE)
        total = legend_grid(self.legend, width)[0] * LEGEND_ROW + caption
        return total + _GAP * 0.75 if total else 0

    def _draw_footer(self, ax: Axes, corner: tuple[float, float], width: float) -> None:
        """The legend, then the caption, downwards from a corner given in fractions of `ax`."""
        rows, columns = legend_grid(self.legend, width)
        if self.legend:
            draw_legend(ax, self.legend, "upper left", corner, columns)
        if self.caption:
            ax.annotate(
                text.wrap(self.caption, style.NOTE_SIZE, width),
                corner,
                xytext=(0, -rows * LEGEND_ROW * text.POINTS_PER_INCH),
                xycoords="axes fraction",
                textcoords="offset points",
                va="top",
                annotation_clip=False,
                gid="caption",
                **text.literal(self.caption, style.NOTE_SIZE, style.MUTED),
            )


def legend_width(legend: Sequence[LegendEntry], tight: bool = False) -> float:
    """The inches of one column of a legend."""
    handle = _TIGHT_LEGEND_HANDLE if tight else _LEGEND_HANDLE
    return max((text.width(label, style.NOTE_SIZE) + handle for _, label in legend), default=0)


def legend_grid(legend: Sequence[LegendEntry], width: float) -> tuple[int, int]:
    """The rows and columns of a legend that fits a width."""
    if not legend:
        return 0, 0
    columns = int(np.clip(width // legend_width(legend), 1, len(legend)))
    return ceil(len(legend) / columns), columns


def draw_legend(
    ax: Axes,
    legend: Sequence[LegendEntry],
    loc: Any,
    corner: tuple[float, float],
    columns: int,
    tight: bool = False,
) -> None:
    """A legend whose `loc` is at a corner given in fractions of `ax`. A `tight` one suits dots."""
    artist = Legend(
        ax,
        [handle for handle, _ in legend],
        [label for _, label in legend],
        loc=loc,
        bbox_to_anchor=corner,
        ncols=columns,
        frameon=False,
        fontsize=style.NOTE_SIZE,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.5,
        handlelength=0.6 if tight else 1.6,
        handletextpad=0.3 if tight else 0.6,
        columnspacing=0.9 if tight else 1.5,
    )
    for label in artist.get_texts():
        label.set(**text.literal(label.get_text(), style.NOTE_SIZE))
    ax.add_artist(artist).set_clip_on(False)


def slot_size(ax: Axes) -> tuple[float, float]:
    """The inches that the figure's layout grants an Axes."""
    return _inches(ax.get_position(original=True), ax)


def inner_size(ax: Axes) -> tuple[float, float]:
    """The inches of a panel that has been placed."""
    locator = ax.get_axes_locator()  # the user's Axes moves to its place only when it is drawn
    return _inches(locator(ax, None) if isinstance(locator, _Locator) else ax.get_position(), ax)


def _inches(box: Bbox, ax: Axes) -> tuple[float, float]:
    width, height = np.multiply(box.size, ax.figure.bbox.size) / ax.figure.dpi
    return round(width, 6), round(height, 6)


class _Page:
    """A rectangle in inches: a new figure, or centred in the place of the user's Axes."""

    def __init__(self, width: float, height: float, host: Axes | None) -> None:
        self.width, self.height, self.host = width, height, host
        self.figure = host.figure if host else style.new_figure(width, height)

    def place(self, box: Bbox, ax: Axes | None = None) -> Axes:
        ax = ax or self.figure.add_axes(self.to_figure(box).bounds)
        ax.set_axes_locator(_Locator(self, box))
        return ax

    def to_figure(self, box: Bbox) -> Bbox:
        slot = self.host.get_position(original=True) if self.host else Bbox.unit()
        size, pixels = np.array([self.width, self.height]), np.array(self.figure.bbox.size)
        per_inch = min(slot.size * pixels / size) / pixels
        return Bbox(slot.get_points().mean(axis=0) + (box.get_points() - size / 2) * per_inch)


@dataclass(frozen=True)
class _Locator:
    """Keeps an Axes on its part of the page when the figure is resized or laid out again."""

    page: _Page
    box: Bbox

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        return self.page.to_figure(self.box)

    def get_subplotspec(self) -> Any:
        # tight_layout asks for this.
        return self.page.host.get_subplotspec() if self.page.host else None


class _ColourBars:
    """A column of colour bars within a given height."""

    def __init__(self, scales: Sequence[ColourScale], height: float) -> None:
        self.scales = scales
        self.length = float(np.clip((height + _BAR_GAP) / max(len(scales), 1) - _BAR_GAP, 0.3, _LONGEST_BAR))
        for size in np.arange(style.TICK_SIZE + 0.5, style.SMALLEST_SIZE, -0.5).tolist():
            self.size = size
            self.labels = [text.wrap(scale.label, size, self.length + _BAR_GAP / 2) for scale in scales]
            if all(label.count("\n") < 2 and "…" not in label for label in self.labels):
                break
        ticks = [tick for scale in scales for tick in scale.ticks(self.length).values()]
        self.tick_width = max((text.width(tick, self.size - 0.5) for tick in ticks), default=0)
        label_width = max((text.height(label, self.size) for label in self.labels), default=0)
        self.width = _BAR_WIDTH + 0.12 + self.tick_width + label_width if scales else 0

    def draw(self, page: _Page, left: float, top: float) -> None:
        for place, (scale, label) in enumerate(zip(self.scales, self.labels, strict=True)):
            bottom = top - self.length - place * (self.length + _BAR_GAP)
            ax = page.place(Bbox.from_bounds(left, bottom, _BAR_WIDTH, self.length))
            ax.set_label("<colorbar>")
            scale.draw_bar(ax, self.length, label, self.size)
            ax.yaxis.set_label_coords(1 + (0.12 + self.tick_width) / _BAR_WIDTH, 0.5)
