from dataclasses import replace

import numpy as np

from interplay.results.selection import Selection
from tests.plots.checks import assert_legible
from tests.plots.effects import marks, tick_labels, words
from tests.plots.test_importance_plot import importance


def test_selected_features_are_marked_even_far_down_the_ranking():
    q_values = np.where(np.isin(np.arange(30), [29, 7]), 0.01, 0.5)
    ax = Selection(
        importance=importance({f"f{j}": j for j in range(30)}, 0.5),
        p_values=q_values,
        q_values=q_values,
        fdr=0.05,
    ).plot()
    rest, selected = marks(ax, "importance")
    assert list(selected.get_xdata()) == [7, 29]
    assert list(rest.get_xdata()) == list(range(8, 29))
    assert rest.get_color() != selected.get_color()
    assert "2 of 30 selected at a false discovery rate of 0.05" in words(ax)
    assert_legible(ax)


def test_an_empty_selection_draws():
    ax = Selection(
        importance=importance({"a": 1, "b": 2}), p_values=np.ones(2), q_values=np.ones(2), fdr=0.1
    ).plot(style="bars")
    assert [bar.get_width() for bar in marks(ax, "importance")] == [1, 2]
    assert "0 of 2 selected" in words(ax)


def test_triples_keep_their_names_and_are_not_called_importance():
    triple = "Neighborhood : Total_Bsmt_SF : Gr_Liv_Area"
    ax = replace(importance({triple: 2, "a : b : c": 1}, label="three-way H"), kind="three-way").plot(top=1)
    assert tick_labels(ax.yaxis) == [triple]
    assert "The 1 strongest of 2 triples." in words(ax)
    assert "Importance" not in words(ax)
