"""scikit-learn's wrappers that only hand on another estimator's predictions."""

from typing import Any

from interplay.models.origin import comes_from, not_fitted, overridden_method


def _is_plain(estimator: Any, class_name: str) -> bool:
    return comes_from(estimator, "sklearn", class_name) and overridden_method(estimator, "sklearn") is None


def is_pipeline(estimator: Any) -> bool:
    return _is_plain(estimator, "Pipeline")


def thawed(estimator: Any) -> Any:
    return thawed(estimator.estimator) if _is_plain(estimator, "FrozenEstimator") else estimator


def unwrapped(estimator: Any) -> Any:
    """The estimator inside any searches, frozen estimators and decision thresholds."""
    estimator = thawed(estimator)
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


def _best_estimator(search: Any) -> Any:
    if hasattr(search, "best_estimator_"):
        return search.best_estimator_
    if search.refit:
        raise not_fitted(search)
    raise ValueError(
        f"The {type(search).__name__} has refit=False, so it keeps no fitted model. Search with refit=True, "
        "or pass clone(search.estimator).set_params(**search.best_params_).fit(X, y)."
    )
