"""Delimited text and workbooks as a grid of text, before anything is known of headers or types."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog, first_line
from interplay.cli.reading.encoding import read_text
from interplay.cli.spelling import chosen_name

TEXT = "string[pyarrow]"

_SEPARATORS = "\t;,|"  # the earlier one wins a tie: commas also stand in numbers and names
_SNIFFED_LINES = 60
_ROWS_PER_BATCH = 20_000


@dataclass(frozen=True)
class FileCells:
    """A file's cells, indexed by the line of the file or the row of the sheet, counted from 1."""

    text: pd.DataFrame
    separator: str | None = None
    n_fields: pd.Series | None = None  # in each line of a text file
    numbers: pd.DataFrame | None = None  # of a workbook's cells that are stored as numbers; NaN in others
    guessed_encoding: str | None = None
    has_header: bool = True
    written: Callable[[], pd.DataFrame] | None = None  # gives `text` with the spaces around each cell


def read_delimited(path: Path, settings: ReadSettings, log: MessageLog) -> FileCells:
    text, guess = read_text(path, settings.encoding, log)
    separator = settings.separator or _sniffed_separator(text)
    grid, n_fields = _grid(_records(text, separator, path))

    def written() -> pd.DataFrame:
        return _grid(_records(text, separator, path, keeps_spaces=True))[0]

    return FileCells(
        _stripped(grid), separator, pd.Series(n_fields, grid.index), guessed_encoding=guess, written=written
    )


def _grid(records: Iterator[tuple[int, list[str]]]) -> tuple[pd.DataFrame, list[int]]:
    frames = []
    n_fields: list[int] = []
    # In batches, because a Python string for every cell of a large file would fill the memory.
    while batch := dict(islice(records, _ROWS_PER_BATCH)):
        n_fields.extend(map(len, batch.values()))
        columns = dict(enumerate(zip_longest(*batch.values(), fillvalue="")))
        frames.append(pd.DataFrame(columns, index=list(batch), dtype=TEXT))
    return pd.concat(frames) if frames else pd.DataFrame(), n_fields


def _sniffed_separator(text: str) -> str:
    """The separator that splits the most lines into equally many fields."""
    if stated := re.match(r'"?sep=(.)"?\s', text):  # a first line that Excel obeys
        return stated[1]
    lines = list(islice(io.StringIO(text[:100_000], newline=None), _SNIFFED_LINES))

    def n_alike(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max(_SEPARATORS, key=n_alike)
    return best if n_alike(best) else ","


def _records(
    text: str, separator: str, path: Path, keeps_spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " " and not keeps_spaces)
    start = 1
    try:
        for fields in reader:
            yield start, fields
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path.name}, line {start}: {error}. Close the quote that opens there.") from None


def read_workbook(path: Path, settings: ReadSettings, log: MessageLog) -> FileCells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
            names = book.sheet_names
            if settings.sheet is not None:
                names = [chosen_name("--sheet", settings.sheet, f"a sheet of {path.name}", names)]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise ValueError(
            f"{path.name} is not a readable workbook ({first_line(error)}). "
            "Save it again, without a password."
        ) from None
    name = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if sum(sheet.height > 0 for sheet in sheets.values()) > 1:
        log.add(f"The largest sheet of {path.name}, {name!r}, was read. Choose another with --sheet.")
    rows = sheets[name].to_python(skip_empty_area=False)
    grid = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    numbers = grid.map(lambda cell: cell if type(cell) in (int, float) else np.nan)
    texts = grid.map(_cell_text)
    return FileCells(_stripped(texts), numbers=numbers.astype(float), written=lambda: texts.astype(TEXT))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, date):
        return cell.isoformat()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _stripped(grid: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({place: grid[place].astype(TEXT).fillna("").str.strip() for place in grid})
