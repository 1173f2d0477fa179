"""Pipelines and reports, on real data."""

import re
import shutil
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks import workloads
from benchmarks.harness import Row, benchmark, deadline, duration, ours, race, timed
from benchmarks.shapley import with_shap
from interplay import Explainer
from tests import real_data


@benchmark
def pipeline(threads):
    model, X, y = real_data.ames()
    encoded, forest = model[:-1].transform(X), model[-1]
    for work, ask in {
        "`vivi()`": Explainer.vivi,
        "all PD curves": Explainer.partial_dependence,
        "all ICE curves": Explainer.ice,
        "Shapley values of 500 rows against 100": lambda ex: ex.shapley(
            rows=range(500), background=np.arange(len(X)) < 100
        ),
    }.items():
        piped, bare = (
            ours(lambda m=m, t=t, f=ask: f(Explainer(m, t, y, n_jobs=threads)))[0]
            for m, t in ((model, X), (forest, encoded))
        )
        work = f"Ames, 2,930 x 73, one-hot Pipeline of 100 trees: {work}"
        yield Row(
            work,
            duration(piped),
            f"the bare forest {duration(bare)}",
            f"{piped / bare:.2f} of its time",
            "1.5",
            piped <= 1.5 * bare,
        )
    yield deadline(
        "The same: `vivi()` on two threads", ours(lambda: Explainer(model, X, y, n_jobs=2).vivi())[0], 5
    )
    seconds, _ = ours(lambda: Explainer(model, X[:100], n_jobs=threads).shapley(X[-500:]))
    peer, _ = timed(lambda: with_shap(forest, encoded[-500:], encoded[:100]))
    yield race(
        "The same: Shapley values of 500 rows against 100", seconds, {"shap on the encoded columns": peer}, 10
    )


def _printed_pages(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(path.as_uri())
        return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


@benchmark
def reports(threads):
    X, y = workloads.friedman(5000, 200)
    wide = lightgbm.LGBMRegressor(verbose=-1).fit(X, y), X, y
    ames = real_data.ames()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        yield deadline(
            "credit_data, LightGBM: the report, two threads",
            ours(lambda: Explainer(*real_data.credit(), n_jobs=2).report(path))[0],
            8,
        )
        size = path.stat().st_size / 1e6
        yield Row("The same: its size", f"{size:.1f} MB", "", "", "under 5 MB", size < 5)
        yield deadline(
            "Ames, 2,930 x 73, one-hot Pipeline of 100 trees: the report, two threads",
            ours(lambda: Explainer(*ames, n_jobs=2).report(path))[0],
            12,
        )
        size, n_pages = path.stat().st_size / 1e6, _printed_pages(path)
        yield Row("The same: its size", f"{size:.1f} MB", "", "", "under 6 MB", size < 6)
        yield Row(
            "The same: printed on A4 by Chromium", f"{n_pages} pages", "", "", "at most 35", n_pages <= 35
        )
        yield deadline(
            "LightGBM, 5,000 x 200: the report, two threads",
            timed(lambda: Explainer(*wide, n_jobs=2).report(path))[0],
            30,
        )
