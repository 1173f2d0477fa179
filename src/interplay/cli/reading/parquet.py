"""Parquet, whose columns carry their own types."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from interplay.cli.messages import first_line
from interplay.cli.reading.source import Source


class ParquetSource(Source):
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
