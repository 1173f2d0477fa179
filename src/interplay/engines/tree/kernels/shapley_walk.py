"""Shapley values of trees, a subtree at a time.

Touching every row is the main cost, so neighbouring leaves share it. A *patch* is a subtree small enough
that its rows fall into few classes, by the players that they miss above it and the way they go at each split
within it. Each leaf's game is played on those classes, and then each row looks up its class once.
"""

from typing import Any, NamedTuple

import numpy as np

from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import aligned_zeros, kernel, step, subroutine
from interplay.engines.tree.kernels.patterns import (
    Classes,
    Join,
    Tally,
    classify,
    new_classes,
    new_join,
    new_tally,
    play,
    regroup,
)
from interplay.engines.tree.kernels.vectors import BLOCK, LANES, add_scaled, mark_rows
from interplay.engines.tree.kernels.walk import passing_side

MOST_PLAYERS = 63  # on one path; a pattern is a signed integer
_MOST_DENSE = 31  # up to here each player has its own lane, and beyond it each patch deals out lanes
_MOST_PATCH_BITS = 20


class Sample(NamedTuple):
    """The bins of the rows to explain, which are the first `n_x`, and of the background, from `z_start` on."""

    bins: np.ndarray
    n_x: int
    z_start: int
    z_weights: np.ndarray  # positive, adding up to 1


class _Path(NamedTuple):
    """The way to a node. By depth: the node, its player's place in `players`, and the players so far."""

    node: np.ndarray
    place: np.ndarray
    n_players: np.ndarray
    bit: np.ndarray  # the bit of a patch's patterns that tests the node's side
    players: np.ndarray


class _Work(NamedTuple):
    path: _Path
    tests: np.ndarray  # (node, bit) of a patch's sides
    masks: np.ndarray  # (3, players on a path): the bits that test each, its own bit, its lane's bit
    lane_of: np.ndarray  # by player
    lane_players: np.ndarray
    patterns: np.ndarray
    regrouped: np.ndarray
    x_weights: np.ndarray
    tally: Tally
    x: Classes
    z: Classes
    leaf_x: Classes
    leaf_z: Classes
    join: Join
    leaf_table: np.ndarray
    patch_table: np.ndarray


def tree_shapley(
    boxes: Boxes, trees: np.ndarray, player_of: np.ndarray, given: int, sample: Sample
) -> np.ndarray:
    """Some trees' Shapley values, (rows, leaf width, players), without leaves of over MOST_PLAYERS players.

    With a `given` player (else -1), the values are the interactions with it.
    """
    n_players, width, n_x, n_z = (
        int(player_of.max()) + 1,
        boxes.value.shape[1],
        sample.n_x,
        len(sample.z_weights),
    )
    dtype: Any = np.int32 if min(n_players, boxes.max_depth) <= _MOST_DENSE else np.int64
    row_stride = -(-n_players // LANES) * LANES
    table_size = n_x * min(row_stride, MOST_PLAYERS + 1)
    depths = boxes.max_depth + 1
    masks = np.zeros((3, MOST_PLAYERS), dtype)
    masks[1, : 8 * masks.itemsize - 1] = 1 << np.arange(8 * masks.itemsize - 1)
    work = _Work(
        _Path(*np.zeros((5, depths), np.int64)),
        np.zeros((depths + _MOST_PATCH_BITS, 2), np.int64),
        masks,
        np.arange(n_players) if n_players <= _MOST_DENSE else np.full(n_players, -1),
        np.zeros(MOST_PLAYERS, np.int64),
        aligned_zeros((len(sample.bins) * BLOCK,), dtype),
        np.zeros(max(n_x, n_z), dtype),
        np.ones(n_x),
        new_tally(max(n_x, n_z)),
        new_classes(n_x, dtype),
        new_classes(n_z, dtype),
        new_classes(n_x, dtype),
        new_classes(n_z, dtype),
        new_join(n_x, n_z, dtype),
        aligned_zeros((table_size,), np.float64),
        aligned_zeros((table_size * width,), np.float64),
    )
    values = aligned_zeros((n_x, width, row_stride), np.float64)
    _walk_patches(boxes, trees, player_of, given, sample, work, values)
    return values[..., :n_players]


@kernel
def _walk_patches(
    boxes: Boxes,
    trees: np.ndarray,
    player_of: np.ndarray,
    given: int,
    sample: Sample,
    work: _Work,
    values: np.ndarray,
) -> None:
    path, n_rows = work.path, len(sample.bins) * BLOCK
    for tree in trees:
        node = boxes.tree_start[tree]
        while node < boxes.tree_start[tree + 1]:
            _enter(boxes, player_of, path, node)
            n_leaves, n_above = (boxes.end[node] - node + 1) // 2, path.n_players[boxes.depth[node]]
            n_bits = n_above + n_leaves - 1
            # Not every pattern occurs, and a class costs a leaf about what a row costs a patch.
            is_patch = n_bits <= _MOST_PATCH_BITS and n_leaves * 2.0 ** (0.85 * n_bits) <= 2 * n_rows
            if n_above <= MOST_PLAYERS and (n_leaves == 1 or is_patch):
                _solve_patch(boxes, player_of, given, node, n_bits, sample, work, values)
                node = boxes.end[node]
            else:
                node += 1


@step
def _enter(boxes: Boxes, player_of: np.ndarray, path: _Path, node: int) -> None:
    depth = boxes.depth[node]
    if depth:
        player, size, place = player_of[boxes.feature[node]], path.n_players[depth - 1], 0
        path.players[size] = player
        while path.players[place] != player:
            place += 1
        path.node[depth], path.place[depth], path.n_players[depth] = node, place, size + (place == size)


@subroutine
def _solve_patch(
    boxes: Boxes,
    player_of: np.ndarray,
    given: int,
    root: int,
    n_bits: int,
    sample: Sample,
    work: _Work,
    values: np.ndarray,
) -> None:
    path, top, end = work.path, boxes.depth[root], boxes.end[root]
    is_dense, n_lanes, has_given = len(work.lane_of) <= _MOST_DENSE, 0, given < 0
    for i in range(top + end - root - 1):
        player = player_of[boxes.feature[path.node[i + 1] if i < top else root + 1 + i - top]]
        has_given |= player == given
        if work.lane_of[player] < 0:
            work.lane_of[player], work.lane_players[n_lanes] = n_lanes, player
            n_lanes += 1

    if has_given and n_bits:
        stride, width = values.shape[2] if is_dense else (n_lanes + LANES - 1) & -LANES, values.shape[1]
        _find_patterns(boxes, root, sample, work)
        n_x = classify(work.patterns[: sample.n_x], work.x_weights, n_bits, work.tally, work.x, True)
        z_patterns = work.patterns[sample.z_start : sample.z_start + len(sample.z_weights)]
        n_z = classify(z_patterns, sample.z_weights, n_bits, work.tally, work.z, False)
        given_bit = 0 if given < 0 else 1 << work.lane_of[given]
        is_leaf = end == root + 1
        if is_leaf:
            _play_leaf(work, path.n_players[top], work.x.pattern[:n_x], work.z, n_z, given_bit, stride)
        else:
            _play_patch(boxes, player_of, root, n_x, n_z, given_bit, stride, work)
        table, classes = work.leaf_table if is_leaf else work.patch_table, work.x.of_item
        for w in range(width):
            factor, start = (boxes.value[root, w], 0) if is_leaf else (1.0, w * n_x * stride)
            if is_dense:
                _add_classes(values, w * stride, width * stride, factor, table[start:], classes, stride)
            else:
                for row in range(sample.n_x):
                    found, totals = table[start + classes[row] * stride :], values[row, w]
                    for lane in range(n_lanes):
                        totals[np.uint64(work.lane_players[lane])] += factor * found[lane]
    for lane in range(n_lanes):
        work.lane_of[work.lane_players[lane]] = -1


@step
def _add_classes(
    totals: np.ndarray,
    start: int,
    step: int,
    factor: float,
    table: np.ndarray,
    classes: np.ndarray,
    stride: int,
) -> None:
    """Add each item's row of the table, times the factor, to the totals from start + item * step on."""
    if stride == 2 * LANES:  # loops of known length, for the usual numbers of players
        for i in range(len(classes)):
            for lane in range(0, 2 * LANES, LANES):
                add_scaled(totals, start + i * step + lane, factor, table, classes[i] * stride + lane)
    else:
        for i in range(len(classes)):
            for lane in range(0, stride, LANES):
                add_scaled(totals, start + i * step + lane, factor, table, classes[i] * stride + lane)


@subroutine
def _find_patterns(boxes: Boxes, root: int, sample: Sample, work: _Work) -> None:
    """A bit for each player above the patch, then one for each left child in it: set if a row misses that."""
    path, tests, n_tests, top = work.path, work.tests, 0, boxes.depth[root]
    for depth in range(1, top + 1):
        path.bit[depth] = 1 << path.place[depth]
        path.bit[boxes.narrows[path.node[depth]]] = 0  # the narrower side says it all
    for depth in range(1, top + 1):
        tests[n_tests, 0], tests[n_tests, 1] = path.node[depth], path.bit[depth]
        n_tests += path.bit[depth] != 0
    bit = 1 << path.n_players[top]
    for node in range(root + 1, boxes.end[root]):
        if boxes.depth[node - 1] < boxes.depth[node]:
            tests[n_tests, 0], tests[n_tests, 1] = node, bit
            n_tests, bit = n_tests + 1, bit << 1
    for block in range(len(sample.bins)):
        patterns = work.patterns[block * BLOCK :]
        for row in range(BLOCK):
            patterns[row] = 0
        for test in range(n_tests):
            mark_rows(patterns, 0, ~passing_side(boxes, sample.bins, block, tests[test, 0]), tests[test, 1])


@subroutine
def _play_patch(
    boxes: Boxes,
    player_of: np.ndarray,
    root: int,
    n_x: int,
    n_z: int,
    given_bit: int,
    stride: int,
    work: _Work,
) -> None:
    """Fill `patch_table`, of shape (leaf width, x classes, stride), leaf by leaf."""
    path, top, width, tested = work.path, boxes.depth[root], boxes.value.shape[1], work.masks[0]
    for place in range(width * n_x * stride):
        work.patch_table[place] = 0.0
    next_bit = 1 << path.n_players[top]
    for node in range(root + 1, boxes.end[root]):
        _enter(boxes, player_of, path, node)
        depth = boxes.depth[node]
        if boxes.depth[node - 1] < depth:  # a right child keeps its sibling's bit, and reads it flipped
            path.bit[depth], next_bit = next_bit, next_bit << 1
        if boxes.end[node] > node + 1:
            continue
        size, flip = path.n_players[depth], 0
        for place in range(size):
            tested[place] = 1 << place if place < path.n_players[top] else 0
        for level in range(top + 1, depth + 1):
            tested[path.place[level]] |= path.bit[level]
            flip |= path.bit[level] * (boxes.depth[path.node[level] - 1] >= level)
        regroup(work.z.pattern[:n_z], flip, tested[:size], work.masks[1], work.regrouped)
        n_leaf_z = classify(work.regrouped[:n_z], work.z.weight, size, work.tally, work.leaf_z, False)
        regroup(work.x.pattern[:n_x], flip, tested[:size], work.masks[1], work.regrouped)
        n_leaf_x = classify(work.regrouped[:n_x], work.x_weights, size, work.tally, work.leaf_x, True)
        _play_leaf(work, size, work.leaf_x.pattern[:n_leaf_x], work.leaf_z, n_leaf_z, given_bit, stride)
        for w in range(width):
            value, classes = boxes.value[node, w], work.leaf_x.of_item[:n_x]
            _add_classes(work.patch_table, w * n_x * stride, stride, value, work.leaf_table, classes, stride)


@subroutine
def _play_leaf(
    work: _Work, size: int, x_patterns: np.ndarray, z: Classes, n_z: int, given_bit: int, stride: int
) -> None:
    own_bits, lane_bits = work.masks[1, :size], work.masks[2]
    for place in range(size):
        lane_bits[place] = 1 << work.lane_of[work.path.players[place]]
    regroup(x_patterns, 0, own_bits, lane_bits, work.join.x_lanes[0])
    regroup(z.pattern[:n_z], 0, own_bits, lane_bits, work.join.z_lanes)
    play(len(x_patterns), z.weight[:n_z], given_bit, stride, work.join, work.leaf_table)
