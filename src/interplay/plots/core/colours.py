"""Colours for numbers, rows and groups, with the bars and legend entries that explain them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, to_rgba, to_rgba_array
from matplotlib.lines import Line2D

from interplay.data.axis import Observed
from interplay.plots.core import style, text
from interplay.plots.core.feature_axis import FeatureAxis, Limits, resolve_limits
from interplay.plots.core.ticks import set_ticks
from interplay.wording import MISSING

LegendEntry = tuple[Artist, str]


@dataclass(frozen=True)
class ColourScale:
    """Maps numbers to colours. Values beyond the limits take the end colour, and the bar ends in a point."""

    label: str
    colormap: Colormap
    norm: Normalize
    extend: str
    side: FeatureAxis | None = None  # what the bar's ticks mean, unless plain numbers

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        label: str,
        palette: style.Palette,
        limits: Limits | None,
        role: str = "",
        span: tuple[float, float] | None = None,
    ) -> ColourScale:
        """A scale over `limits`, else `span`, else the values and 0. `role` names the arguments in errors."""
        least, most = span or (float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=0)))
        prefix = f"{role}_" if role else ""
        low, high = resolve_limits(limits, least, most, f"{prefix}limits")
        is_below, is_above = (values < low).any(), (values > high).any()
        extend = "both" if is_below and is_above else "min" if is_below else "max" if is_above else "neither"
        return cls(label, style.as_colormap(palette, f"{prefix}palette"), Normalize(low, high), extend)

    def share(self, values: np.ndarray) -> np.ndarray:
        """How far along the scale each value lies, from 0 to 1. Unknown values count as 0."""
        return np.nan_to_num(np.asarray(self.norm(values))).clip(0, 1)

    def colours(self, values: np.ndarray) -> np.ndarray:
        return self.colormap.with_extremes(bad=style.UNKNOWN)(self.norm(np.asarray(values)))

    def draw_bar(self, figure: Any, **place: Any) -> None:
        bar = figure.colorbar(ScalarMappable(self.norm, self.colormap), extend=self.extend, **place)
        bar.set_label(self.label, size=style.note_size("axes.labelsize"), **text.literal(self.label))
        bar.ax.tick_params(labelsize=style.note_size("ytick.labelsize"))
        text.keep_within(bar.ax.yaxis.label, bar.ax.bbox)
        if self.side:
            set_ticks(bar.ax.yaxis, self.side)


@dataclass(frozen=True)
class Colouring:
    """A colour for each row, with the bars and the legend that explain it."""

    colours: np.ndarray  # (rows, [outputs], 4)
    scales: Sequence[ColourScale] = ()
    legend: Sequence[LegendEntry] = ()


def group_colours(n_groups: int) -> np.ndarray:
    """(groups, 4) colours that differ. Too many for the safe ones are spread along a rainbow."""
    if n_groups <= len(palette := style.group_palette()):
        return to_rgba_array(palette)[:n_groups]
    return to_rgba_array(
        [style.accent(one) for one in mpl.colormaps["turbo"](np.linspace(0.04, 0.96, n_groups))]
    )


def line_entry(label: str, colour: Any, linestyle: Any = "-") -> LegendEntry:
    return Line2D([], [], color=colour, linestyle=linestyle), label


def as_dots(legend: Sequence[LegendEntry], longest: int = 48) -> list[LegendEntry]:
    """Line entries redrawn for points, with labels of at most `longest` characters."""
    lines = [handle for handle, _ in legend if isinstance(handle, Line2D)]
    dots = [
        Line2D([], [], color=line.get_color(), linestyle="", marker="o", markersize=4.5) for line in lines
    ]
    return list(zip(dots, text.shorten((label for _, label in legend), longest), strict=True))


def group_legend(name: str, labels: Sequence[Any], colours: np.ndarray) -> list[LegendEntry]:
    """A legend entry for each group, such as "zone: north"."""
    prefix = f"{text.shorten([name], 18)[0]}: " if name else ""
    return [
        line_entry(prefix + label, colour)
        for label, colour in zip(text.shorten(labels), colours, strict=True)
    ]


def colour_by_column(
    column: Observed,
    palette: style.Palette = style.COLUMN,
    most_levels: int = style.MOST_GROUPS - 1,
    weights: np.ndarray | None = None,
) -> Colouring:
    """Colour rows by a column: a bar for numbers and dates, a legend for levels, and grey for missing."""
    axis = FeatureAxis.of_observed(column, most_levels, weights)
    positions = np.where(column.missing, np.nan, axis.place_rows(column))
    found = _by_level(axis, positions) if axis.kind == "levels" else _by_number(axis, positions, palette)
    if not column.missing.any():
        return found
    found.colours[column.missing] = to_rgba(style.UNKNOWN)
    return replace(
        found, legend=[*found.legend, *group_legend(column.name, [MISSING], to_rgba_array(style.UNKNOWN))]
    )


def _by_level(axis: FeatureAxis, positions: np.ndarray) -> Colouring:
    colours = group_colours(len(axis.levels) + 1)
    labels = [*axis.levels, f"{axis.n_hidden} more"] if axis.n_hidden else list(axis.levels)
    legend = group_legend(axis.name, labels, colours[: len(labels)])
    return Colouring(colours[np.nan_to_num(positions, nan=-1).astype(int)], legend=legend)


def _by_number(axis: FeatureAxis, positions: np.ndarray, palette: style.Palette) -> Colouring:
    # A few outliers would leave every other row the same colour.
    low, high = np.nanquantile(positions, [0.02, 0.98], method="nearest")
    if low < high:
        axis = replace(axis, low=low, high=high)
    span = (axis.low, axis.high) if axis.low < axis.high else axis.ends
    scale = ColourScale.fit(positions, text.shorten([axis.name])[0], palette, None, span=span)
    scale = replace(scale, side=replace(axis, missing_share=None))
    return Colouring(scale.colours(positions), [scale])


def check_column_name(color: object) -> None:
    if color is not None and not isinstance(color, str):
        raise TypeError(
            f"color takes the name of a column of X, not {type(color).__name__}. Add the values to X."
        )
