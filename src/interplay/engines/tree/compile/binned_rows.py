"""Tables as bins, a bounded chunk of rows at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from interplay.data.backends.sparse_table import SparseColumn
from interplay.data.column import Column
from interplay.data.rows import blocks
from interplay.data.table import Table
from interplay.engines.runner import Runner
from interplay.engines.tree.compile.binning import Binning
from interplay.engines.tree.compile.raw_binning import RawBinning
from interplay.engines.tree.kernels.jit import aligned_zeros
from interplay.engines.tree.kernels.vectors import BLOCK
from interplay.engines.tree.kernels.walk import Binned, row_sets

_CHUNK_ROWS = 1 << 17
_CHUNK_CELLS = 1 << 26
_KEPT_CELLS = 1 << 26
_THREADED_ROWS = 1 << 13  # below this, threads would only wait for the interpreter


class BinnedRows:
    """Bins any table, and remembers the bins of the explainer's own unless it is huge."""

    def __init__(self, binning: Binning | RawBinning, own: Table, runner: Runner, is_deep: bool) -> None:
        self._binning, self._own, self._runner = binning, own, runner
        self.dtype = np.uint16 if binning.n_bins.max() < 1 << 16 else np.uint32
        self._chunk_rows = _CHUNK_ROWS * (
            8 if is_deep else 1
        )  # the more rows are sorted together, the closer they lie
        self._kept: dict[int, Binned] = {}

    def chunks(self, table: Table) -> Iterator[tuple[slice, Binned]]:
        size = max(1, min(self._chunk_rows, _CHUNK_CELLS // table.width) // BLOCK) * BLOCK
        return self._runner.track(self._chunks(table, size), -(-len(table) // size), "Rows")

    def _chunks(self, table: Table, size: int) -> Iterator[tuple[slice, Binned]]:
        keep = table is self._own and len(table) * table.width <= _KEPT_CELLS
        for chunk in blocks(len(table), size):
            binned = self._kept.get(chunk.start) if keep else None
            if binned is None:
                binned = self.whole(table if size >= len(table) else table.part(chunk))
            if keep:
                self._kept[chunk.start] = binned
            yield chunk, binned

    def all_bins(self, table: Table) -> np.ndarray:
        parts = [binned.bins for _, binned in self.chunks(table)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def lookup(self, feature: int, column: Column) -> Callable[[np.ndarray], np.ndarray]:
        """A function from row numbers to a column's bins. Of a sparse column it holds only the stored rows'."""
        if not isinstance(column, SparseColumn):
            return self._binning.bins(feature, column).take
        bins = self._binning.bins(feature, column.stored_then_absent())
        return lambda rows: bins.take(column.native.places(rows))

    def whole(self, table: Table) -> Binned:
        bins = aligned_zeros((-(-len(table) // BLOCK), table.width, BLOCK), self.dtype)

        def fill(j: int) -> None:
            column = table[j]
            if isinstance(column, SparseColumn):
                found, stored = self._binning.bins(j, column.stored_then_absent()), column.native.rows
                bins[:, j] = found[-1]
                bins[stored // BLOCK, j, stored % BLOCK] = found[: len(stored)]
            else:
                set_column(bins, j, self._binning.bins(j, column))

        runner = self._runner if len(table) >= _THREADED_ROWS and not table.is_sparse else Runner(1)
        runner.each(fill, range(table.width))
        return Binned(bins, row_sets(np.ones((1, len(table)), bool)))


def set_column(bins: np.ndarray, feature: int, values: np.ndarray) -> None:
    """Give a feature one bin for each row, or the same for all."""
    padded = np.zeros(len(bins) * BLOCK, bins.dtype)
    padded[: len(values) if len(values) > 1 else None] = values
    bins[:, feature] = padded.reshape(-1, BLOCK)


def get_column(bins: np.ndarray, feature: int, n_rows: int) -> np.ndarray:
    return bins[:, feature].ravel()[:n_rows]
