"""One tree of a model, in the user's names and units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.results.base import Frozen, Info, describe, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Tree(Frozen):
    """Nodes in depth-first order, from the root.

    Attributes
    ----------
    parent, depth : -1 and 0 at the root.
    condition : what a row must satisfy to come here from the parent; empty at the root.
    feature : the feature that the node splits; empty at a leaf.
    share : of the tree's training weight.
    values : (nodes, [output]) the mean of the leaves below; `label` says what they are.
    is_cut : whether the node has children below the depth that was asked for.
    """

    parent: np.ndarray
    depth: np.ndarray
    condition: tuple[str, ...]
    feature: tuple[str, ...]
    share: np.ndarray
    values: np.ndarray
    is_cut: np.ndarray
    label: str
    info: Info

    def sel(self, target: Any = None) -> Tree:
        info, index = self.info.select(target)
        return replace(
            self,
            info=info,
            values=self.values[index],
            label=self.label.replace(self.info.output_name, info.output_name),
        )

    def to_frame(self) -> Any:
        names = ("parent", "depth", "condition", "feature", "share", "is_cut")
        return tidy(
            self.info,
            {"node": np.arange(len(self.parent)), **{name: getattr(self, name) for name in names}},
            {"value": self.values},
        )

    def plot(self, **options: Any) -> Axes:
        """See `interplay.plots.surrogates.tree.plot_tree` for the options."""
        from interplay.plots.surrogates.tree import plot_tree

        return plot_tree(self, **options)

    def __repr__(self) -> str:
        values = self.info.by_output(self.values)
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
