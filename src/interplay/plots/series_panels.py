"""A panel for each feature and target, holding a few given curves over the data's distribution."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from interplay.data.axis import Axis
from interplay.errors import check_count
from interplay.plots import captions
from interplay.plots.curve_content import CurveContent, value_rulers
from interplay.plots.curve_series import Series
from interplay.plots.distribution import draw_distribution
from interplay.plots.lines import draw_backdrop
from interplay.plots.panels import Panel, facet_cells, open_each
from interplay.plots.ruler import Ruler
from interplay.plots.sheet import Key, Sheet
from interplay.results.base import Info
from interplay.results.curves import Curve


def choose(
    ranked: Sequence[str], features: Any, top: int | None, info: Info, what: str
) -> tuple[list[str], str]:
    return captions.chosen(ranked, features, top, 6 if info.has_output_axis else 12, what)


def draw_series(
    spans: Mapping[str, Axis],
    series: Callable[[str, int], list[Series]],
    info: Info,
    keys: Sequence[Key],
    caption: str,
    *,
    share_y: bool,
    max_levels: int,
    ax: Any,
) -> list[tuple[Axes, Ruler, str, int]]:
    """Returns each panel with its horizontal ruler, its feature and its target's number."""
    check_count("max_levels", max_levels)
    contents = []
    for target in range(len(info.targets)):
        row = []
        for name, span in spans.items():
            own = series(name, target)
            ruler = Ruler.of_axes([span, *(one.axis for one in own)], max_levels)
            row.append(
                CurveContent(Curve(span, np.zeros(0), np.zeros(0)), target, ruler, own, None, False, 0, True)
            )
        contents.append(row)
    scales, panels = value_rulers(contents, share_y, None), []
    for label, cells, row in zip(info.labels, facet_cells(len(spans), len(contents)), contents, strict=True):
        for cell, content, scale in zip(cells, row, scales, strict=True):
            is_labelled = cell[1] == 0 or not share_y or len(spans) == 1
            y = replace(scale, name=label, has_strip=True)
            panels.append(Panel(cell, content.ruler, y, y_side="left" if is_labelled else None))
    hidden = captions.hidden_levels((content.ruler for content in contents[0]), info)
    sheet = Sheet([], [], keys, caption and captions.join(caption, "Grey bars: the data.", *hidden))
    axes, drawn = open_each(panels, sheet, (4.2, 2.9) if len(panels) == 1 else (2.5, 1.95), ax), []
    for one, panel, content in zip(axes, panels, (c for row in contents for c in row), strict=True):
        draw_backdrop(one, panel)
        content.draw(one)
        draw_distribution(one, content.ruler, content.curve.axis)
        drawn.append((one, content.ruler, content.curve.name, content.target))
    return drawn
