"""Partial dependence over every row, on a scale where the trees add up.

`combine` is a (raw scores, targets) matrix. Results leave out the intercept.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from interplay.data.rows import Rows
from interplay.engines.base import Change
from interplay.engines.tree.compile.binned_rows import set_column
from interplay.engines.tree.compile.compiled_model import CompiledModel
from interplay.engines.tree.kernels import triples
from interplay.engines.tree.kernels.boxes import leaf_values, tree_batches
from interplay.engines.tree.kernels.jit import aligned_zeros
from interplay.engines.tree.kernels.near_misses import (
    NearMisses,
    count_misses,
    main_effects,
    no_misses,
    sorted_by_leaf,
)
from interplay.engines.tree.kernels.pair_sweep import make_slots, residuals, slots_of
from interplay.engines.tree.kernels.vectors import BLOCK
from interplay.engines.tree.kernels.walk import Binned, in_blocks, new_trail

_TASK_NODE_BLOCKS = 1 << 19
_KEPT_COUNTS = 1 << 23
_SORTED_BLOCKS = 32  # from this many on, sorting the rows for a deep tree pays

Points = dict[int, np.ndarray]  # by feature, each point's bin


def _weighted_chunks(compiled: CompiledModel, rows: Rows) -> Iterator[tuple[Binned, np.ndarray | None]]:
    for chunk, binned in compiled.binned.chunks(rows.table):
        yield binned, None if rows.weights is None else in_blocks(rows.weights[chunk], np.float64)


def near_misses(compiled: CompiledModel, rows: Rows, pairs: bool) -> NearMisses:
    is_own, kept = rows.table is compiled.own, compiled.kept_misses
    if is_own and kept is not None and (len(kept.double_start) or not pairs):
        return kept
    boxes, misses = compiled.boxes, no_misses(compiled.boxes, pairs)

    def count(binned: Binned, weights: np.ndarray | None, trees: tuple[int, int]) -> None:
        if compiled.is_deep and len(binned.bins) >= _SORTED_BLOCKS:
            binned, weights = sorted_by_leaf(boxes, trees[0], binned, weights)
        count_misses(boxes, *trees, binned, weights, new_trail(boxes), misses)

    for binned, weights in _weighted_chunks(compiled, rows):
        batches = tree_batches(boxes, min(_TASK_NODE_BLOCKS // len(binned.bins), len(boxes.end) // 8))
        compiled.runner.each(partial(count, binned, weights), batches, "Counting rows")
    if is_own and len(misses.single) + len(misses.double) <= _KEPT_COUNTS:
        compiled.kept_misses = misses
    return misses


def _values(compiled: CompiledModel, rows: Rows, weights: np.ndarray) -> np.ndarray:
    return leaf_values(compiled.boxes, weights / rows.weights_of().sum())


def average(
    compiled: CompiledModel, rows: Rows, changes: Sequence[Change], combine: np.ndarray
) -> list[np.ndarray]:
    """The mean sum of the trees under changes of up to three features that are the same in every row."""
    points = [
        {
            j: np.broadcast_to(compiled.binning.bins(j, column)[pick[0]], change.shape).ravel()
            for j, column, pick in zip(change.features, change.values, change.picks, strict=True)
        }
        for change in changes
    ]
    pairs = [
        (number, {j: bins[j], k: bins[k]})
        for number, bins in enumerate(points)
        for j, k in combinations(bins, 2)
    ]
    misses = near_misses(compiled, rows, bool(pairs))
    results = [np.empty((change.size, combine.shape[1])) for change in changes]
    for target, weights in enumerate(combine.T):
        value = _values(compiled, rows, weights)
        mean, effects = main_effects(compiled.boxes, misses, value)
        for result, bins in zip(results, points, strict=True):
            result[:, target] = mean + sum(
                effects[compiled.boxes.bin_start[j] + found] for j, found in bins.items()
            )
        for place, residual in _pair_residuals(compiled, [bins for _, bins in pairs], misses, value):
            results[pairs[place][0]][:, target] += residual
    threes = [number for number, bins in enumerate(points) if len(bins) == 3]
    work = partial(_triple_residuals, compiled, rows, combine)
    for number, residual in zip(
        threes, compiled.runner.map(work, [points[n] for n in threes], "Triples"), strict=True
    ):
        results[number] += residual
    return [result.reshape(*change.shape, -1) for result, change in zip(results, changes, strict=True)]


def _pair_residuals(
    compiled: CompiledModel, points: list[Points], misses: NearMisses, value: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """The place and residual of each pair that has one. Pairs with the same first axis share a sweep."""
    boxes, sweeps, used = compiled.boxes, defaultdict(list), defaultdict(list)
    for place, bins in enumerate(points):
        if compiled.pair_index.shares_path[min(bins), max(bins)]:
            sweeps[min(bins), bins[min(bins)].tobytes()].append(place)
            for j, found in bins.items():
                used[j].append(found)
    if not sweeps:
        return
    slots = make_slots(boxes, {j: np.concatenate(found) for j, found in used.items()})

    def sweep(places: list[int]) -> np.ndarray:
        j, partners = min(points[places[0]]), [max(points[place]) for place in places]
        own = slots_of(boxes, slots, j, points[places[0]][j]).astype(compiled.binned.dtype)
        others = np.array(
            [slots_of(boxes, slots, k, points[n][k]) for n, k in zip(places, partners, strict=True)]
        )
        queries = (j, np.array(partners), own, others.astype(own.dtype), np.arange(len(places)))
        return residuals(boxes, compiled.pair_index, misses, value, slots, *queries)

    for places, found in zip(
        sweeps.values(), compiled.runner.map(sweep, list(sweeps.values()), "Sweeping pairs"), strict=True
    ):
        yield from zip(places, found, strict=True)


def _triple_residuals(compiled: CompiledModel, rows: Rows, combine: np.ndarray, points: Points) -> np.ndarray:
    leaves, n_points = triples.leaves_with(compiled.boxes, tuple(points)), len(next(iter(points.values())))
    misses = np.zeros((len(leaves), 8))
    for binned, weights in _weighted_chunks(compiled, rows):
        triples.count_triple_misses(compiled.boxes, leaves, binned, weights, misses)
    bins = aligned_zeros((-(-n_points // BLOCK), rows.table.width, BLOCK), binned.bins.dtype)
    for j, found in points.items():
        set_column(bins, j, found)
    result = aligned_zeros((combine.shape[1], len(bins) * BLOCK), np.float64)
    for residual, weights in zip(result, combine.T, strict=True):
        height = triples.heights(misses) * _values(compiled, rows, weights)[leaves[:, :1]]
        triples.add_triple_residuals(compiled.boxes, leaves, height, bins, residual)
    return result.T[:n_points]
