"""An order for unordered levels, in which neighbours have similar rows (Apley and Zhu, 2020)."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from interplay.context.context import Context
from interplay.data.column import Column

_N_QUANTILES = 100
_MOST_LEVELS = 100


class LevelOrder:
    def __init__(self, context: Context) -> None:
        self._context = context

    @cached_property
    def _cutter(self) -> "_Cutter":
        profiles = self._context.profiles(range(len(self._context.names)))
        return _Cutter(
            [
                p.commonest(_MOST_LEVELS)
                if p.column.has_levels or not len(p.distinct)
                else np.unique(p.quantiles(np.linspace(0, 1, _N_QUANTILES)))
                for p in profiles
            ]
        )

    def of(self, feature: int, levels: np.ndarray) -> np.ndarray:
        """The levels' places, in the order of one-dimensional classical scaling.

        A distance adds, over the other features, the largest gap between two distribution functions
        or, for categories, half the absolute difference of the frequencies.
        """
        from scipy.spatial.distance import pdist, squareform

        distances = np.zeros(len(levels) * (len(levels) - 1) // 2)
        for other, table in enumerate(self._context.sum(_cross_tables, feature, levels, self._cutter)):
            shares = table / table.sum(axis=1, keepdims=True)
            if other != feature:
                is_levels = self._context.rows.table[other].has_levels
                distances += (
                    pdist(shares, "cityblock") / 2 if is_levels else pdist(shares.cumsum(axis=1), "chebyshev")
                )
        squares = squareform(distances) ** 2
        centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
        values, vectors = np.linalg.eigh(-centred / 2)
        line = np.round(vectors[:, -1] * np.sqrt(max(values[-1], 0.0)), 9)
        # The direction is arbitrary, so keep that of the levels' own order.
        return np.argsort(line if line[0] <= line[-1] else -line, kind="stable")


class _Cutter:
    """Puts each row in a level or quantile bin of each feature; in cell 0 if missing or a rare level."""

    def __init__(self, cuts: list[np.ndarray]) -> None:
        self.cuts = cuts
        self._known: WeakKeyDictionary[Column, np.ndarray] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[type, tuple[list[np.ndarray]]]:
        return _Cutter, (self.cuts,)

    def cells(self, feature: int, column: Column) -> np.ndarray:
        if column not in self._known:
            cuts = self.cuts[feature]
            found = (
                column.codes_in(cuts)
                if column.has_levels or not len(cuts)
                else np.searchsorted(cuts, column.values)
            )
            self._known[column] = np.where(column.missing, 0, found + 1).astype(np.uint8)
        return self._known[column]


def _cross_tables(
    part: Context, _: int, feature: int, levels: np.ndarray, cutter: _Cutter
) -> list[np.ndarray]:
    """For each feature, the weight of the rows by level and cell."""
    table, found = part.rows.table, []
    level = table[feature].codes_in(levels) + 1
    for other, cuts in enumerate(cutter.cuts):
        width = len(cuts) + 2
        counts = np.bincount(
            level * width + cutter.cells(other, table[other]), part.rows.weights, (len(levels) + 1) * width
        )
        found.append(counts.reshape(-1, width)[1:])
    return found
