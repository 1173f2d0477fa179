"""The levels that a model knows for a column, and how a column of X stands to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.models.ensemble import holds_labels
from interplay.models.inputs import InputMismatch
from interplay.notes import Note, Topic


class UnsettledLevels(InputMismatch):
    """Neither the model nor the data says which level a value of `column` is."""

    def __init__(self, problem: str, column: str) -> None:
        super().__init__(problem, column)
        self.problem, self.column = problem, column

    def __str__(self) -> str:
        return (
            f"{self.problem} Give that column the categories that it had for fitting, in their order, "
            "with pd.Categorical(values, categories=[...])."
        )


@dataclass(frozen=True)
class FittedLevels:
    """What a model remembers of one column's levels.

    Attributes
    ----------
    values : the levels, or none if the model does not keep them.
    is_certain : False if some step may change the column before it is compared with them.
    is_placed : False if they may be another column's, and this one a column of numbers.
    needs_category : whether the model finds its codes through a frame's category dtype.
    unseen_is_missing : whether any other level is predicted exactly as a missing value is.
    """

    values: tuple[Any, ...] = ()
    is_certain: bool = True
    is_placed: bool = True
    needs_category: bool = False
    unseen_is_missing: bool = False

    @classmethod
    def of(cls, values: Iterable[Any], **facts: bool) -> Self:
        """From a library's list, which may hold NumPy scalars and an entry for missing values."""
        import pandas as pd

        plain = (value.item() if isinstance(value, np.number | np.bool_) else value for value in values)
        return cls(tuple(dict.fromkeys(value for value in plain if pd.isna(value) is not True)), **facts)

    @property
    def are_known(self) -> bool:
        return self.is_certain and self.is_placed and bool(self.values)

    def joined(self, other: "FittedLevels") -> "FittedLevels":
        """What two parts of one model know together."""
        if self.is_certain != other.is_certain:
            return self if self.is_certain else other
        return FittedLevels(
            tuple(dict.fromkeys(self.values + other.values)) if self.values and other.values else (),
            self.is_certain,
            self.is_placed or other.is_placed,
            self.needs_category or other.needs_category,
            self.unseen_is_missing and other.unseen_is_missing,
        )

    def share_known(self, column: Column) -> float:
        """The share of a column's distinct values that are among the levels. A flag is not the number 0 or 1."""
        are_flags = any(isinstance(value, bool) for value in self.values)
        if not len(column.levels) or are_flags != (column.values.dtype.kind == "b"):
            return 0.0
        return float((column.take(column.first_rows).codes_in(self.values) >= 0).mean())

    def takes_as_codes(self, table: Table, column: Column) -> bool:
        """Whether a column's numbers are a booster's codes: in an array, or where the levels are text."""
        is_text = any(isinstance(value, str) for value in self.values)
        is_array = isinstance(table.native, np.ndarray)
        return self.needs_category and not holds_labels(column) and (is_array or is_text)

    def is_unseen(self, table: Table, name: str) -> np.ndarray:
        """Which rows hold a level that the model is known never to have seen."""
        column = table.named(name)
        if not self.are_known or self.takes_as_codes(table, column):
            return np.zeros(len(column), bool)
        return (column.codes_in(self.values) < 0) & ~column.missing


def unseen_notes(
    levels: Mapping[str, FittedLevels], table: Table, said: Iterable[Note] = ()
) -> tuple[Note, ...]:
    """A note for each column with levels that the model never saw, except those that were `said` before."""
    quoted = {(note.columns, level) for note in said for level in note.quoted}
    notes = []
    for name, fitted in levels.items():
        if name in table.names and (is_unseen := fitted.is_unseen(table, name)).any():
            found = table.named(name).take(np.flatnonzero(is_unseen)).levels.tolist()
            topic = Topic.UNSEEN_LEVELS if fitted.unseen_is_missing else Topic.UNSEEN_LEVELS_PASSED
            if new := tuple(level for level in found if ((name,), level) not in quoted):
                notes.append(Note(topic, columns=(name,), quoted=new))
    return tuple(notes)


def with_unseen_missing(levels: Mapping[str, FittedLevels], table: Table) -> Table:
    """The rows as the model takes them: with a missing value for each level that it treats as one."""
    blanked, rows = {}, np.arange(len(table))
    for name, fitted in levels.items():
        if fitted.unseen_is_missing and (is_unseen := fitted.is_unseen(table, name)).any():
            column = table.named(name)
            with_blank = column.append(column.missing_value())
            blanked[table.names.index(name)] = with_blank.take(np.where(is_unseen, len(table), rows))
    return table.like(table.build(rows, blanked)) if blanked else table


def require_codes(levels: Mapping[str, FittedLevels], table: Table) -> None:
    """Refuse a column whose codes neither the model nor the data gives. The numbers in an array are codes."""
    for name, fitted in levels.items():
        column = table.named(name)
        if fitted.values or not (fitted.is_certain and fitted.needs_category):
            continue
        if column.categories is not None or fitted.takes_as_codes(table, column):
            continue
        # Only 0, 1, 2, ... are the same as levels and as codes.
        if holds_labels(column) or not np.array_equal(column.levels, np.arange(len(column.levels))):
            raise UnsettledLevels(
                f"The model knows the levels of {name!r} only by their codes 0, 1, ..., as XGBoost did not "
                "store levels before version 3.1.",
                name,
            )
