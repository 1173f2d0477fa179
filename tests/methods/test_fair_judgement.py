"""Losses, fit and calibration tell the truth: for rare events, on training rows, and with exposure."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import roc_auc_score

from interplay import Explainer, refits
from interplay.context.query import resolve
from interplay.methods.losses.fit import R_SQUARED, Fit
from interplay.methods.losses.named import LOSSES
from interplay.notes import Topic
from tests.twins import assert_close


def fit_of(ex):
    return Fit.of(resolve({"": ex._context})[""])


def topics(result):
    return {note.topic for note in result.info.facts}


def rare_events(seed, n_rows, intercept):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, 1 * (rng.random(n_rows) < expit(intercept + 1.5 * X[:, 3] + 0.8 * X[:, 2]))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_auc_counts_ties_and_weights_as_scikit_learn_does(is_weighted):
    rng = np.random.default_rng(0)
    y, scores = rng.integers(0, 2, 200), rng.integers(0, 9, (200, 3, 1)) / 8
    weights = rng.random(200) if is_weighted else np.ones(200)
    found = LOSSES["auc"].measure(1.0 * y[:, None, None], scores, weights)
    assert_close(1 - found[:, 0], [roc_auc_score(y, one, sample_weight=weights) for one in scores[..., 0].T])


@pytest.mark.parametrize("max_rows", ["auto", 200])
def test_the_default_loss_finds_the_features_of_a_rebalanced_model(max_rows):
    model = LogisticRegression(class_weight="balanced").fit(*rare_events(0, 20_000, -7))
    ex = Explainer(model, *rare_events(1, 20_000, -7))
    found = ex.importance(max_rows=max_rows, n_repeats=20)
    assert found.label == "rise in 1 - AUC" and found.top(2) == ["x3", "x2"]
    assert found["x3"] == pytest.approx(ex.importance(n_repeats=20)["x3"], abs=0.04)


def test_rows_of_one_class_get_a_loss_that_they_can_have():
    X, y = rare_events(0, 500, -1)
    assert (
        Explainer(LogisticRegression().fit(X, y), X[y == 0], y[y == 0]).importance().label == "rise in RMSE"
    )


def test_permutation_intervals_cover_the_mean_over_all_shuffles():
    X = np.random.default_rng(0).normal(size=(200, 4))
    truth = 2 * X.var(axis=0)
    runs = [
        Explainer(lambda X: X.sum(axis=1), X, X.sum(axis=1), rng=seed).importance(loss="mse")
        for seed in range(150)
    ]
    assert 0.93 <= np.mean([(one.lower <= truth) & (truth <= one.upper) for one in runs]) <= 0.98


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("intercept", [-5.5, 5.5])
def test_calibration_intervals_cover_rare_events_and_stay_in_range(intercept, is_weighted):
    def chance(X):
        return expit(intercept + 1.5 * X[:, 3] + 0.8 * X[:, 2])

    frames = []
    for seed in range(20):
        weights = np.random.default_rng(seed).lognormal(size=600) if is_weighted else None
        ex = Explainer(chance, *rare_events(seed, 600, intercept), sample_weight=weights)
        frames.append(ex.calibration().to_frame())
    cells = pd.concat(frames)
    assert cells.predicted.between(cells.lower, cells.upper).mean() >= 0.93
    assert (abs(cells.observed - cells.predicted) <= 1.96 * cells.std_error).mean() >= 0.93
    assert cells.lower.min() >= 0 and cells.upper.max() <= 1


def test_calibration_still_shows_a_model_that_is_off():
    X, y = rare_events(0, 20_000, -4)
    cells = Explainer(lambda X: expit(-5 + 1.5 * X[:, 3] + 0.8 * X[:, 2]), X, y).calibration(0).to_frame()
    assert (cells.predicted < cells.lower).all()


NOISE = np.random.default_rng(0).normal(size=(600, 3))


def test_a_forests_training_rows_are_judged_out_of_bag():
    X, y = NOISE[:300, :2], NOISE[:300, 2]
    forest = RandomForestRegressor(40, oob_score=True, random_state=0).fit(X, y)
    ex = Explainer(forest, X, y)
    assert fit_of(ex).rows == "out of bag"
    assert fit_of(ex).measures[R_SQUARED] == pytest.approx(forest.oob_score_)
    calibration = ex.calibration(0, n_bins=1)
    assert calibration["x0"].predicted == pytest.approx(forest.oob_prediction_.mean())
    assert Topic.OUT_OF_BAG in topics(calibration)


@pytest.mark.parametrize("booster", [lightgbm.LGBMRegressor(verbose=-1), xgboost.XGBRegressor()])
def test_a_boosters_training_rows_give_no_fit(booster):
    model = booster.set_params(n_estimators=20, n_jobs=1).fit(NOISE[:300, :2], NOISE[:300, 2])
    seen, unseen = (Explainer(model, part[:, :2], part[:, 2]) for part in (NOISE[:300], NOISE[300:]))
    assert (fit_of(seen).rows, R_SQUARED in fit_of(seen).measures) == ("training", False)
    assert Topic.TRAINING_ROWS in topics(seen.importance()) & topics(seen.calibration()) & topics(seen.vivi())
    assert seen.importance().rows == "300 training rows"
    assert fit_of(unseen).rows == "held out" and fit_of(unseen).measures[R_SQUARED] < 0
    assert not topics(unseen.importance())
    refitted = fit_of(refits(booster, NOISE[:, :2], NOISE[:, 2], cv=2))
    assert refitted.rows == "out of fold" and refitted.measures[R_SQUARED] < 0


def poisson_models(X, y, exposure):
    booster = {"n_estimators": 60, "n_jobs": 1, "learning_rate": 0.5}
    glm = smf.glm("y ~ young", X.assign(y=y), family=sm.families.Poisson(), exposure=exposure)
    yield glm.fit()
    yield PoissonRegressor(alpha=0).fit(X, y / exposure, sample_weight=exposure)
    yield xgboost.XGBRegressor(objective="count:poisson", **booster).fit(X, y, base_margin=np.log(exposure))
    yield lightgbm.LGBMRegressor(objective="poisson", verbose=-1, **booster).fit(
        X, y, init_score=np.log(exposure)
    )


def test_exposure_gives_rates_and_curves_say_theirs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"young": np.arange(4000) % 2})
    exposure = np.where(X.young, 0.5, 1.0)
    y = pd.Series(rng.poisson(exposure * 0.1 * (1 + X.young)), name="claims")
    rates = y.groupby(X.young).sum() / [2000, 1000]
    for model in poisson_models(X, y, exposure):
        ex = Explainer(model, X, y, offset=np.log(exposure))
        found = ex.calibration()
        assert_close(found["young"].observed[:, 0], rates)
        assert_close(found["young"].predicted[:, 0], rates, 0.01)
        assert_close(found["young"].shares, [2 / 3, 1 / 3], 1e-6)
        assert found.info.labels == ("claims per unit of exposure",)
        for curves in (ex.partial_dependence(), ex.ice(), ex.ale()):
            assert curves.info.labels == ("predicted claims, at mean exposure 0.75",)
        assert_close(ex.partial_dependence()["young"].values, 0.75 * rates, 0.01)
        assert "at mean offset" in ex.partial_dependence(scale="link").info.labels[0]
