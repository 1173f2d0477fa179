"""Where curves differ between segments or between models, ranked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from interplay.results.base import PlotMethod, Result, retargeted
from interplay.results.info import Info
from interplay.results.tables import describe, tidy

FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Contrast:
    """A feature's centred partial dependence in a `group` (segment or model), less the `reference`'s.

    Attributes
    ----------
    size : the root mean square of that difference over the data, on the result's scale.
    lower, upper : its interval. Taking the rows as a sample, all of a result's hold at once with 95%
        confidence. `lower` is 0 for a size too small to matter. Too few rows give 0 and NaN.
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

    @property
    def differs(self) -> bool:
        """Whether the difference is large enough to matter, and more than chance explains."""
        return self.lower > 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Contrasts(Result):
    """A `Contrast` for each feature, group and target, surest first. `by` names what the groups are."""

    rows: tuple[Contrast, ...]
    by: str
    info: Info

    def __post_init__(self) -> None:
        # By the lower end, or the noise of a small segment would lead.
        vars(self)["rows"] = tuple(sorted(self.rows, key=lambda row: (-row.lower, -row.size)))

    def ranked(self) -> list[str]:
        """The features, in the order of their first row."""
        return list(dict.fromkeys(row.feature for row in self.rows))

    def sel(self, target: Any = None) -> Self:
        """The rows of one class or output."""
        chosen = super().sel(target)
        return replace(chosen, rows=tuple(row for row in self.rows if row.target in chosen.info.targets))

    @classmethod
    def stack(cls, results: Mapping[str, Self]) -> Self:
        stacked = super().stack({name: replace(one, rows=()) for name, one in results.items()})
        rows = retargeted([(one.info, one.rows) for one in results.values()], stacked.info)
        scales = {one.info.scale: one.info.output_name for one in results.values()}
        units = " or ".join(scales.values()) if len(scales) > 1 else stacked.info.units
        return replace(stacked, rows=rows, info=replace(stacked.info, units=units))

    def to_frame(self) -> Any:
        names = ["feature", "group", "reference", "target", "size", "lower", "upper", "at", "gap", "differs"]
        if not self.info.has_output_axis:
            names.remove("target")
        columns = {name: np.array([getattr(row, name) for row in self.rows]) for name in names}
        return tidy(self.info.over_all_targets(), columns, {})

    plot = PlotMethod("diagnostics.contrasts.plot_contrasts")

    def label(self, row: Contrast) -> str:
        """The row's group, and its target if there are several."""
        return f"{row.group} ({row.target})" if self.info.has_output_axis else row.group

    def __repr__(self) -> str:
        rows = [(r.feature, self.label(r), r.reference, r.size, r.lower, r.upper, r.at) for r in self.rows]
        header = ("feature", self.by, "against", "size", "lower", "upper", "widest at")
        return describe("Differences in partial dependence", self.info, header, rows)
