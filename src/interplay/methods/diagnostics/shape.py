"""Checks on the shape of a feature's curves: PD against ALE, and cliffs."""

import numpy as np

from interplay.data.axis import Axis
from interplay.results.curves import Curve
from interplay.results.diagnostics import Check
from interplay.wording import number, percent, slot_texts

_LEAST_GAP = 0.3  # of the stronger curve's standard deviation
_LEAST_GAP_OF_SPREAD = 0.05
_LEAST_GAP_IN_ERRORS = 3
_LEAST_CLIFF = 1 / 3  # of the curve's range
_LEAST_CLIFF_OF_SPREAD = 0.25
_WIDEST_CLIFF = 1 / 8  # of the grid's span


def align(ale: Curve, dependence: Curve) -> tuple[Curve, np.ndarray]:
    """ALE on the grid of PD and at its height, and a weight for each slot at which both were computed."""
    axis = dependence.axis
    place = {value: slot for slot, value in enumerate(axis.grid.tolist())}
    slots = np.array([place.get(value, -1) for value in ale.grid.tolist()], np.intp)
    sources = np.flatnonzero(slots >= 0)
    weights = np.zeros(axis.n_slots)
    weights[slots[sources]] = ale.axis.shares[sources]

    def moved(values: np.ndarray) -> np.ndarray:
        found = np.full(dependence.means.shape[1:], np.nan)
        if not axis.has_levels and len(ale.grid):
            x, edges = axis.grid.astype(np.float64), ale.grid.astype(np.float64)
            found[: len(x)] = np.column_stack([np.interp(x, edges, y) for y in values[: len(edges)].T])
        found[slots[sources]] = values[sources]
        if axis.has_missing and ale.axis.has_missing:
            found[-1] = values[-1]
        return found

    means, shared = moved(ale.means[0]), weights > 0
    levelled = shared if shared.any() else np.isfinite(means[:, 0])
    if levelled.any():
        gaps = (dependence.means[0] - means)[levelled]
        means += np.average(gaps, axis=0, weights=weights[shared] if shared.any() else None)
    return Curve(axis, means[None], moved(ale.errors[0])[None]), weights


def disagreement(dependence: Curve, ale: Curve, weights: np.ndarray, output: int, spread: float) -> Check:
    """The root mean square gap between the curves, over the standard deviation of the stronger."""
    shared = np.flatnonzero(weights)
    if len(shared) < 2:
        return Check(dependence.name, "pd_vs_ale", 0.0)
    shares = weights[shared] / weights.sum()
    one, other = (curve.means[0, shared, output] for curve in (dependence, ale))

    def size(values: np.ndarray) -> float:
        return float(np.sqrt(shares @ values**2))

    gap, strength = size(one - other), max(size(values - shares @ values) for values in (one, other))
    # The error of PD is mostly that of its height, which the alignment removes.
    noise = size(ale.errors[0, shared, output])
    value = gap / strength if strength > 1e-6 * spread else 0.0
    if value < _LEAST_GAP or gap <= max(_LEAST_GAP_OF_SPREAD * spread, _LEAST_GAP_IN_ERRORS * noise):
        return Check(dependence.name, "pd_vs_ale", value)
    widest = int(shared[np.abs(one - other).argmax()])
    detail = (
        f"PD and ALE differ by {number(gap)}, which is {percent(value)} of the effect, and most at "
        f"{slot_texts(dependence.axis)[widest]}. ALE stays closer to the data."
    )
    return Check(dependence.name, "pd_vs_ale", value, detail, (widest,))


def cliff(dependence: Curve, output: int, spread: float) -> Check:
    """The largest jump between close neighbours on the grid, as a share of the curve's range."""
    values = dependence.means[0, : len(dependence.grid), output]
    jumps = np.diff(values) * _is_narrow(dependence.axis)
    if not len(jumps) or np.ptp(values) <= 1e-6 * spread or not jumps.any():
        return Check(dependence.name, "cliff", 0.0)
    step = int(np.abs(jumps).argmax())
    jump, texts = abs(jumps[step]), slot_texts(dependence.axis)
    value = float(jump / np.ptp(values))
    if value < _LEAST_CLIFF or jump <= _LEAST_CLIFF_OF_SPREAD * spread:
        return Check(dependence.name, "cliff", value)
    detail = (
        f"The curve {'rises' if jumps[step] > 0 else 'falls'} by {number(jump)} between {texts[step]} and "
        f"{texts[step + 1]}, which is {percent(value)} of its range."
    )
    return Check(dependence.name, "cliff", value, detail, (step, step + 1))


def _is_narrow(axis: Axis) -> np.ndarray:
    if axis.has_levels or len(axis.grid) < 2:
        return np.zeros(max(len(axis.grid) - 1, 0), bool)
    widths = np.diff(axis.grid.astype(np.float64))
    return widths <= _WIDEST_CLIFF * widths.sum()
