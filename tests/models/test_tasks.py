"""Each model states its task, and nothing that depends on the task is guessed."""

import warnings
from functools import partial

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xgboost
from scipy.special import expit, softmax
from sklearn import ensemble, linear_model
from sklearn.cluster import Birch, KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from interplay import Explainer, compare
from interplay.context.query import resolve
from interplay.methods.losses.fit import Fit
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
N = 400
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["a", "b", "noise"])
AMOUNT = (2 * X.a + X.b + RNG.normal(size=N)).rename("amount")
FLAG = (AMOUNT > 0).astype(int)
COUNT = RNG.poisson(np.exp(0.6 * X.a + 0.3 * X.b))
TIME, HAPPENED = RNG.exponential(np.exp(-AMOUNT / 2)), RNG.random(N) < 0.7
SIGNED, UPPER = np.where(HAPPENED, TIME, -TIME), np.where(HAPPENED, TIME, np.inf)
GRADE, QUERIES = np.digitize(AMOUNT, [-1, 1, 2]), np.arange(N) // 10

XGB = partial(xgboost.XGBRegressor, n_estimators=15, max_depth=2, n_jobs=1)
LGB = partial(lightgbm.LGBMRegressor, n_estimators=15, num_leaves=4, verbose=-1, n_jobs=1)
CAT = {"iterations": 30, "depth": 2, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def cat(loss, y, **options):
    return catboost.CatBoost({"loss_function": loss, "learning_rate": 0.2, **CAT}).fit(X, y, **options)


def xgboost_aft():
    data = xgboost.DMatrix(X, label_lower_bound=TIME, label_upper_bound=UPPER)
    return xgboost.train({"objective": "survival:aft", "max_depth": 2, "nthread": 1}, data, 15)


def sksurv(module, name, **options):
    model = getattr(pytest.importorskip(f"sksurv.{module}"), name)(**options)
    return model.fit(X, np.rec.fromarrays([HAPPENED, TIME], names="event,time"))


def lifelines(name, **options):
    table = X.assign(time=TIME, event=HAPPENED, **{column: np.arange(N) % 2 for column in options.values()})
    return getattr(pytest.importorskip("lifelines"), name)(**options).fit(table, "time", "event")


def poisson_objective(y, scores):
    return np.exp(scores) - y, np.exp(scores)


def logistic_objective(y, scores):
    return expit(scores) - y, expit(scores) * expit(-scores)


def softmax_objective(y, scores):
    p = softmax(scores, axis=1)
    return p - np.eye(scores.shape[1])[y.astype(int)], 2 * p * (1 - p)


def pinball_objective(y, scores):
    return (scores > y) - 0.8, np.ones(len(y))


def classifier(objective, y):
    return lightgbm.LGBMClassifier(**LGB.keywords, objective=objective).fit(X, y)


SURVIVAL = ("survival", "rise in 1 - concordance")
QUANTILES = ("quantiles", "rise in pinball loss")
RANKING = ("ranking", "rise in 1 - NDCG")
COUNTS = ("count", "rise in Poisson deviance")
# The model, y, its task and default loss, and the label of its first target.
MODELS = {
    "xgboost cox": (lambda: XGB(objective="survival:cox").fit(X, SIGNED), SIGNED, *SURVIVAL, "hazard ratio"),
    "cox behind PCA": (
        lambda: make_pipeline(PCA(), XGB(objective="survival:cox")).fit(X, SIGNED),
        SIGNED,
        *SURVIVAL,
        "hazard ratio",
    ),
    "bagged cox": (
        lambda: ensemble.BaggingRegressor(XGB(objective="survival:cox"), 2, bootstrap=False).fit(X, SIGNED),
        SIGNED,
        *SURVIVAL,
        "hazard ratio",
    ),
    "xgboost aft": (xgboost_aft, np.c_[TIME, UPPER], *SURVIVAL, "survival time"),
    "catboost cox": (lambda: cat("Cox", SIGNED), SIGNED, *SURVIVAL, "log hazard ratio"),
    "catboost aft": (
        lambda: cat("SurvivalAft", np.c_[TIME, np.where(HAPPENED, TIME, -1)]),
        SIGNED,
        *SURVIVAL,
        "log survival time",
    ),
    "phreg": (lambda: sm.PHReg(TIME, X, status=HAPPENED).fit(), SIGNED, *SURVIVAL, "hazard ratio"),
    "phreg formula": (
        lambda: sm.PHReg.from_formula("t ~ a + b + noise", X.assign(t=TIME), status=HAPPENED).fit(),
        SIGNED,
        *SURVIVAL,
        "hazard ratio",
    ),
    "sksurv cox": (
        lambda: sksurv("linear_model", "CoxPHSurvivalAnalysis"),
        SIGNED,
        *SURVIVAL,
        "log hazard ratio",
    ),
    "sksurv forest": (
        lambda: sksurv("ensemble", "RandomSurvivalForest", n_estimators=4, max_depth=3, max_features=3),
        SIGNED,
        *SURVIVAL,
        "risk score",
    ),
    "sksurv times": (
        lambda: sksurv("svm", "FastSurvivalSVM", rank_ratio=0.5),
        SIGNED,
        *SURVIVAL,
        "survival time",
    ),
    "lifelines cox": (lambda: lifelines("CoxPHFitter", strata="site"), SIGNED, *SURVIVAL, "hazard ratio"),
    "lifelines aft": (lambda: lifelines("LogNormalAFTFitter"), SIGNED, *SURVIVAL, "median survival time"),
    "xgboost quantiles": (
        lambda: XGB(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]).fit(X, AMOUNT),
        AMOUNT,
        *QUANTILES,
        "predicted 0.1 quantile of amount",
    ),
    "lightgbm quantile": (
        lambda: LGB(objective="quantile", alpha=0.8).fit(X, AMOUNT).booster_,
        AMOUNT,
        *QUANTILES,
        "predicted 0.8 quantile of amount",
    ),
    "catboost quantiles": (
        lambda: cat("MultiQuantile:alpha=0.25,0.75", AMOUNT),
        AMOUNT,
        *QUANTILES,
        "predicted 0.25 quantile of amount",
    ),
    "histogram quantile": (
        lambda: ensemble.HistGradientBoostingRegressor(loss="quantile", quantile=0.3, max_iter=15).fit(
            X, AMOUNT
        ),
        AMOUNT,
        *QUANTILES,
        "predicted 0.3 quantile of amount",
    ),
    "linear quantile": (
        lambda: linear_model.QuantileRegressor(quantile=0.7, alpha=0).fit(X, AMOUNT),
        AMOUNT,
        *QUANTILES,
        "predicted 0.7 quantile of amount",
    ),
    "quantreg": (
        lambda: sm.QuantReg(AMOUNT, X).fit(q=0.4),
        AMOUNT,
        *QUANTILES,
        "predicted 0.4 quantile of amount",
    ),
    "quantile of two outputs": (
        lambda: MultiOutputRegressor(LGB(objective="quantile", alpha=0.8)).fit(X, np.c_[AMOUNT, -AMOUNT]),
        np.c_[AMOUNT, -AMOUNT],
        *QUANTILES,
        "predicted 0.8 quantile of y0",
    ),
    "xgboost ranker": (
        lambda: xgboost.XGBRanker(**XGB.keywords).fit(X, GRADE, qid=QUERIES),
        GRADE,
        *RANKING,
        "ranking score",
    ),
    "lightgbm ranker": (
        lambda: lightgbm.LGBMRanker(**LGB.keywords).fit(X, GRADE, group=np.bincount(QUERIES)),
        GRADE,
        *RANKING,
        "ranking score",
    ),
    "catboost ranker": (lambda: cat("YetiRank", GRADE, group_id=QUERIES), GRADE, *RANKING, "ranking score"),
    "xgboost poisson": (lambda: XGB(objective="count:poisson").fit(X, COUNT), COUNT, *COUNTS, "prediction"),
    "raw catboost poisson": (lambda: cat("Poisson", COUNT), COUNT, *COUNTS, "prediction"),
    "poisson glm": (lambda: sm.GLM(COUNT, X, sm.families.Poisson()).fit(), COUNT, *COUNTS, "prediction"),
    "custom poisson": (
        lambda: XGB(objective=poisson_objective).fit(X, COUNT),
        COUNT,
        "regression",
        "rise in RMSE",
        "prediction",
    ),
}


@pytest.mark.parametrize("build, y, task, loss, label", MODELS.values(), ids=MODELS)
def test_the_task_fixes_the_label_and_the_loss_and_the_real_features_lead(build, y, task, loss, label):
    ex = Explainer(build(), X, y, query_groups=QUERIES if task == "ranking" else None)
    found = ex.importance()
    assert (ex.task, found.label, found.info.labels[0]) == (task, loss, label)
    values = found.by_target.values
    assert (values[0] > values[1]).all() and (values[1] > np.abs(values[2])).all()


@pytest.mark.parametrize(
    "name, measure",
    [
        ("xgboost cox", "Concordance"),
        ("xgboost quantiles", "Pinball loss"),
        ("lightgbm ranker", "NDCG"),
        ("raw catboost poisson", "Poisson deviance"),
    ],
)
def test_the_report_gives_the_tasks_measures_of_fit(name, measure, tmp_path):
    build, y, task, *_ = MODELS[name]
    table = X + 0.1  # no fit is claimed from the very rows of training
    ex = Explainer(build(), table, y, query_groups=QUERIES if task == "ranking" else None)
    page = ex.report(tmp_path / "report.html", max_features=1).read_text()
    assert measure in page and "RMSE" not in page


def test_every_form_of_a_survival_outcome_gives_the_same():
    model = MODELS["xgboost cox"][0]()
    forms = [
        np.rec.fromarrays([HAPPENED, TIME], names="status,days"),
        np.c_[TIME, HAPPENED],
        pd.DataFrame({"died": HAPPENED, "days": TIME}),
        np.c_[TIME, UPPER],
    ]
    expected = Explainer(model, X, SIGNED).importance().values
    for y in forms:
        assert_close(Explainer(model, X, y).importance().values, expected)
    assert_close(Explainer(model, X.assign(t=TIME, e=HAPPENED), ["t", "e"]).importance().values, expected)
    for y in (HAPPENED, np.c_[TIME, HAPPENED + 1], np.c_[HAPPENED + 1, TIME + 3]):
        with pytest.raises(ValueError, match="structured array"):
            Explainer(model, X, y).importance()


def test_what_does_not_estimate_y_is_not_compared_with_it():
    ex = Explainer(MODELS["xgboost cox"][0](), X, SIGNED)
    for ask in (ex.calibration, partial(ex.importance, loss="rmse"), partial(ex.select, X, SIGNED)):
        with pytest.raises(ValueError, match="task is 'survival'"):
            ask()
    with pytest.raises(ValueError, match="query_groups"):
        Explainer(MODELS["lightgbm ranker"][0](), X, GRADE).importance()


def test_quantiles_are_named_by_their_levels_and_calibrated_by_their_coverage():
    model = MODELS["xgboost quantiles"][0]()
    ex = Explainer(model, X, AMOUNT)
    assert ex.targets == (0.1, 0.9)
    assert_close(ex.importance(target=0.9).values, ex.importance().sel(0.9).values)
    part = ex.calibration("noise", n_bins=1)["noise"]
    assert_close(part.observed[0], (AMOUNT.to_numpy()[:, None] <= model.predict(X)).mean(axis=0), 0.02)
    assert_close(part.predicted[0], [0.1, 0.9])


def test_models_of_different_quantiles_are_compared_under_a_label_that_fits_both():
    models = {level: LGB(objective="quantile", alpha=level).fit(X, AMOUNT) for level in (0.1, 0.9)}
    curves = compare({level: Explainer(model, X) for level, model in models.items()}).partial_dependence("a")
    assert curves.info.labels == ("prediction",)
    assert (curves[0.1]["a"].values < curves[0.9]["a"].values).all()


@pytest.mark.parametrize(
    "model", [KMeans(2, random_state=0), Birch(n_clusters=3), make_pipeline(StandardScaler(), KMeans(3))]
)
def test_each_cluster_is_a_target(model):
    labels = np.unique(model.fit(X).predict(X))
    curves = Explainer(model, X, FLAG).partial_dependence("a", grid=[-1.0, 1.0])
    assert curves.info.labels == tuple(f"indicator of cluster {label}" for label in labels)
    expected = twins.dependence(lambda X: model.predict(X)[:, None] == labels, X, a=[-1.0, 1.0])
    assert_close(curves["a"].values, expected)


@pytest.mark.parametrize(
    "model", [ensemble.IsolationForest(n_estimators=5), OneClassSVM(), GaussianMixture(2)]
)
def test_models_without_a_response_ignore_y_by_default(model, tmp_path):
    with_y, without = Explainer(model.fit(X), X[:60], FLAG[:60]), Explainer(model, X[:60])
    assert_close(with_y.importance().values, without.importance().values)
    assert "has no response" in with_y.report(tmp_path / "report.html", max_features=1).read_text()


@pytest.mark.parametrize("marks", [(1, 0), (-1, 1), (True, False)])
def test_auc_of_an_anomaly_detector_rewards_finding_the_anomalies(marks):
    table = X.assign(a=X.a + 8 * (np.arange(N) < 20))
    ex = Explainer(
        ensemble.IsolationForest(n_estimators=20, random_state=0).fit(table),
        table,
        np.where(table.a > 4, *marks),
    )
    found = ex.importance(loss="auc")
    assert found.top(1) == ["a"] and found["a"] > 0.25


@pytest.mark.parametrize(
    "objective, builtin, y", [(logistic_objective, "binary", FLAG), (softmax_objective, "multiclass", GRADE)]
)
def test_a_custom_objective_shows_its_link_by_its_gradient(objective, builtin, y):
    model = classifier(objective, y)
    found = Explainer(model, X, y).shapley(rows=[0, 1], scale="response")
    raw = model.predict(X[:2], raw_score=True)
    assert_close(found.predictions, expit(raw) if builtin == "binary" else softmax(raw, axis=1))


def test_an_objective_whose_meaning_is_unknown_stops_until_it_is_stated():
    model = LGB(objective=pinball_objective).fit(X, AMOUNT)
    ex = Explainer(model, X, AMOUNT)
    assert ex.partial_dependence("a").info.labels == ex.shapley(rows=[0]).info.labels == ("raw score",)
    with pytest.raises(ValueError, match="with task"):
        ex.importance()
    stated = Explainer(model, X, AMOUNT, quantiles=0.8)
    assert (stated.engine, stated.importance().label) == ("tree", "rise in pinball loss")
    focal = classifier(lambda y, s: ((expit(s) - y) * (1 + y), np.ones(len(y))), FLAG)
    with pytest.raises(ValueError, match="link='logit'"):
        Explainer(focal, X, FLAG).importance()
    assert (
        Explainer(focal, X, FLAG, task="classes", link="logit").importance("shapley").info.units == "log-odds"
    )


def test_raw_scores_are_explained_as_they_come_but_scored_as_probabilities():
    raw, usual = (
        xgboost.XGBClassifier(**XGB.keywords, objective=name, base_score=score).fit(X, FLAG)
        for name, score in (("binary:logitraw", 0.0), ("binary:logistic", 0.5))
    )
    found, expected = (Explainer(model, X, FLAG).importance(loss="log_loss").values for model in (raw, usual))
    assert_close(found, expected, 1e-4)


def mean_count(X):
    return np.exp(0.6 * X.a + 0.3 * X.b)


def logits(X):
    return np.column_stack([0 * X.a, 2 * X.a + X.b])


UNKNOWN_LINKS = {
    "function": lambda: mean_count,
    "transformed target": lambda: TransformedTargetRegressor(
        linear_model.Ridge(), func=np.log, inverse_func=np.exp
    ).fit(X, mean_count(X)),
    "bagged GLM": lambda: ensemble.BaggingRegressor(linear_model.PoissonRegressor(), 1).fit(X, COUNT),
}


@pytest.mark.parametrize("build", UNKNOWN_LINKS.values(), ids=UNKNOWN_LINKS)
def test_an_unknown_link_is_not_assumed(build):
    model, offset = build(), np.full(N, -2.0)
    with pytest.raises(ValueError, match="link='identity', 'log'"):
        Explainer(model, X).interactions(scale="link")
    with pytest.raises(ValueError, match="link='identity', 'log'"):
        Explainer(model, X, offset=offset)
    stated = Explainer(model, X, offset=offset, link="log")
    assert stated.total_interaction().share < 1e-12
    assert_close(
        stated.shapley(rows=[0], scale="response").predictions,
        getattr(model, "predict", model)(X[:1]) * np.exp(-2),
    )


def test_a_function_of_classes_may_give_probabilities_logits_or_labels():
    y, names = np.where(FLAG, "yes", "no"), ["no", "yes"]
    ways = [
        (lambda X: softmax(logits(X), axis=1), {"classes": names}),
        (lambda X: expit(logits(X)[:, 1]), {"classes": names}),
        (lambda X: softmax(-logits(X), axis=1), {"classes": names[::-1]}),
        (lambda X: [{"no": 1 - p, "yes": p} for p in expit(logits(X)[:, 1])], {"task": "classes"}),
        (logits, {"classes": names, "link": "logit"}),
        (lambda X: logits(X)[:, 1], {"classes": names, "link": "logit"}),
    ]
    expected = twins.dependence(lambda X: expit(logits(X)[:, 1]), X, a=[0.0, 1.0])
    for function, stated in ways:
        ex = Explainer(function, X, y, **stated)
        assert_close(ex.partial_dependence("a", grid=[0.0, 1.0], target="yes")["a"].values, expected)
        assert ex.importance(loss="accuracy").top(2) == ["a", "b"]
    labelled = Explainer(lambda X: np.where(X.a > 0, "yes", "no"), X, y, classes=names)
    assert_close(labelled.partial_dependence("a", grid=[-1.0, 1.0])["a"].values, [0, 1])
    with pytest.raises(ValueError, match="link='logit'"):
        Explainer(logits, X, y, classes=names)


def test_labels_may_stand_beside_a_function_that_gives_probabilities():
    y = np.array(["low", "mid", "high", "top"])[GRADE]
    model = linear_model.LogisticRegression().fit(X, y)
    expected = Explainer(model, X, y).importance(loss="log_loss").values
    assert_close(Explainer(model.predict_proba, X, y).importance(loss="log_loss").values, expected)
    codes = np.searchsorted(model.classes_, y)
    assert_close(
        Explainer(lambda X: model.predict_proba(X), X, codes).importance(loss="log_loss").values, expected
    )
    with pytest.raises(ValueError, match="as classes"):
        Explainer(lambda X: model.predict_proba(X), X, y).importance()


def test_a_predict_proba_that_raises_does_not_stop_a_regressor():
    class Automatic:
        def predict(self, X):
            return X.a

        def predict_proba(self, X):
            raise AssertionError("only for classification")

    assert Explainer(Automatic(), X, AMOUNT).importance().top(1) == ["a"]


@pytest.mark.parametrize(
    "stated, message",
    [
        ({"task": "survival"}, "the model's own is 'classes'"),
        ({"task": "classification"}, "not an option"),
        ({"link": "log"}, "link of its own"),
        ({"classes": ["a", "b", "c"]}, "3 labels"),
        ({"classes": ["a", "a"]}, "different labels"),
        ({"task": "quantiles"}, "between 0 and 1"),
        ({"quantiles": [10, 90]}, "between 0 and 1"),
    ],
)
def test_a_statement_that_cannot_be_true_is_refused(stated, message):
    with pytest.raises(ValueError, match=message):
        Explainer(classifier("binary", FLAG), X, **stated)


def test_a_booster_trained_on_its_own_objective_is_not_scored_as_a_regression():
    data, options = xgboost.DMatrix(X, FLAG), {"max_depth": 2, "nthread": 1, "base_score": 0}
    custom = xgboost.train(options, data, 15, obj=lambda s, data: logistic_objective(data.get_label(), s))
    with pytest.raises(ValueError, match="link='logit'"):
        Explainer(custom, X, FLAG).importance()
    assert Explainer(custom, X, FLAG, task="classes", link="logit").importance().top(2) == ["a", "b"]
    assert Explainer(custom, X, FLAG, task="regression").task == "regression"
    assert Explainer(xgboost.train(options, data, 15), X, FLAG).task == "regression"


def test_a_risk_is_not_subtracted_from_a_time(tmp_path):
    models = {"cox": XGB(objective="survival:cox").fit(X, SIGNED), "aft": xgboost_aft()}
    both = compare({name: Explainer(model, X, SIGNED) for name, model in models.items()})
    with pytest.raises(ValueError, match="different quantities"):
        both.contrasts()
    page = both.report(tmp_path / "report.html", max_features=1).read_text(encoding="utf-8")
    assert "their curves are not compared" in page and "Concordance" in page


def test_every_event_may_be_known_only_within_bounds():
    found = Explainer(xgboost_aft(), X, np.column_stack([0.9 * TIME, 1.1 * TIME])).importance()
    assert found.top(2) == ["a", "b"]


def test_a_bound_predict_has_the_task_of_its_model():
    cox = XGB(objective="survival:cox").fit(X, SIGNED)
    found, expected = (Explainer(one, X, SIGNED, engine="predict").importance() for one in (cox.predict, cox))
    assert_close(found.values, expected.values)
    assert Explainer(KMeans(3, random_state=0).fit(X).predict, X).targets == (0, 1, 2)


def test_a_stack_has_the_task_of_its_final_model():
    mean, quantile = linear_model.Ridge(), linear_model.QuantileRegressor(quantile=0.9, alpha=0)
    for member, final, task in ((mean, quantile, "quantiles"), (quantile, mean, "regression")):
        stack = ensemble.StackingRegressor([("member", member)], final, cv=2).fit(X, AMOUNT)
        assert Explainer(stack, X).task == task


def test_a_model_of_times_keeps_its_direction_inside_scikit_survivals_scorer():
    wrap = pytest.importorskip("sksurv.metrics").as_concordance_index_ipcw_scorer
    y = np.rec.fromarrays([HAPPENED, TIME], names="event,time")
    model = wrap(sksurv("linear_model", "IPCRidge")).fit(X, y)
    assert Explainer(model, X, y).importance()["a"] > 0.1


def test_mlflow_hands_on_the_task_of_the_model_that_it_holds(tmp_path):
    flavour, pyfunc = pytest.importorskip("mlflow.sklearn"), pytest.importorskip("mlflow.pyfunc")
    cases = {
        "classes": (linear_model.LogisticRegression(), GRADE),
        "survival": (XGB(objective="survival:cox"), SIGNED),
    }
    for task, (model, y) in cases.items():
        path = str(tmp_path / task)
        with warnings.catch_warnings(action="ignore"):
            flavour.save_model(model.fit(X, y), path, pip_requirements=[], serialization_format="cloudpickle")
            ex = Explainer(pyfunc.load_model(path), X, y)
        assert (ex.task, ex.importance().top(1)) == (task, ["a"])


def test_a_detector_that_cannot_score_new_rows_says_so():
    with pytest.raises(ValueError, match="novelty=True"):
        Explainer(LocalOutlierFactor().fit(X), X)


def test_measures_of_fit_see_ties_among_sums_of_trees():
    model = ensemble.RandomForestClassifier(10, max_features=1, random_state=0).fit(X[:200], FLAG[:200])
    context = Explainer(model, X[200:], FLAG[200:])._context
    votes = (model.predict_proba(X[200:])[:, 1] * 10).round()
    assert_close(Fit.of(resolve({"": context})[""]).measures["AUC"], [roc_auc_score(FLAG[200:], votes)])


def test_glum_and_ebms_add_up_on_their_links():
    glum, glassbox = pytest.importorskip("glum"), pytest.importorskip("interpret.glassbox")
    options = {"interactions": 0, "outer_bags": 1, "max_rounds": 20, "learning_rate": 0.2, "n_jobs": 1}
    for model, y in (
        (glum.GeneralizedLinearRegressor(family="poisson", alpha=0.001), COUNT),
        (glum.GeneralizedLinearRegressor(family="binomial", alpha=0.001), FLAG),
        (glassbox.ExplainableBoostingClassifier(**options), FLAG),
        (glassbox.ExplainableBoostingClassifier(**options), GRADE),
        (glassbox.ExplainableBoostingRegressor(objective="gamma_deviance", **options), TIME),
    ):
        assert np.max(Explainer(model.fit(X, y), X[:50]).total_interaction().share) < 1e-12


def test_onnx_and_mlflow_wrappers_take_their_classes_by_keyword(tmp_path):
    skl2onnx, runtime = pytest.importorskip("skl2onnx"), pytest.importorskip("onnxruntime")
    pyfunc = pytest.importorskip("mlflow.pyfunc")
    y, table = np.where(FLAG, "yes", "no"), X.to_numpy(np.float32)
    model = linear_model.LogisticRegression().fit(table, y)
    session = runtime.InferenceSession(skl2onnx.to_onnx(model, table[:1]).SerializeToString())
    found = Explainer(lambda X: session.run(None, {"X": X})[1], table, y, task="classes").importance()
    assert_close(found.values, Explainer(model, table, y).importance().values, 1e-4)

    class Packaged(pyfunc.PythonModel):
        def predict(self, context, model_input):
            return model.predict(model_input)

    pyfunc.save_model(tmp_path / "model", python_model=Packaged(), pip_requirements=[])
    packaged = pyfunc.load_model(str(tmp_path / "model"))
    with pytest.raises(ValueError, match="as classes"):
        Explainer(packaged, table, y)
    assert Explainer(packaged, table, y, classes=["no", "yes"]).importance().top(2) == ["x0", "x1"]
