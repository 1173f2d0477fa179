"""Losses and scorers give what their definitions, and scikit-learn, give for the same shuffles."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import xgboost
from sklearn import metrics
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.svm import SVC, LinearSVC

from interplay import Explainer
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
N = 240
X = pd.DataFrame(RNG.normal(size=(N, 2)), columns=["a", "b"])
SIGNAL = (X.a + 0.5 * X.b + RNG.normal(size=N)).to_numpy()
RARE = (SIGNAL > 1.3).astype(int)
WEIGHTS = RNG.integers(1, 4, N)


def assert_rises(ex, loss_of_table, **options):
    """The importance is the mean rise of this loss under the Explainer's own shuffles."""
    rng = ex._context.rng("permutation")
    shuffles = [ex._context.rows.draw(N, rng) for _ in range(2)]
    expected = [
        np.mean([loss_of_table(twins.shuffled(X, [name], donors)) for donors in shuffles], 0) for name in X
    ]
    found = ex.importance(n_repeats=2, out_of_bag=False, **options)
    assert_close(found.values, np.array(expected) - loss_of_table(X), 1e-6)
    assert np.abs(found.values).max() > 1e-3


def catboost_with_threshold(y):
    model = catboost.CatBoostClassifier(20, depth=2, verbose=0, thread_count=1, allow_writing_files=False)
    model.fit(X, y).set_probability_threshold(0.2)
    return model


BOOSTER = {"n_estimators": 10, "n_jobs": 1}
CLASSIFIERS = {
    "tuned threshold": lambda y: TunedThresholdClassifierCV(LogisticRegression(), cv=2).fit(X, y),
    "fixed threshold": lambda y: FixedThresholdClassifier(RandomForestClassifier(9), threshold=0.2).fit(X, y),
    "threshold on scores": lambda y: FixedThresholdClassifier(LinearSVC(), threshold=-0.5).fit(X, y),
    "catboost threshold": catboost_with_threshold,
    "linear svm": lambda y: LinearSVC().fit(X, y),
    "kernel svm": lambda y: SVC().fit(X, y),
    "ridge": lambda y: RidgeClassifier().fit(X, y),
    "lightgbm": lambda y: lightgbm.LGBMClassifier(n_estimators=30, reg_lambda=1, n_jobs=1, verbose=-1).fit(
        X, y
    ),
}


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "f1", "roc_auc", "average_precision"])
@pytest.mark.parametrize("labels", [(0, 1), (1, 2)])
@pytest.mark.parametrize("fit", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_a_scorer_sees_the_model_itself(fit, labels, scoring):
    y = np.array(labels)[RARE]
    model, scorer = fit(y), metrics.get_scorer(scoring)
    ex = Explainer(model, X, y, sample_weight=WEIGHTS)
    assert_rises(ex, lambda table: -scorer(model, table, y, sample_weight=WEIGHTS), loss=scoring)


def test_predictions_that_differ_only_by_rounding_are_ties():
    model = lightgbm.LGBMClassifier(**BOOSTER, verbose=-1).fit(X, RARE)
    assert np.diff(np.unique(model.predict_proba(X)[:, 1])).min() < 1e-15

    def loss(table):
        return -metrics.roc_auc_score(RARE, model.predict_proba(table)[:, 1].round(13))

    assert_rises(Explainer(model, X, RARE), loss, loss="roc_auc")


@pytest.mark.parametrize("name", ["linear svm", "kernel svm"])
def test_auc_without_probabilities_uses_the_scores(name):
    model = CLASSIFIERS[name](RARE)
    assert_rises(
        Explainer(model, X, RARE),
        lambda table: -metrics.roc_auc_score(RARE, model.decision_function(table)),
        loss="auc",
    )


@pytest.mark.parametrize(
    "loss", [metrics.log_loss, metrics.get_scorer("neg_log_loss"), "neg_log_loss", "log loss"]
)
def test_metrics_get_probabilities_in_the_order_of_the_sorted_labels(loss):
    y = np.where(SIGNAL > 0, "yes", "no")
    glm = sm.GLM.from_formula("y ~ a + b", X.assign(y=y), family=sm.families.Binomial()).fit()  # of "no"
    assert_rises(Explainer(glm, X, y), lambda table: metrics.log_loss(y, 1 - glm.predict(table)), loss=loss)
    y = np.array(["low", "mid", "high"])[np.digitize(SIGNAL, [-1, 1])]
    model = LogisticRegression().fit(X, y)
    backwards = Explainer(lambda X: model.predict_proba(X)[:, ::-1], X, y, classes=model.classes_[::-1])
    assert_rises(backwards, lambda table: metrics.log_loss(y, model.predict_proba(table)), loss=loss)


def test_a_function_of_estimator_x_and_y_is_a_scorer():
    model = IsolationForest(n_estimators=5, random_state=0).fit(X)
    y = np.where(X.a.abs() > 1.5, -1, 1)

    def score(estimator, table, y):
        return np.mean(estimator.score_samples(table) * y)

    assert_rises(Explainer(model, X, y), lambda table: -score(model, table, y), loss=score)
    assert_rises(Explainer(model, X, y), lambda table: -np.mean(model.predict(table) == y), loss="accuracy")


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(RARE, name="y"),
        pl.Series(RARE),
        np.rec.fromarrays([RARE > 0, SIGNAL], names="a,b"),
        pd.DataFrame({"p": RARE, "q": "text"}),
    ],
)
def test_a_users_loss_gets_y_untouched(y):
    seen = set()

    def loss(y_true, y_pred):
        seen.add((type(y_true), str(getattr(y_true, "dtype", "")), len(y_true) == len(y_pred)))
        return np.mean((y_pred - X.a.to_numpy()) ** 2)

    assert Explainer(lambda X: X.a, X, y).importance(loss=loss)["a"] > 1
    assert seen == {(type(y), str(getattr(y, "dtype", "")), True)}


def slow_concordance(earliest, latest, risk, weights):
    outlives = (latest[:, None] < earliest) | ((latest[:, None] == earliest) & (latest > earliest))
    agrees = (np.sign(risk[:, None] - risk) + 1) / 2
    return np.average(agrees, weights=outlives * np.outer(weights, weights))


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("direction", [1, -1], ids=["cox", "aft"])
def test_concordance_counts_every_comparable_pair(weights, direction):
    earliest = np.ceil(3 * np.exp(-SIGNAL / 2))  # with ties
    latest = earliest + RNG.choice([0, 0, 2, np.inf], N)
    data = xgboost.DMatrix(
        X,
        np.where(latest == earliest, earliest, -earliest),
        label_lower_bound=earliest,
        label_upper_bound=latest,
    )
    model = xgboost.train(
        {"objective": "survival:cox" if direction > 0 else "survival:aft", "max_depth": 2}, data, 3
    )

    def loss(table):
        risk = direction * model.inplace_predict(table).round(5)
        return -slow_concordance(earliest, latest, risk, np.ones(N) if weights is None else weights)

    assert_rises(Explainer(model, X, np.c_[earliest, latest], sample_weight=weights), loss)


def test_concordance_is_scikit_survivals():
    survival = pytest.importorskip("sksurv.linear_model")
    y = np.rec.fromarrays([RNG.random(N) < 0.7, np.ceil(3 * np.exp(-SIGNAL / 2))], names="event,time")
    for model in (survival.CoxPHSurvivalAnalysis().fit(X, y), survival.IPCRidge().fit(X, y)):
        for loss in (None, metrics.check_scoring(model)):
            assert_rises(Explainer(model, X, y), lambda table, model=model: -model.score(table, y), loss=loss)


def test_pinball_loss_is_scikit_learns():
    def quantiles(table):
        return np.column_stack([table.a - 1, table.a + table.b + 1])

    def loss(table):
        return [
            metrics.mean_pinball_loss(SIGNAL, found, alpha=level, sample_weight=WEIGHTS)
            for found, level in zip(quantiles(table).T, (0.2, 0.9), strict=True)
        ]

    assert_rises(Explainer(quantiles, X, SIGNAL, sample_weight=WEIGHTS, quantiles=[0.2, 0.9]), loss)


def test_ndcg_is_scikit_learns_and_samples_keep_queries_whole():
    grades, queries = np.digitize(SIGNAL, [1, 2]), RNG.permutation(N) % 30

    def scores(table):
        return (table.a + table.b).round().to_numpy()  # with ties

    def loss(table):
        return -np.mean(
            [metrics.ndcg_score([grades[queries == q]], [scores(table)[queries == q]]) for q in range(30)]
        )

    ex = Explainer(
        scores, X.assign(q=[f"query {q}" for q in queries]), grades, task="ranking", query_groups="q"
    )
    assert ex.features == ("a", "b")
    assert_rises(ex, loss)
    whole, sampled = (ex.importance(n_repeats=150, max_rows=size) for size in (None, 40))
    assert (np.abs(sampled.values - whole.values) < 3 * np.hypot(sampled.std_error, whole.std_error)).all()
