import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

from interplay.fitting.seriation import cluster_order
from interplay.results.associations import Associations
from interplay.results.info import Info
from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, regression, tick_labels, words


def paired(count):
    """Features 0 and 1, 2 and 3 and so on go together, each pair less than the one before."""
    values = np.eye(count)
    for j in range(0, count - 1, 2):
        values[j, j + 1] = values[j + 1, j] = -0.95 + j / 20
    return clustered(values)


def clustered(values):
    order, linkage = cluster_order(values)
    return Associations(
        features=tuple(f"f{j}" for j in order),
        values=values[np.ix_(order, order)],
        is_categorical=np.zeros(len(values), bool),
        linkage=linkage,
        info=Info(n_rows=9),
    )


def test_cells_and_outlines_match_the_result():
    result = paired(5)
    ax = result.plot(threshold=0.9)
    [mesh], names = marks(ax, "associations"), tick_labels(ax.xaxis)
    assert names == tick_labels(ax.yaxis)[::-1] == list(result.features)
    assert_allclose(mesh.get_array()[::-1].filled(1), result.values)
    assert mesh.get_clim() == (-1, 1)
    [box] = [path.get_extents() for path in marks(ax, "clusters")[0].get_paths()]
    assert {name for j, name in enumerate(names) if box.contains(j, 4 - j)} == {"f0", "f1"}
    assert all(part in words(ax) for part in ("Spearman's rho", "\u2265 0.9", "\u22120.95"))
    assert "No cluster reaches" in words(result.plot(threshold=0.99))
    assert not marks(result.plot(threshold=None), "clusters")[0].get_paths()


def test_categories_are_marked_and_their_measures_named():
    figure, ax = plt.subplots(figsize=(7, 6), layout="constrained")
    assert regression().associations(["a", "b", "zone", LONG, "constant"]).plot(ax=ax) is ax
    assert {"a", "zone †"} < set(tick_labels(ax.xaxis))
    assert "Cramér's V" in words(ax)
    assert_legible(figure)


def test_many_features_are_cut_to_the_most_associated():
    assert set(tick_labels(paired(9).plot(max_features=2).xaxis)) == {"f0", "f1"}
    result = clustered(np.eye(101))
    ax = result.plot()
    assert len(tick_labels(ax.xaxis)) == len(tick_labels(ax.yaxis)) == 100
    assert "The 100 most associated of 101 features." in words(ax)


def test_one_feature_draws_and_a_bad_threshold_is_refused():
    assert_legible(paired(1).plot())
    with pytest.raises(ValueError, match="threshold"):
        paired(2).plot(threshold=2)
