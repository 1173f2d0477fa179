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
# Standard errors of agreement between draws and leaves: enough to stop looking, and enough after all trees.
_CERTAIN, _LIKELY, _PLAUSIBLE = 6, 5, 2
# Before 1.8, fitting sends some rows to another leaf than predicting does, if any values are missing.
_MOST_MISPLACED = 0.25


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
        rows = self._estimator._validate_X_predict(inputs)
        return np.ascontiguousarray(rows.toarray() if is_sparse(rows) else rows)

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
        """Whether the rows drawn for the trees account for the rows that their leaves held in training.

        Mostly the counts are equal. But a leaf does not count drawn rows of weight 0, and the model may not
        keep its weights. Then it must hold that the rows drawn lie in the fuller leaves, far beyond chance.
        """
        inputs = self.inputs(table.build(np.arange(len(table))))
        members = self._estimator.estimators_
        tolerance = _MOST_MISPLACED if _misplaces_rows(inputs) else 0
        is_exact, n_splits, n_held, n_lacking, agreement, variance = True, 0, 0, 0, 0.0, 0.0
        usual = np.zeros(len(table))
        # The last tree comes first: after a warm start it may have seen other data than the rest.
        for n_trees, index in enumerate(np.roll(np.arange(len(members)), 1).tolist(), start=1):
            tree, is_drawn, leaves = members[index].tree_, ~self.mask[index], self._leaves(index, inputs)
            held = np.where(tree.children_left < 0, tree.n_node_samples, 0)
            drawn = np.bincount(leaves[is_drawn], minlength=tree.node_count)
            n_held += held.sum()
            n_lacking += np.maximum(held - drawn, 0).sum()
            if n_lacking > tolerance * n_held:
                return False
            is_exact &= np.array_equal(drawn, held)
            n_splits += tree.node_count // 2
            # Against the earlier trees, because rows of weight 0 may gather in one region.
            fullness = held[leaves] / np.bincount(leaves)[leaves] - usual
            usual += fullness / n_trees
            agreement += (fullness[is_drawn] - fullness.mean()).sum()
            variance += len(leaves) * fullness.var() * is_drawn.var()
            is_certain = n_splits >= _SPLITS_OF_EVIDENCE if is_exact else agreement > _CERTAIN * variance**0.5
            if n_trees >= _TREES_OF_EVIDENCE and is_certain:
                break
        # Other rows hardly ever fill every leaf of every tree, so rows that do need less evidence.
        needed = _LIKELY if n_lacking else _PLAUSIBLE
        return n_splits > 0 and (is_exact or agreement > needed * variance**0.5)


def _misplaces_rows(inputs: np.ndarray) -> bool:
    import sklearn

    values: Any = inputs.data if is_sparse(inputs) else inputs
    return sklearn.__version__.startswith(("1.6.", "1.7.")) and bool((values != values).any())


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
