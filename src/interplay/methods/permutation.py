"""Permutation importance: how much worse the predictions get when a feature takes other rows' values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.engines.base import Change
from interplay.errors import check_choice, check_count
from interplay.methods.losses import LOSSES, Loss, as_loss
from interplay.methods.subject import MaxRows, Subject, row_limit
from interplay.methods.truth import observed
from interplay.models import OutOfBag, Output
from interplay.results.importance import Importance

_HELD_PREDICTIONS = 1 << 24

Donors = Callable[[list[int]], np.ndarray]
"""For a group of features, the rows (of `Subject.rows`) that give their values: (rows, repeats)."""


def permutation_importance(
    subject: Subject,
    players: dict[str, list[int]],
    *,
    loss: Any,
    n_repeats: int,
    ratio: bool,
    out_of_bag: bool | Literal["auto"],
    scale: str | None,
    target: Any,
    max_rows: MaxRows,
) -> Importance:
    check_count("n_repeats", n_repeats)
    if subject.y and scale == "link":
        raise ValueError(
            "Losses compare predictions with y, so they use scale='response'. Leave out scale, or y."
        )
    if ratio and not subject.y:
        raise ValueError("A ratio of losses needs y. Pass y to the Explainer, or use ratio=False.")
    output = subject.output(scale, target, "response")
    judge = _Judge.of(subject, output, loss, ratio)
    bag = _bag(subject, out_of_bag)
    rows = subject.rows if bag is None else subject.rows.where(bag.mask.any(axis=0)[subject.rows.numbers])

    lanes = np.zeros((1, n_repeats), np.intp)
    affordable = subject.engine.affordable_rows(
        [Change.borrowing(rows, group, lanes) for group in players.values()]
    )
    size = row_limit(max_rows, len(rows), affordable)
    repeats = np.concatenate(
        [
            judge.rises(subject, part, donors, players, bag)
            for part, donors in _designs(subject, rows, size, n_repeats)
        ],
        axis=1,
    )
    errors = (
        repeats.std(axis=1, ddof=1) / np.sqrt(n_repeats)
        if n_repeats > 1
        else np.full_like(repeats[:, 0], np.nan)
    )

    info = subject.info(output, size, exact=False)
    if repeats.shape[2] < len(output.targets):  # one loss over all targets
        info = replace(info, targets=("all",), labels=(output.units,))
    pick = ... if info.has_output_axis else (..., 0)
    which = f"{'' if bag is None else 'out-of-bag '}rows"
    described = f"{size:,} {which}" if size == len(rows) else f"samples of {size:,} of {len(rows):,} {which}"
    if bag is None:
        described += " of X"
    return Importance(
        tuple(players), repeats.mean(axis=1)[pick], errors[pick], info, "permutation", judge.label, described
    )


def _bag(subject: Subject, wanted: bool | str) -> OutOfBag | None:
    check_choice("out_of_bag", wanted, ("auto", True, False))
    bag = subject.out_of_bag if wanted else None
    if wanted is True and bag is None:
        raise ValueError(
            "Out-of-bag predictions need a bagged scikit-learn tree model and, as X, its training rows in their "
            "original order. For other rows, use out_of_bag=False."
        )
    return bag


def _designs(subject: Subject, rows: Rows, size: int, n_repeats: int) -> Iterator[tuple[Rows, Donors]]:
    """All rows with all repeats, or a fresh sample for each repeat so that their spread includes the sampling."""
    rng, pool = subject.rng("permutation"), subject.rows
    for width in [n_repeats] if size == len(rows) else [1] * n_repeats:
        part = rows.sample(size, rng)
        donors = np.column_stack([pool.draw(size, rng) for _ in range(width)])
        yield part, lambda group, donors=donors: donors  # type: ignore[misc]


@dataclass(frozen=True)
class _Judge:
    output: Output
    loss: Loss
    truth: np.ndarray | None  # (rows of X, targets); None compares with the model's own predictions
    ratio: bool

    @classmethod
    def of(cls, subject: Subject, output: Output, loss: Any, ratio: bool) -> "_Judge":
        if not subject.y:
            if loss not in ("rmse", "mse", "mae"):
                raise ValueError(
                    f"loss={loss!r} needs y. Pass y to the Explainer, or use 'rmse', 'mse' or 'mae'."
                )
            return cls(output, LOSSES[loss], None, ratio)
        model, classes = subject.model, None
        if model.is_classifier and len(subject.y) == 1:
            is_default = output.targets in (model.targets, model.targets[1:] * (len(model.targets) == 2))
            classes = model.targets if is_default else (False, True) if len(output.targets) == 1 else None
        truth = observed(subject.y, model, output.targets)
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

    def rises(
        self,
        subject: Subject,
        rows: Rows,
        donors: Donors,
        players: dict[str, list[int]],
        bag: OutOfBag | None,
    ) -> np.ndarray:
        """(players, repeats, targets or 1)."""
        changes = [
            Change(),
            *(Change.borrowing(subject.rows, group, donors(group)) for group in players.values()),
        ]
        held = max(2, _HELD_PREDICTIONS // (len(rows) * changes[1].size * len(self.output.targets)))
        predictions = (
            found
            for batch in blocks(len(changes), held)
            for found in subject.engine.individual(rows, changes[batch], self.output, bag)
        )
        intact, weights = next(predictions)[:, None], rows.weights_of()
        truth = intact if self.truth is None else self.truth[rows.numbers, None]
        base = self.loss.measure(truth, intact, weights)
        if self.ratio and not base.all():
            raise ValueError("The model's loss on these rows is 0, so there is no ratio. Use ratio=False.")
        # A shuffle that changes no prediction changes no loss, whatever the order of summation.
        losses = np.array(
            [
                np.where((found == intact).all(), base, self.loss.measure(truth, found, weights))
                for found in predictions
            ]
        )
        return losses / base if self.ratio else losses - base
