"""Make a file's columns fit to be learned from."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from interplay.cli.output import MessageLog
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import folded
from interplay.errors import listing

_FEWEST_ROWS = 20
_MOST_CLASSES = 50
_MOST_LEVELS = 250  # histogram boosting has 255 bins
_OTHER = "(other)"
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(p?id|key|uuid|index|row ?names?)$|^id[\W_]|^unnamed: )|[a-z]I[dD]$"
)


def learnable_features(
    X: pd.DataFrame, train: np.ndarray, keep: Collection[str], log: MessageLog
) -> pd.DataFrame:
    """The columns worth learning from, in forms that the booster takes. `train` labels the rows that decide."""
    return pd.DataFrame({name: _learnable(X[name], train, log) for name in _informative(X, train, keep, log)})


def check_classes(y: pd.Series, data: DataFile) -> None:
    """Refuse labels that look mistyped, which must not become classes."""
    name, counts = str(y.name), y.value_counts()
    if len(counts) > _MOST_CLASSES:
        raise ValueError(
            f"{name!r} holds {len(counts):,} different labels, such as {counts.index[0]!r}: too many for "
            "classes. Choose another --response."
        )
    commonest: dict[str, Any] = {}
    for label, count in counts.items():
        twin = commonest.setdefault(folded(label), label)
        if twin != label and name not in data.categorical:
            problem = f"is almost {twin!r}. Spell them alike or, if they differ, pass --categorical {name!r}"
        elif count < 2:
            problem = "is the only row of its class. Correct it, or pass --missing with that text"
        else:
            continue
        raise data.refusal(name, (y == label).idxmax(), label, problem)


def _informative(X: pd.DataFrame, train: np.ndarray, keep: Collection[str], log: MessageLog) -> list[str]:
    constant = [name for name in X if X[name][train].nunique(dropna=False) < 2]
    identifiers = [name for name in X if name not in (*keep, *constant) and _is_identifier(X[name])]
    if constant:
        log.add(f"Not learned from, because they do not vary: {listing(constant)}.")
    if identifiers:
        log.add(
            f"Not learned from, because they identify rows: {listing(identifiers)}. --keep overrides this."
        )
    names = [name for name in X if name not in (*constant, *identifiers)]
    if not names:
        raise ValueError("No column is left to learn from. Add features, or pass --keep.")
    return names


def _is_identifier(column: pd.Series) -> bool:
    values = column.dropna()
    if len(values) < _FEWEST_ROWS or values.nunique() < 0.9 * len(values) or values.dtype.kind in "mM":
        return False
    if not types.is_numeric_dtype(values):
        return True
    if not (values % 1 == 0).all():
        return False
    counts_rows = values.is_unique and values.max() - values.min() < 1.1 * len(values)
    return bool(counts_rows or _IDENTIFIER_NAME.search(str(column.name)))


def _learnable(column: pd.Series, train: np.ndarray, log: MessageLog) -> pd.Series:
    """A column as numbers or a category, which the tree engine reads exactly."""
    if column.dtype.kind == "M":
        log.add(f"The dates in {column.name!r} count as years with a fraction: 2024.5 is July 2024.")
        days = column.dt.dayofyear - 1 + (column - column.dt.normalize()) / pd.Timedelta(days=1)
        return column.dt.year + days / (365 + column.dt.is_leap_year)
    if column.dtype.kind == "m":
        log.add(f"The durations in {column.name!r} count in days.")
        return column / pd.Timedelta(days=1)
    if types.is_numeric_dtype(column) and not types.is_bool_dtype(column):
        if np.isinf(column).any():
            log.add(f"Infinite values of {column.name!r} count as missing.")
            return column.mask(np.isinf(column))
        return column
    levels = column.astype(object).map(str, na_action="ignore")
    counts = levels[train].value_counts()
    if len(counts) > _MOST_LEVELS:
        common = counts.index[:_MOST_LEVELS][counts.iloc[:_MOST_LEVELS] > 1]
        log.add(f"All but the {len(common)} commonest levels of {column.name!r} are pooled as {_OTHER!r}.")
        levels = levels.where(levels.isin(common) | levels.isna(), _OTHER)
    return levels.astype("category")
