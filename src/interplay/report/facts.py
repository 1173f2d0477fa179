"""What the rows say of a model: its fit, its checks, and the pairs that they confirm."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from interplay.context.budget import SHORTLIST
from interplay.context.context import Context
from interplay.context.query import resolve
from interplay.context.shortlist import shortlist
from interplay.methods.diagnostics.calibration import Outcomes
from interplay.methods.diagnostics.monotone import directions
from interplay.methods.losses.fit import MEAN_OBSERVED, MEAN_PREDICTION, Fit
from interplay.methods.over_folds import on_held_out_rows
from interplay.methods.selection.pairs import select_pairs
from interplay.questions import OneResult, Questions, only_result
from interplay.report.privacy import Privacy, ShownMeans
from interplay.results.diagnostics import Check, Evidence
from interplay.results.info import Info
from interplay.results.selection import PairSelection

FDR = 0.1
_FALSE_SIGNALS = 0.01
_CHECKS_OF_DATA = ("extrapolation", "thin_levels")


class ModelFacts:
    """One model with its fit and its checks. `name` is empty unless models are compared.

    Attributes
    ----------
    rows : how the rows stand to the model, such as "held out" or "training".
    means, scores : the mean prediction and response, and the measures of fit. Each has a value for each target.
    directions : 1 or -1 for each feature that was declared monotone.
    """

    def __init__(self, name: str, context: Context, privacy: Privacy, monotone: Any, target: Any) -> None:
        ex, estimator = Questions[OneResult]({name: context}, only_result), context.model.estimator
        self.name, self.features = name, ex.features
        self.kind = type(estimator).__name__
        if hasattr(estimator, "steps"):
            estimator = estimator.steps[-1][1]
            self.kind += f" ending in {type(estimator).__name__}"
        self.package = type(estimator).__module__.partition(".")[0]
        self.has_response = bool(context.y) and context.model.task.is_supervised
        self._context, self._privacy, self._target = context, privacy, target
        self._query = query = resolve({name: context}, target=target)[name]
        fit = Fit.of(query)
        self.rows, self.n_rows = fit.rows, fit.n_rows
        self.scores = dict(fit.measures) if fit.n_rows >= privacy.least else {}
        means = {key: self.scores.pop(key) for key in (MEAN_PREDICTION, MEAN_OBSERVED) if key in self.scores}
        if (exposures := context.exposures(context.rows)) is not None:
            exposure = np.average(exposures, weights=context.rows.weights)
            means = {f"{key} per unit of exposure": values / exposure for key, values in means.items()}
        self.means = means
        self.directions = {context.names[j]: sign for j, sign in directions(query, monotone).items()}
        self._listed = shortlist({name: context}, SHORTLIST)[0]
        used = [feature for feature in self._listed or ex.features if feature not in context.model.dropped]
        self._diagnostics = found = ex.diagnose(used, monotone=monotone, target=target)
        self.checked_info, self.checked_features = found.info, found.ranked()

        def shareable(check: Check) -> Check:
            direction = self.directions.get(check.feature, 0)
            return privacy.check(check, found.evidence[check.feature], found.info, direction)

        self.checks, self.flags = list(map(shareable, found.checks)), list(map(shareable, found.flags))

    def evidence(self, feature: str) -> Evidence | None:
        found = self._diagnostics.evidence.get(feature)
        return found and self._privacy.evidence(found)

    @cached_property
    def _outcomes(self) -> Outcomes | None:
        is_fair = self.has_response and self.rows != "training" and self.n_rows >= self._privacy.least
        return Outcomes.of(self._query) if is_fair and self._context.model.task.estimates_y else None

    @property
    def calibration_info(self) -> Info | None:
        """None if observed cannot fairly be set against predicted."""
        return None if self._outcomes is None else self._outcomes.info

    def calibration(self, feature: str) -> ShownMeans | None:
        return None if self._outcomes is None else self._privacy.calibration(self._outcomes, feature)

    def reliability(self) -> list[ShownMeans]:
        """For each target, observed against predicted along the prediction."""
        if self._outcomes is None or self._context.model.task.quantiles:
            return []
        return [self._privacy.reliability(self._outcomes, k) for k in range(self._outcomes.actual.shape[1])]

    @cached_property
    def lacks_signal(self) -> bool:
        """Whether the rows could show that the response rises with the prediction, and do not."""
        from scipy.special import ndtri

        if (found := self._outcomes) is None or self._context.model.task.quantiles:
            return False
        actual, predicted = (
            one - np.average(one, 0, found.weights) for one in (found.actual, found.predicted)
        )
        terms = found.weights[:, None] * actual * predicted
        errors = np.sqrt(((terms - terms.mean(axis=0)) ** 2).sum(axis=0))
        return not (terms.sum(axis=0) > ndtri(1 - _FALSE_SIGNALS / terms.shape[1]) * errors).any()

    @cached_property
    def tested_pairs(self) -> PairSelection | None:
        """The test of the strongest pairs on rows that the model has not seen, if there can be one."""
        if not self.has_response or self.rows in ("training", "out of bag") or self.lacks_signal:
            return None
        context = self._context
        query = resolve({"": context}, self._listed, default_scale="additive", target=self._target)[""]
        if (
            context.folds is not None
        ):  # other refits were fitted on these rows, so their tests are not independent
            query = on_held_out_rows(query, 0)
        try:
            return select_pairs(query, FDR)
        except ValueError:  # too few rows or features, or a task that predicts no mean
            return None


def shared_flags(models: Sequence[ModelFacts]) -> list[tuple[Check, list[ModelFacts]]]:
    """The failed checks, each with the models that it is about. One about the data comes once for all of them."""
    found: dict[tuple[Any, ...], tuple[Check, list[ModelFacts]]] = {}
    for model in models:
        for check in model.flags:
            owner = None if check.kind in _CHECKS_OF_DATA else model.name
            found.setdefault((check.feature, check.kind, check.target, owner), (check, []))[1].append(model)
    return list(found.values())
