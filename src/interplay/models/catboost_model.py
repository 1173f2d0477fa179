"""CatBoost's regressor, classifier, ranker and plain model."""

from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models import heads, scales
from interplay.models.booster import BoosterModel
from interplay.models.catboost_levels import level_texts
from interplay.models.catboost_trees import read_catboost
from interplay.models.encoders import Numbers
from interplay.models.ensemble import Ensemble
from interplay.models.feeding import Matrix
from interplay.models.matching import match_columns
from interplay.models.origin import comes_from, not_fitted
from interplay.models.predictions import class_columns

_MULTILABEL = ("MultiLogloss", "MultiCrossEntropy")
_CLASSIFYING = ("Logloss", "CrossEntropy", "Focal", "MultiClass", "MultiClassOneVsAll", *_MULTILABEL)


class CatBoostModel(BoosterModel):
    package = "catboost"

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return comes_from(estimator, "catboost", "CatBoost")

    def __init__(self, estimator: Any, table: Table) -> None:
        if not estimator.is_fitted():
            raise not_fitted(estimator)
        super().__init__(estimator, match_columns(table, estimator.feature_names_, None))
        table = table.select(self.columns)
        self._loss = _loss(estimator)
        self._threads = estimator.get_params().get("thread_count", -1)
        self._gives_probabilities = self._loss in _CLASSIFYING or hasattr(estimator, "predict_proba")

        self.categorical = frozenset(self.columns[index] for index in estimator.get_cat_feature_indices())
        untouched = {*estimator.get_text_feature_indices(), *estimator.get_embedding_feature_indices()}
        if self.categorical or untouched:
            self._feed = _MixedFrame(table, estimator.feature_names_, self.categorical, untouched)
        else:
            self._feed = Matrix(table, [Numbers(np.float32)] * table.width, np.float32)
        self._settle_head(table, self._loss, estimator.classes_ if self._gives_probabilities else None)

    def own_importances(self) -> dict[str, np.ndarray]:
        from catboost import CatBoostError

        name = "PredictionValuesChange"
        try:
            return {name: self.estimator.get_feature_importance(type=name, thread_count=self._threads)}
        except CatBoostError:  # the model was saved without its leaves' weights
            return {}

    def _margins(self, fed: Any) -> np.ndarray:
        return self.estimator.predict(fed, prediction_type="RawFormulaVal", thread_count=self._threads)

    def _responses(self, fed: Any) -> np.ndarray:
        if not self._gives_probabilities:
            return self.estimator.predict(fed, thread_count=self._threads)
        probabilities = self.estimator.predict(fed, prediction_type="Probability", thread_count=self._threads)
        return probabilities if self._loss.startswith("Multi") else class_columns(probabilities)

    def _head(self, n_raw: int, fed: Any) -> heads.Head:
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


def _loss(estimator: Any) -> str:
    """Empty for a sum of models, which may keep no parameters."""
    has_parameters = "params" in estimator.get_metadata()
    return (
        str(estimator.get_all_params().get("loss_function", "")).partition(":")[0] if has_parameters else ""
    )


class _MixedFrame:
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
