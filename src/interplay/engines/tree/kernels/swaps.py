"""Each row's raw score with one feature swapped for other values: ICE, ALE, permutation, and PD through a link.

Swapping feature j can move a row only to a leaf where it misses side j and no other. So one walk lists
these near misses, and each adds (that leaf's value - the row's own) for the new values that pass the side.
"""

from typing import NamedTuple

import numpy as np

from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import aligned_zeros, kernel
from interplay.engines.tree.kernels.vectors import (
    BLOCK,
    LANES,
    WORDS,
    add_between,
    is_empty,
    load_set,
    store_set,
)
from interplay.engines.tree.kernels.walk import Binned, list_rows, missing_side, new_trail, next_leaf, within


class _Plan(NamedTuple):
    """Where each feature's shifts are kept: a table (raw scores, rows, width) from start[feature] on."""

    width: np.ndarray  # (features,) 0 if the feature is not swapped
    start: np.ndarray
    lowest: np.ndarray  # (features,) the lowest new bin
    own_start: np.ndarray  # (features,) place in `own_bins`, or -1 if all rows share their new values
    own_bins: np.ndarray  # tables (rows, width) of each row's new bins
    slot_of_edge: np.ndarray  # for shared values, laid out by `bin_start`: how many lie below an edge


class _Scratch(NamedTuple):
    trail: np.ndarray
    own_value: np.ndarray  # (leaf width, BLOCK)
    listed: np.ndarray
    near_rows: np.ndarray  # one row set for each near miss of a tree
    near_place: np.ndarray  # its leaf and side


def swapped_scores(
    boxes: Boxes,
    rows: Binned,
    n_rows: int,
    n_raw: int,
    new_bins: dict[int, np.ndarray],
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The sum of the trees, (rows, n_raw), and its shift under each swap, (rows, values, n_raw).

    A feature's new bins have shape (rows, values), or (1, values) if every row gets the same.
    """
    padded = len(rows.bins) * BLOCK
    plan, slots = _plan(boxes, new_bins, padded, n_raw, rows.bins.dtype)
    most_sides = int(np.diff(boxes.side_start[boxes.tree_start]).max()) if new_bins else 0
    scratch = _Scratch(
        new_trail(boxes),
        np.zeros((boxes.value.shape[1], BLOCK)),
        np.empty(BLOCK + 4, np.uint32),
        np.empty((most_sides + 1, WORDS), np.uint64),
        np.empty((most_sides + 1, 2), np.int32),
    )
    scores, flat = (
        np.zeros((n_raw, padded)),
        aligned_zeros((int(plan.width.sum()) * padded * n_raw,), np.float64),
    )
    _walk_swaps(boxes, rows, plan, scratch, scores, flat)

    shifts = {}
    for j, bins in new_bins.items():
        table = flat[plan.start[j] :][: plan.width[j] * padded * n_raw].reshape(n_raw, padded, -1)[:, :n_rows]
        table = (
            np.cumsum(table, axis=2).take(slots[j], axis=2) if j in slots else table[:, :, : bins.shape[1]]
        )
        shifts[j] = table.transpose(1, 2, 0)
    return scores.T[:n_rows], shifts


def _plan(
    boxes: Boxes, new_bins: dict[int, np.ndarray], padded: int, n_raw: int, dtype: np.dtype
) -> tuple[_Plan, dict[int, np.ndarray]]:
    p = len(boxes.bin_start) - 1
    width, lowest, own_start = np.zeros(p, np.int64), np.zeros(p, np.int64), np.full(p, -1)
    slot_of_edge = np.empty(boxes.bin_start[-1], np.int32)
    slots, own_bins, n_own = {}, [np.zeros(0, dtype)], 0
    for j, bins in new_bins.items():
        lowest[j] = bins.min()
        if len(bins) == 1:
            distinct, slots[j] = np.unique(bins[0], return_inverse=True)
            table = slot_of_edge[boxes.bin_start[j] : boxes.bin_start[j + 1]]
            table[:] = np.repeat(
                np.arange(len(distinct) + 1), np.diff(distinct, prepend=-1, append=len(table) - 1)
            )
            width[j] = len(distinct) + 1
        else:
            width[j], own_start[j] = -(-bins.shape[1] // LANES) * LANES, n_own
            lanes = np.zeros((padded, width[j]), dtype)
            lanes[: len(bins), : bins.shape[1]] = bins
            own_bins.append(lanes.ravel())
            n_own += lanes.size
    start = (np.cumsum(width) - width) * padded * n_raw
    return _Plan(width, start, lowest, own_start, np.concatenate(own_bins), slot_of_edge), slots


@kernel
def _walk_swaps(
    boxes: Boxes,
    rows: Binned,
    plan: _Plan,
    scratch: _Scratch,
    scores: np.ndarray,
    shifts: np.ndarray,
) -> None:
    trail, own_value, listed, near_rows, near_place = scratch
    n_misses = 1 if len(shifts) else 0
    for block in range(len(rows.bins)):
        for tree in range(len(boxes.first_output)):
            output, n_near = boxes.first_output[tree], 0
            leaf = boxes.tree_start[tree] - 1
            while True:
                leaf = next_leaf(boxes, rows, block, tree, leaf + 1, trail, n_misses)
                if leaf < 0:
                    break
                n_inside = list_rows(within(trail, boxes.depth[leaf], 0), listed)
                for w in range(len(own_value)):
                    value, totals = boxes.value[leaf, w], scores[output + w, block * BLOCK :]
                    for i in range(n_inside):
                        own_value[w, listed[i]] = value
                        totals[listed[i]] += value
                if n_misses:
                    near = within(trail, boxes.depth[leaf], 1)
                    for a in range(boxes.side_start[leaf], boxes.side_start[leaf + 1]):
                        side = boxes.sides[a]
                        missed = near & missing_side(trail, boxes.depth[side])
                        store_set(near_rows, n_near, missed)
                        near_place[n_near, 0], near_place[n_near, 1] = leaf, side
                        n_near += (not is_empty(missed)) & (plan.width[boxes.feature[side]] > 0)

            for number in range(n_near):
                leaf, side = near_place[number, 0], near_place[number, 1]
                j = boxes.feature[side]
                width, n_listed = plan.width[j], list_rows(load_set(near_rows, number), listed)
                for run in range(boxes.edge_start[side], boxes.edge_start[side + 1], 2):
                    low, high = boxes.edges[run], boxes.edges[run + 1]
                    if high <= plan.lowest[j]:  # mostly the bin of missing values, where there are none
                        continue
                    for w in range(len(own_value)):
                        value = boxes.value[leaf, w]
                        table = plan.start[j] + ((output + w) * scores.shape[1] + block * BLOCK) * width
                        if plan.own_start[j] < 0:
                            rise = table + plan.slot_of_edge[boxes.bin_start[j] + low]
                            fall = table + plan.slot_of_edge[boxes.bin_start[j] + high]
                            for i in range(n_listed if rise < fall else 0):
                                shift = value - own_value[w, listed[i]]
                                shifts[np.uint64(rise + listed[i] * width)] += shift
                                shifts[np.uint64(fall + listed[i] * width)] -= shift
                        else:
                            bins = plan.own_start[j] + block * BLOCK * width
                            for lane in range(0, width, LANES):
                                for i in range(n_listed):
                                    shift, place = value - own_value[w, listed[i]], listed[i] * width + lane
                                    add_between(
                                        shifts, table + place, shift, plan.own_bins, bins + place, low, high
                                    )
