"""Gaps, numbers and dates as people and spreadsheets write them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

ERROR_CELLS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
# Gaps among numbers and dates. Among text they may be levels: NA is North America, and None is no pool.
MARKERS = ("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n", "?", ".", "-", "--", "\u2014")


def is_marker(texts: pd.Series) -> pd.Series:
    return texts.str.lower().isin(MARKERS)


_PLAIN = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def _pattern(decimal: str) -> str:
    group = "[, ']" if decimal == "." else "[. ']"
    # Ungrouped, in thousands, or in lakhs and crores.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    return rf"[+-]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?|inf|infinity)"


def read_numbers(texts: pd.Series, decimal: str) -> pd.Series:
    """Each text's value with this decimal mark, or NaN if it is no such number."""
    if decimal == "." and texts.str.fullmatch(_PLAIN).all():
        return _floats(texts)
    bare = _without_symbols(texts)
    is_percentage = bare.str.endswith("%").to_numpy(bool)
    bare = bare.str.replace(r" ?%$", "", regex=True)
    digits = bare.where(bare.str.fullmatch(_pattern(decimal)))
    digits = digits.str.replace("[, ']" if decimal == "." else "[. ']", "", regex=True)
    return _floats(digits.str.replace(",", ".").str.removeprefix("+")) / np.where(is_percentage, 100, 1)


def _without_symbols(texts: pd.Series) -> pd.Series:
    if texts.str.contains(r"[^ -~]").any():
        texts = texts.str.normalize("NFKC").astype(texts.dtype)
        texts = texts.str.replace("[\u2212\u2013]", "-", regex=True).str.replace("\u2019", "'")
    texts = texts.str.lower().str.replace(" ?[$€£¥₹] ?", "", regex=True)
    for negative in (r"^\((.*)\)$", r"^(.*\d)-$"):
        texts = texts.str.replace(negative, r"-\1", regex=True)
    return texts


def _floats(texts: pd.Series) -> pd.Series:
    # Arrow rounds correctly, so a value that a tree splits at stays on its side.
    return pd.Series(texts.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan), texts.index)


def proven_decimal(texts: pd.Series) -> str | None:
    """The decimal mark, if all these texts are numbers with one mark and not with the other."""
    fitting = [mark for mark in ".," if read_numbers(texts, mark).notna().all()]
    return fitting[0] if len(fitting) == 1 else None


def has_leading_zeros(texts: pd.Series) -> bool:
    """Whether these are codes, such as postcodes."""
    return bool(texts.str.fullmatch(r"0\d+").any())


def is_too_long(texts: pd.Series) -> bool:
    """Whether these are keys whose last digits a float would lose."""
    return bool(texts.str.fullmatch(r"\d+").all() and (texts.str.len() > 15).any())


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
