"""The user's table behind one interface, whatever library holds it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from interplay.data.column import Column

WIDE = 1000  # beyond this many columns, work and memory follow the features that matter


class Table(ABC):
    """Named columns over a native array or frame, which is never modified.

    `library` names the frame library that results use for their tables.
    """

    column_type: ClassVar[type[Column]]
    library = "pandas"
    is_sparse = False

    def __init__(self, native: Any, names: Sequence[str], categorical: Collection[str] = ()) -> None:
        self.native = native
        self.names = tuple(names)
        self.categorical = frozenset(categorical)
        self._columns: dict[int, Column] = {}

    @abstractmethod
    def _native_column(self, index: int) -> Any: ...

    @abstractmethod
    def _select(self, indices: list[int]) -> Any: ...

    @abstractmethod
    def _slice(self, rows: slice) -> Any: ...

    @abstractmethod
    def build(self, rows: np.ndarray, replace: Mapping[int, Column] | None = None) -> Any:
        """A fresh native table of these rows, with some columns replaced. The caller may modify it."""

    def mix(
        self, points: np.ndarray, others: np.ndarray, coalitions: np.ndarray, player_of: np.ndarray
    ) -> Any:
        """A native table with a row for each point and other row, in that order.

        coalitions[i] says which players come from the point rather than from others[i], and `player_of`
        gives each column's player.
        """
        sources = (np.where(chosen, points[:, None], others).ravel() for chosen in coalitions.T[player_of])
        return self.assemble([self[index].take(rows) for index, rows in enumerate(sources)])

    def assemble(self, columns: Sequence[Column]) -> Any:
        """A native table like this one that holds these columns."""
        return self.build(np.zeros(len(columns[0]), np.intp), dict(enumerate(columns)))

    def __len__(self) -> int:
        return len(self.native)

    def __getitem__(self, index: int) -> Column:
        if index not in self._columns:
            name = self.names[index]
            self._columns[index] = self.column_type(
                name, self._native_column(index), name in self.categorical
            )
        return self._columns[index]

    def named(self, name: str) -> Column:
        return self[self.names.index(name)]

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def is_wide(self) -> bool:
        return self.width > WIDE

    @property
    def cells_per_row(self) -> int:
        """About how many values a row stores."""
        return self.width

    def reading_absent_as(self, value: float) -> "Table":
        """This table for a model that takes an entry left out of a sparse matrix for 0, or for NaN."""
        return self

    def select(self, names: Sequence[str]) -> Self:
        if tuple(names) == self.names:
            return self
        place = {name: index for index, name in enumerate(self.names)}
        return type(self)(self._select([place[name] for name in names]), names, self.categorical)

    def take(self, rows: np.ndarray) -> Self:
        return self.like(self.build(rows))

    def part(self, rows: slice) -> Self:
        """A stretch of the rows, without a copy."""
        return self.like(self._slice(rows))

    def like(self, native: Any) -> Self:
        return type(self)(native, self.names, self.categorical)

    def declare_categorical(self, names: Collection[str]) -> Self:
        return type(self)(self.native, self.names, self.categorical | set(names)) if names else self

    def correlations(self, targets: np.ndarray) -> np.ndarray:
        """Each column's correlation with centred `targets` (rows, k), times their lengths: (columns, k)."""
        found = np.zeros((self.width, targets.shape[1]))
        for index in range(self.width):
            numbers = np.nan_to_num(self[index].positions(), posinf=0.0, neginf=0.0)
            found[index] = numbers @ targets / (numbers.std() * np.sqrt(len(self)) or np.inf)
        return found

    def distinct(self, indices: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The first row with each combination of these columns' values, and each row's combination."""
        first, combination = np.zeros(1, np.intp), np.zeros(len(self), np.intp)
        for index in indices:
            if len(first) == len(self):
                break
            column = self[index]
            codes = column.codes
            keys = combination * (codes.max() + 2) + codes + 1
            _, first, combination = np.unique(keys, return_index=True, return_inverse=True)
        return first, combination
