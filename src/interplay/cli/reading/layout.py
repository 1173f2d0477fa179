"""Find the table in a grid of cells: its header, its rows and its columns."""

import re
from collections import Counter
from collections.abc import Collection

import pandas as pd

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading.cells import FileCells
from interplay.cli.spelling import folded, tidied
from interplay.errors import listing

_MOST_LINES_ABOVE = 50
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|totale|totaal|итого|合計|合计")


def find_table(
    cells: FileCells, file: str, expected: Collection[str], settings: ReadSettings, log: MessageLog
) -> FileCells:
    """The data's cells under their column names. `expected` are names that the header should hold."""
    grid = cells.text.drop(index=list(settings.skip_lines), errors="ignore")
    is_blank = grid.isin(["", "-", "--"]).all(axis=1)  # dashes rule a table, or stand for no unit
    grid = grid[~is_blank]
    if grid.empty:
        raise ValueError(f"{file} is empty. Export the data again.")
    line = settings.header_line or _header_line(grid, expected)
    if line not in grid.index:
        raise ValueError(f"--header-line: line {line} of {file} is empty or absent. Lines count from 1.")
    if line != grid.index[0] and not settings.header_line:
        log.add(f"The header of {file} was taken from line {line}. Choose another with --header-line.")
    header, body = grid.loc[line], grid[grid.index > line]
    body = _without_footer(body[(body != header).any(axis=1)], file, log)  # joined files repeat the header
    if body.empty:
        raise ValueError(f"{file} has no rows below its header in line {line}. Export the data again.")
    if cells.n_fields is not None:
        _check_fields(cells.n_fields, header, body, file)
    used = [place for place in grid if header[place] or (body[place] != "").any()]
    # An unnamed column is called what pandas calls it, as that is how a model may know it.
    names = [tidied(header[place]) or f"Unnamed: {place}" for place in used]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"{file}, line {line}: several columns are named {listing(repeated)}. "
            "Rename them, or pass --header-line if the names are in another line."
        )
    numbers = None if cells.numbers is None else cells.numbers.loc[body.index, used].set_axis(names, axis=1)

    def written() -> pd.DataFrame:
        whole = cells.text if cells.written is None else cells.written()
        return whole.reindex(index=body.index, columns=used).fillna("").set_axis(names, axis=1)

    return FileCells(body[used].set_axis(names, axis=1), cells.separator, numbers=numbers, written=written)


def _header_line(grid: pd.DataFrame, expected: Collection[str]) -> int:
    top = grid.head(_MOST_LINES_ABOVE)
    rows = {line: [cell for cell in row if cell] for line, row in zip(top.index, top.to_numpy(), strict=True)}
    wanted = set(map(folded, expected))
    n_expected = {line: len(wanted.intersection(map(folded, row))) for line, row in rows.items()}
    widest = max(map(len, rows.values()))
    if any(n_expected.values()):  # of lines that name as many, the first that is no title
        return max(rows, key=lambda line: (n_expected[line], min(len(set(rows[line])), 0.6 * widest)))
    return next(line for line, row in rows.items() if len(row) > 0.6 * widest)


def _without_footer(body: pd.DataFrame, file: str, log: MessageLog) -> pd.DataFrame:
    """Leave out totals and remarks below the data."""
    while len(body) > 1:
        last = body.iloc[-1]
        filled = last[last != ""]
        place, label = filled.index[0], filled.iloc[0]
        is_remark = len(filled) == 1 and (body.iloc[0] != "").sum() > 2
        is_total = _TOTAL.fullmatch(folded(label)) and (body[place] == label).sum() == 1
        if not (is_remark or is_total):
            break
        log.add(f"Line {last.name} of {file} ({label[:40]!r}) was left out as a total or a remark.")
        body = body.iloc[:-1]
    return body


def _check_fields(n_fields: pd.Series, header: pd.Series, body: pd.DataFrame, file: str) -> None:
    """Refuse a line with too many or too few fields, whose values would fall under the wrong names."""
    width, named = n_fields[header.name], header.index[header != ""][-1] + 1
    counts = n_fields[body.index]
    is_wrong = (counts < named) | (body.iloc[:, width:] != "").any(axis=1)
    if is_wrong.any():
        line = is_wrong.idxmax()
        raise ValueError(
            f"{file}, line {line} (starting {body.loc[line].iloc[0][:40]!r}) has {counts[line]} fields, "
            f"but the header in line {header.name} has {width}. Correct it, or pass --skip-line {line}, "
            "--separator or --header-line."
        )
