"""One tree of a model, in the user's names and units."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.results.base import PlotMethod, Result, per_target
from interplay.results.info import Info, Measure
from interplay.results.tables import describe, tidy


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree(Result):
    """One tree of a model, as its nodes in depth-first order, from the root.

    Attributes
    ----------
    parent, depth : -1 and 0 at the root.
    condition : what a row must satisfy to come here from the parent; empty at the root.
    feature : the feature that the node splits; empty at a leaf.
    share : of the tree's training weight.
    values : (nodes, [output]) the mean of the leaves below.
    is_cut : whether the node has children below the depth that was asked for.
    """

    parent: np.ndarray
    depth: np.ndarray
    condition: tuple[str, ...]
    feature: tuple[str, ...]
    share: np.ndarray
    values: np.ndarray = per_target(1)
    is_cut: np.ndarray
    measure: Measure
    info: Info

    @property
    def label(self) -> str:
        """What the values are, such as "addition to predicted price"."""
        return self.measure.label(self.info)

    def to_frame(self) -> Any:
        names = ("parent", "depth", "condition", "feature", "share", "is_cut")
        return tidy(
            self.info,
            {"node": np.arange(len(self.parent)), **{name: getattr(self, name) for name in names}},
            {"value": self.values},
        )

    plot = PlotMethod("surrogates.tree.plot_tree")

    def __repr__(self) -> str:
        values = self.by_target.values
        rows = [
            ("  " * self.depth[n] + (text or "all rows"), self.share[n], *values[n])
            for n, text in enumerate(self.condition)
        ]
        return describe(
            f"Tree of the {self.label}",
            self.info,
            ("where", "share", *(map(str, self.info.targets) if values.shape[1] > 1 else ["value"])),
            rows,
        )
