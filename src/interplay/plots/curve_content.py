"""What one panel of curves holds: means, ICE curves and cluster means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from interplay.plots.colour_scale import Limits
from interplay.plots.colouring import Colouring, group_colours, line_key
from interplay.plots.curve_series import Series
from interplay.plots.lines import Z_95, Trace, draw_individuals, draw_mean
from interplay.plots.ruler import Ruler
from interplay.plots.sheet import Key
from interplay.results.curves import Curve


@dataclass(frozen=True)
class CurveContent:
    """What one panel shows. Without a colouring it has no ICE curves."""

    curve: Curve
    target: int
    ruler: Ruler
    series: Sequence[Series]
    colouring: Colouring | None
    by_cluster: bool
    bandwidth: float
    band: bool

    @property
    def trace(self) -> Trace:
        return Trace.of(self.ruler, self.curve.axis, self.bandwidth)

    def individuals(self) -> tuple[np.ndarray, np.ndarray]:
        """The ICE curves (rows, slots) and their colours."""
        if self.colouring is None or self.curve.lines is None:
            return np.zeros((0, self.curve.axis.n_slots)), np.zeros((0, 4))
        lines = np.concatenate(self.curve.lines[..., self.target])
        colours = self.colouring.colours
        if self.by_cluster and self.curve.clustering:
            colours = group_colours(len(self.curve.clustering.means))[self.curve.clustering.labels.ravel()]
        real = ~np.isnan(lines).all(axis=1)
        return lines[real], (colours[:, self.target] if colours.ndim == 3 else colours)[real]

    def cluster_means(self) -> np.ndarray:
        if self.by_cluster and self.curve.clustering:
            return self.curve.clustering.means[..., self.target]
        return np.zeros((0, self.curve.axis.n_slots))

    def keys(self) -> list[Key]:
        if not (self.by_cluster and self.curve.clustering):
            return []
        sizes = self.curve.clustering.sizes
        return [
            line_key(f"n = {size:,}", colour)
            for size, colour in zip(sizes, group_colours(len(sizes)), strict=True)
        ]

    def values(self) -> list[np.ndarray]:
        """Everything that the vertical scale must hold."""
        found = [self.trace.shown(self.individuals()[0]), self.trace.shown(self.cluster_means())]
        for one in self.series:
            reach = np.outer([-Z_95, Z_95], one.errors * self.band)
            found.append(Trace.of(self.ruler, one.axis, self.bandwidth).shown(one.means + reach))
            if one.lines is not None:
                found.append(Trace.of(self.ruler, one.axis, self.bandwidth).shown(one.lines))
        return found

    def draw(self, ax: Axes) -> None:
        (lines, colours), means = self.individuals(), self.cluster_means()
        if len(lines):
            draw_individuals(ax, self.trace, lines, colours, faint=len(means) > 0 or len(self.series) > 1)
        for mean, colour in zip(means, group_colours(len(means)), strict=True):
            draw_mean(ax, self.trace, mean, np.zeros_like(mean), colour, joined=True, gid="cluster")
        step = min(0.22, 0.7 / len(self.series))
        for place, one in enumerate(self.series):
            trace, dodge = (
                Trace.of(self.ruler, one.axis, self.bandwidth),
                step * (place - (len(self.series) - 1) / 2),
            )
            if one.lines is not None:
                draw_individuals(ax, trace, one.lines, np.array([one.colour]), faint=True)
            draw_mean(
                ax,
                trace,
                one.means,
                one.errors * self.band,
                one.colour,
                linestyle=one.linestyle,
                dodge=dodge,
                joined=len(lines) > 0 or one.lines is not None,
            )


def value_rulers(contents: list[list[CurveContent]], share_y: bool, limits: Limits | None) -> list[Ruler]:
    """A vertical scale for each feature."""
    values = [
        [part for content in facets for part in content.values()] for facets in zip(*contents, strict=True)
    ]
    if share_y:
        return [Ruler.of_values("", [part for parts in values for part in parts], limits)] * len(values)
    return [Ruler.of_values("", parts, limits) for parts in values]
