"""The one place that decides what of the user's data a report may show.

Every result that holds a value of the data comes through `Privacy` before any section sees it. What comes out
is on coarse axes, and each of its marks stands for at least `least` rows, whatever those rows weigh.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from interplay.context.context import Context
from interplay.data.axis import Axis, Observed, slot_texts
from interplay.data.segments import Segments
from interplay.methods.diagnostics.calibration import Outcomes
from interplay.notes import Topic
from interplay.report.coarse import CoarseAxis, middles_of_runs, rounded, similar_groups
from interplay.results.contrasts import Contrast, Contrasts
from interplay.results.curves import Curve, Curves
from interplay.results.diagnostics import FEWEST_ROWS, Check, Evidence
from interplay.results.info import Info
from interplay.results.shapley import Shapley
from interplay.results.surfaces import Pairs, Surface, Surfaces
from interplay.wording import counted, percent

# The most points and levels of an axis.
CURVE, SURFACE, SEGMENTS, COLOURS = (50, 16), (20, 10), (8, 100), (4, 3)
_N_BINS = 10
_N_TREND_BINS = 20
# These pass on the message of another library's error, which may quote a cell.
_RELAYED = (Topic.TREES_NOT_READ, Topic.NO_OUT_OF_BAG)

Size = tuple[int, int]


class ShownMeans(NamedTuple):
    """The response and its prediction at some of an axis's slots, each (slots, targets). NaN at the others."""

    axis: Axis
    observed: np.ndarray
    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class Influence(NamedTuple):
    """A feature's Shapley values, for each group of rows.

    Attributes
    ----------
    trends : (slots, targets) the mean of the rows around some of the slots.
    points : (points, 1 + targets) a position among the slots, and the values there.
    """

    axis: Axis
    trends: dict[str, np.ndarray]
    points: dict[str, np.ndarray]


class Privacy:
    """Makes results fit to share.

    Attributes
    ----------
    least : the fewest rows that anything shown may stand for.
    unnamed : the columns that no model takes. Even their names stay out.
    """

    def __init__(self, contexts: Mapping[str, Context], least: int) -> None:
        self.least, self._contexts = least, contexts
        self._first = next(iter(contexts.values()))
        self._owner = {
            name: one
            for one in reversed(list(contexts.values()))
            for name in one.number_of
            if name not in one.model.dropped
        }
        self._axes: dict[tuple[str, Size], CoarseAxis] = {}
        taken = {name for one in contexts.values() for name in one.number_of}
        self.unnamed = {name for one in contexts.values() for name in one.table.names} - taken

    def _column(self, name: str, context: Context | None = None) -> Observed:
        context = context or self._owner[name]
        return Observed.of(context.rows.table[context.number_of[name]])

    def _coarse(self, name: str, size: Size = CURVE) -> CoarseAxis:
        if (name, size) not in self._axes:
            weights = self._owner[name].rows.weights_of()
            self._axes[name, size] = CoarseAxis(self._column(name), weights, self.least, *size)
        return self._axes[name, size]

    def is_used(self, name: str) -> bool:
        return name in self._owner

    def is_identifier(self, name: str) -> bool:
        owner = self._owner.get(name)
        return owner is not None and owner.rows.table[owner.number_of[name]].is_identifier

    def showable(self, features: Iterable[str], size: Size = CURVE) -> list[str]:
        """The features that have two slots or more to show. Identifiers never have."""
        return [
            name
            for name in features
            if (owner := self._owner.get(name))
            and owner.rows.table[owner.number_of[name]].is_plain
            and not self.is_identifier(name)
            and self._coarse(name, size).axis.n_slots > 1
        ]

    def grids(self, features: Iterable[str], size: Size = CURVE) -> dict[str, np.ndarray]:
        """The `grid` on which curves and surfaces need no interpolation."""
        axes = [self._coarse(name, size).axis for name in features]
        return {axis.name: axis.grid for axis in axes if not axis.has_levels}

    def curve(self, curve: Curve, size: Size = CURVE) -> Curve:
        """The curve on its coarse axis. Each of its lines is now the mean of some similar rows' lines."""
        coarse = self._coarse(curve.name, size)
        weights, lines = coarse.weights_from(curve.axis), None
        if curve.lines is not None:
            own = _moved(weights, curve.lines[0])
            shapes = np.nan_to_num(own).reshape(len(own), -1)
            groups = similar_groups(shapes - 0.5 * shapes.mean(axis=1, keepdims=True), self.least)
            lines = np.array([[own[rows].mean(axis=0) for rows in groups]]) if groups else None
        means, errors = _moved(weights, curve.means), _moved(weights, curve.errors)
        return Curve(
            axis=coarse.axis, means=means, errors=errors, critical_value=curve.critical_value, lines=lines
        )

    def curves(
        self, curves: Curves, size: Size = CURVE, model: str | None = None, segments: Segments | None = None
    ) -> Curves:
        """The first model's curves, or another's. A level is blank where that model or segment has few rows."""
        context, found = self._first if model is None else self._contexts[model], {}
        for name, curve in curves.items():
            found[name] = one = self.curve(curve, size)
            if one.axis.has_levels:
                slots = self._coarse(name, size).slots(self._column(name, context))
                parts = np.zeros_like(slots) if segments is None else segments.of_row
                is_shown = self._are_filled(parts, slots, one.means.shape[:2])
                found[name] = replace(one, means=np.where(is_shown[..., None], one.means, np.nan))
        return replace(curves, curves=found, ice_rows=None)

    def _are_filled(self, first: np.ndarray, second: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        counts, has_cell = np.zeros(shape, int), (first >= 0) & (second >= 0)
        np.add.at(counts, (first[has_cell], second[has_cell]), 1)
        return (counts >= self.least) | (self.least == 1)

    def evidence(self, evidence: Evidence) -> Evidence:
        weights = self._coarse(evidence.ale.name).weights_from(evidence.ale.axis)
        unlike = _moved(weights, evidence.unlike[:, None])[:, 0]
        return Evidence(
            dependence=self.curve(evidence.dependence), ale=self.curve(evidence.ale), unlike=unlike
        )

    def surfaces(self, surfaces: Surfaces) -> Surfaces:
        return replace(
            surfaces, surfaces={pair: self._surface(one) for pair, one in surfaces.items()}, edges=None
        )

    def _surface(self, surface: Surface) -> Surface:
        sides = [self._coarse(name, SURFACE) for name in surface.features]
        first, second = (side.weights_from(axis) for side, axis in zip(sides, surface.axes, strict=True))
        means, errors = (
            _moved(first, _moved(second, values).swapaxes(0, 1)).swapaxes(0, 1)
            for values in (surface.means, surface.errors)
        )
        if all(side.axis.has_levels for side in sides):  # two levels together can single out a row
            rows, columns = (side.slots(self._column(side.axis.name)) for side in sides)
            means[~self._are_filled(rows, columns, means.shape[:2])] = np.nan
        return replace(surface, axes=(sides[0].axis, sides[1].axis), means=means, errors=errors)

    def pairs(self, pairs: Pairs) -> Pairs:
        """The pairs matrix, with a point for each group of similar rows."""
        sides = [self._coarse(name, SURFACE) for name in pairs.features]
        columns = [pairs.data[name] for name in pairs.features]
        means, data = self._group_means(sides, columns, pairs.predictions), {}
        for side, positions in zip(sides, means.T, strict=False):
            axis, places = side.axis, np.arange(len(side.axis.grid))
            missing = positions >= len(places)
            if axis.has_levels:
                values = axis.grid[np.where(missing, 0, positions).round().astype(int)]
            else:
                values = np.interp(positions, places, axis.grid.astype(float)).astype(axis.grid.dtype)
            levels, positions = (
                axis.grid if axis.has_levels else np.zeros(0),
                np.where(missing, np.nan, positions),
            )
            data[axis.name] = Observed(axis.name, axis.kind, values, missing, levels, positions)
        return replace(
            pairs,
            curves=self.curves(pairs.curves, SURFACE),
            surfaces=self.surfaces(pairs.surfaces),
            data=data,
            predictions=means[:, len(sides) :],
        )

    def _group_means(
        self, sides: Sequence[CoarseAxis], columns: Sequence[Observed], values: np.ndarray
    ) -> np.ndarray:
        """(groups, sides and values): the mean positions and values of similar rows that share their levels."""
        positions = [side.positions(column) for side, column in zip(sides, columns, strict=True)]
        strata = np.column_stack([side.strata(own) for side, own in zip(sides, positions, strict=True)])
        table = np.column_stack([*positions, values])
        scaled, means = table / np.maximum(table.std(axis=0), 1e-300), []
        for stratum in np.unique(strata[(strata >= 0).all(axis=1)], axis=0):
            rows = np.flatnonzero((strata == stratum).all(axis=1))
            means += [table[rows[group]].mean(axis=0) for group in similar_groups(scaled[rows], self.least)]
        return np.reshape(means, (-1, table.shape[1]))

    def influence(
        self,
        name: str,
        trends: Mapping[str, tuple[Shapley, np.ndarray]],
        points: Mapping[str, tuple[Shapley, np.ndarray]],
    ) -> Influence:
        """Each group of `trends` and of `points` is a result, and a mask of its rows."""
        coarse, found = self._coarse(name), Influence(self._coarse(name).axis, {}, {})
        every = coarse.slots(next(iter(trends.values()))[0].data[name])
        bins = coarse.bins(every, self.least * len(trends), _N_TREND_BINS)
        for label, (shapley, mask) in trends.items():
            slots, values = coarse.slots(shapley.data[name]), shapley.info.by_output(shapley[name])
            found.trends[label] = means = np.full((len(bins), values.shape[1]), np.nan)
            for slot in np.unique(bins):
                rows = mask & (slots >= 0) & (bins[slots] == slot) & (shapley.weights > 0)
                if rows.sum() >= self.least:
                    means[slot] = np.average(values[rows], axis=0, weights=shapley.weights[rows])
        for label, (shapley, mask) in points.items():
            if mask.any():
                values = shapley.info.by_output(shapley[name])[mask]
                found.points[label] = self._group_means([coarse], [shapley.data[name].take(mask)], values)
        return found

    def calibration(self, outcomes: Outcomes, name: str) -> ShownMeans:
        """Observed and predicted by level or tenth of a feature."""
        coarse, query = self._coarse(name), outcomes.query
        axis, slots = coarse.axis, coarse.slots(Observed.of(query.rows.table[query.context.number_of[name]]))
        cell = np.where(slots < 0, -1, coarse.bins(slots, self.least, _N_BINS)[slots])
        cell, host = self._absorbed(cell, axis.n_slots)
        if axis.has_levels and 0 <= host < len(axis.grid):
            names = [f"{level} + rare" if slot == host else level for slot, level in enumerate(axis.grid)]
            axis = replace(axis, grid=np.array(names, object))
        return self._cell_means(outcomes, axis, cell)

    def reliability(self, outcomes: Outcomes, target: int) -> ShownMeans:
        """Observed and predicted by tenth of one target's prediction, on an axis of those tenths' means."""
        _, place, counts = np.unique(outcomes.predicted[:, target], return_inverse=True, return_counts=True)
        runs = middles_of_runs(counts, max(self.least, len(place) // _N_BINS))
        cell = np.unique(runs, return_inverse=True)[1][place]
        totals = np.bincount(cell, outcomes.weights)
        grid = np.bincount(cell, outcomes.weights * outcomes.predicted[:, target]) / totals
        grid = np.array([float(f"{mean:.4g}") for mean in grid])
        axis = Axis("predicted", "numeric", grid, False, 0 * totals, np.zeros((0, 2)), np.zeros(0))
        return self._cell_means(outcomes, axis, cell)

    def _cell_means(self, outcomes: Outcomes, axis: Axis, cell: np.ndarray) -> ShownMeans:
        with np.errstate(divide="ignore", invalid="ignore"):
            found = outcomes.by_cell(cell, axis.n_slots)
        is_shown = (np.bincount(cell, minlength=axis.n_slots) >= self.least)[:, None]
        return ShownMeans(axis, *(np.where(is_shown, found[key], np.nan) for key in ShownMeans._fields[1:]))

    def _absorbed(self, cell: np.ndarray, n_cells: int) -> tuple[np.ndarray, int]:
        """Move rows that have no cell, or a thin one, to the smallest of the others. Also gives that, or -1.

        Leaving them out would not do: the overall mean, less the cells that are shown, would give theirs.
        """
        counts = np.bincount(cell[cell >= 0], minlength=n_cells)
        is_stray = (cell < 0) | (counts[cell] < self.least)
        host = int(np.where(counts >= self.least, counts, np.inf).argmin())
        return np.where(is_stray, host, cell), host if is_stray.any() else -1

    def segments(self, column: Observed, size: Size = SEGMENTS) -> Segments:
        """A column's levels or quarters as segments, each of enough rows."""
        weights, numbers = np.ones(len(column.missing)), column.positions[~column.missing]
        coarse = CoarseAxis(column, weights, self.least, *size)
        labels, of_row = slot_texts(coarse.axis), coarse.slots(column)
        if not column.has_levels and len(distinct := np.unique(numbers)) > size[0]:
            coarse = CoarseAxis(column, weights, self.least, *CURVE)
            labels, of_row = coarse.quarters(column) if len(coarse.axis.grid) else ([], of_row)
        elif not column.has_levels and len(coarse.axis.grid) < len(distinct):  # rare, or alike once rounded
            labels = [f"about {label}" for label in labels[: len(coarse.axis.grid)]] + labels[
                len(coarse.axis.grid) :
            ]
        if not labels:
            return Segments(column.name, ("all",), np.zeros(len(weights), np.intp))
        of_row, host = self._absorbed(of_row, len(labels))
        kept, of_row = np.unique(of_row, return_inverse=True)
        names = [f"{labels[slot]} + rare" if slot == host else labels[slot] for slot in kept]
        if len(set(names)) < len(names):  # a level may itself be called "missing"
            names[-1] = f"({names[-1]})"
        return Segments(column.name, tuple(names), of_row)

    def contrasts(self, contrasts: Contrasts) -> Contrasts:
        def coarsened(row: Contrast) -> Contrast:
            coarse = self._coarse(row.feature)
            if (slot := coarse.nearest(row.point)) < 0 or slot == coarse.pooled:
                return replace(
                    row, at="a rare level" if coarse.axis.has_levels else "an extreme", point=None, gap=np.nan
                )
            point = coarse.axis.grid[slot] if slot < len(coarse.axis.grid) else None
            return replace(row, at=slot_texts(coarse.axis)[slot], point=point, gap=float(f"{row.gap:.3g}"))

        return replace(contrasts, rows=tuple(map(coarsened, contrasts.rows)))

    def check(self, check: Check, evidence: Evidence, info: Info, direction: int) -> Check:
        """The check in words of our own, because its own quote levels and the values of single rows."""
        if not check.flagged or check.kind == "extrapolation":  # which names only features
            return replace(check, slots=())
        curve, share, where = evidence.dependence, percent(check.value), ""
        if check.slots and self.showable([check.feature]):
            coarse = self._coarse(check.feature)
            slot = coarse.nearest(curve.grid[check.slots[0]] if check.slots[0] < len(curve.grid) else None)
            if slot >= 0:
                where = f" {'at' if coarse.axis.has_levels else 'near'} {slot_texts(coarse.axis)[slot]}"
        if check.kind == "thin_levels":
            detail = f"{counted(int(check.value), 'level')} with fewer than {FEWEST_ROWS} rows."
            if not curve.axis.has_levels:
                detail = f"It is missing in fewer than {FEWEST_ROWS} rows, too few to learn from."
        elif check.kind == "monotonicity":
            declared = "increasing, but falls" if direction > 0 else "decreasing, but rises"
            detail = f"Declared {declared} somewhere for {share} of the rows."
        elif check.kind == "pd_vs_ale":
            detail = f"PD and ALE differ by {share} of the effect{where and ', most'}{where}."
        elif where:
            target = 0 if check.target is None else info.targets.index(check.target)
            jump = np.diff(curve.means[0, list(check.slots), target])[0]
            detail = f"The curve {'rises' if jump > 0 else 'falls'} by {rounded(abs(jump), 2)}{where}"
            detail += f", which is {share} of its range."
        else:
            detail = "The curve jumps among the few most extreme values, which are not drawn."
        return replace(check, detail=detail, slots=())

    def common_classes(self, classes: Sequence[Any], counts: np.ndarray) -> list[Any]:
        return [label for label, count in zip(classes, counts, strict=True) if count >= self.least]

    def notes(self, infos: Iterable[Info]) -> list[str]:
        """The results' notes, once each and quoting no values, with a count in place of those on other columns."""
        notes = dict.fromkeys(
            replace(
                note,
                quoted=(),
                details=("see the Explainer's notes",) if note.topic in _RELAYED else note.details,
            )
            for info in infos
            for note in info.facts
        )
        kept = [str(note) for note in notes if self.unnamed.isdisjoint(note.columns)]
        if self.unnamed:
            kept.append(f"The table has {counted(len(self.unnamed), 'other column')}, not taken as features.")
        return kept

    def statement(self) -> str:
        """What the file holds, for its reader."""
        if self.least == 1:
            return (
                "It is for private use: it names rare levels, and its points and thin lines are single rows."
            )
        return (
            f"Each level, bin, segment, point and thin line stands for at least {self.least} rows. Rarer levels "
            "are pooled, the most extreme values are left out, numbers are rounded, and no cell is quoted."
        )


def _moved(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values (..., slots, targets) on other slots. NaN where any that they come from is, or there are none."""
    is_unknown = ((weights > 0) @ np.isnan(values)) | ~weights.any(axis=1)[:, None]
    return np.where(is_unknown, np.nan, weights @ np.nan_to_num(values))
