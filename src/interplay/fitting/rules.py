"""Summarise a surface as the leaves of a shallow regression tree, every grid point counting equally."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from interplay.data.axis import Axis
from interplay.errors import check_count
from interplay.fitting.splitting import best_split
from interplay.wording import condition_text


def fit_rules(axes: tuple[Axis, Axis], surface: np.ndarray, max_depth: int) -> dict[str, Any]:
    """The fields of `Rules` for a surface of shape (first slots, second slots, targets)."""
    everywhere = [np.ones(axis.n_slots, bool) for axis in axes]
    leaves = list(_leaves(axes, surface, everywhere, check_count("max_depth", max_depth)))
    cells = [surface[np.ix_(*leaf)].reshape(-1, surface.shape[2]) for leaf in leaves]
    means = np.array([np.nanmean(values, axis=0) for values in cells])
    left = sum(np.nansum((values - mean) ** 2) for values, mean in zip(cells, means, strict=True))
    total = np.nansum((surface - np.nanmean(surface, axis=(0, 1))) ** 2)
    return {
        "conditions": tuple(_describe(axes, leaf) for leaf in leaves),
        "values": means,
        "slots": tuple(np.array(masks) for masks in zip(*leaves, strict=True)),
        "fidelity": float(1 - left / total) if len(leaves) > 1 else float(np.isclose(total, 0)),
    }


def _leaves(
    axes: tuple[Axis, Axis], means: np.ndarray, kept: list[np.ndarray], depth: int
) -> Iterator[list[np.ndarray]]:
    slots = np.nonzero(np.outer(*kept) & ~np.isnan(means[..., 0]))
    splits = [
        best_split(_positions(axis)[own], axis.has_levels, means[slots], np.ones(len(own))) if depth else None
        for axis, own in zip(axes, slots, strict=True)
    ]
    gains = [split.gain if split else 0.0 for split in splits]
    along = int(gains[1] > gains[0] * (1 + 1e-12))
    if (split := splits[along]) is None:
        yield kept
        return
    axis, left = axes[along], np.zeros(len(kept[along]), bool)
    left[slots[along][split.goes_left]] = True
    if not axis.has_levels and left[: len(axis.grid)].any():
        # Points outside the hull go with their neighbours.
        positions = _positions(axis)
        left |= positions <= np.nanmax(positions[left])
    for side in (left, ~left):
        yield from _leaves(
            axes, means, [mask & side if a == along else mask for a, mask in enumerate(kept)], depth - 1
        )


def _positions(axis: Axis) -> np.ndarray:
    places = np.arange(len(axis.grid)) if axis.has_levels else np.argsort(np.argsort(axis.grid))
    return np.append(places, np.nan) if axis.has_missing else places.astype(np.float64)


def _describe(axes: tuple[Axis, Axis], leaf: list[np.ndarray]) -> str:
    parts = [
        condition_text(
            axis.name, axis.has_levels, axis.grid, kept[: len(axis.grid)], bool(kept[len(axis.grid) :].any())
        )
        for axis, kept in zip(axes, leaf, strict=True)
        if not kept.all()
    ]
    return (
        " and ".join(f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
        or "everywhere"
    )
