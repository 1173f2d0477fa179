"""What three features do together beyond their curves and pairs, from the boxes with sides on all three.

The residual is the alternating sum of PD_T over the subsets T of the three. A box adds to PD_T its value
times the share of rows that miss only sides in T, wherever a point passes those sides.
"""

import numpy as np

from interplay.engines.tree.forest import Forest
from interplay.engines.tree.jit import kernel
from interplay.engines.tree.near_misses import weigh
from interplay.engines.tree.vectors import BLOCK, add_chosen, is_empty, load_set
from interplay.engines.tree.walk import Binned, passing_side

_SUBSETS = np.arange(8)
_IS_WITHIN = (_SUBSETS[:, None] & ~_SUBSETS) == 0  # [a, b]: a is a subset of b
_SIGNS = np.where(np.bitwise_count(_SUBSETS) % 2, 1.0, -1.0)


def boxes_with(forest: Forest, features: tuple[int, ...]) -> np.ndarray:
    """(boxes, 4): each leaf that has sides on all three features, and those sides."""
    places = np.flatnonzero(np.isin(forest.feature, features)[forest.sides])
    leaves = np.searchsorted(forest.side_start, places, side="right") - 1
    first = np.flatnonzero(leaves[2:] == leaves[:-2])
    return np.column_stack([leaves[first], *(forest.sides[places[first + i]] for i in range(3))])


def heights(misses: np.ndarray) -> np.ndarray:
    """From the weight of rows by the sides they miss, to a box's residual by the sides that a point passes."""
    return ((misses @ _IS_WITHIN) * _SIGNS) @ _IS_WITHIN


@kernel
def count_triple_misses(
    forest: Forest, boxes: np.ndarray, rows: Binned, weights: np.ndarray | None, misses: np.ndarray
) -> None:
    """Add to misses[box, subset] the weight of the rows that miss those of the three sides and no other."""
    for block in range(len(rows.bins)):
        for box in range(len(boxes)):
            leaf, near = boxes[box, 0], load_set(rows.present, block)
            for place in range(forest.side_start[leaf], forest.side_start[leaf + 1]):
                side = np.int64(forest.sides[place])
                if (
                    side != boxes[box, 1]
                    and side != boxes[box, 2]
                    and side != boxes[box, 3]
                    and not is_empty(near)
                ):
                    near = near & passing_side(forest, rows.bins, block, side)
            if is_empty(near):
                continue
            a = passing_side(forest, rows.bins, block, boxes[box, 1])
            b = passing_side(forest, rows.bins, block, boxes[box, 2])
            c = passing_side(forest, rows.bins, block, boxes[box, 3])
            for subset in range(8):
                chosen = (
                    near & (~a if subset & 1 else a) & (~b if subset & 2 else b) & (~c if subset & 4 else c)
                )
                misses[box, subset] += weigh(chosen, weights, block)


@kernel
def add_triple_residuals(
    forest: Forest, boxes: np.ndarray, height: np.ndarray, bins: np.ndarray, residuals: np.ndarray
) -> None:
    """Add to each point the height[box, sides that it passes] of every box."""
    for block in range(len(bins)):
        for box in range(len(boxes)):
            a = passing_side(forest, bins, block, boxes[box, 1])
            b = passing_side(forest, bins, block, boxes[box, 2])
            c = passing_side(forest, bins, block, boxes[box, 3])
            add_chosen(residuals, block * BLOCK, height, 8 * box, a, b, c)
