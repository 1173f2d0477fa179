import numpy as np
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

from interplay.plots.core import style
from interplay.plots.core.colours import ColourScale
from interplay.results.vivi import Vivi
from tests.plots.matrices import artist, bars, example

ASYMMETRIC = Vivi([[4, 0.1, 0.9], [0.5, 2, np.nan], [0, 0.3, 1]], ["a", "b", "c"])


def colour_at(ax, row, column):
    """The pixel on the canvas, a little off the cell's centre to miss its number."""
    ax.figure.canvas.draw()
    canvas = np.asarray(ax.figure.canvas.buffer_rgba())
    x, y = ax.transData.transform((column, row + 0.35)).astype(int)
    return to_hex(canvas[-y, x] / 255)


def test_entry_i_j_is_at_row_i_column_j():
    ax = ASYMMETRIC.heatmap(interaction_palette=["white", "blue"], importance_palette="red")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b", "c"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
    assert ax.yaxis_inverted()
    cells = [(0, 2), (2, 0), (0, 0), (1, 2)]
    assert [colour_at(ax, *cell) for cell in cells] == ["#0000ff", "#ffffff", "#ff0000", style.UNKNOWN]


def test_limits_squish_values_to_the_end_colour():
    ax = ASYMMETRIC.heatmap(interaction_limits=(0.2, 0.4), importance_limits=(None, 3))
    assert colour_at(ax, 0, 2) == colour_at(ax, 1, 0) == to_hex(style.INTERACTION(1.0))
    assert colour_at(ax, 0, 1) == to_hex(style.INTERACTION(0.0))
    assert {label: bar.get_ylim() for label, bar in bars(ax.figure).items()} == {
        "importance": (0, 3),
        "interaction": (0.2, 0.4),
    }
    assert [len(bar.patches) for bar in bars(ax.figure).values()] == [1, 2]  # the pointed ends


@pytest.mark.parametrize(
    ("limits", "extend"), [(None, "neither"), ((0, 3), "neither"), ((0, 1.5), "max"), ((1.5, None), "min")]
)
def test_a_bar_is_pointed_only_where_values_were_squished(limits, extend):
    assert ColourScale.fit(np.array([1, 2, np.nan]), "", "Greens", limits, "role").extend == extend


def test_marks_sit_in_their_cells():
    vivi = example(6, marks=True)
    ax = vivi.heatmap()
    corners = [path.vertices.mean(axis=0).round().tolist() for path in artist(ax, "dependent").get_paths()]
    assert sorted(corners) == [[0, 1], [1, 0]]
    assert_allclose(artist(ax, "uncertain").get_offsets().round()[:, ::-1], np.argwhere(vivi.uncertain))


def test_small_matrices_print_their_values():
    numbers = {text.get_position(): text.get_text() for text in ASYMMETRIC.heatmap().texts}
    assert (numbers[2, 0], numbers[0, 2], numbers[0, 0], len(numbers)) == ("0.90", "0", "4.0", 8)
    assert len(ASYMMETRIC.heatmap(annotate=False).texts) == 0


def test_the_border_follows_the_diagonal():
    outlines = artist(ASYMMETRIC.plot(border=True), "border").get_paths()
    assert [path.vertices[:4].mean(axis=0).tolist() for path in outlines] == [[0, 0], [1, 1], [2, 2]]
