"""The rows that a model is fitted to, and their division into folds."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

Split = tuple[np.ndarray, np.ndarray]
"""The positions of the training rows and of the held-out rows."""


@dataclass(frozen=True, eq=False)
class LearningRows:
    """Features, and for each row its response, its weight and the number of its group."""

    X: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray | None
    groups: np.ndarray | None
    classifies: bool

    def take(self, rows: np.ndarray) -> "LearningRows":
        weights, groups = (None if one is None else one[rows] for one in (self.weights, self.groups))
        return LearningRows(self.X.iloc[rows], self.y[rows], weights, groups, self.classifies)

    def fit(self, estimator: Any) -> Any:
        return estimator.fit(self.X, self.y, self.weights)


def shuffled_folds(
    n_rows: int, n_folds: int, classes: np.ndarray | None, groups: np.ndarray | None, seed: int
) -> list[Split]:
    """Folds with whole groups and with like shares of the classes. Files are often sorted, hence the shuffle."""
    if classes is not None:
        classes = pd.factorize(classes)[0]
    is_stratified = classes is not None and np.bincount(classes).max() >= n_folds
    if groups is None:
        kind = StratifiedKFold if is_stratified else KFold
    else:
        kind = StratifiedGroupKFold if is_stratified else GroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a rare class misses some folds
        splits = kind(n_folds, shuffle=True, random_state=seed).split(np.empty((n_rows, 0)), classes, groups)
        return [(train, held_out) for train, held_out in splits if len(held_out)]
