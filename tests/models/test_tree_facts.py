"""What tree models say about themselves: their kind, gains and own importances."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.models.walker import bind, fresh
from tests.zoo import CASES, N_ROWS, make_data

FACTS = {
    "sklearn-tree": ("tree", {"feature_importances_"}),
    "sklearn-forest": ("forest", {"feature_importances_"}),
    "sklearn-bagging": ("forest", set()),
    "sklearn-histogram": ("boosted", set()),
    "pipeline-one-hot-forest": ("forest", {"feature_importances_"}),
    "xgboost-missing": ("boosted", {"weight", "gain", "cover", "total_gain", "total_cover"}),
    "xgboost-linear": (None, set()),
    "lightgbm": ("boosted", {"split", "gain"}),
    "catboost-target-statistics": ("boosted", {"PredictionValuesChange"}),
    "linear": (None, set()),
}


@pytest.mark.parametrize("name", [name for name in FACTS if name in CASES])
def test_models_give_their_kind_and_their_own_measures(name):
    case = CASES[name]()
    model, _ = bind(case.model, case.X)
    measures = model.own_importances()
    assert (model.tree_kind, set(measures)) == FACTS[name]
    assert all(values.shape == (5,) and values[0] > 0 for values in measures.values())


@pytest.mark.parametrize(("name", "measure"), [("xgboost", "total_gain"), ("lightgbm-categories", "gain")])
def test_a_boosters_gains_add_up_to_its_own_totals(name, measure):
    pytest.importorskip(name.partition("-")[0])
    case = CASES[name]()
    model, table = bind(case.model, case.X)
    trees = model.read_trees(table)
    splits = trees.left >= 0
    totals = np.bincount(trees.column[splits], trees.gain[splits], 5)
    np.testing.assert_allclose(totals, model.own_importances()[measure], rtol=1e-5)


def test_the_gains_of_a_full_tree_add_up_to_the_impurity_of_y():
    X, y = make_data()
    for estimator, outcome, impurity in [
        (DecisionTreeRegressor(), y, N_ROWS * y.var()),
        (DecisionTreeClassifier(), y > np.median(y), N_ROWS * 0.5),
        (RandomForestRegressor(3, bootstrap=False), y, 3 * N_ROWS * y.var()),
    ]:
        model, table = bind(estimator.fit(X, outcome), X)
        assert model.read_trees(table).gain.sum() == pytest.approx(impurity)


def test_a_forest_uses_its_workers_only_for_many_rows(capsys):
    X, y = make_data()
    forest = RandomForestRegressor(4, max_depth=2).fit(X, y).set_params(n_jobs=2, verbose=1)
    model, table = bind(forest, X)
    few = model.raw(fresh(table))
    assert "ThreadingBackend" not in capsys.readouterr().err
    many = model.raw(np.tile(X, (20, 1)))
    assert "ThreadingBackend" in capsys.readouterr().err
    np.testing.assert_allclose(few, many[:N_ROWS])
    assert forest.n_jobs == 2
