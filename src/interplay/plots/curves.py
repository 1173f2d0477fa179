"""Partial dependence, ICE and ALE curves, a panel for each feature."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.data.axis import as_text
from interplay.errors import check_count
from interplay.plots import captions, style, text
from interplay.plots.colour_scale import Limits
from interplay.plots.colouring import Colouring
from interplay.plots.curve_content import CurveContent, value_rulers
from interplay.plots.curve_series import Layers
from interplay.plots.distribution import draw_distribution
from interplay.plots.ice_colouring import colour_rows, colour_rule
from interplay.plots.lines import draw_backdrop
from interplay.plots.panels import Panel, facet_cells, open_each
from interplay.plots.ruler import MOST_LEVELS, Ruler
from interplay.plots.series_panels import choose
from interplay.plots.sheet import Sheet
from interplay.results.curves import Curve, Curves

_DEFAULT_BANDWIDTH = 0.04


def plot_curves(
    curves: Curves,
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
    ax: Any = None,
) -> Axes | Figure:
    """Draw each feature's curve over the distribution of its data, strongest first.

    Parameters
    ----------
    features : a name, or names in the order to draw them.
    top : how many features to draw; by default 12, or 6 for several targets, or all those named.
    color : what colours the ICE curves: "prediction", "cluster", "segment", "none", or a column
        By default the cluster, else the segment, else the prediction. A column wins over a keyword.
    palette : the colours for predictions, numbers or dates.
    ice, band, distribution, caption : whether to draw these. The band is 1.96 standard errors each way.
    smooth : True, or the standard deviation of a Gaussian kernel as a share of each grid's span (0.04).
    overlay : other Curves to draw in the same panels: one, a list, or a dict from labels to Curves
        Those with another zero, such as ALE over PD, are shifted to the same mean over the data.
    label : the name of these curves in the legend of an overlay.
    share_y : whether all features share one vertical scale. Targets always do.
    limits : (low, high) of the vertical scale, either of which may be None.
    max_levels : how many of a feature's commonest levels to draw.
    ax : an Axes for each panel, target by target. Each holds its panel with all the labels.

    Returns
    -------
    The Axes of a single panel, or the Figure of several.
    """
    info, layers, bandwidth = curves.info, Layers.of(curves, label, overlay), _bandwidth(smooth)
    names, cut = choose(curves.ranked(), features, top, info, "strongest features")
    rulers = [Ruler.of_axes(layers.axes(name), check_count("max_levels", max_levels)) for name in names]
    colouring = colour_rows(curves, color, palette) if ice else None
    by_cluster = ice and colour_rule(curves, color) == "cluster"
    contents = [
        [
            CurveContent(
                curves[name],
                target,
                ruler,
                layers.series(name, target),
                colouring,
                by_cluster,
                bandwidth,
                band,
            )
            for name, ruler in zip(names, rulers, strict=True)
        ]
        for target in range(len(info.targets))
    ]
    everything = [content for row in contents for content in row]
    scales = value_rulers(contents, share_y, limits)
    centred = any(curves[name].center is not None for name in names)
    panels = []
    for output, cells, row in zip(info.labels, facet_cells(len(names), len(contents)), contents, strict=True):
        for cell, content, scale in zip(cells, row, scales, strict=True):
            y = replace(
                scale, name=captions.value_label(output, curves.method, centred), has_strip=distribution
            )
            is_labelled = cell[1] == 0 or not share_y or len(names) == 1
            panels.append(
                Panel(cell, content.ruler, y, y_side="left" if is_labelled else None, keys=content.keys())
            )

    words = captions.join(
        captions.source(curves.method, info),
        cut,
        *_describe(curves, names, everything),
        *layers.notes(names),
        "Grey bars: the data." * distribution,
        *captions.hidden_levels(rulers, info),
    )
    explained = colouring or Colouring(np.zeros(0))
    sheet = Sheet([], explained.scales, [*layers.keys(), *explained.keys], words if caption else "")
    axes = open_each(panels, sheet, (4.2, 2.9) if len(panels) == 1 else (2.5, 1.95), ax)
    for one, panel, content in zip(axes, panels, everything, strict=True):
        draw_backdrop(one, panel, zero=centred or curves.method == "ale")
        content.draw(one)
        if distribution:
            draw_distribution(one, content.ruler, content.curve.axis)
    return style.drawn(axes)


def _bandwidth(smooth: Any) -> float:
    if isinstance(smooth, bool | np.bool_) or smooth is None:
        return _DEFAULT_BANDWIDTH * bool(smooth)
    if not isinstance(smooth, Real) or not 0 <= float(smooth) <= 1:
        raise ValueError(
            f"smooth must be True, False or a share of the grid's span, such as 0.05, not {smooth!r}."
        )
    return float(smooth)


def _describe(curves: Curves, names: Sequence[str], contents: Sequence[CurveContent]) -> list[str]:
    first = contents[0]
    n_lines = len(first.individuals()[0])
    has_band = first.band and any(one.errors.any() for content in contents for one in content.series)
    is_smoothed = any(content.trace.kernel is not None for content in contents)
    return [
        f"Thin lines: ICE curves of {n_lines:,} row{'s' * (n_lines > 1)}." * (n_lines > 0),
        "Thin lines: each model's ICE curves." * any(one.lines is not None for one in first.series),
        "Coloured: each cluster's mean, with its number of curves above the panel." * first.by_cluster,
        "Bands and error bars: 95% intervals." * has_band,
        f"Smoothed by a Gaussian kernel with SD {100 * first.bandwidth:.3g}% of each range." * is_smoothed,
        _centres([curves[name] for name in names]),
    ]


def _centres(curves: Sequence[Curve]) -> str:
    places = []
    for curve in curves:
        if curve.center is not None and len(curve.grid):
            centre = np.array([curve.center])
            value = f"{curve.center:.4g}" if centre.dtype.kind == "f" else as_text(centre)[0]
            places.append(" = ".join(text.shorten([word])[0] for word in (curve.name, value)))
    return f"Centred at {', '.join(places)}." * bool(places)
