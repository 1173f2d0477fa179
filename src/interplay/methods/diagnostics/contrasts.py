"""How far the shapes of partial dependence curves differ between segments, or between models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.bind import first_on_other_rows
from interplay.context.grid_plan import (
    SURFACE_LEVELS,
    GridSpec,
)
from interplay.context.query import Query
from interplay.data.axis import Axis, slot_texts
from interplay.data.segments import segment
from interplay.results.contrasts import Contrast, Contrasts

GRID = GridSpec(resolution=20, most_levels=SURFACE_LEVELS)
_FEWEST_ROWS = 10
_N_DRAWS = 400


def between_segments(query: Query, by: Any, by_bins: int | None) -> Contrasts:
    """Contrast each segment's curves with those of all the other rows."""
    segments = segment(by, by_bins, query.rows, query.plan.table)
    if len(segments.labels) < 2:
        raise ValueError("by gives fewer than two segments. Name a column with several values.")
    parts, labels = query.by_segment(segments), [str(label) for label in segments.labels]
    samples = [_planned(part, 1 / len(parts)) for part in parts]
    totals, found = np.array([part.rows.weights_of().sum() for part in parts]), list[Contrast]()
    rounding = _rounding(query)
    curves = [_curves(sample, f"segment {place}") for place, sample in enumerate(samples)]
    for axis, each in zip(query.grids.axes.values(), zip(*curves, strict=True), strict=True):
        stacked = np.array(each)
        for place in range(len(parts) == 2, len(parts)):  # two segments have one difference
            others = np.where(np.arange(len(parts)) == place, 0, totals)
            gaps = stacked[place] - np.tensordot(others / others.sum(), stacked, 1)
            groups = labels[place], labels[0] if len(parts) == 2 else "all others"
            n_rows = min(len(parts[place].rows), len(query.rows) - len(parts[place].rows))
            found += _contrasts(axis, gaps, groups, query.output.targets, rounding, n_rows)
    return Contrasts(rows=tuple(found), by=segments.name, info=query.info(used=[one.plan for one in samples]))


def between_models(queries: Mapping[str, Query]) -> Contrasts:
    """Contrast each model's curves with the first's. A curve is flat for a feature that its model does not take."""
    same_rows = first_on_other_rows({name: query.context for name, query in queries.items()}) is None
    size = min(_planned(query.in_memory(), 1.0).plan.n_rows for query in queries.values())
    samples = {name: query.in_memory().at_most(size) for name, query in queries.items()}
    (reference, first), *others = queries.items()

    def curves_of(name: str) -> dict[str, tuple[Axis, np.ndarray]]:
        # The same draws for the same rows, so that what the models share cancels.
        curves = _curves(samples[name], "models" if same_rows else f"model {name}")
        return {
            axis.name: (axis, one)
            for axis, one in zip(samples[name].grids.axes.values(), curves, strict=True)
        }

    base, found = curves_of(reference), list[Contrast]()
    for name, query in others:
        own, rounding = curves_of(name), _rounding(first) + _rounding(query)
        for feature in base | own:
            terms = [(sign, *part[feature]) for sign, part in ((-1, base), (1, own)) if feature in part]
            axis = min((axis for _, axis, _ in terms), key=lambda axis: axis.n_slots)
            gaps = np.sum([sign * curve[:, : axis.n_slots] for sign, _, curve in terms], axis=0)
            found += _contrasts(axis, gaps, (name, reference), first.output.targets, rounding, size)
    info = samples[reference].info(exact=all(sample.plan.is_exact for sample in samples.values()))
    return Contrasts(rows=tuple(found), by="model", info=info)


def _rounding(query: Query) -> np.ndarray:
    return 16 * query.engine.rounding(query.rows, query.output)


def _planned(query: Query, share: float) -> Query:
    changes = [query.grids.change(j) for j in query.features]
    return budget.for_predictions(query, changes, share, most=budget.CONTRAST_ROWS)


def _curves(query: Query, purpose: str) -> Iterator[np.ndarray]:
    """Each feature's mean curve, and then draws of its error: (1 + draws, slots, targets).

    The draws are a multiplier bootstrap over the rows.
    """
    rows, shares = query.rows, query.rows.shares()
    multipliers = query.context.rng(purpose).standard_normal((_N_DRAWS, len(rows))) * shares
    multipliers -= multipliers.sum(axis=1, keepdims=True) * shares
    mixing = np.vstack([shares, multipliers])
    for j in query.features:
        yield np.tensordot(mixing, query.engine.individual(rows, [query.grids.change(j)], query.output)[0], 1)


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
