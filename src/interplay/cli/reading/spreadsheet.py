"""Columns of cells that people wrote or spreadsheets formatted: what type each is, and what is missing."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading.cells import FileCells
from interplay.cli.reading.data_file import DataFile
from interplay.cli.reading.encoding import check_guess
from interplay.cli.reading.values import (
    ERROR_CELLS,
    MARKERS,
    has_leading_zeros,
    is_marker,
    is_too_long,
    looks_like_date,
    proven_decimal,
    read_dates,
    read_numbers,
)
from interplay.cli.spelling import as_number, folded, respelled, tidied
from interplay.errors import listing

_MOST_STRAYS = 0.1  # the share of other values up to which a column is still meant to hold numbers or dates
_ROWS_PROBED = 1000


class SpreadsheetFile(DataFile):
    def __init__(self, cells: FileCells, file: str, settings: ReadSettings, log: MessageLog) -> None:
        self.file, self.names, self.n_rows = file, list(cells.text.columns), len(cells.text)
        self._lines, self._separator = cells.text.index, cells.separator
        self.has_header, self._guessed_encoding = cells.has_header, cells.guessed_encoding
        self._text = cells.text.reset_index(drop=True)
        self._stored = None if cells.numbers is None else cells.numbers.reset_index(drop=True)
        self._written = cells.written and cache(cells.written)
        self._settings, self._log = settings, log
        self._typed = cache(self._infer)

    def place(self, row: int) -> str:
        return f"{'row' if self._separator is None else 'line'} {self._lines[row]}"

    def column(self, name: str) -> pd.Series:
        return self._typed(name, codes_are_text=True)

    def numbers(self, name: str) -> pd.Series:
        return self._typed(name, codes_are_text=False)

    def levels(self, name: str, known: Sequence[str]) -> pd.Series:
        check_guess(self._guessed_encoding, self._text[name].unique(), known, self.file)
        spellings = dict.fromkeys(known)
        by_number = {as_number(level): level for level in known if as_number(level) is not None}

        def level(text: str) -> str | float:
            # A spreadsheet may have turned the level 01234 into the number 1234.
            found = respelled(text, spellings) or by_number.get(as_number(text))
            return found or (np.nan if text.strip().lower() in MARKERS else tidied(text))

        is_padded = any(level != level.strip() for level in known)
        texts = self._as_written(name) if is_padded else self._filled(name)
        return self._whole(name, texts.astype(object).map({text: level(text) for text in texts.unique()}))

    def spellings(self, name: str, are_levels: bool) -> list[pd.Series]:
        texts = self._filled(name)
        if not are_levels and self.numbers(name).dtype.kind in "fiMm" and not has_leading_zeros(texts):
            return []
        written = self._as_written(name).astype(object)
        forms = []
        if are_levels:
            forms.append(_tidied_levels(texts))
            numbers = read_numbers(texts, ".")
            if (flags := _as_booleans(texts)) is not None:
                forms.append(flags)
            elif (numbers % 1 == 0).all() and not is_too_long(texts):
                forms.append(numbers.astype(np.int64))
        return [self._whole(name, form) for form in (*forms, written)]

    def _as_written(self, name: str) -> pd.Series:
        """The filled cells with the spaces around them."""
        texts = self._filled(name)
        if self._written is None:
            return texts
        written = self._written()[name].reset_index(drop=True)[texts.index]
        return written.where(written.str.strip() == texts, texts)  # a quote after a space shifts the fields

    def _whole(self, name: str, values: pd.Series) -> pd.Series:
        """The full column, with a missing value in each row that `values` lacks."""
        return values.reindex(self._text.index).rename(name)

    def _filled(self, name: str) -> pd.Series:
        texts = self._text[name]
        return texts[~texts.isin(["", *ERROR_CELLS, *self._settings.missing])]

    def _refuse(self, name: str, row: int, problem: str) -> ValueError:
        return self.refusal(name, row, self._text[name][row][:60], problem)

    def _infer(self, name: str, codes_are_text: bool) -> pd.Series:
        filled = self._filled(name)
        if name in self.categorical:
            return self._whole(name, _tidied_levels(filled))
        texts = filled[~is_marker(filled)]
        if texts.empty:
            return self._whole(name, pd.Series(dtype=float))
        if (flags := _as_booleans(texts)) is not None:
            return self._whole(name, flags)
        if codes_are_text and (has_leading_zeros(texts) or is_too_long(texts)):
            return self._whole(name, _tidied_levels(texts))
        for read in (self._as_numbers, self._as_dates):
            if (values := read(name, texts)) is not None:
                return self._whole(name, values)
        return self._whole(name, self._as_text(name, filled))

    def _is_meant(self, name: str, fits: pd.Series, kind: str) -> bool:
        """Whether a column is of a kind. A few strays must not turn thousands of numbers into levels."""
        n_strays = int((~fits).sum())
        if n_strays == 0 or fits.mean() <= 0.5:
            return n_strays == 0
        row = (~fits).idxmax()
        if n_strays > max(1, _MOST_STRAYS * len(fits)):
            self._log.add(
                f"Column {name!r} was read as text, because of {self._text[name][row][:60]!r} in "
                f"{self.place(row)} and others. If they mark missing values, pass --missing.",
                quotes_cells=True,
            )
            return False
        raise self._refuse(
            name,
            row,
            f"is not {kind} like the rest. Correct it, or pass --missing with that text, "
            f"--skip-line {self._lines[row]}, or --categorical with the column",
        )

    def _typed_as_text(self, name: str, texts: pd.Series) -> pd.Series:
        """The texts whose cells are not stored as numbers."""
        return texts if self._stored is None else texts[self._stored[name][texts.index].isna()]

    def _as_numbers(self, name: str, texts: pd.Series) -> pd.Series | None:
        written = self._typed_as_text(name, texts)
        values = read_numbers(written, self._settings.decimal or self._decimal_of(name, written))
        if self._stored is not None:
            values = values.reindex(texts.index).fillna(self._stored[name])
        stated = self._settings.decimal
        if stated and values.isna().any() and proven_decimal(written):
            raise self._refuse(name, values.isna().idxmax(), f"is no number with --decimal {stated!r}")
        if not self._is_meant(name, values.notna(), "a number"):
            return None
        values = values[~values.isin([as_number(text) for text in self._settings.missing])]  # -999.0 is -999
        return values.astype(np.int64) if ((values % 1 == 0) & (values.abs() < 2**53)).all() else values

    def _decimal_of(self, name: str, texts: pd.Series) -> str:
        marked = texts[texts.str.contains("[.,]")]
        # Where commas separate the fields, 1.234 can only be what it seems.
        if marked.empty or (self._separator == "," and not marked.str.contains(",").any()):
            return "."
        point, comma = (read_numbers(marked, mark).notna() for mark in ".,")
        only_point, only_comma = point & ~comma, comma & ~point
        mark, rarer = (".", only_comma) if only_point.sum() >= only_comma.sum() else (",", only_point)
        if rarer.any() and (point | comma).all():
            raise self._refuse(
                name,
                rarer.idxmax(),
                f"lacks the decimal mark {mark!r} of the others. Use one mark throughout",
            )
        if only_point.any() or only_comma.any() or point.mean() <= 0.5:
            return mark
        if len(self._decimals_of_file) != 1:
            raise self._refuse(
                name, point.idxmax(), "may have decimals or thousands. Pass --decimal . or --decimal ,"
            )
        return next(iter(self._decimals_of_file))

    @cached_property
    def _probes(self) -> dict[str, pd.Series]:
        """Some of each column's values, from which to learn the file's habits."""
        columns = {name: self._filled(name).head(_ROWS_PROBED) for name in self.names}
        return {name: texts[~is_marker(texts)] for name, texts in columns.items()}

    @cached_property
    def _decimals_of_file(self) -> set[str]:
        marks = (proven_decimal(self._typed_as_text(name, texts)) for name, texts in self._probes.items())
        return {mark for mark in marks if mark}

    @cached_property
    def _markers_of_file(self) -> set[str]:
        """The markers that stand for gaps in columns of numbers."""
        found: set[str] = set()
        for name, texts in self._probes.items():
            if len(texts) and any(read_numbers(texts, mark).notna().all() for mark in ".,"):
                found.update(self._text[name][is_marker(self._text[name])].unique())
        return found

    def _as_dates(self, name: str, texts: pd.Series) -> pd.Series | None:
        if not self._is_meant(name, looks_like_date(texts), "a date"):
            return None
        distinct = texts.drop_duplicates()
        dates = read_dates(distinct, self._settings.date_order, partial(self._refuse, name))
        return pd.Series(dates.to_numpy()[pd.Index(distinct).get_indexer(texts)], texts.index)

    def _as_text(self, name: str, texts: pd.Series) -> pd.Series:
        has_blanks = len(texts) < self.n_rows
        for marker in () if self._settings.missing else texts[is_marker(texts)].unique():
            if not has_blanks and marker in self._markers_of_file:
                texts = texts[texts != marker]
                reading = "as missing, as it is among the numbers. To keep it, pass --categorical"
            else:
                reading = f"as a level. If it means missing, pass --missing {marker!r}"
            self._log.add(f"{marker!r} in column {name!r} was read {reading}.", quotes_cells=True)
        levels = _tidied_levels(texts)
        alike = defaultdict(list)
        for row, level in levels.drop_duplicates().items():
            alike[folded(level)].append(f"{level} ({self.place(row)})")
        if twins := next((group for group in alike.values() if len(group) > 1), None):
            self._log.add(
                f"Column {name!r} has levels that are spelled almost alike: {listing(twins)}.",
                quotes_cells=True,
            )
        return levels


def _as_booleans(texts: pd.Series) -> pd.Series | None:
    lowered = texts.str.lower()
    return (lowered == "true").astype(bool) if lowered.isin(["true", "false"]).all() else None


def _tidied_levels(texts: pd.Series) -> pd.Series:
    return texts.astype(object).map({text: tidied(text) for text in texts.unique()})
