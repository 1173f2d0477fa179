"""A table that the model predicts is accepted, and a reader that fails gives way to calling the model."""

import re

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBRegressor

from interplay import Explainer, UnreadableModel
from interplay.notes import Topic
from tests.models.walker import predictions
from tests.zoo import CASES, CATBOOST, LIGHTGBM, XGBOOST, make_data
from tests.zoo.data import early_stopping_set

pytestmark = pytest.mark.filterwarnings("ignore")


def lightgbm():
    return LGBMRegressor(n_estimators=3, **LIGHTGBM)


def xgboost():
    return XGBRegressor(n_estimators=3, **XGBOOST)


MODELS = {
    "lightgbm": lightgbm,
    "xgboost": xgboost,
    "catboost": lambda: CatBoostRegressor(**CATBOOST),
    "forest": lambda: ensemble.RandomForestRegressor(5, max_depth=3, random_state=0),
    "voting": lambda: ensemble.VotingRegressor([("l", lightgbm()), ("r", Ridge()), ("x", xgboost())]),
    "voting, linear first": lambda: ensemble.VotingRegressor([("r", Ridge()), ("l", lightgbm())]),
    "stacking": lambda: ensemble.StackingRegressor([("x", xgboost()), ("r", Ridge())], cv=2),
    "bagged pipelines": lambda: ensemble.BaggingRegressor(make_pipeline(StandardScaler(), lightgbm()), 2),
    "search": lambda: GridSearchCV(TransformedTargetRegressor(lightgbm()), {"check_inverse": [True]}, cv=2),
    "pipeline": lambda: make_pipeline(StandardScaler().set_output(transform="pandas"), lightgbm()),
    "function step": lambda: make_pipeline(FunctionTransformer(np.tanh), xgboost()),
}
LABELS = {
    "spaces": pd.Index(["a a", "b b", "c_c", "d", "e  e"]),
    "integers": pd.Index([4, 3, 10, 1, 0]),
    "tuples": pd.MultiIndex.from_tuples([("p", "a b"), ("p", "c"), ("q", "c"), ("q", ""), ("r", "d")]),
    "dates": pd.date_range("2020-01-01", periods=5),
    "intervals": pd.interval_range(0, 5),
}


def assert_curve(model, X, key, predict=None):
    """The partial dependence on a column, against the model's own predictions."""
    curve = Explainer(model, X, n_jobs=1).partial_dependence(key, grid_resolution=3)[key]
    for value, found in zip(curve.grid, curve.values, strict=True):
        moved = X.copy()
        moved[key] = pd.Series(value, X.index).astype(X[key].dtype)
        assert found == pytest.approx((predict or model.predict)(moved).mean(), rel=1e-5)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("name", MODELS)
def test_any_labels_that_a_model_was_fitted_on_are_accepted(name, labels):
    X, y = make_data()
    X = pd.DataFrame(X, columns=LABELS[labels])
    try:
        model = MODELS[name]().fit(X, y)
    except Exception:
        pytest.skip("the library refuses these labels")
    assert_curve(model, X, X.columns[0])
    if labels == "spaces":
        shuffled = X.assign(extra=1.0).iloc[:, ::-1]
        np.testing.assert_allclose(predictions(model, shuffled)[:, 0], model.predict(X), rtol=1e-5)
        with pytest.raises(ValueError, match=r"X lacks 'b.b'"):
            Explainer(model, X.rename(columns={"b b": "other"}))


def test_a_calibrated_lightgbm_takes_names_with_spaces_in_any_order():
    X, y = make_data("binary", "pandas")
    X = X.add_prefix("the ")
    model = CalibratedClassifierCV(LGBMClassifier(n_estimators=3, **LIGHTGBM), cv=2).fit(X, y)
    np.testing.assert_allclose(predictions(model, X.iloc[:, ::-1]), model.predict_proba(X)[:, 1:])


@pytest.mark.parametrize("labels", ["tuples", "dates"])
def test_a_label_selects_its_column_wherever_one_is_named(labels):
    X, y = make_data()
    X = pd.DataFrame(np.column_stack([X[:, :4], y]), columns=LABELS[labels])
    first, second, third, _, response = X.columns
    explainer = Explainer(Ridge().fit(X.iloc[:, :4], y), X, response, categorical_features=[third])
    assert explainer.importance(features=first)[first] > 0
    assert len(explainer.surfaces((first, second), grid_resolution=3)) == 1
    assert len(explainer.partial_dependence([first, second], by=third).features) == 2


class Renaming:
    """Stores names of its own, and reads its columns by position."""

    def __init__(self, names):
        self.feature_names_in_ = names

    def predict(self, X):
        return np.asarray(X) @ np.arange(1.0, 6)


def test_names_of_the_models_own_are_noted_and_respelled_ones_matched():
    X = make_data(table="pandas")[0].add_suffix(" (cm)")
    made_up = Renaming([f"input_{place}" for place in range(8)])
    assert_curve(made_up, X, "b (cm)")
    assert Topic.NAMES_NOT_MATCHED in topics(Explainer(made_up, X).partial_dependence("b (cm)"))
    cleaned = Renaming([re.sub(r"\W+", "_", name).upper() for name in X])
    np.testing.assert_allclose(predictions(cleaned, X.assign(id=1).iloc[:, ::-1])[:, 0], cleaned.predict(X))
    with pytest.raises(ValueError, match="X lacks"):
        Explainer(cleaned, X.iloc[:, ::-1].rename(columns={"a (cm)": "id"}))


def test_a_formula_of_glum_may_store_as_many_names_as_x_has_columns():
    glum = pytest.importorskip("glum")
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["noise", "a", "b"])
    model = glum.GeneralizedLinearRegressor(formula="~ a * b", alpha=0.01).fit(X, X.a * X.b)
    assert np.allclose(Explainer(model, X).shapley().predictions, model.predict(X))


def test_glums_names_for_levels_lead_to_their_column():
    glum = pytest.importorskip("glum")
    X, y = make_data("positive", "category")
    model = glum.GeneralizedLinearRegressor(family="poisson", alpha=0.01).fit(X, y)
    assert_curve(model, X, "zone")
    np.testing.assert_allclose(predictions(model, X.assign(id=1).iloc[:, ::-1])[:, 0], model.predict(X))
    with pytest.raises(ValueError, match="X lacks"):
        Explainer(model, X.drop(columns="b"))


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost", "forest", "voting", "function step"])
def test_a_frame_of_sparse_columns_is_accepted(name):
    X, y = make_data(table="pandas")
    X = X.clip(0).astype(pd.SparseDtype(float, 0.0))
    model = MODELS[name]().fit(X, y)
    assert_curve(model, X, "a")
    importance = Explainer(model, X, y).importance()
    assert importance["a"] > 0 and not importance.info.facts[1:]
    assert ("out-of-bag" in importance.rows) == (name == "forest")


@pytest.mark.parametrize("make", [Ridge, MODELS["forest"], xgboost])
def test_a_step_that_makes_dummies_gets_every_level(make):
    X, y = make_data(table="text")
    model = make_pipeline(FunctionTransformer(pd.get_dummies), make()).fit(X, y)
    assert_curve(model, X, "zone", lambda rows: model.predict(pd.concat([rows, X]))[: len(X)])


def test_dummies_of_numbers_are_refused_as_depending_on_other_rows():
    X, y = make_data(table="pandas")
    dummies = FunctionTransformer(pd.get_dummies, kw_args={"columns": ["b"]})
    with pytest.raises(ValueError, match="depend on the other rows"):
        Explainer(make_pipeline(dummies, Ridge()).fit(X, y), X)


def topics(result):
    return [note.topic for note in result.info.facts]


def fail(*arguments, **options):
    raise KeyError("a value from the data")


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("xgboost-categories", "models.libraries.xgboost.trees.SavedBooster.read"),
        ("xgboost-categories", "models.libraries.xgboost.trees.SavedBooster.__init__"),
        ("xgboost-native", "models.libraries.xgboost.trees.SavedBooster.__init__"),
        ("lightgbm-categories", "models.libraries.lightgbm.read_header"),
        ("lightgbm-native", "models.libraries.lightgbm.read_header"),
        ("catboost-missing", "models.libraries.catboost._loss"),
        ("sklearn-forest", "engines.tree.compile.compiled_model.build_boxes"),
        ("sklearn-forest", "engines.tree.engine.check_reading"),
        ("sklearn-forest", "models.libraries.sklearn._head"),
    ],
)
def test_a_reader_that_fails_gives_way_to_calling_the_model(name, part, monkeypatch):
    case = CASES[name]()
    monkeypatch.setattr(f"interplay.{part}", fail)
    reversed_columns = case.X.iloc[:, ::-1]
    curves = Explainer(case.model, reversed_columns).partial_dependence("b", grid={"b": [0.5]})
    assert curves["b"].values[0] == pytest.approx(case.response(case.X.assign(b=0.5)).mean(), rel=1e-5)
    assert curves.info.engine == "predict"
    assert "failed (KeyError)." in curves.info.notes[0]
    with pytest.raises(UnreadableModel, match="KeyError"):
        Explainer(case.model, case.X, engine="tree")


def test_a_pipeline_that_cannot_be_followed_is_called(monkeypatch):
    X, y = make_data(table="pandas")
    model = MODELS["pipeline"]().fit(X, y)
    monkeypatch.setattr("interplay.models.pipelines.model.StepTrace", fail)
    assert_curve(model, X, "a")


def test_failing_to_find_out_of_bag_rows_or_own_importances_is_said(monkeypatch):
    case = CASES["sklearn-forest"]()
    monkeypatch.setattr("interplay.models.libraries.sklearn.find_out_of_bag", fail)
    monkeypatch.setattr("interplay.models.libraries.sklearn.feature_importances", fail)
    explainer = Explainer(case.model, case.X, case.y, rng=0)
    found = explainer.importance()
    assert topics(found) == [Topic.NO_OUT_OF_BAG]
    np.testing.assert_array_equal(found.values, explainer.importance(out_of_bag=False).values)
    with pytest.raises(ValueError, match="out-of-bag rows failed"):
        explainer.importance(out_of_bag=True)
    with pytest.raises(ValueError, match="own importances failed"):
        explainer.importance("feature_importances_")


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_own_importances_count_the_rounds_that_predict(library):
    X, y = make_data(table="pandas")
    held_out = [early_stopping_set(X, y)]
    if library == "xgboost":
        model = XGBRegressor(n_estimators=40, early_stopping_rounds=10, **XGBOOST)
        model.fit(X, y, eval_set=held_out, verbose=False)
        kind, n_rounds = "weight", model.best_iteration + 1
        shorter = XGBRegressor(n_estimators=n_rounds, **XGBOOST).fit(X, y)
    elif library == "lightgbm":
        model = LGBMRegressor(n_estimators=40, **LIGHTGBM)
        model.fit(X, y, eval_set=held_out, callbacks=[early_stopping(10, verbose=False)])
        kind, n_rounds = "split", model.best_iteration_
        shorter = LGBMRegressor(n_estimators=n_rounds, **LIGHTGBM).fit(X, y)
    else:
        options = CATBOOST | {"iterations": 40, "learning_rate": 0.5}
        model = CatBoostRegressor(**options).fit(X, y, eval_set=held_out, early_stopping_rounds=10)
        kind, n_rounds = "PredictionValuesChange", model.best_iteration_ + 1
        shorter = CatBoostRegressor(**options | {"iterations": n_rounds}).fit(X, y)
    assert n_rounds < 30
    np.testing.assert_allclose(model.predict(X), shorter.predict(X), rtol=1e-6)
    found, expected = (Explainer(one, X).importance(kind).values for one in (model, shorter))
    np.testing.assert_allclose(found, expected)
