import json
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from interplay.results.info import Info
from interplay.results.vivi import Vivi

CASES = json.loads((Path(__file__).parents[1] / "reference" / "reorder.json").read_text())["cases"]
VALUES = np.array([[1, 0.0, 0.1], [0.0, 2, 0.8], [0.1, 0.8, 5]])
NAMES = ("a", "b", "c")
TWO_TARGETS = Info(targets=("u", "v"), labels=("predicted u", "predicted v"))


@pytest.fixture
def vivi():
    return Vivi(
        VALUES,
        NAMES,
        std_error=VALUES / 10,
        association=VALUES / 5,
        uncertain=VALUES == 0.1,
        importance_label="rise in RMSE",
        caption="Importance on 350 rows. H exact on 350 rows.",
        importance_caption="Importance on 350 rows.",
    )


@pytest.fixture
def two_targets():
    return Vivi(np.dstack([VALUES, 10 * VALUES]), NAMES, info=TWO_TARGETS, association=VALUES / 5)


@pytest.mark.parametrize("case", CASES)
def test_order_matches_vivid(case):
    original = Vivi(case["matrix"], case["names"])
    ordered = original.reorder()
    places = [case["names"].index(name) for name in case["order"]]
    assert list(ordered.features) == case["order"]
    assert_array_equal(ordered.values, original.values[np.ix_(places, places)])


def test_every_array_follows_the_order(vivi):
    ordered = vivi.reorder()
    assert ordered.features == ("c", "b", "a")
    assert_array_equal(ordered.std_error, ordered.values / 10)
    assert_array_equal(ordered.association, ordered.values / 5)
    assert_array_equal(ordered.uncertain, ordered.values == 0.1)


def test_without_interactions_the_most_important_feature_can_lead():
    assert Vivi(np.diag([1, 3, 9.0]), NAMES).reorder().features == ("c", "b", "a")
    assert Vivi([[np.nan]], ["only"]).reorder().features == ("only",)


def test_the_shared_order_ignores_the_units_of_each_target():
    values = np.random.default_rng(0).random((8, 8, 2))
    orders = [Vivi(values * units, info=TWO_TARGETS).reorder().features for units in ([1, 1], [1, 1e6])]
    assert orders[0] == orders[1]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(VALUES, columns=NAMES),
        pd.DataFrame(VALUES, columns=NAMES, index=NAMES).iloc[::-1],
        pd.DataFrame(VALUES, columns=NAMES).convert_dtypes(),
        pl.DataFrame(VALUES, schema=NAMES),
    ],
)
def test_a_frame_brings_its_names(frame):
    vivi = Vivi(frame)
    assert vivi.features == NAMES
    assert_array_equal(vivi.values, VALUES)


def test_it_is_a_frozen_copy_that_pickles():
    values = VALUES.copy()
    vivi = pickle.loads(pickle.dumps(Vivi(values)))
    original = Vivi(values)
    values[0, 0] = 99
    assert original.values[0, 0] == vivi.values[0, 0] == 1
    assert not original.values.flags.writeable
    assert not vivi.values.flags.writeable


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones((2, 3)), {}, r"square.*not \(2, 3\)"),
        ([], {}, "square"),
        (3, {}, "square"),
        (np.ones((2, 2, 2)), {}, "info.targets"),
        (VALUES, {"info": TWO_TARGETS}, r"\(p, p, 2\)"),
        ([[1, 2], [3]], {}, "equal length"),
        ([["a"]], {}, "only numbers"),
        ([[np.inf]], {}, "infinite"),
        (VALUES, {"features": ["a"]}, "1 names but values has 3"),
        (VALUES, {"features": list("aab")}, "repeats 'a'"),
        (VALUES, {"std_error": [1]}, "std_error has shape"),
        (VALUES, {"association": -VALUES}, "absolute values"),
        (pd.DataFrame(VALUES, columns=NAMES, index=list("xyz")), {}, "different features"),
    ],
)
def test_bad_matrices_are_explained(values, options, message):
    with pytest.raises(ValueError, match=message):
        Vivi(values, **options)


@pytest.mark.parametrize(
    "importance",
    [
        [9, 8, 7],
        pd.Series([9, 8, 7]),
        pl.Series([9, 8, 7]),
        {"c": 7, "a": 9, "b": 8, "extra": 0},
        pd.Series({"c": 7, "a": 9, "b": 8}),
        SimpleNamespace(features=("c", "b", "a"), values=np.array([7, 8, 9])),
    ],
)
def test_replacing_the_diagonal_drops_all_that_described_the_old_one(vivi, importance):
    updated = vivi.with_importance(importance, reorder=False)
    assert_array_equal(updated.values, VALUES + np.diag([8, 6, 2]))
    assert np.isnan(updated.std_error.diagonal()).all()
    assert updated.std_error[1, 2] == vivi.std_error[1, 2]
    assert (updated.importance_label, updated.caption) == ("importance", "H exact on 350 rows.")


def test_a_result_brings_its_errors_and_label():
    result = SimpleNamespace(features=NAMES, values=[1, 9, 2], std_error=[0.1, 0.9, 0.2], label="gain")
    updated = Vivi(VALUES, NAMES).with_importance(result)
    assert (updated.features, updated.importance_label) == (("b", "c", "a"), "gain")
    assert_array_equal(updated.std_error.diagonal(), [0.9, 0.2, 0.1])


def test_features_left_out_keep_their_importance_and_are_named(vivi):
    updated = vivi.with_importance({"a": 9}, label="gain", reorder=False)
    assert_array_equal(updated.importance, [9, 2, 5])
    assert "'b', 'c' was not replaced" in updated.caption


def test_importance_for_several_targets(two_targets):
    each = np.arange(6).reshape(3, 2)
    assert_array_equal(two_targets.with_importance(each, reorder=False).importance, each)
    assert_array_equal(two_targets.with_importance([1, 2, 3], reorder=False).importance.T, [[1, 2, 3]] * 2)


def test_importance_that_does_not_fit_is_explained(vivi):
    with pytest.raises(ValueError, match="none of which"):
        vivi.with_importance({"z": 1})
    with pytest.raises(ValueError, match=r"needs \(3,\)"):
        vivi.with_importance([1, 2])


def test_select_top_and_sel(vivi, two_targets):
    assert_array_equal(vivi.select(["c", "a"]).values, [[5, 0.1], [0.1, 1]])
    assert vivi.top(2).features == ("b", "c")
    assert vivi.top(10).features == NAMES
    assert_array_equal(two_targets.sel(target="v").values, 10 * VALUES)
    with pytest.raises(ValueError, match="Did you mean 'a'"):
        vivi.select("aa")


def test_the_long_table_goes_down_each_column():
    table = Vivi([[1, 2], [3, 4]], ["a", "b"]).to_frame()
    assert table["value"].tolist() == [1, 3, 2, 4]
    assert table["feature_1"].tolist() == list("abab")
    assert table["feature_2"].tolist() == list("aabb")
    assert table["measure"].tolist() == ["importance", "interaction", "interaction", "importance"]


def test_the_long_table_has_a_row_per_target(two_targets):
    table = two_targets.to_frame().set_index(["feature_1", "feature_2", "target"])
    assert len(table) == 18
    assert table.loc[("b", "c", "v"), ["value", "association"]].tolist() == [8, 0.16]


def test_repr_names_each_strongest_partner(vivi):
    lines = repr(vivi).splitlines()
    assert lines[3].split() == ["b", "2", "c", "0.8"]
    assert lines[-1] == vivi.caption


def test_importing_loads_no_heavy_library():
    heavy = "{'matplotlib', 'scipy', 'pandas', 'networkx'}"
    code = f"import sys, interplay.results.vivi; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_users_own_caption_is_never_cut():
    caption = "Importance is discussed in section 2. See also table 1."
    assert Vivi(VALUES, NAMES, caption=caption).with_importance([1, 2, 3]).caption == caption
