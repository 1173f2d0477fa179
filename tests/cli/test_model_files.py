import pickle
import sys
from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from skops import io as skops

FEATURES = ["age", "postcode", "zone", "income"]


def features(loans):
    return loans[FEATURES].astype({"zone": "category", "postcode": "category"})


def save_xgboost(X, y, path):
    model = xgboost.XGBClassifier(n_estimators=30, enable_categorical=True, early_stopping_rounds=3, n_jobs=1)
    is_good = (y == "good").to_numpy()
    model.fit(X, is_good, eval_set=[(X, is_good ^ (np.arange(len(y)) % 3 == 0))], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    model.save_model(path)
    return model


def save_lightgbm(X, y, path):
    model = lightgbm.LGBMClassifier(n_estimators=8, verbose=-1, n_jobs=1).fit(X, y)
    model.booster_.save_model(path)
    return model


def save_catboost(X, y, path):
    options = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "one_hot_max_size": 5}
    model = catboost.CatBoostClassifier(8, cat_features=["zone", "postcode"], **options).fit(X, y)
    model.save_model(path)
    return model


def save_histogram(X, y, path):
    model = HistGradientBoostingClassifier(max_iter=8).fit(X, y)
    skops.dump(model, path)
    return model


def save_pipeline(X, y, path):
    encode = make_column_transformer((OneHotEncoder(), ["zone", "postcode"]), remainder="passthrough")
    model = make_pipeline(encode, RandomForestClassifier(5, max_depth=4, random_state=0)).fit(X, y)
    (skops.dump if path.endswith("skops") else joblib.dump)(model, path)
    return model


SAVERS = {
    "m.json": save_xgboost,
    "m.ubj": save_xgboost,
    "m.txt": save_lightgbm,
    "m.cbm": save_catboost,
    "m.skops": save_histogram,
    "pipeline.skops": save_pipeline,
}


@pytest.mark.parametrize("path", SAVERS)
def test_a_saved_model_gives_the_partial_dependence_of_the_fitted_one(path, loans, table):
    X = features(loans)
    model = SAVERS[path](X, loans["status"], path)
    found = table(f"effects loans.csv --model {path} --response status --classes bad,good --features zone")
    assert set(found["level"]) == {"NA", "EU", "=APAC"}
    for level, effect in zip(found["level"], found["effect"], strict=True):
        moved = X.assign(zone=X["zone"].where(X["zone"] == level, level))
        assert effect == pytest.approx(model.predict_proba(moved)[:, 1].mean(), abs=1e-6)


@pytest.mark.parametrize("path", ["m.json", "m.ubj", "m.txt", "m.cbm", "m.skops"])
def test_a_file_cut_short_is_one_line(path, loans, failure, capfd):
    SAVERS[path](features(loans), loans["status"], path)
    whole = Path(path).read_bytes()
    capfd.readouterr()
    for size in np.linspace(5, len(whole) - 3, 25).astype(int):
        Path(path).write_bytes(whole[:size])
        assert "Save it again" in failure(f"importance loans.csv --model {path}")
    assert capfd.readouterr().err == ""


def test_lost_labels_are_asked_for_and_then_name_the_target(loans, failure, run):
    save_lightgbm(features(loans), loans["status"], "m.txt")
    line = "importance loans.csv --model m.txt --response status"
    assert "--classes 'bad,good'" in failure(line)
    assert "probability of bad" in run(f"{line} --classes bad,good --target bad").stderr


def test_a_lightgbm_file_survives_windows_line_ends(loans, table):
    save_lightgbm(features(loans), loans["status"], "m.txt")
    Path("crlf.txt").write_bytes(Path("m.txt").read_bytes().replace(b"\n", b"\r\n"))
    found = table("effects loans.csv --model m.txt --model crlf.txt").set_index("model")["effect"]
    assert found["m"].tolist() == found["crlf"].tolist()


def test_a_native_booster_stops_at_its_best_round_too(loans, table):
    centred = loans["score"] - loans["score"].mean()
    train, valid = (xgboost.DMatrix(loans[["income"]], centred * share) for share in (1, 0.5))
    booster = xgboost.train({"nthread": 1}, train, 30, evals=[(valid, "valid")], early_stopping_rounds=3)
    booster.save_model("m.ubj")
    assert booster.best_iteration + 1 < booster.num_boosted_rounds()
    found = table("effects loans.csv --model m.ubj --points 5")
    rounds = (0, booster.best_iteration + 1)
    expected = booster.inplace_predict(found[["value"]].to_numpy(), iteration_range=rounds)
    assert found["effect"].tolist() == pytest.approx(expected, rel=1e-5)


def test_a_poisson_catboost_file_predicts_counts(loans, table):
    model = catboost.CatBoostRegressor(8, loss_function="Poisson", verbose=0, allow_writing_files=False)
    model.fit(loans[["age"]], loans["score"]).save_model("m.cbm")
    found = table("effects loans.csv --model m.cbm --points 3")
    assert found["effect"].tolist() == pytest.approx(model.predict(found[["value"]].to_numpy()))


def test_a_model_without_names_takes_the_remaining_columns_in_order(loans, failure, table):
    skops.dump(LinearRegression().fit(loans[["income", "age"]].to_numpy(), loans["score"]), "m.skops")
    line = "importance loans.csv --model m.skops --response score"
    assert "--drop" in failure(line)
    assert list(table(f"{line} --drop zone --drop postcode --drop status")["feature"]) == ["income", "age"]


def test_codes_are_numbers_for_a_model_that_took_numbers(loans, table):
    skops.dump(LinearRegression().fit(loans[["age"]], 2 * loans["age"]), "m.skops")
    Path("padded.csv").write_text("AGE,other\n007,01/02/2024\n011,01/03/2024\n")
    assert table("effects padded.csv --model m.skops")["effect"].tolist() == pytest.approx([14, 22])


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_pickle_runs_only_with_trust_and_under_its_own_extension(loans, failure, table):
    for name in ("m.pkl", "m.json"):
        Path(name).write_bytes(pickle.dumps(Trap()))
    assert "--trust" in failure("importance loans.csv --model m.pkl")
    assert "is a pickle" in failure("importance loans.csv --model m.json --trust")
    assert not Path("sprung").exists()
    save_pipeline(features(loans), loans["status"], "m.joblib")
    assert table("importance loans.csv --model m.joblib --trust")["feature"][0] == "income"


def test_skops_never_trusts_the_files_own_list(loans, failure):
    skops.dump(FunctionTransformer(pickle.dumps), "m.skops")
    assert "not known to be safe: _pickle.dumps" in failure("importance loans.csv --model m.skops --trust")


def test_a_missing_library_names_the_cure(loans, failure, monkeypatch):
    Path("m.cbm").write_bytes(b"CBM1")
    monkeypatch.setitem(sys.modules, "catboost", None)
    assert failure("importance loans.csv --model m.cbm").endswith("pip install catboost")


def test_catboost_gets_true_and_false_as_it_was_fitted_on_them(loans, table):
    X = loans[["income"]].assign(owner=loans["zone"] == "EU")
    model = catboost.CatBoostRegressor(8, cat_features=["owner"], verbose=0, allow_writing_files=False)
    model.fit(X, 5.0 * X["owner"]).save_model("m.cbm")
    X.to_csv("owners.csv", index=False)
    found = table("importance owners.csv --model m.cbm")
    assert found["feature"][0] == "owner" and found["importance"][0] > 1
