"""How often `contrasts` says that curves differ, and how often its intervals hold the true size."""

from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from interplay import Explainer, compare

QUIET = {"n_jobs": 1, "progress": False}
MOST_ALARMS = 0.05
LEAST_COVERAGE = 0.93
DOSES = np.array([0.0, 1.0, 2.0, 4.0])


def rows(rng, n_rows):
    return pd.DataFrame(
        {
            "dose": rng.choice(DOSES, n_rows),
            "b": rng.normal(size=n_rows),
            "c": rng.exponential(size=n_rows),
            "d": rng.uniform(-1, 1, n_rows),
            "kind": rng.integers(3, size=n_rows),
        }
    )


def weights(rng, n_rows, sigma):
    return rng.lognormal(0, sigma, n_rows) if sigma else None


def tangled(X):
    return X.dose * X.b + np.cos(X.b) * X.c + X.d * (X.kind == 1) * X.c


def rare_risk(X):
    return expit(-6.8 + 0.6 * X.dose + 1.2 * X.b)


def rare_rows(X):
    return X.dose * (X.b > 2.05) * 10 + X.d


def three_outputs(X):
    return np.column_stack([tangled(X), X.b * X.d, X.c * X.dose])


def random_segments(model, n_rows, shares, rng, sigma=0.0):
    ex = Explainer(model, rows(rng, n_rows), sample_weight=weights(rng, n_rows, sigma), rng=rng, **QUIET)
    return ex.contrasts(by=rng.choice(len(shares), n_rows, p=np.divide(shares, sum(shares))))


def linear_on_link(model, rng):
    X = rows(rng, 1200)
    score = X.kind + X.b + 0.3 * X.dose - 3
    y = rng.poisson(np.exp(score)) if isinstance(model, PoissonRegressor) else np.digitize(score, [-2, -0.5])
    return Explainer(model.fit(X, y), X, **QUIET).contrasts(by="kind")


def steeper_segment(extra, n_rows, rng, sigma=0.0):
    def model(X):
        return tangled(X) + extra * X.dose * (X.kind == 2)

    ex = Explainer(model, rows(rng, n_rows), sample_weight=weights(rng, n_rows, sigma), rng=rng, **QUIET)
    return ex.contrasts(by="kind")


def booster(seed, kind=lightgbm.LGBMRegressor):
    return kind(n_estimators=60, subsample=0.6, subsample_freq=1, random_state=seed, n_jobs=1, verbose=-1)


def forest(seed):
    return ExtraTreesRegressor(25, min_samples_leaf=3, max_features=0.6, random_state=seed)


def two_fits(make, rng, noise=1.0, extra=0.0, is_binary=False):
    """Two seeds on the same 1,000 rows. The second is fitted with an `extra` slope."""
    X = rows(rng, 1400)
    train, seed = X[:1000], int(rng.integers(1 << 30))
    y = 0.5 * train.dose + np.sin(2 * train.b) + train.c * train.d + rng.normal(0, noise, 1000)
    responses = [y > 1 if is_binary else y, y > 1 if is_binary else y + extra * train.d]
    models = [make(seed + place).fit(train, response) for place, response in enumerate(responses)]
    return compare({str(i): Explainer(one, X[1000:], **QUIET) for i, one in enumerate(models)}).contrasts()


NO_DIFFERENCE = {
    "8 random segments of 800 rows": partial(random_segments, tangled, 800, [1] * 8),
    "2 random segments of 60 rows": partial(random_segments, tangled, 60, [1, 1]),
    "3 outputs, 4 segments": partial(random_segments, three_outputs, 600, [1, 2, 3, 4]),
    "A segment of 3%; 2% of rows react": partial(random_segments, rare_rows, 1500, [3, 97]),
    "Probabilities near 1%": partial(random_segments, rare_risk, 900, [1, 3, 6]),
    "Weights, 300 rows": partial(random_segments, tangled, 300, [1, 1, 1], sigma=1.5),
    "Weights, 8,000 rows": partial(random_segments, tangled, 8000, [1, 1], sigma=2.0),
    "Logistic regression of 3 classes": partial(linear_on_link, LogisticRegression(max_iter=500)),
    "Poisson regression": partial(linear_on_link, PoissonRegressor(alpha=0.01)),
    "Two seeds of a booster": partial(two_fits, booster),
    "Two seeds of a booster, mostly noise": partial(two_fits, booster, noise=4.0),
    "Two seeds of a classifier": partial(
        two_fits, partial(booster, kind=lightgbm.LGBMClassifier), is_binary=True
    ),
    "Two seeds of a forest": partial(two_fits, forest),
}
# With the feature that truly differs.
DIFFERENCE = {
    "A segment's slope is 0.5 higher, 900 rows": (partial(steeper_segment, 0.5, 900), "dose"),
    "A segment's slope is 0.2 higher, 3,000 rows": (partial(steeper_segment, 0.2, 3000), "dose"),
    "Slope 0.5 higher, weights, 3,000 rows": (partial(steeper_segment, 0.5, 3000, sigma=1.0), "dose"),
    "A booster with a slope 0.7 higher": (partial(two_fits, booster, extra=0.7), "d"),
    "A forest with a slope 0.7 higher": (partial(two_fits, forest, extra=0.7), "d"),
}
# The model, the number of rows, and the sigma of lognormal weights.
COVERAGE = {
    "100 rows": (tangled, 100, 0.0),
    "5,000 rows": (tangled, 5000, 0.0),
    "Weights, 400 rows": (tangled, 400, 1.5),
    "Weights, 6,000 rows": (tangled, 6000, 1.5),
    "Probabilities near 1%": (rare_risk, 600, 0.0),
    "Probabilities near 1%, weights": (rare_risk, 3000, 1.0),
    "2% of rows react": (rare_rows, 600, 0.0),
}


def shifted(rng, n_rows):
    """Rows of which every second has a higher b, and which those are."""
    X, side = rows(rng, n_rows), np.arange(n_rows) % 2
    return X.assign(b=X.b + 0.7 * side), side


def true_size(model):
    X, side = shifted(np.random.default_rng(0), 1_000_000)
    lines = np.array([model(X.assign(dose=dose)) for dose in DOSES])
    return np.std(lines[:, side == 1].mean(axis=1) - lines[:, side == 0].mean(axis=1))


def coverage(model, n_rows, sigma, n_runs):
    """Of one contrast on its own, which gains nothing from the allowance for several."""
    truth, covered = true_size(model), []
    for rng in generators(n_runs):
        X, side = shifted(rng, n_rows)
        ex = Explainer(model, X, sample_weight=weights(rng, n_rows, sigma), rng=rng, **QUIET)
        [row] = ex.contrasts("dose", by=side).rows
        covered.append(row.lower <= truth <= row.upper)
    return np.mean(covered)


def generators(n_runs):
    return np.random.default_rng(1).spawn(n_runs)


def alarms(setting, n_runs, feature=None):
    """The share of runs in which some row, of this feature if one is given, differs."""
    results = map(setting, generators(n_runs))
    return np.mean(
        [any(row.differs and feature in (None, row.feature) for row in one.rows) for one in results]
    )


def judged(share, is_met):
    return f"{share:.0%}" + ("" if is_met else " (**missed**)")


def table(n_runs):
    yield "| Setting | Measured | Share of runs |\n|---|---|---|"
    for name, setting in NO_DIFFERENCE.items():
        share = alarms(setting, n_runs)
        yield f"| {name} | Any false alarm | {judged(share, share <= MOST_ALARMS)} |"
    for name, (setting, feature) in DIFFERENCE.items():
        yield f"| {name} | Found | {alarms(setting, n_runs, feature):.0%} |"
    for name, setting in COVERAGE.items():
        share = coverage(*setting, 4 * n_runs)
        yield f"| {name} | Covered | {judged(share, share >= LEAST_COVERAGE)} |"
