import numpy as np
import pandas as pd
import pytest

from interplay import Explainer


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=400), "zone": rng.choice(list("xyz"), 400)})
    X.loc[:39, "a"] = np.nan
    return X.assign(y=model(X) + 3 * X.a.isna() + rng.normal(size=400))


def model(X):
    return X.a.fillna(0) + (X.zone == "x")


def test_slots_hold_the_means_of_their_rows(table):
    result = Explainer(model, table, "y").calibration(n_bins=4)
    table = table.assign(predicted=model(table), gap=table.y - model(table))
    for name, cells in (("zone", table.zone), ("a", pd.qcut(table.a, 4, labels=False).fillna(4))):
        groups = table.groupby(cells)
        np.testing.assert_allclose(result[name].observed[:, 0], groups.y.mean())
        np.testing.assert_allclose(result[name].predicted[:, 0], groups.predicted.mean())
        np.testing.assert_allclose(result[name].std_error[:, 0], groups.gap.sem())


def test_a_fault_among_missing_values_shows_in_their_slot(table):
    result = Explainer(model, table, "y").calibration("a")
    [row] = result.to_frame().query("abs(observed - predicted) > 4 * std_error").itertuples()
    assert row.missing and row.share == pytest.approx(0.1)
    assert "missing" in repr(result)


def test_weights_act_as_repeated_rows(table):
    weights = np.arange(len(table)) % 3
    weighted = Explainer(model, table, "y", sample_weight=weights).calibration()
    repeated = Explainer(model, table.loc[table.index.repeat(weights)], "y").calibration()
    errors = ["std_error", "lower", "upper"]  # which take weights as sampling weights
    pd.testing.assert_frame_equal(*(one.to_frame().drop(columns=errors) for one in (weighted, repeated)))


def test_it_needs_y(table):
    with pytest.raises(ValueError, match="Pass y"):
        Explainer(model, table).calibration()
