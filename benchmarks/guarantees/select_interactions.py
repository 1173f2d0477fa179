"""The false discovery rate of `select_interactions`, with two planted pairs or none."""

from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.guarantees.discoveries import FDR, World, booster, rates, real_rows


def pairs(*names):
    return [frozenset(pair) for pair in names]


def gaussian(correlation, rng, n_rows=4000):
    """Ten features of which neighbours are correlated, their curves' sum, two pairs' effect, and those pairs."""
    distances = np.abs(np.subtract.outer(range(10), range(10)))
    X = pd.DataFrame(
        rng.multivariate_normal(np.zeros(10), correlation**distances, n_rows), columns=[*"abcdefghij"]
    )
    curves = X.a + np.sin(2 * X.b) + X.c**2 / 2 + X.d.abs() + X.e / 2
    return X, curves, 0.4 * X.a * X.f + 0.6 * (X.b > 0) * X.d, pairs("af", "bd")


def credit(rng):
    X = real_rows("credit_data", 4454, rng, complete=False)
    ranks = 3.4 * (X.select_dtypes("number").rank(pct=True).fillna(0.5) - 0.5)
    has_records = X.Records == "yes"
    curves = ranks.Income + ranks.Amount.abs() + 0.7 * ranks.Price + has_records - np.sin(2 * ranks.Age)
    joint = 0.5 * ranks.Seniority * ranks.Amount + 0.8 * has_records * ranks.Income
    return X, curves, joint, pairs(("Seniority", "Amount"), ("Records", "Income"))


def numeric(score, rng):
    return {"y": rng.normal(score), "model": booster(n_estimators=80)}


def binary(score, rng):
    return {"y": rng.binomial(1, expit(score)), "model": booster(lightgbm.LGBMClassifier, n_estimators=80)}


def setting(features, response, planted):
    def draw(rng):
        X, curves, joint, truth = features(rng)
        score = np.asarray(curves - curves.mean() + planted * joint)
        return World(X, truth=truth if planted else [], held_out_share=0.35, **response(score, rng))

    return draw


FEATURES = {
    "Independent": partial(gaussian, 0.0),
    "Correlation 0.8": partial(gaussian, 0.8),
    "Credit": credit,
}
# The method was developed on these.
SETTINGS = {
    f"{name}, {response.__name__}, {'two pairs' if planted else 'additive'}": setting(
        features, response, planted
    )
    for name, features in FEATURES.items()
    for response in (numeric, binary)
    for planted in (False, True)
}


def counts(rng):
    """Overdispersed counts, whose exposure depends on a pair that does not interact in the rate."""
    X = gaussian(0.5, rng, 3000)[0].iloc[:, :6]
    offset = np.asarray(0.4 * np.tanh(X.e * X.f)) + rng.normal(0, 0.3, 3000)
    rate = np.exp(0.4 * X.a - 0.3 * X.b.abs() + 0.3 * np.sin(X.e) + 0.5 * np.tanh(X.a) * (X.d > 0))
    y = rng.poisson(rate * np.exp(offset) * rng.gamma(3, 1 / 3, 3000))
    return World(X, y, pairs("ad"), booster(objective="poisson", n_estimators=40), offset=offset)


def three_classes(rng):
    X = gaussian(0.5, rng, 3000)[0].iloc[:, :6]
    scores = np.column_stack([X.a + X.b, X.c.abs() - X.b, 0.7 * X.a * X.e + np.sin(2 * X.d)])
    y = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    return World(X, y, pairs("ae"), booster(lightgbm.LGBMClassifier, n_estimators=30, num_leaves=12))


def survey(rng):
    """Uneven weights, and noise that grows with a pair that does not interact in the mean."""
    X = np.exp(gaussian(0.6, rng, 2000)[0].iloc[:, :6] / 2)
    mean = np.log(X.a) + (X.b > 1.2) + np.sqrt(X.c) + 2 * np.minimum(X.a, X.f)
    y = rng.normal(mean, np.sqrt(X.c * X.d))
    return World(X, y, pairs("af"), booster(n_estimators=40), weights=rng.lognormal(0, 0.7, 2000))


def diamonds(rng):
    """Near-copies and categories."""
    X = real_rows("diamonds", 3000, rng)
    mean = 3 * np.log(X.carat) + (X.x > 6) + X.color.cat.codes / 4 + X.clarity.cat.codes / 5
    return World(X, rng.normal(mean, 0.5), [], booster(n_estimators=40))


# These were written later, and played no part in that.
LATER = {
    "Overdispersed counts with an offset, one pair": counts,
    "Three classes, one pair": three_classes,
    "Uneven weights and uneven noise, one pair": survey,
    "Diamonds, additive with a step": diamonds,
}


def select(ex, held_out):
    return pairs(*ex.select_interactions(**held_out, fdr=FDR).selected)


def table(n_runs):
    return rates(SETTINGS, LATER, select, n_runs)
