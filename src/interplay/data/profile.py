"""The weighted distribution of one column: its distinct values, quantiles and shares."""

import numpy as np

from interplay.data.column import Column


class Profile:
    """Rows of weight 0, missing values and infinities are left out of `distinct` and `weights`."""

    def __init__(self, column: Column, weights: np.ndarray | None = None) -> None:
        self.column = column
        counted = np.ones(len(column), bool) if weights is None else weights > 0
        self.total = float(len(column) if weights is None else weights.sum())
        self.missing_share = (
            column.missing.sum() if weights is None else weights[column.missing].sum()
        ) / self.total
        keys = column.codes if column.has_levels else column.values
        counted &= ~column.missing & (np.isfinite(keys) if keys.dtype.kind == "f" else True)
        if weights is None:
            found, self.weights = np.unique(keys[counted], return_counts=True)
        else:
            found, place = np.unique(keys[counted], return_inverse=True)
            self.weights = np.bincount(place, weights[counted], len(found))
        self.distinct = column.levels[found] if column.has_levels else found

    @property
    def is_whole(self) -> bool:
        """Integers, dates, or floats that are all whole numbers."""
        return self.distinct.dtype.kind != "f" or bool((self.distinct == np.round(self.distinct)).all())

    def quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        """Step quantiles: the only kind for which weights act as repeated rows at any scale."""
        reach = np.cumsum(self.weights)
        places = np.searchsorted(reach, np.asarray(probabilities) * reach[-1] * (1 - 1e-12))
        return self.distinct[np.minimum(places, len(reach) - 1)]

    def commonest(self, count: int) -> np.ndarray:
        """The most frequent values, in their usual order. Ties go to the earlier."""
        shares = np.round(self.weights / self.total, 12)
        return self.distinct[np.sort(np.argsort(-shares, kind="stable")[:count])]

    def shares_between(self, edges: np.ndarray) -> np.ndarray:
        """The share of the rows in each (edges[i], edges[i + 1]], the first closed on both sides."""
        numbers = self.distinct.astype(np.float64)
        places = np.searchsorted(numbers, edges, side="right")
        places[0] = np.searchsorted(numbers, edges[0], side="left")
        return np.diff(np.concatenate([[0], np.cumsum(self.weights)])[places]) / self.total
