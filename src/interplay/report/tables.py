"""Tables that the page can sort, filter and export."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from interplay.files import spreadsheet_safe
from interplay.report.blocks import html
from interplay.report.coarse import rounded
from interplay.report.links import Name
from interplay.results.info import Info


class TableCell(NamedTuple):
    """Text to show and, where that differs, a value to sort and export."""

    text: str
    value: str | None = None
    is_number: bool = False
    href: str = ""
    is_flagged: bool = False


def table(
    name: str,
    title: str,
    records: Sequence[dict[str, Any]],
    ids: Sequence[str] = (),
    if_empty: str = "",
    most_printed: int | None = None,
) -> Markup:
    """A table of records, which map headings to entries. An entry of None leaves its column out."""
    rows = [{key: as_cell(entry) for key, entry in record.items() if entry is not None} for record in records]
    header = (
        [as_cell(key)._replace(is_number=cell.is_number) for key, cell in rows[0].items()] if rows else []
    )
    return html.table(name, title, header, [row.values() for row in rows], ids, if_empty, most_printed)


def as_cell(entry: Any) -> TableCell:
    if isinstance(entry, TableCell):
        return entry
    if isinstance(entry, int):
        return TableCell(f"{entry:,}", str(entry), True)
    if isinstance(entry, float | np.floating):
        return TableCell(
            rounded(float(entry), 4 if abs(float(entry)) >= 1000 else 3),
            "" if np.isnan(entry) else f"{entry:.8g}",
            True,
        )
    text, href = entry if isinstance(entry, Name) else (str(entry), "")
    safe = spreadsheet_safe(text)
    return TableCell(text, None if safe == text else safe, href=href)


def target_entries(info: Info) -> list[str | None]:
    """The entries of a Target column, which is left out where there is one target."""
    return [str(target) if info.has_output_axis else None for target in info.targets]
