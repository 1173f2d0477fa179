"""CatBoost's regressor, classifier, ranker and plain model."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Ensemble, Numbers
from interplay.models.inputs import MatrixConverter, match_columns
from interplay.models.levels import FittedLevels
from interplay.models.libraries.booster import BoosterModel
from interplay.models.libraries.catboost.trees import level_texts, read_catboost
from interplay.models.library import FileFormat, FittedColumns, Library
from interplay.models.origin import comes_from, not_fitted
from interplay.models.outputs import heads, scales
from interplay.models.predictions import class_columns
from interplay.models.tasks import LOG_HAZARD_RATIO, Task

_MULTILABEL = ("MultiLogloss", "MultiCrossEntropy")
_CLASSIFYING = ("Logloss", "CrossEntropy", "Focal", "MultiClass", "MultiClassOneVsAll", *_MULTILABEL)
_RANKING = (
    "YetiRank",
    "YetiRankPairwise",
    "PairLogit",
    "PairLogitPairwise",
    "QueryRMSE",
    "QuerySoftMax",
    "QueryCrossEntropy",
    "LambdaMart",
    "StochasticRank",
    "StochasticFilter",
    "GroupQuantile",
)
_UNKNOWN = ("", "PythonUserDefinedPerObject", "PythonUserDefinedMultiTarget")


class CatBoostModel(BoosterModel):
    def __init__(self, estimator: Any, table: Table, task: Task) -> None:
        if not estimator.is_fitted():
            raise not_fitted(estimator)
        super().__init__(estimator, match_columns(table, estimator.feature_names_, None), task)
        table = table.select(self.columns)
        self._loss = _loss(estimator)[0]
        self._threads = estimator.get_params().get("thread_count", -1)
        self._gives_probabilities = self._loss in _CLASSIFYING or hasattr(estimator, "predict_proba")

        self.categorical = frozenset(self.columns[index] for index in estimator.get_cat_feature_indices())
        untouched = {*estimator.get_text_feature_indices(), *estimator.get_embedding_feature_indices()}
        if self.categorical or untouched:
            self._to_inputs = _FrameConverter(table, estimator.feature_names_, self.categorical, untouched)
        else:
            self._to_inputs = MatrixConverter(table, [Numbers(np.float32)] * table.width, np.float32)
        self._settle_head(table, self._loss, estimator.classes_ if self._gives_probabilities else None)

    def own_importances(self) -> dict[str, np.ndarray]:
        from catboost import CatBoostError

        name = "PredictionValuesChange"
        try:
            return {name: self.estimator.get_feature_importance(type=name, thread_count=self._threads)}
        except CatBoostError:  # the model was saved without its leaves' weights
            return {}

    def _margins(self, inputs: Any) -> np.ndarray:
        return self.estimator.predict(inputs, prediction_type="RawFormulaVal", thread_count=self._threads)

    def _responses(self, inputs: Any) -> np.ndarray:
        if not self._gives_probabilities:
            return self.estimator.predict(inputs, thread_count=self._threads)
        probabilities = self.estimator.predict(
            inputs, prediction_type="Probability", thread_count=self._threads
        )
        return probabilities if self._loss.startswith("Multi") else class_columns(probabilities)

    def _head(self, n_raw: int, inputs: Any) -> heads.Head:
        if self._loss in _MULTILABEL:
            return heads.sigmoids(n_raw)
        if self._loss == "MultiClassOneVsAll":
            return heads.one_versus_all(n_raw)
        if self._gives_probabilities:
            return heads.logistic(n_raw)
        if comes_from(self.estimator, "catboost", "CatBoostRegressor"):  # the others predict raw scores
            if self._loss in ("Poisson", "Tweedie"):
                return heads.exponential(n_raw)
            if self._loss == "RMSEWithUncertainty":
                return heads.transformed(n_raw, scales.mean_and_variance)
        return heads.identity(n_raw)

    def _read(self, table: Table) -> Ensemble:
        return read_catboost(self.estimator, table)


def _loss(estimator: Any) -> tuple[str, str]:
    """The name of the loss and its options. They are empty for a sum of models, which may keep no parameters."""
    parameters = estimator.get_all_params() if "params" in estimator.get_metadata() else {}
    name, _, options = str(parameters.get("loss_function", "")).partition(":")
    return name, options


def _task_of(estimator: Any) -> Task:
    if not estimator.is_fitted():
        raise not_fitted(estimator)
    loss, options = _loss(estimator)
    if loss in _CLASSIFYING or hasattr(estimator, "predict_proba"):
        return Task("classes", "logit")
    if loss in _RANKING or comes_from(estimator, "catboost", "CatBoostRanker"):
        return Task("ranking", "identity")
    if loss in ("Quantile", "MultiQuantile", "LogLinQuantile"):
        levels = re.search(r"alpha=([^;]+)", options)
        quantiles = tuple(map(float, levels[1].split(","))) if levels else (0.5,)
        is_logged = loss == "LogLinQuantile"
        return Task(
            "quantiles", "log" if is_logged else "identity", quantiles=quantiles, predicts_link=is_logged
        )
    if loss in ("Poisson", "Tweedie"):  # only a CatBoostRegressor undoes the link
        is_plain = not comes_from(estimator, "catboost", "CatBoostRegressor")
        return Task("count" if loss == "Poisson" else "regression", "log", predicts_link=is_plain)
    log_time = Task("survival", "identity", quantity="log survival time", rises_with_risk=False)
    known = {
        "Cox": LOG_HAZARD_RATIO,
        "SurvivalAft": log_time,
        "RMSEWithUncertainty": Task("regression", "other"),
    }
    return Task(quantity="raw score") if loss in _UNKNOWN else known.get(loss, Task("regression", "identity"))


class _FrameConverter:
    """Turns any table into a pandas frame of numbers, categories of text, and columns left as they are."""

    def __init__(
        self, table: Table, labels: list[str], categorical: frozenset[str], untouched: set[int]
    ) -> None:
        self._table_type, self._names = type(table), table.names
        self._labels, self._categorical, self._untouched = labels, categorical, untouched

    def __call__(self, native: Any) -> Any:
        import pandas as pd

        table = self._table_type(native, self._names)
        columns: dict[str, Any] = {}
        for index, label in enumerate(self._labels):
            column = table[index]
            if column.name in self._categorical:
                codes, texts = pd.factorize(np.array(level_texts(column), dtype=object))
                columns[label] = pd.Categorical.from_codes(codes[column.codes], texts)
            else:
                columns[label] = column.values if index in self._untouched else Numbers(np.float32)(column)
        return pd.DataFrame(columns, copy=False)


def _fitted_columns(estimator: Any) -> FittedColumns:
    levels = dict.fromkeys(estimator.get_cat_feature_indices(), FittedLevels())  # only their hashes are kept
    return FittedColumns(estimator.feature_names_, len(estimator.feature_names_), levels, made_up_prefix="")


def _load(path: Path, tell: Callable[[str], None]) -> Any:
    import catboost

    # By name: a blob is read without checks, and one cut short crashes the process.
    plain = catboost.CatBoost().load_model(str(path))
    # Only a CatBoostRegressor turns these losses' raw scores into predictions.
    if re.search("Poisson|Tweedie|RMSEWithUncertainty", str(plain.get_params().get("loss_function"))):
        return catboost.CatBoostRegressor().load_model(str(path))
    return plain


LIBRARY = Library(
    package="catboost",
    task_of=_task_of,
    accepts=lambda estimator: comes_from(estimator, "catboost", "CatBoost"),
    adapter=CatBoostModel,
    has_trees=True,
    fitted_columns=_fitted_columns,
    file_format=FileFormat("a CatBoost model", "CatBoost .cbm", b"CBM1", _load),
    skops_types=(
        "catboost.core.CatBoostClassifier",
        "catboost.core.CatBoostRanker",
        "catboost.core.CatBoostRegressor",
    ),
)
