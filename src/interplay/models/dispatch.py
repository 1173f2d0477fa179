"""Choose the adapter for a model."""

from typing import Any

from interplay.data.table import Table
from interplay.models.catboost_model import CatBoostModel
from interplay.models.generic import GenericModel
from interplay.models.lightgbm_model import LightGBMModel
from interplay.models.model import Model
from interplay.models.origin import overridden_method
from interplay.models.sklearn_model import SklearnTreeModel
from interplay.models.xgboost_model import XGBoostModel

_ADAPTERS = (XGBoostModel, LightGBMModel, CatBoostModel, SklearnTreeModel)


def adapt(estimator: Any, table: Table) -> Model:
    """Bind a fitted model, or a function from a table to predictions, to the columns of `table`."""
    if isinstance(estimator, type):
        raise TypeError(
            f"model is the class {estimator.__name__}, not a fitted model. "
            f"Pass {estimator.__name__}(...).fit(X, y)."
        )
    for adapter in _ADAPTERS:
        if adapter.accepts(estimator):
            method = overridden_method(estimator, adapter.package)
            if method is None:
                return adapter(estimator, table)
            reason = f"{type(estimator).__name__} has its own {method}, which its trees may not describe"
            return GenericModel(estimator, table, reason)
    return GenericModel(estimator, table)
