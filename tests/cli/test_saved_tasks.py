"""Saved models of every task give on the command line what they give in Python."""

import re
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from skops import io as skops

from interplay import Explainer
from interplay.errors import keyword
from tests.models.test_tasks import (
    AMOUNT,
    FLAG,
    GRADE,
    HAPPENED,
    QUERIES,
    SIGNED,
    TIME,
    UPPER,
    XGB,
    X,
    cat,
    logistic_objective,
    xgboost_aft,
)

pytestmark = pytest.mark.filterwarnings("ignore")

COLUMNS = {
    "amount": AMOUNT,
    "signed": SIGNED,
    "time": TIME,
    "event": HAPPENED.astype(int),
    "status": np.where(HAPPENED, "dead", "alive"),
    "coded": HAPPENED + 1,
    "upper": np.where(HAPPENED, TIME, np.nan),
    "grade": GRADE,
    "query": [f"q{number:02}" for number in QUERIES],
    "label": np.where(FLAG, "good", "bad"),
}


@pytest.fixture(autouse=True)
def data_file(in_empty_folder):
    X.assign(**COLUMNS).to_csv("d.csv", index=False)


def cox():
    return XGB(objective="survival:cox").fit(X, SIGNED)


def ranker():
    return xgboost.XGBRanker(**XGB.keywords).fit(X, GRADE, qid=QUERIES)


def custom():
    options = {"objective": lambda s, data: logistic_objective(data.get_label(), s), "verbose": -1}
    return lightgbm.train(options | {"num_threads": 1, "num_leaves": 4}, lightgbm.Dataset(X, FLAG), 10)


def risk(X):
    return X["a"] + X["b"] / 2


def saved(model):
    if hasattr(model, "save_model") and not isinstance(model, xgboost.XGBRanker):
        model.save_model("m.bin" if not isinstance(model, xgboost.XGBModel | xgboost.Booster) else "m.json")
    elif callable(model):
        joblib.dump(model, "m.joblib")
    else:
        skops.dump(model, "m.skops")
    return f"d.csv --model {next(Path().glob('m.*'))} --trust --threads 1"


SPARE = " ".join(f"--drop {name}" for name in COLUMNS)
CASES = {
    "signed times": (cox, "--response signed", SIGNED, {}),
    "event": (cox, "--response time --event event", SIGNED, {}),
    "named event": (cox, "--response time --event status=dead", SIGNED, {}),
    "numbered event": (cox, "--response time --event coded=2", SIGNED, {}),
    "bounds": (xgboost_aft, "--response time --upper-bound upper", np.column_stack([TIME, UPPER]), {}),
    "quantiles": (lambda: cat("MultiQuantile:alpha=0.1,0.9", AMOUNT), "--response amount", AMOUNT, {}),
    "stated quantile": (
        lambda: XGB().fit(X, AMOUNT),
        "--response amount --quantiles 0.8",
        AMOUNT,
        {"quantiles": 0.8},
    ),
    "ranking": (ranker, "--response grade --query-groups query", GRADE, {"query_groups": QUERIES}),
    "anomaly": (lambda: IsolationForest(n_estimators=3, random_state=0).fit(X), "--response label", None, {}),
    "clusters": (lambda: KMeans(2, random_state=0).fit(X), "--response label", None, {}),
    "log-odds": (
        custom,
        "--response label --classes bad,good --link logit",
        COLUMNS["label"],
        {"classes": ["bad", "good"], "link": "logit"},
    ),
    "function": (
        lambda: risk,
        f"--response time --event event --task survival {SPARE}",
        SIGNED,
        {"task": "survival"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_importance_is_that_of_the_explainer(name, table):
    build, options, y, stated = CASES[name]
    model = build()
    found = table(f"importance {saved(model)} {options}").groupby("feature")["importance"].mean()
    expected = Explainer(model, X, y, **stated).importance().by_target.values.mean(axis=1)
    assert found[X.columns].tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["event", "quantiles", "ranking", "clusters"])
def test_the_other_commands_take_the_same_options(name, table):
    build, options, _, _ = CASES[name]
    line = f"{saved(build())} {options}"
    for command in ("effects", "interactions", "shapley --row 0", "importance --segment label"):
        assert len(table(f"{command} {line}"))


def test_the_report_of_a_survival_model_gives_its_concordance(run):
    run(f"report {saved(cox())} --response time --event event")
    assert "Concordance" in Path("report.html").read_text(encoding="utf-8")


def test_times_without_events_are_not_taken_for_uncensored_if_a_column_may_say_otherwise(run, failure):
    line = f"importance {saved(cox())} --response time"
    assert "--event 'event'" in failure(line)
    assert "no row counts as censored" in run(f"{line} {SPARE}").stderr


@pytest.mark.parametrize(
    ("build", "options", "cure"),
    [
        (ranker, "--response grade", "--query-groups"),
        (custom, "--response event", "--task classes and --link logit"),
        (custom, "--response label", "--classes"),
        (custom, "--task classes", "--link logit"),
        (custom, "--scale link", "--link identity"),
        (custom, "--task quantiles", "--quantiles 0.1,0.9"),
        (custom, "--quantiles low", "such as 0.1,0.5,0.9"),
        (custom, "--response time --event event", "--task survival"),
        (cox, "--task ranking", "Leave out --task"),
        (cox, "--response signed --loss rmse", "Leave out --loss"),
        (cox, "--response signed --scale link", "Leave out --scale, or --response"),
        (cox, "--response time --event coded", "--event 'coded=VALUE'"),
        (cox, "--response time --event status=gone", "'dead'"),
        (cox, "--response signed --event event", "at least 0"),
        (cox, "--response event --drop status --drop coded --drop label", "--event"),
        (cox, "--response time --upper-bound amount", "at or after"),
        (cox, "--event event", "--response"),
        (cox, "--loss concordance", "needs --response"),
        (cox, "--kind shapley --repeats 2", "'--repeats'"),
    ],
)
def test_an_error_names_the_option(build, options, cure, failure):
    message = failure(f"importance {saved(build())} {options}")
    assert cure in message
    assert not re.search(r"Explainer|\w='|_groups|\by\b", message)
    assert keyword("task") == "task"
