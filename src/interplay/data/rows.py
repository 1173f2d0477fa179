"""Rows to average over: a table with the weights and offsets that follow its rows everywhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from interplay.data.table import Table


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table
    weights: np.ndarray | None = None  # None when all are equal
    offset: np.ndarray | None = None  # added to the raw score
    source: np.ndarray | None = None  # each row's number in the table that it was taken from, if any
    coverage: float = 1.0  # the share of their population that the rows are, if they are a random sample
    fold: np.ndarray | None = None  # under cross-validation, the first fold that holds each row out, or -1

    def __len__(self) -> int:
        return len(self.table)

    @property
    def numbers(self) -> np.ndarray:
        return np.arange(len(self)) if self.source is None else self.source

    def weights_of(self, block: slice | np.ndarray = slice(None)) -> np.ndarray:
        return np.broadcast_to(1.0, len(self))[block] if self.weights is None else self.weights[block]

    def shares(self) -> np.ndarray:
        """The weights, scaled to add up to 1."""
        return self.weights_of() / self.weights_of().sum()

    def take(self, index: np.ndarray, weights: np.ndarray | None) -> Rows:
        return Rows(
            self.table.take(index),
            weights,
            None if self.offset is None else self.offset[index],
            index if self.source is None else self.source[index],
            self.coverage,
            None if self.fold is None else self.fold[index],
        )

    def subset(self, index: np.ndarray) -> Rows:
        """Some rows, with their weights."""
        return self.take(index, None if self.weights is None else self.weights[index])

    def where(self, mask: np.ndarray) -> Rows:
        return self if mask.all() else self.subset(np.flatnonzero(mask))

    def at_mean_offset(self) -> Rows:
        """Give every row the mean offset, so that only the features make predictions vary."""
        if self.offset is None:
            return self
        return replace(self, offset=np.full(len(self), np.average(self.offset, weights=self.weights)))

    def without_zero_weights(self) -> Rows:
        """Drop the rows of weight 0, which stand for no row at all."""
        return self if self.weights is None else self.where(self.weights > 0)

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return draw(len(self), self.weights, size, rng)

    def pick(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """At most `size` different rows to show, ascending; the heavier the likelier."""
        if size >= len(self):
            return np.arange(len(self))
        chances = None if self.weights is None else self.weights / self.weights.sum()
        return np.sort(rng.choice(len(self), size, replace=False, p=chances))

    def sample(self, size: int, rng: np.random.Generator) -> Rows:
        """At most `size` rows. A real sample has equal weights, because it was drawn by weight."""
        return self if size >= len(self) else self.take(np.sort(self.draw(size, rng)), None)

    def unsampled_share(self, size: int) -> float:
        """The finite population correction: the factor on the variance of the mean of a sample of this size."""
        shares = self.shares()
        return max(0.0, 1 - self.coverage * float(np.sum(shares * np.minimum(1.0, size * shares))))


def draw(n_rows: int, weights: np.ndarray | None, size: int, rng: np.random.Generator) -> np.ndarray:
    """Row numbers in random order, each drawn in proportion to its weight and as evenly as can be.

    Without weights, `size = n_rows` gives a permutation.
    """
    if weights is None and size <= n_rows:
        return rng.choice(n_rows, size, replace=False)
    order = rng.permutation(n_rows)
    reach = np.arange(1.0, n_rows + 1) if weights is None else np.cumsum(weights[order])
    marks = (np.arange(size) + rng.random()) * (reach[-1] / size)
    return rng.permutation(order[np.searchsorted(reach[:-1], marks, side="right")])


def blocks(n_items: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, n_items)) for start in range(0, n_items, size))
