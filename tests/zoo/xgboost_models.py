"""XGBoost's wrappers and native boosters."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from tests.zoo.cases import add, columns, default_link, make_case
from tests.zoo.data import early_stopping_set, make_data

XGBOOST = {"max_depth": 3, "n_jobs": 1, "random_state": 0}


def xgboost_case(task="regression", table="numpy", holes=None, *, link=None, readable=True, **parameters):
    import xgboost

    X, y = make_data(task, table, holes)
    classifies = task.endswith(("codes", "multilabel"))
    kind = (
        "XGB"
        + ("RF" if parameters.pop("forest", False) else "")
        + ("Classifier" if classifies else "Regressor")
    )
    model = getattr(xgboost, kind)(**XGBOOST | {"n_estimators": 8, "enable_categorical": True} | parameters)
    stops = "early_stopping_rounds" in parameters
    model.fit(X, y, eval_set=[early_stopping_set(X, y)] if stops else None, verbose=False)
    predict = model.predict_proba if classifies else model.predict
    margins = partial(model.predict, output_margin=True)
    return make_case(
        model, X, y, predict, margins, link or default_link(task), tolerance=1e-5, readable=readable
    )


def xgboost_native_case(task="regression", table="numpy", *, stops=False, **parameters):
    import xgboost

    X, y = make_data(task, table)
    data = partial(xgboost.DMatrix, enable_categorical=True, nthread=1)
    stopping = {"evals": [(data(*early_stopping_set(X, y)), "check")], "early_stopping_rounds": 2}
    model = xgboost.train(
        XGBOOST | parameters, data(X, y), 8, verbose_eval=False, **stopping if stops else {}
    )

    def margins(X):
        return model.predict(data(X), output_margin=True)

    def predict(X):
        if parameters.get("objective") == "multi:softmax":
            return softmax(columns(margins(X)), axis=1)
        return model.predict(data(X))

    return make_case(model, X, y, predict, margins, default_link(task), tolerance=1e-5)


def xgboost_quantiles_case():
    case = xgboost_case(
        objective="reg:quantileerror", quantile_alpha=[0.45, 0.5, 0.55], n_estimators=4, link="raw"
    )
    sorts = not np.array_equal(case.response(case.X), case.link(case.X))
    return case if sorts else replace(case, link=None)


def add_cases():
    def case(name, *data, **parameters):
        add(f"xgboost{name}", xgboost_case, *data, **parameters)

    def native(name, *data, **parameters):
        add(f"xgboost-native{name}", xgboost_native_case, *data, **parameters)

    case("")
    case("-missing", "regression", "pandas", np.nan)
    case("-sentinel", "regression", "numpy", -999.0, missing=-999.0)
    case("-categories", "regression", "category", np.nan, max_cat_to_onehot=1)
    case("-one-hot", "regression", "category", max_cat_to_onehot=10)
    case("-category-codes", feature_types=["q", "q", "c", "q", "q"])
    case("-polars", "regression", "enum", np.nan)
    case("-binary", "binary codes", "pandas")
    case("-multiclass", "multiclass codes", "category", n_estimators=4)
    case("-multilabel", "multilabel", n_estimators=4, link="raw")
    case("-outputs", "outputs", n_estimators=4)
    case("-vector-leaves", "outputs", multi_strategy="multi_output_tree")
    case("-vector-multiclass", "multiclass codes", multi_strategy="multi_output_tree")
    case("-early-stopping", n_estimators=12, learning_rate=0.8, early_stopping_rounds=2)
    case("-dart", booster="dart", rate_drop=0.4)
    case("-forest", forest=True)
    case("-pruned", tree_method="exact", gamma=8, enable_categorical=False)
    case("-poisson", "positive", objective="count:poisson", link="raw")
    case("-share", "share", objective="reg:logistic", link="raw")
    case("-hinge", "binary codes", objective="binary:hinge")
    case("-linear", booster="gblinear", max_depth=None, readable=False)
    add("xgboost-quantiles", xgboost_quantiles_case)
    native("", "regression", "category")
    native("-early-stopping", stops=True, learning_rate=0.8)
    native("-binary", "binary codes", objective="binary:logistic")
    native("-two-class-softmax", "binary codes", objective="multi:softprob", num_class=2)
    native("-multiclass", "multiclass codes", objective="multi:softmax", num_class=3)
