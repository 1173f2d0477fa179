"""Run every check on every feature."""

from dataclasses import replace
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows
from interplay.context.grid_plan import GridPlan, plan_grids
from interplay.data.axis import MISSING, Axis, as_text
from interplay.data.bins import is_identifier
from interplay.data.grids import Grid
from interplay.engines.moments import Moments
from interplay.methods.diagnostics import monotone, shape, support
from interplay.methods.effects.ale import ale_curves
from interplay.methods.effects.curves import dependence_curves
from interplay.models import Output
from interplay.results.curves import Curves
from interplay.results.diagnostics import FEWEST_ROWS, MOST_UNLIKE, Check, Diagnostics, Evidence
from interplay.wording import counted, in_words, percent, slot_texts

_MOST_LEVELS = 100


def diagnose(
    context: Context, features: Any, declared: Any, output: Output, max_rows: MaxRows
) -> Diagnostics:
    signs = monotone.directions(context, declared, output)
    numbers = list(dict.fromkeys([*context.features(features), *signs]))
    ale = ale_curves(context, numbers, output, None, max_rows)
    plan = _with_edges(context, numbers, ale)
    dependence = dependence_curves(context, plan, output, max_rows=max_rows)
    sample = context.rows.sample(support.MOST_ROWS, context.rng("support"))
    spreads = np.sqrt(Moments.of(context.engine.predict(sample, output), sample.weights_of()).variance)
    spreads = np.maximum(spreads, 1e3 * context.engine.rounding(sample, output))  # a constant model

    voids, checks, evidence = support.Support(context), list[Check](), {}
    for j, grid in plan.grids.items():
        name = context.names[j]
        curve, (unlike, share, culprit) = dependence[name], voids.unlike(j, grid.slots)
        aligned, weights = shape.align(ale[name], curve)
        names_rows = is_identifier(context.rows.table[j])
        if names_rows:  # with a row for each level ALE is noise, and no finding may quote a level
            weights[:] = 0
        evidence[name] = Evidence(curve, aligned, unlike)
        checks += [
            _extrapolation(context, name, share, culprit),
            _thin_levels(grid, curve.axis, len(context.rows), names_rows),
        ]
        for place, (target, spread) in enumerate(zip(output.targets, spreads, strict=True)):
            found = [
                shape.disagreement(curve, aligned, weights, place, spread),
                shape.cliff(curve, place, spread),
            ]
            checks += [replace(check, target=target if len(spreads) > 1 else None) for check in found]
        if j in signs:
            checks.append(monotone.violations(context, j, signs[j], output))

    limits = {"Extrapolation": support.MOST_ROWS} | ({"Monotonicity": monotone.MOST_ROWS} if signs else {})
    sampled = [
        f"{check} was checked on a sample of {limit:,} rows."
        for check, limit in limits.items()
        if limit < len(context.rows)
    ]
    exact = ale.info.exact and dependence.info.exact and not sampled
    info = context.info(output, dependence.info.n_rows, exact, [*plan.notes, *sampled])
    return Diagnostics(tuple(checks), evidence, info)


def _with_edges(context: Context, features: list[int], ale: Curves) -> GridPlan:
    """The usual grids and ALE's bin edges within them: fine where the data is dense, and comparable."""
    plan = plan_grids(context, features, None, 50, (0.01, 0.99), _MOST_LEVELS)
    for j, grid in plan.grids.items():
        points, edges = grid.points, ale[context.names[j]].grid
        if len(points) and not grid.slots.has_levels:
            inside = edges[(points[0] <= edges) & (edges <= points[-1])]
            plan.grids[j] = Grid.of(grid.profile, np.union1d(points, inside))
            plan.axes[j] = Axis.of(plan.grids[j])
    return plan


def _extrapolation(context: Context, name: str, share: float, culprit: int | None) -> Check:
    if culprit is None or share < MOST_UNLIKE:
        return Check(name, "extrapolation", share)
    detail = (
        f"{percent(share)} of the partial dependence rests on rows unlike any in the data, mostly because "
        f"the feature depends on {context.names[culprit]}."
    )
    return Check(name, "extrapolation", share, detail)


def _thin_levels(grid: Grid, axis: Axis, n_rows: int, names_rows: bool) -> Check:
    """The number of levels, missing among them, whose share of the weight is that of only a few rows."""
    profile, least = grid.profile, (FEWEST_ROWS - 1e-9) / n_rows
    thin = as_text(profile.distinct[profile.weights / profile.total < least]) if axis.has_levels else []
    thin += [MISSING] * bool(0 < profile.missing_share < least)
    if not thin:
        return Check(axis.name, "thin_levels", 0.0)
    detail = f"{counted(len(thin), 'level')} with fewer than {FEWEST_ROWS} rows"
    if names_rows:
        return Check(axis.name, "thin_levels", len(thin), f"{detail}. The feature looks like an identifier.")
    named = {*thin}
    slots = tuple(
        slot
        for slot, text in enumerate(slot_texts(axis))
        if text in named and (axis.has_levels or slot == len(axis.grid))
    )
    return Check(axis.name, "thin_levels", len(thin), f"{detail}: {in_words(thin)}.", slots)
