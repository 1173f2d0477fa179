"""Shapley values."""

import copy

import numpy as np
import shap
import shapiq
import woodelf

from benchmarks import workloads
from benchmarks.harness import Row, benchmark, duration, ours, race, timed
from interplay import Explainer


def with_woodelf(model, rows, background):
    return woodelf.WoodelfExplainer(model, background).shap_values(rows, verbose=False)


def with_shap(model, rows, background):
    masker = shap.maskers.Independent(background, max_samples=len(background))
    return shap.TreeExplainer(model, masker, feature_perturbation="interventional").shap_values(
        rows, check_additivity=False
    )


def with_shapiq(model, rows, background):
    explainer = shapiq.TreeExplainer(model, mode="interventional", reference_dataset=background.to_numpy())
    return explainer.explain_X(rows.to_numpy())


def first_trees(model, share):
    """A model with this share of the trees, for peers that would take minutes on all."""
    if share == 1:
        return model
    if hasattr(model, "booster_"):
        return type(model.booster_)(
            model_str=model.booster_.model_to_string(round(share * model.n_estimators))
        )
    part = copy.copy(model)
    if hasattr(model, "get_booster"):
        part._Booster = model.get_booster()[: round(share * model.n_estimators)]
    else:
        part.estimators_ = model.estimators_[: round(share * model.n_estimators)]
    return part


def tree_race(work, threads, fitted, n_rows, n_background, shares):
    model, X, _ = fitted
    rows, background = X[-n_rows:], X[:n_background]
    seconds, found = ours(lambda: Explainer(model, background, n_jobs=threads).shapley(rows, max_rows=None))
    assert found.info.exact
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.predict(rows), atol=1e-4)
    peers = {}
    for peer, share in shares.items():
        spent, values = timed(lambda p=peer, s=share: p(first_trees(model, s), rows, background))
        peers[peer.__name__.removeprefix("with_") + "*" * (share < 1)] = spent / share
        if share == 1 and peer is with_woodelf:
            # woodelf is slightly off in a handful of rows, where sampling through predict agrees with us.
            assert np.mean(np.abs(found.values - values).max(axis=1) < 1e-3) > 0.999
    return race(f"{work}: Shapley values of {n_rows:,} rows against {n_background:,}", seconds, peers, 10)


@benchmark
def shapley_of_trees(threads):
    boosted = ("XGBoost 300 x depth 6", threads, workloads.boosted(threads))
    yield tree_race(*boosted, 50_000, 50_000, {with_woodelf: 1})
    yield tree_race(*boosted, 2000, 100, {with_woodelf: 1, with_shap: 1, with_shapiq: 1})
    deep = ("100 full-depth trees", threads, workloads.deep_forest(threads))
    yield tree_race(*deep, 1000, 100, {with_shap: 0.1})
    long = ("LightGBM 100 x 255 leaves", threads, workloads.long_paths(threads))
    yield tree_race(*long, 10_000, 1000, {with_woodelf: 1, with_shap: 0.01, with_shapiq: 1})


@benchmark
def shapley_of_a_network(threads):
    """Each of shap's samplers at two budgets, against our cheapest budget that is at least as accurate."""
    model, X, _ = workloads.network()
    rows, background = X[-20:], X[:100]

    def predict(table):
        return model.predict(type(X)(table, columns=X.columns))

    def sample(budget, seed=0):
        return Explainer(model, background, rng=seed).shapley(rows, tolerance=0, budget=budget).values

    def permutations(n):
        return shap.PermutationExplainer(predict, background.to_numpy(), seed=0)(
            rows.to_numpy(), max_evals=n, silent=True
        ).values

    def kernel(n):
        return shap.KernelExplainer(predict, background.to_numpy()).shap_values(
            rows.to_numpy(), nsamples=n, l1_reg=0, silent=True
        )

    def sampling(n):
        return shap.SamplingExplainer(predict, background.to_numpy()).shap_values(
            rows.to_numpy(), nsamples=50 * n, silent=True
        )

    truth = sample(2_000_000, seed=1)

    def trial(work):
        seconds, values = timed(work, patience=1)
        return seconds, np.sqrt(np.mean((values - truth) ** 2))

    mine = [trial(lambda b=budget: sample(b)) for budget in 4000 * 2 ** np.arange(1, 7)]
    permutations(41)  # compiles
    contests = []
    for peer in (permutations, kernel, sampling):
        for n in (500, 2000):
            spent, error = trial(lambda peer=peer, n=n: peer(n))
            seconds = min((seconds for seconds, own in mine if own <= error), default=np.inf)
            contests.append(
                (spent / seconds, seconds, f"shap's {peer.__name__} {duration(spent)}, RMSE {error:.4f}")
            )
    ratio, seconds, peer = min(contests)
    yield Row(
        "Neural network, 20 features: Shapley values of 20 rows against 100, at equal error",
        duration(seconds),
        peer,
        f"{ratio:.1f}x",
        "2x",
        ratio >= 2,
    )
