"""What holds for the heatmap and the network alike."""

import io
import random
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from interplay.results.vivi import Vivi
from tests.plots.checks import assert_legible, drawn_texts
from tests.plots.matrices import AWKWARD_NAMES, bars, caption, example, long_names

CLASSES = ("a", "b", "c")
IMPORTANCE, INTERACTION = "Importance: rise in RMSE", "Interaction: H (log-odds)"
EXAMPLES = {
    "one": example(1),
    "two": example(2, marks=True),
    "five": example(5),
    "long": example(9, long_names(9), marks=True),
    "awkward": example(6, AWKWARD_NAMES),
    "thirty": example(30, marks=True),
    "hundred": example(100, long_names(100)),
    "classes": example(5, classes=CLASSES, marks=True),
    "zero": Vivi(np.zeros((3, 3))),
    "unknown": Vivi(np.full((3, 3), np.nan)),
    "huge": Vivi(1e9 * example(4).values),
    "tiny": Vivi(1e-9 * example(4).values),
    "wordy": replace(example(3), importance_label="a very long label " * 4, caption="A long note. " * 30),
}

pytestmark = [
    pytest.mark.parametrize("draw", [Vivi.heatmap, Vivi.network], ids=["heatmap", "network"]),
    pytest.mark.filterwarnings("error"),
]


def pixels(figure):
    buffer = io.BytesIO()
    figure.figure.savefig(buffer, format="raw")
    return buffer.getvalue()


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_is_legible(draw, name):
    assert_legible(draw(EXAMPLES[name]))


@pytest.mark.parametrize(
    ("name", "layout"), [("long", "constrained"), ("hundred", "constrained"), ("five", "tight")]
)
def test_a_layout_keeps_it_clear_of_other_axes(draw, name, layout):
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5), layout=layout)
    right.set_axis_off()
    assert draw(EXAMPLES[name], ax=left, title="A title") is left
    assert plt.get_fignums() == [figure.number]
    assert_legible(figure)
    assert max(text.get_window_extent().x1 for text in drawn_texts(figure)) < right.bbox.x0


def test_it_draws_in_a_subfigure(draw):
    figure = plt.figure(figsize=(10, 5), layout="constrained")
    draw(example(5), ax=figure.subfigures(1, 2)[1].subplots())
    assert_legible(figure)
    assert min(text.get_window_extent().x0 for text in drawn_texts(figure)) > figure.bbox.width / 2


def test_names_and_labels_are_shown_as_typed(draw):
    vivi = replace(EXAMPLES["awkward"], importance_label="$a^$", caption="$b_$")
    shown = {text.get_text() for text in drawn_texts(draw(vivi, title="$c^$").figure)}
    assert shown >= {name.replace("\n", " ") for name in AWKWARD_NAMES} | {"$a^$", "$b_$", "$c^$"}


def test_targets_are_facets_on_one_pair_of_scales(draw):
    vivi = example(4, classes=CLASSES)
    figure = draw(vivi)
    assert isinstance(figure, Figure)
    assert [ax.get_title() for ax in figure.axes[:3]] == list(vivi.info.labels)
    assert bars(figure)[IMPORTANCE].get_ylim() == (0, vivi.importance.max())
    assert bars(figure)[INTERACTION].get_ylim() == (0, vivi.pair_strength().max())
    assert draw(vivi.sel(target="b")).get_title() == "probability of b"


def test_targets_need_one_axes_each(draw):
    figure, axes = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
    assert draw(example(4, classes=CLASSES), ax=axes) is figure
    assert_legible(figure)
    with pytest.raises(ValueError, match=r"3 panels.*sel\(target"):
        draw(example(4, classes=CLASSES), ax=axes[0])


def test_an_unknown_diagonal_has_no_bar_and_no_key(draw):
    vivi = example(4)
    ax = draw(replace(vivi, values=vivi.values + np.diag([np.nan] * 4)))
    assert list(bars(ax.figure)) == [INTERACTION]
    assert "unknown" not in {text.get_text() for text in drawn_texts(ax.figure)}


def test_marks_are_explained(draw):
    shown = " ".join(text.get_text() for text in drawn_texts(draw(EXAMPLES["long"]).figure))
    assert all(key in shown for key in ("dependent features", "not told apart from 0", "unknown"))


def test_a_wide_matrix_is_cut_and_says_so(draw):
    assert "the 100 strongest of 1,000 features" in caption(draw(example(1000)))
    assert "the 3 strongest of 9 features" in caption(draw(example(9), max_features=3))


def test_drawing_is_repeatable_and_leaves_global_state_alone(draw):
    def state():
        return dict(mpl.rcParams), random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    options = {"layout": "spring", "clusters": "louvain"} if draw is Vivi.network else {}
    before = state()
    assert pixels(draw(example(8), **options)) == pixels(draw(example(8), **options))
    assert state() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"importance_limits": (2, 1)}, "importance_limits must be"),
        ({"interaction_limits": 3}, "interaction_limits must be"),
        ({"interaction_palette": "Purpels"}, "Did you mean 'Purples'"),
        ({"importance_palette": ["red", "nonsense"]}, "importance_palette must be"),
        ({"max_features": 0}, "max_features must be"),
    ],
)
def test_bad_options_are_explained_before_a_figure_opens(draw, options, message):
    with pytest.raises(ValueError, match=message):
        draw(example(3), **options)
    assert plt.get_fignums() == []
