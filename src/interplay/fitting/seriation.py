"""Ranking and ordering the features of an importance and interaction matrix."""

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
