"""The model that is fitted when none is given: histogram boosting on a training split."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

from interplay.cli.output import MessageLog, say
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import folded
from interplay.errors import listing

_HELD_OUT_SHARE = 0.25
_FEWEST_ROWS = 20
_MOST_CLASSES = 50
_MOST_LEVELS = 250  # histogram boosting has 255 bins
_OTHER = "(other)"
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(p?id|key|uuid|index|row ?names?)$|^id[\W_]|^unnamed: )|[a-z]I[dD]$"
)


def fit_baseline(
    X: pd.DataFrame,
    y: pd.Series,
    weights: pd.Series | None,
    *,
    classifies: bool,
    keep: Collection[str],
    seed: int,
    log: MessageLog,
) -> tuple[Any, pd.DataFrame]:
    """The fitted model, and the features of the held-out rows as it takes them."""
    if len(y) < _FEWEST_ROWS:
        raise ValueError(
            f"{len(y)} rows are too few to fit a model to. Give {_FEWEST_ROWS}, or pass --model."
        )
    if y.nunique() < 2:
        raise ValueError(f"{y.name!r} has the same value in every row. Choose another --response.")
    train, held_out = map(
        np.sort,
        train_test_split(
            y.index.to_numpy(),
            test_size=max(round(_HELD_OUT_SHARE * len(y)), y.nunique() if classifies else 1),
            stratify=y if classifies else None,
            random_state=seed,
        ),
    )
    X = pd.DataFrame({name: _learnable(X[name], train, log) for name in _informative(X, train, keep, log)})
    say(f"Fitting histogram boosting to {len(train):,} rows of {X.shape[1]} features")
    kind = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
    # Stopping early splits the rows again, for which every class needs a few.
    can_stop = len(train) >= 1000 and (not classifies or y[train].value_counts().min() >= 10)
    model = kind(
        max_iter=300 if can_stop else 100,
        learning_rate=0.1 if can_stop else 0.05,
        early_stopping=bool(can_stop),
        min_samples_leaf=int(np.clip(len(train) // 15, 2, 20)),
        categorical_features="from_dtype",
        random_state=seed,
    )
    model.fit(X.loc[train], y[train], sample_weight=None if weights is None else weights[train])
    score = model.score(X.loc[held_out], y[held_out], None if weights is None else weights[held_out])
    log.add(
        f"No model was given, so histogram boosting was fitted to {'classify' if classifies else 'predict'} "
        f"{y.name!r} on {len(train):,} rows. The results describe that model on the {len(held_out):,} "
        f"held-out rows, where its {'accuracy' if classifies else 'R squared'} is {score:.2f}."
    )
    return model, X.loc[held_out]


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
