import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from interplay import Explainer, compare
from tests import twins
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
