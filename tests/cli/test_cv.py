from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from skops import io as skops
from xgboost import XGBRegressor

import interplay

OWN = "loans.csv --response status --drop score --cv 3"
SAVED = "loans.csv --response score --model a.skops --cv 3"


@pytest.fixture
def X(loans):
    skops.dump(LinearRegression().fit(loans[["income", "age"]], loans["age"]), "a.skops")
    return loans[["income", "age"]]


@pytest.mark.parametrize("kind", ["permutation", "drop"])
def test_a_saved_estimator_is_refitted_on_shuffled_folds(loans, X, table, kind):
    loans.assign(w=loans["age"] % 3 + 1).to_csv("loans.csv", index=False)
    found = table(f"importance {SAVED} --seed 4 --weight w --kind {kind}")
    folds, weights = KFold(3, shuffle=True, random_state=4), loans["age"] % 3 + 1
    refits = interplay.refits(LinearRegression(), X, loans["score"], cv=folds, sample_weight=weights, rng=4)
    expected = refits.importance(kind).to_frame()
    assert {"lower", "upper"} < set(found) and any("rank" in name for name in found)
    pd.testing.assert_frame_equal(found, expected.astype(found.dtypes), check_exact=False)


@pytest.mark.parametrize(
    "command", ["importance --kind drop", "interactions", "effects", "effects --method ale"]
)
def test_tables_of_the_own_model_get_intervals(loans, table, command):
    loans.sort_values("status").to_csv("loans.csv", index=False)
    found = table(f"{command} {OWN}").dropna(subset="lower")
    assert len(found) and (found["lower"] <= found["upper"]).all()


def test_every_row_is_explained(loans, table):
    assert table(f"shapley {OWN} --features income")["row"].tolist() == list(loans.index)


def test_the_report_and_segments_take_refits(X, run, table):
    run(f"report {OWN}")
    assert "each of 3 folds" in Path("report.html").read_text(encoding="utf-8")
    Path("b.skops").write_bytes(Path("a.skops").read_bytes())
    found = table(f"importance {SAVED} --model b.skops --segment zone --features income")
    assert len(found) == 6 and (found["upper"] > found["importance"]).all()


def test_groups_keep_a_memory_of_copies_from_counting(table):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"x": rng.normal(size=80), "y": rng.normal(size=80), "person": range(80)})
    pd.concat([people] * 6).to_csv("visits.csv", index=False)
    joblib.dump(KNeighborsRegressor(1).fit(people[["x"]], people["y"]), "memory.pkl")
    line = "importance visits.csv --response y --model memory.pkl --trust --cv 4"
    assert table(line)["importance"][0] > 1
    assert abs(table(f"{line} --groups person")["importance"][0]) < 0.3


def test_refits_of_a_model_with_numbered_classes_keep_their_labels(loans, X, table):
    skops.dump(LogisticRegression().fit(X, (loans["status"] == "bad").astype(int)), "a.skops")
    line = "loans.csv --response status --model a.skops --classes good,bad --cv 3 --features income"
    effect = table(f"effects {line} --target good")["effect"]
    assert effect.iloc[0] < 0.1 < 0.9 < effect.iloc[-1]
    assert table(f"importance {line} --kind drop")["lower"][0] > 0


def test_refits_take_the_offset(loans, X, table):
    loans.assign(base=loans["income"] / 1000).to_csv("loans.csv", index=False)
    joblib.dump(LGBMRegressor(n_estimators=10, verbose=-1).fit(X, loans["score"]), "a.pkl")
    line = "effects loans.csv --response score --model a.pkl --trust --cv 3 --features income"
    assert np.ptp(table(f"{line} --offset base")["effect"]) < 0.3 * np.ptp(table(line)["effect"])


def test_a_model_that_cannot_be_fitted_again_is_refused(loans, X, failure):
    y = loans["score"]
    stopped = XGBRegressor(n_estimators=3, early_stopping_rounds=1).fit(
        X, y, eval_set=[(X, -y)], verbose=False
    )
    stopped.save_model("x.json")
    CatBoostRegressor(iterations=2, verbose=False, allow_writing_files=False).fit(X, y).save_model("c.cbm")
    joblib.dump(stopped.get_booster(), "booster.pkl")
    joblib.dump(stopped, "stopped.pkl")
    joblib.dump(FrozenEstimator(LinearRegression().fit(X, y)), "frozen.pkl")
    line = "importance loans.csv --response score --cv 3 --trust --model"
    for name in ("x.json", "c.cbm", "booster.pkl"):
        assert f"{name} does not keep how it was fitted" in failure(line, name)
    assert "could not fit it again" in failure(line, "stopped.pkl")
    assert "is frozen" in failure(line, "frozen.pkl")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("importance loans.csv --model a.skops --cv 3", "needs --response"),
        ("importance loans.csv --model a.skops --groups zone", "needs --cv"),
        ("importance loans.csv --response score --kind drop", "Pass --cv"),
        (f"importance {SAVED} --groups postcode", "needs 3 --groups, but there are 2"),
        (f"importance {OWN} --groups zone", "3 --groups are too few"),
        (f"select {OWN} --groups age", "independent rows"),
        ("importance loans.csv --response score --cv 1", "--cv"),
    ],
)
def test_mistakes_name_their_cure(X, failure, line, message):
    assert message in failure(line)
