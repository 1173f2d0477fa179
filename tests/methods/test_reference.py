"""Agreement with the R packages vivid, hstats, pdp, ALEPlot, distillML and rpart."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from interplay import Explainer, exemplar
from tests.closed_form import CLASSIFIERS, FOLDER, MODELS, load
from tests.twins import assert_close

each_model = pytest.mark.parametrize("name", MODELS)


def off_diagonal(matrix):
    return np.nan_to_num(np.array(matrix, float))


def lattice(table, a, b):
    return {name: list(dict.fromkeys(table[name])) for name in (a, b)}


def at_points(surface, table):
    first, second = (
        [list(grid).index(x) for x in table[n]]
        for n, grid in zip(surface.features, surface.grid, strict=True)
    )
    return surface.values[first, second]


@each_model
@pytest.mark.parametrize("normalize", [False, True])
def test_h_equals_vivid_on_all_rows(name, normalize):
    figures, X = load("vivi", name)
    found = Explainer(MODELS[name], X).interactions(normalize=normalize)
    assert found.info.exact
    assert_close(found.values, off_diagonal(figures["normalised" if normalize else "unnormalised"]))


@each_model
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("normalize", [False, True])
def test_h_equals_hstats(name, weighted, normalize):
    figures, X = load("hstats", name)
    weights = 1 + np.arange(len(X)) % 3 if weighted else None
    pairwise = (figures["weighted"]["values"] if weighted else figures["exact"])["h2_pairwise"]
    expected = pairwise["normalised_squared" if normalize else "unnormalised_squared"]
    found = Explainer(MODELS[name], X, sample_weight=weights).interactions(normalize=normalize)
    assert_close([found[tuple(pair.split(":"))] ** 2 for pair in expected], list(expected.values()))


@each_model
def test_curves_equal_pdp(name):
    figures, X = load("pdp", name)
    ex = Explainer(MODELS[name], X)
    for case in figures["one_way"]:
        feature = case["feature"]
        for key in {
            "default_grid",
            "approx_default_grid",
            "quantiles_deciles",
            "trim_outliers_resolution_10",
        } & set(case):
            found = ex.partial_dependence(feature, grid={feature: case[key][feature]}, approx="approx" in key)
            assert_close(found[feature].values, case[key]["yhat"])
            assert found.info.exact == ("approx" not in key)
        for key in ("ice_resolution_5", "centred_ice_resolution_5"):
            found = ex.ice(feature, grid=case[key]["grid"], n_curves=None, center="centred" in key)
            assert_close(found[feature].individual, case[key]["curves"])


def test_a_uniform_grid_over_the_whole_range_is_pdps_default():
    figures, X = load("pdp", "friedman")
    found = Explainer(MODELS["friedman"], X).partial_dependence("x1", grid_resolution=51, percentiles=(0, 1))
    assert_close(found["x1"].grid, figures["one_way"][0]["default_grid"]["x1"])


@each_model
def test_exemplar_equals_pdps(name):
    figures, X = load("pdp", name)
    row = exemplar(X)
    assert row.iloc[0].to_dict() == pytest.approx(figures["exemplar"])
    assert row.dtypes.equals(X.dtypes)


@each_model
def test_surfaces_equal_pdp(name):
    figures, X = load("pdp", name)
    ex = Explainer(MODELS[name], X)
    for case in figures["two_way"]:
        pair = tuple(case["features"])
        for key in ("full", "approx"):
            found = ex.surfaces(pair, grid=lattice(case["full"], *pair), approx=key == "approx")[pair]
            assert_close(at_points(found, case[key]), case[key]["yhat"])
        if "species" not in pair:  # pdp masks numeric pairs only
            masked = ex.surfaces(pair, grid=lattice(case["full"], *pair), hull=True)[pair]
            assert_close(at_points(masked, case["chull"]), case["chull"]["yhat"])


@each_model
def test_surfaces_and_hulls_equal_vivid(name):
    figures, X = load("vivi", name)
    for case in figures["surfaces"]:
        pair = tuple(case["features"])
        masked = Explainer(MODELS[name], X).surfaces([pair], grid=lattice(case["full"], *pair), hull=True)[
            pair
        ]
        assert_close(at_points(masked, case["convexHull"]), case["convexHull"]["pd"])
        assert np.isfinite(masked.values).sum() == len(case["convexHull"]["pd"])


def in_order_of(grid, levels):
    """The order of levels is defined up to reversal."""
    step = 1 if list(grid[:1]) == levels[:1] else -1
    assert list(grid[::step]) == pytest.approx(levels)
    return step


@each_model
def test_ale_equals_aleplot(name):
    figures, X = load("aleplot", name)
    ex = Explainer(MODELS[name], X)
    for case in figures["one_way"]:
        curve = ex.ale(case["feature"], n_bins=case["K"])[case["feature"]]
        assert_close(curve.values[:: in_order_of(curve.grid, case["x"])], case["ale"], scale=1)
    for case in figures["two_way"]:
        surface = ex.surfaces(case["features"], method="ale", n_bins=case["K"])[tuple(case["features"])]
        assert_close(surface.grid[1], case["x2"])
        assert_close(
            surface.values[:: in_order_of(surface.grid[0], case["x1"])], case["ale_rows_follow_x1"], scale=1
        )
        assert surface.empty.sum() == case["empty_cells"]


@each_model
def test_centring_equals_distillml(name):
    figures, X = load("distillml", name)
    ex = Explainer(MODELS[name], X)
    for feature, case in figures["per_feature"].items():
        if X[feature].dtype.kind == "i":  # distillML puts fractions into an integer column
            ex = Explainer(MODELS[name], X.astype({feature: float}))
        assert_close(ex.partial_dependence(feature, grid=case["grid"])[feature].values, case["pd"])
        curve = ex.ice(feature, grid=case["grid"], center={feature: case["center_at"]}, rows=[0, 1, 2])[
            feature
        ]
        assert_close(curve.values, case["centred_pd"], scale=1)
        assert_close(curve.individual, case["centred_ice_first_3_rows"], scale=1)
    case = figures["custom"]
    found = ex.partial_dependence(
        case["feature"], grid=case["grid"], center={case["feature"]: case["center_at"]}
    )
    assert_close(found[case["feature"]].values, case["centred_pd"])
    pair, table = tuple(figures["two_way"]["features"]), figures["two_way"]["values"]
    assert_close(at_points(ex.surfaces(pair, grid=lattice(table, *pair))[pair], table), table["preds"])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_equal_vivid_and_pdp(name):
    figures, X = load("classification", name)
    ex, feature = Explainer(CLASSIFIERS[name], X), figures["parameters"]["pd_feature"]
    for label, case in figures["per_class"].items():
        found = ex.interactions(target=label, scale="link")
        assert_close(found.values, off_diagonal(case["vivi_unnormalised_logit_scale"]))
        found = ex.interactions(target=label, normalize=True)
        assert_close(found.values, off_diagonal(case["vivi_normalised_probability_scale"]))
        grid = case["pdp_probability"][feature]
        assert_close(
            ex.partial_dependence(feature, grid=grid, target=label)[feature].values,
            case["pdp_probability"]["yhat"],
        )
        # For two classes pdp shows half the log-odds.
        halved = 2 if len(figures["classes"]) == 2 else 1
        logit = ex.partial_dependence(feature, grid=grid, target=label, scale="link")[feature].values
        assert_close(logit / halved, case["pdp_centred_logit"]["yhat"])


@each_model
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("normalize", [False, True])
def test_higher_order_h_equals_hstats(name, weighted, normalize):
    figures, X = load("hstats", name)
    ex = Explainer(MODELS[name], X, sample_weight=1 + np.arange(len(X)) % 3 if weighted else None)
    figures = figures["weighted"]["values"] if weighted else figures["exact"]
    key = "normalised_squared" if normalize else "unnormalised_squared"
    assert_close(ex.total_interaction(normalize=normalize).squared, [figures["h2"][key]["all"]])
    overall = ex.overall_interactions(normalize=normalize)
    assert_close(overall.squared, [figures["h2_overall"][key][feature] for feature in X])
    expected = figures["h2_threeway"][key]
    triples = ex.three_way_interactions(list(X), normalize=normalize)
    assert_close(
        [triples[tuple(term.split(":"))] ** 2 for term in expected], list(expected.values()), scale=1
    )
    assert overall.info.exact


@each_model
def test_curve_variance_and_surrogate_equal_distillml(name):
    figures, X = load("distillml", name)
    X = X.astype({feature: float for feature in X if X[feature].dtype.kind == "i"})
    ex = Explainer(MODELS[name], X)
    found = ex.importance(
        "pd", grid={feature: case["grid"] for feature, case in figures["per_feature"].items()}
    )
    assert_close(found.values, [figures["pdp_rank"]["Variance"][feature] for feature in X])
    surrogate, expected = ex.distill(), figures["distill"]
    assert surrogate.intercept == pytest.approx(expected["intercept"])
    assert_close(np.hstack(list(surrogate.weights.values())), list(expected["weights"].values()), 1e-6)
    # distillML calls the model again for new rows. We interpolate, so compare within the data's range.
    rows, numbers = pd.DataFrame(expected["new_rows"]), X.select_dtypes("number")
    inside = ((rows[numbers.columns] >= numbers.min()) & (rows[numbers.columns] <= numbers.max())).all(axis=1)
    assert inside.sum() >= 4
    assert_close(
        surrogate.predict(rows[inside]), np.array(expected["predictions_without_snapping"])[inside], 2e-3
    )


@pytest.mark.parametrize(
    ("name", "library"), [("anova", DecisionTreeRegressor), ("class", DecisionTreeClassifier)]
)
def test_competing_splits_equal_rpart(name, library):
    figures, X = load("rpart", name)
    y, splits = pd.read_csv(FOLDER / figures["data"])["y"], pd.DataFrame(figures["splits"])
    model = library(min_samples_split=20, min_samples_leaf=7, random_state=0).fit(X, y)
    # rpart prunes by its own rule, so cut the tree back to its splits.
    tree, primary = model.tree_, splits[splits.role == "primary"]
    for node in range(tree.node_count):
        if not np.isclose(
            primary.threshold[primary.feature == X.columns[tree.feature[node]]], tree.threshold[node]
        ).any():
            tree.children_left[node] = tree.children_right[node] = -1
    assert sorted(np.unique(model.apply(X), return_counts=True)[1]) == figures["rows_in_leaves"]

    splits["gain"] = splits.improve * (splits.risk if name == "anova" else 1)
    for ex in (Explainer(model, X, y, engine=engine) for engine in ("tree", "predict")):
        for found, counted in [
            (ex.importance("competing"), splits),
            (ex.importance("competing", n_competitors=0), splits[splits.role == "primary"]),
            (ex.importance("impurity"), splits[splits.role == "primary"]),
        ]:
            assert_close(found.values, counted.groupby("feature").gain.sum().reindex(X.columns, fill_value=0))
