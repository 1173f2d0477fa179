"""PD and ALE in one panel, with the places that the diagnostics flag."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from interplay.data.axis import stretches
from interplay.plots.core import captions, style
from interplay.plots.core.colours import LegendEntry, line_entry
from interplay.plots.core.feature_axis import MOST_LEVELS, FeatureAxis
from interplay.plots.effects.curve_panels import MeanCurve, choose_features, draw_series
from interplay.results.diagnostics import MOST_UNLIKE, Diagnostics, Evidence

_DEPENDENCE, _ALE = (style.INK, "-"), (style.GROUPS[0], (0, (3, 1.2)))
_SHADE: dict[str, Any] = {"facecolor": (style.CAUTION, 0.12), "linewidth": 0}
_MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "cliff": ("cliff", {"color": style.CAUTION, "linewidth": 3}),
    "thin_levels": ("thin level", {"color": style.CAUTION, "linestyle": "", "marker": "^", "markersize": 6}),
}


def plot_diagnostics(
    diagnostics: Diagnostics,
    features: Any = None,
    *,
    top: int | None = None,
    share_y: bool = True,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    ax: Any = None,
) -> Axes | Figure:
    """Draw each feature's PD and ALE, flagged features first, and mark cliffs, thin levels and extrapolation.

    The options are those of `interplay.plots.effects.curves.plot_curves`.
    """
    info, evidence = diagnostics.info, diagnostics.evidence
    names, cut = choose_features(diagnostics.ranked(), features, top, info, "most doubtful features")
    marked = [c for c in diagnostics.flags if c.feature in names and c.kind in _MARKS and c.slots]

    def series(name: str, target: int) -> list[MeanCurve]:
        curves = ((evidence[name].dependence, _DEPENDENCE), (evidence[name].ale, _ALE))
        return [MeanCurve(c.axis, c.means[0, :, target], c.errors[0, :, target], *look) for c, look in curves]

    legend: list[LegendEntry] = [line_entry("PD", *_DEPENDENCE), line_entry("ALE", *_ALE)]
    legend += [
        (Line2D([], [], **_MARKS[kind][1]), _MARKS[kind][0]) for kind in dict.fromkeys(c.kind for c in marked)
    ]
    is_shaded = any((evidence[name].unlike >= MOST_UNLIKE).any() for name in names)
    if is_shaded:
        legend.append((Patch(**_SHADE), "extrapolation"))
    words = captions.join(
        captions.source("pd", info),
        cut,
        "ALE is shifted to the same height, with 95% intervals.",
        f"Shaded: {MOST_UNLIKE:.0%} or more of the rows behind PD are unlike any in the data."
        if is_shaded
        else "",
    )
    spans = {name: evidence[name].dependence.axis for name in names}
    panels = draw_series(spans, series, info, legend, words if caption else "", share_y, max_levels, ax)
    for one, along, name, target in panels:
        x = along.place_slots(spans[name])
        _shade(one, along, evidence[name])
        for check in marked:
            if check.feature == name and check.target in (None, info.targets[target]):
                slots = list(check.slots)
                y = evidence[name].dependence.means[0, slots, target]
                if check.kind == "thin_levels":  # along the top, where they cover no dot
                    y = np.full(len(slots), one.get_ylim()[1])
                one.plot(x[slots], y, zorder=5, clip_on=False, gid=check.kind, **_MARKS[check.kind][1])
    return style.drawn([panel[0] for panel in panels])


def _shade(ax: Axes, along: FeatureAxis, evidence: Evidence) -> None:
    axis = evidence.dependence.axis
    slots, x = along.place_grid(axis)
    edges = np.concatenate([along.ends[:1], (x[:-1] + x[1:]) / 2, along.ends[1:]])
    is_unlike = evidence.unlike >= MOST_UNLIKE
    spans = edges[stretches(is_unlike[slots])].tolist()
    if axis.has_missing and is_unlike[-1]:
        spans.append([along.missing_at - along.slot_width / 2, along.missing_at + along.slot_width / 2])
    boxes = [[(low, 0), (low, 1), (high, 1), (high, 0)] for low, high in spans]
    shading = PolyCollection(boxes, transform=ax.get_xaxis_transform(), zorder=0.4, gid="unlike", **_SHADE)
    ax.add_collection(shading, autolim=False)
