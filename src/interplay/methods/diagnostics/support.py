"""Which of the rows that partial dependence makes up are unlike any in the data."""

import numpy as np

from interplay.context.context import Context
from interplay.data.bins import Cells
from interplay.data.column import Column
from interplay.data.profile import Profile

MOST_ROWS = 5000
_MOST_BINS = 10
_MOST_LEVELS = 20
_ROWS_PER_CELL = 15
# Chance leaves a cell that expects this many rows empty once in 20,000 times.
_LEAST_EXPECTED = 10
_NEARLY_EMPTY = 0.05


class Support:
    """Two features' cells form a *void* if they hold next to none of the rows that independence gives."""

    def __init__(self, context: Context) -> None:
        rows, weights = context.rows.sample(MOST_ROWS, context.rng("support")), context.rows.weights_of()
        self._shares = rows.shares()
        self._n_rows = min(len(rows), weights.sum() ** 2 / np.sum(weights**2))
        n_bins = int(np.clip(np.sqrt(self._n_rows / _ROWS_PER_CELL), 2, _MOST_BINS))
        columns = [rows.table[j] for j in range(rows.table.width)]
        self._cells = [Cells.of(Profile(column, rows.weights), n_bins, _MOST_LEVELS) for column in columns]
        self._places = [cells.place(column) for cells, column in zip(self._cells, columns, strict=True)]
        self._margins = [
            np.bincount(places, self._shares, cells.size)
            for places, cells in zip(self._places, self._cells, strict=True)
        ]

    def unlike(self, feature: int, slots: Column) -> tuple[np.ndarray, float, int | None]:
        """The share of rows that land in a void when given each slot's value.

        Also its mean over the feature's distribution, and the other feature that accounts for most of it.
        """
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
        by_cell = in_void @ self._shares
        culprit = int(blame.argmax()) if blame.any() else None
        return by_cell[self._cells[feature].place(slots)], float(by_cell @ margin), culprit
