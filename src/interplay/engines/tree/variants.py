"""Predict variants of rows by walking the trees: the tree engine's `vary`."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.engines.base import Change, Reduce, Reduced
from interplay.engines.tree.compile.binned_rows import set_column
from interplay.engines.tree.compile.compiled_model import CompiledModel
from interplay.engines.tree.kernels.vectors import BLOCK, LANES
from interplay.engines.tree.kernels.walk import Binned, row_sets
from interplay.models.model import OutOfBag
from interplay.models.outputs.output import Output

_PASS_WIDTH = 4096  # new values per row in one walk
_TASK_CELLS = 1 << 21
_TASK_STEPS = 1 << 23  # nodes times blocks times walks

NewBins = dict[int, np.ndarray]


def vary(
    compiled: CompiledModel,
    rows: Rows,
    changes: Sequence[Change],
    output: Output,
    reduce: Reduce[Reduced],
    out_of_bag: OutOfBag | None,
) -> Iterator[tuple[int, Reduced]]:
    given = {pair for change in changes for pair in zip(change.features, change.values, strict=True)}
    value_bins = {column: compiled.binned.lookup(j, column) for j, column in given}

    def new_bins(change: Change, block: slice) -> NewBins:
        parts = zip(change.features, change.values, change.picks_of(block), strict=True)
        return {j: value_bins[column](pick) for j, column, pick in parts}

    def work(chunk: slice, whole: Binned, task: tuple[list[int], slice]) -> list[tuple[int, Reduced]]:
        numbers, part = task
        block, n_rows = slice(chunk.start + part.start, chunk.start + part.stop), part.stop - part.start
        binned = Binned(*(array[part.start // BLOCK : -(-part.stop // BLOCK)] for array in whole))
        start = compiled.ensemble.intercept + (0.0 if rows.offset is None else rows.offset[block, None, None])
        if out_of_bag is not None:
            members = out_of_bag.mask[:, rows.numbers[block]]
            binned = binned._replace(present=row_sets(members))
            upweight = (compiled.n_trees / members.sum(axis=0))[:, None, None]
        found = _sums(compiled, binned, n_rows, [new_bins(changes[number], block) for number in numbers])
        done = []
        for number, sums in zip(numbers, found, strict=True):
            predictions = output((sums if out_of_bag is None else sums * upweight) + start)
            done.append(
                (number, reduce(number, block, predictions.reshape(n_rows, *changes[number].shape, -1)))
            )
        return done

    passes = _passes(changes, compiled.n_raw)
    for chunk, whole in compiled.binned.chunks(rows.table):
        n_rows, tasks = chunk.stop - chunk.start, []
        for numbers in passes:
            cells = sum(changes[number].size for number in numbers) * compiled.n_raw * BLOCK
            steps = len(compiled.boxes.end) * _n_walks(changes[numbers[0]])
            n_blocks = max(1, min(_TASK_CELLS // cells, _TASK_STEPS // steps, n_rows // (8 * BLOCK), 8))
            tasks += [(numbers, part) for part in blocks(n_rows, n_blocks * BLOCK)]
        for done in compiled.runner.map(partial(work, chunk, whole), tasks, "Walking the trees"):
            yield from done


def count_walks(changes: Sequence[Change], n_raw: int) -> float:
    """The walks for each row, where one that swaps one feature or none counts half of one that swaps many."""
    firsts = (changes[numbers[0]] for numbers in _passes(changes, n_raw))
    return sum(1 if len(change.features) < 2 else _n_walks(change) / 2 for change in firsts)


def _passes(changes: Sequence[Change], n_raw: int) -> list[list[int]]:
    """The changes' numbers, grouped so that changes of different single features share a walk."""
    passes: list[list[int]] = []
    shared: dict[tuple[int, ...], int] = {}
    width = 0
    for number, change in enumerate(changes):
        if len(change.features) > 1:
            passes.append([number])
            continue
        extra = (change.size + LANES) * n_raw
        if shared and (change.features in shared or width + extra > _PASS_WIDTH):
            passes.append(list(shared.values()))
            shared, width = {}, 0
        shared[change.features], width = number, width + extra
    return [*passes, list(shared.values())] if shared else passes


def _sums(
    compiled: CompiledModel, binned: Binned, n_rows: int, changes: list[NewBins]
) -> Iterator[np.ndarray]:
    """The sum of the trees, (rows, variants, raw scores), for each change of one pass."""
    if len(changes[0]) > 1:
        yield _joint_sums(compiled, binned, n_rows, changes[0])
        return
    swaps = {j: bins.reshape(len(bins), -1) for change in changes for j, bins in change.items()}
    sums, shifts = compiled.walk(binned, n_rows, swaps)
    for change in changes:
        yield sums[:, None] + (shifts[next(iter(change))] if change else 0.0)


def _joint_sums(compiled: CompiledModel, binned: Binned, n_rows: int, new_bins: NewBins) -> np.ndarray:
    """Several features at once: set them variant by variant, swapping the last where it varies alone."""
    shape = np.broadcast_shapes(*(bins.shape[1:] for bins in new_bins.values()))
    *others, last = new_bins
    swap_last = _last_varies_alone(list(new_bins.values()))
    spread = {j: np.broadcast_to(bins, (len(bins), *shape)) for j, bins in new_bins.items()}
    changed = binned._replace(bins=binned.bins.copy())
    result = np.empty((n_rows, *shape, compiled.n_raw))
    for place in np.ndindex(shape[:-1] if swap_last else shape):
        for j in others if swap_last else new_bins:
            set_column(changed.bins, j, spread[j][:, *place].reshape(len(spread[j]), -1)[:, 0])
        sums, shifts = compiled.walk(changed, n_rows, {last: spread[last][:, *place]} if swap_last else {})
        result[:, *place] = sums[:, None] + shifts[last] if swap_last else sums
    return result.reshape(n_rows, -1, compiled.n_raw)


def _last_varies_alone(picks: Sequence[np.ndarray]) -> bool:
    return picks[-1].ndim > 1 and picks[-1].shape[-1] > 1 and all(pick.shape[-1] == 1 for pick in picks[:-1])


def _n_walks(change: Change) -> int:
    if len(change.features) < 2:
        return 1
    return change.size // change.shape[-1] if _last_varies_alone(change.picks) else change.size
