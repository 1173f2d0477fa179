"""What XGBoost, LightGBM and CatBoost have in common."""

from abc import abstractmethod
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.errors import keyword
from interplay.models.ensemble import Encoder, Ensemble, Levels, UnreadableModel
from interplay.models.inputs import Converter, refuse_dates
from interplay.models.levels import FittedLevels
from interplay.models.model import Model, TreeKind, no_offset, sample_rows
from interplay.models.outputs import heads
from interplay.models.outputs.heads import Head
from interplay.models.predictions import agree, as_scores, class_columns
from interplay.models.tasks import Task


class BoosterModel(Model):
    """Gives the margins as raw scores, provided that the objective's head turns them into the predictions."""

    adds_up_on_link = True
    tree_kind: TreeKind | None = "boosted"
    _to_inputs: Converter
    _unreadable: str | None = None

    @abstractmethod
    def _margins(self, inputs: Any) -> np.ndarray: ...

    @abstractmethod
    def _responses(self, inputs: Any) -> np.ndarray:
        """The library's own predictions: for classes their probabilities, of two the second's alone."""

    @abstractmethod
    def _head(self, n_raw: int, inputs: Any) -> Head:
        """The head that the objective implies; the identity for any other."""

    @abstractmethod
    def _read(self, table: Table) -> Ensemble: ...

    def _predict(self, native: Any) -> np.ndarray:
        inputs = self._to_inputs(native)
        return self._margins(inputs) if self._unreadable is None else self._responses(inputs)

    def read_trees(self, table: Table) -> Ensemble:
        if self._unreadable is not None:
            raise UnreadableModel(self._unreadable)
        return self._read(table)

    def _raw_offset(self, offset: np.ndarray) -> np.ndarray:
        if self._unreadable is not None:
            raise no_offset(self._unreadable)
        return offset

    def _settle_head(self, table: Table, objective: str, classes: Any) -> None:
        """Take the objective's head if it gives the model's predictions, or else use those as they are."""
        sample = table.take(sample_rows(table))
        refuse_dates(sample)
        inputs = self._to_inputs(sample.native)
        margins, responses = (
            as_scores(call(inputs), len(sample)) for call in (self._margins, self._responses)
        )
        head = self._head(margins.shape[1], inputs)
        ours = head.response(margins)
        if not agree(class_columns(ours) if responses.shape[1] == 1 else ours, responses, self.precision):
            self._unreadable = (
                f"the predictions of objective {objective!r} are no known function of its trees"
            )
            head = (heads.identity if classes is None else heads.probability)(responses.shape[1])
        elif head.link is None and not head.classifies and not self.task.predicts_link:
            # The library leaves its raw scores as they are, but a custom objective may have put them on a link.
            classifies = self.task.name == "classes" and self.task.link == "logit"
            head = heads.logistic(head.n_raw) if classifies else heads.of_link(self.task.link, head.n_raw)
            if self.task.is_categorical and not classifies:
                raise ValueError(
                    f"The booster predicts raw scores. If they are log-odds, pass {keyword('link', 'logit')}."
                )
        self._set_head(head, classes if head.classifies else None)

    def _take_levels(self, table: Table, encoders: list[Encoder]) -> None:
        levels = {
            name: FittedLevels.of(encoder.levels, unseen_is_missing=True)
            for name, encoder in zip(table.names, encoders, strict=True)
            if isinstance(encoder, Levels)
        }
        self._set_levels(levels, table)


def task_of_objective(objective: Any, n_classes: int = 0) -> Task:
    """Find what a custom objective makes a booster predict, from the response at which its gradient vanishes."""
    if n_classes:
        scores = np.array([0.7]) if n_classes == 2 else np.linspace(-1.0, 1.0, n_classes)
        each_class = np.tile(scores, (n_classes, 1)) if n_classes > 2 else np.repeat(scores, 2)
        gradient = _gradient(objective, np.arange(float(n_classes)), each_class)
        chances = heads.logistic(len(scores)).response(scores)
        if gradient is not None and np.abs(chances @ gradient).max() < 1e-6 * np.abs(gradient).max():
            return Task("classes", "logit")
        return Task(quantity="raw score")
    scores = np.linspace(-1.5, 2.0, 8)
    for link in ("identity", "log", "logit"):
        means = (heads.of_link(link, 1).response(scores[:, None] + shift)[:, 0] for shift in (0.0, 0.5))
        here, elsewhere = (_gradient(objective, y, scores) for y in means)
        if here is not None and elsewhere is not None and np.abs(here).max() < 1e-6 * np.abs(elsewhere).min():
            return Task("regression", link)
    return Task(quantity="raw score")


def _gradient(objective: Any, y: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
    """None if the objective cannot take made-up rows."""
    try:
        return np.reshape(objective(y, scores.copy())[0], scores.shape)
    except Exception:
        return None
