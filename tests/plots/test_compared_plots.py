from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from interplay import Explainer, compare
from tests.plots.checks import assert_legible
from tests.plots.effects import marks, panels, table, three_classes, words


@cache
def both():
    """The first model lacks a feature."""
    X = table()[["a", "b", "count"]].iloc[:60]
    old = Explainer(lambda X: X["a"] * X["b"], X[["a", "b"]], X["a"], progress=False)
    new = Explainer(lambda X: 3 * X["a"] * X["b"] + X["count"], X, X["a"], progress=False)
    return compare({"old": old, "$new$": new})


def test_curves_share_panels_and_each_model_keeps_its_colour():
    found = both().ice()
    figure = found.plot(["a", "count"])
    shared, own = (marks(ax, "mean") for ax in panels(figure))
    assert_allclose([line.get_ydata() for line in shared], [curves["a"].values for curves in found.values()])
    assert_allclose([line.get_ydata() for line in own], [found["$new$"]["count"].values])
    assert_allclose(own[0].get_color(), shared[1].get_color())
    assert [len(marks(ax, "ice")) for ax in panels(figure)] == [2, 1]
    assert "old $new$" in words(figure)
    assert_legible(figure)


def test_influences_have_a_trend_for_each_model():
    found = both().shapley()
    figure = found.plot(["a", "count"])
    shared, own = (marks(ax, "trend") for ax in panels(figure))
    order = np.argsort(found["old"].data["a"].values)
    assert_allclose([line.get_ydata() for line in shared], [one.trend("a")[order] for one in found.values()])
    assert_allclose([line.get_color() for line in own], [shared[1].get_color()])
    assert_legible(figure)
    with pytest.raises(ValueError, match="Colour shows the model"):
        found.plot(color="a")


def test_the_cells_of_a_difference_add_up_to_the_gap_between_its_dots():
    found = both().shapley().differences(n_rows=5)
    figure = found.plot(top=1)
    dots, cells = panels(figure)
    assert_allclose([line.get_xdata()[::-1] for line in marks(dots, "prediction")], found.predictions.T)
    assert_allclose(marks(cells, "causes")[0].get_array().sum(axis=1)[::-1], found.gaps)
    assert_legible(figure)


def test_importances_stand_side_by_side():
    assert [ax.get_title() for ax in panels(both().importance().plot())] == ["old", "$new$"]


@pytest.mark.parametrize(
    ("method", "gid"), [("vivi", "interaction"), ("interactions", "interaction"), ("surfaces", "tiles")]
)
def test_matrices_and_surfaces_share_one_colour_scale(method, gid):
    figure = getattr(both(), method)().plot()
    old, new = (marks(ax, gid)[0] for ax in panels(figure))
    assert [ax.get_title().split(":")[0] for ax in panels(figure)] == ["old", "$new$"]
    assert old.get_clim() == new.get_clim()
    assert old.get_array().max() < new.get_array().max() == pytest.approx(new.get_clim()[1])
    assert_legible(figure)


def test_several_classes_are_named_with_their_model():
    twins = compare({"one": three_classes(), "other": three_classes()})
    figure = twins.interactions().plot()
    assert "other: probability of middle" in words(figure)
    assert_legible(figure)
    assert_legible(twins.shapley(rows=np.arange(20)).differences(n_rows=3).plot())
