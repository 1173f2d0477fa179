"""H's second pass: the spread over the rows of each pair's residual, and of its whole partial dependence."""

from dataclasses import dataclass

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.engines.moments import Moments
from interplay.engines.tree.compile.binned_rows import get_column
from interplay.engines.tree.compile.compiled_model import CompiledModel
from interplay.engines.tree.kernels.boxes import leaf_values
from interplay.engines.tree.kernels.jit import summing_kernel
from interplay.engines.tree.kernels.near_misses import NearMisses, main_effects
from interplay.engines.tree.kernels.pair_sweep import Slots, make_slots, residuals, slots_of

_TASK_RESIDUALS = 1 << 22


def pair_moments(
    compiled: CompiledModel,
    rows: Rows,
    misses: NearMisses,
    pairs: np.ndarray,
    combine: np.ndarray,
    joint: bool,
) -> Moments:
    """Of (residual or joint PD, pairs, targets). `combine` is divided by the weight of the rows in `misses`.

    In `pairs`, -1 stands for a feature that no tree tests. Such a pair has no residual, and is left at 0.
    """
    boxes = compiled.boxes
    first, second = np.sort(pairs, axis=1).T
    # Pairs that share no path have no residual, so they cost nothing unless their joint PD is wanted.
    active = np.flatnonzero((compiled.pair_index.shares_path[first, second] | joint) & (first >= 0))
    active = active[np.argsort(first[active], kind="stable")]
    by_first = np.split(active, np.flatnonzero(np.diff(first[active])) + 1) if len(active) else []
    total = Moments()

    for chunk, binned in compiled.binned.chunks(rows.table):
        n_rows, weights = chunk.stop - chunk.start, np.array(rows.weights_of(chunk))
        bins = {j: get_column(binned.bins, j, n_rows) for j in np.union1d(first[active], second[active])}
        slots, points = make_slots(boxes, bins), np.empty((rows.table.width, n_rows), binned.bins.dtype)
        for j, own in bins.items():
            points[j] = slots_of(boxes, slots, j, own)
        tasks = [
            places[part]
            for places in by_first
            for part in blocks(len(places), max(16, _TASK_RESIDUALS // n_rows))
        ]
        sweeps = [(first[places[0]], second[places]) for places in tasks]
        found = np.zeros((2, 2, len(pairs), combine.shape[1]))
        for target, target_weights in enumerate(combine.T):
            value, curves = leaf_values(boxes, target_weights), {}
            if joint:
                effects = main_effects(boxes, misses, value)[1]
                curves = {
                    j: effects[boxes.bin_start[j] + np.flatnonzero(np.bincount(own))]
                    for j, own in bins.items()
                }
            work = _Chunk(compiled, misses, value, slots, points, weights, curves).spread
            for places, spreads in zip(
                tasks, compiled.runner.map(work, sweeps, "Sweeping pairs"), strict=True
            ):
                found[:, :, places, target] = spreads
        total += Moments(weights.sum(), found[:, 0], found[:, 1])
    return total


@dataclass(frozen=True)
class _Chunk:
    compiled: CompiledModel
    misses: NearMisses
    value: np.ndarray
    slots: Slots
    points: np.ndarray  # (features, rows) slots
    weights: np.ndarray
    curves: dict[int, np.ndarray]  # each feature's own effect by slot, if the joint PD is wanted

    def spread(self, task: tuple[int, np.ndarray]) -> np.ndarray:
        """The moments of one feature's pairs: (residual or joint PD, mean or sum of squares, partners)."""
        j, partners = task
        points, sizes, curves = self.points, self.slots.size[partners], self.curves
        box = (
            self.compiled.boxes,
            self.compiled.pair_index,
            self.misses,
            self.value,
            self.slots,
            j,
            partners,
        )
        found = np.zeros((2, 2, len(partners)))
        # Where pairs have few cells, reading their tables in row order beats visiting the rows in the sweep.
        if self.slots.size[j] * sizes.sum() <= 2 * points.shape[1] * len(partners):
            table = residuals(*box, points[j, :0], points[:0], partners)
            lookup = (points[j], points, partners, np.cumsum(sizes) - sizes, self.weights)
            _table_moments(table, *lookup, *found[0])
            if curves:
                table += curves[j][:, None] + np.concatenate([curves[k] for k in partners])
                _table_moments(table, *lookup, *found[1])
        else:
            terms = residuals(*box, points[j], points, partners)
            found[0] = _moments(terms, self.weights)
            if curves:
                found[1] = _moments(
                    terms + [curves[k][points[k]] for k in partners] + curves[j][points[j]], self.weights
                )
        return found


def _moments(terms: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found = Moments.of(terms.T, weights)
    return found.mean, found.squares


@summing_kernel
def _table_moments(
    table: np.ndarray,
    own: np.ndarray,
    points: np.ndarray,
    partners: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
) -> None:
    """For each partner, the weighted mean and sum of squares of table[own slot, offset + partner's slot]."""
    cells, width, total, heaviest = table.reshape(-1), np.uint64(table.shape[1]), 0.0, 0
    for i in range(len(weights)):
        total += weights[i]
        heaviest = i if weights[i] > weights[heaviest] else heaviest
    for partner in range(len(partners)):
        theirs, mine = points[partners[partner]], cells[offsets[partner] :]
        origin, first, second = (
            mine[own[heaviest] * width + theirs[heaviest]],
            0.0,
            0.0,
        )  # keeps the sums precise
        for i in range(len(weights)):
            deviation = mine[own[i] * width + theirs[i]] - origin
            first += weights[i] * deviation
            second += weights[i] * deviation * deviation
        means[partner], squares[partner] = origin + first / total, max(second - first * first / total, 0.0)
