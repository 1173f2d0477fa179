"""Scales, targets and their labels."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, TweedieRegressor
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from tests.models.walker import bind, fresh, predictions
from tests.zoo import CASES, LIGHTGBM, make_data

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")


def adapted(name):
    case = CASES[name]()
    return bind(case.model, case.X)[0]


@pytest.mark.parametrize(
    ("name", "scale", "units", "labels"),
    [
        ("sklearn-forest", "response", "prediction", ("predicted price",)),
        ("sklearn-forest-outputs", "response", "prediction", ("predicted y0", "predicted y1")),
        ("sklearn-forest-binary", "response", "probability", ("probability of yes",)),
        ("sklearn-boosting-binary", "link", "log-odds", ("log-odds of yes",)),
        ("lightgbm-multiclass", "link", "centred logit", tuple(f"centred logit of {k}" for k in "123")),
        ("lightgbm-native-binary", "link", "log-odds", ("log-odds of 1",)),
        ("xgboost", "response", "prediction", ("predicted price",)),
        ("xgboost-poisson", "link", "log of prediction", ("log of predicted price",)),
        ("xgboost-multilabel", "link", "log-odds", ("log-odds of y0", "log-odds of y1")),
        ("pipeline", "link", "log-odds", ("log-odds of yes",)),
        ("labels-only", "response", "indicator", ("indicator of yes",)),
    ],
)
def test_the_additive_scale_is_linear_in_the_raw_scores(name, scale, units, labels):
    output = adapted(name).output(None, None, default="additive", response_name="price")
    assert (output.scale, output.units, output.labels) == (scale, units, labels)
    assert output.linear is not None


@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize(
    ("name", "response_name", "quantities"),
    [
        ("xgboost-poisson", "price", ("price",)),
        ("xgboost-poisson", None, ("response",)),
        ("sklearn-forest", "predicted {price}", ("predicted {price}",)),
        ("sklearn-forest-outputs", None, ("y0", "y1")),
        ("sklearn-boosting-binary", "status", ("probability of yes",)),
    ],
)
def test_quantities_name_what_is_predicted_on_the_response_scale(name, response_name, quantities, scale):
    output = adapted(name).output(scale, None, default="response", response_name=response_name)
    assert output.quantities == quantities


@pytest.mark.parametrize(
    ("estimator", "task", "scale"),
    [
        (MLPClassifier((3,), max_iter=5, random_state=0), "multiclass", "link"),
        (GradientBoostingClassifier(n_estimators=2), "binary", "link"),
        (RandomForestClassifier(2), "binary", "response"),
        (LinearSVC(), "multiclass", "link"),
        (PoissonRegressor(), "positive", "link"),
        (TweedieRegressor(power=1.5), "positive", "link"),
        (TweedieRegressor(power=0), "positive", "response"),
        (LGBMRegressor(objective="gamma", n_estimators=2, **LIGHTGBM), "positive", "link"),
    ],
)
def test_a_pipeline_adds_up_where_its_last_step_does(estimator, task, scale):
    X, y = make_data(task, "pandas")
    model, _ = bind(make_pipeline(StandardScaler().set_output(transform="pandas"), estimator).fit(X, y), X)
    assert model.output(None, None, default="additive").scale == scale
    assert model.output(None, None, default="response").scale == "response"


def test_a_function_has_one_scale():
    model = adapted("function-numpy")
    with pytest.raises(ValueError, match="Tell the Explainer with link="):
        model.output("link", None, default="additive")
    output = model.output(None, None, default="additive")
    assert (output.scale, output.targets, output.labels) == ("response", ("prediction",), ("prediction",))
    assert not model.is_classifier


def test_a_returned_frame_names_the_outputs():
    X, _ = make_data(table="pandas")
    model, _ = bind(lambda X: X[["b", "a"]], X)
    assert model.targets == ("b", "a")
    np.testing.assert_array_equal(predictions(model.estimator, X, target="a"), X[["a"]])


@pytest.mark.parametrize("name", ["sklearn-forest-multiclass", "lightgbm-multiclass", "logistic-multiclass"])
def test_a_target_is_a_label_and_not_a_position(name):
    case = CASES[name]()
    assert [type(label) for label in adapted(name).targets] == [int] * 3
    np.testing.assert_allclose(predictions(case.model, case.X, target=1), case.response(case.X)[:, :1])
    np.testing.assert_allclose(predictions(case.model, case.X, "link", [3, 1]), case.link(case.X)[:, [2, 0]])
    with pytest.raises(ValueError, match=r"target: 0 is not a class.*1, 2, 3"):
        predictions(case.model, case.X, target=0)


@pytest.mark.parametrize("name", ["sklearn-forest-binary", "catboost-binary", "logistic"])
def test_the_first_of_two_classes_mirrors_the_second(name):
    case = CASES[name]()
    np.testing.assert_allclose(predictions(case.model, case.X, target="no"), 1 - case.response(case.X))
    np.testing.assert_allclose(predictions(case.model, case.X, "link", "no"), -case.link(case.X), atol=1e-12)


def test_bad_scales_and_targets_are_refused():
    model = adapted("logistic")
    with pytest.raises(ValueError, match="scale: 'margin'"):
        model.output("margin", None, default="response")
    with pytest.raises(ValueError, match="Did you mean 'yes'"):
        model.output(None, "yess", default="response")
    with pytest.raises(ValueError, match="target is empty"):
        model.output(None, [], default="response")


def test_extreme_scores_neither_overflow_nor_change():
    def on(name, scale, raw):
        raw = np.array(raw)
        raw.flags.writeable = False
        return adapted(name).output(scale, None, default="response")(raw).tolist()

    assert on("logistic", "response", [[-1e4], [1e4]]) == [[0], [1]]
    assert on("logistic-multiclass", "response", [[-1e4, 1e4, 0.0]]) == [[0, 1, 0]]
    limit = -np.log(np.finfo(float).eps)
    np.testing.assert_allclose(on("sklearn-forest-binary", "link", [[0.0], [1.0]]), [[-limit], [limit]])


def test_logistic_log_odds_stay_exact_where_probabilities_saturate():
    case = CASES["logistic"]()
    np.testing.assert_allclose(predictions(case.model, case.X * 100, "link"), case.link(case.X * 100))


@pytest.mark.parametrize("estimator", [SVC(), LinearSVC()])
def test_a_classifier_without_probabilities_gives_indicators(estimator):
    X, y = make_data("multiclass")
    estimator.fit(X, np.array(["-", "low", "mid", "high"])[y])
    np.testing.assert_array_equal(
        predictions(estimator, X), estimator.predict(X)[:, None] == estimator.classes_
    )


@pytest.mark.parametrize(
    "estimator",
    [RandomForestClassifier(3), MultiOutputClassifier(LogisticRegression()), MLPClassifier((3,), max_iter=5)],
)
def test_several_labels_give_one_probability_each(estimator):
    X, y = make_data("multilabel")
    expected = estimator.fit(X, y).predict_proba(X)
    if isinstance(expected, list):
        expected = np.column_stack([output[:, 1] for output in expected])
    model, table = bind(estimator, X)
    output = model.output(None, None, default="response")
    assert output.labels == ("probability of y0", "probability of y1")
    np.testing.assert_allclose(output(model.raw(fresh(table))), expected)


def test_several_multiclass_outputs_are_refused_with_the_cure():
    X, y = make_data("multiclass")
    with pytest.raises(ValueError, match="one output at a time"):
        bind(RandomForestClassifier(2).fit(X, pd.DataFrame({"u": y, "v": y})), X)
