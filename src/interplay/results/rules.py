"""A surface summarised as a few rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.data.axis import Axis, condition_text
from interplay.errors import check_count
from interplay.fitting.splitting import best_split
from interplay.results.base import Frozen, Info, describe, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from interplay.results.surfaces import Surfaces


@dataclass(frozen=True, eq=False)
class Rules(Frozen):
    """The leaves of a shallow regression tree fitted to one surface, every grid point counting equally.

    Attributes
    ----------
    surface : the one surface that is summarised.
    conditions : each rule in words.
    values : (rules, [output]) the surface's mean under each rule.
    slots : for each of the two features, (rules, slots): the points of its axis that a rule covers.
    fidelity : the share of the surface's variance that the rules explain.
    """

    surface: Surfaces
    conditions: tuple[str, ...]
    values: np.ndarray
    slots: tuple[np.ndarray, np.ndarray]
    fidelity: float

    @classmethod
    def of(cls, surfaces: Surfaces, max_depth: int) -> Rules:
        [surface] = surfaces.values()
        whole = [np.ones(axis.n_slots, bool) for axis in surface.axes]
        leaves = list(_leaves(surface.axes, surface.means, whole, check_count("max_depth", max_depth)))
        cells = [surface.means[np.ix_(*leaf)].reshape(-1, surface.means.shape[2]) for leaf in leaves]
        means = np.array([np.nanmean(values, axis=0) for values in cells])
        left = sum(np.nansum((values - mean) ** 2) for values, mean in zip(cells, means, strict=True))
        total = np.nansum((surface.means - np.nanmean(surface.means, axis=(0, 1))) ** 2)
        conditions = tuple(_describe(surface.axes, leaf) for leaf in leaves)
        first, second = (np.array(masks) for masks in zip(*leaves, strict=True))
        values = surfaces.info.as_given(means)
        return cls(
            surfaces,
            conditions,
            values,
            (first, second),
            float(1 - left / total) if len(leaves) > 1 else float(np.isclose(total, 0)),
        )

    @property
    def info(self) -> Info:
        return self.surface.info

    def to_frame(self) -> Any:
        return tidy(self.info, {"rule": self.conditions}, {"value": self.values})

    def plot(self, **options: Any) -> Axes | Figure:
        """The rules drawn on their surface. See `interplay.plots.surrogates.rules.plot_rules` for the options."""
        from interplay.plots.surrogates.rules import plot_rules

        return plot_rules(self, **options)

    def __repr__(self) -> str:
        rows = [
            (text, *values)
            for text, values in zip(self.conditions, self.info.by_output(self.values), strict=True)
        ]
        return describe(
            f"Rules with fidelity {self.fidelity:.3f}", self.info, ("where", *self.info.labels), rows
        )


def _leaves(
    axes: tuple[Axis, Axis], means: np.ndarray, kept: list[np.ndarray], depth: int
) -> Iterator[list[np.ndarray]]:
    slots = np.nonzero(np.outer(*kept) & ~np.isnan(means[..., 0]))
    splits = [
        best_split(_positions(axis)[own], axis.has_levels, means[slots], np.ones(len(own))) if depth else None
        for axis, own in zip(axes, slots, strict=True)
    ]
    gains = [split.gain if split else 0.0 for split in splits]
    along = int(gains[1] > gains[0] * (1 + 1e-12))
    if (split := splits[along]) is None:
        yield kept
        return
    axis, left = axes[along], np.zeros(len(kept[along]), bool)
    left[slots[along][split.goes_left]] = True
    if (
        not axis.has_levels and left[: len(axis.grid)].any()
    ):  # points outside the hull go with their neighbours
        positions = _positions(axis)
        left |= positions <= np.nanmax(positions[left])
    for side in (left, ~left):
        yield from _leaves(
            axes, means, [mask & side if a == along else mask for a, mask in enumerate(kept)], depth - 1
        )


def _positions(axis: Axis) -> np.ndarray:
    places = np.arange(len(axis.grid)) if axis.has_levels else np.argsort(np.argsort(axis.grid))
    return np.append(places, [np.nan] * axis.has_missing)


def _describe(axes: tuple[Axis, Axis], leaf: list[np.ndarray]) -> str:
    parts = [
        condition_text(
            axis.name, axis.has_levels, axis.grid, kept[: len(axis.grid)], bool(kept[len(axis.grid) :].any())
        )
        for axis, kept in zip(axes, leaf, strict=True)
        if not kept.all()
    ]
    return (
        " and ".join(f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
        or "everywhere"
    )
