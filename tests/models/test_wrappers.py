"""Searches, frozen estimators and decision thresholds are seen through."""

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tests.models.walker import bind, predictions, walk
from tests.zoo import make_data

GRID = {"max_depth": [2, 3]}


def tree():
    return DecisionTreeClassifier(max_depth=3, random_state=0)


WRAPPED = {
    "random": lambda X, y: model_selection.RandomizedSearchCV(tree(), GRID, n_iter=2, cv=2),
    "halving": lambda X, y: model_selection.HalvingGridSearchCV(tree(), GRID, cv=2),
    "tuned": lambda X, y: TunedThresholdClassifierCV(GridSearchCV(tree(), GRID, cv=2), cv=2, thresholds=3),
    "frozen": lambda X, y: FrozenEstimator(tree().fit(X, y)),
    "last step": lambda X, y: make_pipeline(StandardScaler(), GridSearchCV(tree(), GRID, cv=2)),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_wrapped_trees_are_read(name):
    X, y = make_data("binary", "pandas")
    wrapped = WRAPPED[name](X, y).fit(X, y)
    model, table = bind(wrapped, X)
    assert (model.targets, model.tree_kind) == (("no", "yes"), "tree")
    np.testing.assert_allclose(walk(model.read_trees(table), table), wrapped.predict_proba(X)[:, 1:])


def test_a_search_without_a_final_model_says_how_to_get_one():
    X, y = make_data("binary")
    with pytest.raises(ValueError, match="refit=True"):
        bind(GridSearchCV(tree(), GRID, cv=2, refit=False).fit(X, y), X)
    with pytest.raises(ValueError, match="GridSearchCV is not fitted"):
        bind(GridSearchCV(tree(), GRID), X)


def test_a_threshold_counts_where_only_classes_are_predicted():
    X, y = make_data("binary")
    model = FixedThresholdClassifier(LinearSVC(), threshold=0.5).fit(X, y)
    np.testing.assert_array_equal(predictions(model, X)[:, 0], model.predict(X) == "yes")
