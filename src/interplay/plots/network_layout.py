"""Where the nodes of a network go."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy.spatial.distance import pdist

from interplay.errors import listing, unknown
from interplay.plots.network_clusters import run_on_graph
from interplay.results.matrix_input import as_numbers

_CIRCLE_NAMES = ("circle", "circular")
_SPREADING_ROUNDS = 60


class Layout(NamedTuple):
    """Node positions, the side on which each label is best put (radians), and how they came about."""

    points: np.ndarray
    outward: np.ndarray
    is_circle: bool = False
    is_given: bool = False


def lay_out(layout: Any, graph: nx.Graph, cluster_of: np.ndarray, features: Sequence[str]) -> Layout:
    """Resolve the `layout` option for the graph's nodes. Listed coordinates follow `features`."""
    if not isinstance(layout, str) and not callable(layout):
        points = _given(layout, list(graph), features)
        return Layout(points, _outward(points), is_given=True)
    groups = [np.flatnonzero(cluster_of == cluster) for cluster in dict.fromkeys(cluster_of)]
    if layout in _CIRCLE_NAMES:
        return _circle(groups)
    function = layout if callable(layout) else _networkx_layout(layout)
    points = _side_by_side([_free(function, _subgraph(graph, group)) for group in groups], groups)
    return Layout(points, _outward(points))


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


def _circle(groups: list[np.ndarray]) -> Layout:
    """Clockwise from the top. Each cluster is an arc, pulled out like a slice of pie to part the hulls."""
    count = sum(map(len, groups))
    gap = 0 if len(groups) == 1 else 0.5
    step = 2 * np.pi / (count + gap * len(groups))
    points, outward, slot = np.empty((count, 2)), np.empty(count), 0.0
    for group in groups:
        outward[group] = np.pi / 2 - step * (slot + np.arange(len(group)))
        points[group] = directions(outward[group]) + 0.25 * gap * directions(outward[group].mean())
        slot += len(group) + gap
    return Layout(points, outward, is_circle=True)


def _networkx_layout(name: str) -> Callable[..., Any]:
    names = [attribute.removesuffix("_layout") for attribute in dir(nx) if attribute.endswith("_layout")]
    if name.removesuffix("_layout") not in names:
        raise unknown("layout", name, "a layout", ["circle", *names])
    return getattr(nx, f"{name.removesuffix('_layout')}_layout")


def _subgraph(graph: nx.Graph, places: np.ndarray) -> nx.Graph:
    """Unlike `graph.subgraph`, this keeps the order of the nodes, on which layouts depend."""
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
        found = run_on_graph(function, graph, weight)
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
