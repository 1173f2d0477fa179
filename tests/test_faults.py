"""Kinds of fault that interpretation tools are known for, each put to every method on both engines.

A `Trap` is a fitted model and a table on which a careless tool goes wrong. `check` compares every method
with its twin. Faults of grids, tables, shapes and plots also have tests beside the code that they concern.
"""

import tracemalloc
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer
from tests import twins
from tests.twins import assert_close


@dataclass
class Trap:
    model: Any
    X: Any
    weights: Any = None
    tolerance: float = 1e-9
    f: Any = None
    options: Any = None


def table(n_rows=400, **columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"a": rng.random(n_rows), "b": rng.normal(size=n_rows).round(1)}
        | {k: make(rng, n_rows) for k, make in columns.items()}
    )


def holes(rng, n):
    return np.where(rng.random(n) < 0.3, np.nan, rng.integers(-1, 3, n))


def tree_on(X, y):
    return DecisionTreeRegressor(random_state=0).fit(X, y)


def integers_and_flags():
    X = table(k=lambda rng, n: rng.integers(0, 200, n), flag=lambda rng, n: rng.random(n) < 0.5)
    return Trap(tree_on(X, 2 * X.k * X.flag + X.a), X)


def missing_levels_and_numbers():
    X = table(c=holes, s=lambda rng, n: pd.Categorical(rng.choice(np.array(["x", "y", None]), n)))
    return Trap(HistGradientBoostingRegressor(max_iter=8).fit(X, 8 * X.c.isna() + X.a * X.s.isna()), X)


def degenerate_columns():
    X = table(one=lambda rng, n: np.ones(n), rare=lambda rng, n: (np.arange(n) % 200 == 7) * 1.0).assign(
        b=lambda X: X.b * 1e-10
    )
    return Trap(xgboost.XGBRegressor(n_estimators=5).fit(X, 2 * X.rare + X.a * X.b * 1e10), X, tolerance=1e-5)


def levels_in_another_order():
    X = table(
        c=lambda rng, n: pd.Categorical(
            rng.choice(["low", "mid", "high"], n), ["unused", "low", "mid", "high"]
        )
    )
    model = lightgbm.LGBMRegressor(n_estimators=6, verbose=-1, min_data_per_group=5).fit(
        X, X.a * (X.c == "mid")
    )
    return Trap(model, X.assign(c=X.c.cat.reorder_categories(["high", "mid", "unused", "low"])))


def shuffled_index_and_columns():
    X = table(c=lambda rng, n: pd.Categorical(rng.choice(list("uvw"), n)))
    model = HistGradientBoostingRegressor(max_iter=8).fit(X, X.a * (1 + (X.c == "v")))
    return Trap(
        model,
        X[["c", "b", "a"]].set_axis(np.arange(400)[::-1] // 3),
        f=lambda T: model.predict(T[["a", "b", "c"]]),
    )


def dependent_features_and_a_large_intercept():
    X = table().assign(b=lambda X: X.a + X.b / 50, c=lambda X: X.a.round())
    return Trap(HistGradientBoostingRegressor(max_iter=8).fit(X, 100 + 2 * X.a * X.b + X.c), X)


def labels_that_look_like_positions():
    X = table(c=holes)
    model = RandomForestClassifier(4, random_state=0).fit(X, 1 + np.digitize(X.a + X.b, [0, 1]))
    return Trap(model, X, f=lambda T: model.predict_proba(T)[:, 0], options={"target": 1})


def probabilities_of_a_booster():
    X = table(c=holes)
    model = lightgbm.LGBMClassifier(n_estimators=6, learning_rate=1, verbose=-1).fit(
        X, np.where(X.a + X.b > 0.5, "yes", "no")
    )
    return Trap(
        model, X, f=lambda T: model.predict_proba(T)[:, 0], options={"target": "no", "scale": "response"}
    )


def heavy_weights():
    X = table(c=lambda rng, n: np.arange(n) % 2)
    return Trap(tree_on(X, 10 * X.c + X.a * X.b), X, weights=1 + 8 * X.c.to_numpy())


def close_timestamps():
    X = table(t=lambda rng, n: 1.7e9 + rng.permutation(n))
    return Trap(lightgbm.LGBMRegressor(n_estimators=6, verbose=-1).fit(X, (X.t - 1.7e9) * X.a), X)


def category_codes_placed_last():
    X = table(c=lambda rng, n: rng.choice([0, 2, 3, 5, 40], n))
    model = lightgbm.LGBMRegressor(n_estimators=6, verbose=-1, min_data_per_group=5)
    return Trap(
        model.fit(X, X.a + 4 * X.c.isin([0, 2, 5]), categorical_feature=["c"]), X.assign(c=X.c.replace(3, 7))
    )


def missing_first_seen_after_fitting():
    X = table(c=holes)
    return Trap(lightgbm.LGBMRegressor(n_estimators=6, verbose=-1).fit(X.fillna(2), X.a * X.c.fillna(2)), X)


def a_sentinel_for_missing():
    X = table(c=holes).fillna(-999)
    return Trap(
        xgboost.XGBRegressor(n_estimators=5, missing=-999).fit(X, 8 * (X.c == -999) + X.a * X.b),
        X,
        tolerance=1e-5,
    )


def rows_on_thresholds():
    X = table(c=lambda rng, n: rng.random(n).round(1)).assign(a=lambda X: X.a.round(1))
    return Trap(xgboost.XGBRegressor(n_estimators=5).fit(X, X.a * X.b * X.c), X, tolerance=1e-5)


def scale_and_bias():
    X = table(c=holes)
    return Trap(
        CatBoostRegressor(8, verbose=0, allow_writing_files=False, nan_mode="Max").fit(
            X, 100 + X.a * X.b + X.c.isna()
        ),
        X,
    )


def a_dropped_first_level():
    X = table(s=lambda rng, n: rng.choice(["x", "y", "z"], n))
    steps = make_column_transformer((OneHotEncoder(drop="first"), ["s"]), remainder="passthrough")
    return Trap(
        make_pipeline(steps, DecisionTreeRegressor(random_state=0)).fit(
            X, X.a * (X.s == "x") + X.b * (X.s == "z")
        ),
        X,
    )


TRAPS = [
    integers_and_flags,
    missing_levels_and_numbers,
    degenerate_columns,
    levels_in_another_order,
    shuffled_index_and_columns,
    dependent_features_and_a_large_intercept,
    labels_that_look_like_positions,
    probabilities_of_a_booster,
    heavy_weights,
    close_timestamps,
    category_codes_placed_last,
    missing_first_seen_after_fitting,
    a_sentinel_for_missing,
    rows_on_thresholds,
    scale_and_bias,
    a_dropped_first_level,
]


@pytest.mark.parametrize("make", TRAPS)
def test_every_method_equals_its_twin(make, engine):
    trap = make()
    X, f, options = trap.X[:30], trap.f or trap.model.predict, trap.options or {}
    weights, names = None if trap.weights is None else trap.weights[:30], list(trap.X)
    ex = Explainer(trap.model, X, sample_weight=weights, engine=engine)

    def check(found, expected):
        assert_close(found, expected, trap.tolerance, np.abs(f(X)).max())

    curves, ale = ex.ice(n_curves=None, grid_resolution=8, **options), ex.ale(**options)
    for name, curve in curves.items():
        lines = twins.ice(f, X, **{name: twins.slots(curve.axis)})
        check(curve.lines[0], lines)
        check(curve.means[0], np.average(lines, 0, weights))
        assert curve.axis.has_missing == X[name].isna().any()
        if not curve.axis.has_levels and len(curve.grid) > 1:
            check(ale[name].values, twins.numeric_ale(f, X, name, ale[name].grid, weights))
    for surface in ex.pairs(grid_resolution=3, **options).surfaces.values():
        check(
            surface.means,
            twins.surface(f, X, *((axis.name, twins.slots(axis)) for axis in surface.axes), weights),
        )
    check(ex.vivi(reorder=False, **options).values * (1 - np.eye(len(names))), twins.h_matrix(f, X, weights))
    rest = twins.centred_term(f, X, names, weights) - sum(
        twins.centred_term(f, X, [name], weights) for name in names
    )
    check(ex.total_interaction(normalize=False, **options).values, np.sqrt(np.average(rest**2, 0, weights)))

    shapley = ex.shapley(trap.X[-4:], **options)
    check(shapley.values, twins.shapley(f, trap.X[-4:], X, weights))
    check(shapley.base, np.average(f(X), weights=weights))
    donors = ex._context.rows.draw(30, ex._context.rng("permutation"))
    changes = [
        np.average(np.abs(f(twins.shuffled(X, [name], donors)) - f(X)), weights=weights) for name in names
    ]
    check(ex.importance(loss="mae", n_repeats=1, **options).values, changes)
    check(ex.distill(**options).intercept, np.average(f(X), weights=weights))


def test_predictions_shaped_as_a_column_are_one_output():
    X = table(20)
    flat, column = (
        Explainer(f, X).partial_dependence(grid_resolution=2)["a"]
        for f in (lambda X: X.a, lambda X: X[["a"]].to_numpy())
    )
    assert_close(column.values, flat.values)
    assert Explainer(lambda X: X[["a", "b"]], X).partial_dependence(grid_resolution=2)["a"].values.shape == (
        2,
        2,
    )


def test_each_prediction_is_transformed_before_averaging(engine):
    X = pd.DataFrame({"a": [0.0, 1.0], "b": 0.0})
    model = (
        xgboost.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0, base_score=0)
        .fit(X, [0, 4])
        .get_booster()
    )
    model.set_param({"objective": "binary:logistic", "base_score": 0.5})
    assert model.inplace_predict(X, predict_type="margin").tolist() == [0, 4]
    assert Explainer(model, X, engine=engine).partial_dependence("b")["b"].values == pytest.approx(
        [0.741], abs=1e-3
    )


def test_computing_and_plotting_twice_gives_the_same(engine):
    trap = missing_levels_and_numbers()
    ex = Explainer(trap.model, trap.X, engine=engine, rng=np.random.default_rng(1))
    for ask in (ex.vivi, ex.ice, ex.shapley):
        first = ask(max_rows=50)
        before = first.to_frame()
        first.plot().figure.clear()
        pd.testing.assert_frame_equal(first.to_frame(), before)
        pd.testing.assert_frame_equal(ask(max_rows=50).to_frame(), before)


def test_a_wide_table_with_a_large_background_is_predicted_in_bounded_memory():
    X = np.random.default_rng(0).normal(size=(1500, 120))  # all of one row's draws at once would take 350 MB
    tracemalloc.start()
    found = Explainer(lambda X: X.sum(axis=1), X).shapley(X[:2], background=X, budget=10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert_close(found.values, X[:2] - X.mean(axis=0))


def test_a_model_that_looks_at_the_other_rows_of_its_call_is_refused():
    X, rng = table(), np.random.default_rng(0)
    with pytest.raises(ValueError, match="depend on the other rows"):
        Explainer(lambda X: X.b * (X.a - X.a.mean()), X)
    assert Explainer(lambda X: X.a + rng.normal(size=len(X)), X).engine == "predict"
