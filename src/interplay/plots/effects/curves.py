"""Partial dependence, ICE and ALE curves, a panel for each feature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from interplay.data.axis import Axis
from interplay.errors import unknown
from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import (
    Colouring,
    ColourScale,
    LegendEntry,
    as_shown,
    check_column_name,
    colour_by_column,
    group_colours,
    group_legend,
    line_entry,
)
from interplay.plots.core.feature_axis import MOST_LEVELS, AxisOptions, Limits, span_of
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.effects.curve_panels import CurveContent, MeanCurve, draw_curve_panels
from interplay.results.curves import METHOD_NAMES, Curve, Curves
from interplay.results.info import Info
from interplay.results.surrogate import Surrogate
from interplay.wording import as_text, counted

_DEFAULT_BANDWIDTH = 0.04


def plot_curves(
    curves: Curves | Surrogate,
    features: Any = None,
    *,
    top: int | None = None,
    color: str | None = None,
    palette: style.Palette | None = None,
    ice: bool = True,
    band: bool = True,
    distribution: bool = True,
    smooth: bool | float = False,
    overlay: Any = None,
    label: str | None = None,
    share_y: bool = True,
    limits: Limits | None = None,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw each feature's curve over the distribution of its data, strongest first.

    Parameters
    ----------
    features : a name, or names in the order to draw them.
    top : how many features to draw; by default 12, or 6 for several targets, or all those named.
    color : what colours the ICE curves: "prediction", "cluster", "segment", "none", or a column
        By default the cluster, else the segment, else the prediction. A column wins over a keyword.
    palette : the colours for predictions, segments, clusters, models or a column.
    ice, band, distribution, caption : whether to draw these. The band is a 95% interval.
    smooth : True, or the standard deviation of a Gaussian kernel as a share of each grid's span (0.04).
    overlay : other Curves to draw in the same panels: one, a list, or a dict from labels to Curves
        Those with another zero, such as ALE over PD, are shifted to the same mean over the data.
    label : the name of these curves in the legend of an overlay.
    share_y : whether all features share one vertical scale. Targets always do.
    limits : (low, high) of the vertical scale, either of which may be None.
    max_levels : how many of a feature's commonest levels to draw.
    log : True, False, or the features to put on a log axis; by default those that are skewed.
    figsize : (width, height) in inches, or only a width.
    columns : how many panels stand side by side.
    ax : an Axes for each panel, target by target.

    Returns
    -------
    The Axes of a single panel, or the Figure of several.
    """
    if isinstance(curves, Surrogate):  # by default, the terms that have a weight
        weighted = [name for name in curves.terms.ranked() if name in curves.features] or None
        curves, features = curves.terms, weighted if features is None else features
    layers = replace(CurveLayers.of(curves, label, overlay), palette=palette)
    info, width = curves.info, _bandwidth(smooth)
    names, cut = captions.chosen(curves.ranked(), features, top, "strongest features", info, ax)
    sides = AxisOptions.of(info, max_levels, log, curves)
    x_axes = [sides.for_grids(*layers.axes(name)) for name in names]
    colouring = _colour_rows(curves, color, palette) if ice else None
    by_cluster = ice and _colour_rule(curves, color) == "cluster"
    contents = [
        CurveContent(
            curves[name], target, x, layers.series(name, target), colouring, by_cluster, width, band, palette
        )
        for target in range(len(info.targets))
        for name, x in zip(names, x_axes, strict=True)
    ]
    words = captions.join(
        captions.source(curves.method, info),
        cut,
        *_describe(curves, names, contents),
        *layers.notes(names),
        "Grey bars: the data." if distribution else "",
        *captions.axis_notes(x_axes, info),
    )
    explained = colouring or Colouring(np.zeros(0))
    frame = FigureFrame(explained.scales, [*layers.legend(), *explained.legend], words if caption else "")
    centred = any(curves[name].center is not None for name in names)
    y_names = [captions.value_label(output, curves.method, centred) for output in info.labels]
    zero = centred or curves.method == "ale"
    canvas = Canvas(ax, figsize, columns)
    return style.drawn(
        draw_curve_panels(contents, y_names, frame, canvas, share_y, limits, distribution, zero)
    )


def _bandwidth(smooth: Any) -> float:
    if isinstance(smooth, bool | np.bool_) or smooth is None:
        return _DEFAULT_BANDWIDTH if smooth else 0.0
    if not isinstance(smooth, Real) or not 0 <= float(smooth) <= 1:
        raise ValueError(
            f"smooth must be True, False or a share of the grid's span, such as 0.05, not {smooth!r}."
        )
    return float(smooth)


def _describe(curves: Curves, names: Sequence[str], contents: Sequence[CurveContent]) -> list[str]:
    first = contents[0]
    n_lines = len(first.individuals()[0])
    has_band = first.band and any(one.margins.any() for content in contents for one in content.series)
    is_smoothed = any(content.path.kernel is not None for content in contents)
    return [
        f"Thin lines: ICE curves of {counted(n_lines, 'row')}." if n_lines > 0 else "",
        "Thin lines: each model's ICE curves." if any(one.lines is not None for one in first.series) else "",
        "Coloured: each cluster's mean, with its number of curves in the legend." if first.by_cluster else "",
        captions.intervals("Bands and error bars", curves.info) if has_band else "",
        f"Smoothed by a Gaussian kernel with SD {100 * first.bandwidth:.3g}% of each range."
        if is_smoothed
        else "",
        _centres([curves[name] for name in names], curves.info),
    ]


def _centres(curves: Sequence[Curve], info: Info) -> str:
    places = []
    for curve in curves:
        if curve.center is not None and len(curve.grid):
            centre = np.array([curve.center])
            value = f"{curve.center:.4g}" if centre.dtype.kind == "f" else as_text(centre)[0]
            places.append(
                " = ".join(text.shorten([word])[0] for word in (info.naming.name(curve.name), value))
            )
    return f"Centred at {', '.join(places)}." if places else ""


def _colour_rule(curves: Curves, color: str | None) -> str:
    """One of the keywords that `color` takes, or "column"."""
    if curves.ice_rows is None:
        if color is not None:
            raise ValueError(
                "color is for ICE curves, and there are none. Compute them with Explainer.ice()."
            )
        return "none"
    check_column_name(color)
    if color in curves.ice_rows.columns:
        return "column"
    is_clustered = any(curve.cluster_lines is not None for curve in curves.values())
    offered = {"cluster": is_clustered, "segment": bool(curves.segments), "prediction": True, "none": True}
    rules = [rule for rule, applies in offered.items() if applies]
    if color == "cluster" and not is_clustered:
        raise ValueError("color is 'cluster', but the curves are not clustered. Call cluster(k) first.")
    if color is not None and color not in rules:
        raise unknown("color", color, "a column or an option", [*rules, *curves.ice_rows.columns])
    return color or rules[0]


def _colour_rows(curves: Curves, color: str | None, palette: style.Palette | None) -> Colouring | None:
    """Colours for the ICE rows, flat over segments. Clusters differ by feature: panels colour those."""
    rule, rows = _colour_rule(curves, color), curves.ice_rows
    if rows is None:
        return None
    if rule == "column":
        return colour_by_column(as_shown(rows.columns[str(color)], curves.info), palette)
    if rule == "prediction":
        values, label = np.concatenate(rows.predictions), f"row's own {curves.info.output_name}"
        palette = style.PREDICTION if palette is None else palette
        scale = ColourScale.fit(values, label, palette, None, span=span_of(values))
        return Colouring(scale.colours(values), [scale])
    if rule == "segment":
        return Colouring(np.repeat(group_colours(len(rows.numbers), palette), rows.numbers.shape[1], axis=0))
    return Colouring(to_rgba_array([style.grey()] * rows.numbers.size))


@dataclass(frozen=True)
class CurveLayers:
    """Results that share panels, with their labels.

    The first sets the features, the targets, the segments and the level.
    Compared models `are_peers`: each has a colour, any may lack a feature, and `ice` applies to all.
    """

    results: Sequence[Curves]
    labels: Sequence[str]
    are_peers: bool = False
    ice: bool = False
    palette: style.Palette | None = None

    @classmethod
    def of_models(cls, results: Mapping[str, Curves], ice: bool) -> CurveLayers:
        for one, other in combinations(results.values(), 2):
            _check_kinds(one, other)
        return cls(list(results.values()), text.shorten(results, 48), are_peers=True, ice=ice)

    @classmethod
    def of(cls, first: Curves, label: str | None, overlay: Any) -> CurveLayers:
        if isinstance(overlay, CurveLayers):
            return overlay
        others = [] if overlay is None else overlay
        if isinstance(others, Curves) or not np.iterable(others):
            others = [others]
        results = [first, *(others.values() if isinstance(others, Mapping) else others)]
        for other in results[1:]:
            _check_comparable(first, other)
        labels = [_default_label(result, first) for result in results]
        if isinstance(others, Mapping):
            labels[1:] = map(str, others)
        return cls(results, text.shorten([label or labels[0], *labels[1:]], 48))

    def axes(self, name: str) -> list[Axis]:
        return [result[name].axis for result in self.results if name in result]

    def series(self, name: str, target: int) -> list[MeanCurve]:
        first, found = self._first_with(name), []
        own = first[name].part(slice(None), slice(target, target + 1))
        for layer, result in enumerate(self.results):
            if name not in result:
                continue
            curve = result[name]
            output = (
                result.info.targets.index(first.info.targets[target]) if result.info.has_output_axis else 0
            )
            means = curve.means[..., output]
            if self._is_shifted(result, name):
                wanted = _level(own.axis, own.means[..., 0])
                means = means - _level(curve.axis, means) + (wanted if result.segments else wanted.mean())
            for segment, errors in enumerate(curve.errors[..., output]):
                lines = curve.lines[segment, ..., output] if self.ice and curve.lines is not None else None
                found.append(
                    MeanCurve(
                        curve.axis,
                        means[segment],
                        curve.critical_value * errors,
                        *self._look(layer, segment),
                        lines,
                    )
                )
        return found

    def legend(self) -> list[LegendEntry]:
        first = self.results[0]
        colours = group_colours(len(first.segments), self.palette)
        legend = group_legend(
            first.info.naming.name(first.by), first.segments, colours, len(self.results) == 1
        )
        if len(self.results) > 1:
            for layer, label in enumerate(self.labels):
                colour, group = self._look(layer, 0)
                legend.append(line_entry(label, style.ink() if first.segments else colour, group))
        return legend

    def notes(self, names: Sequence[str]) -> list[str]:
        return [
            f"{label}: shifted to the same mean over the data, so compare shapes only."
            for result, label in zip(self.results, self.labels, strict=True)
            if any(name in result and self._is_shifted(result, name) for name in names)
        ]

    def _first_with(self, name: str) -> Curves:
        return next(result for result in self.results if name in result)

    def _is_shifted(self, result: Curves, name: str) -> bool:
        first = self._first_with(name)
        return _origin(result, result[name]) != _origin(first, first[name])

    def _look(self, layer: int, segment: int) -> tuple[Any, int]:
        """A colour, by segment if there are any, and the group whose dashes keep the lines apart."""
        group = layer if len(self.results) > 1 else segment
        if segments := self.results[layer].segments:
            return group_colours(len(segments), self.palette)[segment], group
        if self.are_peers:
            return group_colours(len(self.results), self.palette)[layer], group
        if layer == 0 or self.results[0].segments:
            return style.ink(), group
        return group_colours(len(self.results) - 1)[layer - 1], group


def _origin(result: Curves, curve: Curve) -> tuple[bool, str]:
    """What a curve's 0 means. Heights can be compared only where this is the same."""
    return result.method == "ale", str(curve.center)


def _level(axis: Axis, means: np.ndarray) -> np.ndarray:
    """Each segment's mean over the known values."""
    shares = axis.shares[: len(axis.grid)]
    if not len(shares):
        return means
    return np.average(
        means[:, : len(shares)], axis=1, weights=shares if shares.any() else None, keepdims=True
    )


def _default_label(result: Curves, first: Curves) -> str:
    name = METHOD_NAMES[result.method]
    differs = not result.info.has_output_axis and result.info.labels != first.info.labels
    return f"{name}: {result.info.labels[0]}" if differs else name


def _check_comparable(first: Curves, other: Any) -> None:
    if not isinstance(other, Curves):
        raise TypeError(f"overlay must be Curves, or a list or dict of them, not {type(other).__name__}.")
    if other.info.scale != first.info.scale:
        raise ValueError(
            f"overlay is on the {other.info.scale} scale, and these curves on the {first.info.scale} scale. "
            "Compute both with the same scale."
        )
    several = first.info.has_output_axis or other.info.has_output_axis
    if several and not set(first.info.targets) <= set(other.info.targets):
        raise ValueError(
            f"overlay has the targets {other.info.targets}, not {first.info.targets}. Use sel(target=...)."
        )
    if other.segments and other.segments != first.segments:
        raise ValueError(
            "overlay has other segments than these curves. Use the same by, or sel(segment=...)."
        )
    if not set(first) & set(other):
        raise ValueError("overlay has none of these curves' features. Compute both for the same features.")
    _check_kinds(first, other)


def _check_kinds(first: Curves, other: Curves) -> None:
    for name in set(first) & set(other):
        one, another = first[name].axis, other[name].axis
        if (one.has_levels, one.kind == "datetime") != (another.has_levels, another.kind == "datetime"):
            raise ValueError(f"{name!r} is {another.kind} in overlay but {one.kind} here. Give it one type.")
