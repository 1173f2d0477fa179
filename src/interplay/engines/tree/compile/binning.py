"""Bin each feature by the model's own thresholds, so that every split is a set of bins.

Bin 0 holds missing values. Bin b > 0 holds the values above cut b - 2 and up to cut b - 1. A set of bins is
a sorted list of edges: the runs edges[0] <= bin < edges[1], edges[2] <= bin < edges[3], and so on.
Casting and missing-value rules end here; no later kernel knows of them.
"""

from typing import NamedTuple

import numpy as np

from interplay.data.column import Column
from interplay.engines.tree.kernels.jit import kernel, plain, step
from interplay.models.ensemble import Ensemble


class Splits(NamedTuple):
    """Each Ensemble node's feature, and the bins that go left: edges[start[node]:start[node + 1]]."""

    feature: np.ndarray
    start: np.ndarray
    edges: np.ndarray


class Binning:
    def __init__(self, ensemble: Ensemble, n_features: int) -> None:
        self._encoders = ensemble.encoders
        n_nodes = len(ensemble.left)
        is_split = ensemble.left >= 0
        numeric = np.flatnonzero(is_split & ~ensemble.is_categorical)
        listed_feature = np.repeat(ensemble.feature, np.diff(ensemble.listed_start))
        zeroed = set(np.unique(ensemble.feature[is_split & ensemble.zero_is_missing]).tolist())

        self._cuts: list[np.ndarray] = []
        node_bin, listed_bin = np.zeros(n_nodes, np.int32), np.zeros(len(ensemble.listed), np.int32)
        by_feature = zip(
            group(ensemble.feature[numeric], n_features), group(listed_feature, n_features), strict=True
        )
        for j, (nodes, entries) in enumerate(by_feature):
            thresholds, codes = (
                ensemble.threshold[numeric[nodes]],
                ensemble.listed[entries].astype(np.float64),
            )
            # A listed code, and a zero that counts as missing, need a bin to themselves.
            zero = [np.nextafter(0.0, -1.0), 0.0] if j in zeroed else []
            self._cuts.append(np.unique(np.concatenate([thresholds, codes - 1, codes, zero])))
            node_bin[numeric[nodes]], listed_bin[entries] = (
                self.search(j, thresholds),
                self.search(j, codes),
            )

        self.n_bins = np.array([len(cuts) + 2 for cuts in self._cuts], np.int32)
        zero_bin = np.array([self.search(j, np.zeros(1))[0] if j in zeroed else 0 for j in range(n_features)])
        self.splits = Splits(
            ensemble.feature.astype(np.int32),
            np.zeros(n_nodes + 1, np.int64),
            np.empty(4 * n_nodes + 2 * len(listed_bin), np.int32),
        )
        _left_bins(
            self.splits,
            is_split,
            node_bin,
            *(plain(flags, bool) for flags in (ensemble.missing_left, ensemble.zero_is_missing)),
            zero_bin.astype(np.int64),
            plain(ensemble.is_categorical, bool),
            ensemble.listed_start.astype(np.int64),
            listed_bin,
            bool(ensemble.listed_go_left),
            self.n_bins,
        )

    def bins(self, feature: int, column: Column) -> np.ndarray:
        if not len(self._cuts[feature]):  # the trees never look at it
            return np.ones(len(column), np.int32)
        return self.search(feature, self._encoders[feature](column))

    def search(self, feature: int, values: np.ndarray) -> np.ndarray:
        bins = np.empty(len(values), np.int32)
        if len(values):
            _search(self._cuts[feature], plain(values, np.float64), bins)
        return bins


def group(keys: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """The positions of each key from 0 to n_groups - 1, ascending."""
    order = np.argsort(keys.astype(np.min_scalar_type(n_groups)), kind="stable")  # a radix sort
    return np.split(order, np.cumsum(np.bincount(keys, minlength=n_groups))[:-1])


@kernel
def _search(cuts: np.ndarray, values: np.ndarray, bins: np.ndarray) -> None:
    """Binary searches in step, with no branch to mispredict. There is at least one cut."""
    for start in range(0, len(values), 256):
        some, found = values[start : start + 256], bins[start : start + 256]
        for i in range(len(some)):
            found[i] = 0
        remaining = len(cuts)
        while remaining > 1:
            half = remaining >> 1
            for i in range(len(some)):
                found[i] += half * (cuts[np.uint32(found[i] + half - 1)] < some[i])
            remaining -= half
        for i in range(len(some)):
            found[i] = (found[i] + 1 + (cuts[np.uint32(found[i])] < some[i])) * (some[i] == some[i])


@step
def _flip(edges: np.ndarray, first: int, size: int, low: int, high: int) -> int:
    """Flip the bins low <= bin < high in the sorted set edges[first:size]. Returns the new size."""
    for edge in (low, high):
        place = size
        while place > first and edges[place - 1] > edge:
            place -= 1
        if place > first and edges[place - 1] == edge:
            size -= 1
            for i in range(place - 1, size):
                edges[i] = edges[i + 1]
        else:
            for i in range(size, place, -1):
                edges[i] = edges[i - 1]
            edges[place] = edge
            size += 1
    return size


@kernel
def _left_bins(
    splits: Splits,
    is_split: np.ndarray,
    node_bin: np.ndarray,
    missing_left: np.ndarray,
    zero_is_missing: np.ndarray,
    zero_bin: np.ndarray,
    is_categorical: np.ndarray,
    listed_start: np.ndarray,
    listed_bin: np.ndarray,
    listed_go_left: bool,
    n_bins: np.ndarray,
) -> None:
    edges, size = splits.edges, 0
    for node in range(len(is_split)):
        first, j = size, splits.feature[node]
        if is_split[node]:
            last = node_bin[node] if not is_categorical[node] else 0 if listed_go_left else n_bins[j] - 1
            size = _flip(edges, first, size, 0 if missing_left[node] else 1, last + 1)
            for entry in range(listed_start[node], listed_start[node + 1]):
                size = _flip(edges, first, size, listed_bin[entry] + 0, listed_bin[entry] + 1)
            if (
                zero_is_missing[node]
                and not is_categorical[node]
                and (zero_bin[j] <= last) != missing_left[node]
            ):
                size = _flip(edges, first, size, zero_bin[j], zero_bin[j] + 1)
        splits.start[node + 1] = size
