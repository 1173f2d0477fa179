"""The best single split of some rows by one feature, as a regression tree would choose it."""

from dataclasses import dataclass

import numpy as np

_MOST_LEVELS_TRIED_IN_FULL = 12


@dataclass(frozen=True)
class Split:
    gain: float
    goes_left: np.ndarray  # for each row


def gain_of(goes_left: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The fall in the weighted sum of squares. For class indicators that is the fall in n times Gini."""
    deviations = _weighted_deviations(targets, weights)
    return float(_gains(deviations[goes_left].sum(axis=0), weights[goes_left].sum(), weights.sum()))


def best_split(
    positions: np.ndarray, is_unordered: bool, targets: np.ndarray, weights: np.ndarray, least: int = 1
) -> Split | None:
    """The split with the largest gain, or None if none gains. Ties go to the first.

    `positions` are values or level numbers, NaN if missing, and `targets` is (rows, k).
    Each side gets at least `least` rows. Missing values go whichever way is better.
    """
    distinct, cell = np.unique(positions, return_inverse=True)
    if len(distinct) < 2:
        return None
    deviations = _weighted_deviations(targets, weights)
    totals = np.column_stack(
        [np.bincount(cell, column) for column in (np.ones(len(cell)), weights, *deviations.T)]
    )
    n_cells, subsets = len(distinct), None
    orders = [np.arange(n_cells)]
    if is_unordered and n_cells <= _MOST_LEVELS_TRIED_IN_FULL:
        subsets = (np.arange(1, 1 << (n_cells - 1))[:, None] >> np.arange(n_cells) & 1).astype(bool)
    elif is_unordered:  # along the main direction of the levels' means, which is exact for one target
        means = totals[:, 2:] / totals[:, 1:2]
        orders = [
            np.argsort(
                means @ np.linalg.svd(means * np.sqrt(totals[:, 1:2]), full_matrices=False)[2][0],
                kind="stable",
            )
        ]
    elif np.isnan(distinct[-1]):
        orders.append(np.roll(orders[0], 1))
    left = (
        np.vstack([np.cumsum(totals[order], axis=0)[:-1] for order in orders])
        if subsets is None
        else subsets @ totals
    )
    gains = _gains(left[:, 2:], left[:, 1], weights.sum()) * (
        np.minimum(left[:, 0], len(cell) - left[:, 0]) >= least
    )
    best = int(np.argmax(gains >= gains.max() * (1 - 1e-12)))
    if gains[best] <= 1e-24 * np.sum(weights[:, None] * targets**2):
        return None
    if subsets is not None:
        return Split(float(gains[best]), subsets[best][cell])
    order, size = divmod(best, n_cells - 1)
    return Split(float(gains[best]), np.isin(cell, orders[order][: size + 1]))


def _weighted_deviations(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights[:, None] * (targets - weights @ targets / weights.sum())


def _gains(left_sums: np.ndarray, left_weight: np.ndarray, total: float) -> np.ndarray:
    return (left_sums**2).sum(axis=-1) * total / np.maximum(left_weight * (total - left_weight), 1e-300)
