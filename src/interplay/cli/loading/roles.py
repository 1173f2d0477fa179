"""From files and options to a study: each column in its role, and each model with its features."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from interplay.cli.loading.features import features_for
from interplay.cli.loading.models import class_column, load_model, name_classes, stated_task
from interplay.cli.loading.refitting import check_refittable, folds_for, refit_saved
from interplay.cli.loading.study import BoundModel, Study
from interplay.cli.loading.survival import check_uncensored, event_column, event_flags, upper_bounds
from interplay.cli.options import InputOptions
from interplay.cli.output import MessageLog, say
from interplay.cli.own_model.columns import check_classes
from interplay.cli.own_model.fitting import fit_own_model
from interplay.cli.own_model.sample import LearningRows
from interplay.cli.reading import open_data
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import matching_label
from interplay.data.intake import as_table
from interplay.errors import unknown
from interplay.models import Model, adapt
from interplay.models.fitted_columns import fitted_columns
from interplay.models.levels import UnsettledLevels
from interplay.models.library import FittedColumns

_ABOUT_SAVED_MODELS = ("task", "link", "quantiles", "event", "upper_bound", "query_groups")


def open_study(inputs: InputOptions) -> Study:
    if not inputs.models and inputs.response is None:
        raise ValueError("Pass --model with a fitted model, or --response with the column to fit one to.")
    if not inputs.models and inputs.offset is not None:
        raise ValueError("--offset needs --model: histogram boosting cannot be fitted with an offset.")
    if not inputs.models and inputs.levels:
        raise ValueError("--levels needs --model. To read a column as levels, pass --categorical.")
    for name in _ABOUT_SAVED_MODELS:
        if not inputs.models and getattr(inputs, name) is not None:
            raise ValueError(f"{_option(name)} describes a saved model. Pass that as --model.")
    if inputs.response is None and (inputs.event or inputs.upper_bound):
        raise ValueError("--event and --upper-bound need the column of times as --response.")
    if inputs.event and inputs.upper_bound:
        raise ValueError("--event and --upper-bound both say which rows are censored. Pass one of them.")
    if inputs.cv and inputs.response is None:
        raise ValueError("--cv fits the model again, so it needs --response.")
    if inputs.groups and inputs.models and not inputs.cv:
        raise ValueError("--groups says how to hold rows out. With --model, that needs --cv.")
    log = MessageLog()
    names = _model_names(inputs.models)
    models = {
        name: load_model(path, inputs.trust, log) for name, path in zip(names, inputs.models, strict=True)
    }
    if inputs.cv:
        for path, estimator in zip(inputs.models, models.values(), strict=True):
            check_refittable(path, estimator)
    fitted = {name: fitted_columns(model) for name, model in models.items()}
    expected = [inputs.response or "", *(name for columns in fitted.values() for name in columns.names)]
    say(f"Reading {inputs.data}")
    roles = _ColumnRoles(open_data(inputs.data, expected, inputs.reading, log), inputs, log)
    bound = {name: roles.bind_saved(name, models[name], fitted[name]) for name in models}
    bound = bound or {"histogram boosting": roles.bind_own_model()}
    return Study(
        bound,
        roles.rows.to_numpy(),
        roles.weights(),
        roles.offsets(),
        roles.query_groups(),
        None if roles.segment is None else roles.data.column(roles.segment)[roles.rows],
        _target(inputs.target, next(iter(bound.values())).model.targets),
        inputs,
        log,
    )


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _model_names(paths: Sequence[Path]) -> list[str]:
    """The shortest form that tells the files apart."""
    for names in (
        [path.stem for path in paths],
        [path.name for path in paths],
        [str(path) for path in paths],
    ):
        if len(set(names)) == len(paths):
            return names
    raise ValueError("--model names the same file twice. Give each model once.")


def _target(text: str | None, targets: Sequence[Any]) -> Any:
    target = None if text is None else matching_label(text, targets)
    if text is not None and target is None:
        raise unknown("--target", text, "a class or output of the model", targets)
    return target


class _ColumnRoles:
    """The file's columns in their roles, and the rows in use."""

    def __init__(self, data: DataFile, inputs: InputOptions, log: MessageLog) -> None:
        self.data, self._inputs, self._log = data, inputs, log
        self._response, self._weight, self._offset, self.segment, self._upper_bound, self._query = (
            None if (text := getattr(inputs, role)) is None else data.find(_option(role), text)
            for role in ("response", "weight", "offset", "segment", "upper_bound", "query_groups")
        )
        self._event, self._event_mark = event_column(inputs.event, data)
        self._groups = None if inputs.groups is None else data.find("--groups", inputs.groups)
        dropped = [data.find("--drop", text) for text in inputs.drop]
        roles = (self._response, self._event, self._upper_bound, self._query, self._weight, self._offset)
        self._not_features = {name for name in (*roles, self._groups, *dropped) if name}
        self.rows = pd.RangeIndex(data.n_rows)
        if self._response is not None:
            self.rows = self.rows[data.column(self._response).notna()]
            if self.rows.empty:
                raise ValueError(f"{self._response!r} is missing in every row. Choose another --response.")
            if n_missing := data.n_rows - len(self.rows):
                log.add(f"Rows without a value of {self._response!r} were left out: {n_missing:,}.")

    def bind_own_model(self) -> BoundModel:
        data, inputs, y = self.data, self._inputs, self._labels()
        classifies = (
            y.dtype.kind not in "fiumM"
            or y.nunique() == 2
            or inputs.target is not None
            or y.name in data.categorical
        )
        if classifies:
            check_classes(y, data)
            _target(inputs.target, sorted(y.unique().tolist()))
        else:
            y = self._finite(self._response, "--response")
        names = [name for name in data.names if name not in self._not_features]
        X = pd.DataFrame({name: data.column(name)[self.rows] for name in names}, self.rows)
        weights = None if self._weight is None else np.asarray(self.weights())
        sample = LearningRows(X, np.asarray(y), weights, self._group_numbers(), classifies)
        keep = [data.find("--keep", text) for text in inputs.keep]
        bound = fit_own_model(sample, y, keep, inputs, self._log)
        self.rows = bound.X.index
        return bound

    def bind_saved(self, name: str, estimator: Any, fitted: FittedColumns) -> BoundModel:
        data, log = self.data, self._log
        try:
            if self._response is not None and self._response in fitted.names:
                raise ValueError(f"It takes {self._response!r} as a feature. Choose another --response.")
            stated = {data.find("--levels", column): texts for column, texts in self._inputs.levels.items()}
            X = features_for(estimator, data, self._not_features, self.segment, stated, log).loc[self.rows]
            model = adapt(estimator, as_table(X), stated_task(estimator, self._inputs))
            bound = BoundModel(model, X, self._y(model))
            return self._refitted(bound) if self._inputs.cv else bound
        except UnsettledLevels as error:
            raise ValueError(
                f"Model {name!r}: {error.problem} List the category's levels as they were for fitting, in their "
                f"order: --levels {f'{error.column}=A,B,C'!r}."
            ) from error
        except (TypeError, ValueError) as error:
            raise ValueError(f"Model {name!r}: {error}") from error

    def _refitted(self, bound: BoundModel) -> BoundModel:
        inputs, (model, X, y, _) = self._inputs, bound
        classes = np.asarray(y) if model.is_classifier else None
        splits = folds_for(len(X), classes, self._group_numbers(), inputs)
        refitted = refit_saved(model, X, y, self.weights(), self.offsets(), splits, inputs)
        self._log.add(
            f"The results describe {len(splits)} copies of the saved model that were fitted again, each on the "
            "rows that it did not see. They do not describe the saved fit."
        )
        return BoundModel(refitted.first_model(), X, y, refitted)

    def _group_numbers(self) -> np.ndarray | None:
        if self._groups is None:
            return None
        column = self.data.column(self._groups)[self.rows]
        if column.isna().any():
            raise self.data.refusal(self._groups, column.isna().idxmax(), "", "names no group. Fill it in")
        return pd.factorize(column)[0]

    def _y(self, model: Model) -> pd.Series | pd.DataFrame | None:
        """The response in the form that the model's task gives it."""
        task, stated = model.task.name, self._inputs.classes
        if task != "survival" and (self._event or self._upper_bound):
            raise ValueError(
                f"--event and --upper-bound are for survival models, and this one's task is {task or 'unknown'}. "
                "If it predicts a risk, pass --task survival."
            )
        if self._response is None:
            name_classes(model, stated, ())
            return None
        if model.classes is not None:
            return class_column(model, self._labels(), stated, self.data, self._log)
        if task in ("anomaly", "clusters"):
            name_classes(model, stated, ())
            return self._labels()
        if task == "survival":
            return self._survival_outcome(model)
        role = "the response of a model that predicts numbers (for labels, pass --classes)"
        return self._finite(self._response, role)

    def _survival_outcome(self, model: Model) -> pd.Series | pd.DataFrame:
        if self._event is None and self._upper_bound is None:
            times = self._finite(self._response, "a time")
            roles = {*self._not_features, self.segment}
            offered = [name for name in self.data.names if name not in roles]
            check_uncensored(times, offered, model.columns, self.data, self._log)
            return times
        times = self._finite(self._response, "a time beside --event or --upper-bound", least=0)
        if self._event is not None:
            other = event_flags(self.data, self._event, self._event_mark, self.rows)
        else:
            other = upper_bounds(self.data, str(self._upper_bound), times)
        return pd.concat([times, other], axis=1)

    def query_groups(self) -> pd.Series | None:
        return None if self._query is None else self.data.column(self._query)[self.rows]

    def _labels(self) -> pd.Series:
        """The response in the type that it would have had without its gaps."""
        y = self.data.column(str(self._response))[self.rows]
        if y.dtype.kind == "f" and (y % 1 == 0).all() and y.abs().max() < 2**53:
            return y.astype(np.int64)
        return y.astype(object).infer_objects() if y.dtype.kind == "O" else y

    def offsets(self) -> pd.Series | None:
        return self._finite(self._offset, "--offset")

    def weights(self) -> pd.Series | None:
        return self._finite(self._weight, "--weight", least=0)

    def _finite(self, name: str | None, role: str, least: float = -np.inf) -> Any:
        if name is None:
            return None
        given = self.data.numbers(name)[self.rows]
        is_date = given.dtype.kind in "mM"
        values = given if is_numeric_dtype(given) else pd.to_numeric(given.astype(object), errors="coerce")
        values = values.astype(float)
        is_bad = ~np.isfinite(values) | (values < least) | is_date
        if is_bad.any():
            row, bound = is_bad.idxmax(), "" if least < 0 else f" of at least {least}"
            shown = "" if pd.isna(given[row]) else str(given[row])
            raise self.data.refusal(name, row, shown, f"is not a finite number{bound}, as {role} must be")
        return values
