"""Refits give what their folds' own models give, and intervals that cover the mean over fresh training sets."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from scipy import sparse
from sklearn import model_selection as selection
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from interplay import Explainer, compare, refits
from tests import twins
from tests.twins import assert_close

N = 150
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["a", "b", "noise"], index=np.arange(N)[::-1] + 500)
X["zone"] = pd.Categorical(RNG.choice(["east", "north", "west"], N))
Y = 2 * X.a + X.a * X.b + (X.zone == "west") + 0.3 * RNG.normal(size=N)
NUMBERS = X.drop(columns="zone")
FOLDS = selection.KFold(3, shuffle=True, random_state=0)
BOOSTER = lightgbm.LGBMRegressor(n_estimators=15, min_child_samples=5, n_jobs=1, verbose=-1)
ENCODED = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
MODELS = {"trees": BOOSTER, "called": make_pipeline(ENCODED, KNeighborsRegressor())}


@pytest.fixture(scope="module", params=MODELS)
def refitted(request):
    return refits(MODELS[request.param], X, Y, cv=FOLDS)


def fold_mean(found, statistic, table=X):
    pairs = zip(found.estimators, found.held_out, strict=True)
    return np.mean([statistic(model.predict, twins.take(table, rows)) for model, rows in pairs], axis=0)


def test_curves_and_surfaces_are_means_over_the_held_out_rows_on_the_grid_of_all(refitted):
    curves = refitted.partial_dependence(grid_resolution=6)
    alone = Explainer(refitted.estimators[0], X).partial_dependence(grid_resolution=6)
    for name, curve in curves.items():
        assert np.array_equal(curve.grid, alone[name].grid)
        points = {name: curve.grid}
        assert_close(
            curve.values, fold_mean(refitted, lambda f, own, at=points: twins.dependence(f, own, **at))
        )
        assert (curve.lower < curve.values).all() and (curve.values < curve.upper).all()
    assert_close(curves.to_frame()["upper"][:6], curves["a"].upper)
    surface = refitted.surfaces(("a", "zone"), grid_resolution=4)["a", "zone"]
    axes = list(zip(surface.features, surface.grid, strict=True))
    assert_close(surface.values, fold_mean(refitted, lambda f, own: twins.surface(f, own, *axes)))
    assert_close(surface.transposed().lower, surface.lower.T)
    assert (curves.info.n_refits, curves.info.n_rows, curves.info.exact) == (3, N, True)


def test_h_is_the_mean_of_each_folds_own(refitted):
    pairs = zip(refitted.estimators, refitted.held_out, strict=True)
    alone = [Explainer(model, X.iloc[rows]) for model, rows in pairs]
    for question in ("interactions", "overall_interactions", "total_interaction", "three_way_interactions"):
        found = getattr(refitted, question)(max_rows=None)
        assert_close(found.values, np.mean([getattr(ex, question)(max_rows=None).values for ex in alone], 0))
        assert (found.lower >= 0).all() and (found.upper >= found.values).all()
    matrix = refitted.vivi(reorder=False)
    assert_close(np.diag(matrix.values), refitted.importance().values)
    assert_close(np.diag(matrix.lower), refitted.importance().lower)
    assert_close(matrix.lower[0, 1:], refitted.interactions().lower[0, 1:])
    assert_close(matrix.upper[0, 1:], refitted.interactions().upper[0, 1:])
    assert_close(matrix.values[0, 1], refitted.interactions()["a", "b"])


def test_each_row_is_predicted_and_explained_by_the_refit_that_did_not_see_it(refitted):
    expected = selection.cross_val_predict(clone(refitted.estimators[0]), X, Y, cv=FOLDS)
    found = refitted.shapley(background=X[:8], interactions=True)
    assert np.array_equal(found.rows, np.arange(N))
    assert_close(found.predictions, expected)
    assert_close(found.base + found.values.sum(axis=1), expected)
    for model, rows in zip(refitted.estimators, refitted.held_out, strict=True):
        alone = Explainer(model, X).shapley(rows=rows, background=X[:8], interactions=True)
        assert_close(found.values[rows], alone.values)
        assert_close(found["a", "b"][rows], alone["a", "b"])
    by_zone = pd.Series(expected).groupby(X.zone.to_numpy()).mean()
    assert_close(refitted.calibration("zone")["zone"].predicted[:, 0], by_zone)
    lines = refitted.ice("a", rows=refitted.held_out[1][:4], grid=[0.0, 1.0])["a"].individual
    assert_close(lines, twins.ice(refitted.estimators[1].predict, X.iloc[refitted.held_out[1][:4]], a=[0, 1]))


def test_new_rows_get_the_mean_of_all_refits(refitted):
    found = refitted.shapley(X[:3], background=X[:8])
    each = [Explainer(model, X).shapley(X[:3], background=X[:8]) for model in refitted.estimators]
    assert_close(found.values, np.mean([one.values for one in each], axis=0))
    assert_close(found.predictions, np.mean([model.predict(X[:3]) for model in refitted.estimators], axis=0))


def test_ale_of_a_linear_model_has_the_mean_slope_even_where_a_fold_lacks_a_bin():
    found = refits(LinearRegression(), NUMBERS, Y, cv=selection.KFold(10))
    slope = np.mean([model.coef_[0] for model in found.estimators])
    for n_bins in (2, 40):
        curve = found.ale("a", n_bins=n_bins)["a"]
        assert_close(np.diff(curve.values), slope * np.diff(curve.grid))
    assert np.abs(found.surfaces(("a", "b"), method="ale")["a", "b"].values).max() < 1e-9


def test_importance_gives_each_features_range_of_ranks(refitted):
    found = refitted.importance()
    assert found.top(1) == ["a"] and found.lower[0] > 0
    assert found.rank_range[0].tolist() == [1, 1] and found.rank_range[2, 0] > 1
    assert list(found.select(["b", "a"]).to_frame()["worst_rank"])[1] == 1
    assert "held-out rows of 3 refits" in repr(found)
    for kind in ("shapley", "pd"):
        assert refitted.importance(kind).top(1) == ["a"]


def test_a_feature_that_is_constant_within_each_held_out_group_is_still_shuffled():
    site = np.arange(N) // 30
    table = NUMBERS.assign(height=1.0 * site, site=site)
    found = refits(LinearRegression(), table, Y + 5 * site, cv=selection.LeaveOneGroupOut(), groups="site")
    assert "site" not in found.features
    assert found.importance().top(1) == ["height"]


@pytest.mark.parametrize("groups", [None, {"both": ["a", "b"]}])
def test_drop_importance_is_the_rise_in_loss_of_a_model_without_the_columns(groups):
    found = refits(LinearRegression(), NUMBERS, Y, cv=FOLDS).importance("drop", groups=groups, loss="mse")

    def losses(dropped):
        table = NUMBERS.drop(columns=dropped)
        return -selection.cross_val_score(
            LinearRegression(), table, Y, cv=FOLDS, scoring="neg_mean_squared_error"
        )

    rises = np.array([losses((groups or {}).get(name, name)) - losses([]) for name in found.features])
    assert_close(found.values, rises.mean(axis=1))
    assert_close(found.std_error, rises.std(axis=1, ddof=1) * np.sqrt(1 / 3 + 1 / 2))


def test_drop_importance_of_a_classifier_is_the_fall_in_auc():
    def auc(table):
        return selection.cross_val_score(
            LogisticRegression(), table, Y > 0, cv=FOLDS, scoring="roc_auc"
        ).mean()

    found = refits(LogisticRegression(), NUMBERS, Y > 0, cv=FOLDS).importance("drop")
    assert found["a"] == pytest.approx(auc(NUMBERS) - auc(NUMBERS.drop(columns="a")), abs=1e-3)


def test_a_copy_takes_over_from_a_dropped_feature():
    found = refits(BOOSTER, X.assign(copy=X.a), Y, cv=FOLDS)
    assert found.importance()["a"] > 1
    assert abs(found.importance("drop")["a"]) < 0.05
    assert found.importance("drop", groups=[["a", "copy"]])["a + copy"] > 1


def test_the_result_of_cross_validate_gives_the_same():
    fitted = selection.cross_validate(BOOSTER, X, Y, cv=FOLDS, return_estimator=True, return_indices=True)
    given, own = refits(fitted, X, Y), refits(BOOSTER, X, Y, cv=FOLDS)
    assert given.estimators == tuple(fitted["estimator"])
    for kind in ("permutation", "drop", "impurity"):
        assert_close(given.importance(kind).upper, own.importance(kind).upper)


def test_weights_and_offsets_are_used_in_fitting():
    weights, exposure = RNG.integers(1, 4, N), RNG.uniform(0.2, 2, N)
    counts, model = (
        RNG.poisson(exposure * np.exp(X.a)),
        xgboost.XGBRegressor(n_estimators=5, objective="count:poisson", n_jobs=1),
    )
    table = NUMBERS.assign(n=counts, w=weights, log_exposure=np.log(exposure))
    found = refits(model, table, "n", cv=FOLDS, sample_weight="w", offset="log_exposure")
    train, _ = next(FOLDS.split(X))
    expected = clone(model).fit(
        NUMBERS.iloc[train], counts[train], sample_weight=weights[train], base_margin=np.log(exposure)[train]
    )
    assert_close(found.estimators[0].predict(NUMBERS), expected.predict(NUMBERS))
    assert found.importance("drop").top(1) == ["a"]
    weighted = refits(make_pipeline(ENCODED, LinearRegression()), X, Y, cv=FOLDS, sample_weight=weights)
    expected = clone(weighted.estimators[0]).fit(
        X.iloc[train], Y.iloc[train], linearregression__sample_weight=weights[train]
    )
    assert_close(weighted.estimators[0].predict(X), expected.predict(X))


def test_a_number_of_folds_keeps_groups_whole():
    groups = np.arange(N) % 15
    found = refits(LogisticRegression(), NUMBERS, Y > 0, groups=groups)
    assert sorted(np.concatenate([np.unique(groups[rows]) for rows in found.held_out])) == list(range(15))


@pytest.mark.parametrize(
    "cv",
    [
        selection.TimeSeriesSplit(3),
        selection.ShuffleSplit(3, test_size=0.3, random_state=0),
        selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_any_splitter_serves(cv):
    found = refits(BOOSTER, X, Y, cv=cv)
    curve = found.partial_dependence("a", grid=[0.0, 1.0])["a"]
    assert_close(curve.values, fold_mean(found, lambda f, own: twins.dependence(f, own, a=[0, 1])))
    values = found.shapley()
    assert np.array_equal(values.rows, np.unique(np.concatenate(found.held_out)))
    for row, prediction in zip(values.rows[::20], values.predictions[::20], strict=True):
        model = next(one for one, rows in zip(found.estimators, found.held_out, strict=True) if row in rows)
        assert prediction == pytest.approx(model.predict(X.iloc[[row]])[0])


@pytest.mark.parametrize(
    "table", [NUMBERS.to_numpy(), pl.from_pandas(NUMBERS), sparse.csr_array(NUMBERS.to_numpy())]
)
def test_any_table_and_several_classes_serve(table):
    classes = np.array(["low", "middle", "high"])[np.digitize(Y, [-1, 1])]
    forest = RandomForestClassifier(5, min_samples_leaf=3, random_state=0)
    found = refits(forest, table, classes, cv=3)
    expected = selection.cross_val_predict(forest, NUMBERS, classes, cv=3, method="predict_proba")
    assert_close(found.shapley().predictions, expected)
    assert found.importance().sel().ranking()[0] == 0
    assert found.importance("drop").ranking()[0] == 0
    assert found.partial_dependence(0, by=classes).sel("high", "low")[found.features[0]].upper.shape == (50,)


def test_a_stepped_curve_has_the_splits_of_every_refit():
    found = refits(BOOSTER, X, Y, cv=FOLDS)
    own = [Explainer(model, X).partial_dependence("a", grid="splits")["a"].grid for model in found.estimators]
    assert np.array_equal(
        found.partial_dependence("a", grid="splits")["a"].grid, np.unique(np.concatenate(own))
    )


def test_refits_can_be_compared():
    both = compare({name: refits(model, X, Y, cv=FOLDS) for name, model in MODELS.items()})
    assert set(both.importance().to_frame()["model"]) == set(MODELS)
    assert both.shapley(rows=[0, 1], background=X[:5]).differences().values.shape == (2, 4)


def test_intervals_cover_the_mean_over_fresh_training_sets():
    """A stable model's refits differ least, so the plain error over folds is furthest off for it."""
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        table = rng.normal(size=(100, 2))
        one = refits(LinearRegression(), table, table[:, 0] + 2 * rng.normal(size=100))
        curves = one.partial_dependence(grid={0: [1.5], 1: [1.5]}).to_frame()
        found.append(curves[["effect", "lower", "upper"]].to_numpy().T)
    means, lower, upper = np.swapaxes(found, 0, 1)
    assert ((lower <= [1.5, 0.0]) & (upper >= [1.5, 0.0])).mean() >= 0.88
    assert np.median(upper - lower) < 8 * means.std(axis=0).mean()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda table: table.a, {}, "cannot be copied and fitted again"),
        ({"test_score": [1]}, {}, "return_estimator=True, return_indices=True"),
        (LinearRegression(), {"cv": [(np.arange(100), np.arange(100, N))]}, "There are 1 folds"),
        (LinearRegression(), {"cv": [([0, 1], [1, 2]), ([3, 4], [5])]}, "also fitted on"),
        (LinearRegression(), {"cv": [([0, 1], [N]), ([3, 4], [5])]}, "beyond the 150"),
        (LinearRegression(), {"cv": [([0, 1], [2]), ([0, 1], [5])]}, "same rows"),
        (KNeighborsRegressor(), {"sample_weight": np.arange(N)}, "fit takes no sample_weight"),
        (RandomForestRegressor(2), {"offset": np.ones(N)}, "fit takes no offset"),
        (LinearRegression(), {"seed": 1}, "unexpected keyword argument 'seed'"),
    ],
)
def test_bad_input_names_its_cause(model, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        refits(model, NUMBERS, Y, **options)


def test_questions_that_need_more_say_so():
    with pytest.raises(ValueError, match=r"interplay\.refits"):
        Explainer(LinearRegression().fit(NUMBERS, Y), NUMBERS, Y).importance("drop")
    one_by_one = refits(LinearRegression(), NUMBERS[:20], Y[:20], cv=selection.LeaveOneOut())
    assert one_by_one.importance().top(1) == ["a"]
    with pytest.raises(ValueError, match="holds out only 1"):
        one_by_one.interactions()
    with pytest.raises(ValueError, match="Every fold needs every class"):
        refits(LogisticRegression(), NUMBERS, np.append(np.arange(N - 1) % 2, 2), cv=selection.KFold(3))


def test_the_report_is_of_rows_that_the_refits_did_not_see(tmp_path):
    noise = np.random.default_rng(1).normal(size=N)
    page = refits(RandomForestRegressor(5, random_state=0), NUMBERS, noise, cv=3).report(
        tmp_path / "page.html"
    )
    assert "3 refits" in page.read_text(encoding="utf-8")
