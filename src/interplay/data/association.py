"""How strongly features depend on each other, whatever their kinds."""

from collections.abc import Sequence

import numpy as np

from interplay.data.column import Column
from interplay.data.rows import Rows

MOST_ROWS = 4000
_MOST_LEVELS = 12  # rarer ones are pooled, or an identifier would seem to determine everything


def association(rows: Rows, features: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """A symmetric matrix, whose sign means something only where both features are numbers.

    It is Spearman's rho for two numbers, the correlation ratio of ranks for a number and a category, and
    Cramér's V for two categories. All three are the root mean square canonical correlation of two bases.
    """
    rows = rows.sample(MOST_ROWS, rng)
    shares = rows.shares()
    bases = [_basis(rows.table[j], shares) for j in features]
    sizes = np.array([basis.shape[1] for basis in bases])
    stacked, starts = np.hstack(bases), np.cumsum(sizes) - sizes
    products = stacked.T @ stacked
    squares = np.add.reduceat(np.add.reduceat(products**2, starts, axis=0), starts, axis=1)
    matrix = np.sqrt(np.minimum(squares / np.minimum.outer(sizes, sizes), 1.0))
    is_number = np.array([rows.table[j].kind != "categorical" for j in features])
    matrix[np.outer(is_number, is_number) & (products[np.ix_(starts, starts)] < 0)] *= -1
    np.fill_diagonal(matrix, 1.0)
    return matrix


def _basis(column: Column, shares: np.ndarray) -> np.ndarray:
    """Orthonormal centred columns, scaled by the root of the weights; zeros for a constant."""
    present = ~column.missing
    codes = np.zeros(len(column), np.intp)
    codes[present] = 1 + (
        column.codes[present] if column.kind == "categorical" else _ranks(column.values[present])
    )
    level_shares = np.bincount(codes, shares)
    root = np.sqrt(shares)[:, None]
    if column.kind == "categorical":
        common = np.argsort(-np.round(level_shares, 12), kind="stable")[:_MOST_LEVELS]
        flags = codes[:, None] == common
        vectors, lengths, _ = np.linalg.svd(root * (flags - level_shares[common]), full_matrices=False)
        return vectors[:, lengths > 1e-9] if lengths[0] > 1e-9 else 0 * root
    # A missing number takes the mean rank.
    midranks = np.cumsum(level_shares[1:]) - level_shares[1:] / 2 - level_shares[1:].sum() / 2
    centred = root * np.append(0.0, midranks)[codes, None]
    return centred / (np.sqrt(np.sum(centred**2)) or 1.0)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
