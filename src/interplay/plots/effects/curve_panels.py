"""Panels of curves, one for each feature and target: means, ICE curves and cluster means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from interplay.data.axis import Axis
from interplay.plots.core import marks, style
from interplay.plots.core.canvas import Canvas
from interplay.plots.core.colours import Colouring, LegendEntry, group_colours, line_entry
from interplay.plots.core.feature_axis import FeatureAxis, Limits
from interplay.plots.core.figure_frame import FigureFrame
from interplay.plots.core.marks import CurvePath
from interplay.plots.core.panels import feature_panels, open_each
from interplay.results.curves import Curve


@dataclass(frozen=True)
class MeanCurve:
    """One mean curve, with its 95% band and its look."""

    axis: Axis
    means: np.ndarray  # (slots,)
    margins: np.ndarray  # see `marks.draw_mean`
    colour: Any
    group: int  # which chooses its dashes and its marker
    lines: np.ndarray | None = None  # (rows, slots): a compared model's own ICE curves


@dataclass(frozen=True)
class CurveContent:
    """What one panel shows. Without a colouring it has no ICE curves."""

    curve: Curve
    target: int
    x_axis: FeatureAxis
    series: Sequence[MeanCurve]
    colouring: Colouring | None = None
    by_cluster: bool = False
    bandwidth: float = 0.0
    band: bool = True
    palette: style.Palette | None = None  # of the clusters

    @property
    def path(self) -> CurvePath:
        return CurvePath.of(self.x_axis, self.curve.axis, self.bandwidth)

    def individuals(self) -> tuple[np.ndarray, np.ndarray]:
        """The ICE curves (rows, slots) and their colours."""
        if self.colouring is None or self.curve.lines is None:
            return np.zeros((0, self.curve.axis.n_slots)), np.zeros((0, 4))
        lines = np.concatenate(self.curve.lines[..., self.target])
        colours = self.colouring.colours
        if self.by_cluster and self.curve.cluster_lines is not None:
            colours = group_colours(len(self.curve.cluster_lines), self.palette)[
                np.asarray(self.curve.line_clusters).ravel()
            ]
        real = ~np.isnan(lines).all(axis=1)
        return lines[real], (colours[:, self.target] if colours.ndim == 3 else colours)[real]

    def cluster_means(self) -> np.ndarray:
        if self.by_cluster and self.curve.cluster_lines is not None:
            return self.curve.cluster_lines[..., self.target]
        return np.zeros((0, self.curve.axis.n_slots))

    def legend(self) -> list[LegendEntry]:
        sizes = self.curve.cluster_sizes
        if not self.by_cluster or sizes is None:
            return []
        colours = group_colours(len(sizes), self.palette)
        return [line_entry(f"n = {size:,}", colours[group], group) for group, size in enumerate(sizes)]

    def values(self) -> list[np.ndarray]:
        """Everything that the vertical scale must hold."""
        found = [self.path.shown(self.individuals()[0]), self.path.shown(self.cluster_means())]
        for one in self.series:
            path = CurvePath.of(self.x_axis, one.axis, self.bandwidth)
            found.append(path.shown(one.means + [[-1], [1]] * self._margins(one)))
            if one.lines is not None:
                found.append(path.shown(one.lines))
        return found

    def draw(self, ax: Axes) -> None:
        (lines, colours), means = self.individuals(), self.cluster_means()
        if len(lines):
            marks.draw_individuals(
                ax, self.path, lines, colours, faint=len(means) > 0 or len(self.series) > 1
            )
        for group, colour in enumerate(group_colours(len(means), self.palette)):
            marks.draw_mean(
                ax, self.path, means[group], 0 * means[group], colour, group, joined=True, gid="cluster"
            )
        step = min(0.22, 0.7 / len(self.series))
        for place, one in enumerate(self.series):
            path = CurvePath.of(self.x_axis, one.axis, self.bandwidth)
            dodge = step * (place - (len(self.series) - 1) / 2)
            if one.lines is not None:
                marks.draw_individuals(ax, path, one.lines, np.array([one.colour]), faint=True)
            joined, margins = len(lines) > 0 or one.lines is not None, self._margins(one)
            marks.draw_mean(ax, path, one.means, margins, one.colour, one.group, dodge=dodge, joined=joined)

    def _margins(self, one: MeanCurve) -> np.ndarray:
        return one.margins if self.band else np.zeros_like(one.margins)


def draw_curve_panels(
    contents: Sequence[CurveContent],
    y_names: Sequence[str],
    frame: FigureFrame,
    canvas: Canvas,
    share_y: bool,
    limits: Limits | None = None,
    distribution: bool = True,
    zero: bool = False,
) -> list[Axes]:
    """Draw a panel for each of the contents, which run through the features of one target after another."""
    x_axes = [content.x_axis for content in contents if content.target == 0]
    panels = feature_panels(x_axes, y_names, [c.values() for c in contents], share_y, limits, distribution)
    panels = [
        replace(panel, legend=content.legend()) for panel, content in zip(panels, contents, strict=True)
    ]
    axes = open_each(panels, frame, (4.2, 2.9) if len(panels) == 1 else (2.5, 1.95), canvas, len(y_names))
    for one, panel, content in zip(axes, panels, contents, strict=True):
        marks.draw_backdrop(one, panel.x, zero)
        content.draw(one)
        if distribution:
            marks.draw_distribution(one, panel.x, content.curve.axis)
    return axes
