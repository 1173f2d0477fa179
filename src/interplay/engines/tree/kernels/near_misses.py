"""Partial dependence from near misses.

PD_S(x) is the sum over boxes of value * [x passes the sides in S] * the share of rows that miss only sides
in S. So all curves need just the shares that miss no side or one, and all surfaces those that miss two.
"""

from typing import Any, NamedTuple

import numpy as np

from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import aligned_zeros, kernel, step
from interplay.engines.tree.kernels.vectors import BLOCK, count, is_empty, sum_where
from interplay.engines.tree.kernels.walk import Binned, list_rows, missing_side, new_trail, next_leaf, within
from interplay.errors import check_memory


class NearMisses(NamedTuple):
    """The weight of the rows in each box, and of those that miss it narrowly. Sums over blocks of rows."""

    inside: np.ndarray  # (nodes,)
    single: np.ndarray  # (sides,) missing that side alone
    double: np.ndarray  # missing just two sides a < b, from double_start[leaf] on, b varying fastest
    double_start: np.ndarray  # (nodes + 1,), or empty if pairs are not counted


def side_pairs(boxes: Boxes) -> np.ndarray:
    n_sides = np.diff(boxes.side_start)
    return (n_sides * (n_sides - 1)) >> 1


def double_starts(boxes: Boxes) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(side_pairs(boxes))])


def no_misses(boxes: Boxes, pairs: bool) -> NearMisses:
    double_start = double_starts(boxes) if pairs else np.zeros(0, np.int64)
    size = double_start[-1] if pairs else 0
    check_memory(12.0 * size, "Exact results for pairs in trees this deep", "Use max_rows='auto' to sample.")
    double = np.zeros(size)
    return NearMisses(np.zeros(len(boxes.end)), np.zeros(len(boxes.sides)), double, double_start)


@step
def weigh(rows: Any, weights: np.ndarray | None, block: int) -> float:
    if weights is None:
        return float(count(rows))
    return 0.0 if is_empty(rows) else sum_where(weights, block * BLOCK, rows)


@kernel
def count_misses(
    boxes: Boxes,
    first_tree: int,
    last_tree: int,
    rows: Binned,
    weights: np.ndarray | None,
    trail: np.ndarray,
    misses: NearMisses,
) -> None:
    """Add these rows to the counts of a range of trees. `weights` has shape (blocks, BLOCK)."""
    n_misses = 2 if len(misses.double_start) else 1
    for tree in range(first_tree, last_tree):
        for block in range(len(rows.bins)):
            leaf = boxes.tree_start[tree] - 1
            while True:
                leaf = next_leaf(boxes, rows, block, tree, leaf + 1, trail, n_misses)
                if leaf < 0:
                    break
                depth, first, last = boxes.depth[leaf], boxes.side_start[leaf], boxes.side_start[leaf + 1]
                misses.inside[leaf] += weigh(within(trail, depth, 0), weights, block)
                near = within(trail, depth, 1)
                for a in range(first, last):
                    missed = missing_side(trail, boxes.depth[boxes.sides[a]])
                    misses.single[a] += weigh(near & missed, weights, block)
                if n_misses == 2:
                    slot, near = misses.double_start[leaf], within(trail, depth, 2)
                    for a in range(first, last - 1):
                        missed = near & missing_side(trail, boxes.depth[boxes.sides[a]])
                        for b in range(a + 1, last):
                            both = missed & missing_side(trail, boxes.depth[boxes.sides[b]])
                            misses.double[slot] += weigh(both, weights, block)
                            slot += 1


def sorted_by_leaf(
    boxes: Boxes, tree: int, rows: Binned, weights: np.ndarray | None
) -> tuple[Binned, np.ndarray | None]:
    """Blocks of rows that lie close together, and so rule out the same subtrees of a deep tree."""
    leaves = np.full(len(rows.bins) * BLOCK, len(boxes.end), np.uint32)  # the padding stays last
    _find_leaves(boxes, tree, rows, new_trail(boxes), np.empty(BLOCK + 4, np.uint32), leaves)
    order, bins = np.argsort(leaves), aligned_zeros(rows.bins.shape, rows.bins.dtype)
    for feature in range(bins.shape[1]):
        bins[:, feature] = rows.bins[:, feature].take(order).reshape(-1, BLOCK)
    return rows._replace(bins=bins), None if weights is None else weights.take(order).reshape(weights.shape)


@kernel
def _find_leaves(
    boxes: Boxes, tree: int, rows: Binned, trail: np.ndarray, listed: np.ndarray, leaves: np.ndarray
) -> None:
    for block in range(len(rows.bins)):
        leaf = boxes.tree_start[tree] - 1
        while True:
            leaf = next_leaf(boxes, rows, block, tree, leaf + 1, trail, 0)
            if leaf < 0:
                break
            for i in range(list_rows(within(trail, boxes.depth[leaf], 0), listed)):
                leaves[block * BLOCK + listed[i]] = leaf


def main_effects(boxes: Boxes, misses: NearMisses, value: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean of the sum of the trees, and each feature's PD less that mean, by bin (see `bin_start`).

    `value` is each node's value divided by the total weight of the rows.
    """
    effects = np.zeros(boxes.bin_start[-1])
    return _main_effects(boxes, misses, value, np.zeros(len(value)), effects), effects


@kernel
def _main_effects(
    boxes: Boxes, misses: NearMisses, value: np.ndarray, height: np.ndarray, effects: np.ndarray
) -> float:
    mean = 0.0
    for node in range(len(value) - 1, -1, -1):  # backwards, so a side is complete when it is reached
        if boxes.end[node] == node + 1:
            inside = value[node] * misses.inside[node]
            mean += inside
            for a in range(boxes.side_start[node], boxes.side_start[node + 1]):
                side = boxes.sides[a]
                height[side] += inside + value[node] * misses.single[a]
                effects[boxes.bin_start[boxes.feature[side]]] -= inside
        start = boxes.bin_start[boxes.feature[node]]
        for run in range(boxes.edge_start[node], boxes.edge_start[node + 1], 2):
            effects[start + boxes.edges[run]] += height[node]
            effects[start + boxes.edges[run + 1]] -= height[node]
    for j in range(len(boxes.bin_start) - 1):
        for place in range(boxes.bin_start[j] + 1, boxes.bin_start[j + 1]):
            effects[place] += effects[place - 1]
    return mean
