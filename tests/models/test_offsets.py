"""An offset moves the raw scores as the model's own library would move them."""

import numpy as np
import pytest

from tests.models.walker import bind, fresh
from tests.zoo import CASES, N_ROWS

OFFSET = np.linspace(-1, 1, N_ROWS)


def bound(name):
    if name not in CASES:
        pytest.skip("its library is not installed")
    case = CASES[name]()
    return case, *bind(case.model, case.X)


def shifted(model, table, scale="response"):
    return model.output(scale, None, default="response")(model.raw(fresh(table)) + model.raw_offset(OFFSET))


@pytest.mark.filterwarnings("ignore:.*gblinear. is deprecated")
@pytest.mark.parametrize(
    "name", ["xgboost", "xgboost-poisson", "xgboost-binary", "xgboost-linear", "pipeline-xgboost"]
)
def test_a_base_margin_replaces_the_base_score(name):
    case, model, table = bound(name)
    predict = getattr(case.model, "predict_proba", case.model.predict)
    expected = predict(case.X, base_margin=OFFSET).reshape(N_ROWS, -1)[:, -1:]
    np.testing.assert_allclose(shifted(model, table), expected, rtol=1e-5, atol=1e-5)


def test_a_catboost_baseline_adds():
    case, model, table = bound("catboost-scaled")
    pool = pytest.importorskip("catboost").Pool(case.X, baseline=OFFSET[:, None])
    np.testing.assert_allclose(shifted(model, table)[:, 0], case.model.predict(pool))


@pytest.mark.parametrize(
    "name",
    [
        "lightgbm-poisson",
        "sklearn-histogram-poisson",
        "sklearn-boosting-exponential",
        "sklearn-forest",
        "poisson",
        "logistic",
    ],
)
def test_an_offset_adds_on_the_link(name):
    case, model, table = bound(name)
    expected = (case.link or case.response)(case.X) + OFFSET[:, None]
    np.testing.assert_allclose(shifted(model, table, "link"), expected, atol=1e-12)


@pytest.mark.parametrize(
    "name",
    ["sklearn-forest-binary", "calibrated", "labels-only", "linear", "lightgbm-multiclass"],
)
def test_an_offset_is_refused_where_it_has_no_meaning(name):
    with pytest.raises(ValueError, match=r"offset has no meaning.*Leave offset out"):
        bound(name)[1].raw_offset(OFFSET)


def test_an_offset_of_a_function_needs_its_link():
    with pytest.raises(ValueError, match="offset needs the model's link"):
        bound("function-numpy")[1].raw_offset(OFFSET)
