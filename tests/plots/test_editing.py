"""Figures take the settings and the edits that any matplotlib figure takes."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

from interplay import Explainer
from interplay.plots.core import style
from tests.plots.catalogue import explainer, plot_method
from tests.plots.checks import assert_legible, drawn_texts
from tests.plots.effects import marks, panels, tick_labels


@pytest.mark.parametrize("name", ["segments", "surface", "heatmap", "network", "tree", "beeswarm", "zen"])
def test_titles_and_a_new_size_find_room(name):
    figure = plot_method(name)().figure
    figure.draw_without_rendering()
    figure.axes[0].set_title("A title")
    figure.suptitle("Above it all")
    figure.set_size_inches(figure.get_size_inches() * (0.85, 1.1))
    assert {"A title", "Above it all"} <= {text.get_text() for text in drawn_texts(figure)}
    assert_legible(figure)


def test_new_limits_get_ticks():
    ax = plot_method("segments")()
    ax.set(xlim=(51, 59), ylim=(900, 910))
    assert len(tick_labels(ax.xaxis)) >= 3 <= len(tick_labels(ax.yaxis))
    assert all(51 <= float(label) <= 59 for label in tick_labels(ax.xaxis))


@pytest.mark.parametrize("method", ["partial_dependence", "ale", "shapley"])
def test_a_log_scale_is_usable(method):
    X = np.random.default_rng(0).lognormal(5, 2, (300, 1))
    result = getattr(Explainer(lambda X: np.log(X[:, 0]), X), method)()
    ax = result.dependence() if method == "shapley" else result.plot()
    ax.set_xscale("log")
    assert X.min() / 10 < ax.get_xlim()[0] < np.median(X) < ax.get_xlim()[1]
    assert len(ax.get_xticklabels()) >= 2
    assert all(label.get_parse_math() or "$" not in label.get_text() for label in ax.get_xticklabels())
    assert_legible(ax)


def test_the_legend_is_that_of_the_axes():
    ax = plot_method("segments")()
    assert "zone: rural" in [text.get_text() for text in ax.get_legend().get_texts()]
    ax.get_legend().remove()
    assert "zone: rural" not in [text.get_text() for text in drawn_texts(ax.figure)]


def test_given_axes_keep_their_place_and_get_the_order_asked_for():
    figure, axes = plt.subplots(1, 3, figsize=(6.7, 2))
    before = [ax.get_position().bounds for ax in axes]
    explainer().ice(["floor", "age", "area"], n_curves=5).plot(ax=axes)
    figure.draw_without_rendering()
    assert_allclose([ax.get_position().bounds for ax in axes], before)
    assert [ax.get_xlabel() for ax in axes] == ["floor", "age", "area"]


def test_fonts_and_lines_follow_the_settings():
    with mpl.rc_context({"axes.labelsize": 15, "xtick.labelsize": 6, "lines.linewidth": 0.8}):
        ax = plot_method("ice")()
    assert ax.xaxis.label.get_fontsize() == 15
    assert {label.get_fontsize() for label in ax.get_xticklabels()} == {6}
    assert marks(ax, "mean")[0].get_linewidth() == 0.8


@pytest.mark.parametrize("name", ["ice", "network", "waterfall", "tree"])
def test_text_is_light_in_a_dark_style(name):
    with plt.style.context("dark_background"):
        texts = drawn_texts(plot_method(name)().figure)
    assert min(style.lightness(text.get_color()) for text in texts if text.get_gid() != "value") > 0.5


@pytest.mark.parametrize("name", ["segments", "heatmap", "beeswarm", "importance", "calibration"])
def test_a_grey_style_leaves_no_colour(name):
    with plt.style.context("grayscale"):
        figure = plot_method(name)().figure
        figure.canvas.draw()
    assert np.ptp(np.asarray(figure.canvas.buffer_rgba())[..., :3], axis=-1).max() <= 1


def test_names_that_differ_in_the_middle_keep_different_labels():
    names = [f"transactions_in_a_rolling_window_of_{n}_days_as_an_average_amount_in_euros" for n in (30, 60)]
    X = np.random.default_rng(0).normal(size=(50, 2))
    figure = Explainer(lambda X: X.sum(axis=1), X, feature_names=names).partial_dependence().plot()
    assert len({ax.get_xlabel() for ax in panels(figure)}) == 2


@pytest.mark.parametrize("name", ["default", "grayscale", "dark_background"])
def test_weak_edges_fade_into_the_paper(name):
    with plt.style.context(name):
        [edges] = marks(plot_method("network")(), "edges")
        weak, strong = (
            style.lightness(edges.cmap(end)) - style.lightness(style.paper()) for end in (0.0, 1.0)
        )
    assert abs(weak) < abs(strong)
