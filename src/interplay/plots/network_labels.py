"""Placing node labels so that they cover neither each other nor the nodes. Lengths are in inches."""

from typing import NamedTuple

import numpy as np

from interplay.plots.network_layout import directions

_TURNS = np.linspace(-np.pi, np.pi, 24, endpoint=False)
_DISTANCES = np.array([0, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3, 1.6, 2.0])
# Costs, as the inches of distance from its node that a label would accept instead.
_COST_PER_RADIAN = 0.03
_COST_OF_EDGE = 0.05
_COST_OF_NEIGHBOUR = 0.25
_COST_OF_OVERLAP = 1e5


class Placement(NamedTuple):
    """The centre and rotation (degrees) of each label, and lines to those that sit far from their node."""

    centres: np.ndarray
    rotations: np.ndarray
    leaders: list[np.ndarray]


def radial(nodes: np.ndarray, reach: np.ndarray, outward: np.ndarray, widths: np.ndarray) -> Placement:
    """Labels as spokes of a circle, never upside down. Each starts `reach` from its node's centre."""
    centres = nodes + (reach + widths / 2)[:, None] * directions(outward)
    return Placement(centres, (np.degrees(outward) + 90) % 180 - 90, [])


def level(
    nodes: np.ndarray,
    reach: np.ndarray,
    outward: np.ndarray,
    sizes: np.ndarray,
    panel: np.ndarray,
    edge_points: np.ndarray,
) -> Placement:
    """Horizontal labels, each in the cheapest free spot round its node; the largest nodes choose first.

    `sizes` holds each label's width and height, `panel` those of the space, and `edge_points` points
    along the strong edges, which are better left uncovered.
    """
    turns, distances = (grid.ravel() for grid in np.meshgrid(_TURNS, _DISTANCES))
    taken, taken_halves = nodes, np.column_stack([reach, reach]) * 0.7
    centres, leaders = np.empty_like(nodes), []
    for node in np.argsort(-reach, kind="stable"):
        half, heading = sizes[node] / 2, directions(outward[node] + turns)
        anchors = nodes[node] + (reach[node] + distances)[:, None] * heading
        # The anchor lies on the label's rim: at a corner for slanting headings, else along a side.
        spots = anchors + half * (heading / abs(heading).max(axis=1, keepdims=True) * 2.5).clip(-1, 1)
        overlap = (half + taken_halves - abs(spots[:, None] - taken)).clip(0).prod(axis=-1).sum(axis=1)
        overlap += (abs(spots - panel / 2) + half - panel / 2).clip(0).sum(axis=1)
        covered = (abs(spots[:, None] - edge_points) < half).all(axis=-1).sum(axis=1)
        cost = distances + _COST_PER_RADIAN * abs(turns) + _COST_OF_EDGE * covered.clip(max=2)
        # A label that ends beside another node could be read as that node's.
        clearance = np.linalg.norm((abs(spots[:, None] - nodes) - half).clip(0), axis=-1) - reach
        cost += _COST_OF_NEIGHBOUR * (np.delete(clearance, node, axis=1) < 0.05).sum(axis=1)
        best = np.argmin(cost + _COST_OF_OVERLAP * overlap)
        centres[node] = spots[best]
        taken, taken_halves = np.vstack([taken, spots[best]]), np.vstack([taken_halves, half])
        if distances[best] > 0:
            leaders.append(np.array([nodes[node], anchors[best]]))
    return Placement(centres, np.zeros(len(nodes)), leaders)
