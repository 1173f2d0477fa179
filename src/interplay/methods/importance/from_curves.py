"""Importance from how much a partial dependence curve moves (Greenwell, Boehmke and McCarthy, 2018)."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from interplay.context.query import Query
from interplay.data.axis import Axis
from interplay.errors import check_choice
from interplay.methods.effects.averages import average, sample_means
from interplay.results.importance import Importance
from interplay.results.info import Measure


def curve_importance(query: Query, *, measure: str = "variance") -> Importance:
    """The variance of each feature's curve over its grid, or its total rise and fall."""
    check_choice("measure", measure, ("variance", "slopes"))
    if any(len(members) > 1 for members in query.players.values()):
        raise ValueError("A group has no single curve. Use groups with kind='permutation' or 'shapley'.")
    changes = [query.grids.change(j) for j in query.features]
    found, axes = average(query, changes), query.grids.axes.values()
    query = replace(query, plan=found.plan)
    if measure == "variance":
        slopes = [2 * (curve - curve.mean(axis=0)) / len(curve) for curve in found.means]
    else:
        slopes = [_travel_slopes(axis, curve) for axis, curve in zip(axes, found.means, strict=True)]
    # Both measures are homogeneous in the curve, so their slopes give the value and, row by row, the error.
    values = np.array(
        [(slope * (curve - curve[0])).sum(axis=0) for slope, curve in zip(slopes, found.means, strict=True)]
    )
    values, errors = values / (2 if measure == "variance" else 1), np.zeros_like(values)
    if not query.plan.is_exact:
        errors = np.array(sample_means(query, changes, lambda n, lines: (lines * slopes[n]).sum(axis=1))[1])
    name = "variance" if measure == "variance" else "total rise and fall"
    return Importance(
        features=tuple(query.players),
        values=values,
        std_error=errors,
        kind="pd",
        measure=Measure(f"{name} of the PD curve", "({})"),
        rows=f"{query.plan.n_rows:,} rows",
        info=query.info(),
    )


def _travel_slopes(axis: Axis, curve: np.ndarray) -> np.ndarray:
    """The derivatives of the distance that the curve rises and falls along its grid.

    Levels are taken from lowest to highest, and missing counts as far as it lies outside the curve's range.
    """
    slopes, size = np.zeros_like(curve), len(axis.grid)
    for slope, values in zip(slopes.T, curve.T, strict=True):
        order = np.argsort(values) if axis.has_levels else np.argsort(axis.grid)
        steps = list(pairwise(order))
        if (
            axis.has_missing
            and not axis.has_levels
            and size
            and not values[:size].min() <= values[size] <= values[:size].max()
        ):
            steps.append((np.argmin(np.abs(values[:size] - values[size])), size))
        start, stop = np.array(steps, int).reshape(-1, 2).T
        signs = np.sign(values[stop] - values[start])
        slope += np.bincount(stop, signs, len(values)) - np.bincount(start, signs, len(values))
    return slopes
