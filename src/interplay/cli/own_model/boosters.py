"""Histogram boosting in two stages: trees of one feature each, and then trees that may join features."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor


class _TwoStages:
    """The curves are learned first, so that the second stage has no reason to split them among pairs.

    With no joint rounds the model is additive, and with no rounds at all a constant. Fitting it again with
    more rounds continues where it stopped.
    """

    interaction_cst: str | None

    def __init__(self, loss: str, additive_rounds: int = 0, joint_rounds: int = 0) -> None:
        self.additive_rounds, self.joint_rounds = additive_rounds, joint_rounds
        super().__init__(  # type: ignore[call-arg]
            loss=loss, l2_regularization=1.0, early_stopping=False, warm_start=True, random_state=0
        )

    def fit(self, X: Any, y: Any, sample_weight: np.ndarray | None = None) -> Self:
        # The penalty counts in rows, whatever the unit of the weights.
        weights = None if sample_weight is None else sample_weight / sample_weight.mean()
        self.min_samples_leaf = int(np.clip(len(y) // 15, 2, 20)) if self.additive_rounds else len(y)
        stages = (
            (max(self.additive_rounds, 1), "no_interactions", 0.3, 3),
            (self.additive_rounds + self.joint_rounds, None, 0.15, int(np.clip(len(y) // 100, 6, 31))),
        )
        for stage in stages:
            if stage[0] > getattr(self, "n_iter_", 0):
                self.max_iter, self.interaction_cst, self.learning_rate, self.max_leaf_nodes = stage
                super().fit(X, y, weights)  # type: ignore[misc]
        return self


class BoostedRegressor(_TwoStages, HistGradientBoostingRegressor):
    pass


class BoostedClassifier(_TwoStages, HistGradientBoostingClassifier):
    pass


def booster(loss: str, additive_rounds: int = 0, joint_rounds: int = 0) -> Any:
    kind = BoostedClassifier if loss == "log_loss" else BoostedRegressor
    return kind(loss, additive_rounds, joint_rounds)
