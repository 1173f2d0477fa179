"""How the features depend on each other in the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.results.base import PlotMethod, Result
from interplay.results.info import Info
from interplay.results.tables import MOST_ROWS_SHOWN, describe, tidy
from interplay.results.vivi import STRONG_ASSOCIATION


@dataclass(frozen=True, eq=False, kw_only=True)
class Associations(Result):
    """A correlation matrix for mixed column types, in the order of a hierarchical clustering.

    Attributes
    ----------
    values : Spearman's rho for two numbers, the correlation ratio of ranks for a number and a category, and
        Cramér's V for two categories. Only the first has a sign. Dependence that is not monotone is missed.
    is_categorical : for each feature.
    linkage : SciPy's average linkage of the distances 1 - |values|, numbering features as in `features`.
    """

    features: tuple[str, ...]
    values: np.ndarray
    is_categorical: np.ndarray
    linkage: np.ndarray
    info: Info

    def groups(self, threshold: float = STRONG_ASSOCIATION) -> dict[str, list[str]]:
        """The clusters of several features whose mean |association| reaches the threshold, to pass as `groups`."""
        from scipy.cluster.hierarchy import fcluster

        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is an association from 0 to 1, not {threshold!r}.")
        labels = (
            fcluster(self.linkage.copy(), 1 - threshold, "distance") if len(self.linkage) else np.zeros(1)
        )
        clusters = (
            [self.features[j] for j in np.flatnonzero(labels == label)] for label in dict.fromkeys(labels)
        )
        return {" + ".join(members): members for members in clusters if len(members) > 1}

    def _ranked_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        first, second = np.triu_indices(len(self.features), 1)
        order = np.argsort(-np.abs(self.values[first, second]), kind="stable")
        return first[order], second[order]

    def to_frame(self) -> Any:
        """A row for each pair, strongest first."""
        pairs, names = self._ranked_pairs(), np.array(self.features)
        return tidy(
            self.info,
            {"feature_1": names[pairs[0]], "feature_2": names[pairs[1]]},
            {"association": self.values[pairs]},
        )

    plot = PlotMethod("diagnostics.associations.plot_associations")

    def __repr__(self) -> str:
        first, second = self._ranked_pairs()
        rows = [
            (self.features[j], self.features[k], self.values[j, k])
            for j, k in zip(first[:MOST_ROWS_SHOWN], second, strict=False)
        ]
        return describe("Associations", self.info, ("first", "second", "association"), rows, len(first))
