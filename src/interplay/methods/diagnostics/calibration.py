"""The observed response against the prediction, along each feature."""

from dataclasses import replace

import numpy as np

from interplay.context.grid_plan import (
    CHECKED_LEVELS,
    GridSpec,
)
from interplay.context.query import Query
from interplay.context.response import observed
from interplay.data.axis import Axis
from interplay.data.bins import Bins
from interplay.data.grids import Grid
from interplay.errors import check_count
from interplay.results.calibration import Calibration, FeatureCalibration

GRID = GridSpec(most_levels=CHECKED_LEVELS)


def calibration(query: Query, n_bins: int) -> Calibration:
    """The mean response and the mean prediction in each bin of each feature."""
    query, context = query.in_memory(), query.context
    task = context.model.task
    task.require_estimates("calibration")
    if not context.y:
        raise ValueError("calibration compares predictions with the response. Pass y to the Explainer.")
    check_count("n_bins", n_bins)
    rows, found = query.rows, {}
    actual = observed(context.y, context.model, query.output.targets)[rows.numbers]
    output = context.output("response", list(query.output.targets), "response", for_y=True)
    predictions = query.engine.predict(rows, output)
    labels = tuple(f"mean {quantity}" for quantity in output.quantities)  # observed as well as predicted
    if task.quantiles:  # a quantile predicts the share of the rows that lie below it
        levels = output.targets if len(task.quantiles) > 1 else task.quantiles
        actual, predictions = 1.0 * (actual <= predictions), np.broadcast_to(levels, actual.shape)
        labels = tuple(f"share at or below the {quantity}" for quantity in output.quantities)
    for j, profile in zip(query.features, query.plan.profiles(query.features), strict=True):
        bins = Bins.of(profile, n_bins, CHECKED_LEVELS)
        axis = Axis.of(Grid.of(query.grids.grids[j].profile, bins.middles(profile)))
        means = _cell_means(bins.place(rows.table[j]), bins.size, rows.weights_of(), actual, predictions)
        shares, seen, predicted, error = (part[: axis.n_slots] for part in means)
        found[axis.name] = FeatureCalibration(
            axis=axis,
            span=query.grids.axes[j],
            shares=shares,
            observed=seen,
            predicted=predicted,
            std_error=error,
        )
    return Calibration(parts=found, info=replace(query.info(), labels=labels))


def _cell_means(
    cell: np.ndarray, n_cells: int, weights: np.ndarray, actual: np.ndarray, predictions: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each cell's share, mean response, mean prediction, and the standard error of their gap."""
    totals = np.bincount(cell, weights, n_cells)
    own = (weights / totals[cell])[:, None]

    def sums(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(cell, column, n_cells) for column in values.T])

    seen, predicted = sums(own * actual), sums(own * predictions)
    scatter = sums((own * (actual - predictions - (seen - predicted)[cell])) ** 2)
    freedom = 1 - sums(own**2)  # (n - 1) / n without weights
    return (
        totals / totals.sum(),
        seen,
        predicted,
        np.sqrt(scatter / np.where(freedom > 1e-9, freedom, np.nan)),
    )
