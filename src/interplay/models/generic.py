"""Any model or function, known only by what it predicts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.table import Table
from interplay.errors import listing
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.inputs import count_rows, match_columns
from interplay.models.library import Library
from interplay.models.model import Model, feature_importances, no_offset, sample_rows
from interplay.models.origin import innermost
from interplay.models.outputs import heads
from interplay.models.predictions import (
    agree,
    as_scores,
    class_columns,
    log_of_mean,
    precision_of,
    require_classes,
)
from interplay.models.probing import choose_converter, try_on_rows

_SEVERAL_OUTPUTS = (
    "The model classifies several outputs, not all of them in two classes. Explain one output at a time, "
    "by passing a function such as `lambda X: model.predict_proba(X)[0]`."
)


class GenericModel(Model):
    """Calls the model on a few rows to learn what it returns, and then only ever calls it.

    `library` is that of the innermost estimator, and knows its link.
    """

    def __init__(self, estimator: Any, table: Table, unreadable: str, library: Library) -> None:
        self._method = _prediction_method(estimator)
        names = _first_attribute(estimator, "feature_names_in_", "feature_names_")
        width = getattr(estimator, "n_features_in_", None)
        match = match_columns(table, names, width, underscores=library.replaces_spaces)
        super().__init__(estimator, match)
        self._unreadable, self._library, self._innermost = unreadable, library, innermost(estimator)
        self._convert: Callable[[Any, int], Any] | None = None

        sample = table.take(sample_rows(table)).select(self.columns)
        self._to_inputs = choose_converter(sample, match, width, self._function(self._method))
        self._describe(sample)

    def read_trees(self, table: Table) -> Ensemble:
        raise UnreadableModel(self._unreadable)

    def own_importances(self) -> dict[str, np.ndarray]:
        return feature_importances(self.estimator, len(self.columns))

    def _raw_offset(self, offset: np.ndarray) -> np.ndarray:
        if self._method is None:
            raise no_offset("it is only a function of X, whose link is unknown")
        return super()._raw_offset(offset)

    def _predict(self, native: Any) -> Any:
        n_rows = count_rows(native)
        predictions = self._call(self._method, native)
        return predictions if self._convert is None else self._convert(predictions, n_rows)

    def _call(self, method: str | None, native: Any) -> Any:
        return self._function(method)(self._to_inputs(native))

    def _function(self, method: str | None) -> Callable[[Any], Any]:
        return self.estimator if method is None else getattr(self.estimator, method)

    def _try(self, method: str | None, sample: Table) -> Any:
        return try_on_rows(self.estimator, partial(self._call, method), sample)

    def _describe(self, sample: Table) -> None:
        predictions = self._try(self._method, sample)
        classes = None if self._method is None else getattr(self.estimator, "classes_", None)
        if classes is not None and not len(classes):  # as in CatBoost's regressors
            classes = None
        if classes is not None:
            require_classes(classes)
        if self._method == "predict_proba":
            self._describe_probabilities(predictions, classes, sample)
        elif classes is not None and np.ndim(classes[0]) == 0 and np.size(predictions) == len(sample):
            self._describe_labels(classes)
        else:
            self._describe_numbers(predictions, len(sample))
        has_scores = hasattr(self.estimator, "decision_function")
        if self.is_classifier and has_scores and self._library.has_linear_scores(self._innermost):
            self._prefer_scores(sample)

    def _describe_numbers(self, predictions: Any, n_rows: int) -> None:
        n_outputs = as_scores(predictions, n_rows).shape[1]
        self.precision = precision_of(predictions)
        self.adds_up_on_link = self._library.has_log_link(self._innermost)
        if self.adds_up_on_link:
            self._convert = _logarithms
        head = heads.exponential(n_outputs) if self.adds_up_on_link else heads.identity(n_outputs)
        self._set_head(head, _frame_columns(predictions))

    def _describe_labels(self, classes: Any) -> None:
        self._set_head(heads.indicator(1 if len(classes) == 2 else len(classes)), classes)
        self._convert = self._indicators

    def _describe_probabilities(self, predictions: Any, classes: Any, sample: Table) -> None:
        self.adds_up_on_link = self._library.has_logit_link(self._innermost)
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
        codes = NumpyColumn("prediction", labels).codes_in(self.targets)
        if (codes < 0).any():
            raise ValueError(
                f"The model predicted {listing(labels[codes < 0][:1].tolist())}, which is not among "
                f"its classes_ ({listing(self.targets)}). To explain numbers, pass model.predict itself."
            )
        return class_columns(codes[:, None] == np.arange(len(self.targets)))


def _prediction_method(estimator: Any) -> str | None:
    """The method to call, or None to call the object itself."""
    for method in ("predict_proba", "predict"):
        if callable(getattr(estimator, method, None)):
            return method
    if callable(estimator):
        return None
    raise TypeError(
        f"model is a {type(estimator).__name__}, which has no predict or predict_proba and cannot be called. "
        "Pass a fitted model, or a function from a table to predictions, and then X."
    )


def _first_attribute(estimator: Any, *names: str) -> Any:
    return next((found for name in names if (found := getattr(estimator, name, None)) is not None), None)


def _frame_columns(predictions: Any) -> list[Any] | None:
    if nw.dependencies.is_pandas_dataframe(predictions):
        return list(predictions.columns) if predictions.columns.is_unique else None
    frame = nw.from_native(predictions, pass_through=True)
    return frame.columns if isinstance(frame, nw.DataFrame) else None


def _logarithms(predictions: Any, n_rows: int) -> np.ndarray:
    return log_of_mean(as_scores(predictions, n_rows))


def _second_class(probabilities: Any, n_rows: int) -> np.ndarray:
    return class_columns(as_scores(probabilities, n_rows, 2))


def _second_classes(outputs: list[Any], n_rows: int) -> np.ndarray:
    if any(np.shape(output)[1] != 2 for output in outputs):
        raise ValueError(_SEVERAL_OUTPUTS)
    return np.hstack([_second_class(output, n_rows) for output in outputs])
