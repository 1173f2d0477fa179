"""Weighted means and variances that merge across blocks of rows without losing precision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Moments:
    weight: float = 0.0
    mean: Any = 0.0
    squares: Any = 0.0  # weighted sum of squared deviations from the mean

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> Moments:
        """The moments of values along their first axis."""
        total = float(weights.sum())
        mean = weighted_sum(values, weights) / total
        deviations = values - mean
        return cls(total, mean, weighted_sum(np.square(deviations, out=deviations), weights))

    def __add__(self, other: Moments) -> Moments:
        """The pairwise update of Chan, Golub and LeVeque (1979)."""
        total = self.weight + other.weight
        step, share = other.mean - self.mean, other.weight / total
        return Moments(
            total, self.mean + step * share, self.squares + other.squares + step**2 * self.weight * share
        )

    @property
    def variance(self) -> np.ndarray:
        return self.squares / self.weight


def weighted_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sum along the first axis. Not by BLAS, whose threads would fight ours and change the rounding."""
    return np.einsum("r,r...->...", weights, values)
