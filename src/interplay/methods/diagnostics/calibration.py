"""The observed response against the prediction, along each feature."""

from dataclasses import dataclass, replace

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
from interplay.methods.diagnostics.cell_means import CellMeans, cell_means
from interplay.methods.losses.unseen import FairPredictions
from interplay.results.calibration import Calibration, FeatureCalibration
from interplay.results.info import Info

GRID = GridSpec(most_levels=CHECKED_LEVELS)


def calibration(query: Query, n_bins: int) -> Calibration:
    """The mean response and the mean prediction in each bin of each feature."""
    outcomes, found = Outcomes.of(query), {}
    check_count("n_bins", n_bins)
    # Bins and shares are of all the rows, even any that have no out-of-bag prediction.
    query = query.in_memory()
    exposures = query.context.exposures(query.rows)
    weights = query.rows.weights_of() * (1.0 if exposures is None else exposures)
    for j, profile in zip(query.features, query.plan.profiles(query.features), strict=True):
        bins = Bins.of(profile, n_bins, CHECKED_LEVELS)
        axis = Axis.of(Grid.of(query.grids.grids[j].profile, bins.middles(profile)))
        means = outcomes.by_cell(bins.place(outcomes.query.rows.table[j]), bins.size)
        means["shares"] = np.bincount(bins.place(query.rows.table[j]), weights, bins.size) / weights.sum()
        found[axis.name] = FeatureCalibration(
            axis=axis, span=query.grids.axes[j], **{name: one[: axis.n_slots] for name, one in means.items()}
        )
    return Calibration(parts=found, info=outcomes.info)


@dataclass(frozen=True)
class Outcomes:
    """The response and its prediction in each of a query's rows, (rows, targets), per unit of any exposure."""

    query: Query
    actual: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray  # times any exposure
    info: Info

    @classmethod
    def of(cls, query: Query) -> "Outcomes":
        context, task = query.context, query.context.model.task
        task.require_estimates("calibration")
        if not context.y:
            raise ValueError("calibration compares predictions with the response. Pass y to the Explainer.")
        output = context.output("response", list(query.output.targets), "response", for_y=True)
        fair = FairPredictions.of(query, output)
        rows, predicted = fair.query.rows, fair.values
        actual, weights = observed(context.y, context.model, output.targets)[rows.numbers], rows.weights_of()
        label = "mean {}"  # observed as well as predicted
        if task.quantiles:  # a quantile predicts the share of the rows that lie below it
            levels = output.targets if len(task.quantiles) > 1 else task.quantiles
            actual, predicted = 1.0 * (actual <= predicted), np.broadcast_to(levels, actual.shape)
            label = "share at or below the {}"
        elif (exposures := context.exposures(rows)) is not None:
            actual, predicted = actual / exposures[:, None], predicted / exposures[:, None]
            weights, label = weights * exposures, "{} per unit of exposure"
        info = replace(fair.query.info(*fair.notes), labels=tuple(map(label.format, output.quantities)))
        return cls(fair.query, actual, predicted, weights, info)

    def by_cell(self, cell: np.ndarray, n_cells: int) -> dict[str, np.ndarray]:
        """The fields of `CellMeans`, each (cells, targets), for rows that are put in these cells."""
        found = [
            cell_means(cell, n_cells, self.weights, actual, predicted)
            for actual, predicted in zip(self.actual.T, self.predicted.T, strict=True)
        ]
        return dict(zip(CellMeans._fields, np.stack(found, axis=-1), strict=True))
