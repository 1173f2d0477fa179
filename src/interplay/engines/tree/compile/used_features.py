"""Renumber a wide table's features, so that the kernels see only those that the trees test."""

from dataclasses import replace

import numpy as np

from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines.base import Change
from interplay.models.ensemble import Ensemble


class UsedFeatures:
    """Translates tables and changes to the used features. Of a table that is not wide, all count as used.

    Attributes
    ----------
    numbers : the used features, ascending.
    place_of : each feature's place among them, or -1.
    ensemble, own : the trees and the explainer's table, in those terms.
    """

    def __init__(self, ensemble: Ensemble, own: Table) -> None:
        self.numbers = np.arange(own.width)
        if own.is_wide:
            tested = np.intersect1d(self.numbers, ensemble.column[ensemble.left >= 0])
            self.numbers = tested if len(tested) else self.numbers[:1]
        self.are_all = len(self.numbers) == own.width
        self.place_of = np.full(own.width, -1)
        self.place_of[self.numbers] = np.arange(len(self.numbers))
        self.ensemble = ensemble if self.are_all else self._renumbered(ensemble)
        self._names = [own.names[j] for j in self.numbers]
        self._whole, self.own = own, own.select(self._names)
        self._latest = own, self.own

    def _renumbered(self, ensemble: Ensemble) -> Ensemble:
        encoders, place_of, source = tuple(ensemble.encoders[j] for j in self.numbers), self.place_of, None
        if ensemble.source is not None:
            is_kept = place_of[ensemble.source] >= 0
            place_of, source = np.cumsum(is_kept) - 1, place_of[ensemble.source[is_kept]]
        feature = np.where(ensemble.left >= 0, place_of.take(ensemble.feature, mode="clip"), 0)
        return replace(ensemble, feature=feature.astype(np.int32), encoders=encoders, source=source)

    def table(self, table: Table) -> Table:
        if self.are_all:
            return table
        if table is self._whole:
            return self.own
        latest = self._latest  # a method often asks several times about one sample
        if table is not latest[0]:
            latest = self._latest = table, table.select(self._names)
        return latest[1]

    def rows(self, rows: Rows) -> Rows:
        return rows if self.are_all else replace(rows, table=self.table(rows.table))

    def change(self, change: Change) -> Change:
        """The change of the used features alone. `spread` gives its results the shape of the whole change's."""
        if self.are_all:
            return change
        kept = [i for i, j in enumerate(change.features) if self.place_of[j] >= 0]
        return Change(
            tuple(int(self.place_of[change.features[i]]) for i in kept),
            tuple(change.values[i] for i in kept),
            tuple(change.picks[i] for i in kept),
        )


def spread(values: np.ndarray, change: Change, n_leading: int) -> np.ndarray:
    """Repeat values (*leading axes, *variants, targets) along the axes of the features that were left out."""
    leading, own = values.shape[:n_leading], values.shape[n_leading:-1]
    if own == change.shape:
        return values
    padded = values.reshape(*leading, *(own or np.ones(len(change.shape), int)), -1)
    return np.broadcast_to(padded, (*leading, *change.shape, values.shape[-1])).copy()
