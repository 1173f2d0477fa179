"""Importance as sorted dots or bars, several results side by side."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.errors import check_choice
from interplay.plots.core import captions, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import as_dots, group_colours, group_legend, line_entry
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import draw_row_backdrop, draw_row_marks
from interplay.plots.core.panels import Panel, open_each
from interplay.plots.core.style import IMPORTANCE, accent, drawn, grey
from interplay.results.importance import Importance, Scores
from interplay.results.selection import Selection

_USUAL_TOP = 20
_LONGEST_NAME = 34
_LONGEST_TRIPLE = 72
# H statistics are drawn as importance is, but are named for what they are.
_INTERACTIONS = {
    "total": "Interaction among all the features,",
    "overall": "Interaction of each feature with all the others,",
    "pairwise": "Interaction of each pair in the model,",
    "three-way": "Interaction of three features beyond that of their pairs,",
}
_SELECTION_NOTE = "Selection allows for the number of tests (Benjamini-Yekutieli); the error bars do not."


def plot_importance(
    results: Scores | Sequence[Scores] | Mapping[str, Scores],
    *others: Scores,
    top: int | None = _USUAL_TOP,
    style: Literal["dots", "bars"] = "dots",
    caption: bool = True,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw a panel for each result, all in the order of the first, with 95% error bars.

    Results that measure the same thing share a scale. Several targets get a colour each.

    Parameters
    ----------
    results, others : one or several results. Also a list, or a dict whose keys become the titles
        A feature that a result lacks stays blank there.
    top : how many features to draw; None for all.
    style : "dots" or "bars".
    caption : whether to say below the figure which rows were used.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each result.

    Returns
    -------
    The Axes of a single result, or the Figure of several.
    """
    return _plot(
        *_titled([results, *others] if others else results), top, style, caption, Canvas(ax, figsize, columns)
    )


def plot_selection(
    selections: Selection | Mapping[str, Selection],
    *,
    top: int | None = None,
    style: Literal["dots", "bars"] = "dots",
    caption: bool = True,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw the importance that each model's test saw, in colour for the selected features and else in grey.

    `top` is by default 20, or as many as it takes to reach the last selected feature. The other options are
    those of `plot_importance`.
    """
    selections = {"": selections} if isinstance(selections, Selection) else selections
    titles, last = [], _USUAL_TOP
    first, *others = selections.values()
    ranked = list(
        dict.fromkeys(one.features[j] for one in (first, *others) for j in one.importance.ranking())
    )
    for name, one in zip(text.shorten(selections), selections.values(), strict=True):
        last = max([last, *(ranked.index(feature) + 1 for feature in one.selected)])
        count = f"{len(one.selected)} of {len(one.features)} selected"
        titles.append(
            f"{name}: {count} (FDR {one.fdr:g})"
            if others
            else f"{count} at a false discovery rate of {one.fdr:g}"
        )
    listed, selected = (
        [getattr(one, field) for one in selections.values()] for field in ("importance", "selected")
    )
    return _plot(
        titles, listed, last if top is None else top, style, caption, Canvas(ax, figsize, columns), selected
    )


def _plot(
    titles: Sequence[str],
    listed: Sequence[Scores],
    top: int | None,
    style: str,
    caption: bool,
    canvas: Canvas,
    selected: Sequence[Sequence[str]] | None = None,
) -> Axes | Figure:
    check_choice("style", style, ("dots", "bars"))
    ranked = list(dict.fromkeys(result.features[j] for result in listed for j in result.ranking()))
    what, longest = "most important features", _LONGEST_NAME
    if listed[0].kind == "three-way":
        what, longest = "strongest triples", _LONGEST_TRIPLE
    elif listed[0].kind == "pairwise":
        what, longest = "strongest pairs", _LONGEST_TRIPLE
    elif listed[0].kind in _INTERACTIONS:
        what = "most interacting features"
    names, cut = captions.strongest(ranked, len(ranked) if top is None else top, what)
    tables = [_table(result, names[::-1]) for result in listed]
    targets = list(dict.fromkeys(t for one in listed if one.info.has_output_axis for t in one.info.labels))
    colour_of = dict(zip(targets, group_colours(len(targets)), strict=True))

    extents: dict[str, list[np.ndarray]] = {}
    for result, (values, reach) in zip(listed, tables, strict=True):
        extents.setdefault(result.label, []).extend(
            [values - reach, values + reach, np.array([result.measure.null])]
        )
    naming = reduce(or_, (result.info.naming for result in reversed(listed)))
    rows = FeatureAxis.of_levels("", [naming.name(name) for name in names[::-1]], longest)
    panels = [
        Panel(FeatureAxis.of_values(result.label, extents[result.label]), rows, title=title)
        for title, result in zip(titles, listed, strict=True)
    ]

    words = captions.join(
        *_sources(titles, listed),
        cut,
        captions.intervals("Error bars", listed[0].info) if any(reach.any() for _, reach in tables) else "",
        "" if selected is None else _SELECTION_NOTE,
    )
    mark = accent(IMPORTANCE(0.72))
    legend = group_legend("", targets, group_colours(len(targets)))
    if selected is not None:
        legend = [*as_dots([line_entry("selected", mark)]), *as_dots([line_entry("not selected", grey())])]
    frame = FigureFrame(
        [], as_dots(legend) if style == "dots" and selected is None else legend, words if caption else ""
    )
    height = max(len(names) * max(0.23, 0.09 * len(targets)), 0.8)
    axes = open_each(panels, frame, (3.8 if len(panels) == 1 else 2.6, height), canvas)
    for place, (one, result, (values, reach)) in enumerate(zip(axes, listed, tables, strict=True)):
        several = result.info.has_output_axis
        colours = [colour_of[label] for label in result.info.labels] if several else [mark]
        draw_row_backdrop(one, result.measure.null)
        if selected is not None:
            is_selected = np.array([[name in selected[place]] for name in names[::-1]])
            draw_row_marks(
                one, np.where(is_selected, np.nan, values), reach, result.measure.null, [grey()], style
            )
            values = np.where(is_selected, values, np.nan)
        draw_row_marks(one, values, reach, result.measure.null, colours, style)
        if isinstance(result, Importance) and result.rank_range is not None:
            _draw_ranks(one, dict(zip(result.features, result.rank_texts(), strict=True)), names[::-1])
    return drawn(axes)


def _draw_ranks(ax: Axes, ranks: Mapping[str, str], names: Sequence[str]) -> None:
    side = ax.secondary_yaxis("right", gid="ranks")
    side.set_ticks(range(len(names)), [ranks.get(name, "") for name in names])
    side.set_ylabel("ranks")
    side.tick_params(length=0)
    side.spines[:].set_visible(False)


def _titled(results: Any) -> tuple[list[str], list[Scores]]:
    if isinstance(results, Scores):
        results = [results]
    listed = list(results.values() if isinstance(results, Mapping) else results)
    if not listed or not all(isinstance(result, Scores) for result in listed):
        raise TypeError("results must be one or more Importance results, in a list or a dict.")
    if isinstance(results, Mapping):
        return text.shorten(results, 48), listed
    kinds = [result.kind for result in listed]
    return kinds if len(set(kinds)) > 1 else [""] * len(listed), listed


def _table(result: Scores, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """(names, targets) values, NaN where the result lacks a name, and the half widths of their intervals."""
    place = {name: j for j, name in enumerate(result.features)}
    rows = [place.get(name, -1) for name in names]
    blank, found = np.full(len(result.info.targets), np.nan), result.by_target
    values, errors = (np.vstack([array, blank])[rows] for array in (found.values, found.std_error))
    return values, result.critical_value * np.nan_to_num(errors)


def _sources(titles: Sequence[str], results: Sequence[Scores]) -> list[str]:
    sources = [f"for {result.info.output_name}, on {result.rows}." for result in results]
    if len(set(sources)) == 1:
        kinds = {result.kind for result in results}
        kind = results[0].kind
        name = _INTERACTIONS.get(kind, f"Importance ({kind})") if len(kinds) == 1 else "Importance"
        return [f"{name} {sources[0]}"]
    return [
        f"{title or f'Panel {place}'}: {source}"
        for place, (title, source) in enumerate(zip(titles, sources, strict=True), 1)
    ]
