"""Find a few conditions, such as a > 0 and b <= 3, that together mark rows with large residuals."""

from typing import NamedTuple

import numpy as np

from interplay.methods.selection.bases import N_BINS

_MOST_CONDITIONS = 4


class Conjunction(NamedTuple):
    features: frozenset[int]
    holds: np.ndarray  # for each row
    price: float  # the gain that searching noise for this many conditions would seldom reach


class _Condition(NamedTuple):
    feature: int
    holds: np.ndarray
    gain: float  # of the conjunction that it completes


class ConjunctionSearch:
    """Greedy search among some features. A gain is the fall in the sum of squares from fitting an indicator.

    bins : for each feature, the bin of each row.
    sums : each row's weight times its residual, scaled so that gains of noise are chi-squared.
    """

    def __init__(self, bins: dict[int, np.ndarray], sums: np.ndarray, weights: np.ndarray) -> None:
        self._bins, self._features, self._sums, self._weights = bins, list(bins), sums, weights
        self._cells = np.column_stack(list(bins.values())) + N_BINS * np.arange(len(bins))
        self._price = 2 * np.log(30 * len(bins))

    def found(self) -> list[Conjunction]:
        """One conjunction on each side of the best single split."""
        first = self._best_condition([])
        return [self._grown(start) for start in (first, first._replace(holds=~first.holds))]

    def _grown(self, first: _Condition) -> Conjunction:
        conditions = [first]
        while len(conditions) < _MOST_CONDITIONS:
            following = self._best_condition(conditions)
            if following.gain < conditions[-1].gain + self._price:
                break
            conditions.append(following)
        # An early threshold was chosen among rows that later conditions exclude, so choose each again.
        if len(conditions) > 1:
            for _ in conditions:
                conditions = [*conditions[1:], self._best_condition(conditions[1:])]
        return Conjunction(
            frozenset(condition.feature for condition in conditions),
            np.all([condition.holds for condition in conditions], axis=0),
            self._price * (len(conditions) + 0.5),
        )

    def _best_condition(self, given: list[_Condition]) -> _Condition:
        rows = np.all([condition.holds for condition in given], axis=0) if given else slice(None)
        cells, width = self._cells[rows].ravel(), len(self._features)

        def on_each_side(values: np.ndarray) -> np.ndarray:
            in_bins = np.bincount(cells, np.repeat(values[rows], width), width * N_BINS)
            below = in_bins.reshape(width, N_BINS).cumsum(axis=1)
            return np.stack([below, below[:, -1:] - below])

        sums, weights, total = on_each_side(self._sums), on_each_side(self._weights), self._weights.sum()
        gains = sums**2 / np.maximum(weights * (1 - weights / total), 1e-9 * total)
        is_above, place, last_below = np.unravel_index(gains.argmax(), gains.shape)
        feature = self._features[place]
        return _Condition(feature, (self._bins[feature] > last_below) == bool(is_above), gains.max())
