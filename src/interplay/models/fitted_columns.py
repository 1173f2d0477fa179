"""What a model remembers of its columns and their levels, through any pipelines and wrappers around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from interplay.models.inputs import underscored
from interplay.models.levels import FittedLevels
from interplay.models.libraries import catboost, lightgbm, sklearn, statsmodels, xgboost
from interplay.models.library import FittedColumns
from interplay.models.origin import comes_from, members_of, sklearn_name, unwrapped
from interplay.models.pipelines.tracing import is_skipped

Columns = Sequence[str | None]
"""For each column that reaches a part of a model, the column of X that it is; None if it was made from some."""

_LIBRARIES = (statsmodels.LIBRARY, xgboost.LIBRARY, lightgbm.LIBRARY, catboost.LIBRARY)
_DEEPEST = 12  # an object of an unknown class may refer to itself


def fitted_columns(estimator: Any) -> FittedColumns:
    """The names and number of a model's columns."""
    estimator = _first_step(estimator)
    own = _own_columns(estimator)
    # A wrapper may have copied LightGBM's spelling, though another member keeps the real names.
    for member in members_of(estimator) if any("_" in name for name in own.names) else ():
        names = tuple(map(str, getattr(member, "feature_names_in_", ())))
        if names != own.names and tuple(map(underscored, names)) == own.names:
            return FittedColumns(names, own.width, {})
    return own


def has_lightgbm_names(estimator: Any) -> bool:
    """Whether the stored names come from LightGBM, which keeps its inputs' names but never checks them."""
    estimator = _first_step(estimator)
    if comes_from(estimator, "lightgbm"):
        return True
    return any(has_lightgbm_names(member) for member in members_of(estimator)[:1])


def fitted_levels(estimator: Any, columns: Sequence[str]) -> dict[str, FittedLevels]:
    """The levels that a model has for these columns, which are in the order in which it gets them."""
    found: dict[str, FittedLevels] = {}
    try:
        for name, levels in _levels(estimator, columns, 0):
            found[name] = found[name].joined(levels) if name in found else levels
    except Exception:  # a model that cannot be looked into can still be called
        return {}
    return found


def _first_step(estimator: Any) -> Any:
    estimator = unwrapped(estimator)
    if not comes_from(estimator, "sklearn", "Pipeline"):
        return estimator
    return _first_step(next((step for _, step in estimator.steps if not is_skipped(step)), None))


def _own_columns(estimator: Any) -> FittedColumns:
    """By its library's account or, where that fails, by scikit-learn's attributes."""
    library = next((library for library in _LIBRARIES if library.accepts(estimator)), sklearn.LIBRARY)
    try:
        return (library.fitted_columns or sklearn.stored_columns)(estimator)
    except Exception:
        return sklearn.stored_columns(estimator)


def _inputs(own: FittedColumns, columns: Columns) -> Columns:
    """The columns in the order in which a part was fitted on them."""
    by_name = {underscored(name): name for name in columns if name is not None}
    by_name |= {name: name for name in columns if name is not None}
    named = [by_name.get(name) for name in own.names]
    if own.names and None not in named:
        return named
    if own.width in (None, len(columns)):
        return columns
    return named or [None] * (own.width or 0)


def _levels(part: Any, columns: Columns, depth: int) -> Iterator[tuple[str, FittedLevels]]:
    part = unwrapped(part)
    if depth > _DEEPEST or not any(columns):
        return
    if comes_from(part, "sklearn", "Pipeline"):
        yield from _levels_of_steps([step for _, step in part.steps], columns, depth + 1)
        return
    own = _own_columns(part)
    columns = _inputs(own, columns)
    for place, levels in own.levels.items():
        if place < len(columns) and (name := columns[place]) is not None:
            yield name, levels
    for member, taken in _parts(part, columns):
        found = _levels(member, taken, depth + 1)
        # Nothing says that another library's wrapper hands its columns on unchanged.
        yield from found if sklearn_name(part) or comes_from(part, "imblearn") else _uncertain(found)


def _parts(estimator: Any, columns: Columns) -> list[tuple[Any, Columns]]:
    """The branches or members of an estimator, each with the columns that it gets."""
    if comes_from(estimator, "sklearn", "ColumnTransformer"):
        places = estimator._transformer_to_input_indices
        return [
            (branch, [columns[place] for place in places[name]])
            for name, branch, _ in estimator.transformers_
        ]
    if comes_from(estimator, "sklearn", "FeatureUnion"):
        return [(branch, columns) for _, branch in estimator.transformer_list]
    if comes_from(estimator, "sklearn", "BaseForest"):
        return []
    members = members_of(estimator)
    if hasattr(estimator, "estimators_features_"):
        subsets = ([columns[place] for place in places] for places in estimator.estimators_features_)
        return list(zip(members, subsets, strict=True))
    if not members and not sklearn_name(estimator):
        held = getattr(estimator, "__dict__", {}).values()
        members = [value for value in held if hasattr(value, "fit") and not isinstance(value, type)]
    return [(member, columns) for member in members]


def _levels_of_steps(steps: list[Any], columns: Columns, depth: int) -> Iterator[tuple[str, FittedLevels]]:
    is_certain = True
    for step in steps:
        if is_skipped(step) or hasattr(step, "fit_resample"):  # a sampler acts only in fitting
            continue
        found = dict.fromkeys(_levels(step, columns, depth))
        yield from found if is_certain else _uncertain(found)
        handed_on = _handed_on(step, columns)
        if handed_on is None:
            encoded = {name for name, _ in found}
            is_certain, handed_on = False, [None if name in encoded else name for name in columns]
        columns = handed_on


def _handed_on(step: Any, columns: Columns) -> Columns | None:
    """The columns after a step, or None if there is no telling what it does to their levels."""
    kind = sklearn_name(step)
    if step == "passthrough" or (kind == "FunctionTransformer" and step.func is None):
        return columns
    if kind == "SimpleImputer" and step.missing_values != step.missing_values:  # it fills only NaN
        return (
            _inputs(_own_columns(step), columns)
            if len(step.get_feature_names_out()) == len(columns)
            else None
        )
    if kind != "ColumnTransformer":
        return None
    after: list[str | None] = []
    branches = _parts(step, _inputs(_own_columns(step), columns))
    for (name, _, _), (branch, taken) in zip(step.transformers_, branches, strict=True):
        outputs = step.output_indices_[name]
        if width := outputs.stop - outputs.start:
            after += _handed_on(branch, taken) or [None] * width
    return after


def _uncertain(found: Iterable[tuple[str, FittedLevels]]) -> Iterator[tuple[str, FittedLevels]]:
    return ((name, replace(levels, is_certain=False)) for name, levels in found)
