"""Tables of over 1,000 columns: what is left out is said, can be asked for, and changes no other value."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse

from interplay import Comparison, Explainer
from interplay.context import budget
from interplay.notes import Topic

WIDTH, REAL = 1010, [3, 500, 1009]
NAMES = [f"x{j}" for j in REAL]


def topics(result):
    return {note.topic for note in result.info.facts}


@pytest.fixture(scope="module")
def values():
    rng = np.random.default_rng(0)
    return rng.integers(1, 4, (120, WIDTH)) * (rng.random((120, WIDTH)) < 0.3).astype(float)


@pytest.fixture(scope="module")
def trees(values):
    """A booster that can only have split on three columns, and a twin that is called on those alone."""
    X = np.zeros_like(values)
    X[:, REAL] = values[:, REAL]
    y = X[:, 3] * X[:, 500] + X[:, 1009]
    model = LGBMRegressor(n_estimators=6, min_child_samples=3, n_jobs=1, verbose=-1).fit(X, y).booster_

    def narrow(rows):
        widened = np.zeros((len(rows), WIDTH))
        widened[:, REAL] = rows
        return model.predict(widened)

    return model, y, Explainer(narrow, values[:, REAL], y, feature_names=NAMES)


@pytest.fixture(scope="module")
def line(values):
    """A function of every column, of which three matter most."""
    slopes = np.linspace(0.001, 0.002, WIDTH)
    slopes[REAL], slopes[7] = 1, 1e-5
    return Explainer(lambda rows: rows @ slopes, sparse.csr_array(values)), slopes


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_trees_give_the_results_of_the_columns_that_they_use(values, trees, container):
    model, y, twin = trees
    ex = Explainer(model, container(values), y)
    for ask in (
        lambda ex: ex.importance().select(NAMES).values,
        lambda ex: ex.interactions().values,
        lambda ex: ex.overall_interactions().values,
        lambda ex: ex.three_way_interactions().values,
        lambda ex: ex.total_interaction().values,
        lambda ex: ex.partial_dependence()["x500"].values,
        lambda ex: ex.ale()["x500"].values,
        lambda ex: ex.shapley(rows=[0, 1])["x500"],
    ):
        np.testing.assert_allclose(ask(ex), ask(twin), atol=1e-9)
    assert np.count_nonzero(ex.importance().values) == 3
    assert len(ex.importance().features) == WIDTH
    assert Topic.USED_FEATURES in topics(ex.vivi())
    assert np.ptp(ex.partial_dependence("x7")["x7"].values) == 0


def test_an_unused_feature_that_is_named_stays_among_the_shapley_values(values, trees, monkeypatch):
    monkeypatch.setattr(budget, "SHAPLEY_CELLS", 1000)
    ex = Explainer(trees[0], values)
    assert ex.shapley().features == tuple(NAMES)
    assert Topic.USED_FEATURES in topics(ex.shapley())
    assert not ex.shapley(groups=["x7"])["x7"].any()
    assert ex.importance("shapley", features="x7").features == ("x7",)


def test_every_partition_of_a_wide_dask_frame_gives_every_column(values, trees, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr(budget, "SHAPLEY_CELLS", 2000)
    frame = dd.from_pandas(pd.DataFrame(values).add_prefix("x"), npartitions=1)
    found = Explainer(trees[0], frame).shapley_frame().compute(scheduler="sync")
    assert found.shape == (len(values), WIDTH + 1)
    np.testing.assert_allclose(found[NAMES], trees[2].shapley().values, atol=1e-9)


@pytest.mark.parametrize(
    "ask",
    [
        lambda ex: ex.partial_dependence(),
        lambda ex: ex.ale(),
        lambda ex: ex.importance("pd"),
        lambda ex: ex.surfaces(grid_resolution=2),
        lambda ex: ex.pairs(),
        lambda ex: ex.zen(max_rows=5).surfaces,
        lambda ex: ex.vivi(max_rows=5),
        lambda ex: ex.associations(),
        lambda ex: ex.distill(),
        lambda ex: ex.diagnose(max_rows=20),
        lambda ex: ex.contrasts(by="x3", max_rows=20),
    ],
)
def test_a_shortlist_is_stated(line, ask):
    assert Topic.STRONGEST_FEATURES in topics(ask(line[0]))


def test_the_shortlist_holds_the_strongest_and_others_can_be_named(line):
    ex, slopes = line
    listed = ex.partial_dependence().features
    assert len(listed) == budget.SHORTLIST
    assert set(NAMES) <= set(listed)
    assert "x7" not in listed
    named = ex.partial_dependence("x7")
    np.testing.assert_allclose(np.diff(named["x7"].values), slopes[7])
    for result in (named, ex.three_way_interactions([["x3", "x7", "x8"]]), ex.zen(["x7", "x8"]).surfaces):
        assert Topic.STRONGEST_FEATURES not in topics(result)


def test_weak_features_play_as_one_unless_they_are_named(values, line):
    ex, slopes = line
    found = ex.shapley(rows=range(4), background=values[4:5], groups=["x7"])
    expected = dict(zip(ex.features, ((values[:4] - values[4]) * slopes).T, strict=True))
    assert Topic.FEATURES_POOLED in topics(found)
    assert {"x7", "(other features)", *NAMES} <= set(found.features)
    assert sorted(name for members in found.members.values() for name in members) == sorted(ex.features)
    for name, members in found.members.items():
        np.testing.assert_allclose(found[name], sum(expected[member] for member in members), atol=1e-9)


def test_compared_models_each_get_their_strongest_features(values, line):
    other = Explainer(lambda rows: rows[:, [7]].toarray()[:, 0], sparse.csr_array(values))
    found = Comparison({"line": line[0], "other": other}).partial_dependence()
    assert {"x7", *NAMES} <= set(found["line"].features) & set(found["other"].features)
