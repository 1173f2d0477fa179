"""Partial dependence, ICE, ALE and surfaces."""

import io
import time

import numpy as np
import pandas as pd
from sklearn.inspection import partial_dependence

from benchmarks import workloads
from benchmarks.harness import Row, benchmark, deadline, duration, ours, race, timed
from interplay import Explainer


def brute_force(model, X, curves, kind="average", n_features=2):
    """scikit-learn's seconds for all these curves, from a few features, whose values must agree."""
    total = 0.0
    for name in curves.features[:n_features]:
        curve = curves[name]
        seconds, theirs = timed(
            lambda c=curve: partial_dependence(
                model, X, [c.name], custom_values={c.name: c.grid}, method="brute", kind=kind
            ),
            patience=2,
        )
        np.testing.assert_allclose(
            theirs[kind][0], curve.values if kind == "average" else curve.individual, atol=1e-9
        )
        total += seconds
    return total * len(curves) / n_features


@benchmark
def dependence_of_boosted_trees(threads):
    from woodelf.pdp import woodelf_pdp

    model, X, _ = workloads.boosted(threads)
    seconds, _ = ours(lambda: Explainer(model, X, n_jobs=threads).partial_dependence())
    peer, (values, points) = timed(
        lambda: woodelf_pdp(model, X, k=50, centered=False, verbose=False), patience=10
    )
    same_grid = Explainer(model, X).partial_dependence("x1", grid=points["x1"])["x1"].values
    np.testing.assert_allclose(np.diff(same_grid), np.diff(values["x1"]), atol=1e-3)
    yield race("XGBoost 300 x depth 6, 50,000 x 20: all PD curves, 50 points", seconds, {"woodelf": peer}, 30)


@benchmark
def dependence_of_deep_trees(threads):
    model, X, _ = workloads.deep_forest(threads)
    seconds, curves = ours(lambda: Explainer(model, X, n_jobs=threads).partial_dependence())
    peers = {"scikit-learn*": brute_force(model, X, curves)}
    yield race("100 full-depth trees, 10,000 x 12: all PD curves", seconds, peers, 30)


@benchmark
def probabilities(threads):
    model, X, _ = workloads.light_classifier(threads)
    seconds, curves = ours(lambda: Explainer(model, X, n_jobs=threads).partial_dependence())
    assert curves.info.exact
    peers = {"scikit-learn*": brute_force(model, X, curves)}
    yield race("LightGBM 300 trees, 20,000 x 20: all PD curves of the probability", seconds, peers, 100)
    seconds, curves = ours(lambda: Explainer(model, X[:1000], n_jobs=threads).ice(n_curves=None))
    peers = {"scikit-learn*": brute_force(model, X[:1000], curves, "individual", 5)}
    yield race("The same model: all ICE curves of 1,000 rows", seconds, peers, 100)


@benchmark
def surfaces(threads):
    from woodelf.pdp import woodelf_pdp_joint

    model, X, _ = workloads.boosted(threads)
    seconds, _ = ours(lambda: Explainer(model, X, n_jobs=threads).surfaces())
    peer, _ = timed(lambda: woodelf_pdp_joint(model, X, k=20, verbose=False))
    yield race(
        "XGBoost 300 x depth 6, 50,000 x 20: all 190 surfaces, 20 x 20", seconds, {"woodelf": peer}, 20
    )


@benchmark
def ale(threads):
    import effector
    import PyALE
    from effector.axis_partitioning import Fixed

    def with_effector(model, X):
        found = effector.ALE(
            X.to_numpy(), lambda A: model.predict(pd.DataFrame(A, columns=X.columns)), nof_instances="all"
        )
        found.fit("all", binning_method=Fixed(nof_bins=40))

    def with_pyale(model, X):
        return [PyALE.ale(X, model, [name], "continuous", grid_size=40, plot=False) for name in X]

    for work, (model, X, _), target in [
        ("XGBoost 300 x depth 6, 50,000 x 20: all ALE curves, 40 bins", workloads.boosted(threads), 5),
        ("Neural network, 5,000 x 20: the same", workloads.network(), 1),
    ]:
        seconds, found = ours(lambda m=model, X=X: Explainer(m, X, n_jobs=threads).ale(n_bins=40))
        assert found.info.exact
        peers = {"effector": with_effector, "PyALE": with_pyale}
        yield race(
            work,
            seconds,
            {name: timed(lambda f=f, m=model, X=X: f(m, X))[0] for name, f in peers.items()},
            target,
        )


@benchmark
def overhead(threads):
    model, X, _ = workloads.network()
    inside = []

    def black_box(table):
        start = time.perf_counter()
        predictions = model.predict(table)
        inside.append(time.perf_counter() - start)
        return predictions

    def run():
        inside.clear()
        start = time.perf_counter()
        Explainer(black_box, X).partial_dependence(max_rows=None)
        return time.perf_counter() - start, sum(inside)

    seconds, predicting = min(run() for _ in range(3))
    extra = seconds / predicting - 1
    work = "Neural network, 5,000 x 20: all PD curves"
    yield Row(
        work,
        duration(seconds),
        f"inside predict {duration(predicting)}",
        f"+{extra:.0%}",
        "+15%",
        extra <= 0.15,
    )


@benchmark
def pairs_matrix(threads):
    from matplotlib import pyplot as plt

    model, X, y = workloads.small_forest(threads)

    def draw():
        Explainer(model, X, y, n_jobs=threads).pairs(X.columns[:5]).plot().savefig(io.BytesIO(), format="png")
        plt.close("all")

    yield deadline("Forest of 500, 350 x 9: pairs matrix of 5 features, computed and saved", ours(draw)[0], 2)
