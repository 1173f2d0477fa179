"""scikit-learn's tree models."""

import inspect

import numpy as np
from sklearn import ensemble, linear_model, tree

from tests.zoo.cases import add, logits, make_case
from tests.zoo.data import make_data


def sklearn_case(model, task="regression", table="numpy", holes=None, *, log_link=False, readable=True):
    X, y = make_data(task, table, holes)
    model.fit(X, y)
    if not hasattr(model, "predict_proba"):
        link = "raw" if log_link else None
        return make_case(
            model, X, y, model.predict, lambda X: np.log(model.predict(X)), link, readable=readable
        )

    def margins(X):
        if hasattr(model, "decision_function"):
            return model.decision_function(X) * (2 if getattr(model, "loss", "") == "exponential" else 1)
        return logits(model.predict_proba(X))

    return make_case(model, X, y, model.predict_proba, margins, "classes", readable=readable)


def add_cases():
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
