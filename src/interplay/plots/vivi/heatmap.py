"""The importance and interaction matrix as a heatmap."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from interplay.plots.core import style, text
from interplay.plots.core.colours import LegendEntry
from interplay.plots.core.feature_axis import Limits
from interplay.plots.core.figure_frame import FigureFrame, PanelSize
from interplay.plots.vivi import shared
from interplay.plots.vivi.shared import ViviScales
from interplay.results.vivi import Vivi

_MOST_ANNOTATED = 12
_MOST_VECTOR_ROWS = 40
_LABEL_PAD = 0.07
# The top right corner of a cell centred on 0, where y points down.
_CORNER = np.array([(0.5, -0.5), (0.5, -0.16), (0.16, -0.5)])


class _FeatureLabels(NamedTuple):
    labels: list[str]
    size: float
    upright: bool


def heatmap(
    vivi: Vivi,
    *,
    importance_palette: style.Palette = style.IMPORTANCE,
    interaction_palette: style.Palette = style.INTERACTION,
    importance_limits: Limits | None = None,
    interaction_limits: Limits | None = None,
    annotate: bool | None = None,
    border: bool = False,
    max_features: int | None = None,
    title: str | None = None,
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
    ax : an Axes, or one per target. The labels, bars and caption all fit within its place.

    Returns
    -------
    The Axes, or the Figure if there are several targets.
    """
    hosts = shared.host_axes(vivi, ax)
    vivi = shared.legible_part(vivi, max_features, hosts)
    scales = shared.fit_scales(
        vivi,
        vivi.values[~np.eye(len(vivi.features), dtype=bool)],
        (importance_palette, interaction_palette),
        (importance_limits, interaction_limits),
    )
    values, uncertain, unknown = map(
        vivi.info.by_output, (vivi.values, shared.uncertain_cells(vivi), _unknown_cells(vivi))
    )
    whole = FigureFrame(scales.in_use(vivi), _legend(vivi), vivi.caption, shared.titles(vivi.info, title))
    panels = []
    for frame, host, outputs in shared.facets(whole, hosts):
        panel_size, names = _measure(vivi, frame.room(host) if host else None)
        cell = text.POINTS_PER_INCH * panel_size.width / len(values)
        for output, panel in zip(outputs, frame.lay_out(panel_size, host), strict=True):
            _draw_cells(panel, values[..., output], unknown[..., output], scales, cell, border)
            _draw_marks(panel, vivi.dependent, uncertain[..., output], cell)
            if annotate or (annotate is None and len(values) <= _MOST_ANNOTATED):
                _draw_numbers(panel, values, output, scales, cell, only_if_legible=not annotate)
            _draw_names(panel, names)
            panels.append(panel)
    return style.drawn(panels)


def _unknown_cells(vivi: Vivi) -> np.ndarray:
    unknown = np.isnan(vivi.values)
    if not shared.has_importance(vivi):
        unknown[np.diag_indices(len(unknown))] = False
    return unknown


def _legend(vivi: Vivi) -> list[LegendEntry]:
    corner = Line2D([], [], ls="", marker=[(1, 1), (1, -1), (-1, 1), (1, 1)], color=style.CAUTION, mew=0)
    ring = Line2D([], [], ls="", marker="o", ms=4, mfc=style.PAPER, mec=style.MUTED, mew=0.7)
    legend = [
        (vivi.dependent, corner, shared.DEPENDENT_LABEL),
        (shared.uncertain_cells(vivi), ring, shared.UNCERTAIN_LABEL),
        (_unknown_cells(vivi), Patch(facecolor=style.UNKNOWN), shared.UNKNOWN_LABEL),
    ]
    return [(handle, label) for cells, handle, label in legend if cells.any()]


def _measure(vivi: Vivi, room: tuple[float, float] | None) -> tuple[PanelSize, _FeatureLabels]:
    """The natural size of the grid and its names, or the largest that fits the room."""
    count = len(vivi.features)
    if room is None:
        side = max(float(np.clip(0.52 * count, 2.8, 4.0 if vivi.info.has_output_axis else 5.8)), 0.11 * count)
        return _panel_size(side, text.shorten(vivi.features), style.LABEL_SIZE)
    size = float(np.clip(3.2 * min(room), style.SMALLEST_SIZE + 1, style.LABEL_SIZE))
    side = min(room)
    while True:
        letters = int(0.55 * side / text.width("n", _name_size(side / count, size)))
        labels = text.shorten(vivi.features, min(max(letters, 8), text.LONGEST_NAME))
        panel_size, names = _panel_size(side, labels, size)
        if (panel_size.left + side <= room[0] and panel_size.top + side <= room[1]) or side < min(room) / 3:
            return panel_size, names
        side *= 0.97


def _name_size(cell: float, largest: float) -> float:
    return min(largest, cell / text.line_height(1))


def _panel_size(side: float, labels: list[str], largest_size: float) -> tuple[PanelSize, _FeatureLabels]:
    cell = side / len(labels)
    size = _name_size(cell, largest_size)
    widest = max(text.width(label, size) for label in labels)
    upright = widest + 0.03 <= cell
    top = text.line_height(size) if upright else widest
    return PanelSize(side, side, widest + _LABEL_PAD, top + _LABEL_PAD), _FeatureLabels(labels, size, upright)


def _draw_cells(
    ax: Axes, values: np.ndarray, unknown: np.ndarray, scales: ViviScales, cell: float, border: bool
) -> None:
    count = len(values)
    edges, diagonal = np.arange(count + 1) - 0.5, np.eye(count, dtype=bool)
    for name, scale, hidden in zip(ViviScales._fields, scales, (~diagonal, diagonal), strict=True):
        ax.pcolormesh(
            edges,
            edges,
            np.ma.masked_where(hidden | np.isnan(values), values),
            cmap=scale.colormap.with_extremes(bad="none"),
            norm=scale.norm,
            rasterized=count > _MOST_VECTOR_ROWS,
            gid=name,
        )
    square = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    _draw_in_cells(ax, unknown, square, facecolor=style.UNKNOWN, linewidth=0, gid="unknown")
    across = np.array([[(edges[0], edge), (edges[-1], edge)] for edge in edges])
    seams = [*across, *across[..., ::-1]]
    ax.add_collection(LineCollection(seams, colors=style.PAPER, linewidths=min(cell / 25, 1.5), zorder=2))
    if border:
        outline = {"facecolor": "none", "edgecolor": style.INK, "linewidth": min(cell / 15, 1)}
        _draw_in_cells(ax, diagonal, square, zorder=3, clip_on=False, gid="border", **outline)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]), frame_on=False)
    ax.grid(False)


def _draw_in_cells(ax: Axes, cells: np.ndarray, shape: np.ndarray, **properties: Any) -> None:
    """Draw a polygon in each of the cells."""
    if cells.any():
        ax.add_collection(PolyCollection(list(np.argwhere(cells)[:, None, ::-1] + shape), **properties))


def _draw_marks(ax: Axes, dependent: np.ndarray, uncertain: np.ndarray, cell: float) -> None:
    # In small cells the corner grows to half the cell, or it would vanish.
    corner = _CORNER[0] + (_CORNER - _CORNER[0]) * np.clip(30 / cell, 0.6, 2.5)
    _draw_in_cells(ax, dependent, corner, facecolor=style.CAUTION, linewidth=0, gid="dependent")
    if uncertain.any():
        rows, columns = np.nonzero(uncertain)
        diameter = min(4, cell / 4)
        inset = 0.5 - min(1.3 * diameter / cell, 0.3)
        ring = {"facecolors": style.PAPER, "edgecolors": style.MUTED, "linewidths": diameter / 6}
        ax.scatter(columns - inset, rows + inset, diameter**2, gid="uncertain", **ring)  # type: ignore[arg-type]


def _draw_numbers(
    ax: Axes, all_values: np.ndarray, output: int, scales: ViviScales, cell: float, only_if_legible: bool
) -> None:
    values = all_values[..., output]
    diagonal = np.eye(len(values), dtype=bool)
    numbers = np.empty(values.shape, dtype=object)
    backgrounds = np.empty((*values.shape, 4))
    for scale, cells in zip(scales, (diagonal, ~diagonal), strict=True):
        numbers[cells] = _rounded(values[cells], largest=np.nanmax(abs(all_values[cells]), initial=0) or 1)
        backgrounds[cells] = scale.colours(values[cells])
    widest = text.POINTS_PER_INCH * text.width(max(numbers.flat, key=len) or "0", 1)
    size = min(style.TICK_SIZE, 0.85 * cell / widest, cell / 3.5)
    if only_if_legible and size < style.SMALLEST_SIZE + 0.5:
        return
    for row, column in np.argwhere(~np.isnan(values)):
        text.draw_on_fill(ax, column, row, numbers[row, column], size, backgrounds[row, column])


def _rounded(values: np.ndarray, largest: float) -> list[str]:
    """Numbers with one count of decimals, which gives the largest at least two digits."""
    decimals = max(0, 1 - int(np.floor(np.log10(largest / 2))))
    form = f"z,.{decimals}f" if 1e-4 <= largest < 1e6 else ".2g"
    return ["" if np.isnan(value) else "0" if value == 0 else format(value, form) for value in values]


def _draw_names(ax: Axes, names: _FeatureLabels) -> None:
    places, font = range(len(names.labels)), text.literal("".join(names.labels), names.size)
    ax.tick_params(which="both", length=0, pad=3, labeltop=True, labelbottom=False, labelleft=True)
    ax.set_xticks(places, names.labels, rotation=0 if names.upright else 90, **font)
    ax.set_yticks(places, names.labels, **font)
