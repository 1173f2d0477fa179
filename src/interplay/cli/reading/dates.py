"""Dates in their usual spellings. pandas parses them; this settles which number is the day."""

from collections.abc import Callable

import pandas as pd

_TIME = r"(?:,?[ t]\d\d?:\d\d.*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}"
_NAMED_MONTH = rf"(?:[a-z]+,? )?(?:\d\d?[-. ]*{_MONTH}|{_MONTH} \d\d?)[-, ]+(?:\d\d|\d{{4}}){_TIME}"
_ALL_NUMBERS = rf"(?:\d\d?[-/.] ?\d\d?[-/.] ?\d{{4}}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d){_TIME}"

Refusal = Callable[[int, str], ValueError]


def looks_like_date(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.fullmatch(f"(?:{_YEAR_FIRST}|{_NAMED_MONTH}|{_ALL_NUMBERS})").astype(bool)


def read_dates(texts: pd.Series, order: str | None, refusal: Refusal) -> pd.Series:
    """Texts that look like dates, as times in UTC without a zone. `refusal` words an error about one line."""
    needs_order = texts.str.lower().str.fullmatch(_ALL_NUMBERS).astype(bool)
    parts = [pd.to_datetime(texts[~needs_order], format="mixed", utc=True, errors="coerce")]
    if needs_order.any():
        parts.append(_in_order(texts[needs_order], order, refusal))
    dates = pd.concat([part.dt.tz_convert(None).dt.as_unit("us") for part in parts]).reindex(texts.index)
    if dates.isna().any():
        raise refusal(dates.isna().idxmax(), "is not a date. Correct it, or pass --missing or --categorical")
    return dates


def _in_order(texts: pd.Series, order: str | None, refusal: Refusal) -> pd.Series:
    fields = texts.str.extract(r"^(\d+)\D+(\d+)\D+(\d+)").astype(int)
    # pandas would swap day and month in just those rows that do not fit, so the order is checked here.
    misfits = {"dmy": fields[1] > 12, "mdy": fields[0] > 12, "ymd": (fields[1] > 12) | (fields[2] > 31)}
    if order is None:
        may_start_with_year = texts.str.match(r"\d\d-").all()
        candidates = ["dmy", "mdy", "ymd"] if may_start_with_year else ["dmy", "mdy"]
        fitting = [candidate for candidate in candidates if not misfits[candidate].any()]
        if len(fitting) > 1:
            raise refusal(
                (fields[0] != fields[1]).idxmax(),
                f"can be read in several ways. Pass --date-order {' or '.join(fitting)}",
            )
        order = min(candidates, key=lambda candidate: misfits[candidate].sum())
    if misfits[order].any():
        raise refusal(
            misfits[order].idxmax(),
            f"is no date in the order {order}. Correct it, or pass --date-order or --categorical",
        )
    return pd.to_datetime(
        texts, format="mixed", dayfirst=order == "dmy", yearfirst=order == "ymd", utc=True, errors="coerce"
    )
