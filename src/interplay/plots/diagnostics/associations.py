"""The correlation matrix in clustered order, with its clusters outlined."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from interplay.errors import check_count
from interplay.plots.core import captions, style, text
from interplay.plots.core.colours import ColourScale, LegendEntry
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame, inner_size
from interplay.plots.core.marks import MOST_VECTOR_TILES, box_corners
from interplay.plots.core.panels import Panel, open_each
from interplay.results.associations import Associations
from interplay.results.vivi import STRONG_ASSOCIATION

_MOST_ANNOTATED = 15
_CATEGORY_MARK = "\N{DAGGER}"


def plot_associations(
    associations: Associations,
    *,
    threshold: float | None = STRONG_ASSOCIATION,
    annotate: bool | None = None,
    max_features: int = 100,
    palette: style.Palette = style.SIGNED,
    caption: bool = True,
    ax: Any = None,
) -> Axes:
    """Draw the matrix on a scale from -1 to 1, and outline the clusters of `associations.groups(threshold)`.

    Parameters
    ----------
    threshold : the mean |association| at which clusters are joined; None outlines nothing.
    annotate : whether to print the values in the cells; by default, for up to 15 features, if they fit.
    max_features : how many to draw. Those with the strongest association to another are kept.
    palette : a colormap or its name, or colours from -1 to 1.
    caption : whether to say below the figure which measures and rows were used.
    ax : an Axes. The labels, colour bar and caption all fit within its place.
    """
    groups = [] if threshold is None else list(associations.groups(threshold).values())
    others = np.where(np.eye(len(associations.features), dtype=bool), np.nan, associations.values)
    ranked = np.argsort(-np.nanmax(np.abs(others), axis=1, initial=0), kind="stable").tolist()
    kept, cut = captions.strongest(
        ranked, check_count("max_features", max_features), "most associated features"
    )
    kept.sort()
    names, is_categorical = [associations.features[j] for j in kept], associations.is_categorical[kept]
    values = others[np.ix_(kept, kept)]
    places = ([place for place, name in enumerate(names) if name in group] for group in groups)
    spans = [(members[0], members[-1]) for members in places if len(members) > 1]

    is_mixed = is_categorical.any() and not is_categorical.all()
    labels = [
        f"{label} {_CATEGORY_MARK}" if is_mixed and marked else label
        for label, marked in zip(text.shorten(names, text.LONGEST_NAME - 2), is_categorical, strict=True)
    ]
    measure, explanation = _measure(is_categorical)
    scale = ColourScale.fit(values, measure, palette, (-1, 1))
    info = associations.info
    words = captions.join(
        f"Over {'' if info.exact else 'a sample of '}{info.n_rows:,} rows, in clustered order.",
        explanation,
        cut,
        f"No cluster reaches a mean |association| of {threshold:g}." if threshold and not groups else "",
    )
    outline = Patch(facecolor="none", edgecolor=style.INK)
    legend: list[LegendEntry] = (
        [(outline, f"cluster: mean |association| \u2265 {threshold:g}")] if spans else []
    )
    x, y = FeatureAxis.of_levels("", labels), FeatureAxis.of_levels("", labels[::-1])
    side = float(np.clip(0.45 * len(names), 2.4, 6.0))
    [panel] = open_each(
        [Panel((0, 0), x, y, longest_level=text.LONGEST_NAME + 6)],
        FigureFrame([scale], legend, words if caption else ""),
        (side, side),
        ax,
    )
    cell = text.POINTS_PER_INCH * min(inner_size(panel)) / len(names)
    _draw_cells(panel, values[::-1], scale, spans, cell)
    size = min(style.TICK_SIZE, 0.9 * cell / (text.POINTS_PER_INCH * text.width("\N{MINUS SIGN}0.00", 1)))
    if annotate or (annotate is None and len(names) <= _MOST_ANNOTATED and size >= style.SMALLEST_SIZE):
        _draw_numbers(panel, values[::-1], scale, size)
    return panel


def _measure(is_categorical: np.ndarray) -> tuple[str, str]:
    """The name of the scale, and a sentence if it stands for several measures."""
    if not is_categorical.any():
        return "Spearman's rho", ""
    if is_categorical.all():
        return "Cramér's V", "Cramér's V has no sign."
    return "association", (
        f"Two numbers: Spearman's rho. A number and a category ({_CATEGORY_MARK}): the correlation ratio of "
        "ranks. Two categories: Cramér's V. Only rho has a sign."
    )


def _draw_cells(
    ax: Axes, values: np.ndarray, scale: ColourScale, spans: list[tuple[int, int]], cell: float
) -> None:
    """Draw the cells, with rows counted from the bottom and a grey diagonal, and outline the clusters."""
    count = len(values)
    edges = np.arange(count + 1) - 0.5
    ax.pcolormesh(
        edges,
        edges,
        values,
        cmap=scale.colormap.with_extremes(bad=style.RULE),
        norm=scale.norm,
        rasterized=values.size > MOST_VECTOR_TILES,
        gid="associations",
    )
    for seams in (ax.hlines, ax.vlines):
        seams(edges[1:-1], edges[0], edges[-1], colors=style.PAPER, linewidth=min(cell / 25, 1.2))
    sides = [np.array([first - 0.5, last + 0.5]) for first, last in spans]
    outlines = PolyCollection(
        [box_corners(side, count - 1 - side) for side in sides],
        facecolors="none",
        edgecolors=style.INK,
        linewidths=1.4,
        path_effects=[withStroke(linewidth=2.8, foreground=style.PAPER)],  # to show on dark cells
        zorder=3,
        clip_on=False,
        gid="clusters",
    )
    ax.add_collection(outlines, autolim=False)


def _draw_numbers(ax: Axes, values: np.ndarray, scale: ColourScale, size: float) -> None:
    backgrounds = scale.colours(values)
    for row, column in np.argwhere(~np.isnan(values)):
        number = f"{values[row, column]:z.2f}".replace("-", "\N{MINUS SIGN}")
        text.draw_on_fill(ax, column, row, number, size, backgrounds[row, column])
