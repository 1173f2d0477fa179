"""statsmodels results: their columns, links and classes."""

import numpy as np
import pandas as pd
import pytest

from tests.models.walker import bind, fresh, predictions
from tests.zoo import N_ROWS, ZONES, make_data

sm = pytest.importorskip("statsmodels.api")
smf = pytest.importorskip("statsmodels.formula.api")

EXPOSURE = np.linspace(1, 3, N_ROWS)


@pytest.mark.parametrize("prepend", [True, False])
@pytest.mark.parametrize("table", ["numpy", "pandas"])
def test_the_constant_is_no_feature_whether_x_holds_it_or_not(table, prepend):
    X, y = make_data(table=table)
    design = sm.add_constant(X, prepend=prepend)
    results = sm.OLS(y, design).fit()
    for given in (X, design, np.asarray(X), np.asarray(design)):
        assert len(bind(results, given)[0].columns) == 5
        np.testing.assert_allclose(predictions(results, given)[:, 0], results.fittedvalues)


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
def test_only_the_columns_in_a_formula_are_features(engine, monkeypatch):
    pytest.importorskip(engine)
    options = getattr(pytest.importorskip("statsmodels.formula"), "options", None)
    if options is None:
        pytest.skip("this statsmodels has no choice of engines")
    monkeypatch.setattr(options, "formula_engine", engine)
    X, y = make_data("regression", "category")
    X = X.rename(columns={"b": "b two"}).assign(y=y)
    results = smf.ols("y ~ np.exp(a) * Q('b two') + C(c) + zone", X).fit()
    model, _ = bind(results, X)
    assert model.columns == ("a", "b two", "zone", "c")
    assert model.categorical == {"zone", "c"}
    reordered = X.assign(zone=X["zone"].cat.reorder_categories(ZONES[::-1]))
    for given in (X, reordered, X.astype({"zone": str})):
        np.testing.assert_allclose(predictions(results, given)[:, 0], results.fittedvalues)
    with pytest.raises(ValueError, match="X lacks 'a'"):
        bind(results, X.drop(columns="a"))


def test_a_formula_takes_a_polars_frame():
    X, y = make_data("regression", "text")
    results = smf.ols("y ~ a + zone", X.assign(y=y)).fit()
    given, _ = make_data("regression", "enum")
    np.testing.assert_allclose(predictions(results, given)[:, 0], results.fittedvalues)


@pytest.mark.parametrize(
    ("family", "task", "classifies", "units"),
    [
        (sm.families.Gaussian(), "regression", False, "prediction"),
        (sm.families.Poisson(), "positive", False, "log of prediction"),
        (sm.families.Poisson(sm.families.links.Sqrt()), "regression", False, "link of prediction"),
        (sm.families.Binomial(), "binary codes", True, "log-odds"),
        (sm.families.Binomial(), "share", False, "log-odds"),
        (sm.families.Binomial(sm.families.links.CLogLog()), "binary codes", True, "linear predictor"),
    ],
)
@pytest.mark.filterwarnings("ignore:The Sqrt link")
def test_a_glm_adds_up_on_its_link_and_takes_its_offset_anew(family, task, classifies, units):
    X, y = make_data(task)
    design, offset = sm.add_constant(X), np.log(EXPOSURE) / 4
    results = sm.GLM(y, design, family, offset=offset).fit()
    model, table = bind(results, X)
    raw = model.raw(fresh(table))
    np.testing.assert_allclose(raw[:, 0], design @ results.params)
    assert (model.is_classifier, model.output(None, None, default="additive").units) == (classifies, units)
    response = model.output(None, None, default="response")
    np.testing.assert_allclose(response(raw + model.raw_offset(offset))[:, 0], results.fittedvalues)


@pytest.mark.parametrize("kind", ["Poisson", "NegativeBinomial"])
def test_exposure_from_fitting_is_left_out(kind):
    X, y = make_data("positive", "pandas")
    counts = np.random.default_rng(0).negative_binomial(2, 1 / (1 + y))
    results = getattr(sm, kind)(counts, sm.add_constant(X), exposure=EXPOSURE).fit(disp=0)
    expected = results.predict()
    np.testing.assert_allclose(predictions(results, X)[:, 0] * EXPOSURE, expected)
    results.remove_data()
    np.testing.assert_allclose(predictions(results, X)[:, 0] * EXPOSURE, expected)


def test_classes_keep_the_labels_of_y():
    X, y = make_data("binary", "pandas")
    results = smf.glm("y ~ a + c", X.assign(y=y), family=sm.families.Binomial()).fit()
    # Of the two dummy columns that a formula makes, it is the first whose probability is fitted.
    assert predictions(results, X, target="no").mean() == pytest.approx(0.5)
    assert predictions(results, X, target="yes")[y == "yes"].mean() > 0.55
    assert bind(smf.logit("y ~ a", X.assign(y=1 * (y == "yes"))).fit(disp=0), X)[0].targets == (0, 1)
    X, y = make_data("multiclass", "pandas")
    assert bind(smf.mnlogit("y ~ a", X.assign(y=y)).fit(disp=0), X)[0].targets == (1, 2, 3)
    words = np.array(["", "low", "mid", "high"])[y]
    assert bind(sm.MNLogit(words, sm.add_constant(X)).fit(disp=0), X)[0].targets == ("high", "low", "mid")


def test_a_model_is_refused_in_place_of_its_results():
    X, y = make_data()
    with pytest.raises(ValueError, match="Pass the result of its fit"):
        bind(sm.OLS(y, X), X)


@pytest.mark.parametrize("labels", [["low", "mid", "high"], ["low", "high"]])
def test_an_ordered_model_is_a_classifier(labels):
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    X, y = make_data(table="pandas")
    noisy = pd.Series(y + np.random.default_rng(0).normal(0, np.std(y), len(y)))
    results = OrderedModel(pd.qcut(noisy, len(labels), labels), X).fit(method="bfgs", disp=0)
    assert bind(results, X)[0].targets == tuple(labels)
    np.testing.assert_allclose(predictions(results, X, target="high")[:, 0], results.predict(X).iloc[:, -1])


def test_a_zero_inflated_model_is_refused_with_the_cure():
    X, _ = make_data(table="pandas")
    results = sm.ZeroInflatedPoisson(np.arange(len(X)) % 3, X).fit(disp=0, maxiter=200)
    with pytest.raises(ValueError, match="Pass a function"):
        bind(results, X)
