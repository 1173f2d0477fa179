"""Predict the variants of a sparse table's rows, calling the model only for those that differ from their row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interplay.data.backends.sparse_table import Edits, edited
from interplay.data.rows import Rows, blocks
from interplay.engines.base import Change

Predict = Callable[[object, np.ndarray], np.ndarray]
"""(a native table, the place among the rows of each of its rows) -> predictions (rows, targets)."""

_UNCHANGED_COST = 0.003  # of handling a variant that needs no prediction
_MOST_VARIANTS = 1 << 18  # in one block


@dataclass(frozen=True)
class Altered:
    """The variants of one change that differ from their rows, in one block of rows."""

    number: int
    block: slice
    variants: np.ndarray  # places in the block's flattened (rows, variants)
    rows: np.ndarray  # of each of them
    edits: list[Edits]  # whose rows count these variants


def altered_share(change: Change) -> float:
    """About how many of a change's variants need a prediction. Swapping absent entries changes nothing."""
    if not change.is_borrowed:
        return 1.0
    share = _UNCHANGED_COST
    for column, pick in zip(change.values, change.picks, strict=True):
        if column.stored_share == 1:
            return 1.0
        share += column.stored_share + column.take(pick.ravel()).stored_share
    return min(share, 1.0)


def batches(rows: Rows, changes: Sequence[Change], size: int) -> Iterator[list[Altered]]:
    """The altered variants of all the changes, in order, gathered into batches of about `size` predictions."""
    batch: list[Altered] = []
    n_altered = n_variants = 0
    for number, change in enumerate(changes):
        n_rows = int(min(size / altered_share(change), _MOST_VARIANTS)) // change.size
        for block in blocks(len(rows), max(1, n_rows)):
            batch.append(_altered(rows, number, change, block))
            n_altered += len(batch[-1].rows)
            n_variants += (block.stop - block.start) * change.size
            if n_altered >= size or n_variants >= _MOST_VARIANTS:
                yield batch
                batch, n_altered, n_variants = [], 0, 0
    if batch:
        yield batch


def _altered(rows: Rows, number: int, change: Change, block: slice) -> Altered:
    shape = (block.stop - block.start, *change.shape)
    is_altered, new = np.zeros(shape, bool), []
    for j, column, pick in zip(change.features, change.values, change.picks_of(block), strict=True):
        new.append(np.broadcast_to(column.native.places(pick), shape))
        is_altered |= new[-1] >= 0
        stored = rows.table[j].native.rows
        is_altered[stored[(block.start <= stored) & (stored < block.stop)] - block.start] = True
    variants, edits = np.flatnonzero(is_altered), []
    for j, column, places in zip(change.features, change.values, new, strict=True):
        chosen, values = places[is_altered], column.native.values
        values = np.append(values, np.zeros(1, values.dtype))[chosen]
        edits.append(Edits(np.arange(len(chosen)), np.full(len(chosen), j), values, chosen >= 0))
    return Altered(number, block, variants, block.start + variants // change.size, edits)


def predict_batch(
    rows: Rows, changes: Sequence[Change], batch: list[Altered], intact: np.ndarray, predict: Predict
) -> Iterator[tuple[Altered, np.ndarray]]:
    """Each part of a batch with the predictions of all its variants, (rows, *shape, targets)."""
    index = np.concatenate([part.rows for part in batch])
    starts, found = np.cumsum([0, *(len(part.rows) for part in batch)]), intact[:0]
    if len(index):
        edits = [
            edit._replace(rows=edit.rows + start)
            for part, start in zip(batch, starts, strict=False)
            for edit in part.edits
        ]
        found = predict(edited(rows.table.build(index), Edits.joined(edits)), index)
    for part, start in zip(batch, starts, strict=False):
        change = changes[part.number]
        predictions = np.repeat(intact[part.block], change.size, axis=0)
        predictions[part.variants] = found[start : start + len(part.rows)]
        yield part, predictions.reshape(-1, *change.shape, intact.shape[1])
