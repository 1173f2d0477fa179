"""The task of a scikit-learn estimator, and of any other model by what it says of itself."""

from typing import Any

from interplay.models.origin import comes_from, overridden_method
from interplay.models.tasks import Task

_BOOSTERS = ("BaseGradientBoosting", "BaseHistGradientBoosting")
# Where glum, interpret and pyGAM keep their link and their distribution.
_LINK_ATTRIBUTES = ("link_", "link_instance", "link")
_LOSS_ATTRIBUTES = ("loss", "criterion", "family", "distribution", "objective")
_LINKS = {"identity": "identity", "log": "log", "logit": "logit", "mlogit": "logit"}


def task_of(estimator: Any) -> Task:
    """A plain function, or a model that says nothing of itself, is a regression whose link is unknown."""
    if comes_from(estimator, "sklearn", "ClusterMixin", "BaseMixture"):
        return Task("clusters", classes=_clusters(estimator))
    if comes_from(estimator, "sklearn", "OutlierMixin"):
        quantity = "anomaly score (lower is more anomalous)"
        return Task("anomaly", quantity=quantity, rises_with_risk=False, method="decision_function")
    if comes_from(estimator, "pyod"):
        return Task("anomaly", method="decision_function")
    is_own = comes_from(estimator, "sklearn") and overridden_method(estimator, "sklearn") is None
    if comes_from(estimator, "sklearn", "ClassifierMixin"):
        adds_up = comes_from(estimator, "sklearn", *_BOOSTERS, "LinearClassifierMixin", "MLPClassifier")
        return Task("classes", "logit" if adds_up else None if is_own else _declared_link(estimator))
    loss = " ".join(_name(getattr(estimator, attribute, None)) for attribute in _LOSS_ATTRIBUTES)
    link = _own_link(estimator, loss) if is_own else _declared_link(estimator)
    if is_own and ("quantile" in loss or comes_from(estimator, "sklearn", "QuantileRegressor")):
        level = getattr(estimator, "quantile", None) or getattr(estimator, "alpha", None)
        return Task("quantiles", link, quantiles=(float(level),)) if level else Task()
    counts = (
        "poisson" in loss
        or "negativebinomial" in loss
        or comes_from(estimator, "sklearn", "PoissonRegressor")
    )
    is_silent = not (counts or link or comes_from(estimator, "sklearn")) and hasattr(estimator, "predict")
    return Task("count" if counts else "regression", link, is_presumed=is_silent)


def _own_link(estimator: Any, loss: str) -> str | None:
    if comes_from(estimator, "sklearn", "PoissonRegressor", "GammaRegressor"):
        return "log"
    if comes_from(estimator, "sklearn", "TweedieRegressor"):
        is_logged = estimator.link == "log" or (estimator.link == "auto" and estimator.power > 0)
        return "log" if is_logged else "identity"
    if comes_from(estimator, "sklearn", *_BOOSTERS, "MLPRegressor"):
        if not isinstance(getattr(estimator, "loss", ""), str):  # a loss object brings its own
            return _declared_link(estimator.loss)
        return "log" if "poisson" in loss or "gamma" in loss else "identity"
    return None if comes_from(estimator, "sklearn", "TransformedTargetRegressor") else "identity"


def _declared_link(estimator: Any) -> str | None:
    names = (
        _name(getattr(estimator, attribute, None)).removesuffix("link") for attribute in _LINK_ATTRIBUTES
    )
    return next((_LINKS[name] for name in names if name in _LINKS), None)


def _name(setting: Any) -> str:
    """A setting that is given as text or as an object, in lower case and without punctuation."""
    text = setting if isinstance(setting, str) else type(setting).__name__
    return "".join(filter(str.isalpha, text.lower()))


def _clusters(estimator: Any) -> tuple[int, ...] | None:
    """The labels that `predict` can give, where the model lists them."""
    centres = getattr(estimator, "cluster_centers_", None)
    if centres is not None and len(centres):
        return tuple(range(len(centres)))
    labels = getattr(estimator, "subcluster_labels_", None)
    return None if labels is None else tuple(sorted(set(labels.tolist())))
