"""Which features add something to the predictions given the others, at a stated false discovery rate.

On rows that the model never saw, a feature is resampled given the others, and each row's loss is compared
with and without that (Watson and Wright, 2021). If y does not depend on the feature given the others, the
difference has mean 0. A one-sided t-test over rows gives a p-value, and the Benjamini-Yekutieli adjustment
holds for any dependence between the tests.
"""

from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.errors import check_count
from interplay.methods.importance.permutation import Judge, shuffles
from interplay.methods.importance.similar_rows import SimilarRows
from interplay.results.importance import Importance
from interplay.results.selection import Selection

_LEAST_ROWS = 30


def select_features(
    held_out: Context, players: dict[str, list[int]], fdr: float, loss: Any, n_repeats: int, target: Any
) -> Selection:
    from scipy import stats

    rows = held_out.rows
    check_count("n_repeats", n_repeats)
    if not held_out.y:
        raise ValueError("Selection compares losses, so it needs y for the held-out rows.")
    if not (isinstance(fdr, float | np.floating) and 0 < fdr < 1):
        raise ValueError(f"fdr must lie between 0 and 1, such as 0.1, not {fdr!r}.")
    if len(rows) < _LEAST_ROWS:
        raise ValueError(
            f"Selection needs at least {_LEAST_ROWS} held-out rows, not {len(rows)}; a few hundred are better."
        )
    if held_out.out_of_bag is not None:
        raise ValueError(
            "These are the model's training rows, on which noise looks useful. Pass held-out rows."
        )
    output = held_out.output("response", target, "response")
    judge = Judge.of(held_out, output, loss, ratio=False)
    per_row = judge.loss.per_row
    if per_row is None:
        raise ValueError(
            f"The test needs a loss for each row, which {judge.loss.name} is not. Use 'mse' or 'log_loss'."
        )

    rng = held_out.rng("selection")
    changes = shuffles(rows, rows, list(players.values()), n_repeats, rng, SimilarRows(rows, rng))
    truth, intact, predictions = judge.outcomes(held_out, rows, changes, None)
    base = per_row(truth, intact)
    rises = np.array([(per_row(truth, found) - base).mean(axis=(1, 2)) for found in predictions])
    rises[np.abs(rises).max(axis=1) <= 100 * held_out.engine.precision * base.mean()] = 0.0

    shares = rows.shares()
    means, n_effective = rises @ shares, 1 / np.sum(shares**2)
    errors = np.sqrt((rises - means[:, None]) ** 2 @ shares**2 * n_effective / (n_effective - 1))
    p_values = np.where(
        errors > 0, stats.t.sf(means / np.where(errors > 0, errors, 1.0), n_effective - 1), 1.0
    )
    info = held_out.info(output, len(rows), exact=False).over_all_targets()
    label = f"rise in {judge.loss.name.replace('RMSE', 'MSE')}, conditional"
    importance = Importance(
        tuple(players), means, errors, info, "permutation", label, f"{len(rows):,} held-out rows"
    )
    return Selection(importance, p_values, stats.false_discovery_control(p_values, method="by"), float(fdr))
