"""The effect of pairs of features, a panel for each pair."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.data.axis import MISSING
from interplay.errors import check_choice, check_count, listing
from interplay.plots import captions, style
from interplay.plots.colour_scale import Limits
from interplay.plots.colouring import group_colours, group_keys
from interplay.plots.distribution import draw_distribution
from interplay.plots.lines import Z_95, Trace, draw_backdrop, draw_mean
from interplay.plots.panels import Panel, facet_cells, open_each
from interplay.plots.ruler import MOST_LEVELS, Ruler
from interplay.plots.sheet import Sheet
from interplay.plots.tiles import draw_tiles, fit_scale, tile_keys
from interplay.results.surfaces import Surface, Surfaces


def plot_surfaces(
    surfaces: Surfaces,
    pairs: Any = None,
    *,
    top: int | None = None,
    mixed: Literal["tiles", "lines"] = "tiles",
    palette: style.Palette | None = None,
    limits: Limits | None = None,
    distribution: bool = True,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    ax: Any = None,
) -> Axes | Figure:
    """Draw each pair on one colour scale, least additive first, with its first feature horizontal.

    Parameters
    ----------
    pairs : a pair of names, or pairs in the order to draw them.
    top : how many pairs to draw; by default 9, or 4 for several targets, or all those named.
    mixed : how to draw a category with a number: as "tiles", or as "lines" for its 7 commonest levels.
    palette : a colormap or its name, or colours from low to high. That of ALE diverges from 0.
    limits : (low, high) of the values, either of which may be None.
    distribution, caption : whether to draw these.
    max_levels : how many of a feature's commonest levels to draw.
    ax : an Axes for each panel, target by target. Each holds its panel with all the labels.

    Returns
    -------
    The Axes of a single panel, or the Figure of several.
    """
    check_choice("mixed", mixed, ("tiles", "lines"))
    check_count("max_levels", max_levels)
    info, method = surfaces.info, surfaces.method
    chosen, cut = _chosen(surfaces, pairs, top)
    as_lines = [mixed == "lines" and one.axes[0].has_levels != one.axes[1].has_levels for one in chosen]
    chosen = [
        one.transposed() if lines and one.axes[0].has_levels else one
        for one, lines in zip(chosen, as_lines, strict=True)
    ]
    rulers = [
        (
            Ruler.of_axes(one.axes[:1], max_levels),
            Ruler.of_axes(one.axes[1:], min(max_levels, len(style.GROUPS) - 1) if lines else max_levels),
        )
        for one, lines in zip(chosen, as_lines, strict=True)
    ]
    tiled = [one for one, lines in zip(chosen, as_lines, strict=True) if not lines]
    lined = [one for one, lines in zip(chosen, as_lines, strict=True) if lines]
    scale = fit_scale(tiled or chosen, method, info, palette, limits)
    heights = Ruler.of_values(
        "", [one.means + z * one.errors for one in lined for z in (-Z_95, Z_95)], limits
    )

    panels = []
    for label, cells in zip(info.labels, facet_cells(len(chosen), len(info.targets)), strict=True):
        for cell, (x, y), lines in zip(cells, rulers, as_lines, strict=True):
            if lines:
                values = replace(heights, name=captions.value_label(label, method), has_strip=distribution)
                panels.append(Panel(cell, x, values, keys=group_keys(y.name, *_groups(y))))
            else:
                sides = (replace(ruler, has_strip=distribution) for ruler in (x, y))
                panels.append(Panel(cell, next(sides), next(sides), title=label * info.has_output_axis))

    words = captions.join(
        captions.source(method, info),
        "Only what each pair adds to its features' own effects is shown." * (method == "ale"),
        cut,
        "Bands and error bars: 95% intervals." * any(one.errors.any() for one in lined),
        "Grey bars: the data." * distribution,
        *captions.hidden_levels((ruler for pair in rulers for ruler in pair), info),
    )
    sheet = Sheet([], [scale] * bool(tiled), tile_keys(tiled), words if caption else "")
    axes = open_each(panels, sheet, (3.6, 3.2) if len(panels) == 1 else (2.3, 2.1), ax)
    for place, (one, panel) in enumerate(zip(axes, panels, strict=True)):
        target, number = divmod(place, len(chosen))
        surface, (x, y) = chosen[number], rulers[number]
        if as_lines[number]:
            draw_backdrop(one, panel, zero=method == "ale")
            _draw_lines(one, surface, target, x, y)
        else:
            draw_tiles(one, surface, target, x, y, scale)
        if distribution:
            draw_distribution(one, x, surface.axes[0])
        if distribution and not as_lines[number]:
            draw_distribution(one, y, surface.axes[1], vertical=True)
    return style.drawn(axes)


def _chosen(surfaces: Surfaces, pairs: Any, top: int | None) -> tuple[list[Surface], str]:
    if pairs is None:
        usual = 4 if surfaces.info.has_output_axis else 9
        shown, cut = captions.strongest(
            surfaces.ranked(), usual if top is None else top, "least additive pairs"
        )
        return [surfaces[pair] for pair in shown], cut
    listed = list(pairs) if np.iterable(pairs) and not isinstance(pairs, str) else [pairs]
    listed = [tuple(listed)] if all(np.ndim(name) == 0 for name in listed) else list(map(tuple, listed))
    for pair in listed:
        if pair not in surfaces:
            raise ValueError(
                f"pairs: there is no surface for {pair!r}. Choose from {listing(surfaces.pairs)}."
            )
    shown, cut = captions.strongest(listed, len(listed) if top is None else top, "first pairs")
    return [surfaces[pair] for pair in shown], cut


def _groups(levels: Ruler) -> tuple[list[str], np.ndarray]:
    labels = [*levels.levels, *[MISSING] * (levels.missing_share is not None)]
    return labels, group_colours(len(labels))


def _draw_lines(ax: Axes, surface: Surface, target: int, x: Ruler, levels: Ruler) -> None:
    numbers, categories = surface.axes
    slots = [*levels.place_grid(categories)[0], *[-1] * categories.has_missing]
    for slot, colour in zip(slots, _groups(levels)[1], strict=True):
        means, errors = surface.means[:, slot, target], np.nan_to_num(surface.errors[:, slot, target])
        draw_mean(ax, Trace.of(x, numbers), means, errors, colour)
