"""Invisible shapes over a figure, which lead to panels and show values under the pointer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from interplay.data.axis import Axis, slot_texts
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.bins import Bins
from interplay.data.profile import Profile
from interplay.plots.core.text import POINTS_PER_INCH
from interplay.plots.core.ticks import feature_axis_of
from interplay.report.links import Links, Name
from interplay.results.shapley import Shapley
from interplay.results.surfaces import Surface
from interplay.results.vivi import Vivi
from interplay.wording import number

_NODE_RADIUS = 13
_N_PROBED = 30


@dataclass(frozen=True)
class Hotspot:
    """An SVG shape with a fixed `tip`, or with a `probe` from which the script reads the nearest value.

    A probe has `x` and perhaps `y`, each with a name and its points' places and labels, and `series` of
    values for those points.
    """

    shape: str
    geometry: dict[str, float]
    href: str = ""
    tip: str = ""
    probe: dict[str, Any] = field(default_factory=dict)


def _on_page(ax: Axes, points: Any) -> np.ndarray:
    """From data to the SVG's points, which count from the top left."""
    figure = ax.figure
    x, y = (ax.transData.transform(np.asarray(points, float)) * POINTS_PER_INCH / figure.dpi).T
    return np.column_stack([x, figure.bbox.height * POINTS_PER_INCH / figure.dpi - y]).round(1)


def _box(ax: Axes, x: Sequence[float] | None = None, y: Sequence[float] | None = None) -> dict[str, float]:
    corners = _on_page(ax, np.column_stack([x or ax.get_xlim(), y or ax.get_ylim()]))
    sizes = [*corners.min(axis=0), *np.ptp(corners, axis=0).round(1)]
    return dict(zip(("x", "y", "width", "height"), map(float, sizes), strict=True))


def _side(
    ax: Axes, name: str, places: np.ndarray, labels: Sequence[str], along: int
) -> tuple[dict[str, Any], np.ndarray]:
    """One side of a probe, and which of the points are drawn. The others must not reach the file."""
    drawn = np.flatnonzero(np.isfinite(places))
    at = _on_page(ax, np.column_stack([places[drawn]] * 2))[:, along]
    return {"name": name, "at": at.tolist(), "labels": [labels[slot] for slot in drawn.tolist()]}, drawn


def along_curves(ax: Axes, axis: Axis, series: Mapping[str, np.ndarray], href: str = "") -> Hotspot:
    """A probe of curves. Each of the `series` has a value for each slot."""
    x, drawn = _side(ax, axis.name, feature_axis_of(ax.xaxis).place_slots(axis), slot_texts(axis), 0)
    values = [[label, [number(value) for value in one[drawn].tolist()]] for label, one in series.items()]
    return Hotspot("rect", _box(ax), href, probe={"x": x, "series": values})


def along_trends(
    ax: Axes, name: str, target: int, groups: Mapping[str, tuple[Shapley, np.ndarray | None]]
) -> Hotspot:
    """Each group's mean influence in a few cells of the feature. A group is a result and a row mask."""
    first = next(iter(groups.values()))[0]
    column = first.data[name]
    profile = Profile(
        NumpyColumn(name, np.where(column.missing, np.nan, feature_axis_of(ax.xaxis).place_rows(column)))
    )
    bins = Bins.of(profile, _N_PROBED, _N_PROBED)
    cell = bins.place(profile.column)
    cell[profile.column.missing & ~column.missing] += 1  # values that are not drawn are not missing
    rows = [int(np.argmax(profile.column.values == point)) for point in bins.middles(profile)]
    axis = Axis(name, column.kind, column.values[rows], bool(column.missing.any()), *np.zeros((3, 0)))
    series = {}
    for label, (shapley, mask) in groups.items():
        weights = shapley.weights if mask is None else shapley.weights * mask
        totals = np.bincount(cell, weights, bins.size)
        sums = np.bincount(cell, weights * shapley.info.by_output(shapley[name])[:, target], bins.size)
        series[label] = sums / np.where(totals > 0, totals, np.nan)
    return along_curves(ax, axis, series)


def over_surface(ax: Axes, surface: Surface, target: int, label: str, href: str = "") -> Hotspot:
    (x, columns), (y, rows) = (
        _side(ax, axis.name, side.place_slots(axis), slot_texts(axis), along)
        for along, (axis, side) in enumerate(
            zip(surface.axes, map(feature_axis_of, (ax.xaxis, ax.yaxis)), strict=True)
        )
    )
    values = [number(value) for value in surface.means[..., target][np.ix_(columns, rows)].ravel().tolist()]
    return Hotspot("rect", _box(ax), href, probe={"x": x, "y": y, "series": [[label, values]]})


def over_panel(ax: Axes, name: Name) -> Hotspot:
    return Hotspot("rect", _box(ax), name.href, name.text)


def over_rows(ax: Axes, tips: Sequence[Name]) -> Iterator[Hotspot]:
    """A band for each row of a dot plot, from the top, that takes in the row's label."""
    for row, tip in enumerate(tips[::-1]):
        box = _box(ax, y=(row - 0.5, row + 0.5))
        if ax.get_yticklabels():
            box |= {"x": 0, "width": round(box["x"] + box["width"], 1)}
        yield Hotspot("rect", box, tip.href, tip.text)


def _entry(vivi: Vivi, row: int, column: int, target: int, links: Links) -> tuple[str, str]:
    first, second = vivi.features[row], vivi.features[column]
    name = links.feature(first) if row == column else links.pair(first, second)
    label = vivi.importance_label if row == column else vivi.interaction_label
    return (
        name.href,
        f"{name.text}\n{label}: {number(vivi.by_target.values[row, column, target]) or 'unknown'}",
    )


def over_heatmap(ax: Axes, vivi: Vivi, target: int, links: Links) -> Iterator[Hotspot]:
    for row, column in np.ndindex(vivi.values.shape[:2]):
        box = _box(ax, (column - 0.5, column + 0.5), (row - 0.5, row + 0.5))
        yield Hotspot("rect", box, *_entry(vivi, row, column, target, links))
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        for name, label in zip(vivi.features, labels, strict=False):  # an inner panel has none
            (x0, y0), (x1, y1) = ax.transData.inverted().transform(label.get_window_extent())
            yield Hotspot("rect", _box(ax, (x0, x1), (y0, y1)), links.feature(name).href, name)


def over_network(ax: Axes, vivi: Vivi, target: int, links: Links) -> Iterator[Hotspot]:
    parts: dict[Any, Any] = {part.get_gid(): part for part in ax.collections}
    nodes = np.asarray(parts["nodes"].get_offsets())
    centres = _on_page(ax, nodes).tolist()
    for ends in parts["edges"].get_segments():
        row, column = (int(np.abs(nodes - end).sum(axis=1).argmin()) for end in ends)
        line = dict(zip(("x1", "y1", "x2", "y2"), [*centres[row], *centres[column]], strict=True))
        yield Hotspot("line", line, *_entry(vivi, row, column, target, links))
    for node, (x, y) in enumerate(centres):
        yield Hotspot(
            "circle", {"cx": x, "cy": y, "r": _NODE_RADIUS}, *_entry(vivi, node, node, target, links)
        )
