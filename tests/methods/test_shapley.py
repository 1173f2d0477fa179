import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer
from interplay.engines.tree import shapley as tree_shapley
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3000, 6))


def tangled(X):
    return np.tanh(X[:, 0] * X[:, 1] * X[:, 2]) + np.abs(X[:, 1] + X[:, 3] - X[:, 4]) + 3 * X[:, 5]


@pytest.mark.parametrize(
    "model", [HistGradientBoostingRegressor(max_iter=6), ExtraTreesRegressor(2, random_state=0)]
)
@pytest.mark.parametrize("n_background", [40, 3000])
def test_many_rows_share_patches_and_chunks(model, n_background, monkeypatch):
    model.fit(X, tangled(X))
    weights = RNG.random(n_background)
    ex = Explainer(model, X[:n_background], sample_weight=weights)
    found = ex.shapley(X, interactions=True)
    worth = twins.worth_of_coalitions(
        model.predict, X[-3:], X[:n_background], [[n] for n in ex.features], weights
    )
    assert_close(found.values[-3:], np.stack([twins.shapley_index(worth, j) for j in range(6)], axis=1))
    assert_close(found["x1", "x3"][-3:], twins.shapley_index(worth, 1, 3))
    assert_close(found.base + found.values.sum(axis=1), model.predict(X))
    assert_close(ex.shapley().values, found.values[:n_background])
    monkeypatch.setattr(tree_shapley, "_CHUNK_CELLS", 1)
    assert_close(ex.shapley(X).values, found.values)


@pytest.mark.parametrize("n_features", [20, 40, 90])
def test_paths_of_any_length(n_features):
    """Each row differs from the background in few features, so the twin need enumerate only those."""
    train = np.vstack([np.eye(n_features), np.zeros(n_features)])
    model = DecisionTreeRegressor(random_state=0).fit(train, (-1.1) ** np.arange(n_features + 1))
    assert model.get_depth() == n_features
    active = [0, 1, 5, n_features // 2, n_features - 1]
    rows = np.zeros((12, n_features))
    rows[:, active] = RNG.random((12, 5)) < 0.4
    found = Explainer(model, rows[4:]).shapley(rows[:4], interactions=True)
    worth = twins.worth_of_coalitions(model.predict, rows[:4], rows[4:], [[f"x{j}"] for j in active])
    assert_close(found.values[:, active], np.stack([twins.shapley_index(worth, j) for j in range(5)], axis=1))
    assert np.abs(np.delete(found.values, active, axis=1)).max() < 1e-12
    assert_close(found["x0", "x5"], twins.shapley_index(worth, 0, 2), scale=1)


def test_wide_tables_deal_out_lanes_and_store_only_pairs_that_occur():
    wide = np.hstack([np.zeros((3000, 40)), X])
    model = HistGradientBoostingRegressor(max_iter=5, interaction_cst=[[40, 41, 42], [41, 43, 44]]).fit(
        wide, tangled(X) - 3 * X[:, 5]
    )
    found = Explainer(model, wide).shapley(interactions=True)
    assert_close(
        found.values[:2, 40:],
        twins.shapley(model.predict, wide[:2], wide, players=[[f"x{j}"] for j in range(40, 46)]),
    )
    assert 0 < len(found.pairs) <= 6


def test_threads_change_no_bit():
    model = HistGradientBoostingClassifier(max_iter=12).fit(X, tangled(X) > 1)
    for options in ({}, {"scale": "response", "rows": range(200), "budget": 600}):
        one, three = (Explainer(model, X, n_jobs=n).shapley(**options).values for n in (1, 3))
        np.testing.assert_array_equal(one, three)


class TestSmallGames:
    def test_a_fraction_meets_an_integer_background(self):
        for wrap in (np.array, lambda rows: pd.DataFrame(rows, columns=["a", "b"])):
            found = Explainer(lambda X: X.sum(axis=1), wrap([[0, 0]])).shapley(wrap([[0.5, 1.5]]))
            assert found.values.tolist() == [[0.5, 1.5]]

    def test_rows_are_matched_by_name(self):
        ex = Explainer(lambda X: X.a, pd.DataFrame({"a": [0], "b": [0]}))
        assert ex.shapley(pd.DataFrame({"b": [5], "a": [1]})).values.tolist() == [[1, 0]]

    @pytest.mark.parametrize("method", ["auto", "sample"])
    def test_nothing_is_zeroed_or_skipped(self, method):
        found = Explainer(lambda X: X.sum(axis=1), np.zeros((1, 15))).shapley(np.ones((1, 15)), method=method)
        assert_close(found.values, np.ones((1, 15)))
        found = Explainer(lambda X: X[:, 0] - 1.7e9, [[1.7e9]]).shapley([[1.7e9 + 3600]], method=method)
        assert found.values == 3600

    def test_a_group_is_one_player_not_a_sum(self):
        ex = Explainer(lambda X: X.prod(axis=1), np.zeros((1, 3)))
        found = ex.shapley(np.ones((1, 3)), groups={"both": ["x0", "x1"]}, interactions=True)
        assert (found.features, found.values.tolist(), found["both", "x2"]) == (
            ("both", "x2"),
            [[0.5, 0.5]],
            1,
        )

    def test_the_base_is_weighted_and_a_mask_picks_the_background(self):
        ex = Explainer(lambda X: 10 * X[:, 0], [[0], [1], [2]], sample_weight=[1, 9, 0])
        assert ex.shapley().base == 9
        assert ex.shapley().values.shape == (3, 1)
        assert ex.shapley(background=np.array([True, False, True])).base == 0


@pytest.mark.parametrize(
    ("n_background", "options"),
    [(20, {"budget": 2000}), (600, {"budget": 2000}), (600, {"max_rows": 160, "method": "enumerate"})],
    ids=["rounds", "anchored", "sampled background"],
)
def test_sampled_values_add_up_and_have_honest_errors(n_background, options):
    background, weights = X[:n_background], RNG.random(n_background)
    expected = twins.shapley(tangled, X[-5:], background, weights)[..., 0]
    options = {"method": "sample", "tolerance": 0} | options
    runs = [
        Explainer(tangled, background, sample_weight=weights, rng=seed).shapley(X[-5:], **options)
        for seed in range(40)
    ]
    for run in runs:
        assert not run.info.exact
        assert_close(run.base + run.values.sum(axis=1), tangled(X[-5:]))
    errors, claimed = (
        np.array([run.values - expected for run in runs]),
        np.array([run.std_error for run in runs]),
    )
    assert 0.7 < np.sqrt(np.mean(errors**2) / np.mean(claimed**2)) < 1.2
    assert (np.abs(errors.mean(axis=0)) <= 4 * errors.std(axis=0) / np.sqrt(40) + 1e-12).all()


def test_a_tolerance_is_met_and_a_budget_is_kept():
    sizes = []

    def model(X):
        sizes.append(len(X))
        return tangled(X)

    ex = Explainer(model, X[:50])
    assert 0.003 < ex.shapley(X[-5:], method="sample", tolerance=0.005).std_error.max() <= 0.005
    sizes.clear()
    found = ex.shapley(X[-5:], method="sample", tolerance=0, budget=3000)
    assert sum(sizes) <= 5 * 3000 + 55
    assert "budget" in found.info.notes[0]


def test_rows_are_sampled_only_if_none_are_given():
    ex = Explainer(tangled, X)
    found = ex.shapley(max_rows=50)
    assert len(found.rows) == 50
    assert_close(found.predictions, tangled(X[found.rows]))
    assert_close(found.data["x1"].values, X[found.rows, 1])
    found = ex.shapley(X[:60], background=X[:70], max_rows=50)
    assert (len(found.values), found.n_background, found.info.exact) == (60, 70, True)


def test_importance_is_the_weighted_mean_absolute_value_and_fills_the_diagonal():
    weights = RNG.random(30)
    ex = Explainer(tangled, X[:30], sample_weight=weights)
    expected = np.average(np.abs(twins.shapley(tangled, X[:30], X[:30], weights)), 0, weights)
    assert_close(ex.importance("shapley").values, expected)
    assert_close(ex.vivi(["x5", "x0"], importance="shapley", reorder=False).importance, expected[[5, 0]])


def test_trends_and_partners():
    table = pd.DataFrame(RNG.uniform(-1, 1, (400, 6)), columns=list("abcdez")).assign(
        g=RNG.choice(["u", "v"], 400)
    )
    found = Explainer(
        lambda X: 2 * X.a - np.exp(3 * X.b) + X.c**2 + X.d * (X.g == "u") + 0 * X.e, table
    ).shapley(table, background=table[:40])
    trends = found.trends().to_frame().set_index("feature")
    assert trends.direction.tolist() == [
        "increasing",
        "decreasing",
        "mixed",
        "increasing",
        "flat",
        "flat",
        "none",
    ]
    assert trends.linearity["a"] == pytest.approx(1)
    assert trends.linearity["c"] < 0.05 < 0.5 < trends.linearity["b"] < 0.8 < 0.999 < trends.monotonicity["b"]
    assert trends.spread["a"] < 1e-9 < 0.1 < trends.spread["d"]
    assert (found.partner("d"), found.partner("g"), found.partner("a")) == ("g", "d", None)


def test_conversion_to_shap():
    shap = pytest.importorskip("shap")
    table = pd.DataFrame({"a": [0.0, 1.0, np.nan], "g": ["u", "v", "u"]})
    found = Explainer(lambda X: X.a.fillna(5) * (X.g == "u"), table).shapley()
    converted = found.to_shap()
    assert isinstance(converted, shap.Explanation)
    assert_close(converted.base_values + converted.values.sum(axis=1), [0, 0, 5])
    assert_close(converted[:, "g"].values, found["g"])
    assert converted.display_data[1].tolist() == [1.0, "v"]
