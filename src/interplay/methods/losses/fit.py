"""How well a model fits, in the measures of its task."""

from functools import partial

import numpy as np

from interplay.context.query import Query
from interplay.methods.losses.evaluator import LossEvaluator, with_ties_restored

R_SQUARED = "R\N{SUPERSCRIPT TWO}"


def measures_of_fit(query: Query) -> dict[str, np.ndarray]:
    """Each measure by name, with a value for each target. Without y, or a task to fit it, only the mean prediction."""
    query = query.in_memory()
    rows, model, task = query.rows, query.context.model, query.context.model.task.name
    mean = partial(np.average, axis=0, weights=rows.weights)
    if not query.context.y or task in ("anomaly", "clusters"):
        return {"Mean prediction": mean(query.engine.predict(rows, query.output))}
    default = LossEvaluator.of(query)
    assert default.actual is not None
    actual = default.actual[rows.numbers]
    predicted = with_ties_restored(query.context, query.engine.predict(rows, default.output), default.output)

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
        """The share of the loss of predicting the mean that the model removes."""
        if not np.ptp(actual, axis=0).all():
            return np.full(actual.shape[1], np.nan)
        return 1 - loss(name) / loss(name, np.broadcast_to(mean(actual), actual.shape))

    if task in ("survival", "ranking"):
        return {"Concordance" if task == "survival" else "NDCG": 1 - loss(None)}
    if task == "quantiles":
        return {"Pinball loss": loss(None), "Share of rows at or below": mean(actual <= predicted)}
    means = {"Mean prediction": mean(predicted), "Mean observed": mean(actual)}
    if task == "count":
        return means | {"Poisson deviance": loss("poisson"), "Deviance explained": explained("poisson")}
    if task != "classes":
        return means | {"RMSE": loss("rmse"), R_SQUARED: explained("mse")}
    if model.head.gives_labels:
        return means | {"Accuracy": 1 - loss("mae")}
    has_both = np.isin(actual, (0, 1)).all() and np.ptp(actual, axis=0).all()
    auc = 1 - loss("auc") if has_both else np.full(actual.shape[1], np.nan)
    return means | {"AUC": auc, "Log loss": loss("log_loss"), "Brier score": loss("brier")}
