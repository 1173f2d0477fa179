"""Answer the engine's questions from shares of near misses where the scale adds up, and else by swaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from interplay.data.rows import Rows
from interplay.data.table import WIDE, Table
from interplay.engines.base import Change, Engine, Mixer, Pair, Reduce, Reduced
from interplay.engines.moments import Moments
from interplay.engines.predict import check_predictions
from interplay.engines.runner import Runner
from interplay.engines.tree import additive, shapley, variants
from interplay.engines.tree.compile.compiled_model import CompiledModel
from interplay.engines.tree.compile.probes import check_reading
from interplay.engines.tree.compile.used_features import UsedFeatures, spread
from interplay.engines.tree.kernels.jit import compile_notice
from interplay.engines.tree.kernels.near_misses import NearMisses, double_starts
from interplay.engines.tree.kernels.walk import Binned, in_blocks, row_sets
from interplay.engines.tree.pair_moments import pair_moments
from interplay.models.ensemble import Ensemble
from interplay.models.model import Model, OutOfBag
from interplay.models.outputs.output import Output

# Work is counted in steps, each about one pass of one row over one side of one tree.
_STEPS_PER_PREDICTION = 1500
_STEPS_PER_VALUE = 4
_CYCLES_PER_PREDICTION = 8000
_MOST_SIDE_PAIRS = 1 << 26
_MOST_WIDE_SIDE_PAIRS = 1 << 24
_MOST_LEAF_ROWS = 1 << 35  # for triples


class TreeEngine(Engine):
    """Answers every question from the model's trees, once they have been checked against its predictions."""

    name = "tree"

    def __init__(self, model: Model, ensemble: Ensemble, rows: Rows, runner: Runner) -> None:
        super().__init__(model, runner)
        compile_notice.wanted = runner.progress is not False
        self.precision = 1e-13  # of long running sums, in float64 whatever the model uses
        self.trees = ensemble
        self._used = used = UsedFeatures(ensemble, rows.table)
        self.unused = frozenset(np.flatnonzero(used.place_of < 0).tolist())
        self.compiled = CompiledModel(used.ensemble, used.own, runner)
        check_reading(model, ensemble, rows.table, lambda table: self.compiled.raw(used.table(table)))

    @cached_property
    def _walk_steps(self) -> float:
        """The steps of one row's walk through all trees. It nearly misses more leaves the deeper they lie."""
        return self.compiled.n_trees * max(1.0, float(self.compiled.boxes.depth.mean())) ** 2 / 4

    def cost(self, changes: Sequence[Change]) -> float:
        walks = variants.count_walks(self._walked(changes)[0], self.compiled.n_raw)
        values = sum(change.size for change in changes) * self.compiled.n_raw
        return (walks * self._walk_steps + values * _STEPS_PER_VALUE) / _STEPS_PER_PREDICTION

    def parts(self, output: Output) -> "SumOfTrees | None":
        return None if output.linear is None else SumOfTrees(self.compiled, self._used, output.linear[0])

    def distinct(self, table: Table, feature: int) -> tuple[np.ndarray, np.ndarray]:
        if feature in self.unused:
            return np.zeros(1, np.intp), np.zeros(len(table), np.intp)
        binning = self.compiled.covering([self._used.table(table)]).binning
        bins = binning.bins(int(self._used.place_of[feature]), table[feature])
        return np.unique(bins, return_index=True, return_inverse=True)[1:]

    def vary(
        self,
        rows: Rows,
        changes: Sequence[Change],
        output: Output,
        reduce: Reduce[Reduced],
        out_of_bag: OutOfBag | None = None,
    ) -> Iterator[tuple[int, Reduced]]:
        check_predictions(len(rows) * sum(change.size for change in changes))
        rows, (walked, served) = self._used.rows(rows), self._walked(changes)

        def reduce_each(place: int, block: slice, predictions: np.ndarray) -> list[tuple[int, Reduced]]:
            return [(n, reduce(n, block, spread(predictions, changes[n], 1))) for n in served[place]]

        compiled = self.compiled.covering([rows.table], walked)
        found = variants.vary(compiled, rows, walked, output, reduce_each, out_of_bag)
        return (one for _, done in found for one in done)

    def _walked(self, changes: Sequence[Change]) -> tuple[list[Change], list[list[int]]]:
        """The changes to walk, and the numbers of those that each answers. One serves all that change nothing."""
        own = [self._used.change(change) for change in changes]
        served = [[number] for number, change in enumerate(own) if change.features]
        if idle := [number for number, change in enumerate(own) if not change.features]:
            served.insert(0, idle)
        return [own[numbers[0]] for numbers in served], served

    def average(self, rows: Rows, changes: Sequence[Change], output: Output) -> list[np.ndarray]:
        if output.linear is None or not _have_shortcuts([change.features for change in changes]):
            return super().average(rows, changes, output)
        offset = 0.0 if rows.offset is None else np.average(rows.offset, weights=rows.weights)
        rows, own = self._used.rows(rows), [self._used.change(change) for change in changes]
        sums = additive.average(self.compiled.covering([rows.table], own), rows, own, output.linear[0])
        base = output(self.compiled.ensemble.intercept + offset)
        return [spread(found + base, change, 0) for found, change in zip(sums, changes, strict=True)]

    def mixer(self, table: Table, player_of: np.ndarray) -> Mixer:
        table, player_of = self._used.table(table), player_of[self._used.numbers]
        compiled = self.compiled.covering([table])
        by_row = compiled.binned.all_bins(table).transpose(0, 2, 1).reshape(-1, table.width)

        def mix(points: np.ndarray, others: np.ndarray, coalitions: np.ndarray) -> np.ndarray:
            from_point = coalitions[:, player_of]
            mixed = np.where(from_point, by_row[points, None], by_row[others]).reshape(-1, table.width)
            bins = np.ascontiguousarray(in_blocks(mixed, mixed.dtype).transpose(0, 2, 1))
            sums = compiled.walk(Binned(bins, row_sets(np.ones((1, len(mixed)), bool))), len(mixed), {})[0]
            return (sums + compiled.ensemble.intercept).reshape(len(points), len(others), -1)

        return mix


@dataclass(frozen=True, eq=False)
class SumOfTrees:
    """The `SumOfParts` of an output that is the raw scores times `combine`, a (raw scores, targets) matrix."""

    compiled: CompiledModel
    used: UsedFeatures
    combine: np.ndarray

    def averages_quickly(self, n_rows: int, subsets: Sequence[Sequence[int]]) -> bool:
        if not _have_shortcuts(subsets):
            return False
        sizes = np.bincount([len(subset) for subset in subsets], minlength=4)
        if not sizes[2:].any():
            return True
        leaf_rows = int(sizes[3]) * len(self.compiled.boxes.end) * n_rows
        most = _MOST_WIDE_SIDE_PAIRS if len(self.used.place_of) > WIDE else _MOST_SIDE_PAIRS
        return self.compiled.n_side_pairs <= most and leaf_rows <= _MOST_LEAF_ROWS

    def pair_counts(self, rows: Rows) -> list[Any]:
        rows = self.used.rows(rows)
        misses = additive.near_misses(self.compiled.covering([rows.table]), rows, pairs=True)
        return [rows.weights_of().sum(), misses.inside, misses.single, misses.double]

    def pair_moments(self, rows: Rows, counts: list[Any], pairs: Sequence[Pair], joint: bool) -> Moments:
        rows = self.used.rows(rows)
        compiled, (total, inside, single, double) = self.compiled.covering([rows.table]), counts
        misses = NearMisses(inside, single, double, double_starts(compiled.boxes))
        places = self.used.place_of[np.asarray(pairs)]
        return pair_moments(compiled, rows, misses, places, self.combine / total, joint)

    def shapley_cost(self, n_rows: int, n_background: int) -> float:
        return shapley.count_cycles(self.compiled.boxes, n_rows, n_background) / _CYCLES_PER_PREDICTION

    def shapley_pairs(self, player_of: np.ndarray) -> np.ndarray:
        return shapley.pairs_on_a_path(self.compiled.boxes, player_of[self.used.numbers])

    def shapley_values(
        self, rows: Rows, background: Rows, player_of: np.ndarray, given: int = -1
    ) -> np.ndarray:
        rows, background = self.used.rows(rows), self.used.rows(background)
        compiled = self.compiled.covering([rows.table, background.table])
        raw = shapley.raw_values(compiled, rows, background, player_of[self.used.numbers], given)
        return raw * self.combine[0] if len(self.combine) == 1 else raw @ self.combine


def _have_shortcuts(subsets: Sequence[Sequence[int]]) -> bool:
    return all(1 <= len(subset) <= 3 for subset in subsets)
