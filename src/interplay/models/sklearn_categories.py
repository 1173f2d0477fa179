"""scikit-learn's native categories: their codes, and the splits on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.models.assembly import Listed, places_within, set_bits
from interplay.models.encoders import Levels, Numbers
from interplay.models.ensemble import Encoder

BITSET_SPLIT, HASH_SPLIT = 1, 2


@dataclass(frozen=True, eq=False)
class _OrdinalCodes:
    """As an OrdinalEncoder: NaN and unseen levels are missing, but None can be a level."""

    levels: list[Any]

    def __call__(self, column: Column) -> np.ndarray:
        codes = Levels(self.levels)(column)
        if None in self.levels and column.values.dtype.kind == "O":
            is_none = np.array([value is None for value in column.values], dtype=bool)
            codes[is_none] = self.levels.index(None)
        return codes


def fitted_levels(estimator: Any, step: str) -> dict[int, list[Any]]:
    """The levels of each categorical feature, in the order of their codes."""
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    features = np.flatnonzero(estimator.is_categorical_).tolist()
    categories = estimator._preprocessor.named_transformers_[step].categories_
    return {feature: levels.tolist() for feature, levels in zip(features, categories, strict=True)}


def make_encoders(n_features: int, levels: dict[int, list[Any]], dtype: type) -> list[Encoder]:
    return [
        _OrdinalCodes(levels[index]) if index in levels else Numbers(dtype) for index in range(n_features)
    ]


def left_levels(kind: np.ndarray, bitsets: np.ndarray, n_levels: np.ndarray) -> Listed:
    """The levels that go left at some categorical splits, whose features have `n_levels` levels."""
    plain, hashed = np.flatnonzero(kind == BITSET_SPLIT), np.flatnonzero(kind == HASH_SPLIT)
    rows, plain_codes = set_bits(bitsets[plain])
    tried, tried_codes = np.repeat(hashed, n_levels[hashed]), places_within(n_levels[hashed])
    goes_left = _lowbias32(bitsets[tried, 0] ^ tried_codes.astype(np.uint32)) % 2 == 1
    splits = np.concatenate([plain[rows], tried[goes_left]])
    order = np.argsort(splits, kind="stable")
    return splits[order], np.concatenate([plain_codes, tried_codes[goes_left]])[order]


def _lowbias32(words: np.ndarray) -> np.ndarray:
    """Chris Wellons' integer hash, by which extra trees send each level to a random side."""
    words = (words ^ (words >> 16)) * np.uint32(0x7FEB352D)
    words = (words ^ (words >> 15)) * np.uint32(0x846CA68B)
    return words ^ (words >> 16)
