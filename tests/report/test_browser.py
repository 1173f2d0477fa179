import csv
import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from interplay import Explainer, compare
from tests.report.loans import FORMULA, LEVEL, MARKUP, loans, score


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    X = loans()
    both = compare(
        {MARKUP: Explainer(score, X, score(X)), "-new": Explainer(lambda X: score(X) / 2, X, score(X))}
    )
    path = tmp_path_factory.mktemp("report") / "report.html"
    return both.report(path, title=MARKUP, notes=[LEVEL], by="zone", monotone={MARKUP: -1}).as_uri()


@pytest.fixture
def page(browser, address):
    """Whatever a test does, the page must log no error and ask for nothing."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url == address or trouble.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not trouble


def figure(page, title):
    return page.locator("figure", has=page.locator("figcaption b", has_text=title)).first


def column(page, table, place):
    return page.locator(f"#{table}-table tbody tr:visible td:nth-child({place})").all_text_contents()


def test_the_users_text_stays_text(page):
    assert page.title() == page.locator("h1").text_content() == MARKUP
    assert LEVEL in page.locator(".notes").text_content()
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None
    assert {MARKUP, LEVEL} <= set(page.locator("svg text").all_text_contents())


@pytest.mark.parametrize("title", ["Heatmap", "Network", "Importance", "Pairs matrix", "Zen plot"])
def test_figures_lead_to_panels(page, title):
    hotspots = figure(page, title).locator(".hotspots a > *")
    for hotspot in (hotspots.last, hotspots.nth(min(1, hotspots.count() - 1))):
        hotspot.scroll_into_view_if_needed()
        hotspot.hover(force=True)
        tip = page.locator("#tip").text_content()
        hotspot.click(force=True)
        panel = page.locator(":target")
        named = {name for name in (MARKUP, FORMULA, "zone") if name in tip}
        assert named and all(name in panel.text_content() for name in named)
        assert 0 <= panel.bounding_box()["y"] < 900


def test_hovering_reads_the_curve_and_the_surface(page):
    panel = page.locator("#feature-1 [data-probe]").first
    values = []
    for share in (0.1, 0.75, 0.97):
        panel.hover(position={"x": share * panel.bounding_box()["width"], "y": 50})
        values.append(re.findall(r": (.*)", page.locator("#tip").text_content()))
    assert float(values[0][0]) < 0.5 < float(values[1][0]) and values[2][0] == "missing"
    assert float(values[1][1]) - float(values[0][1]) == pytest.approx(2, abs=0.02)

    page.locator("#pair-0-2 [data-probe]").hover()
    tip = dict(line.rsplit(": ", 1) for line in page.locator("#tip").text_content().splitlines())
    row = loans().assign(**{MARKUP: float(tip[MARKUP]), "zone": tip["zone"]})
    assert float(tip["prediction"]) == pytest.approx(score(row).mean(), abs=0.03)


def test_tables_sort_filter_and_download(page):
    heading = page.locator("#feature-table th", has_text="Importance")
    for is_falling in (True, False):
        heading.click()
        values = list(map(float, column(page, "feature", 3)))
        assert values == sorted(values, reverse=is_falling) and len(set(values)) == 3
    page.locator("#feature-table input").fill("1+1")
    assert column(page, "feature", 2) == [FORMULA]
    with page.expect_download() as saved:
        page.locator("#feature-table").get_by_text("Download CSV").click()
    with open(saved.value.path(), encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert row["Feature"] == f"'{FORMULA}" and float(row["Importance: rise in RMSE"]) > 0


def test_it_reads_on_a_phone_with_scripts_off(browser, address):
    page = browser.new_page(viewport={"width": 380, "height": 800}, java_script_enabled=False)
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert page.locator("button, input").count() == 0 and len(column(page, "feature", 2)) == 3
    figure(page, "Heatmap").locator(".hotspots a rect").first.click()
    assert page.locator("article:target svg").count() == 4
