import re

import dask.dataframe as dd
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from matplotlib import pyplot as plt
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from interplay import Explainer, compare
from interplay.context.dask import sampling as intake
from tests.report.pages import words, write

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])


def test_one_feature_without_y_leaves_out_what_it_cannot_show(tmp_path):
    settings, figures = dict(mpl.rcParams), plt.get_fignums()
    text = words(write(Explainer(lambda X: X[:, 0], X[["a"]].to_numpy(), rng=7), tmp_path, notes="Held out."))
    assert "Held out." in text and "No response was given" in text and "Seed7" in text
    assert "Observed against predicted" not in text and "Heatmap" not in text
    assert "stands for at least 10 rows" in text
    assert dict(mpl.rcParams) == settings and plt.get_fignums() == figures


def test_a_binary_report_names_its_class_and_an_additive_model_is_called_so(tmp_path):
    y = np.where(X.a + rng.normal(size=200) > 0, "yes", "no")
    text = words(write(Explainer(LogisticRegression().fit(X, y), X, y), tmp_path, max_features=1))
    assert "this report explains “yes”" in text and "relies most on a " in text
    assert "nearly additive" in text and "No two features interact" in text


def test_every_class_is_shown_or_the_choice_is_stated(tmp_path):
    for n_classes, expected in (
        (3, "class 0, probability of class 1, probability of class 2"),
        (8, "Of 8 classes"),
    ):
        y = pd.qcut(X.a, n_classes, labels=False).map("class {}".format)
        model = DecisionTreeClassifier(random_state=0).fit(X[["a"]], y)
        assert expected in words(write(Explainer(model, X[["a"]], y), tmp_path))


def test_wide_data_gets_some_panels_and_whole_tables(tmp_path):
    wide = rng.normal(size=(100, 24))
    model = LinearRegression().fit(wide, wide @ np.arange(24))
    html = write(Explainer(model, wide), tmp_path, max_features=2)
    assert html.count('<article id="feature-') == 2 and html.count('class="chart" id="feature-') == 22
    assert "2 most important of 24 features" in words(html) and "20 most important of 24" in words(html)
    heatmap = html[html.index("<b>Heatmap") : html.index("<b>Network")]
    assert set(re.findall(r"#feature-(\d+)", heatmap)) == {str(j) for j in range(4, 24)}


def test_identifiers_and_unused_columns_stay_out(tmp_path):
    table = X.assign(key=[f"SECRET{row}" for row in range(200)], y=X.a + rng.normal(size=200))
    steps = make_column_transformer((OneHotEncoder(), ["key"]), remainder="passthrough")
    model = make_pipeline(steps, LinearRegression()).fit(table[["a", "key"]], table.y)
    html = write(Explainer(model, table.assign(SECRET_NOTE="SECRET"), "y"), tmp_path)
    assert "SECRET" not in html
    assert "a level of their own in key" in words(html) and "ending in LinearRegression" in words(html)


def test_models_with_other_rows_and_features_are_compared(tmp_path):
    both = compare(
        {"old": Explainer(lambda X: X.a, X[["a"]]), "new": Explainer(lambda X: X.a - X.b, X[:120])}
    )
    html = write(both, tmp_path, monotone={"b": 1})
    text = words(html)
    assert 'broken by <a href="#model-1">b</a>' in html
    assert "most clearly for b: model new" in text and "new: The declared direction is broken by b" in text
    assert "have different rows" in text


def test_a_dask_frame_is_reported_from_its_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "_SAMPLE_ROWS", 100)
    ex = Explainer(lambda X: X.a, dd.from_pandas(X[["a"]], 2))
    assert "a sample of 100 of the Dask frame's 200 rows" in words(write(ex, tmp_path))


def test_the_record_says_what_each_result_sampled(tmp_path, capsys):
    table = pd.DataFrame(rng.normal(size=(2000, 1)), columns=["a"])
    model = DecisionTreeClassifier(max_depth=2).fit(table, table.a > 0)
    html = write(Explainer(model, table, progress=True), tmp_path)
    rows = re.findall(r"<tr><td>(.*?)</td>.*<td>(.*?)</td></tr>", html[html.index('id="sampling-table"') :])
    sampled = dict(rows)
    assert sampled["Importance"].startswith("shuffles, on ")
    assert sampled["Partial dependence"] == "nothing" and sampled["Shapley values"] == "rows"
    assert "report" in capsys.readouterr().err


def test_a_failure_leaves_the_old_report(tmp_path):
    path, is_broken = tmp_path / "report.html", False

    def model(X):
        if is_broken:
            raise KeyboardInterrupt
        return X.a

    ex = Explainer(model, X)
    path.write_text("old")
    is_broken = True
    with pytest.raises(KeyboardInterrupt):
        ex.report(path)
    # These fail before the model is called.
    with pytest.raises(FileNotFoundError, match="no folder"):
        ex.report(tmp_path / "absent" / "report.html")
    for options in (
        {"by": "c"},
        {"by": [0] * 200},
        {"monotone": {"a": 2}},
        {"max_features": 0},
        {"min_rows": 0},
    ):
        with pytest.raises(ValueError, match=next(iter(options))):
            ex.report(path, **options)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("mixing", [(), (PCA(2),)])
def test_the_values_of_a_column_that_a_pipeline_drops_stay_out(tmp_path, mixing):
    table = X.assign(illness=["Rare fever"] * 2 + ["Sore throat", "Bad back"] * 99, pay=987_000 + X.a)
    model = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), *mixing, LinearRegression())
    ex = Explainer(model.fit(table, X.a + X.b), table, X.a + X.b)
    assert ex._context.model.dropped == {"illness", "pay"}
    html = write(ex, tmp_path, by=X.a > 0)
    assert not re.search(r"Rare fever|Sore throat|Bad back|>98[67],?\d\d\d", html)


def test_notes_quote_no_values_of_the_data(tmp_path):
    names = pd.Categorical([f"customer-{number}" for number in range(400)])
    table = pd.DataFrame({"name": names, "size": np.arange(400.0), "secret": 1})
    fitted = table[:200].assign(name=names[:200].remove_unused_categories())[["name", "size"]]
    ex = Explainer(LGBMRegressor(n_estimators=3, verbose=-1).fit(fitted, fitted["size"]), table)
    assert any("customer-200" in note for note in ex.importance().info.notes)
    page = ex.report(tmp_path / "report.html").read_text()
    assert "new to the model count as missing" in page
    assert "customer-" not in page and "secret" not in page


def test_columns_of_every_kind_get_a_curve_or_a_reason(tmp_path):
    table = pd.DataFrame(
        {
            "when": pd.date_range("2020-01-01", periods=200, freq="37h", tz="Europe/Paris"),
            "wait": pd.to_timedelta(rng.integers(1, 900, 200), "min"),
            "ratio": np.where(X.a > 1.2, np.inf, np.where(X.a < -1, np.nan, X.b)).astype(np.float32),
            "flag": pd.array(rng.choice([True, False, None], 200), "boolean"),
            "empty": np.nan,
            "same": 7,
        }
    )

    def model(table):
        own = table.when.dt.day_of_year / 100 + table.wait.dt.total_seconds() / 3e4
        return own * (1 + table.flag.fillna(False).astype(float)) + np.tanh(table.ratio.fillna(0))

    html = write(Explainer(model, table, model(table), sample_weight=np.arange(200) % 9), tmp_path, by="flag")
    assert (
        html.count('<article id="feature-') == 4 and words(html).count("too few rows or values to show") == 2
    )
    assert not re.search(r' d="[^"]*(nan|inf)', html)


@pytest.mark.parametrize("n_rows", [6, 15, 25])
def test_a_few_rows_give_a_report_of_what_can_be_shown(n_rows, tmp_path):
    few = X[:n_rows]
    html = write(Explainer(lambda X: X.a * X.b, few, few.a), tmp_path)
    assert ("Partial dependence and ICE" in html) == (n_rows >= 20) and ("Mean observed" in html) == (
        n_rows >= 10
    )
