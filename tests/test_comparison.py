import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot as plt
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer, compare
from tests import twins
from tests.plots.checks import assert_legible
from tests.twins import assert_close

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 3)), columns=["a", "b", "c"])
y = np.where(X.a + X.a * X.b > 0, "yes", "no")
BOOSTED = Explainer(HistGradientBoostingClassifier(max_iter=10).fit(X, y), X, y)
LINEAR = Explainer(LogisticRegression().fit(X[["b", "a"]], y), X, y, rng=5)
FOREST = Explainer(RandomForestClassifier(5, random_state=0).fit(X, y), X, y)


def test_the_scale_is_the_response_unless_the_links_match():
    for other, expected in ((LINEAR, "link"), (FOREST, "response")):
        both = compare({"boosted": BOOSTED, "other": other})
        for found in (both.shapley(), both.interactions(), both.vivi(), both.importance("shapley")):
            assert [result.info.scale for result in found.values()] == [expected] * 2
        assert both.partial_dependence().info.scale == both.ale().info.scale == "response"
        assert_close(both.shapley()["boosted"].values, BOOSTED.shapley(scale=expected).values)


def test_models_with_other_tables_share_the_first_ones_grid():
    def model(table):
        return table["a"] * table["b"]

    other = pl.DataFrame({"b": X.b[:50] * 3, "a": X.a[:50] + 1})
    both = compare({"first": Explainer(model, X), "second": Explainer(model, other)})
    curves = both.partial_dependence(["a", "c"], grid_resolution=5)
    assert curves["second"].features == ("a",)
    assert_close(curves["second"]["a"].values, twins.dependence(model, other, a=curves["first"]["a"].grid))
    assert curves.to_frame().groupby("model").size().to_dict() == {"first": 10, "second": 5}
    surfaces = both.surfaces(("a", "b"))
    assert_close(surfaces["second"]["a", "b"].values, surfaces["first"]["a", "b"].values)
    with pytest.raises(ValueError, match="other rows"):
        both.shapley()


def test_sampled_rows_are_the_same_for_every_model():
    both = compare({"boosted": BOOSTED, "linear": LINEAR})
    for found in (both.shapley(max_rows=30), both.ice(n_curves=5)):
        np.testing.assert_array_equal(found["boosted"].rows, found["linear"].rows)


def test_differences_name_the_rows_and_the_feature_at_fault():
    both = compare(
        {"old": Explainer(lambda X: X.a, X[["a", "b"]]), "new": Explainer(lambda X: X.a + X.c**3, X)}
    )
    found = both.shapley().differences(n_rows=4)
    assert found.rows.tolist() == X.c.abs().nlargest(4).index.tolist()
    assert found.causes == ["c"] * 4
    assert_close(found.base + found.values.sum(axis=1), X.c[found.rows] ** 3)
    assert len(found.to_frame()) == 12


def test_what_cannot_be_compared_is_refused():
    three = Explainer(LogisticRegression().fit(X, np.arange(120) % 3), X)
    with pytest.raises(ValueError, match="different targets"):
        compare({"two": BOOSTED, "three": three}).interactions()
    with pytest.raises(ValueError, match="links differ"):
        compare({"boosted": BOOSTED, "plain": Explainer(lambda X: X.a, X)}).shapley(scale="link")
    with pytest.raises(ValueError, match="at least two"):
        compare({"one": BOOSTED})
    with pytest.raises(TypeError, match="Explainers"):
        compare({"a": LogisticRegression(), "b": BOOSTED})


def test_a_group_is_cut_down_to_what_each_model_takes():
    both = compare({"boosted": BOOSTED, "linear": LINEAR})
    found = both.importance(groups={"pair": ["a", "c"]})
    assert found["linear"]["pair"] == both.importance()["linear"]["a"]
    assert found["boosted"]["pair"] == BOOSTED.importance(groups={"pair": ["a", "c"]})["pair"]


QUESTIONS = {
    "total": lambda ex: ex.total_interaction(scale="response"),
    "overall": lambda ex: ex.overall_interactions(scale="response"),
    "three-way": lambda ex: ex.three_way_interactions([("a", "b", "c")], scale="response"),
    "pairs": lambda ex: ex.pairs(["a", "b"], grid_resolution=5),
    "zen": lambda ex: ex.zen(["a", "b", "c"], grid_resolution=5),
    "distill": lambda ex: ex.distill(),
    "diagnose": lambda ex: ex.diagnose(["a", "b"], monotone={"a": 1}),
    "calibration": lambda ex: ex.calibration(["a", "b"]),
    "segments": lambda ex: ex.contrasts(by=X.c > 0),
    "select": lambda ex: ex.select(X + 0.1, y),
    "ALE surfaces": lambda ex: ex.surfaces(("a", "b"), method="ale"),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_a_comparison_answers_as_each_explainer_does_and_draws(ask):
    found = ask(compare({"boosted": BOOSTED, "forest": FOREST}))
    for name, ex in (("boosted", BOOSTED), ("forest", FOREST)):
        frames = [found[name].to_frame(), ask(ex).to_frame()]
        if ask is QUESTIONS["segments"]:  # the models share one risk, which widens the intervals
            assert (frames[0].upper >= frames[1].upper).all()
            frames = [frame.drop(columns=["lower", "upper", "differs"]) for frame in frames]
        pd.testing.assert_frame_equal(*frames)
    assert set(found.to_frame().model) == {"boosted", "forest"}
    assert_legible(found.plot())
    plt.close("all")


def test_default_displays_use_features_that_all_models_take():
    both = compare({"boosted": BOOSTED, "linear": LINEAR})
    assert [one.features for one in both.pairs().values()] == [("a", "b")] * 2
    assert both.zen()["linear"].paths == both.zen()["boosted"].paths
    assert list(both.diagnose(monotone={"c": 1})["linear"].features) == ["a", "b"]


def test_step_functions_stay_steps_on_every_models_splits():
    trees = {depth: DecisionTreeRegressor(max_depth=depth).fit(X, X.a**depth) for depth in (1, 2)}
    explainers = {depth: Explainer(tree, X) for depth, tree in trees.items()}
    found = compare(explainers).partial_dependence("a", grid="splits")
    splits = [ex.partial_dependence("a", grid="splits")["a"].grid for ex in explainers.values()]
    for depth, tree in trees.items():
        curve = found[depth]["a"]
        assert curve.axis.is_stepped
        np.testing.assert_array_equal(curve.grid, np.union1d(*splits))
        assert_close(curve.values, twins.dependence(tree.predict, X, a=curve.grid))


def test_a_grid_that_asks_for_missing_gets_it_from_every_model():
    both = compare({name: Explainer(lambda X: X.a.fillna(7), X) for name in "pq"})
    assert_close([one["a"].missing for one in both.partial_dependence("a", grid=[0, None]).values()], [7, 7])


def test_positions_count_the_first_models_columns():
    other = Explainer(lambda X: X.a, X[["c", "b", "a"]], X.a)
    found = compare({"first": Explainer(lambda X: X.a, X), "other": other})
    assert [one.features for one in found.partial_dependence([0]).values()] == [("a",)] * 2
    assert [one.pairs for one in found.surfaces((0, 1)).values()] == [(("a", "b"),)] * 2


def test_compared_results_take_the_arguments_of_their_own():
    both = compare({"boosted": BOOSTED, "forest": FOREST})
    lines = both.ice("a", n_curves=3).to_frame(individual=True)
    assert lines.groupby("model").row.nunique().to_dict() == {"boosted": 3, "forest": 3}
    assert both.importance().sel("yes")["forest"]["a"] == FOREST.importance()["a"]


def test_the_average_of_results_is_the_result_of_the_average_model():
    def first(X):
        return X.a * X.b

    def second(X):
        return X.c**2 - X.a

    both = compare({"first": Explainer(first, X), "second": Explainer(second, X)})
    average = Explainer(lambda X: (first(X) + second(X)) / 2, X)
    for ask in (
        lambda ex: ex.partial_dependence(),
        lambda ex: ex.surfaces(),
        lambda ex: ex.shapley(rows=[3, 4]),
    ):
        pd.testing.assert_frame_equal(ask(both).average().to_frame(), ask(average).to_frame(), atol=1e-12)
    with pytest.raises(TypeError, match="no meaning"):
        both.distill().average()
    with pytest.raises(ValueError, match="differ in their features"):
        compare({"boosted": BOOSTED, "linear": LINEAR}).importance().average()
