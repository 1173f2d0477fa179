"""A skewed feature gets grid points where its rows are, and an axis that gives them room."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from interplay import Explainer
from tests.plots.checks import assert_legible
from tests.plots.effects import panels, tick_labels, words

SKEWED = ["income", "gains", "returns", "claims", "year", "debt"]


@cache
def table():
    rng, n = np.random.default_rng(0), 1500
    columns = {
        "income": np.where(np.arange(n) % 10, rng.lognormal(10, 2, n), np.nan),
        "gains": rng.lognormal(6, 2, n) * (rng.random(n) < 0.4),
        "returns": rng.standard_cauchy(n),
        "claims": rng.lognormal(1, 2, n).round(),
        "year": np.where(np.arange(n) % 40, rng.normal(2000, 10, n), 9999),
        "debt": -rng.lognormal(5, 2, n),
        "height": rng.normal(170, 10, n),
        "wait": rng.exponential(1, n),
    }
    return pd.DataFrame(columns)


@cache
def explainer():
    def predict(X):
        return np.arcsinh(X.fillna(0)).sum(axis=1)

    return Explainer(predict, table(), predict(table()), progress=False)


@pytest.mark.parametrize("name", SKEWED)
def test_no_gap_of_the_grid_holds_many_rows(name):
    grid, values = explainer().partial_dependence(name)[name].grid, table()[name].dropna().to_numpy()
    between = np.bincount(np.searchsorted(grid, values[~np.isin(values, grid)]))
    assert 30 < len(grid) <= 50
    assert between.max() < 0.04 * len(values)


@pytest.mark.parametrize("name", ["height", "wait"])
def test_other_features_keep_even_grids_and_linear_axes(name):
    curves = explainer().partial_dependence(name)
    assert_allclose(np.diff(curves[name].grid, 2), 0, atol=1e-9)
    assert curves.plot().get_xscale() == "linear"


@pytest.mark.parametrize("method", ["partial_dependence", "ale", "shapley"])
def test_the_rows_have_room(method):
    if method == "shapley":
        figure = explainer().shapley(background=table()[:2]).dependence(SKEWED, color=None)
    else:
        figure = getattr(explainer(), method)(SKEWED).plot(SKEWED)
    assert_legible(figure)
    assert "Log scale: income." in words(figure)
    assert tick_labels(panels(figure)[0].xaxis)[-1].startswith("missing")
    for name, ax in zip(SKEWED, panels(figure), strict=True):
        bulk = table()[name].quantile([0.05, 0.95])
        pixels = ax.transData.transform(np.column_stack([bulk, [0, 0]]))[:, 0]
        assert np.ptp(pixels) > 0.25 * ax.bbox.width, name
        assert len(ax.get_xticks()) >= 3, name


def test_the_user_chooses_the_scale():
    curves = explainer().partial_dependence(["income", "height"])
    for log, scales in [(False, "linear linear"), (True, "log log"), ("height", "linear log")]:
        figure = curves.plot(["income", "height"], log=log)
        assert [ax.get_xscale() for ax in panels(figure)] == scales.split()
        assert_legible(figure)


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_the_missing_slot_keeps_its_name_on_another_scale(scale):
    ax = explainer().ale("income").plot()
    ax.set_xscale(scale)
    assert tick_labels(ax.xaxis)[-1].startswith("missing")
