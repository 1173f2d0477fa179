"""What is accepted as a model, and what is said when it is not or when it misbehaves."""

import subprocess
import sys

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import (
    BaggingRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from interplay.models import UnreadableModel
from interplay.models.libraries.lightgbm import LightGBMModel
from interplay.models.outputs import heads
from tests.models.walker import bind, fresh, predictions, walk
from tests.zoo import CASES, CATBOOST, LIGHTGBM, XGBOOST, make_data

X, y = make_data()


def test_importing_the_adapters_imports_no_model_library():
    heavy = {"sklearn", "xgboost", "lightgbm", "catboost", "statsmodels", "torch", "pandas", "scipy"}
    code = f"import sys, interplay.models.registry; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestRegressor(),
        BaggingRegressor(),
        HistGradientBoostingClassifier(),
        LogisticRegression(),
        make_pipeline(StandardScaler(), Ridge()),
        xgboost.XGBClassifier(),
        xgboost.Booster(),
        lightgbm.LGBMRegressor(),
        catboost.CatBoostRegressor(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_an_unfitted_model_is_refused(estimator):
    with pytest.raises(ValueError, match="is not fitted"):
        bind(estimator, X)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Ridge, "the class Ridge"),
        ("model.pkl", "no predict"),
        (None, "no predict"),
        (pd.DataFrame(X), "no predict"),
    ],
)
def test_what_is_not_a_model_is_refused(model, message):
    with pytest.raises(TypeError, match=message):
        bind(model, X)


def test_a_classifier_of_one_class_is_refused():
    with pytest.raises(ValueError, match="only the class yes"):
        bind(RandomForestClassifier(2).fit(X, ["yes"] * len(X)), X)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X: np.where(X[:, 0] > 0.9, np.nan, 1), "NaN or infinite"),
        (lambda X: np.full(len(X), np.inf), "NaN or infinite"),
        (lambda X: pd.array([None] + [1] * (len(X) - 1), dtype="Int64"), "NaN or infinite"),
        (lambda X: [None] + [1.0] * (len(X) - 1), "NaN or infinite"),
        (lambda X: X[1:, 0], "wrong length"),
        (lambda X: X.T, "wrong length"),
        (lambda X: 1.0, "wrong length"),
        (lambda X: X[:, :, None], "wrong length or shape"),
        (lambda X: X[:, : 1 + (len(X) > 50)], "same outputs"),
        (lambda X: ["1.5"] * len(X), "not numeric"),
        (lambda X: None, "not numeric"),
        (lambda X: [[1] * size for size in range(len(X))], "no regular shape"),
    ],
)
def test_bad_predictions_are_explained(function, message):
    with pytest.raises(ValueError, match=message):
        predictions(function, X)


def test_raw_scores_do_not_share_memory_with_the_input():
    model, table = bind(lambda X: X[:, 0], X)
    native = fresh(table)
    assert not np.shares_memory(model.raw(native), native)


def test_a_model_may_modify_its_input():
    def doubled(X):
        X *= 2
        return X[:, 0]

    np.testing.assert_array_equal(predictions(doubled, X)[:, 0], 2 * make_data()[0][:, 0])


def test_a_single_row_may_come_back_squeezed():
    np.testing.assert_array_equal(predictions(lambda X: X[:, :2].squeeze(), X[:1]), X[:1, :2])


def test_precision_follows_the_predictions():
    assert bind(lambda X: X[:, 0].astype(np.float32), X)[0].precision == np.finfo(np.float32).eps


def test_a_forest_is_adapted_without_being_called(monkeypatch):
    case = CASES["sklearn-forest"]()
    monkeypatch.setattr(RandomForestRegressor, "_validate_X_predict", None)
    assert bind(case.model, case.X)[0].targets == ("prediction",)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    ("base", "parameters"),
    [
        (RandomForestRegressor, {"n_estimators": 2}),
        (xgboost.XGBRegressor, XGBOOST | {"n_estimators": 2}),
        (lightgbm.LGBMRegressor, LIGHTGBM | {"n_estimators": 2}),
        (catboost.CatBoostRegressor, CATBOOST),
    ],
)
def test_a_subclass_is_read_unless_it_predicts_in_its_own_way(base, parameters):
    class Renamed(base):
        pass

    class Squared(base):
        def predict(self, X):
            return super().predict(X) ** 2

    model, table = bind(Renamed(**parameters).fit(X, y), X)
    np.testing.assert_allclose(
        walk(model.read_trees(table), table)[:, 0], model.estimator.predict(X), rtol=1e-5
    )
    model, table = bind(Squared(**parameters).fit(X, y), X)
    np.testing.assert_array_equal(model.raw(fresh(table))[:, 0], model.estimator.predict(X))
    with pytest.raises(UnreadableModel, match="Squared has its own predict"):
        model.read_trees(table)


def test_bagged_trees_that_predict_in_their_own_way_are_not_read():
    class Clipped(DecisionTreeRegressor):
        def predict(self, X):
            return super().predict(X).clip(10)

    model, table = bind(BaggingRegressor(Clipped(), 2).fit(X, y), X)
    with pytest.raises(UnreadableModel):
        model.read_trees(table)


def test_a_head_that_does_not_match_gives_way_to_the_models_predictions(monkeypatch):
    case = CASES["lightgbm-binary"]()
    monkeypatch.setattr(LightGBMModel, "_head", lambda self, n_raw, fed: heads.identity(n_raw))
    model, table = bind(case.model, case.X)
    assert model.targets == ("no", "yes")
    np.testing.assert_array_equal(model.raw(fresh(table)), case.response(case.X))
    with pytest.raises(UnreadableModel, match="objective 'binary'"):
        model.read_trees(table)


@pytest.mark.parametrize(
    ("objective", "task"),
    [
        ("binary:logitraw", "binary codes"),
        ("reg:gamma", "positive"),
        ("reg:tweedie", "positive"),
        ("survival:cox", "positive"),
        ("reg:absoluteerror", "regression"),
        ("rank:ndcg", "binary codes"),
    ],
)
def test_xgboosts_intercept_is_on_the_scale_of_its_margins(objective, task):
    data = xgboost.DMatrix(*make_data(task))
    booster = xgboost.train(XGBOOST | {"objective": objective, "base_score": 0.3}, data, 2)
    model, table = bind(booster, X)
    response = model.output("response", None, default="response")(walk(model.read_trees(table), table))
    np.testing.assert_allclose(response[:, 0], booster.predict(data), rtol=1e-5, atol=1e-6)


def test_a_sum_of_catboost_models_is_read():
    total = catboost.sum_models([CASES["catboost"]().model, CASES["catboost-scaled"]().model])
    model, table = bind(total, X)
    np.testing.assert_allclose(walk(model.read_trees(table), table)[:, 0], total.predict(X))


@pytest.mark.parametrize("name", ["xgboost-multiclass", "lightgbm-multiclass", "catboost-binary"])
def test_a_booster_loaded_from_its_file_gives_the_same_probabilities(name, tmp_path):
    case, path = CASES[name](), str(tmp_path / "model.ubj")
    getattr(case.model, "booster_", case.model).save_model(path)
    loaded = {
        "xgboost-multiclass": lambda: xgboost.Booster(model_file=path),
        "lightgbm-multiclass": lambda: lightgbm.Booster(model_file=path),
        "catboost-binary": lambda: catboost.CatBoost().load_model(path),
    }[name]()
    assert bind(loaded, case.X)[0].is_classifier
    np.testing.assert_allclose(predictions(loaded, case.X), case.response(case.X), rtol=1e-5)


def test_the_early_stopping_cases_do_stop_early():
    assert CASES["sklearn-boosting-early-stopping"]().model.n_estimators_ < 12
    assert CASES["sklearn-histogram-early-stopping"]().model.n_iter_ < 10
    assert CASES["catboost-early-stopping"]().model.tree_count_ < 12
    wrapper = CASES["xgboost-early-stopping"]().model
    for booster in (wrapper.get_booster(), CASES["xgboost-native-early-stopping"]().model):
        assert booster.best_iteration + 1 < booster.num_boosted_rounds()
    booster = CASES["lightgbm-native-early-stopping"]().model
    assert booster.best_iteration < booster.num_trees()


def test_catboosts_text_features_reach_it_but_are_not_read():
    X, y = make_data("binary", "text")
    X["zone"] += " side of town"
    model, table = bind(catboost.CatBoostClassifier(text_features=["zone"], **CATBOOST).fit(X, y), X)
    np.testing.assert_allclose(predictions(model.estimator, X), model.estimator.predict_proba(X)[:, 1:])
    with pytest.raises(UnreadableModel, match="text"):
        model.read_trees(table)
