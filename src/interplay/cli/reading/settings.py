"""What a user can state about a data file, where it would otherwise be inferred."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadSettings:
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    skip_lines: tuple[int, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
