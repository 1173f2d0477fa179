"""The results of fitting a statsmodels model."""

import re
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.levels import FittedLevels
from interplay.models.libraries.statsmodels.design import (
    ArrayDesign,
    FormulaDesign,
    SmoothDesign,
    bare_column,
    formula_columns,
)
from interplay.models.library import FittedColumns, Library
from interplay.models.model import Model, no_offset, sample_rows
from interplay.models.origin import comes_from
from interplay.models.outputs import heads
from interplay.models.predictions import agree, as_scores, class_columns
from interplay.models.probing import try_on_rows
from interplay.models.tasks import HAZARD_RATIO, Task


class StatsmodelsModel(Model):
    """Gives the linear predictor as raw scores, without any offset or exposure from fitting."""

    def __init__(self, results: Any, table: Table, task: Task) -> None:
        if comes_from(results, "statsmodels", "Model"):
            raise ValueError(f"The {type(results).__name__} is not fitted. Pass the result of its fit().")
        model = results.model
        if comes_from(model, "statsmodels", "GenericZeroInflated"):
            raise ValueError(
                f"A {type(model).__name__} takes two tables, and which columns of X go where is unknown. "
                "Pass a function, such as lambda X: results.predict(X[counts], exog_infl=X[zeros])."
            )
        self._is_ordered = comes_from(model, "statsmodels", "OrderedModel")
        self._design = _design(model, table)
        super().__init__(results, self._design.match, task)
        self.categorical = self._design.categorical

        sample = table.take(sample_rows(table)).select(self.columns)
        self._options: dict[str, str] = {}
        if comes_from(model, "statsmodels", "PHReg"):
            self.adds_up_on_link = True
            self._set_head(heads.exponential(1))
            return
        means = self._try(sample)
        head = _linked_head(model, means.shape[1])
        if head is not None:
            self._options = {"which": "linear"}
            responses = head.response(self._try(sample))
            if not agree(
                class_columns(responses) if means.shape[1] == 1 else responses, means, self.precision
            ):
                head, self._options = None, {}
        self.adds_up_on_link = head is not None
        if self._is_ordered:
            self._set_head(heads.probability(means.shape[1]), model.labels)
            return
        head = head or heads.identity(means.shape[1])
        self._set_head(head, _classes(model) if head.classifies else None)

    def read_trees(self, table: Table) -> Ensemble:
        raise UnreadableModel(f"there is no tree reader for a {type(self.estimator.model).__name__}")

    def _predict(self, native: Any) -> Any:
        if comes_from(self.estimator.model, "statsmodels", "PHReg"):
            return self.estimator.predict(exog=self._design(native), pred_type="lhr").predicted_values
        rows = self._design(native)
        tables = rows if isinstance(self._design, SmoothDesign) else (rows,)
        found = self.estimator.predict(*tables, **self._options)
        return class_columns(np.asarray(found)) if self._is_ordered else found

    def _try(self, sample: Table) -> np.ndarray:
        return as_scores(try_on_rows(self.estimator, self._predict, sample), len(sample))

    def _raw_offset(self, offset: np.ndarray) -> np.ndarray:
        model = self.estimator.model
        if not self.adds_up_on_link and comes_from(model, "statsmodels", "DiscreteModel", "OrderedModel"):
            raise no_offset(f"the predictions of a {type(model).__name__} have no single link")
        return offset


def _task_of(results: Any) -> Task:
    model = getattr(results, "model", results)
    family = getattr(model, "family", None)
    if comes_from(model, "statsmodels", "PHReg"):
        return HAZARD_RATIO
    if comes_from(model, "statsmodels", "QuantReg") and hasattr(results, "q"):
        return Task("quantiles", "identity", quantiles=(float(results.q),))
    if comes_from(model, "statsmodels", "CountModel") or comes_from(
        family, "statsmodels", "Poisson", "NegativeBinomial"
    ):
        return Task("count", "other")
    head = _linked_head(model, 3)
    if comes_from(model, "statsmodels", "OrderedModel") or (head is not None and head.classifies):
        return Task("classes", "other")
    is_linear = comes_from(model, "statsmodels", "RegressionModel", "GLM", "RLM", "MixedLM")
    return Task("regression", "other" if head or is_linear else None)


def _design(model: Any, table: Table) -> ArrayDesign | FormulaDesign | SmoothDesign:
    if comes_from(model, "statsmodels", "GLMGam"):
        return SmoothDesign(model, table)
    return (
        ArrayDesign(model, table) if getattr(model, "formula", None) is None else FormulaDesign(model, table)
    )


def _fitted_columns(results: Any) -> FittedColumns:
    if getattr(results.model, "formula", None) is None:
        return FittedColumns((), None, {})
    names, levels, _ = formula_columns(results.model.data)
    return FittedColumns(
        names, None, {names.index(name): FittedLevels.of(own) for name, own in levels.items()}
    )


def _linked_head(model: Any, n_outputs: int) -> heads.Head | None:
    """The way from the linear predictor to the mean, or None if they are the same or the way is unknown."""
    if comes_from(model, "statsmodels", "MNLogit"):
        return heads.logistic(n_outputs)
    if comes_from(
        model, "statsmodels", "Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"
    ):
        return heads.exponential(1)
    if comes_from(model, "statsmodels", "Logit", "Probit"):
        link, is_binomial = model.link, True
    elif comes_from(model, "statsmodels", "GLM"):
        link, is_binomial = model.family.link, comes_from(model.family, "statsmodels", "Binomial")
    else:
        return None
    name = type(link).__name__.lower()  # not by inheritance: the probit link is a subclass of the logit
    # A model of shares predicts a number, which cannot be scored against classes.
    if is_binomial and (model.endog is None or np.isin(model.endog, (0, 1)).all()):
        return heads.logistic(1) if name == "logit" else heads.binomial(link.inverse)
    known = {"identity": None, "log": heads.exponential(1), "logit": heads.sigmoids(1)}
    return known.get(name, heads.transformed(1, link.inverse, "link"))


def _classes(model: Any) -> list[Any] | None:
    """The labels that y had, in the order of the model's probabilities; None for 0, 1, ..."""
    import pandas as pd

    outcome, is_multinomial = model.data.orig_endog, comes_from(model, "statsmodels", "MNLogit")
    if outcome is None:  # the data were removed
        return list(model._ynames_map.values()) if is_multinomial else None
    if np.ndim(outcome) == 1 or outcome.shape[1] == 1:
        # A category's own order, and else sorted. `_ynames_map` has it too, but summary() turns that into text.
        return list(pd.Categorical(pd.DataFrame(outcome).iloc[:, 0]).categories) if is_multinomial else None
    if not hasattr(outcome, "columns"):
        return None
    labels = [_level(name, getattr(model.data, "frame", None)) for name in outcome.columns]
    return labels if is_multinomial else labels[::-1]  # a binomial model predicts its first column


def _level(dummy: Any, frame: Any) -> Any:
    """The level in a formula's name for a dummy column, such as y[yes], in the type that it has in the data."""
    import pandas as pd

    found = re.fullmatch(r"(C\(.*\)|.*?)\[(.*)\]", str(dummy))
    if found is None:
        return dummy
    column, text = bare_column(found[1]), found[2]
    levels = (
        pd.Categorical(frame[column]).categories if frame is not None and column in frame else (True, False)
    )
    return next((level for level in levels if str(level) == text), text)


LIBRARY = Library(
    package="statsmodels",
    task_of=_task_of,
    accepts=lambda estimator: comes_from(estimator, "statsmodels", "ResultsWrapper", "Results", "Model"),
    adapter=StatsmodelsModel,
    fitted_columns=_fitted_columns,
)
