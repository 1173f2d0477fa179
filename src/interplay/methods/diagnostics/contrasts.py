"""How far the shapes of partial dependence curves differ between segments, or between models.

A size is off by at most the size of the curves' error, whose square is a weighted sum of chi-squares. Its
upper tail is heaviest when there is only one term (Székely and Bakirov, 2003), so Student's t bounds it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.bind import first_on_other_rows
from interplay.context.grid_plan import SURFACE_LEVELS, GridSpec
from interplay.context.query import Query
from interplay.data.axis import Axis, slot_texts
from interplay.data.rows import Rows
from interplay.data.segments import segment
from interplay.engines.moments import Moments
from interplay.results.contrasts import FALSE_ALARMS, Contrast, Contrasts

GRID = GridSpec(resolution=20, most_levels=SURFACE_LEVELS)
_FEWEST_ROWS = 10
# The least sizes that matter, in standard deviations of the predictions.
_LEAST_BETWEEN_SEGMENTS = 0.05
_LEAST_BETWEEN_MODELS = 0.1
_MOST_FROM_REFITTING = 0.3


@dataclass(frozen=True)
class _AveragedCurve:
    """A weighted mean of centred curves, (slots, targets), and for each target how well it is known.

    Attributes
    ----------
    variance : the expected square of the size of its error, as a sum with a term for each row.
    squares : the sum of those terms' squares, which says how few rows the variance rests on.
    inverse_rows : one over the effective number of rows.
    """

    values: np.ndarray
    variance: np.ndarray
    squares: np.ndarray
    inverse_rows: float

    @classmethod
    def of(cls, lines: np.ndarray, rows: Rows, axis: Axis) -> "_AveragedCurve":
        """From each row's curve, (rows, slots, targets)."""
        shares, slot_shares = rows.shares(), _slot_shares(axis)
        lines = lines - (slot_shares @ lines)[:, None]
        mean = np.tensordot(shares, lines, 1)
        # A heavy row pulls the mean towards itself, and so hides part of its own distance.
        terms = (shares**2 / np.maximum(1 - shares, 1e-12))[:, None] * (slot_shares @ (lines - mean) ** 2)
        return cls(mean, terms.sum(axis=0), (terms**2).sum(axis=0), float(shares @ shares))

    @classmethod
    def combined(cls, curves: Sequence["_AveragedCurve"], factors: np.ndarray) -> "_AveragedCurve":
        """A weighted sum of means over different rows."""
        return cls(
            np.tensordot(factors, [curve.values for curve in curves], 1),
            factors**2 @ [curve.variance for curve in curves],
            factors**4 @ [curve.squares for curve in curves],
            float(factors**2 @ [curve.inverse_rows for curve in curves]),
        )

    @property
    def scatter(self) -> np.ndarray:
        """The mean square distance of a row's curve from the mean."""
        return self.variance / self.inverse_rows


@dataclass(frozen=True)
class _Gap:
    """The difference between two curves before it is judged. `least` is the size that would matter."""

    axis: Axis
    groups: tuple[str, str]
    curve: _AveragedCurve
    least: np.ndarray
    n_rows: int  # on the smaller side


def between_segments(
    query: Query, by: Any, by_bins: int | None, scale: str | None, n_models: int
) -> Contrasts:
    """Contrast each segment's curves with those of all the other rows.

    Compared models share the false alarms, but not a default scale: on another's, a link alone would differ.
    """
    query = replace(query, output=query.context.output(scale, list(query.output.targets), "additive"))
    segments = segment(by, by_bins, query.rows, query.plan.table)
    if len(segments.labels) < 2:
        raise ValueError("by gives fewer than two segments. Name a column with several values.")
    parts, labels = query.by_segment(segments), [str(label) for label in segments.labels]
    planned = [_planned(part, 1 / len(parts)) for part in parts]
    samples = [_each_row_once(one) for one in planned]
    totals = np.array([part.rows.weights_of().sum() for part in parts])
    squares = np.array([np.sum(part.rows.weights_of() ** 2) for part in parts])
    least = _LEAST_BETWEEN_SEGMENTS * np.sqrt(np.average([_variance(one) for one in samples], 0, totals))
    counts, gaps = np.array([len(one.rows) for one in samples]), []
    for j, axis in query.grids.axes.items():
        curves = _at_least_pooled([_AveragedCurve.of(_lines(one, j), one.rows, axis) for one in samples])
        for place in range(len(parts) == 2, len(parts)):  # two segments have one difference
            is_other = np.arange(len(parts)) != place
            others = _pooled(curves, totals * is_other, squares * is_other, axis)
            gap = _AveragedCurve.combined([curves[place], others], np.array([1, -1]))
            groups = labels[place], labels[0] if len(parts) == 2 else "all others"
            gaps.append(_Gap(axis, groups, gap, least, min(counts[place], counts[is_other].sum())))
    rows = _judged(gaps, query, _rounding(query), FALSE_ALARMS / n_models)
    return Contrasts(rows=tuple(rows), by=segments.name, info=query.info(used=[one.plan for one in planned]))


def _at_least_pooled(curves: Sequence[_AveragedCurve]) -> list[_AveragedCurve]:
    """A small segment may by chance lack the few rows whose curves stand out, so it borrows their scatter."""
    freedoms = [max(1 / curve.inverse_rows - 1, 1e-12) for curve in curves]
    scatter = np.average([curve.scatter for curve in curves], axis=0, weights=freedoms)
    return [replace(one, variance=np.maximum(one.variance, scatter * one.inverse_rows)) for one in curves]


def _pooled(
    curves: Sequence[_AveragedCurve], totals: np.ndarray, squares: np.ndarray, axis: Axis
) -> _AveragedCurve:
    """The mean over several segments, given their sums of weights and of squared weights."""
    pooled = _AveragedCurve.combined(curves, totals / totals.sum())
    # The segments' shares come from the rows too.
    distances = _slot_shares(axis) @ (np.array([curve.values for curve in curves]) - pooled.values) ** 2
    return replace(pooled, variance=pooled.variance + squares @ distances / totals.sum() ** 2)


def between_models(queries: Mapping[str, Query]) -> Contrasts:
    """Contrast each model's curves with the first's. A curve is flat for a feature that its model does not take."""
    same_rows = first_on_other_rows({name: query.context for name, query in queries.items()}) is None
    size = min(_planned(query.in_memory(), 1.0).plan.n_rows for query in queries.values())
    planned = {name: query.in_memory().at_most(size) for name, query in queries.items()}
    (reference, first), *others = ((name, _each_row_once(one)) for name, one in planned.items())
    spreads = [np.sqrt(np.maximum(_variance(first), _variance(query))) for _, query in others]
    axes = [{axis.name: (j, axis) for j, axis in one.grids.axes.items()} for one in planned.values()]
    gaps = []
    for feature in dict.fromkeys(name for own in axes for name in own):
        base = [(-_lines(first, axes[0][feature][0]), first.rows)] if feature in axes[0] else []
        for (name, query), own, spread in zip(others, axes[1:], spreads, strict=True):
            terms = base + ([(_lines(query, own[feature][0]), query.rows)] if feature in own else [])
            if terms:
                taken = (part[feature][1] for part in (axes[0], own) if feature in part)
                axis = min(taken, key=lambda axis: axis.n_slots)
                gap = _summed(terms, axis, same_rows)
                n_rows = min(len(rows) for _, rows in terms)
                gaps.append(_Gap(axis, (name, reference), gap, _least_between_fits(gap, spread), n_rows))
    rounding = _rounding(first) + np.max([_rounding(query) for _, query in others], axis=0)
    info = planned[reference].info(exact=all(one.plan.is_exact for one in planned.values()))
    return Contrasts(rows=tuple(_judged(gaps, first, rounding, FALSE_ALARMS)), by="model", info=info)


def _summed(terms: Sequence[tuple[np.ndarray, Rows]], axis: Axis, same_rows: bool) -> _AveragedCurve:
    """The sum of several models' mean curves. On the same rows, what the models share cancels."""
    terms = [(lines[:, : axis.n_slots], rows) for lines, rows in terms]
    first, last = terms[0][1], terms[-1][1]
    if (
        same_rows
        and np.array_equal(first.numbers, last.numbers)
        and np.array_equal(first.shares(), last.shares())
    ):
        return _AveragedCurve.of(np.sum([lines for lines, _ in terms], axis=0), first, axis)
    return _AveragedCurve.combined([_AveragedCurve.of(*term, axis) for term in terms], np.ones(len(terms)))


def _least_between_fits(gap: _AveragedCurve, spread: np.ndarray) -> np.ndarray:
    """Two fits of one noisy model disagree row by row, and a part of that survives in the mean."""
    return np.clip(np.sqrt(gap.scatter), _LEAST_BETWEEN_MODELS * spread, _MOST_FROM_REFITTING * spread)


def _rounding(query: Query) -> np.ndarray:
    return 16 * query.engine.rounding(query.rows, query.output)


def _planned(query: Query, share: float) -> Query:
    changes = [query.grids.change(j) for j in query.features]
    return budget.for_predictions(query, changes, share, most=budget.CONTRAST_ROWS)


def _each_row_once(query: Query) -> Query:
    """A sample holds a heavy row several times. Those are one row with a weight, and no more evidence."""
    _, first, place = np.unique(query.rows.numbers, return_index=True, return_inverse=True)
    if len(first) == len(query.rows):
        return query
    return query.over(query.rows.take(first, np.bincount(place, query.rows.weights_of())))


def _lines(query: Query, feature: int) -> np.ndarray:
    return query.engine.individual(query.rows, [query.grids.change(feature)], query.output)[0]


def _variance(query: Query) -> np.ndarray:
    predictions = query.engine.predict(query.rows.at_mean_offset(), query.output)
    return Moments.of(predictions, query.rows.weights_of()).variance


def _slot_shares(axis: Axis) -> np.ndarray:
    return axis.shares / axis.shares.sum() if axis.shares.any() else np.full(axis.n_slots, 1 / axis.n_slots)


def _judged(gaps: Sequence[_Gap], query: Query, rounding: np.ndarray, risk: float) -> Iterator[Contrast]:
    """Give the gaps intervals that all hold at once, but for this risk."""
    from scipy.special import stdtrit

    weights = query.context.rows.weights_of()
    inverse_rows = np.sum(weights**2) / weights.sum() ** 2
    # A gap that is 0 in every row cannot raise an alarm, and so takes no share of the risk.
    n_tests = sum(np.sum(np.abs(gap.curve.values).max(axis=0) > rounding) for gap in gaps)
    for gap in gaps:
        curve, shares, texts = gap.curve, _slot_shares(gap.axis), slot_texts(gap.axis)
        sizes = np.sqrt(shares @ curve.values**2)
        # The size is a mean over the feature's distribution, which the rows only estimate.
        unevenness = shares @ (curve.values**2 - sizes**2) ** 2 / np.maximum(4 * sizes**2, 1e-300)
        variance = curve.variance + inverse_rows * unevenness
        freedom = np.divide(variance**2, curve.squares, np.full(len(sizes), np.inf), where=curve.squares > 0)
        freedom = np.clip(freedom, 1, max(gap.n_rows - 1, 1))
        reach = stdtrit(freedom, 1 - risk / max(n_tests, 1) / 2) * np.sqrt(variance) + rounding
        lower, upper = np.where(sizes > np.maximum(reach, gap.least), sizes - reach, 0.0), sizes + reach
        if gap.n_rows < _FEWEST_ROWS:
            lower, upper = np.zeros(len(sizes)), np.full(len(sizes), np.nan)
        widest = np.argmax(np.abs(curve.values) * (shares > 0)[:, None], axis=0)
        for k, (target, slot) in enumerate(zip(query.output.targets, widest, strict=True)):
            size, low, high, there = map(float, (sizes[k], lower[k], upper[k], curve.values[slot, k]))
            yield Contrast(gap.axis.name, *gap.groups, target, size, low, high, texts[slot], there)
