"""Recognise the link of a model that is only called, such as the last step of a pipeline."""

from typing import Any

import numpy as np

from interplay.models.origin import comes_from
from interplay.models.wrappers import innermost

_SKLEARN_BOOSTERS = ("BaseGradientBoosting", "BaseHistGradientBoosting")
_LOG_LINK_LOSSES = ("poisson", "gamma", "tweedie")


def _is_booster(estimator: Any) -> bool:
    return comes_from(estimator, "sklearn", *_SKLEARN_BOOSTERS) or any(
        comes_from(estimator, package) for package in ("xgboost", "lightgbm", "catboost")
    )


def has_linear_scores(estimator: Any) -> bool:
    """Whether a classifier's `decision_function` is linear in the features that reach it."""
    is_linear = comes_from(innermost(estimator), "sklearn", "LinearClassifierMixin")
    return is_linear and hasattr(estimator, "decision_function")


def has_logit_link(estimator: Any) -> bool:
    """Whether a classifier adds up before it takes probabilities."""
    final = innermost(estimator)
    return _is_booster(final) or comes_from(final, "sklearn", "LinearClassifierMixin", "MLPClassifier")


def has_log_link(estimator: Any) -> bool:
    """Whether a regressor predicts the exponential of what it adds up."""
    final = innermost(estimator)
    if comes_from(final, "sklearn", "PoissonRegressor", "GammaRegressor"):
        return True
    if comes_from(final, "sklearn", "TweedieRegressor"):
        return bool(final.link == "log" or (final.link == "auto" and final.power > 0))
    if comes_from(final, "catboost") and not comes_from(final, "catboost", "CatBoostRegressor"):
        return False  # the plain class predicts raw scores, whatever the loss
    if not hasattr(final, "get_params") or not (
        _is_booster(final) or comes_from(final, "sklearn", "MLPRegressor")
    ):
        return False
    parameters = final.get_params()
    losses = [parameters.get(name) for name in ("loss", "objective", "loss_function")]
    return any(isinstance(loss, str) and name in loss.lower() for loss in losses for name in _LOG_LINK_LOSSES)


def log_of_mean(predictions: np.ndarray) -> np.ndarray:
    """Undo a log link. A prediction that underflowed to 0 counts as the smallest positive number."""
    with np.errstate(invalid="ignore"):  # a negative one becomes NaN, which `raw` reports
        return np.log(np.where(predictions == 0, np.finfo(np.float64).tiny, predictions))
