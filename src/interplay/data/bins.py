"""Cut a feature into a few bins: its commonest levels, or stretches that hold equal shares of the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from interplay.data.column import Column
from interplay.data.profile import Profile


def quantile_cuts(profile: Profile, n_bins: int, from_minimum: bool = False) -> np.ndarray:
    """The highest value in each of up to `n_bins` quantile bins, after the lowest of all if `from_minimum`."""
    return np.unique(profile.quantiles(np.arange(0 if from_minimum else 1, n_bins + 1) / n_bins))


@dataclass(frozen=True)
class Bins:
    """A bin for each of `values`, then one for missing values, then one for the levels that were left out."""

    values: np.ndarray  # each bin's level, or its highest value
    are_levels: bool = False

    @classmethod
    def of(cls, profile: Profile, n_bins: int, most_levels: int) -> Bins:
        if profile.column.has_levels:
            return cls(profile.commonest(most_levels), are_levels=True)
        return cls(profile.distinct if len(profile.distinct) <= n_bins else quantile_cuts(profile, n_bins))

    @property
    def size(self) -> int:
        return len(self.values) + 2

    def place(self, column: Column) -> np.ndarray:
        """Each row's bin."""
        if self.are_levels:
            found = column.codes_in(self.values) % self.size
        else:
            found = np.searchsorted(self.values[:-1], column.values)
        return np.where(column.missing, len(self.values), found)

    def middles(self, profile: Profile) -> np.ndarray:
        """Each bin's level, or its median."""
        if self.are_levels or len(self.values) == len(profile.distinct):
            return self.values
        reach = np.cumsum(profile.weights)[np.searchsorted(profile.distinct, self.values)]
        shares = reach / profile.weights.sum()
        return profile.quantiles((np.append(0.0, shares[:-1]) + shares) / 2)
