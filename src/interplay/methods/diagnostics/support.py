"""Which of the rows that partial dependence makes up are unlike any in the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from interplay.data.axis import Axis
from interplay.data.bins import Bins
from interplay.data.column import Column
from interplay.data.grids import Grid
from interplay.data.profile import Profile
from interplay.data.rows import Rows

_MOST_BINS = 10
_MOST_LEVELS = 20
_ROWS_PER_CELL = 15
# Chance leaves a cell that expects this many rows empty once in 20,000 times.
_LEAST_EXPECTED = 10
_NEARLY_EMPTY = 0.05

_ROWS_PER_TERM = 5
_MOST_TERMS = 500
_LEAST_COMPLETE = 0.25
_LEAST_EXPLAINED = 0.5
_USUAL_RESIDUALS = 0.99
_BEYOND_USUAL = 1.5

_LEAST_EMPTY_STRETCH = 0.1  # of the grid's span
_LEAST_BEYOND_STRETCH = 0.05  # of the rows, on each side


@dataclass(frozen=True)
class Unlike:
    """How much of one feature's curve rests on rows unlike any in the data.

    Attributes
    ----------
    by_slot : the share of such rows at each slot, or NaN where there are too few rows to tell.
    share : its mean over the feature's distribution, as far as it is known.
    measured : the share of that distribution for which it is known.
    culprits : the other features that account for most of it.
    stretch, stretch_share : the ends of the widest stretch without rows in the midst of the data, if there
        is one, and the share of the grid's span that it takes.
    """

    by_slot: np.ndarray
    share: float
    measured: float
    culprits: list[int]
    stretch: np.ndarray
    stretch_share: float


class Support:
    """Tests made-up rows against pairs of features, relations among several, and the feature's own values."""

    def __init__(self, rows: Rows, weights: np.ndarray, features: Sequence[int]) -> None:
        """Take a sample of rows, the weights of all the rows that it was drawn from, and the features to relate."""
        self._shares = rows.shares()
        self._n_rows = min(len(rows), weights.sum() ** 2 / np.sum(weights**2))
        n_bins = int(np.clip(np.sqrt(self._n_rows / _ROWS_PER_CELL), 2, _MOST_BINS))
        columns = {j: rows.table[j] for j in features}
        self._bins = {
            j: Bins.of(Profile(one, rows.weights), n_bins, _MOST_LEVELS) for j, one in columns.items()
        }
        self._places = {j: self._bins[j].place(column) for j, column in columns.items()}
        self._margins = {j: np.bincount(self._places[j], self._shares, self._bins[j].size) for j in columns}
        self._relations = [
            _Relations(columns, self._places, self._shares, self._n_rows, function)
            for function in (np.positive, np.log, np.square)
        ]

    def unlike(self, feature: int, grid: Grid, axis: Axis, usual: Axis) -> Unlike:
        """Judge the slots of a grid, which may reach further into the tails than the `usual` one."""
        in_void, is_tested, blame = self._voids(feature)
        bins = self._bins[feature].place(grid.slots)
        by_slot = np.where(is_tested | in_void.any(axis=1), in_void @ self._shares, np.nan)[bins]
        culprits = [max(blame, key=blame.__getitem__)] if blame else []
        for relations in self._relations:
            broken, partners = relations.broken(feature, grid.slots)
            if axis.shares @ broken > 1.5 * axis.shares @ np.nan_to_num(by_slot):
                culprits = partners
            by_slot = np.where(broken > np.nan_to_num(by_slot), broken, by_slot)
        stretch, stretch_share = grid.points[:0], 0.0
        for ends, share in _empty_stretches(grid.profile, usual.grid):
            by_slot[: len(grid.points)][(ends[0] < grid.points) & (grid.points < ends[1])] = 1.0
            stretch, stretch_share = ends, share
        shares = axis.shares / (axis.shares.sum() or 1.0)
        share, measured = shares @ np.nan_to_num(by_slot), axis.shares @ ~np.isnan(by_slot)
        if not axis.has_levels and len(usual.grid) > 1:
            # A wide bin that is like the data says nothing of its values with hardly a row nearby.
            is_sparse = _shares_nearby(grid, usual.grid) * self._n_rows < _LEAST_EXPECTED
            by_slot[: len(grid.points)][is_sparse & (by_slot[: len(grid.points)] == 0)] = np.nan
        return Unlike(by_slot, float(share), float(measured), culprits, stretch, stretch_share)

    def _voids(self, feature: int) -> tuple[np.ndarray, np.ndarray, dict[int, float]]:
        """Two features' bins form a *void* if they hold next to none of the rows that independence gives.

        Returns whether each of the feature's bins puts each row in one, whether the bin has rows enough for
        voids to show, and each other feature's part in them.
        """
        own, margin = self._places[feature], self._margins[feature]
        in_void, tested, blame = np.zeros((len(margin), len(own)), bool), [], {}
        for other, other_margin in self._margins.items():
            if other == feature:
                continue
            places, expected = self._places[other], np.outer(margin, other_margin)
            seen = np.bincount(own * len(other_margin) + places, self._shares, expected.size)
            is_testable = expected * self._n_rows >= _LEAST_EXPECTED
            voids = is_testable & (seen.reshape(expected.shape) < _NEARLY_EMPTY * expected)
            tested.append(is_testable @ other_margin)
            if voids.any():
                in_void |= voids[:, places]
                blame[other] = float(expected[voids].sum())
        return in_void, np.mean(tested or [np.ones(len(margin))], axis=0) >= 0.5, blame


class _Relations:
    """Least squares fits of a function of each number to the same function of all the others, and to the levels.

    They find sums, products and sums of squares that tie several features, which no pair of them gives away.
    """

    def __init__(
        self,
        columns: dict[int, Column],
        places: dict[int, np.ndarray],
        shares: np.ndarray,
        n_rows: float,
        function: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self._function, self._place_of = function, dict[int, int]()
        blocks = {
            j: places[j][:, None] == np.unique(places[j])[1:] if one.kind == "categorical" else self._of(one)
            for j, one in columns.items()
        }
        blocks, is_complete = _complete(blocks, shares, n_rows)
        if len(blocks) < 2:
            return
        self._shares = shares[is_complete] / shares[is_complete].sum()
        self._owners = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])
        self._terms = np.hstack(list(blocks.values()))[is_complete].astype(np.float64)
        centred = self._terms - self._shares @ self._terms
        self._scales = np.sqrt(self._shares @ centred**2)
        is_varied = np.ptp(self._terms, axis=0) > 0
        standard = centred / np.where(is_varied, self._scales, np.inf)
        # One inverse holds every fit. The ridge lets an exact relation through.
        inverse = np.linalg.inv(standard.T * self._shares @ standard + 1e-8 * np.eye(len(self._owners)))
        self._slopes = inverse / np.diag(inverse)
        self._residuals = standard @ self._slopes
        is_explained = is_varied & (self._shares @ self._residuals**2 <= 1 - _LEAST_EXPLAINED)
        for place in np.flatnonzero(is_explained):
            if columns[self._owners[place]].kind != "categorical":
                self._place_of[int(self._owners[place])] = int(place)

    def _of(self, column: Column) -> np.ndarray:
        """(rows, 1), with NaN where the function has no finite value."""
        with np.errstate(all="ignore"):
            values = self._function(column.floats())[:, None]
        return np.where(np.abs(values) < 1e150, values, np.nan)

    def broken(self, feature: int, slots: Column) -> tuple[np.ndarray, list[int]]:
        """For each slot, the share of rows that it puts far off the fit. Also the fit's main features."""
        if feature not in self._place_of:
            return np.zeros(len(slots)), []
        place = self._place_of[feature]
        residuals = self._residuals[:, place]
        usual = np.quantile(np.abs(residuals), _USUAL_RESIDUALS, weights=self._shares, method="inverted_cdf")
        moved = residuals + (self._of(slots) - self._terms[:, place]) / self._scales[place]
        slopes = np.abs(self._slopes[:, place]) * (self._owners != feature)
        main = self._owners[slopes >= slopes.max() / 4]
        return (np.abs(moved) > _BEYOND_USUAL * usual + 1e-4) @ self._shares, list(
            dict.fromkeys(main.tolist())
        )


def _complete(
    blocks: dict[int, np.ndarray], shares: np.ndarray, n_rows: float
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """As many features' terms as leave enough rows without a NaN, and those rows. Numbers come first."""
    is_known = {j: ~np.isnan(block).any(axis=1) for j, block in blocks.items()}
    kept, is_complete, n_terms = {}, np.ones(len(shares), bool), 0
    for j in sorted(blocks, key=lambda j: (blocks[j].shape[1], round(shares @ ~is_known[j], 9))):
        share, wanted = shares @ (is_complete & is_known[j]), n_terms + blocks[j].shape[1]
        if share >= _LEAST_COMPLETE and n_terms < wanted <= min(share * n_rows / _ROWS_PER_TERM, _MOST_TERMS):
            kept[j], is_complete, n_terms = blocks[j], is_complete & is_known[j], wanted
    return kept, is_complete


def _shares_nearby(grid: Grid, usual: np.ndarray) -> np.ndarray:
    """The share of the rows near each grid point."""
    profile, reach = grid.profile, _LEAST_EMPTY_STRETCH / 2 * np.ptp(usual.astype(np.float64))
    ends = grid.points.astype(np.float64) + np.array([[-reach], [reach]])
    below = np.append(0, np.cumsum(profile.weights))[
        np.searchsorted(profile.distinct.astype(np.float64), ends)
    ]
    return (below[1] - below[0]) / profile.total


def _empty_stretches(profile: Profile, points: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """The ends of each wide stretch without rows that the curve crosses, and its share of the grid's span.

    The widest comes last. A tail's stretches count as 0, as any tail thins out. A few values,
    such as 0 and 1, have no stretches between them.
    """
    if profile.column.has_levels or len(points) < 2:
        return []
    numbers, ends = profile.distinct.astype(np.float64), points[[0, -1]].astype(np.float64)
    widths = np.diff(numbers.clip(*ends)) / (ends[1] - ends[0])
    below = np.cumsum(profile.weights)[:-1] / profile.weights.sum()
    shares = widths * (np.minimum(below, 1 - below) >= _LEAST_BEYOND_STRETCH)
    found = [
        (profile.distinct[i : i + 2], float(shares[i]))
        for i in np.flatnonzero(widths >= _LEAST_EMPTY_STRETCH)
        if len(profile.distinct) > len(points) or not np.isin(points, profile.distinct).all()
    ]
    return sorted(found, key=lambda one: one[1])
