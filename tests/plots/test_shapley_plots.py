import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

from interplay import Explainer
from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, panels, predict, table, three_classes, tick_labels, words


@cache
def shapley():
    X = table().iloc[:120]
    groups = {"waits": ["wait", "town", "constant", "absent"]}
    return Explainer(predict, X, progress=False).shapley(background=X.iloc[:4], groups=groups)


@cache
def classes():
    return three_classes().shapley(rows=np.arange(100))


def points(ax, gid="points"):
    return np.concatenate([np.asarray(cloud.get_offsets()) for cloud in marks(ax, gid)])


def test_influence_has_a_point_for_each_row_and_the_results_trend():
    result = shapley()
    ax, order = result.dependence("a"), np.argsort(result.data["a"].values)
    drawn = points(ax)
    assert_allclose(drawn[np.argsort(drawn[:, 0])], np.c_[result.data["a"].values, result["a"]][order])
    assert_allclose(marks(ax, "trend")[0].get_ydata(), result.trend("a")[order])
    assert len(marks(ax, "density")) == len(marks(ax, "distribution")) == 1
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "influence on prediction")
    assert "flag: True" in words(ax)
    assert not marks(ax, "bars")


def test_levels_and_missing_values_are_strips_with_their_mean_and_range():
    result = shapley()
    ax, column = result.dependence("flag"), result.data["flag"]
    own = [result["flag"][column.values == level] for level in (False, True)]
    assert_allclose(
        [s[:, 1] for s in marks(ax, "range")[0].get_segments()], [(v.min(), v.max()) for v in own]
    )
    assert_allclose([s[0, 1] for s in marks(ax, "level")[0].get_segments()], [v.mean() for v in own])
    ax, column = result.dependence("gappy"), result.data["gappy"]
    assert (points(ax)[:, 0] > column.values[~column.missing].max() + 0.1).sum() == column.missing.sum()
    assert tick_labels(ax.xaxis)[-1] == "missing\n20%"


def test_every_kind_of_feature_is_legible_on_one_scale():
    figure = shapley().dependence(top=20)
    assert_legible(figure)
    assert len({ax.get_ylim() for ax in panels(figure)}) == 1
    assert all(len(points(ax)) == 120 for ax in panels(figure))
    assert "group of 4 features" in words(figure)


@pytest.mark.parametrize("name", ["absent", "constant", "wait"])
def test_odd_columns_work_on_the_axis_as_colour_and_as_segments(name):
    result = Explainer(lambda X: X["a"], table()[["a", name]].iloc[:30], progress=False).shapley()
    assert len(points(result.dependence(name, color=name, by=name if name != "wait" else None))) == 30
    assert len(points(result.dependence("a", by=name))) == 30
    assert len(marks(result.waterfall(), "step")) == 2
    assert_legible(result.beeswarm())


def test_segments_take_the_colour_or_else_become_facets():
    result = shapley()
    ax = result.dependence("a", by="zone")
    assert len(marks(ax, "trend")) == 4
    assert "zone: $x_$" in words(ax) and "zone: missing" in words(ax)
    figure = result.dependence("a", by=np.arange(120) < 20, color="day")
    assert [(ax.get_title(), len(points(ax))) for ax in panels(figure)] == [
        ("segment: False", 100),
        ("segment: True", 20),
    ]
    assert_legible(figure)


def test_sampling_error_is_shown():
    result = replace(shapley(), std_error=np.full(shapley().values.shape, 0.5))
    for ax, along in ((result.dependence("a"), 1), (result.waterfall(), 0)):
        assert_allclose([np.ptp(bar[:, along]) for bar in marks(ax, "bars")[0].get_segments()], 1.96)
    assert "Standard errors: median 0.5" in words(result.beeswarm())


def test_beeswarm_sorts_sums_the_rest_and_names_levels_and_missing():
    result = shapley()
    ax, names = result.beeswarm(top=4), result.importance().top(4)
    assert tick_labels(ax.yaxis)[::-1] == [*names, "5 other features"]
    drawn = np.concatenate([points(ax), points(ax, "missing")])
    rest = result.values.sum(axis=1) - sum(result[name] for name in names)
    for row, values in zip(range(4, -1, -1), [*(result[name] for name in names), rest], strict=True):
        assert_allclose(np.sort(drawn[drawn[:, 1].round() == row, 0]), np.sort(values), atol=1e-12)
    assert len(points(ax, "missing")) == sum(result.data[name].missing.sum() for name in names)
    everything = result.beeswarm()
    assert "$x_$ north south" in words(everything)
    assert_legible(everything)


def test_waterfall_runs_from_the_rows_own_base_to_its_prediction():
    offsets = np.arange(120.0)
    result = replace(
        shapley(), bases=shapley().bases + offsets[:, None], predictions=shapley().predictions + offsets
    )
    ax = result.waterfall(5, top=3)
    bars = marks(ax, "step")
    starts, ends = np.array([(bar.get_x(), bar.get_x() + bar.get_width()) for bar in bars]).T
    assert_allclose([*starts, result.predictions[5]], [result.base[5], *ends])
    assert tick_labels(ax.yaxis)[1] == "6 other features"
    everything = result.waterfall(5)
    assert {"gappy (missing)", f"count = {table()['count'][5]}"} <= set(tick_labels(everything.yaxis))
    assert_legible(everything)


@pytest.mark.parametrize("plot", ["dependence", "beeswarm", "waterfall"])
def test_classes_are_facets_that_name_class_and_scale(plot):
    figure = getattr(classes(), plot)(top=1)
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in panels(figure)}) == 1
    assert all(label in words(figure) for label in classes().info.labels)
    assert_legible(figure)


def test_single_panels_fit_the_axes_given():
    figure, axes = plt.subplots(1, 3, figsize=(16, 4.5), layout="constrained")
    assert shapley().dependence(LONG, color="day", ax=axes[0], caption=False) is axes[0]
    assert shapley().beeswarm(ax=axes[1], caption=False) is axes[1]
    assert shapley().waterfall(ax=axes[2], caption=False) is axes[2]
    assert "Shapley" not in words(figure)
    assert_legible(figure)


def test_a_hundred_thousand_points_make_a_small_svg_that_keeps_the_outliers():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 2)), columns=["a", "b"])
    result = Explainer(lambda X: X["a"] * X["b"], X, progress=False).shapley(X, background=X.iloc[:2])
    for ax, along in ((result.dependence("a"), 1), (result.beeswarm(), 0)):
        ax.figure.savefig(svg := io.BytesIO(), format="svg")
        assert svg.tell() < 400_000
        assert len(points(ax)) < 50_000
        assert np.isin([result["a"].min(), result["a"].max()], points(ax)[:, along]).all()


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        ("dependence", {"features": "zome"}, "Did you mean 'zone'"),
        ("dependence", {"features": []}, "features is empty"),
        ("dependence", {"color": "flags"}, "Did you mean 'flag'"),
        ("dependence", {"by": [1, 2]}, "2 labels but 120 rows"),
        ("beeswarm", {"top": 0}, "top must be"),
        ("waterfall", {"row": 120}, r"from 0 to 119.*shapley\(rows="),
        ("waterfall", {"row": 1.5}, "row must be a position"),
    ],
)
def test_bad_options_name_the_cure_and_leave_no_figure(plot, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(shapley(), plot)(**options)
    assert not plt.get_fignums()


def test_jitter_makes_no_pattern_with_data_simulated_from_seed_0():
    x, y = points(shapley().dependence("flag")).T
    assert abs(np.corrcoef(x[x > 0.5], y[x > 0.5])[0, 1]) < 0.5
