"""Tables as users have them reach the model unchanged, and give the results of the definition."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression

from interplay import Explainer, exemplar
from tests.twins import assert_close

N = 60
STEP = np.arange(N)
LEVELS = np.array(["low", "mid", "high"])[STEP % 3]
DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta(STEP * 3, "D")


def holes(values, dtype=None):
    return pd.Series(values, dtype=dtype).mask(STEP % 7 == 0)


PANDAS = {
    "float32": pd.Series(STEP / 7, dtype="float32"),
    "int8": pd.Series(STEP, dtype="int8"),
    "uint64": pd.Series(STEP, dtype="uint64"),
    "huge integers": pd.Series(2**60 + STEP * 1001),
    "bool": pd.Series(STEP % 2 == 0),
    "nullable integer": holes(STEP, "Int32"),
    "nullable float": holes(STEP / 3, "Float64"),
    "nullable boolean": holes(STEP % 2 == 0, "boolean"),
    "object text": holes(LEVELS, object),
    "object numbers": holes(STEP / 3, object),
    "object flags": holes(STEP % 2 == 0, object),
    "text": holes(LEVELS, "string"),
    "default text": holes(LEVELS),
    "category": holes(LEVELS, pd.CategoricalDtype(["unused", "mid", "low", "high"])),
    "ordered": holes(LEVELS, pd.CategoricalDtype(["low", "mid", "high"], ordered=True)),
    "integer category": holes(STEP % 4 * 10, "category"),
    "interval category": pd.Series(pd.cut(STEP, 3)),
    "datetime": holes(DAYS),
    "zoned": holes(DAYS.tz_localize("Europe/Paris")),
    "date objects": holes(DAYS.date, object),
    "duration": holes(DAYS - DAYS[0]),
    "arrow integer": holes(STEP, "int64[pyarrow]"),
    "arrow float": holes(STEP / 3, "double[pyarrow]"),
    "arrow text": holes(LEVELS, pd.ArrowDtype(pa.string())),
    "arrow time": holes(DAYS, "timestamp[us][pyarrow]"),
    "arrow date": holes(DAYS.date, "date32[pyarrow]"),
}


def nulls(values, dtype):
    return pl.Series([None if i % 7 == 0 else value for i, value in enumerate(values)], dtype=dtype)


POLARS = {
    "float32": nulls((STEP / 7).tolist(), pl.Float32),
    "nan": pl.Series(np.where(STEP % 7, STEP / 3, np.nan)),
    "integer": nulls(STEP.tolist(), pl.Int16),
    "bool": nulls((STEP % 2 == 0).tolist(), pl.Boolean),
    "text": nulls(LEVELS.tolist(), pl.String),
    "categorical": nulls(LEVELS.tolist(), pl.Categorical),
    "enum": nulls(LEVELS.tolist(), pl.Enum(["low", "unused", "mid", "high"])),
    "date": nulls(DAYS.date, pl.Date),
    "datetime": nulls(DAYS.to_pydatetime(), pl.Datetime("ms")),
    "zoned": nulls(DAYS.to_pydatetime(), pl.Datetime("us")).dt.replace_time_zone("Asia/Tokyo"),
    "duration": nulls((DAYS - DAYS[0]).to_pytimedelta(), pl.Duration("us")),
}
FRAMES = {
    f"pandas {k}": pd.DataFrame({"c": v, "a": STEP / N}).set_axis(STEP[::-1] // 2) for k, v in PANDAS.items()
}
FRAMES |= {f"polars {k}": pl.DataFrame({"c": v, "a": STEP / N}) for k, v in POLARS.items()}


def score(value):
    """A number that tells every value apart, in any library's spelling of it."""
    if pd.isna(value):
        return -1.0
    if isinstance(value, str | pd.Interval):
        return float(sum(map(ord, str(value))) % 17)
    if isinstance(value, np.timedelta64 | dt.timedelta):
        return pd.Timedelta(value).total_seconds() / 1e6
    if isinstance(value, np.datetime64 | dt.date):
        return pd.Timestamp(value).timestamp() / 1e6 - 1700
    return float(np.asarray(value).item() % 1000)


@pytest.mark.parametrize("name", FRAMES)
def test_the_model_gets_the_users_dtypes_and_the_values_reported(name):
    X = FRAMES[name]

    def model(table):
        assert type(table) is type(X)
        assert list(table.columns) == ["c", "a"]
        for mine, theirs in zip(X.dtypes, table.dtypes, strict=True):
            assert mine == theirs
            assert (
                list(getattr(mine, "categories", [])) == list(getattr(theirs, "categories", []))
                or "categorical" in name
            )
        return np.array([score(value) for value in table["c"]]) * (1 + table["a"].to_numpy())

    ex, factor = Explainer(model, X), 1 + (STEP / N).mean()
    curves = ex.ice(grid_resolution=9, n_curves=5)
    curve = curves["c"]
    assert len(set(curve.grid.tolist())) == len(curve.grid) > 1
    assert_close(curve.values, [score(value) * factor for value in curve.grid])
    assert (curve.missing is None) == all(score(value) != -1 for value in X["c"])
    assert curve.missing is None or curve.missing == pytest.approx(-factor)
    assert_close(ex.partial_dependence("c", grid=curve.grid)["c"].values, curve.values)
    assert ex.vivi().values[0, 1] > 0
    for result in (curves, ex.ale(), ex.surfaces(hull=True, grid_resolution=4), ex.surfaces(method="ale")):
        assert type(result.to_frame()) is type(X)
    assert_close(ex.partial_dependence("c", grid=curve.grid, background=X[:N])["c"].values, curve.values)
    assert len(ex.partial_dependence("a", by="c", approx=True, grid_resolution=3).segments) > 1
    assert list(exemplar(X).dtypes) == list(X.dtypes)


def test_levels_keep_their_declared_order_and_unused_ones_are_left_out():
    for name, expected in [
        ("pandas category", "mid low high"),
        ("pandas text", "high low mid"),
        ("polars enum", "low mid high"),
    ]:
        curves = Explainer(lambda X: X["a"], FRAMES[name]).partial_dependence("c")
        assert curves["c"].grid.tolist() == expected.split()


def test_dates_at_midnight_get_a_grid_at_midnight():
    grid = (
        Explainer(lambda X: X.a, FRAMES["pandas datetime"])
        .partial_dependence("c", grid_resolution=7)["c"]
        .grid
    )
    assert (grid == grid.astype("datetime64[D]")).all()


def test_an_object_array_with_text_and_numbers():
    X = np.array([[level, i / 4] for i, level in enumerate(LEVELS)], dtype=object)
    curves = Explainer(lambda X: (X[:, 0] == "mid") * X[:, 1].astype(float), X).partial_dependence()
    assert_close(curves["x0"].values, [0, 0, STEP.mean() / 4])
    assert_close(curves["x1"].values, curves["x1"].grid / 3)


def test_columns_are_matched_by_name_and_results_follow_x():
    X = pd.DataFrame({"a": STEP, "b": STEP % 5})
    model = LinearRegression().fit(X, 2 * X.a)
    wider = X.assign(id=STEP, price=2 * X.a)[["price", "b", "id", "a"]]
    ex = Explainer(model, wider, "price")
    found = ex.partial_dependence()
    assert found.features == ("b", "a")
    assert_close(found["a"].values, 2.0 * found["a"].grid)
    assert "'id'" in found.info.notes[0]
    assert found.info.labels == ("predicted price",)


def test_a_named_response_or_weight_never_reaches_a_function():
    def model(X):
        assert list(X.columns) == ["a"]
        return X["a"]

    assert Explainer(
        model, pl.DataFrame({"y": STEP, "a": STEP, "w": STEP}), "y", sample_weight="w"
    ).vivi().features == ("a",)


def test_labels_that_are_not_text_reach_the_model_as_they_are():
    X = pd.DataFrame({7: STEP, 0: -STEP})
    curve = Explainer(lambda X: 2.0 * X[7], X).partial_dependence(7)["7"]
    assert_close(curve.values, 2.0 * curve.grid)


@pytest.mark.parametrize(
    "background",
    [
        pd.DataFrame({"b": [0.5, 1.0], "c": ["y", "new"], "extra": 1, "a": [0, 0]}),
        pl.DataFrame({"c": ["y", "new"], "a": [0, 0], "b": [0.5, 1.0]}),
        np.array([[0, 0.5, "y"], [0, 1.0, "new"]], dtype=object),
    ],
    ids=["pandas", "polars", "numpy"],
)
def test_a_background_is_matched_by_name_and_loses_no_value(background):
    X = pd.DataFrame({"a": [0, 1], "b": [0, 1], "c": pd.Categorical(["x", "y"])})
    ex = Explainer(lambda X: X.a + X.b + 10 * (X.c.cat.codes == 1) + 100 * (X.c == "new"), X)
    assert_close(ex.partial_dependence("a", background=background)["a"].values, [55.75, 56.75])


def test_another_table_brings_its_own_weights():
    X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [0, 0, 1, 1], "w": [1, 1, 9, 9]})
    ex = Explainer(lambda X: 10 * X.b, X, sample_weight="w")
    assert ex.shapley(X.assign(w=0), background=X).base == pytest.approx(9)
    assert_close(ex.partial_dependence("a", background=X.assign(w=[9, 9, 1, 1]))["a"].values, np.ones(4))
    assert ex.shapley(background=X[["a", "b"]]).base == pytest.approx(5)


def test_infinite_values_are_accounted_for():
    X = pd.DataFrame({"a": [*range(20), *[np.inf] * 10], "b": 0.0})
    ex = Explainer(lambda X: 5.0 * np.isinf(X.a) + X.b, X)
    assert ex.partial_dependence("b", by="a").segments[-1] == "(14, inf]"
    for found in (ex.partial_dependence("a"), ex.ale("a")):
        assert "infinite in 33.33% of the rows" in found.info.notes[0]
    curves = ex.partial_dependence("a", grid=[0, 1, np.inf])
    assert curves["a"].values == pytest.approx([0, 0, 5])
    assert np.isfinite(curves.plot().get_xlim()).all()
    found = ex.shapley()
    assert_close(found.trend("a"), found["a"])
    assert (
        max(np.isfinite(c.get_offsets()).all(axis=1).sum() for c in found.dependence("a").collections) == 30
    )


def test_labels_keep_their_dtype_and_missing_values():
    ex = Explainer(lambda X: X[:, 0], STEP[:, None])
    assert len(ex.partial_dependence(by=pd.Categorical(STEP % 12)).segments) == 12
    assert ex.partial_dependence(by=pd.cut(STEP, 3, labels=["lo", "mid", "hi"])).segments == (
        "lo",
        "mid",
        "hi",
    )
    assert ex.partial_dependence(by=["p", np.nan] * 30).segments == ("p", "missing")


@pytest.mark.parametrize("values", [2**60 + np.arange(100), pd.date_range("2020", periods=100, freq="ns")])
def test_values_that_floats_cannot_tell_apart(values):
    X = pd.DataFrame({"t": values})
    ex = Explainer(lambda table: table.t.astype("int64") - X.t.astype("int64")[0], X)
    curves = ex.partial_dependence()
    assert_close(curves["t"].values, (curves["t"].grid - X.t.to_numpy()[0]).astype("int64"))
    assert curves.to_frame().level.nunique() == 50
    assert np.ptp(ex.ale()["t"].values) == pytest.approx(99)


def test_rarer_containers_and_finer_dates():
    masked = np.ma.masked_equal([[1], [2], [3]], 2)
    curve = Explainer(lambda X: np.nan_to_num(X[:, 0], nan=7), masked).partial_dependence()["x0"]
    assert curve.missing == pytest.approx(7)
    for X in (pd.DataFrame({"a": [2**70, 2, 3]}), pl.DataFrame({"a": pl.Series([1, 2, 3], dtype=pl.Int128)})):
        curve = Explainer(lambda X: [float(value) for value in X["a"]], X).partial_dependence()["a"]
        assert_close(curve.values, curve.grid)
    X = pd.DataFrame({"t": DAYS.astype("datetime64[s]")})
    assert Explainer(lambda X: X.t.dt.microsecond, X).shapley(X[:1] + pd.Timedelta("5ms")).values == 5000


def test_results_are_read_by_labels_that_are_not_text():
    ex = Explainer(lambda X: X[0] * X[1], pd.DataFrame([[-1, -1], [-1, 1], [1, -1], [1, 1]]))
    assert ex.interactions()[0, 1] == ex.surfaces()[1, 0].values[0, 0] == 1
    assert ex.importance(groups=np.array([[0]]))[0] > ex.partial_dependence()[0].values[0] == 0
    assert ex.shapley()[0].tolist() == [0.5, -0.5, -0.5, 0.5]
