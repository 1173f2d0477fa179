"""The manual's examples run, its links lead somewhere, and its API reference is current."""

import doctest
import pkgutil
import re
from functools import cache
from importlib import import_module

import pytest
from matplotlib import pyplot as plt

import interplay
from docs.build import DOCS, api_reference, examples, running_example

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
shared_names = cache(running_example)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = dict(shared_names())
    for code in examples(page):
        exec(code, names)
        assert all(figure.axes for figure in map(plt.figure, plt.get_fignums()))
        plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r'(?:\]\(|src=")(?!http)([\w./-]+\.(?:md|png))(?:#([\w-]+))?', page.read_text(encoding="utf-8")
    ):
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / path).read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_api_reference_is_current():
    assert (DOCS / "api.md").read_text(encoding="utf-8") == api_reference(), "run python -m docs.build"


def test_docstring_examples():
    modules = (found.name for found in pkgutil.walk_packages(interplay.__path__, "interplay."))
    results = [doctest.testmod(import_module(name)) for name in modules if not name.endswith("__main__")]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0
