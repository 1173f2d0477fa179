"""Losses for permutation importance. Lower is always better."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.engines.moments import weighted_sum
from interplay.errors import unknown

_FLOOR = float(np.finfo(np.float64).eps)

LossFunction = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(actual (rows, 1, targets), predictions (rows, repeats, targets), weights) -> (repeats, targets or 1)."""


@dataclass(frozen=True)
class Loss:
    """A way to score predictions, under its name in labels."""

    name: str
    measure: LossFunction
    is_score: bool = False  # reported as a fall in the score, which is the rise in its negative
    per_row: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # if the loss is a mean over rows
    finish: Callable[[np.ndarray], np.ndarray] = np.positive  # from that mean to the loss


def _mean_loss(
    name: str, per_row: Callable[[np.ndarray, np.ndarray], np.ndarray], root: bool = False
) -> Loss:
    finish = np.sqrt if root else np.positive

    def measure(actual: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return finish(weighted_sum(per_row(actual, predictions), weights) / weights.sum())

    return Loss(name, measure, per_row=per_row, finish=finish)


def _squared(actual: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    errors = predictions - actual
    return np.square(errors, out=errors)


def _require(holds: Any, need: str) -> None:
    if not holds:
        raise ValueError(f"{need}. Choose another loss, such as 'rmse'.")


def _over_all_classes(actual: np.ndarray, predictions: np.ndarray, name: str) -> bool:
    _require(
        min(actual.min(), predictions.min()) >= -1e-6 and max(actual.max(), predictions.max()) <= 1 + 1e-6,
        f"{name} needs predictions and y between 0 and 1",
    )
    return actual.shape[-1] > 1 and bool((actual.sum(axis=-1) == 1).all())


def _log_loss(actual: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    jointly = _over_all_classes(actual, predictions, "Log loss")
    hits = -actual * np.log(np.maximum(predictions, _FLOOR))
    if jointly:
        return hits.sum(axis=-1, keepdims=True)
    return hits - (1 - actual) * np.log(np.maximum(1 - predictions, _FLOOR))


def _brier(actual: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    jointly = _over_all_classes(actual, predictions, "The Brier score")
    return (
        _squared(actual, predictions).sum(axis=-1, keepdims=True)
        if jointly
        else _squared(actual, predictions)
    )


def _poisson(actual: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    _require(
        actual.min() >= 0 and predictions.min() > 0, "Poisson deviance needs y >= 0 and positive predictions"
    )
    return 2 * (actual * np.log(np.where(actual > 0, actual / predictions, 1.0)) - actual + predictions)


def _gamma(actual: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    _require(actual.min() > 0 and predictions.min() > 0, "Gamma deviance needs positive y and predictions")
    return 2 * (np.log(predictions / actual) + actual / predictions - 1)


def _one_minus_auc(actual: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    result = np.empty(predictions.shape[1:])
    for repeat, target in np.ndindex(result.shape):
        is_hit = actual[:, 0, target]
        _require(
            np.array_equal(np.unique(is_hit), [0, 1]), "AUC needs rows with each class and rows without it"
        )
        # Sums of trees that tie may differ in their last bits.
        rank = np.unique(predictions[:, repeat, target].round(12), return_inverse=True)[1]
        hits, others = np.bincount(rank, weights * is_hit), np.bincount(rank, weights * (1 - is_hit))
        result[repeat, target] = 1 - np.sum(hits * (np.cumsum(others) - others / 2)) / (
            hits.sum() * others.sum()
        )
    return result


LOSSES = {
    "rmse": _mean_loss("RMSE", _squared, root=True),
    "mse": _mean_loss("MSE", _squared),
    "mae": _mean_loss("MAE", lambda actual, predictions: np.abs(predictions - actual)),
    "log_loss": _mean_loss("log loss", _log_loss),
    "brier": _mean_loss("Brier score", _brier),
    "poisson": _mean_loss("Poisson deviance", _poisson),
    "gamma": _mean_loss("gamma deviance", _gamma),
    "auc": Loss("1 - AUC", _one_minus_auc),
}


def named_loss(loss: Any) -> Loss | None:
    """One of our own losses, if `loss` names it in any case, with spaces or underscores."""
    return LOSSES.get(loss.lower().replace(" ", "_")) if isinstance(loss, str) else None


def as_loss(loss: Any, classes: tuple[Any, ...] | None, actual: np.ndarray) -> Loss:
    """A loss from its name, a scikit-learn scorer or its name, or a function of (y_true, y_pred).

    `classes` labels the columns of `actual`, preceded by the label of the rest if there is only one column.
    """
    if own := named_loss(loss):
        return own
    if isinstance(loss, str):
        from sklearn.metrics import get_scorer, get_scorer_names

        if loss not in get_scorer_names():
            raise unknown("loss", loss, "a loss or the name of a scikit-learn scorer", LOSSES)
        # Scorers such as f1 take 1 for the positive class, whatever the labels are.
        return _from_scorer(get_scorer(loss), loss, classes and tuple(range(len(classes))))
    if not callable(loss):
        raise TypeError(
            f"loss must be a name, a scikit-learn scorer or a function of (y_true, y_pred), not {loss!r}."
        )
    if hasattr(loss, "_score_func"):
        return _from_scorer(loss, getattr(loss._score_func, "__name__", "score"), classes)
    return _from_function(loss, classes, actual)


def _one_at_a_time(
    evaluate: Callable[..., float], sign: float, classes: tuple[Any, ...] | None
) -> LossFunction:
    """Call a user's measure on y and predictions in their usual shapes, with weights only if they differ."""

    def measure(actual: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
        single = actual.shape[-1] == 1
        y = actual[:, 0, 0] if single else actual[:, 0]
        if classes is not None:
            y = np.array(classes)[y.astype(int) if single else y.argmax(axis=1)]
        extra = {"sample_weight": weights} if weights.min() < weights.max() else {}
        columns = predictions[..., 0] if single else predictions
        return np.array(
            [[sign * evaluate(y, column, **extra)] for column in columns.swapaxes(0, 1)], np.float64
        )

    return measure


def _from_function(
    function: Callable[..., float], classes: tuple[Any, ...] | None, actual: np.ndarray
) -> Loss:
    name = getattr(function, "__name__", "loss").replace("<lambda>", "loss")

    def evaluate(y: np.ndarray, predictions: np.ndarray, **weights: np.ndarray) -> float:
        if weights and not {"sample_weight", "kwargs"} & set(inspect.signature(function).parameters):
            raise TypeError(f"The rows have weights, so the loss function ({name}) must take sample_weight.")
        return function(y, predictions, **weights)

    # A score is told from a loss by preferring near-perfect predictions to faint ones in the wrong order.
    mean, backwards = actual.mean(axis=0), np.empty_like(actual)
    order = np.argsort(actual[:, 0], kind="stable")
    backwards[order] = actual[order[::-1]]
    trials = np.stack([0.99 * actual + 0.01 * mean, 0.01 * backwards + 0.99 * mean], axis=1)
    try:
        good, bad = _one_at_a_time(evaluate, 1.0, classes)(actual[:, None], trials, np.ones(len(actual)))[
            :, 0
        ]
    except ValueError as error:
        if classes is None:
            raise
        raise ValueError(
            f"The loss function ({name}) receives probabilities, and failed on them: {error}. "
            "For a metric of predicted labels, give its scorer, such as loss='accuracy' or make_scorer(...)."
        ) from error
    return Loss(name, _one_at_a_time(evaluate, -1.0 if good > bad else 1.0, classes), is_score=good > bad)


def _from_scorer(scorer: Any, name: str, classes: tuple[Any, ...] | None) -> Loss:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    # A scorer wants an estimator. These take the predictions in place of X.
    class Regressor(RegressorMixin, BaseEstimator):
        def predict(self, predictions: np.ndarray) -> np.ndarray:
            return predictions

    class Classifier(ClassifierMixin, BaseEstimator):
        classes_ = np.array(classes)

        def predict_proba(self, predictions: np.ndarray) -> np.ndarray:
            return predictions if predictions.ndim == 2 else np.column_stack([1 - predictions, predictions])

        def predict(self, predictions: np.ndarray) -> np.ndarray:
            return self.classes_[self.predict_proba(predictions).round(12).argmax(axis=1)]

    estimator = Regressor() if classes is None else Classifier()
    measure = _one_at_a_time(
        lambda y, predictions, **extra: scorer(estimator, predictions, y, **extra), -1.0, classes
    )
    is_loss = name.startswith("neg_") or scorer._sign < 0
    return Loss(name.removeprefix("neg_").replace("_", " "), measure, is_score=not is_loss)
