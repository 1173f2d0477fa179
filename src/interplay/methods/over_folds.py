"""The mean of a statistic over refits, and how far that may lie from its mean over fresh training sets.

Refits share training rows, so their results are correlated, and their plain standard error is too small. If k
results have correlation r, the variance of their mean is their sample variance times 1/k + r / (1 - r).

- For a loss on held-out rows, r is the share of the rows that a fold holds out (Nadeau and Bengio, 2003).
- The loss after a shuffle also follows how far each refit relies on the feature. That correction then covers too
  little, so r is taken halfway to the next one.
- A statistic of the model alone has two parts. How it varies among refits on the same rows is due to training,
  and there r is the share of training rows that two refits have in common, as in the jackknife. The rest is due
  to the rows that it averages over, and r is the share of those that two folds have in common.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.results.info import Z_95, Info, t_95

Found = TypeVar("Found")
Variation = Literal["model and rows", "model", "loss", "model and loss"]


@dataclass(frozen=True)
class FoldMeans(Generic[Found]):
    """Each refit's result on its held-out rows, and the mean and standard error of each of its arrays."""

    results: list[Found]
    means: list[np.ndarray]
    errors: list[np.ndarray]


def over_folds(
    query: Query,
    method: Callable[[Query], Found],
    arrays: Callable[[Found], Sequence[np.ndarray]],
    varies_by: Variation = "model and rows",
) -> FoldMeans[Found]:
    """Put the query to each refit, and average those `arrays` of the results."""
    folds = query.context.folds
    assert folds is not None
    numbers = range(len(folds.engines))

    def stacked(results: list[Found]) -> list[np.ndarray]:
        return [np.stack(parts) for parts in zip(*map(arrays, results), strict=True)]

    def variance(values: np.ndarray, correlation: float) -> np.ndarray:
        return values.var(axis=0, ddof=1) * (1 / len(values) + correlation / (1 - correlation))

    results = [method(on_held_out_rows(query, number)) for number in numbers]
    own, of_training = stacked(results), _share_in_common(folds.trained)
    if varies_by in ("loss", "model and loss"):
        of_loss = folds.held_out.sum() / (folds.held_out.sum() + folds.trained.sum())
        correlation = of_loss if varies_by == "loss" else max(of_loss, (of_loss + of_training) / 2)
        variances = [variance(one, correlation) for one in own]
    elif varies_by == "model" or query.rows.fold is None:
        variances = [variance(one, of_training) for one in own]
    else:
        common = budget.for_every_refit(query)
        on_common = stacked([method(common.of_refit(number)) for number in numbers])
        # Folds that hold out the same rows tell nothing of other rows.
        of_rows = _share_in_common(folds.held_out) % 1
        variances = [
            variance(same, of_training) + variance(one - same, of_rows)
            for one, same in zip(own, on_common, strict=True)
        ]
    return FoldMeans(results, [one.mean(axis=0) for one in own], [np.sqrt(one) for one in variances])


def on_held_out_rows(query: Query, number: int) -> Query:
    """The query to one refit, on those of its rows that the fold holds out. If it holds out none, on all."""
    folds, plan = query.context.folds, query.plan
    assert folds is not None
    if plan.rows.fold is None or not (is_held_out := folds.held_out[number])[plan.rows.numbers].any():
        return query.of_refit(number)
    source = plan.source.where(is_held_out[plan.source.numbers])
    rows = source if plan.rows is plan.source else plan.rows.where(is_held_out[plan.rows.numbers])
    return replace(query.of_refit(number), plan=replace(plan, source=source, rows=rows))


def _share_in_common(masks: np.ndarray) -> float:
    """The mean share of a fold's rows that another fold has too."""
    counts = masks.sum(axis=0)
    return float(counts @ (counts - 1) / (len(masks) - 1) / counts.sum())


def critical_value(query: Query) -> float:
    """The standard errors in half a 95% interval: over the refits if there are any, and else of a large sample."""
    return Z_95 if query.context.folds is None else t_95(len(query.context.folds.engines) - 1)


def pooled_info(query: Query, infos: Sequence[Info]) -> Info:
    """One info for the refits' own."""
    facts = tuple(dict.fromkeys(note for info in infos for note in info.facts))
    return replace(
        infos[0],
        engine=query.engine.name,
        n_rows=min(query.plan.n_rows, sum(info.n_rows for info in infos)),
        exact=all(info.exact for info in infos),
        facts=facts,
        n_refits=len(infos),
    )
