from itertools import pairwise

import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, panels, regression, three_classes, tick_labels, words

MIXES = [
    ("a", "b"),
    ("zone", "gappy"),
    ("flag", "zone"),
    ("day", LONG),
    ("town", "count"),
    ("constant", "wait"),
]


def tiles(ax):
    return marks(ax, "tiles")[0].get_array().filled(np.nan).T


@pytest.mark.parametrize("mixed", ["tiles", "lines"])
@pytest.mark.parametrize("method", ["pd", "ale"])
def test_every_mix_of_kinds_is_legible(method, mixed):
    figure = regression().surfaces(MIXES, method=method, max_rows=80).plot(mixed=mixed)
    assert len(panels(figure)) == len(MIXES)
    assert_legible(figure)


def test_tiles_hold_the_surface_and_its_missing_slots():
    surfaces = regression().surfaces(("gappy", "zone"))
    ax, surface = surfaces.plot(), surfaces["gappy", "zone"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("gappy", "zone")
    assert_allclose(tiles(ax), surface.values)
    assert_allclose(marks(ax, "tiles")[2].get_array().ravel(), surface.missing[0])
    assert_allclose(tiles(surfaces.plot(("zone", "gappy"))), surface.values.T)
    assert len(marks(ax, "distribution")) == 2


def test_least_additive_pairs_come_first_on_one_scale():
    axes = panels(regression().surfaces([("a", "count"), ("a", "b"), ("a", "flag")]).plot(top=2))
    assert [ax.get_ylabel() for ax in axes] == ["flag", "b"]
    assert len({marks(ax, "tiles")[0].get_clim() for ax in axes}) == 1
    assert "The 2 least additive of 3 pairs." in words(axes[0])


def test_points_outside_the_hull_are_blank_and_explained():
    surfaces = regression().surfaces(("a", "b"), hull=True)
    ax = surfaces.plot()
    assert np.isnan(tiles(ax)).sum() == np.isnan(surfaces["a", "b"].values).sum() > 0
    assert "outside the data" in words(ax)


def test_ale_diverges_from_zero_and_marks_empty_cells():
    surfaces = regression().surfaces(("a", "b"), method="ale")
    ax = surfaces.plot()
    low, high = marks(ax, "tiles")[0].get_clim()
    assert low == -high
    assert len(marks(ax, "empty")[0].get_paths()) == surfaces["a", "b"].empty.sum() > 0


def test_a_mixed_pair_can_be_a_line_for_each_level():
    surfaces = regression().surfaces(("flag", "a"))
    ax = surfaces.plot(mixed="lines")
    assert_allclose([line.get_ydata() for line in marks(ax, "mean")], surfaces["flag", "a"].values)
    assert "flag: True" in words(ax)


def test_surfaces_of_several_targets_are_facets():
    surfaces = three_classes().surfaces(("a", "count"))
    axes = panels(surfaces.plot())
    assert tuple(ax.get_title() for ax in axes) == surfaces.info.labels
    assert_allclose(np.stack([tiles(ax) for ax in axes], axis=-1), surfaces["a", "count"].values)


def test_an_unknown_pair_is_refused():
    with pytest.raises(ValueError, match="no surface for"):
        regression().surfaces(("a", "b")).plot(("a", "zone"))


def test_the_pairs_matrix_has_curves_surfaces_and_data_on_one_colour_scale():
    pairs = regression().pairs(["a", "b", "gappy"], percentiles=(0, 1))
    grid = np.reshape(panels(pairs.plot()), (3, 3))
    assert_allclose(tiles(grid[0, 1]), pairs.surfaces["b", "a"].values)
    assert_allclose(marks(grid[1, 1], "mean")[0].get_ydata(), pairs.curves["b"].values)
    points, mesh = marks(grid[1, 0], "data")[0], marks(grid[0, 1], "tiles")[0]
    assert_allclose(points.get_offsets(), np.c_[pairs.data["a"].values, pairs.data["b"].values])
    assert_allclose(points.get_facecolors(), mesh.to_rgba(pairs.predictions[:, 0]))
    assert [ax.get_ylabel() for ax in grid[:, 0]] == ["prediction", "b", "gappy"]
    assert len({ax.get_ylim() for ax in grid.diagonal()}) == 1
    assert tick_labels(grid[1, 1].yaxis) == tick_labels(grid[0, 0].yaxis) != []


def test_no_known_value_strays_into_the_missing_slot():
    pairs = regression().pairs(["gappy", "a"], percentiles=(0.3, 0.7), grid={"a": np.linspace(0, 1, 5)})
    ax = panels(pairs.plot())[2]
    x = np.ma.filled(marks(ax, "data")[0].get_offsets()[:, 0], np.nan)
    assert list(np.abs(x - ax.get_xticks()[-1]) < 0.05) == list(pairs.data["gappy"].missing)


def test_pairs_matrices_are_legible():
    assert_legible(regression().pairs(["gappy", "zone", "day", LONG, "absent"], max_rows=30).plot())
    assert_legible(three_classes().pairs().plot(limits="all"))


def test_zen_neighbours_share_an_axis_and_paths_are_broken():
    zen = regression().zen([["a", "flag", "gappy", "day"], ["zone", LONG, "b"]], max_rows=30)
    figure = zen.plot()
    axes = panels(figure)
    order = [("a", "flag"), ("gappy", "flag"), ("gappy", "day"), ("zone", LONG), ("b", LONG)]
    for ax, pair in zip(axes, order, strict=True):
        assert_allclose(tiles(ax), zen.surfaces[pair].values)
    (first, second), (_, third) = pairwise(axes[:3])
    assert first.get_ylim() == second.get_ylim() and second.get_xlim() == third.get_xlim()
    assert_allclose(first.get_position().intervaly, second.get_position().intervaly)
    assert len(marks(figure, "link")) == 3
    assert_legible(figure)


def test_long_and_faceted_zen_plots_are_legible():
    assert_legible(regression().zen("all", max_rows=20, grid_resolution=5).plot())
    assert_legible(three_classes().zen("all").plot())


@pytest.mark.parametrize("display", ["pairs", "zen"])
def test_a_whole_display_fits_in_one_axes(display):
    figure, ax = plt.subplots(figsize=(8, 7), layout="constrained")
    assert getattr(regression(), display)(["a", "zone", "gappy"], max_rows=30).plot(ax=ax) is figure
    assert_legible(figure)
