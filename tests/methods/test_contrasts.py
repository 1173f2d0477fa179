import numpy as np
import pandas as pd
import pytest

from benchmarks.guarantees import contrasts as simulated
from interplay import Explainer, compare


def table(n=300, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"a": rng.uniform(size=n), "b": rng.normal(size=n), "zone": rng.choice(list("xyz"), n)}
    )


def test_the_segment_with_another_slope_comes_first():
    X = table()
    ex = Explainer(lambda X: X.a * (1 + 2 * (X.zone == "y")) + X.b + 9 * (X.zone == "x"), X)
    result = ex.contrasts(by="zone")
    first = result.rows[0]
    assert (first.feature, first.group) == ("a", "y")
    assert first.size == pytest.approx(2 * X.a.std(), rel=0.02)
    assert all(row.lower == 0 for row in result.rows if row.feature == "b")
    assert result.to_frame()["feature"].tolist() == ["a"] * 3 + ["b"] * 3


@pytest.mark.parametrize("shift", [0.0, 0.5])
def test_intervals_cover_the_true_difference(shift):
    covered = []
    for seed in range(60):
        X = table(200, seed).assign(a=np.tile([-1, 1], 100), side=np.repeat([0, 1], 100))
        X["b"] += shift * X.side
        [row] = Explainer(lambda X: X.a * X.b, X, rng=seed).contrasts("a", by="side").rows
        covered.append(row.lower <= shift <= row.upper)
    assert np.mean(covered) >= 0.88


def test_a_tiny_segment_gets_no_interval():
    X = table()
    X.loc[:2, "zone"] = "tiny"
    [row] = (r for r in Explainer(lambda X: X.a * X.b, X).contrasts("a", by="zone").rows if r.group == "tiny")
    assert row.lower == 0 and np.isnan(row.upper)


def test_sizes_take_weights_as_repeated_rows():
    X, weights = table(), np.arange(300) % 3
    weighted = Explainer(lambda X: X.a * X.b, X, sample_weight=weights).contrasts(by="zone")
    repeated = Explainer(lambda X: X.a * X.b, X.loc[X.index.repeat(weights)]).contrasts(by="zone")
    sizes = [{(row.feature, row.group): row.size for row in one.rows} for one in (weighted, repeated)]
    assert sizes[0] == pytest.approx(sizes[1])


def test_models_differ_only_where_their_shapes_do():
    X = table()
    result = compare(
        {
            "old": Explainer(lambda X: X.a * X.b, X[["a", "b"]]),
            "new": Explainer(lambda X: X.a * X.b + 5 + 2 * (X.zone == "x"), X),
        }
    ).contrasts()
    first, *others = result.rows
    assert (first.feature, first.group, first.reference, first.at) == ("zone", "new", "old", "x")
    assert first.size == pytest.approx(2 * (X.zone == "x").std(ddof=0))
    assert 0.9 * first.size < first.lower < 2 * np.sqrt(2 / 9) < first.upper  # a third of all rows are x
    assert all(row.lower == 0 and row.upper < 1e-9 for row in others)


def test_one_segment_is_an_error():
    with pytest.raises(ValueError, match="fewer than two segments"):
        Explainer(lambda X: X.a, table()).contrasts(by=[1] * 300)


@pytest.mark.parametrize(
    ("name", "n_runs"),
    [
        ("8 random segments of 800 rows", 20),
        ("A segment of 3%; 2% of rows react", 20),
        ("Weights, 8,000 rows", 20),
        ("Logistic regression of 3 classes", 2),
        ("Poisson regression", 2),
        ("Two seeds of a booster, mostly noise", 4),
    ],
)
def test_false_alarms_are_rare(name, n_runs):
    assert simulated.alarms(simulated.NO_DIFFERENCE[name], n_runs) <= 0.1


@pytest.mark.parametrize(
    "name", ["Slope 0.5 higher, weights, 3,000 rows", "A booster with a slope 0.7 higher"]
)
def test_real_differences_are_found(name):
    setting, feature = simulated.DIFFERENCE[name]
    assert simulated.alarms(setting, 4, feature) == 1


def test_intervals_cover_with_weights_and_rare_events():
    assert simulated.coverage(*simulated.COVERAGE["Probabilities near 1%, weights"], 40) >= 0.9


def test_a_certain_difference_too_small_to_matter_is_given_but_does_not_differ():
    X = table()
    row = Explainer(lambda X: X.b + X.a * (1 + 0.01 * (X.zone == "y")), X).contrasts(by=X.zone == "y").rows[0]
    assert row.size == pytest.approx(0.01 * X.a.std(), rel=0.02) and not row.differs
