"""Whether predictions move only in the direction that the user declares."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.context.grid_plan import plan_grids
from interplay.engines.base import Change
from interplay.errors import listing
from interplay.methods.effects.curves import MOST_LEVELS
from interplay.models import Output
from interplay.results.diagnostics import Check
from interplay.wording import number, percent, slot_texts

MOST_ROWS = 500
_RESOLUTION = 100
_ROUNDING_ALLOWANCE = 16
_SIGNS = {"increasing": 1, "decreasing": -1, 1: 1, -1: -1}


def directions(context: Context, monotone: Any, output: Output) -> dict[int, int]:
    """1 or -1 for each declared feature."""
    if monotone is not None and not isinstance(monotone, Mapping):
        raise TypeError(f"monotone must be a dict such as {{'age': 'increasing'}}, not {monotone!r}.")
    signs = {}
    for key, direction in (monotone or {}).items():
        j = context.feature(key, "monotone")
        if isinstance(direction, bool) or not np.isscalar(direction) or direction not in _SIGNS:
            raise ValueError(f"monotone: {direction!r} is no direction for {key!r}. Use {listing(_SIGNS)}.")
        column = context.rows.table[j]
        if column.kind == "categorical" and not column.is_ordered:
            raise ValueError(f"monotone: the levels of {key!r} have no order. Make it an ordered category.")
        signs[j] = _SIGNS[direction]
    if signs and len(output.targets) > 1:
        raise ValueError(
            f"monotone needs one target to apply to. Pass target, one of {listing(output.targets)}."
        )
    return signs


def violations(context: Context, feature: int, sign: int, output: Output) -> Check:
    """The share of rows whose own curve moves the wrong way anywhere. Their mean would hide a minority."""
    rule = "splits" if context.engine.name == "tree" else None
    plan = plan_grids(context, [feature], rule, _RESOLUTION, (0, 1), MOST_LEVELS)
    profile = plan.grids[feature].profile
    if rule is None and not profile.column.has_levels and len(profile.distinct):
        points = np.union1d(plan.grids[feature].points, profile.quantiles(np.linspace(0, 1, _RESOLUTION)))
        plan = plan_grids(context, [feature], points, _RESOLUTION, (0, 1), MOST_LEVELS)
    axis, rows = plan.axes[feature], context.rows.sample(MOST_ROWS, context.rng("monotone"))
    [lines] = context.engine.individual(rows, [Change.lattice({feature: plan.grids[feature].slots})], output)
    rising = sign * lines[:, : len(axis.grid), 0]
    falls = np.maximum.accumulate(rising, axis=1) - rising
    rounding = _ROUNDING_ALLOWANCE * context.engine.rounding(rows, output)[0]
    is_wrong = (falls > rounding).any(axis=1)
    if not is_wrong.any():
        return Check(axis.name, "monotonicity", 0.0)
    row, end = np.unravel_index(falls.argmax(), falls.shape)
    start, texts = end - rising[row, end::-1].argmax(), slot_texts(axis)
    share = float(np.average(is_wrong, weights=rows.weights))
    detail = (
        f"Declared {'increasing, but falls' if sign > 0 else 'decreasing, but rises'} for "
        f"{percent(share)} of rows, by up to {number(falls.max())} between {texts[start]} and {texts[end]}."
    )
    return Check(axis.name, "monotonicity", share, detail)
