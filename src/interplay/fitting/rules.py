"""Summarise a surface as the leaves of a shallow regression tree, every grid point counting equally."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.axis import Axis, GapEdges, Observed
from interplay.errors import check_count
from interplay.fitting.splitting import best_split
from interplay.wording import condition_text, limit_text

_WHOLE_JUMP = 0.98  # of the squared change between two grid points


@dataclass(frozen=True)
class _Limit:
    """A limit on one axis, just above the grid point of some rank. It is sharp if all the change is there."""

    rank: int
    text: str
    is_sharp: bool


@dataclass(frozen=True)
class _Region:
    """For each of the two axes: the slots that are inside, and the limits that were drawn on the way."""

    kept: tuple[np.ndarray, ...]
    limits: tuple[tuple[_Limit, ...], ...] = ((), ())

    def side(self, along: int, side: np.ndarray, *limit: _Limit) -> "_Region":
        return _Region(
            tuple(mask & side if a == along else mask for a, mask in enumerate(self.kept)),
            tuple(own + limit if a == along else own for a, own in enumerate(self.limits)),
        )


def fit_rules(
    axes: tuple[Axis, Axis], surface: np.ndarray, edges: Mapping[str, GapEdges], max_depth: int
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The fields of `Rules` for a surface of shape (first slots, second slots, targets).

    Also the features with a limit at which no single jump was found.
    """
    everywhere = _Region(tuple(np.ones(axis.n_slots, bool) for axis in axes))
    leaves = list(_leaves(axes, surface, edges, everywhere, check_count("max_depth", max_depth)))
    cells = [surface[np.ix_(*leaf.kept)].reshape(-1, surface.shape[2]) for leaf in leaves]
    means = np.array([np.nanmean(values, axis=0) for values in cells])
    left = sum(np.nansum((values - mean) ** 2) for values, mean in zip(cells, means, strict=True))
    total = np.nansum((surface - np.nanmean(surface, axis=(0, 1))) ** 2)
    rough = tuple(
        axis.name
        for along, axis in enumerate(axes)
        if not all(limit.is_sharp for leaf in leaves for limit in leaf.limits[along])
    )
    found = {
        "conditions": tuple(_describe(axes, leaf) for leaf in leaves),
        "values": means,
        "slots": tuple(np.array(masks) for masks in zip(*(leaf.kept for leaf in leaves), strict=True)),
        "fidelity": float(1 - left / total) if len(leaves) > 1 else float(np.isclose(total, 0)),
    }
    return found, rough


def _leaves(
    axes: tuple[Axis, Axis], means: np.ndarray, edges: Mapping[str, GapEdges], region: _Region, depth: int
) -> Iterator[_Region]:
    slots = np.nonzero(np.outer(*region.kept) & ~np.isnan(means[..., 0]))
    splits = [
        best_split(_positions(axis)[own], axis.has_levels, means[slots], np.ones(len(own))) if depth else None
        for axis, own in zip(axes, slots, strict=True)
    ]
    gains = [split.gain if split else 0.0 for split in splits]
    along = int(gains[1] > gains[0] * (1 + 1e-12))
    if (split := splits[along]) is None:
        yield region
        return
    axis, left, limits = axes[along], np.zeros(axes[along].n_slots, bool), []
    left[slots[along][split.goes_left]] = True
    if not axis.has_levels and left[: len(axis.grid)].any():
        positions = _positions(axis)
        right = positions[slots[along][~split.goes_left]]
        if np.isnan(right).all():  # the split only sets the missing values apart
            left |= ~np.isnan(positions)
        else:
            ranks = int(np.nanmax(positions[left])), int(np.nanmin(right))
            limits = [_limit(axis, ranks, edges.get(axis.name), axes[1 - along], region.kept[1 - along])]
            left |= positions <= limits[0].rank  # also the points outside the hull
    for side in (left, ~left):
        yield from _leaves(axes, means, edges, region.side(along, side, *limits), depth - 1)


def _limit(
    axis: Axis, ranks: tuple[int, int], edges: GapEdges | None, other: Axis, kept: np.ndarray
) -> _Limit:
    """The limit between the grid points of two ranks, where the `other` feature is in its `kept` slots."""
    points = np.sort(axis.grid)
    low, high = points[list(ranks)]
    if edges is not None:
        between = (low <= edges.cuts) & (edges.cuts < high) & (edges.moves > 0)
        here = between & _is_inside(edges.held[other.name], other, kept)[:, None]
        # ALE also changes where the model itself does not.
        here = here if here.any() else between
        if edges.jumps[here].any():
            cuts, first, which = np.unique(edges.cuts[here], return_index=True, return_inverse=True)
            votes = np.bincount(which, edges.jumps[here] ** 2)
            best = votes.argmax()
            return _Limit(
                int(np.searchsorted(points, cuts[best], side="right")) - 1,
                limit_text(edges.neighbours[here][first[best]], cuts[best]),
                votes[best] >= _WHOLE_JUMP * np.sum(edges.moves[here] ** 2),
            )
    neighbours = points[ranks[0] : ranks[0] + 2]
    if axis.is_stepped:  # each point is the last of its step
        return _Limit(ranks[0], limit_text(neighbours, low, least_digits=15), True)
    return _Limit(ranks[0], limit_text(neighbours), False)


def _is_inside(held: Observed, axis: Axis, kept: np.ndarray) -> np.ndarray:
    chosen = set(axis.grid[kept[: len(axis.grid)]].tolist())
    is_chosen = np.array([value in chosen for value in held.values.tolist()])
    return np.where(held.missing, axis.has_missing and kept[-1], is_chosen)


def _positions(axis: Axis) -> np.ndarray:
    places = np.arange(len(axis.grid)) if axis.has_levels else np.argsort(np.argsort(axis.grid))
    return np.append(places, np.nan) if axis.has_missing else places.astype(np.float64)


def _condition(axis: Axis, kept: np.ndarray, limits: tuple[_Limit, ...]) -> str:
    with_missing = bool(kept[len(axis.grid) :].any())
    if axis.has_levels:
        lists_all = with_missing == axis.has_missing and axis.shares.sum() > 1 - 1e-9
        return condition_text(
            axis.name, axis.grid, kept[: len(axis.grid)], with_missing, None, lists_all=lists_all
        )
    order, texts = np.argsort(axis.grid), {limit.rank: limit.text for limit in limits}
    return condition_text(axis.name, axis.grid[order], kept[order], with_missing, texts.__getitem__)


def _describe(axes: tuple[Axis, Axis], leaf: _Region) -> str:
    parts = [
        _condition(axis, kept, limits)
        for axis, kept, limits in zip(axes, leaf.kept, leaf.limits, strict=True)
        if not kept.all()
    ]
    return (
        " and ".join(f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
        or "everywhere"
    )
