"""Give a saved model the data's columns in the form in which it was fitted, which a text file has lost."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from interplay.cli.output import MessageLog
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import matching_label, respelled
from interplay.data.intake import as_table
from interplay.errors import listing
from interplay.models import adapt
from interplay.models.fitted_columns import fitted_columns, fitted_levels
from interplay.models.levels import FittedLevels, UnsettledLevels
from interplay.models.origin import comes_from
from interplay.models.registry import LIBRARIES

_ROWS_TRIED = 100
_LEVELS_TRIED = 30
_NO_LEVEL = "a level that no model knows"

StatedLevels = Mapping[str, Sequence[str]]


def features_for(
    estimator: Any,
    data: DataFile,
    roles: Collection[str],
    segment: str | None,
    stated: StatedLevels,
    log: MessageLog,
) -> pd.DataFrame:
    """The columns that a model takes. One without column names gets all but `roles`, such as the response."""
    fitted = fitted_columns(estimator)
    names = [name for name in data.names if name not in roles]
    if fitted.names and data.has_header:
        found = {name: respelled(name, data.names) for name in fitted.names}
        absent = [name for name, own in found.items() if own is None]
        if not absent:
            return _read(estimator, data, {name: str(own) for name, own in found.items()}, stated)
        with suppress(Exception):  # the stored names may be derived ones, which only the model can tell
            X = _read(estimator, data, {name: name for name in names}, stated)
            return X[list(adapt(estimator, as_table(X)).columns)]
        raise ValueError(
            f"{data.file} lacks {listing(absent)}, which the model was fitted on. "
            f"Add or rename columns; it has {listing(data.names)}."
        )
    if segment in names and fitted.width == len(names) - 1:
        names.remove(segment)
    if fitted.width not in (None, len(names)):
        raise ValueError(
            f"The model takes {fitted.width} columns, to be matched by position, but {data.file} offers "
            f"{len(names)}: {listing(names)}. Leave out the others with --drop."
        )
    if fitted.names:
        log.add(f"The model's {listing(fitted.names)} were taken from {listing(names)}, in this order.")
    elif fitted.width is not None:
        log.add(f"A model without column names was given these, in this order: {listing(names)}.")
    return _read(estimator, data, dict(zip(fitted.names or names, names, strict=True)), stated)


def _read(estimator: Any, data: DataFile, columns: Mapping[str, str], stated: StatedLevels) -> pd.DataFrame:
    """`columns` maps the model's names to the file's."""
    known = fitted_levels(estimator, list(columns))
    readings, is_opaque = {}, not any(comes_from(estimator, library.package) for library in LIBRARIES)
    for name, own in columns.items():
        levels = known.get(name)
        if own in stated and not (levels and levels.are_known):
            readings[name] = [_as_stated(data, own, stated[own], levels)]
        elif levels and _holds_these_levels(data, own, levels):
            readings[name] = _readings(data, own, replace(levels, is_placed=True), is_opaque)
        else:
            readings[name] = _readings(data, own, levels, is_opaque)
    return _settled(estimator, readings)


def _readings(data: DataFile, name: str, levels: FittedLevels | None, is_opaque: bool) -> list[pd.Series]:
    """The forms that a column may have had for fitting. An opaque model may take any column as levels."""
    if levels is None:
        column = data.numbers(name)
        are_levels = is_opaque and column.dtype.kind == "i" and column.nunique() <= _LEVELS_TRIED
        return _distinct([column, *data.spellings(name, are_levels)])
    texts = [level for level in levels.values if isinstance(level, str)]
    if levels.are_known:
        return [data.levels(name, texts) if texts else _typed(data, name)]
    spellings = data.spellings(name, are_levels=True)
    if not (levels.values or levels.needs_category):
        return _distinct(spellings or [data.column(name)])
    listed = [form for form in spellings if form.dropna().isin(texts).any()]
    return _distinct([*listed, _typed(data, name), *data.spellings(name, are_levels=False)])


def _holds_these_levels(data: DataFile, name: str, levels: FittedLevels) -> bool:
    """Whether a column's cells show it to own levels of text that LightGBM keeps without their column's name."""
    texts = [level for level in levels.values if isinstance(level, str)]
    if levels.is_placed or not levels.is_certain or not texts:
        return False
    found, numbers = set(data.levels(name, texts).dropna()), data.numbers(name).dropna()
    if numbers.dtype.kind not in "fi":
        return not found.isdisjoint(texts)
    # A column of numbers is a candidate only because, in fitting, they were as small as the codes.
    could_be_codes = numbers.between(0, len(texts) - 1).all()
    texts = [text for text in texts if not text.isalpha()]  # 1 is no way to write the level "True"
    return found == set(texts) if could_be_codes else found <= set(texts)


def _typed(data: DataFile, name: str) -> pd.Series:
    """A column whose levels are numbers or flags, though --categorical may have had it read as text."""
    column = data.numbers(name)
    if name in data.categorical and column.dtype == object:
        with suppress(ValueError):
            return pd.to_numeric(column)
    return column


def _as_stated(data: DataFile, name: str, texts: Sequence[str], levels: FittedLevels | None) -> pd.Series:
    """A column as a category with the levels of --levels, in the types that the model may have for them."""
    written = data.levels(name, texts)
    own = {value: matching_label(str(value), texts) for value in written.dropna().unique().tolist()}
    for value in (value for value, text in own.items() if text is None):
        raise data.refusal(
            name, (written == value).idxmax(), value, "is not among its --levels. Add it there"
        )
    column = written.astype(object).map(own).astype(pd.CategoricalDtype(list(texts)))
    typed = [matching_label(text, levels.values) for text in texts] if levels else [None]
    return column if None in typed else column.cat.rename_categories(typed)


def _distinct(readings: list[pd.Series]) -> list[pd.Series]:
    if len(readings) == 1:
        return readings
    by_values: dict[str, pd.Series] = {}
    for reading in readings:
        by_values.setdefault(repr(reading.dropna().unique().tolist()), reading)
    return list(by_values.values())


def _settled(estimator: Any, readings: Mapping[str, list[pd.Series]]) -> pd.DataFrame:
    """Of each column's forms, the one whose levels the model tells apart. It takes all unknown ones alike."""
    X = pd.DataFrame({name: forms[0] for name, forms in readings.items()})
    doubtful = {name: forms for name, forms in readings.items() if len(forms) > 1}
    if not doubtful:
        return X
    rows = np.unique(np.linspace(0, len(X) - 1, _ROWS_TRIED).astype(int))
    # A model may refuse every row while any one column has the wrong form.
    singly = ({name: forms[-1]} for name, forms in doubtful.items())
    for changed in ({}, {name: forms[-1] for name, forms in doubtful.items()}, *singly):
        if _predictions(estimator, _replaced(X, changed).iloc[rows]) is not None:
            X = _replaced(X, changed)
            break
    for name, forms in doubtful.items():
        X[name] = _recognised_form(estimator, X.iloc[rows], name, forms)
    return X


def _recognised_form(estimator: Any, X: pd.DataFrame, name: str, forms: list[pd.Series]) -> pd.Series:
    together = pd.concat(forms, axis=1, ignore_index=True).dropna()
    examples = together.value_counts().index[:_LEVELS_TRIED].to_frame(index=False)
    unknown = _by_level(estimator, X, name, pd.Series([_NO_LEVEL], dtype=object))

    def n_recognised(found: np.ndarray) -> int:
        # Distinct ones, because a form that makes one level of two has lost one.
        return len(np.unique(found if unknown is None else found[(found != unknown).any(axis=1)], axis=0))

    tried = {
        place: found
        for place, form in enumerate(forms)
        if len(examples)
        and (found := _by_level(estimator, X, name, examples[place].astype(form.dtype))) is not None
    }
    if not tried:
        return forms[0]
    best = max(tried, key=lambda place: n_recognised(tried[place]))
    for place, found in tried.items():
        is_rival = n_recognised(found) == n_recognised(tried[best]) and not np.allclose(found, tried[best])
        if is_rival and unknown is not None:  # a model that refuses new text may compute with numbers
            row = int(np.abs(found - tried[best]).max(axis=1).argmax())
            spellings = listing([examples[best].tolist()[row], examples[place].tolist()[row]])
            raise UnsettledLevels(
                f"The model does not record how {name!r} was spelled, such as {spellings}.", name
            )
    return forms[best]


def _replaced(X: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: columns.get(name, X[name]) for name in X})


def _by_level(estimator: Any, X: pd.DataFrame, name: str, levels: pd.Series) -> np.ndarray | None:
    """(levels, predictions) with a column set to each level in turn."""
    stacked = pd.concat([X] * len(levels), ignore_index=True)
    stacked[name] = levels.repeat(len(X)).reset_index(drop=True)
    found = _predictions(estimator, stacked)
    return None if found is None else found.reshape(len(levels), -1).round(9)


def _predictions(estimator: Any, X: pd.DataFrame) -> np.ndarray | None:
    try:
        table = as_table(X)
        model = adapt(estimator, table)
        return model.raw(table.select(model.columns).build(np.arange(len(table))))
    except Exception:
        return None
