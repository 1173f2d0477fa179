"""Where curves differ between segments or between models, ranked."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.results.base import Frozen, Info, describe, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Contrast:
    """A feature's centred partial dependence in a `group` (segment or model), less the `reference`'s.

    Attributes
    ----------
    size : the root mean square of that difference over the data, in the units of the prediction.
    lower, upper : a 95% interval for it, taking the rows as a sample. Too few rows give 0 and NaN.
    at, gap : the value at which the difference is widest, and the signed difference there.
    """

    feature: str
    group: str
    reference: str
    target: Any
    size: float
    lower: float
    upper: float
    at: str
    gap: float


@dataclass(frozen=True, eq=False)
class Contrasts(Frozen):
    """A `Contrast` for each feature, group and target, surest first. `by` names what the groups are."""

    rows: tuple[Contrast, ...]
    by: str
    info: Info

    @classmethod
    def ranking(cls, rows: Iterable[Contrast], by: str, info: Info) -> Contrasts:
        # By the lower end, or the noise of a small segment would lead.
        return cls(tuple(sorted(rows, key=lambda row: (-row.lower, -row.size))), by, info)

    def ranked(self) -> list[str]:
        """The features, in the order of their first row."""
        return list(dict.fromkeys(row.feature for row in self.rows))

    def sel(self, target: Any = None) -> Contrasts:
        info = self.info.select(target)[0]
        return replace(self, rows=tuple(row for row in self.rows if row.target in info.targets), info=info)

    def to_frame(self) -> Any:
        names = ["feature", "group", "reference", *["target"] * self.info.has_output_axis]
        names += ["size", "lower", "upper", "at", "gap"]
        columns = {name: np.array([getattr(row, name) for row in self.rows]) for name in names}
        return tidy(self.info.over_all_targets(), columns, {})

    def plot(self, **options: Any) -> Axes | Figure:
        """The sizes with their intervals. See `interplay.plots.diagnostics.contrasts.plot_contrasts`."""
        from interplay.plots.diagnostics.contrasts import plot_contrasts

        return plot_contrasts(self, **options)

    def label(self, row: Contrast) -> str:
        """The row's group, and its target if there are several."""
        return f"{row.group} ({row.target})" if self.info.has_output_axis else row.group

    def __repr__(self) -> str:
        rows = [(r.feature, self.label(r), r.reference, r.size, r.lower, r.upper, r.at) for r in self.rows]
        header = ("feature", self.by, "against", "size", "lower", "upper", "widest at")
        return describe("Differences in partial dependence", self.info, header, rows)
