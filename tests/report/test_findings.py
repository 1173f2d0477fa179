"""Each finding in words, where the truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from interplay import Explainer, compare, refits
from interplay.report.sections import diagnostics, features, findings, fit, overview, segments
from tests.report.pages import data_of, words

SMALL = {"n_estimators": 40, "num_leaves": 8, "verbose": -1, "n_jobs": 1}


def text_of(section):
    return words(" ".join(section.blocks))


def found(ex, **options):
    data = data_of(ex, **options)
    return text_of(findings.section(data, [fit.section(data)], []))


def simulated(truth, seed, n=1200, noise=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(n, 4)), columns=list("abcd"))
    return X, truth(X) + noise * rng.normal(size=n)


def held_out(X, y, kind=LGBMRegressor, **options):
    return Explainer(kind(**SMALL).fit(X[:600], y[:600]), X[600:], y[600:], **options)


@pytest.mark.parametrize("kind", [LGBMRegressor, LGBMClassifier])
def test_pure_noise_gives_no_findings(kind):
    texts = []
    for seed in range(10):
        X, y = simulated(lambda X: 0, seed)
        texts.append(found(held_out(X, y > 0 if kind is LGBMClassifier else y, kind)))
    assert sum("relies most on" in text or "How they act" in text for text in texts) <= 1
    assert sum("The data confirm" in text or "far from additive" in text for text in texts) <= 1
    assert all("appear to be held out" in text for text in texts)


def test_a_model_without_signal_confirms_no_pair_even_by_chance():
    X, y = simulated(lambda X: 16 * (X.a - 0.5) * (X.b - 0.5), 0)
    ex = Explainer(lambda X: (X.a - 0.5) * (0.5 - X.b), X, y)  # the right pair, the wrong way round
    assert ex.select_interactions(X, y).selected and "No interaction is confirmed" in found(ex)


def test_a_real_pair_is_named():
    for seed in range(3):
        text = found(held_out(*simulated(lambda X: 16 * (X.a - 0.5) * (X.b - 0.5) + 3 * X.c, seed)))
        assert "a \N{MULTIPLICATION SIGN} b" in text and "far from additive" in text


def test_an_additive_truth_gets_its_directions_and_seldom_a_pair():
    texts = [found(held_out(*simulated(lambda X: 4 * X.a - 3 * X.b, seed))) for seed in range(10)]
    assert sum("\N{MULTIPLICATION SIGN}" in text for text in texts) <= 2  # at a false discovery rate of 10%
    for text in texts:
        assert "c (" not in text and "d (" not in text
        rising, falling = (text.split(f"{name}: the ")[1].split(": the ")[0] for name in "ab")
        assert "rises" in rising and "falls" not in rising and "falls" in falling and "rises" not in falling


@pytest.mark.parametrize(
    ("truth", "pattern", "turns"),
    [
        (lambda x: 2 * x, "rises with it, from 8 at 4 k€", []),
        (lambda x: -np.log(x + 20), "falls with it", []),
        (lambda x: -np.minimum(x, 150), "falls until about # k€, then is flat", [150]),
        (lambda x: np.maximum(x, 200), "is flat until about # k€, then rises", [200]),
        (lambda x: np.abs(x - 200), "falls until about # k€, then rises", [200]),
        (
            lambda x: 1.0 * (x > 250),
            "is flat until about # k€, then rises until about # k€, then is flat",
            [250, 250],
        ),
        (lambda x: np.sin(x / 15), "moves up and down", []),
    ],
)
def test_a_shape_is_put_in_the_users_words(truth, pattern, turns):
    X = pd.DataFrame({"inc": np.linspace(0, 400, 1001)})
    ex = Explainer(lambda X: truth(X.inc), X, display_names={"inc": "Income"}, units={"inc": "k€"})
    said = re.search("Income: the prediction " + pattern.replace("#", r"(\d+)"), found(ex))
    assert said and list(map(float, said.groups())) == pytest.approx(turns, abs=8)  # a step of the grid


def test_levels_and_missing_values_are_put_in_words():
    X = pd.DataFrame({"zone": ["north", "south", "west"] * 40, "x": [np.nan, 1, 2, 3] * 30})
    text = found(Explainer(lambda X: X.zone.map({"north": 1, "south": 5, "west": 3}) + X.x.fillna(10), X))
    assert "highest for south (9) and lowest for north (5)" in text
    assert "from 4 at 1 to 6 at 3, and is 13 where the value is missing" in text


def test_training_rows_claim_no_fit_and_confirm_no_pair():
    X, y = simulated(lambda X: 0, 0, n=400)
    ex = Explainer(LGBMRegressor(**SMALL).fit(X, y), X, y)
    text, data = found(ex), data_of(ex)
    assert "no fit is claimed" in text and "No interaction could be tested" in text and "R²" not in text
    drawn = text_of(fit.section(data)) + text_of(features.section(data))
    assert "Calibration" not in drawn and "Observed against predicted" not in drawn

    forest = RandomForestRegressor(30, oob_score=True, random_state=0).fit(X, y)
    text = found(Explainer(forest, X, y))
    assert "out of bag" in text and f"R² {forest.oob_score_:.3g}" in text and "relies most on" not in text


def test_a_model_that_cannot_tell_its_rows_is_said_to_be_assumed():
    X, y = simulated(lambda X: 8 * X.a * X.b, 0)
    text = found(Explainer(lambda X: 8 * X.a * X.b, X, y))
    assert "assumes that they are held out" in text and "a \N{MULTIPLICATION SIGN} b" in text


def test_refits_are_reported_as_such():
    X, y = simulated(lambda X: 16 * (X.a - 0.5) * (X.b - 0.5) + 3 * X.c, 0)
    ex = refits(LGBMRegressor(**SMALL), X, y, cv=3)
    text, data = found(ex), data_of(ex)
    assert "means over 3 refits" in text and "out of fold" in text
    assert "a \N{MULTIPLICATION SIGN} b" in text and "400 rows that the first refit did not see" in text
    assert "Ranks among the refits" in overview._feature_table(data)
    assert ", 95% lower" in features._compact(data, "c", data.curves)
    X, y = simulated(lambda X: 0, 0)
    text = found(refits(LGBMRegressor(**SMALL), X, y, cv=3))
    assert "No interaction is confirmed" in text and "relies most on" not in text


def test_classes_get_their_own_measures_and_a_calibration_curve():
    X, y = simulated(lambda X: 6 * (X.a - 0.5), 0)
    ex = held_out(X, y > 0, LGBMClassifier)
    text = found(ex)
    assert "AUC 0.9" in text and "Log loss" in text and "RMSE" not in text.split("How well it fits")[1]
    [cells] = data_of(ex).models[0].reliability()
    predicted = ex._context.model.estimator.predict_proba(X[600:])[:, 1]
    assert cells.observed[0, 0] == pytest.approx((y[600:] > 0)[predicted <= np.sort(predicted)[59]].mean())


def test_rates_are_per_unit_of_exposure():
    rng = np.random.default_rng(0)
    X, exposure = pd.DataFrame({"a": rng.uniform(size=2000)}), rng.uniform(1, 9, 2000)
    y = rng.poisson(exposure * 0.1 * np.exp(X.a))
    ex = Explainer(lambda X: 0.1 * np.exp(X.a), X, y, offset=np.log(exposure), task="count", link="log")
    means = data_of(ex).models[0].means
    assert means["Mean observed per unit of exposure"] == pytest.approx(y.sum() / exposure.sum())
    assert f"at mean exposure {exposure.mean():.3g}, rises" in found(ex)


def test_checks_say_what_passed_and_a_caution_about_the_data_comes_once():
    X, _ = simulated(lambda X: 0, 0, n=300)
    X = X[["a"]].assign(kind=["rare"] * 12 + ["usual", "common"] * 144)
    both = compare({"up": Explainer(lambda X: X.a, X), "down": Explainer(lambda X: -X.a, X)})
    text = found(both, monotone={"a": "increasing"})
    assert "up: As declared, the prediction never falls as a grows" in text
    assert "down: The declared direction is broken by a" in text and text.count("too few rows to trust") == 1
    tables = text_of(diagnostics.section(data_of(both, monotone={"a": 1})))
    assert "increasing: passed" in tables and "increasing: failed for 100% of rows" in tables
    assert tables.count("1 level with fewer than 20 rows") == 1


def test_segments_differ_only_where_they_do():
    X, y = simulated(lambda X: X.a + X.b, 0)
    alike = segments.section(data_of(Explainer(LinearRegression().fit(X, y), X), by=X.c > 0.5))
    assert "<table" not in " ".join(alike.blocks) and "No feature's curve" in alike.findings["Segments"][0]
    unlike = segments.section(data_of(Explainer(lambda X: X.a * (X.c > 0.5) + X.b, X[list("abc")]), by="c"))
    assert "for 1 feature" in unlike.findings["Segments"][0] and unlike.findings["Segments"][1].text == "a"
