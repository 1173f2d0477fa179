"""What the questions cost for refits, beside fitting the folds."""

import lightgbm
import xgboost
from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_validate

from benchmarks.harness import Row, benchmark, duration, ours, timed
from interplay import refits


@benchmark
def refitting(threads):
    boosters = {
        "LightGBM": lightgbm.LGBMRegressor(n_jobs=threads, verbose=-1),
        "XGBoost": xgboost.XGBRegressor(n_jobs=threads),
    }
    for name, booster in boosters.items():
        for n_rows, n_features in ((5000, 10), (50_000, 20)):
            yield measured(
                name, booster, *make_friedman1(n_rows, n_features, noise=1, random_state=0), threads
            )


def measured(name, booster, X, y, threads):
    def fit():
        return cross_validate(booster, X, y, scoring=lambda *_: 0, return_estimator=True, return_indices=True)

    def ask():
        found = refits(fitted, X, y, n_jobs=threads)
        return found.importance(), found.interactions(), found.partial_dependence()

    fitting, fitted = timed(fit)
    seconds = ours(ask)[0]
    return Row(
        f"5 refits of default {name}, {len(X):,} x {X.shape[1]}: importance, H and curves",
        duration(seconds),
        f"fitting them {duration(fitting)}",
        f"{seconds / fitting:.2f} of its time",
        "1",
        seconds <= fitting,
    )
