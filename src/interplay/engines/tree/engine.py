"""Answer the engine's questions with the kernels: shares of near misses where the scale adds up, else swaps."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.data.table import Table
from interplay.engines.base import Change, Engine, Mixer, Pair, Reduce, Reduced
from interplay.engines.predict import check_predictions
from interplay.engines.runner import Runner
from interplay.engines.tree.additive import AdditiveEffects
from interplay.engines.tree.binned_rows import BinnedRows, set_column
from interplay.engines.tree.binning import Binning
from interplay.engines.tree.forest import plant
from interplay.engines.tree.jit import compile_notice
from interplay.engines.tree.near_misses import side_pairs
from interplay.engines.tree.probes import check_reading
from interplay.engines.tree.shapley import TreeShapley
from interplay.engines.tree.swaps import swapped_scores
from interplay.engines.tree.vectors import BLOCK, LANES
from interplay.engines.tree.walk import Binned, in_blocks, row_sets
from interplay.models.ensemble import Ensemble
from interplay.models.model import Model
from interplay.models.out_of_bag import OutOfBag
from interplay.models.output import Output

# Budgets for max_rows="auto". A unit is about one pass of one row over one side of one tree.
_BUDGET = 3_000_000_000
_COST_OF_VALUE = 4
_MOST_SIDE_PAIRS = 1 << 26
_PASS_WIDTH = 4096  # new values per row in one walk
_TASK_CELLS = 1 << 21


class TreeEngine(Engine):
    name = "tree"

    def __init__(self, model: Model, ensemble: Ensemble, rows: Rows, runner: Runner) -> None:
        super().__init__(model, runner)
        compile_notice.wanted = runner.progress is not False
        self.precision = 1e-13  # of long running sums, in float64 whatever the model uses
        self.intercept = ensemble.intercept
        self.binning = Binning(ensemble)
        self.forest = plant(ensemble, self.binning.splits, self.binning.n_bins)
        self.binned = BinnedRows(self.binning, rows.table, runner)
        self._n_trees, self._n_raw = len(ensemble.roots), len(ensemble.intercept)
        check_reading(model, ensemble, rows.table, self._raw)
        self._additive = AdditiveEffects(self.forest, self.binning, self.binned, runner, rows)

    def _raw(self, table: Table) -> np.ndarray:
        return self._walk(self.binned.whole(table), len(table), {})[0] + self.intercept

    def _walk(
        self, binned: Binned, n_rows: int, new_bins: dict[int, np.ndarray]
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        return swapped_scores(self.forest, (0, self._n_trees), binned, n_rows, self._n_raw, new_bins)

    @cached_property
    def _walk_cost(self) -> float:
        """Of one row's walk through all trees: it nearly misses more leaves the deeper they lie."""
        return self._n_trees * max(1.0, float(self.forest.depth.mean())) ** 2 / 4

    @cached_property
    def _pairs_fit(self) -> bool:
        return int(side_pairs(self.forest).sum()) <= _MOST_SIDE_PAIRS

    def affordable_rows(self, changes: Sequence[Change]) -> int:
        walks = sum(
            1 if len(changes[numbers[0]].features) < 2 else _n_walks(changes[numbers[0]]) / 2
            for numbers in self._passes(changes)
        )
        values = sum(change.size for change in changes) * self._n_raw
        return int(_BUDGET // max(1, walks * self._walk_cost + values * _COST_OF_VALUE))

    def _has_shortcut(self, changes: Sequence[Change], output: Output) -> bool:
        return output.linear is not None and all(len(change.features) in (1, 2) for change in changes)

    def averages_every_row(
        self, rows: Rows, changes: Sequence[Change], output: Output, share: float = 1.0
    ) -> bool:
        if self._has_shortcut(changes, output) and (
            all(len(c.features) == 1 for c in changes) or self._pairs_fit
        ):
            return True
        return super().averages_every_row(rows, changes, output, share)

    def pairs_every_row(self, rows: Rows, pairs: Sequence[Pair], output: Output) -> bool:
        return self._pairs_fit if output.linear is not None else super().pairs_every_row(rows, pairs, output)

    def average(self, rows: Rows, changes: Sequence[Change], output: Output) -> list[np.ndarray]:
        if output.linear is None or not self._has_shortcut(changes, output):
            return super().average(rows, changes, output)
        start = self.intercept + (
            0.0 if rows.offset is None else np.average(rows.offset, weights=rows.weights)
        )
        return [sums + output(start) for sums in self._additive.average(rows, changes, output.linear[0])]

    def pair_variances(
        self, rows: Rows, pairs: Sequence[Pair], output: Output, joint: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        if output.linear is None:
            return super().pair_variances(rows, pairs, output, joint)
        return self._additive.pair_variances(rows, pairs, output.linear[0], joint)

    def tree_shapley(self, output: Output) -> TreeShapley | None:
        return (
            None if output.linear is None else TreeShapley(self.forest, self.binned, self.runner, self._n_raw)
        )

    def mixer(self, table: Table) -> Mixer:
        by_row = self.binned.all_bins(table).transpose(0, 2, 1).reshape(-1, table.width)

        def mix(points: np.ndarray, others: np.ndarray, from_point: np.ndarray) -> np.ndarray:
            mixed = np.where(from_point, by_row[points, None], by_row[others]).reshape(-1, table.width)
            bins = np.ascontiguousarray(in_blocks(mixed, mixed.dtype).transpose(0, 2, 1))
            sums = self._walk(Binned(bins, row_sets(np.ones((1, len(mixed)), bool))), len(mixed), {})[0]
            return (sums + self.intercept).reshape(len(points), len(others), -1)

        return mix

    def _passes(self, changes: Sequence[Change]) -> list[list[int]]:
        """The changes' numbers, grouped so that changes of different single features share a walk."""
        passes: list[list[int]] = []
        shared: dict[tuple[int, ...], int] = {}
        width = 0
        for number, change in enumerate(changes):
            if len(change.features) > 1:
                passes.append([number])
                continue
            extra = (change.size + LANES) * self._n_raw
            if shared and (change.features in shared or width + extra > _PASS_WIDTH):
                passes.append(list(shared.values()))
                shared, width = {}, 0
            shared[change.features], width = number, width + extra
        return [*passes, list(shared.values())] if shared else passes

    def vary(
        self,
        rows: Rows,
        changes: Sequence[Change],
        output: Output,
        reduce: Reduce[Reduced],
        out_of_bag: OutOfBag | None = None,
    ) -> Iterator[tuple[int, Reduced]]:
        check_predictions(len(rows) * sum(change.size for change in changes))
        value_bins: dict[int, np.ndarray] = {}
        for change in changes:
            for j, column in zip(change.features, change.values, strict=True):
                if id(column) not in value_bins:
                    value_bins[id(column)] = self.binning.bins(j, column)

        def work(chunk: slice, whole: Binned, task: tuple[list[int], slice]) -> list[tuple[int, Reduced]]:
            numbers, part = task
            block, n_rows = slice(chunk.start + part.start, chunk.start + part.stop), part.stop - part.start
            binned = Binned(*(array[part.start // BLOCK : -(-part.stop // BLOCK)] for array in whole))
            start = self.intercept + (0.0 if rows.offset is None else rows.offset[block, None, None])
            if out_of_bag is not None:
                members = out_of_bag.mask[:, rows.numbers[block]]
                binned = binned._replace(present=row_sets(members))
                upweight = (self._n_trees / members.sum(axis=0))[:, None, None]
            new_bins = [
                {
                    j: value_bins[id(column)][pick]
                    for j, column, pick in zip(c.features, c.values, c.picks_of(block), strict=True)
                }
                for c in (changes[number] for number in numbers)
            ]
            done = []
            for number, sums in zip(numbers, self._variant_sums(binned, n_rows, new_bins), strict=True):
                raw = (sums if out_of_bag is None else sums * upweight) + start
                done.append(
                    (number, reduce(number, block, output(raw).reshape(n_rows, *changes[number].shape, -1)))
                )
            return done

        passes = self._passes(changes)
        for chunk, whole in self.binned.chunks(rows.table):
            n_rows, tasks = chunk.stop - chunk.start, []
            for numbers in passes:
                width = sum(changes[number].size for number in numbers) * self._n_raw
                n_blocks = max(1, min(_TASK_CELLS // width // BLOCK, n_rows // (8 * BLOCK), 8))
                tasks += [(numbers, part) for part in blocks(n_rows, n_blocks * BLOCK)]
            for done in self.runner.map(partial(work, chunk, whole), tasks, "Walking the trees"):
                yield from done

    def _variant_sums(
        self, binned: Binned, n_rows: int, changes: list[dict[int, np.ndarray]]
    ) -> Iterator[np.ndarray]:
        """The sum of the trees, (rows, variants, raw scores), for each change of one pass."""
        if len(changes[0]) > 1:
            yield self._joint_sums(binned, n_rows, changes[0])
            return
        swaps = {j: bins.reshape(len(bins), -1) for change in changes for j, bins in change.items()}
        sums, shifts = self._walk(binned, n_rows, swaps)
        for change in changes:
            yield sums[:, None] + (shifts[next(iter(change))] if change else 0.0)

    def _joint_sums(self, binned: Binned, n_rows: int, new_bins: dict[int, np.ndarray]) -> np.ndarray:
        """Several features at once: set them variant by variant, swapping the last where it varies alone."""
        shape = np.broadcast_shapes(*(bins.shape[1:] for bins in new_bins.values()))
        *others, last = new_bins
        swap_last = _last_varies_alone(list(new_bins.values()))
        spread = {j: np.broadcast_to(bins, (len(bins), *shape)) for j, bins in new_bins.items()}
        changed = binned._replace(bins=binned.bins.copy())
        result = np.empty((n_rows, *shape, self._n_raw))
        for place in np.ndindex(shape[:-1] if swap_last else shape):
            for j in others if swap_last else new_bins:
                set_column(changed.bins, j, spread[j][:, *place].reshape(len(spread[j]), -1)[:, 0])
            sums, shifts = self._walk(changed, n_rows, {last: spread[last][:, *place]} if swap_last else {})
            result[:, *place] = sums[:, None] + shifts[last] if swap_last else sums
        return result.reshape(n_rows, -1, self._n_raw)


def _last_varies_alone(picks: Sequence[np.ndarray]) -> bool:
    return picks[-1].ndim > 1 and picks[-1].shape[-1] > 1 and all(pick.shape[-1] == 1 for pick in picks[:-1])


def _n_walks(change: Change) -> int:
    return change.size // change.shape[-1] if _last_varies_alone(change.picks) else change.size
