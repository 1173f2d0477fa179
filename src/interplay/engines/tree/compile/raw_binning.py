"""Bins for the raw columns of a pipeline, each of which may feed several of the trees' inputs.

Such a column gets one bin for each *pattern*, the bins that one of its values gives all those inputs. Every
split on any of them is then a set of the column's bins, and the kernels see one feature. Patterns are found
by running the real transformers, so new values can bring new ones: see `including`.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from interplay.data.column import Column
from interplay.engines.tree.compile.binning import Binning, Splits, group
from interplay.engines.tree.kernels.jit import kernel
from interplay.models.ensemble import Ensemble


class RawBinning:
    """Bins raw columns as `Binning` bins inputs, once `including` has seen every column that will be binned."""

    def __init__(self, ensemble: Ensemble, source: np.ndarray) -> None:
        self._inputs, self._source, self._encoders = Binning(ensemble, len(source)), source, ensemble.encoders
        fed = group(source, len(ensemble.encoders))
        # For each column: the inputs that the trees split on, and their places in the encoder's result.
        self._places = [np.flatnonzero(self._inputs.n_bins[inputs] > 2) for inputs in fed]
        self._used = [inputs[places] for inputs, places in zip(fed, self._places, strict=True)]
        self._known = {
            j: np.zeros((0, len(used)), np.int32) for j, used in enumerate(self._used) if len(used) > 1
        }
        self._seen: WeakKeyDictionary[Column, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()
        self.n_bins, self.splits = self._inputs.n_bins, self._inputs.splits

    def including(self, columns: Iterable[tuple[int, Column]]) -> RawBinning:
        """A binning that knows these columns' patterns too; this one if it already does."""
        known = dict(self._known)
        for j, column in columns:
            if j in known:
                known[j] = _distinct(np.vstack([known[j], self._patterns(j, column)[0]]))[0]
        if self.splits is not self._inputs.splits and all(
            len(known[j]) == len(self._known[j]) for j in known
        ):
            return self
        wider = copy.copy(self)
        wider._known = known
        wider._combine()
        return wider

    def bins(self, feature: int, column: Column) -> np.ndarray:
        if not len(self._used[feature]):
            return np.ones(len(column), np.int32)
        patterns, of_row = self._patterns(feature, column)
        if feature not in self._known:
            return patterns[of_row, 0]
        known = self._known[feature]
        distinct, rank = _distinct(np.vstack([known, patterns]))
        assert len(distinct) == len(known), "a column was binned before it was included"
        return rank[len(known) :][of_row].astype(np.int32)

    def _patterns(self, feature: int, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Some patterns, (patterns, inputs), and which one each row has."""
        if column not in self._seen:
            some, of_row = column, np.arange(len(column))
            if column.has_levels:
                _, first, of_row = np.unique(column.codes, return_index=True, return_inverse=True)
                some = column.take(first)
            encoded = self._encoders[feature](some)[:, self._places[feature]]
            patterns = np.column_stack(
                [
                    self._inputs.search(i, values)
                    for i, values in zip(self._used[feature], encoded.T, strict=True)
                ]
            )
            if feature in self._known:
                patterns, rank = _distinct(patterns)
                of_row = rank[of_row]
            self._seen[column] = patterns, of_row
        return self._seen[column]

    def _combine(self) -> None:
        """Rewrite each split as a set of its column's bins."""
        inputs = self._inputs
        self.n_bins = np.array([inputs.n_bins[used[0]] if len(used) else 2 for used in self._used], np.int32)
        # For each input: the stretches of patterns over which its bin stays the same, as (first pattern, bin).
        stretches = [np.zeros((0, 2), np.int32)] * len(self._source)
        for j, known in self._known.items():
            self.n_bins[j] = len(known)
            for i, bins in zip(self._used[j], known.T, strict=True):
                first = np.flatnonzero(np.diff(bins, prepend=-1))
                stretches[i] = np.column_stack([first, bins[first]]).astype(np.int32)
        sizes = np.array([len(found) for found in stretches])
        own = inputs.splits
        feature = np.where(np.diff(own.start) > 0, own.feature, 0)
        room = own.start[-1] + np.sum(sizes[feature] + 1)
        column = self._source.take(own.feature, mode="clip").astype(np.int32)
        self.splits = Splits(column, np.zeros_like(own.start), np.empty(room, np.int32))
        _rewrite(own, np.append(0, np.cumsum(sizes)), np.vstack(stretches), self.n_bins, self.splits)


def _distinct(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in sorted order, and each row's place among them."""
    keys, limit = np.zeros(len(patterns), np.int64), 1
    for bins, top in zip(patterns.T, patterns.max(axis=0, initial=0).tolist(), strict=True):
        if limit * (top + 1) >= 1 << 62:
            keys, limit = np.unique(keys, return_inverse=True)[1], len(patterns)
        keys, limit = keys * (top + 1) + bins, limit * (top + 1)
    _, first, rank = np.unique(keys, return_index=True, return_inverse=True)
    return patterns[first], rank


@kernel
def _rewrite(
    old: Splits, stretch_start: np.ndarray, stretches: np.ndarray, n_bins: np.ndarray, new: Splits
) -> None:
    size = 0
    for node in range(len(old.feature)):
        edges = old.edges[old.start[node] : old.start[node + 1]]
        if len(edges):
            first, last = stretch_start[old.feature[node]], stretch_start[old.feature[node] + 1]
            for place in range(len(edges) if first == last else 0):  # the column's only input
                new.edges[size] = edges[place]
                size += 1
            was_left = False
            for stretch in range(first, last):
                is_left = False
                for edge in edges:
                    is_left ^= edge <= stretches[stretch, 1]
                new.edges[size] = stretches[stretch, 0]
                size += is_left != was_left
                was_left = is_left
            if was_left:
                new.edges[size] = n_bins[new.feature[node]]
                size += 1
        new.start[node + 1] = size
