"""Choose the adapter for a model."""

from typing import Any

from interplay.data.table import Table
from interplay.models.catboost_model import CatBoostModel
from interplay.models.generic import GenericModel
from interplay.models.lightgbm_model import LightGBMModel
from interplay.models.model import Model
from interplay.models.origin import overridden_method
from interplay.models.pipelines.model import CalledPipeline, TreePipeline, split_pipeline
from interplay.models.sklearn_model import SklearnTreeModel
from interplay.models.statsmodels_model import StatsmodelsModel
from interplay.models.torch_model import TorchModel
from interplay.models.wrappers import is_pipeline, unwrapped
from interplay.models.xgboost_model import XGBoostModel

_TREE_ADAPTERS = (XGBoostModel, LightGBMModel, CatBoostModel, SklearnTreeModel)


def adapt(estimator: Any, table: Table) -> Model:
    """Bind a fitted model, or a function from a table to predictions, to the columns of `table`."""
    if isinstance(estimator, Model):  # already bound, by a caller that has named its classes
        return estimator
    if isinstance(estimator, type):
        raise TypeError(
            f"model is the class {estimator.__name__}, not a fitted model. "
            f"Pass {estimator.__name__}(...).fit(X, y)."
        )
    estimator = unwrapped(estimator)
    if is_pipeline(estimator):
        return _adapt_pipeline(estimator, table)
    if StatsmodelsModel.accepts(estimator):
        return StatsmodelsModel(estimator, table)
    if TorchModel.accepts(estimator):
        return TorchModel(estimator, table)
    adapter, reason = _tree_adapter(estimator)
    return GenericModel(estimator, table, reason) if adapter is None else adapter(estimator, table)


def _adapt_pipeline(pipeline: Any, table: Table) -> Model:
    steps, final = split_pipeline(pipeline)
    if not steps:
        return adapt(final, table)
    adapter, reason = _tree_adapter(final)
    return (
        CalledPipeline(pipeline, table, reason) if adapter is None else TreePipeline(pipeline, table, adapter)
    )


def _tree_adapter(estimator: Any) -> tuple[Any, str]:
    """The adapter that reads an estimator's trees, or None and the reason."""
    name = type(estimator).__name__
    for adapter in _TREE_ADAPTERS:
        if adapter.accepts(estimator):
            method = overridden_method(estimator, adapter.package)
            if method is None:
                return adapter, ""
            return None, f"{name} has its own {method}, which its trees may not describe"
    return None, f"there is no tree reader for a {name}"
