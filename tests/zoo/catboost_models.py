"""CatBoost's models."""

from dataclasses import replace
from functools import partial

import numpy as np

from tests.zoo.cases import add, default_link, make_case
from tests.zoo.data import early_stopping_set, make_data

CATBOOST = {"iterations": 8, "depth": 3, "learning_rate": 0.4, "random_seed": 0}
CATBOOST |= {"thread_count": 1, "verbose": False, "allow_writing_files": False}


def catboost_case(
    task="regression", table="numpy", holes=None, *, link=None, readable=True, native=False, **parameters
):
    import catboost

    X, y = make_data(task, table, holes)
    link = link or default_link(task)
    kind = catboost.CatBoostClassifier if link == "classes" else catboost.CatBoostRegressor
    model = catboost.CatBoost(CATBOOST | parameters) if native else kind(**CATBOOST | parameters)
    model.fit(X, y, eval_set=early_stopping_set(X, y) if "early_stopping_rounds" in parameters else None)
    predict = partial(model.predict, thread_count=1)
    response = partial(predict, prediction_type="Probability") if link == "classes" else predict
    return make_case(
        model, X, y, response, partial(predict, prediction_type="RawFormulaVal"), link, readable=readable
    )


def catboost_scaled_case():
    case = catboost_case()
    case.model.set_scale_and_bias(0.5, [100])
    return case


def catboost_polars_case():
    case = catboost_case("regression", "category", cat_features=["zone"], one_hot_max_size=10)
    X, _ = make_data("regression", "enum")
    return replace(case, X=X, response=lambda X: case.response(X.to_pandas()))


def add_cases():
    def case(name, *data, **parameters):
        add(f"catboost{name}", catboost_case, *data, **parameters)

    one_hot = {"cat_features": ["zone"], "one_hot_max_size": 10}
    case("")
    case("-missing", "regression", "pandas", np.nan)
    case("-missing-largest", "regression", "numpy", np.nan, nan_mode="Max")
    case("-one-hot", "regression", "text", **one_hot)
    case("-category-codes", "regression", "pandas", **one_hot)
    case("-target-statistics", "regression", "category", cat_features=["zone"], readable=False)
    case("-depthwise", "regression", "category", grow_policy="Depthwise", **one_hot)
    case("-lossguide-multiclass", "multiclass", "numpy", np.nan, grow_policy="Lossguide", max_leaves=6)
    case("-binary", "binary", "pandas")
    case("-multiclass", "multiclass")
    case("-one-versus-all", "multiclass", loss_function="MultiClassOneVsAll")
    case("-outputs", "outputs", loss_function="MultiRMSE")
    case("-early-stopping", iterations=12, learning_rate=0.9, early_stopping_rounds=2)
    case("-poisson", "positive", loss_function="Poisson", link="raw")
    case("-uncertainty", loss_function="RMSEWithUncertainty", link="raw")
    case("-native-binary", "binary codes", native=True, loss_function="Logloss")
    add("catboost-scaled", catboost_scaled_case)
    add("catboost-polars", catboost_polars_case)
