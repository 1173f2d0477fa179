"""Partial dependence of single features, with or without the individual curves that it averages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows, row_numbers
from interplay.context.grid_plan import GridPlan
from interplay.data.axis import as_text, observe_all
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.rows import Rows
from interplay.data.segments import Segments, segment
from interplay.data.table import Table
from interplay.engines.base import Change
from interplay.errors import check_count, listing
from interplay.methods.effects.averages import average, centre
from interplay.methods.effects.exemplar import typical_row
from interplay.models import Output
from interplay.results.curves import Curve, Curves, IceRows

MOST_LEVELS = 500


@dataclass(frozen=True)
class IceRequest:
    n_curves: int | None
    rows: Any


def dependence_curves(
    context: Context,
    plan: GridPlan,
    output: Output,
    *,
    center: Any = False,
    approx: bool = False,
    by: Any = None,
    by_bins: int | None = None,
    background: Any = None,
    max_rows: MaxRows = "auto",
    ice: IceRequest | None = None,
) -> Curves:
    centres = _centres(context, plan.grids, center)
    changes = [
        Change.lattice({j: grid.slots.append(centres[j]) if centres else grid.slots})
        for j, grid in plan.grids.items()
    ]
    rows, whole = context.background(background)
    segments = segment(by, by_bins, rows, whole)
    parts = segments.split(rows)
    chosen = None if ice is None else _choose_rows(context, ice, rows, whole, segments, parts)

    limit = max_rows if background is None else None
    averaged = [typical_row(part) for part in parts] if approx else parts
    averages = [
        average(context, part, changes, output, limit, centred=bool(centres), budget_share=1 / len(parts))
        for part in averaged
    ]
    lines: list[Any] = [None] * len(changes)
    ice_rows = line_weights = None
    if chosen is not None:
        ice_rows, lines = _individual(context, rows, whole, chosen, changes, output)
        lines = [centre(found) for found in lines] if centres else lines
        # Rows that were drawn by weight must not be weighted again.
        is_drawn = ice is not None and ice.rows is None and (chosen >= 0).sum() < len(rows)
        line_weights = (
            np.ones(chosen.shape) if is_drawn else rows.weights_of(chosen.ravel()).reshape(chosen.shape)
        )

    curves = {
        axis.name: Curve(
            axis,
            np.array([found.means[number] for found in averages]),
            np.array([found.errors[number] for found in averages]),
            lines[number],
            line_weights,
            centres[j].values[0] if centres else None,
        )
        for number, (j, axis) in enumerate(plan.axes.items())
    }
    notes = [
        *plan.notes,
        *["Approximate: computed from one typical row, not averaged over the data."] * bool(approx),
    ]
    exact = not approx and all(found.exact for found in averages)
    info = context.info(output, sum(found.n_rows for found in averages), exact, notes, background is None)
    return Curves(curves, info, "approx" if approx else "pd", segments.labels, segments.name, ice_rows)


def _centres(context: Context, grids: dict[int, Grid], center: Any) -> dict[int, Column]:
    if not isinstance(center, bool | np.bool_ | Mapping):
        raise ValueError(f"center must be True, False or a dict such as {{'age': 40}}, not {center!r}.")
    centres = {j: grid.slots.take(np.zeros(1, np.intp)) for j, grid in grids.items()} if center else {}
    for key, value in center.items() if isinstance(center, Mapping) else ():
        if (j := context.feature(key, "center")) not in grids:
            continue
        points, centres[j] = grids[j].points, grids[j].slots.holding([value])
        held = centres[j].values[0]
        if centres[j].has_levels and held not in points.tolist():
            raise ValueError(
                f"center: {value!r} is not in the grid of {key!r}. Choose from {listing(points.tolist())}."
            )
        if not centres[j].has_levels and not (len(points) and points.min() <= held <= points.max()):
            span = " to ".join(as_text(np.sort(points)[[0, -1]])) if len(points) else "empty"
            raise ValueError(
                f"center: {value!r} is outside the grid of {key!r} ({span}). "
                "Choose a value within it, or widen it with grid or percentiles."
            )
    return centres


def _choose_rows(
    context: Context, ice: IceRequest, rows: Rows, whole: Table, segments: Segments, parts: list[Rows]
) -> np.ndarray:
    """Places in `rows` of each segment's curves, padded with -1."""
    if ice.rows is not None:
        if whole is context.whole:
            context.check_rows_in_memory("rows")
        places = _given_places(ice.rows, rows, len(whole))
        chosen = [places[segments.of_row[places] == number] for number in range(len(parts))]
    else:
        size = (
            len(rows)
            if ice.n_curves is None
            else check_count("n_curves (or None for every row)", ice.n_curves)
        )
        rng = context.rng("ice")
        chosen = [np.flatnonzero(segments.of_row == n)[part.pick(size, rng)] for n, part in enumerate(parts)]
    width = max(len(places) for places in chosen)
    return np.array([np.pad(places, (0, width - len(places)), constant_values=-1) for places in chosen])


def _given_places(wanted: Any, rows: Rows, n_rows: int) -> np.ndarray:
    numbers, place_of = row_numbers(wanted, n_rows), np.full(n_rows, -1)
    place_of[rows.numbers] = np.arange(len(rows))
    if (place_of[numbers] < 0).any():
        absent = listing(numbers[place_of[numbers] < 0].tolist())
        raise ValueError(f"rows {absent} have weight 0 or are outside the background. Choose others.")
    return place_of[numbers]


def _individual(
    context: Context, rows: Rows, whole: Table, chosen: np.ndarray, changes: list[Change], output: Output
) -> tuple[IceRows, list[np.ndarray]]:
    real = chosen >= 0
    found = context.engine.individual(rows.take(chosen[real], None), [Change(), *changes], output)

    def by_segment(values: np.ndarray) -> np.ndarray:
        if real.all():
            return values.reshape(*chosen.shape, *values.shape[1:])
        padded = np.full((*chosen.shape, *values.shape[1:]), np.nan)
        padded[real] = values
        return padded

    predictions, *lines = map(by_segment, found)
    shown = whole.take(rows.numbers[np.where(real, chosen, chosen.max()).ravel()])
    numbers = context.positions(rows.numbers[chosen]) if whole is context.whole else rows.numbers[chosen]
    return IceRows(np.where(real, numbers, -1), predictions, observe_all(shown)), lines
