"""The zen plot: surfaces in a zigzag, where neighbours share an axis."""

from dataclasses import replace
from itertools import pairwise, product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch

from interplay.errors import check_count
from interplay.plots import captions, style
from interplay.plots.colour_scale import Limits
from interplay.plots.distribution import draw_distribution
from interplay.plots.panels import Cell, Panel, open_together, repeat_for_targets
from interplay.plots.ruler import Ruler
from interplay.plots.sheet import Sheet, inner_size
from interplay.plots.text import POINTS_PER_INCH
from interplay.plots.tiles import draw_tiles, fit_scale, tile_keys
from interplay.plots.zen_layout import zigzags
from interplay.results.surfaces import Zen


def plot_zen(
    zen: Zen,
    *,
    palette: style.Palette | None = None,
    limits: Limits | None = None,
    distribution: bool = True,
    max_levels: int = 30,
    caption: bool = True,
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
    ax : one Axes, whose place the whole display takes.
    """
    info, surfaces = zen.info, list(zen.surfaces.values())
    check_count("max_levels", max_levels)
    rulers = {
        axis.name: replace(Ruler.of_axes([axis], max_levels), has_strip=distribution)
        for surface in surfaces
        for axis in surface.axes
    }
    steps, links = zen_steps(zen.paths)
    # Of two linked panels, the one to the right labels y, and the one above labels x.
    no_y = {min(link) for link in links if link[0][0] == link[1][0]}
    no_x = {max(link) for link in links if link[0][1] == link[1][1]}
    frames = [
        Panel(
            cell,
            rulers[x],
            rulers[y],
            None if cell in no_x else "bottom",
            None if cell in no_y else "left",
            longest_level=16,
        )
        for cell, (x, y) in steps.items()
    ]
    scale = fit_scale(surfaces, zen.surfaces.method, info, palette, limits)
    words = captions.join(
        captions.source(zen.surfaces.method, info),
        "Panels joined by a band share the axis on it." * bool(links),
        "Panels with no band between them share no axis." * (len(zen.paths) > 1),
        "Grey bars: the data." * distribution,
        *captions.hidden_levels(rulers.values(), info),
    )
    sheet = Sheet([], [scale], tile_keys(surfaces), words if caption else "")
    axes = open_together(repeat_for_targets(frames, info.labels), sheet, (1.8, 1.8), ax, gap=0.12)

    placed = dict(zip(product(range(len(info.targets)), steps), axes, strict=True))
    for (target, cell), one in placed.items():
        surface, (x, y) = zen.surfaces[steps[cell]], (rulers[name] for name in steps[cell])
        draw_tiles(one, surface, target, x, y, scale)
        if distribution:
            draw_distribution(one, x, surface.axes[0])
            draw_distribution(one, y, surface.axes[1], vertical=True)
    for target, (cell, other) in product(range(len(info.targets)), links):
        _draw_link(placed[target, cell], placed[target, other], sideways=cell[0] == other[0])
    return style.figure_of(axes[0])


def zen_steps(
    paths: tuple[tuple[str, ...], ...],
) -> tuple[dict[Cell, tuple[str, str]], list[tuple[Cell, Cell]]]:
    """The horizontal and vertical feature in each cell, and the cells that share an axis."""
    steps, links = {}, list[tuple[Cell, Cell]]()
    for path, cells in zip(paths, zigzags([len(path) - 1 for path in paths]), strict=True):
        for place, (cell, pair) in enumerate(zip(cells, pairwise(path), strict=True)):
            steps[cell] = pair[::-1] if place % 2 else pair
        links += pairwise(cells)
    return steps, links


def _draw_link(one: Axes, other: Axes, sideways: bool) -> None:
    width = POINTS_PER_INCH * inner_size(one)[sideways]
    middle = (0.5, 0.5)
    band = ConnectionPatch(
        middle,
        middle,
        one.transAxes,
        other.transAxes,
        color=style.FAINT,
        linewidth=width,
        capstyle="butt",
        zorder=-1,
        gid="link",
    )
    band.set_in_layout(False)
    one.figure.add_artist(band)
