"""Where a network's clusters, nodes and labels go. Lengths on paper are in inches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.path import Path
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from interplay.data.intake import as_numbers
from interplay.errors import check_choice, listing, unknown
from interplay.plots.core import style, text

NO_CLUSTER = -1

_ALGORITHMS = {
    "greedy_modularity": nx.community.greedy_modularity_communities,
    "louvain": nx.community.louvain_communities,
    "label_propagation": nx.community.asyn_lpa_communities,
}
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CIRCLE_NAMES = ("circle", "circular")
_SPREADING_ROUNDS = 60
_MOST_LEVEL_ON_CIRCLE = 24
_LARGEST_RADIUS = 0.2
_LABEL_GAP = 0.04
_TURNS = np.linspace(-np.pi, np.pi, 24, endpoint=False)
_DISTANCES = np.array([0, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3, 1.6, 2.0])
# Costs, as the inches of distance from its node that a label would accept instead.
_COST_PER_RADIAN = 0.03
_COST_OF_EDGE = 0.05
_COST_OF_NEIGHBOUR = 0.25
_COST_OF_OVERLAP = 1e5


class NodeClusters(NamedTuple):
    """Each node's cluster, numbered by first appearance, and the clusters' names if the user gave any."""

    of_node: np.ndarray
    names: list[str]


def _run_on_graph(function: Callable[..., Any], graph: nx.Graph, weight: str = "weight") -> Any:
    """Call a NetworkX function with a fixed seed and our weights, if it takes them and has none bound."""
    parameters = signature(function).parameters
    bound = getattr(function, "keywords", {})
    offered = {"seed": 0, "weight": weight}
    return function(
        graph, **{name: offered[name] for name in offered if name in parameters and name not in bound}
    )


def find_clusters(clusters: Any, graph: nx.Graph, features: Sequence[str]) -> NodeClusters:
    """Resolve the `clusters` option for the graph's nodes. Listed labels follow `features`."""
    if clusters is None:
        return NodeClusters(np.full(len(graph), NO_CLUSTER), [])
    if isinstance(clusters, str) or callable(clusters):
        communities = [group for group in _communities(clusters, graph) if len(group) > 1]
        labels = {node: number for number, group in enumerate(communities) for node in group}
        return NodeClusters(_numbered(labels, graph).of_node, [])
    return _numbered(_labels(clusters, features), graph)


def _communities(algorithm: Any, graph: nx.Graph) -> list[set[str]]:
    if isinstance(algorithm, str):
        check_choice("clusters", algorithm, _ALGORITHMS)
    if graph.number_of_edges() == 0:
        return []
    if callable(algorithm):
        groups = list(_run_on_graph(algorithm, graph))
        if not all(np.iterable(group) and all(node in graph for node in group) for group in groups):
            raise ValueError(
                "A clusters function must return groups of feature names, such as a list of sets."
            )
        return [set(group) for group in groups]
    # Sets of strings iterate in a different order in each process; sets of integers do not.
    names = list(graph)
    found = _run_on_graph(_ALGORITHMS[algorithm], nx.convert_node_labels_to_integers(graph))
    return [{names[place] for place in group} for group in found]


def _labels(clusters: Any, features: Sequence[str]) -> dict[str, Any]:
    if hasattr(clusters, "items"):
        labels = {str(name): label for name, label in clusters.items()}
        if set(labels).isdisjoint(features):
            raise ValueError(f"clusters names none of the features. Use the names {listing(features)}.")
        return labels
    if not np.iterable(clusters) or len(listed := list(clusters)) != len(features):
        raise ValueError(
            f"clusters must give one label for each of the {len(features)} features, map names to labels, "
            f"or be a community algorithm: {listing(_ALGORITHMS)} or a function."
        )
    return dict(zip(features, listed, strict=True))


def _numbered(labels: dict[str, Any], graph: nx.Graph) -> NodeClusters:
    from pandas import Series

    numbers, names = Series([labels.get(node) for node in graph], dtype=object).factorize()
    return NodeClusters(numbers, [str(name) for name in names])


def hulls(centres: np.ndarray, radii: np.ndarray, members: np.ndarray, pad: float) -> list[np.ndarray]:
    """Polygons round the members: their rounded convex hull or, if that touches an outsider, a disc each."""
    rims = centres[:, None] + radii[:, None, None] * _UNIT_CIRCLE
    discs = rims[members] + pad * _UNIT_CIRCLE
    points = discs.reshape(-1, 2)
    hull = points[ConvexHull(points).vertices]
    return list(discs) if Path(hull).contains_points(rims[~members].reshape(-1, 2)).any() else [hull]


class NodeLayout(NamedTuple):
    """Node positions, the side on which each label is best put (radians), and how they came about."""

    points: np.ndarray
    outward: np.ndarray
    is_circle: bool = False
    is_given: bool = False


def lay_out(layout: Any, graph: nx.Graph, cluster_of: np.ndarray, features: Sequence[str]) -> NodeLayout:
    """Resolve the `layout` option for the graph's nodes. Listed coordinates follow `features`."""
    if not isinstance(layout, str) and not callable(layout):
        points = _given(layout, list(graph), features)
        return NodeLayout(points, _outward(points), is_given=True)
    groups = [np.flatnonzero(cluster_of == cluster) for cluster in dict.fromkeys(cluster_of)]
    if layout in _CIRCLE_NAMES:
        return _circle(groups)
    function = layout if callable(layout) else _networkx_layout(layout)
    points = _side_by_side([_free(function, _subgraph(graph, group)) for group in groups], groups)
    return NodeLayout(points, _outward(points))


def directions(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def closest_distance(points: np.ndarray) -> float:
    distances = pdist(points)
    return float(distances.min(initial=np.inf, where=distances > 0))


def _outward(points: np.ndarray) -> np.ndarray:
    offsets = points - points.mean(axis=0)
    return np.arctan2(offsets[:, 1], offsets[:, 0])


def _given(layout: Any, nodes: list[str], features: Sequence[str]) -> np.ndarray:
    if hasattr(layout, "items") and not hasattr(layout, "columns"):
        by_name = {str(name): point for name, point in layout.items()}
        if absent := [node for node in nodes if node not in by_name]:
            raise ValueError(
                f"layout has no coordinates for {listing(absent)}. Give (x, y) for each feature."
            )
        layout, features = [by_name[node] for node in nodes], nodes
    elif hasattr(layout, "columns") and set(map(str, getattr(layout, "index", ()))) >= set(features):
        features = [str(name) for name in layout.index]
    points = as_numbers(layout, "layout")
    if points.shape != (len(features), 2) or np.isnan(points).any():
        raise ValueError(
            f"layout must hold a known (x, y) for each feature, in shape ({len(features)}, 2); "
            f"it has shape {points.shape} and {np.isnan(points).sum()} missing values."
        )
    return points[[list(features).index(node) for node in nodes]]


def _circle(groups: list[np.ndarray]) -> NodeLayout:
    """Nodes clockwise from the top. Each cluster is an arc, pulled outwards to part the hulls."""
    count = sum(map(len, groups))
    gap = 0 if len(groups) == 1 else 0.5
    step = 2 * np.pi / (count + gap * len(groups))
    points, outward, slot = np.empty((count, 2)), np.empty(count), 0.0
    for group in groups:
        outward[group] = np.pi / 2 - step * (slot + np.arange(len(group)))
        points[group] = directions(outward[group]) + 0.25 * gap * directions(outward[group].mean())
        slot += len(group) + gap
    return NodeLayout(points, outward, is_circle=True)


def _networkx_layout(name: str) -> Callable[..., Any]:
    names = [attribute.removesuffix("_layout") for attribute in dir(nx) if attribute.endswith("_layout")]
    if name.removesuffix("_layout") not in names:
        raise unknown("layout", name, "a layout", ["circle", *names])
    return getattr(nx, f"{name.removesuffix('_layout')}_layout")


def _subgraph(graph: nx.Graph, places: np.ndarray) -> nx.Graph:
    """The graph of some nodes. Unlike `graph.subgraph`, it keeps their order, on which layouts depend."""
    part = graph.copy()
    part.remove_nodes_from(np.delete(np.array(list(graph), dtype=object), places))
    return part


def _free(function: Callable[..., Any], graph: nx.Graph) -> np.ndarray:
    """The function's layout, centred, with nodes pushed to about one unit apart where they crowd."""
    count = len(graph)
    if count == 1:
        return np.zeros((1, 2))
    # Kamada and Kawai read a weight as a length, which would push strong pairs apart.
    weight = "distance" if function is nx.kamada_kawai_layout else "weight"
    try:
        found = _run_on_graph(function, graph, weight)
    except (nx.NetworkXException, TypeError) as error:
        raise ValueError(
            f"The layout cannot be applied to this network ({error}). "
            "Choose another, or pass a function of the graph that supplies its arguments."
        ) from error
    points = _given(found, list(graph), list(graph))
    points -= points.mean(axis=0)
    points *= 0.75 * np.sqrt(count) / (np.hypot(*points.T).max() or 1)
    points += 1e-3 * directions(np.arange(count))  # so that nodes on one spot have a way to part
    for _ in range(_SPREADING_ROUNDS):
        offsets = points[:, None] - points
        distances = np.linalg.norm(offsets, axis=-1, keepdims=True)
        points += 0.4 * (offsets / (distances + 1e-12) * (1 - distances).clip(0)).sum(axis=1)
    return points - (points.min(axis=0) + points.max(axis=0)) / 2


def _side_by_side(parts: list[np.ndarray], groups: list[np.ndarray]) -> np.ndarray:
    """Put each part in a disc of its own, on the smallest ring where no two discs meet."""
    radii = np.array([np.hypot(*part.T).max() + 0.7 for part in parts])
    bearings = directions(np.pi - 2 * np.pi * (radii.cumsum() - radii / 2 - radii[0] / 2) / radii.sum())
    first, second = np.triu_indices(len(parts), 1)
    ring = ((radii[first] + radii[second]) / pdist(bearings)).max(initial=0)
    points = np.empty((sum(map(len, groups)), 2))
    for group, part, bearing in zip(groups, parts, bearings, strict=True):
        points[group] = part + ring * bearing
    return points


@dataclass(frozen=True)
class NetworkGeometry:
    """A layout at its size on paper: a point lies at `origin + scale * point`."""

    layout: NodeLayout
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
        """The radius of each node, whose area grows linearly with its share of the scale."""
        return self.largest_radius * np.sqrt(0.08 + 0.92 * shares)

    def place_labels(self, reach: np.ndarray, edge_points: np.ndarray) -> LabelPlacement:
        sizes, reach = _sizes(self.labels, self.font_size), reach + _LABEL_GAP
        if _has_spokes(self.layout):
            return _radial_labels(self.centres, reach, self.layout.outward, sizes[:, 0])
        return _level_labels(self.centres, reach, self.layout.outward, sizes, self.panel, edge_points)


def natural_size(layout: NodeLayout, names: Sequence[str], is_facet: bool) -> np.ndarray:
    """The width and height at which the network has room for all its labels."""
    side = max(_needed_side(layout), 2.0 if len(names) <= 2 else 3.0 if is_facet else 4.2)
    size = style.font_size() if len(names) <= 40 else style.note_size()
    return _at_size(layout, text.shorten(names), side * style.zoom(), size).panel


def measure(layout: NodeLayout, names: Sequence[str], room: np.ndarray) -> NetworkGeometry:
    """The network at the largest size that fits the room."""
    side = room.min()
    while True:
        size = float(np.clip(11 * side / _needed_side(layout), style.SMALLEST_SIZE, style.font_size()))
        letters = int(np.clip(0.7 * side / text.width("n", size), 8, text.LONGEST_NAME))
        geometry = _at_size(layout, text.shorten(names, letters), side, size)
        if (geometry.panel <= room).all() or side < room.min() / 4:
            return replace(geometry, panel=room, origin=geometry.origin + (room - geometry.panel) / 2)
        side *= 0.96


def _needed_side(layout: NodeLayout) -> float:
    return 0.065 * len(layout.points) if layout.is_circle else 1.1 * len(layout.points) ** 0.5


def _has_spokes(layout: NodeLayout) -> bool:
    return layout.is_circle and len(layout.points) > _MOST_LEVEL_ON_CIRCLE


def _sizes(labels: list[str], size: float) -> np.ndarray:
    return np.array([(text.width(label, size) + 0.03, text.line_height(size)) for label in labels])


def _at_size(layout: NodeLayout, labels: list[str], side: float, size: float) -> NetworkGeometry:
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
    return NetworkGeometry(layout, panel, (panel - low - high) / 2, scale, radius, labels, size)


class LabelPlacement(NamedTuple):
    """The centre and rotation (degrees) of each label, and lines to those that sit far from their node."""

    centres: np.ndarray
    rotations: np.ndarray
    leaders: list[np.ndarray]


def _radial_labels(
    nodes: np.ndarray, reach: np.ndarray, outward: np.ndarray, widths: np.ndarray
) -> LabelPlacement:
    """Labels as spokes of a circle, never upside down. Each starts `reach` from its node's centre."""
    centres = nodes + (reach + widths / 2)[:, None] * directions(outward)
    return LabelPlacement(centres, (np.degrees(outward) + 90) % 180 - 90, [])


def _level_labels(
    nodes: np.ndarray,
    reach: np.ndarray,
    outward: np.ndarray,
    sizes: np.ndarray,
    panel: np.ndarray,
    edge_points: np.ndarray,
) -> LabelPlacement:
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
    return LabelPlacement(centres, np.zeros(len(nodes)), leaders)
