"""The losses that have names. Lower is always better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.engines.moments import weighted_sum

_FLOOR = float(np.finfo(np.float64).eps)

LossFunction = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(actual (rows, 1, columns), predictions (rows, repeats, targets), weights) -> (repeats, targets or 1)."""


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
    """The weighted share of the pairs of a row of the class and another row that are in the wrong order."""
    result = np.empty(predictions.shape[1:])
    for target in range(result.shape[1]):
        hits, others = (np.flatnonzero(actual[:, 0, target] == label) for label in (1, 0))
        _require(
            0 < len(hits) == len(actual) - len(others) < len(actual),
            "AUC needs rows with each class and rows without it",
        )
        hit_weights, other_weights = weights[hits], weights[others]
        for repeat, scores in enumerate(np.ascontiguousarray(predictions[:, :, target].T)):
            own, own_weights = _in_order(scores[hits], hit_weights)
            rest, rest_weights = _in_order(scores[others], other_weights)
            below = np.concatenate([[0.0], np.cumsum(rest_weights)])
            # Ties count half, which is the mean of counting none and all of them.
            passed = below[np.searchsorted(rest, own, "left")] + below[np.searchsorted(rest, own, "right")]
            result[repeat, target] = 1 - own_weights @ passed / (2 * below[-1] * own_weights.sum())
    return result


def _in_order(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if weights.min() == weights.max():  # sorting alone is several times quicker
        return np.sort(scores), np.ones(len(scores))
    order = np.argsort(scores)
    return scores[order], weights[order]


def pinball(quantiles: Sequence[float]) -> Loss:
    """The loss that quantiles at these levels minimise, one level for each target."""
    levels = np.array(quantiles)
    return _mean_loss(
        "pinball loss", lambda actual, predictions: (actual - predictions) * (levels - (actual < predictions))
    )


def _one_minus_concordance(times: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from interplay.methods.losses.concordance import concordance  # loads Numba

    return 1 - concordance(times[:, 0], risks, weights)


def _one_minus_ndcg(actual: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`actual` holds each row's relevance and its query. A query weighs as much as its rows do on average."""
    relevance, query = actual[:, 0, 0], np.unique(actual[:, 0, 1], return_inverse=True)[1]
    _require(relevance.min() >= 0, "NDCG needs relevances of 0 or more")
    sizes = np.bincount(query)
    discounts = 1 / np.log2(2 + np.arange(len(query)) - np.repeat(np.cumsum(sizes) - sizes, sizes))

    def gains(scores: np.ndarray) -> np.ndarray:
        """Each query's discounted gain. Rows that tie share their places."""
        order = np.lexsort((-scores, query))
        is_new = (np.diff(query[order]) != 0) | (np.diff(scores[order]) != 0)
        tie = np.concatenate([[0], np.cumsum(is_new)])
        shared = np.bincount(tie, discounts) / np.bincount(tie)
        return np.bincount(query[order], relevance[order] * shared[tie])

    best, query_weights = gains(relevance), np.bincount(query, weights) / sizes
    result = np.empty(predictions.shape[1:])
    for place in np.ndindex(result.shape):
        shares = gains(predictions[:, *place]) / np.where(best > 0, best, 1.0)
        result[place] = 1 - np.average(shares, weights=query_weights)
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
    "concordance": Loss("1 - concordance", _one_minus_concordance),
    "ndcg": Loss("1 - NDCG", _one_minus_ndcg),
}
LOSS_NAMES = (*LOSSES, "pinball")


def loss_name(loss: Any) -> str | None:
    """The name of one of our own losses, if `loss` is that in any case, with spaces or underscores."""
    name = loss.lower().replace(" ", "_") if isinstance(loss, str) else None
    return name if name in LOSS_NAMES else None
