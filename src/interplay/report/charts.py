"""The page's many small charts, laid out here and written as SVG by a template.

A matplotlib figure takes about a hundred times as long. What is drawn, what the pointer reads and what is
downloaded all come from the same numbers.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from interplay.data.axis import Axis, slot_texts
from interplay.plots.core import style, text
from interplay.plots.core.feature_axis import AxisOptions, span_of
from interplay.report.blocks import html
from interplay.report.coarse import rounded
from interplay.report.hotspots import Hotspot, probe_series, probe_side
from interplay.results.info import Info
from interplay.results.surfaces import Surface

_WIDTH, _TOP, _RIGHT, _HEIGHT = 270, 6, 256, 124
_FONT = 10.5
_STRIP = 12
_LONGEST_LEVEL = 13
_INK = "#22252a"
_DASHES = ("", "6 3", "2 2", "8 2 2 2")


class Series(NamedTuple):
    """A value for each slot, NaN where there is none, and perhaps the ends of a band."""

    name: str
    values: np.ndarray
    band: tuple[np.ndarray, np.ndarray] | None = None


class Mark(NamedTuple):
    """An SVG element. `kind` is its class."""

    shape: str
    kind: str
    attributes: dict[str, Any]
    words: str = ""


class _Side:
    """Where an axis's slots lie between two ends, and its ticks. The library's own plots choose the scale."""

    def __init__(self, axis: Axis, info: Info, start: float, end: float) -> None:
        self.axis, self._ends = axis, (start, end)
        self._own = own = AxisOptions(info, max(1, len(axis.grid)), None).for_grids(axis)
        self.name = f"{own.name}, log scale" if own.warp else own.name
        self.at = self._place(own.place_slots(axis))

    def _place(self, numbers: Any) -> np.ndarray:
        forward = self._own.warp.forward
        return np.interp(forward(np.asarray(numbers)), forward(np.array(self._own.limits)), self._ends).round(
            1
        )

    def borders(self) -> np.ndarray:
        """(slots, 2): each slot's stretch of the side."""
        own, size = self._own, len(self.axis.grid)
        low, high = self._place(own.ends)
        edges = np.concatenate([[low], (self.at[:size][1:] + self.at[:size][:-1]) / 2, [high]])
        found = np.column_stack([edges[:-1], edges[1:]])[:size]
        if self.axis.has_missing:
            found = np.vstack([found, [2 * self.at[-1] - self._ends[1], self._ends[1]]])
        return np.sort(found, axis=1)

    def ticks(self, is_level: bool) -> list[tuple[float, str]]:
        """All levels, or as many round numbers as have room. `is_level` says that the labels lie along the side."""
        own, axis, size = self._own, self.axis, len(self.axis.grid)
        slots = list(zip(self.at.tolist(), slot_texts(axis), strict=True))
        if axis.has_levels:
            return list(zip(self.at.tolist(), text.shorten(slot_texts(axis), _LONGEST_LEVEL), strict=True))
        wanted = slots[:size]
        if own.duration:
            wanted = [(at, rounded(x)) for (at, _), x in zip(wanted, own.numbers(axis.grid), strict=True)]
        elif own.kind != "dates" and size > 2:
            numbers: Any = MaxNLocator(5, steps=[1, 2, 5, 10], integer=own.kind == "integers").tick_values(
                own.low, own.high
            )
            if own.warp:
                decades = np.unique(
                    np.sign(axis.grid) * 10 ** np.floor(np.log10(np.abs(axis.grid).clip(1e-300)))
                )
                numbers = np.concatenate([[0], decades[::-1], 5 * decades, 2 * decades, numbers])
            numbers = [x for x in numbers if own.ends[0] <= x <= own.ends[1]]
            if len(numbers) > 1:
                wanted = list(
                    zip(self._place(numbers).tolist(), (rounded(x, 7) for x in numbers), strict=True)
                )
        kept: list[tuple[float, str]] = []
        for at, label in slots[size:] + wanted:
            room = [(_width(label) + _width(other)) / 2 + 5 if is_level else 1.5 * _FONT for _, other in kept]
            fits = not is_level or _width(label) / 2 <= min(at, _WIDTH - at) or not kept
            if fits and all(abs(at - other) >= least for (other, _), least in zip(kept, room, strict=True)):
                kept.append((at, label))
        return kept


def _width(label: str) -> float:
    return text.width(label, _FONT) * text.POINTS_PER_INCH


def _labels_below(side: _Side, bottom: float) -> tuple[list[Mark], float]:
    """The tick labels, turned if they would collide, and the height of the whole chart."""
    ticks = side.ticks(is_level=True)
    widest = max((_width(label) for _, label in ticks), default=0)
    marks = [_path("axis", "".join(f"M{at} {bottom}v3" for at, _ in ticks))]
    if side.axis.has_levels and widest + 3 > np.diff(side.at).min():
        turns = [{"transform": f"translate({at + 3.5:.1f} {bottom + 5})rotate(-90)"} for at, _ in ticks]
        marks += [Mark("text", "end", turn, label) for turn, (_, label) in zip(turns, ticks, strict=True)]
        return marks, round(bottom + widest + 8)
    for at, label in ticks:
        x = round(min(at, _WIDTH - _width(label) / 2), 1)
        marks.append(Mark("text", "middle", {"x": x, "y": bottom + 14}, label))
    return marks, bottom + 18


def _labels_left(ticks: Sequence[tuple[float, str]], left: float) -> list[Mark]:
    return [Mark("text", "end", {"x": left - 4, "y": round(at + 3.5, 1)}, label) for at, label in ticks]


def _margin(labels: Sequence[str]) -> int:
    return round(max(map(_width, labels), default=0)) + 7


def _path(kind: str, steps: str, **attributes: Any) -> Mark:
    return Mark("path", kind, {"d": steps, **attributes})


def _line(x: np.ndarray, y: np.ndarray) -> str:
    points = [f"{a:g} {b:g}" for a, b in zip(x.tolist(), y.tolist(), strict=True) if not np.isnan(b)]
    return f"M{'L'.join(points)}" if points else ""


def _dots(x: np.ndarray, y: np.ndarray) -> str:
    return "".join(f"M{a:g} {b:g}h0" for a, b in zip(x.tolist(), y.tolist(), strict=True) if not np.isnan(b))


def _series_marks(
    x: np.ndarray, n_joined: int, y: np.ndarray, band: Any, colour: str, dashes: str
) -> list[Mark]:
    """A line through the first `n_joined` slots, and dots with error bars at the others."""
    marks, joined, apart = [], slice(n_joined), slice(n_joined, None)
    if band is not None:
        around = _line(np.r_[x[joined], x[joined][::-1]], np.r_[band[0][joined], band[1][joined][::-1]])
        bars = "".join(map(_line, np.c_[x[apart], x[apart]], np.transpose(band)[apart]))
        marks += [_path("band", around, fill=colour), _path("bar", bars, stroke=colour)]
    dotted = slice(None) if np.isfinite(y).sum() <= 12 else apart
    marks.append(
        _path("curve", _line(x[joined], y[joined]), stroke=colour, **{"stroke-dasharray": dashes or None})
    )
    return [*marks, _path("dot", _dots(x[dotted], y[dotted]), stroke=colour)]


def curve_chart(
    title: Any,
    axis: Axis,
    info: Info,
    y_name: str,
    series: Sequence[Series],
    *,
    lines: np.ndarray | None = None,
    points: Mapping[str, np.ndarray] | None = None,
    unseen: Sequence[Series] = (),
    caption: Any = "",
    anchor: str = "",
) -> Markup:
    """Curves over a feature.

    Parameters
    ----------
    lines : (lines, slots) to draw thinly behind.
    points : by their label, (points, 2) of positions among the slots and values.
    unseen : values that are read and downloaded, but not drawn.
    """
    points, lines = points or {}, np.zeros((0, axis.n_slots)) if lines is None else lines
    bands = [end for one in series if one.band for end in one.band]
    low, high = span_of(
        *(one.values for one in series), *bands, lines, *(one[:, 1] for one in points.values())
    )
    bottom = _TOP + _HEIGHT
    floor = bottom - 5 - _STRIP * bool(axis.shares.any())

    def heights(values: Any) -> np.ndarray:
        return np.interp(values, (low, high), (floor, _TOP + 4)).round(1)

    numbers = [x for x in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= x <= high]
    y_ticks = [(float(heights(x)), rounded(x, 7)) for x in numbers]
    left = _margin([label for _, label in y_ticks])
    side, size = _Side(axis, info, left, _RIGHT), len(axis.grid)
    n_joined = 0 if axis.has_levels else size
    below, height = _labels_below(side, bottom)
    marks = [_path("grid", "".join(f"M{left} {at}H{_RIGHT}" for at, _ in y_ticks)), _strip(side, bottom)]
    marks += [_path("axis", f"M{left} {_TOP}V{bottom}H{_RIGHT}"), *_labels_left(y_ticks, left), *below]
    marks.append(_path("thin", "".join(_line(side.at[:size], heights(line[:size])) for line in lines)))

    colours = dict(
        zip(
            dict.fromkeys([*points, *(one.name for one in series)]), cycle(map(to_hex, style.group_palette()))
        )
    )
    if len(series) == 1 and (points or len(lines)):
        colours[series[0].name] = _INK
    rng, gap = np.random.default_rng(0), np.diff(side.at).min(initial=20) if axis.has_levels else 20
    for label, own in points.items():
        jitter = rng.uniform(-0.3, 0.3, len(own)) * gap * (own[:, 0] >= n_joined)
        x = (np.interp(own[:, 0], np.arange(axis.n_slots), side.at) + jitter).round(1)
        shade = colours[label] if colours[label] != _INK else to_hex(style.group_palette()[0])
        marks.append(_path("point", _dots(x, heights(own[:, 1])), stroke=shade))
    legend: list[tuple[str, str, str | None]] = [
        (label, colours[label], None) for label in points if label not in {one.name for one in series}
    ]
    read, is_apart = [], np.arange(axis.n_slots) >= n_joined
    is_read = np.isfinite([one.values for one in series]).any(axis=0)
    for place, (one, dashes) in enumerate(zip(series, cycle(_DASHES))):
        dodge = min(5, 0.7 * gap / len(series)) * (place - (len(series) - 1) / 2)
        x, y = (side.at + dodge * is_apart).round(1), heights(one.values)
        band = one.band and [heights(end) for end in one.band]
        marks += _series_marks(x, n_joined, y, band, colours[one.name], dashes)
        legend += [(one.name, colours[one.name], dashes)] * (len(series) > 1)
        read.append(probe_series(one.name, one.values[is_read], np.c_[x, y][is_read]))
        for end, values in zip(("95% lower", "95% upper"), one.band or (), strict=False):
            read.append(probe_series(f"{one.name}, {end}", values[is_read]))
    read += [probe_series(one.name, one.values[is_read]) for one in unseen]
    probe = {"x": probe_side(axis, info, np.where(is_read, side.at, np.nan)), "series": read}
    hotspots = [Hotspot("rect", _box(left, bottom), probe=probe)] if is_read.any() else []
    return html.chart(
        title, caption, y_name, side.name, _WIDTH, height, marks, hotspots, legend, None, anchor
    )


def _box(left: float, bottom: float) -> dict[str, float]:
    return {"x": left, "y": _TOP, "width": _RIGHT - left, "height": bottom - _TOP}


def _strip(side: _Side, bottom: float) -> Mark:
    """Bars for the share of the rows at each slot."""
    shares = side.axis.shares
    bars = zip(side.borders().round(1).tolist(), _STRIP * shares / (shares.max() or 1), strict=True)
    inset = 1.0 if side.axis.has_levels else 0.0
    return _path(
        "strip", "".join(f"M{a + inset:g} {bottom}v-{h:.1f}H{b - inset:g}V{bottom}z" for (a, b), h in bars)
    )


def surface_chart(title: str, surface: Surface, info: Info, target: int, caption: str, anchor: str) -> Markup:
    """Tiles over two features, on a colour scale of their own."""
    (first, second), values, bottom = surface.axes, surface.means[..., target], _TOP + 160
    y = _Side(second, info, bottom, _TOP)
    y_ticks = y.ticks(is_level=False)
    left = _margin([label for _, label in y_ticks])
    x = _Side(first, info, left, _RIGHT)
    low, high = span_of(values)
    shades = [to_hex(colour) for colour in style.PREDICTION(np.linspace(0, 1, 64))]
    tiles: dict[str, str] = {}
    across, down = x.borders().round(1).tolist(), y.borders().round(1).tolist()
    for column, row in np.argwhere(np.isfinite(values)).tolist():
        shade = shades[round(float(np.interp(values[column, row], (low, high), (0, 63))))]
        (x0, x1), (y0, y1) = across[column], down[row]
        tiles[shade] = tiles.get(shade, "") + f"M{x0:g} {y0:g}H{x1:g}V{y1:g}H{x0:g}z"
    below, height = _labels_below(x, bottom)
    marks = [_path("tiles", steps, fill=shade, stroke=shade) for shade, steps in tiles.items()]
    marks += [_path("axis", f"M{left} {_TOP}V{bottom}H{_RIGHT}"), *_labels_left(y_ticks, left), *below]
    sides = {"x": probe_side(first, info, x.at), "y": probe_side(second, info, y.at)}
    probe = sides | {"series": [probe_series(info.labels[target], values.ravel())]}
    hotspots = [Hotspot("rect", _box(left, bottom), probe=probe)]
    scale = (info.labels[target], rounded(low, 3), rounded(high, 3), shades[::9])
    return html.chart(title, caption, y.name, x.name, _WIDTH, height, marks, hotspots, [], scale, anchor)
