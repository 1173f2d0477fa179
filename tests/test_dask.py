"""Dask frames give the results of frames in memory."""

import os
import signal
import time

import dask
import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer, compare
from interplay.context.dask import sampling as intake
from tests.twins import assert_close


def make_table(n_rows, seed=0):
    """Sorted by `a`, so that no partition is like the whole."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": np.sort(rng.normal(size=n_rows)), "b": rng.normal(size=n_rows), "k": rng.integers(0, 9, n_rows)}
    )
    X["zone"] = pd.Categorical(np.array(list("nswe"))[np.digitize(X.a + X.b / 4, [-1, 0, 2])], list("nswe"))
    X["b"] = X.b.mask((X.a > 2) & (X.k == 0))
    return X.assign(
        y=X.a * X.b.fillna(3) + X.k * (X.zone == "s"), w=rng.integers(0, 3, n_rows) * (X.a > -1) * 1.5
    )


TABLE = make_table(60_000)
FEATURES = ["a", "b", "k", "zone"]
MODEL = lightgbm.LGBMRegressor(n_estimators=15, verbose=-1).fit(TABLE[FEATURES], TABLE.y)


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(intake, "_SAMPLE_ROWS", 3000)
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_equal_results(spread, local, max_rows="auto"):
    for method in ("partial_dependence", "ale", "surfaces"):
        found, expected = (getattr(ex, method)(max_rows=max_rows) for ex in (spread, local))
        assert (found.info.exact, found.info.n_rows) == (True, expected.info.n_rows)
        for key in expected:
            np.testing.assert_equal(found[key].grid, expected[key].grid)
            assert_close(found[key].means, expected[key].means, scale=1)


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("weight", [None, "w"])
def test_exact_results_are_equal(weight):
    frame = dd.from_pandas(TABLE, npartitions=3).map_partitions(
        lambda part: part.assign(zone=part.zone.cat.remove_unused_categories()), meta=TABLE[:0]
    )
    spread, local = (Explainer(MODEL, X, "y", sample_weight=weight) for X in (frame, TABLE))
    assert_equal_results(spread, local)
    for normalize in (False, True):
        found = spread.interactions(normalize=normalize)
        assert found.info.exact
        assert_close(found.values, local.interactions(normalize=normalize).values)
    found, expected = spread.importance(), local.importance()
    assert found.info.n_rows == expected.info.n_rows
    assert_close(found.values, expected.values, 0.03)
    curves = spread.ice("a", n_curves=3)
    assert_close(curves["a"].individual, local.ice("a", rows=curves.rows)["a"].individual)


@pytest.mark.usefixtures("small_sample")
def test_shapley_values_stay_distributed():
    table = TABLE[::10]
    frame = dd.from_pandas(table, npartitions=4)
    found = Explainer(MODEL, frame[(frame.a < -0.8) | (frame.a > 0.1)]).shapley_frame(background=table[::50])
    assert isinstance(found, dd.DataFrame)
    found = found.compute()
    expected = Explainer(MODEL, table).shapley(table.loc[found.index], background=table[::50])
    assert_close(found[FEATURES], expected.values)
    assert_close(found.sum(axis=1), expected.predictions)


@pytest.mark.usefixtures("small_sample")
def test_what_rests_on_the_sample_says_so():
    ex, local = Explainer(MODEL, dd.from_pandas(TABLE, npartitions=3)), Explainer(MODEL, TABLE)
    for found in (ex.total_interaction(), ex.shapley(), ex.partial_dependence("a", by="k"), ex.distill()):
        assert not found.info.exact
        assert "sample of the Dask frame's 60,000 rows" in " ".join(found.info.notes)
    exact = local.partial_dependence("a", by="k")["a"].values
    runs = [
        Explainer(MODEL, dd.from_pandas(TABLE, npartitions=2), rng=seed).partial_dependence("a", by="k")["a"]
        for seed in range(10)
    ]
    assert 0.8 < np.sqrt(np.mean([((run.values - exact) / run.std_error) ** 2 for run in runs])) < 1.25
    for call, message in [
        (lambda: ex.ice(rows=[0]), "by position"),
        (lambda: ex.shapley(max_rows=None), "shapley_frame"),
        (
            lambda: Explainer(MODEL, dd.from_pandas(TABLE, npartitions=2), TABLE.y),
            "must name one of its columns",
        ),
        (local.shapley_frame, "in memory"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@pytest.fixture(scope="module")
def cluster():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "memory_limit": "1GB",
    }
    # A paused worker would hang the test. One that outgrows the limit is still killed, which fails it.
    with (
        dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.memory.pause": False}),
        LocalCluster(**options) as cluster,
    ):
        yield cluster


def test_a_frame_larger_than_the_workers_memory_while_one_of_them_dies(cluster, tmp_path):
    """A column that the model does not take makes the frame large: 2.2 GB in memory, little on disk."""
    for number, start in enumerate(range(0, len(TABLE), 1000)):
        TABLE[start : start + 1000].assign(remarks="x" * 36_000).to_parquet(tmp_path / f"{number:02}.parquet")
    frame, killed = dd.read_parquet(tmp_path, split_row_groups=False), tmp_path / "killed"
    armed = tmp_path / "armed"

    def sabotage(part):
        if armed.exists() and part.a.min() > 0 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    with Client(cluster), pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "_SAMPLE_ROWS", 200)
        assert frame.memory_usage_per_partition(deep=True).sum().compute() > 2e9
        spread, local = (
            Explainer(MODEL, frame.map_partitions(sabotage, meta=frame._meta), "y"),
            Explainer(MODEL, TABLE, "y"),
        )
        armed.touch()
        assert_close(spread.interactions().values, local.interactions().values)
        assert killed.exists()
        found, expected = (ex.partial_dependence(["a", "zone"]) for ex in (spread, local))
        for name in expected:
            assert_close(found[name].values, expected[name].values)


def test_a_slow_black_box_runs_on_every_worker(cluster, tmp_path):
    def model(X):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(0.02)
        return X.a * X.k

    table = TABLE.loc[::100, FEATURES]
    with Client(cluster) as client:
        client.wait_for_workers(2)
        spread = Explainer(model, dd.from_pandas(table, npartitions=2))
        for path in tmp_path.iterdir():
            path.unlink()
        found = spread.interactions(max_rows=200)
        assert {int(path.name) for path in tmp_path.iterdir()} == set(client.run(os.getpid).values())
        assert_close(found.values, Explainer(model, table).interactions(max_rows=200).values)
        assert_equal_results(spread, Explainer(lambda X: X.a * X.k, table), max_rows=None)


def test_missing_text_reaches_an_imputer_as_in_fitting():
    X = pd.DataFrame({"town": pd.Series(["a", "b", "b", np.nan] * 50), "n": np.arange(200.0)})
    encode = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    steps = make_column_transformer((encode, ["town"]), remainder="passthrough")
    for final in (Ridge(), DecisionTreeRegressor(max_depth=3)):
        model = make_pipeline(steps, final).fit(X, X.n / 99 + 5 * (X.town != "a"))
        spread, local = Explainer(model, dd.from_pandas(X, npartitions=3)), Explainer(model, X)
        assert_close(spread.partial_dependence()["n"].values, local.partial_dependence()["n"].values)


def test_the_sample_is_spent_on_rows_that_have_weight(small_sample):
    table = TABLE.assign(w=1.0 * (np.arange(len(TABLE)) % 6000 == 7))
    spread = Explainer(MODEL, dd.from_pandas(table, npartitions=4), sample_weight="w")
    local = Explainer(MODEL, table, sample_weight="w")
    assert_close(spread.interactions().values, local.interactions().values)
    assert spread._context.partitions.positions.tolist() == list(range(7, 60_000, 6000))


def test_permutation_errors_include_the_sampling_of_donors(monkeypatch):
    monkeypatch.setattr(intake, "_SAMPLE_ROWS", 200)
    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=20_000)})
    frame, misses = dd.from_pandas(X, npartitions=2), []
    for seed in range(20):
        found = Explainer(lambda X: X.a, frame, rng=seed).importance(loss="mse", max_rows=None)
        misses.append((found.values - 2 * X.a.var(ddof=0)) / found.std_error)
    assert np.median(np.abs(misses)) < 1.5


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("pair", [("g", "h"), ("g", "a"), ("a", "b")])
def test_the_hull_is_that_of_every_row(pair):
    table = TABLE[["a", "b"]].assign(g="common", h=np.tile(["p", "q"], 30_000))
    table.loc[[10, 11, 50_000, 50_001], "g"] = "rare"
    options = {"hull": True, "max_rows": None, "percentiles": (0, 1), "grid_resolution": 6}
    spread, local = (
        Explainer(lambda X: X.a + (X.g == "rare"), X, rng=1).surfaces(pair, **options)
        for X in (dd.from_pandas(table, npartitions=3), table)
    )
    assert spread.info.exact
    np.testing.assert_allclose(spread[pair].means, local[pair].means, atol=1e-12)
    assert np.isnan(local[pair].means).any() == (pair != ("g", "h"))


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("max_rows", ["auto", 50])
def test_compared_models_explain_the_same_rows_of_a_large_frame(seed, max_rows):
    frame = dd.from_pandas(TABLE, npartitions=3)
    other = Explainer(lambda X: X.a * X.k, frame[["a", "k"]], rng=seed)
    found = compare({"trees": Explainer(MODEL, frame), "other": other}).shapley(max_rows=max_rows)
    rows = TABLE.iloc[found["trees"].rows]
    np.testing.assert_array_equal(found["trees"].rows, found["other"].rows)
    assert_close(found["trees"].predictions, MODEL.predict(rows[FEATURES]))
    assert_close(found["other"].predictions, rows.a * rows.k)
    assert not found.info.exact


def test_thin_levels_count_the_rows_of_every_partition():
    frame = pd.DataFrame({"g": ["rare"] * 19 + ["enough"] * 20 + ["usual"] * 961, "x": np.arange(1000.0)})
    shuffled = dd.from_pandas(frame.sample(frac=1, random_state=0), npartitions=4, sort=False)
    check = Explainer(lambda X: X.x, shuffled).diagnose("g")["g", "thin_levels"]
    assert check.detail.endswith("rows: rare.")
