"""Which features add something to the predictions given the others, at a stated false discovery rate.

On rows that the model never saw, a feature is resampled given the others, and each row's loss is compared
with and without that (Watson and Wright, 2021). If y does not depend on the feature given the others, the
difference has mean 0. A one-sided t-test over rows gives a p-value, and the Benjamini-Yekutieli adjustment
holds for any dependence between the tests.
"""

from typing import Any

import numpy as np

from interplay.context.query import Query
from interplay.errors import check_count
from interplay.methods.importance.permutation import shuffles
from interplay.methods.importance.similar_rows import SimilarRows
from interplay.methods.losses.evaluator import LossEvaluator
from interplay.methods.losses.named import loss_name
from interplay.results.importance import Importance
from interplay.results.selection import Selection

_LEAST_ROWS = 30


def select_features(query: Query, fdr: float, loss: Any, n_repeats: int) -> Selection:
    """Test each player on the query's rows, which the model must never have seen."""
    from scipy import stats

    held_out, rows, players = query.context, query.rows, query.players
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
    # A root is no mean over rows, so RMSE is tested as MSE.
    evaluator = LossEvaluator.of(query, "mse" if loss_name(loss) == "rmse" else loss)
    per_row = evaluator.loss.per_row
    if per_row is None:
        raise ValueError(
            f"The test needs a loss for each row, which {evaluator.loss.name} is not. Use 'mse' or 'log_loss'."
        )

    rng = held_out.rng("selection")
    changes = shuffles(rows, rows, list(players.values()), n_repeats, rng, SimilarRows(rows, rng))
    actual, intact, predictions = evaluator.outcomes(held_out, rows, changes, None)
    base = per_row(actual, intact)
    rises = np.array([(per_row(actual, found) - base).mean(axis=(1, 2)) for found in predictions])
    rises[np.abs(rises).max(axis=1) <= 100 * held_out.engine.precision * base.mean()] = 0.0

    shares = rows.shares()
    means, n_effective = rises @ shares, 1 / np.sum(shares**2)
    errors = np.sqrt((rises - means[:, None]) ** 2 @ shares**2 * n_effective / (n_effective - 1))
    p_values = np.where(
        errors > 0, stats.t.sf(means / np.where(errors > 0, errors, 1.0), n_effective - 1), 1.0
    )
    importance = Importance(
        features=tuple(players),
        values=means,
        std_error=errors,
        kind="permutation",
        measure=evaluator.measure(conditional=True),
        rows=f"{len(rows):,} held-out rows",
        info=query.info(exact=False).over_all_targets(),
    )
    q_values = stats.false_discovery_control(p_values, method="by")
    return Selection(importance=importance, p_values=p_values, q_values=q_values, fdr=float(fdr))
