"""The user's own loss functions and scikit-learn's scorers, which get y and predictions as they would there."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.context.query import Query
from interplay.context.response import event_times, observed
from interplay.data.rows import Rows
from interplay.errors import unknown
from interplay.methods.losses.named import LOSS_NAMES, Loss
from interplay.models import Output
from interplay.models.origin import comes_from

_ROWS_TO_CHECK = 5000

Evaluate = Callable[..., float]
"""(y, predictions, and `sample_weight` if the rows' weights differ) -> a loss or a score."""


def prepare(query: Query, loss: Any) -> tuple[Output, Loss, np.ndarray, Callable[[Rows, Any], float] | None]:
    """The fields of a `LossEvaluator`. Its `actual` holds the rows' numbers, by which y is looked up."""
    if isinstance(loss, str):
        return _Inputs(query).for_scorer(_named_scorer(loss, query.context.model.classes), loss)
    if not callable(loss):
        raise TypeError(
            f"loss must be a name, a scikit-learn scorer or a function of (y_true, y_pred), not {loss!r}."
        )
    name = getattr(getattr(loss, "_score_func", loss), "__name__", "score")
    required = [p for p in inspect.signature(loss).parameters.values() if p.default is p.empty]
    n_positional = sum(p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) for p in required)
    if comes_from(loss, "sklearn") or n_positional == 3:  # (estimator, X, y)
        return _Inputs(query).for_scorer(loss, name.replace("<lambda>", "score"))
    return _Inputs(query).for_function(loss, "loss" if name in ("<lambda>", "score") else name)


def _named_scorer(name: str, classes: tuple[Any, ...] | None) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise unknown("loss", name, "a loss or the name of a scikit-learn scorer", LOSS_NAMES)
    scorer = get_scorer(name)
    # Scorers such as f1 take 1 for the positive class, and would refuse other labels.
    takes_label = "pos_label" in inspect.signature(scorer._score_func).parameters
    if takes_label and classes is not None and len(classes) == 2 and 1 not in classes:
        scorer._kwargs = {"pos_label": max(classes)} | scorer._kwargs
    return scorer


class _Inputs:
    """What a user's metric gets: `y`, and the predictions of `targets`, which for classes are in sorted order."""

    def __init__(self, query: Query) -> None:
        self.query, self.context, self.model = query, query.context, query.context.model
        self.targets, self.y = list(query.output.targets), query.context.y_as_given
        self.classes = self.model.classes if len(self.context.y) == 1 else None
        asks_for_some = query.output.targets != self.context.output(None, None, "response").targets
        if asks_for_some and len(self.targets) < len(self.model.targets) and self.model.task.estimates_y:
            self._narrow()
        elif self.classes is not None:
            order = np.argsort(np.array(self.classes), kind="stable")
            self.classes = tuple(self.classes[place] for place in order)
            self.targets = [self.model.targets[place] for place in order[1 if len(order) == 2 else 0 :]]

    def _narrow(self) -> None:
        """Cut y down to the targets that were asked for. One class stands against the rest."""
        if self.classes is not None and len(self.targets) > 1:
            raise ValueError("A scorer or loss function needs one class or all as its target, not some.")
        if self.classes is not None:
            self.y, self.classes = (
                observed(self.context.y, self.model, self.targets)[:, 0] == 1,
                (False, True),
            )
        elif len(self.context.y) > 1:
            self.y = observed(self.context.y, self.model, self.targets)
            self.y = self.y[:, 0] if len(self.targets) == 1 else self.y

    def for_function(self, function: Evaluate, name: str) -> tuple[Output, Loss, np.ndarray, None]:
        takes_weights = {"sample_weight", "kwargs"} & set(inspect.signature(function).parameters)
        if self.context.rows.weights is not None and not takes_weights:
            raise TypeError(f"The rows have weights, so the loss function ({name}) must take sample_weight.")
        output = self.context.output("response", self.targets, "response")
        rows = self.query.rows
        try:
            good, bad = self._loss(name, function).measure(
                rows.numbers[:, None, None], self._trials(rows, output), np.ones(len(rows))
            )[:, 0]
        except ValueError as error:
            if self.classes is None:
                raise
            raise ValueError(
                f"The loss function ({name}) receives probabilities, and failed on them: {error}. "
                "For a metric of predicted labels, give its scorer, such as loss='accuracy' or make_scorer(...)."
            ) from error
        return output, self._loss(name, function, negate=good > bad, is_score=good > bad), self._numbers, None

    def _trials(self, rows: Rows, output: Output) -> np.ndarray:
        """Near-perfect predictions and faint ones in the wrong order, (rows, 2, targets). A score prefers the first."""
        task, y = self.model.task, self.context.y
        if task.name == "survival":
            ranks = np.argsort(np.argsort(event_times(y)[rows.numbers, 0]))[:, None] + 1.0
            ideal = np.tile(1 / ranks if task.rises_with_risk else ranks, len(self.targets))
        else:
            ideal = self.context.engine.predict(rows, output)
            # Where y is in a form that only the user's function knows, the model's own predictions must serve.
            with suppress(ValueError):
                if task.is_supervised:
                    ideal = observed(y, self.model, self.targets)[rows.numbers]
        mean, backwards, order = (
            ideal.mean(axis=0),
            np.empty_like(ideal),
            np.argsort(ideal[:, 0], kind="stable"),
        )
        backwards[order] = ideal[order[::-1]]
        return np.stack([0.99 * ideal + 0.01 * mean, 0.01 * backwards + 0.99 * mean], axis=1)

    def for_scorer(
        self, scorer: Any, name: str
    ) -> tuple[Output, Loss, np.ndarray, Callable[[Rows, Any], float] | None]:
        head = self.model.head
        has_scores = head.gives_labels and head.link is not None
        output = self.context.output("link" if has_scores else "response", self.targets, "response")
        stand_in = _stand_in(self.classes, has_scores)
        is_score = not name.startswith("neg_") and getattr(scorer, "_sign", 1) > 0
        name = name.removeprefix("neg_").replace("_", " ")
        loss = self._loss(
            name, lambda y, found, **weights: scorer(stand_in, found, y, **weights), True, is_score
        )
        if not self._needs_the_model(scorer, stand_in, output):
            return output, loss, self._numbers, None
        if self.context.rows.offset is not None:
            raise ValueError(
                f"The scorer ({name}) calls the model, which takes no offset. Use a loss function."
            )

        def call(rows: Rows, table: Any) -> float:
            return -scorer(self.model.given, table, self._y_of(rows.numbers), **_weighted(rows.weights_of()))

        return output, loss, self._numbers, call

    def _needs_the_model(self, scorer: Any, stand_in: Any, output: Output) -> bool:
        """Whether a scorer would get anything else from the model itself than from its predictions of `output`."""
        given, methods = self.model.given, np.ravel(getattr(scorer, "_response_method", [])).tolist()
        if not methods:  # a scorer of its own kind may ask the model anything
            return True
        if not hasattr(given, "get_params") or self.y is not self.context.y_as_given:
            return False
        if not self.model.is_classifier:
            return not self.model.task.estimates_y or self.model.task.name == "classes"
        if methods != ["predict"]:
            return self.model.head.gives_labels and self.model.head.link is None
        # A tuned threshold makes the labels other than the likeliest classes.
        rows = self.query.at_most(_ROWS_TO_CHECK).rows
        table = rows.table.build(np.arange(len(rows)))
        if rows.offset is not None:
            return False
        with warnings.catch_warnings(action="ignore"):
            theirs = np.ravel(given.predict(table if isinstance(table, np.ndarray) else _as_pandas(table)))
        ours = stand_in.predict(_usual_shape(self.context.engine.predict(rows, output).round(12)))
        is_relabelled = not set(theirs.tolist()) <= set(stand_in.classes_.tolist())
        return not is_relabelled and not np.array_equal(ours, theirs)

    @property
    def _numbers(self) -> np.ndarray:
        return np.arange(len(self.context.all_rows))[:, None]

    def _y_of(self, numbers: np.ndarray) -> Any:
        from sklearn.utils import _safe_indexing

        return _safe_indexing(np.asarray(self.y) if isinstance(self.y, list | tuple) else self.y, numbers)

    def _loss(self, name: str, evaluate: Evaluate, negate: bool = False, is_score: bool = False) -> Loss:
        def measure(numbers: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
            y, extra = self._y_of(numbers.ravel()), _weighted(weights)
            found = np.array(
                [[evaluate(y, _usual_shape(one), **extra)] for one in predictions.swapaxes(0, 1)], float
            )
            return -found if negate else found

        return Loss(name, measure, is_score=is_score)


def _as_pandas(table: Any) -> Any:
    frame = nw.from_native(table, pass_through=True)
    return frame.to_pandas() if isinstance(frame, nw.DataFrame) else table


def _usual_shape(predictions: np.ndarray) -> np.ndarray:
    return predictions[:, 0] if predictions.shape[1] == 1 else predictions


def _weighted(weights: np.ndarray) -> dict[str, np.ndarray]:
    return {"sample_weight": weights} if weights.min() < weights.max() else {}


def _stand_in(classes: tuple[Any, ...] | None, has_scores: bool) -> Any:
    """An estimator for a scorer to call, which is given the predictions in place of X."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    class Regressor(RegressorMixin, BaseEstimator):
        def predict(self, predictions: np.ndarray) -> np.ndarray:
            return predictions

    class Classifier(ClassifierMixin, BaseEstimator):
        classes_ = np.array(classes)

        def predict(self, found: np.ndarray) -> np.ndarray:
            if found.ndim == 1:
                return self.classes_[(found > (0 if has_scores else 0.5)).astype(int)]
            return self.classes_[found.argmax(axis=1)]

    class WithScores(Classifier):
        def decision_function(self, scores: np.ndarray) -> np.ndarray:
            return scores

    class WithProbabilities(Classifier):
        def predict_proba(self, found: np.ndarray) -> np.ndarray:
            return found if found.ndim == 2 else np.column_stack([1 - found, found])

    return Regressor() if classes is None else WithScores() if has_scores else WithProbabilities()
