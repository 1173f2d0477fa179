"""Every kind of model against its own library's predictions."""

import pickle

import numpy as np
import pytest
import xgboost

from interplay.data.intake import as_table
from interplay.models import UnreadableModel
from tests.models.walker import bind, fresh, probes, walk
from tests.zoo import CASES

pytestmark = [
    pytest.mark.filterwarnings("error", "ignore:.*gblinear. is deprecated"),
    pytest.mark.parametrize("name", CASES),
]


def scales_of(model):
    """Both scales, unless the link is unknown, which must then be refused."""
    if model.task.link is None and model.head.link is None and not model.is_classifier:
        with pytest.raises(ValueError, match="link='identity'"):
            model.output("link", None, default="response")
        return ["response"]
    return ["response", "link"]


def assert_matches(model, raw, case, X):
    for scale in scales_of(model):
        expected = case.link(X) if scale == "link" and case.link else case.response(X)
        actual = model.output(scale, None, default="response")(raw)
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=0, atol=case.tolerance * np.abs(expected).max())


def test_raw_scores_give_the_librarys_predictions_on_both_scales(name):
    case = CASES[name]()
    model, table = bind(case.model, case.X)
    raw = model.raw(fresh(table))
    assert raw.dtype == np.float64
    assert_matches(model, raw, case, case.X)
    assert (model.head.link is None) == (case.link is None)
    assert (model.precision > 1e-10) == (case.tolerance > 1e-9)
    np.testing.assert_allclose(model.raw(table.build(np.array([3]))), raw[3:4], rtol=case.tolerance)

    for scale in scales_of(model):
        output = pickle.loads(pickle.dumps(model.output(scale, list(model.targets), default="response")))
        if output.linear is not None:
            matrix, constant = output.linear
            np.testing.assert_allclose(output(raw), raw @ matrix + constant, atol=1e-12)
        np.testing.assert_allclose(output(raw.reshape(4, 40, -1)), output(raw).reshape(4, 40, -1), atol=1e-12)


def test_trees_give_the_librarys_predictions_on_rows_and_thresholds(name):
    case = CASES[name]()
    model, table = bind(case.model, case.X)
    if not case.readable:
        with pytest.raises(UnreadableModel):
            model.read_trees(table)
        return
    trees = model.read_trees(table)
    assert_matches(model, walk(trees, table), case, case.X)
    probed = probes(trees, table, with_nan=not name.startswith("sklearn-boosting"))
    assert_matches(model, walk(trees, as_table(probed)), case, probed)

    splits = np.flatnonzero(trees.left >= 0)
    children = trees.cover[trees.left[splits]] + trees.cover[trees.right[splits]]
    np.testing.assert_allclose(trees.cover[splits], children, rtol=1e-4)
    gains = trees.gain[splits]
    has_none = "catboost" in name or ("vector" in name and xgboost.__version__.startswith("3.1."))
    assert np.isnan(gains).all() if has_none else (gains > -1e-9).all()
    assert {table.names[index] for index in trees.column[trees.is_categorical]} <= model.categorical
    for node in np.flatnonzero(trees.is_categorical):
        assert (np.diff(trees.listed[trees.listed_start[node] : trees.listed_start[node + 1]]) > 0).all()
