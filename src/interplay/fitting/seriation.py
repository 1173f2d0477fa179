"""Rank and order the features of a matrix of importance and interaction, or of association."""

import numpy as np


def mirrored(values: np.ndarray) -> np.ndarray:
    """The lower triangle of (p, p, k) values on both sides of a zero diagonal."""
    is_lower = np.tri(len(values), k=-1, dtype=bool)[..., None]
    lower = np.where(is_lower, values, 0)
    return lower + lower.swapaxes(0, 1)


def leading(values: np.ndarray, count: int) -> np.ndarray:
    """Positions of the `count` features of (p, p, k) values that score highest, in their present order."""
    scores, _ = _scores_and_affinity(values)
    return np.sort(np.argsort(-scores, kind="stable")[:count])


def seriate(values: np.ndarray) -> np.ndarray:
    """An order for (p, p, k) values that keeps interacting features together and puts strong ones first."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    if len(values) == 1:
        return np.zeros(1, dtype=int)
    scores, affinity = _scores_and_affinity(values)
    branches = [[leaf] for leaf in range(len(values))]
    for merge in linkage(1 - squareform(affinity, checks=False), "average"):
        first, second = branches[int(merge[0])], branches[int(merge[1])]
        branches.append(second + first if scores[second].mean() > scores[first].mean() else first + second)
    return np.array(branches[-1])


def _scores_and_affinity(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's importance plus its largest interaction, and the interactions, all rescaled."""
    known = np.nan_to_num(values)
    rows, columns = np.tril_indices(len(values), -1)
    affinity = np.zeros(values.shape[:2])
    if len(rows):
        affinity[rows, columns] = affinity[columns, rows] = _rescaled(known[rows, columns])
    return _rescaled(known.diagonal().T) + affinity.max(axis=1), affinity


def _rescaled(entries: np.ndarray) -> np.ndarray:
    """The mean over outputs, each put on [0, 1] first because their units may differ."""
    spread = np.ptp(entries, axis=0)
    return ((entries - entries.min(axis=0)) / np.where(spread > 0, spread, 1)).mean(axis=1)


def cluster_order(associations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that puts dependent features side by side, and their average linkage, numbered in that order."""
    from scipy.cluster import hierarchy

    size = len(associations)
    if size == 1:
        return np.zeros(1, int), np.zeros((0, 4))
    distances = 1 - np.abs(associations[np.triu_indices(size, 1)])
    linkage = hierarchy.linkage(distances, "average", optimal_ordering=size <= 300)
    order = hierarchy.leaves_list(linkage)
    is_leaf = linkage[:, :2] < size
    linkage[:, :2][is_leaf] = np.argsort(order)[linkage[:, :2][is_leaf].astype(int)]
    return order, linkage
