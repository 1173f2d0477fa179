"""Turn an ensemble's nodes into `Boxes`."""

import numpy as np

from interplay.engines.tree.compile.binning import Splits
from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.jit import kernel
from interplay.models.ensemble import Ensemble, UnreadableModel


def build_boxes(ensemble: Ensemble, splits: Splits, n_bins: np.ndarray) -> Boxes:
    left, right, roots = (array.astype(np.int32) for array in (ensemble.left, ensemble.right, ensemble.roots))
    n_nodes, is_split = len(left), left >= 0
    used = splits.feature[is_split]
    if len(used) and not (
        max(left.max(), right.max()) < n_nodes
        and min(right[is_split].min(), used.min()) >= 0
        and used.max() < len(n_bins)
    ):
        raise UnreadableModel("its trees point to nodes or features that do not exist")

    source, parent, depth, end, stack = np.empty((5, n_nodes + 2), np.int32)
    tree_start = np.empty(len(roots) + 1, np.int64)
    size = _order_nodes(roots, left, right, tree_start, source, parent, depth, end, stack)
    if size < 0:
        raise UnreadableModel("its nodes do not form trees")
    max_depth = int(depth[:size].max())
    most_sides = min(max_depth, len(n_bins))
    boxes = Boxes(
        tree_start,
        ensemble.first_output.astype(np.int64),
        ensemble.value.take(source[:size], axis=0).astype(np.float64, copy=False),
        end[:size],
        depth[:size],
        np.zeros(size, np.int32),
        np.zeros(size, np.int32),
        np.zeros(size + 1, np.int64),
        np.empty(0, np.int32),
        np.zeros(size + 1, np.int64),
        np.empty(int(np.minimum(depth[:size], most_sides).sum()), np.int32),
        np.concatenate([[0], np.cumsum(n_bins + 1)]),
        max_depth,
    )
    previous, most_edges = stack, np.zeros(size, np.int64)
    paths = np.zeros((max_depth + 1, most_sides + 1), np.int32)
    _list_sides(boxes, splits, source, parent, paths, previous, most_edges)
    boxes = boxes._replace(edges=np.empty(int(most_edges.sum()), np.int32))
    _intersect_sides(boxes, splits, source, parent, previous, n_bins)
    return boxes._replace(
        edges=boxes.edges[: boxes.edge_start[-1]], sides=boxes.sides[: boxes.side_start[-1]]
    )


@kernel
def _order_nodes(
    roots: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    tree_start: np.ndarray,
    source: np.ndarray,
    parent: np.ndarray,
    depth: np.ndarray,
    end: np.ndarray,
    waiting: np.ndarray,
) -> int:
    """Number the nodes depth first. Returns how many there are, or -1 if a node is reached twice."""
    size = 0
    for tree in range(len(roots)):
        tree_start[tree] = size
        old, above, n_waiting = roots[tree], -1, 0
        while True:
            if size == len(left):
                return -1
            source[size], parent[size], end[size] = old, above, size + 1
            depth[size] = 0 if above < 0 else depth[above] + 1
            size += 1
            if left[old] >= 0:
                waiting[n_waiting] = above = size - 1
                n_waiting += 1
                old = left[old]
            elif n_waiting:
                n_waiting -= 1
                above = waiting[n_waiting]
                old = right[source[above]]
            else:
                break
    tree_start[len(roots)] = size
    for node in range(size - 1, 0, -1):
        if parent[node] >= 0 and parent[node] != node - 1:
            end[parent[node]] = end[node]
    return size


@kernel
def _list_sides(
    boxes: Boxes,
    splits: Splits,
    source: np.ndarray,
    parent: np.ndarray,
    paths: np.ndarray,
    previous: np.ndarray,
    most_edges: np.ndarray,
) -> None:
    """Find each leaf's sides, and the side that each node narrows (`previous`, or -1).

    paths[depth] holds the number of sides of the node last seen at that depth, then those sides.
    """
    feature, size = boxes.feature, 0
    for node in range(len(boxes.end)):
        depth = boxes.depth[node]
        previous[node] = -1
        if depth:
            split = source[parent[node]]
            j = feature[node] = splits.feature[split]
            n_sides, place = paths[depth - 1, 0], 1
            for i in range(1, n_sides + 1):
                side = paths[depth - 1, i]
                place += feature[side] < j
                previous[node] = side if feature[side] == j else previous[node]
            shift = previous[node] < 0
            for i in range(1, n_sides + 1):
                paths[depth, i + shift * (i >= place)] = paths[depth - 1, i]
            paths[depth, 0], paths[depth, place] = n_sides + shift, node
            most_edges[node] = splits.start[split + 1] - splits.start[split] + 2
            if previous[node] >= 0:
                boxes.narrows[node] = boxes.depth[previous[node]]
                most_edges[node] += most_edges[previous[node]] - 2
        if boxes.end[node] == node + 1:
            for i in range(paths[depth, 0]):
                boxes.sides[size + i] = paths[depth, i + 1]
            size += paths[depth, 0]
        boxes.side_start[node + 1] = size


@kernel
def _intersect_sides(
    boxes: Boxes,
    splits: Splits,
    source: np.ndarray,
    parent: np.ndarray,
    previous: np.ndarray,
    n_bins: np.ndarray,
) -> None:
    """Each node's side: the runs of the side that it narrows, cut down to the bins that go its way."""
    edges, size = boxes.edges, 0
    for node in range(len(boxes.end)):
        if boxes.depth[node]:
            split, wider = source[parent[node]], previous[node]
            cut, last_cut = splits.start[split], splits.start[split + 1]
            wanted = parent[node] != node - 1  # below the first edge, bins go right
            first = 0 if wider < 0 else boxes.edge_start[wider]
            for run in range(first, 2 if wider < 0 else boxes.edge_start[wider + 1], 2):
                low = 0 if wider < 0 else edges[run]
                high = n_bins[boxes.feature[node]] if wider < 0 else edges[run + 1]
                while low < high:
                    while cut < last_cut and splits.edges[cut] <= low:
                        wanted = not wanted
                        cut += 1
                    stop = splits.edges[cut] if cut < last_cut and splits.edges[cut] < high else high
                    if wanted:
                        edges[size], edges[size + 1] = low, stop
                        size += 2
                    low = stop
        boxes.edge_start[node + 1] = size
