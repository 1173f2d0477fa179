"""Small fitted models of every supported kind, each with reference predictions from its own library.

`CASES[name]()` fits the model on first use. Nothing here uses interplay.
Cases are shared: do not modify them.
"""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.special import expit, softmax
from sklearn import ensemble, linear_model, tree
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

N_ROWS = 160
ZONES = ["north", "east", "south", "west", "centre"]
FLOOR = np.finfo(float).eps


@dataclass(frozen=True)
class Case:
    """`response` and `link` map a table like `X` to (n, k); k is 1 for two classes, and means the second."""

    model: Any
    X: Any
    y: Any
    response: Callable[[Any], np.ndarray]
    link: Callable[[Any], np.ndarray] | None = None
    tolerance: float = 1e-9
    readable: bool = True


CASES: dict[str, Callable[[], Case]] = {}


def add(name, build, *arguments, **options):
    @cache
    def fitted():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # deprecations and convergence, while fitting only
            return build(*arguments, **options)

    assert name not in CASES
    CASES[name] = fitted


# Data


def make_data(task="regression", table="numpy", holes=None):
    """Features a, b, c, d and zone, of which a:b and c:zone interact and d does nothing.

    table: "numpy", "pandas" or "polars" hold zone as integer codes; "category", "enum" and "text" as labels.
    holes: the value that stands for missing in a and c. Labels then have missing values too.
    """
    rng = np.random.default_rng(7)
    a, d = rng.uniform(-1, 1, (2, N_ROWS))
    b = rng.uniform(-1, 1, N_ROWS).round(1)  # ties, and values that float32 rounds across a threshold
    c = rng.integers(-2, 4, N_ROWS).astype(float)
    zone = rng.integers(0, len(ZONES), N_ROWS)
    signal = a + 3 * a * b + np.isin(zone, [0, 3]) * (1 + c) + rng.normal(0, 0.1, N_ROWS)
    labels = np.array(ZONES, dtype=object)[zone]
    if holes is not None:
        gone = rng.random((3, N_ROWS)) < 0.15
        signal += 2 * gone[0] - gone[1] * b
        a[gone[0]], c[gone[1]], labels[gone[2]] = holes, holes, None
    return _table({"a": a, "b": b, "zone": zone, "c": c, "d": d}, labels, table), _outcome(task, signal, b)


def _table(columns, labels, kind):
    if kind == "numpy":
        return np.column_stack(list(columns.values()))
    if kind == "category":
        columns["zone"] = pd.Categorical(labels, categories=ZONES)
    elif kind == "text":
        columns["zone"] = labels
    elif kind == "enum":
        columns["zone"] = pl.Series(labels.tolist(), dtype=pl.Enum(ZONES))
    return pl.DataFrame(columns, nan_to_null=True) if kind in ("polars", "enum") else pd.DataFrame(columns)


def _outcome(task, signal, other):
    high = (signal > np.median(signal)).astype(int)
    third = np.digitize(signal, np.quantile(signal, [1 / 3, 2 / 3]))
    return {
        "regression": signal + 10,
        "positive": np.exp(signal / 3),
        "share": expit(signal),
        "outputs": np.column_stack([signal, signal * other]),
        "binary": np.array(["no", "yes"])[high],
        "binary codes": high,
        "multiclass": third + 1,  # so that a label is never its position
        "multiclass codes": third,
        "multilabel": np.column_stack([high, other > 0]),
    }[task]


def _early_stopping_set(X, y):
    """Half the outcomes are moved to other rows, so that the validation loss soon rises."""
    return X, np.concatenate([y[: N_ROWS // 2], y[N_ROWS // 2 :][::-1]])


# Reference predictions


def columns(values):
    values = np.asarray(values, dtype=float)
    return values.reshape(len(values), -1)


def kept_classes(probabilities):
    probabilities = columns(probabilities)
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def centred(margins):
    margins = columns(margins)
    if margins.shape[1] == 2:
        return margins[:, 1:] - margins[:, :1]
    return margins if margins.shape[1] == 1 else margins - margins.mean(axis=1, keepdims=True)


def logits(probabilities):
    return centred(np.log(np.maximum(probabilities, FLOOR)))


def _case(model, X, y, predict, margins, link, **options):
    """link: "classes", "raw" (the margins as they are), or None for a model with one scale."""
    if link == "classes":
        return Case(model, X, y, lambda X: kept_classes(predict(X)), lambda X: centred(margins(X)), **options)
    return Case(
        model, X, y, lambda X: columns(predict(X)), link and (lambda X: columns(margins(X))), **options
    )


def _default_link(task):
    return "classes" if task.startswith(("binary", "multiclass")) else None


# scikit-learn


def sklearn_case(model, task="regression", table="numpy", holes=None, *, log_link=False, readable=True):
    X, y = make_data(task, table, holes)
    model.fit(X, y)
    if not hasattr(model, "predict_proba"):
        link = "raw" if log_link else None
        return _case(model, X, y, model.predict, lambda X: np.log(model.predict(X)), link, readable=readable)

    def margins(X):
        if hasattr(model, "decision_function"):
            return model.decision_function(X) * (2 if getattr(model, "loss", "") == "exponential" else 1)
        return logits(model.predict_proba(X))

    return _case(model, X, y, model.predict_proba, margins, "classes", readable=readable)


def _add_sklearn():
    def case(name, kind, *data, log_link=False, readable=True, **parameters):
        model = kind(random_state=0, **parameters)
        add(f"sklearn-{name}", sklearn_case, model, *data, log_link=log_link, readable=readable)

    case("tree", tree.DecisionTreeRegressor, max_depth=5)
    case("tree-deep", tree.DecisionTreeRegressor, "regression", "pandas", np.nan)
    case("tree-no-split", tree.DecisionTreeRegressor, min_samples_split=1000)
    case("tree-multiclass", tree.DecisionTreeClassifier, "multiclass", max_depth=4)
    case("extra-tree-binary", tree.ExtraTreeClassifier, "binary", "pandas", max_depth=5)

    # Leaves of several rows keep probabilities off 0 and 1, near which log-odds magnify rounding.
    few = {"n_estimators": 8, "max_depth": 5, "min_samples_leaf": 3}
    forest, forest_classifier = ensemble.RandomForestRegressor, ensemble.RandomForestClassifier
    case("forest", forest, "regression", "pandas", **few)
    case("forest-polars", forest, "regression", "polars", np.nan, **few)
    case("forest-missing", forest, "regression", "numpy", np.nan, **few)
    case("forest-outputs", forest, "outputs", **few)
    case("forest-binary", forest_classifier, "binary", "pandas", **few)
    case("forest-multiclass", forest_classifier, "multiclass", **few)
    case("extra-trees", ensemble.ExtraTreesRegressor, "regression", "numpy", np.nan, bootstrap=True, **few)
    case("extra-trees-multiclass", ensemble.ExtraTreesClassifier, "multiclass", "pandas", **few)
    if "categorical_features" in inspect.signature(forest).parameters:
        native = {"categorical_features": [2]}
        case("tree-categories", tree.DecisionTreeRegressor, "regression", "text", max_depth=5, **native)
        case("forest-categories", forest, "regression", "category", np.nan, **few, **native)
        case("forest-category-codes", forest_classifier, "binary", **few, **native)
        case(
            "extra-trees-categories",
            ensemble.ExtraTreesRegressor,
            "regression",
            "enum",
            np.nan,
            **few,
            **native,
        )
        member = tree.DecisionTreeRegressor(max_depth=4, **native)
        case(
            "bagging-categories", ensemble.BaggingRegressor, estimator=member, n_estimators=4, readable=False
        )

    drawn = {"n_estimators": 6, "max_features": 4, "bootstrap_features": True}
    member = tree.DecisionTreeRegressor(max_depth=5)
    case("bagging", ensemble.BaggingRegressor, "regression", "pandas", np.nan, estimator=member, **drawn)
    member = tree.DecisionTreeClassifier(max_depth=4)
    case("bagging-multiclass", ensemble.BaggingClassifier, "multiclass", estimator=member, **drawn)

    boosting, boosting_classifier = ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier
    case("boosting", boosting, "regression", "pandas", n_estimators=10)
    case("boosting-zero-start", boosting, n_estimators=6, init="zero", loss="huber")
    case("boosting-linear-start", boosting, n_estimators=6, init=linear_model.Ridge(), readable=False)
    case("boosting-early-stopping", boosting, n_estimators=12, n_iter_no_change=1, tol=0.3, learning_rate=0.5)
    case("boosting-binary", boosting_classifier, "binary", n_estimators=10)
    case("boosting-exponential", boosting_classifier, "binary", n_estimators=10, loss="exponential")
    case("boosting-multiclass", boosting_classifier, "multiclass", "pandas", n_estimators=4)

    hist, hist_classifier = ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
    small = {"max_iter": 10, "max_leaf_nodes": 8, "min_samples_leaf": 5}
    case("histogram", hist, **small)
    case("histogram-missing", hist, "regression", "pandas", np.nan, **small)
    case("histogram-categories", hist, "regression", "category", np.nan, **small)
    case("histogram-polars", hist, "regression", "enum", np.nan, **small)
    case("histogram-category-codes", hist, categorical_features=[2], **small)
    case("histogram-poisson", hist, "positive", loss="poisson", log_link=True, **small)
    case("histogram-early-stopping", hist, early_stopping=True, n_iter_no_change=1, tol=0.1, **small)
    case("histogram-binary", hist_classifier, "binary", "category", **small)
    case("histogram-multiclass", hist_classifier, "multiclass", **small | {"max_iter": 4})


# Models that are only called


def function_case(table):
    def function(X):
        a, b, c = (
            X[:, place] if table == "numpy" else X[name] for place, name in [(0, "a"), (1, "b"), (3, "c")]
        )
        return a + 3 * a * b + c * c

    return Case(function, *make_data(table=table), lambda X: columns(function(X)), readable=False)


def labels_only_case():
    X, y = make_data("binary")
    model = SVC().fit(X, y)
    return Case(model, X, y, lambda X: columns(model.predict(X) == "yes"), readable=False)


def _add_black_boxes():
    for table in ("numpy", "pandas", "polars"):
        add(f"function-{table}", function_case, table)
    add("labels-only", labels_only_case)
    case = partial(sklearn_case, readable=False)
    add("linear", case, linear_model.Ridge(), "outputs", "pandas")
    add("logistic", case, linear_model.LogisticRegression(), "binary", "pandas")
    add("logistic-multiclass", case, linear_model.LogisticRegression(), "multiclass")
    add("poisson", case, linear_model.PoissonRegressor(), "positive", log_link=True)
    add("neighbours-multiclass", case, KNeighborsClassifier(15), "multiclass")
    one_hot = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    add("pipeline", case, make_pipeline(one_hot, linear_model.LogisticRegression()), "binary", "text")


# XGBoost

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
    model.fit(X, y, eval_set=[_early_stopping_set(X, y)] if stops else None, verbose=False)
    predict = model.predict_proba if classifies else model.predict
    margins = partial(model.predict, output_margin=True)
    return _case(
        model, X, y, predict, margins, link or _default_link(task), tolerance=1e-5, readable=readable
    )


def xgboost_native_case(task="regression", table="numpy", *, stops=False, **parameters):
    import xgboost

    X, y = make_data(task, table)
    data = partial(xgboost.DMatrix, enable_categorical=True, nthread=1)
    stopping = {"evals": [(data(*_early_stopping_set(X, y)), "check")], "early_stopping_rounds": 2}
    model = xgboost.train(
        XGBOOST | parameters, data(X, y), 8, verbose_eval=False, **stopping if stops else {}
    )

    def margins(X):
        return model.predict(data(X), output_margin=True)

    def predict(X):
        if parameters.get("objective") == "multi:softmax":
            return softmax(columns(margins(X)), axis=1)
        return model.predict(data(X))

    return _case(model, X, y, predict, margins, _default_link(task), tolerance=1e-5)


def xgboost_quantiles_case():
    case = xgboost_case(
        objective="reg:quantileerror", quantile_alpha=[0.45, 0.5, 0.55], n_estimators=4, link="raw"
    )
    sorts = not np.array_equal(case.response(case.X), case.link(case.X))
    return case if sorts else replace(case, link=None)


def _add_xgboost():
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


# LightGBM

LIGHTGBM = {"num_leaves": 7, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
LIGHTGBM |= {"n_jobs": 1, "random_state": 0, "verbose": -1}


def lightgbm_case(
    task="regression", table="numpy", holes=None, *, link=None, readable=True, fit=None, **parameters
):
    import lightgbm

    X, y = make_data(task, table, holes)
    link = link or _default_link(task)
    kind = lightgbm.LGBMClassifier if link == "classes" else lightgbm.LGBMRegressor
    model = kind(**LIGHTGBM | {"n_estimators": 8} | parameters)
    stops = "early_stopping_rounds" in parameters
    model.fit(X, y, eval_set=[_early_stopping_set(X, y)] if stops else None, **fit or {})
    factor = parameters.get("sigmoid", 1) / (model.n_estimators if model.boosting_type == "rf" else 1)

    def quietly(method, X, **options):
        with warnings.catch_warnings():  # some versions take their own made-up column names for real ones
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            return method(X, **options)

    def margins(X):
        return factor * quietly(model.predict, X, raw_score=True)

    predict = partial(quietly, model.predict_proba if link == "classes" else model.predict)
    return _case(model, X, y, predict, margins, link, readable=readable)


def lightgbm_polars_case():
    """LightGBM cannot take an Enum itself, so it is fitted on, and asked about, the same table in pandas."""
    case = lightgbm_case("regression", "category", np.nan)
    X, _ = make_data("regression", "enum", np.nan)
    return replace(case, X=X, response=lambda X: case.response(X.to_pandas()))


def lightgbm_native_case(task="regression", table="numpy", *, stops=False, **parameters):
    import lightgbm

    X, y = make_data(task, table)
    checks = [lightgbm.Dataset(*_early_stopping_set(X, y))] if stops else None
    model = lightgbm.train(
        LIGHTGBM | parameters, lightgbm.Dataset(X, y), 8, valid_sets=checks, keep_training_booster=stops
    )
    predict = partial(model.predict, num_threads=1)
    return _case(model, X, y, predict, partial(predict, raw_score=True), _default_link(task))


def _add_lightgbm():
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


# CatBoost

CATBOOST = {"iterations": 8, "depth": 3, "learning_rate": 0.4, "random_seed": 0}
CATBOOST |= {"thread_count": 1, "verbose": False, "allow_writing_files": False}


def catboost_case(
    task="regression", table="numpy", holes=None, *, link=None, readable=True, native=False, **parameters
):
    import catboost

    X, y = make_data(task, table, holes)
    link = link or _default_link(task)
    kind = catboost.CatBoostClassifier if link == "classes" else catboost.CatBoostRegressor
    model = catboost.CatBoost(CATBOOST | parameters) if native else kind(**CATBOOST | parameters)
    model.fit(X, y, eval_set=_early_stopping_set(X, y) if "early_stopping_rounds" in parameters else None)
    predict = partial(model.predict, thread_count=1)
    response = partial(predict, prediction_type="Probability") if link == "classes" else predict
    return _case(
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


def _add_catboost():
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


_add_sklearn()
_add_black_boxes()
for _library, _add in [("xgboost", _add_xgboost), ("lightgbm", _add_lightgbm), ("catboost", _add_catboost)]:
    if find_spec(_library):
        _add()
