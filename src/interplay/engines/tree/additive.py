"""Curves, surfaces and H over every row, on a scale where the trees add up."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.engines.base import Change, Pair
from interplay.engines.moments import Moments
from interplay.engines.runner import Runner
from interplay.engines.tree.binned_rows import BinnedRows, get_column
from interplay.engines.tree.binning import Binning
from interplay.engines.tree.forest import Forest, leaf_values, tree_batches
from interplay.engines.tree.jit import summing_kernel
from interplay.engines.tree.near_misses import NearMisses, count_misses, main_effects, no_misses
from interplay.engines.tree.pair_sweep import (
    PairIndex,
    Slots,
    index_pairs,
    make_slots,
    residuals,
    slots_of,
)
from interplay.engines.tree.walk import Binned, in_blocks, new_trail

_TASK_NODE_BLOCKS = 1 << 19
_KEPT_COUNTS = 1 << 23
_TASK_RESIDUALS = 1 << 22


class AdditiveEffects:
    """`combine` is a (raw scores, targets) matrix. Results leave out the intercept."""

    def __init__(
        self, forest: Forest, binning: Binning, binned: BinnedRows, runner: Runner, own: Rows
    ) -> None:
        self._forest, self._binning, self._binned, self._runner, self._own = (
            forest,
            binning,
            binned,
            runner,
            own,
        )
        self._kept: NearMisses | None = None

    @cached_property
    def _index(self) -> PairIndex:
        return index_pairs(self._forest)

    def _near_misses(self, rows: Rows, pairs: bool) -> NearMisses:
        if rows is self._own and self._kept is not None and (len(self._kept.double_start) or not pairs):
            return self._kept
        forest, misses = self._forest, no_misses(self._forest, pairs)

        def count(binned: Binned, weights: np.ndarray | None, trees: tuple[int, int]) -> None:
            count_misses(forest, *trees, binned, weights, new_trail(forest), misses)

        for chunk, binned in self._binned.chunks(rows.table):
            weights = None if rows.weights is None else in_blocks(rows.weights[chunk], np.float64)
            batches = tree_batches(forest, min(_TASK_NODE_BLOCKS // len(binned.bins), len(forest.end) // 8))
            self._runner.each(partial(count, binned, weights), batches, "Counting rows")
        if rows is self._own and len(misses.single) + len(misses.double) <= _KEPT_COUNTS:
            self._kept = misses
        return misses

    def _values(self, rows: Rows, weights: np.ndarray) -> np.ndarray:
        return leaf_values(self._forest, weights / rows.weights_of().sum())

    def average(self, rows: Rows, changes: Sequence[Change], combine: np.ndarray) -> list[np.ndarray]:
        """For changes of one or two features that are the same in every row."""
        points = [
            {
                j: np.broadcast_to(self._binning.bins(j, column)[pick[0]], change.shape).ravel()
                for j, column, pick in zip(change.features, change.values, change.picks, strict=True)
            }
            for change in changes
        ]
        misses = self._near_misses(rows, any(len(bins) == 2 for bins in points))
        results = [np.empty((change.size, combine.shape[1])) for change in changes]
        for target, weights in enumerate(combine.T):
            value = self._values(rows, weights)
            mean, effects = main_effects(self._forest, misses, value)
            joint = self._residuals_at(points, misses, value)
            for number, bins in enumerate(points):
                curves = sum(effects[self._forest.bin_start[j] + found] for j, found in bins.items())
                results[number][:, target] = mean + curves + joint.get(number, 0.0)
        return [result.reshape(*change.shape, -1) for result, change in zip(results, changes, strict=True)]

    def _residuals_at(
        self, points: list[dict[int, np.ndarray]], misses: NearMisses, value: np.ndarray
    ) -> dict[int, np.ndarray]:
        """The residual of each pair that has one, by its number. Pairs with the same first axis share a sweep."""
        sweeps, used = defaultdict(list), defaultdict(list)
        for number, bins in enumerate(points):
            if len(bins) == 2 and self._index.shares_path[min(bins), max(bins)]:
                sweeps[min(bins), bins[min(bins)].tobytes()].append(number)
                for j, found in bins.items():
                    used[j].append(found)
        if not sweeps:
            return {}
        slots = make_slots(self._forest, {j: np.concatenate(found) for j, found in used.items()})

        def sweep(numbers: list[int]) -> np.ndarray:
            j, partners = min(points[numbers[0]]), [max(points[number]) for number in numbers]
            own = slots_of(self._forest, slots, j, points[numbers[0]][j])
            others = np.array(
                [
                    slots_of(self._forest, slots, k, points[n][k])
                    for n, k in zip(numbers, partners, strict=True)
                ]
            )
            queries = (j, np.array(partners), own, others, np.arange(len(numbers)))
            return residuals(self._forest, self._index, misses, value, slots, *queries)

        swept = zip(
            sweeps.values(), self._runner.map(sweep, list(sweeps.values()), "Sweeping pairs"), strict=True
        )
        return {number: row for numbers, found in swept for number, row in zip(numbers, found, strict=True)}

    def pair_variances(
        self, rows: Rows, pairs: Sequence[Pair], combine: np.ndarray, joint: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        forest, misses = self._forest, self._near_misses(rows, pairs=True)
        first, second = np.sort(np.array(pairs), axis=1).T
        # Pairs that share no path have no residual, so they cost nothing unless their joint PD is wanted.
        active = np.flatnonzero(self._index.shares_path[first, second] | joint)
        active = active[np.argsort(first[active], kind="stable")]
        by_first = np.split(active, np.flatnonzero(np.diff(first[active])) + 1) if len(active) else []
        totals = [Moments()] * combine.shape[1]

        for chunk, binned in self._binned.chunks(rows.table):
            n_rows, weights = chunk.stop - chunk.start, np.array(rows.weights_of(chunk))
            bins = {j: get_column(binned.bins, j, n_rows) for j in np.union1d(first, second)}
            slots, points = make_slots(forest, bins), np.empty((rows.table.width, n_rows), np.uint32)
            for j, found in bins.items():
                points[j] = slots_of(forest, slots, j, found)
            size = max(16, _TASK_RESIDUALS // n_rows)
            tasks = [places[part] for places in by_first for part in blocks(len(places), size)]
            for target, target_weights in enumerate(combine.T):
                value = self._values(rows, target_weights)
                effects = main_effects(forest, misses, value)[1] if joint else None
                curves = {
                    j: effects[forest.bin_start[j] + found]
                    for j, found in bins.items()
                    if effects is not None
                }
                work = partial(self._spread, misses, value, slots, points, weights, curves)
                found = np.zeros((2, 2, len(pairs)))
                sweeps = [(first[places[0]], second[places]) for places in tasks]
                for places, spreads in zip(
                    tasks, self._runner.map(work, sweeps, "Sweeping pairs"), strict=True
                ):
                    found[..., places] = spreads
                totals[target] += Moments(weights.sum(), found[:, 0], found[:, 1])
        residual, both = np.stack([total.variance for total in totals], axis=-1)
        return residual, both

    def _spread(
        self,
        misses: NearMisses,
        value: np.ndarray,
        slots: Slots,
        points: np.ndarray,
        weights: np.ndarray,
        curves: dict[int, np.ndarray],
        task: tuple[int, np.ndarray],
    ) -> np.ndarray:
        """(residual or joint PD, mean or sum of squares, partners), over the rows of a chunk."""
        j, partners = task
        found = np.zeros((2, 2, len(partners)))
        terms = residuals(
            self._forest, self._index, misses, value, slots, j, partners, points[j], points, partners
        )
        _mean_and_squares(terms, weights, *found[0])
        if curves:
            for term, k in zip(terms, partners, strict=True):
                term += curves[j] + curves[k]
            _mean_and_squares(terms, weights, *found[1])
        return found


@summing_kernel
def _mean_and_squares(
    values: np.ndarray, weights: np.ndarray, means: np.ndarray, squares: np.ndarray
) -> None:
    """The weighted mean of each row of `values`, and its weighted sum of squared deviations."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    for row in range(len(values)):
        mean = square = 0.0
        for i in range(len(weights)):
            mean += weights[i] * values[row, i]
        mean /= total
        for i in range(len(weights)):
            square += weights[i] * (values[row, i] - mean) * (values[row, i] - mean)
        means[row], squares[row] = mean, square
