"""What two features do together beyond their own curves: the residual PD_jk - PD_j - PD_k + mean.

Only boxes with sides on both features add to it. Let c, s_j, s_k and d be the shares of rows that miss
nothing, only j, only k, and just both, and let I_j say whether a point passes side j. The box adds

    value * ((c + s_j + s_k + d) I_j I_k - (c + s_j) I_j - (c + s_k) I_k + c).

One sweep along the bins of j adds and removes these rectangles for all later features k at once, and reads
off the points as it passes them. A table of a pair is made only where it is small.
"""

from typing import NamedTuple

import numpy as np

from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import kernel, summing_kernel
from interplay.engines.tree.kernels.near_misses import NearMisses

_SPAN_BITS = 6  # a feature with many slots also keeps sums over spans of 64, so that reading one is short
_FEW_SLOTS = 1024
_RECTANGLE = np.dtype([("low", "u4"), ("high", "u4"), ("height", "f8")])


class Slots(NamedTuple):
    """Bins renumbered to those that some point has, each feature's after the last one's."""

    start: np.ndarray  # (features,) a feature's first slot, at the start of a span
    size: np.ndarray  # (features,)
    of_edge: np.ndarray  # laid out by `bin_start`: the first slot at or above an edge
    sides: np.ndarray  # (nodes + 1, 4): the side's feature, its first run, and where its other runs start
    more_runs: np.ndarray  # (runs, 2)


class PairIndex(NamedTuple):
    """For each feature, the sides on it, with the leaves that they belong to."""

    start: np.ndarray  # (features + 1,)
    entries: np.ndarray  # (sides, 2) the leaf, and the side's place in its box
    most_rectangles: np.ndarray  # (features,)
    most_events: np.ndarray  # (features,)
    shares_path: np.ndarray  # (features, features) upper triangle


class _Sweep(NamedTuple):
    partner_of: np.ndarray  # (features,) place among the partners, or -1
    steps: np.ndarray  # by slot of the partners: how the residual differs from the slot before
    strips: np.ndarray  # (own slots + 1, partners) the same for the terms that do not depend on the partner
    rectangles: np.ndarray
    events: (
        np.ndarray
    )  # (own slot, first, last) adds rectangles[first:last], or removes rectangles[last:first]


def index_pairs(boxes: Boxes) -> PairIndex:
    p = len(boxes.bin_start) - 1
    counts = (np.zeros(p, np.int64), np.zeros(p, np.int64), np.zeros((p, p), bool))
    index = PairIndex(np.zeros(p + 1, np.int64), np.empty((len(boxes.sides), 2), np.uint32), *counts)
    _index_pairs(boxes, index, np.zeros(p, np.int64), np.zeros(p, np.uint32))
    return index


def make_slots(boxes: Boxes, bins: dict[int, np.ndarray]) -> Slots:
    """Slots for points whose features have these bins."""
    p, span, free = len(boxes.bin_start) - 1, 1 << _SPAN_BITS, 0
    start, size, of_edge = (
        np.zeros(p, np.int64),
        np.zeros(p, np.int64),
        np.zeros(boxes.bin_start[-1], np.uint32),
    )
    for j, found in bins.items():
        table = of_edge[boxes.bin_start[j] : boxes.bin_start[j + 1]]
        np.cumsum(np.bincount(found, minlength=len(table) - 1) > 0, out=table[1:])
        start[j], size[j] = free, table[-1]
        table += free
        free += int(size[j]) // span * span + span
    sides, more_runs = (
        np.empty((len(boxes.end) + 1, 4), np.uint32),
        np.empty((len(boxes.edges) // 2, 2), np.uint32),
    )
    slots = Slots(start, size, of_edge, sides, more_runs)
    _renumber_sides(boxes, slots)
    return slots


def slots_of(boxes: Boxes, slots: Slots, feature: int, bins: np.ndarray) -> np.ndarray:
    """The slots of some bins, counted from the feature's first."""
    table = slots.of_edge[boxes.bin_start[feature] : boxes.bin_start[feature + 1]]
    return (table - table[0]).take(bins)


def residuals(
    boxes: Boxes,
    index: PairIndex,
    misses: NearMisses,
    value: np.ndarray,
    slots: Slots,
    feature: int,
    partners: np.ndarray,
    own_slot: np.ndarray,
    points: np.ndarray,
    point_rows: np.ndarray,
) -> np.ndarray:
    """The residual of `feature` with each later partner at some points: (partners, points).

    Point i has slot own_slot[i] of the feature, and slot points[point_rows[k], i] of partner number k.
    With no points, it is at every slot: (own slots, the partners' slots side by side).
    """
    size, n_slots = slots.size[feature], int((slots.start + slots.size).max()) + 1
    partner_of = np.full(len(slots.start), -1)
    partner_of[partners] = np.arange(len(partners))  # a partner that is asked for twice uses its last place
    sweep = _Sweep(
        partner_of,
        np.zeros(n_slots),
        np.zeros((size + 1, len(partners))),
        np.empty(index.most_rectangles[feature], _RECTANGLE),
        np.empty((index.most_events[feature] + 1, 3), np.uint32),
    )
    n_events = _gather(boxes, index, misses, value, slots, feature, sweep)

    event_start, order = _by_slot(sweep.events[:n_events, 0], size)
    sweep = sweep._replace(
        events=sweep.events.take(order, axis=0),
        strips=sweep.strips.cumsum(axis=0)[:, partner_of[partners]].copy(),
    )
    sizes = slots.size[partners]
    result = np.empty((len(partners), len(own_slot)) if len(own_slot) else (size, sizes.sum()))
    spans = np.zeros((n_slots >> _SPAN_BITS) + 1 if len(own_slot) and sizes.max() > _FEW_SLOTS else 0)
    queries = (*_by_slot(own_slot, size), slots.start[partners], sizes, points, point_rows)
    _sweep(sweep, event_start, *queries, spans, np.empty(n_slots), result)
    return result


def _by_slot(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each slot's items start in the order that sorts the keys, and that order."""
    start, order = np.zeros(size + 2, np.int64), np.empty(len(keys), np.uint32)
    _counting_sort(keys.astype(np.uint32), start, order)
    return start[:-1], order


@kernel
def _counting_sort(keys: np.ndarray, start: np.ndarray, order: np.ndarray) -> None:
    for key in keys:
        start[key + 2] += 1
    for place in range(2, len(start)):
        start[place] += start[place - 1]
    for item in range(len(keys)):
        order[np.uint64(start[keys[item] + 1])] = item
        start[keys[item] + 1] += 1


@kernel
def _index_pairs(boxes: Boxes, index: PairIndex, cursor: np.ndarray, features: np.ndarray) -> None:
    for side in boxes.sides:
        cursor[np.uint32(boxes.feature[np.uint32(side)])] += 1
    for k in range(len(cursor)):
        index.start[k + 1] = index.start[k] + cursor[k]
        cursor[k] = index.start[k]
    for leaf in range(len(boxes.end)):
        sides, later_runs = boxes.sides[boxes.side_start[leaf] : boxes.side_start[leaf + 1]], 0
        for a in range(len(sides) - 1, -1, -1):
            side = np.uint32(sides[a])
            j, n_edges = (
                np.uint32(boxes.feature[side]),
                boxes.edge_start[side + 1] - boxes.edge_start[side],
            )
            features[a] = j
            index.entries[cursor[j], 0], index.entries[cursor[j], 1] = leaf, a
            cursor[j] += 1
            index.most_rectangles[j] += later_runs
            index.most_events[j] += n_edges + 2
            later_runs += n_edges // 2 + 1
            for b in range(a + 1, len(sides)):
                index.shares_path[j, features[b]] = True


@kernel
def _renumber_sides(boxes: Boxes, slots: Slots) -> None:
    """Write each side as runs of slots. Runs that hold no point are dropped, which leaves most sides one."""
    size = 0
    for node in range(len(boxes.end)):
        start, side = boxes.bin_start[boxes.feature[node]], slots.sides[node]
        side[0], side[1], side[2], side[3] = (
            boxes.feature[node],
            slots.of_edge[start],
            slots.of_edge[start],
            size,
        )
        for run in range(boxes.edge_start[node], boxes.edge_start[node + 1], 2):
            low, high = slots.of_edge[start + boxes.edges[run]], slots.of_edge[start + boxes.edges[run + 1]]
            slots.more_runs[size, 0], slots.more_runs[size, 1] = side[1], side[2]
            size += (side[1] < side[2]) & (low < high)
            side[1], side[2] = low if low < high else side[1], high if low < high else side[2]
    slots.sides[len(boxes.end), 3] = size


@kernel
def _gather(
    boxes: Boxes,
    index: PairIndex,
    misses: NearMisses,
    value: np.ndarray,
    slots: Slots,
    j: int,
    sweep: _Sweep,
) -> int:
    """List the rectangles of feature j, and sum the terms that vary along one axis. Returns the events' count."""
    size, n_events, origin, sides = 0, 0, slots.start[j], slots.sides
    for entry in range(index.start[j], index.start[j + 1]):
        leaf = index.entries[entry, 0]
        v, c, first, last = value[leaf], misses.inside[leaf], size, boxes.side_start[leaf + 1]
        if v == 0:
            continue
        a = boxes.side_start[leaf] + np.int64(index.entries[entry, 1])
        own, own_share = np.uint32(boxes.sides[a]), c + misses.single[a]
        # Counting back from the end of the box's pairs, side a and those after it have this many.
        pair = misses.double_start[leaf + 1] - ((last - a) * (last - a - 1) >> 1) - (a + 1)
        for b in range(a + 1, last):
            side, single = np.uint32(boxes.sides[np.uint64(b)]), misses.single[np.uint64(b)]
            partner = sweep.partner_of[sides[side, 0]]
            if partner < 0:
                continue
            height, strip = v * (own_share + single + misses.double[np.uint64(pair + b)]), v * (c + single)
            sweep.strips[0, np.uint64(partner)] += v * c
            run, low, high = np.int64(sides[side, 3]), sides[side, 1], sides[side, 2]
            while True:
                sweep.steps[low] -= strip
                sweep.steps[high] += strip
                rectangle = sweep.rectangles[np.uint64(size)]
                rectangle.low, rectangle.high, rectangle.height = low, high, height
                size += height != 0
                if run == sides[side + 1, 3]:
                    break
                run, low, high = run + 1, slots.more_runs[run, 0], slots.more_runs[run, 1]
        run, low, high = np.int64(sides[own, 3]), sides[own, 1], sides[own, 2]
        while True:
            rise, fall = np.uint32(low - origin), np.uint32(high - origin)
            for b in range(a + 1, last):
                partner = sweep.partner_of[sides[np.uint32(boxes.sides[np.uint64(b)]), 0]]
                if partner >= 0:
                    sweep.strips[rise, np.uint64(partner)] -= v * own_share
                    sweep.strips[fall, np.uint64(partner)] += v * own_share
            events, counts = sweep.events[n_events:], (rise < fall) & (first < size)
            events[0, 0], events[0, 1], events[0, 2] = rise, first, size
            events[1, 0], events[1, 1], events[1, 2] = fall, size, first
            n_events += counts + (counts & (fall < slots.size[j]))
            if run == sides[own + 1, 3]:
                break
            run, low, high = run + 1, slots.more_runs[run, 0], slots.more_runs[run, 1]
    return n_events


@summing_kernel
def _sweep(
    sweep: _Sweep,
    event_start: np.ndarray,
    point_start: np.ndarray,
    point_order: np.ndarray,
    origins: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    point_rows: np.ndarray,
    spans: np.ndarray,
    running: np.ndarray,
    result: np.ndarray,
) -> None:
    steps = sweep.steps
    for slot in range(len(steps) if len(spans) else 0):
        spans[slot >> _SPAN_BITS] += steps[slot]
    for own in range(len(event_start) - 1):
        for event in range(event_start[own], event_start[own + 1]):
            first, last = np.int64(sweep.events[event, 1]), np.int64(sweep.events[event, 2])
            sign = 1.0 if first < last else -1.0
            for number in range(first if first < last else last, last if first < last else first):
                rectangle = sweep.rectangles[np.uint64(number)]
                steps[rectangle.low] += sign * rectangle.height
                steps[rectangle.high] -= sign * rectangle.height
                if len(spans):
                    spans[rectangle.low >> _SPAN_BITS] += sign * rectangle.height
                    spans[rectangle.high >> _SPAN_BITS] -= sign * rectangle.height
        if not len(point_order):
            cells, cell = result[own], 0
            for partner in range(len(origins)):
                total = sweep.strips[own, partner]
                for slot in range(origins[partner], origins[partner] + sizes[partner]):
                    total += steps[np.uint64(slot)]
                    cells[np.uint64(cell)] = total
                    cell += 1
            continue
        here = point_order[point_start[own] : point_start[own + 1]]
        for partner in range(len(origins)):
            origin, row, strip = origins[partner], points[point_rows[partner]], sweep.strips[own, partner]
            if len(here) > 1 + (sizes[partner] >> _SPAN_BITS if len(spans) else 0):
                for slot in range(origin, origin + sizes[partner]):
                    strip += steps[np.uint64(slot)]
                    running[np.uint64(slot - origin)] = strip
                for point in here:
                    result[partner, point] = running[row[point]]
                continue
            for point in here:
                total, start, last_slot = strip, origin, origin + np.int64(row[point])
                if len(spans):
                    start = last_slot >> _SPAN_BITS << _SPAN_BITS
                    for span in range(origin >> _SPAN_BITS, last_slot >> _SPAN_BITS):
                        total += spans[np.uint64(span)]
                for near in range(start, last_slot + 1):
                    total += steps[np.uint64(near)]
                result[partner, point] = total
