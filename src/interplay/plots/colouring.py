"""A colour for each row or group, with the bar or the legend that explains it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D

from interplay.data.axis import MISSING, Observed
from interplay.plots import style, text
from interplay.plots.colour_scale import ColourScale, span_of
from interplay.plots.ruler import Ruler
from interplay.plots.sheet import Key
from interplay.plots.ticks import round_ticks


@dataclass(frozen=True)
class Colouring:
    colours: np.ndarray  # (rows, [outputs], 4)
    scales: Sequence[ColourScale] = ()
    keys: Sequence[Key] = ()


def group_colours(n_groups: int) -> np.ndarray:
    """(groups, 4) colours that differ. Too many for the safe ones are spread along a rainbow."""
    if n_groups <= len(style.GROUPS):
        return to_rgba_array(style.GROUPS)[:n_groups]
    return mpl.colormaps["turbo"](np.linspace(0.04, 0.96, n_groups))


def line_key(label: str, colour: Any, linestyle: Any = "-") -> Key:
    return Line2D([], [], color=colour, linestyle=linestyle, linewidth=2), label


def as_dots(keys: Sequence[Key], longest: int = 48) -> list[Key]:
    """Line keys redrawn for points, with labels of at most `longest` characters."""
    lines = [handle for handle, _ in keys if isinstance(handle, Line2D)]
    dots = [
        Line2D([], [], color=line.get_color(), linestyle="", marker="o", markersize=4.5) for line in lines
    ]
    return list(zip(dots, text.shorten((label for _, label in keys), longest), strict=True))


def group_keys(name: str, labels: Sequence[Any], colours: np.ndarray) -> list[Key]:
    """A key for each group, such as "zone: north"."""
    prefix = f"{text.shorten([name], 18)[0]}: " if name else ""
    return [
        line_key(prefix + label, colour) for label, colour in zip(text.shorten(labels), colours, strict=True)
    ]


def colour_by_values(values: np.ndarray, label: str, palette: style.Palette) -> Colouring:
    scale = ColourScale.fit(values, label, palette, None, span=span_of(values))
    return Colouring(scale.colours(values), [scale])


def colour_by_column(
    column: Observed,
    palette: style.Palette = style.COLUMN,
    most_levels: int = len(style.GROUPS) - 1,
    weights: np.ndarray | None = None,
) -> Colouring:
    """Numbers and dates get a bar, and levels a legend in which the rare share a colour. Missing is grey."""
    ruler = Ruler.of_observed(column, most_levels, weights)
    positions = np.where(column.missing, np.nan, ruler.place_rows(column))
    found = _by_level(ruler, positions) if ruler.kind == "levels" else _by_number(ruler, positions, palette)
    if not column.missing.any():
        return found
    found.colours[column.missing] = to_rgba(style.UNKNOWN)
    return replace(
        found, keys=[*found.keys, *group_keys(column.name, [MISSING], to_rgba_array(style.UNKNOWN))]
    )


def _by_level(ruler: Ruler, positions: np.ndarray) -> Colouring:
    colours = group_colours(len(ruler.levels) + 1)
    labels = [*ruler.levels, *[f"{ruler.n_hidden} more"] * bool(ruler.n_hidden)]
    keys = group_keys(ruler.name, labels, colours[: len(labels)])
    return Colouring(colours[np.nan_to_num(positions, nan=-1).astype(int)], keys=keys)


def _by_number(ruler: Ruler, positions: np.ndarray, palette: style.Palette) -> Colouring:
    # A few outliers would leave every other row the same colour.
    low, high = np.nanquantile(positions, [0.02, 0.98], method="nearest")
    if low < high:
        ruler = replace(ruler, low=low, high=high)
    span = (ruler.low, ruler.high) if ruler.low < ruler.high else ruler.ends
    scale = ColourScale.fit(positions, text.shorten([ruler.name])[0], palette, None, span=span)
    scale = replace(
        scale, tick_rule=lambda length: round_ticks(replace(ruler, pad=0), 2 if length < 1.2 else 4)
    )
    return Colouring(scale.colours(positions), [scale])


def check_column_name(color: object) -> None:
    if color is not None and not isinstance(color, str):
        raise TypeError(
            f"color takes the name of a column of X, not {type(color).__name__}. Add the values to X."
        )
