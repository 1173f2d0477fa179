"""Distil a model into a non-negative weighted sum of its centred partial dependence curves."""

from dataclasses import replace
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.grid_plan import (
    CURVE_LEVELS,
    PERCENTILES,
    commonest_levels,
)
from interplay.context.query import Query
from interplay.data.axis import Axis, read_off
from interplay.data.grids import Grid, spaced_points
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.engines.base import Change
from interplay.methods.effects.averages import average
from interplay.notes import Note
from interplay.results.curves import Curve, Curves
from interplay.results.surrogate import Surrogate

_N_FOLDS = 5
_PULL = 1e-9
_FINE_KNOTS, _COARSE_KNOTS = 1024, 64


def distill(query: Query, sparse: bool) -> Surrogate:
    """Fit the surrogate. To measure its fidelity, a fold's rows take no part in the curves that predict them."""
    if len(query.rows) < 2 * _N_FOLDS:
        raise ValueError(f"A surrogate needs at least {2 * _N_FOLDS} rows, not {len(query.rows)}.")
    query = budget.for_rows(
        query.over(query.rows.at_mean_offset()), budget.SURROGATE_ROWS, least=2 * _N_FOLDS
    )
    context, rows, features, output, notes = (
        query.context,
        query.rows,
        query.features,
        query.output,
        list[Note](),
    )
    profiles = {j: Profile(rows.table[j], rows.weights) for j in features}
    for n_knots in (_FINE_KNOTS, _COARSE_KNOTS):
        notes.clear()
        grids = {j: Grid.of(profile, _knots(profile, n_knots, notes)) for j, profile in profiles.items()}
        changes = [Change.lattice({j: grid.slots}) for j, grid in grids.items()]
        if budget.averages_every_row(query, changes):
            break

    fold = context.rng("folds").permutation(len(rows)) % _N_FOLDS
    parts = [average(query.over(rows.where(fold == f)), changes, share=1 / _N_FOLDS) for f in range(_N_FOLDS)]
    fold_weights, weights = np.bincount(fold, rows.weights_of()), rows.weights_of()
    axes, predictions = [Axis.of(grid) for grid in grids.values()], context.engine.predict(rows, output)

    def fit(kept: np.ndarray) -> tuple[list[Axis], list[np.ndarray], list[np.ndarray], np.ndarray]:
        """From these folds: the axes, the centred curves, their weights by slot, and the intercept."""
        training = rows.where(kept[fold])
        curves = [
            np.average([part.means[n] for part in parts], 0, fold_weights * kept) for n in range(len(axes))
        ]
        own = [
            _without_strangers(axis, curve, training, j)
            for axis, curve, j in zip(axes, curves, features, strict=True)
        ]
        return [axis for axis, _ in own], *_fit(own, training, features, predictions[kept[fold]], sparse)

    held_out = np.empty_like(predictions)
    for f in range(_N_FOLDS):
        own_axes, curves, factors, intercept = fit(np.arange(_N_FOLDS) != f)
        unseen = rows.table.take(np.flatnonzero(fold == f))
        terms = (
            read_off(axis, c * w, unseen[j])
            for axis, c, w, j in zip(own_axes, curves, factors, features, strict=True)
        )
        held_out[fold == f] = intercept + sum(terms)
    error = np.average((held_out - predictions) ** 2, 0, weights)
    _, curves, factors, intercept = fit(np.ones(_N_FOLDS, bool))
    variance = np.average((predictions - intercept) ** 2, 0, weights)
    rounding = query.engine.rounding(rows, output)
    fidelity = 1 - np.divide(error, variance, out=np.zeros_like(error), where=variance > rounding**2)

    info = query.info(*notes, exact=all(part.plan.is_exact for part in parts))
    fine, shown = {}, {}
    for axis, curve, factor, profile in zip(axes, curves, factors, profiles.values(), strict=True):
        grid = Grid.of(
            profile, axis.grid if axis.has_levels else spaced_points(profile, "auto", 50, PERCENTILES)
        )
        fine[axis.name] = _curve(axis, curve * factor)
        shown[axis.name] = _curve(Axis.of(grid), read_off(axis, curve * factor, grid.slots))
    additions = replace(info, labels=tuple(f"addition to {label}" for label in info.labels))
    return Surrogate(
        terms=Curves(curves=shown, info=additions, method="surrogate"),
        curves=Curves(curves=fine, info=info, method="surrogate"),
        term_weights={
            axis.name: w if axis.has_levels else w[0] for axis, w in zip(axes, factors, strict=True)
        },
        intercept=intercept,
        fidelity=fidelity,
        rmse=np.sqrt(error),
        columns=(context.table.names, tuple(context.number_of)),
        absent_entry=context.model.absent_entry,
    )


def _curve(axis: Axis, values: np.ndarray) -> Curve:
    return Curve(axis=axis, means=values[None], errors=np.zeros_like(values)[None])


def _knots(profile: Profile, most: int, notes: list[Note]) -> np.ndarray:
    if profile.column.has_levels:
        return commonest_levels(profile, CURVE_LEVELS, notes)
    if len(profile.distinct) <= most:
        return profile.distinct
    return np.union1d(*(spaced_points(profile, rule, most // 2, (0, 1)) for rule in ("quantile", "uniform")))


def _without_strangers(
    axis: Axis, curve: np.ndarray, training: Rows, feature: int
) -> tuple[Axis, np.ndarray]:
    """Drop the knots that are values of held-out rows alone, where the fit would be flattered."""
    column = training.table[feature]
    seen = (
        np.isin(axis.grid, column.values[~column.missing])
        if not axis.has_levels
        else np.ones(len(axis.grid), bool)
    )
    if seen.all() or seen.sum() < 0.7 * len(seen):  # knots that were spaced out owe nothing to single rows
        return axis, curve
    return replace(axis, grid=axis.grid[seen]), np.delete(curve, np.flatnonzero(~seen), axis=0)


def _fit(
    curves: list[tuple[Axis, np.ndarray]],
    rows: Rows,
    features: list[int],
    predictions: np.ndarray,
    sparse: bool,
) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
    """The centred curves, their weights and the intercept. A category has a weight for each level."""
    from scipy.sparse import csr_array

    shares = rows.shares()
    intercept, centred, entries, places, starts = shares @ predictions, [], [], [], [0]
    for (axis, curve), j in zip(curves, features, strict=True):
        column = rows.table[j]
        centred.append(curve - shares @ read_off(axis, curve, column, outside=curve.mean(axis=0)))
        entries.append(read_off(axis, centred[-1], column))
        slots = read_off(axis, np.arange(len(curve))[:, None], column)[:, 0] * axis.has_levels
        places.append(starts[-1] + slots.astype(int))
        starts.append(starts[-1] + (len(curve) if axis.has_levels else 1))
    layout = (np.column_stack(places).ravel(), np.arange(len(rows) + 1) * len(features))
    designs = (
        csr_array((values.ravel(), *layout), (len(rows), starts[-1]))
        for values in np.transpose(entries, (2, 1, 0))
    )
    weights = np.column_stack(
        [
            _weights(design, y, shares, sparse)
            for design, y in zip(designs, (predictions - intercept).T, strict=True)
        ]
    )
    return (
        centred,
        [np.broadcast_to(w, c.shape) for w, c in zip(np.split(weights, starts[1:-1]), centred, strict=True)],
        intercept,
    )


def _weights(design: Any, y: np.ndarray, shares: np.ndarray, sparse: bool) -> np.ndarray:
    from scipy.linalg import cholesky, solve_triangular
    from scipy.optimize import nnls

    sizes, spread = np.sqrt(shares @ design**2), np.sqrt(shares @ y**2)
    used, weights = (sizes > 1e-7 * spread) & (spread > 0), np.zeros(design.shape[1])
    if sparse and used.any():
        used[used] = _lasso_support(design[:, used].toarray() / sizes[used], y / spread, shares)
    if used.any():
        # Two categories can trade a constant, so a faint pull towards weights of 1 settles which solution it is.
        scaled = design[:, used] / sizes[used]
        factor = cholesky((scaled.T * shares @ scaled).toarray() + _PULL * np.eye(used.sum()), lower=True)
        aim = solve_triangular(factor, (shares * y) @ scaled + _PULL * sizes[used], lower=True)
        # This is the same problem, in one row for each column.
        found = nnls(factor.T, aim, maxiter=50 * len(weights))[0]
        weights[used] = found / sizes[used]
    return weights


def _lasso_support(design: np.ndarray, y: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The columns of the sparsest non-negative lasso within one standard error of the best, by cross-validation."""
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.model_selection import KFold

    options = {"positive": True, "fit_intercept": False, "max_iter": 20_000}
    search = LassoCV(cv=KFold(min(10, len(y)), shuffle=True, random_state=0), **options).fit(
        design, y, sample_weight=shares
    )
    errors = search.mse_path_.mean(axis=1)
    margin = search.mse_path_[errors.argmin()].std(ddof=1) / np.sqrt(search.mse_path_.shape[1])
    return (
        Lasso(search.alphas_[errors <= errors.min() + margin].max(), **options)
        .fit(design, y, sample_weight=shares)
        .coef_
        > 0
    )
