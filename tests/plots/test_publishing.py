"""Every plot at a journal's widths, under the user's names, and in files that keep their text."""

import inspect
import io
import pickle
import re

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot as plt
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex

import interplay
from interplay.plots.core import style
from tests.plots.catalogue import DISPLAY_NAMES, ONE_PANEL, PLOTS, both, explainer, plot_method
from tests.plots.checks import assert_legible, drawn_texts
from tests.plots.effects import marks, panels, words


@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_suits_a_journal(name):
    plot, width = plot_method(name, is_named=True), 3.3 if name in ONE_PANEL else 6.7
    parameters = inspect.signature(plot).parameters
    assert {"figsize", "ax"} <= set(parameters)
    assert all(one.kind is not one.VAR_KEYWORD for one in parameters.values())
    with mpl.rc_context({"font.size": 7}):
        figure = plot(figsize=width).figure
        assert_legible(figure)
        texts = drawn_texts(figure)
    assert figure.get_figwidth() == width
    assert min(text.get_fontsize() for text in texts) >= 5.9
    shown = set(re.findall(r"\w+", " ".join(text.get_text() for text in texts)))
    assert shown & set(DISPLAY_NAMES.values())
    assert not shown & set(DISPLAY_NAMES)


def test_units_stand_beside_values_and_tables_keep_the_columns_names():
    ex = explainer(is_named=True)
    curves = pickle.loads(pickle.dumps(ex.partial_dependence("area")))
    assert curves.plot().get_xlabel() == "Size (m²)"
    assert set(curves.to_frame()["feature"]) == {"area"}
    assert re.search(r"Size = [\d.]+ m²", words(ex.shapley().waterfall()))
    assert "Age (years)" in words(ex.shapley().dependence("area", color="age"))


def test_a_comparison_adds_names_to_those_of_its_explainers():
    models = {"plain": explainer(1), "named": explainer(is_named=True)}
    curves = interplay.compare(models, display_names={"age": "Years"}).partial_dependence(["area", "age"])
    assert [ax.get_xlabel() for ax in panels(curves.plot())] == ["Size (m²)", "Years (years)"]


@pytest.mark.parametrize(
    ("naming", "error", "message"),
    [
        ({"display_names": {"x9": "Size"}}, ValueError, "display_names"),
        ({"display_names": {"x0": "x1"}}, ValueError, "2 features would be called 'x1'"),
        ({"units": ["m", "s"]}, TypeError, "units must be a dict"),
    ],
)
def test_bad_names_are_refused(naming, error, message):
    with pytest.raises(error, match=message):
        interplay.Explainer(lambda X: X[:, 0], np.eye(2), **naming)


def test_the_size_and_the_columns_are_those_asked_for():
    figure = plot_method("curves")(figsize=(5, 7), columns=2)
    assert figure.get_size_inches().tolist() == [5, 7]
    assert {ax.get_gridspec().get_geometry() for ax in panels(figure)} == {(3, 2)}
    assert_legible(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figsize": (3, -1)}, "figsize must be"),
        ({"figsize": "wide"}, "figsize must be"),
        ({"columns": 0}, "columns"),
        ({"log": "aera"}, "Did you mean 'area'"),
        ({"figsize": 3, "ax": []}, "for a new figure"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        plot_method("curves")(**options)


def test_groups_differ_without_colour():
    lines = marks(plot_method("segments")(), "mean")
    assert len({line.get_marker() for line in lines}) == len(lines) == 4
    [points] = marks(both(explainer()).shapley().plot("area"), "points")
    assert len({len(path.vertices) for path in points.get_paths()}) == 2
    assert (np.diff([style.lightness(colour) for colour in style.PREDICTION(np.linspace(0, 1))]) > 0).all()


@pytest.mark.parametrize("palette", [["#110000", "#220000", "#330000", "#440000"], "Set2"])
def test_segments_take_the_palette(palette):
    wanted = palette if isinstance(palette, list) else list(map(to_hex, mpl.colormaps[palette].colors[:4]))
    ax = plot_method("segments")(palette=palette)
    assert [to_hex(line.get_color()) for line in marks(ax, "mean")] == wanted
    assert [to_hex(line.get_color()) for line in ax.get_legend().get_lines()] == wanted


def test_vector_files_keep_text_as_text(tmp_path):
    before, figure = dict(mpl.rcParams), plot_method("segments")().figure
    figure.savefig(tmp_path / "plot.svg")
    plt.savefig(tmp_path / "plot.pdf")
    assert ">zone: rural</text>" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    pdf = (tmp_path / "plot.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert dict(mpl.rcParams) == before


def test_a_file_of_several_pages_keeps_the_users_kind_of_font():
    with PdfPages(file := io.BytesIO()) as pages:
        pages.savefig(plot_method("segments")().figure)
    assert b"/Type3" in file.getvalue() and b"/FontFile2" not in file.getvalue()
