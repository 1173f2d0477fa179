"""scikit-learn's trees, forests, bagging and boosters."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models import heads
from interplay.models.ensemble import Ensemble
from interplay.models.feeding import Feed, as_array, count_rows, feed_by_name, has_text_labels, unchanged
from interplay.models.links import has_log_link, log_of_mean
from interplay.models.matching import match_columns
from interplay.models.model import Model, feature_importances
from interplay.models.origin import comes_from, not_fitted
from interplay.models.out_of_bag import OutOfBag, find_out_of_bag
from interplay.models.predictions import class_columns, require_classes
from interplay.models.sklearn_histogram import read_histogram_boosting
from interplay.models.sklearn_trees import is_bagging_of_trees, is_tree, read_average, read_gradient_boosting

_FORESTS = ("RandomForestRegressor", "RandomForestClassifier", "ExtraTreesRegressor", "ExtraTreesClassifier")
# Handing a tree to a worker costs about as much as running it on this many rows.
_ROWS_WORTH_WORKERS = 2000

_IMPURITIES = {"gini": "Gini impurity", "squared_error": "the sum of squares", "entropy": "entropy"}


class SklearnTreeModel(Model):
    """Described from its attributes alone: one call of a large forest costs more than reading it."""

    package = "sklearn"

    @staticmethod
    def accepts(estimator: Any) -> bool:
        if _is_booster(estimator):
            return isinstance(estimator.loss, str)  # a loss object may bring any link
        if hasattr(estimator, "predict_proba") and getattr(estimator, "n_outputs_", 1) > 1:
            return False
        return (
            is_tree(estimator)
            or is_bagging_of_trees(estimator)
            or comes_from(estimator, "sklearn", *_FORESTS)
        )

    def __init__(self, estimator: Any, table: Table) -> None:
        if not any(hasattr(estimator, name) for name in ("tree_", "estimators_", "n_iter_")):
            raise not_fitted(estimator)
        match = match_columns(table, getattr(estimator, "feature_names_in_", None), estimator.n_features_in_)
        super().__init__(estimator, match)
        self._feed: Feed = as_array if has_text_labels(table.native) else unchanged
        if match.model_names is not None:
            self._feed = feed_by_name(table.select(self.columns), match.model_names)
        is_categorical = getattr(estimator, "is_categorical_", None)
        if is_categorical is not None:
            self.categorical = frozenset(self.columns[index] for index in np.flatnonzero(is_categorical))
        self.adds_up_on_link = _is_booster(estimator)
        self.tree_kind = "boosted" if _is_booster(estimator) else "tree" if is_tree(estimator) else "forest"
        self.impurity = _IMPURITIES.get(getattr(estimator, "criterion", ""), "impurity")
        if self.tree_kind == "tree":
            least = estimator.min_samples_leaf
            self.least_leaf_rows = (
                least if least >= 1 else int(np.ceil(least * estimator.tree_.n_node_samples[0]))
            )
        self._set_head(_head(estimator), getattr(estimator, "classes_", None))

    @cached_property
    def _sequential(self) -> Any:
        """The same fitted trees, run one after another."""
        if getattr(self.estimator, "n_jobs", None) in (None, 1):
            return self.estimator
        twin = copy(self.estimator)
        twin.n_jobs = 1
        return twin

    def _predict(self, native: Any) -> Any:
        estimator = self._sequential if count_rows(native) < _ROWS_WORTH_WORKERS else self.estimator
        fed = self._feed(native)
        if not self.is_classifier:
            predictions = estimator.predict(fed)
            return predictions if self.head.link is None else log_of_mean(predictions)
        if self.adds_up_on_link:
            return estimator.decision_function(fed)
        return class_columns(estimator.predict_proba(fed))

    def read_trees(self, table: Table) -> Ensemble:
        if comes_from(self.estimator, "sklearn", "BaseHistGradientBoosting"):
            return read_histogram_boosting(self.estimator)
        if comes_from(self.estimator, "sklearn", "BaseGradientBoosting"):
            return read_gradient_boosting(self.estimator)
        return read_average(self.estimator)

    def out_of_bag(self, table: Table) -> OutOfBag | None:
        return self.out_of_bag_behind(unchanged, table, np.arange(table.width))

    def out_of_bag_behind(self, steps: Feed, table: Table, source: np.ndarray | None) -> OutOfBag | None:
        """`out_of_bag`, where `steps` turn the rows of `table` into this model's own columns."""
        if self.tree_kind != "forest":
            return None
        return find_out_of_bag(self.estimator, lambda native: self._feed(steps(native)), table, source)

    def own_importances(self) -> dict[str, np.ndarray]:
        return feature_importances(self._sequential, len(self.columns))


def _is_booster(estimator: Any) -> bool:
    return comes_from(estimator, "sklearn", "BaseGradientBoosting", "BaseHistGradientBoosting")


def _head(estimator: Any) -> heads.Head:
    if not hasattr(estimator, "classes_"):
        if has_log_link(estimator):
            return heads.exponential(1)
        return heads.identity(getattr(estimator, "n_outputs_", 1))
    require_classes(estimator.classes_)
    n_raw = 1 if len(estimator.classes_) == 2 else len(estimator.classes_)
    if _is_booster(estimator):
        return heads.logistic(n_raw, factor=2.0 if estimator.loss == "exponential" else 1.0)
    return heads.probability(n_raw)
