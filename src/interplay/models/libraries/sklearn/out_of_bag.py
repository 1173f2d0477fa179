"""Predictions of bagged trees for the training rows that they never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.inputs import Converter, as_array, is_sparse
from interplay.models.libraries.sklearn.trees import node_scores
from interplay.models.model import OutOfBag

# Other rows, or the same in another order, can fill a few leaves equally by chance, but not this many.
_TREES_OF_EVIDENCE = 3
_SPLITS_OF_EVIDENCE = 100


class _BaggedTrees(OutOfBag):
    def __init__(
        self, estimator: Any, to_inputs: Converter, mask: np.ndarray, source: np.ndarray | None
    ) -> None:
        self.mask = mask
        self.source = source
        self._estimator = estimator
        self._to_inputs = to_inputs

    def inputs(self, native: Any) -> np.ndarray:
        if is_sparse(inputs := self._to_inputs(native)):
            return inputs.tocsr().astype(np.float32, copy=False)
        if hasattr(self._estimator, "estimators_features_"):
            return np.ascontiguousarray(as_array(inputs))
        return np.ascontiguousarray(self._estimator._validate_X_predict(inputs))

    def member_columns(self, index: int) -> np.ndarray:
        tree = self._estimator.estimators_[index].tree_
        tested = tree.feature[tree.children_left >= 0]
        if hasattr(self._estimator, "estimators_features_"):
            tested = self._estimator.estimators_features_[index][tested]
        return np.unique(tested)

    def member_raw(self, index: int, inputs: np.ndarray) -> np.ndarray:
        values = self._estimator.estimators_[index].tree_.value.take(self._leaves(index, inputs), axis=0)
        return node_scores(values, hasattr(self._estimator, "classes_"))

    def _leaves(self, index: int, inputs: np.ndarray) -> np.ndarray:
        member = self._estimator.estimators_[index]
        if hasattr(self._estimator, "estimators_features_"):
            inputs = inputs[:, self._estimator.estimators_features_[index]]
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


def find_out_of_bag(
    estimator: Any, to_inputs: Converter, table: Table, source: np.ndarray | None
) -> OutOfBag | None:
    """The rows that each tree never saw, if there are any and `table` is the training data in its order."""
    is_forest = not hasattr(estimator, "estimators_features_")
    if getattr(estimator, "_n_samples", None) != len(table) or (is_forest and not estimator.bootstrap):
        return None
    mask = np.ones((len(estimator.estimators_), len(table)), dtype=bool)
    for index, drawn in enumerate(_forest_draws(estimator) if is_forest else estimator.estimators_samples_):
        mask[index, drawn] = False
    found = _BaggedTrees(estimator, to_inputs, mask, source)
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
