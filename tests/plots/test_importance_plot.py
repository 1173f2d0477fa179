import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

from interplay import Explainer
from interplay.plots.importance import plot_importance
from interplay.results.importance import Importance
from interplay.results.info import Info, Measure
from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, panels, three_classes, tick_labels, words


def importance(values, errors=0.0, label="rise in RMSE", rows="50 rows of X", null=0.0):
    numbers = np.array(list(values.values()), float)
    return Importance(
        features=tuple(values),
        values=numbers,
        std_error=numbers * 0 + errors,
        info=Info(),
        kind="permutation",
        measure=Measure(label, null=null),
        rows=rows,
    )


def test_dots_are_sorted_with_bars_where_the_error_is_known():
    ax = importance({"a": 1, "b": 3, "c": -0.5}, np.array([np.nan, 0.5, 0])).plot()
    assert tick_labels(ax.yaxis) == ["c", "a", "b"]
    assert_allclose(marks(ax, "importance")[0].get_xdata(), [-0.5, 1, 3])
    assert_allclose(marks(ax, "bars")[0].get_segments(), [[(2.02, 2), (3.98, 2)]])
    assert "50 rows of X" in words(ax)


def test_a_cut_is_stated():
    ax = importance({f"{LONG} {j}": j for j in range(60)}).plot()
    assert "The 20 most important of 60 features." in words(ax)
    assert_legible(ax)


def test_results_share_an_order_and_keep_their_own_axis():
    ratio = importance({"c": 4, "a": 2}, label="ratio of MAE", rows="9 out-of-bag rows", null=1.0)
    figure = plot_importance({"forest": importance({"a": 1, "b": 3}), "booster": ratio}, style="bars")
    left, right = panels(figure)
    assert tick_labels(left.yaxis) == ["c", "a", "b"]
    assert (left.get_xlabel(), right.get_xlabel()) == ("rise in RMSE", "ratio of MAE")
    assert [marks(ax, "reference")[0].get_xdata()[0] for ax in (left, right)] == [0, 1]
    ends = [(bar.get_x() + bar.get_width(), bar.get_center()[1]) for bar in marks(right, "importance")]
    assert_allclose(ends, [(4, 0), (2, 1)], atol=1e-12)
    assert "booster: for prediction, on 9 out-of-bag rows." in words(figure)
    assert_legible(figure)


def test_targets_are_grouped_marks():
    result = three_classes().importance()
    figure, ax = plt.subplots(layout="constrained")
    assert result.plot(ax=ax) is ax
    drawn = np.column_stack([line.get_xdata() for line in marks(ax, "importance")])
    assert_allclose(drawn, result.values[result.ranking()[::-1]])
    assert all(label in words(ax) for label in result.info.labels)
    assert_legible(figure)


def test_bad_options_are_refused():
    with pytest.raises(ValueError, match="Did you mean 'bars'"):
        importance({"a": 1}).plot(style="bar")
    with pytest.raises(TypeError, match="Importance results"):
        plot_importance([])


def test_the_reference_line_follows_the_measure_and_not_its_name():
    def ratio_of_errors(y_true, y_pred):
        return np.mean((y_true - y_pred) ** 2)

    X = np.random.default_rng(0).normal(size=(40, 2))
    ex = Explainer(lambda X: X[:, 0], X, X.sum(axis=1))
    for ratio, null in ((False, 0), (True, 1)):
        [line] = marks(ex.importance(loss=ratio_of_errors, ratio=ratio).plot(), "reference")
        assert line.get_xdata()[0] == null
