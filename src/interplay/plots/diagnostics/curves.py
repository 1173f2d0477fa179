"""Checks that set two curves side by side for each feature: PD against ALE, and observed against predicted."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from interplay.data.axis import Axis
from interplay.notes import Topic
from interplay.plots.core import captions, style
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import LegendEntry, line_entry
from interplay.plots.core.feature_axis import MOST_LEVELS, AxisOptions, FeatureAxis
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.effects.curve_panels import CurveContent, MeanCurve, draw_curve_panels
from interplay.results.calibration import Calibration
from interplay.results.curves import Curve
from interplay.results.diagnostics import MOST_UNLIKE, Diagnostics
from interplay.wording import stretches

_SHADE_NOTE = f"Shaded: {MOST_UNLIKE:.0%} or more of the rows behind PD are unlike any in the data."
_MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "cliff": ("cliff", {"linewidth": 3}),
    "thin_levels": ("thin level", {"linestyle": "", "marker": "^", "markersize": 6}),
}


def plot_diagnostics(
    diagnostics: Diagnostics,
    features: Any = None,
    *,
    top: int | None = None,
    share_y: bool = True,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw each feature's PD and ALE, flagged features first, and mark cliffs, thin levels and extrapolation.

    The options are those of `Curves.plot`.
    """
    info, evidence = diagnostics.info, diagnostics.evidence
    names, cut = captions.chosen(diagnostics.ranked(), features, top, "most doubtful features", info, ax)
    marked = [c for c in diagnostics.flags if c.feature in names and c.kind in _MARKS and c.slots]
    dependence, ale = (style.ink(), 0), (style.accent("#0072b2"), 1)

    def series(name: str, target: int) -> list[MeanCurve]:
        curves = ((evidence[name].dependence, dependence), (evidence[name].ale, ale))
        return [
            MeanCurve(c.axis, c.means[0, :, target], c.critical_value * c.errors[0, :, target], *look)
            for c, look in curves
        ]

    legend: list[LegendEntry] = [line_entry("PD", *dependence), line_entry("ALE", *ale)]
    legend += [
        (Line2D([], [], color=style.caution(), **_MARKS[kind][1]), _MARKS[kind][0])
        for kind in dict.fromkeys(c.kind for c in marked)
    ]
    is_shaded = any((evidence[name].unlike >= MOST_UNLIKE).any() for name in names)
    unlike_look: dict[str, Any] = {"facecolor": (style.caution(), 0.12), "linewidth": 0}
    unknown_look: dict[str, Any] = {
        "facecolor": "none",
        "edgecolor": (style.ink(), 0.2),
        "hatch": "//",
        "linewidth": 0,
    }
    if is_shaded:
        legend.append((Patch(**unlike_look), "extrapolation"))
    if any(np.isnan(evidence[name].unlike).any() for name in names):
        legend.append((Patch(**unknown_look), "too few rows to check"))
    words = captions.join(
        captions.source("pd", info),
        cut,
        "ALE is shifted to the same height, with 95% intervals.",
        _SHADE_NOTE if is_shaded else "",
    )
    spans = {name: evidence[name].dependence.axis for name in names}
    sides, canvas = AxisOptions.of(info, max_levels, log, diagnostics.ranked()), Canvas(ax, figsize, columns)
    panels = _draw_series(spans, series, sides, legend, words if caption else "", share_y, canvas)
    for one, along, name, target in panels:
        x = along.place_slots(spans[name])
        unlike = evidence[name].unlike
        _shade(one, along, spans[name], unlike >= MOST_UNLIKE, gid="unlike", **unlike_look)
        _shade(one, along, spans[name], np.isnan(unlike), gid="unknown", **unknown_look)
        for check in marked:
            if check.feature == name and check.target in (None, info.targets[target]):
                slots = list(check.slots)
                y = evidence[name].dependence.means[0, slots, target]
                if check.kind == "thin_levels":  # along the top, where they cover no dot
                    y = np.full(len(slots), one.get_ylim()[1])
                look = {"color": style.caution(), **_MARKS[check.kind][1]}
                one.plot(x[slots], y, zorder=5, clip_on=False, gid=check.kind, **look)
    return style.drawn([panel[0] for panel in panels])


def _shade(ax: Axes, along: FeatureAxis, axis: Axis, is_shaded: np.ndarray, **look: Any) -> None:
    slots, x = along.place_grid(axis)
    edges = np.concatenate([along.ends[:1], along.warp.middles(x), along.ends[1:]])
    spans = edges[stretches(is_shaded[slots])].tolist()
    if axis.has_missing and is_shaded[-1]:
        spans.append([along.missing_at - along.slot_width / 2, along.missing_at + along.slot_width / 2])
    for low, high in spans:
        ax.axvspan(low, high, zorder=0.4, **look)


def plot_calibration(
    calibration: Calibration,
    features: Any = None,
    *,
    top: int | None = None,
    share_y: bool = True,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    log: Any = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw the mean response and the mean prediction along each feature, widest gap first.

    The options are those of `Curves.plot`.
    """
    info = calibration.info
    names, cut = captions.chosen(calibration.ranked(), features, top, "worst-fitting features", info, ax)
    observed, predicted = (style.accent("#009e73"), 0), (style.ink(), 1)

    def series(name: str, target: int) -> list[MeanCurve]:
        part = calibration[name]
        margins = np.nan_to_num([part.observed - part.lower, part.upper - part.observed])[..., target]
        return [
            MeanCurve(part.axis, part.observed[:, target], margins, *observed),
            MeanCurve(part.axis, part.predicted[:, target], 0 * margins, *predicted),
        ]

    words = captions.join(
        f"Means of {info.n_rows:,} rows, by level or quantile bin.",
        cut,
        "Bands and error bars: 95% intervals for the observed means.",
        *(str(note) for note in info.facts if note.topic in (Topic.TRAINING_ROWS, Topic.OUT_OF_BAG)),
    )
    spans = {name: calibration[name].span for name in names}
    legend = [line_entry("observed", *observed), line_entry("predicted", *predicted)]
    sides, canvas = AxisOptions.of(info, max_levels, log, calibration.ranked()), Canvas(ax, figsize, columns)
    panels = _draw_series(spans, series, sides, legend, words if caption else "", share_y, canvas)
    return style.drawn([panel[0] for panel in panels])


def _draw_series(
    spans: Mapping[str, Axis],
    series: Callable[[str, int], list[MeanCurve]],
    sides: AxisOptions,
    legend: Sequence[LegendEntry],
    caption: str,
    share_y: bool,
    canvas: Canvas,
) -> list[tuple[Axes, FeatureAxis, str, int]]:
    """Draw given curves for each feature and target. Returns each panel, its x axis, feature and target."""
    info, contents = sides.info, []
    for target, (name, span) in product(range(len(info.targets)), spans.items()):
        own = series(name, target)
        x = sides.for_grids(span, *(one.axis for one in own))
        contents.append(CurveContent(Curve(axis=span, means=np.zeros(0), errors=np.zeros(0)), target, x, own))
    hidden = captions.axis_notes((content.x_axis for content in contents), info)
    frame = FigureFrame([], legend, caption and captions.join(caption, "Grey bars: the data.", *hidden))
    axes = draw_curve_panels(contents, info.labels, frame, canvas, share_y)
    return [(one, c.x_axis, c.curve.name, c.target) for one, c in zip(axes, contents, strict=True)]
