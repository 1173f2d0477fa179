import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import dates
from matplotlib import pyplot as plt
from matplotlib.colors import to_rgba
from numpy.testing import assert_allclose

from interplay.plots.core import style
from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, panels, regression, table, three_classes, tick_labels, words


@pytest.mark.parametrize("method", ["partial_dependence", "ice", "ale"])
def test_every_kind_of_feature_is_legible(method):
    before = dict(mpl.rcParams)
    figure = getattr(regression(), method)().plot()
    assert len(panels(figure)) == 12
    assert_legible(figure)
    assert dict(mpl.rcParams) == before


def test_strongest_come_first_on_one_scale_and_the_cut_is_stated():
    curves = regression().partial_dependence(["count", "b", "gappy", "a"])
    axes = panels(curves.plot(top=3))
    assert [ax.get_xlabel() for ax in axes] == curves.ranked()[:3]
    assert len({ax.get_ylim() for ax in axes}) == 1
    assert "The 3 strongest of 4 features." in words(axes[0])
    axes = panels(curves.plot(["count", "a"], share_y=False))
    assert [ax.get_xlabel() for ax in axes] == ["count", "a"]
    assert axes[0].get_ylim() != axes[1].get_ylim()


def test_lines_hold_the_result_and_missing_stands_apart():
    curves = regression().ice("gappy", n_curves=7)
    ax, curve = curves.plot(), curves["gappy"]
    assert_allclose(marks(ax, "mean")[0].get_xydata(), np.c_[curve.grid, curve.values])
    assert_allclose(np.array(marks(ax, "ice")[0].get_segments())[..., 1], curve.individual)
    [(x, y)] = marks(ax, "mean-missing")[0].get_xydata()
    assert curve.grid.max() < x < ax.get_xlim()[1]
    assert y == pytest.approx(curve.missing)
    assert tick_labels(ax.xaxis)[-1] == "missing\n20%"
    assert not marks(ax, "band")


def test_the_strip_shows_the_data_not_the_grid():
    ax = regression().partial_dependence("flag").plot()
    low, high = (path.vertices[:, 1].max() for path in marks(ax, "distribution")[0].get_paths())
    assert high / (low + high) == pytest.approx(table()["flag"].mean())


def test_a_sampled_curve_has_a_95_percent_band():
    curves = regression().partial_dependence("a", max_rows=50)
    ax, curve = curves.plot(), curves["a"]
    top = marks(ax, "band")[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((curve.values + 1.96 * curve.std_error).max())
    assert "a sample of 50 rows" in words(ax)


def test_grids_may_be_unsorted_single_or_stepped():
    ax = regression().partial_dependence("a", grid=[0.9, 0.1, 0.5]).plot()
    x, y = marks(ax, "mean")[0].get_data()
    assert list(x) == [0.1, 0.5, 0.9] and (np.diff(y) > 0).all()
    ax = regression().ice("a", grid=[0.4]).plot()
    assert tick_labels(ax.xaxis) == ["0.4"]
    curves = three_classes().partial_dependence("a", grid="splits", target="high")
    x, y = marks(curves.plot(), "mean")[0].get_data()
    middles = (curves["a"].grid[1:] + curves["a"].grid[:-1]) / 2
    assert_allclose(np.interp(middles, x, y), curves["a"].values[1:])


def test_ticks_suit_integers_dates_durations_and_levels():
    curves = regression().partial_dependence(["count", "day", "wait", "flag", "town", LONG])
    count, day, wait, flag, town, long = panels(curves.plot(curves.features))
    assert tick_labels(count.xaxis) == ["0", "1", "2", "3"]
    assert dates.num2date(day.get_xticks()[0]).strftime("%Y") == tick_labels(day.xaxis)[0] == "2020"
    assert wait.get_xlabel() == "wait (hours)"
    assert tick_labels(flag.xaxis) == ["False", "True"]
    assert "capital" in tick_labels(town.xaxis)
    assert "town: the 40 commonest of 251 levels." in words(town)
    assert len(set(tick_labels(long.xaxis))) == 30


@pytest.mark.parametrize(
    "column", ["b", "gappy", "zone", "flag", "day", "wait", "town", "constant", "absent"]
)
def test_any_column_can_colour_the_curves(column):
    curves = regression().ice("a", n_curves=40)
    ax = curves.plot(color=column)
    colours, values = marks(ax, "ice")[0].get_colors()[:, :3], table()[column].iloc[curves.rows]
    is_grey = np.isclose(colours, to_rgba(style.UNKNOWN)[:3]).all(axis=1)
    assert list(is_grey) == list(values.isna())
    assert all(len(np.unique(colours[values == value], axis=0)) == 1 for value in values.dropna())
    assert (len(np.unique(colours, axis=0)) > 1) == (values.nunique() > 1)
    assert column in words(ax)
    assert_legible(ax)


def test_clusters_show_their_means_and_sizes():
    curves = regression().ice("a", center=True).cluster(2)
    ax = curves.plot()
    assert_allclose([line.get_ydata() for line in marks(ax, "cluster")], curves["a"].cluster_means)
    assert all(f"n = {size}" in words(ax) for size in curves["a"].cluster_sizes)
    assert ax.get_ylabel() == "prediction (centred)"
    assert not marks(curves.plot(color="prediction"), "cluster")


def test_segments_get_a_line_and_a_key_each():
    curves = regression().ice("a", by="zone", n_curves=None)
    ax = curves.plot()
    assert_allclose([line.get_ydata() for line in marks(ax, "mean")], curves["a"].values)
    assert len(marks(ax, "ice")[0].get_segments()) == len(table())
    assert "zone: $x_$" in words(ax)
    assert_legible(ax)


def test_ale_over_pd_is_aligned_by_level_and_says_so():
    pd_, ale = regression().partial_dependence("zone"), regression().ale("zone")
    ax = pd_.plot(overlay={"local": ale})
    first, second = marks(ax, "mean")
    assert_allclose(first.get_ydata(), second.get_ydata())  # zone acts additively
    assert "local: shifted" in words(ax)


def test_an_approximate_overlay_keeps_its_own_level():
    rough = regression().partial_dependence("a", approx=True)
    ax = regression().partial_dependence("a").plot(overlay=rough)
    assert_allclose(marks(ax, "mean")[1].get_ydata(), rough["a"].values)
    assert "shifted" not in words(ax)


def test_smoothing_is_labelled_and_softens_steps():
    curves = three_classes().partial_dependence("a", target="high")
    ax = curves.plot(smooth=0.1)
    y = marks(ax, "mean")[0].get_ydata()
    assert np.abs(np.diff(y)).max() < np.abs(np.diff(curves["a"].values)).max() / 4
    assert y.mean() == pytest.approx(curves["a"].values.mean(), abs=0.02)
    assert "Smoothed" in words(ax)


def test_targets_are_facets_with_shared_limits_and_order():
    curves = three_classes().ice(n_curves=10)
    axes = panels(curves.plot())
    assert [ax.get_xlabel() for ax in axes] == curves.ranked() * 3
    assert tuple(ax.get_ylabel() for ax in axes[::3]) == curves.info.labels
    assert len({ax.get_ylim() for ax in axes}) == 1
    assert_allclose(marks(axes[6], "mean")[0].get_ydata(), curves[curves.ranked()[0]].values[:, 2])
    assert_legible(axes[0])


@pytest.mark.parametrize("layout", ["tight", "constrained"])
def test_panels_fit_the_axes_given(layout):
    figure, axes = plt.subplots(1, 2, figsize=(10, 5), layout=layout)
    curves = regression().ice(["gappy", LONG], n_curves=5)
    assert curves.plot("gappy", ax=axes[0]) is axes[0]
    assert curves.plot(LONG, ax=axes[1], color="flag") is axes[1]
    assert plt.get_fignums() == [figure.number]
    assert_legible(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "aa"}, "Did you mean 'a'"),
        ({"color": "zon"}, "Did you mean 'zone'"),
        ({"color": "cluster"}, "not clustered"),
        ({"smooth": 5}, "share of the grid"),
        ({"top": 0}, "top must be"),
        ({"limits": (2, 1)}, "limits must be"),
    ],
)
def test_bad_options_say_what_would_work(options, message):
    with pytest.raises(ValueError, match=message):
        regression().ice("a", n_curves=3).plot(**options)
    assert not plt.get_fignums()


def test_an_overlay_on_another_scale_is_refused():
    link = three_classes().partial_dependence("a", scale="link")
    with pytest.raises(ValueError, match="same scale"):
        three_classes().partial_dependence("a").plot(overlay=link)
