"""Partial dependence, ICE and ALE curves."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from interplay.data.axis import Axis, Observed, ObservedColumns
from interplay.data.frozen import Frozen
from interplay.errors import unknown
from interplay.fitting.clusters import cluster_curves
from interplay.results.base import Keyed, PlotMethod, WithInterval, with_target_axis
from interplay.results.info import Z_95, Info
from interplay.results.tables import describe, slot_values, tidy, value_columns

Method = Literal["pd", "approx", "ale", "surrogate"]
METHOD_NAMES: dict[str, str] = {
    "pd": "Partial dependence",
    "approx": "Approximate partial dependence",
    "ale": "Accumulated local effects",
    "surrogate": "Terms of an additive surrogate",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve(Frozen, WithInterval):
    """One feature's effect. `lower` and `upper` span its 95% band.

    The properties have axes [segment], [row], grid, [output], where segment and output exist only if there
    are several. The fields always have all their axes, with a last slot for missing values if `axis` has one.
    """

    axis: Axis
    means: np.ndarray = with_target_axis()  # (segments, slots, targets)
    errors: np.ndarray = with_target_axis()
    critical_value: float = Z_95  # the standard errors in half a 95% band
    lines: np.ndarray | None = with_target_axis(
        default=None
    )  # (segments, rows, slots, targets), padded with NaN
    line_weights: np.ndarray | None = None  # (segments, rows)
    center: Any = None
    line_clusters: np.ndarray | None = None  # (segments, rows), padded with -1
    cluster_lines: np.ndarray | None = with_target_axis(default=None)  # (clusters, slots, targets)

    def _public(self, array: np.ndarray) -> Any:
        array = array[..., 0] if self.means.shape[-1] == 1 else array
        return array[0] if len(self.means) == 1 else array

    def _at_grid(self, array: np.ndarray | None) -> Any:
        return None if array is None else self._public(array[..., : len(self.grid), :])

    def _at_missing(self, array: np.ndarray | None) -> Any:
        return self._public(array[..., -1, :]) if array is not None and self.axis.has_missing else None

    @property
    def name(self) -> str:
        return self.axis.name

    @property
    def grid(self) -> np.ndarray:
        """The values evaluated: points, bin edges or levels."""
        return self.axis.grid

    @property
    def values(self) -> np.ndarray:
        return self._at_grid(self.means)

    @property
    def std_error(self) -> np.ndarray:
        return self._at_grid(self.errors)

    @property
    def missing(self) -> Any:
        """The value when the feature is missing; None if it never is."""
        return self._at_missing(self.means)

    @property
    def missing_std_error(self) -> Any:
        return self._at_missing(self.errors)

    @property
    def individual(self) -> np.ndarray | None:
        """The ICE curves."""
        return self._at_grid(self.lines)

    @property
    def individual_missing(self) -> np.ndarray | None:
        return self._at_missing(self.lines)

    @property
    def strength(self) -> float:
        """The curve's standard deviation over the data, as a root mean square over segments and outputs."""
        shares = self.axis.shares if self.axis.shares.any() else None
        deviations = self.means - np.average(self.means, axis=1, weights=shares, keepdims=True)
        return float(np.sqrt(np.average(deviations**2, axis=1, weights=shares).mean()))

    def cluster(self, k: int, on: Literal["values", "slopes"] = "values") -> Curve:
        """Group the ICE curves by k-means, filling `clusters`, `cluster_means` and `cluster_sizes`."""
        if self.lines is None or self.line_weights is None:
            raise ValueError("Only ICE curves can be clustered. Compute them with Explainer.ice().")
        labels, means = cluster_curves(self.axis, self.lines, self.line_weights, k, on)
        return replace(self, line_clusters=labels, cluster_lines=means)

    @property
    def clusters(self) -> np.ndarray | None:
        """Each row's cluster, numbered from the largest; -1 where a segment is padded."""
        if self.line_clusters is None:
            return None
        return self.line_clusters[0] if len(self.means) == 1 else self.line_clusters

    @property
    def cluster_means(self) -> np.ndarray | None:
        """The mean ICE curve of each cluster: (clusters, grid, [output])."""
        if self.cluster_lines is None:
            return None
        means = self.cluster_lines[:, : len(self.grid)]
        return means[..., 0] if means.shape[-1] == 1 else means

    @property
    def cluster_sizes(self) -> np.ndarray | None:
        if self.line_clusters is None or self.cluster_lines is None:
            return None
        return np.bincount(self.line_clusters[self.line_clusters >= 0], minlength=len(self.cluster_lines))

    def part(self, segments: slice, outputs: slice = slice(None)) -> Curve:
        """The curve of some segments and targets, by their places."""
        indices: dict[str, Any] = dict.fromkeys(("means", "errors", "lines"), (segments, ..., outputs))
        indices |= dict.fromkeys(("line_weights", "line_clusters"), segments) | {
            "cluster_lines": (..., outputs)
        }
        present = {name: index for name, index in indices.items() if getattr(self, name) is not None}
        return replace(self, **{name: getattr(self, name)[index] for name, index in present.items()})

    def __repr__(self) -> str:
        missing = " and missing" if self.axis.has_missing else ""
        return f"Curve({self.name!r}, {len(self.grid)} points{missing})"


@dataclass(frozen=True, eq=False, kw_only=True)
class IceRows(Frozen):
    """The rows behind ICE curves, each array with axes (segments, rows)."""

    numbers: np.ndarray  # positions in X, or in the background; -1 pads a small segment
    predictions: np.ndarray = with_target_axis()  # (segments, rows, targets)
    columns: dict[str, Observed]  # flat over segments and rows, to colour curves by

    def part(self, segments: slice) -> IceRows:
        places = np.arange(self.numbers.size).reshape(self.numbers.shape)[segments].ravel()
        columns = {name: column.take(places) for name, column in self.columns.items()}
        if isinstance(self.columns, ObservedColumns):
            columns = self.columns.take(places)
        return IceRows(
            numbers=self.numbers[segments], predictions=self.predictions[segments], columns=columns
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves(Keyed[str, Curve]):
    """A `Curve` for each feature, by name.

    Attributes
    ----------
    method : "pd", "approx" or "ale".
    segments : the segments' labels, if the curves were computed `by` something; `by` is its name.
    """

    curves: dict[str, Curve]
    info: Info
    method: Method = "pd"
    segments: tuple[Any, ...] = ()
    by: str = ""
    ice_rows: IceRows | None = None
    can_average = True

    def _items(self) -> dict[str, Curve]:
        return self.curves

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.curves)

    @property
    def rows(self) -> np.ndarray | None:
        """The position of each ICE curve's row."""
        if self.ice_rows is None:
            return None
        return self.ice_rows.numbers if len(self.segments) > 1 else self.ice_rows.numbers[0]

    def ranked(self) -> list[str]:
        """The features, strongest effect first."""
        return sorted(self.curves, key=lambda name: -self.curves[name].strength)

    def sel(self, target: Any = None, segment: Any = None) -> Curves:
        """The curves of one target, one segment, or both."""
        chosen = super().sel(target)
        if segment is None:
            return chosen
        if segment not in self.segments:
            raise unknown("segment", segment, "a segment of these curves", self.segments)
        place = slice(self.segments.index(segment), self.segments.index(segment) + 1)
        return replace(
            chosen,
            curves={name: curve.part(place) for name, curve in chosen.items()},
            segments=self.segments[place],
            ice_rows=chosen.ice_rows and chosen.ice_rows.part(place),
        )

    def cluster(self, k: int, on: Literal["values", "slopes"] = "values") -> Curves:
        """Group each feature's ICE curves by k-means on their centred values or on their slopes."""
        return replace(self, curves={name: curve.cluster(k, on) for name, curve in self.curves.items()})

    def to_frame(self, individual: bool = False) -> Any:
        """A row for each feature, segment, grid point and target; with `individual`, for each ICE curve too."""
        if individual and self.ice_rows is None:
            raise ValueError("These curves have no ICE lines. Compute them with Explainer.ice().")
        numbers = (
            self.ice_rows.numbers if individual and self.ice_rows else np.zeros((len(self.segments) or 1, 1))
        )
        segment, line = np.nonzero(numbers >= 0)
        curves = list(self.curves.values())
        # For each curve: (segment and line, slot)
        cells = [np.indices((len(line), curve.axis.n_slots)).reshape(2, -1) for curve in curves]
        which = np.concatenate([cell[0] for cell in cells])
        keys = {"feature": np.repeat(self.features, [cell.shape[1] for cell in cells])}
        if self.segments:
            keys["segment"] = np.array([str(label) for label in self.segments])[segment[which]]
        if individual:
            keys["row"] = numbers[segment, line][which]
        if individual and curves[0].line_clusters is not None:
            labels = [np.asarray(curve.line_clusters)[segment, line] for curve in curves]
            keys["cluster"] = np.concatenate([own[cell[0]] for own, cell in zip(labels, cells, strict=True)])
        keys |= value_columns([slot_values(c.axis, cell[1]) for c, cell in zip(curves, cells, strict=True)])
        if individual:
            values = {"effect": [c.lines[segment, line] for c in curves if c.lines is not None]}
        else:
            values = {"effect": [c.means for c in curves], "std_error": [c.errors for c in curves]}
            for name, sign in (("lower", -1), ("upper", 1)) if self.info.n_refits else ():
                values[name] = [c.means + sign * c.critical_value * c.errors for c in curves]
        return tidy(
            self.info, keys, {name: np.concatenate(parts, axis=None) for name, parts in values.items()}
        )

    plot = PlotMethod("effects.curves.plot_curves")

    def __repr__(self) -> str:
        rows = [
            (c.name, c.axis.kind, c.axis.n_slots, c.means.min(), c.means.max()) for c in self.curves.values()
        ]
        title = (
            METHOD_NAMES[self.method]
            + (" with ICE" if self.ice_rows else "")
            + (f" by {self.by}" if self.by else "")
        )
        return describe(title, self.info, ("feature", "kind", "points", "lowest", "highest"), rows)
