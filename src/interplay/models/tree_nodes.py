"""A model's trees node by node, for the statistics and pictures that are about the trees themselves."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.models import Ensemble, Model
from interplay.models.ensemble import failure_reason, splits_by_depth


def read_trees(model: Model, table: Table, purpose: str, cure: str) -> Ensemble:
    """The model's trees, or an error that says what needed them and what to do instead."""
    try:
        return model.read_trees(table)
    except Exception as error:
        why = failure_reason("reading them", error)
        raise ValueError(f"{purpose} needs the model's trees, but {why}. {cure}") from error


def node_means(ensemble: Ensemble) -> np.ndarray:
    """Each leaf's value, or the mean of the leaves below by their training weight: (nodes, width)."""
    means = ensemble.value.copy()
    for nodes in reversed(splits_by_depth(ensemble.roots, ensemble.left, ensemble.right)):
        left, right = ensemble.left[nodes], ensemble.right[nodes]
        total = ensemble.cover[left] + ensemble.cover[right]
        share = np.divide(ensemble.cover[left], total, out=np.full(len(nodes), 0.5), where=total > 0)[:, None]
        means[nodes] = share * means[left] + (1 - share) * means[right]
    return means


class Router:
    """Which way the rows of a table, or of some of its columns, go at any split."""

    def __init__(self, ensemble: Ensemble, table: Table | Mapping[int, Column]) -> None:
        self._ensemble, self._columns = ensemble, ensemble.column
        self._inputs = cache(lambda j: ensemble.encoders[j](table[j]).reshape(len(table[j]), -1))

    def inputs(self, node: int) -> np.ndarray:
        """The values that the node compares."""
        source, column = self._ensemble.source, self._columns[node]
        place = 0 if source is None else np.sum(source[: self._ensemble.feature[node]] == column)
        return self._inputs(column)[:, place]

    def goes_left(self, node: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        trees, values = self._ensemble, self.inputs(node)[rows]
        if trees.is_categorical[node]:
            left = (
                np.isin(values, trees.listed[trees.listed_start[node] : trees.listed_start[node + 1]])
                == trees.listed_go_left
            )
        else:
            left = values <= trees.threshold[node]
        return np.where(
            np.isnan(values) | (trees.zero_is_missing[node] & (values == 0)), trees.missing_left[node], left
        )
