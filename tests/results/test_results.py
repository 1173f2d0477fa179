"""What every result promises."""

import pickle
from dataclasses import FrozenInstanceError
from functools import cache

import numpy as np
import pandas as pd
import pytest

from interplay import Explainer
from tests.zoo import CASES

CALLS = {
    "importance": lambda ex, **options: ex.importance(**options),
    "interactions": lambda ex, **options: ex.interactions(**options),
    "vivi": lambda ex, **options: ex.vivi(reorder=False, **options),
    "dependence": lambda ex, **options: ex.partial_dependence(by="zone", **options),
    "ice": lambda ex, **options: ex.ice(n_curves=4, **options),
    "ale": lambda ex, **options: ex.ale(**options),
    "surfaces": lambda ex, **options: ex.surfaces(grid_resolution=3, **options),
    "pairs": lambda ex, **options: ex.pairs(grid_resolution=3, **options),
    "overall": lambda ex, **options: ex.overall_interactions(**options),
    "shapley": lambda ex, **options: ex.shapley(rows=[0, 1, 2], **options),
    "calibration": lambda ex, **options: ex.calibration(**options),
    "distill": lambda ex, **options: ex.distill(**options),
    "tree": lambda ex, **options: ex.tree(**options),
    "zen": lambda ex, **options: ex.zen("all", grid_resolution=3, **options),
}
pytestmark = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@cache
def explainer():
    case = CASES["sklearn-forest-multiclass"]()
    return Explainer(case.model, np.asarray(case.X), case.y, feature_names=["a", "b", "zone", "c", "d"])


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | tuple) or hasattr(value, "__dataclass_fields__"):
        for part in value if isinstance(value, tuple) else getattr(value, "__dict__", value).values():
            yield from arrays_in(part)


def test_frozen_also_after_pickling_and_free_of_the_model(call):
    result = call(explainer())
    stored = pickle.dumps(result)
    assert b"sklearn" not in stored
    copy = pickle.loads(stored)
    pd.testing.assert_frame_equal(copy.to_frame(), result.to_frame())
    for one in (result, copy):
        assert {array.flags.writeable for array in arrays_in(one)} == {False}
        with pytest.raises(FrozenInstanceError):
            setattr(one, next(iter(vars(one))), None)
    assert "tree engine" in repr(result)


def test_selecting_a_target_equals_asking_for_it(call):
    result = call(explainer())
    assert result.info.targets == (1, 2, 3)
    chosen = result.sel(target=1).to_frame()
    pd.testing.assert_frame_equal(chosen, call(explainer(), target=1).to_frame())
    whole = result.to_frame()
    part = whole[whole.target == 1].drop(columns="target")
    keys = list(part.columns)
    pd.testing.assert_frame_equal(*(frame.sort_values(keys, ignore_index=True) for frame in (part, chosen)))
    with pytest.raises(ValueError, match="1, 2, 3"):
        result.sel(target=0)


def test_stacked_results_give_each_other_back(call):
    results = {f"class {label}": call(explainer(), target=label) for label in (1, 3)}
    stacked = type(results["class 1"]).stack(results)
    assert stacked.info.targets == tuple(results)
    assert stacked.info.labels == tuple(f"{name}: {one.info.labels[0]}" for name, one in results.items())
    for target, result in zip(stacked.info.targets, results.values(), strict=True):
        pd.testing.assert_frame_equal(stacked.sel(target).to_frame(), result.to_frame())
