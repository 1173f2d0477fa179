"""Fit the trend of a feature's Shapley values along the feature, and explain what is left around it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.data.axis import Observed
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.bins import Bins
from interplay.data.profile import Profile

_MOST_KNOTS = 40
_FEW_VALUES = 12
_MONOTONE = 0.9
_MOST_ROWS_FOR_PARTNER = 5000


def fit_trend(observed: Observed | None, influence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted least squares, (rows, targets): a mean for each level and for missing, else a broken line."""
    from scipy import sparse

    x = np.zeros(len(weights)) if observed is None else observed.positions
    weights = weights if weights.any() else np.ones(len(x))
    profile, known = Profile(NumpyColumn("", x), weights), np.isfinite(x)
    knots = profile.distinct
    if len(knots) > _FEW_VALUES and not (observed and observed.has_levels):
        # Closer in the tails, where one long segment would follow its crowded end.
        angles = np.linspace(0, np.pi, int(np.clip(len(knots) ** 0.45, 4, _MOST_KNOTS)))
        knots = np.unique(profile.quantiles((1 - np.cos(angles)) / 2))
    along = np.interp(x, knots, np.arange(len(knots))) if len(knots) else np.zeros(len(x))
    along = np.where(known, along, len(knots) + (x > 0) + 2 * (x < 0))  # missing, and each infinity, apart
    lower = along.astype(int)
    if (along == lower).all():
        return _means_by(lower, influence, weights)
    entries = (
        np.concatenate([1 - (along - lower), along - lower]),
        (np.tile(np.arange(len(x)), 2), np.concatenate([lower, lower + 1])),
    )
    basis = sparse.csr_array(entries)
    weighted = basis.T * weights
    heights = np.linalg.lstsq((weighted @ basis).toarray(), weighted @ influence)[0]
    # Clipping prevents an overshoot in a sparse tail.
    return basis @ np.clip(heights, influence.min(axis=0), influence.max(axis=0))


def _means_by(cell: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    totals = np.maximum(np.bincount(cell, weights), 1e-300)
    return np.column_stack([np.bincount(cell, weights * column) / totals for column in values.T])[cell]


def describe_trends(
    observed: Sequence[Observed | None], values: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """The arrays of `Trends`, for Shapley values of shape (rows, features, targets)."""
    weights = weights if weights.any() else np.ones(len(weights))
    found = []
    for j, column in enumerate(observed):
        trend = fit_trend(column, values[:, j], weights)
        strength = np.sqrt(np.average((trend - np.average(trend, 0, weights)) ** 2, 0, weights))
        spread = np.sqrt(np.average((values[:, j] - trend) ** 2, 0, weights))
        shapes = [_shape(column, curve, weights, 1e-9 * np.abs(values).max()) for curve in trend.T]
        found.append([*zip(*shapes, strict=True), strength, spread])
    names = ("direction", "monotonicity", "linearity", "strength", "spread")
    return {name: np.array(column) for name, column in zip(names, zip(*found, strict=True), strict=True)}


def _shape(
    observed: Observed | None, trend: np.ndarray, weights: np.ndarray, noise: float
) -> tuple[str, float, float]:
    from scipy.optimize import isotonic_regression

    if observed is None or observed.kind == "categorical":
        return "none", np.nan, np.nan
    kept = np.flatnonzero(np.isfinite(observed.positions) & (weights > 0))
    kept = kept[np.argsort(observed.positions[kept], kind="stable")]
    if not len(kept) or np.ptp(trend[kept]) <= noise:
        return "flat", np.nan, np.nan
    shares = weights[kept] / weights[kept].sum()
    x, y = (values - shares @ values for values in (observed.positions[kept], trend[kept]))
    variance = shares @ y**2
    rising, falling = (
        shares @ isotonic_regression(y, weights=shares, increasing=up).x ** 2 / variance
        for up in (True, False)
    )
    direction = (
        "mixed" if max(rising, falling) < _MONOTONE else "increasing" if rising > falling else "decreasing"
    )
    return (
        direction,
        min(1.0, max(rising, falling)),
        min(1.0, (shares @ (x * y)) ** 2 / (shares @ x**2 * variance)),
    )


def unexplained_after(
    rest: np.ndarray, feature: Observed | None, candidates: Sequence[Observed | None]
) -> np.ndarray:
    """For each candidate, the mean square of `rest` within cells of it and the feature, allowing for their count."""
    kept = slice(None, None, -(-len(rest) // _MOST_ROWS_FOR_PARTNER))
    scale, rest = np.mean(rest**2), rest[kept]
    n_bins = int(np.clip(np.sqrt(len(rest) / 8), 2, 8))
    own, found = _coarse(feature, kept, n_bins), []
    for candidate in candidates:
        cell = np.unique(own * (n_bins + 2) + _coarse(candidate, kept, n_bins), return_inverse=True)[1]
        within = np.mean((rest - _means_by(cell, rest, np.ones(len(rest)))) ** 2) / max(
            np.mean(rest**2), 1e-300
        )
        found.append(scale * within * len(rest) / max(len(rest) - cell.max() - 1, 1))
    return np.array(found)


def _coarse(observed: Observed | None, kept: slice, n_bins: int) -> Any:
    """Each row's bin, a number below n_bins + 2."""
    if observed is None:
        return 0
    column = NumpyColumn("", observed.positions[kept], observed.has_levels)
    return Bins.of(Profile(column), n_bins, n_bins).place(column)
