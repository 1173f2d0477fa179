"""What two features do together beyond their own curves: the residual PD_jk - PD_j - PD_k + mean.

Only boxes with sides on both features add to it. Let c, s_j, s_k and d be the shares of rows that miss
nothing, only j, only k, and just both, and let I_j say whether a point passes side j. The box adds

    value * ((c + s_j + s_k + d) I_j I_k - (c + s_j) I_j - (c + s_k) I_k + c).

One sweep along the bins of j adds and removes these rectangles for all later features k at once, and reads
off the points as it passes them. No table of a pair is ever stored.
"""

from typing import NamedTuple

import numpy as np

from interplay.engines.tree.forest import Forest
from interplay.engines.tree.jit import kernel, step
from interplay.engines.tree.near_misses import NearMisses

_SPAN_BITS = 5  # running sums are kept per slot and per span of 32 slots, so that reading one is short
_RECTANGLE = np.dtype([("low", "i4"), ("high", "i4"), ("origin", "i8"), ("height", "f8"), ("strip", "f8")])


class Slots(NamedTuple):
    """Bins renumbered to those that some point has, each feature's after the last one's."""

    start: np.ndarray  # (features,) a feature's first slot, at the start of a span
    size: np.ndarray  # (features,)
    of_edge: np.ndarray  # laid out by `bin_start`: the first slot at or above an edge
    edges: np.ndarray  # the forest's edges, as slots


class PairIndex(NamedTuple):
    """For each feature, the sides on it that have a later side in their box."""

    start: np.ndarray  # (features + 1,)
    side: np.ndarray  # places in `Forest.sides`
    leaf: np.ndarray
    most_rectangles: np.ndarray  # (features,)
    most_events: np.ndarray  # (features,)
    shares_path: np.ndarray  # (features, features) upper triangle


def index_pairs(forest: Forest) -> PairIndex:
    p, n_sides = len(forest.bin_start) - 1, len(forest.sides)
    counts = (np.zeros(p, np.int64), np.zeros(p, np.int64), np.zeros((p, p), bool))
    index = PairIndex(
        np.zeros(p + 1, np.int64), np.empty(n_sides, np.int64), np.empty(n_sides, np.int32), *counts
    )
    _index_pairs(forest, index, np.zeros(p, np.int64))
    return index


def make_slots(forest: Forest, bins: dict[int, np.ndarray]) -> Slots:
    """Slots for points whose features have these bins."""
    p, span = len(forest.bin_start) - 1, 1 << _SPAN_BITS
    start, size, of_edge = (
        np.zeros(p, np.int64),
        np.zeros(p, np.int64),
        np.zeros(forest.bin_start[-1], np.int32),
    )
    free = 0
    for j, found in bins.items():
        table = of_edge[forest.bin_start[j] : forest.bin_start[j + 1]]
        np.cumsum(np.bincount(found, minlength=len(table) - 1) > 0, out=table[1:])
        start[j], size[j] = free, table[-1]
        table += free
        free += (table[-1] - free) // span * span + span
    slots = Slots(start, size, of_edge, np.empty(len(forest.edges), np.int32))
    _renumber_edges(forest, slots)
    return slots


def slots_of(forest: Forest, slots: Slots, feature: int, bins: np.ndarray) -> np.ndarray:
    return slots.of_edge[forest.bin_start[feature] :].take(bins)


def residuals(
    forest: Forest,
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
    """
    wanted = np.zeros(len(slots.start), bool)
    wanted[partners] = True
    n_slots = int((slots.start + slots.size).max()) + 1
    steps, spans = np.zeros(n_slots), np.zeros((n_slots >> _SPAN_BITS) + 1)
    rectangles = np.empty(index.most_rectangles[feature], _RECTANGLE)
    events = np.empty((index.most_events[feature], 3), np.int32)
    n_events = _gather(forest, index, misses, value, slots, feature, wanted, steps, rectangles, events)

    first, size = slots.start[feature], slots.size[feature]
    result = np.empty((len(partners), len(own_slot)))
    by_event, by_point = _by_slot(events[:n_events, 0], first, size), _by_slot(own_slot, first, size)
    queries = (slots.start[partners], slots.size[partners], points, point_rows)
    _sweep(
        rectangles,
        events[by_event[1]],
        by_event[0],
        *by_point,
        *queries,
        steps,
        spans,
        np.empty(n_slots),
        result,
    )
    return result


def _by_slot(keys: np.ndarray, first: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each slot's items start in the order that sorts the keys, and that order."""
    keys = (keys - first).astype(np.min_scalar_type(size))
    return np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=size))]), np.argsort(
        keys, kind="stable"
    )


@kernel
def _index_pairs(forest: Forest, index: PairIndex, cursor: np.ndarray) -> None:
    for leaf in range(len(forest.end)):
        for a in range(forest.side_start[leaf], forest.side_start[leaf + 1] - 1):
            cursor[forest.feature[forest.sides[a]]] += 1
    for j in range(len(cursor)):
        index.start[j + 1] = index.start[j] + cursor[j]
        cursor[j] = index.start[j]
    for leaf in range(len(forest.end)):
        last, later_runs = forest.side_start[leaf + 1] - 1, 0
        for a in range(last, forest.side_start[leaf] - 1, -1):
            side = forest.sides[a]
            j, n_edges = forest.feature[side], forest.edge_start[side + 1] - forest.edge_start[side]
            if a < last:
                index.side[cursor[j]], index.leaf[cursor[j]] = a, leaf
                cursor[j] += 1
                index.most_rectangles[j] += later_runs
                index.most_events[j] += n_edges
                for b in range(a + 1, last + 1):
                    index.shares_path[j, forest.feature[forest.sides[b]]] = True
            later_runs += n_edges // 2 + 1


@kernel
def _renumber_edges(forest: Forest, slots: Slots) -> None:
    for node in range(len(forest.end)):
        start = forest.bin_start[forest.feature[node]]
        for edge in range(forest.edge_start[node], forest.edge_start[node + 1]):
            slots.edges[edge] = slots.of_edge[start + forest.edges[edge]]


@kernel
def _gather(
    forest: Forest,
    index: PairIndex,
    misses: NearMisses,
    value: np.ndarray,
    slots: Slots,
    j: int,
    wanted: np.ndarray,
    steps: np.ndarray,
    rectangles: np.ndarray,
    events: np.ndarray,
) -> int:
    """List the rectangles of feature j and put the terms without I_j into `steps`. Returns the events' count.

    An event (slot, first, last) adds rectangles[first:last], or removes rectangles[last:first].
    """
    size = n_events = 0
    past_end = slots.start[j] + slots.size[j]
    for entry in range(index.start[j], index.start[j + 1]):
        a, leaf = index.side[entry], index.leaf[entry]
        v, c, first = value[leaf], misses.inside[leaf], size
        if v == 0:
            continue
        last = forest.side_start[leaf + 1]
        # Counting back from the end of the box's pairs, side a and those after it have this many.
        pair = misses.double_start[leaf + 1] - ((last - a) * (last - a - 1) >> 1) - (a + 1)
        for b in range(a + 1, last):
            side = forest.sides[b]
            k = forest.feature[side]
            height = v * (c + misses.single[a] + misses.single[b] + misses.double[pair + b])
            if height == 0 or not wanted[k]:
                continue
            origin, own_strip, strip = slots.start[k], v * (c + misses.single[a]), v * (c + misses.single[b])
            steps[origin] += v * c
            run, last_run = forest.edge_start[side], forest.edge_start[side + 1]
            while True:  # at least once, to carry the strip even if the side is empty
                low, high = (
                    (slots.edges[run], slots.edges[run + 1]) if run < last_run else (np.int32(0), np.int32(0))
                )
                run += 2
                if low < high or run >= last_run:
                    steps[low] -= strip
                    steps[high] += strip
                    rectangle = rectangles[size]
                    rectangle.low, rectangle.high, rectangle.origin = low, high, origin
                    rectangle.height, rectangle.strip = height, own_strip
                    size, own_strip = size + 1, 0.0
                if run >= last_run:
                    break
        side = forest.sides[a]
        for run in range(forest.edge_start[side], forest.edge_start[side + 1], 2):
            low, high = slots.edges[run], slots.edges[run + 1]
            if low < high and first < size:
                events[n_events, 0], events[n_events, 1], events[n_events, 2] = low, first, size
                n_events += 1
                events[n_events, 0], events[n_events, 1], events[n_events, 2] = high, size, first
                n_events += high < past_end
    return n_events


@step
def _shift(steps: np.ndarray, spans: np.ndarray, slot: int, amount: float) -> None:
    steps[np.uint64(slot)] += amount
    spans[np.uint64(slot >> _SPAN_BITS)] += amount


@kernel
def _sweep(
    rectangles: np.ndarray,
    events: np.ndarray,
    event_start: np.ndarray,
    point_start: np.ndarray,
    point_order: np.ndarray,
    origins: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    point_rows: np.ndarray,
    steps: np.ndarray,
    spans: np.ndarray,
    running: np.ndarray,
    result: np.ndarray,
) -> None:
    for slot in range(len(steps)):
        spans[slot >> _SPAN_BITS] += steps[slot]
    for own in range(len(event_start) - 1):
        for event in range(event_start[own], event_start[own + 1]):
            first, last = events[event, 1], events[event, 2]
            sign = 1.0 if first < last else -1.0
            for number in range(first if first < last else last, last if first < last else first):
                rectangle = rectangles[np.uint64(number)]
                _shift(steps, spans, rectangle.low + 0, sign * rectangle.height)
                _shift(steps, spans, rectangle.high + 0, -sign * rectangle.height)
                _shift(steps, spans, rectangle.origin, -sign * rectangle.strip)
        here = point_order[point_start[own] : point_start[own + 1]]
        for partner in range(len(origins)):
            origin, row = origins[partner], point_rows[partner]
            if len(here) << _SPAN_BITS > sizes[partner]:
                total = 0.0
                for slot in range(origin, origin + sizes[partner]):
                    total += steps[slot]
                    running[slot] = total
                for point in here:
                    result[partner, point] = running[points[row, point]]
            else:
                for point in here:
                    slot, total = points[row, point], 0.0
                    for span in range(origin >> _SPAN_BITS, slot >> _SPAN_BITS):
                        total += spans[span]
                    for near in range(slot >> _SPAN_BITS << _SPAN_BITS, slot + 1):
                        total += steps[near]
                    result[partner, point] = total


@kernel
def spread(values: np.ndarray, weights: np.ndarray, means: np.ndarray, squares: np.ndarray) -> None:
    """The weighted mean of each row of `values`, and its weighted sum of squared deviations."""
    total = 0.0
    for weight in weights:
        total += weight
    for row in range(len(values)):
        mean = square = 0.0
        for i in range(len(weights)):
            mean += weights[i] * values[row, i]
        mean /= total
        for i in range(len(weights)):
            square += weights[i] * (values[row, i] - mean) ** 2
        means[row], squares[row] = mean, square
