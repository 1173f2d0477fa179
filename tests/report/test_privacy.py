"""Marked values are planted in the data and looked for in the whole file, which holds tooltips and downloads too."""

import json
import pickle
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from matplotlib import pyplot as plt
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from interplay import Explainer, compare
from interplay.cli import main
from interplay.data.axis import Observed
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.report.coarse import CoarseAxis, similar_groups
from tests.report.pages import data_of, words, write

N = 300
SALARIES = [987_654, 456_789, 234_567]


@pytest.fixture(scope="module")
def staff():
    rng = np.random.default_rng(0)
    job = rng.choice(["clerk", "nurse", "driver"], N).astype(object)
    job[:11] = ["SECRET chief", "SECRET treasurer", *["SECRET surgeon"] * 9]
    site = rng.choice(["north", "south"], N).astype(object)
    site[20:23] = "SECRET island"
    X = pd.DataFrame(
        {
            "account": rng.integers(10**9, 10**10, N),
            "household": np.repeat(rng.integers(10**7, 10**8, N // 15), 15),
            "serial": 73_100_001 + rng.permutation(N),
            "wealth": np.append(rng.lognormal(11, 1, N - 1).round(2), 7_654_321_098),
            "job": pd.Categorical(job),
            "site": pd.Categorical(site),
            "person": pd.Categorical(np.repeat([f"SECRET {number}" for number in range(N // 4)], 4)),
        }
    )
    y = 50_000 + 9000 * (job == "nurse") + X.account / 1e6 + X.household / 1e4 + rng.normal(0, 3000, N)
    y[[0, 1, 20]] = SALARIES
    return X, y.round()


def memorising(X, y):
    steps = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job", "site", "person"]), remainder="passthrough"
    )
    return make_pipeline(steps, DecisionTreeRegressor(random_state=0)).fit(X, y)


def numbers_in(page):
    text = re.sub(r'base64,[^"]*| d="[^"]*"', "", unescape(page))
    return {float(found.replace(",", "")) for found in re.findall(r"\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?", text)}


def readings(page):
    """Every chart's probe, from which its tooltips and its download are made."""
    return [json.loads(probe) for probe in re.findall(r"data-probe='([^']*)'", page)]


def test_nothing_planted_reaches_a_comparison_by_segment(staff, tmp_path):
    X, y = staff
    weights = np.where(np.arange(N) < 2, 50.0, 1.0)  # a heavy row is still one person
    # Fitted on a tenth of the rows, the marked ones among them, so that the report draws all that it can.
    models = {
        "all": memorising(X[:30], y[:30]),
        "two": DecisionTreeRegressor(random_state=0).fit(X[["account", "wealth"]], y),
    }
    both = compare({name: Explainer(model, X, y, sample_weight=weights) for name, model in models.items()})
    page = write(both, tmp_path, by="site", monotone={"account": -1, "wealth": -1})
    assert (
        "SECRET" not in page
        and "nurse" in page
        and "Observed against predicted" in page
        and "(other)" in page
    )
    planted = {*X.account, *X.household, *X.serial, *X.wealth, *SALARIES}
    assert planted & numbers_in(page) == set()
    wealth = [probe["x"]["labels"] for probe in readings(page) if probe["x"]["name"] == "wealth"]
    assert (
        wealth
        and max(float(label.replace(",", "")) for one in wealth for label in one) <= np.sort(X.wealth)[-10]
    )


def test_the_option_shows_what_the_default_hides(staff, tmp_path):
    X, y = staff
    page = write(Explainer(lambda X: X.job.cat.codes * 1.0, X[["job"]], y), tmp_path, min_rows=1)
    assert "SECRET chief" in page and "987,700" in page and "for private use" in words(page)


def test_a_rare_level_cannot_be_found_by_subtraction(staff):
    X, y = staff
    cells = data_of(Explainer(lambda X: X.account / 1e5, X, y)).models[0].calibration("site")
    host = X.site.value_counts().index[1]
    assert f"{host} + rare" in cells.axis.grid
    expected = y.groupby(X.site.astype(str).replace("SECRET island", host)).mean()
    np.testing.assert_allclose(cells.observed[:, 0], expected)


def test_each_line_point_and_tile_stands_for_ten_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=200), "odd": np.arange(200) == 0, "a": ["p", "q"] * 100})
    X["b"] = ["u", "u"] + ["v", "u"] * 99  # so that one row has p with u, and none has q with v

    def model(X):
        return X.x * (1 + 1000 * X.odd) + 5 * (X.a == "p") + 3 * (X.b == "u")

    private, shared = (data_of(Explainer(model, X), min_rows=least) for least in (1, 10))
    own = np.abs(model(X.assign(x=shared.curves["x"].grid[-1]))).max()
    assert np.abs(shared.curves["x"].lines).max() < own / 9
    largest = [
        max(np.abs(one[:, 1]).max() for one in data.influence("x")[0].points.values() if len(one))
        for data in (private, shared)
    ]
    assert largest[1] < largest[0] / 5
    assert np.isnan(shared.matrix().surfaces["a", "b"].values).tolist() == [[True, False], [False, True]]
    assert len(shared.matrix().predictions) <= 20 and "odd" not in shared.curve_features


def test_segments_of_numbers_and_dates_name_no_rows_value(staff):
    X, _ = staff
    born = pd.Timestamp("1950-01-02") + pd.to_timedelta(np.arange(N) * 61, "D")
    ex = Explainer(lambda X: X.account / 1e9 * X.born.dt.year, X[["account"]].assign(born=born))
    for by in (X.account, X.household, X.wealth, "born"):
        data = data_of(ex, by=by)
        labels = " ".join(row.group + " " + row.at for row in data.segment_contrasts().rows)
        assert not {*X.account, *X.household, *X.wealth} & numbers_in(labels)
        assert set(re.findall(r"\d{4}-(\d\d-\d\d)", labels)) <= {"01-01"}
    assert (data.curves["born"].grid == data.curves["born"].grid.astype("M8[Y]")).all()
    with pytest.raises(ValueError, match=r"at least 10 rows.*min_rows"):
        data_of(ex, by=X.person)


@pytest.mark.parametrize("with_y", [True, False])
def test_a_rare_class_is_not_named(with_y, tmp_path):
    X = pd.DataFrame({"x": np.arange(100.0)})
    y = np.where(X.x < 3, "SECRET disease", np.where(X.x < 50, "cold", "flu"))
    page = write(Explainer(DecisionTreeClassifier().fit(X, y), X, y if with_y else None), tmp_path)
    assert "SECRET" not in page and "probability of flu" in page and "neither named nor explained" in page


@pytest.mark.parametrize("has_signal", [True, False])
def test_the_command_keeps_quoted_cells_off_the_page(has_signal, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"name": [f"SECRET {row}" for row in range(200)], "a": rng.normal(size=200)})
    table["phone"] = [f"SECRET line {row}" if row % 4 == 0 else 5_550_000 + row for row in range(200)]
    table.loc[[5, 9], "name"] = "SECRET AB", "SECRET Ab"
    table["job"], table["y"] = (
        ["SECRET chief"] * 5 + ["clerk", "nurse", "cook"] * 65,
        table.a * 3 * has_signal + rng.normal(size=200),
    )
    (tmp_path / "t.csv").write_text(f"SECRET title\n{table.to_csv(index=False)}SECRET remark\n")
    line = ["report", str(tmp_path / "t.csv"), "--response", "y", "-o", str(tmp_path / "t.html")]
    result = CliRunner().invoke(main, [*line, "--max-features", "1", "--min-rows", "12"])
    assert result.exit_code == 0 and "SECRET" in result.output
    page = (tmp_path / "t.html").read_text(encoding="utf-8")
    assert "SECRET" not in page and ("Nothing was learned" in page) != has_signal
    assert not has_signal or ("at least 12 rows" in page and page.count('<article id="feature-') == 1)


def test_results_hold_no_other_column_but_can_be_coloured_by_one(staff):
    X, y = staff
    ex = Explainer(LGBMRegressor(n_estimators=3, verbose=-1).fit(X[["account"]], y), X)
    shapley, ice = ex.shapley(), ex.ice(by=X.account > 5e9)
    assert list(shapley.data) == list(ice.ice_rows.columns) == ["account"]
    assert b"SECRET" not in pickle.dumps((shapley, ice))
    for drawn in (
        shapley.sel().dependence(color="site"),
        shapley.dependence(by="site"),
        ice.sel(segment=True).plot(color="site"),
    ):
        assert any("north" in text.get_text() for text in drawn.figure.findobj(plt.Text))
        plt.close(drawn.figure)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.one_of(st.integers(0, 5), st.integers(-(10**12), 10**12)), max_size=80, min_size=1))
def test_an_axis_has_short_numbers_and_stays_clear_of_the_extremes(values):
    values = np.sort(values)
    grid = CoarseAxis(Observed.of(NumpyColumn("x", values)), np.ones(len(values)), 10, 50, 20).axis.grid
    for point in grid:
        assert float(f"{point:.4g}") == point
        slack = 5e-4 * abs(point)
        assert min((values <= point + slack).sum(), (values >= point - slack).sum()) >= 10


@pytest.mark.parametrize("n_rows", [0, 9, 10, 19, 137])
def test_groups_are_disjoint_and_full(n_rows):
    groups = similar_groups(np.random.default_rng(0).normal(size=(n_rows, 2)), 10)
    assert len(groups) == n_rows // 10 and all(len(group) >= 10 for group in groups)
    assert sorted(row for group in groups for row in group) == list(range(n_rows if groups else 0))
