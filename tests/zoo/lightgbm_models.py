"""LightGBM's wrappers and native boosters."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np

from tests.zoo.cases import add, default_link, make_case
from tests.zoo.data import early_stopping_set, make_data

LIGHTGBM = {"num_leaves": 7, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
LIGHTGBM |= {"n_jobs": 1, "random_state": 0, "verbose": -1}


def lightgbm_case(
    task="regression", table="numpy", holes=None, *, link=None, readable=True, fit=None, **parameters
):
    import lightgbm

    X, y = make_data(task, table, holes)
    link = link or default_link(task)
    kind = lightgbm.LGBMClassifier if link == "classes" else lightgbm.LGBMRegressor
    model = kind(**LIGHTGBM | {"n_estimators": 8} | parameters)
    stops = "early_stopping_rounds" in parameters
    model.fit(X, y, eval_set=[early_stopping_set(X, y)] if stops else None, **fit or {})
    factor = parameters.get("sigmoid", 1) / (model.n_estimators if model.boosting_type == "rf" else 1)

    def quietly(method, X, **options):
        with warnings.catch_warnings():  # some versions take their own made-up column names for real ones
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            return method(X, **options)

    def margins(X):
        return factor * quietly(model.predict, X, raw_score=True)

    predict = partial(quietly, model.predict_proba if link == "classes" else model.predict)
    return make_case(model, X, y, predict, margins, link, readable=readable)


def lightgbm_polars_case():
    """LightGBM cannot take an Enum itself, so it is fitted on, and asked about, the same table in pandas."""
    case = lightgbm_case("regression", "category", np.nan)
    X, _ = make_data("regression", "enum", np.nan)
    return replace(case, X=X, response=lambda X: case.response(X.to_pandas()))


def lightgbm_native_case(task="regression", table="numpy", *, stops=False, **parameters):
    import lightgbm

    X, y = make_data(task, table)
    checks = [lightgbm.Dataset(*early_stopping_set(X, y))] if stops else None
    model = lightgbm.train(
        LIGHTGBM | parameters, lightgbm.Dataset(X, y), 8, valid_sets=checks, keep_training_booster=stops
    )
    predict = partial(model.predict, num_threads=1)
    return make_case(model, X, y, predict, partial(predict, raw_score=True), default_link(task))


def add_cases():
    def case(name, *data, **parameters):
        add(f"lightgbm{name}", lightgbm_case, *data, **parameters)

    def native(name, *data, **parameters):
        add(f"lightgbm-native{name}", lightgbm_native_case, *data, **parameters)

    forest = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
    case("")
    case("-missing", "regression", "pandas", np.nan)
    case("-zero-as-missing", "regression", "numpy", np.nan, zero_as_missing=True)
    case("-categories", "regression", "category", np.nan)
    case("-category-codes", fit={"categorical_feature": [2]})
    case("-no-split", min_child_samples=1000)
    case("-binary", "binary", "pandas", sigmoid=0.7)
    case("-multiclass", "multiclass", "category", n_estimators=4)
    case("-one-versus-all", "multiclass", objective="multiclassova", sigmoid=1.5, n_estimators=4)
    case("-early-stopping", n_estimators=12, learning_rate=0.8, early_stopping_rounds=2)
    case("-dart", boosting_type="dart", drop_rate=0.5, skip_drop=0)
    case("-forest", **forest)
    case("-forest-binary", "binary", **forest)
    case("-poisson", "positive", objective="poisson", link="raw")
    case("-square-root", reg_sqrt=True, link="raw")
    case("-share", "share", objective="cross_entropy", link="raw")
    case("-softplus", "share", objective="cross_entropy_lambda", link="raw")
    case("-linear-leaves", linear_tree=True, readable=False)
    add("lightgbm-polars", lightgbm_polars_case)
    native("", "regression", "category")
    native("-early-stopping", stops=True, learning_rate=0.8, early_stopping_rounds=2)
    native("-binary", "binary codes", objective="binary")
    native("-multiclass", "multiclass codes", objective="multiclass", num_class=3)
