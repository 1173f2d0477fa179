"""Influence sensitivity plots: each row's value of a feature against its Shapley value."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.data.axis import Observed
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.errors import check_count
from interplay.plots import captions, shapley_parts, style
from interplay.plots.colour_scale import Limits
from interplay.plots.colouring import as_dots, colour_by_column
from interplay.plots.influence_content import MOST_ERROR_BARS, Cloud, draw_influence, influence_ruler
from interplay.plots.influence_groups import Grouping, own_legend
from interplay.plots.lines import draw_backdrop
from interplay.plots.panels import Panel, facet_cells, open_each
from interplay.plots.ruler import MOST_LEVELS, Ruler
from interplay.plots.sheet import Sheet
from interplay.results.shapley import Shapley


def plot_influence(
    results: Mapping[str, Shapley],
    features: Any = None,
    *,
    top: int | None = None,
    color: str | None = "auto",
    by: Any = None,
    by_bins: int | None = None,
    palette: style.Palette = style.COLUMN,
    trend: bool = True,
    band: bool = True,
    distribution: bool = True,
    share_y: bool = True,
    limits: Limits | None = None,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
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
    palette : the colours for a column of numbers or dates.
    trend : whether to draw the trend, and the mean and range of each level.
    band : whether to draw 95% error bars on sampled values.
    distribution : whether to draw the density of the influence at the left and the value counts beneath.
    share_y : whether all features share one vertical scale. Facets always do.
    limits : (low, high) of the vertical scale, either of which may be None.
    max_levels : how many of a feature's commonest levels to draw.
    caption : whether to say below the figure what is shown.
    ax : an Axes for each panel, facet by facet. Each holds its panel with all the labels.

    Returns
    -------
    The Axes of a single panel, or the Figure of several.
    """
    listed = list(results.values())
    if len({len(result.rows) for result in listed}) != 1:
        raise ValueError("results must explain the same rows. Compute them with interplay.compare.")
    info, grouping = captions.shared_info([r.info for r in listed]), Grouping.of(results, color, by, by_bins)
    facets = list(product(enumerate(info.labels), grouping.facets()))
    names, cut = _chosen(listed, features, top, usual=6 if len(facets) == 1 else 3)
    columns = [_column(listed, name) for name in names]
    rulers = [Ruler.of_observed(column, check_count("max_levels", max_levels)) for column in columns]
    tints = [grouping.colour_column(name) for name in names]
    colours, legends, sheet = _colours(tints, palette, Sheet([], [], grouping.keys(), ""))
    clouds = [
        [grouping.clouds(name, target, rows, own) for name, own in zip(names, colours, strict=True)]
        for (target, _), (_, rows) in facets
    ]
    scales = _scales(clouds, share_y, band, limits)

    panels = []
    for ((_, label), (title, _)), cells in zip(facets, facet_cells(len(names), len(facets)), strict=True):
        for cell, x, y, legend in zip(cells, rulers, scales, legends, strict=True):
            x = replace(x, has_strip=distribution)
            y = replace(y, name=captions.influence_label(label), has_strip=distribution)
            is_labelled = cell[1] == 0 or not share_y or len(names) == 1
            panels.append(Panel(cell, x, y, y_side="left" if is_labelled else None, title=title, **legend))

    contents = [content for row in clouds for content in row]
    has_errors = band and any(cloud.errors.any() for content in contents for cloud in content)
    has_strips = any(ruler.kind == "levels" or ruler.missing_share is not None for ruler in rulers)
    words = captions.join(
        shapley_parts.source(listed),
        cut,
        "Colour: the strongest interaction partner." * (color == "auto" and any(tints)),
        "Infinite values lie at the ends." * any(np.isinf(column.positions).any() for column in columns),
        "Lines: trends." * (trend and any(ruler.kind != "levels" for ruler in rulers)),
        "Strips: mean and range." * (trend and has_strips),
        f"Error bars: 95% intervals, on up to {MOST_ERROR_BARS} rows." * has_errors,
        "Left: density of the influence. Beneath: value counts." * distribution,
        *captions.hidden_levels(rulers, info),
    )
    sheet = replace(sheet, caption=words if caption else "")
    axes = open_each(panels, sheet, (4.4, 3.0) if len(panels) == 1 else (2.7, 2.1), ax)
    weights = shapley_parts.row_weights(listed[0])
    for one, panel, column, content in zip(axes, panels, columns * len(facets), contents, strict=True):
        draw_backdrop(one, panel, zero=True)
        draw_influence(
            one, panel, column, weights, content, trend=trend, band=band, distribution=distribution
        )
    return style.drawn(axes)


def _chosen(results: Sequence[Shapley], features: Any, top: int | None, usual: int) -> tuple[list[str], str]:
    sizes: dict[str, float] = {}
    for result in results:
        for name, size in zip(result.features, result.importance().values, strict=True):
            sizes[name] = max(sizes.get(name, 0), np.mean(size))
    ranked = sorted(sizes, key=lambda name: -sizes[name])
    return captions.chosen(ranked, features, top, usual, "most important features")


def _column(results: Sequence[Shapley], name: str) -> Observed:
    """A feature's values as the first model that takes it saw them. A group has one level for all rows."""
    result = next(result for result in results if name in result.features)
    if column := result.observed(name):
        return replace(column, name=name)
    count = len(result.members[name])
    label = f"group of {count} features" if count > 1 else "all rows"
    return Observed.of(NumpyColumn(name, np.full(len(result.rows), label)))


def _colours(
    tints: Sequence[Observed | None], palette: style.Palette, sheet: Sheet
) -> tuple[list[np.ndarray | None], list[dict[str, Any]], Sheet]:
    """Each feature's colours and own legend. A column that colours them all is explained only once."""
    if tints[0] and all(tint is tints[0] for tint in tints):
        shared = colour_by_column(tints[0], palette)
        sheet = replace(sheet, scales=shared.scales, keys=as_dots(shared.keys))
        return [shared.colours] * len(tints), [{}] * len(tints), sheet
    found = [own_legend(tint, palette) if tint else (None, {}) for tint in tints]
    return [colours for colours, _ in found], [legend for _, legend in found], sheet


def _scales(clouds: list[list[list[Cloud]]], share_y: bool, band: bool, limits: Limits | None) -> list[Ruler]:
    """A vertical scale for each feature, from the clouds of each facet and feature."""
    own = [[cloud for content in facets for cloud in content] for facets in zip(*clouds, strict=True)]
    if share_y:
        return [influence_ruler([cloud for part in own for cloud in part], band, limits)] * len(own)
    return [influence_ruler(part, band, limits) for part in own]
