"""The rules that summarise a surface, drawn on that surface."""

from dataclasses import replace
from itertools import count, islice, product
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from interplay.data.axis import Axis
from interplay.plots.core import captions, style, text
from interplay.plots.core.colours import ColourScale, LegendEntry
from interplay.plots.core.feature_axis import MOST_LEVELS, FeatureAxis, Limits
from interplay.plots.core.figure_frame import LEGEND_ROW, FigureFrame, inner_size, legend_width, slot_size
from interplay.plots.core.marks import box_corners
from interplay.plots.core.panels import Panel, facet_cells, open_each
from interplay.plots.effects.surfaces import draw_tiles, fit_scale, tile_blocks, tile_legend
from interplay.results.surfaces import Rules, Surface
from interplay.wording import short_of_whole, stretches

_LONGEST_RULE = 400
_MOST_LINES = 6
# The share of the height of the user's Axes that the rules in words may take.
_WORDS_SHARE = 0.42
_LABEL_PAD = 0.015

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
    ax: Any = None,
) -> Axes | Figure:
    """Outline each rule on the surface, with its letter and value, and spell the rules out below.

    Levels are ordered so that those of a rule lie together where they can. A region too small for its value
    has only its letter.

    Parameters
    ----------
    palette, limits, distribution, max_levels, caption : as for `plot_surfaces`.
    ax : an Axes for each target. Each holds its panel with all the labels and rules.

    Returns
    -------
    The Axes of a single target, or the Figure of several.
    """
    info, method = rules.info, rules.surface.method
    [surface] = rules.surface.values()
    plain = [
        replace(FeatureAxis.of_axes([axis], max_levels), has_strip=distribution) for axis in surface.axes
    ]
    x, y = map(_grouped, plain, surface.axes, rules.slots)
    scale = fit_scale([surface], method, info, palette, limits)
    panels = [
        Panel(cell, x, y, title=label if info.has_output_axis else "")
        for label, [cell] in zip(info.labels, facet_cells(1, len(info.targets)), strict=True)
    ]
    size = (4.2, 3.6) if len(panels) == 1 else (2.8, 2.6)
    if ax is None:
        width = x.length(size[0]) * style.grid_shape(len(panels))[1] + 0.8
        n_lines = _MOST_LINES
    else:
        width, height = np.min([slot_size(host) for host in style.given_axes(ax, len(panels))], axis=0)
        n_lines = int(_WORDS_SHARE * height / LEGEND_ROW / len(rules.conditions))

    letters, values = _letters(len(rules.conditions)), text.value_texts(rules.by_target.values)
    words = captions.join(
        captions.source(method, info),
        f"Values are means over a rule's grid points{', target by target' if info.has_output_axis else ''}.",
        f"The rules explain {short_of_whole(rules.fidelity):.1%} of the variance over the grid.",
        "There is no room for the rules in words." if n_lines == 0 else "",
        "Levels are ordered by rule." if [x.levels, y.levels] != [along.levels for along in plain] else "",
        "Grey bars: the data." if distribution else "",
        *captions.hidden_levels((x, y), info),
    )
    legend = _rule_legend(rules, letters, values, scale, width, n_lines) if n_lines else []
    legend += tile_legend([surface])
    axes = open_each(panels, FigureFrame([scale], legend, words if caption else ""), size, ax)
    for target, panel in enumerate(axes):
        draw_tiles(panel, surface, target, x, y, scale)
        for letter, value, first, second in zip(letters, values[:, target], *rules.slots, strict=True):
            pieces = list(product(_runs(x, surface.axes[0], first), _runs(y, surface.axes[1], second)))
            _draw_region(panel, surface, pieces, letter, value)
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
    rules: Rules, letters: list[str], values: np.ndarray, scale: ColourScale, width: float, n_lines: int
) -> list[LegendEntry]:
    """An entry for each line of each rule, as a legend's rows are one line high."""
    blank = Patch(visible=False)
    room = width - legend_width([(blank, "")])
    names = rules.surface.pairs[0]
    legend: list[LegendEntry] = []
    for rule, (letter, condition) in enumerate(zip(letters, rules.conditions, strict=True)):
        for name, short in zip(names, text.shorten(names), strict=True):
            condition = condition.replace(name, short)
        for longest in range(_LONGEST_RULE, 0, -10):
            # The end goes, as the middle may hold a "not".
            start = f"{condition[:longest]}…" if len(condition) > longest else condition
            words = f"{letter} ({'; '.join(values[rule])})  {start}"
            first, *rest = text.wrap(words, style.NOTE_SIZE, room).split("\n")
            if len(rest) < n_lines:
                break
        swatch = blank if rules.info.has_output_axis else Patch(facecolor=scale.colours(rules.values)[rule])
        legend += [(swatch, first), *((blank, line) for line in rest)]
    return legend


def _draw_region(
    ax: Axes, surface: Surface, pieces: list[tuple[_Run, _Run]], letter: str, value: str
) -> None:
    """Outline each rectangle of one rule, and label it over the part that lies within the data."""
    outlines = []
    for (columns, x), (rows, y) in pieces:
        outlines.append(box_corners(x[[0, -1]], y[[0, -1]]))
        i, j = np.nonzero(~np.isnan(surface.means[np.ix_(columns, rows)][..., 0]))
        if len(i):
            centre = np.array([(x[i] + x[i + 1]).mean(), (y[j] + y[j + 1]).mean()]) / 2
            _draw_label(ax, Bbox.from_extents(x[0], y[0], x[-1], y[-1]), centre, letter, value)
    borders = PolyCollection(
        outlines, facecolors="none", edgecolors=style.INK, linewidths=1.1, zorder=3, clip_on=False, gid="rule"
    )
    ax.add_collection(borders, autolim=False)


def _draw_label(ax: Axes, box: Bbox, centre: np.ndarray, letter: str, value: str) -> None:
    """The fullest label that fits in the box, as near to `centre` as it can be."""
    per_inch = np.divide(ax.viewLim.size, inner_size(ax))
    choices = [
        *product((f"{letter}\n{value}", f"{letter}  {value}"), (style.TICK_SIZE, style.TICK_SIZE - 1.5)),
        *product([letter], (style.TICK_SIZE, style.TICK_SIZE - 1.5, style.SMALLEST_SIZE)),
    ]
    for words, size in choices:
        half = per_inch * (
            np.array([text.width(words, size), 0.85 * text.height(words, size)]) / 2 + _LABEL_PAD
        )
        if (2 * half <= box.size).all():
            x, y = np.clip(centre, box.min + half, box.max - half)
            backing = {"facecolor": (style.PAPER, 0.8), "linewidth": 0, "boxstyle": "round,pad=0.12"}
            text.draw(ax, x, y, words, size, bbox=backing, zorder=2.5, gid="label")
            return
