"""An order for unordered levels, in which neighbours have similar rows (Apley and Zhu, 2020)."""

import numpy as np

from interplay.data.profile import Profile
from interplay.data.rows import Rows

_N_QUANTILES = 100
_MOST_LEVELS = 100


class LevelOrder:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._cells: dict[int, np.ndarray] = {}

    def of(self, feature: int, level_of_row: np.ndarray, n_levels: int) -> np.ndarray:
        """The levels' numbers by one-dimensional classical scaling. Rows of level -1 are left out.

        A distance adds, over the other features, the largest gap between two distribution functions
        or, for categories, half the absolute difference of the frequencies.
        """
        from scipy.spatial.distance import pdist, squareform

        known, distances = level_of_row >= 0, np.zeros(n_levels * (n_levels - 1) // 2)
        levels, weights = level_of_row[known], self._rows.weights_of(known)
        for other in range(self._rows.table.width):
            if other != feature:
                cells = self._cells_of(other)[known]
                width = cells.max() + 1
                shares = np.bincount(levels * width + cells, weights, n_levels * width).reshape(
                    n_levels, width
                )
                shares /= shares.sum(axis=1, keepdims=True)
                if self._rows.table[other].has_levels:
                    distances += pdist(shares, "cityblock") / 2
                else:
                    distances += pdist(shares.cumsum(axis=1), "chebyshev")
        squares = squareform(distances) ** 2
        centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
        values, vectors = np.linalg.eigh(-centred / 2)
        line = np.round(vectors[:, -1] * np.sqrt(max(values[-1], 0.0)), 9)
        # The direction is arbitrary, so keep that of the levels' own order.
        return np.argsort(line if line[0] <= line[-1] else -line, kind="stable")

    def _cells_of(self, feature: int) -> np.ndarray:
        """Each row's level or quantile bin; 0 if missing or a rare level."""
        if feature not in self._cells:
            column = self._rows.table[feature]
            profile = Profile(column, self._rows.weights)
            if column.has_levels or not len(profile.distinct):
                cells = column.codes_in(profile.commonest(_MOST_LEVELS)) + 1
            else:
                cells = np.searchsorted(profile.quantiles(np.linspace(0, 1, _N_QUANTILES)), column.values) + 1
            self._cells[feature] = np.where(column.missing, 0, cells)
        return self._cells[feature]
