"""Mean predictions over rows: exact where the budget allows, else from a sample with its error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from interplay import wording
from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.context.row_plan import RowPlan
from interplay.engines.base import Change
from interplay.engines.moments import Moments
from interplay.methods.over_folds import over_folds
from interplay.models import Output
from interplay.results.info import Info


@dataclass(frozen=True)
class Averages:
    """For each change, its mean prediction and that mean's error, of shape (*change.shape, targets)."""

    means: list[np.ndarray]
    errors: list[np.ndarray]
    plan: RowPlan  # that was used


def average(
    query: Query, changes: Sequence[Change], *, centred: bool = False, share: float = 1.0
) -> Averages:
    """Average over the query's rows, within a share of the budget.

    With `centred`, the last variant of each change is a reference: it is subtracted, and left out.
    """
    if (folds := query.context.folds) is not None:
        of_refit = partial(average, changes=changes, centred=centred, share=share / len(folds.engines))
        found = over_folds(query, of_refit, lambda one: one.means)
        if not all(one.plan.is_exact for one in found.results):
            query = query.at_most(min(sum(one.plan.n_rows for one in found.results), query.plan.n_rows - 1))
        return Averages(found.means, found.errors, query.plan)
    query = budget.for_averages(query, changes, share)
    if not query.plan.is_exact:
        means, errors = sample_means(query, changes, lambda _, found: centre(found) if centred else found)
        return Averages(means, errors, query.plan)
    weight, totals = query.sum(_weighted_totals, changes, query.output)
    means = [centre(total / weight) if centred else total / weight for total in totals]
    return Averages(means, [np.zeros_like(mean) for mean in means], query.plan)


def at_offsets(info: Info, parts: Sequence[Query]) -> Info:
    """The info of curves that average over these rows, with labels that say at which exposure or offset they are."""
    context, rows = parts[0].context, parts[0].rows
    if rows.offset is None:
        return info
    exposures = context.exposures(rows) if info.scale == "response" else None
    noun, values = ("offset", context.offsets(rows)) if exposures is None else ("exposure", exposures)
    where = f"each segment's own {noun}"
    if len(parts) == 1:
        where = f"mean {noun} {wording.number(np.average(np.asarray(values), weights=rows.weights), 3)}"
    return replace(info, labels=tuple(f"{label}, at {where}" for label in info.labels))


def _weighted_totals(
    part: Context, _: int, changes: Sequence[Change], output: Output
) -> tuple[float, list[np.ndarray]]:
    weight = float(part.rows.weights_of().sum())
    return weight, [weight * mean for mean in part.engine.average(part.rows, changes, output)]


def sample_means(
    query: Query, changes: Sequence[Change], statistic: Callable[[int, np.ndarray], np.ndarray]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each change, the mean and standard error of `statistic(number, predictions)`, which keeps their rows."""
    sample = query.rows

    def reduce(number: int, block: slice, predictions: np.ndarray) -> Moments:
        return Moments.of(statistic(number, predictions), sample.weights_of(block))

    totals, weights = [Moments()] * len(changes), sample.weights_of()
    for number, moments in query.engine.vary(sample, changes, query.output, reduce):
        totals[number] += moments
    unsampled = query.plan.source.unsampled_share(len(sample))
    factor = unsampled / max(weights.sum() ** 2 / np.sum(weights**2) - 1, 1)
    return [total.mean for total in totals], [np.sqrt(total.variance * factor) for total in totals]


def centre(values: np.ndarray) -> np.ndarray:
    """Subtract the last variant from values of shape (..., variants, targets), and leave it out."""
    return values[..., :-1, :] - values[..., -1:, :]
