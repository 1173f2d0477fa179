import csv
import re
import subprocess
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from interplay import Explainer, compare
from tests.report.browsers import ChromiumTab, firefox_tab, installed
from tests.report.loans import FORMULA, LEVEL, MARKUP, loans, score


@pytest.fixture(scope="module")
def browser():
    path = installed("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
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


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("browser").new_page())
    else:
        with firefox_tab(tmp_path_factory.mktemp("profile")) as tab:
            yield tab


def figure(page, title):
    return page.locator("figure", has=page.locator("figcaption b", has_text=title)).first


def column(page, table, place):
    return page.locator(f"#{table}-table tbody tr:visible td:nth-child({place})").all_text_contents()


def test_the_users_text_stays_text(page):
    assert page.title() == page.locator("h1").text_content() == MARKUP
    assert LEVEL in page.locator(".notes").text_content()
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None
    assert {MARKUP, LEVEL} <= set(page.locator("svg text, .key span").all_text_contents())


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
    for share in (0.1, 0.7, 0.97):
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
    assert page.locator("article:target svg[role=img]").count() == 4


def test_a_curves_values_download_as_numbers_and_safe_text(page):
    with page.expect_download() as saved:
        page.locator("#feature-2 figcaption button").first.click()
    with open(saved.value.path(), encoding="utf-8-sig", newline="") as file:
        values = {row["zone"]: float(row["prediction"]) for row in csv.DictReader(file)}
    expected = {zone: score(loans().assign(zone=zone)).mean() for zone in ("north", "@south", LEVEL)}
    assert values == pytest.approx(
        {key.replace("@", "'@"): value for key, value in expected.items()}, rel=1e-3
    )


def test_names_in_the_network_are_links(page):
    box = figure(page, "Network").locator("text", has_text="zone").first
    box.scroll_into_view_if_needed()
    box.click(force=True)
    assert page.locator(":target h3").text_content() == "zone"


SETTLED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
CENTRE = """(place) => {
  const shape = document.querySelectorAll("#feature-0 [data-probe]")[place];
  shape.scrollIntoView({ block: "center" });
  const { x, y, width, height } = shape.getBoundingClientRect();
  return [x + 0.6 * width, y + height / 2];
}"""
# The value at each ring is read off the grid lines and their labels, as a reader would.
READ = """() => [...document.querySelectorAll(".reading")].map((ring) => {
  const svg = ring.ownerSVGElement, at = new DOMPoint(ring.cx.baseVal.value, ring.cy.baseVal.value);
  const heights = [...svg.querySelector(".grid").getAttribute("d").matchAll(/ ([\\d.]+)H/g)].map((one) => +one[1]);
  const ticks = [...svg.querySelectorAll("text.end")].map((one) => +one.textContent);
  const slope = (ticks[1] - ticks[0]) / (heights[1] - heights[0]);
  const vertex = `${+at.x.toFixed(1)} ${+at.y.toFixed(1)}`;
  return {
    value: ticks[0] + slope * (at.y - heights[0]),
    pixel: Math.abs(slope),
    isOnLine: [...svg.querySelectorAll(".curve")].some((line) => line.getAttribute("d").includes(vertex)),
  };
})"""
TIP = "() => document.querySelector('#tip:not([hidden])')?.textContent"


def assert_tooltip_is_drawn(tab):
    lines = [line.rsplit(": ", 1) for line in tab.run(TIP).splitlines()[1:]]
    said, rings = [float(value) for name, value in lines if "%" not in name], tab.run(READ)
    assert said and len(said) == len(rings) and all(ring["isOnLine"] for ring in rings)
    assert said == pytest.approx([ring["value"] for ring in rings], abs=rings[0]["pixel"] / 2)


def test_tooltips_equal_the_drawn_lines_by_pointer_and_by_keys(tab, address):
    tab.open(address, 1280)
    for place in range(4):
        point = tab.run(CENTRE, place)
        tab.run(SETTLED)
        tab.point(*point)
        assert_tooltip_is_drawn(tab)
    tab.point(1, 500)
    tab.run("() => document.querySelector('#feature-0 svg').focus({ preventScroll: true })")
    tips = set()
    for key in ("ArrowRight", "ArrowRight", "End"):
        tab.press(key)
        assert_tooltip_is_drawn(tab)
        tips.add(tab.run(TIP))
    assert len(tips) == 3
    tab.run("() => scrollBy(0, 40)")
    tab.run(SETTLED)
    assert tab.run(TIP) is None


def test_a_phone_has_no_tiny_text_and_shows_a_linked_row(tab, address):
    tab.open(address, 390)
    sizes = tab.run(
        """() => [...document.querySelectorAll("main *")]
        .filter((one) => one.textContent && !one.children.length && one.getClientRects().length)
        .map((one) => {
          const scale = one.getScreenCTM?.() ?? { a: 1, b: 0 };
          return parseFloat(getComputedStyle(one).fontSize) * Math.hypot(scale.a, scale.b);
        })"""
    )
    assert min(sizes) >= 9 and tab.run("() => document.documentElement.scrollWidth") <= 390
    is_seen = """() => {
      const row = document.querySelector("#check-table tbody tr:nth-child(3)");
      row.closest(".scroll").style.maxHeight = "14rem";
      row.id = "linked";
      location.hash = "linked";
      return new Promise((done) => setTimeout(() => {
        const { left, top } = row.getBoundingClientRect();
        done(row.contains(document.elementFromPoint(left + 5, top + 3)));
      }, 200));
    }"""
    assert tab.run(is_seen)


def test_it_prints_whole(tab, address, tmp_path):
    tab.open(address, 1280)
    tab.run(
        """() => {
          const input = document.querySelector("#feature-table input");
          input.value = "zone";
          input.dispatchEvent(new Event("input"));
          // Long enough to run over a page.
          const body = document.querySelector("#check-table tbody");
          for (let count = 0; count < 90; count++) body.append(body.rows[0].cloneNode(true));
        }"""
    )
    cells = tab.run(
        "() => [...document.querySelectorAll('th .label, tr:not([hidden]) td.n')].map((one) => one.textContent)"
    )
    (tmp_path / "page.pdf").write_bytes(tab.pdf())
    line = [
        installed("pdftohtml"),
        "-xml",
        "-stdout",
        "-i",
        "-zoom",
        "10",
        "-noroundcoord",
        tmp_path / "page.pdf",
    ]
    pages = ElementTree.fromstring(subprocess.run(line, capture_output=True, check=True).stdout)
    texts = [" ".join("".join(text.itertext()) for text in page.iter("text")) for page in pages.iter("page")]
    whole = " ".join(texts)
    assert {word for cell in cells for word in cell.split()} <= set(whole.split())
    assert "Filtered by" in whole and "1 of 3 rows" in whole
    assert all("Monotonicity" in text for text in texts if "decreasing:" in text)
    zoom = float(pages.find("page").get("width")) / 595
    assert min(float(font.get("size")) for font in pages.iter("fontspec")) / zoom >= 6
