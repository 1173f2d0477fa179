"""Interactions confirmed on held-out rows. The full simulations are in benchmarks/guarantees."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)

from interplay import Explainer, compare, refits
from interplay.notes import Topic

QUICK = {"max_iter": 30, "max_leaf_nodes": 12, "learning_rate": 0.2}
# How y follows a score, the model for it, and the scale on which the score adds up.
RESPONSES = {
    "numeric": (
        lambda score, rng: rng.normal(score),
        HistGradientBoostingRegressor(**QUICK),
        "the units of y",
    ),
    "binary": (
        lambda score, rng: rng.binomial(1, expit(score)),
        HistGradientBoostingClassifier(**QUICK),
        "log-odds",
    ),
    "multiclass": (
        lambda score, rng: np.argmax(
            np.outer(score, [1, 0, -0.5]) + rng.gumbel(size=(len(score), 3)), axis=1
        ),
        HistGradientBoostingClassifier(**QUICK),
        "log-odds",
    ),
    "count": (
        lambda score, rng: rng.poisson(np.exp(score / 2)),
        HistGradientBoostingRegressor(loss="poisson", **QUICK),
        "logs",
    ),
}


def draw(rng, n_rows, joint=1.0):
    """a and c interact, and d is correlated with c."""
    X = pd.DataFrame(rng.uniform(-2, 2, (n_rows, 4)), columns=[*"abcd"])
    X["d"] = (X.c + X.d) / 2
    return X, np.asarray(X.a + np.sin(2 * X.b) + X.c.abs() - 1 + joint * X.a * (X.c > 0))


@cache
def example():
    rng = np.random.default_rng(0)
    X, score = draw(rng, 1200)
    y = rng.normal(score + X.b * X.c)
    ex = Explainer(HistGradientBoostingRegressor(**QUICK).fit(X[:600], y[:600]), X[600:], y[600:])
    return ex, ex.select_interactions()


@pytest.mark.parametrize("joint", [0.0, 1.5], ids=["additive", "one pair"])
@pytest.mark.parametrize("kind", RESPONSES)
def test_the_planted_pair_is_confirmed_and_a_link_makes_none(kind, joint):
    rng, (respond, model, scale) = np.random.default_rng(0), RESPONSES[kind]
    X, score = draw(rng, 3000, joint)
    y = respond(score, rng)
    found = Explainer(model.fit(X[:1500], y[:1500]), X[:1500]).select_interactions(X[1500:], y[1500:])
    assert found.selected == ([("a", "c")] if joint else [])
    assert found.scale == scale


def test_pure_noise_seldom_confirms_a_pair():
    rng = np.random.default_rng(0)
    X = draw(rng, 600)[0]
    ex = Explainer(HistGradientBoostingRegressor(**QUICK).fit(X, rng.normal(size=600)), X)
    assert (ex.interactions().to_frame()["h"] > 0).all()
    runs = [ex.select_interactions(draw(rng, 200)[0], rng.normal(size=200)) for _ in range(30)]
    assert np.mean([bool(found.selected) for found in runs]) <= 0.1


def test_a_pair_in_the_offset_or_in_rows_of_little_weight_is_not_confirmed():
    rng = np.random.default_rng(0)
    X, score = draw(rng, 2000)
    is_plain = rng.random(2000) < 0.5
    extra = np.where(is_plain, 0, 2 * X.b * X.d)
    y = rng.normal(score + extra)
    model = HistGradientBoostingRegressor(**QUICK).fit(X[:1000], y[:1000])

    def selected(**options):
        return set(Explainer(model, X[1000:], y[1000:], **options).select_interactions().selected)

    assert selected() == {("a", "c"), ("b", "d")}
    assert selected(offset=extra[1000:]) == {("a", "c")}
    assert selected(sample_weight=is_plain[1000:] + 1e-3) == {("a", "c")}


def test_several_outputs_and_a_choice_of_features():
    rng = np.random.default_rng(0)
    X, score = draw(rng, 1200, 2)
    y = rng.normal(np.column_stack([score, 2 * X.a * X.b]))
    model = RandomForestRegressor(10, min_samples_leaf=5, random_state=0).fit(X[:600], y[:600])
    ex = Explainer(model, X[600:], y[600:])
    assert set(ex.select_interactions().selected) == {("a", "b"), ("a", "c")}
    assert ex.select_interactions(target="y1").selected == [("a", "b")]
    assert ex.select_interactions(features=["a", "c"]).pairs == (("a", "c"),)


def test_a_function_is_tested_without_its_own_direction():
    rng = np.random.default_rng(0)
    X, score = draw(rng, 500)
    ex = Explainer(lambda X: X.a * (X.c > 0) + X.b * X.d, X, rng.normal(score))
    assert ex.select_interactions().selected == [("a", "c")]


def test_refits_are_tested_on_every_row_and_give_no_direction():
    rng = np.random.default_rng(0)
    X, score = draw(rng, 500)
    folds = refits(HistGradientBoostingRegressor(**QUICK), X, rng.normal(score), cv=2)
    found = folds.select_interactions()
    assert found.selected == [("a", "c")]
    assert Topic.TRAINING_ROWS_UNKNOWN in [note.topic for note in found.info.facts]
    assert set(folds.select().selected) == {"a", "b", "c"}


def test_the_table_holds_each_pair_with_its_h():
    ex, found = example()
    table = found.to_frame().set_index(["feature_1", "feature_2"])
    assert list(table.index[table.selected]) == found.selected == [("b", "c"), ("a", "c")]
    assert table.h["a", "c"] == pytest.approx(ex.interactions()["a", "c"])
    assert "2 of 6 pairs confirmed" in repr(found)
    assert compare({"one": ex, "two": ex}).select_interactions()["two"].selected == found.selected


def test_displays_mark_or_keep_the_confirmed_pairs():
    ex, found = example()
    expected, vivi = set(map(frozenset, found.selected)), ex.vivi()

    def pairs_where(matrix, flags):
        return {frozenset(matrix.features[j] for j in cell) for cell in np.argwhere(np.tril(flags, -1))}

    def steps(paths):
        return {frozenset(path[place : place + 2]) for path in paths for place in range(len(path) - 1)}

    marked, kept = vivi.with_confirmed(found), vivi.with_confirmed(found, only=True)
    np.testing.assert_array_equal(marked.values, vivi.values)
    np.testing.assert_array_equal(kept.importance, vivi.importance)
    moved = marked.select([*"dcab"])
    assert pairs_where(moved, moved.confirmed) == pairs_where(kept, kept.values) == expected
    assert steps(kept.zen_path(connect=False)) == steps(ex.zen(found, grid_resolution=4).paths) == expected
    with pytest.raises(TypeError, match="select_interactions"):
        vivi.with_confirmed(found.selected)


def test_what_cannot_be_tested_is_refused():
    ex, _ = example()
    X, y = draw(np.random.default_rng(1), 200)
    with pytest.raises(ValueError, match="at least 100"):
        ex.select_interactions(X[:99], y[:99])
    with pytest.raises(ValueError, match="two features"):
        ex.select_interactions(features="a")
    with pytest.raises(ValueError, match="quantile"):
        Explainer(lambda X: X.a * X.b, X, y, quantiles=[0.9]).select_interactions()
    with pytest.raises(ValueError, match="task is 'survival'"):
        Explainer(lambda X: X.a * X.b, X, np.exp(y), task="survival").select_interactions()
    with pytest.raises(ValueError, match="No pair was confirmed"):
        ex.zen(ex.select_interactions(X, X.d))
