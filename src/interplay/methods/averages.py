"""Mean predictions over rows: exact where the budget allows, else from a sample with its error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interplay.data.rows import Rows
from interplay.engines.base import Change
from interplay.engines.moments import Moments
from interplay.methods.subject import MaxRows, Subject, row_limit
from interplay.models import Output


@dataclass(frozen=True)
class Averages:
    means: list[np.ndarray]  # for each change, (*shape, targets)
    errors: list[np.ndarray]
    n_rows: int
    exact: bool


def average(
    subject: Subject,
    rows: Rows,
    changes: Sequence[Change],
    output: Output,
    max_rows: MaxRows,
    *,
    centred: bool = False,
    budget_share: float = 1.0,
) -> Averages:
    """With `centred`, the last variant of each change is a reference: it is subtracted, and left out."""
    engine = subject.engine
    if max_rows == "auto" and engine.averages_every_row(rows, changes, output, budget_share):
        max_rows = None
    affordable = int(engine.affordable_rows(changes) * budget_share) if max_rows == "auto" else 0
    size = row_limit(max_rows, len(rows), affordable)
    if size == len(rows):
        means = [centre(mean) if centred else mean for mean in engine.average(rows, changes, output)]
        return Averages(means, [np.zeros_like(mean) for mean in means], size, True)

    def reduce(number: int, block: slice, predictions: np.ndarray) -> Moments:
        return Moments.of(centre(predictions) if centred else predictions, np.ones(len(predictions)))

    totals = [Moments()] * len(changes)
    for number, moments in engine.vary(rows.sample(size, subject.rng("rows")), changes, output, reduce):
        totals[number] += moments
    errors = [np.sqrt(total.variance / (size - 1) * rows.unsampled_share(size)) for total in totals]
    return Averages([total.mean for total in totals], errors, size, False)


def centre(values: np.ndarray) -> np.ndarray:
    """(..., variants, targets) relative to the last variant, which is left out."""
    return values[..., :-1, :] - values[..., -1:, :]
