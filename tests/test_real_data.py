"""Every method runs with its defaults on real tables, and draws a readable picture."""

from functools import cache

import numpy as np
import pytest
from matplotlib import pyplot as plt

from interplay import Explainer
from tests import twins
from tests.plots.checks import assert_legible
from tests.real_data import DATA_SETS
from tests.twins import assert_close

N_TREES = 10
PICTURES = {
    "importance": lambda ex: [ex.importance().plot(ex.importance("impurity"), ex.importance("pd"))],
    "vivi": lambda ex: [(vivi := ex.vivi()).heatmap(), vivi.network(), ex.associations().plot()],
    "higher": lambda ex: [
        f().plot() for f in (ex.total_interaction, ex.overall_interactions, ex.three_way_interactions)
    ],
    "curves": lambda ex: [ex.partial_dependence().plot(), ex.ice().plot(), ex.ale().plot()],
    "surfaces": lambda ex: [
        (found := ex.surfaces()).plot(),
        found.rules().plot(),
        ex.pairs().plot(),
        ex.zen().plot(),
    ],
    "shapley": lambda ex: [(found := ex.shapley()).dependence(), found.beeswarm(), found.waterfall()],
    "surrogates": lambda ex: [ex.distill().plot(), ex.tree().plot()],
}


@cache
def explainer(data_set):
    return Explainer(*data_set(N_TREES))


@pytest.mark.parametrize("pictures", PICTURES.values(), ids=PICTURES)
@pytest.mark.parametrize("data_set", DATA_SETS)
def test_pictures_are_legible(data_set, pictures):
    for picture in pictures(explainer(data_set)):
        assert_legible(picture)
    plt.close("all")


@pytest.mark.parametrize("data_set", DATA_SETS)
def test_the_tree_engine_gives_the_models_own_numbers(data_set):
    model, X, _ = data_set(N_TREES)
    ex, is_classifier = explainer(data_set), hasattr(model, "classes_")
    assert (ex.engine, ex.features) == ("tree", tuple(X))

    def f(table):
        return (
            model.predict_proba(table)[:, -len(ex.vivi(X.columns[0]).info.targets) :]
            if is_classifier
            else model.predict(table)
        )

    name = max(X, key=lambda name: X[name].nunique() * (X[name].dtype.kind == "O"))
    curve = ex.ice(name, rows=range(20))[name]
    assert_close(curve.individual, twins.ice(f, X[:20], **{name: curve.grid}), 1e-5)
    found = ex.shapley(X[:20], scale="response", background=X[-5:])
    assert_close(found.base + found.values.sum(axis=1), np.reshape(f(X[:20]), (20, -1)), 1e-5)
