"""Printed limits are the model's own, and conditions mean what they say."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer, compare
from interplay.notes import Topic

RNG = np.random.default_rng(0)
CARS = pd.DataFrame({"age": RNG.integers(18, 85, 5000), "power": RNG.integers(4, 15, 5000)})
FLOATS = pd.DataFrame({"a": RNG.lognormal(size=400), "b": RNG.normal(size=400), "c": RNG.uniform(size=400)})
OPTIONS = [{}, {"method": "ale"}, {"hull": True}, {"grid": "quantile"}, {"grid_resolution": 4}]


def young_and_fast(X):
    return 1.0 * ((X.age <= 29) & (X.power > 9))


def holds(condition, X):
    """The rows that meet a condition on numbers, taken literally."""
    return X.eval(condition.replace("\u2264", "<=")).to_numpy()


def literal(rules, X):
    covered = np.array([holds(condition, X) for condition in rules.conditions])
    assert (covered.sum(axis=0) == 1).all()
    return rules.values[covered.argmax(axis=0)]


def limits(conditions, name):
    return {float(found) for text in conditions for found in re.findall(f"{name} \u2264 ([-\\d.e]+)", text)}


def is_rough(rules):
    return any(note.topic is Topic.ROUGH_LIMITS for note in rules.info.facts)


def fitted(kind, X, y):
    tree = DecisionTreeRegressor(random_state=0)
    logged = make_column_transformer(
        (FunctionTransformer(np.log), [X.columns[0]]), remainder=StandardScaler()
    )
    if kind in ("xgboost", "lightgbm"):
        library = pytest.importorskip(kind)
        if kind == "xgboost":
            return library.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0, n_jobs=1).fit(X, y)
        return library.LGBMRegressor(n_estimators=1, learning_rate=1, num_leaves=3, verbose=-1).fit(X, y)
    return (make_pipeline(logged, tree) if kind == "pipeline" else tree).fit(X, y)


@pytest.mark.parametrize("options", [*OPTIONS, {"grid": "splits"}])
@pytest.mark.parametrize("kind", ["tree", "pipeline", "xgboost", "lightgbm"])
def test_rules_have_the_thresholds_of_trees(kind, options):
    model = fitted(kind, CARS, young_and_fast(CARS))
    rules = pickle.loads(pickle.dumps(Explainer(model, CARS).surfaces(("age", "power"), **options))).rules()
    assert (limits(rules.conditions, "age"), limits(rules.conditions, "power")) == ({29}, {9})
    assert not is_rough(rules)


@pytest.mark.parametrize("options", OPTIONS)
def test_the_edge_of_a_function_is_found(options):
    ex = Explainer(lambda X: 1.0 * ((X.a > 1.37) & (X.b <= -0.2)), FLOATS)
    conditions = ex.surfaces(("a", "b"), **options).rules().conditions
    assert (limits(conditions, "a"), limits(conditions, "b")) == ({1.37}, {-0.2})


@pytest.mark.parametrize("kind", ["tree", "pipeline", "xgboost"])
def test_rules_and_the_drawn_tree_predict_like_the_model_on_new_rows(kind):
    X = FLOATS[["a", "b"]]
    model = fitted(kind, X, (X.a > 1.37) * (3.0 + (X.b <= -0.2)))
    ex, rng = Explainer(model, X[:60]), np.random.default_rng(1)
    new = pd.DataFrame({"a": rng.uniform(1.2, 1.5, 2000), "b": rng.uniform(-0.3, -0.1, 2000)}).round(4)
    rules = ex.surfaces(("a", "b")).rules()
    np.testing.assert_allclose(literal(rules, new), model.predict(new), atol=1e-5)
    for name in X:
        assert set() < limits(rules.conditions, name) <= limits(ex.tree().condition, name)


def test_a_value_on_the_threshold_stays_on_its_side():
    X = FLOATS.round(1)

    def model(X):
        return (X.b >= 0.3) + 2.0 * (X.c > 0.5)

    np.testing.assert_allclose(literal(Explainer(model, X).surfaces(("b", "c")).rules(), X), model(X))


def test_each_region_has_its_own_threshold():
    def model(X):
        return np.where(X.power > 9, 10 + (X.age > 29), 1.0 * (X.age > 30))

    rules = Explainer(model, CARS).surfaces(("age", "power"), grid_resolution=12).rules()
    np.testing.assert_allclose(literal(rules, CARS), model(CARS))


def test_a_threshold_that_few_rows_feel_is_found():
    X = CARS.assign(rare=np.arange(5000) % 50 == 0)
    model = fitted("tree", X, young_and_fast(X) * X.rare)
    own = model.tree_.threshold[model.tree_.feature == 0]
    assert limits(Explainer(model, X).surfaces(("age", "power")).rules().conditions, "age") == {*own // 1}


def test_dates_classes_and_missing_values():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(400), "D")
    X = FLOATS.assign(day=days, b=FLOATS.b.mask(FLOATS.c < 0.1))

    def model(X):
        return np.column_stack([X.day >= "2020-03-15", (X.b > 0.5) | X.b.isna()]).astype(float)

    conditions = Explainer(model, X).surfaces(("day", "b")).rules().conditions
    assert any("day \u2264 2020-03-14" in text and "b > 0.5 or missing" in text for text in conditions)


def test_a_smooth_surface_gets_round_limits_and_a_note():
    rules = Explainer(lambda X: X.b * (1 + X.c), FLOATS).surfaces(("b", "c")).rules()
    surface = rules.surface["b", "c"]
    grid = pd.MultiIndex.from_product(surface.grid, names=["b", "c"]).to_frame()
    left = np.mean((literal(rules, grid) - surface.values.ravel()) ** 2)
    assert rules.fidelity == pytest.approx(1 - left / surface.values.var())
    assert is_rough(rules) and all(limit == round(limit, 1) for limit in limits(rules.conditions, "b"))


def test_a_booster_gets_its_own_thresholds():
    model = HistGradientBoostingRegressor(max_iter=20).fit(FLOATS, FLOATS.b * (1 + FLOATS.c))
    nodes = np.concatenate([tree.nodes for [tree] in model._predictors])
    own = nodes["num_threshold"][nodes["feature_idx"] == 1]
    found = limits(Explainer(model, FLOATS).surfaces(("b", "c")).rules().conditions, "b")
    assert found and all(np.abs(own - limit).min() < 1e-5 for limit in found)


def test_the_mean_of_models_claims_no_edge():
    models = {"one": young_and_fast, "other": lambda X: young_and_fast(X.assign(age=X.age - 1))}
    both = compare({name: Explainer(model, CARS) for name, model in models.items()}).surfaces()
    assert not is_rough(both["one"].rules()) and is_rough(both.average().rules())


def test_a_list_of_levels_left_out_does_not_hide_missing_values():
    X = FLOATS.assign(g=np.resize([*"pqrstu", None], 400))
    rules = Explainer(lambda X: 1.0 * X.g.isin([*"pqrst"]), X).surfaces(("g", "b")).rules()
    assert set(rules.conditions) == {"g is p, q, r, s, t", "g is u or missing"}


def test_a_tree_names_a_threshold_that_the_rows_do_not_reach():
    model = fitted("tree", CARS[["age"]], CARS.age > 29)
    found = Explainer(model, CARS.loc[CARS.age > 40, ["age"]]).tree()
    assert found.condition[1:] == ("age \u2264 29.5", "age > 29.5")


def test_the_label_of_a_segment_holds_its_rows():
    curves = Explainer(lambda X: X.a, FLOATS).partial_dependence("a", by="b")
    for label in curves.segments:
        low, high = map(float, label[1:-1].split(", "))
        assert FLOATS.b.between(low, high, inclusive="both" if label[0] == "[" else "right").sum() == 100
