"""The model libraries, and the choice of an adapter among them."""

from contextlib import suppress
from typing import Any

from interplay.data.table import Table
from interplay.models.ensemble import failure_reason
from interplay.models.generic import GenericModel
from interplay.models.inputs import InputMismatch
from interplay.models.libraries import catboost, lightgbm, sklearn, statsmodels, torch, xgboost
from interplay.models.library import Library
from interplay.models.model import Model
from interplay.models.origin import comes_from, innermost, is_pipeline, overridden_method, unwrapped
from interplay.models.pipelines.model import CalledPipeline, TreePipeline, split_pipeline

LIBRARIES = (
    statsmodels.LIBRARY,
    torch.LIBRARY,
    xgboost.LIBRARY,
    lightgbm.LIBRARY,
    catboost.LIBRARY,
    sklearn.LIBRARY,  # last, because other libraries' estimators inherit from its classes
)


def adapt(estimator: Any, table: Table) -> Model:
    """Bind a fitted model, or a function from a table to predictions, to the columns of `table`."""
    if isinstance(estimator, Model):  # already bound, by a caller that has named its classes
        return estimator
    if isinstance(estimator, type):
        raise TypeError(
            f"model is the class {estimator.__name__}, not a fitted model. "
            f"Pass {estimator.__name__}(...).fit(X, y)."
        )
    estimator = unwrapped(estimator)
    steps, final = split_pipeline(estimator) if is_pipeline(estimator) else ([], estimator)
    library = _library_of(innermost(final))
    if not steps and not library.has_trees and library.accepts(final):
        return library.adapter(final, table)
    reason = _why_unreadable(final, library)

    def called(reason: str) -> Model:
        if steps:
            return CalledPipeline(estimator, table, reason, library)
        return GenericModel(final, table, reason, library)

    if reason is not None:
        return called(reason)
    try:
        return TreePipeline(estimator, table, library.adapter) if steps else library.adapter(final, table)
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
