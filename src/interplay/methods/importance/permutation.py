"""Permutation importance: how much worse the predictions get when a feature takes other rows' values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.context.response import observed
from interplay.data.rows import Rows, blocks, draw
from interplay.engines.base import Change
from interplay.engines.moments import weighted_sum
from interplay.errors import check_choice, check_count
from interplay.methods.importance.losses import LOSSES, Loss, as_loss, named_loss
from interplay.methods.importance.similar_rows import SimilarRows
from interplay.models import OutOfBag, Output
from interplay.results.importance import Importance
from interplay.results.info import Measure

_HELD_PREDICTIONS = 1 << 24
_CHANGE_NAMES = {LOSSES["rmse"]: "RMS", LOSSES["mse"]: "mean squared", LOSSES["mae"]: "mean absolute"}


def permutation_importance(
    query: Query,
    *,
    loss: Any = "rmse",
    n_repeats: int = 5,
    ratio: bool = False,
    conditional: bool = False,
    out_of_bag: bool | Literal["auto"] = "auto",
) -> Importance:
    """The change in a loss when each player is shuffled, with the spread between repeats as its error."""
    check_count("n_repeats", n_repeats)
    context, groups = query.context, list(query.players.values())
    evaluator, bag = LossEvaluator.of(query, loss, ratio), find_bag(context, out_of_bag)
    if bag is not None:
        query = query.over(query.rows.where(bag.mask.any(axis=0)[query.rows.numbers]))
    n_rows, rows, lanes = query.plan.n_rows, query.rows, np.zeros((1, n_repeats), np.intp)
    if conditional or evaluator.loss.per_row is None:
        query = query.in_memory()
    query = budget.for_predictions(query, [Change.borrowing(rows, group, lanes) for group in groups])
    size = query.plan.n_rows
    if query.plan.is_distributed:
        job = (replace(evaluator, actual=None), rows, groups, n_repeats, context.seed)
        weight, totals = query.sum(_summed_losses, *job)
        base, *losses = (evaluator.loss.finish(total / weight) for total in totals)
        repeats = evaluator.compare(base, np.array(losses))
    else:
        rng, found = context.rng("permutation"), []
        similar = SimilarRows(context.rows, context.rng("similar rows")) if conditional else None
        # With a sample of rows, each repeat takes a fresh one, so that their spread includes the sampling.
        for width in [n_repeats] if size == len(rows) else [1] * n_repeats:
            part = rows.sample(size, rng)
            changes = shuffles(context.rows, part, groups, width, rng, similar)
            found.append(evaluator.rises(context, part, changes, bag))
        repeats = np.concatenate(found, axis=1)
    errors = np.full_like(repeats[:, 0], np.nan)
    if n_repeats > 1:
        errors = repeats.std(axis=1, ddof=1) / np.sqrt(n_repeats)
    info, described = (
        query.info(*(context.out_of_bag_search[1] if out_of_bag else ()), exact=False),
        f"{n_rows:,} {'rows of X' if bag is None else 'out-of-bag rows'}",
    )
    return Importance(
        features=tuple(query.players),
        values=repeats.mean(axis=1),
        std_error=errors,
        kind="permutation",
        measure=evaluator.measure(conditional),
        rows=described if size == n_rows else f"samples of {size:,} of {described}",
        info=info if repeats.shape[2] == len(info.targets) else info.over_all_targets(),
    )


def _summed_losses(
    part: Context,
    number: int,
    evaluator: "LossEvaluator",
    pool: Rows,
    groups: list[list[int]],
    n_repeats: int,
    seed: int,
) -> tuple[float, list[np.ndarray]]:
    """A partition's weight and its total losses, intact and then shuffled. Donors come from all partitions."""
    per_row, weights = evaluator.loss.per_row, part.rows.weights_of()
    assert per_row is not None
    evaluator = replace(
        evaluator, actual=observed(part.y, part.model, evaluator.output.targets) if part.y else None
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
            "Out-of-bag predictions need a bagged scikit-learn tree model and, as X, its training rows in "
            "their original order. For other rows, use permutation importance with out_of_bag=False."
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


@dataclass(frozen=True)
class LossEvaluator:
    """Scores intact and shuffled predictions against the response."""

    output: Output
    loss: Loss
    actual: np.ndarray | None  # (rows of X, targets); None compares with the model's own predictions
    ratio: bool

    @classmethod
    def of(cls, query: Query, loss: Any, ratio: bool) -> "LossEvaluator":
        context, output, own = query.context, query.output, named_loss(loss)
        if not context.y:
            if ratio:
                raise ValueError("A ratio of losses needs y. Pass y to the Explainer, or use ratio=False.")
            if own is None or own not in _CHANGE_NAMES:
                raise ValueError(
                    f"loss={loss!r} needs y. Pass y to the Explainer, or use 'rmse', 'mse' or 'mae'."
                )
            return cls(output, own, None, ratio)
        if output.scale == "link":
            raise ValueError(
                "Losses compare predictions with y, so they use scale='response'. Leave out scale, or y."
            )
        model, classes = context.model, None
        if model.is_classifier and len(context.y) == 1:
            is_default = output.targets in (
                model.targets,
                model.targets[1:] if len(model.targets) == 2 else (),
            )
            classes = model.targets if is_default else (False, True) if len(output.targets) == 1 else None
            if classes is None and own is None:
                raise ValueError("A scorer or loss function needs one class or all as its target, not some.")
        actual = observed(context.y, model, output.targets)
        evaluator = cls(output, as_loss(loss, classes, actual), actual, ratio)
        if ratio and evaluator.loss.is_score:
            raise ValueError(
                f"{evaluator.loss.name} is a score, and only losses have a ratio. Use ratio=False."
            )
        return evaluator

    def measure(self, conditional: bool) -> Measure:
        """What the results of `compare` are."""
        suffix = ", conditional" if conditional else ""
        if self.actual is None:
            return Measure(f"{_CHANGE_NAMES[self.loss]} change in {self.output.units}{suffix}")
        if self.ratio:
            return Measure(f"ratio of {self.loss.name}{suffix}", null=1.0, is_loss=True)
        return Measure(
            f"{'fall' if self.loss.is_score else 'rise'} in {self.loss.name}{suffix}", is_loss=True
        )

    def outcomes(
        self, context: Context, rows: Rows, changes: list[Change], bag: OutOfBag | None
    ) -> tuple[np.ndarray, np.ndarray, Iterator[np.ndarray]]:
        """The response and the intact predictions, (rows, 1, targets), then each change's predictions in turn."""
        held = max(2, _HELD_PREDICTIONS // (len(rows) * changes[0].size * len(self.output.targets)))
        changes = [Change(), *changes]
        predictions = (
            found
            for batch in blocks(len(changes), held)
            for found in context.engine.individual(rows, changes[batch], self.output, bag)
        )
        intact = next(predictions)[:, None]
        return intact if self.actual is None else self.actual[rows.numbers, None], intact, predictions

    def rises(self, context: Context, rows: Rows, changes: list[Change], bag: OutOfBag | None) -> np.ndarray:
        """The change in the loss under each shuffle: (changes, repeats, targets or 1)."""
        (actual, intact, predictions), weights = self.outcomes(context, rows, changes, bag), rows.weights_of()
        base = self.loss.measure(actual, intact, weights)
        # A shuffle that changes no prediction changes no loss, whatever the order of summation.
        losses = np.array(
            [
                np.where((found == intact).all(), base, self.loss.measure(actual, found, weights))
                for found in predictions
            ]
        )
        return self.compare(base, losses)

    def compare(self, base: np.ndarray, losses: np.ndarray) -> np.ndarray:
        if self.ratio and not base.all():
            raise ValueError("The model's loss on these rows is 0, so there is no ratio. Use ratio=False.")
        return losses / base if self.ratio else losses - base
