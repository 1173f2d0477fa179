"""How well a model fits, in the measures of its task."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from interplay.context.query import Query
from interplay.methods.losses.evaluator import LossEvaluator, with_ties_restored
from interplay.methods.losses.unseen import FairPredictions, RowKind

MEAN_PREDICTION = "Mean prediction"
MEAN_OBSERVED = "Mean observed"
R_SQUARED = "R\N{SUPERSCRIPT TWO}"


@dataclass(frozen=True)
class Fit:
    """Each measure by name, with a value for each target, and the rows that they are of.

    Without y, or a task to fit it, there is only the mean prediction. The model's training rows give only
    the two means, since it has learned their noise.
    """

    measures: dict[str, np.ndarray]
    rows: RowKind
    n_rows: int

    @classmethod
    def of(cls, query: Query) -> "Fit":
        is_supervised = bool(query.context.y) and query.context.model.task.is_supervised
        output = LossEvaluator.of(query, _usual_loss(query)).output if is_supervised else query.output
        fair = FairPredictions.of(query, output)
        rows = fair.query.rows
        measures = {MEAN_PREDICTION: np.average(fair.values, axis=0, weights=rows.weights)}
        if is_supervised:
            measures = _measures(fair.query, with_ties_restored(query.context, fair.values, output))
        if fair.kind == "training":
            measures = {name: measures[name] for name in (MEAN_PREDICTION, MEAN_OBSERVED) if name in measures}
        return cls(measures, fair.kind, len(rows))


def _usual_loss(query: Query) -> str | None:
    """A loss that takes the predictions as they are. A classifier's default may take its scores."""
    return "rmse" if query.context.model.task.name == "classes" else None


def _measures(query: Query, predicted: np.ndarray) -> dict[str, np.ndarray]:
    rows, model, task = query.rows, query.context.model, query.context.model.task.name
    mean = partial(np.average, axis=0, weights=rows.weights)
    every_actual = LossEvaluator.of(query, _usual_loss(query)).actual
    assert every_actual is not None
    actual = every_actual[rows.numbers]

    def loss(name: str | None, predictions: np.ndarray = predicted) -> np.ndarray:
        """A loss of each target on its own, so of each class against the rest."""
        measure = LossEvaluator.of(query, name).loss.measure
        if task != "classes":
            return measure(actual[:, None], predictions[:, None], rows.weights_of())[0]
        columns = zip(actual.T, predictions.T, strict=True)
        return np.ravel(
            [measure(y[:, None, None], one[:, None, None], rows.weights_of()) for y, one in columns]
        )

    def explained(name: str) -> np.ndarray:
        """The share of the loss of predicting the mean, or one rate for all exposure, that the model removes."""
        if not np.ptp(actual, axis=0).all():
            return np.full(actual.shape[1], np.nan)
        exposure = query.context.exposures(rows)
        exposure = np.ones((len(rows), 1)) if exposure is None else exposure[:, None]
        return 1 - loss(name) / loss(name, exposure * mean(actual) / mean(exposure))

    if task in ("survival", "ranking"):
        return {"Concordance" if task == "survival" else "NDCG": 1 - loss(None)}
    if task == "quantiles":
        return {"Pinball loss": loss(None), "Share of rows at or below": mean(actual <= predicted)}
    means = {MEAN_PREDICTION: mean(predicted), MEAN_OBSERVED: mean(actual)}
    if task == "count":
        return means | {"Poisson deviance": loss("poisson"), "Deviance explained": explained("poisson")}
    if task != "classes":
        return means | {"RMSE": loss("rmse"), R_SQUARED: explained("mse")}
    if model.head.gives_labels:
        return means | {"Accuracy": 1 - loss("mae")}
    has_both = np.isin(actual, (0, 1)).all() and np.ptp(actual, axis=0).all()
    auc = 1 - loss("auc") if has_both else np.full(actual.shape[1], np.nan)
    return means | {"AUC": auc, "Log loss": loss("log_loss"), "Brier score": loss("brier")}
