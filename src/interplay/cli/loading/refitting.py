"""--cv: divide the file's rows into folds, and fit a saved model again on each."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from interplay.cli.loading.models import is_native_file, stated_task
from interplay.cli.options import InputOptions
from interplay.cli.output import first_line, say
from interplay.cli.own_model.sample import Split, shuffled_folds
from interplay.context.cross_validation import Adapter, FittedFolds, TrainingData, can_refit
from interplay.data.table import Table
from interplay.engines.runner import Runner
from interplay.models import Model, adapt
from interplay.models.origin import comes_from


class Refitted(NamedTuple):
    """The fits of the folds, what they were fitted to, and how each is bound to a table."""

    folds: FittedFolds
    data: TrainingData
    adapted: Adapter

    def first_model(self) -> Model:
        return self.adapted(self.folds.estimators[0], self.data.table)


def check_refittable(path: Path, estimator: Any) -> None:
    # A booster's own file may load as an estimator, but that has the default settings.
    if is_native_file(path) or not can_refit(estimator):
        raise ValueError(
            f"--cv fits a model again, but {path.name} does not keep how it was fitted. Save the "
            "scikit-learn-style estimator, such as an XGBRegressor, with joblib or skops, or leave --cv out."
        )
    parts = (estimator, *estimator.get_params().values())
    if any(comes_from(part, "sklearn", "FrozenEstimator") and hasattr(part, "predict") for part in parts):
        raise ValueError(f"--cv fits a model again, but that in {path.name} is frozen. Leave --cv out.")


def folds_for(
    n_rows: int, classes: np.ndarray | None, groups: np.ndarray | None, inputs: InputOptions
) -> list[Split]:
    n_folds = inputs.cv or 0
    n_units, units = (n_rows, "rows") if groups is None else (groups.max() + 1, "--groups")
    if n_units < n_folds:
        raise ValueError(f"--cv {n_folds} needs {n_folds} {units}, but there are {n_units}. Use fewer folds.")
    splits = shuffled_folds(n_rows, n_folds, classes, groups, inputs.seed)
    for train, _ in splits:
        if classes is not None and (absent := set(classes.tolist()) - set(classes[train].tolist())):
            raise ValueError(
                f"--cv: one fold holds out every row of the class {min(absent, key=str)!r}, so its refit cannot "
                "learn it. Merge that class with another, or leave its rows out."
            )
    return splits


def refit_saved(
    saved: Model,
    X: pd.DataFrame,
    y: Any,
    weights: pd.Series | None,
    offsets: pd.Series | None,
    splits: list[Split],
    inputs: InputOptions,
) -> Refitted:
    """Fit copies of a saved model on the folds. They get the task and the class labels that it was given."""
    estimator, stated = saved.given, stated_task(saved.given, inputs)
    if saved.task.name in ("survival", "ranking"):
        raise ValueError(
            f"--cv cannot refit a {saved.task.name} model, as each library takes its response in another form. "
            "Leave --cv out, or use interplay.refits in Python."
        )
    if saved.is_classifier and hasattr(estimator, "classes_"):  # the model may only number its classes
        y = np.asarray(estimator.classes_)[pd.Index(saved.targets).get_indexer(y)]

    def adapted(refit: Any, table: Table) -> Model:
        model = adapt(refit, table, stated)
        if saved.is_classifier:
            model.name_classes(saved.targets)
        return model

    data = TrainingData.of(X[list(saved.columns)], y, weights, offsets, None, None)
    say(f"Fitting the model again on {len(splits)} folds")
    try:
        return Refitted(FittedFolds.of(estimator, data, splits, Runner(inputs.threads)), data, adapted)
    except Exception as error:
        raise ValueError(
            f"--cv could not fit it again ({first_line(error)}). Save one that needs nothing but these "
            "columns to be fitted, or leave --cv out."
        ) from error
