"""A data file's columns. Each is typed when it is asked for, so one that nobody uses cannot be in the way."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from interplay.cli.spelling import chosen_name


class Source(ABC):
    """Columns are indexed by the position among the data rows, from 0."""

    file: str
    names: list[str]
    n_rows: int
    categorical: frozenset[str] = frozenset()

    def find(self, option: str, text: str) -> str:
        return chosen_name(option, text, f"a column of {self.file}", self.names)

    def declare_categorical(self, texts: Collection[str]) -> None:
        self.categorical = frozenset(self.find("--categorical", text) for text in texts)

    def refusal(self, name: str, row: int, value: Any, problem: str) -> ValueError:
        return ValueError(f"{self.file}, {self.place(row)}, column {name!r}: {value!r} {problem}.")

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a user finds a row in the file."""

    @abstractmethod
    def column(self, name: str) -> pd.Series:
        """In the type that its values suggest."""

    def numbers(self, name: str) -> pd.Series:
        """For a model that takes no levels there."""
        return self.column(name)

    def levels(self, name: str, known: Sequence[str]) -> pd.Series:
        """For a model that takes text there, and knows these levels; none if it does not tell."""
        return self.column(name)
