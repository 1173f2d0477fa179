from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from interplay import Explainer
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
X = RNG.random((200, 3))
SIGNAL = 3 * X[:, 0] + X[:, 1] + RNG.normal(0, 0.5, 200)
WEIGHTS = RNG.random(200) + 0.2
TARGETS = {
    "positive": np.exp(SIGNAL / 2),
    "binary": np.where(SIGNAL > 2, "yes", "no"),
    "multiclass": np.digitize(SIGNAL, [1.5, 2.5]) + 1,
}


def shuffles(ex, n_repeats):
    rng = ex._context.rng("permutation")
    return [ex._context.rows.draw(len(X), rng) for _ in range(n_repeats)]


def negated(score):
    return lambda *arguments, **options: -score(*arguments, **options)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("task", "loss", "reference"),
    [
        ("positive", "rmse", metrics.root_mean_squared_error),
        ("positive", "MSE", metrics.mean_squared_error),
        ("positive", "mae", metrics.mean_absolute_error),
        ("positive", "poisson", metrics.mean_poisson_deviance),
        ("positive", "gamma", metrics.mean_gamma_deviance),
        ("positive", "r2", negated(metrics.r2_score)),
        ("positive", metrics.r2_score, negated(metrics.r2_score)),
        ("positive", metrics.mean_squared_log_error, metrics.mean_squared_log_error),
        ("positive", metrics.get_scorer("neg_mean_absolute_error"), metrics.mean_absolute_error),
        ("binary", "rmse", lambda y, p, **w: metrics.root_mean_squared_error(y == "yes", p, **w)),
        ("binary", "log_loss", metrics.log_loss),
        ("binary", "brier", partial(metrics.brier_score_loss, pos_label="yes")),
        ("binary", "auc", negated(metrics.roc_auc_score)),
        ("binary", "roc_auc", negated(metrics.roc_auc_score)),
        ("binary", metrics.roc_auc_score, negated(metrics.roc_auc_score)),
        ("binary", "accuracy", lambda y, p, **w: -metrics.accuracy_score(y == "yes", p > 0.5, **w)),
        ("multiclass", "log_loss", metrics.log_loss),
        ("multiclass", metrics.log_loss, metrics.log_loss),
        ("multiclass", "brier", lambda y, p, **w: 3 * metrics.mean_squared_error(np.eye(3)[y - 1], p, **w)),
        ("multiclass", "accuracy", lambda y, p, **w: -metrics.accuracy_score(y, p.argmax(axis=1) + 1, **w)),
    ],
)
def test_each_loss_rises_as_scikit_learns_metric_does(task, loss, reference, weights):
    y = TARGETS[task]
    model = (PoissonRegressor(alpha=0) if task == "positive" else LogisticRegression()).fit(X, y)

    def measure(table):
        predictions = model.predict(table) if task == "positive" else model.predict_proba(table)
        return reference(y, predictions[:, 1] if task == "binary" else predictions, sample_weight=weights)

    ex = Explainer(model, X, y, sample_weight=weights)
    losses = np.array(
        [[measure(twins.shuffled(X, [name], d)) for d in shuffles(ex, 3)] for name in ex.features]
    )
    found = ex.importance(loss=loss, n_repeats=3)
    assert_close(found.values, losses.mean(axis=1) - measure(X))
    assert_close(found.std_error, losses.std(axis=1, ddof=1) / np.sqrt(3))
    assert found.top(1) == ["x0"]
    if loss == "mae":
        assert_close(
            ex.importance(loss=loss, n_repeats=3, ratio=True).values, losses.mean(axis=1) / measure(X)
        )


def test_multiclass_importance_has_a_column_for_each_class():
    y = TARGETS["multiclass"]
    ex = Explainer(LogisticRegression().fit(X, y), X, y)
    assert ex.importance().values.shape == (3, 3)
    assert_close(ex.importance().sel(target=1).values, ex.importance(target=1).values)
    assert ex.vivi(loss="log_loss").values.shape == (3, 3, 3)


def test_weights_act_as_repeated_rows_for_donors_too():
    b = np.repeat([0.0, 1.0], 2000)
    ex = Explainer(lambda X: 10 * X[:, 0], np.column_stack([b, b]), 10 * b, sample_weight=1 + 8 * b)
    found = ex.importance(loss="mse")
    assert found["x0"] == pytest.approx(18, abs=1)
    assert found["x1"] == 0


@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(30, oob_score=True, random_state=0),
        BaggingRegressor(n_estimators=30, max_features=2, random_state=0),
        RandomForestClassifier(30, random_state=0),
    ],
)
def test_training_rows_of_a_bagged_model_are_predicted_out_of_bag(model, engine):
    is_classifier = isinstance(model, RandomForestClassifier)
    y = SIGNAL > 2 if is_classifier else SIGNAL
    model.fit(X, y)
    unseen = np.array([~np.isin(np.arange(len(X)), drawn) for drawn in model.estimators_samples_])
    columns = getattr(model, "estimators_features_", [slice(None)] * 30)

    def error(table):
        votes = [
            tree.predict_proba(table)[:, 1] if is_classifier else tree.predict(table[:, used])
            for tree, used in zip(model.estimators_, columns, strict=True)
        ]
        predictions = np.average(votes, axis=0, weights=unseen)
        if is_classifier:
            return 1 - metrics.roc_auc_score(y, predictions.round(12))
        return metrics.root_mean_squared_error(y, predictions)

    ex = Explainer(model, X, y, engine=engine)
    expected = [
        np.mean([error(twins.shuffled(X, [n], d)) for d in shuffles(ex, 5)]) - error(X) for n in ex.features
    ]
    found = ex.importance()
    assert_close(found.values, expected)
    assert found.rows == "200 out-of-bag rows"
    assert "out-of-bag" in ex.vivi().caption
    assert ex.importance(out_of_bag=False)["x2"] > abs(found["x2"])
    assert "out-of-bag" not in Explainer(model, X + 0.01, y, engine=engine).importance().rows


def test_the_error_of_a_sample_of_rows_includes_the_sampling():
    big = np.random.default_rng(1).normal(size=(5000, 2))
    runs = [Explainer(lambda X: X[:, 0], big, rng=seed).importance(max_rows=100) for seed in range(40)]
    assert runs[0].info.n_rows == 100
    assert np.mean([run.values[0] for run in runs]) == pytest.approx(np.sqrt(2), abs=0.04)
    assert np.mean([run.std_error[0] for run in runs]) == pytest.approx(
        np.std([r.values[0] for r in runs]), rel=0.35
    )


@pytest.mark.parametrize("step", [1, -1])
def test_a_score_of_ranks_is_known_for_one_on_rows_sorted_by_class(step):
    rows = np.linspace(-1, 1, 100)[::step, None]
    ex = Explainer(LogisticRegression().fit(rows, rows[:, 0] > 0), rows, rows[:, 0] > 0)
    assert_close(ex.importance(loss=metrics.roc_auc_score).values, ex.importance(loss="auc").values)
    with pytest.raises(ValueError, match=r"receives probabilities.*loss='accuracy'"):
        ex.importance(loss=metrics.accuracy_score)


@pytest.mark.parametrize("loss", ["f1", "average_precision"])
def test_scorers_of_the_positive_class_take_any_labels(loss):
    words, numbers = TARGETS["binary"], 1 * (TARGETS["binary"] == "yes")
    found = [Explainer(LogisticRegression().fit(X, y), X, y).importance(loss=loss) for y in (words, numbers)]
    assert_close(found[0].values, found[1].values)
