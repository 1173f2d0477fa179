"""What a real notebook shows."""

import re
from html import unescape

import numpy as np
import pytest

import interplay
from tests.plots.catalogue import both, explainer

SETUP = """
import interplay, numpy as np
from matplotlib import pyplot as plt
ex = interplay.Explainer(lambda X: X[:, 0] * X[:, 1], np.random.default_rng(0).normal(size=(50, 2)))
curves = ex.partial_dependence()
"""
PLOTTING_CELLS = [
    "curves.plot()",
    "curves.plot('x0')",
    "curves.plot('x0').figure",
    "figure = curves.plot()",
    "figure",
    "curves.plot(ax=plt.subplots(1, 2)[1])",
]


def test_each_plot_shows_once_and_a_result_as_a_table(monkeypatch):
    import nbclient
    from nbformat import v4

    monkeypatch.delenv("MPLBACKEND", raising=False)
    book = v4.new_notebook(cells=[v4.new_code_cell(code) for code in [SETUP, *PLOTTING_CELLS, "curves"]])
    nbclient.NotebookClient(book, timeout=300, kernel_name="python3").execute()
    _, *plots, table = ([output.get("data", {}) for output in cell.outputs] for cell in book.cells)
    assert [sum("image/png" in data for data in shown) for shown in plots] == [1] * len(PLOTTING_CELLS)
    assert "<td>x1</td>" in table[0]["text/html"]


@pytest.mark.parametrize(
    "ask",
    [
        lambda ex: ex.importance(),
        lambda ex: ex.vivi(),
        lambda ex: ex.interactions(),
        lambda ex: ex.total_interaction(normalize=True),
        lambda ex: ex.surfaces(("area", "zone")).rules(),
        lambda ex: ex.shapley(),
        lambda ex: ex.shapley().trends(),
        lambda ex: ex.distill(),
        lambda ex: ex.tree(),
        lambda ex: ex.diagnose(["area"]),
        lambda ex: ex.calibration(),
        lambda ex: ex.associations(),
        lambda ex: both(ex).contrasts(),
        lambda ex: both(ex).ale(),
    ],
)
def test_the_html_says_what_the_text_does(ask):
    result = ask(explainer())
    html = result._repr_html_()
    assert "<table" in html
    shown = unescape(re.sub("<.*?>", " ", html))
    assert shown.replace(":", "").split() == repr(result).replace(":", "").split()


def test_the_html_is_short_and_escapes_names():
    names = [f"<img src=x> & {j}" for j in range(40)]
    ex = interplay.Explainer(lambda X: X[:, 0], np.eye(40), feature_names=names)
    html = interplay.compare({"<script>": ex, "other": ex}).partial_dependence()._repr_html_()
    assert "<img" not in html and "<script" not in html
    assert "&lt;img src=x&gt; &amp; 0" in html
    assert html.count("<tr>") == 2 * 13 and "28 more" in html
