"""The ways in which models get from raw scores to a response, and what their link is."""

from dataclasses import dataclass

import numpy as np

from interplay.models.outputs import scales
from interplay.models.outputs.scales import Affine, Function, Scale


@dataclass(frozen=True, eq=False)
class Head:
    """A model's two scales. `link` is None if it has only one.

    A head that `classifies` has one target per class: two for a single raw score.
    """

    response: Scale
    link: Scale | None = None
    classifies: bool = False
    gives_labels: bool = False  # whether the response only says which class is predicted

    @property
    def n_raw(self) -> int:
        return self.response.affine.matrix.shape[0]

    @property
    def n_targets(self) -> int:
        return self.response.affine.matrix.shape[1]


def _each(n_raw: int, factor: float = 1.0) -> Affine:
    return Affine(factor * np.eye(n_raw))


def _shares(n_raw: int) -> Affine:
    """Every class's share, where a single column is that of the second of two."""
    return Affine([[-1, 1]], [1, 0]) if n_raw == 1 else _each(n_raw)


def _contrasts(n_raw: int, factor: float = 1.0) -> Affine:
    """Each class's score against the other's, or against the mean of more than two."""
    if n_raw == 1:
        return Affine([[-factor, factor]])
    return Affine((np.eye(n_raw) - 1 / n_raw) * factor * (2 if n_raw == 2 else 1))


def _of_class(
    units: str, affine: Affine, before: Function | None = None, after: Function | None = None
) -> Scale:
    return Scale(units, f"{units} of {{target}}", affine, before, after)


def _logits(n_raw: int, factor: float = 1.0, before: Function | None = None) -> Scale:
    return _of_class("log-odds" if n_raw <= 2 else "centred logit", _contrasts(n_raw, factor), before)


def identity(n_raw: int) -> Head:
    return Head(Scale("{prediction}", "{prediction}", _each(n_raw)))


def transformed(n_raw: int, function: Function, link: str = "raw score") -> Head:
    """A regressor that predicts `function` of its raw scores; `link` names the inverse."""
    return Head(
        Scale("{prediction}", "{prediction}", _each(n_raw), before=function),
        Scale(f"{link} of {{prediction}}", f"{link} of {{prediction}}", _each(n_raw)),
    )


def exponential(n_raw: int) -> Head:
    return transformed(n_raw, scales.exp, "log")


def probability(n_raw: int) -> Head:
    """Raw scores are the probabilities of the classes."""
    link = _logits(n_raw, before=scales.logit if n_raw == 1 else scales.floored_log)
    return Head(_of_class("probability", _shares(n_raw)), link, classifies=True)


def label_probabilities(n_raw: int) -> Head:
    """Raw scores are the probabilities of separate yes-or-no outputs."""
    each = _each(n_raw)
    return Head(_of_class("probability", each), _of_class("log-odds", each, after=scales.logit))


def indicator(n_raw: int) -> Head:
    """Raw scores are 1 for the predicted class and 0 for the others."""
    return Head(_of_class("indicator", _shares(n_raw)), classifies=True, gives_labels=True)


def decision(n_raw: int) -> Head:
    """The class is the one with the largest score, and has no probability."""
    chosen = scales.is_positive if n_raw == 1 else scales.is_largest
    return Head(
        _of_class("indicator", _shares(n_raw), before=chosen),
        _of_class("decision score", _contrasts(1) if n_raw == 1 else _each(n_raw)),
        classifies=True,
        gives_labels=True,
    )


def logistic(n_raw: int, factor: float = 1.0) -> Head:
    """Log-odds of the second class if there is one score, and a softmax over more."""
    if n_raw == 1:
        response = _of_class("probability", _contrasts(1, factor), after=scales.sigmoid)
    else:
        response = _of_class("probability", _each(n_raw), before=scales.softmax)
    return Head(response, _logits(n_raw, factor), classifies=True)


def binomial(inverse_link: Function) -> Head:
    """Two classes and a link other than the logit, such as the probit."""
    response = _of_class("probability", _shares(1), before=inverse_link)
    return Head(response, _of_class("linear predictor", _contrasts(1)), classifies=True)


def one_versus_all(n_raw: int, factor: float = 1.0) -> Head:
    """Each class has log-odds of its own, so the probabilities need not add up to 1."""
    own = _each(n_raw, factor)
    link = _logits(n_raw, factor) if n_raw > 2 else _of_class("log-odds", own)
    return Head(_of_class("probability", own, after=scales.sigmoid), link, classifies=True)


def sigmoids(n_raw: int, factor: float = 1.0) -> Head:
    """Log-odds of a predicted share, or of several yes-or-no outputs."""
    own = _each(n_raw, factor)
    if n_raw > 1:
        return Head(_of_class("probability", own, after=scales.sigmoid), _of_class("log-odds", own))
    return Head(
        Scale("{prediction}", "{prediction}", own, after=scales.sigmoid),
        Scale("log-odds", "log-odds of {prediction}", own),
    )


def of_link(link: str | None, n_raw: int) -> Head:
    """The head of a regressor whose raw scores are on this link."""
    return {"log": exponential, "logit": sigmoids}.get(link or "identity", identity)(n_raw)
