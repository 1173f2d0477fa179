"""Accumulated local effects (Apley and Zhu, 2020), of one feature and of two."""

from collections.abc import Sequence

import numpy as np

from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.engines.base import Change, Pair
from interplay.errors import check_count
from interplay.methods.ale_bins import Steps, make_steps
from interplay.methods.hull import mask_outside
from interplay.methods.level_order import LevelOrder
from interplay.methods.subject import MaxRows, Subject, row_limit
from interplay.models import Output
from interplay.results.axis import Axis
from interplay.results.curves import Curve, Curves
from interplay.results.surfaces import Surface, Surfaces


def ale_curves(
    subject: Subject, features: list[int], output: Output, n_bins: int | None, max_rows: MaxRows
) -> Curves:
    rows, notes = _sample(subject, [(j,) for j in features], n_bins, max_rows), list[str]()
    order, designs, changes, taken = LevelOrder(rows), [], [], []
    for j in features:
        profile = Profile(rows.table[j], rows.weights)
        steps = make_steps(profile, _is_known(rows, j), j, n_bins, 1, order, notes)
        picks, cells = steps.picks, steps.taken
        if steps.grid.has_missing:
            # Missing is one more step, from the middle of the data, taken by the rows that are missing.
            absent = profile.column.missing
            picks[absent], cells[absent, 0] = len(steps.grid.points), steps.n_steps
            picks[absent, 0] = _middle(steps, rows)
        designs.append(steps)
        changes.append(Change((j,), (steps.grid.slots,), (picks,)))
        taken.append(cells)
    sizes = [steps.n_steps + steps.grid.has_missing for steps in designs]
    effects = _local_effects(subject, rows, changes, taken, sizes, output)
    curves = {
        subject.names[j]: _curve(steps, rows, *found)
        for j, steps, found in zip(features, designs, effects, strict=True)
    }
    return Curves(curves, subject.info(output, len(rows), rows is subject.rows, notes), "ale")


def ale_surfaces(
    subject: Subject, pairs: list[Pair], output: Output, n_bins: int | None, hull: bool, max_rows: MaxRows
) -> Surfaces:
    """Second-order effects only. Rows missing either feature are left out."""
    rows, notes = _sample(subject, pairs, n_bins, max_rows), list[str]()
    order, made, surfaces = LevelOrder(rows), dict[tuple[int, ...], Steps](), {}
    for pair in pairs:
        counted = _is_known(rows, pair[0]) & _is_known(rows, pair[1])
        if not counted.any():
            raise ValueError(
                f"No row has both {subject.names[pair[0]]!r} and {subject.names[pair[1]]!r}. Leave that pair out."
            )
        keys = [(j,) if counted.all() else (j, *pair) for j in pair]
        for key in keys:
            if key not in made:
                profile = Profile(
                    rows.table[key[0]], rows.weights if counted.all() else rows.weights_of() * counted
                )
                made[key] = make_steps(profile, counted, key[0], n_bins, 2, order, notes)
        surface = _surface(subject, rows, pair, made[keys[0]], made[keys[1]], output)
        surfaces[surface.features] = (
            mask_outside(surface, *(rows.table[j] for j in pair)) if hull else surface
        )
    return Surfaces(
        surfaces, subject.info(output, len(rows), rows is subject.rows, list(dict.fromkeys(notes))), "ale"
    )


def _sample(
    subject: Subject, subsets: Sequence[Sequence[int]], n_bins: int | None, max_rows: MaxRows
) -> Rows:
    if n_bins is not None:
        check_count("n_bins", n_bins)
    size = row_limit(max_rows, len(subject.rows), affordable_rows(subject, subsets))
    return subject.rows.sample(size, subject.rng("rows"))


def affordable_rows(subject: Subject, subsets: Sequence[Sequence[int]]) -> int:
    two_rows = subject.rows.table.take(np.zeros(2, np.intp))
    return subject.engine.affordable_rows(
        [Change.lattice({j: two_rows[j] for j in subset}) for subset in subsets]
    )


def _is_known(rows: Rows, feature: int) -> np.ndarray:
    column = rows.table[feature]
    return np.isfinite(column.values) if column.kind == "numeric" else ~column.missing


def _cell_weights(steps: Steps, rows: Rows) -> np.ndarray:
    return np.bincount(steps.cell + 1, rows.weights_of(), steps.n_cells + 1)[1:]


def _middle(steps: Steps, rows: Rows) -> int:
    """The grid point at the median, or the commonest level."""
    weights = np.round(_cell_weights(steps, rows) / rows.weights_of().sum(), 12)
    if steps.on_points:
        return int(np.argmax(weights))
    return int(np.searchsorted(np.cumsum(weights), weights.sum() / 2 - 1e-9)) + 1


def _local_effects(
    subject: Subject,
    rows: Rows,
    changes: list[Change],
    taken: list[np.ndarray],
    sizes: list[int],
    output: Output,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each change, the mean difference in each step (NaN if no row takes it), and that mean's variance."""
    n_targets = len(output.targets)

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
    for number, sums in subject.engine.vary(rows, changes, output, reduce):
        totals[number] += sums
    return [
        _mean_and_variance(*np.split(total.T, [1, 2, 2 + n_targets, 2 + 2 * n_targets], axis=1))
        for total in totals
    ]


def _mean_and_variance(
    weight: np.ndarray, squares: np.ndarray, first: np.ndarray, cross: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = first / weight
        scatter = second - 2 * mean * cross + mean**2 * squares
        freedom = weight**2 - squares  # n (n - 1) without weights
        return mean, np.where(
            (freedom > 1e-12 * squares) & (scatter > 1e-13 * second), scatter / freedom, 0.0
        )


def _accumulated(effects: np.ndarray, axis: int) -> np.ndarray:
    return np.insert(np.cumsum(effects, axis), 0, 0.0, axis)


def _curve(steps: Steps, rows: Rows, effects: np.ndarray, variances: np.ndarray) -> Curve:
    """The curve is linear in the steps' effects, which gives its error too."""
    axis, weights = Axis.of(steps.grid), _cell_weights(steps, rows)
    if not weights.any():  # missing throughout
        return Curve(axis, *np.zeros((2, 1, 1, effects.shape[1])))
    linear = np.tri(steps.n_steps + 1, len(effects), -1)
    linear -= np.average(steps.at_cells(linear, 0), axis=0, weights=weights)
    if steps.grid.has_missing:
        linear = np.vstack([linear, linear[_middle(steps, rows)]])
        linear[-1, -1] = 1.0
    return Curve(axis, (linear @ effects)[None], np.sqrt(linear**2 @ variances)[None])


def _surface(subject: Subject, rows: Rows, pair: Pair, a: Steps, b: Steps, output: Output) -> Surface:
    axes, shape = (Axis.of(a.grid), Axis.of(b.grid)), (a.n_steps, b.n_steps)
    if 0 in shape:
        flat = np.zeros((shape[0] + 1, shape[1] + 1, len(output.targets)))
        return Surface(axes, flat, flat, np.zeros(shape, bool))
    first, second = a.taken[:, :, None], b.taken[:, None, :]
    taken = np.where((first >= 0) & (second >= 0), first * b.n_steps + second, -1)
    change = Change(pair, (a.grid.slots, b.grid.slots), (a.picks[:, :, None], b.picks[:, None, :]))
    [(effects, variances)] = _local_effects(subject, rows, [change], [taken], [a.n_steps * b.n_steps], output)
    empty = np.isnan(effects[:, 0])
    source = _nearest_occupied(a, b, empty)
    cells = np.where((a.cell >= 0) & (b.cell >= 0), a.cell * b.n_cells + b.cell + 1, 0)
    weights = np.bincount(cells, rows.weights_of(), a.n_cells * b.n_cells + 1)[1:].reshape(
        a.n_cells, b.n_cells, 1
    )

    def second_order(by_step: np.ndarray) -> np.ndarray:
        return _second_order(by_step[source].reshape(*shape, -1), a, b, weights)

    # The surface is linear in the cells' effects. Too many cells to trace one by one get random signs instead.
    rng = subject.rng("ale")
    probes = (
        np.eye(len(empty)) if len(empty) <= 512 else rng.choice([-1.0, 1.0], (len(empty), 512)) / np.sqrt(512)
    )
    errors = [np.sqrt((second_order(probes * np.sqrt(v)[:, None]) ** 2).sum(axis=-1)) for v in variances.T]
    return Surface(axes, second_order(effects), np.stack(errors, axis=-1), empty.reshape(shape))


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
