"""Check each feature's curve for extrapolation, disagreement with ALE, cliffs and thin levels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.grid_plan import (
    CHECKED_LEVELS,
    GridPlan,
    GridSpec,
)
from interplay.context.query import Query
from interplay.context.shortlist import companions
from interplay.data.axis import Axis, slot_texts
from interplay.data.grids import Grid
from interplay.engines.moments import Moments
from interplay.methods.diagnostics import monotone
from interplay.methods.diagnostics.cliffs import cliff, tail_cliffs
from interplay.methods.diagnostics.support import Support, Unlike
from interplay.methods.effects.ale import ale_curves, for_ale
from interplay.methods.effects.curves import dependence_curves
from interplay.notes import Note, Topic
from interplay.results.curves import Curve, Curves
from interplay.results.diagnostics import FEWEST_ROWS, MOST_UNLIKE, Check, Diagnostics, Evidence
from interplay.wording import MISSING, as_text, counted, in_words, number, percent

_LEAST_GAP = 0.3  # of the stronger curve's standard deviation
_LEAST_GAP_OF_SPREAD = 0.05
_LEAST_GAP_IN_ERRORS = 3
_LEAST_EMPTY = 0.25  # of the grid's span
_LEAST_MEASURED = 0.5  # of the rows


def diagnose(query: Query, declared: Any) -> Diagnostics:
    """Run every check on the query's features, and on any others that have a `declared` direction."""
    context, output, signs = query.context, query.output, monotone.directions(query, declared)
    query = query.about(list(dict.fromkeys([*query.features, *signs])), GridSpec(most_levels=CHECKED_LEVELS))
    ale = ale_curves(for_ale(query.about(query.features)))
    sample, usual = query.at_most(budget.SUPPORT_ROWS).rows, query.grids
    spreads = np.sqrt(Moments.of(query.engine.predict(sample, output), sample.weights_of()).variance)
    spreads = np.maximum(spreads, 1e3 * query.engine.rounding(sample, output))  # a constant model
    query = replace(query, grids=_with_points(usual, _edges_within(usual, ale)))
    query, dependence = _out_to_cliffs(query, spreads)
    support = Support(sample, query.rows.weights_of(), companions(query))
    counts, checks, evidence = query.sum(_level_counts, _levels(usual)), list[Check](), {}
    for (j, grid), own_counts in zip(query.grids.grids.items(), counts, strict=True):
        name = context.names[j]
        curve, unlike = dependence[name], support.unlike(j, grid, query.grids.axes[j], usual.axes[j])
        aligned, weights = _align(ale[name], curve)
        names_rows = context.rows.table[j].is_identifier
        if names_rows:  # with a row for each level ALE is noise, and no finding may quote a level
            weights[:] = 0
        evidence[name] = Evidence(dependence=curve, ale=aligned, unlike=unlike.by_slot)
        checks += [
            _extrapolation(context, name, unlike),
            _thin_levels(grid, curve.axis, own_counts, names_rows),
        ]
        for place, (target, spread) in enumerate(zip(output.targets, spreads, strict=True)):
            found = [
                _disagreement(curve, aligned, weights, place, spread),
                cliff(curve, usual.axes[j], place, spread),
            ]
            checks += [replace(check, target=target if len(spreads) > 1 else None) for check in found]
        if j in signs:
            checks.append(monotone.violations(query, j, signs[j]))

    limits = {"Extrapolation": budget.SUPPORT_ROWS}
    if signs:
        limits["Monotonicity"] = budget.MONOTONICITY_ROWS
    sampled = [
        Note(Topic.CHECK_SAMPLED, (check, most)) for check, most in limits.items() if most < len(query.rows)
    ]
    exact = ale.info.exact and dependence.info.exact and not sampled
    info = replace(query.in_memory().info(*sampled, exact=exact), n_rows=dependence.info.n_rows)
    return Diagnostics(checks=tuple(checks), evidence=evidence, info=info)


def _edges_within(plan: GridPlan, ale: Curves) -> dict[int, np.ndarray]:
    """ALE's bin edges within the grids, which make those fine where the data is dense, and comparable."""
    found = {}
    for j, axis in plan.axes.items():
        if len(axis.grid) and not axis.has_levels:
            edges = ale[axis.name].grid
            found[j] = edges[(axis.grid[0] <= edges) & (edges <= axis.grid[-1])]
    return found


def _with_points(plan: GridPlan, more: Mapping[int, np.ndarray]) -> GridPlan:
    grids = {j: Grid.of(plan.grids[j].profile, np.union1d(plan.grids[j].points, more[j])) for j in more}
    axes = {j: Axis.of(grid) for j, grid in grids.items()}
    return replace(plan, grids=plan.grids | grids, axes=plan.axes | axes)


def _out_to_cliffs(query: Query, spreads: np.ndarray) -> tuple[Query, Curves]:
    """The query with grids that reach into a tail only where it holds a cliff, and its curves."""
    tails = tail_cliffs(query, spreads)
    wide = replace(query, grids=_with_points(query.grids, tails))
    curves, kept = dependence_curves(wide), {}
    for j in tails:
        curve, usual = curves[query.context.names[j]], query.grids.axes[j]
        slots = [slot for k, spread in enumerate(spreads) for slot in cliff(curve, usual, k, spread).slots]
        kept[j] = curve.grid[slots]
    query, found = replace(query, grids=_with_points(query.grids, kept)), dict(curves.items())
    for axis in (query.grids.axes[j] for j in tails):
        curve = found[axis.name]
        is_kept = np.append(np.isin(curve.grid, axis.grid), np.ones(int(axis.has_missing), bool))
        found[axis.name] = Curve(axis=axis, means=curve.means[:, is_kept], errors=curve.errors[:, is_kept])
    return query, replace(curves, curves=found)


def _extrapolation(context: Context, name: str, unlike: Unlike) -> Check:
    if unlike.culprits and unlike.share >= MOST_UNLIKE:
        culprits = [context.naming.name(context.names[j]) for j in unlike.culprits]
        detail = (
            f"{percent(unlike.share)} of the partial dependence rests on rows unlike any in the data, mostly "
            f"because the feature depends on {in_words(culprits)}."
        )
        return Check(name, "extrapolation", unlike.share, detail)
    if unlike.stretch_share >= _LEAST_EMPTY:
        detail = f"{percent(unlike.stretch_share)} of the curve lies at values that next to no row has."
        return Check(name, "extrapolation", unlike.stretch_share, detail)
    return Check(name, "extrapolation", unlike.share if unlike.measured >= _LEAST_MEASURED else np.nan)


def _levels(plan: GridPlan) -> dict[int, np.ndarray | None]:
    return {j: grid.profile.distinct if grid.slots.has_levels else None for j, grid in plan.grids.items()}


def _level_counts(part: Context, _: int, levels: Mapping[int, np.ndarray | None]) -> list[np.ndarray]:
    """For each feature, the number of rows that miss it, and then that have each of its levels."""
    counts = []
    for j, own in levels.items():
        column = part.rows.table[j]
        codes = np.zeros(0, np.intp) if own is None else column.codes_in(own)
        at_levels = np.bincount(codes[codes >= 0], minlength=0 if own is None else len(own))
        counts.append(np.append(column.missing.sum(), at_levels))
    return counts


def _thin_levels(grid: Grid, axis: Axis, counts: np.ndarray, names_rows: bool) -> Check:
    """The number of levels, missing among them, that only a few rows have, whatever their weights."""
    thin = as_text(grid.profile.distinct[counts[1:] < FEWEST_ROWS]) if axis.has_levels else []
    if 0 < counts[0] < FEWEST_ROWS:
        thin.append(MISSING)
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


def _align(ale: Curve, dependence: Curve) -> tuple[Curve, np.ndarray]:
    """ALE on the grid of PD and at its height, and a weight for each slot at which both were computed."""
    axis = dependence.axis
    place = {value: slot for slot, value in enumerate(axis.grid.tolist())}
    slots = np.array([place.get(value, -1) for value in ale.grid.tolist()], np.intp)
    sources = np.flatnonzero(slots >= 0)
    weights = np.zeros(axis.n_slots)
    weights[slots[sources]] = ale.axis.shares[sources]

    def moved(values: np.ndarray) -> np.ndarray:
        found = np.full(dependence.means.shape[1:], np.nan)
        if not axis.has_levels and len(ale.grid):
            x, edges = axis.grid.astype(np.float64), ale.grid.astype(np.float64)
            found[: len(x)] = np.column_stack([np.interp(x, edges, y) for y in values[: len(edges)].T])
        found[slots[sources]] = values[sources]
        if axis.has_missing and ale.axis.has_missing:
            found[-1] = values[-1]
        return found

    means, shared = moved(ale.means[0]), weights > 0
    levelled = shared if shared.any() else np.isfinite(means[:, 0])
    if levelled.any():
        gaps = (dependence.means[0] - means)[levelled]
        means += np.average(gaps, axis=0, weights=weights[shared] if shared.any() else None)
    return Curve(axis=axis, means=means[None], errors=moved(ale.errors[0])[None]), weights


def _disagreement(dependence: Curve, ale: Curve, weights: np.ndarray, output: int, spread: float) -> Check:
    """The root mean square gap between the curves, over the standard deviation of the stronger."""
    shared = np.flatnonzero(weights)
    if len(shared) < 2:
        return Check(dependence.name, "pd_vs_ale", np.nan)
    shares = weights[shared] / weights.sum()
    one, other = (curve.means[0, shared, output] for curve in (dependence, ale))

    def size(values: np.ndarray) -> float:
        return float(np.sqrt(shares @ values**2))

    gap, strength = size(one - other), max(size(values - shares @ values) for values in (one, other))
    # The error of PD is mostly that of its height, which the alignment removes.
    noise = size(ale.errors[0, shared, output])
    value = gap / strength if strength > 1e-6 * spread else 0.0
    if value < _LEAST_GAP or gap <= max(_LEAST_GAP_OF_SPREAD * spread, _LEAST_GAP_IN_ERRORS * noise):
        return Check(dependence.name, "pd_vs_ale", value)
    widest = int(shared[np.abs(one - other).argmax()])
    detail = (
        f"PD and ALE differ by {number(gap)}, which is {percent(value)} of the effect, and most at "
        f"{slot_texts(dependence.axis)[widest]}. ALE stays closer to the data."
    )
    return Check(dependence.name, "pd_vs_ale", value, detail, (widest,))
