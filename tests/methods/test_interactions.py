from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from interplay import Explainer
from tests.twins import assert_close

CORNERS = np.array([[-1, -1, 0, 3], [-1, 1, 1, 2], [1, -1, 2, 1], [1, 1, 3, 0]], float)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_h_is_a_root_in_the_predictions_units_and_unused_features_give_zero(unit):
    ex = Explainer(lambda X: unit * (X[:, 0] + X[:, 1] + X[:, 0] * X[:, 1]), CORNERS)
    expected = np.zeros((4, 4))
    expected[0, 1] = expected[1, 0] = 1
    assert_close(ex.interactions().values, unit * expected)
    assert_close(ex.interactions(normalize=True).values, expected / np.sqrt(3))


@pytest.mark.parametrize("max_rows", [None, 50])
@pytest.mark.parametrize("normalize", [False, True])
def test_an_additive_model_has_no_interaction_even_on_dependent_features(engine, max_rows, normalize):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 1)) + 0.2 * rng.normal(size=(100, 3))
    stumps = GradientBoostingRegressor(max_depth=1, n_estimators=30).fit(X, 1e3 + X.sum(axis=1))
    found = Explainer(stumps, X, engine=engine).interactions(max_rows=max_rows, normalize=normalize)
    assert not found.values.any()
    assert found.as_vivi().dependent.sum() == 6


def test_association_is_spearman_the_correlation_ratio_or_cramers_v():
    rng = np.random.default_rng(0)
    a = rng.normal(size=300)
    X = pd.DataFrame({"a": a, "b": -(a**3) + rng.normal(size=300).round(), "constant": 1.0})
    X["c"], X["d"] = (pd.cut(a + rng.normal(size=300), k).astype(str) for k in (3, 4))
    found = Explainer(lambda X: X.a, X).interactions(max_rows=10).association
    ranks = X.a.rank()
    assert found[0, 1] == pytest.approx(-stats.spearmanr(X.a, X.b).statistic)
    assert found[0, 3] == pytest.approx(ranks.groupby(X.c).transform("mean").std() / ranks.std())
    assert found[3, 4] == pytest.approx(stats.contingency.association(pd.crosstab(X.c, X.d)))
    assert np.flatnonzero(found[2]).tolist() == [2]


def product_h(X, weights=None):
    """H of the first two columns under f = x0 * x1 * x2, in closed form."""
    a, b, c = X.T[:3]

    def mean(values):
        return np.average(values, weights=weights)

    residual = a * b * mean(c) - a * mean(b * c) - b * mean(a * c)
    return np.sqrt(mean((residual - mean(residual)) ** 2))


def scenario(name):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(20_000, 3)), None
    if name != "three-way":
        X[:, 2] += 2
    if name == "weighted":
        weights = np.exp(X[:, 0])
    if name.startswith("rare"):
        X[:, 0] = 30 * (rng.random(len(X)) < 0.003)
    if name == "rare in both":
        X[:, :2] = 5 * (rng.random((len(X), 2)) < 0.04) + rng.normal(0, 0.01, (len(X), 2))
    return X, weights


@pytest.mark.parametrize("name", ["plain", "weighted", "three-way", "rare", "rare in both"])
def test_sampled_intervals_cover_the_exact_value(name):
    X, weights = scenario(name)
    truth = product_h(X, weights)
    runs = [
        Explainer(lambda X: X.prod(axis=1), X, sample_weight=weights, rng=seed).interactions([0, 1])
        for seed in range(60)
    ]
    assert not runs[0].info.exact
    assert np.mean([run.lower[0, 1] <= truth <= run.upper[0, 1] for run in runs]) >= 0.88
    # Covering is no merit unless the interval is narrow enough to tell a real H from 0.
    assert np.mean([run.upper[0, 1] - run.lower[0, 1] for run in runs]) < max(truth, 0.2)
    squares = np.array([run.squared[0, 1] for run in runs])
    assert abs(squares.mean() - truth**2) < 4 * squares.std() / np.sqrt(len(runs))
    assert (np.mean([run.uncertain[0, 1] for run in runs]) > 0.8) == (name == "three-way")


def test_sampled_normalised_h_agrees_within_its_error():
    X = np.random.default_rng(0).random((1000, 3))
    ex = Explainer(lambda X: np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2], X)
    exact, sampled = ex.interactions(normalize=True, max_rows=None), ex.interactions(normalize=True)
    assert abs(sampled[("x0", "x1")] - exact[("x0", "x1")]) < 3 * sampled.std_error[0, 1] < 0.2
    assert sampled[("x0", "x2")] == 0


def test_wide_data_is_screened_and_pairs_left_out_are_nan():
    X = np.random.default_rng(0).normal(size=(500, 60))
    found = Explainer(lambda X: 5 * X[:, :50].sum(axis=1) + X[:, 57] * X[:, 59], X).interactions()
    assert found.top(1) == [("x57", "x59")]
    assert np.isnan(found.values).sum() == 60 * 59 - 40 * 39
    assert "NaN" in found.info.notes[0]


def test_vivi_holds_both_halves_and_nan_for_a_column_outside_the_model():
    X = pd.DataFrame(CORNERS, columns=["a", "b:c", "d", "e"])
    ex = Explainer(LinearRegression().fit(X.iloc[:, :2], [0, 1, 2, 3]), X, [0, 1, 2, 3])
    found = ex.vivi(["b:c", "d", "a"], reorder=False)
    assert found.features == ("b:c", "d", "a")
    assert np.isnan(found.values[1]).all()
    assert np.isnan(found.values[:, 1]).all()
    assert_close(found.importance[[2, 0]], ex.importance().values)
    assert ex.vivi().features == ("a", "b:c")


@pytest.mark.parametrize("normalize", [False, True])
def test_sampled_higher_order_h_agrees_within_its_error(normalize):
    X = np.random.default_rng(0).normal(size=(400, 5))
    ex = Explainer(lambda X: np.tanh(X[:, :3]).prod(axis=1) * 4 + X[:, 0] * X[:, 3] + X[:, 4], X)
    for ask in (
        ex.total_interaction,
        ex.overall_interactions,
        partial(ex.three_way_interactions, [[0, 1, 2], [0, 3, 4]]),
    ):
        exact, sampled = (ask(normalize=normalize, max_rows=max_rows) for max_rows in (None, 399))
        assert (exact.info.exact, sampled.info.exact) == (True, False)
        assert (np.abs(sampled.values - exact.values) <= 3 * sampled.std_error).all()
        assert sampled.std_error.max() < 0.25
    assert sampled["x0", "x3", "x4"] == exact["x0", "x3", "x4"] == 0


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_top_triple_and_the_share_do_not_depend_on_units(unit):
    X = np.array(list(product([-1.0, 1.0], repeat=6)))
    ex = Explainer(lambda X: unit * (X[:, 1] * X[:, 3] * X[:, 5] + X.sum(axis=1) / np.sqrt(2)), X)
    found = ex.three_way_interactions(top=3, normalize=True)
    assert found.terms == (("x1", "x3", "x5"),)
    assert found.squared == pytest.approx([1 / 2.5])
    assert ex.total_interaction().share == pytest.approx(1 / 4)
    assert not ex.interactions(normalize=True).values.any()
