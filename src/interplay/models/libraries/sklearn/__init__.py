"""scikit-learn's trees, forests, bagging and boosters."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Ensemble
from interplay.models.inputs import (
    Converter,
    as_array,
    converter_by_name,
    count_rows,
    has_text_labels,
    match_columns,
    unchanged,
)
from interplay.models.levels import FittedLevels
from interplay.models.libraries.sklearn.out_of_bag import find_out_of_bag
from interplay.models.libraries.sklearn.tasks import task_of
from interplay.models.libraries.sklearn.trees import (
    is_bagging_of_trees,
    is_tree,
    native_levels,
    read_average,
    read_gradient_boosting,
    read_histogram_boosting,
)
from interplay.models.library import FittedColumns, Library
from interplay.models.model import Model, OutOfBag, feature_importances
from interplay.models.origin import comes_from, not_fitted
from interplay.models.outputs import heads
from interplay.models.predictions import class_columns, log_of_mean, require_classes
from interplay.models.tasks import Task

_BOOSTERS = ("BaseGradientBoosting", "BaseHistGradientBoosting")
_FORESTS = ("RandomForestRegressor", "RandomForestClassifier", "ExtraTreesRegressor", "ExtraTreesClassifier")
# Handing a tree to a worker costs about as much as running it on this many rows.
_ROWS_WORTH_WORKERS = 2000

_IMPURITIES = {"gini": "Gini impurity", "squared_error": "the sum of squares", "entropy": "entropy"}


class SklearnTreeModel(Model):
    """Describes a model from its attributes alone: one call of a large forest costs more than reading it."""

    def __init__(self, estimator: Any, table: Table, task: Task) -> None:
        if not any(hasattr(estimator, name) for name in ("tree_", "estimators_", "n_iter_")):
            raise not_fitted(estimator)
        match = match_columns(table, getattr(estimator, "feature_names_in_", None), estimator.n_features_in_)
        super().__init__(estimator, match, task)
        self._to_inputs: Converter = as_array if has_text_labels(table.native) else unchanged
        if match.model_names is not None:
            self._to_inputs = converter_by_name(table.select(self.columns), match.model_names)
        is_categorical = getattr(estimator, "is_categorical_", None)
        if is_categorical is not None:
            self.categorical = frozenset(self.columns[index] for index in np.flatnonzero(is_categorical))
            levels = _fitted_columns(estimator).levels
            self._set_levels({self.columns[place]: own for place, own in levels.items()}, table)
        self.adds_up_on_link = _is_booster(estimator)
        self.tree_kind = "boosted" if _is_booster(estimator) else "tree" if is_tree(estimator) else "forest"
        self.impurity = _IMPURITIES.get(getattr(estimator, "criterion", ""), "impurity")
        if self.tree_kind == "tree":
            least = estimator.min_samples_leaf
            self.least_leaf_rows = (
                least if least >= 1 else int(np.ceil(least * estimator.tree_.n_node_samples[0]))
            )
        self._set_head(_head(estimator, task), getattr(estimator, "classes_", None))

    @cached_property
    def _sequential(self) -> Any:
        """The same fitted trees, run one after another."""
        if getattr(self.estimator, "n_jobs", None) in (None, 1):
            return self.estimator
        sequential = copy(self.estimator)
        sequential.n_jobs = 1
        return sequential

    def _predict(self, native: Any) -> Any:
        estimator = self._sequential if count_rows(native) < _ROWS_WORTH_WORKERS else self.estimator
        inputs = self._to_inputs(native)
        if not self.is_classifier:
            predictions = estimator.predict(inputs)
            return predictions if self.head.link is None else log_of_mean(predictions)
        if self.adds_up_on_link:
            return estimator.decision_function(inputs)
        return class_columns(estimator.predict_proba(inputs))

    def read_trees(self, table: Table) -> Ensemble:
        if comes_from(self.estimator, "sklearn", "BaseHistGradientBoosting"):
            return read_histogram_boosting(self.estimator)
        if comes_from(self.estimator, "sklearn", "BaseGradientBoosting"):
            return read_gradient_boosting(self.estimator)
        return read_average(self.estimator)

    def out_of_bag(self, table: Table) -> OutOfBag | None:
        return self.out_of_bag_behind(unchanged, table, np.arange(table.width))

    def out_of_bag_behind(self, steps: Converter, table: Table, source: np.ndarray | None) -> OutOfBag | None:
        """`out_of_bag`, where `steps` turn the rows of `table` into this model's own columns."""
        if self.tree_kind != "forest":
            return None
        return find_out_of_bag(self.estimator, lambda native: self._to_inputs(steps(native)), table, source)

    def own_importances(self) -> dict[str, np.ndarray]:
        return feature_importances(self._sequential, len(self.columns))


def _is_booster(estimator: Any) -> bool:
    return comes_from(estimator, "sklearn", *_BOOSTERS)


def _head(estimator: Any, task: Task) -> heads.Head:
    if not hasattr(estimator, "classes_"):
        if task.link == "log":
            return heads.exponential(1)
        return heads.identity(getattr(estimator, "n_outputs_", 1))
    require_classes(estimator.classes_)
    n_raw = 1 if len(estimator.classes_) == 2 else len(estimator.classes_)
    if _is_booster(estimator):
        return heads.logistic(n_raw, factor=2.0 if estimator.loss == "exponential" else 1.0)
    return heads.probability(n_raw)


def _accepts(estimator: Any) -> bool:
    if _is_booster(estimator):
        return isinstance(estimator.loss, str)  # a loss object may bring any link
    if hasattr(estimator, "predict_proba") and getattr(estimator, "n_outputs_", 1) > 1:
        return False
    return is_tree(estimator) or is_bagging_of_trees(estimator) or comes_from(estimator, "sklearn", *_FORESTS)


def stored_columns(estimator: Any) -> FittedColumns:
    """The names and number of columns in the attributes that most libraries share."""
    found = (
        getattr(estimator, name, None) for name in ("feature_names_in_", "feature_names_", "feature_names")
    )
    names = next((names for names in found if names is not None), ())
    if comes_from(estimator, "lightgbm", "Booster"):
        names = estimator.feature_name()
    return FittedColumns(names, getattr(estimator, "n_features_in_", None), {}, made_up_prefix="Column_")


def _fitted_columns(estimator: Any) -> FittedColumns:
    stored = stored_columns(estimator)
    levels = {
        place: FittedLevels.of(values, unseen_is_missing=True)
        for place, values in native_levels(estimator).items()
    }
    if comes_from(estimator, "sklearn", "_BaseEncoder"):
        levels = dict(enumerate(map(FittedLevels.of, estimator.categories_)))
    return FittedColumns(stored.names, stored.width, levels)


LIBRARY = Library(
    package="sklearn",
    task_of=task_of,
    accepts=_accepts,
    adapter=SklearnTreeModel,
    has_trees=True,
    fitted_columns=_fitted_columns,
    # What ordinary models need beyond the types that skops trusts by itself. A partial is harmless because
    # the function inside it must be trusted too.
    skops_types=(
        "builtins.object",
        "collections.OrderedDict",
        "functools.partial",
        "numpy.dtype",
        "scipy.interpolate._bsplines.BSpline",
        "scipy.interpolate._bsplines._BSpline",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.compose._column_transformer._RemainderColsList",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._scorer._PassthroughScorer",
        "sklearn.model_selection._split.KFold",
        "sklearn.model_selection._split.StratifiedKFold",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
        "sklearn.utils.validation.check_array",
    ),
)
