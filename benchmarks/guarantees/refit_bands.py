"""How often the intervals of refits hold the mean over fresh training sets, and how wide they are.

That mean is taken from the other runs of the same setting, each of which draws its own rows.
"""

import lightgbm
import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from interplay import refits

POINTS = np.array([-1.0, 0.0, 1.0])
BOOSTER = lightgbm.LGBMRegressor(n_estimators=30, num_leaves=8, learning_rate=0.2, n_jobs=1, verbose=-1)
CLASSIFIER = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=4, n_jobs=1, verbose=-1)
QUADRATIC = make_pipeline(PolynomialFeatures(), Ridge())


def signal(X):
    return X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 0] * X[:, 2]


def numbers(rng, X):
    return signal(X) + rng.normal(size=len(X))


def classes(rng, X):
    return signal(X) + rng.logistic(size=len(X)) > 1


def noise(rng, X):
    return rng.normal(size=len(X))


# The model, the response, the correlation of the features, and the folds.
SETTINGS = {
    "Linear regression": (LinearRegression(), numbers, 0.0, 5),
    "Logistic regression, correlation 0.7": (LogisticRegression(), classes, 0.7, 5),
    "Booster": (BOOSTER, numbers, 0.0, 5),
    "Booster on pure noise": (BOOSTER, noise, 0.0, 5),
    "One tree, 10 random splits": (
        DecisionTreeRegressor(max_depth=5),
        numbers,
        0.5,
        ShuffleSplit(test_size=0.3),
    ),
    "Linear regression, 3 folds twice": (
        LinearRegression(),
        noise,
        0.0,
        RepeatedKFold(n_splits=3, n_repeats=2),
    ),
    "Quadratic regression, 10 folds \N{DAGGER}": (QUADRATIC, numbers, 0.3, 10),
    "Boosted classifier, 3 folds \N{DAGGER}": (CLASSIFIER, classes, 0.3, 3),
    "Ridge regression, forward in time \N{DAGGER}": (Ridge(50), numbers, 0.5, TimeSeriesSplit(4)),
}
STATISTICS = ("Permutation", "Drop", "Partial dependence", "ALE", "H")


def intervals(model, respond, correlation, cv, seed):
    """For each statistic, its values, lower ends and upper ends."""
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - correlation) * rng.normal(size=(400, 4)) + np.sqrt(correlation) * rng.normal(
        size=(400, 1)
    )
    if hasattr(cv, "random_state"):
        cv.random_state = seed
    found = refits(model, X, respond(rng, X), cv=cv, n_jobs=1, rng=seed)
    parts = ("values", "lower", "upper")

    def at_points(curves):
        return [
            np.ravel([np.interp(POINTS, c.grid, getattr(c, part)) for c in curves.values()]) for part in parts
        ]

    pairs = found.interactions(max_rows=None)
    return (
        *([getattr(one, part) for part in parts] for one in map(found.importance, ("permutation", "drop"))),
        at_points(found.partial_dependence(grid=dict.fromkeys(range(4), POINTS))),
        at_points(found.ale(n_bins=8)),
        [getattr(pairs, part)[np.triu_indices(4, 1)] for part in parts],
    )


def cell(runs):
    values, lower, upper = np.swapaxes(runs, 0, 1)
    varies = values.std(axis=0) > 1e-9
    if not varies.any():
        return "always 0"
    truth = (values.sum(axis=0) - values) / (len(values) - 1)
    covered = ((lower <= truth) & (truth <= upper))[:, varies].mean()
    widths = (upper - lower).mean(axis=0)[varies] / (2 * 1.96 * values.std(axis=0)[varies])
    return f"{covered:.0%} ({np.median(widths):.1f})"


def table(n_runs):
    yield f"| Setting | {' | '.join(STATISTICS)} |"
    yield "|---" * (1 + len(STATISTICS)) + "|"
    for name, setting in SETTINGS.items():
        runs = [intervals(*setting, seed) for seed in range(n_runs)]
        yield f"| {name} | {' | '.join(cell(np.array(one)) for one in zip(*runs, strict=True))} |"
