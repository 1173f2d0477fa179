"""What the `color` option of ICE curves means."""

import numpy as np
from matplotlib.colors import to_rgba_array

from interplay.errors import unknown
from interplay.plots import style
from interplay.plots.colouring import (
    Colouring,
    check_column_name,
    colour_by_column,
    colour_by_values,
    group_colours,
)
from interplay.results.curves import Curves


def colour_rule(curves: Curves, color: str | None) -> str:
    """One of the keywords that `color` takes, or "column"."""
    if curves.ice_rows is None:
        if color is not None:
            raise ValueError(
                "color is for ICE curves, and there are none. Compute them with Explainer.ice()."
            )
        return "none"
    check_column_name(color)
    if color in curves.ice_rows.columns:
        return "column"
    is_clustered = any(curve.clustering for curve in curves.values())
    rules = ["cluster"] * is_clustered + ["segment"] * bool(curves.segments) + ["prediction", "none"]
    if color == "cluster" and not is_clustered:
        raise ValueError("color is 'cluster', but the curves are not clustered. Call cluster(k) first.")
    if color is not None and color not in rules:
        raise unknown("color", color, "a column or an option", [*rules, *curves.ice_rows.columns])
    return color or rules[0]


def colour_rows(curves: Curves, color: str | None, palette: style.Palette | None) -> Colouring | None:
    """Colours for the ICE rows, flat over segments. Clusters differ by feature: panels colour those."""
    rule, rows = colour_rule(curves, color), curves.ice_rows
    if rows is None:
        return None
    if rule == "column":
        return colour_by_column(rows.columns[str(color)], style.COLUMN if palette is None else palette)
    if rule == "prediction":
        name = f"row's own {curves.info.output_name}"
        return colour_by_values(
            np.concatenate(rows.predictions), name, style.PREDICTION if palette is None else palette
        )
    if rule == "segment":
        return Colouring(np.repeat(group_colours(len(rows.numbers)), rows.numbers.shape[1], axis=0))
    return Colouring(to_rgba_array([style.DATA] * rows.numbers.size))
