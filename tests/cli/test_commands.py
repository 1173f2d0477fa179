import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression
from skops import io as skops

from interplay.cli import main
from interplay.questions import Questions

FIT = "loans.csv --response status --drop score"


@pytest.fixture
def linear(loans):
    """Predicts income * 2 + age, and is saved as a.skops; b.skops predicts its negative."""
    X = loans[["income", "age"]]
    for name, sign in (("a.skops", 1), ("b.skops", -1)):
        skops.dump(LinearRegression().fit(X, sign * (2 * X["income"] + X["age"])), name)
    return X


def test_without_a_model_one_is_fitted_and_the_held_out_rows_are_explained(loans, run):
    done = run(f"importance {FIT}")
    assert "fitted to classify 'status' on 180 rows" in done.stderr
    assert "60 held-out rows" in done.stderr
    assert done.stdout.splitlines()[1].split()[0] == "income"


def test_the_fitted_model_takes_dates_and_many_levels_but_no_identifiers(table):
    rng, n = np.random.default_rng(0), 1200
    days = rng.integers(0, 700, n)
    pd.DataFrame(
        {
            "customerId": rng.choice(10**7, n, replace=False),
            "mail": [f"{number}@example.org" for number in range(n)],
            "shop": [f"shop {number}" for number in rng.integers(0, 400, n)],
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D"),
            "y": days + rng.normal(size=n),
        }
    ).to_csv("sales.csv")
    assert list(table("importance sales.csv --response y")["feature"]) == ["day", "shop"]


@pytest.mark.parametrize(
    ("labels", "target"), [((0, 1), "0"), ((False, True), "false"), ((False, True), "0")]
)
def test_a_typed_target_matches_integer_and_boolean_labels(loans, table, labels, target):
    loans.assign(status=np.where(loans["status"] == "good", *labels[::-1])).to_csv("loans.csv", index=False)
    effect = table(f"effects {FIT} --features income --target {target}")["effect"]
    assert effect.iloc[0] > 0.9 > 0.1 > effect.iloc[-1]


def test_the_report_says_that_it_fitted_the_model(loans, run):
    run(f"report {FIT} --segment zone --weight age --monotone income=increasing --title Lending -o page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "Lending" in page and "No model was given" in page


def test_the_report_compares_several_models(linear, run):
    Path("b.skops").rename("challenger.skops")
    run("report loans.csv --model a.skops --model challenger.skops --response score")
    assert "challenger" in Path("report.html").read_text(encoding="utf-8")


def test_weights_and_segments_choose_the_rows_that_are_averaged(loans, linear, table):
    found = table("effects loans.csv --model a.skops --features age --segment zone --weight score")
    for zone, rows in loans.groupby("zone"):
        curve = found[found["segment"] == zone]
        expected = curve["value"] + 2 * np.average(rows["income"], weights=rows["score"])
        assert len(curve) and curve["effect"].tolist() == pytest.approx(expected.tolist())


def test_importance_by_segment_and_model(loans, linear, table):
    found = table("importance loans.csv --model a.skops --model b.skops --segment zone --kind shapley")
    found = found.set_index(["model", "segment", "feature"])["importance"]
    for zone, ages in loans.groupby("zone")["age"]:
        assert found["b", zone, "age"] == pytest.approx((ages - ages.mean()).abs().mean())


def test_rows_are_counted_in_the_file_even_if_some_are_left_out(loans, linear, table):
    loans.assign(score=loans["score"].mask(loans.index < 3)).to_csv("loans.csv", index=False)
    found = table("shapley loans.csv --model a.skops --response score --row 5 --features age")
    assert found["row"].tolist() == [5]
    assert found["shapley"][0] == pytest.approx(loans["age"][5] - loans["age"][3:].mean())


def test_ice_has_a_curve_for_each_model_and_row(linear, table):
    found = table("effects loans.csv --model a.skops --model b.skops --method ice --curves 4 --features age")
    assert found.groupby("model")["row"].nunique().to_dict() == {"a": 4, "b": 4}


def test_table_files_agree_and_text_stays_text(loans, run, table):
    line = f"effects {FIT} --features zone,income"
    expected = table(line)
    assert "NaN" not in Path("out.json").read_text() and expected["level"].isna().any()
    run(f"{line} -o out.parquet")
    run(f"{line} -o out.CSV")
    csv = pd.read_csv("out.CSV", keep_default_na=False, dtype=str)
    assert pd.read_parquet("out.parquet")["effect"].tolist() == expected["effect"].tolist()
    assert list(map(float, csv["effect"])) == expected["effect"].tolist()
    assert set(csv["level"]) == {"'=APAC", "EU", "NA", ""}


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("importance", "out.png", b"\x89PNG"),
        ("interactions --segment zone", "out.svg", b"<?xml"),
        ("effects --method ale --segment zone --features income", "out.pdf", b"%PDF"),
        ("shapley --segment zone --features income", "out.png", b"\x89PNG"),
        ("shapley --plot waterfall --row 1", "out.png", b"\x89PNG"),
    ],
)
def test_pictures(linear, run, command, name, start):
    run(f"{command} loans.csv --model a.skops -o {name}")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("importance loans.csv", "--response"),
        ("importance absent.csv", "does not exist"),
        ("importance loans.csv --response statos", "Did you mean 'status'?"),
        (f"importance {FIT} --target fair", "'bad', 'good'"),
        (f"importance {FIT} --weight zone", "line 2, column 'zone'"),
        (f"importance {FIT} --max-rows few", "--max-rows"),
        (f"importance {FIT} --features incom", "Did you mean 'income'?"),
        (f"report {FIT} --monotone income", "FEATURE=increasing"),
    ],
)
def test_mistakes_end_in_one_line(loans, failure, line, message):
    assert message in failure(line)


@pytest.mark.parametrize(
    ("output", "message"),
    [("out.docx", "extension"), ("absent/out.csv", "no folder"), ("./loans.csv", "one of the inputs")],
)
def test_a_bad_output_fails_before_any_work(loans, output, message):
    done = CliRunner().invoke(main, [*f"importance {FIT} -o {output}".split()])
    assert done.exit_code == 1
    assert done.stderr.count("\n") == 1 and message in done.stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_the_output_as_it_was(linear, monkeypatch, number, status):
    Path("out.csv").write_text("earlier")
    before = set(Path().iterdir())
    monkeypatch.setattr(Questions, "importance", lambda *_, **__: signal.raise_signal(number))
    done = CliRunner().invoke(main, ["importance", "loans.csv", "--model", "a.skops", "-o", "out.csv"])
    assert done.exit_code == status
    assert Path("out.csv").read_text() == "earlier"
    assert set(Path().iterdir()) == before


def test_help_loads_no_heavy_library():
    code = "import sys, interplay.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "interplay.cli.commands.report" in loaded.split()
    assert not {"pandas", "sklearn", "matplotlib", "numba"} & set(loaded.split())
