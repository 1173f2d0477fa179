"""A model made ready for the kernels: its boxes, and the way from values to bins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.engines.base import Change
from interplay.engines.runner import Runner
from interplay.engines.tree.compile.binned_rows import BinnedRows
from interplay.engines.tree.compile.binning import Binning
from interplay.engines.tree.compile.build_boxes import build_boxes
from interplay.engines.tree.compile.raw_binning import RawBinning
from interplay.engines.tree.kernels.near_misses import NearMisses, side_pairs
from interplay.engines.tree.kernels.pair_sweep import PairIndex, index_pairs
from interplay.engines.tree.kernels.swaps import swapped_scores
from interplay.engines.tree.kernels.walk import Binned
from interplay.models.ensemble import Ensemble

_DEEP_NODES = 1 << 14  # in one tree


class CompiledModel:
    """An ensemble's boxes and binning. It keeps the bins and counts of `own`, the explainer's table."""

    def __init__(
        self, ensemble: Ensemble, own: Table, runner: Runner, binning: Binning | RawBinning | None = None
    ) -> None:
        if binning is None and ensemble.source is not None:
            binning = RawBinning(ensemble, ensemble.source).including(_columns_of([own]))
        self.ensemble, self.own, self.runner = ensemble, own, runner
        self.n_trees, self.n_raw = len(ensemble.roots), len(ensemble.intercept)
        self.binning = binning or Binning(ensemble, own.width)
        self.boxes = build_boxes(ensemble, self.binning.splits, self.binning.n_bins)
        self.is_deep = len(self.boxes.end) >= _DEEP_NODES * self.n_trees
        self.binned = BinnedRows(self.binning, own, runner, self.is_deep)
        self.kept_misses: NearMisses | None = None

    def covering(self, tables: Sequence[Table], changes: Sequence[Change] = ()) -> CompiledModel:
        """A compiled model that can bin these values: this one, unless they take new ways through a pipeline."""
        if not isinstance(self.binning, RawBinning):
            return self
        given = {pair for change in changes for pair in zip(change.features, change.values, strict=True)}
        wider = self.binning.including(
            [*_columns_of([table for table in tables if table is not self.own]), *given]
        )
        return self if wider is self.binning else CompiledModel(self.ensemble, self.own, self.runner, wider)

    @cached_property
    def pair_index(self) -> PairIndex:
        return index_pairs(self.boxes)

    @cached_property
    def n_side_pairs(self) -> int:
        """How many pairs of conditions the leaves have, which is the size of the counts behind H."""
        return int(side_pairs(self.boxes).sum())

    def walk(
        self, binned: Binned, n_rows: int, new_bins: dict[int, np.ndarray]
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """The sum of the trees for each row, and its shift under each swap: see `swapped_scores`."""
        return swapped_scores(self.boxes, binned, n_rows, self.n_raw, new_bins)

    def raw(self, table: Table) -> np.ndarray:
        compiled = self.covering([table])
        return compiled.walk(compiled.binned.whole(table), len(table), {})[0] + self.ensemble.intercept


def _columns_of(tables: Sequence[Table]) -> Iterator[tuple[int, Column]]:
    return ((j, table[j]) for table in tables for j in range(table.width))
