"""The model and data under study, as every method sees them."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np

from interplay.data.alignment import conform, named_like
from interplay.data.column import Column
from interplay.data.intake import as_column, as_offsets, as_weights, column_name, column_names
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines.base import Engine
from interplay.errors import check_count, listing
from interplay.models import Model, OutOfBag, Output
from interplay.results.base import Info

MaxRows = int | Literal["auto"] | None

_LEAST_SAMPLE = 100


class Population(Protocol):
    """All the rows of X, where they are not in memory."""

    @property
    def n_rows(self) -> int: ...

    @property
    def positions(self) -> np.ndarray: ...

    def sum(self, work: Callable[..., Any], *shared: Any) -> Any: ...

    def profiles(self, columns: Sequence[Column]) -> list[Profile]: ...


@dataclass(frozen=True, eq=False)
class Context:
    """Features are numbered by their place in `given.table`, which is the model's own order.

    Where X is a Dask frame the tables here are a sample of it, and `partitions` reaches every row.
    """

    engine: Engine
    whole: Table  # X as the user gave it
    given: Rows  # every row, with the model's columns
    rows: Rows  # those of positive weight
    y: tuple[Column, ...]
    seed: int
    library: str  # of the results' tables
    offset_column: str | None
    weight_column: str | None
    partitions: Population | None = None

    @property
    def model(self) -> Model:
        return self.engine.model

    @property
    def names(self) -> tuple[str, ...]:
        return self.rows.table.names

    @cached_property
    def number_of(self) -> dict[str, int]:
        """Each feature's number, in the order of X."""
        places = {name: place for place, name in enumerate(self.names)}
        return {name: places[name] for name in self.whole.names if name in places}

    @cached_property
    def out_of_bag(self) -> OutOfBag | None:
        return None if self.partitions else self.model.out_of_bag(self.given.table)

    @property
    def n_rows(self) -> int:
        """Of positive weight, in memory or not."""
        return len(self.rows) if self.partitions is None else self.partitions.n_rows

    def sum(self, work: Callable[..., Any], *shared: Any) -> Any:
        """Add up `work(part, number of the part, *shared)` over parts that hold every row between them.

        It returns arrays, or lists of them. It may run in another process, so it must not hold this Context.
        """
        return work(self, 0, *shared) if self.partitions is None else self.partitions.sum(work, *shared)

    def profiles(self, features: Sequence[int]) -> Iterator[Profile]:
        """Over every row."""
        table, weights = self.rows.table, self.rows.weights
        if self.partitions is not None:
            return iter(self.partitions.profiles([table[j] for j in features]))
        return (Profile(table[j], weights) for j in features)

    def sampled(self, size: int) -> Context:
        """With at most this many rows: all of them wherever they are, or else a sample in memory."""
        return (
            self
            if size >= self.n_rows
            else replace(self, rows=self.rows.sample(size, self.rng("rows")), partitions=None)
        )

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """From numbers of rows in memory to their places in X."""
        return numbers if self.partitions is None else self.partitions.positions[numbers]

    def check_rows_in_memory(self, argument: str) -> None:
        if self.given.coverage < 1:
            raise ValueError(
                f"{argument} cannot pick rows of a Dask frame by position. Pass those rows as a table."
            )

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that depends on the seed and the purpose, not on what ran before."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def feature(self, key: Any, argument: str = "features") -> int:
        name = column_name(key, self.whole.names, argument)
        if name not in self.number_of:
            raise ValueError(
                f"{argument}: the model does not take {name!r}. Choose from {listing(self.number_of)}."
            )
        return self.number_of[name]

    def features(self, keys: Any, argument: str = "features") -> list[int]:
        """The numbers of the features asked for; of all, in the order of X, for None."""
        if keys is None:
            return list(self.number_of.values())
        names = column_names(keys, self.whole.names, argument)
        if not names:
            raise ValueError(f"{argument} is empty. Name at least one of {listing(self.number_of)}.")
        return [self.feature(name, argument) for name in names]

    def players(self, groups: Any, features: Any = None) -> dict[str, list[int]]:
        """Named groups of features, with each feature that is in no group on its own."""
        named = (
            groups.items()
            if isinstance(groups, Mapping)
            else [(None, group) for group in (() if groups is None else groups)]
        )
        owner: dict[int, tuple[str, list[int]]] = {}
        for label, group in named:
            members = self.features(group, "groups")
            player = (" + ".join(self.names[j] for j in members) if label is None else str(label), members)
            for j in members:
                if owner.setdefault(j, player) is not player:
                    raise ValueError(f"groups: {self.names[j]!r} is in two groups. Put it in one.")
        players: dict[str, list[int]] = {}
        for j in self.features(features):
            name, members = owner.get(j, (self.names[j], [j]))
            if players.setdefault(name, members) is not members:
                raise ValueError(
                    f"groups: the name {name!r} is used twice, or is another feature's. Rename the group."
                )
        return players

    def output(self, scale: str | None, target: Any, default: Literal["response", "additive"]) -> Output:
        name = self.y[0].name if len(self.y) == 1 and self.y[0].name != "y" else None
        return self.model.output(scale, target, default=default, response_name=name)

    def other_rows(self, other: Any, argument: str, offset: Any = None) -> tuple[Rows, Table]:
        """The rows meant by a mask over X or by another table, and the table that their numbers refer to."""
        if np.ndim(other) != 1:
            whole = named_like(other, self.whole.names, list(self.number_of), argument)
            weights, offsets = self._weights(whole, argument), self._offsets(whole, offset, argument)
            return Rows(conform(whole, self.rows.table), weights, offsets), whole
        self.check_rows_in_memory(argument)
        mask = np.asarray(other)
        if mask.dtype != bool or len(mask) != len(self.given):
            raise ValueError(
                f"{argument} must be a table, or a mask of True and False for the {len(self.given)} rows of X, "
                f"not {len(mask)} values of dtype {mask.dtype}. For one row, keep two dimensions: X[:1]."
            )
        if not self.given.weights_of(mask).any():
            raise ValueError(f"{argument} selects no row of positive weight. Select at least one.")
        return self.given.where(mask), self.whole

    def _weights(self, table: Table, argument: str) -> np.ndarray | None:
        """Another table's own weights, if it has a column of the name that X's weights have."""
        if self.weight_column not in table.names:
            return None
        column = table.named(self.weight_column)
        # Rows can be explained whatever they weigh.
        return None if argument == "X" and not column.values.any() else as_weights(column)

    def _offsets(self, table: Table, given: Any, argument: str) -> np.ndarray | None:
        """Another table's own offsets: those given, or its column of the name that X's offsets have."""
        given = self.offset_column if given is None else given
        if given is None and self.given.offset is not None:
            raise ValueError(
                f"The rows of X have offsets, so those of {argument} need their own. Put them in a column of "
                "both tables and give the Explainer its name: offset='log_exposure'."
            )
        if given is None:
            return None
        is_name = isinstance(given, str)
        column = (
            table.named(column_name(given, table.names, "offset"))
            if is_name
            else as_column(given, "offset", len(table))
        )
        return self.model.raw_offset(as_offsets(column))[:, 0]

    def background(self, other: Any) -> tuple[Rows, Table]:
        if other is None:
            return self.rows, self.whole
        rows, whole = self.other_rows(other, "background")
        return rows.weighty(), whole

    def info(
        self, output: Output, n_rows: int, exact: bool, notes: Sequence[str] = (), of_x: bool = True
    ) -> Info:
        """`of_x` is False where the rows were passed to the method."""
        if of_x and self.given.coverage < 1 and 0 < n_rows <= len(self.given):
            exact, notes = (
                False,
                (*notes, f"This rests on a sample of the Dask frame's {self.n_rows:,} rows."),
            )
        return Info(
            output.scale,
            output.targets,
            self.engine.name,
            n_rows,
            exact,
            output.units,
            output.labels,
            tuple(map(str, (*notes, *self.model.notes, *self.engine.notes))),
            self.library,
        )


def row_limit(max_rows: MaxRows, n_rows: int, affordable: int) -> int:
    """How many of the rows to use."""
    if max_rows is None:
        return n_rows
    if isinstance(max_rows, str) and max_rows == "auto":
        return min(n_rows, max(affordable, _LEAST_SAMPLE))
    return min(n_rows, check_count("max_rows (or 'auto', or None for every row)", max_rows, least=2))


def wants_every_row(context: Context, max_rows: MaxRows, fits_budget: Callable[[], bool]) -> bool:
    n_rows = context.n_rows
    return row_limit(max_rows, n_rows, n_rows) == n_rows and (max_rows != "auto" or fits_budget())


def row_numbers(wanted: Any, n_rows: int) -> np.ndarray:
    """The rows meant by positions or by a mask."""
    numbers = np.atleast_1d(np.asarray(wanted))
    if numbers.dtype == bool and numbers.shape == (n_rows,):
        numbers = np.flatnonzero(numbers)
    is_list = numbers.ndim == 1 and len(numbers) > 0 and numbers.dtype.kind in "iu"
    if not (is_list and -n_rows <= numbers.min() and numbers.max() < n_rows):
        raise ValueError(
            f"rows must be positions from 0 to {n_rows - 1}, or a mask that selects some of those rows."
        )
    return numbers.astype(np.intp) % n_rows
