"""Out-of-bag predictions equal scikit-learn's, and are offered only for the training data."""

import inspect
import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeRegressor

from tests.models.walker import bind, fresh, leaves
from tests.zoo import CASES, N_ROWS, kept_classes, make_data

pytestmark = pytest.mark.filterwarnings("error")

BAGGED = {
    "forest": (RandomForestRegressor(), "regression", "pandas", np.nan),
    "stumps": (RandomForestRegressor(max_depth=1), "regression"),
    "outputs": (RandomForestRegressor(max_samples=0.5), "outputs", "polars"),
    "balanced": (RandomForestClassifier(class_weight="balanced"), "multiclass"),
    "balanced draws": (RandomForestClassifier(class_weight="balanced_subsample"), "binary"),
    "extra trees": (ExtraTreesRegressor(bootstrap=True), "regression", "numpy", np.nan),
    "features": (BaggingRegressor(max_features=4, bootstrap_features=True), "regression", "pandas"),
    "bagged classes": (BaggingClassifier(max_samples=60), "binary"),
}
if "categorical_features" in inspect.signature(RandomForestRegressor).parameters:
    BAGGED["categories"] = (RandomForestRegressor(categorical_features=[2]), "regression", "category", np.nan)
    BAGGED["bagged categories"] = (
        BaggingRegressor(DecisionTreeRegressor(categorical_features=[2])),
        "regression",
    )


def out_of_bag(estimator, X):
    model, table = bind(estimator, X)
    return model.out_of_bag(table)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", BAGGED)
def test_out_of_bag_means_equal_scikit_learns(name, weighted):
    estimator, *data = BAGGED[name]
    X, y = make_data(*data)
    weights = np.resize([0, 1, 1.5, 1], N_ROWS) if weighted else None
    estimator = clone(estimator).set_params(n_estimators=30, oob_score=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's own, about its scoring
        estimator.fit(X, y, sample_weight=weights)
    model, table = bind(estimator, X)
    found = model.out_of_bag(table)

    rows = np.random.default_rng(0).integers(0, N_ROWS, 300)
    means = found.raw_sum(table.build(rows), rows) / found.mask.sum(axis=0)[rows, None]
    if model.is_classifier:
        expected = kept_classes(estimator.oob_decision_function_)
    else:
        expected = estimator.oob_prediction_.reshape(N_ROWS, -1)
    np.testing.assert_allclose(means, expected[rows], atol=1e-12)
    assert model.out_of_bag(table.take(np.roll(np.arange(N_ROWS), 1))) is None


@pytest.mark.parametrize("gaps", [0, 0.3])
@pytest.mark.parametrize("zeros", ["none", "most", "a region"])
@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(max_samples=0.5, class_weight="balanced_subsample"),
        RandomForestClassifier(max_depth=3, class_weight={0: 0, 1: 1, 2: 3}),
        ExtraTreesRegressor(bootstrap=True, min_samples_leaf=3),
        BaggingRegressor(n_estimators=100, max_features=3, max_samples=200),
    ],
    ids=["balanced", "a class of weight 0", "extra trees", "bagging"],
)
def test_training_rows_are_told_from_others_despite_gaps_and_weights_of_zero(estimator, zeros, gaps):
    rng = np.random.default_rng(0)
    X, other = rng.normal(size=(2, 400, 4))
    y = np.digitize(X[:, 0] + rng.normal(size=400), [-0.5, 0.5])
    weights = {"none": None, "most": 1.0 * (rng.random(400) < 0.3), "a region": 1.0 * (X[:, 1] > 0)}[zeros]
    is_missing = rng.random(X.shape) < gaps
    X[is_missing] = other[is_missing] = np.nan
    estimator = clone(estimator).set_params(random_state=0).fit(X, y, sample_weight=weights)
    found = out_of_bag(estimator, X)
    for is_unseen, drawn in zip(found.mask, estimator.estimators_samples_, strict=True):
        np.testing.assert_array_equal(np.flatnonzero(~is_unseen), np.unique(drawn))
    assert out_of_bag(estimator, other) is None
    assert out_of_bag(estimator, X[::-1]) is None


def test_the_mask_follows_the_order_of_the_trees():
    case = CASES["sklearn-bagging"]()
    model, table = bind(case.model, case.X)
    found, trees = model.out_of_bag(table), model.read_trees(table)
    by_tree = trees.value[leaves(trees, table), 0].T * len(trees.roots)
    np.testing.assert_allclose(
        found.raw_sum(fresh(table), np.arange(N_ROWS))[:, 0], (by_tree * found.mask).sum(0)
    )


def test_rows_drawn_without_replacement_leave_the_rest_out_of_bag():
    X, y = make_data()
    found = out_of_bag(BaggingRegressor(bootstrap=False, max_samples=100).fit(X, y), X)
    assert (found.mask.sum(axis=1) == N_ROWS - 100).all()
    assert out_of_bag(BaggingRegressor(bootstrap=False).fit(X, y), X) is None


def test_other_data_has_no_out_of_bag_rows():
    case = CASES["sklearn-forest"]()
    assert out_of_bag(case.model, case.X) is not None
    assert out_of_bag(case.model, case.X[:100]) is None
    assert out_of_bag(case.model, case.X.assign(a=-case.X["a"])) is None


@pytest.mark.parametrize(
    "name", ["sklearn-tree", "sklearn-extra-trees-multiclass", "sklearn-boosting", "xgboost-forest", "linear"]
)
def test_models_that_are_not_bagged_have_no_out_of_bag_rows(name):
    case = CASES[name]()
    assert out_of_bag(case.model, case.X) is None
