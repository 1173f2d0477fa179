"""Dependence plots: each row's value of a feature against its Shapley value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from interplay.data.axis import Observed, with_asked
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.intake import as_column
from interplay.data.segments import Segments, segment_column
from interplay.errors import unknown
from interplay.fitting.trends import fit_trend
from interplay.plots.core import captions, marks, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import (
    Colouring,
    LegendEntry,
    as_dots,
    as_shown,
    check_column_name,
    colour_by_column,
    group_colours,
    group_legend,
)
from interplay.plots.core.feature_axis import MOST_LEVELS, AxisOptions, Limits
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.panels import Panel, feature_panels, open_each
from interplay.plots.shapley import shared
from interplay.results.info import Z_95, Info
from interplay.results.shapley import Shapley
from interplay.wording import as_text

_LONGEST_OWN_ENTRY = 13
_MOST_ERROR_BARS = 150
_MOST_TREND_POINTS = 400
_MOST_JITTERED_SPAN = 30
_SLOT_FILL = 0.8


def plot_dependence(
    results: Shapley | Mapping[str, Shapley],
    features: Any = None,
    *,
    top: int | None = None,
    color: str | None = "auto",
    by: Any = None,
    by_bins: int | None = None,
    palette: style.Palette | None = None,
    trend: bool = True,
    band: bool = True,
    distribution: bool = True,
    share_y: bool = True,
    limits: Limits | None = None,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw a point for each row. The trend is the feature's effect, and the spread around it is interaction.

    Parameters
    ----------
    results : Shapley values of the same rows, by model. Several get a colour each.
    features : a name, or names in the order to draw them; by default the most important first.
    top : how many features to draw; by default 6, or 3 with facets, or all those named.
    color : a column, "auto" for each feature's strongest interaction partner, or None.
    by : a column, or a label for each explained row
        Each segment gets a colour and a trend, or a facet if colour shows models or a named column.
    by_bins : how many quantile bins to cut a numeric `by` into; by default 4.
    palette : the colours for a column, for segments or for models.
    trend : whether to draw the trend, and the mean and range of each level.
    band : whether to draw 95% error bars on sampled values.
    distribution : whether to draw the density of the influence at the left and the value counts beneath.
    share_y : whether all features share one vertical scale. Facets always do.
    limits : (low, high) of the vertical scale, either of which may be None.
    max_levels : how many of a feature's commonest levels to draw.
    caption : whether to say below the figure what is shown.
    log : True, False, or the features to put on a log axis; by default those that are skewed.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each panel, facet by facet.

    Returns
    -------
    The Axes of a single panel, or the Figure of several.
    """
    results = {"": results} if isinstance(results, Shapley) else results
    results = {name: replace(one, data=with_asked(one.data, color, by)) for name, one in results.items()}
    listed = list(results.values())
    if len({len(result.rows) for result in listed}) != 1:
        raise ValueError("results must explain the same rows. Compute them with interplay.compare.")
    info = Info.of_several({name: result.info for name, result in results.items()})
    grouping = replace(Grouping.of(results, color, by, by_bins), palette=palette)
    facets = list(product(enumerate(info.labels), grouping.facets()))
    usual = 6 if len(facets) == 1 else 3
    names, cut = captions.chosen(_ranked(listed), features, top, "most important features", info, ax, usual)
    observed = [_column(listed, name) for name in names]
    sides = AxisOptions.of(info, max_levels, log, _ranked(listed))
    x_axes = [sides.for_rows(column) for column in observed]
    coloured_by = [grouping.colour_column(name) for name in names]
    # A column that colours every feature is explained only once.
    if coloured_by[0] and all(column is coloured_by[0] for column in coloured_by):
        common, own_legends = colour_by_column(as_shown(coloured_by[0], info), palette), False
        colourings: list[Colouring | None] = [common] * len(names)
        scales, legend = common.scales, as_dots(common.legend)
    else:
        colourings = [colour_by_column(replace(c, name=""), palette, 5) if c else None for c in coloured_by]
        scales, legend, own_legends = [], as_dots(grouping.legend()), True
    contents = [
        grouping.point_groups(name, target, rows, own)
        for (target, _), (_, rows) in facets
        for name, own in zip(names, colourings, strict=True)
    ]
    y_names = [captions.influence_label(label) for (_, label), _ in facets]
    titles = [title for _, (title, _) in facets]
    extents = [_extent(content, band) for content in contents]
    panels = feature_panels(x_axes, y_names, extents, share_y, limits, distribution)
    for place, panel in enumerate(panels):
        facet, feature = divmod(place, len(names))
        panels[place] = replace(panel, x=replace(panel.x, has_strip=distribution), title=titles[facet])
        if own_legends and (column := coloured_by[feature]) and (colouring := colourings[feature]):
            panels[place] = _with_own_legend(panels[place], as_shown(column, info), colouring)

    has_errors = band and any(group.errors.any() for content in contents for group in content)
    has_infinite = any(np.isinf(column.positions).any() for column in observed)
    has_strips = any(x.kind == "levels" or x.missing_share is not None for x in x_axes)
    words = captions.join(
        shared.source(listed),
        cut,
        "Colour: the strongest interaction partner." if color == "auto" and any(coloured_by) else "",
        "Infinite values lie at the ends." if has_infinite else "",
        "Lines: trends." if trend and any(x.kind != "levels" for x in x_axes) else "",
        "Strips: mean and range." if trend and has_strips else "",
        f"Error bars: 95% intervals, on up to {_MOST_ERROR_BARS} rows." if has_errors else "",
        "Left: density of the influence. Beneath: value counts." if distribution else "",
        *captions.axis_notes(x_axes, info),
    )
    frame = FigureFrame(scales, legend, words if caption else "")
    axes = open_each(
        panels,
        frame,
        (4.4, 3.0) if len(panels) == 1 else (2.7, 2.1),
        Canvas(ax, figsize, columns),
        len(facets),
    )
    weights = _row_weights(listed[0])
    for one, panel, column, content in zip(axes, panels, observed * len(facets), contents, strict=True):
        marks.draw_backdrop(one, panel.x, zero=True)
        _draw_panel(one, panel, column, weights, content, trend=trend, band=band)
    return style.drawn(axes)


def _ranked(results: Sequence[Shapley]) -> list[str]:
    sizes: dict[str, float] = {}
    for result in results:
        for name, size in zip(result.features, result.importance().values, strict=True):
            sizes[name] = max(sizes.get(name, 0), np.mean(size))
    return sorted(sizes, key=lambda name: -sizes[name])


def _column(results: Sequence[Shapley], name: str) -> Observed:
    """A feature's values as the first model that takes it saw them. A group has one level for all rows."""
    result = next(result for result in results if name in result.features)
    if column := result.observed(name):
        return replace(column, name=name)
    count = len(result.members[name])
    label = f"group of {count} features" if count > 1 else "all rows"
    return Observed.of(NumpyColumn(name, np.full(len(result.rows), label)))


@dataclass(frozen=True)
class Grouping:
    """What the `color` and `by` options mean.

    Colour goes to the models, else to a named column, else to the segments, else to a partner.
    Segments that do not get it become facets.
    """

    results: Mapping[str, Shapley]
    segments: Segments
    color: str | None
    colours_segments: bool
    palette: style.Palette | None = None

    @classmethod
    def of(cls, results: Mapping[str, Shapley], color: str | None, by: Any, by_bins: int | None) -> Grouping:
        first = next(iter(results.values()))
        data = {
            name: column for result in reversed([*results.values()]) for name, column in result.data.items()
        }
        check_column_name(color)
        is_column = color in data
        if not is_column and color not in ("auto", None):
            raise unknown("color", color, "a column, 'auto' or None", data)
        if len(results) > 1 and color not in ("auto", None):
            raise ValueError("Colour shows the model here. Use by=, or draw one model's result with color=.")
        segments = _segments(by, by_bins, data, _row_weights(first))
        segments = replace(segments, name=first.info.naming.name(segments.name))
        is_taken = len(results) > 1 or is_column
        color = None if len(results) > 1 or (segments.labels and not is_column) else color
        return cls(results, segments, color, bool(segments.labels) and not is_taken)

    def facets(self) -> list[tuple[str, np.ndarray]]:
        """The title and the rows of each."""
        of_row = self.segments.of_row
        if self.colours_segments or not self.segments.labels:
            return [("", np.arange(len(of_row)))]
        return [(label, np.flatnonzero(of_row == k)) for k, (_, label) in enumerate(self._segment_legend())]

    def legend(self) -> list[LegendEntry]:
        if len(self.results) > 1:
            return group_legend("", list(self.results), group_colours(len(self.results), self.palette))
        return self._segment_legend() if self.colours_segments else []

    def colour_column(self, feature: str) -> Observed | None:
        first = next(iter(self.results.values()))
        if self.color in first.data:
            return first.data[str(self.color)]
        partner = first.partner(feature) if self.color else None
        return None if partner is None else first.observed(partner)

    def point_groups(
        self, feature: str, target: int, rows: np.ndarray, colouring: Colouring | None
    ) -> list[PointGroup]:
        """The points of each model or segment. A column's `colouring` of all rows replaces their colour."""
        parts = [(result, rows) for result in self.results.values()]
        if self.colours_segments:
            places = range(len(self.segments.labels))
            parts = [(parts[0][0], np.flatnonzero(self.segments.of_row == place)) for place in places]
        groups = []
        for slot, ((result, own), colour) in enumerate(
            zip(parts, group_colours(len(parts), self.palette), strict=True)
        ):
            if feature in result.features:
                index = (own, result.place(feature), target)
                values, errors = (result.info.by_output(a)[index] for a in (result.values, result.std_error))
                dots = (
                    np.broadcast_to(to_rgba(colour), (len(own), 4))
                    if colouring is None
                    else colouring.colours[own]
                )
                levels = None if colouring is None else colouring.groups
                shapes = np.full(len(own), slot) if levels is None else levels[own]
                own_colour = colour if len(parts) > 1 else None
                groups.append(PointGroup(own, values, errors, dots, shapes, own_colour, slot, len(parts)))
        return groups

    def _segment_legend(self) -> list[LegendEntry]:
        return group_legend(
            self.segments.name, self.segments.labels, group_colours(len(self.segments.labels), self.palette)
        )


def _with_own_legend(panel: Panel, column: Observed, colouring: Colouring) -> Panel:
    """The panel with what explains its colours beside it."""
    legend, scale = as_dots(colouring.legend, _LONGEST_OWN_ENTRY), next(iter(colouring.scales), None)
    return replace(
        panel, legend=legend, scale=scale, heading=text.shorten([column.name], 36 if scale else 18)[0]
    )


def _segments(by: Any, n_bins: int | None, data: Mapping[str, Observed], weights: np.ndarray) -> Segments:
    if by is None:
        return Segments("", (), np.zeros(len(weights), np.intp))
    if np.ndim(by) > 0:
        if len(by) != len(weights):
            raise ValueError(
                f"by has {len(by):,} labels but {len(weights):,} rows were explained. "
                "Give one for each: result.rows holds their positions."
            )
        return segment_column(as_column(by, "by", len(weights)), weights, n_bins)
    if str(by) not in data:
        raise unknown("by", by, "a column", data)
    column = data[str(by)]
    values = column.positions
    if column.kind == "datetime":
        values = np.where(column.missing, np.array("NaT", column.values.dtype), column.values)
    found = segment_column(NumpyColumn(column.name, values, column.has_levels), weights, n_bins)
    # Levels went in as their numbers, to keep their order.
    names = as_text(column.levels)
    labels = (
        label if isinstance(label, str) else names[int(label)] if names else as_text(np.array([label]))[0]
        for label in found.labels
    )
    return replace(found, labels=tuple(labels))


@dataclass(frozen=True)
class PointGroup:
    """One model's or one segment's rows. `slot` is its place among those that share a level."""

    rows: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    colours: np.ndarray  # (rows, 4)
    shapes: np.ndarray  # each row's place in the legend, which chooses its marker
    colour: Any = None  # None if it is the only group
    slot: int = 0
    n_slots: int = 1


def _draw_panel(
    ax: Axes,
    panel: Panel,
    column: Observed,
    weights: np.ndarray,
    groups: Sequence[PointGroup],
    *,
    trend: bool,
    band: bool,
) -> None:
    groups = [group for group in groups if len(group.rows)]
    if not groups:
        return
    rng = marks.jitter_rng()
    positions, in_strip = panel.x.place_rows(column), column.missing | (panel.x.kind == "levels")
    is_jittered = panel.x.kind == "integers" and 0 < panel.x.high - panel.x.low <= _MOST_JITTERED_SPAN
    spread = []
    for group in groups:
        rows, width = group.rows, _SLOT_FILL * panel.x.slot_width / group.n_slots
        centres = positions[rows] + np.where(
            in_strip[rows], width * (group.slot - (group.n_slots - 1) / 2), 0
        )
        jitter = np.where(in_strip[rows], 0.8 * width, min(0.4, panel.x.pad) if is_jittered else 0)
        spread.append(centres + jitter * rng.uniform(-0.5, 0.5, len(rows)))
        if band:
            _draw_errors(ax, spread[-1], group, rng)
        if trend:
            fitted = fit_trend(column.take(rows), group.values[:, None], weights[rows])[:, 0]
            counted = np.isfinite(centres) & (weights[rows] > 0)
            on_line, on_strip = counted & ~in_strip[rows], counted & in_strip[rows]
            _draw_trend(ax, centres[on_line], fitted[on_line], group)
            _draw_ranges(ax, centres[on_strip], fitted[on_strip], group.values[on_strip], width, group.colour)
        if panel.y.has_strip:
            marks.draw_density(ax, panel.y, group.values, weights[rows], group.colour)
    x = np.concatenate(spread)
    y, colours = np.concatenate([c.values for c in groups]), np.concatenate([c.colours for c in groups])
    shapes = np.concatenate([group.shapes for group in groups])
    marks.draw_points(ax, x, np.where(y < panel.y.ends[0], np.nan, y), colours, len(x), groups=shapes)
    if panel.y.has_strip:
        rows = np.unique(np.concatenate([group.rows for group in groups]))
        if weights[rows].any():
            marks.draw_counts(ax, panel.x, column.take(rows), weights[rows])


def _extent(groups: Sequence[PointGroup], band: bool) -> list[np.ndarray]:
    """What the vertical scale must hold: 0, the points and their error bars."""
    factors = (-Z_95, Z_95) if band else (0,)
    return [np.zeros(1), *(group.values + factor * group.errors for group in groups for factor in factors)]


def _draw_errors(ax: Axes, x: np.ndarray, group: PointGroup, rng: np.random.Generator) -> None:
    chosen = rng.permutation(np.flatnonzero((group.errors > 0) & np.isfinite(x)))[:_MOST_ERROR_BARS]
    y, reach = group.values[chosen], Z_95 * group.errors[chosen]
    marks.draw_error_bars(ax, x[chosen], y - reach, y + reach, group.colours[chosen], weight=0.4)


def _trend_look(colour: Any) -> dict[str, Any]:
    """The look of a trend: darker than the group's points, or it would vanish among them."""
    halo = withStroke(linewidth=style.line_width(2), foreground=style.paper(), alpha=0.85)
    return {
        "color": style.ink() if colour is None else 0.7 * np.array(to_rgb(colour)),
        "path_effects": [halo],
        "zorder": 4,
    }


def _draw_trend(ax: Axes, x: np.ndarray, fitted: np.ndarray, group: PointGroup) -> None:
    distinct, first = np.unique(x, return_index=True)
    if len(distinct):
        kept = np.linspace(0, len(distinct) - 1, min(len(distinct), _MOST_TREND_POINTS)).round().astype(int)
        marker = "_" if len(kept) == 1 else ""
        look, dashes = _trend_look(group.colour), style.linestyle(group.slot)
        ax.plot(distinct[kept], fitted[first[kept]], ls=dashes, marker=marker, gid="trend", **look)


def _draw_ranges(
    ax: Axes, x: np.ndarray, means: np.ndarray, values: np.ndarray, width: float, colour: Any
) -> None:
    """In each strip, a dash at the mean on a line from the lowest value to the highest."""
    centres, first, strip = np.unique(x, return_index=True, return_inverse=True)
    if not len(centres):
        return
    lowest, highest = values[first], values[first]
    np.minimum.at(lowest, strip, values)
    np.maximum.at(highest, strip, values)
    look = _trend_look(colour)
    ax.vlines(
        centres, lowest, highest, color=look["color"], linewidth=style.line_width(0.5), zorder=3, gid="range"
    )
    ax.hlines(means[first], centres - width / 2, centres + width / 2, gid="level", **look)


def _row_weights(shapley: Shapley) -> np.ndarray:
    return shapley.weights if shapley.weights.any() else np.ones(len(shapley.rows))
