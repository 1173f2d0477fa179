"""Cut a feature into a few cells: its levels or values, or else quantile bins, and one for missing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from interplay.data.column import Column
from interplay.data.profile import Profile

_FEWEST_IDENTIFIERS = 20
_MOST_ROWS_PER_IDENTIFIER = 3


@dataclass(frozen=True)
class Cells:
    points: np.ndarray  # each cell's level, or its median
    tops: np.ndarray | None  # each bin's highest value; None for levels

    @classmethod
    def of(cls, profile: Profile, n_bins: int, most_levels: int) -> Cells:
        if profile.column.has_levels:
            return cls(profile.commonest(most_levels), None)
        if len(profile.distinct) <= n_bins:
            return cls(profile.distinct, profile.distinct)
        tops = np.unique(profile.quantiles(np.arange(1, n_bins + 1) / n_bins))
        reach = np.cumsum(profile.weights)[np.searchsorted(profile.distinct, tops)] / profile.weights.sum()
        return cls(profile.quantiles((np.append(0.0, reach[:-1]) + reach) / 2), tops)

    @property
    def size(self) -> int:
        """The points, then a cell for missing values, then one for the levels that were left out."""
        return len(self.points) + 2

    def place(self, column: Column) -> np.ndarray:
        if self.tops is None:
            cells = column.codes_in(self.points) % self.size
        else:
            cells = np.searchsorted(self.tops[:-1], column.values)
        return np.where(column.missing, len(self.points), cells)


def is_identifier(column: Column) -> bool:
    """Whether most rows have a level that is (nearly) their own, as with names and account numbers."""
    if not column.has_levels or len(column.levels) < _FEWEST_IDENTIFIERS:
        return False
    counts = np.bincount(column.codes[~column.missing])
    return bool(counts[counts <= _MOST_ROWS_PER_IDENTIFIER].sum() > counts.sum() / 2)
