"""An ensemble as a sum of boxes, laid out for the kernels.

Each node but a root narrows one feature to a set of bins, its *side*, which includes what its ancestors
said of that feature. A leaf is a box: a value, and the last side on its path for each distinct feature.
"""

from typing import NamedTuple

import numpy as np


class Boxes(NamedTuple):
    """Nodes are in depth-first order, left child first, so skipping a subtree is a jump to its `end`."""

    tree_start: np.ndarray  # (trees + 1,) each tree's root
    first_output: np.ndarray  # (trees,) the first raw score that a tree adds to
    value: np.ndarray  # (nodes, width)
    end: np.ndarray  # (nodes,) the node after this one's subtree; node + 1 at a leaf
    depth: np.ndarray
    feature: np.ndarray  # of the node's side, so the parent's split
    narrows: np.ndarray  # depth of the last side above it on the same feature; 0 if none
    edge_start: np.ndarray  # (nodes + 1,) a node's side is edges[edge_start[node]:edge_start[node + 1]]
    edges: np.ndarray
    side_start: np.ndarray  # (nodes + 1,) a leaf's box is sides[side_start[leaf]:side_start[leaf + 1]]
    sides: np.ndarray  # nodes, in order of feature within a box
    bin_start: np.ndarray  # (features + 1,) places in a table with an entry for every edge of every feature
    max_depth: int


def leaf_values(boxes: Boxes, weights: np.ndarray) -> np.ndarray:
    """Each node's value in the combination of raw scores that has these weights."""
    width, sizes = boxes.value.shape[1], np.diff(boxes.tree_start)
    return sum(
        (boxes.value[:, w] * np.repeat(weights[boxes.first_output + w], sizes) for w in range(1, width)),
        boxes.value[:, 0] * np.repeat(weights[boxes.first_output], sizes),
    )


def tree_batches(boxes: Boxes, n_nodes: int) -> list[tuple[int, int]]:
    """Ranges of trees with about this many nodes each."""
    starts = np.unique(boxes.tree_start[:-1] // max(1, n_nodes), return_index=True)[1].tolist()
    return list(zip(starts, [*starts[1:], len(boxes.first_output)], strict=True))
