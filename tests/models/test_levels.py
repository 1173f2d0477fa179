"""Levels reach the model as it knew them, and any that it never saw are pointed out."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.gam.api import BSplines, GLMGam
from statsmodels.miscmodels.ordinal_model import OrderedModel

from interplay import Explainer
from interplay.notes import Topic
from tests.levelled import TELLING, TEXT_ONLY, levelled, new_lightgbm, without_levels
from tests.models.walker import predictions
from tests.zoo import LIGHTGBM, make_data

pytestmark = pytest.mark.filterwarnings("ignore")

MODELS = TELLING | TEXT_ONLY


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("levels", [[1, 2, 3, 4], [30, 10, 20, 0], [3, 2, 1, 0], ["w", "b", "z", "a"]])
@pytest.mark.parametrize("name", ["lightgbm", "wrapped lightgbm", "voting", "xgboost", "wrapped xgboost"])
def test_a_category_may_come_as_plain_values(name, levels, ordered):
    X, y = levelled(levels, ordered)
    model = MODELS[name]().fit(X, y)
    plain = X.assign(k=X["k"].tolist())
    if levels == [3, 2, 1, 0] and "lightgbm" in name:  # `count` holds the same values
        with pytest.raises(ValueError, match=r"which of 'count', 'k'|do not match"):
            predictions(model, plain)
    else:
        np.testing.assert_allclose(predictions(model, plain)[:, 0], model.predict(X), rtol=1e-5, atol=1e-5)


def test_lightgbms_lists_skip_a_declared_integer_and_find_a_constant():
    X, y = levelled([1, 2, 3, 4], ordered=True)
    X = X.assign(same=pd.Categorical([7] * len(X)), text=pd.Categorical(np.resize(["u", "v"], len(X))))
    data = lightgbm.Dataset(X, y, categorical_feature=["count", "text"])
    model = lightgbm.train({"verbose": -1, "num_threads": LIGHTGBM["n_jobs"]}, data, 10)
    plain = X.astype({"k": int, "same": int, "text": object})
    np.testing.assert_allclose(predictions(model, plain)[:, 0], model.predict(X))


@pytest.mark.parametrize("levels", [[1, 2, 3, 4], ["w", "b", "z", "a"], [0, 1, 2, 3]])
def test_an_xgboost_model_without_levels_needs_declared_ones(levels):
    X, y = levelled(levels)
    model, old = without_levels(X, y)
    plain = X.assign(k=X["k"].tolist())
    for same in (X, X.assign(k=X["k"].cat.codes).to_numpy(), *([plain] if 0 in levels else [])):
        np.testing.assert_allclose(predictions(old, same)[:, 0], model.predict(X), atol=1e-5)
    if 0 not in levels:
        with pytest.raises(ValueError, match=r"'k' only by their codes.*pd.Categorical"):
            Explainer(old, plain)


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"wrapped xgboost"}))
def test_an_unseen_level_is_noted_wherever_it_comes(name):
    X, y = levelled(["w", "b", "z", "a"])
    model = MODELS[name]().fit(X, y)
    X = X[:30].astype({"k": object})
    other = X[:3].assign(k=["new", "b", "w"])

    def noted(result):
        return [note.quoted for note in result.info.facts if note.columns == ("k",)]

    explainer = Explainer(model, X)
    assert noted(explainer.shapley(X[:2])) == []
    assert noted(explainer.partial_dependence("count", background=other)) == [("new",)]
    assert noted(explainer.partial_dependence("k", grid={"k": ["b", "new"]})) == [("new",)]
    for found in (explainer.shapley(other), Explainer(model, other).shapley()):
        assert noted(found) == [("new",)]
        is_missing = Topic.UNSEEN_LEVELS in [note.topic for note in found.info.facts]
        assert is_missing == (name in ("lightgbm", "wrapped lightgbm", "xgboost", "histogram"))
        assert found.data["k"].missing.tolist() == [is_missing, False, False]
        if is_missing:
            expected = predictions(model, other.assign(k=[None, "b", "w"]))[:, 0]
            np.testing.assert_allclose(found.predictions, expected, atol=1e-5)


def test_codes_in_an_array_are_no_unseen_levels():
    X, y = levelled([1, 2, 3, 4])
    codes = X.assign(k=X["k"].cat.codes).to_numpy()
    assert Explainer(new_lightgbm().fit(X, y), codes).partial_dependence(0).info.facts == ()


def assert_classes(results, X, y):
    """Each row's own class is on average the likeliest, which no other naming of the outputs achieves."""
    explainer = Explainer(results, X, y)
    assert set(explainer.targets) == set(y)
    for label in explainer.targets:
        probability = predictions(results, X, target=label)[:, 0]
        assert probability[np.asarray(y == label)].mean() > 0.6
    assert explainer.importance()["a"].min() > 0


def graded(labels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=300), "b": rng.normal(size=300)})
    return X, pd.qcut(3 * X["a"] + rng.normal(size=300), len(labels), labels=labels).rename("y")


@pytest.mark.parametrize("labels", [["low", "mid", "high"], [3, 1, 2]])
@pytest.mark.parametrize(
    "kind", ["category", "plain", "array", "frame", "summarised", "ordered", "ordered formula"]
)
def test_a_model_of_several_classes_keeps_its_own_order(kind, labels):
    X, y = graded(labels)
    if kind == "ordered":
        results = OrderedModel(y, X).fit(disp=0, method="bfgs")
    elif kind == "ordered formula":
        results = OrderedModel.from_formula("y ~ a + b", X.assign(y=y)).fit(disp=0, method="bfgs")
    else:
        given = {"plain": pd.Series(y.tolist()), "array": np.array(y.tolist()), "frame": y.to_frame()}
        results = sm.MNLogit(given.get(kind, y), sm.add_constant(X)).fit(disp=0)
        if kind == "summarised":
            results.summary()
    assert_classes(results, X, y)


def test_a_multinomial_formula_keeps_its_classes():
    X, y = graded([3, 1, 2])
    assert_classes(smf.mnlogit("y ~ a + b", X.assign(y=y.astype(int))).fit(disp=0), X, y)


@pytest.mark.parametrize("left", ["y", "C(y)", "Q('y')"])
@pytest.mark.parametrize(
    "labels", [[0, 1], [1, 0], [2.5, 1.5], [False, True], ["yes", "no"], ["True", "False"]]
)
def test_a_binomial_formula_keeps_the_labels_of_a_category(labels, left):
    X, y = graded(labels)
    assert_classes(smf.glm(f"{left} ~ a + b", X.assign(y=y), family=sm.families.Binomial()).fit(), X, y)


@pytest.mark.parametrize("term", ["k", "C(k)"])
def test_a_formula_takes_a_category_of_numbers_as_plain_ones_and_names_new_levels(term):
    X, y = levelled([1, 0])
    results = smf.glm(f"y ~ count + {term}", X.assign(y=y)).fit()
    for same in (X, X.astype({"k": int})):
        np.testing.assert_allclose(predictions(results, same)[:, 0], results.predict(X))
    with pytest.raises(ValueError, match="no coefficient for 'new' in 'k'"):
        Explainer(results, X.assign(k="new"))


@pytest.mark.parametrize("linear", ["b + C(zone)", "1", "frame", "array", None])
def test_a_gam_takes_its_linear_and_smooth_columns_from_one_table(linear):
    X, y = make_data("positive", "pandas")
    smooth = X[["a", "d"]].to_numpy() if linear == "array" else X[["a", "d"]]
    options = {"smoother": BSplines(smooth, df=[5, 4], degree=[3, 2]), "family": sm.families.Poisson()}
    if linear in ("frame", "array", None):
        exog = {"frame": sm.add_constant(X[["b"]]), "array": sm.add_constant(X[["b"]].to_numpy())}.get(linear)
        results = GLMGam(y, exog, **options).fit()
    else:
        results = GLMGam.from_formula(f"y ~ {linear}", X.assign(y=y), **options).fit()
    table = X[["b", "a", "d"]].to_numpy() if linear == "array" else X
    np.testing.assert_allclose(predictions(results, table)[:, 0], results.fittedvalues)
    assert Explainer(results, table, y).importance().values.max() > 0
