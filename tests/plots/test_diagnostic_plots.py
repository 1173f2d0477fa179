import numpy as np
import pandas as pd
import pytest

from interplay import Explainer
from tests.plots.checks import assert_legible


@pytest.fixture(scope="module")
def ex():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=900), "zone": rng.choice(list("xyz"), 900, p=[0.6, 0.39, 0.01])})
    X["twin"] = (X.a + rng.normal(size=900) / 5).mask(X.index < 60)
    return Explainer(lambda X: 3 * (X.a > 0) + X.a * (X.zone == "x"), X, X.a + rng.normal(size=900))


def by_gid(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def test_flagged_places_are_marked(ex):
    result = ex.diagnose()
    ax = result.plot("a")
    low, high = by_gid(ax, "cliff")[0].get_xdata()
    assert low <= 0 < high
    assert by_gid(ax, "unlike")[0].get_width() > 0
    [unchecked] = by_gid(result.plot("zone"), "unknown")
    assert unchecked.get_bbox().containsx(2) and not unchecked.get_bbox().containsx(1)
    assert by_gid(result.plot("zone"), "thin_levels")[0].get_xdata().tolist() == [2]
    assert_legible(result.plot())


def test_calibration_draws_both_means_and_their_missing_slot(ex):
    result = ex.calibration()
    ax = result.plot("twin")
    means = np.column_stack([result["twin"].observed, result["twin"].predicted]).T
    np.testing.assert_allclose([line.get_ydata() for line in by_gid(ax, "mean")], means[:, :-1])
    np.testing.assert_allclose([dot.get_ydata() for dot in by_gid(ax, "mean-missing")], means[:, -1:])
    assert_legible(result.plot())


def test_contrasts_run_from_the_top(ex):
    result = ex.contrasts(by="zone")
    ax = result.plot()
    np.testing.assert_allclose(
        by_gid(ax, "sizes")[0].get_offsets()[::-1, 0], [row.size for row in result.rows]
    )
    assert_legible(ax)
