"""The model libraries, and the choice of an adapter among them."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from interplay.data.table import Table
from interplay.models.ensemble import failure_reason
from interplay.models.generic import GenericModel
from interplay.models.inputs import InputMismatch
from interplay.models.libraries import (
    catboost,
    lifelines,
    lightgbm,
    sklearn,
    sksurv,
    statsmodels,
    torch,
    xgboost,
)
from interplay.models.library import Library
from interplay.models.model import Model
from interplay.models.origin import (
    comes_from,
    innermost,
    is_pipeline,
    members_of,
    overridden_method,
    predictor_behind,
    unwrapped,
)
from interplay.models.pipelines.model import CalledPipeline, TreePipeline, split_pipeline
from interplay.models.predictions import plain_labels
from interplay.models.tasks import Task

LIBRARIES = (
    statsmodels.LIBRARY,
    torch.LIBRARY,
    xgboost.LIBRARY,
    lightgbm.LIBRARY,
    catboost.LIBRARY,
    lifelines.LIBRARY,
    sksurv.LIBRARY,
    sklearn.LIBRARY,  # last, because other libraries' estimators inherit from its classes
)


def adapt(estimator: Any, table: Table, stated: Task | None = None) -> Model:
    """Bind a fitted model, or a function from a table to predictions, to the columns of `table`.

    `stated` is what the user says of its task.
    """
    if isinstance(estimator, Model):  # already bound, by a caller that has named its classes
        return estimator
    if isinstance(estimator, type):
        raise TypeError(
            f"model is the class {estimator.__name__}, not a fitted model. "
            f"Pass {estimator.__name__}(...).fit(X, y)."
        )
    own, stated = task_of(estimator), stated or Task()
    model = _adapted(unwrapped(estimator), table, own, own.amended(stated))
    model.given = estimator
    if stated.classes is not None:
        model.name_classes(stated.classes)
    return model


def task_of(estimator: Any) -> Task:
    """What a model says of its own predictions, or else what the models within it say."""
    estimator = innermost(estimator)
    library = _library_of(estimator)
    try:
        task = library.task_of(estimator)
        if (behind := predictor_behind(estimator)) is not None:
            return _task_handed_on(estimator, task, behind)
    except Exception:  # it can still be called, and one that is not fitted then says so
        return Task()
    members = [member for member in members_of(estimator) if hasattr(member, "predict")]
    if task.name != "regression" or library.accepts(estimator) or not members:
        return task
    tasks = {task_of(member) for member in members}
    link = task.link if {one.link for one in tasks} == {"identity"} else None
    if (final := getattr(estimator, "final_estimator_", None)) is not None:  # it has the last word in a stack
        tasks = {task_of(final)}
        link = link if task_of(final).link == "identity" else None
    if any(one.predicts_link or one.is_categorical for one in tasks):
        return Task()
    if len(shared := {replace(one, link=link) for one in tasks}) == 1:
        return shared.pop()
    return Task("regression", link) if all(one.estimates_y for one in tasks) else Task()


def _task_handed_on(wrapper: Any, own: Task, behind: Any) -> Task:
    """The task of a wrapper that calls the `predict` of the model `behind` it."""
    task = task_of(behind)
    if task.name == "clusters":
        return task
    if task.name == "classes" and comes_from(wrapper, "mlflow") and hasattr(behind, "classes_"):
        return Task("classes", classes=plain_labels(behind.classes_))
    if task.name == "anomaly" and comes_from(wrapper, "mlflow") and not task.rises_with_risk:
        return Task("classes", classes=(1, -1))  # it gives only the verdict, in which -1 marks an anomaly
    if task.name in ("count", "quantiles", "survival", "ranking") and task.method is None:
        return replace(task, link=None) if task.link == "other" else task
    return own


def _adapted(estimator: Any, table: Table, own: Task, task: Task) -> Model:
    steps, final = split_pipeline(estimator) if is_pipeline(estimator) else ([], estimator)
    library = _library_of(innermost(final))
    if not steps and not library.has_trees and library.accepts(final):
        return library.adapter(final, table, task)
    reason = _why_unreadable(final, library)
    # Only a booster's raw scores can take another link than its library gives them.
    is_restated = (task.link, task.is_categorical) != (own.link, own.is_categorical)
    if reason is None and is_restated and library is sklearn.LIBRARY:
        reason = "its trees do not add up on the link that was stated"

    def called(reason: str) -> Model:
        if steps:
            return CalledPipeline(estimator, table, task, reason)
        return GenericModel(final, table, task, reason)

    if reason is not None:
        return called(reason)
    try:
        return (
            TreePipeline(estimator, table, task, library.adapter)
            if steps
            else library.adapter(final, table, task)
        )
    except Exception as error:
        # Behind steps, a mismatch may be between them and the final model, which the pipeline itself can judge.
        if steps or not isinstance(error, InputMismatch):
            with suppress(Exception):
                return called(failure_reason("reading the model", error))
        raise


def _library_of(estimator: Any) -> Library:
    """The library that an estimator comes from. Any other is expected to follow scikit-learn's conventions."""
    return next((library for library in LIBRARIES if comes_from(estimator, library.package)), sklearn.LIBRARY)


def _why_unreadable(estimator: Any, library: Library) -> str | None:
    name = type(estimator).__name__
    if not (library.has_trees and library.accepts(estimator)):
        return f"there is no tree reader for a {name}"
    if method := overridden_method(estimator, library.package):
        return f"{name} has its own {method}, which its trees may not describe"
    return None
