"""Check each feature's curve for extrapolation, disagreement with ALE, cliffs and thin levels."""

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
from interplay.data.bins import Bins
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.engines.moments import Moments
from interplay.methods.diagnostics import monotone
from interplay.methods.effects.ale import ale_curves, for_ale
from interplay.methods.effects.curves import dependence_curves
from interplay.notes import Note, Topic
from interplay.results.curves import Curve, Curves
from interplay.results.diagnostics import FEWEST_ROWS, MOST_UNLIKE, Check, Diagnostics, Evidence
from interplay.wording import MISSING, as_text, counted, in_words, number, percent

_LEAST_GAP = 0.3  # of the stronger curve's standard deviation
_LEAST_GAP_OF_SPREAD = 0.05
_LEAST_GAP_IN_ERRORS = 3
_LEAST_CLIFF = 1 / 3  # of the curve's range
_LEAST_CLIFF_OF_SPREAD = 0.25
_WIDEST_CLIFF = 1 / 8  # of the grid's span

_MOST_BINS = 10
_MOST_LEVELS = 20
_ROWS_PER_CELL = 15
# Chance leaves a cell that expects this many rows empty once in 20,000 times.
_LEAST_EXPECTED = 10
_NEARLY_EMPTY = 0.05


def diagnose(query: Query, declared: Any) -> Diagnostics:
    """Run every check on the query's features, and on any others that have a `declared` direction."""
    context, output, signs = query.context, query.output, monotone.directions(query, declared)
    query = query.about(list(dict.fromkeys([*query.features, *signs])), GridSpec(most_levels=CHECKED_LEVELS))
    ale = ale_curves(for_ale(query.about(query.features)))
    query = replace(query, grids=_with_edges(query.grids, ale))
    dependence, sample = dependence_curves(query), query.at_most(budget.SUPPORT_ROWS).rows
    spreads = np.sqrt(Moments.of(query.engine.predict(sample, output), sample.weights_of()).variance)
    spreads = np.maximum(spreads, 1e3 * query.engine.rounding(sample, output))  # a constant model
    voids, checks, evidence = _Support(sample, query.rows.weights_of(), companions(query)), list[Check](), {}
    for j, grid in query.grids.grids.items():
        name = context.names[j]
        curve, (unlike, share, culprit) = dependence[name], voids.unlike(j, grid.slots)
        aligned, weights = _align(ale[name], curve)
        names_rows = context.rows.table[j].is_identifier
        if names_rows:  # with a row for each level ALE is noise, and no finding may quote a level
            weights[:] = 0
        evidence[name] = Evidence(dependence=curve, ale=aligned, unlike=unlike)
        checks += [
            _extrapolation(context, name, share, culprit),
            _thin_levels(grid, curve.axis, len(context.rows), names_rows),
        ]
        for place, (target, spread) in enumerate(zip(output.targets, spreads, strict=True)):
            found = [
                _disagreement(curve, aligned, weights, place, spread),
                _cliff(curve, place, spread),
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


def _with_edges(plan: GridPlan, ale: Curves) -> GridPlan:
    """The usual grids and ALE's bin edges within them: fine where the data is dense, and comparable."""
    grids, axes = dict(plan.grids), dict(plan.axes)
    for j, grid in plan.grids.items():
        points, edges = grid.points, ale[axes[j].name].grid
        if len(points) and not grid.slots.has_levels:
            inside = edges[(points[0] <= edges) & (edges <= points[-1])]
            grids[j] = Grid.of(grid.profile, np.union1d(points, inside))
            axes[j] = Axis.of(grids[j])
    return replace(plan, grids=grids, axes=axes)


class _Support:
    """Finds which of the rows that partial dependence makes up are unlike any in the data.

    Two features' bins form a *void* if they hold next to none of the rows that independence gives.
    """

    def __init__(self, rows: Rows, weights: np.ndarray, features: list[int]) -> None:
        """Take a sample of rows, the weights of all the rows that it was drawn from, and the features to pair."""
        self._shares = rows.shares()
        self._n_rows = min(len(rows), weights.sum() ** 2 / np.sum(weights**2))
        n_bins = int(np.clip(np.sqrt(self._n_rows / _ROWS_PER_CELL), 2, _MOST_BINS))
        self._features, columns = features, [rows.table[j] for j in features]
        self._bins = [Bins.of(Profile(column, rows.weights), n_bins, _MOST_LEVELS) for column in columns]
        self._places = [bins.place(column) for bins, column in zip(self._bins, columns, strict=True)]
        self._margins = [
            np.bincount(places, self._shares, bins.size)
            for places, bins in zip(self._places, self._bins, strict=True)
        ]

    def unlike(self, feature: int, slots: Column) -> tuple[np.ndarray, float, int | None]:
        """The share of rows that land in a void when given each slot's value.

        Also its mean over the feature's distribution, and the other feature that accounts for most of it.
        """
        feature = self._features.index(feature)
        own, margin = self._places[feature], self._margins[feature]
        in_void, blame = np.zeros((len(margin), len(own)), bool), np.zeros(len(self._places))
        for other, (places, other_margin) in enumerate(zip(self._places, self._margins, strict=True)):
            expected = np.outer(margin, other_margin)
            seen = np.bincount(own * len(other_margin) + places, self._shares, expected.size)
            voids = seen.reshape(expected.shape) < _NEARLY_EMPTY * expected
            voids &= expected * self._n_rows >= _LEAST_EXPECTED
            if other != feature and voids.any():
                in_void |= voids[:, places]
                blame[other] = expected[voids].sum()
        by_bin = in_void @ self._shares
        culprit = self._features[blame.argmax()] if blame.any() else None
        return by_bin[self._bins[feature].place(slots)], float(by_bin @ margin), culprit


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
    if 0 < profile.missing_share < least:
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
        return Check(dependence.name, "pd_vs_ale", 0.0)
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


def _cliff(dependence: Curve, output: int, spread: float) -> Check:
    """The largest jump between close neighbours on the grid, as a share of the curve's range."""
    values = dependence.means[0, : len(dependence.grid), output]
    jumps = np.diff(values) * _is_narrow(dependence.axis)
    if not len(jumps) or np.ptp(values) <= 1e-6 * spread or not jumps.any():
        return Check(dependence.name, "cliff", 0.0)
    step = int(np.abs(jumps).argmax())
    jump, texts = abs(jumps[step]), slot_texts(dependence.axis)
    value = float(jump / np.ptp(values))
    if value < _LEAST_CLIFF or jump <= _LEAST_CLIFF_OF_SPREAD * spread:
        return Check(dependence.name, "cliff", value)
    detail = (
        f"The curve {'rises' if jumps[step] > 0 else 'falls'} by {number(jump)} between {texts[step]} and "
        f"{texts[step + 1]}, which is {percent(value)} of its range."
    )
    return Check(dependence.name, "cliff", value, detail, (step, step + 1))


def _is_narrow(axis: Axis) -> np.ndarray:
    if axis.has_levels or len(axis.grid) < 2:
        return np.zeros(max(len(axis.grid) - 1, 0), bool)
    widths = np.diff(axis.grid.astype(np.float64))
    return widths <= _WIDEST_CLIFF * widths.sum()
