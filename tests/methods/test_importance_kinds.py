import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from interplay import Explainer
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {"rare": RNG.random(600) < 0.05, "smooth": RNG.random(600), "junk": RNG.random(600), "unused": 0.0}
).astype(float)
y = 2 * X.rare + 4 * X.smooth + RNG.normal(0, 0.3, 600)


@pytest.mark.parametrize(
    "model",
    [
        ensemble.HistGradientBoostingRegressor(max_iter=30),
        ensemble.GradientBoostingRegressor(n_estimators=30),
        ensemble.RandomForestRegressor(10),
        xgboost.XGBRegressor(n_estimators=30),
        lightgbm.LGBMRegressor(n_estimators=30, verbose=-1),
        catboost.CatBoostRegressor(30, verbose=0, allow_writing_files=False),
    ],
    ids=lambda model: type(model).__name__,
)
def test_total_gain_ranks_alike_in_every_library(model):
    ex = Explainer(model.fit(X, y), X, y)
    found = ex.importance("impurity", normalize=True)
    assert found.top(4) == ["smooth", "rare", "junk", "unused"]
    assert (found["unused"], found.values.sum()) == (0, pytest.approx(1))
    assert found["smooth"] == pytest.approx(0.87, abs=0.07)
    assert_close(ex.vivi(importance="impurity", reorder=False).importance, ex.importance("impurity").values)


def test_gains_and_other_measures_are_the_librarys_own():
    model = xgboost.XGBRegressor(n_estimators=20, gamma=1).fit(X, y)
    ex = Explainer(model, X)
    for kind, theirs in [("impurity", "total_gain"), ("weight", "weight"), ("cover", "cover")]:
        scores = model.get_booster().get_score(importance_type=theirs)
        assert_close(ex.importance(kind).values, [scores.get(name, 0) for name in X], 1e-5)
    model = lightgbm.LGBMRegressor(n_estimators=20, verbose=-1).fit(X, y)
    assert_close(
        Explainer(model, X).importance("impurity").values, model.booster_.feature_importance("gain"), 1e-5
    )
    with pytest.raises(ValueError, match=r"Did you mean 'split'"):
        Explainer(model, X).importance("splits")


def test_a_grown_forest_uses_up_the_impurity_of_its_roots():
    labels = np.digitize(y, [1.5, 3])
    model = ensemble.RandomForestClassifier(10, random_state=0).fit(X, labels)
    gini = [
        len(drawn) * (1 - np.sum((np.bincount(labels[drawn]) / len(drawn)) ** 2))
        for drawn in model.estimators_samples_
    ]
    found = Explainer(model, X).importance("impurity")
    assert found.values.shape == (4,)
    assert found.values.sum() == pytest.approx(np.mean(gini))


@pytest.mark.parametrize("task", ["regression", "classes", "one class"])
@pytest.mark.parametrize("weights", [None, RNG.random(600)], ids=["plain", "weighted"])
def test_out_of_bag_importance_is_breimans(task, weights, engine):
    truth = y.to_numpy() if task == "regression" else np.digitize(y, [1.5, 3])
    library = ensemble.RandomForestRegressor if task == "regression" else ensemble.RandomForestClassifier
    model = library(12, random_state=0).fit(X, truth)
    ex, rises = Explainer(model, X, truth, sample_weight=weights, engine=engine), []
    for tree, drawn, rng in zip(
        model.estimators_, model.estimators_samples_, ex._context.rng("out of bag").spawn(12), strict=True
    ):
        unseen = np.setdiff1d(np.arange(600), drawn)
        rows, donors = (
            X.to_numpy()[unseen],
            ex._context.rows.where(np.isin(np.arange(600), unseen)).draw(len(unseen), rng),
        )
        counted = (np.ones(600) if weights is None else weights)[unseen] * (
            truth[unseen] == 1 if task == "one class" else 1
        )
        errors = [
            tree.predict(table) - truth[unseen]
            for table in (rows, *(twins.shuffled(rows, [f"x{j}"], donors) for j in range(4)))
        ]
        losses = np.average(
            np.square(errors) if task == "regression" else np.not_equal(errors, 0), 1, counted
        )
        rises.append(losses[1:] - losses[0])
    options = {"target": 1} if task == "one class" else {}
    raw, error = np.mean(rises, axis=0), np.std(rises, axis=0) / np.sqrt(12)
    assert_close(ex.importance("oob", **options).values, raw)
    assert_close(ex.importance("oob", scaled=True, **options).values, [*(raw[:3] / error[:3]), 0])


def test_kinds_refuse_what_they_cannot_describe():
    forest = ensemble.RandomForestRegressor(5).fit(X, y)
    for ex, kind, options, message in [
        (Explainer(forest, X[::-1], y[::-1]), "oob", {}, "its training rows"),
        (Explainer(forest, X), "oob", {}, "needs y"),
        (Explainer(forest, X, y), "competing", {}, "single decision tree"),
        (Explainer(LinearRegression().fit(X, y), X), "impurity", {}, "needs the model's trees.*permutation"),
        (Explainer(forest, X), "impurity", {"loss": "mae"}, "takes no 'loss'.*'normalize'"),
        (Explainer(forest, X), "pd", {"groups": [["rare", "junk"]]}, "no single curve"),
    ]:
        with pytest.raises(ValueError, match=message):
            ex.importance(kind, **options)


def test_a_competitor_scores_though_the_tree_never_uses_it():
    table = pd.DataFrame(
        {"a": X.smooth, "level": np.array(list("qpr"))[np.digitize(X.smooth, [0.3, 0.6])], "junk": X.junk}
    )
    labels = X.smooth > 0.62
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["level"]), remainder="passthrough"),
        DecisionTreeClassifier(),
    )
    ex = Explainer(model.fit(table, labels), table, labels)

    def impurity(rows):
        return 2 * labels[rows].sum() * (~labels[rows]).mean()

    everyone, is_r = table.a >= 0, table.level == "r"
    assert ex.importance("impurity")["level"] == 0
    assert_close(
        ex.importance("competing", n_competitors=1).values,
        [impurity(everyone), impurity(everyone) - impurity(is_r), 0],
    )


def test_curve_slopes_see_a_valley_and_sampling_has_an_error():
    table = RNG.uniform(-1, 1, (2000, 3))

    def model(X):
        return X[:, 0] ** 2 + X[:, 1] * (1 + X[:, 2])

    assert Explainer(model, table).importance("pd", measure="slopes", grid={"x0": [1, -1, 0]})[
        "x0"
    ] == pytest.approx(2)
    for measure in ("variance", "slopes"):
        runs = [
            Explainer(model, table, rng=seed).importance("pd", measure=measure, max_rows=100)
            for seed in range(50)
        ]
        assert np.mean([run.std_error[1] for run in runs]) == pytest.approx(
            np.std([run["x1"] for run in runs]), rel=0.3
        )


def test_conditional_shuffles_discount_what_other_features_know():
    a, noise, free = RNG.normal(size=(3, 1000))
    table = pd.DataFrame(
        {"a": a, "twin": a + 0.2 * noise, "free": free, "sign": np.where(a > 0, "up", "down")}
    )
    ex = Explainer(lambda X: X.twin + X.free + (X.sign == "up"), table)
    plain, given = ex.importance(), ex.importance(conditional=True)
    assert given["twin"] == pytest.approx(0.2 * np.sqrt(2), rel=0.25)
    assert given["free"] == pytest.approx(plain["free"], rel=0.1)
    assert given["sign"] < plain["sign"] / 4
    assert "conditional" in given.label
    groups = ex.associations().groups()
    assert [set(members) for members in groups.values()] == [{"a", "twin", "sign"}]
    assert max(ex.importance(groups=groups, conditional=True).values) > 1.5


def test_associations_are_clustered_and_signed():
    a, b, noise = RNG.normal(size=(3, 300))
    table = pd.DataFrame({"a": a, "b": b, "minus a": -a + 0.1 * noise, "exp b": np.exp(b)})
    found = Explainer(lambda X: X.a, table).associations()
    assert_close(found.values, table[list(found.features)].corr("spearman"))
    assert sorted(map(sorted, found.groups().values())) == [["a", "minus a"], ["b", "exp b"]]
    assert abs(found.features.index("a") - found.features.index("minus a")) == 1
    assert list(found.groups(0.9999).values()) in ([["b", "exp b"]], [["exp b", "b"]])


def test_a_tree_is_described_in_raw_names_and_units():
    table = pd.DataFrame({"age": np.arange(20, 80), "zone": list("nsw") * 20})
    truth = 10.0 * (table.age > 49) + (table.zone == "s")
    steps = make_column_transformer((OneHotEncoder(), ["zone"]), (FunctionTransformer(np.log), ["age"]))
    ex = Explainer(make_pipeline(steps, DecisionTreeRegressor()).fit(table, truth), table)
    found = ex.tree()
    assert found.condition == (
        "",
        "age \u2264 49",
        "zone is n, w",
        "zone is s",
        "age > 49",
        "zone is n, w",
        "zone is s",
    )
    assert_close(found.values, [16 / 3, 1 / 3, 0, 1, 31 / 3, 10, 11])
    assert_close(found.share * 6, [6, 3, 2, 1, 3, 2, 1])
    assert ex.tree(max_depth=1).is_cut.tolist() == [False, True, True]


@pytest.mark.parametrize("kind", ["impurity", "oob", "feature_importances_"])
@pytest.mark.parametrize("options", [{"scale": "bogus"}, {"max_rows": "x"}])
def test_shared_keywords_are_checked_by_kinds_that_do_not_use_them(kind, options):
    X = np.random.default_rng(0).normal(size=(40, 2))
    ex = Explainer(RandomForestRegressor(3).fit(X, X[:, 0]), X, X[:, 0])
    with pytest.raises(ValueError, match=next(iter(options))):
        ex.importance(kind, **options)
