"""The observed response against the prediction, along each feature."""

import numpy as np

from interplay.context.context import Context
from interplay.context.grid_plan import plan_grids
from interplay.context.response import observed
from interplay.data.axis import Axis
from interplay.data.bins import Cells
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.errors import check_count
from interplay.models import Output
from interplay.results.calibration import Calibration, FeatureCalibration

_MOST_LEVELS = 100


def calibration(context: Context, features: list[int], output: Output, n_bins: int) -> Calibration:
    if not context.y:
        raise ValueError("calibration compares predictions with the response. Pass y to the Explainer.")
    check_count("n_bins", n_bins)
    rows, found = context.rows, {}
    truth = observed(context.y, context.model, output.targets)[rows.numbers]
    predictions = context.engine.predict(rows, output)
    plan = plan_grids(context, features, None, 50, (0.01, 0.99), _MOST_LEVELS)
    for j, grid in plan.grids.items():
        cells = Cells.of(Profile(rows.table[j], rows.weights), n_bins, _MOST_LEVELS)
        axis = Axis.of(Grid.of(grid.profile, cells.points))
        means = _cell_means(cells.place(rows.table[j]), cells.size, rows.weights_of(), truth, predictions)
        found[axis.name] = FeatureCalibration(axis, plan.axes[j], *(part[: axis.n_slots] for part in means))
    return Calibration(found, context.info(output, len(rows), True, plan.notes))


def _cell_means(
    cell: np.ndarray, n_cells: int, weights: np.ndarray, truth: np.ndarray, predictions: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each cell's share, mean response, mean prediction, and the standard error of their gap."""
    totals = np.bincount(cell, weights, n_cells)
    own = (weights / totals[cell])[:, None]

    def sums(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(cell, column, n_cells) for column in values.T])

    seen, predicted = sums(own * truth), sums(own * predictions)
    scatter = sums((own * (truth - predictions - (seen - predicted)[cell])) ** 2)
    freedom = 1 - sums(own**2)  # (n - 1) / n without weights
    return (
        totals / totals.sum(),
        seen,
        predicted,
        np.sqrt(scatter / np.where(freedom > 1e-9, freedom, np.nan)),
    )
