"""The rules that summarise a surface, drawn on that surface."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice, product
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from interplay.data.axis import Axis
from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import ColourScale, LegendEntry
from interplay.plots.core.feature_axis import MOST_LEVELS, AxisOptions, FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import box_corners, draw_outlines
from interplay.plots.core.panels import Panel, open_each
from interplay.plots.core.warp import Warp
from interplay.plots.effects.surfaces import draw_tiles, fit_scale, tile_blocks, tile_legend
from interplay.results.surfaces import Rules, Surface
from interplay.wording import short_of_whole, stretches

_LONGEST_RULE = 240

# Neighbouring slots, and the edges of their tiles.
_Run = tuple[np.ndarray, np.ndarray]


def plot_rules(
    rules: Rules,
    *,
    palette: style.Palette | None = None,
    limits: Limits | None = None,
    distribution: bool = True,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Outline each rule on the surface, with its letter and value, and spell the rules out below.

    Levels are ordered so that those of a rule lie together where they can. A region too small for its value
    has only its letter.

    Parameters
    ----------
    palette, limits, distribution, max_levels, caption : as for `Surfaces.plot`.
    log : True, False, or the features to put on a log axis; by default those that are skewed.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each target.

    Returns
    -------
    The Axes of a single target, or the Figure of several.
    """
    info, method = rules.info, rules.surface.method
    [surface] = rules.surface.values()
    sides = AxisOptions.of(info, max_levels, log, rules.surface.pairs[0])
    plain = [replace(sides.for_grids(axis), has_strip=distribution) for axis in surface.axes]
    x, y = map(_grouped, plain, surface.axes, rules.slots)
    scale = fit_scale([surface], method, info, palette, limits)
    panels = [Panel(x, y, title=label if info.has_output_axis else "") for label in info.labels]
    size = (4.2, 3.6) if len(panels) == 1 else (2.8, 2.6)
    letters, values = _letters(len(rules.conditions)), text.value_texts(rules.by_target.values)
    words = captions.join(
        captions.source(method, info),
        f"Values are means over a rule's grid points{', target by target' if info.has_output_axis else ''}.",
        f"The rules explain {short_of_whole(rules.fidelity):.1%} of the variance over the grid.",
        "Levels are ordered by rule." if [x.levels, y.levels] != [along.levels for along in plain] else "",
        "Grey bars: the data." if distribution else "",
        *captions.axis_notes((x, y), info),
    )
    legend = [*_rule_legend(rules, letters, values, scale), *tile_legend([surface])]
    axes = open_each(
        panels,
        FigureFrame([scale], legend, words if caption else "", hides_data=True),
        size,
        Canvas(ax, figsize, columns),
    )
    for target, panel in enumerate(axes):
        draw_tiles(panel, surface, target, x, y, scale)
        for letter, value, first, second in zip(letters, values[:, target], *rules.slots, strict=True):
            pieces = list(product(_runs(x, surface.axes[0], first), _runs(y, surface.axes[1], second)))
            _draw_region(panel, surface, pieces, letter, value, (x.warp, y.warp))
    return style.drawn(axes)


def _letters(n_rules: int) -> list[str]:
    """A to Z, then AA, AB and so on."""
    spelled = ("".join(word) for length in count(1) for word in product(ascii_uppercase, repeat=length))
    return list(islice(spelled, n_rules))


def _grouped(along: FeatureAxis, axis: Axis, covered: np.ndarray) -> FeatureAxis:
    """Order the levels so that those that share rules are neighbours, unless they already are."""
    if along.kind != "levels":
        return along
    covered = covered[:, along.place_grid(axis)[0]]
    if all(len(stretches(mask)) <= 1 for mask in covered):
        return along
    # The widest rules come from the first splits, so they decide first.
    order = np.lexsort(~covered[np.argsort(covered.sum(axis=1), kind="stable")])
    return replace(along, levels=tuple(along.levels[place] for place in order))


def _runs(along: FeatureAxis, axis: Axis, covered: np.ndarray) -> list[_Run]:
    return [
        (slots[start:stop], edges[start : stop + 1])
        for slots, edges in tile_blocks(along, axis)
        for start, stop in stretches(covered[slots])
    ]


def _rule_legend(
    rules: Rules, letters: list[str], values: np.ndarray, scale: ColourScale
) -> list[LegendEntry]:
    names = rules.surface.pairs[0]
    legend: list[LegendEntry] = []
    for rule, (letter, condition) in enumerate(zip(letters, rules.conditions, strict=True)):
        condition = captions.renamed(condition, names, rules.info)
        if len(condition) > _LONGEST_RULE:  # the end goes, as the middle may hold a "not"
            condition = f"{condition[:_LONGEST_RULE]}…"
        fill = "none" if rules.info.has_output_axis else scale.colours(rules.values)[rule]
        legend.append((Patch(facecolor=fill), f"{letter} ({'; '.join(values[rule])})  {condition}"))
    return legend


def _draw_region(
    ax: Axes,
    surface: Surface,
    pieces: list[tuple[_Run, _Run]],
    letter: str,
    value: str,
    warps: Sequence[Warp],
) -> None:
    """Outline each rectangle of one rule, and label it over the part that lies within the data."""
    outlines = []
    for (columns, x), (rows, y) in pieces:
        outlines.append(box_corners(x[[0, -1]], y[[0, -1]]))
        i, j = np.nonzero(~np.isnan(surface.means[np.ix_(columns, rows)][..., 0]))
        if len(i):
            x, y = warps[0].forward(x), warps[1].forward(y)
            centre = np.array([(x[i] + x[i + 1]).mean(), (y[j] + y[j + 1]).mean()]) / 2
            room = 2 * np.minimum(centre - (x[0], y[0]), (x[-1], y[-1]) - centre)
            backing = {"facecolor": (style.paper(), 0.8), "linewidth": 0, "boxstyle": "round,pad=0.12"}
            choices = (f"{letter}\n{value}", f"{letter}  {value}", letter)
            marks = centre + np.outer([-0.46, 0, 0.46], room)
            low, middle, high = np.column_stack(
                [warp.inverse(at) for warp, at in zip(warps, marks.T, strict=True)]
            )
            text.FittedText(ax, middle, Bbox([low, high]), choices, bbox=backing, zorder=2.5, gid="label")
    draw_outlines(ax, outlines, "rule", has_halo=True)
