"""Each raw column's encoder gives exactly what the whole pipeline hands to the trees."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.tree import DecisionTreeRegressor

from interplay.models import UnreadableModel
from tests.models.walker import bind, fresh, inputs, walk
from tests.zoo import CASES, CATBOOST, LIGHTGBM, N_ROWS, XGBOOST, make_data

pytestmark = pytest.mark.filterwarnings(
    "ignore:Skipping features",
    "ignore:Found unknown categories",
    "ignore:.*quantile_method",
    "ignore:Bins whose",
)


def awkward_table():
    X, y = make_data("regression", "text", np.nan)
    X["zone"] = X["zone"].astype(object)
    X.loc[:5, "zone"] = [None, np.nan, "rare", "rarer", None, np.nan]
    return X.assign(
        narrow=X["d"].astype(np.float32),
        count=pd.array(np.resize([3, 0, None, 7, 1], N_ROWS), "Int64"),
        flag=X["b"] > 0,
        size=pd.Categorical(np.resize(["S", "L", "M", "S"], N_ROWS), ["S", "M", "L"]),
        empty=np.nan,
    ), y


def on(columns, *steps, **options):
    return make_column_transformer((make_pipeline(*steps), columns), **options)


LEVELS, FULL, HOLED = ["size", "zone", "flag"], ["b", "narrow", "d"], ["empty", "a", "b", "count"]
STEPS = {
    "one-hot": on(LEVELS, pre.OneHotEncoder()),
    "one-hot dropping": on(LEVELS, pre.OneHotEncoder(drop="if_binary", sparse_output=False)),
    "one-hot infrequent": on(
        LEVELS, pre.OneHotEncoder(drop="first", min_frequency=5, handle_unknown="infrequent_if_exist")
    ),
    "one-hot of numbers": on(["c", "count"], pre.OneHotEncoder()),
    "imputed levels": on(
        ["size", "zone"], SimpleImputer(strategy="constant"), pre.FunctionTransformer(), pre.OneHotEncoder()
    ),
    "ordinal": on(LEVELS, pre.OrdinalEncoder(encoded_missing_value=-2, min_frequency=5)),
    "target": on(LEVELS, pre.TargetEncoder()),
    "imputer": on(HOLED, SimpleImputer(add_indicator=True)),
    "imputer keeping": on(HOLED, SimpleImputer(strategy="median", keep_empty_features=True)),
    "indicator": on(HOLED, MissingIndicator()),
    "float32 among float64": on(FULL, pre.StandardScaler()),
    "float32 alone": on(["narrow"], pre.StandardScaler()),
    "scalers": on(
        FULL, pre.MinMaxScaler(), pre.RobustScaler(), pre.MaxAbsScaler(), pre.Binarizer(threshold=0.2)
    ),
    "power": on([*FULL, "a"], pre.PowerTransformer()),
    "quantiles": on([*FULL, "a"], pre.QuantileTransformer(n_quantiles=20, output_distribution="normal")),
    "bins": on(FULL, pre.KBinsDiscretizer([3, 4, 5], strategy="uniform")),
    "ordinal bins": on(FULL, pre.KBinsDiscretizer(encode="ordinal", strategy="uniform")),
    "splines": on(FULL, pre.SplineTransformer(include_bias=False), pre.StandardScaler()),
    "ufunc": on(FULL, pre.FunctionTransformer(np.exp, feature_names_out="one-to-one")),
    "selectors": on(FULL, VarianceThreshold(), SelectKBest(f_regression, k=2)),
    "union": on(
        FULL,
        FeatureUnion(
            [("same", "passthrough"), ("none", "drop"), ("bins", pre.KBinsDiscretizer(strategy="uniform"))],
            transformer_weights={"same": 0.3},
        ),
    ),
    "selections": ColumnTransformer(
        [
            ("names", pre.StandardScaler(), ["d", "a"]),
            ("positions", pre.MinMaxScaler(), [4, 1]),
            ("mask", "passthrough", np.arange(10) % 7 == 0),
            ("callable", pre.OneHotEncoder(), make_column_selector("^size|zone")),
            ("nothing", pre.StandardScaler(), []),
            ("slice", pre.MaxAbsScaler(), slice(0, 2)),
            ("dropped", "drop", ["empty", "count"]),
        ],
        remainder=pre.RobustScaler(),
    ),
    "scaled sparse": make_pipeline(
        make_column_transformer((pre.OneHotEncoder(), LEVELS), ("passthrough", FULL), sparse_threshold=1),
        pre.StandardScaler(with_mean=False),
    ),
    "frames": make_pipeline(
        make_column_transformer(
            (SimpleImputer(), ["a", "c"]), remainder="passthrough", verbose_feature_names_out=False
        ),
        make_column_transformer((pre.OrdinalEncoder(), ["size"]), (pre.StandardScaler(), ["narrow", "c"])),
    ).set_output(transform="pandas"),
}


def fitted(steps, X, y, final=None):
    final = DecisionTreeRegressor(max_depth=6, random_state=0) if final is None else final
    return make_pipeline(clone(steps), "passthrough", make_pipeline(final)).fit(X, y)


def assert_encodes_as_the_steps(pipeline, X, asked=None):
    model, table = bind(pipeline, X)
    trees = model.read_trees(table)
    for rows in (table.native[:3], table.native if asked is None else asked):  # then some levels are known
        expected = pipeline[0].transform(rows)
        expected = expected.toarray() if hasattr(expected, "toarray") else np.asarray(expected)
        np.testing.assert_array_equal(inputs(trees, table.like(rows)), expected.astype(np.float32))
    np.testing.assert_allclose(model.raw(fresh(table))[:, 0], pipeline.predict(X), rtol=1e-12)


@pytest.mark.parametrize("name", STEPS)
def test_columns_are_encoded_bit_for_bit_as_by_the_whole_pipeline(name):
    X, y = awkward_table()
    if name == "imputed levels":
        X["zone"] = X["zone"].where(X["zone"].notna(), np.nan)
    assert_encodes_as_the_steps(fitted(STEPS[name], X, y), X)


@pytest.mark.parametrize(("table", "output"), [("numpy", "default"), ("enum", "default"), ("enum", "polars")])
def test_arrays_and_polars_frames_are_encoded_as_by_the_whole_pipeline(table, output):
    X, y = make_data("regression", table, np.nan)
    steps = make_column_transformer(
        (pre.OneHotEncoder(sparse_output=False), [2]), remainder=SimpleImputer(add_indicator=True)
    )
    assert_encodes_as_the_steps(fitted(steps.set_output(transform=output), X, y), X)


@pytest.mark.parametrize(
    "encoder",
    [
        pre.OneHotEncoder(handle_unknown="ignore", drop="first"),
        pre.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=5),
        pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        pre.TargetEncoder(),
    ],
)
def test_new_levels_follow_the_encoders_own_rule(encoder):
    X, y = awkward_table()
    asked = X.assign(zone=X["zone"].replace("north", "new"))
    assert_encodes_as_the_steps(fitted(on(LEVELS, encoder), X, y), X, asked)


def test_xgboost_reads_absent_entries_as_missing_but_not_stored_zeros():
    xgboost = pytest.importorskip("xgboost")
    X, y = make_data("regression", "text", np.nan)
    sparse = make_column_transformer(
        (pre.OneHotEncoder(), ["zone"]), remainder="passthrough", sparse_threshold=1
    )
    steps = make_pipeline(sparse, SimpleImputer(strategy="constant", fill_value=0))
    pipeline = fitted(steps, X, y, xgboost.XGBRegressor(n_estimators=8, **XGBOOST))
    model, table = bind(pipeline, X)
    trees = model.read_trees(table)
    np.testing.assert_array_equal(np.isnan(trees.encoders[3](table[3])[:, 0]), X["c"] == 0)
    np.testing.assert_allclose(walk(trees, table)[:, 0], pipeline.predict(X), rtol=1e-5)


class Centred(pre.StandardScaler):
    def transform(self, X):
        return X - X.mean(axis=1).to_numpy()[:, None]


@pytest.mark.parametrize(
    ("step", "columns"),
    [
        (PCA(), FULL),
        (KNNImputer(), FULL),
        (pre.Normalizer(), FULL),
        (pre.PolynomialFeatures(), FULL),
        (pre.FunctionTransformer(np.fliplr), FULL),
        (Centred(), FULL),
        (CountVectorizer(token_pattern=r"\w"), "size"),
    ],
)
def test_a_step_that_may_mix_columns_is_named(step, columns):
    X, y = awkward_table()
    pipeline = fitted(ColumnTransformer([("odd", step, columns), ("fine", pre.OneHotEncoder(), ["c"])]), X, y)
    model, table = bind(pipeline, X)
    with pytest.raises(UnreadableModel, match=rf"step 'odd' \({type(step).__name__}\)"):
        model.read_trees(table)
    np.testing.assert_allclose(model.raw(fresh(table))[:, 0], pipeline.predict(X))
    assert model.categorical == {"c"}
    assert model.own_importances() == {}


def test_columns_are_found_by_name_behind_a_step_that_knows_no_names():
    X, y = make_data("regression", "text")
    steps = make_column_transformer((pre.OneHotEncoder(), ["zone"]), (pre.StandardScaler(), ["a"]))
    assert_encodes_as_the_steps(fitted(make_pipeline("passthrough", steps), X, y), X.iloc[:, [4, 2, 1, 3, 0]])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("library", ["lightgbm", "catboost"])
def test_other_boosters_read_absent_entries_as_zero(library):
    package = pytest.importorskip(library)
    final = (
        package.LGBMRegressor(**LIGHTGBM) if library == "lightgbm" else package.CatBoostRegressor(**CATBOOST)
    )
    X, y = make_data("regression", "text", np.nan)
    steps = make_column_transformer(
        (pre.OneHotEncoder(), ["zone"]), remainder="passthrough", sparse_threshold=1
    )
    pipeline = make_pipeline(steps, final).fit(X, y)
    model, table = bind(pipeline, X)
    for raw in (model.raw(fresh(table)), walk(model.read_trees(table), table)):
        np.testing.assert_allclose(raw[:, 0], final.predict(steps.transform(X)))


def test_a_frozen_step_is_followed():
    X, y = make_data()
    assert_encodes_as_the_steps(fitted(FrozenEstimator(pre.StandardScaler().fit(X)), X, y), X)


@pytest.mark.parametrize("final", [Ridge(), DecisionTreeRegressor()])
def test_numbers_that_a_step_encodes_are_levels_unless_it_gets_them_binned(final):
    X, y = make_data("regression", "pandas")
    steps = make_union(
        on(["zone"], SimpleImputer(), pre.OneHotEncoder()), on(["a"], pre.Binarizer(), pre.OneHotEncoder())
    )
    assert bind(fitted(steps, X, y, final), X)[0].categorical == {"zone"}


@pytest.mark.parametrize("unfitted", ["steps", "model"])
def test_an_unfitted_pipeline_is_refused(unfitted):
    X, y = make_data()
    steps = on([0], pre.StandardScaler())
    with pytest.raises(ValueError, match="not fitted"):
        bind(make_pipeline(steps if unfitted == "steps" else steps.fit(X, y), DecisionTreeRegressor()), X)


@pytest.mark.parametrize("kind", [RandomForestRegressor, BaggingRegressor])
def test_out_of_bag_rows_carry_through(kind):
    X, y = make_data("regression", "text")
    steps = make_column_transformer(
        (pre.OneHotEncoder(), ["zone"]), remainder="passthrough", sparse_threshold=1
    )
    pipeline = make_pipeline(steps, kind(n_estimators=40, oob_score=True, random_state=0)).fit(X, y)
    model, table = bind(pipeline, X)
    found = model.out_of_bag(table)
    means = found.raw_sum(fresh(table), np.arange(N_ROWS))[:, 0] / found.mask.sum(axis=0)
    np.testing.assert_allclose(means, pipeline[-1].oob_prediction_)
    assert found.source.tolist() == [2, 2, 2, 2, 2, 0, 1, 3, 4]
    members = [found.member_raw(index, found.inputs(fresh(table))) for index in range(40)]
    np.testing.assert_allclose(np.mean(members, axis=0), model.raw(fresh(table)))


def test_out_of_bag_rows_need_the_table_that_the_forest_was_fitted_on():
    X, y = make_data()
    forest = RandomForestRegressor(5, random_state=0)
    model, table = bind(fitted(pre.Normalizer(), X, y, forest), X)
    assert model.out_of_bag(table).source is None
    # Cross-fitting gives the forest other numbers than `transform` does.
    model, table = bind(fitted(on([2], pre.TargetEncoder(), remainder="passthrough"), X, y, forest), X)
    assert model.out_of_bag(table) is None


def test_importances_that_are_sums_add_up_to_raw_columns():
    pytest.importorskip("xgboost")
    case = CASES["pipeline-xgboost"]()
    found = bind(case.model, case.X)[0].own_importances()
    assert set(found) == {"weight", "total_gain", "total_cover"}
    gains = case.model[-1].get_booster().get_score(importance_type="total_gain")
    assert found["total_gain"][2] == pytest.approx(sum(gains.get(f"f{index}", 0) for index in range(5)))
    assert found["total_gain"][0] == gains["f5"]
