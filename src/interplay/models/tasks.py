"""What a model predicts. Its library says so, or the user does, and nothing is assumed where neither has."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from interplay.errors import check_choice, keyword, listing
from interplay.models.predictions import plain_labels

TaskName = Literal[
    "regression", "count", "classes", "quantiles", "survival", "ranking", "anomaly", "clusters"
]
LinkName = Literal["identity", "log", "logit"]

# What a model of these tasks predicts, unless its library has a more exact name.
_QUANTITIES = {"survival": "risk score", "ranking": "ranking score", "anomaly": "anomaly score"}


@dataclass(frozen=True)
class Task:
    """What a model's predictions mean.

    Attributes
    ----------
    name : None if the predictions are known to be no plain estimate of y, but not what they are.
    link : the scale on which the model adds up: a `LinkName`, "other" if only its adapter can say, None if unknown.
    classes : labels for the classes or clusters, in the model's order.
    quantiles : the level of each output, or of all.
    quantity : what is predicted, where that is not the response itself, such as "hazard ratio".
    rises_with_risk : whether a larger prediction means an earlier event, or a likelier anomaly.
    predicts_link : whether `predict` gives raw scores, and leaves undoing the link to its caller.
    is_presumed : whether it is a regression only because the model could not have recorded anything else.
    method : the method that gives the predictions, if it is neither `predict_proba` nor `predict`.
    """

    name: TaskName | None = None
    link: str | None = None
    classes: tuple[Any, ...] | None = None
    quantiles: tuple[float, ...] = ()
    quantity: str | None = None
    rises_with_risk: bool = True
    predicts_link: bool = False
    is_presumed: bool = False
    method: str | None = None

    def __post_init__(self) -> None:
        if self.quantity is None and self.name in _QUANTITIES:
            object.__setattr__(self, "quantity", _QUANTITIES[self.name])

    @classmethod
    def stated(cls, task: Any = None, link: Any = None, classes: Any = None, quantiles: Any = None) -> "Task":
        """Check what a user says of a model. Classes or quantiles alone imply their task."""
        if task is not None:
            check_choice("task", task, get_args(TaskName))
        if link is not None:
            check_choice("link", link, get_args(LinkName))
        if classes is not None:
            task = task or "classes"
            if np.ndim(classes) != 1 or len(set(classes)) != len(classes) or len(classes) < 2:
                raise ValueError(
                    f"{keyword('classes')} must list two or more different labels, not {classes!r}."
                )
            if task not in ("classes", "clusters"):
                raise ValueError(
                    f"{keyword('task', task)} has no classes. Leave out {keyword('classes')}, "
                    f"or pass {keyword('task', 'classes')}."
                )
        levels = np.ravel([] if quantiles is None else quantiles)
        if quantiles is not None or task == "quantiles":
            is_numeric = levels.dtype.kind == "f" and len(set(levels)) == len(levels) > 0
            if task not in (None, "quantiles") or not (is_numeric and ((levels > 0) & (levels < 1)).all()):
                raise ValueError(
                    f"{keyword('task', 'quantiles')} goes with {keyword('quantiles')}, which gives each output's "
                    f"level between 0 and 1, such as {keyword('quantiles', [0.1, 0.9])}."
                )
            task = "quantiles"
        return cls(task, link, None if classes is None else plain_labels(classes), tuple(levels.tolist()))

    @property
    def is_categorical(self) -> bool:
        return self.name in ("classes", "clusters")

    @property
    def is_supervised(self) -> bool:
        """Whether such a model is fitted to a response."""
        return self.name not in ("anomaly", "clusters")

    @property
    def estimates_y(self) -> bool:
        """Whether predictions are in the units of y, or probabilities of its classes."""
        return self.name in ("regression", "count", "classes", "quantiles")

    def amended(self, stated: "Task") -> "Task":
        """This task, known from the model, with what the user says of it. A contradiction is an error."""
        is_open = self.name in (None, "regression", "count")
        if stated.name not in (None, self.name) and not is_open:
            raise ValueError(
                f"The stated task is {stated.name!r}, but the model's own is {self.name!r}. "
                f"Leave out {keyword('task')}."
            )
        if stated.link is not None and self.link not in (None, "identity", stated.link):
            raise ValueError(
                f"The stated link is {stated.link!r}, but the model has a link of its own. "
                f"Leave out {keyword('link')}."
            )
        if stated.quantiles and self.quantiles and stated.quantiles != self.quantiles:
            raise ValueError(
                f"The model's own quantiles are {listing(self.quantiles)}. Leave out {keyword('quantiles')}."
            )
        name = stated.name or self.name or ("regression" if stated.link else None)
        return replace(
            self,
            name=name,
            link=stated.link or self.link,
            classes=self.classes or stated.classes,
            quantiles=self.quantiles or stated.quantiles,
            is_presumed=self.is_presumed and stated.name is None and stated.link is None,
            quantity=self.quantity if name == self.name else None,
        )

    def require_estimates(self, purpose: str, cure: str = "") -> None:
        """Refuse to compare predictions with y where they are in other terms."""
        if self.name is None:
            raise ValueError(
                f"{purpose} compares predictions with the response, but what this model predicts cannot be read "
                f"from it. Tell {keyword('the Explainer')} with {keyword('task')} and, if it predicts raw scores, "
                f"with {keyword('link')}: for log-odds, {keyword('task', 'classes')} and {keyword('link', 'logit')}."
            )
        if not self.estimates_y:
            raise ValueError(
                f"{purpose} compares predictions with the response, but this model's task is {self.name!r}, "
                f"so it does not estimate {keyword('y')}. {cure}".strip()
            )

    def require_link(self, purpose: str) -> None:
        if self.link is None:
            raise ValueError(
                f"{purpose} needs the model's link, which cannot be read from it. Tell {keyword('the Explainer')} "
                f"with {keyword('link', 'identity')}, 'log' or 'logit'."
            )


HAZARD_RATIO = Task("survival", "log", quantity="hazard ratio")
LOG_HAZARD_RATIO = Task("survival", "identity", quantity="log hazard ratio")
SURVIVAL_TIME = Task("survival", "log", quantity="survival time", rises_with_risk=False)
