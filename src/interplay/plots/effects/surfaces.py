"""The effect of pairs of features as coloured tiles, a panel for each pair."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from interplay.data.axis import Axis
from interplay.errors import check_choice, listing
from interplay.plots.core import captions, marks, style
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import ColourScale, LegendEntry, group_colours, group_legend
from interplay.plots.core.feature_axis import MOST_LEVELS, AxisOptions, FeatureAxis, Limits, span_of
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import MOST_VECTOR_TILES, CurvePath
from interplay.plots.core.panels import Panel, open_each
from interplay.results.info import Info
from interplay.results.surfaces import Surface, Surfaces
from interplay.wording import MISSING

_HATCH = "/////"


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
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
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
    log : True, False, or the features to put on a log axis; by default those that are skewed.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each panel, target by target.

    Returns
    -------
    The Axes of a single panel, or the Figure of several.
    """
    check_choice("mixed", mixed, ("tiles", "lines"))
    info, method = surfaces.info, surfaces.method
    chosen, cut = _chosen(surfaces, pairs, top)
    as_lines = [mixed == "lines" and one.axes[0].has_levels != one.axes[1].has_levels for one in chosen]
    chosen = [
        one.transposed() if lines and one.axes[0].has_levels else one
        for one, lines in zip(chosen, as_lines, strict=True)
    ]
    sides = AxisOptions.of(info, max_levels, log, {name for pair in surfaces.pairs for name in pair})
    few = replace(sides, max_levels=min(max_levels, style.MOST_GROUPS - 1))
    axis_pairs = [
        (sides.for_grids(one.axes[0]), (few if lines else sides).for_grids(one.axes[1]))
        for one, lines in zip(chosen, as_lines, strict=True)
    ]
    tiled = [one for one, lines in zip(chosen, as_lines, strict=True) if not lines]
    lined = [one for one, lines in zip(chosen, as_lines, strict=True) if lines]
    scale = fit_scale(tiled or chosen, method, info, palette, limits)
    heights = FeatureAxis.of_values(
        "", [one.means + sign * one.critical_value * one.errors for one in lined for sign in (-1, 1)], limits
    )

    panels = []
    for label, ((x, y), lines) in product(info.labels, zip(axis_pairs, as_lines, strict=True)):
        if lines:
            values = replace(heights, name=captions.value_label(label, method), has_strip=distribution)
            panels.append(Panel(x, values, legend=group_legend(y.name, *_groups(y), dashed=True)))
        else:
            x, y = replace(x, has_strip=distribution), replace(y, has_strip=distribution)
            panels.append(Panel(x, y, title=label if info.has_output_axis else ""))

    words = captions.join(
        captions.source(method, info),
        "Only what each pair adds to its features' own effects is shown." if method == "ale" else "",
        cut,
        captions.intervals("Bands and error bars", info) if any(one.errors.any() for one in lined) else "",
        "Grey bars: the data." if distribution else "",
        *captions.axis_notes((axis for pair in axis_pairs for axis in pair), info),
    )
    frame = FigureFrame(
        [scale] if tiled else [], tile_legend(tiled), words if caption else "", hides_data=True
    )
    axes = open_each(
        panels,
        frame,
        (3.6, 3.2) if len(panels) == 1 else (2.3, 2.1),
        Canvas(ax, figsize, columns),
        len(info.targets),
    )
    for place, (one, panel) in enumerate(zip(axes, panels, strict=True)):
        target, number = divmod(place, len(chosen))
        if as_lines[number]:
            marks.draw_backdrop(one, panel.x, zero=method == "ale")
            _draw_lines(one, chosen[number], target, *axis_pairs[number])
            if distribution:
                marks.draw_distribution(one, panel.x, chosen[number].axes[0])
        else:
            draw_tiles(one, chosen[number], target, panel.x, panel.y, scale)
    return style.drawn(axes)


def _chosen(surfaces: Surfaces, pairs: Any, top: int | None) -> tuple[list[Surface], str]:
    if pairs is None:
        listed, what = surfaces.ranked(), "least additive pairs"
        usual = 4 if surfaces.info.has_output_axis else 9
    else:
        given = list(pairs) if np.iterable(pairs) and not isinstance(pairs, str) else [pairs]
        listed = [tuple(given)] if all(np.ndim(name) == 0 for name in given) else list(map(tuple, given))
        what, usual = "first pairs", len(listed)
    for pair in listed:
        if pair not in surfaces:
            raise ValueError(
                f"pairs: there is no surface for {pair!r}. Choose from {listing(surfaces.pairs)}."
            )
    shown, cut = captions.strongest(listed, usual if top is None else top, what)
    return [surfaces[pair] for pair in shown], cut


def _groups(levels: FeatureAxis) -> tuple[list[str], np.ndarray]:
    labels = list(levels.levels) if levels.missing_share is None else [*levels.levels, MISSING]
    return labels, group_colours(len(labels))


def _draw_lines(ax: Axes, surface: Surface, target: int, x: FeatureAxis, levels: FeatureAxis) -> None:
    numbers, categories = surface.axes
    slots = list(levels.place_grid(categories)[0])
    if categories.has_missing:
        slots.append(-1)
    for group, (slot, colour) in enumerate(zip(slots, _groups(levels)[1], strict=True)):
        means, errors = surface.means[:, slot, target], np.nan_to_num(surface.errors[:, slot, target])
        marks.draw_mean(ax, CurvePath.of(x, numbers), means, surface.critical_value * errors, colour, group)


def fit_scale(
    surfaces: Iterable[Surface],
    method: str,
    info: Info,
    palette: style.Palette | None,
    limits: Limits | None,
    others: Sequence[np.ndarray] = (),
) -> ColourScale:
    """One scale over the surfaces, centred on 0 for ALE. `others` beyond it give the bar a pointed end."""
    values = np.concatenate([surface.means for surface in surfaces], axis=None)
    span, usual = span_of(values), style.SIGNED if method == "ale" else style.PREDICTION
    if method == "ale":
        reach = max(map(abs, span))
        span = (-reach, reach)
    label = captions.value_label(info.output_name, method)
    coloured = np.concatenate([values, *others], axis=None)
    return ColourScale.fit(coloured, label, usual if palette is None else palette, limits, span=span)


def tile_legend(surfaces: Sequence[Surface]) -> list[LegendEntry]:
    """Legend entries for the special tiles that occur."""
    legend: list[LegendEntry] = []
    if any(np.isnan(surface.means).any() for surface in surfaces):
        legend.append((Patch(facecolor=style.faint()), "outside the data"))
    if any(surface.empty is not None and surface.empty.any() for surface in surfaces):
        hatched = Patch(facecolor="none", edgecolor=style.muted(), hatch=_HATCH, linewidth=0)
        legend.append((hatched, "no rows: filled from the nearest cell"))
    return legend


def draw_tiles(
    ax: Axes, surface: Surface, target: int, x: FeatureAxis, y: FeatureAxis, scale: ColourScale
) -> None:
    """Draw a tile round each grid point, the first feature along x, and the data in any strips."""
    colormap = scale.colormap.with_extremes(bad=style.faint())
    for columns, x_edges in tile_blocks(x, surface.axes[0]):
        for rows, y_edges in tile_blocks(y, surface.axes[1]):
            values = surface.means[..., target][np.ix_(columns, rows)].T
            dense = values.size > MOST_VECTOR_TILES
            ax.pcolormesh(
                x_edges, y_edges, values, cmap=colormap, norm=scale.norm, rasterized=dense, gid="tiles"
            )
    if surface.empty is not None and surface.empty.any():
        _mark_empty(ax, surface.empty, x.place(surface.grid[0]), y.place(surface.grid[1]))
    if x.has_strip:
        marks.draw_distribution(ax, x, surface.axes[0])
        marks.draw_distribution(ax, y, surface.axes[1], vertical=True)


def tile_blocks(along: FeatureAxis, axis: Axis) -> list[tuple[np.ndarray, np.ndarray]]:
    """The slots and tile edges of the known values, then of the missing slot."""
    slots, positions = along.place_grid(axis)
    inner = positions[:-1] if axis.is_stepped else along.warp.middles(positions)
    blocks = [(slots, np.concatenate([along.ends[:1], inner, along.ends[1:]]))] if len(slots) else []
    if axis.has_missing:
        blocks.append(
            (np.array([len(axis.grid)]), along.missing_at + along.slot_width * np.array([-0.5, 0.5]))
        )
    return blocks


def _mark_empty(ax: Axes, empty: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    i, j = np.nonzero(empty)
    corners = np.stack([x[i[:, None] + [0, 1, 1, 0]], y[j[:, None] + [0, 0, 1, 1]]], axis=-1)
    placed = corners[np.isfinite(corners).all(axis=(1, 2))]
    look: dict[str, Any] = {
        "edgecolor": style.muted(),
        "hatch": _HATCH,
        "hatch_linewidth": 0.4,
        "clip_on": True,
        "zorder": 1,
    }
    marks.draw_outlines(ax, placed, "empty", 0, **look)
