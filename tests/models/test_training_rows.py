"""A tree model's training rows are recognised, and fresh rows are never taken for them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.stats import qmc
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from interplay import Explainer

N_ROWS = 800


def lightgbm(kind="Regressor", **options):
    maker = getattr(pytest.importorskip("lightgbm"), f"LGBM{kind}")
    return maker(n_estimators=20, n_jobs=1, verbose=-1, **options)


def xgboost(kind="Regressor", **options):
    return getattr(pytest.importorskip("xgboost"), f"XGB{kind}")(n_estimators=20, n_jobs=1, **options)


def catboost(kind="Regressor"):
    maker = getattr(pytest.importorskip("catboost"), f"CatBoost{kind}")
    return maker(iterations=20, thread_count=1, verbose=0, allow_writing_files=False)


# Each model, and how many whole values its response has, if few.
MODELS = {
    "lightgbm": (lightgbm, None),
    "lightgbm subsampled": (lambda: lightgbm(subsample=0.8, subsample_freq=1), None),
    "lightgbm class weights": (lambda: lightgbm("Classifier", class_weight="balanced"), 2),
    "xgboost": (xgboost, None),
    "xgboost subsampled": (lambda: xgboost(subsample=0.8), None),
    "xgboost binary": (lambda: xgboost("Classifier", scale_pos_weight=3), 2),
    "xgboost multiclass": (lambda: xgboost("Classifier"), 3),
    "xgboost counts": (lambda: xgboost(objective="count:poisson"), 3),
    "catboost": (catboost, None),
    "catboost binary": (lambda: catboost("Classifier"), 2),
    "histogram boosting": (lambda: ensemble.HistGradientBoostingRegressor(max_iter=20), None),
    "early stopping": (
        lambda: ensemble.HistGradientBoostingClassifier(max_iter=20, early_stopping=True, random_state=0),
        2,
    ),
    "gradient boosting": (lambda: ensemble.GradientBoostingRegressor(n_estimators=20, random_state=0), None),
    "tree": (lambda: DecisionTreeRegressor(random_state=0), None),
    "extra trees": (lambda: ensemble.ExtraTreesRegressor(10, random_state=0), None),
    "forest": (lambda: ensemble.RandomForestRegressor(20, random_state=0), None),
}


def draw(rng, n_rows, n_values=None):
    X = rng.normal(size=(n_rows, 5))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows)
    return X, y if n_values is None else np.digitize(y, [0.5, 1.5][: n_values - 1])


def verdict(model, X, y=None, **options):
    return Explainer(model, X, y, engine="predict", **options)._context.is_training_data


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("name", MODELS)
def test_shuffled_training_rows_are_told_from_fresh_rows(name, weighted):
    rng, (make, n_values) = np.random.default_rng(0), MODELS[name]
    X, y = draw(rng, N_ROWS, n_values)
    weights = rng.lognormal(0, 0.3, N_ROWS) if weighted else None
    model, order = make().fit(X, y, sample_weight=weights), rng.permutation(N_ROWS)
    found = verdict(model, X[order], y[order], sample_weight=weights[order] if weighted else None)
    # Older forests store weights in place of counts, which leaves their bootstrap's noise unknown.
    is_unknown = name == "forest" and weighted and sklearn.__version__.startswith(("1.6.", "1.7.", "1.8."))
    assert found is (None if is_unknown else True)
    assert verdict(model, *draw(rng, N_ROWS, n_values), sample_weight=weights) is not True


def test_rows_are_recognised_behind_a_pipeline_and_without_y():
    rng = np.random.default_rng(0)
    X, y = draw(rng, 2 * N_ROWS)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(c=np.where(X[:, 2] > 0, "high", "low"))
    steps = make_column_transformer((OneHotEncoder(), ["c"]), remainder=StandardScaler())
    model = make_pipeline(steps, ensemble.HistGradientBoostingRegressor(max_iter=20))
    model.fit(frame[:N_ROWS], y[:N_ROWS])
    assert verdict(model, frame[:N_ROWS]) is True
    assert verdict(model, frame[N_ROWS:]) is False


@pytest.mark.parametrize("n_rows", [30, 300])
@pytest.mark.parametrize("rounded", [False, True], ids=["continuous", "few values"])
def test_fresh_samples_are_nearly_always_known_to_be_fresh(n_rows, rounded):
    rng = np.random.default_rng(0)
    coarsen = np.sign if rounded else np.asarray
    X, y = draw(rng, 300)
    model = ensemble.HistGradientBoostingRegressor(max_iter=5).fit(coarsen(X), y)
    verdicts = [verdict(model, coarsen(draw(rng, n_rows)[0])) for _ in range(30)]
    assert True not in verdicts
    assert verdicts.count(False) >= 27


def test_a_stratified_split_of_separable_classes_is_not_taken_for_training_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(12, size=3000)
    X = y[:, None] + rng.normal(0, 0.05, (3000, 2))
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = DecisionTreeClassifier().fit(X, y)
    assert verdict(model, X_test, y_test) is not True
    assert verdict(model, X_test) is not True


def test_later_weeks_of_a_calendar_are_not_taken_for_training_rows():
    rng, hours = np.random.default_rng(0), np.arange(5000)
    X = np.column_stack([hours % 24, hours // 24 % 7, rng.normal(size=5000)])
    y = 3 * np.sin(X[:, 0]) * (1 + X[:, 1] % 3) + X[:, 2] + rng.normal(size=5000)
    model = ensemble.HistGradientBoostingRegressor(max_iter=20).fit(X[:4000], y[:4000])
    assert verdict(model, X[:4000]) is True
    assert verdict(model, X[4000:]) is not True


def test_new_runs_of_a_design_are_not_taken_for_training_rows():
    factorial = np.tile(np.indices((4, 4, 4)).reshape(3, -1).T, (5, 1))
    sobol = qmc.Sobol(3, seed=0).random(2048)
    grids = [np.linspace(0, 1, n_rows)[:, None] for n_rows in (1000, 400)]
    for X, fresh in [(factorial, factorial), (sobol[:1024], sobol[1024:]), grids]:
        model = ensemble.HistGradientBoostingRegressor(max_iter=20).fit(X, np.sin(4 * X).sum(axis=1))
        assert verdict(model, fresh) is not True


def test_a_model_without_trees_cannot_tell():
    X, y = draw(np.random.default_rng(0), 100)
    assert verdict(LinearRegression().fit(X, y), X, y) is None
