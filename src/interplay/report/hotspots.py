"""Invisible shapes over a figure, which lead to panels and show values under the pointer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text

from interplay.data.axis import Axis, slot_texts
from interplay.plots.core.text import POINTS_PER_INCH
from interplay.plots.core.ticks import feature_axis_of
from interplay.report.coarse import rounded
from interplay.report.links import Links, Name
from interplay.results.curves import Curve
from interplay.results.info import Info
from interplay.results.surfaces import Surface
from interplay.results.vivi import Vivi
from interplay.wording import number

_NODE_RADIUS = 13


@dataclass(frozen=True)
class Hotspot:
    """An SVG shape with a fixed `tip`, or with a `probe` from which the script reads the nearest value.

    A probe has a `probe_side` as `x` and perhaps as `y`, and a list of `probe_series`.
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


def probe_side(axis: Axis, info: Info, at: np.ndarray) -> dict[str, Any]:
    """The slots that can be read, which are those with a place `at` which they are drawn."""
    is_drawn = np.isfinite(at)
    labels = [label for label, drawn in zip(slot_texts(axis), is_drawn, strict=True) if drawn]
    name, are_numbers = info.naming.label(axis.name), axis.kind == "numeric"
    return {"name": name, "at": at[is_drawn].tolist(), "labels": labels, "areNumbers": are_numbers}


def probe_series(name: str, values: np.ndarray, places: np.ndarray | None = None) -> dict[str, Any]:
    """A value for each slot or tile and, if they are drawn as a curve, the (x, y) at which to mark each."""
    series: dict[str, Any] = {"name": name, "values": [rounded(value) for value in values.tolist()]}
    return series if places is None else series | {"at": np.nan_to_num(places).tolist()}


def along_curve(ax: Axes, curve: Curve, info: Info, href: str) -> Hotspot:
    values = curve.means[0, :, 0]
    places = _on_page(ax, np.c_[feature_axis_of(ax.xaxis).place_slots(curve.axis), np.nan_to_num(values)])
    series = [probe_series(info.labels[0], values, places)]
    return Hotspot(
        "rect", _box(ax), href, probe={"x": probe_side(curve.axis, info, places[:, 0]), "series": series}
    )


def over_surface(ax: Axes, surface: Surface, info: Info, href: str) -> Hotspot:
    probe: dict[str, Any] = {"series": [probe_series(info.labels[0], surface.means.ravel())]}
    for along, (key, side, axis) in enumerate(zip("xy", (ax.xaxis, ax.yaxis), surface.axes, strict=True)):
        places = np.tile(ax.viewLim.p0, (axis.n_slots, 1))
        places[:, along] = feature_axis_of(side).place_slots(axis)
        probe[key] = probe_side(axis, info, _on_page(ax, places)[:, along])
    return Hotspot("rect", _box(ax), href, probe=probe)


def over_panel(ax: Axes, name: Name) -> Hotspot:
    return Hotspot("rect", _box(ax), name.href, name.text)


def over_rows(ax: Axes, tips: Sequence[Name]) -> Iterator[Hotspot]:
    """A band for each row of a dot plot, from the top, that takes in the row's label."""
    for row, tip in enumerate(tips[::-1]):
        box = _box(ax, y=(row - 0.5, row + 0.5))
        if ax.get_yticklabels():
            box |= {"x": 0, "width": round(box["x"] + box["width"], 1)}
        yield Hotspot("rect", box, tip.href, tip.text)


def _entry(vivi: Vivi, row: int, column: int, links: Links) -> tuple[str, str]:
    first, second = vivi.features[row], vivi.features[column]
    name = links.feature(first) if row == column else links.pair(first, second)
    label = vivi.importance_label if row == column else vivi.interaction_label
    lines = [name.text, f"{label}: {number(vivi.values[row, column]) or 'unknown'}"]
    if vivi.confirmed is not None and row != column:
        lines.append("confirmed on held-out rows" if vivi.confirmed[row, column] else "not confirmed")
    return name.href, "\n".join(lines)


def _over_label(ax: Axes, label: Text, name: Name) -> Hotspot:
    (x0, y0), (x1, y1) = ax.transData.inverted().transform(label.get_window_extent())
    return Hotspot("rect", _box(ax, (x0, x1), (y0, y1)), name.href, name.text)


def over_heatmap(ax: Axes, vivi: Vivi, links: Links) -> Iterator[Hotspot]:
    for row, column in np.ndindex(vivi.values.shape):
        box = _box(ax, (column - 0.5, column + 0.5), (row - 0.5, row + 0.5))
        yield Hotspot("rect", box, *_entry(vivi, row, column, links))
    for along, labels in enumerate((ax.get_xticklabels(), ax.get_yticklabels())):
        for label in labels:
            yield _over_label(ax, label, links.feature(vivi.features[round(label.get_position()[along])]))


def over_network(ax: Axes, vivi: Vivi, links: Links) -> Iterator[Hotspot]:
    parts: dict[Any, Any] = {part.get_gid(): part for part in ax.collections}
    nodes = np.asarray(parts["nodes"].get_offsets())
    centres = _on_page(ax, nodes).tolist()
    for ends in parts["edges"].get_segments():
        row, column = (int(np.abs(nodes - end).sum(axis=1).argmin()) for end in ends)
        line = dict(zip(("x1", "y1", "x2", "y2"), [*centres[row], *centres[column]], strict=True))
        yield Hotspot("line", line, *_entry(vivi, row, column, links))
    for label, name in zip(ax.texts, vivi.features, strict=True):
        yield _over_label(ax, label, links.feature(name))
    for node, (x, y) in enumerate(centres):
        yield Hotspot("circle", {"cx": x, "cy": y, "r": _NODE_RADIUS}, *_entry(vivi, node, node, links))
