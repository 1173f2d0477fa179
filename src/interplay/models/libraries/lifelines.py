"""lifelines' regression models."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.inputs import converter_by_name, match_columns
from interplay.models.library import Library
from interplay.models.model import Model, sample_rows
from interplay.models.origin import comes_from, not_fitted
from interplay.models.outputs import heads
from interplay.models.probing import try_on_rows
from interplay.models.tasks import HAZARD_RATIO, SURVIVAL_TIME, Task


class LifelinesModel(Model):
    """Explains a Cox model's hazard ratio, an accelerated failure time model's median, and else the mean time."""

    def __init__(self, estimator: Any, table: Table, task: Task) -> None:
        if getattr(estimator, "regressors", None) is None:
            raise not_fitted(estimator)
        names = _covariates(estimator, table)
        super().__init__(estimator, match_columns(table, names, None), task)
        sample = table.take(sample_rows(table)).select(self.columns)
        self._renamed = converter_by_name(sample, names)
        self.adds_up_on_link = task.link == "log"
        self._set_head(heads.of_link(task.link, 1))
        try_on_rows(estimator, self.raw, sample)

    def read_trees(self, table: Table) -> Ensemble:
        raise UnreadableModel(f"there is no tree reader for a {type(self.estimator).__name__}")

    def _predict(self, native: Any) -> Any:
        frame = nw.from_native(self._renamed(native), eager_only=True).to_pandas().reset_index(drop=True)
        # With strata, rows come back grouped by stratum.
        predictions = getattr(self.estimator, self.task.method or "")(frame).sort_index()
        return np.log(predictions) if self.adds_up_on_link else predictions


def _covariates(estimator: Any, table: Table) -> tuple[str, ...]:
    """The columns that the model's formulas use, in the order of X if it has them."""
    names: set[str] = set()
    for design in estimator.regressors.mappings.values():
        names |= set(design if isinstance(design, list) else design.required_variables)
    if not comes_from(estimator, "lifelines", "CoxPHFitter"):  # whose hazard ratio is the same in all strata
        names |= set(np.ravel(getattr(estimator, "strata", None) or []))
    names.discard("Intercept")
    place = {name: index for index, name in enumerate(table.names)}
    return tuple(sorted(map(str, names), key=lambda name: (place.get(name, len(place)), name)))


def _task_of(estimator: Any) -> Task:
    if hasattr(type(estimator), "predict_partial_hazard") or comes_from(
        estimator, "lifelines", "CoxPHFitter"
    ):
        return replace(HAZARD_RATIO, method="predict_partial_hazard")
    if comes_from(estimator, "lifelines", "ParametericAFTRegressionFitter"):
        return replace(SURVIVAL_TIME, quantity="median survival time", method="predict_median")
    return replace(SURVIVAL_TIME, link=None, quantity="mean survival time", method="predict_expectation")


LIBRARY = Library(
    package="lifelines",
    task_of=_task_of,
    accepts=lambda estimator: comes_from(estimator, "lifelines", "RegressionFitter"),
    adapter=LifelinesModel,
)
