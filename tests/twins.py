"""Slow, obvious versions of every statistic, computed through a model's own predictions.

`f` maps a table to (rows, outputs). Nothing here uses interplay.
"""

from itertools import combinations, pairwise
from math import factorial

import numpy as np
import pandas as pd
import polars as pl


def names_of(X):
    return [f"x{j}" for j in range(X.shape[1])] if isinstance(X, np.ndarray) else [str(c) for c in X.columns]


def take(X, rows):
    rows = np.asarray(rows)
    return X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]


def column_values(X, name):
    """A list with None where the value is missing."""
    j = names_of(X).index(name)
    values = list(X.iloc[:, j] if isinstance(X, pd.DataFrame) else X[:, j])
    return [None if pd.isna(value) else value for value in values]


def with_values(X, **values):
    """A copy of X with some columns set to a list of values each; None is missing."""
    X = X.clone() if isinstance(X, pl.DataFrame) else X.copy()
    for name, column in values.items():
        column = [value.item() if isinstance(value, np.generic) else value for value in column]
        if isinstance(X, np.ndarray):
            X[:, names_of(X).index(name)] = [np.nan if value is None else value for value in column]
        elif isinstance(X, pd.DataFrame):
            X[name] = pd.Series(column, index=X.index, dtype=X[name].dtype)
        else:
            X = X.with_columns(pl.Series(name, column, dtype=X.schema[name]))
    return X


def ice(f, X, **points):
    """(rows, points, outputs), where point i sets each named feature to its i-th value."""
    n_points = len(next(iter(points.values())))
    stacked = take(X, np.repeat(np.arange(len(X)), n_points))
    changed = with_values(stacked, **{name: list(values) * len(X) for name, values in points.items()})
    return np.asarray(f(changed), float).reshape(len(X), n_points, -1)


def dependence(f, X, weights=None, **points):
    return np.average(ice(f, X, **points), axis=0, weights=weights)


def surface(f, X, first, second, weights=None):
    """`first` and `second` are (name, values)."""
    (a, along_a), (b, along_b) = first, second
    points = {a: [x for x in along_a for _ in along_b], b: list(along_b) * len(along_a)}
    return dependence(f, X, weights, **points).reshape(len(along_a), len(along_b), -1)


def centred_term(f, X, names, weights=None):
    """The PD of some features at each row's own values, less its mean."""
    term = dependence(f, X, weights, **{name: column_values(X, name) for name in names})
    return term - np.average(term, axis=0, weights=weights)


def h_matrix(f, X, weights=None, normalize=False):
    names = names_of(X)
    single = [centred_term(f, X, [name], weights) for name in names]
    h = np.zeros((len(names), len(names), single[0].shape[1]))
    for j, k in zip(*np.triu_indices(len(names), 1), strict=True):
        both = centred_term(f, X, [names[j], names[k]], weights)
        squared = np.average((both - single[j] - single[k]) ** 2, axis=0, weights=weights)
        if normalize:
            squared = np.where(squared > 1e-24, squared, 0) / (
                np.average(both**2, axis=0, weights=weights) + 1e-300
            )
        h[j, k] = h[k, j] = np.sqrt(squared)
    return h


def numeric_ale(f, X, name, edges, weights=None):
    values = np.array([np.nan if value is None else value for value in column_values(X, name)], float)
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    curve, shares = [0.0], []
    for number, (low, high) in enumerate(pairwise(edges)):
        rows = np.flatnonzero(((values > low) | ((number == 0) & (values == low))) & (values <= high))
        ends = ice(f, take(X, rows), **{name: [low, high]})
        curve.append(curve[-1] + np.average(ends[:, 1] - ends[:, 0], axis=0, weights=weights[rows]))
        shares.append(weights[rows].sum())
    curve = np.array(np.broadcast_arrays(*curve))
    return curve - np.average((curve[1:] + curve[:-1]) / 2, axis=0, weights=shares)


def shuffled(X, names, donors):
    return with_values(X, **{name: column_values(take(X, donors), name) for name in names})


def worth_of_coalitions(f, X, background, players, weights=None):
    """By tuple of players' numbers: the mean prediction with their features taken from each row of X."""
    own, worth = {name: column_values(X, name) for name in names_of(X)}, {}
    for size in range(len(players) + 1):
        for coalition in combinations(range(len(players)), size):
            points = {name: own[name] for number in coalition for name in players[number]}
            worth[coalition] = (
                dependence(f, background, weights, **points)
                if points
                else np.average(np.reshape(f(background), (len(background), -1)), 0, weights)
            )
    return worth


def shapley_index(worth, *players):
    """The Shapley value of one player, or the interaction index of two: (rows, outputs)."""
    rest, total = len(max(worth, key=len)) - len(players), 0
    for coalition, value in worth.items():
        size, absent = len(set(coalition) - set(players)), len(set(players) - set(coalition))
        total = (
            total + (-1) ** absent * factorial(size) * factorial(rest - size) / factorial(rest + 1) * value
        )
    return total


def shapley(f, X, background, weights=None, players=None):
    players = players or [[name] for name in names_of(X)]
    worth = worth_of_coalitions(f, X, background, players, weights)
    return np.stack([shapley_index(worth, number) for number in range(len(players))], axis=1)


def slots(axis):
    return [*axis.grid, *[None] * axis.has_missing]


def assert_close(found, expected, tolerance=1e-9, scale=None):
    """Relative to the largest expected value, or to `scale`. An output axis of length 1 is ignored."""
    expected = np.asarray(expected, float)
    if expected.ndim == np.ndim(found) + 1 and expected.shape[-1] == 1:
        expected = expected[..., 0]
    assert np.shape(found) == expected.shape
    scale = np.nanmax(np.abs(expected)) if scale is None else scale
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale)
