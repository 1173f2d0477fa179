"""Choose among a constant, an additive and a full model: the simplest that held-out rows do not reject."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import stdtr

from interplay.cli.own_model.boosters import booster
from interplay.cli.own_model.sample import LearningRows, shuffled_folds
from interplay.methods.losses.named import LOSSES

Form = Literal["constant", "additive", "full"]

N_FOLDS = 3
_ENOUGH_HELD_OUT = 20_000
_FIRST_ROUNDS, _PATIENT_ROUNDS, _MOST_ADDITIVE_ROUNDS, _MOST_JOINT_ROUNDS = 5, 20, 1280, 320
# Folds share their training rows, so these levels are not error rates. docs/guarantees.md has those.
_LEVEL_OF_EFFECTS, _LEVEL_OF_INTERACTIONS, _LEVEL_OF_LARGE_INTERACTIONS = 0.002, 0.005, 0.04
_LEVEL_OF_LINK = 0.15
_SHORT_STEP = 0.1
_PLAIN_GAIN = 0.4  # of the constant's loss. It stands in for the test, which a few dozen rows cannot pass.
# Gains as shares of what a model explains. Steps only approximate a curve, and a sharp boundary between classes
# worse, so enough rows would reject any additive model for that alone.
_NEGLIGIBLE_GAIN = 0.002
_LEAST_INTERACTION, _LEAST_INTERACTION_OF_CLASSES, _LARGE_INTERACTION = 0.005, 0.01, 0.05


@dataclass(frozen=True)
class Choice:
    """The form that was kept, its settings, and each form's loss on the rows that chose between them."""

    form: Form
    loss: str
    additive_rounds: int
    joint_rounds: int
    losses: dict[Form, float]

    def estimator(self) -> Any:
        return booster(self.loss, self.additive_rounds, self.joint_rounds)


def choose(sample: LearningRows, seed: int, loss: str | None = None) -> Choice:
    """Cross-validate the three forms. Unless `loss` is given, it is chosen too, and with it the link."""
    folds = _InnerFolds(sample, seed)
    additive = _additive(folds, [loss] if loss else _suitable_losses(folds))
    constant = _FittedSetting.constant(folds, additive.loss)
    full = _best_of_doublings(additive, constant, "joint_rounds", _MOST_JOINT_ROUNDS)
    losses: dict[Form, float] = {"constant": constant.mean, "additive": additive.mean, "full": full.mean}
    rounds = full.models[0].additive_rounds, full.models[0].joint_rounds

    if _rejects_additive(full, additive, constant) and _rejects_constant(full, constant):
        return Choice("full", additive.loss, *rounds, losses)
    if _rejects_constant(additive, constant):
        return Choice("additive", additive.loss, rounds[0], 0, losses)
    return Choice("constant", additive.loss, 0, 0, losses)


def predictions_of(model: Any, sample: LearningRows) -> np.ndarray:
    """(rows, classes or 1)"""
    return model.predict_proba(sample.X) if sample.classifies else model.predict(sample.X)[:, None]


def constant_of(sample: LearningRows, n_rows: int) -> np.ndarray:
    """What the best constant for a sample predicts for other rows."""
    columns = as_columns(sample.y, np.unique(sample.y) if sample.classifies else None)
    return np.tile(np.average(columns, axis=0, weights=sample.weights), (n_rows, 1))


def as_columns(y: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    return (y[:, None] if classes is None else y[:, None] == classes).astype(float)


def row_losses(loss: str, actual: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    per_row: Any = LOSSES["mse" if loss == "squared_error" else loss].per_row
    return per_row(actual, predictions)[:, 0]


class _InnerFolds:
    """Training samples, and the rows that they hold out, one fold after another."""

    def __init__(self, sample: LearningRows, seed: int) -> None:
        if sample.weights is not None:
            sample = sample.take(np.flatnonzero(sample.weights))
        self.sample = sample
        y, labels = sample.y, sample.y if sample.classifies else None
        self.train: list[LearningRows] = []
        held_out: list[np.ndarray] = []
        for train, others in shuffled_folds(len(y), N_FOLDS, labels, sample.groups, seed):
            if sample.classifies:  # a class that is not learned cannot be scored
                is_new = ~np.isin(y[others], np.unique(y[train]))
                train, others = np.concatenate([train, others[is_new]]), others[~is_new]
            if len(others) and sum(map(len, held_out)) < _ENOUGH_HELD_OUT:
                self.train.append(sample.take(train))
                held_out.append(others)
        if not held_out:
            raise ValueError("Each class lies in one group, so none can be held out. Choose other --groups.")
        self.held_out = [sample.take(rows) for rows in held_out]
        rows = np.concatenate(held_out)
        self.actual = as_columns(y[rows], np.unique(y) if sample.classifies else None)
        self.weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
        self._units = np.unique(rows if sample.groups is None else sample.groups[rows], return_inverse=True)[
            1
        ]

    def p_value(self, gains: np.ndarray) -> float:
        """Of a t test that the rows' weighted mean gain is positive. A group counts as one observation."""
        mean = np.average(gains, weights=self.weights)
        deviations = np.bincount(self._units, self.weights * (gains - mean)) / self.weights.sum()
        n_units = len(deviations)
        if mean <= 0 or n_units < 2:
            return 1.0
        error = np.sqrt(np.sum(deviations**2) * n_units / (n_units - 1))
        return float(stdtr(n_units - 1, -mean / error)) if error else 0.0


@dataclass(frozen=True, eq=False)
class _FittedSetting:
    """One setting of the booster, fitted on each fold, and its predictions for the held-out rows."""

    folds: _InnerFolds
    loss: str
    models: list[Any]
    predictions: np.ndarray

    @classmethod
    def constant(cls, folds: _InnerFolds, loss: str) -> "_FittedSetting":
        means = [
            constant_of(one, len(other.y)) for one, other in zip(folds.train, folds.held_out, strict=True)
        ]
        return cls(folds, loss, [booster(loss) for _ in means], np.concatenate(means))

    def continued(self, stage: str, n_rounds: int) -> "_FittedSetting":
        models, predictions = deepcopy(self.models), []
        for model, train, held_out in zip(models, self.folds.train, self.folds.held_out, strict=True):
            train.fit(model.set_params(**{stage: n_rounds}))
            predictions.append(predictions_of(model, held_out))
        return replace(self, models=models, predictions=np.concatenate(predictions))

    @cached_property
    def losses(self) -> np.ndarray:
        return row_losses(self.loss, self.folds.actual, self.predictions)

    @property
    def mean(self) -> float:
        return float(np.average(self.losses, weights=self.folds.weights))


def _best_of_doublings(
    start: _FittedSetting, constant: _FittedSetting, stage: str, most_rounds: int
) -> _FittedSetting:
    """Double a stage's rounds for as long as that helps."""
    best = latest = start.continued(stage, n_rounds := _FIRST_ROUNDS)
    while (n_rounds := 2 * n_rounds) <= most_rounds:
        latest = latest.continued(stage, n_rounds)
        before, best = best, min(best, latest, key=lambda trial: trial.mean)
        # A few greedy trees can all miss a pair that earlier ones found.
        if not _is_material(start if n_rounds < _PATIENT_ROUNDS else before, best, constant):
            break
    return best


def _is_material(
    simpler: _FittedSetting, richer: _FittedSetting, constant: _FittedSetting, least: float = _NEGLIGIBLE_GAIN
) -> bool:
    return simpler.mean - richer.mean > least * max(constant.mean - richer.mean, 0)


def _suitable_losses(folds: _InnerFolds) -> list[str]:
    """The losses that y allows, the usual one first. Poisson and gamma deviance bring a log link."""
    y = folds.sample.y
    if folds.sample.classifies:
        return ["log_loss"]
    if y.min() < 0 or not all(train.y.any() for train in folds.train):
        return ["squared_error"]
    if y.min() > 0:
        return ["squared_error", "gamma"]
    return ["squared_error", "poisson"] if (y % 1).any() else ["poisson", "squared_error"]


def _additive(folds: _InnerFolds, losses: list[str]) -> _FittedSetting:
    """The additive model on the better link: on the other, the same effects would seem to interact."""
    constants = (_FittedSetting.constant(folds, loss) for loss in losses)
    trials = [_best_of_doublings(one, one, "additive_rounds", _MOST_ADDITIVE_ROUNDS) for one in constants]
    if len(trials) == 1:
        return trials[0]
    # One loss must judge both, and this one lies between their own. It needs positive predictions.
    floor = max(folds.sample.y.min(), folds.sample.y.mean() / 100)
    usual, other = (row_losses("poisson", folds.actual, np.maximum(one.predictions, floor)) for one in trials)
    return trials[1] if folds.p_value(usual - other) < _LEVEL_OF_LINK else trials[0]


def _rejects_additive(full: _FittedSetting, additive: _FittedSetting, constant: _FittedSetting) -> bool:
    """Whether interactions lower the loss. A small gain needs more evidence, as finer steps alone can give it."""
    p_value = full.folds.p_value(additive.losses - full.losses)
    if _is_material(additive, full, constant, _LARGE_INTERACTION):
        return p_value < _LEVEL_OF_LARGE_INTERACTIONS
    least = _LEAST_INTERACTION_OF_CLASSES if full.folds.sample.classifies else _LEAST_INTERACTION
    return _is_material(additive, full, constant, least) and p_value < _LEVEL_OF_INTERACTIONS


def _rejects_constant(trial: _FittedSetting, constant: _FittedSetting) -> bool:
    """Whether a short step towards the trial's predictions helps.

    The whole step would also bring all their noise, which hides a weak effect.
    """
    if trial.mean < (1 - _PLAIN_GAIN) * constant.mean:
        return True
    step = _SHORT_STEP * (trial.predictions - constant.predictions)
    nearby = replace(constant, predictions=constant.predictions + step)
    return constant.folds.p_value(constant.losses - nearby.losses) < _LEVEL_OF_EFFECTS
