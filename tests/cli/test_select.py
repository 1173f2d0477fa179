import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.ensemble import ExtraTreesRegressor
from skops import io as skops

from interplay.cli import main


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1600, 3)), columns=[*"abc"])
    frame["y"] = rng.normal(frame.a + frame.b + frame.a * frame.b)
    frame.assign(shop=rng.choice(["east", "west"], 1600)).to_csv("sales.csv", index=False)
    return frame


def test_features_and_pairs_are_tested_on_the_held_out_rows(sales, table):
    assert list(table("select sales.csv --response y").query("selected").feature) == ["a", "b"]
    found = table("select sales.csv --response y --pairs --fdr 0.05 --segment shop").query("selected")
    assert sorted(map(tuple, found[["segment", "feature_1", "feature_2"]].to_numpy())) == [
        ("east", "a", "b"),
        ("west", "a", "b"),
    ]


def test_a_saved_model_is_not_tested_on_its_training_rows_or_without_a_response(sales):
    skops.dump(ExtraTreesRegressor(3).fit(sales[[*"abc"]], sales.y), "trees.skops")
    for more, message in [(["--response", "y"], "training rows"), ([], "--response")]:
        done = CliRunner().invoke(main, ["select", "sales.csv", "--model", "trees.skops", *more])
        assert done.exit_code != 0
        assert message in done.stderr
