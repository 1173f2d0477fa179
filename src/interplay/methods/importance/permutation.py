"""Permutation importance: how much worse the predictions get when a feature takes other rows' values."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.context.response import observed
from interplay.data.rows import Rows, draw
from interplay.engines.base import Change
from interplay.engines.moments import weighted_sum
from interplay.errors import check_choice, check_count
from interplay.methods.importance.similar_rows import SimilarRows
from interplay.methods.losses.evaluator import LossEvaluator
from interplay.methods.losses.named import LOSSES
from interplay.methods.losses.unseen import kind_of_rows, without_rows_in_every_bag
from interplay.models import OutOfBag
from interplay.notes import Note, Topic
from interplay.results.importance import Importance
from interplay.results.info import t_95


def permutation_importance(
    query: Query,
    *,
    loss: Any = None,
    n_repeats: int = 5,
    ratio: bool = False,
    conditional: bool = False,
    out_of_bag: bool | Literal["auto"] = "auto",
) -> Importance:
    """The change in a loss when each player is shuffled, with the spread between repeats as its error."""
    check_count("n_repeats", n_repeats)
    context, groups = query.context, list(query.players.values())
    evaluator = LossEvaluator.of(query, loss)
    measure = evaluator.measure(ratio, conditional)
    if evaluator.call is not None and out_of_bag is True:
        raise ValueError("This scorer calls the model, which uses all its trees. Pass out_of_bag=False.")
    bag = find_bag(context, out_of_bag) if evaluator.call is None else None
    query = without_rows_in_every_bag(query, bag)
    notes = context.out_of_bag_search[1] if out_of_bag else ()
    whose = "rows of X" if bag is None else "out-of-bag rows"
    if evaluator.actual is not None and kind_of_rows(context, bag) == "training":
        notes, whose = (*notes, Note(Topic.TRAINING_ROWS)), "training rows"
    n_rows, rows, lanes = query.plan.n_rows, query.rows, np.zeros((1, n_repeats), np.intp)
    if conditional or evaluator.loss.per_row is None:
        query = query.in_memory()
    if evaluator.call is None:
        query = budget.for_predictions(query, [Change.borrowing(rows, group, lanes) for group in groups])
    else:
        query = budget.for_calls(query, len(groups) * n_repeats)
    size = query.plan.n_rows
    if query.plan.is_distributed:
        job = (
            replace(evaluator, actual=None),
            evaluator.actual is not None,
            rows,
            groups,
            n_repeats,
            context.seed,
        )
        weight, totals = query.sum(_summed_losses, *job)
        base, *losses = (evaluator.loss.finish(total / weight) for total in totals)
        repeats = evaluator.compared(base, np.array(losses), ratio)
    else:
        rng, found = context.rng("permutation"), []
        similar = SimilarRows(context.rows, context.rng("similar rows")) if conditional else None
        # With a sample of rows, each repeat takes a fresh one, so that their spread includes the sampling.
        for width in [n_repeats] if size == len(rows) else [1] * n_repeats:
            part = _sample(rows, size, evaluator, context.query_groups, rng)
            changes = shuffles(context.rows, part, groups, width, rng, similar)
            found.append(evaluator.compared(*evaluator.losses(context, part, changes, bag), ratio))
        repeats = np.concatenate(found, axis=1)
    errors = np.full_like(repeats[:, 0], np.nan)
    if n_repeats > 1:
        errors = repeats.std(axis=1, ddof=1) / np.sqrt(n_repeats)
    info, described = query.info(*notes, exact=False), f"{n_rows:,} {whose}"
    if repeats.shape[2] < len(info.targets):  # one loss over all targets
        info = info.over_all_targets()
    return Importance(
        features=tuple(query.players),
        values=repeats.mean(axis=1),
        std_error=errors,
        critical_value=t_95(max(n_repeats - 1, 1)),
        kind="permutation",
        measure=measure,
        rows=described if size == n_rows else f"samples of {size:,} of {described}",
        info=info,
    )


def _sample(
    rows: Rows, size: int, evaluator: LossEvaluator, query_groups: np.ndarray | None, rng: np.random.Generator
) -> Rows:
    """About so many rows. A ranker's come in whole queries, and those for an AUC equally from each class."""
    if size >= len(rows):
        return rows
    if evaluator.loss is LOSSES["auc"] and evaluator.actual is not None:
        classes = np.unique(evaluator.actual[rows.numbers], axis=0, return_inverse=True)[1].ravel()
        totals = np.bincount(classes, rows.weights_of())[classes]
        drawn = np.sort(draw(len(rows), rows.weights_of() / totals, size, rng))
        return rows.take(drawn, totals[drawn])
    if query_groups is None:
        return rows.sample(size, rng)
    turn = rng.permutation(query_groups.max() + 1)[query_groups[rows.numbers]]
    return rows.where(turn <= np.partition(turn, size - 1)[size - 1])


def _summed_losses(
    part: Context,
    number: int,
    evaluator: LossEvaluator,
    uses_y: bool,
    pool: Rows,
    groups: list[list[int]],
    n_repeats: int,
    seed: int,
) -> tuple[float, list[np.ndarray]]:
    """A partition's weight and its total losses, intact and then shuffled. Donors come from all partitions."""
    per_row, weights = evaluator.loss.per_row, part.rows.weights_of()
    assert per_row is not None
    evaluator = replace(
        evaluator, actual=observed(part.y, part.model, evaluator.output.targets) if uses_y else None
    )
    donors = _pool_donors(pool, len(part.rows), n_repeats, seed, number)
    changes = [Change.borrowing(pool, group, donors) for group in groups]
    actual, intact, predictions = evaluator.outcomes(part, part.rows, changes, None)
    base = per_row(actual, intact)
    total = weighted_sum(base, weights)
    return weights.sum(), [
        total,
        *(total + weighted_sum(per_row(actual, found) - base, weights) for found in predictions),
    ]


def _pool_donors(pool: Rows, size: int, n_repeats: int, seed: int, number: int) -> np.ndarray:
    """Draw donors. Of a sampled pool each repeat gets its own share, so that their spread includes the sampling."""
    shares = [np.arange(len(pool))] * n_repeats
    if pool.coverage < 1 and n_repeats <= len(pool):
        shares = np.array_split(np.random.default_rng(seed).permutation(len(pool)), n_repeats)
    rng = np.random.default_rng([seed, number + 1])
    return np.column_stack(
        [
            own[draw(len(own), None if pool.weights is None else pool.weights[own], size, rng)]
            for own in shares
        ]
    )


def find_bag(context: Context, wanted: bool | str) -> OutOfBag | None:
    check_choice("out_of_bag", wanted, ("auto", True, False))
    bag = context.out_of_bag if wanted else None
    if wanted is True and (failures := context.out_of_bag_search[1]):
        raise ValueError(
            f"There are no out-of-bag predictions: {failures[0].details[0]}. Use other rows than those of training."
        )
    if wanted is True and bag is None:
        raise ValueError(
            "Out-of-bag predictions need a bagged scikit-learn tree model and its training rows in their "
            "original order. For other rows, use permutation importance with its defaults."
        )
    return bag


def shuffles(
    pool: Rows,
    rows: Rows,
    groups: list[list[int]],
    n_repeats: int,
    rng: np.random.Generator,
    similar: SimilarRows | None,
) -> list[Change]:
    """For each group, its values in `rows` replaced by those of any rows of the pool, or of similar ones."""
    if similar is None:
        donors = np.column_stack([pool.draw(len(rows), rng) for _ in range(n_repeats)])
        return [Change.borrowing(pool, group, donors) for group in groups]
    places = np.searchsorted(pool.numbers, rows.numbers)
    return [Change.borrowing(pool, group, similar.donors(group, places, n_repeats, rng)) for group in groups]
