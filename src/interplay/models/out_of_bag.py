"""Predictions of bagged trees for the training rows that they never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.feeding import Feed, as_array
from interplay.models.sklearn_trees import node_scores

# Other rows, or the same in another order, can fill a few leaves equally by chance, but not this many.
_TREES_OF_EVIDENCE = 3
_SPLITS_OF_EVIDENCE = 100


class OutOfBag:
    """The members of a bagged model, and the training rows that each never saw.

    Attributes
    ----------
    mask : (n_estimators, n_rows), True where a training row was not drawn for an estimator.
    source : for each column of `inputs`, the model's column that feeds it; None if a pipeline mixes them.
    """

    def __init__(self, estimator: Any, feed: Feed, mask: np.ndarray, source: np.ndarray | None) -> None:
        self.mask = mask
        self.source = source
        self._estimator = estimator
        self._feed = feed

    def raw_sum(self, native: Any, rows: np.ndarray) -> np.ndarray:
        """For each row of `native`, the summed raw predictions of the estimators that never saw `rows[i]`.

        Returns (len(rows), n_raw); 0 for a row that every estimator drew.
        """
        inputs = self.inputs(native)
        total = np.zeros((len(rows), self.member_raw(0, inputs[:1]).shape[1]))
        for index, is_unseen in enumerate(self.mask):
            unseen = np.flatnonzero(is_unseen.take(rows))
            if len(unseen):
                total[unseen] += self.member_raw(index, inputs.take(unseen, axis=0))
        return total

    def inputs(self, native: Any) -> np.ndarray:
        """The dense array that the ensemble hands to its members."""
        if hasattr(self._estimator, "estimators_features_"):
            return np.ascontiguousarray(as_array(self._feed(native)))
        return np.ascontiguousarray(self._estimator._validate_X_predict(self._feed(native)))

    def member_raw(self, index: int, inputs: np.ndarray) -> np.ndarray:
        """One member's own predictions (rows, n_raw) for rows of `inputs`. The model's are their mean."""
        values = self._estimator.estimators_[index].tree_.value.take(self._leaves(index, inputs), axis=0)
        return node_scores(values, hasattr(self._estimator, "classes_"))

    def _leaves(self, index: int, inputs: np.ndarray) -> np.ndarray:
        member = self._estimator.estimators_[index]
        if hasattr(self._estimator, "estimators_features_"):
            inputs = inputs.take(self._estimator.estimators_features_[index], axis=1)
            if getattr(member, "is_categorical_", None) is not None:
                return member.apply(inputs)
        return member.tree_.apply(inputs.astype(np.float32, copy=False))

    def _was_trained_on(self, table: Table) -> bool:
        """Whether the rows drawn for some trees fill their leaves exactly as in training."""
        inputs = self.inputs(table.build(np.arange(len(table))))
        members = self._estimator.estimators_
        n_splits = 0
        # The last tree comes first: after a warm start it may have seen other data than the rest.
        for n_trees, index in enumerate(np.roll(np.arange(len(members)), 1).tolist(), start=1):
            tree = members[index].tree_
            counts = np.bincount(self._leaves(index, inputs[~self.mask[index]]), minlength=tree.node_count)
            is_leaf = tree.children_left < 0
            if not np.array_equal(counts[is_leaf], tree.n_node_samples[is_leaf]):
                return False
            n_splits += tree.node_count // 2
            if n_trees >= _TREES_OF_EVIDENCE and n_splits >= _SPLITS_OF_EVIDENCE:
                break
        return n_splits > 0


def find_out_of_bag(estimator: Any, feed: Feed, table: Table, source: np.ndarray | None) -> OutOfBag | None:
    """For a forest or bagged trees, if `table` is their training data in its order and rows were left out."""
    is_forest = not hasattr(estimator, "estimators_features_")
    if getattr(estimator, "_n_samples", None) != len(table) or (is_forest and not estimator.bootstrap):
        return None
    mask = np.ones((len(estimator.estimators_), len(table)), dtype=bool)
    for index, drawn in enumerate(_forest_draws(estimator) if is_forest else estimator.estimators_samples_):
        mask[index, drawn] = False
    found = OutOfBag(estimator, feed, mask, source)
    return found if mask.any() and found._was_trained_on(table) else None


def _forest_draws(forest: Any) -> Iterator[np.ndarray]:
    """`estimators_samples_`, which spends most of its time making a random generator for every tree."""
    generator = np.random.RandomState()

    def redraw(tree: Any) -> np.ndarray:
        generator.seed(tree.random_state)
        return generator.randint(0, forest._n_samples, len(first))

    own_draws = forest._get_estimators_indices()
    first = next(own_draws)
    yield first
    # Weighted rows are drawn in another way.
    is_uniform = np.array_equal(first, redraw(forest.estimators_[0]))
    yield from map(redraw, forest.estimators_[1:]) if is_uniform else own_draws
