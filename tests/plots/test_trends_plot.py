import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

from interplay import Explainer
from interplay.plots.shapley.trends import plot_trends
from tests.plots.checks import assert_legible
from tests.plots.effects import marks, panels, tick_labels, words
from tests.plots.test_shapley_plots import classes, shapley


def test_rows_are_ranked_by_strength_and_named_with_their_direction():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (200, 4)), columns=["idle", "down", "bowl", "up"])
    X["zone"] = rng.choice(["north", "south"], len(X))

    def predict(X):
        return 9 * X["up"] - 4 * X["down"] + 3 * X["bowl"] ** 2 + 0.5 * (X["zone"] == "south")

    ax = plot_trends(Explainer(predict, X, progress=False).shapley(background=X.iloc[:5]).trends())
    expected = ["up (increasing)", "down (decreasing)", "bowl (mixed)", "zone", "idle (flat)"]
    assert tick_labels(ax.yaxis)[::-1] == expected
    assert marks(ax, "importance")[0].get_xdata()[-1] == pytest.approx(9 * X["up"].std(ddof=0))
    assert_legible(ax)


def test_each_target_has_its_own_dots_and_directions_on_one_scale():
    trends = classes().trends()
    figure = plot_trends(trends)
    order = np.argsort(trends.strength.mean(axis=1))
    assert len(panels(figure)) == 3
    assert len({ax.get_xlim() for ax in panels(figure)}) == 1
    for target, ax in enumerate(panels(figure)):
        strength, spread = marks(ax, "importance")
        assert_allclose(strength.get_xdata(), trends.strength[order, target])
        assert_allclose(spread.get_xdata(), trends.spread[order, target])
        assert tick_labels(ax.yaxis) == [
            f"{trends.features[j]} ({trends.direction[j, target]})" for j in order
        ]
    assert_legible(figure)


def test_a_cut_is_told_and_a_given_axes_is_used():
    trends = shapley().trends()
    assert_legible(plot_trends(trends))
    assert f"The 3 strongest of {len(trends.features)} trends." in words(plot_trends(trends, top=3))
    _, ax = plt.subplots(layout="constrained")
    assert plot_trends(trends, caption=False, ax=ax) is ax
    assert not marks(ax, "caption")
    assert_legible(ax)
