"""The response as one or more generalised linear models, and the score test of a direction in one of them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from interplay.methods.selection.adjustment import Block, Dictionary, Scope, Span
from interplay.methods.selection.bases import orthonormal
from interplay.models import Model
from interplay.models.outputs import scales

_MOST_NEWTON_STEPS = 25
_RIDGE = 0.1  # on columns of mean square 1; it keeps the fit finite where the classes separate


class Family(Enum):
    """What kind of response there is, and so on which scale effects add up."""

    NUMERIC = auto()
    BINARY = auto()
    MULTICLASS = auto()
    COUNT = auto()

    @property
    def scale(self) -> str:
        return {Family.NUMERIC: "the units of y", Family.COUNT: "logs"}.get(self, "log-odds")


def family_of(model: Model, actual: np.ndarray) -> Family:
    """The family of a model's response, given its observed values."""
    task = model.task
    if model.classes is not None:
        return Family.MULTICLASS if len(model.classes) > 2 else Family.BINARY
    if actual.min() < 0 or task.name == "quantiles":
        return Family.NUMERIC
    if task.name == "count" or task.link == "log" or model.head.response.before is scales.exp:
        return Family.COUNT
    if actual.max() <= 1 and (task.name == "classes" or task.link == "logit"):
        return Family.BINARY
    return Family.NUMERIC


@dataclass(frozen=True, eq=False)
class Response:
    """One column of observed values, with its family's canonical link. Rows of weight 0 take no part."""

    family: Family
    values: np.ndarray
    weights: np.ndarray

    @property
    def varies(self) -> bool:
        return len(np.unique(self.values[self.weights > 0])) > 1

    def linked(self, means: np.ndarray) -> np.ndarray:
        """Predictions on the scale of the link, moved a little towards the mean so that 0 stays finite."""
        if self.family is Family.NUMERIC:
            return means
        means = np.clip(means, 0, None if self.family is Family.COUNT else 1)
        moved = 0.98 * means + 0.02 * np.average(self.values, weights=self.weights)
        return np.log(moved) if self.family is Family.COUNT else scales.logit(moved)

    def linearised(self, dictionary: Dictionary, fixed: list[Block]) -> tuple[Span, np.ndarray]:
        """A span of the fixed blocks and a target, for which least squares is close to maximum likelihood."""
        span = Span.constant(self.weights).plus(fixed)
        if self.family is Family.NUMERIC:
            return span, self.values - np.average(self.values, weights=self.weights)
        span = dictionary.extend(*self._working(span, fixed), Scope(joint=False))
        return self._working(span, fixed)

    def z_score(self, span: Span, direction: np.ndarray) -> float:
        """How far the response follows a direction, beyond what the span explains, in standard errors.

        The error is the larger of two. One trusts the family's variances, and the other takes each row's own
        residual, which allows for any variances but is too small where a few rows hold rare events.
        """
        rows = span.root > 0
        weights, scores = self.weights[rows], self._fit(span)[rows]
        means, variances = self._moments(scores)
        root = np.sqrt(weights * variances)
        basis = span.basis if rows.all() else span.basis[rows]
        if self.family is not Family.NUMERIC:  # whose variances have moved since the span was weighted
            basis = orthonormal(basis * (root / span.root[rows])[:, None], least=0.0)
        weighted = root * (direction[rows] - direction[rows].mean())
        novel = weighted - basis @ (basis.T @ weighted)
        residuals = self.values[rows] - means
        is_exact = residuals.std() <= 1e-9 * self.values[rows].std()
        if is_exact or novel @ novel <= 1e-10 * (weighted @ weighted):
            return 0.0
        loadings = weights * novel / root
        squares = residuals**2 / np.maximum(1 - np.einsum("ij,ij->i", basis, basis), 0.05)
        dispersion = (weights**2 @ squares) / (weights**2 @ variances)
        if self.family is not Family.NUMERIC and np.isin(self.values, (0, 1)).all():
            dispersion = max(dispersion, 1.0)
        variance = max(loadings**2 @ squares, dispersion * loadings**2 @ variances)
        return float(loadings @ residuals / np.sqrt(variance))

    def _moments(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means, and the variances up to a factor."""
        if self.family is Family.NUMERIC:
            return scores, np.ones(len(scores))
        if self.family is Family.COUNT:
            means = np.exp(np.minimum(scores, np.log(self.values.max()) + 3))
            return means, np.maximum(means, 1e-9 * self.values.mean())
        means = scales.sigmoid(scores)
        return means, np.maximum(means * (1 - means), 1e-9)

    def _working(self, span: Span, fixed: list[Block]) -> tuple[Span, np.ndarray]:
        scores = self._fit(span)
        means, variances = self._moments(scores)
        # Without a floor, a surprising row would have so large a residual that every block would chase it.
        variances = np.maximum(variances, 0.05 * np.average(variances, weights=self.weights))
        return Span.constant(self.weights * variances).plus(fixed), scores + (self.values - means) / variances

    def _fit(self, span: Span) -> np.ndarray:
        """The linear predictor of the fit within the span, by Newton's method with halved steps."""
        if self.family is Family.NUMERIC:
            return span.fitted(self.values)
        design = span.basis * (np.sqrt(len(span.root)) / np.where(span.root > 0, span.root, 1.0))[:, None]
        weights = self.weights / self.weights[self.weights > 0].mean()
        if self.family is Family.COUNT:  # so that the ridge does not depend on the response's unit
            weights = weights / np.average(self.values, weights=weights)
        start = self.linked(np.full(len(design), np.average(self.values, weights=weights)))
        ridge = np.full(design.shape[1], _RIDGE)
        ridge[0] = 1e-9

        def loss(coefficients: np.ndarray) -> float:
            scores = start + design @ coefficients
            cumulants = scales.exp(scores) if self.family is Family.COUNT else scales.softplus(scores)
            return weights @ (cumulants - self.values * scores) + ridge @ coefficients**2 / 2

        coefficients = np.zeros(design.shape[1])
        for _ in range(_MOST_NEWTON_STEPS):
            means, variances = self._moments(start + design @ coefficients)
            gradient = (weights * (self.values - means)) @ design - ridge * coefficients
            scaled = design * np.sqrt(weights * variances)[:, None]
            step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
            before = loss(coefficients)
            while step @ gradient > 1e-6 and not loss(coefficients + step) < before:
                step /= 2
            coefficients += step
            if step @ gradient < 1e-3:
                break
        return start + design @ coefficients
