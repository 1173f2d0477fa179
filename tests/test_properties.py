"""What must not change an exact result, on generated models, dtypes and missing patterns."""

import copy
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, impute, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from interplay import Explainer

N = 40
seeded = settings(max_examples=12, derandomize=True, deadline=None, database=None)

COLUMNS = {
    "float": lambda rng: pd.Series(rng.normal(size=N)),
    "float32": lambda rng: pd.Series(rng.normal(size=N).round(1), dtype="float32"),
    "integer": lambda rng: pd.Series(rng.integers(-5, 60, N)),
    "nullable": lambda rng: pd.Series(rng.integers(0, 4, N), dtype="Int64"),
    "flag": lambda rng: pd.Series(rng.random(N) < 0.3),
    "constant": lambda rng: pd.Series(np.ones(N)),
    "category": lambda rng: pd.Series(rng.choice(list("pqrs"), N), dtype=pd.CategoricalDtype(list("sxqpr"))),
}


def in_pipeline(X, final):
    levels = [name for name in X if X[name].dtype == "category"]
    numbers = make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    rest = [name for name in X if name not in levels and X[name].dtype != bool]
    return make_pipeline(
        make_column_transformer(
            (preprocessing.OneHotEncoder(), levels), (numbers, rest), remainder="passthrough"
        ),
        final,
    )


MODELS = {
    "histogram": lambda X, kind: getattr(ensemble, f"HistGradientBoosting{kind}")(
        max_iter=4, min_samples_leaf=3
    ),
    "forest": lambda X, kind: in_pipeline(X, getattr(ensemble, f"ExtraTrees{kind}")(3, random_state=0)),
    "boosting": lambda X, kind: in_pipeline(
        X, getattr(ensemble, f"GradientBoosting{kind}")(n_estimators=4, random_state=0)
    ),
    "xgboost": lambda X, kind: getattr(xgboost, f"XGB{kind}")(
        n_estimators=4, min_child_weight=0, enable_categorical=True
    ),
    "lightgbm": lambda X, kind: getattr(lightgbm, f"LGBM{kind}")(
        n_estimators=4, min_child_samples=3, verbose=-1
    ),
}


@dataclass
class Problem:
    model: Any
    X: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray
    tolerance: float


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    kinds = ["float", *draw(st.lists(st.sampled_from(sorted(COLUMNS)), min_size=2, max_size=3))]
    X = pd.DataFrame({f"{kind}_{j}": COLUMNS[kind](rng) for j, kind in enumerate(kinds)})
    for name in X.select_dtypes(exclude=[bool]):
        if X[name].dtype != np.int64:
            X[name] = X[name].mask(rng.random(N) < draw(st.sampled_from([0, 0.1, 0.6])))
    ranks = np.column_stack([pd.factorize(X[name], sort=True)[0] / X[name].nunique() for name in X])
    signal = ranks[:, 0] * (ranks[:, 1] - 0.5) + ranks[:, -1] + rng.normal(0, 0.1, N)
    n_classes, name = draw(st.sampled_from([0, 2, 3])), draw(st.sampled_from(sorted(MODELS)))
    y = signal.argsort().argsort() * n_classes // N if n_classes else signal
    model = MODELS[name](X, "Classifier" if n_classes else "Regressor").fit(X, y)
    return Problem(model, X, y, rng.integers(0, 4, N), 1e-5 if name == "xgboost" else 1e-9)


def exact_results(problem, X, **options):
    """Every exact statistic, by keys that do not depend on the order of rows or columns."""
    ex, names = Explainer(problem.model, X, **options), list(problem.X)
    explained = problem.X[:5] if isinstance(X, pd.DataFrame) else pl.from_pandas(problem.X[:5])
    found = {
        "h": ex.interactions(names).values,
        "total": ex.total_interaction(normalize=False).values,
        "overall": ex.overall_interactions(names).values,
        "three-way": ex.three_way_interactions(names[:3]).values,
        "association": ex.interactions(names).association,
        "pd importance": ex.importance("pd", features=names).values,
        "shapley importance": ex.importance("shapley", features=names).values,
        "surface": ex.surfaces(names[:2], grid_resolution=5, hull=True)[names[0], names[1]].means,
        "ale surface": ex.surfaces(names[:2], method="ale")[names[0], names[1]].means,
        "surrogate": ex.distill(names[:1]).predict(explained),
    }
    shapley = ex.shapley(explained)
    found |= {("shapley", name): shapley[name] for name in names}
    for method, curves in {
        "pd": ex.partial_dependence(grid_resolution=7),
        "ale": ex.ale(),
        "approx": ex.partial_dependence(approx=True),
    }.items():
        found |= {(method, name): curve.means for name, curve in curves.items()}
    return found


def assert_same(found, expected, tolerance):
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, rtol=0, atol=tolerance * 10, err_msg=str(key))


@seeded
@given(problems())
def test_engines_agree_and_modify_nothing(problem):
    before, state = copy.deepcopy(problem), np.random.get_state()[1].copy()  # noqa: NPY002
    fast, slow = (
        exact_results(problem, problem.X, sample_weight=problem.weights, engine=e)
        for e in ("tree", "predict")
    )
    assert_same(fast, slow, problem.tolerance)
    pd.testing.assert_frame_equal(problem.X, before.X)
    np.testing.assert_array_equal(problem.weights, before.weights)
    np.testing.assert_array_equal(problem.model.predict(problem.X), before.model.predict(before.X))
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@seeded
@given(problems(), st.sampled_from(["tree", "predict"]), st.sampled_from([1, 0.001, 7e5]))
def test_weights_of_any_scale_equal_repeated_rows(problem, engine, scale):
    weighted = exact_results(problem, problem.X, sample_weight=problem.weights * scale, engine=engine)
    repeated = exact_results(problem, problem.X.loc[problem.X.index.repeat(problem.weights)], engine=engine)
    assert_same(weighted, repeated, problem.tolerance)


@seeded
@given(problems(), st.sampled_from(["tree", "predict"]), st.randoms(use_true_random=False))
def test_the_order_of_rows_and_columns_and_the_threads_change_nothing(problem, engine, random):
    X = problem.X
    shuffled = X.iloc[random.sample(range(N), N), random.sample(range(X.shape[1]), X.shape[1])]
    expected = exact_results(problem, X, engine=engine, n_jobs=1)
    assert_same(exact_results(problem, shuffled, engine=engine, n_jobs=3), expected, problem.tolerance)


@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_stay_as_they_were_and_may_be_read_only(order, engine):
    X = np.array(np.random.default_rng(0).normal(size=(N, 3)), order=order)
    y, weights = X[:, 0] * X[:, 1], np.arange(1.0, N + 1)
    model = ensemble.RandomForestRegressor(3).fit(X, y)
    for writeable in (True, False):
        for array in (X, y, weights):
            array.flags.writeable = writeable
        ex = Explainer(model, X, y, sample_weight=weights, engine=engine)
        results = [ex.vivi(), ex.ice(), ex.ale(), ex.pairs(), ex.shapley(), ex.distill()]
        assert {array.flags.writeable for array in (X, y, weights)} == {writeable}
        assert not np.shares_memory(results[4].data["x0"].values, X)
