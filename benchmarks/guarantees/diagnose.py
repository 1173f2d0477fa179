"""How often `diagnose` flags a planted flaw, and how often it flags clean data."""

from functools import partial

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.guarantees.contrasts import QUIET, generators, weights
from interplay import Explainer


def independent(rng, n_rows=1000):
    return pd.DataFrame(
        {
            "a": rng.gamma(2, size=n_rows),
            "b": rng.standard_t(5, n_rows),
            "c": rng.lognormal(size=n_rows),
            "d": rng.uniform(1, 2, n_rows),
            "kind": pd.Categorical(rng.choice([*"pqr"], n_rows)),
        }
    )


def smooth(X):
    return np.sqrt(X.a) + X.b + 0.3 * X.c + X.d * (X.kind == "p")


def clean(n_rows, sigma, rng):
    return Explainer(smooth, independent(rng, n_rows), sample_weight=weights(rng, n_rows, sigma), **QUIET)


def clean_booster(rng):
    X = independent(rng, 2000)
    model = lightgbm.LGBMRegressor(n_estimators=50, n_jobs=1, verbose=-1)
    return Explainer(model.fit(X, rng.normal(smooth(X))), X, **QUIET)


def tied(tie, rng, sigma=0.0):
    """Six columns that `tie` makes of independent ones. The first is the one to check."""
    X = pd.DataFrame(tie(rng.gamma(4, size=(800, 6)), rng), columns=[*"abcdef"])
    return Explainer(lambda X: X.a.fillna(0), X, sample_weight=weights(rng, 800, sigma), **QUIET)


def shares(parts, rng):
    return (100 * parts / parts.sum(axis=1, keepdims=True)).round()


def gappy_shares(parts, rng):
    return np.where(rng.random(parts.shape) < 0.05, np.nan, shares(parts, rng))


def product(parts, rng):
    return np.column_stack([parts[:, :-1], parts[:, :-1].prod(axis=1)])


def two_clusters(parts, rng):
    return parts + 40 * np.outer(rng.random(len(parts)) < 0.3, np.arange(6) == 0)


def cliff(share, rng):
    X = independent(rng, 2000)
    edge = X.a.quantile(share)
    return Explainer(lambda X: smooth(X) + X.a + 15 * (X.a > edge), X, **QUIET)


CLEAN = {
    "Clean, 200 rows": partial(clean, 200, 0.0),
    "Clean, 2,000 rows": partial(clean, 2000, 0.0),
    "Clean, 2,000 rows, weights": partial(clean, 2000, 1.0),
    "Clean, a booster": clean_booster,
}
FLAWED = {
    "Six rounded shares of 100": (partial(tied, shares), "extrapolation"),
    "The same with 5% missing, and weights": (partial(tied, gappy_shares, sigma=1.0), "extrapolation"),
    "A column is the product of five": (partial(tied, product), "extrapolation"),
    "Two clusters far apart": (partial(tied, two_clusters), "extrapolation"),
    "A cliff in the top 0.2%": (partial(cliff, 0.998), "cliff"),
    "A cliff in the bottom 0.4%": (partial(cliff, 0.004), "cliff"),
}


def table(n_runs):
    yield "| Setting | Measured | Share of runs |\n|---|---|---|"
    for name, setting in CLEAN.items():
        flagged = [bool(setting(rng).diagnose().flags) for rng in generators(n_runs)]
        yield f"| {name} | Any flag | {np.mean(flagged):.0%} |"
    for name, (setting, kind) in FLAWED.items():
        flagged = [setting(rng).diagnose("a")["a", kind].flagged for rng in generators(n_runs)]
        yield f"| {name} | Found | {np.mean(flagged):.0%} |"
