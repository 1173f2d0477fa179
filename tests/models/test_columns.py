"""The model gets its own columns, in its own order and form, however X comes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from interplay.data.intake import as_table
from interplay.models import adapt
from interplay.notes import Note, Topic
from tests.models.walker import bind, fresh, predictions, walk
from tests.zoo import CASES, CATBOOST, LIGHTGBM, XGBOOST, ZONES, make_data

pytestmark = pytest.mark.filterwarnings("error")

ON_FRAMES = [
    "sklearn-forest",
    "sklearn-histogram-missing",
    "linear",
    "xgboost-missing",
    "lightgbm-missing",
    "catboost-missing",
]
ON_ARRAYS = [
    "sklearn-forest-missing",
    "sklearn-histogram-category-codes",
    "poisson",
    "xgboost",
    "lightgbm",
    "catboost",
]
ON_CATEGORIES = [
    "sklearn-histogram-categories",
    "xgboost-categories",
    "xgboost-native",
    "lightgbm-categories",
    "lightgbm-native",
    "catboost-depthwise",
]


def assert_predicts(estimator, X, expected):
    """Through the model and, if it has any, through its trees."""
    model, table = bind(estimator, X)
    expected = np.reshape(expected, (len(X), -1))
    np.testing.assert_allclose(predictions(estimator, X), expected, rtol=1e-6, atol=1e-6)
    if type(estimator).__name__.startswith(("XGB", "LGBM", "Booster", "CatBoost", "Hist", "RandomForest")):
        np.testing.assert_allclose(walk(model.read_trees(table), table), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("name", ON_FRAMES + ON_CATEGORIES)
def test_columns_are_matched_by_name_and_extras_noted(name, library):
    case = CASES[name]()
    X = library(case.X.assign(comment="text").iloc[:, ::-1])
    model, _ = bind(case.model, X)
    assert model.columns == tuple(case.X.columns)
    assert model.notes == (Note(Topic.COLUMNS_LEFT_OUT, columns=("comment",)),)
    assert_predicts(case.model, X, case.response(case.X))


@pytest.mark.parametrize("name", ON_FRAMES)
def test_an_absent_column_is_named(name):
    case = CASES[name]()
    with pytest.raises(ValueError, match=r"X lacks 'zone'.*Is 'zones' meant"):
        bind(case.model, case.X.rename(columns={"zone": "zones"}))


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("name", ON_FRAMES)
def test_unnamed_columns_are_matched_by_position(name, container):
    case = CASES[name]()
    assert_predicts(case.model, container(case.X.to_numpy()), case.response(case.X))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("name", ON_ARRAYS)
def test_a_model_fitted_on_an_array_takes_a_frame_by_position(name, library):
    case = CASES[name]()
    assert_predicts(case.model, library(dict(zip("vwxyz", case.X.T, strict=True))), case.response(case.X))


@pytest.mark.parametrize("name", ON_FRAMES + ON_ARRAYS)
def test_the_wrong_number_of_unnamed_columns_is_refused(name):
    case = CASES[name]()
    with pytest.raises(ValueError, match="takes 5 columns but X has 4"):
        bind(case.model, np.asarray(case.X)[:, :4])


def test_a_named_array_is_matched_by_name():
    case = CASES["sklearn-forest"]()
    table = as_table(case.X.to_numpy()[:, ::-1], case.X.columns[::-1])
    model = adapt(case.model, table)
    np.testing.assert_array_equal(model.raw(fresh(table.select(model.columns))), case.response(case.X))


def test_an_arrays_made_up_names_are_not_taken_for_the_models():
    X, y = make_data()
    model = Ridge().fit(pd.DataFrame(X, columns=["x4", "x3", "x2", "x1", "x0"]), y)
    assert_predicts(model, X, X @ model.coef_ + model.intercept_)


def test_a_column_transformer_finds_its_columns_in_an_array():
    case = CASES["pipeline"]()
    assert_predicts(case.model, case.X.to_numpy(), case.response(case.X))


def test_a_pipeline_fitted_on_an_array_takes_a_frame():
    X, y = make_data()
    model = make_pipeline(make_column_transformer((StandardScaler(), [0, 3])), Ridge()).fit(X, y)
    assert_predicts(model, pd.DataFrame(X, columns=list("vwxyz")), model.predict(X))


def test_a_model_without_names_that_needs_a_frame_gets_one():
    class ByName:
        n_features_in_ = 5

        def predict(self, X):
            return X["b"]

    X, _ = make_data(table="pandas")
    assert_predicts(ByName(), X, X["b"])


@pytest.mark.parametrize("labels", [["a a", "b b", "c", "d", "é"], [4, 3, 2, 1, 0], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize(
    "make",
    [
        lambda: LGBMRegressor(n_estimators=3, **LIGHTGBM),
        lambda: XGBRegressor(n_estimators=3, **XGBOOST),
        lambda: CatBoostRegressor(**CATBOOST),
        lambda: RandomForestRegressor(3, max_depth=3, random_state=0),
    ],
)
def test_labels_with_spaces_or_of_numbers_work(make, labels):
    X, y = make_data()
    X = pd.DataFrame(X, columns=labels)
    model = make().fit(X, y)
    assert_predicts(model, X, model.predict(X))


def test_lightgbms_underscores_are_matched_in_any_order():
    X, y = make_data(table="pandas")
    X = X.add_suffix(" (m s)")
    model = LGBMRegressor(n_estimators=3, **LIGHTGBM).fit(X, y)
    for wrapped in (model, make_pipeline(model)):
        assert_predicts(wrapped, X.iloc[:, ::-1], model.predict(X))


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
@pytest.mark.parametrize("name", ["sklearn-forest-missing", *ON_FRAMES[1:], *ON_CATEGORIES])
def test_nullable_dtypes_work(name, backend):
    case = CASES[name]()
    X = pd.DataFrame(case.X).convert_dtypes(dtype_backend=backend)
    assert_predicts(case.model, X, case.response(case.X))


@pytest.mark.parametrize(
    "recode",
    [
        lambda X: X.assign(zone=X["zone"].cat.set_categories(["unused", *ZONES[::-1]])),
        lambda X: X.astype({"zone": object}),
        lambda X: X.astype({"zone": "str"}),
        lambda X: X.to_numpy(),
        lambda X: pl.from_pandas(X).cast({"zone": pl.String}),
        lambda X: pl.from_pandas(X).cast({"zone": pl.String}).cast({"zone": pl.Enum(ZONES[::-1])}),
    ],
)
@pytest.mark.parametrize("name", ON_CATEGORIES)
def test_levels_are_matched_by_value(name, recode):
    case = CASES[name]()
    assert bind(case.model, recode(case.X))[0].categorical in ({"zone"}, {"x2"})
    assert_predicts(case.model, recode(case.X), case.response(case.X))


@pytest.mark.parametrize("name", [*ON_CATEGORIES, *{"sklearn-forest-categories"} & CASES.keys()])
def test_unseen_levels_go_where_the_library_sends_them(name):
    case = CASES[name]()
    X = case.X.assign(zone=case.X["zone"].cat.rename_categories({"west": "abroad"}))
    if name.startswith("xgboost"):  # which would itself raise
        expected = case.response(case.X.assign(zone=case.X["zone"].mask(case.X["zone"] == "west")))
        assert "abroad" in bind(case.model, X)[0].notes[0].quoted
    else:
        expected = case.response(X)
    assert_predicts(case.model, X, expected)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "sklearn-histogram"])
def test_odd_codes_go_where_the_library_sends_them(name):
    case = CASES[f"{name}-category-codes"]()
    X = case.X.copy()
    X[:, 2] = np.resize([-1, -0.5, 0.5, 3.9, 7, 1000, np.nan], len(X))
    assert_predicts(case.model, X, case.response(X))


def test_catboost_hashes_levels_that_were_not_in_x():
    case = CASES["catboost-one-hot"]()
    model, narrow = bind(case.model, case.X[case.X["zone"] == "east"])
    np.testing.assert_allclose(walk(model.read_trees(narrow), as_table(case.X)), case.response(case.X))


@pytest.mark.parametrize(
    "levels",
    [np.arange(200) * 7 + 3, np.array(["é", "zürich", "b", "東京"]), np.array([False, True])],
    ids=["many numbers", "accents", "flags"],
)
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "sklearn"])
def test_levels_of_any_type_are_read(library, levels):
    if library == "xgboost" and levels.dtype == bool:
        pytest.skip("XGBoost cannot be fitted on these")
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, len(levels), (2, 1200))
    X = pd.DataFrame(
        {"k": pd.Categorical(levels[first]), "a": rng.random(1200), "m": pd.Categorical(levels[second])}
    )
    y = X["a"] + 4 * (first % 3 == 0) + second % 2
    model = {
        "xgboost": XGBRegressor(n_estimators=3, enable_categorical=True, **XGBOOST),
        "lightgbm": LGBMRegressor(n_estimators=3, **LIGHTGBM),
        "catboost": CatBoostRegressor(cat_features=["k", "m"], one_hot_max_size=255, **CATBOOST),
        "sklearn": HistGradientBoostingRegressor(max_iter=3),
    }[library].fit(X, y)
    assert_predicts(model, X, model.predict(X))
    if levels.dtype.kind == "i":
        assert_predicts(model, X.astype({"k": int, "m": int}), model.predict(X))


def test_lightgbm_splits_ordered_levels_as_numbers():
    X, y = make_data(table="category")
    X["zone"] = X["zone"].cat.as_ordered()
    model = LGBMRegressor(n_estimators=5, **LIGHTGBM).fit(X, y)
    assert_predicts(model, X.assign(zone=X["zone"].cat.reorder_categories(ZONES[::-1])), model.predict(X))


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_large_integers_are_rounded_as_lightgbm_rounds_them(container):
    seconds = 1_700_000_000 + np.arange(500)[:, None]
    model = LGBMRegressor(n_estimators=3, **LIGHTGBM).fit(seconds.astype(float), np.arange(500))
    assert_predicts(model, container(seconds), model.booster_.predict(container(seconds)))


@pytest.mark.parametrize("name", ["xgboost-missing", "lightgbm-missing", "catboost-missing"])
def test_text_where_a_booster_takes_numbers_is_named(name):
    case = CASES[name]()
    with pytest.raises(ValueError, match="'zone' holds values such as 'north'"):
        bind(case.model, case.X.assign(zone="north"))


def test_dates_where_a_booster_takes_numbers_are_named():
    case = CASES["xgboost-missing"]()
    with pytest.raises(ValueError, match="dates or durations in 'd'"):
        bind(case.model, case.X.assign(d=pd.Timestamp("2020-01-01")))


def test_missing_levels_that_catboost_cannot_take_are_named():
    with pytest.raises(ValueError, match="'zone' has missing values"):
        predictions(CASES["catboost-one-hot"]().model, make_data(table="text", holes=np.nan)[0])
