"""Turn the library's own plots into figures of the page, each with a caption and its hotspots."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from interplay.data.axis import Axis
from interplay.plots.core import captions
from interplay.plots.core.text import POINTS_PER_INCH
from interplay.plots.core.ticks import feature_axis_of
from interplay.plots.importance import plot_importance
from interplay.report import hotspots, svg
from interplay.report.blocks import html
from interplay.report.hotspots import Hotspot
from interplay.report.links import Links, Name
from interplay.results.importance import Importance
from interplay.results.shapley import Shapley
from interplay.wording import number

MOST_FEATURES = 20
IN_PANEL: dict[str, Any] = {"caption": False, "max_levels": 25}  # options of a plot within a panel

HotspotsOf = Callable[[Axes, int], Iterable[Hotspot]]


def picture(drawn: Any, title: str, hotspots_of: HotspotsOf, caption: str = "", anchor: str = "") -> Markup:
    """Convert what a plot returned. `hotspots_of` gets each Axes with its number; `anchor` is an element id."""
    figure = drawn.figure
    contents = svg.contents(figure)
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
    sides = [feature_axis_of(axis) for ax in panels for axis in (ax.xaxis, ax.yaxis)]
    words = captions.join(
        caption,
        *(f"{one.name}: only the {len(one.levels)} commonest levels." for one in sides if one.n_hidden),
    )
    found = [hotspot for place, ax in enumerate(panels) for hotspot in hotspots_of(ax, place)]
    width, height = (figure.get_size_inches() * POINTS_PER_INCH).round(1).tolist()
    return html.figure(title, words, width, height, contents, found, anchor)


def curve_picture(drawn: Any, title: str, axis: Axis, series_of: Callable[[int], dict[str, Any]]) -> Markup:
    """Convert a plot of curves. `series_of` gives a target's values under the pointer, by label."""
    return picture(drawn, title, lambda ax, target: [hotspots.along_curves(ax, axis, series_of(target))])


def influence_picture(drawn: Any, name: str, groups: Mapping[str, tuple[Shapley, Any]]) -> Markup:
    return picture(
        drawn, "Influence sensitivity", lambda ax, target: [hotspots.along_trends(ax, name, target, groups)]
    )


def importance_picture(results: Mapping[str, Importance], links: Links, caption: str = "") -> Markup:
    # Labelled by target alone, so that a class keeps its colour on every scale.
    results = {
        title: replace(one, info=replace(one.info, labels=tuple(map(str, one.info.targets))))
        if one.info.has_output_axis
        else one
        for title, one in results.items()
    }
    listed = list(results.values())
    names = list(dict.fromkeys(one.features[j] for one in listed for j in one.ranking()))[:MOST_FEATURES]

    def tip(result: Importance, name: str) -> Name:
        values = (
            ", ".join(map(number, np.atleast_1d(result[name]))) if name in result.features else "not taken"
        )
        return Name(f"{name}\n{result.label}: {values}", links.feature(name).href)

    return picture(
        plot_importance(results, top=MOST_FEATURES, style="bars"),
        "Importance",
        lambda ax, place: hotspots.over_rows(ax, [tip(listed[place], name) for name in names]),
        caption,
    )
