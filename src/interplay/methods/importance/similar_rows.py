"""Draw a feature's values from rows in which the other features would lead one to expect the same.

This is predictive mean matching. The feature is predicted from the others by a quadratic ridge regression plus a
forest, and donors come from the rows with the nearest predictions, so every value drawn is a real one.
"""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.data.table import WIDE

_MOST_LEVELS = 20
_MOST_DIMENSIONS = 6
_MOST_FITTED_ROWS = 5000
_MOST_MULTIPLIED = 25
_MOST_GIVEN = 30
_N_TREES = 30


class SimilarRows:
    """Finds donors for conditional shuffles among some rows."""

    def __init__(self, rows: Rows, rng: np.random.Generator) -> None:
        self._rows, self._seed = rows, int(rng.integers(1 << 31))
        self._encoded = lru_cache(WIDE)(lambda j: _encode(rows.table[j], rows.weights))
        self._fitted = rows.pick(_MOST_FITTED_ROWS, rng)
        self._expected: dict[tuple[int, ...], np.ndarray] = {}

    def donors(
        self, group: list[int], places: np.ndarray, n_repeats: int, rng: np.random.Generator
    ) -> np.ndarray:
        """For some rows, other rows drawn by weight from their neighbours: (places, repeats)."""
        if len(self._rows) < 3 or len(group) == self._rows.table.width:
            return np.column_stack([self._rows.draw(len(places), rng) for _ in range(n_repeats)])
        if tuple(group) not in self._expected:
            self._expected[tuple(group)] = self._expect(group)
        return donors_near(self._expected[tuple(group)], self._rows, places, n_repeats, rng)

    def _expect(self, group: list[int]) -> np.ndarray:
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.preprocessing import PolynomialFeatures

        targets = np.hstack([self._encoded(j) for j in group])
        if targets.shape[1] > _MOST_DIMENSIONS:
            targets = (
                targets @ np.linalg.svd(targets[self._fitted], full_matrices=False)[2][:_MOST_DIMENSIONS].T
            )
        others, fitted = np.hstack([self._encoded(j) for j in self._given(group, targets)]), self._fitted
        linear = _ridge(others, targets, fitted)[0]
        # Squares and products count only if they predict rows left out, or they would just learn each row's noise.
        terms = (
            PolynomialFeatures(2).fit_transform(others) if others.shape[1] <= _MOST_MULTIPLIED else others**2
        )
        correction, error = _ridge(terms, targets - linear, fitted)
        if error < 0.98 * np.mean((targets - linear)[fitted] ** 2):
            linear = linear + correction
        rest, inputs = (targets - linear)[fitted], np.hstack([others, linear])
        # The forest's out-of-bag predictions do not know a row's own value, and count as far as they are right.
        forest: Any = ExtraTreesRegressor(
            _N_TREES,
            min_samples_leaf=5,
            max_features=0.5,
            bootstrap=True,
            oob_score=True,
            random_state=self._seed,
        )
        # scikit-learn warns of rows that are never out of bag.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            forest.fit(inputs[fitted], rest[:, 0] if rest.shape[1] == 1 else rest)
        curved = (
            forest.predict(inputs).reshape(targets.shape)
            if len(fitted) < len(inputs)
            else np.empty_like(targets)
        )
        curved[fitted] = forest.oob_prediction_.reshape(rest.shape)
        trust = (curved[fitted] * rest).sum(axis=0) / np.maximum((curved[fitted] ** 2).sum(axis=0), 1e-300)
        return linear + np.clip(trust, 0, 2) * curved

    def _given(self, group: list[int], targets: np.ndarray) -> list[int]:
        """The features to predict a group from: all others or, of a wide table, those most correlated with it."""
        table = self._rows.table
        others = np.setdiff1d(np.arange(table.width), group)
        if table.is_wide:
            scores = np.abs(table.correlations(targets)).max(axis=1)
            others = np.sort(others[np.argsort(-scores[others], kind="stable")[:_MOST_GIVEN]])
        return others.tolist()


def donors_near(
    expected: np.ndarray, rows: Rows, places: np.ndarray, n_repeats: int, rng: np.random.Generator
) -> np.ndarray:
    """For some rows, others drawn by weight from those nearest in `expected` (rows, k): (places, repeats)."""
    from scipy.spatial import KDTree

    expected = expected + rng.normal(0, 1e-9, expected.shape)  # or tied rows would share their donors
    size = min(len(rows) - 1, int(np.clip(len(rows) // 100, 5, 30)))
    near = KDTree(expected).query(expected[places], size + 1, eps=0.5 * (expected.shape[1] > 2))[1][:, 1:]
    reach = np.cumsum(rows.weights_of(near.ravel()).reshape(near.shape), axis=1)
    marks = rng.random((len(places), n_repeats)) * reach[:, -1:]
    return np.take_along_axis(near, (marks[:, :, None] >= reach[:, None, :-1]).sum(axis=2), axis=1)


def _ridge(inputs: np.ndarray, targets: np.ndarray, fitted: np.ndarray) -> tuple[np.ndarray, float]:
    """Predictions for all rows, and the leave-one-out error."""
    from sklearn.linear_model import RidgeCV

    ridge = RidgeCV(np.logspace(-2, 4, 7)).fit(inputs[fitted], targets[fitted])
    return ridge.predict(inputs).reshape(targets.shape), -ridge.best_score_


def _encode(column: Column, weights: np.ndarray | None) -> np.ndarray:
    """Centred columns: flags for levels, or a standardised number with a flag for missing."""
    if column.has_levels:
        levels = Profile(column, weights).commonest(_MOST_LEVELS)
        codes = column.codes_in(levels)
        parts = [codes == place for place in range(len(levels) - (len(levels) == 2 and codes.min() == 0))]
    else:
        values = column.floats()
        known = np.isfinite(values)
        values = np.where(known, values - (values[known].mean() if known.any() else 0.0), 0.0)
        parts = [np.clip(values / (values.std() or 1.0), -6, 6)]
        if not known.all():
            parts.append(~known)
    encoded = np.column_stack(parts or [np.zeros(len(column))]).astype(np.float64)
    return encoded - encoded.mean(axis=0)
