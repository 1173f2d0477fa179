"""Open a data file by its extension."""

from collections.abc import Collection
from pathlib import Path

from interplay.cli.messages import Notes
from interplay.cli.reading.cells import read_delimited, read_workbook
from interplay.cli.reading.layout import find_table
from interplay.cli.reading.parquet import ParquetSource
from interplay.cli.reading.settings import ReadSettings
from interplay.cli.reading.source import Source
from interplay.cli.reading.written import WrittenSource

_DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", "")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


def open_data(path: Path, expected: Collection[str], settings: ReadSettings, notes: Notes) -> Source:
    """`expected` are names that the header should hold, by which it is found below a title."""
    suffix = path.suffix.lower()
    source: Source
    if suffix in _PARQUET:
        source = ParquetSource(path, settings.missing)
    elif suffix in (*_DELIMITED, *_WORKBOOKS):
        cells = (read_workbook if suffix in _WORKBOOKS else read_delimited)(path, settings, notes)
        source = WrittenSource(
            find_table(cells, path.name, expected, settings, notes), path.name, settings, notes
        )
    else:
        raise ValueError(f"Cannot read {path.name}: data must be a .csv, .tsv, .parquet or .xlsx file.")
    source.declare_categorical(settings.categorical)
    return source
