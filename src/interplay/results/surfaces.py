"""Effects of pairs of features, alone, as rules, or arranged as a pairs matrix or a zen plot."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from interplay.data.axis import Axis, GapEdges, Observed
from interplay.data.frozen import Frozen
from interplay.fitting.rules import fit_rules
from interplay.notes import Note, Topic
from interplay.results.base import (
    Keyed,
    PlotMethod,
    Result,
    WithInterval,
    of_one_model,
    per_target,
    with_target_axis,
)
from interplay.results.curves import METHOD_NAMES, Curves
from interplay.results.info import Z_95, Info
from interplay.results.tables import describe, slot_values, tidy, value_columns
from interplay.wording import short_of_whole


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface(Frozen, WithInterval):
    """The effect of two features together. `lower` and `upper` span each point's 95% interval.

    The properties have axes (first grid, second grid, [output]). The fields always have the output axis,
    and a last slot for missing values along each axis that has one. NaN marks points outside the hull.
    """

    axes: tuple[Axis, Axis]
    means: np.ndarray = with_target_axis()  # (first slots, second slots, targets)
    errors: np.ndarray = with_target_axis()
    critical_value: float = Z_95  # the standard errors in half a 95% interval
    empty: np.ndarray | None = None  # for ALE, the cells between grid points that hold no row

    def _public(self, array: np.ndarray) -> np.ndarray:
        return array[..., 0] if self.means.shape[-1] == 1 else array

    @property
    def features(self) -> tuple[str, str]:
        return self.axes[0].name, self.axes[1].name

    @property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        return self.axes[0].grid, self.axes[1].grid

    @property
    def values(self) -> np.ndarray:
        return self._public(self.means[: len(self.grid[0]), : len(self.grid[1])])

    @property
    def std_error(self) -> np.ndarray:
        return self._public(self.errors[: len(self.grid[0]), : len(self.grid[1])])

    @property
    def missing(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """For each feature, the values along the other's grid when it is missing; None if it never is."""
        first, second = self.axes
        return (
            self._public(self.means[-1, : len(second.grid)]) if first.has_missing else None,
            self._public(self.means[: len(first.grid), -1]) if second.has_missing else None,
        )

    @property
    def strength(self) -> float:
        """The root mean square, over the data's shares, of what the two curves alone cannot give."""
        known = ~np.isnan(self.means)
        weights = known * np.outer(*(axis.shares + 1e-12 for axis in self.axes))[..., None]
        rest = np.where(known, self.means, 0.0)
        for along in (0, 1) * (1 if known.all() else 10):
            totals = np.maximum(weights.sum(along, keepdims=True), 1e-300)
            rest = rest - (weights * rest).sum(along, keepdims=True) / totals
        return float(np.sqrt((weights * rest**2).sum() / max(weights.sum(), 1e-300)))

    def transposed(self) -> Surface:
        empty = None if self.empty is None else self.empty.T
        return replace(
            self,
            axes=self.axes[::-1],
            means=self.means.swapaxes(0, 1),
            errors=self.errors.swapaxes(0, 1),
            empty=empty,
        )

    def __repr__(self) -> str:
        return f"Surface({self.features[0]!r} x {self.features[1]!r}, {len(self.grid[0])} x {len(self.grid[1])} points)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Surfaces(Keyed[tuple[str, str], Surface]):
    """A `Surface` for each pair of names. Asking for a pair in the other order transposes it."""

    surfaces: dict[tuple[str, str], Surface]
    info: Info
    method: Literal["pd", "approx", "ale"] = "pd"
    edges: dict[str, GapEdges] | None = of_one_model()  # by feature, for the limits of `rules`
    can_average = True

    def _items(self) -> dict[tuple[str, str], Surface]:
        return self.surfaces

    def __getitem__(self, pair: tuple[str, str]) -> Surface:
        pair = (str(pair[0]), str(pair[1]))
        is_reversed = pair not in self.surfaces and pair[::-1] in self.surfaces
        return self.surfaces[pair[::-1]].transposed() if is_reversed else super().__getitem__(pair)

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        return tuple(self.surfaces)

    def ranked(self) -> list[tuple[str, str]]:
        """The pairs, least additive first."""
        return sorted(self.surfaces, key=lambda pair: -self.surfaces[pair].strength)

    def rules(self, pair: tuple[str, str] | None = None, *, max_depth: int = 2) -> Rules:
        """One surface, by default the least additive, as the leaves of a shallow tree."""
        surface = self[self.ranked()[0] if pair is None else (pair[0], pair[1])]
        found, rough = fit_rules(surface.axes, surface.means, self.edges or {}, max_depth)
        notes = [Note(Topic.ROUGH_LIMITS, columns=rough)] if rough else []
        info = replace(self.info, facts=tuple(dict.fromkeys([*self.info.facts, *notes])))
        return Rules(surface=replace(self, surfaces={surface.features: surface}, info=info), **found)

    def to_frame(self) -> Any:
        """A row for each pair, grid point and target."""
        surfaces = list(self.surfaces.values())
        cells = [np.indices(surface.means.shape[:2]).reshape(2, -1) for surface in surfaces]
        keys = {}
        for side, suffix in enumerate(("_1", "_2")):
            keys[f"feature{suffix}"] = np.repeat(
                [pair[side] for pair in self], [cell.shape[1] for cell in cells]
            )
            parts = [slot_values(s.axes[side], cell[side]) for s, cell in zip(surfaces, cells, strict=True)]
            keys |= value_columns(parts, suffix)
        values = {"effect": [s.means for s in surfaces], "std_error": [s.errors for s in surfaces]}
        for name, sign in (("lower", -1), ("upper", 1)) if self.info.n_refits else ():
            values[name] = [s.means + sign * s.critical_value * s.errors for s in surfaces]
        return tidy(
            self.info, keys, {name: np.concatenate(parts, axis=None) for name, parts in values.items()}
        )

    plot = PlotMethod("effects.surfaces.plot_surfaces")

    def __repr__(self) -> str:
        rows = [
            (*pair, " x ".join(map(str, s.means.shape[:2])), s.strength) for pair, s in self.surfaces.items()
        ]
        return describe(
            f"{METHOD_NAMES[self.method]} of pairs",
            self.info,
            ("first", "second", "points", "non-additive"),
            rows,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules(Result):
    """The leaves of a shallow regression tree fitted to one surface, every grid point counting equally.

    Attributes
    ----------
    surface : the one surface that is summarised.
    conditions : each rule in words. A limit lies where the model jumps, and a note says if it does not.
    values : (rules, [output]) the surface's mean under each rule.
    slots : for each of the two features, (rules, slots): the points of its axis that a rule covers.
    fidelity : the share of the variance over the surface's grid points that the rules explain.
    """

    surface: Surfaces
    conditions: tuple[str, ...]
    values: np.ndarray = per_target(1)
    slots: tuple[np.ndarray, np.ndarray]
    fidelity: float

    @property
    def info(self) -> Info:
        return self.surface.info

    def to_frame(self) -> Any:
        return tidy(self.info, {"rule": self.conditions}, {"value": self.values})

    plot = PlotMethod("surrogates.rules.plot_rules")

    def __repr__(self) -> str:
        rows = [(text, *values) for text, values in zip(self.conditions, self.by_target.values, strict=True)]
        title = f"Rules with fidelity {short_of_whole(self.fidelity):.3f}"
        return describe(title, self.info, ("where", *self.info.labels), rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class Pairs(Result):
    """The pairs matrix: ICE `curves`, all their `surfaces`, and some rows of `data` with their `predictions`."""

    curves: Curves
    surfaces: Surfaces
    data: dict[str, Observed]
    predictions: np.ndarray = with_target_axis()  # (rows, targets)
    info: Info

    @property
    def features(self) -> tuple[str, ...]:
        return self.curves.features

    def to_frame(self) -> Any:
        """The table of the surfaces. The curves have their own."""
        return self.surfaces.to_frame()

    plot = PlotMethod("effects.pairs.plot_pairs")

    def __repr__(self) -> str:
        rows = [(name, curve.axis.kind, curve.strength) for name, curve in self.curves.items()]
        return describe("Pairs matrix", self.info, ("feature", "kind", "strength"), rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class Zen(Result):
    """The `surfaces` of consecutive features along some `paths`."""

    paths: tuple[tuple[str, ...], ...]
    surfaces: Surfaces

    @property
    def info(self) -> Info:
        return self.surfaces.info

    def to_frame(self) -> Any:
        return self.surfaces.to_frame()

    plot = PlotMethod("effects.zen.plot_zen")

    def __repr__(self) -> str:
        return describe("Zen plot", self.info, ("path",), [(" - ".join(path),) for path in self.paths])
