import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer, exemplar
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "a": RNG.random(240),
        "b": RNG.normal(size=240),
        "g": RNG.choice(["u", "v", "w"], 240, p=[0.6, 0.37, 0.03]),
    }
)


def model(X):
    return X.a * np.where(X.g == "u", 3, -1) + X.b**2


def column(values, f=lambda X: 2.0 * X[:, 0], **options):
    return Explainer(f, np.asarray(values)[:, None], **options)


class TestGrids:
    @pytest.mark.parametrize("dtype", [int, float])
    def test_whole_numbers_get_distinct_whole_points(self, dtype):
        curve = column(np.arange(200, dtype=dtype)).partial_dependence()["x0"]
        assert curve.grid.dtype == dtype
        assert len(set(curve.grid)) == 50
        assert_close(curve.values, 2.0 * curve.grid.astype(int))

    def test_rules(self):
        ex = column(np.arange(1, 101) ** 2 / 8)
        grid = lambda **options: ex.partial_dependence(**options)["x0"].grid * 8  # noqa: E731
        assert_close(grid(grid_resolution=3), [1, 4901, 9801])
        assert_close(grid(grid_resolution=3, percentiles=(0, 1)), [1, 5000.5, 10000])
        assert_close(grid(grid_resolution=3, percentiles=(0.1, 0.9), grid="quantile"), [100, 2500, 8100])
        assert_close(grid(grid_resolution=100), np.arange(1, 101) ** 2)

    def test_missing_is_a_slot_of_its_own(self):
        ex = column([1, np.nan, 2, np.inf], lambda X: np.nan_to_num(X[:, 0], nan=8, posinf=0))
        curve = ex.partial_dependence()["x0"]
        assert (curve.grid.tolist(), curve.values.tolist(), curve.missing) == ([1, 2], [1, 2], 8)
        assert curve.axis.shares[-1] == 0.25

    def test_a_grid_can_ask_for_missing(self):
        ex = column([1.0, 2.0], lambda X: np.nan_to_num(X[:, 0], nan=8))
        assert ex.partial_dependence(grid=[1, None])["x0"].missing == 8

    def test_degenerate_columns(self):
        for values in (np.ones(9), np.full(9, np.nan)):
            ex = column(values, lambda X: np.nan_to_num(X[:, 0]))
            assert ex.partial_dependence()["x0"].axis.n_slots == 1
            assert not ex.ale()["x0"].means.any()
            assert ex.importance()["x0"] == 0
        rare = column(np.arange(400) < 2)
        assert np.diff(rare.partial_dependence()["x0"].values) == np.diff(rare.ale()["x0"].values) == 2

    @pytest.mark.parametrize("share", [0.03, 0.005])
    def test_a_thin_tail_gets_points(self, share):
        ex = column(np.where(np.arange(20_000) < share * 20_000, 1 + np.linspace(0, 1, 20_000) / share, 0))
        for curve in (ex.partial_dependence()["x0"], ex.ale()["x0"]):
            assert curve.grid[0] == 0
            assert (curve.grid > 1).sum() > 4

    def test_units_change_only_the_axis(self):
        plain, tiny = column(X.a), column(X.a * 1e-10, lambda X: 2e10 * X[:, 0])
        assert_close(tiny.partial_dependence()["x0"].values, plain.partial_dependence()["x0"].values)
        assert_close(tiny.ale()["x0"].values, plain.ale()["x0"].values)

    @pytest.mark.parametrize("library", [RandomForestRegressor, xgboost.XGBRegressor])
    @pytest.mark.parametrize("whole", [False, True])
    def test_splits_show_every_step(self, library, whole, engine):
        table = X[["a", "b"]].assign(a=(X.a * 500).astype(int) if whole else X.a)
        fitted = library(n_estimators=3, max_depth=5).fit(table, model(X))
        curve = Explainer(fitted, table, engine=engine).partial_dependence("a", grid="splits")["a"]
        assert curve.axis.is_stepped
        assert len(curve.grid) < 100
        everywhere = twins.dependence(fitted.predict, table, a=table.a)
        assert_close(curve.values[np.searchsorted(curve.grid, table.a)], everywhere, 1e-6)


def test_dependence_is_interventional_not_the_trees_own_shortcut(engine):
    rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [45, 5, 5, 45], axis=0)
    tree = DecisionTreeRegressor().fit(rows, rows[:, 0] + 10 * rows.prod(axis=1))
    assert_close(Explainer(tree, rows, engine=engine).partial_dependence()["x0"].values, [0, 6])


def test_a_sample_has_an_honest_error_and_a_background_is_never_cut():
    exact = Explainer(model, X).partial_dependence("a", center=True)["a"].values
    runs = [
        Explainer(model, X, rng=seed).partial_dependence("a", center=True, max_rows=120) for seed in range(80)
    ]
    assert (runs[0].info.exact, runs[0].info.n_rows) == (False, 120)
    errors = np.array([run["a"].values[-1] - exact[-1] for run in runs])
    assert np.mean([run["a"].std_error[-1] for run in runs]) == pytest.approx(
        np.sqrt(np.mean(errors**2)), rel=0.2
    )
    assert Explainer(model, X).partial_dependence("a", background=X, max_rows=10).info.exact


def test_centring_is_exact_between_grid_points():
    curve = Explainer(model, X).ice("b", grid=[-1.0, 1.0], center={"b": 0.5})["b"]
    assert_close(curve.individual, np.full((100, 2), 0.75))
    assert curve.center == 0.5


def test_ice_rows_are_named_and_the_mean_is_over_all_rows(engine):
    fitted = RandomForestRegressor(5, random_state=0).fit(X[["a", "b"]], model(X))
    ex = Explainer(fitted, X, engine=engine)
    found = ex.ice("a", n_curves=7)
    assert_close(
        found["a"].individual, twins.ice(fitted.predict, X.loc[found.rows, ["a", "b"]], a=found["a"].grid)
    )
    assert_close(found["a"].values, ex.partial_dependence("a")["a"].values)
    assert_close(found.ice_rows.predictions[0, :, 0], fitted.predict(X.loc[found.rows, ["a", "b"]]))
    assert found.ice_rows.columns["g"].values.tolist() == X.g[found.rows].tolist()
    assert ex.ice("a", rows=[5, 2]).rows.tolist() == [5, 2]


@pytest.mark.parametrize("on", ["values", "slopes"])
def test_clusters_find_the_shapes_not_the_heights(on):
    found = Explainer(model, X).ice("a", n_curves=None)
    curve = found.cluster(3, on)["a"]
    np.testing.assert_array_equal(curve.clusters, X.g != "u")
    assert curve.cluster_sizes.tolist() == [(X.g == "u").sum(), (X.g != "u").sum()]
    assert_close(curve.cluster_means[1], curve.individual[X.g != "u"].mean(axis=0))
    assert found["a"].clusters is None


def test_segments_share_one_grid():
    ex = Explainer(model, X)
    found = ex.ice("a", by="g", n_curves=20)
    assert found.segments == ("u", "v", "w")
    assert found["a"].individual.shape == (3, 20, 50)
    assert np.isnan(found["a"].individual[2, -1]).all()
    for label in found.segments:
        expected = twins.dependence(model, X[X.g == label], a=found["a"].grid)
        assert_close(found.sel(segment=label)["a"].values, expected)
        assert_close(ex.partial_dependence("a", background=X.g == label)["a"].values, expected)
    assert_close(ex.partial_dependence("a", by=X.g.to_numpy())["a"].values, found["a"].values)
    halves = ex.partial_dependence("a", by="b", by_bins=2)
    assert_close(halves["a"].values[1], twins.dependence(model, X[X.b > X.b.median()], a=found["a"].grid))


def test_exemplar_weights_act_as_repeated_rows():
    weights = RNG.integers(0, 3, len(X))
    pd.testing.assert_frame_equal(
        exemplar(X, sample_weight=weights / 3), exemplar(X.loc[X.index.repeat(weights)])
    )


class TestAle:
    def test_stays_on_the_data(self):
        a = np.linspace(0, 1, 1001)
        curve = Explainer(lambda X: X.prod(axis=1), np.column_stack([a, a])).ale("x0", n_bins=20)["x0"]
        assert np.interp(0.5, curve.grid, curve.values) - curve.values[0] == pytest.approx(0.125, abs=1e-3)

    def test_error_is_the_spread_between_data_sets(self):
        tables = [
            np.column_stack([np.arange(400) % 8, np.random.default_rng(s).normal(size=400)])
            for s in range(100)
        ]
        curves = [Explainer(lambda X: X.prod(axis=1), table).ale("x0")["x0"] for table in tables]
        assert_close(curves[0].std_error, np.std([curve.values for curve in curves], axis=0), 0.2)
        assert not Explainer(lambda X: X.sum(axis=1), tables[0]).ale("x0")["x0"].std_error.any()

    def test_missing_rows_are_left_out_of_the_bins_and_get_a_slot(self):
        def f(X):
            return np.nan_to_num(2 * X[:, 0], nan=9)

        curve = column([0, 1, 2, np.nan, 3, 4], f).ale()["x0"]
        assert_close(curve.values, column([0.0, 1, 2, 3, 4], f).ale()["x0"].values)
        assert curve.missing - curve.values[0] == pytest.approx(9)

    def test_ordered_levels_keep_their_order_and_others_are_sorted_by_likeness(self):
        levels = pd.Categorical(np.array(["a", "c", "b"])[np.digitize(X.b, [-0.5, 0.5])])
        table = pd.DataFrame({"level": levels, "b": X.b + X.a * 3})
        assert Explainer(lambda X: X.b, table).ale("level")["level"].grid.tolist() == ["a", "c", "b"]
        table["level"] = levels.as_ordered()
        assert Explainer(lambda X: X.b, table).ale("level")["level"].grid.tolist() == ["a", "b", "c"]

    def test_two_way_effects_vanish_for_an_additive_pair_of_any_kinds(self):
        table = X.assign(h=np.array(["p", "q"])[np.arange(240) % 2])
        found = Explainer(lambda X: model(X) + (X.h == "p") * (X.g == "v"), table).surfaces(method="ale")
        assert {pair for pair, s in found.items() if np.abs(s.values).max() > 1e-12} == {
            ("a", "g"),
            ("g", "h"),
        }
        assert np.abs(np.diff(np.diff(found["g", "h"].values, axis=0), axis=1)).max() == pytest.approx(1)


def test_hulls_of_levels_lines_and_missing_values():
    table = pd.DataFrame({"a": [0, 1, 2, np.nan], "b": [0.0, 1, 2, 2], "g": list("uuvv"), "h": list("pqqq")})
    found = Explainer(lambda X: X.b, table).surfaces(hull=True)
    kept = {pair: np.isfinite(surface.means[..., 0]).astype(int).tolist() for pair, surface in found.items()}
    assert kept["a", "b"] == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]]
    assert kept["a", "g"] == [[1, 0], [1, 0], [0, 1], [0, 1]]
    assert kept["g", "h"] == [[1, 1], [0, 1]]
    np.testing.assert_array_equal(found["g", "a"].values, found["a", "g"].values.T)


def test_classes_are_labels_and_probabilities_are_averaged_after_the_link(engine):
    table = X[["a", "b"]]
    fitted = HistGradientBoostingClassifier(max_iter=30).fit(table, np.where(X.b + X.a > 0.5, 2, 1))
    ex = Explainer(fitted, table, engine=engine)
    default, first = ex.partial_dependence("a"), ex.partial_dependence("a", target=1)
    assert (default.info.targets, default.info.scale, ex.interactions().info.scale) == (
        (2,),
        "response",
        "link",
    )
    assert_close(
        first["a"].values, twins.dependence(lambda X: fitted.predict_proba(X)[:, 0], table, a=first["a"].grid)
    )
    assert_close(default["a"].values, 1 - first["a"].values)


def test_pairs_and_zen_hold_the_same_surfaces():
    ex = Explainer(model, X)
    expected = ex.surfaces()
    pairs, zen = ex.pairs(n_curves=5), ex.zen([["b", "a", "g"], ["g", "b"]])
    assert pairs.curves["a"].individual.shape == (5, 20)
    assert_close(pairs.predictions[:, 0], model(X))
    for pair, surface in expected.items():
        assert_close(pairs.surfaces[pair].values, surface.values)
        assert_close(zen.surfaces[pair].values, surface.values)
    assert [set(path) for path in ex.zen().paths] == [{"a", "g"}]
    assert ex.zen("all").paths == (("a", "b", "g"),)


def test_the_default_zen_path_starts_with_the_strongest_pair_and_joins_up():
    corners = np.array(np.meshgrid(*[[-1.0, 1.0]] * 5)).reshape(5, -1).T

    def f(X):
        return 4 * X[:, 0] * X[:, 1] + 3 * X[:, 2] * X[:, 3] + 2 * X[:, 1] * X[:, 4] + X[:, 4] * X[:, 3]

    assert Explainer(f, corners).zen().paths == (("x0", "x1", "x4", "x3", "x2"),)
