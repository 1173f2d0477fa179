"""Tell from its class where an estimator comes from and what it wraps, without importing any library."""

from contextlib import suppress
from typing import Any

import numpy as np

_MEMBERS = ("estimators_", "estimator_", "regressor_", "best_estimator_")
_PREDICTION_METHODS = ("predict", "predict_proba", "decision_function", "inplace_predict")


def _package(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def comes_from(estimator: Any, package: str, *class_names: str) -> bool:
    """Whether the estimator inherits from one of these classes of a package, or from any if none is named."""
    return any(
        _package(cls) == package and (not class_names or cls.__name__ in class_names)
        for cls in type(estimator).__mro__
    )


def overridden_method(estimator: Any, package: str) -> str | None:
    """A prediction method that the package did not write, if the estimator has one."""
    for method in _PREDICTION_METHODS:
        owner = next((cls for cls in type(estimator).__mro__ if method in vars(cls)), None)
        if method in vars(estimator) or (owner is not None and _package(owner) != package):
            return method
    return None


def sklearn_name(estimator: Any) -> str:
    """The name of the estimator's class if scikit-learn defines that very class, and otherwise empty."""
    return type(estimator).__name__ if _package(type(estimator)) == "sklearn" else ""


def not_fitted(estimator: Any) -> ValueError:
    return ValueError(f"The {type(estimator).__name__} is not fitted. Fit it to training data first.")


def _is_plain(estimator: Any, class_name: str) -> bool:
    return comes_from(estimator, "sklearn", class_name) and overridden_method(estimator, "sklearn") is None


def is_pipeline(estimator: Any) -> bool:
    return _is_plain(estimator, "Pipeline")


def unfrozen(estimator: Any) -> Any:
    return unfrozen(estimator.estimator) if _is_plain(estimator, "FrozenEstimator") else estimator


def unwrapped(estimator: Any) -> Any:
    """The estimator inside any searches, frozen estimators and decision thresholds."""
    estimator = unfrozen(estimator)
    if _is_plain(estimator, "BaseSearchCV"):
        return unwrapped(_best_estimator(estimator))
    # A threshold moves the predicted class, which is what is explained when there are no probabilities.
    if _is_plain(estimator, "BaseThresholdClassifier") and hasattr(estimator, "predict_proba"):
        return unwrapped(getattr(estimator, "estimator_", estimator.estimator))
    return estimator


def innermost(estimator: Any) -> Any:
    """The estimator whose predictions pipelines and wrappers hand on."""
    estimator = unwrapped(estimator)
    return innermost(estimator.steps[-1][1]) if comes_from(estimator, "sklearn", "Pipeline") else estimator


def members_of(estimator: Any) -> list[Any]:
    """The fitted parts to which an ensemble or a wrapper hands its columns, by scikit-learn's conventions."""
    stored = getattr(estimator, "__dict__", {})
    if "calibrated_classifiers_" in stored:
        return [member.estimator for member in stored["calibrated_classifiers_"]]
    found: Any = next((stored[name] for name in _MEMBERS if name in stored), [])
    if isinstance(found, np.ndarray):  # the trees of gradient boosting
        return []
    return list(found) if isinstance(found, list | tuple) else [found]


def predictor_behind(estimator: Any) -> Any:
    """The model whose `predict` a bound method or another library's wrapper calls, or None."""
    if getattr(estimator, "__name__", None) == "predict":
        return getattr(estimator, "__self__", None)
    if comes_from(estimator, "sksurv", "_ScoreOverrideMixin"):
        return estimator.estimator_
    if comes_from(estimator, "flaml", "AutoML"):
        return getattr(estimator.model, "estimator", None)
    if comes_from(estimator, "mlflow", "PyFuncModel"):
        with suppress(NotImplementedError):  # it may hold only the user's code
            return estimator.get_raw_model()
    return None


def _best_estimator(search: Any) -> Any:
    if hasattr(search, "best_estimator_"):
        return search.best_estimator_
    if search.refit:
        raise not_fitted(search)
    raise ValueError(
        f"The {type(search).__name__} has refit=False, so it keeps no fitted model. Search with refit=True, "
        "or pass clone(search.estimator).set_params(**search.best_params_).fit(X, y)."
    )
