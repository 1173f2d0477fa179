"""Permutation importance and pairwise H."""

from itertools import combinations

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import permutation_importance

from benchmarks import workloads
from benchmarks.harness import Row, benchmark, ours, race, timed
from interplay import Explainer


def crossed_design(X, columns, points, background):
    """vivid's sample: every background row with some columns taken from every evaluation row."""
    table = np.tile(X[background], (len(points), 1))
    table[:, columns] = np.repeat(X[points][:, columns], len(background), axis=0)
    return table


def predicting_vivids_sample(model, X):
    """Seconds inside predict for the pairs' tables alone, from five pairs."""
    rows, pairs = np.arange(min(500, len(X))), list(combinations(range(X.shape[1]), 2))
    tables = [
        type(X)(crossed_design(X.to_numpy(), list(p), rows[:50], rows), columns=X.columns) for p in pairs[:5]
    ]
    return timed(lambda: [model.predict(table) for table in tables])[0] * len(pairs) / 5


@benchmark
def h_of_trees(threads):
    for work, (model, X, _) in {
        "XGBoost 300 x depth 6, 50,000 x 20: exact H of all pairs": workloads.boosted(threads),
        "Forest of 500, 350 x 9: exact H of all pairs": workloads.small_forest(threads),
    }.items():
        seconds, found = ours(lambda model=model, X=X: Explainer(model, X, n_jobs=threads).interactions())
        assert found.info.exact
        yield race(work, seconds, {"predicting vivid's sample*": predicting_vivids_sample(model, X)}, 50)


@benchmark
def h_of_a_black_box(threads):
    X, y = workloads.friedman(5000, 10)
    X = X.to_numpy()
    model, counts = HistGradientBoostingRegressor(max_iter=60, random_state=0).fit(X, y), []
    truth, upper = Explainer(model, X).interactions().values, np.triu_indices(10, 1)

    def counted(table):
        counts.append(len(table))
        return model.predict(table)

    def crossed(seed):
        background = np.random.default_rng(seed).choice(len(X), 500, replace=False)

        def term(*columns):
            means = (
                counted(crossed_design(X, list(columns), background[:50], background))
                .reshape(50, -1)
                .mean(axis=1)
            )
            return means - means.mean()

        single = [term(j) for j in range(10)]
        return [
            np.sqrt(np.mean((term(j, k) - single[j] - single[k]) ** 2)) for j, k in zip(*upper, strict=True)
        ]

    def error_and_cost(estimate, n_seeds=15):
        counts.clear()
        errors = np.array([estimate(seed) for seed in range(n_seeds)]) - truth[upper]
        return np.sqrt(np.mean(errors**2)), sum(counts) / n_seeds

    error, cost = error_and_cost(lambda seed: Explainer(counted, X, rng=seed).interactions().values[upper])
    peer_error, peer_cost = error_and_cost(crossed)
    yield Row(
        "Black box, 5,000 x 10: RMSE of H over all pairs and 15 seeds",
        f"{error:.4f} from {cost:,.0f} predictions",
        f"the 50 x 500 design: {peer_error:.4f} from {peer_cost:,.0f}",
        f"{error / peer_error:.2f} of the error from {cost / peer_cost:.3f} of the predictions",
        "lower from 0.2",
        error < peer_error and cost <= peer_cost / 5,
    )


@benchmark
def permutation(threads):
    for work, (model, X, y), target in [
        (
            "XGBoost 300 x depth 6, 50,000 x 20: permutation importance, 5 repeats",
            workloads.boosted(threads),
            10,
        ),
        ("Neural network, 5,000 x 20: the same", workloads.network(), 1),
    ]:
        seconds, found = ours(lambda m=model, X=X, y=y: Explainer(m, X, y, n_jobs=threads).importance())
        peer, theirs = timed(
            lambda m=model, X=X, y=y: permutation_importance(m, X, y, scoring="neg_root_mean_squared_error")
        )
        assert found.info.n_rows == len(X)
        np.testing.assert_allclose(found.values, theirs.importances_mean, atol=0.1)
        yield race(work, seconds, {"scikit-learn": peer}, target)


@benchmark
def out_of_bag(threads):
    model, X, y = workloads.deep_forest(threads)
    seconds, _ = ours(lambda: Explainer(model, X, y, n_jobs=threads).importance("oob"))
    fitting, _ = timed(lambda: clone(model).fit(X, y))
    yield race(
        "100 full-depth trees, 10,000 x 12: out-of-bag importance", seconds, {"fitting them": fitting}, 2
    )


@benchmark
def overall_h(threads):
    model, X, _ = workloads.boosted(threads)
    X, rows = X[:500], np.arange(500)
    seconds, found = ours(lambda: Explainer(model, X, n_jobs=threads).overall_interactions())

    def brute_force(j):
        table = type(X)(crossed_design(X.to_numpy(), [j], rows, rows), columns=X.columns)
        crossed = model.predict(table).reshape(500, 500).astype(float)
        return np.std(crossed.diagonal() - crossed.mean(axis=1) - crossed.mean(axis=0))

    peer, values = timed(lambda: [brute_force(j) for j in range(X.shape[1])])
    np.testing.assert_allclose(found.values, values, atol=1e-4)
    yield race(
        "XGBoost 300 x depth 6, 500 x 20: overall H of every feature", seconds, {"brute force": peer}, 50
    )
