"""Pipelines and wrappers around tree models."""

from importlib.util import find_spec

import numpy as np
import sklearn
from sklearn import ensemble, preprocessing
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.zoo.cases import add, make_case
from tests.zoo.catboost_models import CATBOOST
from tests.zoo.data import make_data
from tests.zoo.lightgbm_models import LIGHTGBM
from tests.zoo.sklearn_trees import sklearn_case
from tests.zoo.xgboost_models import XGBOOST

FOREST = {"n_estimators": 4, "max_depth": 5, "min_samples_leaf": 3, "random_state": 0}
BOOSTING = {"max_iter": 4, "max_leaf_nodes": 8, "min_samples_leaf": 5}


def one_hot_forest_case():
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    steps = make_column_transformer(
        (OneHotEncoder(drop="first"), ["zone"]), (numbers, make_column_selector(dtype_include="number"))
    )
    model = make_pipeline(steps, ensemble.RandomForestRegressor(**FOREST))
    return sklearn_case(model, "regression", "text", np.nan)


def target_encoder_case():
    steps = make_column_transformer((preprocessing.TargetEncoder(), [2]), remainder="passthrough")
    model = make_pipeline(steps, ensemble.HistGradientBoostingClassifier(**BOOSTING | {"max_iter": 2}))
    return sklearn_case(model, "multiclass")


def mixing_case():
    model = make_pipeline(PCA(3), ensemble.GradientBoostingClassifier(n_estimators=4, random_state=0))
    return sklearn_case(model, "binary", readable=False)


def wrapped_case():
    X, y = make_data("binary")
    pipeline = make_pipeline(StandardScaler(), ensemble.HistGradientBoostingClassifier(**BOOSTING))
    search = GridSearchCV(pipeline, {"standardscaler__with_mean": [True, False]}, cv=2).fit(X, y)
    model = FixedThresholdClassifier(FrozenEstimator(search), threshold=0.3).fit(X, y)
    return make_case(model, X, y, model.predict_proba, model.decision_function, "classes")


def sparse_xgboost_case():
    """Zeros in c are absent from the matrix, and so missing to XGBoost."""
    from xgboost import XGBClassifier

    # scikit-learn 1.6 cannot stack the columns of a Polars frame into a sparse matrix.
    X, y = make_data("binary codes", "category" if sklearn.__version__.startswith("1.6.") else "enum")
    steps = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough", sparse_threshold=1)
    model = make_pipeline(steps, XGBClassifier(n_estimators=8, **XGBOOST)).fit(X, y)

    def margins(X):
        return model.predict(X, output_margin=True)

    return make_case(model, X, y, model.predict_proba, margins, "classes", tolerance=1e-5)


def _category_passes():
    steps = make_column_transformer((StandardScaler(), ["b", "a"]), ("drop", ["d"]), remainder="passthrough")
    return steps.set_output(transform="pandas")


def lightgbm_categories_case():
    from lightgbm import LGBMRegressor

    model = make_pipeline(_category_passes(), LGBMRegressor(n_estimators=8, objective="poisson", **LIGHTGBM))
    return sklearn_case(model, "positive", "category", np.nan, log_link=True)


def catboost_categories_case():
    from catboost import CatBoostRegressor

    X, y = make_data("regression", "text")
    steps = _category_passes()
    final = CatBoostRegressor(cat_features=["remainder__zone"], one_hot_max_size=10, **CATBOOST)
    model = make_pipeline(steps, final).fit(X, y)
    return make_case(model, X, y, lambda X: final.predict(steps.transform(X), thread_count=1), None, None)


def add_cases():
    add("pipeline-one-hot-forest", one_hot_forest_case)
    add("pipeline-target-encoder", target_encoder_case)
    add("pipeline-mixing", mixing_case)
    add("pipeline-wrapped", wrapped_case)
    for library, build in [
        ("xgboost", sparse_xgboost_case),
        ("lightgbm", lightgbm_categories_case),
        ("catboost", catboost_categories_case),
    ]:
        if find_spec(library):
            add(f"pipeline-{library}", build)
