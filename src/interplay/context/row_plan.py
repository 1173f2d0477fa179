"""Which rows a question is answered on: all of them wherever they are, or a sample in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Protocol

import numpy as np

from interplay.data.column import Column
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.data.table import Table


class Population(Protocol):
    """All the rows of X, where they are not in memory."""

    @property
    def n_rows(self) -> int:
        """How many have a positive weight."""

    @property
    def positions(self) -> np.ndarray:
        """Where the rows of the sample in memory stand among them."""

    def sum(self, work: Callable[..., Any], *shared: Any) -> Any:
        """Add up some work over all the rows, as `Query.sum` describes."""

    def profiles(self, columns: Sequence[Column]) -> list[Profile]:
        """The distribution over all rows of some columns of the sample."""

    @property
    def resampled(self) -> Callable[[int, int], Any]:
        """From a seed and a size to the model's context with that sample in memory."""


@dataclass(frozen=True, eq=False)
class RowPlan:
    """The rows that a question is about, and those of them that are used.

    Attributes
    ----------
    source : the rows that it is about, as far as they are in memory.
    rows : the rows to use: `source` itself, or a sample of it.
    table : the table that their numbers refer to.
    partitions : every row, if the work is to go to them rather than to `rows`.
    places : each of the table's rows' position in X, if the table is a Dask frame's sample.
    is_fixed : whether the user passed these rows to the method, so that no budget may cut them.
    """

    source: Rows
    rows: Rows
    table: Table
    _: KW_ONLY
    partitions: Population | None = None
    places: np.ndarray | None = None
    is_fixed: bool = False

    @property
    def is_distributed(self) -> bool:
        return self.partitions is not None

    @property
    def n_rows(self) -> int:
        return len(self.rows) if self.partitions is None else self.partitions.n_rows

    @property
    def fits_in_memory(self) -> bool:
        """Whether `source` is all that the question is about, and not just a Dask frame's sample."""
        return self.source.coverage == 1

    @property
    def is_exact(self) -> bool:
        """Whether every row that the question is about is used."""
        return self.is_distributed or (self.rows is self.source and self.fits_in_memory)

    def over(self, rows: Rows) -> RowPlan:
        """The plan for all of these rows of the same table, in memory."""
        return replace(self, source=rows, rows=rows, partitions=None)

    def at_most(self, size: int, rng: np.random.Generator) -> RowPlan:
        """This plan if it has no more rows than that, and otherwise one for a sample in memory."""
        if size >= self.n_rows:
            return self
        return replace(self, rows=self.source.sample(size, rng), partitions=None)

    def profiles(self, features: Sequence[int]) -> Iterator[Profile]:
        """The features' distributions over the planned rows."""
        columns = [self.rows.table[j] for j in features]
        if self.partitions is not None:
            return iter(self.partitions.profiles(columns))
        return (Profile(column, self.rows.weights) for column in columns)

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """From the numbers of rows in memory to their places in the user's table."""
        return numbers if self.places is None else self.places[numbers]

    def check_positions(self, argument: str) -> None:
        """Refuse to pick rows by position if only a sample of them is in memory."""
        if not self.fits_in_memory:
            raise ValueError(
                f"{argument} cannot pick rows of a Dask frame by position. Pass those rows as a table."
            )

    def numbers_at(self, wanted: Any) -> np.ndarray:
        """The numbers of the rows that a user means by positions or by a mask."""
        self.check_positions("rows")
        numbers, n_rows = np.atleast_1d(np.asarray(wanted)), len(self.table)
        if numbers.dtype == bool and numbers.shape == (n_rows,):
            numbers = np.flatnonzero(numbers)
        is_list = numbers.ndim == 1 and len(numbers) > 0 and numbers.dtype.kind in "iu"
        if not (is_list and -n_rows <= numbers.min() and numbers.max() < n_rows):
            raise ValueError(
                f"rows must be positions from 0 to {n_rows - 1}, or a mask that selects some of those rows."
            )
        return numbers.astype(np.intp) % n_rows
