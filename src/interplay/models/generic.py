"""Any model or function, known only by what it predicts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.table import Table
from interplay.errors import keyword, listing
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.input_choice import choose_inputs
from interplay.models.inputs import count_rows
from interplay.models.model import Model, feature_importances, sample_rows
from interplay.models.outputs import heads, scales
from interplay.models.predictions import (
    agree,
    as_scores,
    class_columns,
    log_of_mean,
    plain_labels,
    precision_of,
    require_classes,
)
from interplay.models.probing import try_on_rows
from interplay.models.tasks import Task

_ROWS_TO_TELL_APART = 1000
_LINKS: dict[Any, Any] = {"log": (log_of_mean, np.inf), "logit": (scales.logit, 1.0)}  # and the highest mean
_SEVERAL_OUTPUTS = (
    "The model classifies several outputs, not all of them in two classes. Explain one output at a time, "
    "by passing a function such as `lambda X: model.predict_proba(X)[0]`."
)


class GenericModel(Model):
    """Calls the model on a few rows to learn what it returns, and then only ever calls it."""

    def __init__(self, estimator: Any, table: Table, task: Task, unreadable: str) -> None:
        self._method = task.method or _prediction_method(estimator, task)
        if self._method is not None and not hasattr(estimator, self._method):
            raise ValueError(
                f"The {type(estimator).__name__} has no {self._method}, so it cannot score new rows. "
                "Fit it so that it can: a LocalOutlierFactor with novelty=True."
            )
        inputs = choose_inputs(
            estimator, table, estimator if self._method is None else getattr(estimator, self._method)
        )
        super().__init__(estimator, inputs.match, task)
        self._set_levels(inputs.levels, table)
        self._unreadable = unreadable
        self._convert: Callable[[Any, int], Any] | None = None

        sample = table.take(sample_rows(table)).select(self.columns)
        self._to_inputs = inputs.convert
        self._describe(sample, table)

    def read_trees(self, table: Table) -> Ensemble:
        raise UnreadableModel(self._unreadable)

    def own_importances(self) -> dict[str, np.ndarray]:
        return feature_importances(self.estimator, len(self.columns))

    def _predict(self, native: Any) -> Any:
        n_rows = count_rows(native)
        predictions = self._call(self._method, native)
        return predictions if self._convert is None else self._convert(predictions, n_rows)

    def _call(self, method: str | None, native: Any) -> Any:
        found = self._function(method)(self._to_inputs(native))
        if isinstance(found, list) and found and isinstance(found[0], dict):  # as ONNX gives probabilities
            import pandas as pd

            return pd.DataFrame(found)
        return found

    def _function(self, method: str | None) -> Callable[[Any], Any]:
        return self.estimator if method is None else getattr(self.estimator, method)

    def _try(self, method: str | None, sample: Table) -> Any:
        return try_on_rows(self.estimator, partial(self._call, method), sample)

    def _describe(self, sample: Table, table: Table) -> None:
        """Find the head from the task and from what the model returns."""
        predictions, task = self._first_predictions(sample), self.task
        classes = None if self._method is None else _own_classes(self.estimator)
        if classes is not None:
            require_classes(classes)
        if self._method == "predict_proba":
            self._describe_probabilities(predictions, classes, sample)
        elif classes is not None and np.ndim(classes[0]) == 0 and np.size(predictions) == len(sample):
            self._describe_labels(classes)
        elif task.is_categorical and classes is None:
            self._describe_unlabelled(
                table.take(sample_rows(table, _ROWS_TO_TELL_APART)).select(self.columns)
            )
        else:
            self._describe_numbers(predictions, len(sample))
        if self.head.classifies and not task.is_categorical:
            self.task = replace(task, name="classes")
        if self.is_classifier and task.link == "logit" and hasattr(self.estimator, "decision_function"):
            self._prefer_scores(sample)

    def _first_predictions(self, sample: Table) -> Any:
        """Call the model. Some have a `predict_proba` that only raises, and are then asked to `predict`."""
        try:
            return self._try(self._method, sample)
        except Exception:
            if self._method != "predict_proba" or not hasattr(self.estimator, "predict"):
                raise
            self._method = "predict"
            return self._try(self._method, sample)

    def _describe_numbers(self, predictions: Any, n_rows: int) -> None:
        values, link = as_scores(predictions, n_rows), self.task.link
        self.precision = precision_of(predictions)
        self.adds_up_on_link = link in _LINKS and not self.task.predicts_link
        if self.adds_up_on_link:
            self._convert = partial(_on_link, link)
            self._convert(predictions, n_rows)  # only to check that they lie in the link's range
        self._set_head(
            heads.of_link(link if self.adds_up_on_link else None, values.shape[1]),
            _frame_columns(predictions),
        )
        if values.shape[1] > 1 and not self.task.quantiles and _are_probabilities(values):
            labels = _own_classes(getattr(self.estimator, "__self__", None))  # of a bound predict_proba
            labels = _frame_columns(predictions) if labels is None else labels
            self.column_classes = plain_labels(range(values.shape[1]) if labels is None else labels)

    def _describe_unlabelled(self, rows: Table) -> None:
        """For a model of classes or clusters that lists none, tell labels, probabilities and logits apart."""
        predictions, classes = self._try(self._method, rows), self.task.classes
        column = np.ravel(predictions)
        if len(column) == len(rows) and (column.dtype.kind != "f" or _are_codes(column)):
            if classes is None and self.task.name == "classes":
                raise ValueError(
                    f"The model predicts labels, but does not list them. Pass them all as {keyword('classes')}."
                )
            self._describe_labels(np.unique(column) if classes is None else classes)
            return
        values = as_scores(predictions, len(rows))
        if _are_probabilities(values):
            self._describe_probabilities(predictions, None, rows)
            self._convert = partial(_checked_probabilities, values.shape[1])
        elif values.min() >= 0 and values.max() <= 1:
            self._set_head(heads.label_probabilities(values.shape[1]), _frame_columns(predictions))
        elif self.task.link == "logit":
            self.precision, self.adds_up_on_link = precision_of(predictions), True
            self._set_head(heads.logistic(values.shape[1]), _frame_columns(predictions))
        else:
            raise ValueError(
                f"The model's outputs run from {values.min():.3g} to {values.max():.3g}, so they are no "
                f"probabilities. If they are logits, pass {keyword('link', 'logit')}."
            )

    def _describe_labels(self, classes: Any) -> None:
        self._labels = plain_labels(classes)
        self._set_head(heads.indicator(1 if len(classes) == 2 else len(classes)), classes)
        self._convert = self._indicators

    def _describe_probabilities(self, predictions: Any, classes: Any, sample: Table) -> None:
        self.adds_up_on_link = self.task.link == "logit"
        if isinstance(predictions, list) and all(np.ndim(output) == 2 for output in predictions):
            self._convert = _second_classes
            self._set_head(heads.label_probabilities(_second_classes(predictions, len(sample)).shape[1]))
            return
        probabilities = as_scores(predictions, len(sample))
        n_columns = probabilities.shape[1]
        self.precision = precision_of(predictions)
        if self._is_multilabel(probabilities, sample):
            self._set_head(heads.label_probabilities(n_columns))
            return
        if classes is not None and len(classes) != max(n_columns, 2):
            raise ValueError(
                f"The model has {len(classes)} classes but predict_proba returned {n_columns} columns. "
                "It must return one for each entry of classes_."
            )
        if n_columns == 2:
            self._convert = _second_class
        labels = _frame_columns(predictions) if classes is None else classes
        self._set_head(heads.probability(1 if n_columns == 2 else n_columns), labels)

    def _is_multilabel(self, probabilities: np.ndarray, sample: Table) -> bool:
        """Whether the columns are separate labels. One-versus-all classes do not add up to 1 either."""
        if not hasattr(self.estimator, "predict") or np.allclose(probabilities.sum(axis=1), 1, atol=1e-6):
            return False
        return probabilities.shape[1] > 1 and np.shape(self._try("predict", sample)) == probabilities.shape

    def _prefer_scores(self, sample: Table) -> None:
        """Use a linear model's own scores, which stay exact where its probabilities round to 0 or 1."""
        returned = self._try("decision_function", sample)
        scores = as_scores(returned, len(sample))
        head = (heads.logistic if self._method == "predict_proba" else heads.decision)(scores.shape[1])
        response = self.head.response(self.raw(sample.build(np.arange(len(sample)))))
        if agree(head.response(scores), response, precision_of(returned)):
            self.head, self.precision, self.adds_up_on_link = head, precision_of(returned), True
            self._method, self._convert = "decision_function", None

    def _indicators(self, labels: Any, n_rows: int) -> np.ndarray:
        labels = np.ravel(labels)
        codes = NumpyColumn("prediction", labels).codes_in(self._labels)
        if (codes < 0).any():
            raise ValueError(
                f"The model predicted {listing(labels[codes < 0][:1].tolist())}, which is not among "
                f"its classes ({listing(self._labels)}). List them all as {keyword('classes')} or, to explain "
                "numbers, pass a function that calls the model."
            )
        return class_columns(codes[:, None] == np.arange(len(self._labels)))


def _prediction_method(estimator: Any, task: Task) -> str | None:
    """The method to call, or None to call the object itself."""
    may_classify = task.is_categorical or task.name in (None, "regression")
    for_numbers = ("inplace_predict", "predict")  # XGBoost's Booster.predict takes no table
    for method in ("predict_proba", *for_numbers) if may_classify else (*for_numbers, "predict_proba"):
        if callable(getattr(estimator, method, None)):
            return method
    if callable(estimator):
        return None
    raise TypeError(
        f"model is a {type(estimator).__name__}, which has no predict or predict_proba and cannot be called. "
        "Pass a fitted model, or a function from a table to predictions, and then X."
    )


def _frame_columns(predictions: Any) -> list[Any] | None:
    if nw.dependencies.is_pandas_dataframe(predictions):
        return list(predictions.columns) if predictions.columns.is_unique else None
    frame = nw.from_native(predictions, pass_through=True)
    return frame.columns if isinstance(frame, nw.DataFrame) else None


def _own_classes(estimator: Any) -> Any:
    classes = getattr(estimator, "classes_", None)
    return classes if classes is not None and len(classes) else None  # CatBoost's regressors list none


def _are_codes(values: np.ndarray) -> bool:
    """Whether floats are numbers of classes. Only 0 and 1 mean the same as probabilities."""
    return bool((values == values.round()).all() and (values.max() > 1 or values.min() < 0))


def _are_probabilities(values: np.ndarray) -> bool:
    adds_up = values.shape[1] == 1 or np.allclose(values.sum(axis=1), 1, atol=1e-3)
    return bool(adds_up and values.min() >= -1e-6 and values.max() <= 1 + 1e-6)


def _checked_probabilities(n_columns: int, predictions: Any, n_rows: int) -> np.ndarray:
    values = as_scores(predictions, n_rows, n_columns)
    if not _are_probabilities(values):
        raise ValueError(
            "The model's outputs were probabilities for the first rows tried, but not for all. "
            "Pass a function that always gives probabilities."
        )
    return class_columns(values)


def _on_link(link: Any, predictions: Any, n_rows: int) -> np.ndarray:
    values, (function, highest) = as_scores(predictions, n_rows), _LINKS[link]
    if values.min() < 0 or values.max() > highest:
        raise ValueError(
            f"{keyword('link', link)} takes the {link} of the predictions, but they run from "
            f"{values.min():.3g} to {values.max():.3g}. If they are raw scores, pass a function that undoes "
            f"the link, or for logits of classes pass {keyword('task', 'classes')}."
        )
    return function(values)


def _second_class(probabilities: Any, n_rows: int) -> np.ndarray:
    return class_columns(as_scores(probabilities, n_rows, 2))


def _second_classes(outputs: list[Any], n_rows: int) -> np.ndarray:
    if any(np.shape(output)[1] != 2 for output in outputs):
        raise ValueError(_SEVERAL_OUTPUTS)
    return np.hstack([_second_class(output, n_rows) for output in outputs])
