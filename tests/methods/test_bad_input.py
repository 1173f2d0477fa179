"""Bad input gets an error that names the cause and the cure."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from interplay import Explainer

X = pd.DataFrame(
    {"age": np.arange(20), "rate": np.linspace(0, 1, 20), "zone": pd.Categorical(["n", "s"] * 10)}
)
y = np.array(["no", "yes"] * 10)
TREE = DecisionTreeClassifier().fit(X[["age", "rate"]], y)


def model(X):
    return X.age * X.rate


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((RandomForestClassifier(), X), {}, r"not.*fit"),
        ((model, X[:0]), {}, "empty.*at least one row"),
        ((model, X.age.to_numpy()), {}, "two-dimensional.*reshape"),
        ((model, sparse.eye(3, dtype=complex)), {}, "sparse.*real numbers"),
        ((model, pl.LazyFrame({"a": [1]})), {}, "lazy.*Collect"),
        ((model, X[["age", "age"]]), {}, "more than one column named 'age'"),
        ((model, X, y[:5]), {}, "5 values but X has 20 rows"),
        ((model, X, "agee"), {}, "Did you mean 'age'"),
        ((model, X, X.rate.mask(X.age == 3)), {}, "missing in 1 rows.*row 3.*Drop"),
        ((TREE, X, X.age), {}, "classes are 'no', 'yes'"),
        ((TREE, X[["age"]]), {}, "'rate'"),
        ((model, X), {"sample_weight": X.age - 1}, "negative.*row 0"),
        ((model, X), {"sample_weight": np.ones(3)}, "3 values but X has 20 rows"),
        ((model, X), {"sample_weight": np.zeros(20)}, "0 in every row"),
        ((model, X), {"sample_weight": "zone"}, "must hold numbers"),
        ((model, X.to_numpy()), {"feature_names": ["a"]}, "1 names but X has 3 columns"),
        ((model, X), {"categorical_features": ["zon"]}, "Did you mean 'zone'"),
        ((model, X), {"engine": "trees"}, "Did you mean 'tree'"),
        ((model, X), {"engine": "tree"}, "cannot run.*engine='predict'"),
        ((model, X), {"n_jobs": 0}, "n_jobs"),
        ((lambda X: X.rate[:-1], X), {}, r"\d+ rows"),
        ((lambda X: X.rate * np.nan, X), {}, "NaN"),
    ],
)
def test_at_the_door(arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(*arguments, **options)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("partial_dependence", {"features": "agee"}, "Did you mean 'age'"),
        ("partial_dependence", {"features": []}, "empty"),
        ("partial_dependence", {"grid": {"age": [0.5]}}, "cannot hold 0.5.*float"),
        ("partial_dependence", {"grid": {"rate": ["low"]}}, "cannot hold 'low'"),
        ("partial_dependence", {"grid": {"zone": ["w"]}}, "no level 'w'.*'n', 's'"),
        ("partial_dependence", {"grid": {"rate": []}}, "empty"),
        ("partial_dependence", {"grid": {"rat": [1]}}, "Did you mean 'rate'"),
        ("partial_dependence", {"grid": [1, 2]}, "several features"),
        ("partial_dependence", {"grid": "quantiles"}, "Did you mean 'quantile'"),
        ("partial_dependence", {"grid": "splits"}, "needs the model's trees"),
        ("partial_dependence", {"percentiles": (1, 99)}, "from 0 to 1"),
        ("partial_dependence", {"grid_resolution": 1}, "at least 2"),
        ("partial_dependence", {"center": {"age": 20}}, r"outside the grid of 'age' \(0 to 19\)"),
        ("partial_dependence", {"center": 3}, "True, False or a dict"),
        ("partial_dependence", {"by": [1, 2]}, "2 values but X has 20 rows"),
        ("partial_dependence", {"background": X[["age"]]}, "lacks the columns 'rate', 'zone'"),
        ("partial_dependence", {"background": X.age > 99}, "selects no row"),
        ("partial_dependence", {"background": [1, 2]}, "table, or a mask"),
        ("partial_dependence", {"scale": "logit"}, "'response', 'link'"),
        ("partial_dependence", {"max_rows": 0.5}, "max_rows"),
        ("ice", {"rows": [20]}, "from 0 to 19"),
        ("ice", {"n_curves": 0}, "n_curves"),
        ("ale", {"n_bins": 0}, "n_bins"),
        ("surfaces", {"pairs": [("age", "age")]}, "two different features"),
        ("surfaces", {"pairs": "age"}, "two different features"),
        ("surfaces", {"method": "ale", "grid": "uniform"}, "n_bins"),
        ("pairs", {"features": ["age"]}, "at least two"),
        ("zen", {"path": ["age"]}, "at least two"),
        ("importance", {"kind": "permute"}, "Did you mean 'permutation'"),
        ("importance", {"n_repeats": 0}, "n_repeats"),
        ("importance", {"loss": "auc"}, "needs y"),
        ("importance", {"groups": [["age", "rate"], ["rate"]]}, "'rate' is in two groups"),
        ("importance", {"groups": {"zone": ["age", "rate"]}}, "Rename"),
        ("importance", {"out_of_bag": True}, "bagged"),
        ("vivi", {"features": ["nothing"]}, "not a column of X"),
    ],
)
def test_in_a_request(method, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(Explainer(model, X), method)(**options)


def test_an_unknown_class_is_never_read_as_a_position():
    with pytest.raises(ValueError, match=r"1 is not a class.*'no', 'yes'"):
        Explainer(TREE, X).partial_dependence(target=1)


def test_a_column_that_the_model_does_not_take():
    with pytest.raises(ValueError, match="does not take 'zone'"):
        Explainer(TREE, X).partial_dependence("zone")


def test_predictions_that_turn_nan_off_the_data():
    ex = Explainer(lambda X: X.rate.where(X.rate <= 1), X)
    with pytest.raises(ValueError, match="NaN"):
        ex.partial_dependence("rate", grid=[2.0])
