"""Whether predictions move only in the direction that the user declares."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.grid_plan import (
    GridSpec,
    plan_grids,
)
from interplay.context.query import Query
from interplay.data.axis import slot_texts
from interplay.data.bins import quantile_cuts
from interplay.errors import keyword, listing
from interplay.results.diagnostics import Check
from interplay.wording import number, percent

_RESOLUTION = 100
_ROUNDING_ALLOWANCE = 16
_SIGNS = {"increasing": 1, "decreasing": -1, 1: 1, -1: -1}


def directions(query: Query, monotone: Any) -> dict[int, int]:
    """The direction, 1 or -1, of each feature that the user has declared one for."""
    context, output = query.context, query.output
    if monotone is not None and not isinstance(monotone, Mapping):
        raise TypeError(f"monotone must be a dict such as {{'age': 'increasing'}}, not {monotone!r}.")
    signs = {}
    for j, direction in context.by_feature(monotone or {}, "monotone").items():
        key = context.names[j]
        if isinstance(direction, bool) or not np.isscalar(direction) or direction not in _SIGNS:
            raise ValueError(f"monotone: {direction!r} is no direction for {key!r}. Use {listing(_SIGNS)}.")
        column = context.rows.table[j]
        if column.kind == "categorical" and not column.is_ordered:
            raise ValueError(f"monotone: the levels of {key!r} have no order. Make it an ordered category.")
        signs[j] = _SIGNS[direction]
    if signs and len(output.targets) > 1:
        raise ValueError(
            f"monotone needs one target to apply to. Pass {keyword('target')}, one of {listing(output.targets)}."
        )
    return signs


def violations(query: Query, feature: int, sign: int) -> Check:
    """The share of rows whose own curve moves the wrong way anywhere. Their mean would hide a minority."""
    spec = GridSpec("splits" if query.engine.name == "tree" else None, _RESOLUTION, (0, 1))
    plan = plan_grids(query.context, [feature], spec)
    grid = plan.grids[feature]
    if spec.rule is None and not grid.slots.has_levels and len(grid.points):
        points = np.union1d(grid.points, quantile_cuts(grid.profile, _RESOLUTION - 1, from_minimum=True))
        plan = plan_grids(query.context, [feature], GridSpec(points))
    axis, rows, output = plan.axes[feature], query.at_most(budget.MONOTONICITY_ROWS).rows, query.output
    if len(axis.grid) < 2 and len(grid.profile.distinct) < 2:
        return Check(axis.name, "monotonicity", np.nan)
    [lines] = query.engine.individual(rows, [plan.change(feature)], output)
    rising = sign * lines[:, : len(axis.grid), 0]
    falls = np.maximum.accumulate(rising, axis=1) - rising
    rounding = _ROUNDING_ALLOWANCE * query.engine.rounding(rows, output)[0]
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
