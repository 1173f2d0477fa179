"""What small models do not reach: many blocks, deep trees, many bins and levels, misreadings, compiling."""

import os
import subprocess
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer, UnreadableModel
from interplay.engines.tree import additive
from interplay.engines.tree.compile import binned_rows, compiled_model
from interplay.models.libraries.xgboost import XGBoostModel
from tests import twins
from tests.twins import assert_close


def data(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) * X[:, 0] + rng.normal(0, 0.3, n_rows)


def everything(ex):
    grid = {"grid_resolution": 7}
    return [
        ex.interactions(max_rows=None).values,
        ex.importance(n_repeats=9, max_rows=None).values,
        *(curve.means for curve in ex.partial_dependence(**grid).values()),
        *(curve.lines for curve in ex.ice(n_curves=None, **grid).values()),
        *(curve.means for curve in ex.ale().values()),
        *(surface.means for surface in ex.surfaces(**grid).values()),
    ]


@pytest.mark.parametrize("weighted", [False, True])
def test_engines_agree_over_several_blocks_and_chunks(weighted, monkeypatch):
    monkeypatch.setattr(binned_rows, "_CHUNK_ROWS", 1024)
    X, y = data(1300)
    X = X.round(0)  # few distinct pairs keep the predict engine's exact H quick
    X[::7, 1] = np.nan
    model = RandomForestRegressor(4, random_state=0).fit(X, y)
    weights = np.random.default_rng(0).integers(0, 4, len(X)) * 0.37 if weighted else None
    fast, slow = (
        everything(Explainer(model, X, y, sample_weight=weights, engine=e)) for e in ("tree", "predict")
    )
    for found, expected in zip(fast, slow, strict=True):
        assert_close(found, expected, scale=1)


def test_threads_and_the_order_of_calls_change_no_bit():
    X, y = data(9000)
    model = HistGradientBoostingRegressor(max_iter=20).fit(X, y)
    one, three = (Explainer(model, X, y, n_jobs=n_jobs) for n_jobs in (1, 3))
    three.surfaces()
    for found, expected in zip(everything(three), everything(one), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_more_thresholds_than_sixteen_bits_hold():
    X, y = data(25_000)
    model = ExtraTreesRegressor(7, random_state=0).fit(X[:, :2], y)
    X = X[:90, :2]
    ex = Explainer(model, X, engine="tree")
    assert ex._context.engine.compiled.binning.n_bins.max() > 1 << 16
    assert_close(ex.interactions().values, twins.h_matrix(model.predict, X))
    curve = ex.ice("x0")["x0"]
    assert_close(curve.individual, twins.ice(model.predict, X, x0=curve.grid))
    assert_close(ex.importance().values, Explainer(model, X, engine="predict").importance().values)


def test_a_path_with_seventy_features():
    X = np.vstack([np.eye(70), np.zeros(70)])
    model = DecisionTreeRegressor(random_state=0).fit(X, 1.3 ** np.arange(71))
    assert model.get_depth() > 40
    fast, slow = (Explainer(model, X, engine=e).interactions(max_rows=None) for e in ("tree", "predict"))
    assert_close(fast.values, slow.values)


def test_three_hundred_levels_with_scattered_codes():
    rng = np.random.default_rng(0)
    level = rng.integers(0, 300, 6000)
    X = pd.DataFrame({"a": rng.random(6000), "c": level * 7})
    model = lightgbm.LGBMRegressor(n_estimators=8, min_data_per_group=5, cat_smooth=1, verbose=-1)
    model.fit(X, X.a * (1 + 4 * (level % 3 == 0)), categorical_feature=["c"])
    ex = Explainer(model, X[:150], engine="tree")
    curve = ex.partial_dependence("c")["c"]
    assert curve.axis.kind == "categorical"
    assert_close(curve.values, twins.dependence(model.predict, X[:150], c=curve.grid))
    assert_close(ex.interactions().values, twins.h_matrix(model.predict, X[:150]))


@pytest.mark.parametrize(
    "library", [xgboost.XGBRegressor, DecisionTreeRegressor, HistGradientBoostingRegressor]
)
def test_epoch_seconds_that_float32_cannot_tell_apart(library):
    X = pd.DataFrame({"t": 1.7e9 + np.arange(500), "a": np.arange(500) % 7})
    model = library().fit(X, np.arange(500) * X.a)
    curve = Explainer(model, X, engine="tree").partial_dependence("t", grid=X.t[::9])["t"]
    assert_close(curve.values, twins.dependence(model.predict, X, t=curve.grid), 1e-5)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda trees: replace(trees, intercept=trees.intercept + 0.5),
        lambda trees: replace(
            trees, threshold=np.nextafter(trees.threshold.astype(np.float32), np.inf).astype(float)
        ),
        lambda trees: replace(trees, missing_left=~trees.missing_left),
    ],
    ids=["intercept", "comparison", "missing"],
)
def test_a_misread_model_goes_to_the_predict_engine(spoil, monkeypatch):
    X, y = data(3000)
    X[::500, 0] = np.nan
    model = xgboost.XGBRegressor(n_estimators=10, tree_method="exact").fit(X, y + 100)
    read = XGBoostModel.read_trees
    monkeypatch.setattr(XGBoostModel, "read_trees", lambda self, table: spoil(read(self, table)))
    ex = Explainer(model, X)
    assert ex.engine == "predict"
    assert "differ from the model's own predictions" in ex.partial_dependence("x0", grid=[0]).info.notes[0]
    with pytest.raises(UnreadableModel, match="engine='predict'"):
        Explainer(model, X, engine="tree")


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


ONE_KERNEL = """
import numpy as np
from interplay.engines.tree.compile.binning import _search
bins = np.zeros(1, np.int32)
_search(np.array([0.0]), np.array([1.0]), bins)
assert bins[0] == 2
"""


def test_compiling_is_announced_once_and_then_cached(tmp_path):
    assert run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)).stderr.count("compiling") == 1
    assert "compiling" not in run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)).stderr


def test_kernels_run_where_no_folder_is_writable():
    deny = (
        "import tempfile\ndef deny(*args, **options): raise PermissionError\ntempfile.TemporaryFile = deny\n"
    )
    assert "compiling" in run(deny + ONE_KERNEL).stderr


def test_importing_loads_no_heavy_library():
    heavy = "{'numba', 'pandas', 'scipy', 'sklearn', 'matplotlib', 'networkx'}"
    assert run(f"import sys, interplay; print({heavy} & set(sys.modules))").stdout == "set()\n"


def test_rows_sorted_by_leaf_give_the_same_counts(monkeypatch):
    X, y = data(1300)
    model, weights = RandomForestRegressor(3, random_state=0).fit(X, y), np.random.default_rng(0).random(1300)
    expected = Explainer(model, X, sample_weight=weights).interactions().values
    monkeypatch.setattr(compiled_model, "_DEEP_NODES", 1)
    monkeypatch.setattr(additive, "_SORTED_BLOCKS", 1)
    ex = Explainer(model, X, sample_weight=weights)
    curve = ex.partial_dependence("x0", grid_resolution=5)["x0"]
    assert_close(curve.values, twins.dependence(model.predict, X, weights, x0=curve.grid))
    assert_close(ex.interactions().values, expected)
