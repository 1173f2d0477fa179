"""The weighted distribution of one column: its distinct values, quantiles and shares."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence

import numpy as np

from interplay.data.column import Column

_MOST_DISTINCT = 1 << 18
SUMMARY_SIZE = 1 << 14


class Profile:
    """A column's `distinct` values and their `weights`, without missing values, infinities or rows of weight 0.

    Of very many values `distinct` holds only some, among them the ends, each with the weight of those since
    the one before. `slack` is then the most weight by which a running total can fall short.
    """

    slack = 0.0
    exact_quantiles: Callable[[np.ndarray], np.ndarray] | None = None

    def __init__(self, column: Column, weights: np.ndarray | None = None) -> None:
        self.column = column
        self.total = float(len(column) if weights is None else weights.sum())
        self.missing_share = (
            column.missing.sum() if weights is None else weights[column.missing].sum()
        ) / self.total
        keys = column.codes if column.has_levels else column.values
        counted = np.isfinite(keys) if keys.dtype.kind == "f" else ~column.missing
        if weights is None:
            found = self._count(keys[counted])
        else:
            counted &= weights > 0
            found, place = np.unique(keys[counted], return_inverse=True)
            self.weights = np.bincount(place, weights[counted], len(found))
            self.is_whole = _is_whole(found)
        self.distinct = column.levels[found] if column.has_levels else found

    def _count(self, keys: np.ndarray) -> np.ndarray:
        """Count the distinct keys, in little more memory than they take. They are sorted in place."""
        keys.sort()
        self.is_whole = _is_whole(keys)
        is_last = np.append(keys[1:] != keys[:-1], np.ones(min(1, len(keys)), bool))
        if self.column.has_levels or np.count_nonzero(is_last) <= _MOST_DISTINCT:
            ends = np.flatnonzero(is_last) + 1
        else:
            marks = np.linspace(0, len(keys) - 1, _MOST_DISTINCT).astype(np.intp)
            ends, self.slack = (
                np.unique(np.searchsorted(keys, keys[marks], side="right")),
                float(marks[1] + 1),
            )
            self.exact_quantiles = lambda shares: keys[
                np.maximum(np.ceil(_reach(shares, len(keys))).astype(int) - 1, 0)
            ]
        self.weights = np.diff(ends, prepend=0)
        return keys[ends - 1]

    def quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        """Step quantiles: the only kind for which weights act as repeated rows at any scale."""
        if self.exact_quantiles is not None:
            return self.exact_quantiles(np.minimum(probabilities, 1.0))
        totals = np.cumsum(self.weights)
        return self.distinct[
            np.minimum(np.searchsorted(totals, _reach(probabilities, totals[-1])), len(totals) - 1)
        ]

    def commonest(self, count: int) -> np.ndarray:
        """The most frequent values, in their usual order. Ties go to the earlier."""
        shares = np.round(self.weights / self.total, 12)
        return self.distinct[np.sort(np.argsort(-shares, kind="stable")[:count])]

    def shares_between(self, edges: np.ndarray) -> np.ndarray:
        """The share of the rows in each (edges[i], edges[i + 1]], the first closed on both sides."""
        numbers = self.distinct.astype(np.float64)
        places = np.searchsorted(numbers, edges, side="right")
        places[0] = np.searchsorted(numbers, edges[0], side="left")
        return np.diff(np.concatenate([[0], np.cumsum(self.weights)])[places]) / self.total

    def summary(self, size: int = SUMMARY_SIZE) -> Profile:
        """A small copy that holds on to none of the rows. Its quantiles are within `slack`."""
        small = copy.copy(self)
        # A column of objects has a type only as long as it holds a value.
        small.column, small.exact_quantiles = (
            self.column.take(self.column.missing.argmin(keepdims=True)),
            None,
        )
        if len(self.distinct) > size and not self.column.has_levels:
            totals = np.cumsum(self.weights)
            kept = np.unique(
                np.append(np.searchsorted(totals[:-1], np.linspace(0, totals[-1], size)), len(totals) - 1)
            )
            small.distinct, small.weights = self.distinct[kept], np.diff(totals[kept], prepend=0)
            small.slack = self.slack + totals[-1] / (size - 1)
        return small

    @staticmethod
    def merged(parts: Sequence[Profile], column: Column) -> Profile:
        """The profile of all the parts' rows. `column` is some of those rows, and gives the dtype."""
        values = np.concatenate(
            [part.distinct for part in parts if len(part.distinct)] or [parts[0].distinct]
        )
        whole = (
            Profile(
                column.holding(values), np.concatenate([part.weights for part in parts]).astype(np.float64)
            )
            if len(values)
            else copy.copy(parts[0])
        )
        whole.column, whole.total = column, sum(part.total for part in parts)
        whole.missing_share = sum(part.missing_share * part.total for part in parts) / whole.total
        whole.is_whole, whole.slack = all(part.is_whole for part in parts), sum(part.slack for part in parts)
        return whole


def _reach(probabilities: np.ndarray, total: float) -> np.ndarray:
    """Just short of these shares of the total, so that rounding cannot step past a tie."""
    return np.asarray(probabilities) * total * (1 - 1e-12)


def _is_whole(values: np.ndarray) -> bool:
    """Integers, dates, or floats that are all whole numbers."""
    some = values[:: 1 + len(values) // 64]
    return values.dtype.kind != "f" or all(np.array_equal(part, np.round(part)) for part in (some, values))
