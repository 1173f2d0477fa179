import json
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pytest

from interplay.results.info import Info
from interplay.results.vivi import Vivi

CASES = json.loads((Path(__file__).parents[1] / "reference" / "zpath.json").read_text())["cases"]
METHODS = {"greedy.weighted": "greedy", "strictly.weighted": "strict"}
# At these cutoffs vivid's greedy walk ignores connect=False and shows a pair that failed the cutoff
# (C:D is 0.171, D:G is 0.099). We take the same walk and break it at that step.
WEAK_STEPS = {0.259: "CD", 0.163: "DG"}


def neighbours(paths):
    return {frozenset(pair) for path in paths for pair in pairwise(path)}


def pairs_above(vivi, cutoff):
    rows, columns = np.nonzero(np.tril(vivi.values > cutoff, -1))
    return {frozenset((vivi.features[i], vivi.features[j])) for i, j in zip(rows, columns, strict=True)}


@pytest.mark.parametrize(("case", "run"), [(case, run) for case in CASES for run in case["runs"]])
def test_paths_match_vivid(case, run):
    vivi = Vivi(case["matrix"], case["names"])
    paths = vivi.zen_path(run["cutoff"], method=METHODS[run["method"]], connect=run["connect"])
    if run["cutoff"] in WEAK_STEPS and run["method"] == "greedy.weighted" and not run["connect"]:
        assert [list(chain(*paths))] == run["paths"]
        assert neighbours(run["paths"]) - neighbours(paths) == {frozenset(WEAK_STEPS[run["cutoff"]])}
    else:
        assert paths == run["paths"]


@pytest.mark.parametrize("method", ["greedy", "strict"])
def test_unconnected_paths_show_the_strong_pairs_and_no_others(method):
    rng = np.random.default_rng(0)
    for trial in range(300):
        size = rng.integers(2, 11)
        values = rng.random((size, size)).round(1 if trial % 2 else 9)  # every other matrix has ties
        values[1, 0] = 1
        vivi, cutoff = Vivi(values), rng.uniform(0, 0.9)
        paths = vivi.zen_path(cutoff, method=method, connect=False)
        assert neighbours(paths) == pairs_above(vivi, cutoff)
        assert min(map(len, paths)) >= 2
        assert vivi.zen_path(cutoff, method=method) == [list(chain(*paths))]


def test_default_cutoff_keeps_the_strongest_pairs_when_they_tie():
    assert Vivi([[1, 0.3], [0.3, 1]], ["a", "b"]).zen_path() == [["b", "a"]]
    assert len(neighbours(Vivi(np.ones((3, 3))).zen_path())) == 3


def test_unknown_pairs_are_never_strong():
    values = [[1, np.nan, 0.5], [np.nan, 1, 0.2], [0.5, 0.2, 1]]
    assert Vivi(values, list("abc")).zen_path(-1) == [["a", "c", "b"]]


def test_a_pair_is_strong_if_it_is_for_any_target():
    values = np.zeros((3, 3, 2))
    values[1, 0, 0], values[2, 1, 1] = 0.9, 0.6
    vivi = Vivi(values, list("abc"), info=Info(targets=("u", "v"), labels=("u", "v")))
    assert vivi.zen_path(0.5) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones((3, 3)), {"cutoff": 1}, "the strongest is 1. Pass a cutoff below"),
        (np.eye(3), {}, "the strongest is 0"),
        ([[1]], {}, "needs a pair"),
        (np.ones((3, 3)), {"method": "greedy.weighted"}, "'greedy', 'strict'"),
    ],
)
def test_errors_name_the_cure(values, options, message):
    with pytest.raises(ValueError, match=message):
        Vivi(values).zen_path(**options)
