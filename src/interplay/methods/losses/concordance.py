"""Harrell's concordance: of the pairs whose order of events is known, the share that the risks put in that order."""

import numpy as np

from interplay.engines.tree.kernels.jit import kernel, plain


def concordance(times: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The concordance of each column of `risks` (rows, ...), where a tie in risk counts half.

    `times` holds the earliest and latest time of each row's event. A pair weighs the product of its rows' weights.
    """
    earliest, latest = times.T
    # A row that is censored at a time has outlived an event at that very time.
    survived = np.where(latest > earliest, np.nextafter(earliest, np.inf), earliest)
    by_survival, by_event = np.argsort(-survived, kind="stable"), np.argsort(-latest, kind="stable")
    n_outlived = np.searchsorted(-survived[by_survival], -latest[by_event], side="left")
    if not n_outlived.any():
        raise ValueError("Concordance needs a row that outlived another's event, and y has none.")
    result = np.empty(risks.shape[1:])
    for place in np.ndindex(result.shape):
        rank = np.unique(risks[:, *place], return_inverse=True)[1]
        result[place] = _concordant_share(by_event, by_survival, n_outlived, rank, plain(weights, np.float64))
    return result


@kernel
def _concordant_share(
    by_event: np.ndarray,
    by_survival: np.ndarray,
    n_outlived: np.ndarray,
    rank: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Go back in time, keeping the weights of the rows that still live in a Fenwick tree over their risks' ranks."""
    tree, at_rank = np.zeros(len(rank) + 1), np.zeros(len(rank))
    n_living, living, concordant, comparable = 0, 0.0, 0.0, 0.0
    for step in range(len(by_event)):
        while n_living < n_outlived[step]:
            other = by_survival[n_living]
            n_living += 1
            living += weights[other]
            at_rank[rank[other]] += weights[other]
            node = rank[other] + 1
            while node < len(tree):
                tree[node] += weights[other]
                node += node & -node
        row = by_event[step]
        safer, node = at_rank[rank[row]] / 2, rank[row]
        while node > 0:
            safer += tree[node]
            node -= node & -node
        concordant += weights[row] * safer
        comparable += weights[row] * living
    return concordant / comparable
