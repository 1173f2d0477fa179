"""The correlation matrix in clustered order, with its clusters outlined."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from interplay.errors import check_count
from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import ColourScale, LegendEntry
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import box_corners, draw_cells, draw_outlines
from interplay.plots.core.panels import Panel, open_each
from interplay.results.associations import Associations
from interplay.results.vivi import STRONG_ASSOCIATION

_MOST_ANNOTATED = 15
_LONGEST_LABEL = 34
_CATEGORY_MARK = "\N{DAGGER}"


def plot_associations(
    associations: Associations,
    *,
    threshold: float | None = STRONG_ASSOCIATION,
    annotate: bool | None = None,
    max_features: int = 100,
    palette: style.Palette = style.SIGNED,
    caption: bool = True,
    figsize: FigureSize | None = None,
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
    figsize : (width, height) in inches, or only a width.
    ax : an Axes.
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
    spans = [np.array([members[0] - 0.5, members[-1] + 0.5]) for members in places if len(members) > 1]

    shown = text.shorten(map(associations.info.naming.name, names), text.LONGEST_NAME - 2)
    is_mixed = is_categorical.any() and not is_categorical.all()
    labels = [
        f"{label} {_CATEGORY_MARK}" if is_mixed and marked else label
        for label, marked in zip(shown, is_categorical, strict=True)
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
    outline = Patch(facecolor="none", edgecolor=style.ink())
    legend: list[LegendEntry] = (
        [(outline, f"cluster: mean |association| \u2265 {threshold:g}")] if spans else []
    )
    x, y = (
        FeatureAxis.of_levels("", labels, _LONGEST_LABEL),
        FeatureAxis.of_levels("", labels[::-1], _LONGEST_LABEL),
    )
    side = float(np.clip(0.45 * len(names), 2.4, 6.0))
    frame = FigureFrame([scale], legend, words if caption else "", hides_data=True)
    [panel] = open_each([Panel(x, y)], frame, (side, side), Canvas(ax, figsize))
    draw_cells(panel, values[::-1], scale, "associations", unknown=style.grey())  # rows count from the bottom
    boxes = [box_corners(span, len(names) - 1 - span) for span in spans]
    draw_outlines(panel, boxes, "clusters", 1, has_halo=True)
    if annotate or (annotate is None and len(names) <= _MOST_ANNOTATED):
        numbers = np.where(np.isnan(values), "", text.numbers(values, 1, digits=3))
        text.draw_values(
            panel, numbers[::-1], scale.colours(values[::-1]), 0 if annotate else style.SMALLEST_SIZE
        )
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
