"""What three features do together beyond their curves and pairs, from the boxes with sides on all three.

The residual is the alternating sum of PD_T over the subsets T of the three. A box adds to PD_T its value
times the share of rows that miss only sides in T, wherever a point passes those sides.
"""

import numpy as np

from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import kernel
from interplay.engines.tree.kernels.near_misses import weigh
from interplay.engines.tree.kernels.vectors import BLOCK, add_chosen, is_empty, load_set
from interplay.engines.tree.kernels.walk import Binned, passing_side

_SUBSETS = np.arange(8)
_IS_WITHIN = (_SUBSETS[:, None] & ~_SUBSETS) == 0  # [a, b]: a is a subset of b
_SIGNS = np.where(np.bitwise_count(_SUBSETS) % 2, 1.0, -1.0)


def leaves_with(boxes: Boxes, features: tuple[int, ...]) -> np.ndarray:
    """Each leaf that has sides on all three features, and those sides: (leaves, 4)."""
    places = np.flatnonzero(np.isin(boxes.feature, features)[boxes.sides])
    leaves = np.searchsorted(boxes.side_start, places, side="right") - 1
    first = np.flatnonzero(leaves[2:] == leaves[:-2])
    return np.column_stack([leaves[first], *(boxes.sides[places[first + i]] for i in range(3))])


def heights(misses: np.ndarray) -> np.ndarray:
    """From the weight of rows by the sides they miss, to a box's residual by the sides that a point passes."""
    return ((misses @ _IS_WITHIN) * _SIGNS) @ _IS_WITHIN


@kernel
def count_triple_misses(
    boxes: Boxes, leaves: np.ndarray, rows: Binned, weights: np.ndarray | None, misses: np.ndarray
) -> None:
    """Add to misses[box, subset] the weight of the rows that miss those of the three sides and no other."""
    for block in range(len(rows.bins)):
        for box in range(len(leaves)):
            leaf, near = leaves[box, 0], load_set(rows.present, block)
            for place in range(boxes.side_start[leaf], boxes.side_start[leaf + 1]):
                side = np.int64(boxes.sides[place])
                if (
                    side != leaves[box, 1]
                    and side != leaves[box, 2]
                    and side != leaves[box, 3]
                    and not is_empty(near)
                ):
                    near = near & passing_side(boxes, rows.bins, block, side)
            if is_empty(near):
                continue
            a = passing_side(boxes, rows.bins, block, leaves[box, 1])
            b = passing_side(boxes, rows.bins, block, leaves[box, 2])
            c = passing_side(boxes, rows.bins, block, leaves[box, 3])
            for subset in range(8):
                chosen = (
                    near & (~a if subset & 1 else a) & (~b if subset & 2 else b) & (~c if subset & 4 else c)
                )
                misses[box, subset] += weigh(chosen, weights, block)


@kernel
def add_triple_residuals(
    boxes: Boxes, leaves: np.ndarray, height: np.ndarray, bins: np.ndarray, residuals: np.ndarray
) -> None:
    """Add to each point the height[box, sides that it passes] of every box."""
    for block in range(len(bins)):
        for box in range(len(leaves)):
            a = passing_side(boxes, bins, block, leaves[box, 1])
            b = passing_side(boxes, bins, block, leaves[box, 2])
            c = passing_side(boxes, bins, block, leaves[box, 3])
            add_chosen(residuals, block * BLOCK, height, 8 * box, a, b, c)
