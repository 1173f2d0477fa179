"""CatBoost knows a category by a hash of its text."""

import json
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from interplay.data.column import Column


def export(estimator: Any, pool: Any = None) -> dict[str, Any]:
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


class Hashes:
    """Looks up hashes, which CatBoost reveals only by exporting a model together with a pool of rows."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._known: dict[str, int] = {}

    def __call__(self, texts: Collection[str]) -> list[int]:
        new = sorted(set(texts) - self._known.keys())
        if new:
            table = export(self._estimator, self._pool(new))["features_info"]["cat_features_hash"]
            self._known.update((entry["value"], entry["hash"]) for entry in table)
        return [self._known[text] for text in texts]

    def _pool(self, texts: list[str]) -> Any:
        from catboost import Pool

        names, categorical = self._estimator.feature_names_, self._estimator.get_cat_feature_indices()
        rows = np.zeros((len(texts), len(names)), dtype=object)
        rows[:, categorical] = np.array(texts, dtype=object)[:, None]
        return Pool(rows, cat_features=categorical, feature_names=names, thread_count=1)


class OneHotCodes:
    """A level's place among the hashes that the trees test, or one past the last for any other."""

    def __init__(self, hashes: Hashes, tested: list[int]) -> None:
        self._hashes = hashes
        self._codes = {value: code for code, value in enumerate(tested)}

    def code(self, hashed: int) -> int:
        return self._codes.get((hashed + 2**31) % 2**32 - 2**31, len(self._codes))  # splits hold it signed

    def __call__(self, column: Column) -> np.ndarray:
        codes = [self.code(hashed) for hashed in self._hashes(level_texts(column))]
        return np.array(codes, dtype=np.float64)[column.codes]
