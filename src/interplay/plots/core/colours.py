"""Colours for numbers, rows and groups, with the bars and legend entries that explain them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, is_color_like, to_rgba, to_rgba_array
from matplotlib.lines import Line2D

from interplay.data.axis import Observed
from interplay.plots.core import style, text
from interplay.plots.core.feature_axis import FeatureAxis, Limits, resolve_limits
from interplay.plots.core.ticks import set_ticks
from interplay.results.info import Info
from interplay.wording import MISSING

LegendEntry = tuple[Artist, str]

_MOST_QUALITATIVE = 20  # a colormap that lists more colours is a gradient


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
    groups: np.ndarray | None = None  # each row's place in the legend, if levels colour the rows


def group_colours(n_groups: int, chosen: style.Palette | None = None) -> np.ndarray:
    """(groups, 4) colours that differ, from the user's palette if one is `chosen`.

    Too many for the safe ones are spread along a rainbow.
    """
    if chosen is not None:
        colormap = style.as_colormap(chosen, "palette")
        listed = getattr(colormap, "colors", ()) if isinstance(chosen, str | Colormap) else chosen
        if n_groups <= len(listed) <= _MOST_QUALITATIVE and not is_color_like(chosen):
            return to_rgba_array(listed)[:n_groups]
        return colormap(np.linspace(0.3 if is_color_like(chosen) else 0, 1, n_groups))
    if n_groups <= len(palette := style.group_palette()):
        return to_rgba_array(palette)[:n_groups]
    return to_rgba_array(
        [style.accent(one) for one in mpl.colormaps["turbo"](np.linspace(0.04, 0.96, n_groups))]
    )


def line_look(colour: Any, group: int = 0) -> dict[str, Any]:
    """Keywords for a group's line. All but the first have dashes and a marker."""
    size = 0.67 * mpl.rcParams["lines.markersize"] * style.zoom()
    return {
        "color": colour,
        "ls": style.linestyle(group),
        "marker": style.marker(group) if group else "",
        "ms": size,
    }


def dot_look(colour: Any, group: int = 0, size: float = 1.0) -> dict[str, Any]:
    """Keywords for a group's dots."""
    size *= mpl.rcParams["lines.markersize"] * style.zoom()
    return {"color": colour, "ls": "", "marker": style.marker(group), "ms": size}


def line_entry(label: str, colour: Any, group: int = 0) -> LegendEntry:
    return Line2D([], [], **line_look(colour, group)), label


def as_dots(legend: Sequence[LegendEntry], longest: int = 48) -> list[LegendEntry]:
    """Line entries redrawn for points, with labels of at most `longest` characters."""
    lines = [handle for handle, _ in legend if isinstance(handle, Line2D)]
    dots = [Line2D([], [], **dot_look(line.get_color(), group, 0.75)) for group, line in enumerate(lines)]
    return list(zip(dots, text.shorten((label for _, label in legend), longest), strict=True))


def group_legend(
    name: str, labels: Sequence[Any], colours: np.ndarray, dashed: bool = False
) -> list[LegendEntry]:
    """A legend entry for each group, such as "zone: north". They are `dashed` as mean curves are."""
    prefix = f"{text.shorten([name], 18)[0]}: " if name else ""
    return [
        line_entry(prefix + label, colour, group if dashed else 0)
        for group, (label, colour) in enumerate(zip(text.shorten(labels), colours, strict=True))
    ]


def colour_by_column(
    column: Observed,
    palette: style.Palette | None = None,
    most_levels: int = style.MOST_GROUPS - 1,
    weights: np.ndarray | None = None,
) -> Colouring:
    """Colour rows by a column: a bar for numbers and dates, a legend for levels, and grey for missing."""
    axis = FeatureAxis.of_observed(column, most_levels, weights)
    positions = np.where(column.missing, np.nan, axis.place_rows(column))
    found = (_by_level if axis.kind == "levels" else _by_number)(axis, positions, palette)
    if not column.missing.any():
        return found
    found.colours[column.missing] = to_rgba(style.UNKNOWN)
    if found.groups is not None:
        found.groups[column.missing] = len(found.legend)
    return replace(
        found, legend=[*found.legend, *group_legend(column.name, [MISSING], to_rgba_array(style.UNKNOWN))]
    )


def _by_level(axis: FeatureAxis, positions: np.ndarray, palette: style.Palette | None) -> Colouring:
    labels = [*axis.levels, f"{axis.n_hidden} more"] if axis.n_hidden else list(axis.levels)
    colours = group_colours(max(len(labels), 1), palette)
    groups = np.nan_to_num(positions, nan=len(colours) - 1).astype(int)
    return Colouring(colours[groups], [], group_legend(axis.name, labels, colours[: len(labels)]), groups)


def _by_number(axis: FeatureAxis, positions: np.ndarray, palette: style.Palette | None) -> Colouring:
    # A few outliers would leave every other row the same colour.
    low, high = np.nanquantile(positions, [0.02, 0.98], method="nearest")
    if low < high:
        axis = replace(axis, low=low, high=high)
    span = (axis.low, axis.high) if axis.low < axis.high else axis.ends
    palette = style.COLUMN if palette is None else palette
    scale = ColourScale.fit(positions, text.shorten([axis.name], 48)[0], palette, None, span=span)
    scale = replace(scale, side=replace(axis, missing_share=None))
    return Colouring(scale.colours(positions), [scale])


def as_shown(column: Observed, info: Info) -> Observed:
    """The column under the name that its legend or its colour bar gets."""
    return replace(column, name=(info.naming.name if column.has_levels else info.naming.label)(column.name))


def check_column_name(color: object) -> None:
    if color is not None and not isinstance(color, str):
        raise TypeError(
            f"color takes the name of a column of X, not {type(color).__name__}. Add the values to X."
        )
