"""The engine for any model: build tables in bounded batches and call the model's own `predict`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.data.table import WIDE, Table
from interplay.engines import sparse_variants
from interplay.engines.base import Change, Engine, Mixer, Reduce, Reduced
from interplay.engines.runner import Runner
from interplay.errors import keyword
from interplay.models.model import Model, OutOfBag
from interplay.models.outputs.output import Output
from interplay.notes import Note

MOST_PREDICTIONS = 10**11
_BATCH_CELLS = 1 << 18  # so that a batch, and what the model makes of it, stay in cache
_LEAST_BATCH_ROWS = 4096  # many models have a high fixed cost per call
_SPARSE_BATCHES_AT_ONCE = 64


class PredictEngine(Engine):
    """Answers every question by calling the model."""

    name = "predict"

    def __init__(self, model: Model, runner: Runner, notes: tuple[Note, ...] = ()) -> None:
        super().__init__(model, runner.for_unknown_code(), notes)
        self.raw = model.raw

    def cost(self, changes: Sequence[Change]) -> float:
        return sum(change.size * sparse_variants.altered_share(change) for change in changes)

    def vary(
        self,
        rows: Rows,
        changes: Sequence[Change],
        output: Output,
        reduce: Reduce[Reduced],
        out_of_bag: OutOfBag | None = None,
    ) -> Iterator[tuple[int, Reduced]]:
        check_predictions(len(rows) * sum(change.size for change in changes))
        size = batch_rows(rows.table)

        def predict(table: Any, index: np.ndarray) -> np.ndarray:
            return output(self._raw(rows, table, index, out_of_bag))

        if rows.table.is_sparse:
            return self._vary_sparse(rows, changes, predict, reduce)
        tasks = [
            (number, block)
            for number, change in enumerate(changes)
            for block in blocks(len(rows), max(1, size // change.size))
        ]

        def work(task: tuple[int, slice]) -> tuple[int, Reduced]:
            number, block = task
            predictions = predict(*_variants(rows, block, changes[number]))
            shape = (block.stop - block.start, *changes[number].shape, -1)
            return number, reduce(number, block, predictions.reshape(shape))

        return self.runner.map(work, tasks, "Predicting")

    def _vary_sparse(
        self, rows: Rows, changes: Sequence[Change], predict: sparse_variants.Predict, reduce: Reduce[Reduced]
    ) -> Iterator[tuple[int, Reduced]]:
        size = batch_rows(rows.table)
        intact = np.concatenate(
            [predict(*_variants(rows, block, Change())) for block in blocks(len(rows), size)]
        )

        def work(batch: list[sparse_variants.Altered]) -> list[tuple[int, Reduced]]:
            found = sparse_variants.predict_batch(rows, changes, batch, intact, predict)
            return [(part.number, reduce(part.number, part.block, values)) for part, values in found]

        batches = sparse_variants.batches(rows, changes, size)
        while tasks := list(islice(batches, _SPARSE_BATCHES_AT_ONCE)):
            for done in self.runner.map(work, tasks, "Predicting"):
                yield from done

    def _raw(self, rows: Rows, table: Any, index: np.ndarray, out_of_bag: OutOfBag | None) -> np.ndarray:
        """The raw scores of a native table whose rows are variants of the rows at `index`."""
        if out_of_bag is None:
            raw = self.raw(table)
        else:
            numbers = rows.numbers[index]
            raw = out_of_bag.raw_sum(table, numbers) / out_of_bag.mask[:, numbers].sum(axis=0)[:, None]
        if rows.offset is not None:
            raw += rows.offset[index, None]
        return raw

    def mixer(self, table: Table, player_of: np.ndarray) -> Mixer:
        def mix(points: np.ndarray, others: np.ndarray, coalitions: np.ndarray) -> np.ndarray:
            mixed = table.mix(points, others, coalitions, player_of)
            return self.raw(mixed).reshape(len(points), len(others), -1)

        return mix

    def average(self, rows: Rows, changes: Sequence[Change], output: Output) -> list[np.ndarray]:
        return super().average(_without_repeats(rows), changes, output)


def _variants(rows: Rows, block: slice, change: Change) -> tuple[Any, np.ndarray]:
    """A native table of every variant of a block of rows, and the row that each is a variant of."""
    shape = (block.stop - block.start, *change.shape)
    index = np.repeat(np.arange(block.start, block.stop), change.size)
    replace = {
        j: column.take(np.broadcast_to(pick, shape).ravel())
        for j, column, pick in zip(change.features, change.values, change.picks_of(block), strict=True)
    }
    return rows.table.build(index, replace), index


def batch_rows(table: Table) -> int:
    least = min(_LEAST_BATCH_ROWS, _LEAST_BATCH_ROWS * WIDE // table.cells_per_row)
    return max(1, least, _BATCH_CELLS // table.width)


def check_predictions(count: int) -> None:
    if count > MOST_PREDICTIONS:
        raise ValueError(
            f"This needs {count:.1e} predictions; the limit is {MOST_PREDICTIONS:.0e}. "
            f"Use {keyword('max_rows', 'auto')} or a number of rows, fewer features, or a coarser grid."
        )


def _without_repeats(rows: Rows) -> Rows:
    """Identical rows as one row that has their total weight, so that it is predicted once."""
    if rows.offset is not None or rows.table.is_wide or rows.table.is_sparse:
        return rows
    first, combination = rows.table.distinct(range(rows.table.width))
    if len(first) == len(rows):
        return rows
    return rows.take(first, np.bincount(combination, rows.weights_of()))
