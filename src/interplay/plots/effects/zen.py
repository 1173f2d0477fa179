"""The zen plot: surfaces in a zigzag, where neighbours share an axis."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product, takewhile
from math import sqrt
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mpl_toolkits.axes_grid1.inset_locator import BboxConnectorPatch

from interplay.errors import check_count
from interplay.plots.core import captions, style
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.feature_axis import AxisOptions, Limits
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.panels import GridPosition, Panel, open_together, repeat_for_targets
from interplay.plots.effects.surfaces import draw_tiles, fit_scale, tile_legend
from interplay.results.surfaces import Zen

_PAGE_ASPECT = 8.5 / 11


def plot_zen(
    zen: Zen,
    *,
    palette: style.Palette | None = None,
    limits: Limits | None = None,
    distribution: bool = True,
    max_levels: int = 30,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Figure:
    """Draw the surfaces along each path, from the top left.

    A grey band joins two panels that share an axis, which is labelled once, on the band.
    The band breaks where a path ends, and the next path starts its own zigzag, in reading order.

    Parameters
    ----------
    palette : a colormap or its name, or colours from low to high.
    limits : (low, high) of the colour scale, either of which may be None.
    distribution, caption : whether to draw these.
    max_levels : how many of a feature's commonest levels to draw.
    log : True, False, or the features to put on a log axis; by default those that are skewed.
    figsize : (width, height) in inches, or only a width.
    columns : how many targets or models stand side by side.
    ax : one Axes, whose place the whole display takes.
    """
    info, surfaces = zen.info, list(zen.surfaces.values())
    canvas = Canvas(ax, figsize, columns)
    sides = AxisOptions.of(info, max_levels, log, {name for path in zen.paths for name in path})
    feature_axes = {
        axis.name: replace(sides.for_grids(axis), has_strip=distribution, longest_level=16)
        for surface in surfaces
        for axis in surface.axes
    }
    steps, links = zen_steps(zen.paths)
    # Of two linked panels, the one to the right labels y, and the one above labels x.
    no_y = {min(link) for link in links if link[0][0] == link[1][0]}
    no_x = {max(link) for link in links if link[0][1] == link[1][1]}
    panels = [
        Panel(
            feature_axes[x],
            feature_axes[y],
            None if cell in no_x else "bottom",
            None if cell in no_y else "left",
            cell=cell,
        )
        for cell, (x, y) in steps.items()
    ]
    scale = fit_scale(surfaces, zen.surfaces.method, info, palette, limits)
    words = captions.join(
        captions.source(zen.surfaces.method, info),
        "Panels joined by a band share the axis on it." if links else "",
        "Panels with no band between them share no axis." if len(zen.paths) > 1 else "",
        "Grey bars: the data." if distribution else "",
        *captions.axis_notes(feature_axes.values(), info),
    )
    frame = FigureFrame([scale], tile_legend(surfaces), words if caption else "")
    axes = open_together(repeat_for_targets(panels, info.labels, canvas), frame, (1.8, 1.8), canvas)

    placed = dict(zip(product(range(len(info.targets)), steps), axes, strict=True))
    for (target, cell), one in placed.items():
        surface, (x, y) = zen.surfaces[steps[cell]], (feature_axes[name] for name in steps[cell])
        draw_tiles(one, surface, target, x, y, scale)
    for target, (cell, other) in product(range(len(info.targets)), links):
        _draw_link(placed[target, cell], placed[target, other], sideways=cell[0] == other[0])
    return style.figure_of(axes[0])


def zen_steps(
    paths: tuple[tuple[str, ...], ...],
) -> tuple[dict[GridPosition, tuple[str, str]], list[tuple[GridPosition, GridPosition]]]:
    """The horizontal and vertical feature in each cell, and the cells that share an axis."""
    steps, links = {}, list[tuple[GridPosition, GridPosition]]()
    for path, cells in zip(paths, zigzags([len(path) - 1 for path in paths]), strict=True):
        for place, (cell, pair) in enumerate(zip(cells, pairwise(path), strict=True)):
            steps[cell] = pair[::-1] if place % 2 else pair
        links += pairwise(cells)
    return steps, links


def _draw_link(one: Axes, other: Axes, sideways: bool) -> None:
    corners = (2, 2, 3, 3) if sideways else (1, 1, 2, 2)  # the left sides, or the tops
    look = {"facecolor": style.faint(), "linewidth": 0, "zorder": -1, "in_layout": False}
    one.figure.add_artist(BboxConnectorPatch(one.bbox, other.bbox, *corners, gid="link", **look))


def zigzag_columns(n_panels: int) -> int:
    """The width of the grid: odd, so that the zigzag can turn, and chosen to fill an upright page."""
    columns = max(3, round((1 + sqrt(1 + 4 * n_panels * _PAGE_ASPECT)) / 2))
    return columns if columns % 2 else columns + 1


def zigzag(n_panels: int) -> list[GridPosition]:
    """The (row, column) of each panel, from the top left.

    Moves are horizontal and vertical in turn, so each panel shares an axis with the one before it.

    >>> zigzag(5)
    [(0, 0), (0, 1), (1, 1), (1, 2), (0, 2)]
    """
    columns = zigzag_columns(check_count("n_panels", n_panels))
    cells, heading = [(0, 0)], 1

    def is_free(cell: GridPosition) -> bool:
        return cell[0] >= 0 and 0 <= cell[1] < columns and cell not in cells

    while len(cells) < n_panels:
        row, column = cells[-1]
        if len(cells) % 2:
            heading = heading if 0 <= column + heading < columns else -heading
            cells.append((row, column + heading))
        else:
            ahead = column + heading
            detour = [(row - 1, column), (row - 1, ahead), (row, ahead), (row, ahead + heading)]
            room = len(list(takewhile(is_free, detour)))
            cells.append(detour[0] if room >= min(len(detour), n_panels - len(cells)) else (row + 1, column))
    return cells


def zigzags(lengths: Sequence[int]) -> list[list[GridPosition]]:
    """The cells of several paths, each a zigzag of its own, set like words on a page.

    One zigzag with a blank at each break would turn many short paths into a chequerboard.

    >>> zigzags([2, 1, 1])
    [[(0, 0), (0, 1)], [(0, 2)], [(1, 0)]]
    """
    page_width = zigzag_columns(sum(lengths))
    placed: list[list[GridPosition]] = []
    top = left = bottom = 0
    for cells in map(zigzag, lengths):
        height, width = (max(line) + 1 for line in zip(*cells, strict=True))
        if left + width > page_width:
            top, left = bottom, 0
        placed.append([(top + row, left + column) for row, column in cells])
        left, bottom = left + width, max(bottom, top + height)
    return placed
