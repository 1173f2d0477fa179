import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer
from tests.twins import assert_close


def table(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 3)), columns=["a", "b", "c"]).assign(
        g=rng.choice(["u", "v", "w"], n_rows)
    )
    return X.assign(a=X.a.mask(rng.random(n_rows) < 0.1))


X = table(0)


def additive(X):
    return X.a.fillna(3) + np.sin(2 * X.b) + X.g.map({"u": 0, "v": 5, "w": 1})


def r_squared(found, expected):
    return 1 - np.mean((found - expected) ** 2) / np.var(expected)


def test_an_additive_model_is_recovered_and_predicts_alone():
    surrogate = pickle.loads(pickle.dumps(Explainer(additive, X).distill()))
    assert_close(surrogate.predict(X), additive(X))
    assert surrogate.features == ("a", "b", "g")
    assert 0.9999 < surrogate.fidelity < 1
    other = table(1)
    assert_close(surrogate.predict(pl.from_pandas(other[["g", "b", "a"]])), additive(other), 0.01)
    assert_close(surrogate.predict(other.to_numpy()), surrogate.predict(other))
    with pytest.raises(ValueError, match="lacks the columns 'b'"):
        surrogate.predict(other[["a", "g"]])


def test_fidelity_is_that_on_new_rows_not_on_the_fitted_ones():
    small, other = table(0, 150)[["b", "c"]], table(1, 5000)[["b", "c"]]
    memoriser = DecisionTreeRegressor().fit(
        small[["b"]].assign(c=0), np.random.default_rng(0).normal(size=150)
    )
    surrogate = Explainer(memoriser, small).distill()
    assert r_squared(surrogate.predict(small), memoriser.predict(small)) == pytest.approx(1)
    assert surrogate.fidelity < 0.5

    def model(X):
        return X.b + X.b * X.c

    surrogate = Explainer(model, table(0, 1000)[["b", "c"]]).distill()
    assert surrogate.fidelity == pytest.approx(r_squared(surrogate.predict(other), model(other)), abs=0.04)


def test_sparsity_drops_features_that_only_interact():
    ex = Explainer(lambda X: 3 * X.b + X.a.fillna(0) * X.c, X)
    assert len(ex.distill().features) > 1
    assert ex.distill(sparse=True).features == ("b",)


def test_weights_act_as_repeated_rows_and_classes_get_a_column_each(engine):
    numbers, weights = X[["a", "b"]], np.arange(300) % 3
    model = HistGradientBoostingClassifier(max_iter=10).fit(numbers, np.digitize(additive(X), [1, 4]))
    weighted = Explainer(model, numbers, sample_weight=weights, engine=engine).distill()
    repeated = Explainer(model, numbers.loc[numbers.index.repeat(weights)], engine=engine).distill()
    assert weighted.predict(numbers).shape == (300, 3)
    assert_close(weighted.predict(numbers), repeated.predict(numbers), 1e-8)
    assert_close(weighted.sel(target=2).predict(numbers), weighted.predict(numbers)[:, 2])


def test_rules_recover_a_surface_of_steps():
    ex = Explainer(lambda X: np.where(X.g == "v", 10, (X.a > 0.2) | X.a.isna()), X)
    rules = ex.surfaces(("a", "g"), grid={"a": np.linspace(-1, 1, 5)}).rules()
    assert dict(zip(rules.conditions, rules.values, strict=True)) == pytest.approx(
        {
            "g is v": 10,
            "a \u2264 0.2 and g is u, w": 0,
            "(a > 0.2 or missing) and g is u, w": 1,
        }
    )
    assert rules.fidelity == pytest.approx(1)


def test_rules_equal_a_regression_tree_on_the_grid():
    surfaces = Explainer(lambda X: np.exp(X.b) * (2 + X.c), X).surfaces(("b", "c"), hull=True)
    surface = surfaces["b", "c"]
    points = np.stack(np.meshgrid(*surface.grid, indexing="ij"), axis=-1)[np.isfinite(surface.values)]
    values = surface.values[np.isfinite(surface.values)]
    tree = DecisionTreeRegressor(max_depth=3).fit(points, values)
    rules = surfaces.rules(max_depth=3)
    assert_close(np.sort(rules.values), np.unique(tree.predict(points)))
    assert rules.fidelity == pytest.approx(tree.score(points, values))


def test_two_categories_do_not_trade_a_constant():
    both = X.assign(flag=X.c > 0)
    surrogate = Explainer(lambda X: additive(X) + 2 * X.flag, both).distill()
    assert_close(np.hstack([surrogate.weights["g"], surrogate.weights["flag"]]), np.ones(5), 1e-4)
