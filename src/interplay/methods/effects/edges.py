"""Find where between two grid points a model jumps, by asking it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from interplay.context import budget
from interplay.context.grid_plan import split_points
from interplay.context.query import Query
from interplay.data.axis import Axis, GapEdges, Observed
from interplay.data.brackets import Brackets
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.engines.base import Change, Pair
from interplay.results.surfaces import Surface

_USUAL_PROBES = (24, 48)  # within these, one for each slot of the longest grid
_MOST_PROBES = 96
_MOST_GAPS = 64
_LEAST_JUMP = 0.3  # of the change across a gap, for a model that may be smooth
_TREE_PARTS = 4


@dataclass
class _Search:
    """One feature's stretches for each row, (rows, gaps), with the predictions at their two ends."""

    brackets: Brackets
    at_low: np.ndarray  # (rows, gaps, targets)
    at_high: np.ndarray
    least: np.ndarray  # the jump at or below which a stretch is given up

    @property
    def jumps(self) -> np.ndarray:
        jumps = _length(self.at_high - self.at_low)
        return np.where(jumps > self.least, jumps, 0.0)

    @property
    def is_done(self) -> bool:
        return not self.jumps[self.brackets.is_open].any()

    def change(self, feature: int, n_parts: int) -> Change:
        ticks = self.brackets.marks(n_parts)[..., 1:-1]
        distinct, picks = np.unique(ticks, return_inverse=True)
        values = self.brackets.column.holding(self.brackets.values(distinct))
        return Change((feature,), (values,), (picks.reshape(ticks.shape),))

    def narrow(self, inner: np.ndarray) -> None:
        """Given the predictions for `change`, keep the part over which they move most."""
        n_parts = inner.shape[2] + 1
        path = np.concatenate([self.at_low[:, :, None], inner, self.at_high[:, :, None]], axis=2)
        # The first tick may lie below the grid point that it stands for.
        is_first = self.brackets.marks(n_parts) == self.brackets.low[..., None]
        path = np.where(is_first[..., None], path[:, :, :1], path)
        chosen = _length(np.diff(path, axis=2)).argmax(axis=2)
        self.at_low, self.at_high = (
            np.take_along_axis(path, chosen[..., None, None] + end, 2)[:, :, 0] for end in (0, 1)
        )
        self.brackets = self.brackets.part(n_parts, chosen)


def find_edges(query: Query, pairs: Sequence[Pair], surfaces: Sequence[Surface]) -> dict[str, GapEdges]:
    """For each of the surfaces' features that has no levels, where some rows jump between its grid points.

    A jump may need certain values of the other features, so those of the surfaces run through their grids.
    """
    table = query.rows.table
    axes = dict(zip(chain.from_iterable(pairs), (axis for one in surfaces for axis in one.axes), strict=True))
    grids = {j: _grid_of(query, j, axis) for j, axis in axes.items()}
    points = {j: _finite_points(axis) for j, axis in axes.items() if not axis.has_levels}
    points = {j: own for j, own in points.items() if len(own) > 1}
    if not points:
        return {}
    changes = [Change.lattice({j: table[j].holding(own)}) for j, own in points.items()]
    rows = _made_up_rows(query, grids, budget.edge_rows(query, changes))
    lines = dict(zip(points, query.engine.individual(rows, changes, query.output), strict=True))
    rounding = 16 * max(query.engine.precision, 1e-14) * max(_length(line).max() for line in lines.values())
    moves = {j: _length(np.diff(line, axis=1)) for j, line in lines.items()}
    moves = {j: move * (move > rounding) for j, move in moves.items()}
    gaps = {j: np.argsort(-move.sum(axis=0), kind="stable")[:_MOST_GAPS] for j, move in moves.items()}
    gaps = {j: own[moves[j].any(axis=0)[own]] for j, own in gaps.items() if moves[j].any()}
    if not gaps:
        return {}
    n_probes = int(np.clip(max(axis.n_slots for axis in axes.values()), *_USUAL_PROBES))
    probes = _probes(np.hstack([moves[j][:, own] for j, own in gaps.items()]), n_probes)
    # Trees only ever jump, so even a small jump of theirs lies at one of their own thresholds.
    share = 0.0 if query.engine.trees else _LEAST_JUMP
    searches = {}
    for j, own in gaps.items():
        low, high = (np.tile(points[j][own + end], (len(probes), 1)) for end in (0, 1))
        at_low, at_high = (lines[j][np.ix_(probes, own + end)] for end in (0, 1))
        least = np.maximum(share * moves[j][np.ix_(probes, own)], rounding)
        searches[j] = _Search(_brackets(query, j, grids[j].profile, low, high), at_low, at_high, least)
    _narrow_all(query, rows.take(probes, None), searches)
    held = {axes[j].name: Observed.of(rows.table[j].take(probes)) for j in axes}
    return {
        axes[j].name: _edges(table[j], points[j], own, searches[j], moves[j][np.ix_(probes, own)], held)
        for j, own in gaps.items()
    }


def _brackets(query: Query, feature: int, profile: Profile, low: np.ndarray, high: np.ndarray) -> Brackets:
    """Where the trees compare the column itself, only their thresholds need be tried."""
    trees, column = query.engine.trees, profile.column
    if trees is None or trees.source is not None:
        return Brackets.between(profile, low, high)
    ends = np.union1d(low, high)
    spanned = Profile(column.holding(np.union1d(profile.distinct, ends)))
    return Brackets.among(column, np.union1d(split_points(spanned, trees, feature), ends), low, high)


def _narrow_all(query: Query, rows: Rows, searches: Mapping[int, _Search]) -> None:
    # Trees take several values of a row for the price of one.
    n_parts = _TREE_PARTS if query.engine.trees else 2
    while going := {j: search for j, search in searches.items() if not search.is_done}:
        changes = [search.change(j, n_parts) for j, search in going.items()]
        found = query.engine.individual(rows, changes, query.output)
        for search, inner in zip(going.values(), found, strict=True):
            search.narrow(inner)


def _length(differences: np.ndarray) -> np.ndarray:
    """The largest size over the targets."""
    return np.nan_to_num(np.abs(differences).max(axis=-1), posinf=0.0)


def _grid_of(query: Query, feature: int, axis: Axis) -> Grid:
    planned = query.grids.grids.get(feature)
    return planned or Grid.of(next(query.in_memory().plan.profiles([feature])), axis.grid).slim()


def _finite_points(axis: Axis) -> np.ndarray:
    return np.unique(axis.grid[np.isfinite(axis.grid)])


def _made_up_rows(query: Query, grids: Mapping[int, Grid], size: int) -> Rows:
    """Rows of the data in which these features take each of their slots in turn."""
    rng = query.context.rng("edges")
    rows = query.rows.take(query.rows.draw(size, rng), None)
    slots = {}
    for j, grid in grids.items():
        turns = np.tile(np.arange(len(grid.slots)), (size // len(grid.slots) + 1, 1))
        slots[j] = rng.permuted(turns, axis=1).ravel()[:size]
    native = rows.table.build(np.arange(size), {j: grids[j].slots.take(own) for j, own in slots.items()})
    return Rows(rows.table.like(native), offset=rows.offset)


def _probes(moves: np.ndarray, n_first: int) -> np.ndarray:
    """Of rows that move by (rows, gaps): the first few, and one for each gap in which none of those moves."""
    missed = moves[:, ~moves[:n_first].any(axis=0)]
    more = missed.argmax(axis=0)[np.argsort(-missed.max(axis=0), kind="stable")]
    return np.array(list(dict.fromkeys([*range(n_first), *more.tolist()]))[:_MOST_PROBES])


def _edges(
    column: Column,
    points: np.ndarray,
    gaps: np.ndarray,
    search: _Search,
    moves: np.ndarray,
    held: dict[str, Observed],
) -> GapEdges:
    cuts = np.maximum(search.brackets.values(search.brackets.low), points[gaps])
    known = np.sort(np.concatenate([column.values[~column.missing], points]))
    after = np.searchsorted(known[:-1], cuts, side="right")
    return GapEdges(cuts, np.stack([known[after - 1], known[after]], axis=-1), search.jumps, moves, held)
