"""Models that predict something other than a mean or a class, and models of further libraries."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import GradientBoostingRegressor, IsolationForest
from sklearn.mixture import GaussianMixture

from tests.zoo.cases import Case, add, columns, make_case
from tests.zoo.data import N_ROWS, make_data

QUERIES = np.arange(N_ROWS) // 8


def survival_data():
    X, time = make_data("positive", "pandas")
    return X, time, np.arange(N_ROWS) % 4 > 0


def called(model, X, y, predict, link=None):
    return Case(
        model, X, y, lambda X: columns(predict(X)), link and (lambda X: columns(link(X))), readable=False
    )


def quantile_case():
    X, y = make_data()
    model = GradientBoostingRegressor(loss="quantile", alpha=0.8, n_estimators=8).fit(X, y)
    return Case(model, X, y, lambda X: columns(model.predict(X)))


def ranker_case():
    X, y = make_data("multiclass codes", "pandas")
    model = import_module("lightgbm").LGBMRanker(n_estimators=8, min_child_samples=5, verbose=-1, n_jobs=1)
    model.fit(X, y, group=np.bincount(QUERIES))
    return Case(model, X, y, lambda X: columns(model.predict(X)))


def anomaly_case():
    X, _ = make_data()
    model = IsolationForest(n_estimators=4, random_state=0).fit(X)
    return called(model, X, None, model.decision_function)


def kmeans_case():
    X, _ = make_data()
    model = KMeans(3, random_state=0).fit(X)
    return called(model, X, None, lambda X: model.predict(X)[:, None] == np.arange(3))


def mixture_case():
    X, _ = make_data()
    model = GaussianMixture(3, random_state=0, reg_covar=1.0).fit(X)

    def centred_logits(X):
        logs = np.log(np.maximum(model.predict_proba(X), np.finfo(float).eps))
        return logs - logs.mean(axis=1, keepdims=True)

    return called(model, X, None, model.predict_proba, centred_logits)


def sksurv_case(module, name, **options):
    X, time, happened = survival_data()
    y = import_module("sksurv.util").Surv.from_arrays(happened, time)
    model = getattr(import_module(f"sksurv.{module}"), name)(**options).fit(X, y)
    return called(model, X, y, model.predict)


def lifelines_case(name, method):
    X, time, happened = survival_data()
    y = pd.DataFrame({"time": time, "event": happened})
    model = getattr(import_module("lifelines"), name)().fit(X.join(y), "time", "event")
    predict = getattr(model, method)
    return called(model, X, y, predict, lambda X: np.log(predict(X)))


def glum_case():
    X, y = make_data("positive", "pandas")
    model = import_module("glum").GeneralizedLinearRegressor(family="poisson", alpha=0.01).fit(X, y)
    return called(model, X, y, model.predict, model.linear_predictor)


def ebm_case(task):
    X, y = make_data(task, "pandas")
    glassbox = import_module("interpret.glassbox")
    options = {"outer_bags": 1, "max_rounds": 20, "learning_rate": 0.1, "interactions": 1, "n_jobs": 1}
    if task == "positive":
        model = glassbox.ExplainableBoostingRegressor(objective="poisson_deviance", **options).fit(X, y)
        return called(model, X, y, model.predict, lambda X: np.log(model.predict(X)))
    model = glassbox.ExplainableBoostingClassifier(**options).fit(X, y)
    return make_case(model, X, y, model.predict_proba, model.decision_function, "classes", readable=False)


def add_cases():
    add("sklearn-boosting-quantile", quantile_case)
    add("anomaly", anomaly_case)
    add("clusters", kmeans_case)
    add("clusters-soft", mixture_case)
    if find_spec("lightgbm"):
        add("lightgbm-ranker", ranker_case)
    if find_spec("sksurv"):
        add("sksurv-cox", sksurv_case, "linear_model", "CoxPHSurvivalAnalysis")
        add("sksurv-times", sksurv_case, "linear_model", "IPCRidge")
        add("sksurv-boosting", sksurv_case, "ensemble", "GradientBoostingSurvivalAnalysis", n_estimators=5)
    if find_spec("lifelines"):
        add("lifelines-cox", lifelines_case, "CoxPHFitter", "predict_partial_hazard")
        add("lifelines-aft", lifelines_case, "WeibullAFTFitter", "predict_median")
    if find_spec("glum"):
        add("glum-poisson", glum_case)
    if find_spec("interpret"):
        add("ebm-binary", ebm_case, "binary")
        add("ebm-poisson", ebm_case, "positive")
