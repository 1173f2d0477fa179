"""Models that are only called."""

from functools import partial

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from tests.zoo.cases import Case, add, columns, logits, make_case
from tests.zoo.data import make_data
from tests.zoo.sklearn_trees import sklearn_case


def function_case(table):
    def function(X):
        a, b, c = (
            X[:, place] if table == "numpy" else X[name] for place, name in [(0, "a"), (1, "b"), (3, "c")]
        )
        return a + 3 * a * b + c * c

    return Case(function, *make_data(table=table), lambda X: columns(function(X)), readable=False)


def labels_only_case(model):
    X, y = make_data("binary")
    model.fit(X, y)
    return Case(model, X, y, lambda X: columns(model.predict(X) == "yes"), readable=False)


def probabilities_case(model, task):
    X, y = make_data(task)
    predict = model.fit(X, y).predict_proba
    return make_case(model, X, y, predict, lambda X: logits(predict(X)), "classes", readable=False)


def add_cases():
    for table in ("numpy", "pandas", "polars"):
        add(f"function-{table}", function_case, table)
    add("labels-only", labels_only_case, SVC())
    members = [("linear", linear_model.LogisticRegression()), ("bayes", GaussianNB())]
    add("voting-hard", labels_only_case, ensemble.VotingClassifier(members))
    add("calibrated", probabilities_case, CalibratedClassifierCV(GaussianNB(), cv=2), "binary")
    add("stacking", probabilities_case, ensemble.StackingClassifier(members, cv=2), "binary")
    add("one-versus-rest", probabilities_case, OneVsRestClassifier(GaussianNB()), "multiclass")
    logged = TransformedTargetRegressor(linear_model.Ridge(), func=np.log, inverse_func=np.exp)
    add("transformed-target", sklearn_case, logged, "positive", readable=False)
    case = partial(sklearn_case, readable=False)
    add("linear", case, linear_model.Ridge(), "outputs", "pandas")
    add("logistic", case, linear_model.LogisticRegression(), "binary", "pandas")
    add("logistic-multiclass", case, linear_model.LogisticRegression(), "multiclass")
    add("poisson", case, linear_model.PoissonRegressor(), "positive", log_link=True)
    add("neighbours-multiclass", case, KNeighborsClassifier(15), "multiclass")
    one_hot = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    add("pipeline", case, make_pipeline(one_hot, linear_model.LogisticRegression()), "binary", "text")
