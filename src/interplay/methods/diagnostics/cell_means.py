"""The mean of a response in groups of rows, with 95% intervals that hold for rare events and unequal weights.

A response that is often 0 and never below, such as an event, a count or a claim, is a sum of a few jumps. It gets
the gamma interval of Fay and Feuer (1997), whose upper end allows for one jump more. Any other response gets
Student's interval, widened on the side of its skew (Willink, 2005).
"""

from typing import NamedTuple

import numpy as np

_TAIL = 0.025


class CellMeans(NamedTuple):
    """For each cell. The interval is for its true mean, and the error is that of `observed - predicted`."""

    observed: np.ndarray
    predicted: np.ndarray
    std_error: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def cell_means(
    cell: np.ndarray, n_cells: int, weights: np.ndarray, actual: np.ndarray, predictions: np.ndarray
) -> CellMeans:
    """Take each row's cell, its weight, its response and its prediction. A single row gives no interval."""
    totals = np.bincount(cell, weights, n_cells)
    own = weights / totals[cell]

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, values, n_cells)

    observed, predicted = sums(own * actual), sums(own * predictions)
    deviations = own * (actual - predictions - (observed - predicted)[cell])
    inverse_rows = sums(own**2)
    inverse_rows[(inverse_rows == 0) | (inverse_rows > 1 - 1e-9)] = np.nan
    variance = sums(deviations**2) / (1 - inverse_rows)
    if actual.min() != 0 and not (actual == 1).all():
        # The variance rests on fewer rows if a few of them carry it.
        unevenness = sums(deviations**4) / np.maximum(sums(deviations**2) ** 2, 1e-300)
        freedom = 1 / np.maximum(inverse_rows, unevenness / 2) - 1
        lower, upper = _skewed_interval(observed, variance, sums(deviations**3), freedom)
        return CellMeans(observed, predicted, np.sqrt(variance), lower, upper)

    def jumps(outcome: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's interval, and the variance that the predictions imply."""
        sizes = weights * outcome if outcome.any() else weights
        jump = sizes @ sizes / sizes.sum() / np.where(totals > 0, totals, np.nan)
        # Where rows weigh more than they do elsewhere, so would another event.
        jump *= np.maximum(1.0, inverse_rows * totals * weights.sum() / (weights @ weights))
        return *_gamma_interval(sums(own * outcome), variance, jump), jump * np.maximum(expected, 0.0)

    lower, upper, implied = jumps(actual, predicted)
    if np.isin(actual, (0, 1)).all():  # where most rows are events, the rare ones are the others
        least, most, implied_by_others = jumps(1 - actual, 1 - predicted)
        is_mostly = observed > 0.5
        lower, upper = np.clip(
            [np.where(is_mostly, 1 - most, lower), np.where(is_mostly, 1 - least, upper)], 0, 1
        )
        implied = (
            implied * np.clip(1 - predicted, 0, 1) ** 2 + implied_by_others * np.clip(predicted, 0, 1) ** 2
        )
    return CellMeans(observed, predicted, np.sqrt(np.maximum(variance, implied)), lower, upper)


def _gamma_interval(
    mean: np.ndarray, variance: np.ndarray, jump: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import gammaincinv

    def quantile(mean: np.ndarray, variance: np.ndarray, level: float) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            found = gammaincinv(mean**2 / variance, level) * variance / mean
        return np.where((mean == 0) | (variance == 0), mean + 0 * variance, found)

    return quantile(mean, variance, _TAIL), quantile(mean + jump, variance + jump**2, 1 - _TAIL)


def _skewed_interval(
    mean: np.ndarray, variance: np.ndarray, third_moment: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import stdtrit

    error, t = np.sqrt(variance), stdtrit(np.maximum(freedom, 1.0), 1 - _TAIL)
    skew = np.divide(third_moment, 6 * error**3, out=np.zeros_like(error), where=error > 0)
    # The expansion holds only for a moderate skew, and is singular at none.
    size = np.clip(np.abs(skew), 1e-9, 0.1)
    stretched = np.maximum((1 - np.cbrt(1 - 6 * size * (t + size))) / (2 * size), t)
    return mean - error * np.where(skew < 0, stretched, t), mean + error * np.where(skew > 0, stretched, t)
