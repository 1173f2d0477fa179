"""Accumulated local effects (Apley and Zhu, 2020), of one feature and of two."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.data.profile import Profile
from interplay.engines.base import Change, Pair
from interplay.errors import check_count, keyword
from interplay.methods.effects.ale_steps import LevelOrder, Steps, is_known, make_steps
from interplay.methods.effects.averages import at_offsets
from interplay.methods.effects.edges import find_edges
from interplay.methods.effects.hull import within_data
from interplay.methods.effects.surfaces import NamedPairs, numbered_pairs
from interplay.methods.over_folds import critical_value, over_folds
from interplay.models import Output
from interplay.notes import Note
from interplay.results.curves import Curve, Curves
from interplay.results.surfaces import Surface, Surfaces

_MOST_BINS = 2000

Effect = TypeVar("Effect", Curve, Surface)


def for_ale(query: Query, subsets: Sequence[Sequence[int]] | None = None) -> Query:
    """The query on as many rows as can be moved across a bin of each subset, by default each of its features."""
    two_rows = query.rows.table.take(np.zeros(2, np.intp))
    subsets = [[j] for j in query.features] if subsets is None else subsets
    return budget.for_predictions(query, [Change.lattice({j: two_rows[j] for j in one}) for one in subsets])


def ale_curves(query: Query, n_bins: int | None = None) -> Curves:
    """One feature's accumulated local effects at a time, on rows that `for_ale` has planned."""
    _check_bins(n_bins)
    order, notes = LevelOrder(query), list[Note]()
    profiles = zip(query.features, query.plan.profiles(query.features), strict=True)
    designs = {j: make_steps(profile, j, n_bins, 1, order, notes) for j, profile in profiles}

    def curves_of(part: Query) -> list[Curve]:
        found = zip(designs.values(), *part.sum(_one_way_sums, designs, query.output), strict=True)
        return [_curve(steps, weights, *_mean_and_variance(sums)) for steps, weights, sums in found]

    curves = _of_model_or_refits(query, curves_of)
    return Curves(
        curves={one.name: one for one in curves}, info=at_offsets(query.info(*notes), [query]), method="ale"
    )


def _of_model_or_refits(query: Query, effects_of: Callable[[Query], list[Effect]]) -> list[Effect]:
    """The effects, or their means over the refits. Where a fold has no rows to measure one, all rows serve."""
    if query.context.folds is None:
        return effects_of(query)

    def of_refit(part: Query) -> list[Effect]:
        own = effects_of(part)
        if not any(np.isnan(one.means).any() for one in own):
            return own
        whole = effects_of(replace(part, plan=query.plan))
        return [every if np.isnan(one.means).any() else one for one, every in zip(own, whole, strict=True)]

    found = over_folds(query, of_refit, lambda effects: [one.means for one in effects])
    pooled = []
    for effects, means, errors in zip(
        zip(*found.results, strict=True), found.means, found.errors, strict=True
    ):
        effect = replace(effects[0], means=means, errors=errors, critical_value=critical_value(query))
        if isinstance(effect, Surface):
            effect = replace(effect, empty=np.all([one.empty for one in effects], axis=0))
        pooled.append(effect)
    return pooled


def _one_way_sums(
    part: Context, _: int, designs: dict[int, Steps], output: Output
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each feature, the weight in each cell, and the sums of each step's effects."""
    rows, weights, changes, taken = part.rows, [], [], []
    for j, steps in designs.items():
        cells = steps.cells(rows.table[j])
        picks, own = steps.moves(cells)
        if steps.grid.has_missing:
            # Missing is one more step, from the middle of the data, taken by the rows that are missing.
            absent = rows.table[j].missing
            picks[absent], own[absent, 0] = len(steps.grid.points), steps.n_steps
            picks[absent, 0] = steps.middle
        weights.append(np.bincount(cells + 1, rows.weights_of(), steps.n_cells + 1)[1:])
        changes.append(Change((j,), (steps.grid.slots,), (picks,)))
        taken.append(own)
    sizes = [steps.n_steps + steps.grid.has_missing for steps in designs.values()]
    return weights, _effect_sums(part, changes, taken, sizes, output)


def ale_surfaces(query: Query, pairs: NamedPairs, n_bins: int | None, hull: bool) -> Surfaces:
    """What each pair adds to its features' own effects. Rows that miss either feature are left out."""
    _check_bins(n_bins)
    numbers = numbered_pairs(query, pairs)
    sample = query.in_memory()
    rows, order, notes = sample.rows, LevelOrder(sample), list[Note]()

    @cache
    def steps_of(feature: int, partner: int | None) -> Steps:
        counted = is_known(rows.table[feature]) & (partner is None or is_known(rows.table[partner]))
        if not counted.any():
            raise ValueError(
                f"{rows.table.names[feature]!r} is missing wherever its partner is not. Leave that pair out."
            )
        profile = Profile(rows.table[feature], rows.weights_of() * counted)
        return make_steps(profile, feature, n_bins, 2, order, notes)

    def surfaces_of(part: Query) -> list[Surface]:
        found = []
        for pair in numbers:
            a, b = (steps_of(j, None if is_known(rows.table[k]).all() else k) for j, k in (pair, pair[::-1]))
            found.append(_surface(replace(part.context, rows=part.rows), pair, a, b, query.output))
        return found

    surfaces = _of_model_or_refits(sample, surfaces_of)
    return Surfaces(
        surfaces={one.features: one for one in (within_data(query, surfaces) if hull else surfaces)},
        info=at_offsets(sample.info(*notes), [sample]),
        method="ale",
        edges=find_edges(sample, numbers, surfaces),
    )


def _check_bins(n_bins: int | None) -> None:
    if n_bins is not None and check_count("n_bins", n_bins) > _MOST_BINS:
        raise ValueError(f"{keyword('n_bins')} is {n_bins:,}; the limit is {_MOST_BINS:,}.")


def _effect_sums(
    context: Context, changes: list[Change], taken: list[np.ndarray], sizes: list[int], output: Output
) -> list[np.ndarray]:
    """For each change, the sums by step from which `_mean_and_variance` finishes."""
    rows, n_targets = context.rows, len(output.targets)

    def reduce(number: int, block: slice, predictions: np.ndarray) -> np.ndarray:
        for axis in range(1, predictions.ndim - 1):
            predictions = np.diff(predictions, axis=axis)
        steps = taken[number][block].ravel() + 1
        weights = np.repeat(rows.weights_of(block), len(steps) // len(predictions))
        differences = predictions.reshape(-1, n_targets).T
        squares = weights * weights
        terms = [
            weights,
            squares,
            *(weights * differences),
            *(squares * differences),
            *(squares * differences**2),
        ]
        return np.array([np.bincount(steps, term, sizes[number] + 1)[1:] for term in terms])

    totals = [np.zeros((2 + 3 * n_targets, size)) for size in sizes]
    for number, sums in context.engine.vary(rows, changes, output, reduce):
        totals[number] += sums
    return totals


def _mean_and_variance(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's mean difference, NaN if no row takes it, and that mean's variance: (steps, targets)."""
    weight, squares = sums[0, :, None], sums[1, :, None]
    first, cross, second = np.split(sums[2:].T, 3, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = first / weight
        scatter = second - 2 * mean * cross + mean**2 * squares
        freedom = weight**2 - squares  # n (n - 1) without weights
        return mean, np.where(
            (freedom > 1e-12 * squares) & (scatter > 1e-13 * second), scatter / freedom, 0.0
        )


def _accumulated(effects: np.ndarray, axis: int) -> np.ndarray:
    return np.insert(np.cumsum(effects, axis), 0, 0.0, axis)


def _curve(steps: Steps, weights: np.ndarray, effects: np.ndarray, variances: np.ndarray) -> Curve:
    """Add up and centre the steps' effects. That is linear in them, which gives the error too."""
    axis = steps.axis
    if not len(steps.grid.points):  # missing throughout
        flat = np.zeros((1, 1, effects.shape[1]))
        return Curve(axis=axis, means=flat, errors=flat)
    if not weights.any():
        unknown = np.full((1, axis.n_slots, effects.shape[1]), np.nan)
        return Curve(axis=axis, means=unknown, errors=unknown)
    linear = np.tri(steps.n_steps + 1, len(effects), -1)
    linear -= np.average(steps.at_cells(linear, 0), axis=0, weights=weights)
    if steps.grid.has_missing:
        linear = np.vstack([linear, linear[steps.middle]])
        linear[-1, -1] = 1.0
    return Curve(axis=axis, means=(linear @ effects)[None], errors=np.sqrt(linear**2 @ variances)[None])


def _surface(context: Context, pair: Pair, a: Steps, b: Steps, output: Output) -> Surface:
    rows, axes, shape = context.rows, (a.axis, b.axis), (a.n_steps, b.n_steps)
    if 0 in shape:
        flat = np.zeros((shape[0] + 1, shape[1] + 1, len(output.targets)))
        return Surface(axes=axes, means=flat, errors=flat, empty=np.zeros(shape, bool))
    cell_a, cell_b = a.cells(rows.table[pair[0]]), b.cells(rows.table[pair[1]])
    (picks_a, steps_a), (picks_b, steps_b) = a.moves(cell_a), b.moves(cell_b)
    first, second = steps_a[:, :, None], steps_b[:, None, :]
    taken = np.where((first >= 0) & (second >= 0), first * b.n_steps + second, -1)
    change = Change(pair, (a.grid.slots, b.grid.slots), (picks_a[:, :, None], picks_b[:, None, :]))
    effects, variances = _mean_and_variance(
        _effect_sums(context, [change], [taken], [a.n_steps * b.n_steps], output)[0]
    )
    empty = np.isnan(effects[:, 0])
    if empty.all():
        unknown = np.full((shape[0] + 1, shape[1] + 1, len(output.targets)), np.nan)
        return Surface(axes=axes, means=unknown, errors=unknown, empty=empty.reshape(shape))
    source = _nearest_occupied(a, b, empty)
    cells = np.where((cell_a >= 0) & (cell_b >= 0), cell_a * b.n_cells + cell_b + 1, 0)
    weights = np.bincount(cells, rows.weights_of(), a.n_cells * b.n_cells + 1)[1:].reshape(
        a.n_cells, b.n_cells, 1
    )

    def second_order(by_step: np.ndarray) -> np.ndarray:
        return _second_order(by_step[source].reshape(*shape, -1), a, b, weights)

    # The surface is linear in the cells' effects. Where they are many, random signs stand in for each.
    rng = context.rng("ale")
    probes = (
        np.eye(len(empty)) if len(empty) <= 512 else rng.choice([-1.0, 1.0], (len(empty), 512)) / np.sqrt(512)
    )
    errors = [np.sqrt((second_order(probes * np.sqrt(v)[:, None]) ** 2).sum(axis=-1)) for v in variances.T]
    return Surface(
        axes=axes, means=second_order(effects), errors=np.stack(errors, axis=-1), empty=empty.reshape(shape)
    )


def _nearest_occupied(a: Steps, b: Steps, empty: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    middles = np.stack(np.meshgrid(a.places, b.places, indexing="ij"), axis=-1).reshape(-1, 2)
    occupied = np.flatnonzero(~empty)
    return occupied[KDTree(middles[occupied]).query(middles)[1]]


def _second_order(effects: np.ndarray, a: Steps, b: Steps, weights: np.ndarray) -> np.ndarray:
    """Accumulate along both axes, then take out each feature's own effect and the mean."""
    surface = _accumulated(_accumulated(effects, 0), 1)
    for axis, (along, across) in enumerate([(a, b), (b, a)]):
        rises, counts = across.at_cells(np.diff(surface, axis=axis), 1 - axis), along.at_steps(weights, axis)
        totals = np.maximum(counts.sum(1 - axis, keepdims=True), 1e-300)
        surface = surface - _accumulated((rises * counts).sum(1 - axis, keepdims=True) / totals, axis)
    return surface - (b.at_cells(a.at_cells(surface, 0), 1) * weights).sum(axis=(0, 1)) / weights.sum()
