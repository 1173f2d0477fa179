"""Permutation importance: how much worse the predictions get when a feature takes other rows' values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from interplay.context.context import Context, MaxRows, row_limit
from interplay.context.response import observed
from interplay.data.rows import Rows, blocks, draw
from interplay.engines.base import Change
from interplay.engines.moments import weighted_sum
from interplay.errors import check_choice, check_count
from interplay.methods.importance.losses import LOSSES, Loss, as_loss
from interplay.methods.importance.similar_rows import SimilarRows
from interplay.models import OutOfBag, Output
from interplay.results.importance import Importance

_HELD_PREDICTIONS = 1 << 24


def permutation_importance(
    context: Context,
    players: dict[str, list[int]],
    *,
    scale: str | None,
    target: Any,
    max_rows: MaxRows,
    loss: Any = "rmse",
    n_repeats: int = 5,
    ratio: bool = False,
    conditional: bool = False,
    out_of_bag: bool | Literal["auto"] = "auto",
) -> Importance:
    check_count("n_repeats", n_repeats)
    if context.y and scale == "link":
        raise ValueError(
            "Losses compare predictions with y, so they use scale='response'. Leave out scale, or y."
        )
    if ratio and not context.y:
        raise ValueError("A ratio of losses needs y. Pass y to the Explainer, or use ratio=False.")
    output = context.output(scale, target, "response")
    judge = Judge.of(context, output, loss, ratio)
    bag = find_bag(context, out_of_bag)
    rows = context.rows if bag is None else context.rows.where(bag.mask.any(axis=0)[context.rows.numbers])

    lanes = np.zeros((1, n_repeats), np.intp)
    affordable = context.engine.affordable_rows(
        [Change.borrowing(rows, group, lanes) for group in players.values()]
    )
    n_rows = context.n_rows if bag is None else len(rows)
    size, groups = row_limit(max_rows, n_rows, affordable), list(players.values())
    if context.partitions is not None and size == n_rows and judge.loss.per_row and not conditional:
        job = (replace(judge, truth=None), rows, groups, n_repeats, context.seed)
        weight, totals = context.sum(_summed_losses, *job)
        base, *losses = (judge.loss.finish(total / weight) for total in totals)
        repeats = judge.compare(base, np.array(losses))
    else:
        size, rng, found = min(size, len(rows)), context.rng("permutation"), []
        similar = SimilarRows(context.rows, context.rng("similar rows")) if conditional else None
        # With a sample of rows, each repeat takes a fresh one, so that their spread includes the sampling.
        for width in [n_repeats] if size == len(rows) else [1] * n_repeats:
            part = rows.sample(size, rng)
            found.append(
                judge.rises(context, part, shuffles(context.rows, part, groups, width, rng, similar), bag)
            )
        repeats = np.concatenate(found, axis=1)
    errors = (
        repeats.std(axis=1, ddof=1) / np.sqrt(n_repeats)
        if n_repeats > 1
        else np.full_like(repeats[:, 0], np.nan)
    )

    info = context.info(output, size, exact=False)
    if repeats.shape[2] < len(output.targets):  # one loss over all targets
        info = info.over_all_targets()
    which = f"{'' if bag is None else 'out-of-bag '}rows"
    described = f"{size:,} {which}" if size == n_rows else f"samples of {size:,} of {n_rows:,} {which}"
    if bag is None:
        described += " of X"
    label = judge.label + ", conditional" * bool(conditional)
    return Importance(
        tuple(players),
        info.as_given(repeats.mean(axis=1)),
        info.as_given(errors),
        info,
        "permutation",
        label,
        described,
    )


def _summed_losses(
    part: Context, number: int, judge: "Judge", pool: Rows, groups: list[list[int]], n_repeats: int, seed: int
) -> tuple[float, list[np.ndarray]]:
    """A partition's weight and its total losses, intact and then shuffled. Donors come from all partitions."""
    per_row, weights = judge.loss.per_row, part.rows.weights_of()
    assert per_row is not None
    judge = replace(judge, truth=observed(part.y, part.model, judge.output.targets) if part.y else None)
    donors = _pool_donors(pool, len(part.rows), n_repeats, seed, number)
    changes = [Change.borrowing(pool, group, donors) for group in groups]
    truth, intact, predictions = judge.outcomes(part, part.rows, changes, None)
    base = per_row(truth, intact)
    total = weighted_sum(base, weights)
    return weights.sum(), [
        total,
        *(total + weighted_sum(per_row(truth, found) - base, weights) for found in predictions),
    ]


def _pool_donors(pool: Rows, size: int, n_repeats: int, seed: int, number: int) -> np.ndarray:
    """If the pool is a sample, each repeat has a share of its own, so that their spread includes the sampling."""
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
class Judge:
    output: Output
    loss: Loss
    truth: np.ndarray | None  # (rows of X, targets); None compares with the model's own predictions
    ratio: bool

    @classmethod
    def of(cls, context: Context, output: Output, loss: Any, ratio: bool) -> "Judge":
        if not context.y:
            loss = loss.lower() if isinstance(loss, str) else loss
            if loss not in ("rmse", "mse", "mae"):
                raise ValueError(
                    f"loss={loss!r} needs y. Pass y to the Explainer, or use 'rmse', 'mse' or 'mae'."
                )
            return cls(output, LOSSES[loss], None, ratio)
        model, classes = context.model, None
        if model.is_classifier and len(context.y) == 1:
            is_default = output.targets in (model.targets, model.targets[1:] * (len(model.targets) == 2))
            classes = model.targets if is_default else (False, True) if len(output.targets) == 1 else None
            if classes is None and not (isinstance(loss, str) and loss.lower() in LOSSES):
                raise ValueError("A scorer or loss function needs one class or all as its target, not some.")
        truth = observed(context.y, model, output.targets)
        judge = cls(output, as_loss(loss, classes, truth), truth, ratio)
        if ratio and judge.loss.is_score:
            raise ValueError(f"{judge.loss.name} is a score, and only losses have a ratio. Use ratio=False.")
        return judge

    @property
    def label(self) -> str:
        if self.truth is None:
            mean = {"RMSE": "RMS", "MSE": "mean squared", "MAE": "mean absolute"}[self.loss.name]
            return f"{mean} change in {self.output.units}"
        if self.ratio:
            return f"ratio of {self.loss.name}"
        return f"{'fall' if self.loss.is_score else 'rise'} in {self.loss.name}"

    def outcomes(
        self, context: Context, rows: Rows, changes: list[Change], bag: OutOfBag | None
    ) -> tuple[np.ndarray, np.ndarray, Iterator[np.ndarray]]:
        """The truth and the intact predictions, (rows, 1, targets), then each change's predictions in turn."""
        held = max(2, _HELD_PREDICTIONS // (len(rows) * changes[0].size * len(self.output.targets)))
        changes = [Change(), *changes]
        predictions = (
            found
            for batch in blocks(len(changes), held)
            for found in context.engine.individual(rows, changes[batch], self.output, bag)
        )
        intact = next(predictions)[:, None]
        return intact if self.truth is None else self.truth[rows.numbers, None], intact, predictions

    def rises(self, context: Context, rows: Rows, changes: list[Change], bag: OutOfBag | None) -> np.ndarray:
        """(changes, repeats, targets or 1)."""
        (truth, intact, predictions), weights = self.outcomes(context, rows, changes, bag), rows.weights_of()
        base = self.loss.measure(truth, intact, weights)
        # A shuffle that changes no prediction changes no loss, whatever the order of summation.
        losses = np.array(
            [
                np.where((found == intact).all(), base, self.loss.measure(truth, found, weights))
                for found in predictions
            ]
        )
        return self.compare(base, losses)

    def compare(self, base: np.ndarray, losses: np.ndarray) -> np.ndarray:
        if self.ratio and not base.all():
            raise ValueError("The model's loss on these rows is 0, so there is no ratio. Use ratio=False.")
        return losses / base if self.ratio else losses - base
