"""Sparse matrices: each library's meaning of an absent entry, and twins through the model's own predict."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier, RandomForestRegressor, VotingRegressor
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from xgboost import XGBRegressor

from interplay import Explainer, exemplar

N_ROWS, N_COLUMNS = 240, 5
ZERO_MODELS = {
    "lightgbm": lambda: LGBMRegressor(n_estimators=8, min_child_samples=3, n_jobs=1, verbose=-1),
    "catboost": lambda: CatBoostRegressor(8, depth=3, verbose=0, thread_count=1, allow_writing_files=False),
    "forest": lambda: RandomForestRegressor(8, max_depth=4, random_state=0),
    "bagging": lambda: BaggingRegressor(n_estimators=8, max_features=3, random_state=0),
    "ridge": Ridge,
    "pipeline": lambda: make_pipeline(MaxAbsScaler(), RandomForestRegressor(8, max_depth=4, random_state=0)),
}


def from_cells(values, is_stored):
    return sparse.csr_matrix((values[is_stored], np.nonzero(is_stored)), values.shape)


def cells(dtype=float):
    """Values, which of them are stored (some zeros too), and a response that tells a stored 0 from none."""
    rng = np.random.default_rng(0)
    is_stored = rng.random((N_ROWS, N_COLUMNS)) < 0.3
    values = (rng.integers(0, 4, is_stored.shape) * is_stored).astype(dtype)
    y = 3.0 * is_stored[:, 0] + 1.0 * values[:, 1] * (1 + is_stored[:, 2]) + rng.normal(0, 0.1, N_ROWS)
    return values, is_stored, y


def with_column(model, values, is_stored, j, value, stored=True):
    values, is_stored = values.copy(), is_stored.copy()
    values[:, j], is_stored[:, j] = value, stored
    return model.predict(from_cells(values, is_stored))


@pytest.mark.parametrize("engine", ["tree", "predict"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, bool])
def test_xgboost_tells_a_stored_zero_from_an_absent_entry(engine, dtype):
    values, is_stored, y = cells(dtype)
    X = from_cells(values, is_stored)
    model = XGBRegressor(n_estimators=10, max_depth=3, n_jobs=1).fit(X, y)
    ex = Explainer(model, X, y, engine=engine)

    curve = ex.ice("x0", n_curves=None)["x0"]
    lines = [with_column(model, values, is_stored, 0, point) for point in curve.grid]
    lines.append(with_column(model, values, is_stored, 0, 0, stored=False))
    np.testing.assert_allclose(curve.lines[0, :, :, 0].T, lines, atol=1e-5)
    np.testing.assert_allclose(curve.means[0, :, 0], np.mean(lines, axis=1), atol=1e-5)
    assert curve.grid[0] == 0
    assert curve.means[0, 0, 0] - curve.means[0, -1, 0] > 2

    found = ex.shapley(X[:5], background=X[5:40])
    np.testing.assert_allclose(found.predictions, model.predict(X[:5]), atol=1e-5)
    np.testing.assert_allclose(found.base, model.predict(X[5:40]).mean(), atol=1e-5)


@pytest.mark.parametrize("engine", ["tree", "predict"])
def test_xgboost_on_sparse_rows_equals_xgboost_on_rows_with_nan(engine):
    values, is_stored, y = cells()
    values[:10, 1], is_stored[:10, 1] = np.nan, True
    X = from_cells(values, is_stored)
    model = XGBRegressor(n_estimators=10, max_depth=3, n_jobs=1).fit(X, y)
    assert_same_answers(model, X, np.where(is_stored, values, np.nan), y, engine=engine)


@pytest.mark.parametrize("wrapper", ["pipeline", "vote", "function"])
def test_absent_entries_are_missing_wherever_xgboost_is_hidden(wrapper):
    values, is_stored, y = cells()
    X, booster = from_cells(values, is_stored), XGBRegressor(n_estimators=5, max_depth=3, n_jobs=1)
    model = make_pipeline(MaxAbsScaler(), booster)
    if wrapper == "vote":
        model = VotingRegressor([("trees", booster), ("line", Ridge())])
    model.fit(X, y)
    given = (lambda rows: model.predict(rows)) if wrapper == "function" else model
    ex = Explainer(given, X, y)

    curve = ex.partial_dependence("x0")["x0"]
    lines = [with_column(model, values, is_stored, 0, point) for point in curve.grid]
    lines.append(with_column(model, values, is_stored, 0, 0, stored=False))
    np.testing.assert_allclose(curve.means[0, :, 0], np.mean(lines, axis=1), atol=1e-5)
    with pytest.raises(ValueError, match="X as a sparse matrix"):
        ex.shapley(values[:3])
    with pytest.raises(ValueError, match="Give the Explainer a sparse X"):
        Explainer(given, values).shapley(X[:3])


def test_a_model_that_cannot_take_a_stored_zero_gets_none():
    values, _, y = cells()
    X = sparse.csr_matrix(values)
    model = make_pipeline(TfidfTransformer(sublinear_tf=True), Ridge()).fit(X, y)
    curve = Explainer(model, X).partial_dependence("x0")["x0"]
    expected = [with_column(model, values, values != 0, 0, point, point != 0).mean() for point in range(4)]
    np.testing.assert_allclose(curve.means[0, :, 0], expected)


@pytest.mark.parametrize("name", ZERO_MODELS)
def test_other_models_give_the_results_of_the_dense_table(name):
    values, is_stored, y = cells()
    X = from_cells(values, is_stored)
    weights = np.arange(N_ROWS) % 3
    options = {"sample_weight": weights, "feature_names": list("abcde")}
    if name == "lightgbm":
        options["offset"] = np.linspace(0, 1, N_ROWS)
    assert_same_answers(ZERO_MODELS[name]().fit(X, y), X, values, y, **options)


def assert_same_answers(model, X, dense, y, **options):
    offset = {"offset": options["offset"][:60]} if "offset" in options else {}
    questions = [
        lambda ex, X: ex.importance().values,
        lambda ex, X: ex.importance("pd").values,
        lambda ex, X: ex.interactions().values,
        lambda ex, X: ex.overall_interactions().values,
        lambda ex, X: ex.total_interaction(max_rows=50).values,
        lambda ex, X: ex.partial_dependence(approx=True)[ex.features[1]].means,
        lambda ex, X: ex.ale()[ex.features[1]].means,
        lambda ex, X: ex.surfaces(ex.features[1:3])[ex.features[1:3]].means,
        lambda ex, X: ex.shapley(rows=[0, 1, 2]).values,
        lambda ex, X: ex.distill().predict(X),
        lambda ex, X: ex.associations().values,
        lambda ex, X: [check.value for check in ex.diagnose().checks],
        lambda ex, X: ex.select(X[:60], y[:60], n_repeats=2, **offset).importance.values,
    ]
    ours, twin = (Explainer(model, table, y, **options) for table in (X, dense))
    for number, ask in enumerate(questions):
        np.testing.assert_allclose(ask(ours, X), ask(twin, dense), atol=1e-5, err_msg=f"question {number}")


@pytest.mark.parametrize("options", [{}, {"groups": {"both": ["x0", "x1"]}, "target": 1, "n_repeats": 2}])
@pytest.mark.parametrize("engine", ["tree", "predict"])
def test_out_of_bag_rows_are_found_in_a_sparse_table(engine, options):
    values, is_stored, y = cells()
    X, y = sparse.csr_array(from_cells(values, is_stored)), (y > 1).astype(int)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    model = RandomForestClassifier(10, max_depth=4, random_state=0).fit(X, y)
    ours, twin = (Explainer(model, table, y, engine=engine) for table in (X, values))
    for kind in ("oob", "permutation"):
        found = ours.importance(kind, **options)
        assert "out-of-bag" in found.rows
        np.testing.assert_allclose(found.values, twin.importance(kind, **options).values, atol=1e-12)


@pytest.mark.parametrize("family", ["matrix", "array"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.filterwarnings("ignore:Constructing a DIA")
def test_a_function_gets_csr_of_the_family_and_dtype_of_x(form, family):
    values = cells(np.int16)[0]
    X, seen = getattr(sparse, f"{form}_{family}")(values), set()

    def model(rows):
        seen.add((type(rows), rows.dtype))
        return rows @ np.arange(5.0)

    ex = Explainer(model, X)
    np.testing.assert_allclose(
        ex.shapley(X, background=X.tocsr()[[0]]).values, (values - values[0]) * range(5), atol=1e-12
    )
    np.testing.assert_allclose(np.diff(ex.partial_dependence()["x2"].values), 2)
    assert seen == {(getattr(sparse, f"csr_{family}"), np.dtype(np.int16))}


def test_unsorted_indices_and_duplicates_are_read_as_scipy_does_and_left_as_they_are():
    X = sparse.csr_matrix(([1.0, 2.0, 4.0, 8.0, 0.0], [1, 0, 1, 1, 0], [0, 3, 5]), (2, 2))
    before = [array.copy() for array in (X.data, X.indices, X.indptr)]
    found = Explainer(lambda rows: rows @ np.array([1.0, 10.0]), X).shapley()
    np.testing.assert_allclose(found.values, [[1, -15], [-1, 15]])
    for array, copy in zip((X.data, X.indices, X.indptr), before, strict=True):
        np.testing.assert_array_equal(array, copy)


def test_dense_and_sparse_tables_mix_unless_zeros_would_be_ambiguous():
    values, is_stored, y = cells()
    X = from_cells(values, is_stored)
    linear = LogisticRegression().fit(X, y > 1)
    expected = (values[:3] - values.mean(axis=0)) * linear.coef_
    np.testing.assert_allclose(Explainer(linear, X).shapley(values[:3]).values, expected, atol=1e-9)
    np.testing.assert_allclose(Explainer(linear, values).shapley(X[:3]).values, expected, atol=1e-9)
    booster = XGBRegressor(n_estimators=5, n_jobs=1).fit(X, y)
    found = Explainer(booster, np.where(is_stored, values, np.nan)).shapley(X[:3])
    np.testing.assert_allclose(found.predictions, booster.predict(X[:3]), atol=1e-5)
    with pytest.raises(ValueError, match="background as a sparse matrix"):
        Explainer(booster, X).shapley(background=values)


@pytest.mark.parametrize("density", [0.006, 0.012, 0.1])
def test_the_grid_holds_zero_and_spans_the_stored_values(density):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20_000, 1)) * (rng.random((20_000, 1)) < density)
    ex = Explainer(lambda rows: rows @ np.ones(1), sparse.csr_array(values))
    grid = ex.partial_dependence()["x0"].grid
    assert 0 in grid
    assert grid[0] < -1.5
    assert grid[-1] > 1.5


def test_the_exemplar_of_a_sparse_table_is_sparse():
    row = exemplar(sparse.csr_array([[0, 1], [0, 3], [5, 2]]))
    np.testing.assert_array_equal(row.toarray(), [[0, 2]])


def test_stored_zeros_that_a_frame_would_lose_are_refused():
    matrix = sparse.random(200, 3, density=0.5, format="csr", random_state=0)
    matrix.data[::3] = 0
    frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=list("abc"))
    model = make_pipeline(MaxAbsScaler(), xgboost.XGBRegressor(n_estimators=5, n_jobs=1))
    model.fit(frame, np.diff(matrix.indptr))
    with pytest.raises(ValueError, match=r"X.sparse.to_coo"):
        Explainer(model, frame)
