"""From the ways in which a hypothesis could fail to its p-value, and from p-values to q-values.

The test is of the covariance between the response and a direction, after both are adjusted for the blocks that
predict either of them (double selection). Its bias is then the product of two fits' errors, and so is small.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interplay.methods.selection.adjustment import Block, Dictionary, Scope, Span
from interplay.methods.selection.bases import smooth_functions
from interplay.methods.selection.responses import Response

_DECISIVE = 1e-6
_HOPELESS = 0.1  # a first p-value above this is not checked further, which could only raise it


@dataclass(frozen=True, eq=False)
class Alternative:
    """A way for the response to depart from a hypothesis, with its share of the test's level.

    A `signed` alternative is one column that was chosen on other rows, along with its sign.
    """

    columns: np.ndarray
    share: float
    signed: bool = False


@dataclass(frozen=True, eq=False)
class NullFit:
    """One response under a hypothesis: the `span` that explains its linearised `target`, and what else might."""

    response: Response
    span: Span
    target: np.ndarray
    alternatives: Sequence[Alternative]


@dataclass(frozen=True, eq=False)
class _Lead:
    """The direction within an alternative that the response follows best."""

    trial: NullFit
    alternative: Alternative
    direction: np.ndarray
    width: int
    z: float

    def log_p(self, z: float, span: Span) -> float:
        """The log of the p-value, multiplied for the alternative's share. It keeps falling where that is 0."""
        from scipy.special import fdtrc, stdtr

        is_signed, width, n_free = self.alternative.signed, self.width, max(span.n_free - self.width, 1)
        tail = stdtr(n_free, -z) if is_signed else fdtrc(width, n_free, max(z, 0) ** 2 / width)
        return float(np.log(tail / self.alternative.share)) if tail > 1e-300 else -700 - z

    @cached_property
    def first_log_p(self) -> float:
        """By least squares, which is quick, but trusts a fit to a few outlying rows."""
        return self.log_p(self.z, self.trial.span)

    def checked_log_p(self, span: Span) -> float:
        """The larger of that and the robust score test's within a span."""
        return max(self.first_log_p, self.log_p(self.trial.response.z_score(span, self.direction), span))


def p_value(trials: Sequence[NullFit], dictionary: Dictionary, scope: Scope) -> float:
    """Test the best alternative, with Bonferroni's factor for all. `scope` is for the blocks that predict it."""
    leads = [lead for trial in trials for one in trial.alternatives if (lead := _lead(trial, one))]
    leads.sort(key=lambda lead: lead.first_log_p)
    hopeful = [lead for lead in leads if len(trials) * np.exp(lead.first_log_p) < _HOPELESS]
    if hopeful:
        best = _soundest(hopeful)
        log_p = best.checked_log_p(_doubly_selected(best, dictionary, scope))
    else:
        log_p = leads[0].first_log_p if leads else 0.0
    return min(1.0, len(trials) * float(np.exp(log_p)))


def _soundest(leads: list[_Lead]) -> _Lead:
    """The first of some leads in order, unless another's checked p-value is both smaller and decisive.

    A second chance on weaker evidence lets in features that stand in for a rule which was fitted only in part.
    """
    best, *others = leads
    least = min(best.checked_log_p(best.trial.span), np.log(_DECISIVE)) if others else -np.inf
    for lead in others:
        if lead.first_log_p < least and (log_p := lead.checked_log_p(lead.trial.span)) < least:
            best, least = lead, log_p
    return best


def q_values(p_values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """The Benjamini-Yekutieli adjustment, which holds for any dependence between the tests.

    Weights must not depend on the tested rows' response. Their mean is at most 1, and less stands for further
    hypotheses that were not tested.
    """
    from scipy.stats import false_discovery_control

    weighted = np.divide(p_values, weights, out=np.ones(len(p_values)), where=p_values < weights)
    return false_discovery_control(weighted, method="by")


def _lead(trial: NullFit, alternative: Alternative) -> _Lead | None:
    span, columns = trial.span, alternative.columns
    novel, residual = span.novel(columns), span.residual(trial.target)
    width = novel.shape[1]
    if not 0 < width <= span.n_free // 2 or not residual.any():
        return None
    fit = novel.T @ residual
    noise = max(residual @ residual - fit @ fit, 1e-12 * (residual @ residual)) / (span.n_free - width)
    z, loadings = float(np.sqrt(fit @ fit / noise)), (novel.T * span.root) @ columns
    if alternative.signed:
        return _Lead(trial, alternative, columns[:, 0], 1, z * np.sign(fit[0] * loadings[0, 0]))
    # Its robust statistic is at most the whole alternative's (Cauchy-Schwarz), so it takes that one's width.
    return _Lead(trial, alternative, columns @ np.linalg.lstsq(loadings, fit)[0], width, z)


def _doubly_selected(lead: _Lead, dictionary: Dictionary, scope: Scope) -> Span:
    span, direction = lead.trial.span, lead.direction
    # Starting afresh, a sharp rule is found whole, before smooth blocks have taken the most of it.
    own = dictionary.extend(Span.constant(span.root**2), direction, scope)
    span = dictionary.extend(span.plus(own.blocks), direction, scope)
    if not scope.joint:
        return span
    span = dictionary.extend(span, lead.trial.target, scope)
    # Either may be a curved function of a sum, which no small number of blocks would match.
    fits = (span.fitted(values) for values in (direction, lead.trial.target))
    return span.plus(Block(frozenset(), smooth_functions(fit, 2)) for fit in fits)
