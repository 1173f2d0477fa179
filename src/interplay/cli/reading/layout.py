"""Find the table in a grid of cells: its header, its rows and its columns."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading.cells import FileCells
from interplay.cli.reading.header import header_line
from interplay.cli.spelling import as_number, folded, tidied
from interplay.errors import listing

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
    line = header_line(grid, file, expected, settings, log)
    if line is None:
        body = _without_footer(_without_titles(grid, file, log), file, log)
        names = _numbered_columns(body, cells.n_fields, file)
    else:
        header, body = grid.loc[line], grid[grid.index > line]
        body = body[(body != header).any(axis=1)]  # joined files repeat the header
        body = _without_footer(body, file, log)
        names = _named_columns(header, body, cells.n_fields, file)

    def table(whole: pd.DataFrame) -> pd.DataFrame:
        return whole.loc[body.index, list(names)].rename(columns=names)

    def written() -> pd.DataFrame:
        whole = cells.text if cells.written is None else cells.written()
        return table(whole.reindex(index=body.index, columns=list(names)).fillna(""))

    numbers = None if cells.numbers is None else table(cells.numbers)
    return replace(cells, text=table(body), numbers=numbers, written=written, has_header=line is not None)


def _named_columns(
    header: pd.Series, body: pd.DataFrame, n_fields: pd.Series | None, file: str
) -> dict[int, str]:
    if body.empty:
        raise ValueError(f"{file} has no rows below its header in line {header.name}. Export the data again.")
    if n_fields is not None:
        _check_fields(n_fields, header.name, header.index[header != ""][-1] + 1, body, file)
    used = [place for place in body if header[place] or (body[place] != "").any()]
    # An unnamed column is called what pandas calls it, as that is how a model may know it.
    names = {place: tidied(header[place]) or f"Unnamed: {place}" for place in used}
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise ValueError(
            f"{file}, line {header.name}: several columns are named {listing(repeated)}. "
            "Rename them, or pass --header-line if the names are in another line, or --no-header."
        )
    return names


def _numbered_columns(body: pd.DataFrame, n_fields: pd.Series | None, file: str) -> dict[int, str]:
    """Names by position. An empty column between others stays, or a model would get the rest shifted."""
    filled = body.columns[(body != "").any()]
    if n_fields is not None:
        counts = n_fields[body.index]
        usual = counts.mode().max()
        _check_fields(n_fields, (counts == usual).idxmax(), min(usual, filled[-1] + 1), body, file)
    return {place: f"column{place + 1}" for place in range(filled[0], filled[-1] + 1)}


def _without_titles(body: pd.DataFrame, file: str, log: MessageLog) -> pd.DataFrame:
    """Leave out lines of one text above data that has no header."""
    while len(body) > 1 and (body.iloc[-1] != "").sum() > 2:
        first = body.iloc[0]
        filled = first[first != ""]
        place, label = filled.index[0], filled.iloc[0]
        if len(filled) > 1 or as_number(label) is not None or (body[place] == label).sum() > 1:
            break
        log.add(f"Line {first.name} of {file} ({label[:40]!r}) was left out as a title.", quotes_cells=True)
        body = body.iloc[1:]
    return body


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
        log.add(
            f"Line {last.name} of {file} ({label[:40]!r}) was left out as a total or a remark.",
            quotes_cells=True,
        )
        body = body.iloc[:-1]
    return body


def _check_fields(n_fields: pd.Series, pattern: int, fewest: int, body: pd.DataFrame, file: str) -> None:
    """Refuse a line whose fields do not match those of line `pattern`: its values would be misplaced."""
    width, counts = n_fields[pattern], n_fields[body.index]
    is_wrong = (counts < fewest) | (body.iloc[:, width:] != "").any(axis=1)
    if is_wrong.any():
        line = is_wrong.idxmax()
        raise ValueError(
            f"{file}, line {line} (starting {body.loc[line].iloc[0][:40]!r}) has {counts[line]} fields, "
            f"but line {pattern} has {width}. Correct it, or pass --skip-line {line}, "
            "--separator or --header-line."
        )
