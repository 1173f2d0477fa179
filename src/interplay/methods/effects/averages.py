"""Mean predictions over rows: exact where the budget allows, else from a sample with its error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from interplay.context.context import Context, MaxRows, row_limit
from interplay.data.rows import Rows
from interplay.engines.base import Change
from interplay.engines.moments import Moments
from interplay.models import Output


@dataclass(frozen=True)
class Averages:
    means: list[np.ndarray]  # for each change, (*shape, targets)
    errors: list[np.ndarray]
    n_rows: int
    exact: bool


def average(
    context: Context,
    rows: Rows,
    changes: Sequence[Change],
    output: Output,
    max_rows: MaxRows,
    *,
    centred: bool = False,
    budget_share: float = 1.0,
) -> Averages:
    """With `centred`, the last variant of each change is a reference: it is subtracted, and left out."""
    engine, is_everyone = context.engine, rows is context.rows
    n_rows = context.n_rows if is_everyone else len(rows)
    if max_rows == "auto" and engine.averages_every_row(n_rows, changes, output, budget_share):
        max_rows = None
    affordable = int(engine.affordable_rows(changes) * budget_share) if max_rows == "auto" else 0
    size = row_limit(max_rows, n_rows, affordable)
    if size == n_rows and (is_everyone or rows.coverage == 1):
        everyone = context if is_everyone else replace(context, rows=rows, partitions=None)
        weight, totals = everyone.sum(_weighted_totals, changes, output)
        means = [centre(total / weight) if centred else total / weight for total in totals]
        return Averages(means, [np.zeros_like(mean) for mean in means], size, True)

    sample = rows.sample(size, context.rng("rows"))
    means, errors = sample_means(
        context, sample, rows, changes, output, lambda _, found: centre(found) if centred else found
    )
    return Averages(means, errors, len(sample), False)


def _weighted_totals(
    part: Context, _: int, changes: Sequence[Change], output: Output
) -> tuple[float, list[np.ndarray]]:
    weight = float(part.rows.weights_of().sum())
    return weight, [weight * mean for mean in part.engine.average(part.rows, changes, output)]


def sample_means(
    context: Context,
    sample: Rows,
    of: Rows,
    changes: Sequence[Change],
    output: Output,
    statistic: Callable[[int, np.ndarray], np.ndarray],
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each change, the mean and standard error of `statistic(number, predictions)`, which keeps their rows."""

    def reduce(number: int, block: slice, predictions: np.ndarray) -> Moments:
        return Moments.of(statistic(number, predictions), sample.weights_of(block))

    totals, weights = [Moments()] * len(changes), sample.weights_of()
    for number, moments in context.engine.vary(sample, changes, output, reduce):
        totals[number] += moments
    factor = of.unsampled_share(len(sample)) / max(weights.sum() ** 2 / np.sum(weights**2) - 1, 1)
    return [total.mean for total in totals], [np.sqrt(total.variance * factor) for total in totals]


def centre(values: np.ndarray) -> np.ndarray:
    """(..., variants, targets) relative to the last variant, which is left out."""
    return values[..., :-1, :] - values[..., -1:, :]
