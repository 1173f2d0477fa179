"""Several refits as one engine, which predicts each row by a refit that did not see it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.data.table import Table
from interplay.engines.base import Change, Engine, Mixer, Reduce, Reduced
from interplay.models import OutOfBag, Output

_HELD_PREDICTIONS = 1 << 22


class OutOfFoldEngine(Engine):
    """Goes by `Rows.fold`. Rows that belong to no fold get the mean prediction of all the refits."""

    def __init__(self, engines: Sequence[Engine]) -> None:
        notes = tuple(dict.fromkeys(note for engine in engines for note in engine.notes))
        super().__init__(engines[0].model, engines[0].runner, notes)
        self.engines = engines
        self.name = "tree" if all(engine.name == "tree" for engine in engines) else "predict"
        self.unused = frozenset.intersection(*(engine.unused for engine in engines))

    def shares(self, rows: Rows) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """The number of each refit that predicts any of these rows, their places, and its share in each."""
        fold = np.full(len(rows), -1) if rows.fold is None else rows.fold
        for number in range(len(self.engines)):
            if len(places := np.flatnonzero((fold == number) | (fold < 0))):
                yield number, places, np.where(fold[places] < 0, 1 / len(self.engines), 1.0)

    def vary(
        self,
        rows: Rows,
        changes: Sequence[Change],
        output: Output,
        reduce: Reduce[Reduced],
        out_of_bag: OutOfBag | None = None,
    ) -> Iterator[tuple[int, Reduced]]:
        per_row = sum(change.size for change in changes) * len(output.targets)
        for block in blocks(len(rows), max(1, _HELD_PREDICTIONS // max(per_row, 1))):
            part = rows.subset(np.arange(block.start, block.stop))
            totals = [np.zeros((len(part), *change.shape, len(output.targets))) for change in changes]
            for number, places, shares in self.shares(part):
                own = [replace(one, picks=tuple(one.picks_of(places + block.start))) for one in changes]
                found = self.engines[number].individual(part.subset(places), own, output)
                for total, predictions in zip(totals, found, strict=True):
                    total[places] += (predictions.T * shares).T
            yield from ((number, reduce(number, block, total)) for number, total in enumerate(totals))

    def cost(self, changes: Sequence[Change]) -> float:
        return max(engine.cost(changes) for engine in self.engines)

    def mixer(self, table: Table, player_of: np.ndarray) -> Mixer:
        raise TypeError("A mixture of two rows belongs to no fold. Ask each of the engines.")
