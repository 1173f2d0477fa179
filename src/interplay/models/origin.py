"""Tell where a model comes from by its class, without importing any library."""

from typing import Any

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
