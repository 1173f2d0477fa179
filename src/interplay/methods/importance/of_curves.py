"""Importance from how much a partial dependence curve moves (Greenwell, Boehmke and McCarthy, 2018)."""

from itertools import pairwise
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows
from interplay.context.grid_plan import plan_grids
from interplay.data.axis import Axis
from interplay.engines.base import Change
from interplay.errors import check_choice
from interplay.methods.effects.averages import average, sample_means
from interplay.methods.effects.curves import MOST_LEVELS
from interplay.results.importance import Importance


def curve_importance(
    context: Context,
    players: dict[str, list[int]],
    *,
    scale: str | None,
    target: Any,
    max_rows: MaxRows,
    measure: str = "variance",
    grid: Any = None,
    grid_resolution: int = 50,
    percentiles: Any = (0.01, 0.99),
) -> Importance:
    check_choice("measure", measure, ("variance", "slopes"))
    if any(len(members) > 1 for members in players.values()):
        raise ValueError("A group has no single curve. Use groups with kind='permutation' or 'shapley'.")
    plan = plan_grids(
        context, [members[0] for members in players.values()], grid, grid_resolution, percentiles, MOST_LEVELS
    )
    output, rows = context.output(scale, target, "response"), context.rows
    changes = [Change.lattice({j: grid.slots}) for j, grid in plan.grids.items()]
    found, axes = average(context, rows, changes, output, max_rows), list(plan.axes.values())
    slopes = [
        (_variance_slopes if measure == "variance" else _travel_slopes)(a, m)
        for a, m in zip(axes, found.means, strict=True)
    ]
    # Both measures are homogeneous in the curve, so their slopes give the value and, row by row, the error.
    values = np.array(
        [(slope * (curve - curve[0])).sum(axis=0) for slope, curve in zip(slopes, found.means, strict=True)]
    )
    values, errors = values / (2 if measure == "variance" else 1), np.zeros_like(values)
    if not found.exact:
        sample = rows.sample(found.n_rows, context.rng("rows"))
        errors = np.array(
            sample_means(
                context, sample, rows, changes, output, lambda n, lines: (lines * slopes[n]).sum(axis=1)
            )[1]
        )
    info = context.info(output, found.n_rows, found.exact, plan.notes)
    label = f"{'variance' if measure == 'variance' else 'total rise and fall'} of the PD curve ({info.output_name})"
    return Importance(
        tuple(players),
        info.as_given(values),
        info.as_given(errors),
        info,
        "pd",
        label,
        f"{found.n_rows:,} rows",
    )


def _variance_slopes(axis: Axis, curve: np.ndarray) -> np.ndarray:
    """The derivatives of the variance over the slots."""
    return 2 * (curve - curve.mean(axis=0)) / len(curve)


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
