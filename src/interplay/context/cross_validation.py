"""Fit a model on the folds of its data, or take such fits from scikit-learn, and bind them all to that data."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.context.bind import PerRow
from interplay.context.context import Context, Folds
from interplay.data.intake import as_offsets, as_table
from interplay.data.table import Table
from interplay.engines import choose_engine
from interplay.engines.out_of_fold import OutOfFoldEngine
from interplay.engines.runner import Runner
from interplay.errors import listing
from interplay.models import Model
from interplay.models.model import sample_rows
from interplay.models.origin import comes_from

Adapter = Callable[[Any, Table], Model]
"""Binds a fitted estimator to a table, with whatever the user has stated of its task."""

MOST_FOLDS = 1000
_OFFSET_PARAMETERS = ("base_margin", "init_score", "baseline", "offset")


@dataclass(frozen=True)
class TrainingData:
    """What a model is fitted to: the columns of X that have no other role, and what goes with each row."""

    table: Table
    y: Any
    weights: np.ndarray | None
    offsets: np.ndarray | None
    groups: np.ndarray | None

    @classmethod
    def of(
        cls, X: Any, y: Any, sample_weight: Any, offset: Any, groups: Any, feature_names: Any
    ) -> "TrainingData":
        if nw.dependencies.is_dask_dataframe(X):
            raise TypeError("refits needs X in memory. Pass X.compute(), or a sample of it.")
        table = as_table(X, feature_names)
        per_row = PerRow(table)
        y = per_row.response(y)["y_as_given"]
        per_row.weights(sample_weight)  # only to check them: fitting takes them at their own size
        weights = None if sample_weight is None else per_row.column(sample_weight, "sample_weight").floats()
        offsets = None if offset is None else as_offsets(per_row.column(offset, "offset"))
        codes = per_row.groups(groups, "groups")
        features = table.select([name for name in table.names if name not in per_row.named])
        return cls(features, np.asarray(y) if isinstance(y, list | tuple) else y, weights, offsets, codes)

    def fit(self, estimator: Any, rows: np.ndarray, table: Table) -> Any:
        """A copy of the estimator, fitted on some rows of a table."""
        from sklearn.base import clone
        from sklearn.utils import _safe_indexing

        y = None if self.y is None else _safe_indexing(self.y, rows)
        # The table's rows get a new index, and some steps align y with it.
        y = y.reset_index(drop=True) if y is not None and hasattr(y, "reset_index") else y
        keywords = {}
        if self.weights is not None:
            keywords[_fit_parameter(estimator, ("sample_weight",), "sample_weight")] = self.weights[rows]
        if self.offsets is not None:
            keywords[_fit_parameter(estimator, _OFFSET_PARAMETERS, "offset")] = self.offsets[rows]
        return clone(estimator).fit(table.build(rows), y, **keywords)


def _fit_parameter(estimator: Any, names: Sequence[str], argument: str) -> str:
    """The keyword by which `fit` hands something on to the final model."""
    from sklearn import get_config

    if comes_from(estimator, "sklearn", "BaseSearchCV"):
        return _fit_parameter(estimator.estimator, names, argument)
    if comes_from(estimator, "sklearn", "Pipeline"):
        step, final = estimator.steps[-1]
        name = _fit_parameter(final, names, argument)
        return name if get_config()["enable_metadata_routing"] else f"{step}__{name}"
    parameters = inspect.signature(estimator.fit).parameters.values()
    for parameter in parameters:
        if parameter.name in names:
            return parameter.name
    if argument == "sample_weight" and any(one.kind is one.VAR_KEYWORD for one in parameters):
        return argument  # scikit-learn's wrappers pass it to their members
    raise TypeError(
        f"{type(estimator).__name__}.fit takes no {argument}. Leave it out, or fit the folds yourself and "
        "pass the result of cross_validate(..., return_estimator=True, return_indices=True) as the model."
    )


@dataclass(frozen=True)
class FittedFolds:
    """For each fold a fitted estimator, and the positions in X of its training and its held-out rows."""

    estimators: list[Any]
    train: list[np.ndarray]
    test: list[np.ndarray]

    @classmethod
    def of(cls, model: Any, data: TrainingData, cv: Any, runner: Runner) -> "FittedFolds":
        """Take the folds from the result of `cross_validate`, or fit an estimator on those of `cv`."""
        if isinstance(model, Mapping):
            if not {"estimator", "indices"} <= model.keys():
                raise ValueError(
                    f"model is a dict with the keys {listing(model)}. Pass an estimator, or the result of "
                    "cross_validate(..., return_estimator=True, return_indices=True)."
                )
            train, test = _checked(model["indices"]["train"], model["indices"]["test"], len(data.table))
            return cls(list(model["estimator"]), train, test)
        if not can_refit(model):
            raise TypeError(
                f"model is a {type(model).__name__}, which cannot be copied and fitted again. Pass an estimator "
                "with scikit-learn's interface, such as XGBRegressor() rather than a Booster."
            )
        splits = list(_splitter(cv, model, data).split(data.table.native, data.y, data.groups))
        train, test = _checked([one for one, _ in splits], [one for _, one in splits], len(data.table))
        fitted = [
            data.fit(model, rows, data.table) for rows in runner.track(iter(train), len(train), "refits")
        ]
        return cls(fitted, train, test)


def can_refit(model: Any) -> bool:
    return not isinstance(model, type) and hasattr(model, "fit") and hasattr(model, "get_params")


def _splitter(cv: Any, estimator: Any, data: TrainingData) -> Any:
    """scikit-learn's splitter for `cv`. A number of folds keeps any groups whole, which scikit-learn's does not."""
    from sklearn.base import is_classifier
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv

    splitter = check_cv(cv, data.y, classifier=is_classifier(estimator))
    if data.groups is None or not isinstance(cv, int | np.integer | None):
        return splitter
    by_group = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
    return by_group(splitter.get_n_splits())


def _checked(train: Any, test: Any, n_rows: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    if not 2 <= len(train) <= MOST_FOLDS:
        raise ValueError(f"There are {len(train):,} folds. Choose a cv with 2 to {MOST_FOLDS:,}.")
    try:
        train, test = ([np.arange(n_rows)[rows] for rows in part] for part in (train, test))
    except IndexError:
        raise ValueError(
            f"The folds name rows beyond the {n_rows:,} of X. Pass the table from which they were made."
        ) from None
    if any(np.isin(held_out, own).any() for own, held_out in zip(train, test, strict=True)):
        raise ValueError(
            "A fold holds out rows that it is also fitted on. Choose a cv that keeps them apart."
        )
    if all(np.array_equal(np.unique(own), np.unique(train[0])) for own in train):
        raise ValueError("Every fold is fitted on the same rows. Choose a cv whose training rows differ.")
    return train, test


def with_folds(
    context: Context, folds: FittedFolds, data: TrainingData, adapted: Adapter, engine: str
) -> Context:
    """From the context of the first refit to one in which each row is predicted by a refit that did not see it."""
    table = context.all_rows.table
    trained, held_out = (_masks(part, len(table)) for part in (folds.train, folds.test))
    fold = np.where(held_out.any(axis=0), held_out.argmax(axis=0), -1)
    all_rows = replace(context.all_rows, fold=fold)
    if not (held_out @ all_rows.weights_of()).all():
        raise ValueError("A fold holds out no row of positive weight. Drop such rows, or use fewer folds.")
    engines = [context.engine]
    for number, estimator in enumerate(folds.estimators[1:], 2):
        model = adapted(estimator, table)
        _require_alike(context.model, model, table, number)
        engines.append(choose_engine(engine, model, context.rows, context.engine.runner))

    def refit(estimator: Any, rows: np.ndarray, changed: Table) -> Model:
        return adapted(data.fit(estimator, rows, changed), changed)

    refits: list[Callable[[Table], Model]] = [
        partial(refit, *one) for one in zip(folds.estimators, folds.train, strict=True)
    ]
    return replace(
        context,
        engine=OutOfFoldEngine(engines),
        all_rows=all_rows,
        rows=all_rows.where(fold >= 0).without_zero_weights(),
        folds=Folds(engines=tuple(engines), refits=tuple(refits), trained=trained, held_out=held_out),
    )


def _masks(positions: list[np.ndarray], n_rows: int) -> np.ndarray:
    masks = np.zeros((len(positions), n_rows), bool)
    for mask, own in zip(masks, positions, strict=True):
        mask[own] = True
    return masks


def _require_alike(first: Model, other: Model, table: Table, number: int) -> None:
    """One query serves all refits, so their raw scores must mean the same."""
    if other.targets != first.targets:
        raise ValueError(
            f"Refit 1 predicts {listing(first.targets)}, but refit {number} predicts {listing(other.targets)}. "
            "Every fold needs every class: merge the rare ones, or use a stratified cv."
        )
    raw = other.raw(table.select(other.columns).build(sample_rows(table)))
    is_alike = other.columns == first.columns and other.head.n_raw == first.head.n_raw
    if not (is_alike and np.allclose(first.head.response(raw), other.head.response(raw))):
        raise ValueError(
            f"Refits 1 and {number} are different kinds of model, so they have no mean. Refit one kind at a "
            "time, and put the results in compare()."
        )
