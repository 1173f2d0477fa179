"""The tests on held-out rows. Their error rates are in `guarantees`."""

import tracemalloc

import lightgbm

from benchmarks import workloads
from benchmarks.harness import Row, benchmark, deadline, ours
from interplay import Explainer


@benchmark
def selection(threads):
    X, y = workloads.friedman(10_000, 30)
    model = lightgbm.LGBMRegressor(n_jobs=threads, verbose=-1).fit(X[:5000], y[:5000])

    def features():
        return Explainer(model, X[:5000], n_jobs=threads).select(X[5000:], y[5000:])

    def pairs():
        return Explainer(model, X[:5000], n_jobs=threads).select_interactions(X[5000:6500], y[5000:6500])

    seconds, found = ours(features)
    assert {"x1", "x2", "x3", "x4", "x5"} <= set(found.selected)
    yield deadline("LightGBM, 5,000 x 30 held out: select", seconds, 5)
    tracemalloc.start()
    features()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    yield Row("The same: peak memory", f"{peak:.0f} MB", "", "", "under 500 MB", peak < 500)
    seconds, found = ours(pairs)
    assert ("x1", "x2") in found.selected
    yield deadline("The same, 1,500 rows: select_interactions", seconds, 1)
