"""Observed against predicted, a panel for each feature."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, style
from interplay.plots.core.colours import line_entry
from interplay.plots.core.feature_axis import MOST_LEVELS
from interplay.plots.effects.curve_panels import MeanCurve, choose_features, draw_series
from interplay.results.calibration import Calibration

_OBSERVED, _PREDICTED = (style.GROUPS[3], "-"), (style.INK, (0, (3, 1.2)))


def plot_calibration(
    calibration: Calibration,
    features: Any = None,
    *,
    top: int | None = None,
    share_y: bool = True,
    max_levels: int = MOST_LEVELS,
    caption: bool = True,
    ax: Any = None,
) -> Axes | Figure:
    """Draw the mean response and the mean prediction along each feature, widest gap first.

    The options are those of `interplay.plots.effects.curves.plot_curves`.
    """
    info = calibration.info
    names, cut = choose_features(calibration.ranked(), features, top, info, "worst-fitting features")

    def series(name: str, target: int) -> list[MeanCurve]:
        part = calibration[name]
        errors = np.nan_to_num(part.std_error[:, target])
        return [
            MeanCurve(part.axis, part.observed[:, target], errors, *_OBSERVED),
            MeanCurve(part.axis, part.predicted[:, target], 0 * errors, *_PREDICTED),
        ]

    words = captions.join(
        f"Means of {info.n_rows:,} rows, by level or quantile bin.",
        cut,
        "Bands and error bars: 95% intervals for the gap.",
    )
    spans = {name: calibration[name].span for name in names}
    info = replace(info, labels=tuple(map(_mean_of, info.labels)))
    legend = [line_entry("observed", *_OBSERVED), line_entry("predicted", *_PREDICTED)]
    panels = draw_series(spans, series, info, legend, words if caption else "", share_y, max_levels, ax)
    return style.drawn([panel[0] for panel in panels])


def _mean_of(label: str) -> str:
    """The name of an axis that holds observations as well as predictions."""
    return "mean response" if label == "prediction" else label.replace("predicted ", "mean ", 1)
