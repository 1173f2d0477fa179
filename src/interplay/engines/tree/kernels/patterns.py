"""Rows as bit patterns of the sides that they miss, and the game that one box makes of them.

A row x and a background row z reach a box only if no side is missed by both. With a = |miss(z)| and
b = |miss(x)|, each player in miss(z) gains (a - 1)! b! / (a + b)! of the box's value, and each in miss(x)
loses a! (b - 1)! / (a + b)!. Rows with the same pattern fare alike, so the work is on distinct patterns.
"""

from typing import Any, NamedTuple

import numpy as np

from interplay.engines.tree.kernels.jit import aligned_zeros, step, subroutine
from interplay.engines.tree.kernels.vectors import LANES, add_marked, count_ones, disjoint
from interplay.engines.tree.kernels.walk import list_ones


class Classes(NamedTuple):
    """Distinct patterns, the weight of each, and which one each item has."""

    pattern: np.ndarray
    weight: np.ndarray
    of_item: np.ndarray


class Tally(NamedTuple):
    """Scratch for `classify`. `weight` and `hashed` are all zero between calls."""

    weight: np.ndarray
    number: np.ndarray
    hashed: np.ndarray


class Join(NamedTuple):
    """Scratch for `play`."""

    shares: np.ndarray  # [a, b] = a! b! / (a + b + 1)!
    x_lanes: np.ndarray  # (2, patterns) each x pattern with one bit per lane; then with the given bit flipped
    z_lanes: np.ndarray
    n_missed: np.ndarray
    gained: np.ndarray
    listed: np.ndarray
    amounts: np.ndarray


def new_classes(size: int, dtype: Any) -> Classes:
    return Classes(np.zeros(size + 1, dtype), np.zeros(size + 1), np.zeros(size, np.uint32))


def new_tally(size: int) -> Tally:
    return Tally(
        np.zeros(8 * size + 64), np.zeros(8 * size + 64, np.uint32), np.zeros(8 * size + 64, np.uint32)
    )


def new_join(n_x: int, n_z: int, dtype: Any) -> Join:
    lanes = (aligned_zeros((2, (n_x // 64 + 1) * 64), dtype), np.zeros(n_z, dtype))
    lists = (np.zeros(n_x, np.uint8), np.zeros(n_x), np.zeros(n_x + 4, np.uint32), np.zeros(n_x))
    return Join(coalition_shares(64), *lanes, *lists)


def coalition_shares(size: int) -> np.ndarray:
    """[a, b] = a! b! / (a + b + 1)!, the chance that a given players come before one, and b others after."""
    a, b = np.ogrid[:size, 1:size]
    return np.cumprod(np.hstack([1 / (a + 1), b / (a + b + 1)]), axis=1)


@subroutine
def classify(
    patterns: np.ndarray, weights: np.ndarray, n_bits: int, tally: Tally, classes: Classes, number_items: bool
) -> int:
    """Find the distinct patterns. Weights are positive. Returns how many there are."""
    size = 0
    if n_bits < 32 and 1 << n_bits <= 4 * len(patterns):
        for i in range(len(patterns)):
            tally.weight[np.uint32(patterns[i])] += weights[i]
        for pattern in range(1 << n_bits):
            weight, tally.weight[pattern] = tally.weight[pattern], 0.0
            tally.number[pattern], classes.pattern[np.uint64(size)], classes.weight[np.uint64(size)] = (
                size,
                pattern,
                weight,
            )
            size += weight > 0
        if number_items:
            for i in range(len(patterns)):
                classes.of_item[i] = tally.number[np.uint32(patterns[i])]
        return size

    n_slot_bits = 2
    while 1 << n_slot_bits < 4 * len(patterns):
        n_slot_bits += 1
    last = (1 << n_slot_bits) - 1
    for i in range(len(patterns)):
        slot = (patterns[i] * -0x61C8864680B583EB) >> (64 - n_slot_bits) & last  # Fibonacci hashing
        while tally.hashed[slot] and classes.pattern[tally.hashed[slot] - 1] != patterns[i]:
            slot = (slot + 1) & last
        if not tally.hashed[slot]:
            classes.pattern[size], classes.weight[size], tally.number[size] = patterns[i], 0.0, slot
            size += 1
            tally.hashed[slot] = size
        classes.of_item[i] = tally.hashed[slot] - 1
        classes.weight[classes.of_item[i]] += weights[i]
    for number in range(size):
        tally.hashed[tally.number[number]] = 0
    return size


@step
def regroup(
    patterns: np.ndarray, flip: int, sources: np.ndarray, targets: np.ndarray, result: np.ndarray
) -> None:
    """New patterns, with the bits targets[a] set where (pattern ^ flip) has any of the bits sources[a]."""
    for i in range(len(patterns)):
        result[i] = 0
    narrow = result.dtype.type
    for a in range(len(sources)):
        source, target, flipped = sources[a], targets[a], narrow(flip)
        for i in range(len(patterns)):
            result[i] |= target if narrow((patterns[i] ^ flipped) & source) else narrow(0)


@subroutine
def play(n_x: int, z_weights: np.ndarray, given: int, stride: int, join: Join, table: np.ndarray) -> None:
    """Fill table[x * stride + lane] with the Shapley values of a box of value 1, for each x pattern.

    `given` is 0 or one player's bit. Then the game is how much that player's presence changes the box,
    and its Shapley values are the interactions with that player.
    """
    x_lanes = join.x_lanes
    for x in range(n_x):
        join.n_missed[x], join.gained[x] = count_ones(x_lanes[0, x] & ~given), 0.0
        x_lanes[1, x] = x_lanes[0, x] ^ given
    for x in range(n_x, (n_x + 63) & ~63):
        x_lanes[0, x] = x_lanes[1, x] = -1
    for place in range(n_x * stride):
        table[place] = 0.0

    # With a given player, exactly one of x and z must miss it: a gain if z does, a loss if x does.
    inside_if_passed = inside_if_missed = 0.0
    for z in range(len(z_weights)):
        missed = join.z_lanes[z] & ~given
        x_misses = given != 0 and missed == join.z_lanes[z]
        weight = -z_weights[z] if x_misses else z_weights[z]
        if missed == 0:
            inside_if_missed += weight * x_misses
            inside_if_passed += weight * (not x_misses)
            continue
        size, a = 0, count_ones(missed)
        for first in range(0, n_x, 64):
            size = list_ones(
                disjoint(x_lanes, x_misses * x_lanes.shape[1] + first, missed | given),
                first,
                join.listed,
                size,
            )
        shares = join.shares[a - 1]
        for i in range(size):
            x = join.listed[i]
            join.amounts[i] = amount = weight * shares[join.n_missed[x]]
            join.gained[x] += a * amount
        for lane in range(0, stride, LANES):
            if missed >> lane & 255:
                for i in range(size):
                    add_marked(table, join.listed[i] * stride + lane, join.amounts[i], missed >> lane)

    # The values add up to the gap between x and z, so the players that x misses share the rest equally.
    for x in range(n_x):
        inside = inside_if_missed if x_lanes[0, x] & given else inside_if_passed
        loss = (join.gained[x] + inside) * join.shares[0, join.n_missed[x] - 1]
        for lane in range(0, stride, LANES):
            add_marked(table, x * stride + lane, -loss, (x_lanes[0, x] & ~given) >> lane)
