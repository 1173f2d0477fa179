"""Partial dependence of single features, with or without the individual curves that it averages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.context.query import Query
from interplay.context.row_plan import RowPlan
from interplay.data.axis import observe
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.segments import Segments, segment
from interplay.engines.base import Change
from interplay.errors import check_count, listing
from interplay.methods.effects.averages import at_offsets, average, centre
from interplay.methods.effects.exemplar import typical_row
from interplay.methods.over_folds import critical_value
from interplay.notes import Note, Topic
from interplay.results.curves import Curve, Curves, IceRows
from interplay.wording import as_text


@dataclass(frozen=True)
class IceChoice:
    """Which rows get a curve of their own: so many at random, or those at some positions."""

    n_curves: int | None
    rows: Any = None


def dependence_curves(
    query: Query,
    *,
    center: Any = False,
    approx: bool = False,
    by: Any = None,
    by_bins: int | None = None,
    ice: IceChoice | None = None,
) -> Curves:
    """Partial dependence on the query's grids, for each segment."""
    centres, rows = _centres(query.context, query.grids.grids, center), query.rows
    changes = [
        Change.lattice({j: grid.slots.append(centres[j]) if centres else grid.slots})
        for j, grid in query.grids.grids.items()
    ]
    segments = segment(by, by_bins, rows, query.plan.table)
    parts = query.by_segment(segments)
    chosen = None if ice is None else _choose_rows(query, ice, segments, parts)
    averaged = [part.over(typical_row(part.rows)) for part in parts] if approx else parts
    averages = [average(part, changes, centred=bool(centres), share=1 / len(parts)) for part in averaged]
    lines: list[Any] = [None] * len(changes)
    ice_rows = line_weights = None
    if ice is not None and chosen is not None:
        ice_rows, lines = _individual(query, chosen, changes)
        lines = [centre(found) for found in lines] if centres else lines
        # Rows that were drawn by weight must not be weighted again.
        is_drawn = ice.rows is None and (chosen >= 0).sum() < len(rows)
        line_weights = (
            np.ones(chosen.shape) if is_drawn else rows.weights_of(chosen.ravel()).reshape(chosen.shape)
        )
    curves = {
        axis.name: Curve(
            axis=axis,
            means=np.array([found.means[number] for found in averages]),
            errors=np.array([found.errors[number] for found in averages]),
            critical_value=critical_value(query),
            lines=lines[number],
            line_weights=line_weights,
            center=centres[j].values[0] if centres else None,
        )
        for number, (j, axis) in enumerate(query.grids.axes.items())
    }
    notes = [Note(Topic.TYPICAL_ROW)] if approx else []
    return Curves(
        curves=curves,
        info=at_offsets(
            query.info(*notes, used=[found.plan for found in averages], exact=not approx), averaged
        ),
        method="approx" if approx else "pd",
        segments=segments.labels,
        by=segments.name,
        ice_rows=ice_rows,
    )


def _centres(context: Context, grids: dict[int, Grid], center: Any) -> dict[int, Column]:
    if not isinstance(center, bool | np.bool_ | Mapping):
        raise ValueError(f"center must be True, False or a dict such as {{'age': 40}}, not {center!r}.")
    centres = {j: grid.slots.take(np.zeros(1, np.intp)) for j, grid in grids.items()} if center else {}
    for j, value in context.by_feature(center if isinstance(center, Mapping) else {}, "center").items():
        if j not in grids:
            continue
        points, centres[j] = grids[j].points, grids[j].slots.holding([value])
        held = centres[j].values[0]
        if centres[j].has_levels and held not in points.tolist():
            raise ValueError(
                f"center: {value!r} is not in the grid of {context.names[j]!r}. Choose from {listing(points.tolist())}."
            )
        if not centres[j].has_levels and not (len(points) and points.min() <= held <= points.max()):
            span = " to ".join(as_text(np.sort(points)[[0, -1]])) if len(points) else "empty"
            raise ValueError(
                f"center: {value!r} is outside the grid of {context.names[j]!r} ({span}). "
                "Choose a value within it, or widen it with grid or percentiles."
            )
    return centres


def _choose_rows(query: Query, ice: IceChoice, segments: Segments, parts: list[Query]) -> np.ndarray:
    """Places in the query's rows of each segment's curves, padded with -1."""
    if ice.rows is not None:
        places = _given_places(ice.rows, query.plan)
        chosen = [places[segments.of_row[places] == number] for number in range(len(parts))]
    else:
        wanted = len(query.rows) if ice.n_curves is None else ice.n_curves
        size, rng = check_count("n_curves (or None for every row)", wanted), query.context.rng("ice")
        chosen = [
            np.flatnonzero(segments.of_row == n)[part.rows.pick(size, rng)] for n, part in enumerate(parts)
        ]
    width = max(len(places) for places in chosen)
    return np.array([np.pad(places, (0, width - len(places)), constant_values=-1) for places in chosen])


def _given_places(wanted: Any, plan: RowPlan) -> np.ndarray:
    numbers, place_of = plan.numbers_at(wanted), np.full(len(plan.table), -1)
    place_of[plan.rows.numbers] = np.arange(len(plan.rows))
    if (place_of[numbers] < 0).any():
        absent = listing(numbers[place_of[numbers] < 0].tolist())
        raise ValueError(f"rows {absent} have weight 0 or are outside the background. Choose others.")
    return place_of[numbers]


def _individual(query: Query, chosen: np.ndarray, changes: list[Change]) -> tuple[IceRows, list[np.ndarray]]:
    rows, real = query.rows, chosen >= 0
    found = query.engine.individual(rows.take(chosen[real], None), [Change(), *changes], query.output)

    def by_segment(values: np.ndarray) -> np.ndarray:
        if real.all():
            return values.reshape(*chosen.shape, *values.shape[1:])
        padded = np.full((*chosen.shape, *values.shape[1:]), np.nan)
        padded[real] = values
        return padded

    predictions, *lines = map(by_segment, found)
    shown = query.plan.table.take(rows.numbers[np.where(real, chosen, chosen.max()).ravel()])
    numbers = np.where(real, query.plan.positions(rows.numbers[chosen]), -1)
    return IceRows(
        numbers=numbers, predictions=predictions, columns=observe(shown, query.context.names, query.names)
    ), lines
