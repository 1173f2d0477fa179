"""Find the line that names a table's columns, or find that there is none."""

from collections.abc import Collection
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading.values import ERROR_CELLS, is_marker, looks_like_date, read_numbers
from interplay.cli.spelling import as_number, folded
from interplay.errors import listing

_MOST_LINES_ABOVE = 50
_ROWS_PROBED, _COLUMNS_PROBED = 1000, 50
_MOST_LONE_LEVELS = 0.05  # the share of values that occur once, up to which a new one is taken for a name


def header_line(
    grid: pd.DataFrame, file: str, expected: Collection[str], settings: ReadSettings, log: MessageLog
) -> int | None:
    """The header's line, or None if the file has no header. `expected` are names that it should hold."""
    if settings.no_header and settings.header_line:
        raise ValueError("--no-header contradicts --header-line. Pass one of them.")
    if settings.header_line and settings.header_line not in grid.index:
        raise ValueError(
            f"--header-line: line {settings.header_line} of {file} is empty or absent. Lines count from 1."
        )
    if settings.no_header or settings.header_line:
        return settings.header_line
    wanted = set(map(folded, expected)) - {""}
    line = _likeliest_line(grid, {name for name in wanted if as_number(name) is None})
    cells, below = grid.loc[line], grid[grid.index > line].head(_ROWS_PROBED)
    below = below[(below != cells).any(axis=1)]  # joined files repeat the header
    is_header = _holds_names(cells, below, wanted, ("", *ERROR_CELLS, *settings.missing))
    if is_header is None:
        raise ValueError(
            f"{file}, line {line} ({listing([cell[:20] for cell in cells[:4]])}) may be column names or data. "
            f"Pass --header-line {line} or --no-header."
        )
    if not is_header:
        log.add(
            f"{file} has no header, so its columns are named column1, column2 and so on. "
            f"If line {line} does hold names, pass --header-line {line}."
        )
        return None
    if line != grid.index[0]:
        log.add(f"The header of {file} was taken from line {line}. Choose another with --header-line.")
    return line


def _likeliest_line(grid: pd.DataFrame, wanted: set[str]) -> int:
    top = grid.head(_MOST_LINES_ABOVE)
    rows = {line: [cell for cell in row if cell] for line, row in zip(top.index, top.to_numpy(), strict=True)}
    n_expected = {line: len(wanted.intersection(map(folded, row))) for line, row in rows.items()}
    widest = max(map(len, rows.values()))
    if any(n_expected.values()):  # of lines that name as many, the first that is no title
        return max(rows, key=lambda line: (n_expected[line], min(len(set(rows[line])), 0.6 * widest)))
    return next(line for line, row in rows.items() if len(row) > 0.6 * widest)


def _holds_names(
    cells: pd.Series, below: pd.DataFrame, wanted: set[str], gaps: Collection[str]
) -> bool | None:
    """Whether a line holds names rather than values, or None if the lines below do not settle it."""
    numbers = _numbers(cells).dropna()
    steps = np.unique(np.diff(numbers))
    counts_from_zero = len(numbers) > 1 and numbers.tolist() == list(range(len(numbers)))
    # Years, wavelengths and the column numbers that pandas writes are names that rise evenly.
    rises_evenly = counts_from_zero or (len(numbers) > 2 and len(steps) == 1 and steps[0] > 0)

    @cache
    def role(place: int) -> Literal["name", "value"] | None:
        column = below[place][~below[place].isin(gaps) & ~is_marker(below[place])]
        if place not in numbers.index:
            is_gap = cells[place] in gaps or is_marker(cells[[place]]).all()
            return None if is_gap else _role_of_text(cells[[place]], column, not numbers.empty)
        values = _numbers(column).dropna()
        if rises_evenly:
            return "name" if counts_from_zero and len(numbers) > 2 and (values % 1 > 0).any() else None
        span = values.max() - values.min()
        return "value" if values.min() - span <= numbers[place] <= values.max() + span else None

    named = [place for place, cell in cells.items() if folded(cell) in wanted]
    if any(role(place) != "value" for place in named):
        return True
    roles = {role(place) for place in cells.index[:_COLUMNS_PROBED]} - {None}
    if named and "name" in roles:
        return True
    return "name" in roles if len(roles) == 1 else None


def _role_of_text(
    cell: pd.Series, column: pd.Series, is_beside_numbers: bool
) -> Literal["name", "value"] | None:
    """What a cell that is no number seems to be, by the filled cells below it."""
    if column.empty:
        return None
    holds_dates = looks_like_date(column).mean() > 0.5
    if column.isin(cell).any() or (holds_dates and looks_like_date(cell).all()):
        return "value"
    if holds_dates or _numbers(column).notna().mean() > 0.5:
        return "name"
    has_few_levels = (~column.duplicated(keep=False)).mean() <= _MOST_LONE_LEVELS
    return "name" if has_few_levels and not is_beside_numbers else None


def _numbers(texts: pd.Series) -> pd.Series:
    return read_numbers(texts, ".").fillna(read_numbers(texts, ","))
