import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression

from interplay import Explainer

RNG = np.random.default_rng(0)


def correlated(rng, n_rows):
    """x0 and x1 matter. x2 to x5 are noisy copies of them, with correlation 0.9."""
    signal = rng.normal(size=(n_rows, 2))
    X = np.hstack([signal, *(0.9 * signal + 0.436 * rng.normal(size=(n_rows, 2)) for _ in range(2))])
    return X, 2 * signal.sum(axis=1) + rng.normal(size=n_rows)


def test_the_false_discovery_rate_holds_where_the_model_leans_on_correlated_noise():
    X, y = correlated(RNG, 500)
    ex = Explainer(RandomForestRegressor(30, max_features=2, random_state=0).fit(X, y), X)
    runs = [set(ex.select(*correlated(RNG, 400), fdr=0.1).selected) for _ in range(25)]
    assert np.mean([len(found - {"x0", "x1"}) / max(len(found), 1) for found in runs]) <= 0.1
    assert np.mean([{"x0", "x1"} <= found for found in runs]) > 0.9
    # Plain shuffles take the copies for real, or this test would prove nothing.
    plain = Explainer(ex._context.model.estimator, *correlated(RNG, 400)).importance()
    assert (plain.values > 3 * plain.std_error).all()


def test_a_classifier_with_groups_and_an_unused_feature():
    (X, y), (other, other_y) = correlated(RNG, 500), correlated(RNG, 500)
    model = LogisticRegression().fit(X, y > 0)
    model.coef_[0, 5] = 0
    found = Explainer(model, X).select(other, other_y > 0, loss="log_loss", groups={"first": [0, 2, 4]})
    assert found.selected == ["first", "x1"]
    assert found.to_frame().set_index("feature").p_value["x5"] == 1


def test_what_cannot_be_tested_is_refused():
    X, y = correlated(RNG, 100)
    ex = Explainer(RandomForestRegressor(5).fit(X, y), X)
    for arguments, options, message in [
        ((X, y), {}, "training rows"),
        ((X[:10], y[:10]), {}, "at least 30"),
        ((X[:50], y), {}, "100 values but X has 50"),
        ((X[:50], y[:50]), {"fdr": 10}, "between 0 and 1"),
        ((X[:50], y[:50]), {"loss": "r2"}, "a loss for each row"),
    ]:
        with pytest.raises(ValueError, match=message):
            ex.select(*arguments, **options)
