"""Columns that span the functions of one feature, from a straight line to a fine spline."""

from dataclasses import dataclass

import numpy as np

from interplay.data.column import Column

N_BINS = 128
_MOST_LEVELS = 500
_LEAST_LEVEL_ROWS = 2
_COMMON_VALUE = 0.05  # share of the rows from which one number, such as 0, counts as a level of its own


@dataclass(frozen=True, eq=False)
class Bases:
    """One feature's bases. Each is (rows, columns), centred and orthonormal, and may have no column.

    Attributes
    ----------
    alone : for the feature's own effect, from coarse to fine.
    in_pairs : three small ones, from coarse to fine, to be multiplied by another feature's.
    bins : each row's place among `N_BINS` ordered bins.
    n_levels_used : how many levels have a column, if some that have enough rows were left without one.
    """

    alone: tuple[np.ndarray, ...]
    in_pairs: tuple[np.ndarray, ...]
    bins: np.ndarray
    n_levels_used: int | None = None

    @classmethod
    def of(cls, column: Column) -> "Bases":
        return _of_levels(column) if column.has_levels else _of_numbers(column)


def whitening(gram: np.ndarray, least: float) -> np.ndarray:
    """The matrix that makes columns with these inner products orthonormal.

    A column is left out if the sum of squares that the others leave of it is below `least`.
    """
    from scipy.linalg.lapack import dpstrf, dtrtri

    largest = gram.diagonal().max(initial=0)
    if largest <= least:
        return np.zeros((len(gram), 0))
    factor, order, rank, _ = dpstrf(gram, tol=max(least, 1e-10 * largest))
    found = np.zeros((len(gram), rank))
    found[order[:rank] - 1] = np.triu(dtrtri(factor[:rank, :rank])[0])
    return found


def orthonormal(columns: np.ndarray, least: float = 1e-9) -> np.ndarray:
    """An orthonormal basis of the columns. Each of its own is contiguous, which makes work on them quicker."""
    return (whitening(columns.T @ columns, least).T @ columns.T).T


def smooth_functions(values: np.ndarray, n_pieces: int) -> np.ndarray:
    """A basis of the cubic splines of some numbers' normal scores."""
    return _centred(_spline(_normal_scores(values), n_pieces))


def _centred(*parts: np.ndarray) -> np.ndarray:
    columns = np.column_stack(parts).astype(np.float64)
    return orthonormal(columns - columns.mean(axis=0))


def _normal_scores(values: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(counts) - counts / 2) / len(values))[place]


def _spline(scores: np.ndarray, n_pieces: int, degree: int = 3) -> np.ndarray:
    from scipy.interpolate import BSpline
    from scipy.special import ndtr

    if scores.min() == scores.max():
        return np.zeros((len(scores), 1))
    # Knots at quantiles would leave the tails too stiff, and evenly spaced ones would leave them too few rows.
    inner = np.quantile(scores, ndtr(np.linspace(-2.2, 2.2, n_pieces + 1)[1:-1]))
    knots = np.unique([scores.min(), *inner, scores.max()])
    return BSpline(np.pad(knots, degree, mode="edge"), np.eye(len(knots) + degree - 1), degree)(scores)


def _of_levels(column: Column) -> Bases:
    _, codes, counts = np.unique(column.codes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[codes]
    n_common = int(np.sum(counts >= _LEAST_LEVEL_ROWS))
    n_used = min(n_common, _MOST_LEVELS, len(codes) // 4)

    def commonest(count: int) -> np.ndarray:
        return _centred(ranks[:, None] == np.arange(min(count, n_used)))

    # Rare levels would otherwise hide the effect of the common ones among many degrees of freedom.
    sizes = [n_used] if n_used <= 16 else [8, n_used]
    return Bases(
        alone=tuple(map(commonest, sizes)),
        in_pairs=tuple(map(commonest, (1, 3, 8))),
        bins=np.minimum(ranks, N_BINS - 1),
        n_levels_used=n_used if n_used < n_common else None,
    )


def _of_numbers(column: Column) -> Bases:
    values = column.floats()
    missing, finite = np.isnan(values), values[np.isfinite(values)]
    if len(finite) == 0:
        return _of_levels(column)
    values = np.clip(np.where(missing, np.median(finite), values), finite.min(), finite.max())
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = _normal_scores(values)
    standard = (values - values.mean()) / (values.std() or 1.0)
    is_common = (codes == counts.argmax()) & (counts.max() > _COMMON_VALUE * len(values))
    extras = (standard, missing, is_common)

    n_pieces = int(2.2 * len(values) ** 0.27)
    is_discrete = len(distinct) <= n_pieces + 3
    fine = codes[:, None] == np.arange(len(distinct)) if is_discrete else _spline(scores, n_pieces)
    line, bounded = _centred(scores), np.clip(scores, -2.5, 2.5)
    below = (np.cumsum(counts) - counts)[codes]
    return Bases(
        alone=(line, _centred(_spline(scores, 2, degree=2), *extras), _centred(fine, *extras)),
        in_pairs=(
            line,
            _centred(_spline(bounded, 2, degree=2), missing),
            _centred(_spline(bounded, 5, degree=2), missing),
        ),
        bins=np.where(missing, N_BINS - 1, below * (N_BINS - 1) // len(values)),
    )
