import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks.guarantees import diagnose as simulated
from interplay import Explainer


def independent(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "a": rng.normal(size=n),
            "b": rng.uniform(size=n),
            "c": rng.lognormal(sigma=1.5, size=n),
            "count": rng.poisson(2, n),
            "zone": rng.choice(list("xyz"), n),
        }
    )


def smooth(X):
    return X.a + np.sin(6 * X.b) + np.log(X.c) + X["count"] * X.a / 3 + (X.zone == "x") * X.b


def dependent(n=2000):
    X = independent(n)
    return X.assign(twin=X.a + 0.2 * np.random.default_rng(1).normal(size=n))


def flagged(result):
    return {(check.feature, check.kind) for check in result.flags}


def test_clean_independent_data_raises_next_to_no_alarm():
    results = [
        Explainer(smooth, independent(n, seed)).diagnose() for n in (150, 600, 2500) for seed in range(5)
    ]
    assert sum(len(result.checks) for result in results) == 300
    assert sum(len(result.flags) for result in results) <= 3


def test_a_booster_fitted_to_clean_data_raises_no_alarm():
    X = independent(3000).drop(columns="zone")
    y = X.a + 3 * X.b + np.log(X.c) / 2 + np.random.default_rng(5).normal(size=len(X)) / 2
    assert not Explainer(HistGradientBoostingRegressor(max_iter=50).fit(X, y), X).diagnose().flags


@pytest.mark.parametrize("twin", [lambda a: a, np.abs, lambda a: np.where(a > 0, "up", "down")])
def test_dependence_of_any_shape_is_extrapolation(twin):
    X = dependent()
    result = Explainer(smooth, X.assign(twin=twin(X.twin))).diagnose()
    assert {name for name, kind in flagged(result) if kind == "extrapolation"} == {"a", "twin"}
    assert "depends on twin" in result["a", "extrapolation"].detail


def test_the_unlike_share_is_that_of_the_impossible_rows():
    X = independent(2000).assign(first=[0] * 500 + [1] * 1500, second=[0] * 500 + [1] * 1500)
    result = Explainer(smooth, X).diagnose("first")
    np.testing.assert_allclose(result.evidence["first"].unlike, [0.75, 0.25])
    assert result["first", "extrapolation"].value == pytest.approx(2 * 0.25 * 0.75)


def test_pd_and_ale_disagree_only_where_the_model_misbehaves_off_the_data():
    X = dependent()
    assert Explainer(lambda X: X.a + (X.a - X.twin) ** 2, X).diagnose()["a", "pd_vs_ale"].flagged
    assert not Explainer(lambda X: X.a**2 + X.twin, X).diagnose()["a", "pd_vs_ale"].flagged


def test_a_cliff_is_found_and_placed():
    result = Explainer(lambda X: X.a + X.b + 2 * (X.b > 0.6), independent(1000)).diagnose()
    assert flagged(result) == {("b", "cliff")}
    low, high = result.evidence["b"].dependence.grid[list(result["b", "cliff"].slots)]
    assert low <= 0.6 < high < low + 0.03


def test_a_step_too_small_to_matter_is_no_cliff():
    assert not Explainer(lambda X: X.a + 0.01 * (X.b > 0.6), independent(1000)).diagnose().flags


def test_thin_levels_are_named_but_identifiers_are_not():
    X = independent(500).assign(key=[f"K{row}" for row in range(500)])
    X.loc[:18, "zone"], X.loc[20:39, "zone"], X.loc[50:52, "b"] = "rare", "enough", np.nan
    result = Explainer(lambda X: X.a, X).diagnose()
    assert result["zone", "thin_levels"].detail.endswith("rows: rare.")
    assert result["b", "thin_levels"].detail.endswith("rows: missing.")
    assert "identifier" in result["key", "thin_levels"].detail and "K1" not in repr(result)


@pytest.mark.parametrize("name", simulated.FLAWED)
def test_planted_flaws_are_found(name):
    setting, kind = simulated.FLAWED[name]
    assert setting(np.random.default_rng(0)).diagnose("a")["a", kind].flagged


def test_a_sum_names_its_parts_and_spares_the_other_features():
    X = independent(600)
    X = X.assign(total=X.a + 3 * X.b + X["count"] + 2 * (X.zone == "x"))
    result = Explainer(smooth, X).diagnose()
    assert "depends on a, count, total and zone" in result["b", "extrapolation"].detail
    assert result["c", "extrapolation"].value < 0.01


def test_values_without_rows_are_never_like_the_data():
    X = independent(2000)
    X["b"] += 5 * (X.index < 600)
    X.loc[:4, "zone"] = "rare"
    evidence = Explainer(smooth, X).diagnose().evidence
    grid = evidence["b"].dependence.grid
    assert (evidence["b"].unlike[(grid > 1) & (grid < 5)] == 1).all()
    np.testing.assert_array_equal(evidence["zone"].unlike, [np.nan, 0, 0, 0])


def test_what_cannot_be_measured_is_not_zero():
    X = independent(25).assign(key=[f"K{row}" for row in range(25)])
    result = Explainer(smooth, X).diagnose()
    unknown = {(check.feature, check.kind) for check in result.checks if not check.is_measured}
    assert {("a", "extrapolation"), ("zone", "cliff"), ("count", "cliff"), ("key", "pd_vs_ale")} <= unknown
    assert result.to_frame()["value"].isna().sum() == len(unknown)
    assert f"{len(unknown)} more not measured" in repr(result)


@pytest.mark.parametrize("is_tree", [False, True])
def test_a_cliff_far_out_in_a_steep_tail_is_found_and_placed(is_tree):
    X = independent(3000)[["a", "c"]]
    edge = np.sort(X.c)[-8:-6].mean()

    def steep(X):
        return X.a + X.c / 4 + 60 * (X.c > edge)

    result = Explainer(
        DecisionTreeRegressor(max_depth=6).fit(X, steep(X)) if is_tree else steep, X
    ).diagnose()
    low, high = result.evidence["c"].dependence.grid[list(result["c", "cliff"].slots)]
    assert low <= edge < high < low + 1


def test_a_steep_tail_is_no_cliff_and_stays_off_the_curve():
    X = independent(3000)
    result = Explainer(lambda X: X.c + np.exp(X.a), X).diagnose()
    assert not result.flags
    assert result.evidence["c"].dependence.grid.max() <= X.c.quantile(0.991)


def test_thin_levels_count_rows_whatever_their_weights():
    X = pd.DataFrame({"g": ["big"] * 699 + ["light"] * 300 + ["lone"], "x": np.linspace(0, 1, 1000)})
    weights = X.g.map({"big": 100, "light": 2, "lone": 3000})
    X.loc[700:730, "x"] = np.nan
    result = Explainer(lambda X: X.g == "lone", X, sample_weight=weights).diagnose()
    assert result["g", "thin_levels"].detail.endswith("rows: lone.")
    assert not result["x", "thin_levels"].flagged


def test_monotonicity_is_checked_row_by_row():
    X = independent(400)
    ex = Explainer(lambda X: X.a * np.where(X.b < 0.2, -1, 1) - X.c, X)
    result = ex.diagnose("b", monotone={"a": "increasing", "c": -1})
    assert (np.diff(result.evidence["a"].dependence.values) > 0).all()
    assert result["a", "monotonicity"].value == pytest.approx((X.b < 0.2).mean())
    assert not result["c", "monotonicity"].flagged


def test_a_constrained_booster_is_monotone_and_a_free_one_is_not(engine):
    X = independent(400)[["a", "b"]]
    y = X.a + np.random.default_rng(3).normal(size=len(X))
    for constraint, expected in (({"a": 1}, False), (None, True)):
        model = HistGradientBoostingRegressor(max_iter=20, monotonic_cst=constraint).fit(X, y)
        result = Explainer(model, X, engine=engine).diagnose("a", monotone={"a": 1})
        assert result["a", "monotonicity"].flagged == expected


def faulty(X):
    return X.a + (X.a - X.twin) ** 2 + 4 * (X.b > 0.5)


def test_units_change_nothing():
    X = dependent()
    plain = Explainer(faulty, X).diagnose(monotone={"a": 1})
    scaled = Explainer(lambda X: 1e-6 * faulty(X.assign(a=X.a / 1e5)), X.assign(a=X.a * 1e5))
    other = scaled.diagnose(monotone={"a": 1})
    assert flagged(plain) == flagged(other) and len(flagged(plain)) >= 5
    np.testing.assert_allclose([c.value for c in plain.checks], [c.value for c in other.checks], atol=1e-6)


def test_values_take_weights_as_repeated_rows():
    X = dependent(2000)
    weights = np.random.default_rng(2).integers(1, 3, len(X))
    weighted = Explainer(faulty, X, sample_weight=weights / 7).diagnose(max_rows=None)
    repeated = Explainer(faulty, X.loc[X.index.repeat(weights)]).diagnose(max_rows=None)
    np.testing.assert_allclose(
        [c.value for c in weighted.checks], [c.value for c in repeated.checks], atol=1e-9
    )


def two_outputs(X):
    return np.column_stack([X.a, X.a + 5 * (X.b > 0.5)])


def test_several_targets_are_checked_each_on_its_own():
    result = pickle.loads(pickle.dumps(Explainer(two_outputs, independent(500)).diagnose()))
    assert [(check.feature, check.target) for check in result.flags] == [("b", "y1")]
    assert not result.sel("y0").flags
    assert result.to_frame().query("flagged")[["check", "target"]].values.tolist() == [["cliff", "y1"]]


@pytest.mark.parametrize(
    ("monotone", "message"),
    [
        ({"a": "up"}, "no direction"),
        ({"aa": 1}, "Did you mean 'a'"),
        ({"zone": 1}, "no order"),
        ({"a": 1}, "needs one target"),
        (["a"], "must be a dict"),
    ],
)
def test_a_bad_direction_is_explained(monotone, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(two_outputs, independent(50)).diagnose(monotone=monotone)
