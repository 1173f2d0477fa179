"""Read data files as people save them: bytes to cells, cells to a table, and its columns to typed values."""

from collections.abc import Collection
from pathlib import Path

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading.cells import read_delimited, read_workbook
from interplay.cli.reading.data_file import DataFile, ParquetFile
from interplay.cli.reading.encoding import check_guess
from interplay.cli.reading.layout import find_table
from interplay.cli.reading.spreadsheet import SpreadsheetFile

_DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", "")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


def open_data(path: Path, expected: Collection[str], settings: ReadSettings, log: MessageLog) -> DataFile:
    """Open a file by its extension. The header is found below any title by the `expected` names."""
    suffix = path.suffix.lower()
    data: DataFile
    if suffix in _PARQUET:
        data = ParquetFile(path, settings.missing)
    elif suffix in (*_DELIMITED, *_WORKBOOKS):
        cells = (read_workbook if suffix in _WORKBOOKS else read_delimited)(path, settings, log)
        table = find_table(cells, path.name, expected, settings, log)
        check_guess(table.guessed_encoding, table.text.columns, expected, path.name)
        data = SpreadsheetFile(table, path.name, settings, log)
    else:
        raise ValueError(f"Cannot read {path.name}: data must be a .csv, .tsv, .parquet or .xlsx file.")
    data.declare_categorical(settings.categorical)
    return data
