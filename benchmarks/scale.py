"""Many rows, many features, deep forests, threads and interruption."""

import _thread
import threading
import time
import tracemalloc

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestRegressor

from benchmarks import workloads
from benchmarks.harness import Row, benchmark, deadline, duration, ours, timed
from interplay import Explainer


def forest_on(n_rows, n_trees=2):
    X, y = workloads.friedman(n_rows, 12)
    return RandomForestRegressor(n_trees, n_jobs=2, random_state=0).fit(X, y).set_params(n_jobs=1), X, y


@benchmark
def ten_million_rows(threads):
    model, X, _ = workloads.boosted(threads)
    table = np.random.default_rng(0).random((10_000_000, 20))

    def work(n_jobs, table=table):
        ex = Explainer(model, table, n_jobs=n_jobs)
        assert ex.partial_dependence().info.exact
        assert ex.interactions().info.exact

    work(1, X)
    one, two = (timed(lambda n=n_jobs: work(n))[0] for n_jobs in (1, 2))
    yield deadline("XGBoost 300 x depth 6, 10,000,000 x 20: exact PD and H, two threads", two, 30)
    yield Row(
        "The same: two threads against one",
        duration(two),
        f"one thread {duration(one)}",
        f"{one / two:.2f}x",
        "1.7x",
        one / two >= 1.7,
    )
    tracemalloc.start()
    work(2)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    yield Row("The same: peak memory beyond the data", f"{peak:.0f} MB", "", "", "under 500 MB", peak < 500)

    slowest = 0.0
    deep, deep_X, _ = workloads.deep_forest(threads)
    for ask in (Explainer(model, table).interactions, lambda: Explainer(deep, deep_X).shapley(max_rows=None)):
        start = time.perf_counter()
        threading.Timer(1.5, _thread.interrupt_main).start()
        try:
            ask()
        except KeyboardInterrupt:
            slowest = max(slowest, time.perf_counter() - start - 1.5)
    yield deadline("Stopping after Ctrl-C: that H, and a deep forest's Shapley values", slowest, 2)


@benchmark
def a_thousand_features(threads):
    X, y = workloads.friedman(50_000, 1000)
    model = xgboost.XGBRegressor(n_estimators=300, max_depth=6, learning_rate=0.1, n_jobs=2).fit(X, y)
    seconds, found = ours(lambda: Explainer(model, X, n_jobs=2).interactions())
    assert found.info.exact
    yield deadline("XGBoost 300 x depth 6, 50,000 x 1,000: exact H of all pairs, two threads", seconds, 5)


@benchmark
def deep_forests(threads):
    for small in (10_000, 50_000):
        forests = [forest_on(n_rows) for n_rows in (small, 10 * small)]
        before, after = (
            ours(lambda f=f: Explainer(*f, n_jobs=threads).partial_dependence())[0] for f in forests
        )
        work = f"2 full-depth trees, fitted and explained on {10 * small:,} rows: exact PD"
        yield Row(
            work,
            duration(after),
            f"{small:,} rows {duration(before)}",
            f"{after / before:.0f} times as long",
            "35",
            after <= 35 * before,
        )
