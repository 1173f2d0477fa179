"""A data file's columns. Each is typed when it is asked for, so one that nobody uses cannot be in the way."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from interplay.cli.output import first_line
from interplay.cli.spelling import chosen_name


class DataFile(ABC):
    """A file's columns, indexed by the position among the data rows, from 0."""

    file: str
    names: list[str]
    n_rows: int
    has_header: bool = True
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
        """A column in the type that its values suggest."""

    def numbers(self, name: str) -> pd.Series:
        """A column for a model that takes no levels there."""
        return self.column(name)

    def levels(self, name: str, known: Sequence[str]) -> pd.Series:
        """A column for a model that takes text there, and knows these levels."""
        return self.column(name)

    def spellings(self, name: str, are_levels: bool) -> list[pd.Series]:
        """The forms that a column may have had for a model that does not tell, if the file leaves that open.

        `are_levels` says that the model takes levels there, so that even plain numbers may have been text.
        """
        return []


class ParquetFile(DataFile):
    """Parquet, whose columns carry their own types."""

    def __init__(self, path: Path, missing: tuple[str, ...]) -> None:
        self.file, self._missing = path.name, missing
        try:
            with path.open("rb") as stream:
                table = parquet.ParquetFile(stream).read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(
                f"{path.name} is not a readable Parquet file ({first_line(error)}). Export it again."
            ) from None
        self._table, self.n_rows = table, table.num_rows
        self.names = [
            field.name
            for field in table.schema
            if not pa.types.is_nested(field.type) and not field.name.startswith("__index_level_")
        ]
        if not self.n_rows:
            raise ValueError(f"{path.name} has no rows. Export the data again.")

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def column(self, name: str) -> pd.Series:
        stored = self._table[name]
        if pa.types.is_decimal(stored.type):
            stored = stored.cast(pa.string()).cast(pa.float64())  # the direct cast does not round correctly
        values = stored.to_pandas(date_as_object=False).rename(name)
        if self._missing:
            markers = pd.to_numeric(pd.Series(self._missing), errors="coerce").dropna()
            values = values.mask(values.isin([*self._missing, *markers]))
        return values.astype("category") if name in self.categorical else values
