"""Fitting a network's nodes and labels into a panel. Lengths are in inches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interplay.plots import network_labels, style, text
from interplay.plots.network_layout import Layout, closest_distance, directions

_MOST_LEVEL_ON_CIRCLE = 24
_LARGEST_RADIUS = 0.2
_LABEL_GAP = 0.04


@dataclass(frozen=True)
class Geometry:
    """A layout at its size on paper: a point lies at `origin + scale * point`."""

    layout: Layout
    panel: np.ndarray
    origin: np.ndarray
    scale: np.ndarray
    largest_radius: float
    labels: list[str]
    font_size: float

    @property
    def centres(self) -> np.ndarray:
        return self.origin + self.scale * self.layout.points

    @property
    def hull_pad(self) -> float:
        return 0.45 * self.largest_radius

    def to_data(self, inches: np.ndarray) -> np.ndarray:
        return (inches - self.origin) / self.scale

    def radii(self, shares: np.ndarray) -> np.ndarray:
        """The area of a node grows linearly with its share of the scale."""
        return self.largest_radius * np.sqrt(0.08 + 0.92 * shares)

    def place_labels(self, reach: np.ndarray, edge_points: np.ndarray) -> network_labels.Placement:
        sizes, reach = _sizes(self.labels, self.font_size), reach + _LABEL_GAP
        if _has_spokes(self.layout):
            return network_labels.radial(self.centres, reach, self.layout.outward, sizes[:, 0])
        return network_labels.level(self.centres, reach, self.layout.outward, sizes, self.panel, edge_points)


def measure(
    layout: Layout, names: Sequence[str], room: tuple[float, float] | None, is_facet: bool
) -> Geometry:
    """The network at its natural size, or at the largest that fits the room."""
    count = len(names)
    needed = 0.065 * count if layout.is_circle else 1.1 * np.sqrt(count)
    if room is None:
        side = max(needed, 2.0 if count <= 2 else 3.0 if is_facet else 4.2)
        return _at_size(
            layout, text.shorten(names), side, style.LABEL_SIZE if count <= 40 else style.NOTE_SIZE
        )
    side = min(room)
    while True:
        size = float(np.clip(min(4 * side, 11 * side / needed), style.SMALLEST_SIZE, style.LABEL_SIZE))
        letters = int(np.clip(0.45 * side / text.width("n", size), 8, text.LONGEST_NAME))
        geometry = _at_size(layout, text.shorten(names, letters), side, size)
        if (geometry.panel <= room).all() or side < min(room) / 4:
            return geometry
        side *= 0.96


def _has_spokes(layout: Layout) -> bool:
    return layout.is_circle and len(layout.points) > _MOST_LEVEL_ON_CIRCLE


def _sizes(labels: list[str], size: float) -> np.ndarray:
    return np.array([(text.width(label, size) + 0.03, text.line_height(size)) for label in labels])


def _at_size(layout: Layout, labels: list[str], side: float, size: float) -> Geometry:
    spans = np.ptp(layout.points, axis=0)
    # The user's two axes may be in different units, so each is stretched to fill the square.
    stretched = layout.is_given and spans.min() > 1e-9 * spans.max()
    scale = side / (spans if stretched else np.full(2, spans.max() or 1))
    centres = layout.points * scale
    spacing = closest_distance(centres)
    radius = float(np.clip(min(0.36 * spacing, side / 16), side / 80, _LARGEST_RADIUS))
    if _has_spokes(layout):
        size = min(size, spacing / text.line_height(1))

    # Leave room for every label to sit on the outer side of a node of the largest size, within a hull.
    sizes, reach, heading = _sizes(labels, size), 1.5 * radius + _LABEL_GAP, directions(layout.outward)
    lengths = sizes[:, :1] * heading if _has_spokes(layout) else sizes * (3.6 * heading).clip(-1, 1)
    tips = centres + reach * heading + lengths
    across = sizes[:, 1:] / 2 if _has_spokes(layout) else sizes / 2
    extent = np.vstack([centres - reach, centres + reach, tips, centres - across, centres + across])
    margin = text.line_height(size) / 2
    low, high = extent.min(axis=0) - margin, extent.max(axis=0) + margin
    panel = np.maximum(high - low, side * np.array([1, 0.9]))
    return Geometry(layout, panel, (panel - low - high) / 2, scale, radius, labels, size)
