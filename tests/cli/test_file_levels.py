"""Levels read from a file reach the model as it knew them."""

import joblib
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from skops import io as skops

from tests.levelled import SILENT, TELLING, TEXT_ONLY, levelled, new_lightgbm, true_curve, without_levels

pytestmark = pytest.mark.filterwarnings("ignore")

MODELS = TELLING | SILENT | TEXT_ONLY
LEVELS = {
    "padded": [" a", " b", "c ", " d"],
    "twins": [" a", "a", "A", "b"],
    "flags as text": ["True", "False"],
    "flags": [True, False],
    "codes": ["01", "02", "03", "10"],
    "digits": ["1", "2", "3", "4"],
    "integers": [1, 2, 3, 4],
}


@pytest.fixture
def assert_curve(table):
    def check(predict, X, line, *more):
        found = table(f"effects {line} --features k --threads 1", *more)
        assert sorted(found["effect"]) == pytest.approx(sorted(true_curve(predict, X).values()), abs=1e-5)
        highest = found.loc[found["effect"].idxmax()].dropna()
        curve = true_curve(predict, X)
        level = highest["level"] if "level" in highest else int(highest["value"])
        assert str(level) == max(curve, key=curve.get)

    return check


@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize("name", MODELS)
def test_levels_in_a_text_file_are_the_models(name, levels, assert_curve, failure):
    if name in TEXT_ONLY and levels == "flags":
        pytest.skip("the library cannot be fitted on these")
    X, y = levelled(LEVELS[levels])
    model = MODELS[name]().fit(X, y)
    joblib.dump(model, "m.joblib")
    X.to_csv("d.csv", index=False)
    line, stated = "d.csv --model m.joblib --trust", []
    if (name, levels) == ("catboost", "twins"):
        # Its trees test only for "a", and so would those of a model for which " a" had been stripped.
        assert "--levels" in failure(f"effects {line}")
        stated = ["--levels=k= a,a,A,b"]
    assert_curve(model.predict, X, line, *stated)


@pytest.mark.parametrize(("fitted", "written"), [(["a", "b", "c"], " {}"), ([1, 2, 3], "0{}")])
@pytest.mark.parametrize("name", ["catboost", "opaque", "lightgbm"])
def test_a_model_fitted_on_cleaned_levels_gets_them_cleaned(name, fitted, written, assert_curve):
    X, y = levelled(fitted)
    model = MODELS[name]().fit(X, y)
    joblib.dump(model, "m.joblib")
    X.assign(k=X["k"].map(written.format)).to_csv("d.csv", index=False)
    assert_curve(model.predict, X, "d.csv --model m.joblib --trust")


@pytest.mark.parametrize("levels", ["integers", "codes", "padded", "digits"])
@pytest.mark.parametrize("data", ["d.csv", "d.parquet"])
def test_an_ordered_lightgbm_category_is_found(data, levels, assert_curve):
    X, y = levelled(LEVELS[levels], ordered=True)
    model = new_lightgbm().fit(X, y)
    model.booster_.save_model("m.txt")
    X.to_csv("d.csv", index=False)
    X.to_parquet("d.parquet")
    assert_curve(model.predict, X, f"{data} --model m.txt")


@pytest.mark.parametrize(
    ("library", "levels"),
    [("xgboost", [1, 2, 3, 4]), ("xgboost", ["w", "b, c", "a"]), ("lightgbm", [3, 2, 1, 0])],
)
def test_levels_that_nothing_settles_are_asked_for(library, levels, assert_curve, failure):
    X, y = levelled(levels, ordered=True)
    if library == "xgboost":
        model, saved = without_levels(X, y)
    else:
        model = new_lightgbm().fit(X, y)
        saved = model.booster_
    saved.save_model("m.json")
    X.to_csv("d.csv", index=False)
    assert "--levels" in failure("effects d.csv --model m.json")
    stated = ",".join(f'"{level}"' for level in levels)
    assert_curve(model.predict, X, "d.csv --model m.json", f"--levels=k={stated}")
    assert "not among its --levels" in failure(f"effects d.csv --model m.json --levels k={levels[0]}")
    assert "each of its levels once" in failure("effects d.csv --model m.json --levels k")


def test_a_skops_file_may_select_columns_of_objects(assert_curve):
    X, y = levelled(LEVELS["codes"])
    model = MODELS["selector"]().fit(X.astype({"k": object}), y)
    skops.dump(model, "m.skops")
    X.to_csv("d.csv", index=False)
    assert_curve(model.predict, X, "d.csv --model m.skops")


@pytest.mark.parametrize("library", ["statsmodels", "glum"])
def test_a_linear_model_of_another_library_gets_its_levels(library, assert_curve):
    X, y = levelled(LEVELS["codes"])
    if library == "glum":
        model = pytest.importorskip("glum").GeneralizedLinearRegressor(alpha=0.01).fit(X, y)
    else:
        model = smf.ols("y ~ count + k", X.assign(y=y)).fit()
    joblib.dump(model, "m.joblib")
    pd.concat([X, y.rename("other")], axis=1).to_csv("d.csv", index=False)
    assert_curve(model.predict, X, "d.csv --model m.joblib --trust")
