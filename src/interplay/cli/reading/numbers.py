"""Numbers as they are written for people: with either decimal mark, grouped, bracketed or with a symbol."""

import numpy as np
import pandas as pd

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
    bare = _without_ornaments(texts)
    is_percentage = bare.str.endswith("%").to_numpy(bool)
    bare = bare.str.replace(r" ?%$", "", regex=True)
    digits = bare.where(bare.str.fullmatch(_pattern(decimal)))
    digits = digits.str.replace("[, ']" if decimal == "." else "[. ']", "", regex=True)
    return _floats(digits.str.replace(",", ".").str.removeprefix("+")) / np.where(is_percentage, 100, 1)


def _without_ornaments(texts: pd.Series) -> pd.Series:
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
