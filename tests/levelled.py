"""A table whose column k holds four levels of any type, and models that take it in many ways."""

import json

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from catboost import CatBoostRegressor
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from tests.zoo import CATBOOST, LIGHTGBM, XGBOOST


def levelled(levels, ordered=False):
    """The second level adds 3. The column `count` has the range that the levels' codes have."""
    rng = np.random.default_rng(0)
    codes = rng.integers(len(levels), size=300)
    k = pd.Categorical.from_codes(codes, levels, ordered=ordered)
    X = pd.DataFrame(
        {"count": rng.integers(len(levels), size=300), "k": k, "a b": rng.normal(size=300).round(2)}
    )
    return X, X["a b"] + X["count"] + 3 * (codes == 1)


def true_curve(predict, X):
    def at(level):
        return X.assign(k=pd.Series([level] * len(X), dtype=X["k"].dtype))

    return {str(level): float(predict(at(level)).mean()) for level in X["k"].unique().tolist()}


def without_levels(X, y):
    """A booster as XGBoost saved it before version 3.1."""
    model = new_xgboost().fit(X, y)
    saved = json.loads(model.get_booster().save_raw("json"))
    saved["learner"]["gradient_booster"]["model"].pop("cats", None)
    return model, xgboost.Booster(model_file=bytearray(json.dumps(saved).encode()))


def new_lightgbm():
    return lightgbm.LGBMRegressor(n_estimators=8, **LIGHTGBM)


def new_xgboost():
    return xgboost.XGBRegressor(n_estimators=8, enable_categorical=True, **XGBOOST)


def new_catboost():
    return CatBoostRegressor(cat_features=["k"], **CATBOOST)


def one_hot(*before, columns=("k",), final=None):
    encode = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    columns = columns if callable(columns) else list(columns)
    return make_pipeline(
        make_column_transformer((encode, columns), remainder="passthrough"),
        Ridge() if final is None else final,
    )


class Opaque:
    """Hides a model from anything that looks into attributes."""

    def fit(self, X, y):
        self.parts = {"model": one_hot().fit(X, y)}
        return self

    def predict(self, X):
        return self.parts["model"].predict(X)


TELLING = {
    "lightgbm": new_lightgbm,
    "histogram": lambda: ensemble.HistGradientBoostingRegressor(max_iter=8),
    "wrapped lightgbm": lambda: TransformedTargetRegressor(new_lightgbm()),
    "voting": lambda: ensemble.VotingRegressor([("l", new_lightgbm()), ("r", one_hot())]),
    "stacking": lambda: ensemble.StackingRegressor([("r", one_hot())], cv=2),
    "tree pipeline": lambda: one_hot(final=ensemble.RandomForestRegressor(3, random_state=0)),
    "selector": lambda: one_hot(columns=make_column_selector(dtype_include=[object, "category"])),
}
SILENT = {
    "catboost": new_catboost,
    "opaque": Opaque,
    "function step": lambda: make_pipeline(FunctionTransformer(pd.DataFrame.copy), one_hot()),
}
TEXT_ONLY = {
    "xgboost": new_xgboost,
    "wrapped xgboost": lambda: TransformedTargetRegressor(new_xgboost()),
    "imputed": lambda: one_hot(SimpleImputer(strategy="most_frequent")),
}
