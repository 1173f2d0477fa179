"""Answer the engine's questions from shares of near misses where the scale adds up, and else by swaps."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines.base import Change, Engine, Mixer, Pair, Reduce, Reduced
from interplay.engines.moments import Moments
from interplay.engines.predict import check_predictions
from interplay.engines.runner import Runner
from interplay.engines.tree import additive, variants
from interplay.engines.tree.compile.compiled_model import CompiledModel
from interplay.engines.tree.compile.probes import check_reading
from interplay.engines.tree.kernels.jit import compile_notice
from interplay.engines.tree.kernels.near_misses import NearMisses, double_starts, side_pairs
from interplay.engines.tree.kernels.walk import Binned, in_blocks, row_sets
from interplay.engines.tree.pair_moments import pair_moments
from interplay.engines.tree.shapley import TreeShapley
from interplay.models.ensemble import Ensemble
from interplay.models.model import Model, OutOfBag
from interplay.models.outputs.output import Output

# Budgets for max_rows="auto". A unit is about one pass of one row over one side of one tree.
_BUDGET = 3_000_000_000
_COST_OF_VALUE = 4
_MOST_SIDE_PAIRS = 1 << 26
_MOST_LEAF_ROWS = 1 << 35  # for triples


class TreeEngine(Engine):
    name = "tree"

    def __init__(self, model: Model, ensemble: Ensemble, rows: Rows, runner: Runner) -> None:
        super().__init__(model, runner)
        compile_notice.wanted = runner.progress is not False
        self.precision = 1e-13  # of long running sums, in float64 whatever the model uses
        self.compiled = CompiledModel(ensemble, rows.table, runner)
        check_reading(model, ensemble, rows.table, self.compiled.raw)

    @cached_property
    def _walk_cost(self) -> float:
        """Of one row's walk through all trees: it nearly misses more leaves the deeper they lie."""
        return self.compiled.n_trees * max(1.0, float(self.compiled.boxes.depth.mean())) ** 2 / 4

    @cached_property
    def _pairs_fit(self) -> bool:
        return int(side_pairs(self.compiled.boxes).sum()) <= _MOST_SIDE_PAIRS

    def affordable_rows(self, changes: Sequence[Change]) -> int:
        walks = variants.count_walks(changes, self.compiled.n_raw)
        values = sum(change.size for change in changes) * self.compiled.n_raw
        return int(_BUDGET // max(1, walks * self._walk_cost + values * _COST_OF_VALUE))

    def averages_every_row(
        self, n_rows: int, changes: Sequence[Change], output: Output, share: float = 1.0
    ) -> bool:
        if _has_shortcut(changes, output) and self._shortcut_fits(
            n_rows, [change.features for change in changes]
        ):
            return True
        return super().averages_every_row(n_rows, changes, output, share)

    def observes_every_row(self, rows: Rows, subsets: Sequence[Sequence[int]], output: Output) -> bool:
        if output.linear is None:
            return super().observes_every_row(rows, subsets, output)
        return self._shortcut_fits(len(rows), subsets)

    def _shortcut_fits(self, n_rows: int, subsets: Sequence[Sequence[int]]) -> bool:
        sizes = np.bincount([len(subset) for subset in subsets], minlength=4)
        leaf_rows = int(sizes[3]) * len(self.compiled.boxes.end) * n_rows
        return not sizes[2:].any() or (self._pairs_fit and leaf_rows <= _MOST_LEAF_ROWS)

    def distinct(self, table: Table, feature: int) -> tuple[np.ndarray, np.ndarray]:
        bins = self.compiled.covering([table]).binning.bins(feature, table[feature])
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
        return variants.vary(
            self.compiled.covering([rows.table], changes), rows, changes, output, reduce, out_of_bag
        )

    def average(self, rows: Rows, changes: Sequence[Change], output: Output) -> list[np.ndarray]:
        if output.linear is None or not _has_shortcut(changes, output):
            return super().average(rows, changes, output)
        offset = 0.0 if rows.offset is None else np.average(rows.offset, weights=rows.weights)
        sums = additive.average(
            self.compiled.covering([rows.table], changes), rows, changes, output.linear[0]
        )
        return [found + output(self.compiled.ensemble.intercept + offset) for found in sums]

    def pair_counts(self, rows: Rows) -> list[Any]:
        """The first of H's two passes. Counts of different rows add up."""
        misses = additive.near_misses(self.compiled.covering([rows.table]), rows, pairs=True)
        return [rows.weights_of().sum(), misses.inside, misses.single, misses.double]

    def pair_moments(
        self, rows: Rows, counts: list[Any], pairs: Sequence[Pair], output: Output, joint: bool
    ) -> Moments:
        """The second pass, given all rows' counts: (residual or joint PD, pairs, targets). These add up too."""
        assert output.linear is not None
        compiled, (total, *shares) = self.compiled.covering([rows.table]), counts
        misses = NearMisses(*shares, double_starts(compiled.boxes))  # type: ignore[call-arg]
        return pair_moments(compiled, rows, misses, pairs, output.linear[0] / total, joint)

    def in_two_passes(self, output: Output) -> Self | None:
        return None if output.linear is None else self

    def tree_shapley(self, output: Output) -> TreeShapley | None:
        return None if output.linear is None else TreeShapley(self.compiled)

    def mixer(self, table: Table) -> Mixer:
        compiled = self.compiled.covering([table])
        by_row = compiled.binned.all_bins(table).transpose(0, 2, 1).reshape(-1, table.width)

        def mix(points: np.ndarray, others: np.ndarray, from_point: np.ndarray) -> np.ndarray:
            mixed = np.where(from_point, by_row[points, None], by_row[others]).reshape(-1, table.width)
            bins = np.ascontiguousarray(in_blocks(mixed, mixed.dtype).transpose(0, 2, 1))
            sums = compiled.walk(Binned(bins, row_sets(np.ones((1, len(mixed)), bool))), len(mixed), {})[0]
            return (sums + compiled.ensemble.intercept).reshape(len(points), len(others), -1)

        return mix


def _has_shortcut(changes: Sequence[Change], output: Output) -> bool:
    return output.linear is not None and all(1 <= len(change.features) <= 3 for change in changes)
