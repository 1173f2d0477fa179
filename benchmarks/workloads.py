"""The data and fitted models that the benchmarks share. All data is Friedman's benchmark function."""

from functools import cache

import lightgbm
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor

from interplay import datasets
from interplay.cli.commands.demo import friedman_forest


@cache
def friedman(n_rows, n_features):
    return datasets.friedman(n_rows, n_features, seed=0)


@cache
def boosted(threads):
    X, y = friedman(50_000, 20)
    return (
        xgboost.XGBRegressor(n_estimators=300, max_depth=6, learning_rate=0.1, n_jobs=threads).fit(X, y),
        X,
        y,
    )


@cache
def light_classifier(threads):
    X, y = friedman(20_000, 20)
    return lightgbm.LGBMClassifier(n_estimators=300, n_jobs=threads, verbose=-1).fit(X, y > 14), X, y > 14


@cache
def long_paths(threads):
    X, y = friedman(50_000, 20)
    return (
        lightgbm.LGBMRegressor(n_estimators=100, num_leaves=255, n_jobs=threads, verbose=-1).fit(X, y),
        X,
        y,
    )


@cache
def small_forest(threads):
    model, X, y = friedman_forest()
    return model.set_params(n_jobs=threads), X, y


@cache
def deep_forest(threads):
    X, y = friedman(10_000, 12)
    return RandomForestRegressor(100, n_jobs=threads, random_state=0).fit(X, y), X, y


@cache
def network():
    X, y = friedman(5000, 20)
    return (
        MLPRegressor(
            hidden_layer_sizes=(64, 64), learning_rate_init=0.01, early_stopping=True, random_state=0
        ).fit(X, y),
        X,
        y,
    )
