"""The library's own plots as figures of the page, and the charts that several sections draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from interplay.plots.core.text import POINTS_PER_INCH
from interplay.plots.importance import plot_importance
from interplay.report import hotspots, svg
from interplay.report.blocks import html
from interplay.report.charts import Series, curve_chart
from interplay.report.hotspots import Hotspot
from interplay.report.links import Name
from interplay.report.privacy import Influence, ShownMeans
from interplay.results.curves import Curve
from interplay.results.importance import Importance
from interplay.results.info import Info
from interplay.wording import number

MOST_FEATURES = 20
PAGE_WIDTH = 7.0  # inches: a figure of this width prints at its own size

HotspotsOf = Callable[[Axes, int], Iterable[Hotspot]]


def picture(drawn: Any, title: str, hotspots_of: HotspotsOf, caption: str = "") -> Markup:
    """Convert what a plot returned. `hotspots_of` gets each Axes with its number."""
    figure = drawn.figure
    contents, smallest = svg.contents(figure)
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
    found = [hotspot for place, ax in enumerate(panels) for hotspot in hotspots_of(ax, place)]
    width, height = (figure.get_size_inches() * POINTS_PER_INCH).round(1).tolist()
    return html.figure(title, caption, width, height, smallest, contents, found)


def for_target(title: str, info: Info, target: int) -> str:
    return f"{title}: {info.targets[target]}" if info.has_output_axis else title


def mean_series(name: str, curve: Curve, target: int, segment: int = 0) -> Series:
    means, reach = curve.means[segment, :, target], curve.critical_value * curve.errors[segment, :, target]
    return Series(name, means, (means - reach, means + reach) if np.nan_to_num(reach).any() else None)


def calibration_chart(title: str, cells: ShownMeans, info: Info, target: int) -> Markup:
    prefix = f"{info.targets[target]}: " if info.has_output_axis else ""
    series = [
        Series(
            f"{prefix}observed", cells.observed[:, target], (cells.lower[:, target], cells.upper[:, target])
        ),
        Series(f"{prefix}predicted", cells.predicted[:, target]),
    ]
    return curve_chart(for_target(title, info, target), cells.axis, info, info.labels[target], series)


def influence_chart(
    found: Influence, info: Info, labels: Sequence[str], target: int, caption: Any = ""
) -> Markup:
    suffix = f", {info.targets[target]}" if info.has_output_axis and len(found.trends) == 1 else ""
    return curve_chart(
        for_target("Influence sensitivity", info, target),
        found.axis,
        info,
        f"influence on {labels[target]}",
        [Series(name + suffix, values[:, target]) for name, values in found.trends.items()],
        points={name: values[:, [0, 1 + target]] for name, values in found.points.items()},
        caption=caption,
    )


def importance_picture(
    results: Mapping[str, Importance], link: Callable[[str], Name], caption: str = ""
) -> Markup:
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
        lines = ["not taken"]
        if name in result.features:
            targets = (
                [f", {target}" for target in result.info.targets] if result.info.has_output_axis else [""]
            )
            values = zip(targets, np.atleast_1d(result[name]), strict=True)
            lines = [f"{result.label}{target}: {number(value)}" for target, value in values]
        return Name("\n".join([link(name).text, *lines]), link(name).href)

    return picture(
        plot_importance(results, top=MOST_FEATURES, style="bars", figsize=PAGE_WIDTH),
        "Importance",
        lambda ax, place: hotspots.over_rows(ax, [tip(listed[place], name) for name in names]),
        caption,
    )
