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
from interplay.engines.tree import triples
from interplay.engines.tree.binned_rows import set_column
from interplay.engines.tree.forest import leaf_values, tree_batches
from interplay.engines.tree.grove import Grove
from interplay.engines.tree.jit import aligned_zeros
from interplay.engines.tree.near_misses import (
    NearMisses,
    count_misses,
    main_effects,
    no_misses,
    sorted_by_leaf,
)
from interplay.engines.tree.pair_sweep import make_slots, residuals, slots_of
from interplay.engines.tree.vectors import BLOCK
from interplay.engines.tree.walk import Binned, in_blocks, new_trail

_TASK_NODE_BLOCKS = 1 << 19
_KEPT_COUNTS = 1 << 23
_SORTED_BLOCKS = 32  # from this many on, sorting the rows for a deep tree pays

Points = dict[int, np.ndarray]  # by feature, each point's bin


def _weighted_chunks(grove: Grove, rows: Rows) -> Iterator[tuple[Binned, np.ndarray | None]]:
    for chunk, binned in grove.binned.chunks(rows.table):
        yield binned, None if rows.weights is None else in_blocks(rows.weights[chunk], np.float64)


def near_misses(grove: Grove, rows: Rows, pairs: bool) -> NearMisses:
    is_own, kept = rows.table is grove.own, grove.kept_misses
    if is_own and kept is not None and (len(kept.double_start) or not pairs):
        return kept
    forest, misses = grove.forest, no_misses(grove.forest, pairs)

    def count(binned: Binned, weights: np.ndarray | None, trees: tuple[int, int]) -> None:
        if grove.is_deep and len(binned.bins) >= _SORTED_BLOCKS:
            binned, weights = sorted_by_leaf(forest, trees[0], binned, weights)
        count_misses(forest, *trees, binned, weights, new_trail(forest), misses)

    for binned, weights in _weighted_chunks(grove, rows):
        batches = tree_batches(forest, min(_TASK_NODE_BLOCKS // len(binned.bins), len(forest.end) // 8))
        grove.runner.each(partial(count, binned, weights), batches, "Counting rows")
    if is_own and len(misses.single) + len(misses.double) <= _KEPT_COUNTS:
        grove.kept_misses = misses
    return misses


def _values(grove: Grove, rows: Rows, weights: np.ndarray) -> np.ndarray:
    return leaf_values(grove.forest, weights / rows.weights_of().sum())


def average(grove: Grove, rows: Rows, changes: Sequence[Change], combine: np.ndarray) -> list[np.ndarray]:
    """For changes of up to three features that are the same in every row."""
    points = [
        {
            j: np.broadcast_to(grove.binning.bins(j, column)[pick[0]], change.shape).ravel()
            for j, column, pick in zip(change.features, change.values, change.picks, strict=True)
        }
        for change in changes
    ]
    pairs = [
        (number, {j: bins[j], k: bins[k]})
        for number, bins in enumerate(points)
        for j, k in combinations(bins, 2)
    ]
    misses = near_misses(grove, rows, bool(pairs))
    results = [np.empty((change.size, combine.shape[1])) for change in changes]
    for target, weights in enumerate(combine.T):
        value = _values(grove, rows, weights)
        mean, effects = main_effects(grove.forest, misses, value)
        for result, bins in zip(results, points, strict=True):
            result[:, target] = mean + sum(
                effects[grove.forest.bin_start[j] + found] for j, found in bins.items()
            )
        for place, residual in _pair_residuals(grove, [bins for _, bins in pairs], misses, value):
            results[pairs[place][0]][:, target] += residual
    threes = [number for number, bins in enumerate(points) if len(bins) == 3]
    work = partial(_triple_residuals, grove, rows, combine)
    for number, residual in zip(
        threes, grove.runner.map(work, [points[n] for n in threes], "Triples"), strict=True
    ):
        results[number] += residual
    return [result.reshape(*change.shape, -1) for result, change in zip(results, changes, strict=True)]


def _pair_residuals(
    grove: Grove, points: list[Points], misses: NearMisses, value: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """The place and residual of each pair that has one. Pairs with the same first axis share a sweep."""
    forest, sweeps, used = grove.forest, defaultdict(list), defaultdict(list)
    for place, bins in enumerate(points):
        if grove.pair_index.shares_path[min(bins), max(bins)]:
            sweeps[min(bins), bins[min(bins)].tobytes()].append(place)
            for j, found in bins.items():
                used[j].append(found)
    if not sweeps:
        return
    slots = make_slots(forest, {j: np.concatenate(found) for j, found in used.items()})

    def sweep(places: list[int]) -> np.ndarray:
        j, partners = min(points[places[0]]), [max(points[place]) for place in places]
        own = slots_of(forest, slots, j, points[places[0]][j]).astype(grove.binned.dtype)
        others = np.array(
            [slots_of(forest, slots, k, points[n][k]) for n, k in zip(places, partners, strict=True)]
        )
        queries = (j, np.array(partners), own, others.astype(own.dtype), np.arange(len(places)))
        return residuals(forest, grove.pair_index, misses, value, slots, *queries)

    for places, found in zip(
        sweeps.values(), grove.runner.map(sweep, list(sweeps.values()), "Sweeping pairs"), strict=True
    ):
        yield from zip(places, found, strict=True)


def _triple_residuals(grove: Grove, rows: Rows, combine: np.ndarray, points: Points) -> np.ndarray:
    boxes, n_points = triples.boxes_with(grove.forest, tuple(points)), len(next(iter(points.values())))
    misses = np.zeros((len(boxes), 8))
    for binned, weights in _weighted_chunks(grove, rows):
        triples.count_triple_misses(grove.forest, boxes, binned, weights, misses)
    bins = aligned_zeros((-(-n_points // BLOCK), rows.table.width, BLOCK), binned.bins.dtype)
    for j, found in points.items():
        set_column(bins, j, found)
    result = aligned_zeros((combine.shape[1], len(bins) * BLOCK), np.float64)
    for residual, weights in zip(result, combine.T, strict=True):
        height = triples.heights(misses) * _values(grove, rows, weights)[boxes[:, :1]]
        triples.add_triple_residuals(grove.forest, boxes, height, bins, residual)
    return result.T[:n_points]
