"""Walk a tree with a whole block of rows at once, keeping count of the sides that each row has missed.

Every kernel over rows is this walk: rows that miss nothing give predictions, rows that miss one side give
curves and replacements, and rows that miss two give surfaces and H.
"""

from typing import Any, NamedTuple

import numpy as np

from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import aligned_zeros, step
from interplay.engines.tree.kernels.vectors import (
    BLOCK,
    WORDS,
    count_ones,
    is_empty,
    load_set,
    lowest_one,
    no_rows,
    rows_between,
    store_set,
    word_of,
)

# A trail has four sets for each depth: the rows that miss the side there, then those that miss
# more than none, one and two of the sides so far.
_SETS = 4


class Binned(NamedTuple):
    bins: np.ndarray  # (blocks, features, BLOCK), padded
    present: np.ndarray  # (blocks, 1 or trees, WORDS) the rows that take part, in all trees or in each


def in_blocks(values: np.ndarray, dtype: Any) -> np.ndarray:
    """Rows along the first axis as (blocks, BLOCK, ...), padded with zeros."""
    padded = aligned_zeros((-(-len(values) // BLOCK) * BLOCK, *values.shape[1:]), dtype)
    padded[: len(values)] = values
    return padded.reshape(-1, BLOCK, *values.shape[1:])


def row_sets(masks: np.ndarray) -> np.ndarray:
    """Masks of shape (sets, rows) as (blocks, sets, WORDS)."""
    packed = np.packbits(np.pad(masks, ((0, 0), (0, -masks.shape[1] % BLOCK))), axis=1, bitorder="little")
    return (
        np.ascontiguousarray(packed).view(np.uint64).reshape(len(masks), -1, WORDS).transpose(1, 0, 2).copy()
    )


def new_trail(boxes: Boxes) -> np.ndarray:
    return aligned_zeros((boxes.max_depth + 1, _SETS, WORDS), np.uint64)


@step
def missing_side(trail: np.ndarray, depth: int) -> Any:
    return load_set(trail, _SETS * depth)


@step
def within(trail: np.ndarray, depth: int, n_misses: int) -> Any:
    """The rows that miss at most this many sides down to this depth."""
    return ~load_set(trail, _SETS * depth + 1 + n_misses)


@step
def passing_side(boxes: Boxes, bins: np.ndarray, block: int, node: int) -> Any:
    column, passing = (block * bins.shape[1] + boxes.feature[node]) * BLOCK, no_rows()
    for run in range(boxes.edge_start[node], boxes.edge_start[node + 1], 2):
        passing = passing | rows_between(bins, column, boxes.edges[run], boxes.edges[run + 1])
    return passing


@step
def next_leaf(
    boxes: Boxes, rows: Binned, block: int, tree: int, node: int, trail: np.ndarray, n_misses: int
) -> int:
    """From `node` on, the next leaf of the tree where some row misses at most `n_misses` sides; else -1."""
    stop = boxes.tree_start[tree + 1]
    while node < stop:
        depth = boxes.depth[node]
        here = _SETS * depth
        if depth == 0:
            n_sets = rows.present.shape[1]
            absent = ~load_set(rows.present, block * n_sets + (tree if n_sets > 1 else 0))
            for level in range(1, _SETS):
                store_set(trail, level, absent)
        else:
            missed_before = missing_side(trail, boxes.narrows[node])
            if boxes.depth[node - 1] < depth:
                missed = ~passing_side(boxes, rows.bins, block, node)
            else:  # a right child takes what its sibling left
                missed = missed_before | ~load_set(trail, here)
            store_set(trail, here, missed)
            carry = missed & ~missed_before
            for level in range(1, n_misses + 2):
                before = load_set(trail, here - _SETS + level)
                store_set(trail, here + level, before | carry)
                carry = carry & before
        if is_empty(within(trail, depth, n_misses)):
            node = boxes.end[node]
        elif boxes.end[node] == node + 1:
            return node
        else:
            node += 1
    return -1


@step
def list_rows(rows: Any, listed: np.ndarray) -> int:
    """Write a set's row numbers to `listed`, which has room for BLOCK + 4. Returns how many there are."""
    size = 0
    for place in range(WORDS):
        size = list_ones(word_of(rows, place), 64 * place, listed, size)
    return size


@step
def list_ones(word: int, first: int, listed: np.ndarray, size: int) -> int:
    """Append `first` plus the place of each set bit. Returns the new size; up to four more are overwritten."""
    stop = size + count_ones(word)
    while True:  # four at a time, needed or not: guessing wrong costs more than writing too many
        for i in range(4):
            listed[np.uint64(size + i)] = first + lowest_one(word)
            word &= word - 1
        size += 4
        if word == 0:
            return stop
