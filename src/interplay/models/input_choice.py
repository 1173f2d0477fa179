"""Find out, by calling a model on a few rows, which columns of X it takes and in which form."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import holds_labels
from interplay.models.fitted_columns import fitted_columns, fitted_levels, has_lightgbm_names
from interplay.models.inputs import (
    ColumnMatch,
    Converter,
    InputMismatch,
    as_array,
    converter_by_name,
    has_text_labels,
    match_by_name,
    match_columns,
    unchanged,
)
from interplay.models.levels import FittedLevels, require_codes
from interplay.models.model import sample_rows
from interplay.models.probing import depends_on_other_rows
from interplay.notes import Note, Topic

_MOST_ROWS_TRIED = 20_000


@dataclass(frozen=True)
class InputChoice:
    """The columns that a model gets, what it knows of their levels, and the way to its form of rows."""

    match: ColumnMatch
    levels: dict[str, FittedLevels]
    convert: Converter


def choose_inputs(estimator: Any, table: Table, call: Callable[[Any], Any]) -> InputChoice:
    """The first way of handing X to `call` that works. Stored names lead, but need not be those of X."""
    fitted = fitted_columns(estimator)
    if not fitted.names and fitted.width is None and not _text_columns(table):  # a function of numbers
        return InputChoice(ColumnMatch(table.names, None), {}, unchanged)
    mismatch, checks_no_names = None, has_lightgbm_names(estimator)
    try:
        matches = [match_columns(table, fitted.names, fitted.width, underscores=checks_no_names)]
    except InputMismatch as error:
        mismatch, matches = error, []
    if fitted.names and not checks_no_names:
        matches += _other_matches(table, fitted.names, [match.columns for match in matches], call)

    width, first = None if fitted.names else fitted.width, None
    for match in matches:
        matched = table.select(match.columns)
        forms = list(_forms(estimator, matched, match, width))
        first = first or forms[0]
        if (choice := _working_form(estimator, forms, matched, call)) is not None:
            return choice
    if mismatch is not None:
        raise mismatch
    assert first is not None
    return first  # whose use shows the model's own error


def _working_form(
    estimator: Any, forms: list[InputChoice], table: Table, call: Callable[[Any], Any]
) -> InputChoice | None:
    sample, passable = table.take(sample_rows(table)), []
    for form in forms:
        trial = _Trial.of(call, form.convert, sample)
        if trial.takes_any_rows and not trial.warns_of_names:
            return form
        if trial.works:
            passable.append((not trial.takes_any_rows, form))
    is_fragile, form = min(passable, key=lambda pair: pair[0], default=(True, forms[0]))
    if not is_fragile:
        return form
    if (
        not passable
        and _shape(call, form.convert, table, np.arange(min(len(table), _MOST_ROWS_TRIED))) is None
    ):
        return None
    # It predicts X, but not any rows of it. Given declared levels, pd.get_dummies always makes the same columns.
    if texts := _text_columns(table):
        declared = _declaring(form, table, {name: table.named(name).levels.tolist() for name in texts})
        if _Trial.of(call, declared.convert, sample).takes_any_rows:
            return declared
    if passable:
        return form
    raise depends_on_other_rows(estimator)


def _other_matches(
    table: Table, names: Sequence[str], tried: list[tuple[str, ...]], call: Callable[[Any], Any]
) -> list[ColumnMatch]:
    """For stored names that were derived from those of X: the columns that they come from, and X as it is."""
    matches = []
    by_letters: dict[str, list[str]] = {}
    for name in table.names:
        by_letters.setdefault(_letters(name), []).append(name)
    sources = [_source(name, table, by_letters) for name in names]
    if None not in sources:
        matches.append(match_by_name(table, tuple(dict.fromkeys(filter(None, sources))), None))
    is_shuffled = len(names) == table.width and any(
        source not in (None, own) for source, own in zip(sources, table.names, strict=True)
    )
    if not is_shuffled or _finds_columns_by_name(call, table):
        matches.append(ColumnMatch(table.names, None, (Note(Topic.NAMES_NOT_MATCHED),)))
    return [match for match in matches if match.columns not in tried]


def _finds_columns_by_name(call: Callable[[Any], Any], table: Table) -> bool:
    """Whether a model answers alike with its columns in another order, as a formula does."""
    sample = table.take(sample_rows(table))
    rows, turned = np.arange(len(sample)), sample.select([*table.names[1:], table.names[0]])
    try:
        first, second = (np.asarray(call(one.build(rows))) for one in (sample, turned))
    except Exception:
        return False
    return np.array_equal(first, second) and len(np.unique(first, axis=0)) > 1


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _source(name: str, table: Table, by_letters: Mapping[str, list[str]]) -> str | None:
    """The column that a stored name spells another way or, as zone[north] does, names a level of."""
    alike = by_letters.get(_letters(name), [])
    if name in alike:
        return name
    if len(alike) == 1:
        return alike[0]
    beginnings = [name[: mark.start()] for mark in re.finditer(r"[\W_]", name)]
    owners = (own for own in reversed(beginnings) if own in by_letters.get(_letters(own), ()))
    return next((own for own in owners if holds_labels(table.named(own))), None)


def _forms(estimator: Any, table: Table, match: ColumnMatch, width: int | None) -> Iterator[InputChoice]:
    """The forms that the matched columns could take, the likeliest first."""
    levels = {
        name: replace(fitted, is_placed=True) if holds_labels(table.named(name)) else fitted
        for name, fitted in fitted_levels(estimator, match.columns).items()
    }
    require_codes(levels, table)
    is_array = isinstance(table.native, np.ndarray)
    converters: list[Converter] = [unchanged]
    if match.model_names is not None:
        renamed = converter_by_name(table, match.model_names)
        own = converter_by_name(table, table.names) if is_array else unchanged
        converters = [renamed, own] if has_text_labels(table.native) else [renamed, own, unchanged]
    elif width is not None and has_text_labels(table.native):
        converters.append(as_array)

    needed, possible = {}, {}
    for name, fitted in levels.items():
        column = table.named(name)
        if not fitted.needs_category or column.categories is not None or fitted.takes_as_codes(table, column):
            continue
        if fitted.are_known:
            needed[name] = fitted.values
        elif fitted.share_known(column) == 1:
            possible[name] = fitted.values
    for categories in (needed, needed | possible) if possible else (needed,):
        for convert in dict.fromkeys(converters):
            yield _declaring(InputChoice(match, levels, convert), table, categories)


def _declaring(choice: InputChoice, table: Table, categories: Mapping[str, Sequence[Any]]) -> InputChoice:
    places = {table.names.index(name): values for name, values in categories.items()}
    return replace(choice, convert=partial(_with_categories, places, choice.convert)) if places else choice


def _text_columns(table: Table) -> list[str]:
    if not nw.dependencies.is_pandas_dataframe(table.native):
        return []
    columns = (table[place] for place, dtype in enumerate(table.native.dtypes) if dtype.kind in "OU")
    return [
        column.name
        for column in columns
        if column.categories is None and holds_labels(column) and column.is_plain
    ]


def _with_categories(levels: Mapping[int, Sequence[Any]], convert: Converter, native: Any) -> Any:
    """Give some columns of a pandas frame these categories, followed by any others that they hold."""
    import pandas as pd

    frame = convert(native)
    if not isinstance(frame, pd.DataFrame):
        return frame
    frame = frame.copy(deep=False)
    for place, known in levels.items():
        values = frame.iloc[:, place]
        categories = list(dict.fromkeys([*known, *values.dropna().unique().tolist()]))
        frame.isetitem(place, pd.Categorical(values, categories))
    return frame


class _Trial(NamedTuple):
    """How a model answers a sample of rows in one form."""

    works: bool
    takes_any_rows: bool  # also rows that are all alike
    warns_of_names: bool

    @classmethod
    def of(cls, call: Callable[[Any], Any], convert: Converter, sample: Table) -> "_Trial":
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("ignore")
            warnings.filterwarnings("always", message="X (has|does not have valid) feature names")
            shape = _shape(call, convert, sample, np.arange(len(sample)))
            works = shape is not None
            takes_any_rows = works and _shape(call, convert, sample, np.zeros(2, np.intp)) == shape
        return cls(works, takes_any_rows, bool(said))


def _shape(
    call: Callable[[Any], Any], convert: Converter, table: Table, rows: np.ndarray
) -> tuple[int, ...] | None:
    """The shape of what a call returns for each row, or None if it fails."""
    try:
        return tuple(getattr(call(convert(table.build(rows))), "shape", ())[1:])
    except Exception:
        return None
