"""The engine for any model: build tables in bounded batches and call the model's own `predict`."""

from collections.abc import Iterator, Sequence

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.data.table import Table
from interplay.engines.base import Change, Engine, Mixer, Reduce, Reduced
from interplay.engines.runner import Runner
from interplay.models.model import Model, OutOfBag
from interplay.models.outputs.output import Output
from interplay.notes import Note

MOST_PREDICTIONS = 10**11
_BATCH_CELLS = 1 << 18  # so that a batch, and what the model makes of it, stay in cache
_LEAST_BATCH_ROWS = 4096  # many models have a high fixed cost per call


class PredictEngine(Engine):
    """Answers every question by calling the model."""

    name = "predict"

    def __init__(self, model: Model, runner: Runner, notes: tuple[Note, ...] = ()) -> None:
        super().__init__(model, runner.for_unknown_code(), notes)
        self.raw = model.raw

    def cost(self, changes: Sequence[Change]) -> float:
        return sum(change.size for change in changes)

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
        tasks = [
            (number, block)
            for number, change in enumerate(changes)
            for block in blocks(len(rows), max(1, size // change.size))
        ]

        def work(task: tuple[int, slice]) -> tuple[int, Reduced]:
            number, block = task
            return number, reduce(number, block, output(self._raw(rows, block, changes[number], out_of_bag)))

        return self.runner.map(work, tasks, "Predicting")

    def _raw(self, rows: Rows, block: slice, change: Change, out_of_bag: OutOfBag | None) -> np.ndarray:
        shape = (block.stop - block.start, *change.shape)
        index = np.repeat(np.arange(block.start, block.stop), change.size)
        replace = {
            j: column.take(np.broadcast_to(pick, shape).ravel())
            for j, column, pick in zip(change.features, change.values, change.picks_of(block), strict=True)
        }
        table = rows.table.build(index, replace)
        if out_of_bag is None:
            raw = self.raw(table)
        else:
            numbers = rows.numbers[block]
            members = np.repeat(out_of_bag.mask[:, numbers].sum(axis=0), change.size)
            raw = out_of_bag.raw_sum(table, np.repeat(numbers, change.size)) / members[:, None]
        if rows.offset is not None:
            raw += rows.offset[index, None]
        return raw.reshape(*shape, -1)

    def mixer(self, table: Table) -> Mixer:
        def mix(points: np.ndarray, others: np.ndarray, from_point: np.ndarray) -> np.ndarray:
            return self.raw(table.mix(points, others, from_point)).reshape(len(points), len(others), -1)

        return mix

    def average(self, rows: Rows, changes: Sequence[Change], output: Output) -> list[np.ndarray]:
        return super().average(_without_repeats(rows), changes, output)


def batch_rows(table: Table) -> int:
    return max(_LEAST_BATCH_ROWS, _BATCH_CELLS // table.width)


def check_predictions(count: int) -> None:
    if count > MOST_PREDICTIONS:
        raise ValueError(
            f"This needs {count:.1e} predictions; the limit is {MOST_PREDICTIONS:.0e}. "
            "Use max_rows='auto' or a number of rows, fewer features, or a coarser grid."
        )


def _without_repeats(rows: Rows) -> Rows:
    """Identical rows as one row that has their total weight, so that it is predicted once."""
    if rows.offset is not None:
        return rows
    first, combination = rows.table.distinct(range(rows.table.width))
    if len(first) == len(rows):
        return rows
    return rows.take(first, np.bincount(combination, rows.weights_of()))
