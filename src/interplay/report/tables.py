"""Tables that the page can sort, filter and export."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from interplay.files import spreadsheet_safe
from interplay.report.links import Name
from interplay.results.base import Info
from interplay.wording import number


class TableCell(NamedTuple):
    """Text to show and, where that differs, a value to sort and export."""

    text: str
    value: str | None = None
    is_number: bool = False
    href: str = ""
    is_flagged: bool = False


class ReportTable:
    """A table of records, which map headings to entries. An entry of None leaves its column out.

    `ids` are the rows' element ids, and `if_empty` is shown where there are no records.
    """

    def __init__(
        self,
        name: str,
        title: str,
        records: Sequence[dict[str, Any]],
        ids: Sequence[str] = (),
        if_empty: str = "",
    ) -> None:
        self.name, self.title, self.ids, self.if_empty = name, title, ids, if_empty
        self.rows = [[as_cell(entry) for entry in record.values() if entry is not None] for record in records]
        first = records[0] if records else {}
        self.header = [
            as_cell(heading)._replace(is_number=as_cell(entry).is_number)
            for heading, entry in first.items()
            if entry is not None
        ]


def as_cell(entry: Any) -> TableCell:
    if isinstance(entry, TableCell):
        return entry
    if isinstance(entry, int):
        return TableCell(f"{entry:,}", str(entry), True)
    if isinstance(entry, float | np.floating):
        return TableCell(number(float(entry)), "" if np.isnan(entry) else f"{entry:.8g}", True)
    text, href = entry if isinstance(entry, Name) else (str(entry), "")
    safe = spreadsheet_safe(text)
    return TableCell(text, None if safe == text else safe, href=href)


def target_entries(info: Info) -> list[str | None]:
    """The entries of a Target column, which is left out where there is one target."""
    return [str(target) if info.has_output_axis else None for target in info.targets]
