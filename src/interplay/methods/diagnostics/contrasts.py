"""How far the shapes of partial dependence curves differ between segments, or between models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from interplay.context.context import Context, MaxRows, row_limit
from interplay.context.grid_plan import GridPlan
from interplay.data.axis import Axis
from interplay.data.rows import Rows
from interplay.data.segments import segment
from interplay.engines.base import Change
from interplay.models import Output
from interplay.results.contrasts import Contrast, Contrasts
from interplay.wording import slot_texts

RESOLUTION = 20
MOST_LEVELS = 40
_MOST_ROWS = 1000
_FEWEST_ROWS = 10
_N_DRAWS = 400


class Side(NamedTuple):
    """One model to compare."""

    context: Context
    plan: GridPlan
    output: Output


def between_segments(side: Side, by: Any, by_bins: int | None, max_rows: MaxRows) -> Contrasts:
    """Each segment against all the other rows."""
    context, plan, output = side
    segments = segment(by, by_bins, context.rows, context.whole)
    if len(segments.labels) < 2:
        raise ValueError("by gives fewer than two segments. Name a column with several values.")
    parts, labels = segments.split(context.rows), [str(label) for label in segments.labels]
    samples = [_sample(side, part, max_rows, len(parts)) for part in parts]
    totals, found = np.array([part.weights_of().sum() for part in parts]), list[Contrast]()
    rounding = _rounding(side)
    curves = [_curves(side, rows, f"segment {place}") for place, rows in enumerate(samples)]
    for axis, each in zip(plan.axes.values(), zip(*curves, strict=True), strict=True):
        stacked = np.array(each)
        for place in range(len(parts) == 2, len(parts)):  # two segments have one difference
            others = np.where(np.arange(len(parts)) == place, 0, totals)
            gaps = stacked[place] - np.tensordot(others / others.sum(), stacked, 1)
            groups = labels[place], labels[0] if len(parts) == 2 else "all others"
            n_rows = min(len(parts[place]), len(context.rows) - len(parts[place]))
            found += _contrasts(axis, gaps, groups, output.targets, rounding, n_rows)
    n_used = sum(map(len, samples))
    info = context.info(output, n_used, n_used == len(context.rows), plan.notes)
    return Contrasts.ranking(found, segments.name, info)


def between_models(sides: Mapping[str, Side], same_rows: bool, max_rows: MaxRows) -> Contrasts:
    """Each model against the first. A model's curve is flat for a feature that it does not take."""
    (reference, first), *others = sides.items()
    size = min(len(_sample(side, side.context.rows, max_rows)) for side in sides.values())

    def curves_of(name: str) -> dict[str, tuple[Axis, np.ndarray]]:
        side = sides[name]
        rows = side.context.rows.sample(size, side.context.rng("contrasts"))
        # The same draws for the same rows, so that what the models share cancels.
        curves = _curves(side, rows, "models" if same_rows else f"model {name}")
        return {axis.name: (axis, one) for axis, one in zip(side.plan.axes.values(), curves, strict=True)}

    base, found = curves_of(reference), list[Contrast]()
    for name, side in others:
        own, rounding = curves_of(name), _rounding(first) + _rounding(side)
        for feature in base | own:
            terms = [(sign, *part[feature]) for sign, part in ((-1, base), (1, own)) if feature in part]
            axis = min((axis for _, axis, _ in terms), key=lambda axis: axis.n_slots)
            gaps = np.sum([sign * curve[:, : axis.n_slots] for sign, _, curve in terms], axis=0)
            found += _contrasts(axis, gaps, (name, reference), first.output.targets, rounding, size)
    exact = all(size == len(side.context.rows) for side in sides.values())
    return Contrasts.ranking(found, "model", first.context.info(first.output, size, exact, first.plan.notes))


def _rounding(side: Side) -> np.ndarray:
    return 16 * side.context.engine.rounding(side.context.rows, side.output)


def _changes(plan: GridPlan) -> list[Change]:
    return [Change.lattice({j: grid.slots}) for j, grid in plan.grids.items()]


def _sample(side: Side, rows: Rows, max_rows: MaxRows, n_parts: int = 1) -> Rows:
    changes = _changes(side.plan)
    affordable = side.context.engine.affordable_rows(changes) // n_parts if changes else _MOST_ROWS
    size = row_limit(max_rows, len(rows), min(affordable, _MOST_ROWS))
    return rows.sample(size, side.context.rng("contrasts"))


def _curves(side: Side, rows: Rows, purpose: str) -> Iterator[np.ndarray]:
    """For each feature (1 + draws, slots, outputs): the mean curve, then draws of its error.

    The draws are a multiplier bootstrap over the rows.
    """
    shares = rows.shares()
    multipliers = side.context.rng(purpose).standard_normal((_N_DRAWS, len(rows))) * shares
    multipliers -= multipliers.sum(axis=1, keepdims=True) * shares
    mixing = np.vstack([shares, multipliers])
    for change in _changes(side.plan):
        yield np.tensordot(mixing, side.context.engine.individual(rows, [change], side.output)[0], 1)


def _contrasts(
    axis: Axis,
    gaps: np.ndarray,
    groups: Sequence[str],
    targets: Sequence[Any],
    rounding: np.ndarray,
    n_rows: int,
) -> Iterator[Contrast]:
    shares = axis.shares / axis.shares.sum() if axis.shares.any() else np.full(axis.n_slots, 1 / axis.n_slots)
    gaps = gaps - (shares @ gaps)[:, None]
    sizes, texts = np.sqrt(shares @ gaps**2), slot_texts(axis)
    for output, target in enumerate(targets):
        # A size is off by at most the size of the curve's error. Unlike a plain interval, this holds at 0.
        size, reach = float(sizes[0, output]), float(np.quantile(sizes[1:, output], 0.95) + rounding[output])
        lower, upper = (max(size - reach, 0.0), size + reach) if n_rows >= _FEWEST_ROWS else (0.0, np.nan)
        widest = int(np.argmax(np.abs(gaps[0, :, output]) * (shares > 0)))
        gap = float(gaps[0, widest, output])
        yield Contrast(axis.name, groups[0], groups[1], target, size, lower, upper, texts[widest], gap)
