"""Observed against predicted, along each feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.axis import Axis, slot_texts
from interplay.data.frozen import Frozen
from interplay.results.base import PlotMethod, Result, known_key, with_target_axis
from interplay.results.info import Info
from interplay.results.tables import describe, slot_values, tidy, value_columns


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureCalibration(Frozen):
    """Means within each slot: the levels or quantile bins of a feature, then missing if it ever is.

    Attributes
    ----------
    axis : its grid holds the levels, or each bin's median.
    span : the feature's range and distribution, for plots.
    shares : (slots,) of the rows, or of the exposure.
    observed, predicted : (slots, outputs); per unit of exposure, if the offset is the log of one.
    std_error : (slots, outputs) of their gap, taking the rows as a sample. For events and counts it is at least
        what the predictions imply. NaN for a single row.
    lower, upper : (slots, outputs) a 95% interval for the true mean, of which `observed` is the estimate.
    """

    axis: Axis
    span: Axis
    shares: np.ndarray
    observed: np.ndarray = with_target_axis()
    predicted: np.ndarray = with_target_axis()
    std_error: np.ndarray = with_target_axis()
    lower: np.ndarray = with_target_axis()
    upper: np.ndarray = with_target_axis()


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration(Result):
    """A `FeatureCalibration` for each feature, by name."""

    parts: dict[str, FeatureCalibration]
    info: Info

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.parts)

    def __getitem__(self, name: str) -> FeatureCalibration:
        return self.parts[known_key(name, self.parts)]

    def gap(self, name: str) -> float:
        """The mean absolute gap between observed and predicted, over the feature's slots and the outputs."""
        part = self[name]
        return float(np.nansum(np.abs(part.observed - part.predicted).mean(axis=1) * part.shares))

    def ranked(self) -> list[str]:
        """The features, widest gap first."""
        return sorted(self.parts, key=lambda name: -self.gap(name))

    def to_frame(self) -> Any:
        """A row for each feature, slot and target."""
        parts = list(self.parts.values())
        keys = {
            "feature": np.repeat(self.features, [part.axis.n_slots for part in parts]),
            **value_columns([slot_values(part.axis, np.arange(part.axis.n_slots)) for part in parts]),
            "share": np.concatenate([part.shares for part in parts]),
        }
        fields = ("observed", "predicted", "std_error", "lower", "upper")
        values = {field: np.concatenate([getattr(part, field) for part in parts]) for field in fields}
        return tidy(self.info, keys, values)

    plot = PlotMethod("diagnostics.curves.plot_calibration")

    def __repr__(self) -> str:
        rows = []
        for name in self.ranked():
            part = self[name]
            gaps = np.abs(part.observed - part.predicted)
            cell = np.unravel_index(np.nanargmax(gaps), gaps.shape)
            at = slot_texts(part.axis)[cell[0]]
            rows.append((name, self.gap(name), at, part.observed[cell], part.predicted[cell]))
        header = ("feature", "mean gap", "widest at", "observed", "predicted")
        return describe("Observed against predicted", self.info, header, rows)
