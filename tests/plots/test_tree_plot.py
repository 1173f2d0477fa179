import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from interplay import Explainer
from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, table, three_classes, words


def regression_tree(depth):
    X, y = table()[["a", "count"]], 10 * table()["a"] + table()["count"]
    return Explainer(DecisionTreeRegressor(random_state=0).fit(X, y), X, y).tree(max_depth=depth)


def texts(ax, gid):
    return [" ".join(mark.get_text().split()) for mark in marks(ax, gid)]


@pytest.mark.parametrize("depth", [1, 4])
def test_nodes_and_branches_say_what_the_tree_does(depth):
    tree = regression_tree(depth)
    ax = tree.plot(palette="viridis", limits=(0, 13))
    assert texts(ax, "condition") == list(tree.condition[1:])
    assert_allclose([float(value) for value in texts(ax, "value")], tree.values, atol=0.05)
    assert_allclose([float(share[:-1]) for share in texts(ax, "share")], 100 * tree.share, atol=0.5)
    [nodes] = marks(ax, "nodes")
    assert_allclose(nodes.get_facecolor(), plt.get_cmap("viridis")(tree.values / 13))
    boxes = [path.get_extents() for path in nodes.get_paths()]
    for node, branch in enumerate(marks(ax, "branches")[0].get_segments(), 1):
        assert_allclose(branch[0], boxes[tree.parent[node]].max)
        assert_allclose(branch[-1], (boxes[node].x0, boxes[node].y1))
    assert len(marks(ax, "cut")[0].get_segments()) == tree.is_cut.sum() > 0
    assert tree.label in words(ax)
    assert_legible(ax)


def test_classes_are_named_in_each_node():
    tree = three_classes().tree(max_depth=2)
    assert texts(tree.plot(), "value")[:3] == [
        f"{name}: {value:.2f}" for name, value in zip(tree.info.targets, tree.values[0], strict=True)
    ]
    ax = tree.plot(max_targets=1)
    winners = np.array(tree.info.targets)[tree.values.argmax(axis=1)]
    assert [entry.split(":")[0] for entry in texts(ax, "value")] == list(winners)
    assert "1 highest of 3 targets" in words(ax)


def test_long_names_and_level_lists_are_legible():
    X = table()[[LONG]].astype("category")
    y = X[LONG].cat.codes % 7
    ax = Explainer(HistGradientBoostingRegressor(max_iter=1).fit(X, y), X, y).tree(max_depth=2).plot()
    assert all(" is " in condition and "…" in condition for condition in texts(ax, "condition"))
    assert_legible(ax)


def test_a_small_axes_gets_fewer_levels_and_says_so():
    figure, ax = plt.subplots(figsize=(5, 3.5), layout="constrained")
    assert regression_tree(5).plot(ax=ax) is ax
    assert "There is room for 3 of 5 levels" in words(ax)
    assert len(marks(ax, "cut")[0].get_segments()) == 8
    assert_legible(figure)
