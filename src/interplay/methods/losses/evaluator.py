"""Choose the loss for a model's task, and score intact and changed rows by it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.context.query import Query
from interplay.context.response import anomaly_flags, event_times, observed
from interplay.data.rows import Rows, blocks
from interplay.engines.base import Change
from interplay.errors import keyword
from interplay.methods.losses import custom
from interplay.methods.losses.named import LOSSES, Loss, loss_name, pinball
from interplay.models import OutOfBag, Output
from interplay.results.info import Measure

_HELD_PREDICTIONS = 1 << 24
_CHANGE_NAMES = {"rmse": "RMS", "mse": "mean squared", "mae": "mean absolute"}
_DEFAULT_LOSSES: dict[Any, str] = {
    "count": "poisson",
    "quantiles": "pinball",
    "survival": "concordance",
    "ranking": "ndcg",
}


@dataclass(frozen=True)
class LossEvaluator:
    """Scores predictions of `output` by a `loss`.

    Attributes
    ----------
    actual : what the loss takes of y, for each row of X. None compares with the model's own intact predictions.
    call : scores a table by calling the model itself, where a scorer needs more of it than `output`.
    """

    output: Output
    loss: Loss
    actual: np.ndarray | None
    call: Callable[[Rows, Any], float] | None = None

    @classmethod
    def of(cls, query: Query, loss: Any = None) -> "LossEvaluator":
        """The evaluator for a loss as a user gives it. None asks for that of the model's task."""
        context, task, name = query.context, query.context.model.task, loss_name(loss)
        is_unsupervised = not task.is_supervised
        if not context.y or (is_unsupervised and (loss is None or name in _CHANGE_NAMES)):
            if loss is not None and name not in _CHANGE_NAMES:
                raise ValueError(
                    f"{keyword('loss', loss)} needs {keyword('y')}. Pass that to {keyword('the Explainer')}, "
                    "or use 'rmse', 'mse' or 'mae'."
                )
            name = name or "rmse"
            label = f"{_CHANGE_NAMES[name]} change in {query.output.units}"
            return cls(query.output, replace(LOSSES[name], name=label), None)
        if query.output.scale == "link":
            raise ValueError(
                f"Losses compare predictions with the response, so they use {keyword('scale', 'response')}. "
                f"Leave out {keyword('scale')}, or {keyword('y')}."
            )
        if loss is None:
            name = "auc" if _suits_auc(query) else _DEFAULT_LOSSES.get(task.name, "rmse")
        head = context.model.head
        if name == "auc" and head.gives_labels and head.link is None:  # only the model itself can give scores
            loss, name = "roc_auc", None
        return cls(*(custom.prepare(query, loss) if name is None else _prepare_named(query, name)))

    def measure(self, ratio: bool = False, conditional: bool = False) -> Measure:
        """What a change in this loss, or a ratio of two, is called."""
        suffix = ", conditional" if conditional else ""
        if ratio and self.actual is None:
            raise ValueError("A ratio of losses needs y, and a model that estimates it. Use ratio=False.")
        if ratio and self.loss.is_score:
            raise ValueError(f"{self.loss.name} is a score, and only losses have a ratio. Use ratio=False.")
        if self.actual is None:
            return Measure(self.loss.name + suffix)
        change = "ratio of" if ratio else "fall in" if self.loss.is_score else "rise in"
        return Measure(f"{change} {self.loss.name}{suffix}", null=float(ratio), is_loss=True)

    @staticmethod
    def compared(base: np.ndarray, losses: np.ndarray, ratio: bool) -> np.ndarray:
        """The changed losses less the intact one, or as a ratio to it."""
        if ratio and not base.all():
            raise ValueError("The model's loss on these rows is 0, so there is no ratio. Use ratio=False.")
        return losses / base if ratio else losses - base

    def outcomes(
        self, context: Context, rows: Rows, changes: list[Change], bag: OutOfBag | None
    ) -> tuple[np.ndarray, np.ndarray, Iterator[np.ndarray]]:
        """The response and the intact predictions, (rows, 1, targets), then each change's predictions in turn."""
        changes = [Change(), *changes]
        held = max(2, _HELD_PREDICTIONS // (len(rows) * changes[-1].size * len(self.output.targets)))
        predictions = (
            found
            for batch in blocks(len(changes), held)
            for found in context.engine.individual(rows, changes[batch], self.output, bag)
        )
        if self.loss.per_row is None:
            predictions = (with_ties_restored(context, found, self.output) for found in predictions)
        intact = next(predictions)[:, None]
        return intact if self.actual is None else self.actual[rows.numbers, None], intact, predictions

    def losses(
        self, context: Context, rows: Rows, changes: list[Change], bag: OutOfBag | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The loss of the intact rows, and under each change: (changes, repeats, targets or 1)."""
        if self.call is not None:
            scores = [[[self.call(rows, table)] for table in _tables(rows, change)] for change in changes]
            return np.array([[self.call(rows, rows.table.build(np.arange(len(rows))))]]), np.array(scores)
        (actual, intact, predictions), weights = self.outcomes(context, rows, changes, bag), rows.weights_of()
        base = self.loss.measure(actual, intact, weights)
        # A shuffle that changes no prediction changes no loss, whatever the order of summation.
        return base, np.array(
            [
                np.where((found == intact).all(), base, self.loss.measure(actual, found, weights))
                for found in predictions
            ]
        )


def _suits_auc(query: Query) -> bool:
    """Whether a classifier has scores to rank by, and every set of rows has each class and rows without it."""
    context, head = query.context, query.context.model.head
    if context.model.task.name != "classes" or (head.gives_labels and head.link is None):
        return False
    rows = context.rows
    actual = observed(context.y, context.model, query.output.targets)[rows.numbers]
    parts = [actual] if rows.fold is None else [actual[rows.fold == fold] for fold in np.unique(rows.fold)]
    return bool(np.isin(actual, (0, 1)).all() and all(np.ptp(part, axis=0).all() for part in parts))


def with_ties_restored(context: Context, predictions: np.ndarray, output: Output) -> np.ndarray:
    """Round off the last bits, in which equal sums of trees may differ, so that losses of ranks see the ties."""
    if context.engine.name != "tree":
        return predictions
    sizes = np.abs(predictions) if output.linear is None else np.abs(predictions).max()
    step = np.ldexp(1.0, np.maximum(np.frexp(sizes)[1] - 38, -1000))
    return np.round(predictions / step) * step


def _tables(rows: Rows, change: Change) -> Iterator[Any]:
    """The rows as the model takes them, for each repeat of a shuffle."""
    for repeat in range(change.size):
        parts = zip(change.features, change.values, change.picks, strict=True)
        yield rows.table.build(
            np.arange(len(rows)), {j: column.take(picks[:, repeat]) for j, column, picks in parts}
        )


def _prepare_named(query: Query, name: str) -> tuple[Output, Loss, np.ndarray]:
    context, model, targets = query.context, query.context.model, list(query.output.targets)
    output, task = context.output("response", targets, "response", for_y=True), model.task
    needed = {"concordance": "survival", "pinball": "quantiles", "ndcg": "ranking"}.get(name)
    if needed is not None and task.name != needed:
        raise ValueError(
            f"{keyword('loss', name)} is for a model of {keyword('task', needed)}, "
            f"and this one's is {task.name!r}."
        )
    if name == "concordance":
        return _as_risk(output, task.rises_with_risk), LOSSES[name], event_times(context.y)
    if name == "ndcg":
        return output, LOSSES[name], np.column_stack([observed(context.y, model, targets), _queries(query)])
    if name == "auc" and task.name == "anomaly":
        return _as_risk(output, task.rises_with_risk), LOSSES[name], anomaly_flags(context.y)[:, None]
    if name == "auc" and model.head.gives_labels:
        output = context.output("link", targets, "response")
    if name != "auc" or task.name not in (None, "ranking"):  # AUC needs only the order of the predictions
        task.require_estimates(f"The loss {name!r}", f"Leave out {keyword('loss')}.")
    levels = targets if len(task.quantiles) > 1 else task.quantiles
    return output, pinball(levels) if name == "pinball" else LOSSES[name], observed(context.y, model, targets)


def _as_risk(output: Output, rises_with_risk: bool) -> Output:
    return output if rises_with_risk else replace(output, linear=None, transform=lambda raw: -output(raw))


def _queries(query: Query) -> np.ndarray:
    if query.context.query_groups is None:
        raise ValueError(
            f"A ranker is scored within each query. Tell {keyword('the Explainer')} each row's query with "
            f"{keyword('query_groups')}, or leave out {keyword('y')} to measure the change in its scores."
        )
    query.context.require_whole_queries()
    return query.context.query_groups
