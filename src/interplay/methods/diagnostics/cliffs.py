"""Jumps of a curve between close values, anywhere in the feature's range."""

from dataclasses import replace

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.data.axis import Axis, slot_texts
from interplay.data.brackets import Brackets
from interplay.data.grids import Grid
from interplay.engines.base import Change
from interplay.results.curves import Curve
from interplay.results.diagnostics import Check
from interplay.wording import number, percent

_LEAST_CLIFF = 1 / 3  # of the curve's range
_LEAST_CLIFF_OF_SPREAD = 0.25
_WIDEST_CLIFF = 1 / 8  # of the grid's span
_TAIL_SHARES = np.array([0, 0.002, 0.005, 0.995, 0.998, 1])
_STEPS_IN_SPAN = 50


def tail_cliffs(query: Query, spreads: np.ndarray) -> dict[int, np.ndarray]:
    """For each feature, the ends of the largest jump between close values in each tail, if it could matter.

    The grids stop short of the tails, which can be far longer than they are. So each stretch of a tail is
    halved, and the half with more change kept: a slope's change then vanishes, and a cliff's stays.
    """
    rows, output = query.in_memory().at_most(budget.TAIL_ROWS).rows, query.output
    going = {j: one for j, grid in query.grids.grids.items() if (one := _tail_stretches(grid)) is not None}
    found = {}
    while going:
        values = {j: one.values(one.marks(2)) for j, one in going.items()}
        changes = [Change.lattice({j: going[j].column.holding(own.ravel())}) for j, own in values.items()]
        for (j, own), lines in zip(
            values.items(), query.engine.individual(rows, changes, output), strict=True
        ):
            curve = np.tensordot(rows.shares(), lines, 1).reshape(*own.shape, -1)
            halves = np.nan_to_num(np.abs(np.diff(curve, axis=1)) / np.maximum(spreads, 1e-300)).max(axis=2)
            brackets, jumps = going.pop(j).part(2, halves.argmax(axis=1)), halves.max(axis=1)
            is_large = jumps > _LEAST_CLIFF_OF_SPREAD / 2
            brackets = replace(brackets, low=brackets.low[is_large], high=brackets.high[is_large])
            ends, points = (
                brackets.values(np.array([brackets.low, brackets.high])),
                query.grids.grids[j].points,
            )
            is_wide = np.diff(ends.astype(np.float64), axis=0)[0] > _span(points) / _STEPS_IN_SPAN
            if (is_wide & brackets.is_open).any():
                going[j] = brackets
            elif is_large.any():
                tails = [ends[0] < points[0], ends[0] >= points[0]]
                found[j] = ends[:, [np.argmax(jumps[is_large] * tail) for tail in tails if tail.any()]].T
    return found


def _tail_stretches(grid: Grid) -> Brackets | None:
    profile, points = grid.profile, grid.points
    if grid.slots.has_levels or len(points) < 2:
        return None
    quantiles = profile.quantiles(_TAIL_SHARES)
    marks = np.union1d(quantiles[(quantiles < points[0]) | (quantiles > points[-1])], points[[0, -1]])
    is_tail = marks[:-1] != points[0]
    return Brackets.between(profile, marks[:-1][is_tail], marks[1:][is_tail]) if is_tail.any() else None


def _span(points: np.ndarray) -> float:
    return float(np.ptp(points.astype(np.float64)))


def cliff(dependence: Curve, usual: Axis, output: int, spread: float) -> Check:
    """The largest jump between close neighbours, as a share of the curve's range.

    The range is that over the `usual` grid and, for a jump in a tail, from there out to the jump.
    """
    points, values = dependence.grid, dependence.means[0, : len(dependence.grid), output]
    if usual.has_levels or len(usual.grid) < 2:
        return Check(dependence.name, "cliff", np.nan)
    is_close = np.diff(points.astype(np.float64)) <= _WIDEST_CLIFF * _span(usual.grid)
    if not is_close.any():
        return Check(dependence.name, "cliff", np.nan)
    first, last = np.searchsorted(points, usual.grid[[0, -1]])
    ranges = np.full(len(is_close), np.ptp(values[first : last + 1]))
    for step in (*range(first), *range(last, len(is_close))):
        ranges[step] = np.ptp(values[min(first, step) : max(last, step + 1) + 1])
    jumps = np.diff(values) * is_close
    shares = np.abs(jumps) / np.where(ranges > 1e-6 * spread, ranges, np.inf)
    is_cliff = (shares >= _LEAST_CLIFF) & (np.abs(jumps) > _LEAST_CLIFF_OF_SPREAD * spread)
    if not is_cliff.any():
        return Check(dependence.name, "cliff", float(shares.max()))
    step, texts = int(np.abs(jumps * is_cliff).argmax()), slot_texts(dependence.axis)
    detail = (
        f"The curve {'rises' if jumps[step] > 0 else 'falls'} by {number(abs(jumps[step]))} between "
        f"{texts[step]} and {texts[step + 1]}, which is {percent(shares[step])} of its range."
    )
    return Check(dependence.name, "cliff", float(shares[step]), detail, (step, step + 1))
