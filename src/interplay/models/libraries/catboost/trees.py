"""Read CatBoost's trees from its JSON export, in which a level is known by a hash of its text."""

import json
from collections.abc import Collection
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.models.ensemble import (
    Encoder,
    Ensemble,
    Numbers,
    UnreadableModel,
    build_ensemble,
    places_within,
    require_trees,
    splits_by_depth,
    starts,
)


def _export(estimator: Any, pool: Any = None) -> dict[str, Any]:
    """The model as JSON, which CatBoost writes only to a file."""
    with TemporaryDirectory() as directory:
        path = Path(directory) / "model.json"
        estimator.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


def level_texts(column: Column) -> list[str]:
    """The text that CatBoost hashes for each of a column's `levels`."""
    if column.missing.any():
        raise ValueError(
            f"Column {column.name!r} has missing values, which CatBoost does not allow in a category. "
            "Fill them as for fitting, with a level such as 'missing'."
        )
    return [_text(level) for level in column.levels.tolist()]


def _text(level: Any) -> str:
    if isinstance(level, bytes):
        return level.decode()
    is_whole = isinstance(level, bool) or (isinstance(level, float) and level.is_integer())
    return str(int(level) if is_whole else level)


class _Hashes:
    """Looks up hashes, which CatBoost reveals only by exporting a model together with a pool of rows."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._known: dict[str, int] = {}

    def __call__(self, texts: Collection[str]) -> list[int]:
        new = sorted(set(texts) - self._known.keys())
        if new:
            table = _export(self._estimator, self._pool(new))["features_info"]["cat_features_hash"]
            self._known.update((entry["value"], entry["hash"]) for entry in table)
        return [self._known[text] for text in texts]

    def _pool(self, texts: list[str]) -> Any:
        from catboost import Pool

        names, categorical = self._estimator.feature_names_, self._estimator.get_cat_feature_indices()
        rows = np.zeros((len(texts), len(names)), dtype=object)
        rows[:, categorical] = np.array(texts, dtype=object)[:, None]
        return Pool(rows, cat_features=categorical, feature_names=names, thread_count=1)


class _OneHotCodes:
    """A level's place among the hashes that the trees test, or one past the last for any other."""

    def __init__(self, hashes: _Hashes, tested: list[int]) -> None:
        self._hashes = hashes
        self._codes = {value: code for code, value in enumerate(tested)}

    def code(self, hashed: int) -> int:
        return self._codes.get((hashed + 2**31) % 2**32 - 2**31, len(self._codes))  # splits hold it signed

    def __call__(self, column: Column) -> np.ndarray:
        codes = [self.code(hashed) for hashed in self._hashes(level_texts(column))]
        return np.array(codes, dtype=np.float64)[column.codes]


class _TreeShapes(NamedTuple):
    """Trees in breadth-first order, in which the children of a tree's split s are 2s + 1 and 2s + 2."""

    sizes: np.ndarray
    splits: list[dict[str, Any]]
    split_of_node: np.ndarray  # place in `splits`; -1 at a leaf
    leaf_values: np.ndarray  # in the order of the nodes
    leaf_weights: np.ndarray


def read_catboost(estimator: Any, table: Table) -> Ensemble:
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise UnreadableModel("it has text or embedding features")
    saved = _export(estimator)
    features = saved["features_info"]
    if features.get("ctrs"):
        raise UnreadableModel(
            "it splits on target statistics of categories (CTRs), which can mix several columns; "
            "a one_hot_max_size of at least the number of levels avoids them"
        )
    trees = saved.get("oblivious_trees") or saved.get("trees") or []
    require_trees(len(trees))
    shapes = _oblivious(trees) if "oblivious_trees" in saved else _nested(trees)

    encoders: list[Encoder] = [Numbers(np.float32)] * table.width
    hashes, one_hot = _Hashes(estimator), {}
    for described in features.get("categorical_features", ()):
        place = described["flat_feature_index"]
        encoders[place] = codes = _OneHotCodes(hashes, described.get("values", []))
        one_hot[described["feature_index"]] = place, codes
    hashes([text for place, _ in one_hot.values() for text in level_texts(table[place])])  # in one export

    floats = {described["feature_index"]: described for described in features.get("float_features", ())}
    tests = [_test(split, floats, one_hot) for split in shapes.splits]
    feature, threshold, missing_left, code = np.array([*tests, (0, 0, 0, -1)])[shapes.split_of_node].T

    scale, bias = saved["scale_and_bias"]
    is_leaf, sizes = shapes.split_of_node < 0, shapes.sizes
    left = np.full(len(is_leaf), -1)
    left[~is_leaf] = np.repeat(starts(sizes), sizes // 2) + 2 * places_within(sizes // 2) + 1
    right = left + ~is_leaf
    leaf_values = shapes.leaf_values.reshape(is_leaf.sum(), -1)
    value = np.zeros((len(is_leaf), leaf_values.shape[1]))
    value[is_leaf] = scale * leaf_values
    return build_ensemble(
        sizes=sizes,
        left=left,
        right=right,
        feature=feature,
        threshold=threshold.astype(np.float32),
        missing_left=missing_left,
        is_categorical=code >= 0,
        listed=(np.flatnonzero(code >= 0), code[code >= 0]),
        listed_go_left=False,
        value=value,
        intercept=np.zeros(value.shape[1]) + (bias or 0),
        encoders=encoders,
        cover=_covers(shapes, left, right),
        gain=np.full(len(is_leaf), np.nan),
    )


def _test(
    split: dict[str, Any], floats: dict[int, Any], one_hot: dict[int, tuple[int, _OneHotCodes]]
) -> tuple[int, float, bool, int]:
    """A split's column, threshold, side for NaN, and the code that it sends right (-1 for a number)."""
    if split["split_type"] == "FloatFeature":
        described = floats[split["float_feature_index"]]
        return (
            described["flat_feature_index"],
            split["border"],
            described["nan_value_treatment"] != "AsTrue",
            -1,
        )
    if split["split_type"] == "OneHotFeature":
        place, codes = one_hot[split["cat_feature_index"]]
        return place, 0.0, True, codes.code(split["value"])
    raise UnreadableModel(f"it has splits of type {split['split_type']}")


def _oblivious(trees: list[dict[str, Any]]) -> _TreeShapes:
    """The shapes of full trees. With the last split at the root, leaves keep CatBoost's order."""
    levels = [(tree["splits"] or [])[::-1] for tree in trees]
    depths = np.array([len(splits) for splits in levels])
    sizes = 2 ** (depths + 1) - 1
    level = np.frexp(places_within(sizes) + 1)[1] - 1
    is_leaf = level == np.repeat(depths, sizes)
    return _TreeShapes(
        sizes=sizes,
        splits=list(chain.from_iterable(levels)),
        split_of_node=np.where(is_leaf, -1, np.repeat(starts(depths), sizes) + level),
        leaf_values=np.concatenate([tree["leaf_values"] for tree in trees]),
        leaf_weights=np.concatenate([tree["leaf_weights"] for tree in trees]),
    )


def _nested(trees: list[dict[str, Any]]) -> _TreeShapes:
    """The shapes of trees that are saved as nested nodes."""
    nodes, counts = [], []
    for tree in trees:
        queue = [tree]
        for node in queue:
            if "split" in node:
                queue += node["left"], node["right"]
        nodes += queue
        counts.append(len(queue))
    is_split = np.array(["split" in node for node in nodes])
    leaves = [node for node in nodes if "split" not in node]
    return _TreeShapes(
        sizes=np.array(counts),
        splits=[node["split"] for node in nodes if "split" in node],
        split_of_node=np.where(is_split, is_split.cumsum() - 1, -1),
        leaf_values=np.array([leaf["value"] for leaf in leaves]),
        leaf_weights=np.array([leaf["weight"] for leaf in leaves]),
    )


def _covers(shapes: _TreeShapes, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Add up the leaves' weights, which are all that CatBoost keeps, from the deepest splits to the roots."""
    cover = np.zeros(len(left))
    cover[left < 0] = shapes.leaf_weights
    for splits in reversed(splits_by_depth(starts(shapes.sizes), left, right)):
        cover[splits] = cover[left[splits]] + cover[right[splits]]
    return cover
